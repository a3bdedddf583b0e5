//! Assembles one instruction: its result, opcode and word count, and what it defines.

use spirv_kit_grammar::{ExtInstSet, InstInfo, Op, OperandKind, Version};
use spirv_kit_ir::{Id, split_string};

use super::error::{Code, Mistake, Parsed};
use super::lexer::Token;
use super::operand::Flow;
use super::{Assembler, Definition};
use crate::number::{FloatSpelling, NumberType};

pub(super) const MAX_WORDS: usize = u16::MAX as usize;

impl<'a> Assembler<'a> {
    #[inline]
    pub(super) fn instruction(&mut self) -> Parsed {
        let follows_instruction = self.first_word != 0;
        self.first_word = self.words.len();
        let result = self.lexer.take_result();
        let opcode = self.lexer.take();
        if result.is_none() && !opcode.is_opcode() {
            return match opcode.text {
                [b'!', ..] => self.immediate(opcode).and_then(|()| self.raw_operands()),
                [b'%', ..] => Err(missing_equals(opcode, self.lexer.peek(), follows_instruction)),
                _ => Err(not_an_instruction(opcode, follows_instruction)),
            };
        }
        let Some((op, info)) = Op::from_padded_name(self.lexer.padded(opcode)).and_then(|op| Some((op, op.info()?)))
        else {
            return match (opcode.text, result) {
                (b"OpUnknown", None) => self.unknown_instruction(),
                (b"OpUnknown", Some(result)) => Err(Code::Syntax
                    .at(opcode.span(), "`OpUnknown` cannot be assigned to an id")
                    .help(format!("put {} among its operands", result.describe()))),
                _ => Err(unknown_opcode(opcode)),
            };
        };
        self.check_version(info, opcode)?;
        if info.has_result() != result.is_some() {
            return Err(result_mismatch(result, opcode));
        }

        self.words.push(op.0.into());
        let rest = &info.operands()[usize::from(info.has_type()) + usize::from(info.has_result())..];
        let mut flow = if info.has_type() { self.required(OperandKind::IdResultType)? } else { Flow::Continue };
        if let Some(result) = result {
            self.id(result)?;
        }
        if flow == Flow::Continue {
            flow = self.operands(rest)?;
        }
        if flow == Flow::Raw {
            self.raw_operands()?;
        }

        let word_count = self.words.len() - self.first_word;
        if word_count > MAX_WORDS {
            let message = format!("this `{op}` takes {word_count} words, and an instruction holds at most {MAX_WORDS}");
            return Err(Code::TooLong.at(opcode.span(), message));
        }
        self.words[self.first_word] |= (word_count as u32) << 16;
        match result {
            Some(_) if info.has_type() => self.define_value(),
            Some(_) if op == Op::ExtInstImport && flow == Flow::Raw => {}
            Some(result) => self.define_untyped(op, result)?,
            None => {}
        }
        Ok(())
    }

    /// The later version of SPIR-V that an instruction needs, if nothing else provides it.
    #[inline]
    pub(super) fn needed_version(&self, info: &InstInfo) -> Option<Version> {
        let needs = info.requirements();
        let first = needs.first_version()?;
        (first > self.version && needs.capabilities().is_empty() && needs.extensions().is_empty()).then_some(first)
    }

    #[inline]
    fn check_version(&self, info: &InstInfo, opcode: Token<'_>) -> Parsed {
        let Some(first) = self.needed_version(info) else { return Ok(()) };
        let message = format!("`{}` needs SPIR-V {first}, and the target is {}", info.name(), self.version);
        Err(Code::Version.at(opcode.span(), message).help(format!("assemble with `--target-env spv{first}`")))
    }

    /// Assembles what follows `OpUnknown`: `(opcode, word count)` and one operand for each further word.
    #[cold]
    fn unknown_instruction(&mut self) -> Parsed {
        self.punctuation("(")?;
        let opcode = self.half_word("an opcode", 0)?;
        self.punctuation(",")?;
        let word_count = self.half_word("a word count", 1)?;
        self.punctuation(")")?;
        self.words.push(word_count << 16 | opcode);
        for missing in (1..word_count).rev() {
            if self.lexer.at_boundary() {
                let wanted = format!("{missing} more of the operands that `OpUnknown` counts");
                return Err(Code::MissingOperand.expected(wanted, self.lexer.peek()));
            }
            self.raw_operand()?;
        }
        Ok(())
    }

    fn punctuation(&mut self, mark: &str) -> Parsed {
        let token = self.lexer.take();
        if token.text == mark.as_bytes() {
            return Ok(());
        }
        Err(Code::Syntax.expected(format!("`{mark}`"), token).help("the form is `OpUnknown(opcode, word count)`"))
    }

    fn half_word(&mut self, what: &str, least: u64) -> Parsed<u32> {
        let token = self.lexer.take();
        match (NumberType::Int { width: 16, signed: false }).parse(token.text) {
            Ok(value) if value >= least => Ok(value as u32),
            _ => Err(Code::Literal.expected(format!("{what} from {least} to {}", u16::MAX), token)),
        }
    }

