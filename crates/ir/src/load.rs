//! Indexes the words of a binary as a [`Module`], in one pass that moves none of them.

use std::hint::select_unpredictable;
use std::ops::Range;

use spirv_kit_grammar::{Op, OperandKind};

use crate::decode::Undecoded;
use crate::inst_data::{InstData, Parent};
use crate::layout::{BlockData, Layout, Run};
use crate::unknown::{Surroundings, Unknown};
use crate::{Block, DecodeError, Entity, Features, Function, Header, Id, IdMap, Inst, Malformed, Module, Section};
use crate::{common, decode};

/// What to do with an instruction that is newer than the grammar.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum UnknownInsts {
    /// Refuse the module.
    Refuse,
    /// Keep it word for word. See [`InstRef::is_unknown`](crate::InstRef::is_unknown).
    #[default]
    Keep,
}

/// Room past the last word, so that the kinds of any instruction's first words are one fixed-size copy.
const KINDS_SLACK: usize = 8;

/// Where in the layout the next instruction falls.
struct Cursor {
    section: Section,
    in_function: bool,
    block: Parent,
    /// Worked out at the first unknown opcode.
    surroundings: Option<Surroundings>,
}

/// For each common opcode, the section from which on it changes nothing in the layout or the features. Those that
/// always may have a number beyond all sections.
static ROUTINE_FROM: [u8; 512] = {
    let mut sections = [u8::MAX; 512];
    let mut number = 0;
    while number < sections.len() {
        let op = Op(number as u16);
        let frames = matches!(op, Op::Function | Op::FunctionParameter | Op::FunctionEnd | Op::Label);
        if !frames && !op.is_terminator() && !Features::is_declared_by(op) {
            sections[number] = Section::of(op) as u8;
        }
        number += 1;
    }
    sections
};

#[inline(always)]
fn is_routine(op: Op, section: Section) -> bool {
    ROUTINE_FROM.get(usize::from(op.0)).is_some_and(|&from| from <= section as u8)
}

/// Starts `kinds` with those of an instruction of `len` words.
#[inline(always)]
fn write_kinds(kinds: &mut [OperandKind], len: usize, first: [OperandKind; KINDS_SLACK], rest: OperandKind) {
    kinds[..KINDS_SLACK].copy_from_slice(&first);
    if len > KINDS_SLACK {
        kinds[KINDS_SLACK..len].fill(rest);
    }
}

#[inline(always)]
fn is_zero_id((&word, kind): (&u32, &OperandKind)) -> bool {
    (word == 0) & kind.is_id()
}

/// One sweep with hardly a branch, which is far cheaper than a test for each operand.
fn has_zero_id(words: &[u32], kinds: &[OperandKind]) -> bool {
    // As many as a vector register holds kinds, so that the compiler tests them at once.
    const WIDTH: usize = 16;
    let (word_groups, last_words) = words.as_chunks::<WIDTH>();
    let (kind_groups, last_kinds) = kinds.as_chunks::<WIDTH>();
    let has_one = |words: &[u32], kinds: &[OperandKind]| {
        words.iter().zip(kinds).fold(false, |found, pair| found | is_zero_id(pair))
    };
    word_groups.iter().zip(kind_groups).any(|(words, kinds)| has_one(words, kinds)) || has_one(last_words, last_kinds)
}

impl Module {
    /// Indexes `body`, the words of a binary after its header, in this machine's byte order.
    ///
    /// # Errors
    /// If an instruction does not fit the grammar, an id is zero, or an id is defined twice.
    pub fn from_body(header: Header, body: Vec<u32>, unknown: UnknownInsts) -> Result<Module, DecodeError> {
        let mut module = Module {
            header,
            kinds: Vec::new(),
            insts: Vec::with_capacity(body.len() / 3),
            layout: Layout::default(),
            // The bound is the module's claim, so the size of the module limits the table too.
            defs: IdMap::with_len((header.bound as usize).min(body.len() * 2).max(1)),
            features: Features::default(),
            words: Vec::new(),
            unknown: Vec::new(),
        };
        module.layout.blocks = Vec::with_capacity(8 + body.len() / 32);
        module.layout.functions = Vec::with_capacity(4);
        let mut kinds = vec![OperandKind::LiteralInteger; body.len() + KINDS_SLACK];
        module.words = body;
        let mut cursor =
            Cursor { section: Section::Capabilities, in_function: false, block: Parent::NONE, surroundings: None };
        let mut start = 0;
        while start < module.words.len() {
            start = module.index_routine_insts(start, &mut kinds, &cursor);
            if start < module.words.len() {
                let indexed = module.index_inst(start, &mut kinds, &mut cursor, unknown);
                start += indexed.map_err(|problem| module.error_at(module.insts.len(), start, problem))?;
            }
        }
        module.close_function(&cursor);
        module.close_section(cursor.section);
        kinds.truncate(module.words.len());
        module.kinds = kinds;
        module.refuse_zero_ids()?;
        module.assume_implied_capabilities();
        Ok(module)
    }

