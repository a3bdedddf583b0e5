//! Chooses friendly names in one pass: the first instruction that suggests a name for an id decides.
//!
//! A name is drafted at the end of the arena, made of letters, digits and underscores, and given the
//! first free suffix of `_0`, `_1`, ... if it is taken.

use std::hash::BuildHasher;

use hashbrown::hash_table::Entry;
use hashbrown::{DefaultHashBuilder, HashTable};
use spirv_kit_grammar::{BuiltIn, Decoration, Enum, FPEncoding, Op, PaddedName};
use spirv_kit_ir::{Entity, Id, Inst, InstRef, Module, view};

use super::names::{Names, Span};
use crate::number::{push_name, push_start, write_word};

/// A type's name holds those of its parts, so names could double at each step. Longer ones give way to numbers.
const MAX_DERIVED_LENGTH: usize = 8192;
/// Past this size no more friendly names are made, so that each has a `Span`.
const MAX_ARENA_LENGTH: usize = 1 << 31;

pub(super) fn name_all(module: &Module) -> Names {
    let expected = (module.inst_count() / 2).min(1024);
    let mut arena = Vec::with_capacity(expected * 24 + 2 * PaddedName::BLOCK);
    // Only the spans of unsettled ids start at 0.
    arena.push(0);
    let mut namer = Namer {
        names: Names { arena, spans: module.id_map(), named: Vec::with_capacity(expected) },
        taken: HashTable::with_capacity(expected),
        hasher: DefaultHashBuilder::default(),
        has_numeric_name: false,
    };
    if module.is_packed() {
        (0..module.inst_count()).for_each(|index| namer.visit(module.inst(Inst::new(index))));
    } else {
        module.insts().for_each(|inst| namer.visit(inst));
    }
    namer.names.arena.extend_from_slice(&[0; PaddedName::BLOCK]);
    namer.names
}

struct Taken {
    name: Span,
    /// Every lower suffix of this name is known to be taken.
    next_suffix: u32,
}

struct Namer {
    names: Names,
    /// The names given out, but for plain numbers.
    taken: HashTable<Taken>,
    hasher: DefaultHashBuilder,
    /// Whether a name in `taken` could be the number of an id.
    has_numeric_name: bool,
}

impl Namer {
    #[inline(always)]
    fn visit(&mut self, inst: InstRef<'_>) {
        if suggests_name(inst.op()) {
            self.follow_suggestion(inst);
        }
        if self.has_numeric_name && inst.id() != Id::NONE {
            self.offer_number(inst.id());
        }
        // No instruction names `Id::NONE`, and settling it too saves a branch.
        self.names.spans[inst.id()].settle();
    }

    #[inline(never)]
    fn follow_suggestion(&mut self, inst: InstRef<'_>) {
        match inst.op() {
            Op::Name => {
                let target = inst.id_at(view::Name::TARGET);
                self.offer(target, |namer| namer.sanitized(inst.words_from(view::Name::NAME)));
            }
            Op::Decorate => {
                let view::Decorate { target, decoration, parameters, .. } = inst.fields();
                if decoration == Decoration::BuiltIn
                    && let Some(name) = parameters.first().and_then(|&built_in| built_in_name(BuiltIn(built_in)))
                {
                    self.offer(target, |namer| namer.text(name));
                }
            }
            _ if inst.id() == Id::NONE => {}
            _ => self.offer(inst.id(), |namer| namer.derived(inst)),
        }
    }

    #[cold]
    fn offer_number(&mut self, id: Id) {
        self.offer(id, |namer| namer.number(id.0));
    }

    /// Names `id` by what `draft` writes, unless it is settled or `draft` gives up.
    fn offer(&mut self, id: Id, draft: impl FnOnce(&mut Self) -> Option<&mut Self>) {
        let start = self.names.arena.len();
        if self.names.spans[id].is_settled() || start > MAX_ARENA_LENGTH {
            return;
        }
        self.names.arena.push(b'%');
        match draft(self) {
            Some(_) => self.claim(id, start),
            None => self.names.arena.truncate(start),
        }
    }

