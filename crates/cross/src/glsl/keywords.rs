//! The names that GLSL keeps for itself.

use std::sync::LazyLock;

use crate::collections::HashMap;
use crate::transform::names::Owner;
use crate::tree::Program;

const KEYWORDS: &str = "\
    active asm atomic_uint attribute bool break buffer case cast centroid class coherent common const continue \
    coopmat default defined demote devicecoherent discard do double else enum extern external false filter fixed flat \
    float for goto half highp if in inline inout input int interface invariant layout long lowp mediump namespace \
    noinline nonprivate nontemporal noperspective out output packed partition patch precise precision public \
    queuefamilycoherent readonly resource restrict return row_major sample sampler samplerShadow shadercallcoherent \
    shared short sizeof smooth static struct subgroupcoherent subroutine superp switch template this true typedef uint \
    uniform union unsigned using varying void volatile while workgroupcoherent writeonly VULKAN length tensor";

/// A global cannot have the name of a built-in function.
const FUNCTIONS: &str = "\
    abs acos acosh all allInvocations allInvocationsEqual any anyInvocation asin asinh atan atanh atomicAdd atomicAnd \
    atomicCompSwap atomicCounter atomicExchange atomicLoad atomicMax atomicMin atomicOr atomicStore atomicXor barrier \
    bitCount bitfieldExtract bitfieldInsert bitfieldReverse ceil clamp controlBarrier cos cosh cross dFdx dFdxCoarse \
    dFdxFine dFdy dFdyCoarse dFdyFine degrees determinant distance dot EmitStreamVertex EmitVertex EndPrimitive \
    EndStreamPrimitive equal exp exp2 faceforward findLSB findMSB floatBitsToInt floatBitsToUint floor fma fract frexp \
    ftransform fwidth fwidthCoarse fwidthFine greaterThan greaterThanEqual groupMemoryBarrier imageLoad imageSamples \
    imageSize imageStore imulExtended intBitsToFloat interpolateAtCentroid interpolateAtOffset interpolateAtSample \
    inverse inversesqrt isinf isnan ldexp lessThan lessThanEqual log log2 matrixCompMult max max3 memoryBarrier \
    memoryBarrierBuffer memoryBarrierImage memoryBarrierShared mid3 min min3 mix mod modf noise1 noise2 noise3 noise4 \
    normalize not notEqual outerProduct pack16 pack32 pack64 packDouble2x32 packHalf2x16 packSnorm2x16 packSnorm4x8 \
    packUnorm2x16 packUnorm4x8 pow radians reflect refract round roundEven shadow1D shadow2D shadow2DProj sign sin \
    sinh smoothstep sqrt step subpassLoad tan tanh texelFetch texelFetchOffset texture texture2DLod texture2DProj \
    textureCubeLod textureGather textureGatherOffset textureGatherOffsets textureGrad textureGradOffset textureLod \
    textureLodOffset textureOffset textureProj textureProjGrad textureProjGradOffset textureProjLod \
    textureProjLodOffset textureProjOffset textureQueryLevels textureQueryLod textureSamples textureSize transpose \
    trunc uaddCarry uintBitsToFloat umulExtended unpack8 unpack16 unpack32 unpackDouble2x32 unpackHalf2x16 \
    unpackSnorm2x16 unpackSnorm4x8 unpackUnorm2x16 unpackUnorm4x8 usubBorrow";

/// Each word, and whether it is a keyword.
static WORDS: LazyLock<HashMap<&str, bool>> = LazyLock::new(|| {
    KEYWORDS.split(' ').map(|word| (word, true)).chain(FUNCTIONS.split(' ').map(|word| (word, false))).collect()
});

pub(super) fn is_reserved(name: &str, owner: Owner) -> bool {
    if let Some(&is_keyword) = WORDS.get(name) {
        return is_keyword || owner == Owner::Global;
    }
    let starts_in_lower_case = name.as_bytes().first().is_some_and(u8::is_ascii_lowercase);
    let ends_in_upper_case = name.as_bytes().last().is_some_and(u8::is_ascii_uppercase);
    let is_function = |family: &str| name.strip_prefix(family).is_some_and(|rest| rest.starts_with(char::is_uppercase));
    let vendors = ["EXT", "NV", "AMD", "ARB", "KHR", "ARM", "QCOM", "OES"];
    owner == Owner::Global && (is_function("subgroup") || is_function("imageAtomic"))
        || starts_in_lower_case && ends_in_upper_case && vendors.iter().any(|vendor| name.ends_with(vendor))
        || ["gl_", "GL_", "SPIRV_CROSS_"].iter().any(|start| name.starts_with(start))
        // With a suffix to tell them apart, these would start as the above do.
        || matches!(name, "gl" | "GL")
        || starts_in_lower_case && is_type(name)
}

/// WebGL reserves the names that start with `webgl_` or `_webgl_`, so an underscore in front is no way out.
pub(super) fn avoid_webgl_prefixes(program: &mut Program<'_>) {
    let Program { variables, functions, structs, texts, .. } = program;
    let of_structs =
        structs.iter_mut().flat_map(|def| def.members.iter_mut().map(|member| &mut member.name).chain([&mut def.name]));
    let of_variables = variables.iter_mut().map(|variable| &mut variable.name);
    for name in of_structs.chain(of_variables).chain(functions.iter_mut().map(|function| &mut function.name)) {
        let stem = texts[*name].trim_start_matches('_');
        if stem == "webgl" || stem.starts_with("webgl_") {
            *name = texts.intern(&format!("spv_{stem}"));
        }
    }
}

/// `text` cut after the first of `starts` that it starts with.
#[inline(always)]
fn cut<'t>(text: &'t str, starts: &[&str]) -> (&'t str, &'t str) {
    text.split_at(starts.iter().find(|start| text.starts_with(**start)).map_or(0, |start| start.len()))
}

fn is_type(name: &str) -> bool {
    if let Some(sized) = name.strip_suffix("_t") {
        let (kind, size) = cut(sized, &["int", "uint", "float", "bfloat"]);
        return !kind.is_empty() && matches!(size, "8" | "16" | "32" | "64" | "e4m3" | "e5m2");
    }
    // How a shape, or the name of an image's type, can end.
    if !matches!(name.as_bytes().last(), Some(b'2'..=b'4' | b'D' | b'S' | b'e' | b'r' | b't' | b'w' | b'y')) {
        return false;
    }
    let sizes = [
        "i8", "u8", "i16", "u16", "f16", "bf16", "i32", "u32", "f32", "i64", "u64", "f64", "b", "d", "f", "h", "i", "u",
    ];
    [name, cut(name, &sizes).1].into_iter().any(|name| {
        match cut(name, &["vec", "mat", "sampler", "texture", "image", "subpassInput"]) {
            ("", _) => false,
            ("vec" | "mat", shape) => matches!(shape.as_bytes(), [b'2'..=b'4'] | [b'2'..=b'4', b'x', b'2'..=b'4']),
            (kind, shape) => {
                let (dimension, rest) = cut(shape, &["1D", "2D", "3D", "Cube", "Buffer"]);
                let rest = ["Rect", "MS", "Array", "Shadow"].into_iter().fold(rest, |rest, part| cut(rest, &[part]).1);
                rest.is_empty() && (!dimension.is_empty() || kind == "subpassInput")
            }
        }
    })
}
