//! The Vulkan calls of a dispatch. Nothing is destroyed: the process ends with the dispatch.

#![allow(unsafe_code, reason = "Vulkan is a C interface")]

use std::ffi::CString;
use std::mem::ManuallyDrop;

use anyhow::{Context, Result};
use ash::vk;
use spirv_kit::interp::Resource;
use spirv_kit_bench::paths;

use super::dispatch::{BUFFER_BYTES, Descriptor, Dispatch, PUSH_BYTES};

const COMPUTE: vk::ShaderStageFlags = vk::ShaderStageFlags::COMPUTE;
/// Lavapipe's first queue family can do everything, and its one type of memory is coherent with the host.
const QUEUE_FAMILY: u32 = 0;
const MEMORY_TYPE: u32 = 0;

/// The bytes of all storage buffers afterwards.
pub(super) fn run(device: &ash::Device, dispatch: &Dispatch, words: &[u32]) -> Result<Vec<u8>> {
    let inputs = dispatch.inputs();
    let (layout, sets) = describe(device, &dispatch.descriptors)?;
    let mut results = Vec::new();
    let mut push_constants = inputs[&Resource::PushConstants].to_vec();
    for descriptor in &dispatch.descriptors {
        for at in descriptor.buffers() {
            let (buffer, mapping) = filled_buffer(device, &inputs[&Resource::Buffer(at)])?;
            results.extend(descriptor.is_storage.then_some(mapping));
            let whole = [vk::DescriptorBufferInfo::default().buffer(buffer).range(vk::WHOLE_SIZE)];
            let write = vk::WriteDescriptorSet::default().dst_set(sets[at.set as usize]).dst_binding(at.binding);
            let write = write.dst_array_element(at.element).descriptor_type(kind(descriptor));
            let views = Vec::from_iter(descriptor.is_texel_buffer.then(|| texel_view(device, buffer)).transpose()?);
            let write =
                if descriptor.is_texel_buffer { write.texel_buffer_view(&views) } else { write.buffer_info(&whole) };
            if at.set == 0 && dispatch.addressed == Some(at.binding) {
                // SAFETY: every buffer and its memory are made to have an address.
                let address =
                    unsafe { device.get_buffer_device_address(&vk::BufferDeviceAddressInfo::default().buffer(buffer)) };
                push_constants[PUSH_BYTES - size_of_val(&address)..].copy_from_slice(&address.to_ne_bytes());
            }
            // SAFETY: the set's layout has this binding, with this type and enough elements.
            unsafe { device.update_descriptor_sets(&[write], &[]) };
        }
    }
    let pipeline = compile(device, layout, words, &dispatch.entry_point)?;
    submit(device, pipeline, layout, &sets, &push_constants)?;
    // SAFETY: each mapping has this length and is still there, and the device is idle.
    let contents = |&mapping| unsafe { std::slice::from_raw_parts(mapping, BUFFER_BYTES) };
    Ok(results.iter().map(contents).collect::<Vec<_>>().concat())
}

fn kind(descriptor: &Descriptor) -> vk::DescriptorType {
    match (descriptor.is_storage, descriptor.is_texel_buffer) {
        (true, false) => vk::DescriptorType::STORAGE_BUFFER,
        (false, false) => vk::DescriptorType::UNIFORM_BUFFER,
        (true, true) => vk::DescriptorType::STORAGE_TEXEL_BUFFER,
        (false, true) => vk::DescriptorType::UNIFORM_TEXEL_BUFFER,
    }
}

fn texel_view(device: &ash::Device, buffer: vk::Buffer) -> Result<vk::BufferView> {
    let info = vk::BufferViewCreateInfo::default().buffer(buffer).format(vk::Format::R32_UINT).range(vk::WHOLE_SIZE);
    // SAFETY: the buffer was made for both kinds of texel buffer, and every device has this format for them.
    Ok(unsafe { device.create_buffer_view(&info, None)? })
}

