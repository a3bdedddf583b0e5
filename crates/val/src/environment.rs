//! The capabilities, extensions and models that a module may declare, by its version and its target environment.

use spirv_kit_grammar::{
    AddressingModel, Capability, Enumerant, Extension, Family, MemoryModel, OperandKind, Requirements, TargetEnv,
    Version,
};
use spirv_kit_ir::{InstRef, view};

use crate::context::Context;
use crate::report::{Check, one_of};

rules! {
    /// Each environment supports some capabilities, and others only with their extension. Add the `OpExtension`, or
    /// validate for another environment.
    UNSUPPORTED_CAPABILITY;
    /// Some extensions build on a later version of SPIR-V. Target that version.
    EXTENSION_VERSION;
    /// Before SPIR-V 1.6, a non-semantic instruction set needs the extension `SPV_KHR_non_semantic_info`.
    NON_SEMANTIC_IMPORT;
    /// The `VulkanMemoryModel` capability goes with the Vulkan memory model, and a shader with
    /// `CooperativeMatrixKHR` needs both. OpenCL has physical addressing and its own memory model.
    MEMORY_MODEL;
    /// Vulkan has the Logical and PhysicalStorageBuffer64 addressing models.
    VULKAN_ADDRESSING = "None-04635";
    /// Bindless samplers and images have addresses of 32 or 64 bits.
    BINDLESS_ADDRESS_WIDTH;
}

const EXTENSION_VERSIONS: [(Extension, Version); 11] = [
    (Extension::SPV_KHR_vulkan_memory_model, Version::V1_3),
    (Extension::SPV_QCOM_cooperative_matrix_conversion, Version::V1_3),
    (Extension::SPV_EXT_mesh_shader, Version::V1_4),
    (Extension::SPV_EXT_shader_invocation_reorder, Version::V1_4),
    (Extension::SPV_KHR_opacity_micromap, Version::V1_4),
    (Extension::SPV_KHR_workgroup_memory_explicit_layout, Version::V1_4),
    (Extension::SPV_NV_cluster_acceleration_structure, Version::V1_4),
    (Extension::SPV_NV_linear_swept_spheres, Version::V1_4),
    (Extension::SPV_NV_shader_invocation_reorder, Version::V1_4),
    (Extension::SPV_QCOM_image_processing, Version::V1_4),
    (Extension::SPV_QCOM_image_processing2, Version::V1_4),
];

pub(crate) fn capability(cx: &Context, inst: InstRef) -> Check {
    let view::Capability { capability, .. } = inst.fields();
    let env = cx.options.target_env;
    let Some(needs) = OperandKind::Capability.enumerant(capability.0).map(Enumerant::requirements) else {
        return Ok(());
    };
    let is_supported = match env.family() {
        Family::Vulkan => is_in_vulkan(capability, needs, env),
        Family::OpenCl => is_in_opencl(cx, capability, env),
        _ => true,
    };
    // An extension brings its capabilities to any environment.
    if is_supported || needs.extensions().iter().any(|&extension| cx.has_extension(extension)) {
        return Ok(());
    }
    match needs.extensions() {
        [] => fail!(cx, inst, UNSUPPORTED_CAPABILITY, "{env} does not have the capability {capability}"),
        any => fail!(
            cx,
            inst,
            UNSUPPORTED_CAPABILITY,
            "{env} has the capability {capability} only with the extension {}",
            one_of(any)
        ),
    }
}

/// Each Vulkan version has the shader capabilities of the SPIR-V version that came with it.
fn is_in_vulkan(capability: Capability, needs: &Requirements, env: TargetEnv) -> bool {
    let is_foreign = is!(capability, Capability::{
        Addresses | Linkage | Kernel | Vector16 | Float16Buffer | ImageBasic | ImageReadWrite | ImageMipmap | Pipes
            | Groups | DeviceEnqueue | LiteralSampler | AtomicStorage | ImageRect | SampledRect | GenericPointer
            | SubgroupDispatch | NamedBarrier | PipeStorage | UniformDecoration
    });
    // `VK_KHR_spirv_1_4` raises the version that Vulkan 1.1 reads, and adds no capability.
    let newest = if env == TargetEnv::Vulkan1_1Spirv1_4 { Version::V1_3 } else { env.version() };
    !is_foreign && needs.first_version().is_some_and(|first| first <= newest)
}

