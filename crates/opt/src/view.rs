//! The IR's views, and the families of opcodes that only the optimizer treats alike.

use spirv_kit_grammar::MemoryAccess;
pub(crate) use spirv_kit_ir::view::*;
use spirv_kit_ir::{Id, InstRef, view_family};

view_family! {
    /// `OpLoad` or `OpStore`.
    pub(crate) struct Access<'m> {
        pointer: Id,
        /// What a store writes.
        stored: Option<Id>,
        memory_access: Mask<'m, MemoryAccess>,
    }
    Load => { pointer, memory_access; stored = None },
    Store => { pointer, object, memory_access; stored = Some(object) },
}

impl Access<'_> {
    pub(crate) const POINTER: usize = Load::POINTER;
}

view_family! {
    /// `OpStore` or `OpCopyMemory`.
    pub(crate) struct Write<'m> {
        target: Id,
    }
    Store => { pointer: target },
    CopyMemory => { target },
}

impl Write<'_> {
    pub(crate) const TARGET: usize = Store::POINTER;
}

view_family! {
    /// An access chain, or a copy, which is like a chain without indices.
    pub(crate) struct PointerStep<'m> {
        base: Id,
        indexes: &'m [Id],
    }
    AccessChain | InBoundsAccessChain => { base, indexes },
    CopyObject => { operand: base; indexes = &[] },
}

impl PointerStep<'_> {
    pub(crate) const BASE: usize = AccessChain::BASE;
}

view_family! {
    /// An access chain on a typed pointer, with or without a first step through an array of what it points to.
    pub(crate) struct TypedChain<'m> {
        base: Id,
        /// The length of that first step.
        element: Option<Id>,
        indexes: &'m [Id],
    }
    AccessChain | InBoundsAccessChain => { base, indexes; element = None },
    PtrAccessChain | InBoundsPtrAccessChain => { base, element, indexes; element = Some(element) },
}

view_family! {
    /// An access chain on an untyped pointer.
    pub(crate) struct UntypedChain<'m> {
        /// The type that `indexes` select from.
        base_type: Id,
        indexes: &'m [Id],
    }
    UntypedAccessChainKHR | UntypedInBoundsAccessChainKHR | UntypedPtrAccessChainKHR
    | UntypedInBoundsPtrAccessChainKHR => { base_type, indexes },
}

view_family! {
    /// `OpBranchConditional` or `OpSwitch`.
    pub(crate) struct Decision<'m> {
        /// The condition or the selector.
        selector: Id,
    }
    BranchConditional => { condition: selector },
    Switch => { selector },
}

impl Decision<'_> {
    pub(crate) const SELECTOR: usize = Switch::SELECTOR;
}

view_family! {
    /// A composite that lists its constituents.
    pub(crate) struct Composite<'m> {
        constituents: &'m [Id],
    }
    CompositeConstruct | ConstantComposite | SpecConstantComposite => { constituents },
}

view_family! {
    /// A composite whose elements are all one value.
    pub(crate) struct Replicate<'m> {
        value: Id,
    }
    CompositeConstructReplicateEXT | ConstantCompositeReplicateEXT | SpecConstantCompositeReplicateEXT => { value },
}

view_family! {
    /// `OpConstant`, or an `OpSpecConstant` with its default.
    pub(crate) struct Number<'m> {
        /// Its words, the lowest first.
        value: &'m [u32],
    }
    Constant | SpecConstant => { value },
}

view_family! {
    /// `OpTypeArray` or `OpTypeRuntimeArray`.
    pub(crate) struct AnyArray<'m> {
        element_type: Id,
        length: Option<Id>,
    }
    TypeArray => { element_type, length; length = Some(length) },
    TypeRuntimeArray => { element_type; length = None },
}

view_family! {
    /// The name or a decoration of a struct's member.
    pub(crate) struct MemberAnnotation<'m> {
        structure: Id,
        member: u32,
    }
    MemberName => { ty: structure, member },
    MemberDecorate | MemberDecorateIdEXT => { structure_type: structure, member },
    MemberDecorateString => { struct_type: structure, member },
}

impl MemberAnnotation<'_> {
    pub(crate) const MEMBER: usize = MemberDecorate::MEMBER;
}

view_family! {
    /// An instruction that samples an input at some place in the pixel.
    pub(crate) struct Interpolation<'m> {
        interpolant: Id,
    }
    glsl::InterpolateAtCentroid | glsl::InterpolateAtSample | glsl::InterpolateAtOffset => { interpolant },
}

impl Interpolation<'_> {
    pub(crate) const INTERPOLANT: usize = glsl::InterpolateAtCentroid::INTERPOLANT;
}

/// The operands of a phi are pairs of a value and the label that it comes from.
const WORDS_PER_PHI_EDGE: usize = 2;

/// The position of the value of one of a phi's edges.
pub(crate) fn phi_value_position(edge: usize) -> usize {
    edge * WORDS_PER_PHI_EDGE
}

/// Whether this operand of a phi is a value, and not a label.
pub(crate) fn is_phi_value(operand: usize) -> bool {
    operand.is_multiple_of(WORDS_PER_PHI_EDGE)
}

/// The label from which a phi gets the value at the position `operand`.
pub(crate) fn phi_source(phi: InstRef<'_>, operand: usize) -> Id {
    phi.id_at(operand + 1)
}
