//! Chooses friendly names in one pass: the first instruction that suggests a name for an id decides.
//!
//! A name is drafted at the end of the arena, made of letters, digits and underscores, and given the
//! first free suffix of `_0`, `_1`, ... if it is taken.

use std::hash::BuildHasher;

use hashbrown::{DefaultHashBuilder, HashTable};
use spirv_kit_grammar::{BuiltIn, Decoration, Enum, FPEncoding, Op};
use spirv_kit_ir::{Id, InstRef, Module, view};

use super::names::{Names, Span};
use crate::number::write_word;

/// A type's name holds those of its parts, so names could double at each step. Longer ones give way to numbers.
const MAX_DERIVED_LENGTH: usize = 8192;
/// Past this size no more friendly names are made, which leaves room in a `Span` for every number.
const MAX_ARENA_LENGTH: usize = 1 << 31;

pub(super) fn name_all(module: &Module, names: Names) -> Names {
    let taken = HashTable::with_capacity((module.inst_count() / 2).min(1024));
    let mut namer = Namer { names, taken, hasher: DefaultHashBuilder::default(), has_numeric_name: false };
    for inst in module.insts() {
        match inst.op() {
            Op::Name => {
                let view::Name { target, name, .. } = inst.fields();
                namer.offer(target, |namer| namer.sanitized(name));
            }
            Op::Decorate => {
                let view::Decorate { target, decoration, parameters, .. } = inst.fields();
                if decoration == Decoration::BuiltIn
                    && let Some(name) = parameters.first().and_then(|&built_in| built_in_name(BuiltIn(built_in)))
                {
                    namer.offer(target, |namer| namer.text(name));
                }
            }
            _ if inst.id() == Id::NONE => {}
            _ => namer.name_result(inst),
        }
    }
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
    #[inline]
    fn name_result(&mut self, inst: InstRef<'_>) {
        if has_derived_name(inst.op()) {
            self.offer(inst.id(), |namer| namer.derived(inst));
        }
        if self.has_numeric_name {
            self.offer(inst.id(), |namer| namer.number(inst.id().0));
        }
        if self.names.spans[inst.id()].length == 0 {
            self.names.add_number(inst.id());
        }
    }

    /// Names `id` by what `draft` writes, unless it has a name or `draft` gives up.
    fn offer(&mut self, id: Id, draft: impl FnOnce(&mut Self) -> Option<&mut Self>) {
        let start = self.names.arena.len();
        if self.names.spans[id].length != 0 || start > MAX_ARENA_LENGTH {
            return;
        }
        self.names.arena.push(b'%');
        match draft(self) {
            Some(_) => self.names.spans[id] = self.claim(start),
            None => self.names.arena.truncate(start),
        }
    }

    /// Makes the name that runs from `start` to the end of the arena unique, and takes it.
    fn claim(&mut self, start: usize) -> Span {
        let base = self.span_from(start);
        let is_numbered_id = self.is_numbered_id(base);
        let (entry, is_new) = self.take(base);
        if is_new && !is_numbered_id {
            return base;
        }
        let mut suffix = entry.next_suffix;
        loop {
            self.names.arena.truncate(base.range().end);
            self.names.arena.push(b'_');
            write_word(&mut self.names.arena, suffix);
            suffix += 1;
            let (_, is_free) = self.take(self.span_from(start));
            if is_free {
                let (entry, _) = self.take(base);
                entry.next_suffix = suffix;
                return self.span_from(start);
            }
        }
    }

    /// Whether an id already goes by `name` because that is its number.
    fn is_numbered_id(&mut self, name: Span) -> bool {
        let name = &self.names.arena[name.range()];
        let number = name[1].is_ascii_digit().then(|| std::str::from_utf8(&name[1..]).ok()?.parse().ok()).flatten();
        self.has_numeric_name |= number.is_some();
        number.is_some_and(|number| self.names.arena[self.names.spans[Id(number)].range()] == *name)
    }

    /// The entry of a name, and whether it is new.
    fn take(&mut self, name: Span) -> (&mut Taken, bool) {
        let text_of = |span: Span| &self.names.arena[span.range()];
        let hash_of = |span| self.hasher.hash_one(text_of(span));
        let entry =
            self.taken.entry(hash_of(name), |other| text_of(other.name) == text_of(name), |other| hash_of(other.name));
        let is_new = matches!(entry, hashbrown::hash_table::Entry::Vacant(_));
        (entry.or_insert(Taken { name, next_suffix: 0 }).into_mut(), is_new)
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
            Op::TypeOpaque => self.text("Opaque_")?.sanitized(inst.fields::<view::TypeOpaque>().name),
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

    fn text(&mut self, text: &str) -> Option<&mut Self> {
        self.names.arena.extend_from_slice(text.as_bytes());
        Some(self)
    }

    fn number(&mut self, number: u32) -> Option<&mut Self> {
        write_word(&mut self.names.arena, number);
        Some(self)
    }

    fn enumerant<E: Enum>(&mut self, value: E) -> Option<&mut Self> {
        self.text(E::KIND.enumerant(value.word())?.name())
    }

    /// Adds what another id is called so far.
    fn name(&mut self, id: Id) -> Option<&mut Self> {
        let range = self.names.spans[id].range();
        match range.len() {
            0 => return self.number(id.0),
            1..=MAX_DERIVED_LENGTH => self.names.arena.extend_from_within(range.start + 1..range.end),
            _ => return None,
        }
        Some(self)
    }

    fn sanitized(&mut self, text: &[u8]) -> Option<&mut Self> {
        let text = if text.is_empty() { b"_" } else { text };
        self.names.arena.extend(text.iter().copied().map(sanitize));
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
    if byte.is_ascii_alphanumeric() { byte } else { b'_' }
}

#[inline]
fn has_derived_name(op: Op) -> bool {
    (Op::TypeVoid..=Op::Constant).contains(&op) || (op >= Op::TypePipeStorage && op.is_type())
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
