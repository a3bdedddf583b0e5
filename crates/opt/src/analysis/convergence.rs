//! Whether an instruction cares which invocations run it together, and so where it may move or be reused.
//!
//! The rules are the same with and without maximal reconvergence. Drivers keep invocations together far more than core
//! SPIR-V promises, and shaders count on it.

use std::cell::OnceCell;

use spirv_kit_uniformity::{Sources, Uniformity};

use super::memory;
use crate::prelude::*;

/// A handle or a pointer is followed back through at most this many instructions.
const SEARCH_LIMIT: usize = 32;

/// Whether running `inst` with other invocations than before could change what the program does.
pub(crate) fn is_sensitive(editor: &Editor, inst: InstRef<'_>) -> bool {
    let op = inst.op();
    if op.is_terminator() || matches!(op, Op::SelectionMerge | Op::LoopMerge) || inst.is_debug_info() {
        return false;
    }
    let effects = inst.effects();
    effects.is_convergent()
        || !effects.is_pure() && may_synchronize(editor, inst)
        || inst.id_operands().any(|(_, id)| has_index_that_must_be_uniform(editor, id))
        || has_index_that_must_be_uniform(editor, inst.id())
}

/// Whether another invocation may be waiting for this instruction, as for the release of a lock. Such an instruction
/// must not be delayed until the waiting invocations have caught up.
fn may_synchronize(editor: &Editor, inst: InstRef<'_>) -> bool {
    let Some(access) = inst.view::<view::Access>() else { return inst.effects().writes() };
    !memory::is_plain_access(inst) || memory::Regions::default().of(editor, access.pointer) == memory::Region::Volatile
}

/// Whether `id` is a pointer or a handle that was chosen by an index which Vulkan wants dynamically uniform. The index
/// may be so only where it stands, as in a loop that serves one value of it in each iteration.
pub(crate) fn has_index_that_must_be_uniform(editor: &Editor, id: Id) -> bool {
    let mut pending = SmallVec::<[Id; 2]>::new();
    pending.push(id);
    for _ in 0..SEARCH_LIMIT {
        let Some(id) = pending.pop() else { return false };
        let Some(def) = editor.def(id).filter(|def| def.function().is_some() && is_reference(editor, def.ty())) else {
            continue;
        };
        match def.op() {
            Op::Variable => {}
            Op::Load => pending.push(def.fields::<view::Load>().pointer),
            Op::CopyObject => pending.push(def.fields::<view::CopyObject>().operand),
            Op::Image => pending.push(def.fields::<view::Image>().sampled_image),
            Op::ImageTexelPointer => pending.push(def.fields::<view::ImageTexelPointer>().image),
            Op::SampledImage => {
                let view::SampledImage { image, sampler, .. } = def.fields();
                pending.extend([image, sampler]);
            }
            _ if let Some(chain) = def.view::<view::AnyAccessChain>() => {
                let is_dynamic = |&index: &Id| !editor.op_of(index).is_constant();
                if uniform_indices(editor, chain.base, chain.indexes).iter().any(is_dynamic) {
                    return true;
                }
                pending.push(chain.base);
            }
            // A parameter or a choice may stand for any element.
            _ => return true,
        }
    }
    // The search gave up, so this is the safe answer.
    true
}

/// Whether values of this type refer to a descriptor or to push constants.
fn is_reference(module: &Module, ty: Id) -> bool {
    use StorageClass as Class;
    match module.ty(ty) {
        Type::Image(_) | Type::Sampler | Type::SampledImage { .. } => true,
        Type::Pointer { class, .. } | Type::UntypedPointer { class } => {
            matches!(
                class,
                Class::UniformConstant | Class::Uniform | Class::StorageBuffer | Class::PushConstant | Class::Image
            )
        }
        _ => false,
    }
}

/// Those `indices` of an access chain from `base` that must be dynamically uniform, unless marked `NonUniform`.
pub(crate) fn uniform_indices<'i>(editor: &Editor, base: Id, indices: &'i [Id]) -> &'i [Id] {
    let selects_block = |ty| {
        let element = super::traits::innermost_element(editor, ty);
        element != ty
            && (editor.has_decoration(element, Decoration::Block)
                || editor.has_decoration(element, Decoration::BufferBlock))
    };
    match editor.value_type(base) {
        // VUID-RuntimeSpirv-None-04745 for push constants, and the rules on descriptor indexing.
        Type::Pointer { class: StorageClass::PushConstant | StorageClass::UniformConstant, .. } => indices,
        // Only the index that chooses a buffer; those within it are free.
        Type::Pointer { pointee, .. } if selects_block(pointee) => &indices[..indices.len().min(1)],
        _ => &[],
    }
}

/// Whether the invocations that run `later` together also ran `earlier` together, given that it dominates.
///
/// After a loop they may come from different iterations, and after a switch from different selector values.
pub(crate) fn ran_together(module: &Module, flow: &ControlFlow, earlier: Node, later: Node) -> bool {
    let own_loop = flow.own_loop(earlier);
    let around = std::iter::successors(own_loop.or(flow.enclosing_construct(earlier)), |inner| {
        flow.enclosing_construct(inner.header)
    });
    let is_two_way = |construct: Construct| {
        !construct.is_loop() && module.terminator(flow.block(construct.header)).op() != Op::Switch
    };
    // Without merge instructions, nothing says where a loop ends.
    let is_structured = earlier == later || module.features().has_capability(Capability::Shader);
    is_structured && around.take_while(|construct| !construct.contains(later)).all(is_two_way)
}

/// The uniformity of one function, worked out when it is first asked for. It describes the function as it was then,
/// so it must not be asked about values that were added later.
#[derive(Default)]
pub(crate) struct LazyUniformity(OnceCell<Uniformity>);

/// What the declarations say about uniformity, for all functions of one pass.
#[derive(Default)]
pub(crate) struct LazySources(OnceCell<Sources>);

impl LazyUniformity {
    pub(crate) fn get(&self, module: &Module, sources: &LazySources, flow: &ControlFlow) -> &Uniformity {
        self.0.get_or_init(|| {
            let sources = sources.0.get_or_init(|| Sources::of(module));
            Uniformity::of_function(module, sources, module.function_of(flow.entry_block()), flow)
        })
    }
}
