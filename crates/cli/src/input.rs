//! Reading a module in whatever form it comes: binary, assembly text or a hex dump, from a file or `-`.

use std::borrow::Cow;
use std::io::Read;
use std::path::Path;

use encoding_rs_io::DecodeReaderBytesBuilder;
use spirv_kit::grammar::MAGIC;
use spirv_kit::text::{self, AssembleError, AssembleOptions, AssemblyOrigin};
use spirv_kit::{Diagnostic, Module, TargetEnv, binary};

use crate::commands::Failure;
use crate::host::Host;
use crate::output::is_standard_stream;

/// Bytes that have been read, and the name by which messages know them.
pub(crate) struct Input {
    pub(crate) name: String,
    pub(crate) bytes: Vec<u8>,
}

/// The words of a module.
pub(crate) struct Words {
    pub(crate) name: String,
    content: Content,
    /// The text that they were assembled from, if any.
    pub(crate) origin: Option<AssemblyOrigin>,
}

enum Content {
    /// A whole number of words. Touching fresh memory costs as much as reading, so they stay where they were read.
    Bytes(Vec<u8>),
    Words(Vec<u32>),
}

impl Words {
    fn new(name: String, content: Content) -> Self {
        Self { name, content, origin: None }
    }

    pub(crate) fn words(&self) -> Cow<'_, [u32]> {
        match &self.content {
            Content::Words(words) => Cow::Borrowed(words),
            Content::Bytes(bytes) => bytemuck::try_cast_slice(bytes)
                .map_or_else(|_| bytemuck::pod_collect_to_vec(bytes).into(), Cow::Borrowed),
        }
    }
}

/// Reads the module at `path`, in any form. It need not be valid.
pub(crate) fn read_module(host: &dyn Host, path: &Path) -> Result<Module, Failure> {
    let input = Input::read(host, path)?.into_words(None)?;
    Ok(binary::read(&input.words()).map_err(|error| Diagnostic::from(error).with_file(&input.name))?)
}

impl Input {
    pub(crate) fn read(host: &dyn Host, path: &Path) -> Result<Self, Failure> {
        let (name, bytes) = match is_standard_stream(path) {
            true => ("<stdin>".to_owned(), host.read_stdin()),
            false => (path.display().to_string(), host.read(path)),
        };
        match bytes {
            Ok(bytes) => Ok(Self { name, bytes }),
            Err(error) => {
                let cause =
                    if host.is_dangling_link(path) { "it is a link to nothing".to_owned() } else { error.to_string() };
                Err(Diagnostic::error("input-unreadable", format!("cannot read {name}: {cause}"))
                    .with_file(name)
                    .into())
            }
        }
    }

    /// Takes the input as assembly text.
    pub(crate) fn assemble(self, options: &AssembleOptions) -> Result<Vec<u32>, Failure> {
        if self.is_binary() {
            let problem = self.refusal("input-binary", "is a SPIR-V binary, not assembly text");
            return Err(problem.with_help("spirv-dis turns a binary into text").into());
        }
        let source = self.text();
        text::assemble(&source, options).map_err(|error| self.explain(&source, error).into())
    }

    /// Takes the input as a module in any form. Text with no version of its own gets that of `target_env`.
    pub(crate) fn into_words(self, target_env: Option<TargetEnv>) -> Result<Words, Failure> {
        if self.bytes.is_empty() {
            return Err(self.refusal("input-empty", "is empty").into());
        }
        if self.is_binary() {
            if !self.bytes.len().is_multiple_of(4) {
                let cause = format!("has {} bytes, but SPIR-V is made of 4-byte words", self.bytes.len());
                let help = "the file was cut short, or changed by a program that took it for text";
                return Err(self.refusal("input-length", &cause).with_help(help).into());
            }
            return Ok(Words::new(self.name, Content::Bytes(self.bytes)));
        }

        let source = self.text();
        if let Some(dump) = text::parse_hex_dump(&source) {
            let words = dump.map_err(|error| Diagnostic::from(error).with_file(&self.name))?;
            return Ok(Words::new(self.name, Content::Words(words)));
        }
        let mut options = AssembleOptions::default();
        options.target_env = target_env.filter(|_| !text::states_version(&source));
        let (words, spans) =
            text::assemble_with_spans(&source, &options).map_err(|error| self.explain(&source, error))?;
        if spans.is_empty() {
            return Err(self.refusal("input-empty", "has no instructions").into());
        }
        let source = match source {
            Cow::Owned(decoded) => decoded,
            Cow::Borrowed(_) => self.bytes,
        };
        Ok(Words { name: self.name, content: Content::Words(words), origin: Some(AssemblyOrigin::new(source, spans)) })
    }

    fn is_binary(&self) -> bool {
        self.bytes.starts_with(&MAGIC.to_le_bytes()) || self.bytes.starts_with(&MAGIC.to_be_bytes())
    }

    /// The text without its byte order mark. UTF-16 becomes UTF-8, and all other bytes stay as they are.
    pub(crate) fn text(&self) -> Cow<'_, [u8]> {
        // No byte order mark starts with ASCII.
        if self.bytes.first().is_none_or(u8::is_ascii) {
            return Cow::Borrowed(&self.bytes);
        }
        let mut text = Vec::with_capacity(self.bytes.len());
        let mut decoder = DecodeReaderBytesBuilder::new().utf8_passthru(true).strip_bom(true).build(&self.bytes[..]);
        decoder.read_to_end(&mut text).expect("reading from memory cannot fail");
        Cow::Owned(text)
    }

    fn refusal(&self, code: &'static str, cause: &str) -> Diagnostic {
        Diagnostic::error(code, format!("{} {cause}", self.name)).with_file(&self.name)
    }

    /// The assembler's error, unless the input was never meant to be assembly.
    fn explain(&self, source: &[u8], error: AssembleError) -> Diagnostic {
        let problem = Diagnostic::from(error).with_file(&self.name);
        let is_data = |bytes: &[u8]| bytes.iter().any(|byte| *byte < b'\t');
        if !is_data(source) && source.windows(2).any(|pair| pair == b"\x1b[") {
            return problem.with_note("the text has a terminal's colour codes; disassemble with `--no-color`");
        }
        let first_line = lines(source).find(|line| !line.is_empty() && !line.starts_with(b";")).unwrap_or_default();
        let starts_as_assembly = ["Op", "%", "!"].iter().any(|start| first_line.starts_with(start.as_bytes()));
        if !starts_as_assembly && is_data(source) {
            let cause = format!("is not SPIR-V: it is not text, and does not start with the number {MAGIC:#010x}");
            return self.refusal("input-not-spirv", &cause);
        }
        let shader_line = |line: &[u8]| SHADER_STARTS.iter().any(|start| line.starts_with(start.as_bytes()));
        if !starts_as_assembly && lines(source).any(shader_line) {
            let mut refusal = self.refusal("input-shader-source", "looks like GLSL or other shader source, not SPIR-V");
            refusal.places = problem.places;
            return refusal.with_help("compile it first, for example with `glslang -V`");
        }
        problem
    }
}

/// How lines of GLSL, HLSL and WGSL start, and lines of assembly do not.
const SHADER_STARTS: &[&str] =
    &["#version", "#include", "#define", "void ", "layout", "uniform ", "struct ", "float4 ", "cbuffer ", "fn "];

fn lines(source: &[u8]) -> impl Iterator<Item = &[u8]> {
    source.split(|byte| matches!(byte, b'\n' | b'\r')).map(<[u8]>::trim_ascii)
}
