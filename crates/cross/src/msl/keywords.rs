//! The names that C++ and Metal keep for themselves.

use std::sync::LazyLock;

use smallvec::SmallVec;

use crate::collections::{HashMap, HashSet};
use crate::transform::names::Owner;
use crate::tree::{Program, Text, Usage};

/// Keywords, macros, and the types that declarations name.
const EVERYWHERE: &str = "alignas alignof and and_eq asm assert auto bitand bitor break case catch class coherent compl const \
    const_cast constant constexpr continue decltype default delete device do dynamic_cast else enum explicit export \
    extern false for fragment friend goto if inline kernel mutable namespace new noexcept not not_eq nullptr \
    object_data operator or or_eq private protected public ray_data register reinterpret_cast restrict return signed \
    sizeof static static_assert static_cast struct switch template this thread thread_local threadgroup \
    threadgroup_imageblock throw true try typedef typeid typename typeof union unsigned using vertex virtual void \
    volatile wchar_t char16_t char32_t while xor xor_eq main metal simd compute size_t ptrdiff_t is_function_constant_defined \
    spvArray spvRayPipelineState spvOnFace os_log_default simdgroup_half8x8 simdgroup_float8x8 simdgroup_bfloat8x8 NULL NAN INFINITY MAXFLOAT MAXHALF HUGE_VALF HUGE_VALH CHAR_BIT";

const MACRO_PREFIXES: [&str; 17] = [
    "M_",
    "FLT_",
    "HALF_",
    "DBL_",
    "FP_",
    "CHAR_",
    "SCHAR_",
    "UCHAR_",
    "SHRT_",
    "USHRT_",
    "INT_",
    "UINT_",
    "LONG_",
    "ULONG_",
    "METAL_",
    "TARGET_OS_",
    "SPIRV_CROSS_CONSTANT_ID_",
];

/// What `using namespace metal` brings. A member may have such a name, but anything else would hide it or be ambiguous.
const LIBRARY: &str = "abs absdiff access acos acosh addsat address all any array array_ref as_type asin asinh atan \
    atan2 atanh atomic atomic_bool atomic_float atomic_int atomic_uint bias border_color ceil clamp clz compare_func \
    component coord copysign cos cosh cospi cross ctz depth2d depth2d_array depth2d_ms depth2d_ms_array depthcube \
    depthcube_array determinant dfdx dfdy discard_fragment distance distance_squared divide dot exp exp10 exp2 \
    extract_bits fabs faceforward fast fdim filter floor fma fmax fmax3 fmedian3 fmin fmin3 fmod fract frexp fwidth \
    gradient2d gradient3d gradientcube hadd ilogb imageblock insert_bits interpolant interpolation isfinite isinf isnan \
    isnormal isordered isunordered ldexp length length_squared level lod_clamp log log10 log2 mad24 madhi madsat mag_filter \
    matrix max max3 max_anisotropy median3 mem_flags memory_coherence memory_coherence_device memory_order mesh min min3 min_filter min_lod_clamp mip_filter mix modf mul24 \
    mulhi nextafter normalize numeric_limits patch_control_point popcount pow powr precise quad_vote r_address raytracing reflect refract \
    reverse_bits rhadd rint rotate round rsqrt s_address sampler saturate select sign signbit simd_vote sin sincos sinh sinpi \
    smoothstep sqrt step subsat t_address tan tanh tanpi texture1d texture1d_array texture2d texture2d_array texture2d_ms \
    texture2d_ms_array texture3d texture_buffer texturecube texturecube_array topology transpose trunc uniform vec";

/// Each word, and whether it is one of [`EVERYWHERE`].
static WORDS: LazyLock<HashMap<&str, bool>> = LazyLock::new(|| {
    LIBRARY.split(' ').map(|word| (word, false)).chain(EVERYWHERE.split(' ').map(|word| (word, true))).collect()
});

fn is_keyword(name: &str) -> bool {
    is_reserved(name, Owner::Member)
}

pub(super) fn is_reserved(name: &str, owner: Owner) -> bool {
    let starts_as_macro = name.as_bytes().first().is_some_and(u8::is_ascii_uppercase);
    WORDS.get(name).is_some_and(|&is_everywhere| is_everywhere || owner != Owner::Member)
        || is_number_type(name)
        || starts_as_macro && MACRO_PREFIXES.iter().any(|prefix| name.starts_with(prefix))
        // A function constant is declared under its name and this suffix.
        || owner == Owner::Global && name.ends_with("_tmp")
}

fn is_number_type(name: &str) -> bool {
    let name = name.strip_prefix("packed_").unwrap_or(name);
    let name = name.strip_prefix('u').unwrap_or(name);
    let scalars = ["bool", "char", "short", "int", "long", "half", "bfloat", "float", "double"];
    scalars.into_iter().find_map(|scalar| name.strip_prefix(scalar)).is_some_and(|shape| {
        matches!(
            shape.as_bytes(),
            [] | [b'2'..=b'4'] | [b'2'..=b'4', b'x', b'2'..=b'4'] | b"8" | b"16" | b"8_t" | b"16_t" | b"32_t" | b"64_t"
        )
    })
}

/// The name under which a host looks up the function.
pub(super) fn entry_point(name: &[u8]) -> String {
    let mut name: String =
        name.iter().map(|&byte| if byte.is_ascii_alphanumeric() { byte.into() } else { '_' }).collect();
    while name.contains("__") {
        name = name.replace("__", "_");
    }
    if name.is_empty() || name.starts_with(|first: char| first.is_ascii_digit()) {
        name.insert(0, '_');
    }
    if is_keyword(&name) || name == "saturate" {
        name.push('0');
    }
    name
}

/// Renames the members that have the name of a structure which they or their neighbours hold: in C++ they would hide it.
pub(super) fn unhide_member_types(program: &mut Program<'_>, usage: &Usage) {
    let structs: SmallVec<[_; 16]> = usage.structs(program).map(|(_, handle)| handle).collect();
    let mut type_names: SmallVec<[Text; 16]> = structs.iter().map(|&handle| program[handle].name).collect();
    type_names.sort_unstable();
    let is_type_name = |name: Text| type_names.binary_search(&name).is_ok();
    for handle in structs {
        if !program[handle].members.iter().any(|member| is_type_name(member.name)) {
            continue;
        }
        let mut taken: HashSet<Text> = program[handle].members.iter().map(|member| member.name).collect();
        for index in 0..program[handle].members.len() {
            let mut name = program[handle].members[index].name;
            let mut is_free = true;
            while is_type_name(name) || !is_free {
                name = program.texts.intern(&format!("{}0", &program.texts[name]));
                is_free = taken.insert(name);
            }
            program[handle].members[index].name = name;
        }
    }
}