    /// Gives `id` the name that runs from `start` to the end of the arena, with a suffix if it needs one.
    fn claim(&mut self, id: Id, start: usize) {
        let base = self.span_from(start);
        let is_numbered_id = self.is_numbered_id(base);
        if let Some(first_suffix) = self.take(base, 0).or(is_numbered_id.then_some(0)) {
            self.add_suffix(base, first_suffix);
        }
        self.names.spans[id] = self.span_from(start);
        self.names.named.push(id);
    }

    fn add_suffix(&mut self, base: Span, mut suffix: u32) {
        loop {
            self.names.arena.truncate(base.range().end);
            self.names.arena.push(b'_');
            write_word(&mut self.names.arena, suffix);
            suffix += 1;
            if self.take(self.span_from(base.range().start), 0).is_none() {
                self.take(base, suffix);
                return;
            }
        }
    }

    /// Whether an id already goes by `name` because that is its number.
    #[inline]
    fn is_numbered_id(&mut self, name: Span) -> bool {
        let digits @ [first @ b'0'..=b'9', ..] = &self.names.arena[name.range()][1..] else { return false };
        let Some(id) = std::str::from_utf8(digits).ok().and_then(|digits| digits.parse().ok()).map(Id) else {
            return false;
        };
        self.has_numeric_name = true;
        *first != b'0' && self.names.spans[id].is_settled() && self.names.spans[id].length == 0
    }

    /// Notes that a name is taken, and so are its suffixes below `next_suffix`. If it was taken before, gives the
    /// first suffix that may be free.
    fn take(&mut self, name: Span, next_suffix: u32) -> Option<u32> {
        let text_of = |span: Span| &self.names.arena[span.range()];
        let hash_of = |span| self.hasher.hash_one(text_of(span));
        match self.taken.entry(hash_of(name), |other| text_of(other.name) == text_of(name), |other| hash_of(other.name))
        {
            Entry::Occupied(known) => {
                let known = &mut known.into_mut().next_suffix;
                Some(std::mem::replace(known, next_suffix.max(*known)))
            }
            Entry::Vacant(new) => {
                new.insert(Taken { name, next_suffix });
                None
            }
        }
    }

    fn span_from(&self, start: usize) -> Span {
        Span { start: start as u32, length: (self.names.arena.len() - start) as u32 }
    }

    /// Drafts the name of a type or constant.
    fn derived(&mut self, inst: InstRef<'_>) -> Option<&mut Self> {
        match inst.op() {
            Op::TypeInt => self.integer_type(inst.fields()),
            Op::TypeFloat => self.float_type(inst.fields()),
            Op::TypeVector => {
                let view::TypeVector { component_type, component_count, .. } = inst.fields();
                self.text("v")?.number(component_count)?.name(component_type)
            }
            Op::TypeMatrix => {
                let view::TypeMatrix { column_type, column_count, .. } = inst.fields();
                self.text("mat")?.number(column_count)?.name(column_type)
            }
            Op::TypeArray => {
                let view::TypeArray { element_type, length, .. } = inst.fields();
                self.text("_arr_")?.name(element_type)?.text("_")?.name(length)
            }
            Op::TypeRuntimeArray => {
                self.text("_runtimearr_")?.name(inst.fields::<view::TypeRuntimeArray>().element_type)
            }
            Op::TypeNodePayloadArrayAMDX => {
                self.text("_payloadarr_")?.name(inst.fields::<view::TypeNodePayloadArrayAMDX>().payload_type)
            }
            Op::TypePointer => {
                let view::TypePointer { storage_class, ty, .. } = inst.fields();
                self.text("_ptr_")?.enumerant(storage_class)?.text("_")?.name(ty)
            }
            Op::TypeUntypedPointerKHR => {
                self.text("_ptr_")?.enumerant(inst.fields::<view::TypeUntypedPointerKHR>().storage_class)
            }
            Op::TypePipe => self.text("Pipe")?.enumerant(inst.fields::<view::TypePipe>().qualifier),
            Op::TypeOpaque => self.text("Opaque_")?.sanitized(inst.words_from(view::TypeOpaque::NAME)),
            Op::TypeStruct => self.text("_struct_")?.number(inst.id().0),
            Op::Constant => self.name(inst.ty())?.text("_")?.value(inst),
            op => self.text(fixed_name(op)?),
        }
    }

