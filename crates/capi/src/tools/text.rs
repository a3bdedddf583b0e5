//! Assembling and disassembling.

use spirv_kit::Diagnostic;
use spirv_kit::diagnostic::line_starts;
use spirv_kit::text::{self, AssembleError, AssembleOptions, DisassembleOptions};

use super::context::{Context, DiagnosticOut, call};
use super::messages::{Failure, Position};
use super::{Binary, OwnedText, Status, binary_of, text_of};
use crate::boundary::{Array, Out, c_string};

/// Lines and columns count from 0 here.
fn refusal(source: &[u8], error: AssembleError) -> Failure {
    let (line, column) = (error.line().saturating_sub(1), error.column().saturating_sub(1));
    let line_start = line_starts(source).nth(line).unwrap_or(0);
    let problem = Diagnostic::from(error);
    let is_lookup = matches!(problem.code, "asm-unknown-opcode" | "asm-unknown-bit");
    let mut failure = Failure::new(if is_lookup { Status::LOOKUP } else { Status::TEXT }, [problem]);
    failure
        .messages
        .iter_mut()
        .for_each(|message| message.position = Position { line, column, index: line_start + column });
    failure
}

#[unsafe(no_mangle)]
extern "C" fn spvTextToBinary(
    context: Option<&Context>,
    source: Array<u8>,
    length: usize,
    binary: Out<'_, Box<Binary>>,
    diagnostic: DiagnosticOut<'_>,
) -> Status {
    spvTextToBinaryWithOptions(context, source, length, 0, binary, diagnostic)
}

#[unsafe(no_mangle)]
extern "C" fn spvTextToBinaryWithOptions(
    context: Option<&Context>,
    source: Array<u8>,
    length: usize,
    bits: u32,
    binary: Out<'_, Box<Binary>>,
    diagnostic: DiagnosticOut<'_>,
) -> Status {
    call(context, diagnostic, |context| {
        // SAFETY: `length` is the text's own.
        let source = unsafe { source.items(length) }.filter(|_| !source.is_null());
        let source = source.ok_or_else(|| Failure::saying(Status::TEXT, "the pointer to the text is null"))?;
        // Callers pass the size of a string's array, with its zero byte. No text at all is an empty module here.
        let source = source.split(|&byte| byte == 0).next().filter(|text| !text.is_empty()).unwrap_or(b"\n");
        let (binary, mut options) = (binary.ok_or_else(|| Failure::null("the binary"))?, AssembleOptions::default());
        (options.target_env, options.preserve_numeric_ids) = (Some(context.env), bits & 2 != 0);
        binary.write(binary_of(text::assemble(source, &options).map_err(|error| refusal(source, error))?));
        Ok(())
    })
}

#[unsafe(no_mangle)]
extern "C" fn spvBinaryToText(
    context: Option<&Context>,
    words: Array<u32>,
    count: usize,
    bits: u32,
    out: Out<'_, Box<OwnedText>>,
    diagnostic: DiagnosticOut<'_>,
) -> Status {
    call(context, diagnostic, |_| {
        let (mut options, prints, has_no_header) = (DisassembleOptions::default(), bits & 2 != 0, bits & 32 != 0);
        options.header = !has_no_header;
        [options.color, options.indent, options.offsets] = [2, 3, 4].map(|bit| bits >> bit & 1 != 0);
        [
            options.friendly_names,
            options.comments,
            options.nested_indent,
            options.reorder_blocks,
            options.unknown_opcodes,
        ] = [6, 7, 8, 9, 10].map(|bit| bits >> bit & 1 != 0);
        // SAFETY: `count` is the module's own.
        let listing = text::disassemble(unsafe { words.items(count) }.ok_or_else(Failure::no_module)?, &options)?;
        if prints {
            // SAFETY: both are C strings, and the format takes one. C's stream keeps the order of the caller's own output.
            unsafe { libc::printf(c"%s".as_ptr(), c_string(listing).as_ptr()) };
        } else {
            out.ok_or_else(|| Failure::null("the text"))?.write(text_of(listing));
        }
        Ok(())
    })
}