    /// Indexes instructions for as long as they are short, well formed and change nothing in the layout, as most are.
    /// Gives the start of the first that is left.
    #[inline(always)]
    fn index_routine_insts(&mut self, mut start: usize, kinds: &mut [OperandKind], cursor: &Cursor) -> usize {
        // With windows of a fixed size, no access within an instruction needs a test of its own.
        while let Some(window) = self.words.get(start..).and_then(<[_]>::first_chunk::<KINDS_SLACK>) {
            let op = Op(window[0] as u16);
            let len = (window[0] >> 16) as usize;
            if len > KINDS_SLACK || !is_routine(op, cursor.section) {
                break;
            }
            let shape = op.shape();
            let found = if shape.fits(len) { Some(shape.kinds) } else { common::kinds(self, op, &window[..len]) };
            let Some(found) = found else { break };
            let data = InstData::at(start, len, op, shape, [window[1], window[2]]);
            let inst = Inst::new(self.insts.len());
            let definition = &mut self.defs[data.id];
            if definition.is_some() {
                break;
            }
            *definition = select_unpredictable(data.id == Id::NONE, None, Some(inst));
            kinds[start..start + KINDS_SLACK].copy_from_slice(&found);
            self.insts.push(InstData { parent: cursor.block, section: Some(cursor.section), ..data });
            start += len;
        }
        start
    }

    /// Indexes any instruction, and gives its length.
    #[inline(always)]
    fn index_inst(
        &mut self,
        start: usize,
        kinds: &mut [OperandKind],
        cursor: &mut Cursor,
        unknown: UnknownInsts,
    ) -> Result<usize, Malformed> {
        let first = self.words[start];
        let op = Op(first as u16);
        let len = (first >> 16) as usize;
        let Some(words) = self.words.get(start..start + len) else {
            return Err(Malformed::Cut { stated: len, present: self.words.len() - start });
        };
        let shape = op.shape();
        // Three ways to the kinds of the words, the fastest first. The first two may write past the instruction's end,
        // where the next instruction writes again.
        if shape.fits(len) {
            write_kinds(&mut kinds[start..], len, shape.kinds, shape.rest);
        } else if let Some(first @ [.., rest]) = common::kinds(self, op, words) {
            write_kinds(&mut kinds[start..], len, first, rest);
        } else if let Err(undecoded) = decode::classify(self, op, words, &mut kinds[start..start + len]) {
            let Undecoded { problem, decoded_words } = undecoded;
            if unknown == UnknownInsts::Refuse || !problem.is_newer_than_grammar() {
                return Err(problem);
            }
            self.unknown.push(Unknown { inst: Inst::new(self.insts.len()), decoded_words, problem });
            if op.info().is_none() {
                self.index_unknown_opcode(op, start..start + len, cursor);
                return Ok(len);
            }
        }
        let after_opcode = [1, 2].map(|position| words.get(position).copied().unwrap_or(0));
        let data = InstData::at(start, len, op, shape, after_opcode);
        let id = data.id;

        let inst = Inst::new(self.insts.len());
        if id != Id::NONE
            && let Some(first) = self.defs[id].replace(inst)
        {
            return Err(Malformed::Redefined { id, first: first.index() + 1 });
        }
        if Features::is_declared_by(op) {
            self.features.declare(op, id, &self.words[data.operand_range()]);
        }
        let parent = if is_routine(op, cursor.section) { cursor.block } else { self.place(inst, op, cursor) };
        self.insts.push(InstData { parent, section: Some(cursor.section), ..data });
        Ok(len)
    }

