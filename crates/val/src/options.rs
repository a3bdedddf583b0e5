//! What a module is validated against, and how errors are reported.

use spirv_kit_grammar::TargetEnv;

/// Options of the validator. A [`TargetEnv`] converts into the defaults for that environment.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub struct Options {
    /// The environment whose rules apply.
    pub target_env: TargetEnv,
    /// How big things may be.
    pub limits: Limits,
    /// Variables may hold pointers, and functions return them, under logical addressing.
    pub relax_logical_pointer: bool,
    /// Blocks are laid out as in `VK_KHR_relaxed_block_layout`, which Vulkan 1.1 and later imply.
    pub relax_block_layout: bool,
    /// Uniform buffers are laid out as in `VK_KHR_uniform_buffer_standard_layout`.
    pub uniform_buffer_standard_layout: bool,
    /// Buffers and push constants are laid out as in `VK_EXT_scalar_block_layout`.
    pub scalar_block_layout: bool,
    /// Workgroup blocks use the scalar layout.
    pub workgroup_scalar_block_layout: bool,
    /// The layout of blocks is not checked.
    pub skip_block_layout: bool,
    /// A structure may be stored to another of the same members and layout.
    pub relax_struct_store: bool,
    /// `LocalSizeId` is accepted in any environment.
    pub allow_local_size_id: bool,
    /// The `Offset` image operand is accepted in any environment.
    pub allow_offset_texture_operand: bool,
    /// Bit instructions take integers of any width under Vulkan.
    pub allow_vulkan_32_bit_bitwise: bool,
    /// What HLSL compilers emit before legalization is accepted. Implies `relax_logical_pointer`.
    pub before_hlsl_legalization: bool,
    /// The device's descriptors of buffers and acceleration structures, for checking the layout of a heap.
    pub buffer_descriptor_layout: Option<DescriptorLayout>,
    /// The device's descriptors of images and sampled images, for checking the layout of a heap.
    pub image_descriptor_layout: Option<DescriptorLayout>,
    /// The device's descriptors of samplers, for checking the layout of a heap.
    pub sampler_descriptor_layout: Option<DescriptorLayout>,
    /// The device's descriptors of tensors, for checking the layout of a heap.
    pub tensor_descriptor_layout: Option<DescriptorLayout>,
    /// Messages show ids by name, not by number.
    pub friendly_names: bool,
    /// At most this many errors are reported, and as many warnings.
    pub max_errors: usize,
    /// Codes and VUIDs of the rules that are turned off.
    pub allowed: Vec<String>,
}

/// The room that one descriptor takes in a descriptor heap. Each device has its own.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct DescriptorLayout {
    /// Its size in bytes.
    pub size: u32,
    /// Its offset is a multiple of this many bytes. Zero counts as one.
    pub alignment: u32,
}

/// The largest allowed sizes. The defaults are the specification's universal limits.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub struct Limits {
    /// Members of a structure.
    pub struct_members: u32,
    /// Nesting of structures.
    pub struct_depth: u32,
    /// Variables of a function.
    pub local_variables: u32,
    /// Variables outside functions.
    pub global_variables: u32,
    /// Cases of a switch.
    pub switch_branches: u32,
    /// Parameters of a function.
    pub function_args: u32,
    /// Nesting of control flow.
    pub control_flow_nesting_depth: u32,
    /// Indexes of an access chain.
    pub access_chain_indexes: u32,
    /// The header's id bound.
    pub id_bound: u32,
}

impl Default for Limits {
    fn default() -> Self {
        Self {
            struct_members: 16_383,
            struct_depth: 255,
            local_variables: 524_287,
            global_variables: 65_535,
            switch_branches: 16_383,
            function_args: 255,
            control_flow_nesting_depth: 1_023,
            access_chain_indexes: 255,
            id_bound: 4_194_303,
        }
    }
}

impl From<TargetEnv> for Options {
    fn from(target_env: TargetEnv) -> Self {
        Self {
            target_env,
            limits: Limits::default(),
            relax_logical_pointer: false,
            relax_block_layout: false,
            uniform_buffer_standard_layout: false,
            scalar_block_layout: false,
            workgroup_scalar_block_layout: false,
            skip_block_layout: false,
            relax_struct_store: false,
            allow_local_size_id: false,
            allow_offset_texture_operand: false,
            allow_vulkan_32_bit_bitwise: false,
            before_hlsl_legalization: false,
            buffer_descriptor_layout: None,
            image_descriptor_layout: None,
            sampler_descriptor_layout: None,
            tensor_descriptor_layout: None,
            friendly_names: true,
            max_errors: 20,
            allowed: Vec::new(),
        }
    }
}

impl From<&Options> for Options {
    fn from(options: &Options) -> Self {
        options.clone()
    }
}

impl Default for Options {
    fn default() -> Self {
        TargetEnv::default().into()
    }
}
