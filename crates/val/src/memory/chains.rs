//! Instructions that derive one pointer from another.

use spirv_kit_grammar::{Capability, Op, RawAccessChainOperands, StorageClass};
use spirv_kit_ir::{Id, InstRef, view, view_family};

use super::pointer;
use crate::context::{Context, Ty};
use crate::report::Check;

rules! {
    /// An access chain yields a pointer of its base's storage class, to the type that its indexes select. The untyped
    /// forms name a base type that is no pointer, and yield an untyped pointer.
    ACCESS_CHAIN_TYPE;
    /// Each index of an access chain is an integer that selects within a composite. A structure's member is selected
    /// by an `OpConstant` in range. Under logical addressing no constant index is negative.
    ACCESS_CHAIN_INDEX;
    /// An access chain has no more indexes than `--max-access-chain-indexes` allows.
    ACCESS_CHAIN_LIMIT;
    /// An untyped access chain does not reinterpret an array of blocks, and no pointer steps from one block to the
    /// next.
    BLOCK_ARRAY_ACCESS;
    /// `OpPtrAccessChain` steps by an integer element. In memory with an explicit layout its base's type has an
    /// `ArrayStride`, and under logical addressing it needs variable pointers.
    POINTER_STEP;
    /// Under Vulkan, `OpPtrAccessChain` is for the Workgroup, StorageBuffer and PhysicalStorageBuffer classes.
    POINTER_STEP_CLASS = "Base-07650";
    /// Under Vulkan, `OpPtrAccessChain` on Workgroup memory needs `VariablePointers`.
    WORKGROUP_POINTER_STEP = "Base-07651";
    /// Under Vulkan, `OpPtrAccessChain` on a storage buffer needs `VariablePointersStorageBuffer`.
    BUFFER_POINTER_STEP = "Base-07652";
    /// `OpRawAccessChainNV` yields a pointer to a scalar or vector in a buffer, from a constant stride and a 32-bit
    /// index and offset. It asks for one kind of robustness at most.
    RAW_ACCESS_CHAIN;
}

/// The operands that all eight access chains have.
pub(crate) struct Chain<'m> {
    pub(crate) base: Id,
    /// The type that the indexes select within.
    pub(crate) start: Id,
    /// By how many objects a pointer access chain moves its base first.
    element: Option<Id>,
    pub(crate) indexes: &'m [Id],
    is_untyped: bool,
}

view_family! {
    /// An access chain that is untyped, or that moves its base.
    struct RareChain<'m> {
        base_type: Option<Id>,
        base: Id,
        element: Option<Id>,
        indexes: &'m [Id],
    }
    view::AnyPtrAccessChain => { base, element, indexes; base_type = None, element = Some(element) },
    view::UntypedAccessChainKHR | view::UntypedInBoundsAccessChainKHR => {
        base_type, base, indexes; base_type = Some(base_type), element = None
    },
    view::UntypedPtrAccessChainKHR | view::UntypedInBoundsPtrAccessChainKHR => {
        base_type, base, element, indexes; base_type = Some(base_type), element = Some(element)
    },
}

impl<'m> Chain<'m> {
    #[inline]
    pub(crate) fn of(cx: &Context, inst: InstRef<'m>) -> Option<Self> {
        let (base, element, indexes, base_type) = match inst.op() {
            Op::AccessChain | Op::InBoundsAccessChain => {
                let view::AnyAccessChain { base, indexes, .. } = inst.fields();
                (base, None, indexes, None)
            }
            _ => {
                let RareChain { base, element, indexes, base_type, .. } = inst.view()?;
                (base, element, indexes, base_type)
            }
        };
        let start = base_type.unwrap_or_else(|| cx.value_type(base).element);
        Some(Self { base, start, element, indexes, is_untyped: base_type.is_some() })
    }
}