    #[cold]
    fn index_unknown_opcode(&mut self, op: Op, range: Range<usize>, cursor: &mut Cursor) {
        let inst = Inst::new(self.insts.len());
        let surroundings = cursor.surroundings.get_or_insert_with(|| Surroundings::of(&self.words, self.header.bound));
        let words = &self.words[range.clone()];
        let (ty, id) = surroundings.guess_result(self, range.start, words, cursor.in_function);
        let section = surroundings.section_opened(range.start, words, id).unwrap_or(cursor.section);
        if !cursor.in_function {
            self.enter_section(inst, section, cursor);
        }
        if id != Id::NONE {
            self.defs[id] = Some(inst);
        }
        // The result is only a guess, so all words after the opcode count as operands.
        self.insts.push(InstData {
            first_operand: range.start as u32 + 1,
            operand_count: range.len() as u32 - 1,
            ty,
            id,
            parent: cursor.block,
            op,
            prefix: 1,
            section: Some(cursor.section),
        });
    }

    /// Starts a section at `inst`, unless the module is already in it or past it.
    #[inline(always)]
    fn enter_section(&mut self, inst: Inst, section: Section, cursor: &mut Cursor) {
        if section > cursor.section || inst.index() == 0 {
            self.close_section(cursor.section);
            cursor.section = section;
            self.layout.sections[section as usize] = Some(Run::single(inst));
        }
    }

    /// Extends the layout by one instruction, and gives its parent.
    #[inline(always)]
    fn place(&mut self, inst: Inst, op: Op, cursor: &mut Cursor) -> Parent {
        if !cursor.in_function || op == Op::Function {
            self.enter_section(inst, Section::of(op), cursor);
            if op != Op::Function {
                return Parent::NONE;
            }
            self.close_function(cursor);
            cursor.in_function = true;
            cursor.block = Parent::NONE;
            self.layout.functions.push(Run::single(inst));
        }
        let function = Function::new(self.layout.functions.len() - 1);
        match op {
            Op::Function | Op::FunctionParameter => function.into(),
            Op::FunctionEnd => {
                self.close_block(cursor);
                self.layout.functions[function.index()].last = inst;
                cursor.in_function = false;
                cursor.block = Parent::NONE;
                function.into()
            }
            Op::Label => {
                self.close_block(cursor);
                cursor.block = Block::new(self.layout.blocks.len()).into();
                self.layout.blocks.push(BlockData { run: Run::single(inst), function });
                cursor.block
            }
            _ if op.is_terminator()
                && let Some(block) = cursor.block.block() =>
            {
                self.layout.blocks[block.index()].run.last = inst;
                std::mem::replace(&mut cursor.block, Parent::NONE)
            }
            _ => cursor.block,
        }
    }

    fn last_indexed(&self) -> Inst {
        Inst::new(self.insts.len().saturating_sub(1))
    }

    fn close_section(&mut self, section: Section) {
        let last = self.last_indexed();
        if let Some(run) = &mut self.layout.sections[section as usize] {
            run.last = last;
        }
    }

    /// Ends a block that lacks its terminator.
    #[inline]
    fn close_block(&mut self, cursor: &Cursor) {
        if let Some(block) = cursor.block.block() {
            self.layout.blocks[block.index()].run.last = self.last_indexed();
        }
    }

    /// Ends a function that lacks its `OpFunctionEnd`.
    fn close_function(&mut self, cursor: &Cursor) {
        let last = self.last_indexed();
        self.close_block(cursor);
        if cursor.in_function
            && let Some(run) = self.layout.functions.last_mut()
        {
            run.last = last;
        }
    }

    fn refuse_zero_ids(&self) -> Result<(), DecodeError> {
        if !has_zero_id(&self.words, &self.kinds) {
            return Ok(());
        }
        match self.insts().find(|inst| inst.words().iter().zip(inst.word_kinds()).any(is_zero_id)) {
            Some(inst) => Err(self.error_at(inst.handle().index(), inst.data.start() as usize, Malformed::ZeroId)),
            None => Ok(()),
        }
    }

    #[cold]
    fn error_at(&self, index: usize, start: usize, problem: Malformed) -> DecodeError {
        let op = Op(self.words[start] as u16);
        DecodeError { instruction: index + 1, word_offset: start + Header::WORDS, op, problem }
    }
}