fn is_in_opencl(cx: &Context, capability: Capability, env: TargetEnv) -> bool {
    use Capability as C;
    let api = env.api_version();
    let has_images = cx.has(C::ImageBasic);
    match capability {
        C::Addresses | C::Linkage | C::Kernel | C::Vector16 | C::Float16Buffer | C::Float16 | C::Float64 => true,
        C::ImageBasic | C::Int16 | C::Int8 => true,
        C::Int64 => !env.is_embedded(),
        C::LiteralSampler | C::Sampled1D | C::Image1D | C::SampledBuffer | C::ImageBuffer => has_images,
        C::ImageReadWrite => has_images && api >= (2, 0),
        C::DeviceEnqueue | C::GenericPointer | C::Groups | C::Pipes => api >= (2, 0),
        C::SubgroupDispatch | C::PipeStorage => api >= (2, 2),
        _ => false,
    }
}

pub(crate) fn extension(cx: &Context, inst: InstRef) -> Check {
    let declared = Extension::from_name(inst.fields::<view::Extension>().name);
    if let Some((extension, first)) = EXTENSION_VERSIONS.into_iter().find(|&(each, _)| Some(each) == declared) {
        ensure!(
            cx,
            inst,
            cx.version >= first,
            EXTENSION_VERSION,
            "{extension} needs SPIR-V {first}, but the module is {}",
            cx.version
        );
    }
    Ok(())
}

pub(crate) fn import(cx: &Context, inst: InstRef) -> Check {
    let view::ExtInstImport { name, .. } = inst.fields();
    let needs_extension = cx.version < Version::V1_6 && name.starts_with(b"NonSemantic.");
    ensure!(
        cx,
        inst,
        !needs_extension || cx.declares_extension("SPV_KHR_non_semantic_info"),
        NON_SEMANTIC_IMPORT,
        "a non-semantic set needs SPIR-V 1.6 or the extension SPV_KHR_non_semantic_info"
    );
    Ok(())
}

pub(crate) fn memory_model(cx: &Context, inst: InstRef) -> Check {
    let addressing = cx.addressing;
    let model = cx.memory_model;
    let has_vulkan_model = cx.has(Capability::VulkanMemoryModel);
    ensure!(
        cx,
        inst,
        !has_vulkan_model || model == MemoryModel::Vulkan,
        MEMORY_MODEL,
        "the capability VulkanMemoryModel does not go with the {model} memory model"
    );
    ensure!(
        cx,
        inst,
        has_vulkan_model || !cx.shader || !cx.features().declares_capability(Capability::CooperativeMatrixKHR),
        MEMORY_MODEL,
        "a shader with CooperativeMatrixKHR needs the Vulkan memory model"
    );
    let is_physical = is!(addressing, AddressingModel::{Physical32 | Physical64});
    ensure!(
        cx,
        inst,
        !cx.opencl || is_physical,
        MEMORY_MODEL,
        "OpenCL needs Physical32 or Physical64 addressing, not {addressing}"
    );
    ensure!(
        cx,
        inst,
        !cx.opencl || model == MemoryModel::OpenCL,
        MEMORY_MODEL,
        "OpenCL does not have the {model} memory model"
    );
    ensure!(cx, inst, !cx.vulkan || !is_physical, VULKAN_ADDRESSING, "Vulkan does not have {addressing} addressing");
    Ok(())
}

pub(crate) fn bindless_addressing(cx: &Context, inst: InstRef) -> Check {
    let width = inst.fields::<view::SamplerImageAddressingModeNV>().bit_width;
    ensure!(cx, inst, width == 32 || width == 64, BINDLESS_ADDRESS_WIDTH, "expected 32 or 64 bits, found {width}");
    Ok(())
}
