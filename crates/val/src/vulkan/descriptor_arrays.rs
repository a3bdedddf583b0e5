//! The capabilities that let a shader choose among an array of descriptors while it runs.

use Capability as C;

use crate::memory::chains::Chain;
use crate::prelude::*;
use crate::small_set::SmallSet;

rules! {
    /// Under Vulkan, an array of buffers, images or samplers is indexed by a constant, unless the module declares the
    /// `*ArrayDynamicIndexing` capability for that sort of descriptor. Compilers often leave it out: enable the
    /// device feature of the same name all the same.
    DYNAMIC_DESCRIPTOR_INDEX = cites is_indexing_vuid, warning;
}

/// In the order of their VUIDs.
const CAPABILITIES: [Capability; 7] = [
    C::UniformBufferArrayDynamicIndexing,
    C::SampledImageArrayDynamicIndexing,
    C::StorageBufferArrayDynamicIndexing,
    C::StorageImageArrayDynamicIndexing,
    C::InputAttachmentArrayDynamicIndexing,
    C::UniformTexelBufferArrayDynamicIndexing,
    C::StorageTexelBufferArrayDynamicIndexing,
];
const FIRST_VUID: usize = 10127;

fn vuid_of(capability: Capability) -> Option<String> {
    let number = FIRST_VUID + CAPABILITIES.iter().position(|&each| each == capability)?;
    Some(format!("VUID-StandaloneSpirv-{capability}-{number}"))
}

fn is_indexing_vuid(vuid: &str) -> bool {
    CAPABILITIES.into_iter().any(|capability| vuid_of(capability).as_deref() == Some(vuid))
}

/// The capability that a variable needs for an index that is no constant, if the module lacks it.
fn missing_capability(cx: &Context, variable: InstRef) -> Option<Capability> {
    let array = Some(cx.data_type(variable)).filter(|ty| ty.is_array())?;
    let descriptor = cx.info(array.element);
    let capability = match variable.enum_at(0) {
        StorageClass::Uniform if cx.is_decorated(descriptor.id, Decoration::Block) => {
            C::UniformBufferArrayDynamicIndexing
        }
        StorageClass::Uniform | StorageClass::StorageBuffer => C::StorageBufferArrayDynamicIndexing,
        StorageClass::UniformConstant => for_handle(cx, descriptor)?,
        _ => return None,
    };
    (!cx.has(capability)).then_some(capability)
}

fn for_handle(cx: &Context, handle: &Ty) -> Option<Capability> {
    let image = match cx.ty(if handle.op == Op::TypeSampledImage { handle.element } else { handle.id }) {
        Type::Image(image) => image,
        _ => return (handle.op == Op::TypeSampler).then_some(C::SampledImageArrayDynamicIndexing),
    };
    let is_storage = image.sampled == 2;
    Some(match image.dim {
        Dim::SubpassData => C::InputAttachmentArrayDynamicIndexing,
        Dim::Buffer if is_storage => C::StorageTexelBufferArrayDynamicIndexing,
        Dim::Buffer => C::UniformTexelBufferArrayDynamicIndexing,
        _ if is_storage => C::StorageImageArrayDynamicIndexing,
        _ => C::SampledImageArrayDynamicIndexing,
    })
}

pub(super) fn check(cx: &Context) {
    if !cx.globals.iter().any(|&variable| missing_capability(cx, variable).is_some()) {
        return;
    }
    // One declaration mends every use, so each capability is asked for once.
    let mut is_reported = SmallSet::new();
    for inst in cx.insts() {
        let Some(chain) = Chain::of(cx, inst).filter(|chain| cx.is_global_variable(chain.base)) else { continue };
        let Some(&index) = chain.indexes.first().filter(|&&index| !cx.is_constant(index)) else { continue };
        let Some(capability) = cx.def(chain.base).and_then(|variable| missing_capability(cx, variable)) else {
            continue;
        };
        if is_reported.insert(capability) {
            let (array, index) = (cx.show(chain.base), cx.show(index));
            let message = format_args!("{index} is no constant, so indexing {array} needs the capability {capability}");
            let _ = cx.fail_citing(inst, &DYNAMIC_DESCRIPTOR_INDEX, vuid_of(capability), message);
        }
    }
}
