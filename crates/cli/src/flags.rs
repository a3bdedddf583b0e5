//! Flags that several commands share.

use clap::Args;
use clap::builder::{PossibleValue, PossibleValuesParser, TypedValueParser};
use spirv_kit::{TargetEnv, val};

/// Parses `--target-env`, and lists the environments in the help.
pub(crate) fn target_env_parser() -> impl TypedValueParser<Value = TargetEnv> {
    let names = TargetEnv::ALL.iter().map(|env| PossibleValue::new(env.name()));
    PossibleValuesParser::new(names).try_map(|name| name.parse::<TargetEnv>())
}

/// Parses the `SIZE:ALIGN` of a `--*-descriptor-layout` flag.
fn descriptor_layout(text: &str) -> Result<val::DescriptorLayout, &'static str> {
    let numbers = text.split_once(':').and_then(|(size, alignment)| size.parse().ok().zip(alignment.parse().ok()));
    let (size, alignment) = numbers
        .filter(|&(size, alignment)| size > 0 && alignment > 0)
        .ok_or("expected a positive size and alignment in bytes, such as 64:16")?;
    Ok(val::DescriptorLayout { size, alignment })
}

/// Declares each flag once: its field, whose name is its spelling, and the option that it sets.
macro_rules! validator_flags {
    (
        limits { $(#[$limit_help:meta] $limit:ident => $limit_option:ident,)* }
        switches { $($(#[$switch_help:meta])+ $switch:ident => $switch_option:ident,)* }
        descriptors { $(#[$descriptor_help:meta] $descriptor:ident,)* }
    ) => {
        /// The flags of `spirv-val` that say what a module is validated against. Every command that validates has them.
        ///
        /// A program of your own gets the same flags by putting this in its parser, under `#[command(flatten)]`.
        #[derive(Args, Clone, Debug)]
        #[command(about = None, long_about = None)]
        pub struct ValidatorFlags {
            /// Apply the rules of this environment [default: spv1.6]
            #[arg(long, value_name = "ENV", value_parser = target_env_parser())]
            pub(crate) target_env: Option<TargetEnv>,
            #[command(flatten)]
            rules: RuleFlags,
        }

        /// The validator's limits and relaxations.
        #[derive(Args, Clone, Debug)]
        #[command(about = None, long_about = None)]
        pub(crate) struct RuleFlags {
            $(#[$limit_help] #[arg(long, value_name = "N", help_heading = "Limits")] $limit: Option<u32>,)*
            $($(#[$switch_help])+ #[arg(long, help_heading = "Relaxed rules")] $switch: bool,)*
            $(
                #[$descriptor_help]
                #[arg(long, value_name = "SIZE:ALIGN", value_parser = descriptor_layout, help_heading = "Descriptor heaps")]
                $descriptor: Option<val::DescriptorLayout>,
            )*
        }

        impl ValidatorFlags {
            /// The library's options for these flags.
            pub fn options(&self) -> val::Options {
                let mut options = self.rules.options();
                options.target_env = self.target_env.unwrap_or_default();
                options
            }
        }

        impl RuleFlags {
            pub(crate) fn options(&self) -> val::Options {
                let mut options = val::Options::default();
                $(options.limits.$limit_option = self.$limit.unwrap_or(options.limits.$limit_option);)*
                $(options.$switch_option |= self.$switch;)*
                $(options.$descriptor = self.$descriptor;)*
                options
            }
        }
    };
}

validator_flags! {
    limits {
        /// Most members in a structure
        max_struct_members => struct_members,
        /// Deepest nesting of structures
        max_struct_depth => struct_depth,
        /// Most variables in a function
        max_local_variables => local_variables,
        /// Most variables outside functions
        max_global_variables => global_variables,
        /// Most cases in a switch
        max_switch_branches => switch_branches,
        /// Most parameters of a function
        max_function_args => function_args,
        /// Deepest nesting of control flow
        max_control_flow_nesting_depth => control_flow_nesting_depth,
        /// Most indexes in an access chain
        max_access_chain_indexes => access_chain_indexes,
        /// Largest id bound
        max_id_bound => id_bound,
    }
    switches {
        /// Let variables hold pointers, and functions return them, under logical addressing
        relax_logical_pointer => relax_logical_pointer,
        /// Lay out blocks as VK_KHR_relaxed_block_layout does (always on from Vulkan 1.1)
        relax_block_layout => relax_block_layout,
        /// Lay out uniform buffers as VK_KHR_uniform_buffer_standard_layout does
        uniform_buffer_standard_layout => uniform_buffer_standard_layout,
        /// Lay out buffers and push constants as VK_EXT_scalar_block_layout does
        scalar_block_layout => scalar_block_layout,
        /// Use the scalar layout for Workgroup blocks
        workgroup_scalar_block_layout => workgroup_scalar_block_layout,
        /// Do not check the layout of blocks at all
        skip_block_layout => skip_block_layout,
        /// Let a structure be stored to another of the same members and layout
        relax_struct_store => relax_struct_store,
        /// Accept LocalSizeId in any environment
        allow_localsizeid => allow_local_size_id,
        /// Accept the Offset image operand in any environment
        allow_offset_texture_operand => allow_offset_texture_operand,
        /// Accept bit instructions on integers of any width under Vulkan
        allow_vulkan_32_bit_bitwise => allow_vulkan_32_bit_bitwise,
        /// Accept what HLSL compilers emit before legalization
        before_hlsl_legalization => before_hlsl_legalization,
    }
    descriptors {
        /// Size and alignment in bytes of a buffer or acceleration structure descriptor
        buffer_descriptor_layout,
        /// Size and alignment in bytes of an image or sampled image descriptor
        image_descriptor_layout,
        /// Size and alignment in bytes of a sampler descriptor
        sampler_descriptor_layout,
        /// Size and alignment in bytes of a tensor descriptor
        tensor_descriptor_layout,
    }
}
