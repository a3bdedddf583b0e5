//! The assembler: one pass from tokens to words, led by the grammar.
//!
//! It checks only what it needs to choose the words, so it can write modules that are not valid.

mod cursor;
mod error;
mod ids;
mod instruction;
mod lexer;
mod literal;
mod name_table;
mod operand;
mod plain;

use std::ops::Range;

use spirv_kit_grammar::{ExtInstSet, MAGIC, TargetEnv, Version};
use spirv_kit_ir::{Id, IdMap};

pub use error::AssembleError;
use error::{Code, Parsed};
use ids::Ids;
use lexer::Lexer;

use crate::number::NumberType;

/// Where the header has the bound.
const BOUND_INDEX: usize = 3;

/// How to assemble. A [`TargetEnv`] converts into the defaults for that environment.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub struct AssembleOptions {
    /// Decides the module's SPIR-V version. Without it, a `; Version: 1.N` comment ahead of the first
    /// instruction decides, and failing that the version is the latest.
    pub target_env: Option<TargetEnv>,
    /// Makes `%5` id 5. Other names fill the gaps, from 1 upward.
    pub preserve_numeric_ids: bool,
}

impl From<TargetEnv> for AssembleOptions {
    fn from(target_env: TargetEnv) -> Self {
        Self { target_env: Some(target_env), ..Self::default() }
    }
}

/// Turns assembly text into the words of a module.
///
/// ```
/// let words = spirv_kit_text::assemble("OpCapability Shader", &Default::default())?;
/// assert_eq!(words[5..], [0x0002_0011, 1]);
/// # Ok::<(), spirv_kit_text::AssembleError>(())
/// ```
///
/// # Errors
/// With the first mistake that leaves the words in doubt. The module need not be valid.
pub fn assemble(source: impl AsRef<[u8]>, options: &AssembleOptions) -> Result<Vec<u32>, AssembleError> {
    run(source.as_ref(), options, None)
}

/// As [`assemble`], and also gives the bytes of `source` that each instruction came from.
///
/// # Errors
/// As for [`assemble`].
pub fn assemble_with_spans(
    source: impl AsRef<[u8]>,
    options: &AssembleOptions,
) -> Result<(Vec<u32>, Vec<Range<usize>>), AssembleError> {
    let mut spans = Vec::new();
    let words = run(source.as_ref(), options, Some(&mut spans))?;
    Ok((words, spans))
}

fn run(
    source: &[u8],
    options: &AssembleOptions,
    spans: Option<&mut Vec<Range<usize>>>,
) -> Result<Vec<u32>, AssembleError> {
    let whole_text = crate::without_bom(source);
    // C callers often count the terminator in.
    let text = &whole_text[..whole_text.iter().rposition(|&byte| byte != 0).map_or(0, |last| last + 1)];
    let words = words_of(text, options, spans, source.len() - whole_text.len());
    // This mistake outranks all others. It is looked for last, when the text is in the cache.
    refuse_zero_bytes(text).and(words).map_err(|mistake| mistake.locate(whole_text))
}

fn words_of(
    text: &[u8],
    options: &AssembleOptions,
    mut spans: Option<&mut Vec<Range<usize>>>,
    bom_length: usize,
) -> Parsed<Vec<u32>> {
    if text.is_empty() {
        return Err(Code::Syntax.at(0..0, "the text is empty"));
    }
    let mut assembler = Assembler::new(text, options);
    // Raw words can make one line several instructions, or part of one, so spans follow the word counts.
    let mut next_instruction = assembler.words.len();
    while !assembler.lexer.at_end() {
        // The shortcut does not note where instructions end, and always leaves the last one.
        if spans.is_none() {
            assembler.plain_instructions();
        }
        let start = assembler.lexer.peek().start;
        assembler.instruction()?;
        while let Some(spans) = &mut spans
            && let Some(first_word) = assembler.words.get(next_instruction)
        {
            spans.push(bom_length + start..bom_length + assembler.lexer.taken_end());
            next_instruction += (first_word >> 16).max(1) as usize;
        }
    }
    assembler.words[BOUND_INDEX] = assembler.ids.bound();
    Ok(assembler.words)
}

fn refuse_zero_bytes(text: &[u8]) -> Parsed {
    let Some(at) = memchr::memchr(0, text) else { return Ok(()) };
    Err(Code::Syntax
        .at(at..at + 1, "the text holds a zero byte")
        .help("assembly is UTF-8 text; this may be a binary module, or UTF-16 without a byte order mark"))
}

/// What the assembler remembers of an id, because later words depend on it.
#[derive(Clone, Copy)]
enum Definition {
    NumberType(NumberType),
    OtherType,
    Import(ExtInstSet),
}

struct Assembler<'a> {
    lexer: Lexer<'a>,
    version: Version,
    ids: Ids<'a>,
    words: Vec<u32>,
    /// Where the current instruction starts in `words`.
    first_word: usize,
    definitions: hashbrown::HashMap<u32, Definition>,
    /// The type of each value, which gives the cases of an `OpSwitch` their width.
    value_types: IdMap<Id>,
}

impl<'a> Assembler<'a> {
    fn new(text: &'a [u8], options: &AssembleOptions) -> Self {
        let lexer = Lexer::new(text);
        let version = options.target_env.map(TargetEnv::version);
        let version = version.or_else(|| stated_version(&text[..lexer.peek().start])).unwrap_or(Version::LATEST);
        let mut ids = Ids::new(text.len());
        if options.preserve_numeric_ids {
            ids.preserve_numbers(Lexer::new(text));
        }
        let mut words = Vec::with_capacity(text.len() / 8 + 16);
        words.extend([MAGIC, version.word(), 0, 0, 0]);
        let definitions = hashbrown::HashMap::with_capacity(48);
        Self { lexer, version, ids, words, first_word: 0, definitions, value_types: IdMap::with_len(text.len() / 32) }
    }

    /// The current instruction's words so far, after its opcode. With raw words they need not follow the grammar, so
    /// no view can read them.
    #[inline]
    fn written(&self) -> &[u32] {
        &self.words[self.first_word + 1..]
    }
}

/// The version in the comments that open a disassembly.
fn stated_version(comments: &[u8]) -> Option<Version> {
    comments.split(|byte| matches!(byte, b'\n' | b'\r')).find_map(|line| {
        let (minor, rest) = line.trim_ascii_start().strip_prefix(b"; Version: 1.")?.split_first()?;
        let version = Version { major: 1, minor: minor.checked_sub(b'0')? };
        (version <= Version::LATEST && !rest.first().is_some_and(u8::is_ascii_digit)).then_some(version)
    })
}
