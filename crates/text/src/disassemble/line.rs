//! Spells one instruction and its operands.

use spirv_kit_grammar::{Category, ExtInstSet, InstInfo, Op, OperandKind};
use spirv_kit_ir::{Id, InstRef, split_string, view};

use super::Names;
use crate::number::{NumberType, push_name, push_start, write_word};

/// The column of the opcodes.
pub(super) const MARGIN: usize = 15;
pub(super) const ASSIGNMENT: &[u8] = b" = ";

pub(super) const GREY: &str = "\x1b[1;30m";
const RED: &str = "\x1b[31m";
const GREEN: &str = "\x1b[32m";
const YELLOW: &str = "\x1b[33m";
const BLUE: &str = "\x1b[34m";
pub(super) const RESET: &str = "\x1b[0m";

/// The choices that decide how an instruction looks.
#[derive(Clone, Copy)]
pub(super) struct Style<'a> {
    pub(super) names: &'a Names,
    pub(super) color: bool,
    pub(super) indent: bool,
}

impl Style<'_> {
    #[inline]
    pub(super) fn paint(self, out: &mut Vec<u8>, escape: &str) {
        if self.color {
            out.extend_from_slice(escape.as_bytes());
        }
    }

    #[inline]
    pub(super) fn margin(self, out: &mut Vec<u8>) {
        if self.indent {
            out.extend_from_slice(&[b' '; MARGIN]);
        }
    }

    /// Writes an instruction without its line end, its opcode moved right by `depth` steps.
    pub(super) fn instruction(self, out: &mut Vec<u8>, inst: InstRef<'_>, depth: usize) {
        self.head(out, inst, depth);
        self.operands(out, inst, 0);
    }

    /// Writes the result, the opcode and the result type.
    pub(super) fn head(self, out: &mut Vec<u8>, inst: InstRef<'_>, depth: usize) {
        if inst.id() == Id::NONE {
            self.margin(out);
        } else {
            self.paint(out, BLUE);
            if self.indent {
                let padding = (MARGIN - ASSIGNMENT.len()).saturating_sub(self.names.length(inst.id()));
                push_start(out, &[b' '; 16], padding);
            }
            self.names.write(out, inst.id());
            self.paint(out, RESET);
            out.extend_from_slice(ASSIGNMENT);
        }
        if depth > 0 {
            out.resize(out.len() + 2 * depth, b' ');
        }
        if let Some(info) = inst.op().info() {
            push_name(out, info.padded_name());
        }
        if inst.ty() != Id::NONE {
            self.id(out, inst.ty());
        }
    }

    /// Writes the operands from the word `first` on, each after a space.
    pub(super) fn operands(self, out: &mut Vec<u8>, inst: InstRef<'_>, first: usize) {
        let words = inst.operands();
        let kinds = inst.operand_kinds();
        let mut at = first;
        while at < words.len() {
            at += self.spaced_operand(out, inst, &words[at..], &kinds[at..]);
        }
    }

    /// Writes a space and the operand that `words` start with, and gives the number of its words.
    #[inline]
    pub(super) fn spaced_operand(
        self,
        out: &mut Vec<u8>,
        inst: InstRef<'_>,
        words: &[u32],
        kinds: &[OperandKind],
    ) -> usize {
        if kinds[0].is_id() {
            self.id(out, Id(words[0]));
            return 1;
        }
        out.push(b' ');
        self.operand(out, inst, words, kinds)
    }

    /// Writes a space and an id.
    #[inline]
    fn id(self, out: &mut Vec<u8>, id: Id) {
        out.push(b' ');
        self.paint(out, YELLOW);
        self.names.write(out, id);
        self.paint(out, RESET);
    }

    /// Writes the literal or enumerant that `words` start with, and gives the number of its words.
    fn operand(self, out: &mut Vec<u8>, inst: InstRef<'_>, words: &[u32], kinds: &[OperandKind]) -> usize {
        let kind = kinds[0];
        let mut length = 1;
        match kind.category() {
            Category::ValueEnum => enumerant(out, kind, words[0]),
            Category::BitEnum => mask(out, kind, words[0]),
            _ if kind == OperandKind::LiteralString => {
                let (text, rest) = split_string(words);
                self.string(out, text);
                length = words.len() - rest.len();
            }
            _ => {
                if kind == OperandKind::LiteralContextDependentNumber {
                    length = kinds.iter().take_while(|&&next| next == kind).count();
                }
                self.paint(out, RED);
                number(out, inst, kind, &words[..length]);
                // SPIRV-Tools resets the colour twice after a plain number, and people diff against it.
                if !matches!(kind, OperandKind::LiteralExtInstInteger | OperandKind::LiteralSpecConstantOpInteger) {
                    self.paint(out, RESET);
                }
            }
        }
        self.paint(out, RESET);
        length
    }

    fn string(self, out: &mut Vec<u8>, text: &[u8]) {
        out.push(b'"');
        self.paint(out, GREEN);
        let mut written = 0;
        for special in memchr::memchr2_iter(b'"', b'\\', text) {
            out.extend_from_slice(&text[written..special]);
            out.push(b'\\');
            written = special;
        }
        out.extend_from_slice(&text[written..]);
        self.paint(out, RESET);
        out.push(b'"');
    }
}

