//! Views of several opcodes that more than one file of rules needs.

use spirv_kit_grammar::Op;
use spirv_kit_ir::{Id, InstRef, view, view_family};

/// The opcode, or the one that an `OpSpecConstantOp` applies.
#[inline]
pub(crate) fn effective_opcode(inst: InstRef) -> Op {
    inst.view::<view::SpecConstantOp>().map_or(inst.op(), |operation| operation.opcode)
}

view_family! {
    /// `OpName` or `OpMemberName`.
    pub(crate) struct Naming<'m> {
        target: Id,
    }
    view::Name => { target },
    view::MemberName => { ty: target },
}

view_family! {
    /// `OpGroupDecorate` or `OpGroupMemberDecorate`.
    pub(crate) struct GroupApplication<'m> {
        group: Id,
        /// The ids that are decorated as a whole.
        wholes: &'m [Id],
        /// Each a structure type and the index of a member.
        members: &'m [[u32; 2]],
    }
    view::GroupDecorate => { decoration_group: group, targets: wholes; members = &[] },
    view::GroupMemberDecorate => { decoration_group: group, targets; wholes = &[], members = targets.as_chunks().0 },
}

impl GroupApplication<'_> {
    /// Each decorated id, with the member if only that is decorated.
    pub(crate) fn targets(self) -> impl Iterator<Item = (Id, Option<u32>)> {
        let wholes = self.wholes.iter().map(|&target| (target, None));
        wholes.chain(self.members.iter().map(|&[ty, member]| (Id(ty), Some(member))))
    }
}

view_family! {
    /// `OpTypeCooperativeMatrixKHR` or `OpTypeCooperativeMatrixNV`. Its shape is given by constants.
    pub(crate) struct CooperativeMatrixType<'m> {
        component_type: Id,
        scope: Id,
        rows: Id,
        columns: Id,
        /// NVIDIA's type has none.
        usage: Option<Id>,
    }
    view::TypeCooperativeMatrixKHR => { component_type, scope, rows, columns, usage; usage = Some(usage) },
    view::TypeCooperativeMatrixNV => { component_type, execution: scope, rows, columns; usage = None },
}

view_family! {
    /// `OpTypeTensorLayoutNV` or `OpTypeTensorViewNV`.
    pub(crate) struct TensorAddressingType<'m> {
        /// The constant that says how many dimensions it has.
        dimensions: Id,
    }
    view::TypeTensorLayoutNV | view::TypeTensorViewNV => { dim: dimensions },
}

view_family! {
    /// An instruction that reads memory as a type that it names, through an untyped pointer.
    pub(crate) struct UntypedAccess<'m> {
        pointer: Id,
        data_type: Id,
    }
    view::UntypedAccessChainKHR | view::UntypedInBoundsAccessChainKHR | view::UntypedPtrAccessChainKHR
    | view::UntypedInBoundsPtrAccessChainKHR => { base: pointer, base_type: data_type },
    view::UntypedArrayLengthKHR => { pointer, structure: data_type },
}

view_family! {
    /// An instruction whose result, if that is a pointer, points into the same variable as `base`.
    pub(crate) struct DerivedPointer<'m> {
        base: Id,
    }
    view::AccessChain | view::InBoundsAccessChain | view::PtrAccessChain | view::InBoundsPtrAccessChain
    | view::RawAccessChainNV | view::UntypedAccessChainKHR | view::UntypedInBoundsAccessChainKHR
    | view::UntypedPtrAccessChainKHR | view::UntypedInBoundsPtrAccessChainKHR => { base },
    view::CopyObject => { operand: base },
}
