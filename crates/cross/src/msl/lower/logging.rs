//! `debugPrintf`, as a message to Metal's log (MSL 4.1, 6.20).

use spirv_kit_grammar::Effects;

use super::Lower;
use crate::error::Result;
use crate::msl::features;
use crate::tree::{Expr, Kind, Ty};

/// A format in which each vector has the length modifier that Metal needs. `widths` has the bits of each argument.
fn with_lengths(format: &str, mut widths: impl Iterator<Item = u8>) -> String {
    let mut result = String::new();
    let mut rest = format;
    while let Some(start) = rest.find('%') {
        let is_conversion =
            |letter: char| letter == '%' || letter.is_ascii_alphabetic() && !matches!(letter, 'v' | 'l' | 'h');
        let Some(length) = rest[start + 1..].find(is_conversion) else { break };
        let (before, conversion) = rest.split_at(start + 1 + length);
        let width = if conversion.starts_with('%') { None } else { widths.next() };
        if before[start..].contains('v') {
            result += before.trim_end_matches(['l', 'h']);
            result += match width {
                Some(8) => "hh",
                Some(16) => "h",
                Some(64) => "l",
                _ => "hl",
            };
        } else {
            result += before;
        }
        result += &conversion[..1];
        rest = &conversion[1..];
    }
    result + rest
}

impl Lower<'_, '_, '_> {
    pub(super) fn log(&mut self) -> Result<Expr> {
        self.need(&features::LOGGING)?;
        self.dialect.logs = true;
        let mut args = self.program.arg_list(self.expr);
        let first = self.program.arg(self.expr, 0);
        let Kind::String(format) = self.program[first].kind else {
            return Err(self.program.unsupported("the format of a message must be a string"));
        };
        let widths = args[1..].iter().map(|&value| self.program.number_of(value).bits);
        let format = with_lengths(&self.program.texts[format], widths);
        let format = self.program.texts.intern(&format);
        args[0] = self.program.add(Kind::String(format), self.program[first].ty, &[]);
        Ok(self.program.intrinsic_with("os_log_default.log", Ty::default(), &args, Effects::ALL))
    }
}

#[cfg(test)]
mod tests {
    #[test]
    fn only_vectors_get_a_length() {
        let format = super::with_lengths("100%% %1.2v4f é %d %v2lu %v3d %", [32, 32, 64, 16].into_iter());
        assert_eq!(format, "100%% %1.2v4hlf é %d %v2lu %v3hd %");
    }
}