/// A Vulkan 1.3 device with every core feature that it has, robust buffer access among them, and with maximal
/// reconvergence.
pub(super) fn open() -> Result<ash::Device> {
    let loader = paths::judges()?.join("lib/libvulkan.so.1");
    let application = vk::ApplicationInfo::default().api_version(vk::API_VERSION_1_3);
    let (mut v11, mut v12, mut v13) = <(
        vk::PhysicalDeviceVulkan11Features,
        vk::PhysicalDeviceVulkan12Features,
        vk::PhysicalDeviceVulkan13Features,
    )>::default();
    let mut reconvergence = vk::PhysicalDeviceShaderMaximalReconvergenceFeaturesKHR::default();
    let features = vk::PhysicalDeviceFeatures2::default().push_next(&mut v11).push_next(&mut v12).push_next(&mut v13);
    let mut features = features.push_next(&mut reconvergence);
    let extensions = [ash::khr::shader_maximal_reconvergence::NAME.as_ptr()];
    let queues = [vk::DeviceQueueCreateInfo::default().queue_family_index(QUEUE_FAMILY).queue_priorities(&[1.0])];
    // SAFETY: the library is the Vulkan loader and is never unloaded; the features are those that the device reports.
    unsafe {
        let entry = ManuallyDrop::new(ash::Entry::load_from(loader)?);
        let instance =
            entry.create_instance(&vk::InstanceCreateInfo::default().application_info(&application), None)?;
        let physical = *instance.enumerate_physical_devices()?.first().context("there is no Vulkan device")?;
        instance.get_physical_device_features2(physical, &mut features);
        let info = vk::DeviceCreateInfo::default().queue_create_infos(&queues).enabled_extension_names(&extensions);
        let info = info.push_next(&mut features);
        Ok(instance.create_device(physical, &info, None)?)
    }
}

fn describe(device: &ash::Device, descriptors: &[Descriptor]) -> Result<(vk::PipelineLayout, Vec<vk::DescriptorSet>)> {
    let set_layout = |set| {
        let binding = |descriptor: &Descriptor| {
            let binding = vk::DescriptorSetLayoutBinding::default().binding(descriptor.binding).stage_flags(COMPUTE);
            binding.descriptor_type(kind(descriptor)).descriptor_count(descriptor.count)
        };
        let bindings: Vec<_> = descriptors.iter().filter(|descriptor| descriptor.set == set).map(binding).collect();
        let info = vk::DescriptorSetLayoutCreateInfo::default().bindings(&bindings);
        // SAFETY: no two descriptors of a set have one binding.
        unsafe { device.create_descriptor_set_layout(&info, None) }
    };
    let last_set = descriptors.last().map_or(0, |descriptor| descriptor.set);
    let layouts = (0..=last_set).map(set_layout).collect::<Result<Vec<_>, _>>()?;
    let descriptor_count = 1 + descriptors.iter().map(|descriptor| descriptor.count).sum::<u32>();
    let sizes = [
        vk::DescriptorType::STORAGE_BUFFER,
        vk::DescriptorType::UNIFORM_BUFFER,
        vk::DescriptorType::STORAGE_TEXEL_BUFFER,
        vk::DescriptorType::UNIFORM_TEXEL_BUFFER,
    ]
    .map(|ty| vk::DescriptorPoolSize { ty, descriptor_count });
    let pool = vk::DescriptorPoolCreateInfo::default().max_sets(last_set + 1).pool_sizes(&sizes);
    let push = [vk::PushConstantRange { stage_flags: COMPUTE, offset: 0, size: PUSH_BYTES as u32 }];
    let layout = vk::PipelineLayoutCreateInfo::default().set_layouts(&layouts).push_constant_ranges(&push);
    // SAFETY: the set layouts are this device's, and the pool has room for all of them.
    unsafe {
        let pool = device.create_descriptor_pool(&pool, None)?;
        let sets = vk::DescriptorSetAllocateInfo::default().descriptor_pool(pool).set_layouts(&layouts);
        Ok((device.create_pipeline_layout(&layout, None)?, device.allocate_descriptor_sets(&sets)?))
    }
}

