//! Restates a problem with a module in terms of the assembly text that the module was made from.

use std::cell::OnceCell;
use std::ops::Range;

use spirv_kit_diagnostic::{Diagnostic, Location, Place, line_starts};
use spirv_kit_ir::{Id, Module};

/// Assembly text, and where each instruction is in it.
#[derive(Debug)]
pub struct AssemblyOrigin {
    source: Vec<u8>,
    spans: Vec<Range<usize>>,
    /// Found at the first problem, so that each of many takes only the time of its own line.
    line_starts: OnceCell<Vec<usize>>,
}

impl AssemblyOrigin {
    /// The spans are those that [`assemble_with_spans`](crate::assemble_with_spans) gave for `source`.
    pub fn new(source: Vec<u8>, spans: Vec<Range<usize>>) -> Self {
        Self { source, spans, line_starts: OnceCell::new() }
    }

    fn place(&self, span: &Range<usize>) -> Place {
        let starts = self.line_starts.get_or_init(|| line_starts(&self.source).collect());
        let lines_above = starts.partition_point(|&start| start <= span.start) - 1;
        let line_start = starts[lines_above];
        let mut place = Place::span(&self.source[line_start..], span.start - line_start..span.end - line_start);
        if let Location::Span { line, .. } = &mut place.location {
            *line += lines_above;
        }
        place
    }

    /// Follows each instruction among the places with its span in the text.
    pub fn add_spans(&self, problem: &mut Diagnostic) {
        for place in std::mem::take(&mut problem.places) {
            let span = match place.location {
                Location::Instruction { number, .. } => number.checked_sub(1).and_then(|index| self.spans.get(index)),
                _ => None,
            };
            let in_text = span.map(|span| {
                let mut in_text = self.place(span);
                in_text.label.clone_from(&place.label);
                in_text
            });
            problem.places.push(place);
            problem.places.extend(in_text);
        }
    }

    /// Rewrites problems that speak of raw ids (`%12`) to use the names in the text (`%sum`).
    pub fn restore_names(&self, module: &Module, problems: &mut [Diagnostic]) {
        let results = module.insts().zip(&self.spans).filter_map(|(inst, span)| Some((inst.id().present()?, span)));
        let mut names: Vec<(Id, &str)> = results.filter_map(|(id, span)| Some((id, self.name_at(span)?))).collect();
        // An id that nothing defines has its name only where it is used.
        for (inst, span) in module.insts().zip(&self.spans) {
            if inst.referenced_ids().any(|id| module.def(id).is_none()) {
                let text = self.source.get(span.clone()).and_then(|text| str::from_utf8(text).ok()).unwrap_or_default();
                let written: Vec<_> = text.split_whitespace().filter_map(|word| word.strip_prefix('%')).collect();
                let ids: Vec<_> = inst.id().present().into_iter().chain(inst.referenced_ids()).collect();
                if ids.len() == written.len() {
                    names.extend(ids.into_iter().zip(written).filter(|&(id, _)| module.def(id).is_none()));
                }
            }
        }
        names.sort_by_key(|(id, _)| *id);

        for problem in problems {
            let places = problem.places.iter_mut().flat_map(|place| {
                let text = match &mut place.location {
                    Location::Instruction { text, .. } => Some(text),
                    _ => None,
                };
                place.label.iter_mut().chain(text)
            });
            for text in places.chain([&mut problem.message]).chain(&mut problem.notes).chain(&mut problem.help) {
                *text = rename(text, &names);
            }
        }
    }

    /// The name of the result that the instruction at `span` starts with.
    fn name_at(&self, span: &Range<usize>) -> Option<&str> {
        let rest = self.source.get(span.clone())?.strip_prefix(b"%")?;
        str::from_utf8(rest.split(|byte| byte.is_ascii_whitespace() || b"=;".contains(byte)).next()?).ok()
    }
}

/// Whether a text starts with the header that the disassembler writes, which has the module's version.
pub fn states_version(source: &[u8]) -> bool {
    let lines = source.split(|byte| b"\r\n".contains(byte)).map(<[u8]>::trim_ascii).filter(|line| !line.is_empty());
    lines.map_while(|line| line.strip_prefix(b";")).any(|comment| comment.starts_with(b" Version: 1."))
}

fn rename(text: &str, names: &[(Id, &str)]) -> String {
    let mut pieces = text.split('%');
    let mut renamed = pieces.next().unwrap_or_default().to_owned();
    for piece in pieces {
        let (number, rest) = piece.split_at(piece.bytes().take_while(u8::is_ascii_digit).count());
        let found = number.parse().ok().and_then(|id| names.binary_search_by_key(&Id(id), |(id, _)| *id).ok());
        renamed.extend(["%", found.map_or(number, |index| names[index].1), rest]);
    }
    renamed
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_problem_speaks_of_the_lines_and_names_in_the_text() {
        let source = b"; types\n%real = OpTypeFloat 32\n\n  %1 = OpTypeVector %real 9 ; too long\n".to_vec();
        let (words, spans) = crate::assemble_with_spans(&source, &Default::default()).unwrap();
        let origin = AssemblyOrigin::new(source, spans);
        let place = Place::instruction(2, "%2 = OpTypeVector %1 9").with_label("9 of %1");
        let mut problems = [Diagnostic::error("lanes", "%2 is 100% wrong, unlike %12").with_place(place)];
        origin.restore_names(&spirv_kit_binary::read(&words).unwrap(), &mut problems);
        origin.add_spans(&mut problems[0]);

        assert_eq!(problems[0].to_string(), "error: line 2: %1 is 100% wrong, unlike %12");
        let vector = origin.source.len() - "%1 = OpTypeVector %real 9 ; too long\n".len();
        let in_text = Place::span(&origin.source, vector..vector + "%1 = OpTypeVector %real 9".len());
        assert_eq!(problems[0].places[1], in_text.with_label("9 of %real"));
    }
}
