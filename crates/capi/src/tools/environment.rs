//! Target environments, and the names of things.

use std::ffi::{CStr, CString, c_char, c_uint};
use std::sync::LazyLock;

use spirv_kit::TargetEnv;
use spirv_kit::grammar::{Family, Op};

use crate::boundary::{Out, Text, c_string};

/// The values of `spv_target_env`, in order. That of WebGPU is reserved, and no longer valid.
#[rustfmt::skip]
const NAMES: [&str; 27] = [
    "spv1.0", "vulkan1.0", "spv1.1", "opencl2.1", "opencl2.2", "opengl4.0", "opengl4.1", "opengl4.2", "opengl4.3",
    "opengl4.5", "spv1.2", "opencl1.2", "opencl1.2embedded", "opencl2.0", "opencl2.0embedded", "opencl2.1embedded",
    "opencl2.2embedded", "spv1.3", "vulkan1.1", "webgpu0", "spv1.4", "vulkan1.1spv1.4", "spv1.5", "vulkan1.2", "spv1.6",
    "vulkan1.3", "vulkan1.4",
];

pub(super) fn target_env(value: c_uint) -> Option<TargetEnv> {
    NAMES.get(value as usize)?.parse().ok()
}

fn all() -> impl Iterator<Item = (c_uint, TargetEnv)> {
    (0..NAMES.len() as c_uint).filter_map(|value| Some((value, target_env(value)?)))
}

#[unsafe(no_mangle)]
extern "C" fn spvTargetEnvDescription(env: c_uint) -> *const c_char {
    static TEXTS: LazyLock<Vec<(c_uint, CString)>> =
        LazyLock::new(|| all().map(|(value, env)| (value, c_string(env.description()))).collect());
    TEXTS.iter().find(|(value, _)| *value == env).map_or(c"", |(_, text)| text).as_ptr()
}

#[unsafe(no_mangle)]
extern "C" fn spvParseTargetEnv(text: Text, out: Out<'_, c_uint>) -> bool {
    let fitting = all().filter(|(_, env)| text.bytes().is_some_and(|text| text.starts_with(env.name().as_bytes())));
    let longest = fitting.max_by_key(|(_, env)| env.name().len());
    out.map(|out| out.write(longest.map_or(0, |(value, _)| value)));
    longest.is_some()
}

#[unsafe(no_mangle)]
extern "C" fn spvParseVulkanEnv(vulkan: u32, spirv: u32, out: Out<'_, c_uint>) -> bool {
    let suffices = |&(_, env): &(c_uint, TargetEnv)| {
        let (major, minor) = env.api_version();
        env.family() == Family::Vulkan
            && vulkan <= u32::from(major) << 22 | u32::from(minor) << 12
            && spirv <= env.version().word()
    };
    all().find(suffices).zip(out).map(|((value, _), out)| out.write(value)).is_some()
}

#[unsafe(no_mangle)]
extern "C" fn spvOpcodeString(opcode: u32) -> *const c_char {
    static TEXTS: LazyLock<Vec<(u32, CString)>> = LazyLock::new(|| {
        let known =
            (0..=u16::MAX).filter_map(|code| Some((u32::from(code), Op(code).info()?.name().trim_start_matches("Op"))));
        known.map(|(code, name)| (code, c_string(name))).collect()
    });
    TEXTS.binary_search_by_key(&opcode, |(code, _)| *code).map_or(c"unknown", |index| &TEXTS[index].1).as_ptr()
}

const fn literal(text: &'static str) -> &'static CStr {
    match CStr::from_bytes_with_nul(text.as_bytes()) {
        Ok(text) => text,
        Err(_) => c"",
    }
}

#[unsafe(no_mangle)]
extern "C" fn spvSoftwareVersionString() -> *const c_char {
    literal(concat!("v", env!("CARGO_PKG_VERSION"), "\0")).as_ptr()
}

#[unsafe(no_mangle)]
extern "C" fn spvSoftwareVersionDetailsString() -> *const c_char {
    literal(concat!("spirv-kit v", env!("CARGO_PKG_VERSION"), ", with the interface of SPIRV-Tools v2026.4\0")).as_ptr()
}
