//! The SPIR-V assembler and disassembler.
//!
//! ```
//! use spirv_kit_text::{DisassembleOptions, assemble, disassemble_to_string};
//!
//! let words = assemble("%f = OpTypeFloat 32  %one = OpConstant %f 1.0", &Default::default())?;
//! let mut options = DisassembleOptions::default();
//! options.header = false;
//! options.indent = false;
//! assert_eq!(disassemble_to_string(&words, &options)?, "%float = OpTypeFloat 32\n%float_1 = OpConstant %float 1\n");
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```
//!
//! A SPIR-V string need not be valid UTF-8. So [`assemble()`] also takes bytes, and [`disassemble()`] gives bytes that
//! assemble to the same module.

mod assemble;
mod disassemble;
mod hex_dump;
mod number;
mod origin;
mod source;

pub use assemble::{AssembleError, AssembleOptions, assemble, assemble_with_spans};
pub use disassemble::{
    DisassembleOptions, Names, disassemble, disassemble_module, disassemble_module_to_string, disassemble_to_string,
    show_instruction,
};
pub use hex_dump::{HexDumpError, parse_hex_dump};
pub use origin::{AssemblyOrigin, states_version};
pub use source::{ShaderLines, embedded_text};
use spirv_kit_grammar::Op;

fn without_bom(text: &[u8]) -> &[u8] {
    text.strip_prefix("\u{feff}".as_bytes()).unwrap_or(text)
}

/// The start of a piece of the user's text, fit to stand in a message.
fn excerpt(text: &[u8]) -> String {
    const LIMIT: usize = 64;
    let mut shown = String::new();
    for character in String::from_utf8_lossy(&text[..text.len().min(LIMIT)]).chars() {
        // A no-break space pasted from a web page would look like the blank that it is not.
        if character.is_control() || (character.is_whitespace() && character != ' ') {
            shown.extend(character.escape_default());
        } else {
            shown.push(character);
        }
    }
    if text.len() > LIMIT { shown + "..." } else { shown }
}

/// Whether assembly treats the result of `op` as a type. Intel's media and buffer handles do not count,
/// as they do not in `spirv-as` and `spirv-dis` of SPIRV-Tools.
#[inline]
fn declares_type(op: Op) -> bool {
    op.is_type()
        && !(Op::TypeVmeImageINTEL..=Op::TypeAvcSicResultINTEL).contains(&op)
        && !matches!(op, Op::TypeForwardPointer | Op::TypeStructContinuedINTEL | Op::TypeBufferSurfaceINTEL)
}