    #[inline]
    pub(super) fn define_value(&mut self) {
        let &[ty, id, ..] = self.written() else { return };
        if self.value_types[Id(id)] == Id::NONE {
            self.value_types[Id(id)] = Id(ty);
        }
    }

    /// Remembers a result that has no type, if it is a type or an import.
    #[inline]
    pub(super) fn define_untyped(&mut self, op: Op, result: Token<'_>) -> Parsed {
        match op {
            Op::ExtInstImport => self.define_import(result),
            _ if crate::declares_type(op) => self.define_type(op, result),
            _ => Ok(()),
        }
    }

    /// The result and the operands of the current instruction, which has no result type.
    fn declaration(&self) -> (u32, &[u32]) {
        let (&id, operands) = self.written().split_first().expect("the result has been written");
        (id, operands)
    }

    fn define_import(&mut self, result: Token<'_>) -> Parsed {
        let (_, operands) = self.declaration();
        let (name, _) = split_string(operands);
        let Some(set) = ExtInstSet::from_import_name(name) else {
            let message = format!("there is no extended instruction set `{}`", crate::excerpt(name));
            let mistake = Code::UnknownName.at(result.start..self.lexer.taken_end(), message);
            return Err(mistake.suggest(name, ExtInstSet::ALL.iter().map(|set| set.import_name())));
        };
        self.define(result, Definition::Import(set))
    }

    fn define_type(&mut self, op: Op, result: Token<'_>) -> Parsed {
        let span = result.start..self.lexer.taken_end();
        let (_, operands) = self.declaration();
        let number_type = NumberType::declared_by(op, operands);
        if number_type.is_none() && matches!(op, Op::TypeInt | Op::TypeFloat) {
            return Err(Code::Definition.at(span, format!("this `{op}` has the wrong number of words")));
        }
        if let Some(NumberType::Float { width, encoding: Some(encoding) }) = number_type {
            let Some(needed) = FloatSpelling::of(width, Some(encoding)).map(FloatSpelling::width) else {
                return Err(Code::Definition.at(span, format!("there is no float encoding {}", encoding.0)));
            };
            if needed != width {
                return Err(Code::Definition.at(span, format!("a {encoding} float has {needed} bits, not {width}")));
            }
        }
        self.define(result, number_type.map_or(Definition::OtherType, Definition::NumberType))
    }

    fn define(&mut self, result: Token<'_>, definition: Definition) -> Parsed {
        let is_import = |definition| matches!(definition, Definition::Import(_));
        let (id, _) = self.declaration();
        match self.definitions.insert(id, definition) {
            Some(earlier) if is_import(earlier) == is_import(definition) => {
                let what = if is_import(earlier) { "an imported instruction set" } else { "a type" };
                Err(Code::Definition.at(result.span(), format!("{} is already {what}", result.describe())))
            }
            _ => Ok(()),
        }
    }
}

#[cold]
fn missing_equals(id: Token<'_>, found: Token<'_>, follows_instruction: bool) -> Box<Mistake> {
    let mistake = Code::Syntax.expected(format!("`=` after {}", id.describe()), found);
    if id.text.contains(&b'=') || found.text.starts_with(b"=") {
        mistake.help("`=` needs white space on both sides")
    } else if follows_instruction {
        mistake.help(format!("if {} is meant as an operand, its instruction takes no further id", id.describe()))
    } else {
        mistake
    }
}

#[cold]
fn not_an_instruction(token: Token<'_>, follows_instruction: bool) -> Box<Mistake> {
    let mut mistake = Code::Syntax.expected("an instruction", token);
    if matches!(token.text, [b'#', ..] | [b'/', b'/' | b'*', ..]) {
        return mistake.help("comments start with `;`, and shader source must be compiled to SPIR-V first");
    }
    if follows_instruction {
        mistake = mistake.help("the instruction before it takes no such operand here");
    }
    let name = token.text.strip_prefix(b"op").unwrap_or(token.text);
    match Op::from_name(&[b"Op", name].concat()) {
        Some(op) => mistake.help(format!("did you mean `{op}`?")),
        None => mistake,
    }
}

#[cold]
fn unknown_opcode(token: Token<'_>) -> Box<Mistake> {
    let mistake = match token.is_opcode() {
        true => Code::UnknownOpcode.at(token.span(), format!("there is no instruction {}", token.describe())),
        false => Code::Syntax.expected("the name of an instruction after `=`", token),
    };
    mistake.suggest(token.text, Op::all().filter_map(|op| Some(op.info()?.name())))
}

#[cold]
fn result_mismatch(result: Option<Token<'_>>, opcode: Token<'_>) -> Box<Mistake> {
    let name = crate::excerpt(opcode.text);
    match result {
        Some(result) => Code::Syntax.at(opcode.span(), format!("`{name}` has no result to call {}", result.describe())),
        None => Code::Syntax
            .at(opcode.span(), format!("the result of `{name}` needs an id"))
            .help(format!("write `%name = {name} ...`")),
    }
}
