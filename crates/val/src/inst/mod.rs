//! The rules of single instructions: one dispatch by opcode, and a file to a family.

pub(crate) mod annotation;
mod constants;
pub(crate) mod control;
mod functions;
pub(crate) mod logical_match;
mod shaped_types;
pub(crate) mod types;

use spirv_kit_grammar::Op;
use spirv_kit_ir::{InstRef, view};

use crate::context::{Context, Stages};
use crate::environment;
use crate::memory::{access, chains, cooperative, logical, pointers, variables};
use crate::report::Check;

rules! {
    include annotation, constants, control, functions, shaped_types, types;
}

pub(crate) fn check_all(cx: &Context) {
    types::check_unique(cx);
    for &inst in &cx.unusual_insts {
        let _ = check(cx, cx.module.inst(inst));
    }
    // Last, since an instruction's own rules say better what is wrong with it.
    for &inst in &cx.pointer_insts {
        let _ = logical::check(cx, inst);
    }
    let _ = variables::check_counts(cx);
    crate::memory::variable_pointers::check(cx);
}

/// Checks the rules of one instruction.
#[inline]
pub(crate) fn check<'m>(cx: &Context<'m>, inst: InstRef<'m>) -> Check {
    declarations_and_flow(cx, inst).unwrap_or_else(|| crate::ops::operation(cx, inst))
}

/// Declarations, memory and control flow; `None` for any other instruction.
#[inline(always)]
fn declarations_and_flow<'m>(cx: &Context<'m>, inst: InstRef<'m>) -> Option<Check> {
    Some(match inst.op() {
        Op::MemberName => annotation::member_name(cx, inst),
        Op::Capability => environment::capability(cx, inst),
        Op::Extension => environment::extension(cx, inst),
        Op::ExtInstImport => environment::import(cx, inst),
        Op::MemoryModel => environment::memory_model(cx, inst),
        Op::SamplerImageAddressingModeNV => environment::bindless_addressing(cx, inst),
        Op::SourceContinued => annotation::source_continued(cx, inst),
        Op::Line => annotation::line(cx, inst),
        Op::Decorate | Op::DecorateId | Op::DecorateString => annotation::decorate(cx, inst),
        Op::MemberDecorate | Op::MemberDecorateString | Op::MemberDecorateIdEXT => annotation::decorate(cx, inst),
        Op::DecorationGroup => annotation::group(cx, inst),
        Op::GroupDecorate | Op::GroupMemberDecorate => annotation::apply_group(cx, inst),

        Op::Variable | Op::UntypedVariableKHR => variables::check(cx, inst),
        Op::Load => access::load(cx, inst),
        Op::Store => access::store(cx, inst),
        Op::PredicatedLoadINTEL | Op::PredicatedStoreINTEL => access::predicated(cx, inst),
        Op::CopyMemory | Op::CopyMemorySized => access::copy(cx, inst),
        Op::AccessChain
        | Op::InBoundsAccessChain
        | Op::PtrAccessChain
        | Op::InBoundsPtrAccessChain
        | Op::UntypedAccessChainKHR
        | Op::UntypedInBoundsAccessChainKHR
        | Op::UntypedPtrAccessChainKHR
        | Op::UntypedInBoundsPtrAccessChainKHR => chains::access_chain(cx, inst),
        Op::RawAccessChainNV => chains::raw_access_chain(cx, inst),
        Op::ArrayLength | Op::UntypedArrayLengthKHR => pointers::array_length(cx, inst),
        Op::PtrEqual | Op::PtrNotEqual | Op::PtrDiff => pointers::comparison(cx, inst),
        Op::BufferPointerEXT => pointers::buffer_pointer(cx, inst),
        Op::CooperativeMatrixLoadNV | Op::CooperativeMatrixStoreNV => cooperative::matrix_nv(cx, inst),
        Op::CooperativeMatrixLoadKHR | Op::CooperativeMatrixStoreKHR => cooperative::matrix(cx, inst),
        Op::CooperativeMatrixLoadTensorNV | Op::CooperativeMatrixStoreTensorNV => cooperative::tensor(cx, inst),
        Op::CooperativeVectorLoadNV | Op::CooperativeVectorStoreNV => cooperative::vector(cx, inst),
        Op::CooperativeMatrixLengthNV => {
            cooperative::length(cx, inst, inst.fields::<view::CooperativeMatrixLengthNV>().ty)
        }
        Op::CooperativeMatrixLengthKHR => {
            cooperative::length(cx, inst, inst.fields::<view::CooperativeMatrixLengthKHR>().ty)
        }

        Op::Constant
        | Op::ConstantTrue
        | Op::ConstantFalse
        | Op::ConstantComposite
        | Op::ConstantCompositeReplicateEXT
        | Op::ConstantNull
        | Op::ConstantSampler
        | Op::ConstantDataKHR
        | Op::ConstantSizeOfEXT
        | Op::Undef
        | Op::SpecConstant
        | Op::SpecConstantTrue
        | Op::SpecConstantFalse
        | Op::SpecConstantComposite
        | Op::SpecConstantCompositeReplicateEXT
        | Op::SpecConstantDataKHR
        | Op::SpecConstantOp => constants::check(cx, inst),

        Op::TypeCooperativeMatrixKHR | Op::TypeCooperativeMatrixNV => shaped_types::cooperative_matrix(cx, inst),
        Op::TypeVectorIdEXT => shaped_types::id_vector(cx, inst),
        Op::TypeTensorARM => shaped_types::tensor(cx, inst),
        Op::TypeTensorLayoutNV | Op::TypeTensorViewNV => shaped_types::tensor_addressing(cx, inst),
        Op::TypeInt => types::int(cx, inst),
        Op::TypeFloat => types::float(cx, inst),
        Op::TypeVector => types::vector(cx, inst),
        Op::TypeMatrix => types::matrix(cx, inst),
        Op::TypeArray | Op::TypeRuntimeArray => types::array(cx, inst),
        Op::TypeStruct => types::structure(cx, inst),
        Op::TypePointer | Op::TypeUntypedPointerKHR => types::pointer(cx, inst),
        Op::TypeForwardPointer => types::forward_pointer(cx, inst),
        Op::TypeFunction => types::function(cx, inst),
        Op::TypeBufferEXT => types::buffer(cx, inst),
        Op::Function => functions::function(cx, inst),
        Op::FunctionCall => functions::call(cx, inst),
        Op::Return | Op::ReturnValue => functions::return_(cx, inst),
        Op::Phi => control::phi(cx, inst),
        Op::SelectionMerge | Op::LoopMerge => control::merge(cx, inst),
        Op::BranchConditional => control::branch_conditional(cx, inst),
        Op::Switch => control::switch(cx, inst),
        // These are common and have no rules here, so they skip the look-up of a signature.
        Op::Label | Op::Branch | Op::Name | Op::FunctionEnd | Op::FunctionParameter => Ok(()),
        Op::Kill | Op::TerminateInvocation => control::only_in(cx, inst, Stages::FRAGMENT),
        Op::IgnoreIntersectionKHR | Op::TerminateRayKHR => control::only_in(cx, inst, Stages::ANY_HIT),
        Op::LifetimeStart | Op::LifetimeStop => control::lifetime(cx, inst),
        Op::AbortKHR => control::abort(cx, inst),
        _ => return None,
    })
}
