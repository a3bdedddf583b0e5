//! The functions of `spirv-tools/libspirv.h` and `spirv-tools/spirv-kit.h`.

mod context;
mod environment;
mod link;
mod messages;
mod mutate;
mod operand_types;
mod optimize;
mod parse;
mod passes;
mod statuses;
mod text;
mod validate;

use std::ffi::c_int;

use crate::boundary::Owning;

/// `spv_result_t`
#[repr(transparent)]
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
struct Status(c_int);

impl Status {
    const SUCCESS: Self = Self(0);
    const FAILED_MATCH: Self = Self(4);
    const INTERNAL: Self = Self(-1);
    const POINTER: Self = Self(-3);
    const BINARY: Self = Self(-4);
    const TEXT: Self = Self(-5);
    const TABLE: Self = Self(-6);
    const VALUE: Self = Self(-7);
    const DIAGNOSTIC: Self = Self(-8);
    const LOOKUP: Self = Self(-9);
    const ID: Self = Self(-10);
    const CFG: Self = Self(-11);
    const LAYOUT: Self = Self(-12);
    const CAPABILITY: Self = Self(-13);
    const DATA: Self = Self(-14);
    const EXTENSION: Self = Self(-15);
    const VERSION: Self = Self(-16);
    const VARIANTS: Self = Self(-17);
}

/// `spv_binary_t` and `spv_text_t`
#[repr(C)]
struct Span<T> {
    start: *mut T,
    length: usize,
}

type Binary = Owning<Span<u32>, Vec<u32>>;
type OwnedText = Owning<Span<u8>, Vec<u8>>;

fn binary_of(words: Vec<u32>) -> Box<Binary> {
    Owning::new(words, |words| Span { start: words.as_mut_ptr(), length: words.len() })
}

/// A zero byte follows the text.
fn text_of(mut bytes: Vec<u8>) -> Box<OwnedText> {
    bytes.push(0);
    Owning::new(bytes, |bytes| Span { start: bytes.as_mut_ptr(), length: bytes.len() - 1 })
}

#[unsafe(no_mangle)]
extern "C" fn spvBinaryDestroy(_: Option<Box<Binary>>) {}

#[unsafe(no_mangle)]
extern "C" fn spvTextDestroy(_: Option<Box<OwnedText>>) {}
