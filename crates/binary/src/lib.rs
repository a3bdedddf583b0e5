//! Reads SPIR-V binaries, in either byte order, and writes them.
//!
//! [`read`] gives a [`Module`], and [`write()`] gives the same words back, also for instructions that are newer than
//! the grammar. [`Parser`] walks the instructions without building anything.
//!
//! ```
//! let words = [0x0723_0203, 0x0001_0000, 0, 2, 0, 0x0002_0013, 1]; // %1 = OpTypeVoid
//! let module = spirv_kit_binary::read(&words)?;
//! assert_eq!(module.insts().count(), 1);
//! assert_eq!(spirv_kit_binary::write(&module), words);
//! # Ok::<(), spirv_kit_binary::Error>(())
//! ```

mod error;
mod header;
mod parser;

pub use error::Error;
pub use header::{ByteOrder, MAX_WORDS};
pub use parser::{Parser, RawInst};
pub use spirv_kit_ir::UnknownInsts;
use spirv_kit_ir::{Header, Module};

/// How to read a module.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub struct ReadOptions {
    /// What to do with instructions that are newer than the grammar.
    pub unknown_insts: UnknownInsts,
}

/// Reads a module from words.
///
/// # Errors
/// If the words are not a header followed by well-formed instructions.
pub fn read(words: &[u32]) -> Result<Module, Error> {
    read_with(words, &ReadOptions::default())
}

/// [`read`], with options.
///
/// # Errors
/// As for [`read`].
pub fn read_with(words: &[u32], options: &ReadOptions) -> Result<Module, Error> {
    let (header, order) = header::parse(words, words.len())?;
    index(header, order, words[Header::WORDS..].to_vec(), options)
}

/// Reads a module from the bytes of a file.
///
/// # Errors
/// As for [`read`], and if the bytes do not make whole words.
pub fn read_bytes(bytes: &[u8]) -> Result<Module, Error> {
    let (words, _) = whole_words(bytes)?.as_chunks::<4>();
    let (head, body) = words.split_at(words.len().min(Header::WORDS));
    let first_words: [u32; Header::WORDS] =
        std::array::from_fn(|at| head.get(at).copied().map_or(0, u32::from_le_bytes));
    let (header, order) = header::parse(&first_words[..head.len()], words.len())?;
    index(header, order, body.iter().copied().map(u32::from_le_bytes).collect(), &ReadOptions::default())
}

/// The bytes of a file as words, which [`read`] and [`Parser`] take in whichever order they turn out to be.
///
/// # Errors
/// If the bytes do not make whole words.
pub fn words_from_bytes(bytes: &[u8]) -> Result<Vec<u32>, Error> {
    Ok(whole_words(bytes)?.as_chunks::<4>().0.iter().copied().map(u32::from_le_bytes).collect())
}

/// Writes a module as words.
#[must_use]
pub fn write(module: &Module) -> Vec<u32> {
    [&module.header().words()[..], &module.body()].concat()
}

/// Writes a module as the bytes of a little-endian file.
#[must_use]
pub fn write_bytes(module: &Module) -> Vec<u8> {
    [bytemuck::cast_slice(&module.header().words()), bytemuck::cast_slice::<u32, u8>(&module.body())].concat()
}

fn whole_words(bytes: &[u8]) -> Result<&[u8], Error> {
    if bytes.len().is_multiple_of(4) { Ok(bytes) } else { Err(Error::PartialWord { bytes: bytes.len() }) }
}

fn index(header: Header, order: ByteOrder, mut body: Vec<u32>, options: &ReadOptions) -> Result<Module, Error> {
    if order == ByteOrder::Swapped {
        body.iter_mut().for_each(|word| *word = word.swap_bytes());
    }
    Ok(Module::from_body(header, body, options.unknown_insts)?)
}
