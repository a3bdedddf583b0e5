//! The capabilities, extensions and versions that instructions and enumerants need, as the grammar states them.

use std::fmt;
use std::sync::LazyLock;

use spirv_kit_grammar::{
    BuiltIn, Capability, Category, Decoration, Extension, GroupOperation, Op, OperandKind, RELEASE, Requirements,
    Version,
};
use spirv_kit_ir::InstRef;

use crate::COMMON_OPCODES;
use crate::context::Context;
use crate::report::{Check, one_of};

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
    // This extension offers its group instructions without the `Groups` capability that the grammar lists.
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
    decorations: LowValues,
    storage_classes: LowValues,
    /// The values of each of [`OTHER_KINDS`] that need no check.
    others: [LowValues; OTHER_KINDS.len()],
}

/// The other enums that most modules use.
const OTHER_KINDS: [OperandKind; 8] = [
    OperandKind::Capability,
    OperandKind::AddressingModel,
    OperandKind::MemoryModel,
    OperandKind::ExecutionModel,
    OperandKind::ExecutionMode,
    OperandKind::SourceLanguage,
    OperandKind::BuiltIn,
    OperandKind::ImageFormat,
];

/// A set of enumerants. It forgets those from 64 on, which are then checked each time.
#[derive(Clone, Copy, Default)]
struct LowValues(u64);

impl LowValues {
    #[inline]
    fn contains(self, value: u32) -> bool {
        self.0.checked_shr(value).is_some_and(|rest| rest & 1 != 0)
    }

    /// Whether the value is new.
    #[inline]
    fn insert(&mut self, value: u32) -> bool {
        let bit = 1_u64.checked_shl(value).unwrap_or(0);
        let is_new = self.0 & bit == 0;
        self.0 |= bit;
        is_new
    }
}

impl Checked {
    pub(crate) fn new(cx: &Context) -> Self {
        static FREE_FOR_ALL: LazyLock<Checked> = LazyLock::new(|| Checked::given(&[]));
        static FREE_FOR_SHADERS: LazyLock<Checked> =
            LazyLock::new(|| Checked::given(&[Capability::Shader, Capability::Matrix]));
        Self::clone(if cx.shader { &FREE_FOR_SHADERS } else { &FREE_FOR_ALL })
    }

    /// What any version of SPIR-V has, with these capabilities.
    fn given(capabilities: &[Capability]) -> Self {
        let is_in_every_version =
            |needs: &Requirements| needs.first_version() == Some(Version::V1_0) && needs.last_version().is_none();
        let is_free = |needs: &Requirements| {
            let any_of = needs.capabilities();
            is_in_every_version(needs) && (any_of.is_empty() || any_of.iter().any(|each| capabilities.contains(each)))
        };
        let free_values = |kind: OperandKind, except: Option<u32>| {
            let mut values = LowValues::default();
            for enumerant in kind.enumerants().iter().take_while(|enumerant| enumerant.value() < u64::BITS) {
                let needs = enumerant.requirements();
                // A capability implies those that it lists, and does not need them.
                let is_enabled =
                    if kind == OperandKind::Capability { is_in_every_version(needs) } else { is_free(needs) };
                if is_enabled && Some(enumerant.value()) != except {
                    values.insert(enumerant.value());
                }
            }
            values
        };
        Self {
            opcodes: std::array::from_fn(|op| Op(op as u16).info().is_some_and(|info| is_free(info.requirements()))),
            // Vulkan has its own requirements for rounding modes.
            decorations: free_values(OperandKind::Decoration, Some(Decoration::FPRoundingMode.0)),
            storage_classes: free_values(OperandKind::StorageClass, None),
            others: OTHER_KINDS.map(|kind| free_values(kind, None)),
        }
    }

    /// Whether a value of one of [`OTHER_KINDS`] is known to need no check.
    #[inline(always)]
    pub(crate) fn is_free(&self, kind: OperandKind, value: u32) -> bool {
        OTHER_KINDS.iter().position(|&other| other == kind).is_some_and(|at| self.others[at].contains(value))
    }

    #[inline]
    pub(crate) fn has_decoration(&self, decoration: u32) -> bool {
        self.decorations.contains(decoration)
    }

    #[inline]
    pub(crate) fn has_storage_class(&self, class: u32) -> bool {
        self.storage_classes.contains(class)
    }

    #[inline]
    pub(crate) fn opcode(&mut self, cx: &Context, inst: InstRef) {
        let slot = self.opcodes.get_mut(usize::from(inst.op().0));
        let was_checked = slot.is_some_and(|checked| std::mem::replace(checked, true));
        if !was_checked {
            let _ = opcode(cx, inst);
        }
    }

    #[inline]
    pub(crate) fn operand(&mut self, cx: &Context, inst: InstRef, kind: OperandKind, word: u32) {
        let needs_check = match kind {
            OperandKind::Decoration => self.decorations.insert(word),
            OperandKind::StorageClass => self.storage_classes.insert(word),
            OperandKind::LiteralContextDependentNumber | OperandKind::LiteralExtInstInteger => false,
            OperandKind::FunctionControl | OperandKind::SelectionControl | OperandKind::LoopControl => word != 0,
            _ => !self.is_free(kind, word),
        };
        if needs_check {
            let _ = operand(cx, inst, kind, word);
        }
    }
}

/// Checks an operand that is a value enum or a set of flags.
fn operand(cx: &Context, inst: InstRef, kind: OperandKind, word: u32) -> Check {
    match kind.category() {
        Category::ValueEnum => enumerant(cx, inst, kind, word),
        Category::BitEnum => OperandKind::flags(word).try_for_each(|flag| enumerant(cx, inst, kind, flag)),
        _ => Ok(()),
    }
}

fn enumerant(cx: &Context, inst: InstRef, kind: OperandKind, value: u32) -> Check {
    let Some(found) = kind.enumerant(value) else { return unknown(cx, inst, format_args!("{kind} {value}")) };
    let needs = found.requirements();
    let name = fmt::from_fn(|formatter| write!(formatter, "{kind} {}", found.name()));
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
    // The capabilities that the grammar lists for a capability are those that it implies, and not those it needs.
    if kind != OperandKind::Capability {
        capabilities(cx, inst, needs.capabilities(), format_args!("{name}"))?;
    }
    // With neither a version nor an extension, the capability alone enables it.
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
    let version = cx.version;
    let extensions = needs.extensions();
    let rule = &MISSING_EXTENSION_OR_VERSION;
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