#[inline]
pub(crate) fn access_chain(cx: &Context, inst: InstRef) -> Check {
    let Some(chain) = Chain::of(cx, inst) else { return Ok(()) };
    let result = cx.result_type(inst);
    let expected = if chain.is_untyped { Op::TypeUntypedPointerKHR } else { Op::TypePointer };
    ensure!(
        cx,
        inst,
        result.op == expected,
        ACCESS_CHAIN_TYPE,
        "expected an {expected} as the result type, found {}",
        cx.show(inst.ty())
    );
    let (base, class) = pointer(cx, inst, chain.base)?;
    let mut current = cx.type_info(chain.start);
    if chain.is_untyped {
        reinterpretation(cx, inst, &chain)?;
    } else {
        ensure!(
            cx,
            inst,
            base.op == Op::TypePointer,
            ACCESS_CHAIN_TYPE,
            "{} is untyped, and needs an untyped access chain",
            cx.show(chain.base)
        );
    }
    ensure!(
        cx,
        inst,
        result.storage == Some(class),
        ACCESS_CHAIN_TYPE,
        "{} points into the {class} class, but the result type {} does not",
        cx.show(chain.base),
        cx.show(result.id)
    );
    let count = chain.indexes.len();
    let limit = cx.options.limits.access_chain_indexes;
    ensure!(
        cx,
        inst,
        count <= limit as usize,
        ACCESS_CHAIN_LIMIT,
        "the chain has {count} indexes, over the limit of {limit}"
    );
    for &index in chain.indexes {
        let ty = cx.value_type(index);
        ensure!(
            cx,
            inst,
            ty.is_int(),
            ACCESS_CHAIN_INDEX,
            "expected an integer index, but {} has {}",
            cx.show(index),
            cx.show_type_of(index)
        );
        // SPIR-V 2.16.1. For a structure, `select` has a better message.
        if ty.signed && !current.is_struct() && cx.op_of(index) == Op::Constant && cx.is_logical(base) {
            ensure!(
                cx,
                inst,
                cx.signed_value(index) >= Some(0),
                ACCESS_CHAIN_INDEX,
                "the index {} is negative",
                cx.show(index)
            );
        }
        current = select(cx, inst, current, index)?;
    }
    ensure!(
        cx,
        inst,
        chain.is_untyped || current.id == result.element,
        ACCESS_CHAIN_TYPE,
        "the indexes select {}, but the result points to {}",
        cx.show(current.id),
        cx.show(result.element)
    );
    chain.element.map_or(Ok(()), |element| step(cx, inst, &chain, element, class))
}

/// The part of a composite type that an index selects.
#[inline]
fn select<'c>(cx: &'c Context, inst: InstRef, composite: &Ty, index: Id) -> Check<&'c Ty> {
    if composite.is_struct() {
        let Some(member) = cx.int_value(index) else {
            bail!(
                cx,
                inst,
                ACCESS_CHAIN_INDEX,
                "{} selects a member of {}, so it must be an OpConstant",
                cx.show(index),
                cx.show(composite.id)
            );
        };
        return match usize::try_from(member).ok().and_then(|member| cx.members(composite.id).get(member)) {
            Some(&ty) => Ok(cx.type_info(ty)),
            None => bail!(
                cx,
                inst,
                ACCESS_CHAIN_INDEX,
                "{} has {} members, so there is no member {member}",
                cx.show(composite.id),
                composite.count
            ),
        };
    }
    // The summaries of these three have an `element` too, but no index selects it.
    if composite.element == Id::NONE || is!(composite.op, Op::{TypePointer | TypeSampledImage | TypeTensorARM}) {
        bail!(
            cx,
            inst,
            ACCESS_CHAIN_INDEX,
            "the index {} is one too many: {} has no parts",
            cx.show(index),
            cx.show(composite.id)
        );
    }
    Ok(cx.type_info(composite.element))
}

/// Checks the type that an untyped access chain reads its base as.
fn reinterpretation(cx: &Context, inst: InstRef, chain: &Chain) -> Check {
    let start = cx.type_info(chain.start);
    ensure!(
        cx,
        inst,
        start.exists() && !start.is_pointer(),
        ACCESS_CHAIN_TYPE,
        "the base type {} must be a type, and no pointer",
        cx.show(chain.start)
    );
    let mut source = cx.def(chain.base);
    while let Some(copy) = source.and_then(InstRef::view::<view::CopyObject>) {
        // Each step must lead backwards, or copies in a cycle would keep this going.
        source = cx.def(copy.operand).filter(|def| def.handle() < copy.inst.handle());
    }
    let declared = match source {
        Some(def) if def.op() == Op::UntypedVariableKHR => cx.data_type(def),
        _ => cx.pointee_type(chain.base),
    };
    let is_unknown = source.is_some_and(|def| def.op() == Op::UntypedVariableKHR) && !declared.exists();
    ensure!(
        cx,
        inst,
        start.id == declared.id || is_unknown || !(cx.is_block_array(start) || cx.is_block_array(declared)),
        BLOCK_ARRAY_ACCESS,
        "{} holds {}, but is read as {}; an array of blocks cannot be reinterpreted",
        cx.show(chain.base),
        cx.show(declared.id),
        cx.show(start.id)
    );
    Ok(())
}

