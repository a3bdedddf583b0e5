//! The capabilities, extensions and versions that instructions and enumerants need, as the grammar states them.

use std::fmt;
use std::sync::LazyLock;

use crate::ids::COMMON_OPCODES;
use crate::prelude::*;

rules! {
    /// The instruction or operand is enabled by a capability. Add an `OpCapability` for one of those named.
    MISSING_CAPABILITY;
    /// The instruction or operand is not part of the module's version of SPIR-V. Add an `OpExtension` for one of the
    /// extensions named, or target a version that has it.
    MISSING_EXTENSION_OR_VERSION;
    /// Every opcode and enumerant is in the grammar that this validator was built with. If the module uses a newer
    /// extension, a newer validator is needed.
    NEWER_THAN_GRAMMAR;
    /// The specification reserves this opcode, and gives it no meaning.
    RESERVED_OPCODE;
}

const STORAGE_16_BIT: [Capability; 4] = [
    Capability::StorageBuffer16BitAccess,
    Capability::UniformAndStorageBuffer16BitAccess,
    Capability::StoragePushConstant16,
    Capability::StorageInputOutput16,
];

/// Whether the module may hold 16-bit numbers in some kind of memory.
pub(crate) fn stores_16_bits(cx: &Context) -> bool {
    cx.has_any(&STORAGE_16_BIT)
}

/// Checks an opcode; the answer is the same for each instruction that has it.
fn opcode(cx: &Context, inst: InstRef) -> Check {
    let op = inst.op();
    let Some(info) = op.info() else { return unknown(cx, inst, format_args!("opcode {}", op.0)) };
    let needs = info.requirements();
    if needs.is_empty() {
        return Ok(());
    }
    let is_reserved = is!(op, Op::{
        ImageSparseSampleProjImplicitLod | ImageSparseSampleProjExplicitLod
            | ImageSparseSampleProjDrefImplicitLod | ImageSparseSampleProjDrefExplicitLod
    });
    ensure!(cx, inst, !is_reserved, RESERVED_OPCODE, "{op} is reserved, and must not be used");
    let is_amd_group = needs.extensions() == [Extension::SPV_AMD_shader_ballot];
    if !(is_amd_group && cx.has_extension(Extension::SPV_AMD_shader_ballot)) {
        capabilities(cx, inst, needs.capabilities(), format_args!("{op}"))?;
    }
    // A capability has been held against the version already, but `Shader` says nothing of this terminator.
    if needs.capabilities().is_empty() || needs.last_version().is_some() || op == Op::TerminateInvocation {
        version(cx, inst, needs, format_args!("{op}"))?;
    }
    Ok(())
}

/// The common opcodes and enumerants that need no check, or have had theirs.
#[derive(Clone)]
pub(crate) struct Checked {
    opcodes: [bool; COMMON_OPCODES],
    /// A bit for each low value.
    decorations: u64,
    storage_classes: u64,
}

impl Checked {
    pub(crate) fn new(cx: &Context) -> Self {
        static FREE: LazyLock<[Checked; 2]> =
            LazyLock::new(|| [Checked::given(&[]), Checked::given(&[Capability::Shader, Capability::Matrix])]);
        FREE[usize::from(cx.shader)].clone()
    }

    /// What any version of SPIR-V has, with these capabilities.
    fn given(capabilities: &[Capability]) -> Self {
        let is_free = |needs: &Requirements| {
            (needs.first_version(), needs.last_version()) == (Some(Version::V1_0), None)
                && (needs.capabilities().is_empty()
                    || needs.capabilities().iter().any(|each| capabilities.contains(each)))
        };
        let bits = |kind: OperandKind| {
            let free = kind.enumerants().iter().filter(|each| is_free(each.requirements()));
            free.fold(0, |bits, each| bits | 1_u64.checked_shl(each.value()).unwrap_or(0))
        };
        Self {
            opcodes: std::array::from_fn(|op| Op(op as u16).info().is_some_and(|info| is_free(info.requirements()))),
            // Vulkan has its own requirements for rounding modes.
            decorations: bits(OperandKind::Decoration) & !(1 << Decoration::FPRoundingMode.0),
            storage_classes: bits(OperandKind::StorageClass),
        }
    }

    #[inline]
    pub(crate) fn opcode(&mut self, cx: &Context, inst: InstRef) {
        if !self.opcodes.get_mut(inst.op().0 as usize).is_some_and(|checked| std::mem::replace(checked, true)) {
            let _ = opcode(cx, inst);
        }
    }