    fn integer_type(&mut self, ty: view::TypeInt<'_>) -> Option<&mut Self> {
        let is_signed = ty.signedness != 0;
        let name = match ty.width {
            8 => "char",
            16 => "short",
            32 => "int",
            64 => "long",
            width => return self.text(if is_signed { "i" } else { "u" })?.number(width),
        };
        self.text(if is_signed { "" } else { "u" })?.text(name)
    }

    fn float_type(&mut self, ty: view::TypeFloat<'_>) -> Option<&mut Self> {
        match (ty.width, ty.floating_point_encoding) {
            (_, Some(FPEncoding::BFloat16KHR)) => self.text("bfloat16"),
            (_, Some(FPEncoding::Float8E4M3EXT)) => self.text("fp8e4m3"),
            (_, Some(FPEncoding::Float8E5M2EXT)) => self.text("fp8e5m2"),
            (_, Some(FPEncoding::Float6E2M3EXT)) => self.text("fp6e2m3"),
            (_, Some(FPEncoding::Float6E3M2EXT)) => self.text("fp6e3m2"),
            (_, Some(FPEncoding::Float4E2M1EXT)) => self.text("fp4e2m1"),
            (_, Some(FPEncoding::Float8UnsignedE8M0EXT)) => self.text("fp8e8m0"),
            (_, Some(FPEncoding::MXInt8EXT)) => self.text("mxint8"),
            (16, _) => self.text("half"),
            (32, _) => self.text("float"),
            (64, _) => self.text("double"),
            (width, _) => self.text("fp")?.number(width),
        }
    }

    #[inline(always)]
    fn text(&mut self, text: &str) -> Option<&mut Self> {
        self.names.arena.extend_from_slice(text.as_bytes());
        Some(self)
    }

    fn number(&mut self, number: u32) -> Option<&mut Self> {
        write_word(&mut self.names.arena, number);
        Some(self)
    }

    fn enumerant<E: Enum>(&mut self, value: E) -> Option<&mut Self> {
        push_name(&mut self.names.arena, E::KIND.enumerant(value.word())?.padded_name());
        Some(self)
    }

    /// Adds what another id is called so far.
    fn name(&mut self, id: Id) -> Option<&mut Self> {
        let range = self.names.spans[id].range();
        match range.len() {
            0 => return self.number(id.0),
            length @ ..=PaddedName::BLOCK
                if let Some(&block) = self.names.arena[range.start + 1..].first_chunk::<{ PaddedName::BLOCK }>() =>
            {
                push_start(&mut self.names.arena, &block, length - 1);
            }
            1..=MAX_DERIVED_LENGTH => self.names.arena.extend_from_within(range.start + 1..range.end),
            _ => return None,
        }
        Some(self)
    }

    /// Adds the string that `words` start with.
    fn sanitized(&mut self, words: &[u32]) -> Option<&mut Self> {
        let arena = &mut self.names.arena;
        let start = arena.len();
        for word in words {
            let bytes = word.to_le_bytes();
            let zeros = word.wrapping_sub(0x0101_0101) & !word & 0x8080_8080;
            push_start(arena, &bytes.map(sanitize), zeros.trailing_zeros() as usize / 8);
            if zeros != 0 {
                break;
            }
        }
        if arena.len() == start {
            arena.push(b'_');
        }
        Some(self)
    }

    fn value(&mut self, constant: InstRef<'_>) -> Option<&mut Self> {
        let start = self.names.arena.len();
        super::line::literal_type(constant)?.write(&mut self.names.arena, constant.operands());
        for byte in &mut self.names.arena[start..] {
            *byte = if *byte == b'-' { b'n' } else { sanitize(*byte) };
        }
        Some(self)
    }
}

#[inline]
fn sanitize(byte: u8) -> u8 {
    static SANITIZED: [u8; 256] = {
        let mut bytes = [b'_'; _];
        let mut byte = 0u8;
        while byte.is_ascii() {
            if byte.is_ascii_alphanumeric() {
                bytes[byte as usize] = byte;
            }
            byte += 1;
        }
        bytes
    };
    SANITIZED[usize::from(byte)]
}

/// Whether an opcode may give a name to its result or its target.
#[inline(always)]
fn suggests_name(op: Op) -> bool {
    let is_common = (Op::TypeVoid..=Op::Constant).contains(&op) | (op == Op::Name) | (op == Op::Decorate);
    is_common || (op >= Op::TypePipeStorage && op.is_type())
}

