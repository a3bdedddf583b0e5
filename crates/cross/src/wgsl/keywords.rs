//! The names that WGSL keeps for itself.

use std::sync::LazyLock;

use super::textures::FORMATS;
use crate::collections::HashMap;
use crate::transform::names::Owner;

/// The keywords and the reserved words, and `binding_array`, which implementations keep.
const KEYWORDS: &str = "\
    NULL Self abstract active alias alignas alignof as asm asm_fragment async attribute auto await become \
    binding_array break case cast catch class co_await co_return co_yield coherent column_major common compile \
    compile_fragment concept const const_assert const_cast consteval constexpr constinit continue continuing crate \
    debugger decltype default delete demote demote_to_helper diagnostic discard do dynamic_cast else enable enum \
    explicit export extends extern external fallthrough false filter final finally fn for friend from fxgroup get \
    goto groupshared highp if impl implements import inline instanceof interface layout let loop lowp macro \
    macro_rules match mediump meta mod module move mut mutable namespace new nil noexcept noinline nointerpolation \
    non_coherent noncoherent noperspective null nullptr of operator override package packoffset partition pass patch \
    pixelfragment precise precision premerge priv protected pub public readonly ref regardless register \
    reinterpret_cast require requires resource restrict return self set shared sizeof smooth snorm static \
    static_assert static_cast std struct subroutine super switch target template this thread_local throw trait true \
    try type typedef typeid typename typeof union unless unorm unsafe unsized use using var varying virtual volatile \
    wgsl where while with writeonly yield";

/// What the printer names, and a declaration would hide. The tree reserves the functions that it calls.
const PREDECLARED: &str = "\
    array atomic bitcast bool f16 f32 function i32 immediate private ptr read read_write sampler sampler_comparison \
    select spvOpaque storage u32 uniform workgroup write";

/// Each word, and whether a member can have it as its name.
static WORDS: LazyLock<HashMap<&str, bool>> = LazyLock::new(|| {
    let predeclared = PREDECLARED.split(' ').chain(FORMATS.iter().map(|format| format.name));
    KEYWORDS.split(' ').map(|word| (word, false)).chain(predeclared.map(|word| (word, true))).collect()
});

pub(super) fn is_reserved(name: &str, owner: Owner) -> bool {
    match WORDS.get(name) {
        Some(&suits_member) => !(suits_member && owner == Owner::Member),
        None => owner != Owner::Member && is_type(name),
    }
}

fn is_type(name: &str) -> bool {
    match name.as_bytes() {
        [b'v', b'e', b'c', b'2'..=b'4', rest @ ..] | [b'm', b'a', b't', b'2'..=b'4', b'x', b'2'..=b'4', rest @ ..] => {
            matches!(rest, [] | [b'f' | b'h' | b'i' | b'u'])
        }
        _ => name.strip_prefix("texture_").is_some_and(|rest| {
            ["1d", "2d", "3d", "cube", "depth_", "multisampled_", "storage_"].iter().any(|kind| rest.starts_with(kind))
        }),
    }
}