    #[inline]
    pub(crate) fn operand(&mut self, cx: &Context, inst: InstRef, kind: OperandKind, word: u32) {
        let checked = match kind {
            OperandKind::Decoration => &mut self.decorations,
            OperandKind::StorageClass => &mut self.storage_classes,
            OperandKind::LiteralContextDependentNumber | OperandKind::LiteralExtInstInteger => return,
            OperandKind::FunctionControl | OperandKind::SelectionControl | OperandKind::LoopControl if word == 0 => {
                return;
            }
            _ => &mut 0,
        };
        let bit = 1_u64.checked_shl(word).unwrap_or(0);
        if *checked & bit == 0 {
            *checked |= bit;
            let _ = operand(cx, inst, kind, word);
        }
    }
}

/// Checks an operand that is a value enum or a set of flags.
fn operand(cx: &Context, inst: InstRef, kind: OperandKind, word: u32) -> Check {
    match kind.category() {
        Category::ValueEnum => enumerant(cx, inst, kind, word),
        Category::BitEnum => {
            let mut rest = word;
            while rest != 0 {
                enumerant(cx, inst, kind, 1 << rest.trailing_zeros())?;
                rest &= rest - 1;
            }
            Ok(())
        }
        _ => Ok(()),
    }
}

fn enumerant(cx: &Context, inst: InstRef, kind: OperandKind, value: u32) -> Check {
    let Some(found) = kind.enumerant(value) else { return unknown(cx, inst, format_args!("{kind} {value}")) };
    let (needs, name) = (found.requirements(), fmt::from_fn(|formatter| write!(formatter, "{kind} {}", found.name())));
    let is_exempt = match kind {
        OperandKind::Decoration if Decoration(value) == Decoration::FPRoundingMode && cx.vulkan => {
            return capabilities(cx, inst, &STORAGE_16_BIT, format_args!("{name}"));
        }
        _ if needs.is_empty() => true,
        // Compilers declare these in every vertex block, used or not.
        OperandKind::BuiltIn => is!(BuiltIn(value), BuiltIn::{PointSize | ClipDistance | CullDistance}),
        OperandKind::GroupOperation => {
            value <= GroupOperation::ExclusiveScan.0 && cx.has_extension(Extension::SPV_AMD_shader_ballot)
        }
        _ => false,
    };
    if is_exempt {
        return Ok(());
    }
    if kind != OperandKind::Capability {
        capabilities(cx, inst, needs.capabilities(), format_args!("{name}"))?;
    }
    if needs.first_version().is_none() && needs.extensions().is_empty() {
        return Ok(());
    }
    version(cx, inst, needs, format_args!("{name}"))
}

#[cold]
fn unknown(cx: &Context, inst: InstRef, what: fmt::Arguments) -> Check {
    fail!(
        cx,
        inst,
        NEWER_THAN_GRAMMAR,
        "{what} is not in our grammar, that of SPIRV-Headers {RELEASE}; it may be newer"
    )
}

fn capabilities(cx: &Context, inst: InstRef, any: &[Capability], what: fmt::Arguments) -> Check {
    ensure!(
        cx,
        inst,
        any.is_empty() || cx.has_any(any),
        MISSING_CAPABILITY,
        "{what} needs the capability {}",
        one_of(any)
    );
    Ok(())
}

fn version(cx: &Context, inst: InstRef, needs: &Requirements, what: fmt::Arguments) -> Check {
    let (version, extensions, rule) = (cx.version, needs.extensions(), &MISSING_EXTENSION_OR_VERSION);
    if let Some(last) = needs.last_version() {
        ensure!(cx, inst, version <= last, rule, "{what} was removed after SPIR-V {last}, and the module is {version}");
    }
    if needs.first_version().is_some_and(|first| first <= version)
        || extensions.iter().any(|&each| cx.has_extension(each))
    {
        return Ok(());
    }
    match (needs.first_version(), extensions) {
        (Some(first), []) => fail!(cx, inst, rule, "{what} needs SPIR-V {first}, but the module is {version}"),
        (Some(first), _) => {
            fail!(cx, inst, rule, "{what} needs SPIR-V {first} or the extension {}", one_of(extensions))
        }
        (None, []) => fail!(cx, inst, RESERVED_OPCODE, "{what} is reserved for a future version"),
        (None, _) => fail!(cx, inst, rule, "{what} needs the extension {}", one_of(extensions)),
    }
}
