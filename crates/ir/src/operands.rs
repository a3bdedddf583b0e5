//! Turns Rust values into operand words, and string operands back into bytes.

use spirv_kit_grammar::{Enum, Op};

use crate::{Id, Words};

/// Values that stand for the operands of an instruction: ids, literals, enumerants and strings, alone or in tuples,
/// slices and options. `(vector, 2)` are the operands of an `OpCompositeExtract`.
///
/// `Marker` only keeps the implementations apart, and is always inferred.
pub trait Operands<Marker> {
    /// Appends the words.
    fn encode(&self, words: &mut Words);

    /// The words.
    fn to_words(&self) -> Words {
        let mut words = Words::new();
        self.encode(&mut words);
        words
    }
}

impl Operands<()> for u32 {
    #[inline]
    fn encode(&self, words: &mut Words) {
        words.push(*self);
    }
}

impl Operands<()> for Id {
    #[inline]
    fn encode(&self, words: &mut Words) {
        words.push(self.0);
    }
}

impl Operands<()> for Op {
    #[inline]
    fn encode(&self, words: &mut Words) {
        words.push(self.0.into());
    }
}

impl<E: Enum> Operands<u32> for E {
    #[inline]
    fn encode(&self, words: &mut Words) {
        words.push(self.word());
    }
}

impl Operands<()> for Words {
    #[inline]
    fn encode(&self, words: &mut Words) {
        words.extend_from_slice(self);
    }
}

impl Operands<()> for str {
    fn encode(&self, words: &mut Words) {
        self.as_bytes().encode(words);
    }
}

/// Bytes are a string. It ends at its first zero byte, so that what follows cannot become further operands.
impl Operands<()> for [u8] {
    fn encode(&self, words: &mut Words) {
        let text = self.split(|&byte| byte == 0).next().unwrap_or_default();
        let (whole, rest) = text.as_chunks::<4>();
        let mut last = [0; 4];
        last[..rest.len()].copy_from_slice(rest);
        words.extend(whole.iter().chain([&last]).map(|&bytes| u32::from_le_bytes(bytes)));
    }
}

impl<M, T: Operands<M> + ?Sized> Operands<Box<M>> for &T {
    #[inline]
    fn encode(&self, words: &mut Words) {
        (**self).encode(words);
    }
}

macro_rules! sequences {
    ($([$($generics:tt)*] $sequence:ty;)*) => {$(
        impl<M, T: Operands<M>, $($generics)*> Operands<Vec<M>> for $sequence {
            #[inline]
            fn encode(&self, words: &mut Words) {
                self.iter().for_each(|item| item.encode(words));
            }
        }
    )*};
}

sequences! {
    [] [T];
    [] Vec<T>;
    [] Option<T>;
    [const N: usize] [T; N];
}

impl Operands<()> for () {
    fn encode(&self, _: &mut Words) {}
}

macro_rules! tuples {
    ($(($($item:ident $marker:ident $index:tt),*))*) => {$(
        impl<$($marker, $item: Operands<$marker>),*> Operands<($($marker,)*)> for ($($item,)*) {
            #[inline]
            fn encode(&self, words: &mut Words) {
                $(self.$index.encode(words);)*
            }
        }
    )*};
}

tuples! {
    (A Ma 0, B Mb 1)
    (A Ma 0, B Mb 1, C Mc 2)
    (A Ma 0, B Mb 1, C Mc 2, D Md 3)
    (A Ma 0, B Mb 1, C Mc 2, D Md 3, E Me 4)
    (A Ma 0, B Mb 1, C Mc 2, D Md 3, E Me 4, F Mf 5)
    (A Ma 0, B Mb 1, C Mc 2, D Md 3, E Me 4, F Mf 5, G Mg 6)
    (A Ma 0, B Mb 1, C Mc 2, D Md 3, E Me 4, F Mf 5, G Mg 6, H Mh 7)
}

/// Whether any byte of the word is zero.
#[inline]
pub(crate) fn ends_string(word: u32) -> bool {
    // Subtracting one sets the top bit of a byte that lacked it only if that byte was zero.
    word.wrapping_sub(0x0101_0101) & !word & 0x8080_8080 != 0
}

const _: () = assert!(cfg!(target_endian = "little"), "strings are read in place, which needs a little-endian host");

/// Splits words that start with a string into its bytes and the words after it.
#[inline]
pub fn split_string(words: &[u32]) -> (&[u8], &[u32]) {
    let bytes: &[u8] = bytemuck::cast_slice(words);
    match words.iter().position(|&word| ends_string(word)) {
        Some(last) => {
            let in_last = words[last].to_le_bytes().iter().take_while(|&&byte| byte != 0).count();
            (&bytes[..last * 4 + in_last], &words[last + 1..])
        }
        None => (bytes, &[]),
    }
}