fn fixed_name(op: Op) -> Option<&'static str> {
    Some(match op {
        Op::TypeVoid => "void",
        Op::TypeBool => "bool",
        Op::TypeEvent => "Event",
        Op::TypeDeviceEvent => "DeviceEvent",
        Op::TypeReserveId => "ReserveId",
        Op::TypeQueue => "Queue",
        Op::TypePipeStorage => "PipeStorage",
        Op::TypeNamedBarrier => "NamedBarrier",
        Op::ConstantTrue => "true",
        Op::ConstantFalse => "false",
        _ => return None,
    })
}

/// The built-ins that name their variable, as GLSL or OpenCL spells them.
fn built_in_name(built_in: BuiltIn) -> Option<&'static str> {
    Some(match built_in {
        BuiltIn::Position => "gl_Position",
        BuiltIn::PointSize => "gl_PointSize",
        BuiltIn::ClipDistance => "gl_ClipDistance",
        BuiltIn::CullDistance => "gl_CullDistance",
        BuiltIn::VertexId => "gl_VertexID",
        BuiltIn::InstanceId => "gl_InstanceID",
        BuiltIn::PrimitiveId => "gl_PrimitiveID",
        BuiltIn::InvocationId => "gl_InvocationID",
        BuiltIn::Layer => "gl_Layer",
        BuiltIn::ViewportIndex => "gl_ViewportIndex",
        BuiltIn::TessLevelOuter => "gl_TessLevelOuter",
        BuiltIn::TessLevelInner => "gl_TessLevelInner",
        BuiltIn::TessCoord => "gl_TessCoord",
        BuiltIn::PatchVertices => "gl_PatchVertices",
        BuiltIn::FragCoord => "gl_FragCoord",
        BuiltIn::PointCoord => "gl_PointCoord",
        BuiltIn::FrontFacing => "gl_FrontFacing",
        BuiltIn::SampleId => "gl_SampleID",
        BuiltIn::SamplePosition => "gl_SamplePosition",
        BuiltIn::SampleMask => "gl_SampleMask",
        BuiltIn::FragDepth => "gl_FragDepth",
        BuiltIn::HelperInvocation => "gl_HelperInvocation",
        BuiltIn::NumWorkgroups => "gl_NumWorkGroups",
        BuiltIn::WorkgroupSize => "gl_WorkGroupSize",
        BuiltIn::WorkgroupId => "gl_WorkGroupID",
        BuiltIn::LocalInvocationId => "gl_LocalInvocationID",
        BuiltIn::GlobalInvocationId => "gl_GlobalInvocationID",
        BuiltIn::LocalInvocationIndex => "gl_LocalInvocationIndex",
        BuiltIn::VertexIndex => "gl_VertexIndex",
        BuiltIn::InstanceIndex => "gl_InstanceIndex",
        BuiltIn::BaseInstance => "gl_BaseInstance",
        BuiltIn::WorkDim => "WorkDim",
        BuiltIn::GlobalSize => "GlobalSize",
        BuiltIn::EnqueuedWorkgroupSize => "EnqueuedWorkgroupSize",
        BuiltIn::GlobalOffset => "GlobalOffset",
        BuiltIn::GlobalLinearId => "GlobalLinearId",
        BuiltIn::SubgroupSize => "SubgroupSize",
        BuiltIn::SubgroupMaxSize => "SubgroupMaxSize",
        BuiltIn::NumSubgroups => "NumSubgroups",
        BuiltIn::NumEnqueuedSubgroups => "NumEnqueuedSubgroups",
        BuiltIn::SubgroupId => "SubgroupId",
        BuiltIn::SubgroupLocalInvocationId => "SubgroupLocalInvocationId",
        BuiltIn::SubgroupEqMask => "SubgroupEqMaskKHR",
        BuiltIn::SubgroupGeMask => "SubgroupGeMaskKHR",
        BuiltIn::SubgroupGtMask => "SubgroupGtMaskKHR",
        BuiltIn::SubgroupLeMask => "SubgroupLeMaskKHR",
        BuiltIn::SubgroupLtMask => "SubgroupLtMaskKHR",
        _ => return None,
    })
}