/// Checks the `Element` of a pointer access chain, which steps to a neighbour of what the base points to.
fn step(cx: &Context, inst: InstRef, chain: &Chain, element: Id, class: StorageClass) -> Check {
    ensure!(
        cx,
        inst,
        cx.value_type(element).is_int(),
        POINTER_STEP,
        "expected an integer element, but {} has {}",
        cx.show(element),
        cx.show_type_of(element)
    );
    // The blocks of an array are separate resources, with no distance between them.
    if cx.is_block(chain.start) && class != StorageClass::PhysicalStorageBuffer {
        ensure!(
            cx,
            inst,
            cx.int_value(element).is_none_or(|value| value == 0),
            BLOCK_ARRAY_ACCESS,
            "{} is a block, so the element must be 0",
            cx.show(chain.start)
        );
    }
    let is_laid_out = is!(class, StorageClass::{Uniform | StorageBuffer | PhysicalStorageBuffer | PushConstant})
        || (class == StorageClass::Workgroup && cx.has(Capability::WorkgroupMemoryExplicitLayoutKHR));
    let base = cx.value_type(chain.base).id;
    ensure!(
        cx,
        inst,
        !cx.shader || !is_laid_out || cx.has_array_stride(base),
        POINTER_STEP,
        "the base's type {} has no ArrayStride",
        cx.show(base)
    );
    if cx.vulkan {
        let is_enabled =
            cx.allows_variable_pointers(class) || (chain.is_untyped && cx.has(Capability::UntypedPointersKHR));
        match class {
            StorageClass::PhysicalStorageBuffer => {}
            StorageClass::Workgroup | StorageClass::StorageBuffer if is_enabled => {}
            StorageClass::Workgroup => fail!(
                cx,
                inst,
                WORKGROUP_POINTER_STEP,
                "stepping a Workgroup pointer needs the capability VariablePointers"
            )?,
            StorageClass::StorageBuffer => fail!(
                cx,
                inst,
                BUFFER_POINTER_STEP,
                "stepping a StorageBuffer pointer needs the capability VariablePointersStorageBuffer"
            )?,
            _ if chain.is_untyped => {}
            _ => fail!(cx, inst, POINTER_STEP_CLASS, "a pointer into the {class} class cannot be stepped")?,
        }
    }
    Ok(())
}

pub(crate) fn raw_access_chain(cx: &Context, inst: InstRef) -> Check {
    let rule = &RAW_ACCESS_CHAIN;
    let result = cx.result_type(inst);
    let chain: view::RawAccessChainNV = inst.fields();
    let stride = chain.byte_stride;
    let is_buffer =
        result.storage.is_some_and(|class| is!(class, StorageClass::{StorageBuffer | PhysicalStorageBuffer | Uniform}));
    ensure!(
        cx,
        inst,
        result.op == Op::TypePointer && is_buffer,
        rule,
        "expected a pointer into a buffer as the result type, found {}",
        cx.show(inst.ty())
    );
    ensure!(
        cx,
        inst,
        !is!(cx.op_of(result.element), Op::{TypeArray | TypeMatrix | TypeStruct}),
        rule,
        "the result points to {}, not to a scalar or vector",
        cx.show(result.element)
    );
    ensure!(
        cx,
        inst,
        cx.op_of(stride) == Op::Constant && cx.value_type(stride).is_int(),
        rule,
        "the stride {} is no integer OpConstant",
        cx.show(stride)
    );
    for id in [chain.element_index, chain.byte_offset] {
        ensure!(
            cx,
            inst,
            cx.value_type(id).is_int_of(32),
            rule,
            "expected a 32-bit integer, but {} has {}",
            cx.show(id),
            cx.show_type_of(id)
        );
    }
    let robustness = chain.raw_access_chain_operands.unwrap_or(RawAccessChainOperands(0));
    ensure!(cx, inst, robustness.flags().count() < 2, rule, "robustness is per component or per element, not both");
    ensure!(
        cx,
        inst,
        robustness.0 == 0 || result.storage != Some(StorageClass::PhysicalStorageBuffer),
        rule,
        "a physical pointer has no bounds to be robust within"
    );
    ensure!(
        cx,
        inst,
        !robustness.contains(RawAccessChainOperands::RobustnessPerElementNV) || cx.int_value(stride) != Some(0),
        rule,
        "robustness per element needs a stride other than 0"
    );
    Ok(())
}
