//! Extended instruction sets.

mod clspv;
mod debug_info;
mod debug_lines;
mod glsl;
mod graph_debug;
mod opencl;

use spirv_kit_grammar::{ClspvOp, ExtInstSet, Op, ShaderDebugOp};
use spirv_kit_ir::{Id, InstRef, view};

use super::signature::Table;
use super::want::U32;
use crate::context::Context;
use crate::report::Check;

rules! {
    include clspv, debug_info, debug_lines;

    /// The name that imports a versioned set, such as the shader debug information, ends in a version that exists. The
    /// module uses only the instructions and operands of that version.
    INSTRUCTION_SET_VERSION;
}

// Each size is one more than the highest number that has a row.
static GLSL: Table<82> = Table::new(&[glsl::ROWS]);
static OPENCL: Table<205> = Table::new(&[opencl::ROWS]);

pub(super) fn instruction(cx: &Context, inst: InstRef) -> Check {
    match inst.ext_inst() {
        Some((ExtInstSet::Glsl, number)) => GLSL.check(cx, inst, number),
        Some((ExtInstSet::OpenCl, number)) => OPENCL.check(cx, inst, number),
        Some((set @ (ExtInstSet::OpenClDebugInfo | ExtInstSet::ShaderDebugInfo), number)) => {
            debug_info::instruction(cx, inst, set, ShaderDebugOp(number))
        }
        Some((ExtInstSet::ClspvReflection, number)) => clspv::instruction(cx, inst, ClspvOp(number)),
        _ => Ok(()),
    }
}

pub(super) fn check_module(cx: &Context) {
    for (import, set) in cx.features().imports() {
        let _ = match set {
            ExtInstSet::ShaderDebugInfo => shader_debug_version(cx, import),
            ExtInstSet::ExperimentalMl | ExtInstSet::GraphDebugInfo => only_version(cx, import),
            _ => Ok(()),
        };
    }
    if cx.features().import_of(ExtInstSet::GraphDebugInfo).is_some() {
        graph_debug::check_all(cx);
    }
    for set in [ExtInstSet::ShaderDebugInfo, ExtInstSet::OpenClDebugInfo] {
        if cx.features().import_of(set).is_some() {
            debug_lines::check_all(cx, set);
        }
    }
}

fn shader_debug_version(cx: &Context, import: Id) -> Check {
    let version = version(cx, import)?;
    let first = debug_info::FIRST_SHADER_VERSION;
    ensure!(cx, import, version >= first, INSTRUCTION_SET_VERSION, "this set starts at version {first}, not {version}");
    Ok(())
}

fn only_version(cx: &Context, import: Id) -> Check {
    let version = version(cx, import)?;
    ensure!(cx, import, version == 1, INSTRUCTION_SET_VERSION, "this set has only version 1, not {version}");
    Ok(())
}

/// The number at the end of the name that imports a set.
fn version(cx: &Context, import: Id) -> Check<u32> {
    let name = cx.def_as::<view::ExtInstImport>(import).map_or(&[][..], |def| def.name);

    let digits = name.rsplit(|&byte| byte == b'.').next().unwrap_or_default();
    match str::from_utf8(digits).ok().and_then(|digits| digits.parse().ok()) {
        Some(version) => Ok(version),
        None => bail!(cx, import, INSTRUCTION_SET_VERSION, "the name of this instruction set must end in its version"),
    }
}

fn is_uint32_constant(cx: &Context, id: Id) -> bool {
    cx.op_of(id) == Op::Constant && U32.accepts(cx, cx.value_type(id))
}