/// A buffer, and where the host sees it.
fn filled_buffer(device: &ash::Device, bytes: &[u8]) -> Result<(vk::Buffer, *const u8)> {
    let usage = vk::BufferUsageFlags::STORAGE_BUFFER
        | vk::BufferUsageFlags::UNIFORM_BUFFER
        | vk::BufferUsageFlags::STORAGE_TEXEL_BUFFER
        | vk::BufferUsageFlags::UNIFORM_TEXEL_BUFFER
        | vk::BufferUsageFlags::SHADER_DEVICE_ADDRESS;
    let mut with_address = vk::MemoryAllocateFlagsInfo::default().flags(vk::MemoryAllocateFlags::DEVICE_ADDRESS);
    // SAFETY: the memory is as large as the buffer requires, and so holds `bytes`.
    unsafe {
        let buffer =
            device.create_buffer(&vk::BufferCreateInfo::default().size(bytes.len() as u64).usage(usage), None)?;
        let size = device.get_buffer_memory_requirements(buffer).size;
        let info = vk::MemoryAllocateInfo::default().allocation_size(size).memory_type_index(MEMORY_TYPE);
        let memory = device.allocate_memory(&info.push_next(&mut with_address), None)?;
        device.bind_buffer_memory(buffer, memory, 0)?;
        let mapping = device.map_memory(memory, 0, vk::WHOLE_SIZE, vk::MemoryMapFlags::empty())?.cast::<u8>();
        mapping.copy_from_nonoverlapping(bytes.as_ptr(), bytes.len());
        Ok((buffer, mapping))
    }
}

fn compile(device: &ash::Device, layout: vk::PipelineLayout, words: &[u32], entry_point: &str) -> Result<vk::Pipeline> {
    let name = CString::new(entry_point)?;
    // SAFETY: callers pass valid modules. An invalid one can crash the driver, which is why this is a child process.
    let pipelines = unsafe {
        let module = device.create_shader_module(&vk::ShaderModuleCreateInfo::default().code(words), None)?;
        let stage = vk::PipelineShaderStageCreateInfo::default().stage(COMPUTE).module(module).name(&name);
        let info = vk::ComputePipelineCreateInfo::default().stage(stage).layout(layout);
        device.create_compute_pipelines(vk::PipelineCache::null(), &[info], None)
    };
    Ok(pipelines.map_err(|(_, error)| error).context("cannot compile the module")?[0])
}

/// Runs one workgroup, and waits for it.
fn submit(
    device: &ash::Device,
    pipeline: vk::Pipeline,
    layout: vk::PipelineLayout,
    sets: &[vk::DescriptorSet],
    push_constants: &[u8],
) -> Result<()> {
    use vk::{AccessFlags as Access, PipelineBindPoint as Point, PipelineStageFlags as Stage};
    let to_host =
        [vk::MemoryBarrier::default().src_access_mask(Access::SHADER_WRITE).dst_access_mask(Access::HOST_READ)];
    // SAFETY: the pipeline and the sets were made with this layout, and every descriptor has been written.
    unsafe {
        let pool =
            device.create_command_pool(&vk::CommandPoolCreateInfo::default().queue_family_index(QUEUE_FAMILY), None)?;
        let info = vk::CommandBufferAllocateInfo::default().command_pool(pool).command_buffer_count(1);
        let commands = device.allocate_command_buffers(&info)?[0];
        device.begin_command_buffer(commands, &Default::default())?;
        device.cmd_bind_pipeline(commands, Point::COMPUTE, pipeline);
        device.cmd_bind_descriptor_sets(commands, Point::COMPUTE, layout, 0, sets, &[]);
        device.cmd_push_constants(commands, layout, COMPUTE, 0, push_constants);
        device.cmd_dispatch(commands, 1, 1, 1);
        device.cmd_pipeline_barrier(
            commands,
            Stage::COMPUTE_SHADER,
            Stage::HOST,
            Default::default(),
            &to_host,
            &[],
            &[],
        );
        device.end_command_buffer(commands)?;
        let queue = device.get_device_queue(QUEUE_FAMILY, 0);
        device.queue_submit(queue, &[vk::SubmitInfo::default().command_buffers(&[commands])], vk::Fence::null())?;
        Ok(device.queue_wait_idle(queue)?)
    }
}
