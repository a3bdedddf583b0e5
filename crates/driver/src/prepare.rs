//! Validates a module, optimizes it, and takes it to the target environment.

use spirv_kit_grammar::{Capability, Family, TargetEnv};
use spirv_kit_ir::{EditError, Module};
use spirv_kit_opt::{Pipeline, passes};

use crate::initializers::{AddInitializers, InitializersToStores};
use crate::tidy::RemoveUnusedValues;
use crate::webgpu::ForWebGpu;
use crate::{Environment, Error, Optimization, Options, Result};

const VULKAN_1_1: Environment = Environment::Known(TargetEnv::Vulkan1_1);

#[derive(Clone, Copy, PartialEq, Eq)]
enum Transform {
    ToWebGpu,
    ToVulkan,
}

pub(crate) fn prepare(module: Module, options: &Options) -> Result<Module> {
    let source = source_env(options);
    let transform = match source.zip(options.target_env).filter(|(from, to)| from != to) {
        None => None,
        Some((VULKAN_1_1, Environment::WebGpu)) => Some(Transform::ToWebGpu),
        Some((Environment::WebGpu, VULKAN_1_1)) => Some(Transform::ToVulkan),
        Some((from, to)) => return Err(Error::NoTransform { from, to }),
    };
    if options.validate {
        validate_source(&module, source, options)?;
    }
    let module = pipeline(options, transform).apply(module)?;
    let Some(to) = transform.and(options.target_env) else { return Ok(module) };
    let module = module.compact_ids().map_err(EditError::from)?;
    if options.validate {
        validate(&module, to.rules(), options).map_err(|errors| Error::InvalidAfterTransform { to, errors })?;
    }
    Ok(module)
}

/// Where any Vulkan version will do, a target decides which.
fn source_env(options: &Options) -> Option<Environment> {
    let vulkan_for = |target: Environment| match target.rules() {
        env if env.family() == Family::Vulkan => env,
        _ => TargetEnv::Vulkan1_0,
    };
    options.source_env.or(options.target_env.map(|target| vulkan_for(target).into()))
}

fn validate(module: &Module, env: TargetEnv, options: &Options) -> Result<(), spirv_kit_val::Error> {
    spirv_kit_val::validate(module, options.rules_for(env))
}

/// Without an environment, the errors are those of the newest Vulkan, which allows nearly all that the others do.
fn validate_source(module: &Module, source: Option<Environment>, options: &Options) -> Result<()> {
    // No version of Vulkan takes a library.
    if source.is_none()
        && module.entry_points().next().is_none()
        && module.features().has_capability(Capability::Linkage)
    {
        let env = TargetEnv::default();
        return validate(module, env, options).map_err(|errors| Error::Invalid { env, errors });
    }
    let mut older = TargetEnv::ALL.iter().rev().copied().filter(|env| env.family() == Family::Vulkan);
    let env = source.map_or_else(|| older.next().expect("Vulkan has environments"), Environment::rules);
    let Err(errors) = validate(module, env, options) else { return Ok(()) };
    let accepts = |env: TargetEnv| env.version() >= module.version() && validate(module, env, options).is_ok();
    if source.is_none() && older.any(accepts) { Ok(()) } else { Err(Error::Invalid { env, errors }) }
}

fn pipeline(options: &Options, transform: Option<Transform>) -> Pipeline {
    let mut pipeline = keeping_ids();
    pipeline.options.preserve_bindings = true;
    pipeline.options.preserve_interface = true;
    pipeline.options.preserve_spec_constants = true;
    if transform == Some(Transform::ToWebGpu) && options.optimization != Optimization::None {
        // The optimizer would make anything of a read that WebGPU defines as zero.
        pipeline.add(AddInitializers);
    }
    if options.robust_buffer_access {
        pipeline.add(passes::graphics_robust_access());
    }
    match options.optimization {
        Optimization::None => {}
        Optimization::Light => {
            pipeline.add(passes::eliminate_dead_branches());
            pipeline.add(RemoveUnusedValues);
        }
        Optimization::Performance => pipeline.add(passes::performance()),
        Optimization::Size => pipeline.add(passes::size()),
    }
    // The transforms come last, since the optimizer could undo them. An editor flattens decorations as it opens.
    match transform {
        None => {}
        Some(Transform::ToVulkan) => pipeline.add(InitializersToStores),
        Some(Transform::ToWebGpu) => {
            pipeline.add(AddInitializers);
            pipeline.add(ForWebGpu);
            pipeline.add(passes::eliminate_dead_code_aggressive());
        }
    }
    pipeline
}

/// An empty pipeline that renumbers no ids, however large they are.
pub(crate) fn keeping_ids() -> Pipeline {
    let mut pipeline = Pipeline::new();
    pipeline.options.max_id_bound = u32::MAX;
    pipeline
}
