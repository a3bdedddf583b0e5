//! The names that HLSL keeps for itself.

use std::sync::LazyLock;

use crate::collections::HashMap;
use crate::transform::names::Owner;

const KEYWORDS: &str = "\
    AppendStructuredBuffer BlendState Buffer ByteAddressBuffer CompileShader ComputeShader ConstantBuffer \
    ConsumeStructuredBuffer DepthStencilState DepthStencilView DomainShader GeometryShader HullShader InputPatch \
    LineStream NULL OutputPatch PixelShader PointStream RWBuffer RWByteAddressBuffer RWStructuredBuffer \
    RasterizerState RayDesc RayQuery RaytracingAccelerationStructure RenderTargetView Sampler SamplerComparisonState \
    SamplerState StructuredBuffer SubpassInput SubpassInputMS Technique Texture TextureBuffer TriangleStream \
    VertexShader asm asm_fragment auto break case catch cbuffer center centroid char class column_major compile \
    compile_fragment const const_cast continue decl default delete discard do dynamic_cast else enum explicit export \
    extern false for friend fxgroup globallycoherent goto groupshared if in indices inline inout interface layout line \
    lineadj linear long matrix mutable namespace new nointerpolation noperspective operator out packoffset pass \
    payload pixelfragment pixelshader point precise primitives private protected public register reinterpret_cast \
    return row_major sample sampler sampler_state shared short signed sizeof snorm stateblock stateblock_state static \
    static_cast string struct switch tbuffer technique technique10 technique11 template texture this throw triangle \
    triangleadj true try typedef typename uniform union unorm unsigned using vector vertexfragment vertexshader \
    vertices virtual void volatile while";

/// A global cannot have the name of a built-in function.
const FUNCTIONS: &str = "\
    abort abs acos all and any asdouble asfloat asin asint asuint atan atan2 ceil clamp clip cos cosh countbits cross \
    ddx ddx_coarse ddx_fine ddy ddy_coarse ddy_fine degrees determinant distance dot dst errorf exp exp2 f16tof32 \
    f32tof16 faceforward firstbithigh firstbitlow floor fma fmod frac frexp fwidth isfinite isinf isnan ldexp length \
    lerp lit log log10 log2 mad max min modf msad4 mul noise normalize or pow printf radians rcp reflect refract \
    reversebits round rsqrt saturate select sign sin sincos sinh smoothstep sqrt step tan tanh tex1D tex2D tex2Dbias \
    tex2Dgrad tex2Dlod tex2Dproj tex3D texCUBE transpose trunc";

const SCALARS: &str = "\
    bool double dword float float16_t float32_t float64_t half int int16_t int32_t int64_t min10float min12int \
    min16float min16int min16uint uint uint16_t uint32_t uint64_t";

#[derive(Clone, Copy, PartialEq)]
enum Word {
    Keyword,
    Function,
    Scalar,
}

static WORDS: LazyLock<HashMap<&str, Word>> = LazyLock::new(|| {
    let lists = [(KEYWORDS, Word::Keyword), (FUNCTIONS, Word::Function), (SCALARS, Word::Scalar)];
    lists.into_iter().flat_map(|(list, kind)| list.split(' ').map(move |word| (word, kind))).collect()
});

pub(super) fn is_reserved(name: &str, owner: Owner) -> bool {
    if let Some(&word) = WORDS.get(name) {
        return word != Word::Function || owner == Owner::Global;
    }
    // FXC reads these in any case.
    if ["asm", "decl", "pass", "technique"].iter().any(|word| word.eq_ignore_ascii_case(name)) {
        return true;
    }
    let shape = match name.as_bytes() {
        [.., b'1'..=b'4', b'x', b'1'..=b'4'] => 3,
        [.., b'1'..=b'4'] => 1,
        _ => 0,
    };
    shape > 0 && WORDS.get(&name[..name.len() - shape]) == Some(&Word::Scalar)
        || is_texture(name)
        || name.starts_with(crate::print::CONSTANT_MACRO)
}

fn is_texture(name: &str) -> bool {
    let kinds = ["Texture", "RWTexture", "RasterizerOrderedTexture", "texture", "sampler"];
    let shape = kinds.iter().find_map(|kind| name.strip_prefix(kind));
    shape.is_some_and(|shape| matches!(shape.trim_end_matches("Array"), "1D" | "2D" | "2DMS" | "3D" | "Cube" | "CUBE"))
}