fn enumerant(out: &mut Vec<u8>, kind: OperandKind, value: u32) {
    match kind.enumerant(value) {
        Some(enumerant) => push_name(out, enumerant.padded_name()),
        // Some masks have no name for zero. The assembler takes it as a raw word.
        None => {
            out.push(b'!');
            write_word(out, value);
        }
    }
}

fn mask(out: &mut Vec<u8>, kind: OperandKind, mask: u32) {
    if mask == 0 {
        return enumerant(out, kind, 0);
    }
    for bit in OperandKind::flags(mask) {
        enumerant(out, kind, bit);
        out.push(b'|');
    }
    out.pop();
}

#[inline]
fn number(out: &mut Vec<u8>, inst: InstRef<'_>, kind: OperandKind, words: &[u32]) {
    let name = match kind {
        OperandKind::LiteralContextDependentNumber => return typed_number(out, literal_type(inst), words),
        OperandKind::LiteralFloat => return typed_number(out, Some(NumberType::F32), words),
        OperandKind::LiteralExtInstInteger => extended_name(inst),
        OperandKind::LiteralSpecConstantOpInteger => Op(words[0] as u16).info().map(|info| &info.name()["Op".len()..]),
        _ => None,
    };
    match name {
        Some(name) => out.extend_from_slice(name.as_bytes()),
        None => write_word(out, words[0]),
    }
}

fn extended_name(inst: InstRef<'_>) -> Option<&'static str> {
    match inst.ext_inst()? {
        // Other assemblers know this instruction only by number.
        (ExtInstSet::DebugBreak, _) => None,
        (set, number) => set.inst(number).map(InstInfo::name),
    }
}

/// The type of a constant's value, or of the cases of a switch.
pub(super) fn literal_type(inst: InstRef<'_>) -> Option<NumberType> {
    let module = inst.module();
    let ty = inst.view::<view::Switch>().map_or(inst.ty(), |switch| module.type_of(switch.selector));
    let ty = module.def(ty)?;
    NumberType::declared_by(ty.op(), ty.operands())
}

/// Writes a literal, as raw words if its type has no spelling.
fn typed_number(out: &mut Vec<u8>, ty: Option<NumberType>, words: &[u32]) {
    if !ty.is_some_and(|ty| ty.write(out, words)) {
        let raw_words: Vec<_> = words.iter().map(|word| format!("!{word:#010x}")).collect();
        out.extend_from_slice(raw_words.join(" ").as_bytes());
    }
}

/// Writes an instruction that the grammar cannot decode, in a form that assembles to the same words.
#[cold]
pub(super) fn unknown_instruction(out: &mut Vec<u8>, inst: InstRef<'_>) {
    out.extend_from_slice(format!("OpUnknown({}, {})", inst.op().0, inst.words().len()).as_bytes());
    for &word in &inst.words()[1..] {
        out.push(b' ');
        write_word(out, word);
    }
}
