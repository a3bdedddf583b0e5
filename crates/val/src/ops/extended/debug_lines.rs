//! Holds the lines and columns of debug information against the source that the module embeds.

use hashbrown::HashMap;

use super::FIRST;
use crate::ops::vocabulary::*;

rules! {
    /// A range of debug lines starts at line 1 or later, and does not end before it starts. Where the module embeds the
    /// source, every line and column lies within that text.
    DEBUG_POSITION;
}

type Debug = ShaderDebugOp;

pub(super) fn check_all(cx: &Context, set: ExtInstSet) {
    let debug_insts =
        cx.insts().filter_map(|inst| Some((inst, ShaderDebugOp(inst.ext_inst().filter(|own| own.0 == set)?.1))));
    let mut line_lengths: HashMap<Id, Vec<u32>> = HashMap::new();
    let mut latest = Id::NONE;
    for (inst, op) in debug_insts {
        let source_slot = match op {
            Debug::DebugSource | Debug::DebugSourceContinued => {
                let starts = op == Debug::DebugSource;
                latest = if starts { inst.id() } else { latest };
                // An empty text stands for a source that is not embedded.
                let text = cx.def(inst.id_at(FIRST + usize::from(starts))).map(|text| text.string_at(0));
                if let Some(text) = text.filter(|text| !text.is_empty()) {
                    measure(line_lengths.entry(latest).or_default(), text);
                }
                continue;
            }
            Debug::DebugLine | Debug::DebugLexicalBlock => 0,
            Debug::DebugTypedef
            | Debug::DebugTypeEnum
            | Debug::DebugTypeComposite
            | Debug::DebugTypeMember
            | Debug::DebugGlobalVariable
            | Debug::DebugLocalVariable
            | Debug::DebugFunction
            | Debug::DebugFunctionDeclaration => 2,
            Debug::DebugTypeTemplateParameter => 3,
            _ => continue,
        };
        let lengths = line_lengths.get(&inst.id_at(FIRST + source_slot)).map(Vec::as_slice);
        let number = |offset| match inst.id_at(FIRST + source_slot + offset) {
            Id(literal) if set == ExtInstSet::OpenClDebugInfo => literal,
            constant => cx.u32_value(constant).unwrap_or(0),
        };
        let _ = match op {
            Debug::DebugLine => range(cx, inst, lengths, (number(1), number(3)), (number(2), number(4))),
            _ => position(cx, inst, lengths, (number(1), number(2))),
        };
    }
}

/// Adds the lengths of a text's lines, the first of which continues the last so far.
fn measure(lengths: &mut Vec<u32>, text: &[u8]) {
    let mut carried = lengths.pop().unwrap_or(0);
    lengths.extend(
        text.split(|&byte| byte == b'\n').map(|line| std::mem::take(&mut carried).saturating_add(line.len() as u32)),
    );
}

fn range(cx: &Context, inst: InstRef, lengths: Option<&[u32]>, start: (u32, u32), end: (u32, u32)) -> Check {
    ensure!(cx, inst, start.0 != 0, DEBUG_POSITION, "lines count from 1, not 0");
    ensure!(
        cx,
        inst,
        start <= end,
        DEBUG_POSITION,
        "the range starts at {}:{} and ends before that, at {}:{}",
        start.0,
        start.1,
        end.0,
        end.1
    );
    position(cx, inst, lengths, end)?;
    position(cx, inst, lengths, start)
}

fn position(cx: &Context, inst: InstRef, lengths: Option<&[u32]>, (line, column): (u32, u32)) -> Check {
    let Some((lengths, index)) = lengths.zip(line.checked_sub(1)) else { return Ok(()) };
    match lengths.get(index as usize) {
        None => fail!(cx, inst, DEBUG_POSITION, "there is no line {line}: the source has {}", lengths.len()),
        Some(&length) if column.saturating_sub(1) > length => {
            fail!(cx, inst, DEBUG_POSITION, "there is no column {column}: line {line} of the source has {length} bytes")
        }
        Some(_) => Ok(()),
    }
}
