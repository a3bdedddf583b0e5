//! The capabilities that let a shader choose among an array of descriptors while it runs.

use spirv_kit_grammar::{Capability, Decoration, Dim, Op, StorageClass};
use spirv_kit_ir::{InstRef, Type, view};

use crate::context::{Context, Ty};
use crate::memory::chains::Chain;
use crate::ops::STORAGE_IMAGE;
use crate::small_set::SmallSet;

rules! {
    /// Under Vulkan, an array of buffers, images or samplers is indexed by a constant, unless the module declares the
    /// `*ArrayDynamicIndexing` capability for that sort of descriptor. Compilers often leave it out: enable the
    /// device feature of the same name all the same.
    DYNAMIC_DESCRIPTOR_INDEX = cites is_indexing_vuid, warning;
}

/// In the order of their VUIDs.
const CAPABILITIES: [Capability; 7] = [
    Capability::UniformBufferArrayDynamicIndexing,
    Capability::SampledImageArrayDynamicIndexing,
    Capability::StorageBufferArrayDynamicIndexing,
    Capability::StorageImageArrayDynamicIndexing,
    Capability::InputAttachmentArrayDynamicIndexing,
    Capability::UniformTexelBufferArrayDynamicIndexing,
    Capability::StorageTexelBufferArrayDynamicIndexing,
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
    let descriptor = cx.type_info(array.element);
    let capability = match variable.fields::<view::AnyVariable>().storage_class {
        StorageClass::Uniform if cx.is_decorated(descriptor.id, Decoration::Block) => {
            Capability::UniformBufferArrayDynamicIndexing
        }
        StorageClass::Uniform | StorageClass::StorageBuffer => Capability::StorageBufferArrayDynamicIndexing,
        StorageClass::UniformConstant => for_handle(cx, descriptor)?,
        _ => return None,
    };
    (!cx.has(capability)).then_some(capability)
}

fn for_handle(cx: &Context, handle: &Ty) -> Option<Capability> {
    let image = match cx.ty(if handle.op == Op::TypeSampledImage { handle.element } else { handle.id }) {
        Type::Image(image) => image,
        _ => return (handle.op == Op::TypeSampler).then_some(Capability::SampledImageArrayDynamicIndexing),
    };
    let is_storage = image.sampled == STORAGE_IMAGE;
    Some(match image.dim {
        Dim::SubpassData => Capability::InputAttachmentArrayDynamicIndexing,
        Dim::Buffer if is_storage => Capability::StorageTexelBufferArrayDynamicIndexing,
        Dim::Buffer => Capability::UniformTexelBufferArrayDynamicIndexing,
        _ if is_storage => Capability::StorageImageArrayDynamicIndexing,
        _ => Capability::SampledImageArrayDynamicIndexing,
    })
}

pub(super) fn check(cx: &Context) {
    if !cx.globals.iter().any(|&variable| missing_capability(cx, variable).is_some()) {
        return;
    }
    // One declaration serves every use, so each capability is asked for once.
    let mut is_reported = SmallSet::new();
    for inst in cx.insts() {
        let Some(chain) = Chain::of(cx, inst).filter(|chain| cx.is_global_variable(chain.base)) else { continue };
        let Some(&index) = chain.indexes.first().filter(|&&index| !cx.is_constant(index)) else { continue };
        let Some(capability) = cx.def(chain.base).and_then(|variable| missing_capability(cx, variable)) else {
            continue;
        };
        if is_reported.insert(capability) {
            let array = cx.show(chain.base);
            let index = cx.show(index);
            let message = format_args!("{index} is no constant, so indexing {array} needs the capability {capability}");
            let _ = cx.fail_citing(inst, &DYNAMIC_DESCRIPTOR_INDEX, vuid_of(capability), message);
        }
    }
}
