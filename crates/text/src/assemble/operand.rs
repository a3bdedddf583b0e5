//! Assembles the operands that the grammar lists for an instruction or an enumerant.

use spirv_kit_grammar::{Category, Enumerant, ExtInstSet, Op, OperandInfo, OperandKind, Quantifier};
use spirv_kit_ir::{Id, view};

use super::error::{Code, Mistake, Parsed};
use super::lexer::Token;
use super::{Assembler, Definition};
use crate::number::NumberType;

/// What comes after an operand.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Flow {
    /// The next operand of the grammar.
    Continue,
    /// Nothing: the instruction is complete.
    End,
    /// The operand was a `!` word, after which the grammar no longer applies.
    Raw,
}

/// Returns from the function unless the grammar's next operand follows.
macro_rules! proceed {
    ($flow:expr) => {
        match $flow? {
            Flow::Continue => {}
            flow => return Ok(flow),
        }
    };
}

impl<'a> Assembler<'a> {
    pub(super) fn operands(&mut self, operands: &[OperandInfo]) -> Parsed<Flow> {
        for operand in operands {
            if operand.quantifier == Quantifier::One {
                proceed!(self.required(operand.kind));
                continue;
            }
            loop {
                if self.lexer.at_boundary() || self.is_stray_id(operand.kind) {
                    return Ok(Flow::End);
                }
                proceed!(self.operand(operand.kind));
                if operand.quantifier == Quantifier::Optional {
                    break;
                }
            }
        }
        Ok(Flow::Continue)
    }

    /// Whether an id stands where only a number could, and so has to open the next instruction.
    #[inline]
    fn is_stray_id(&self, kind: OperandKind) -> bool {
        matches!(kind, OperandKind::LiteralInteger | OperandKind::PairLiteralIntegerIdRef)
            && self.lexer.peek().text.starts_with(b"%")
    }

    #[inline]
    pub(super) fn required(&mut self, kind: OperandKind) -> Parsed<Flow> {
        if self.lexer.at_boundary() {
            return Err(self.missing_operand(kind));
        }
        self.operand(kind)
    }

    #[inline]
    fn operand(&mut self, kind: OperandKind) -> Parsed<Flow> {
        let token = self.lexer.take();
        if kind.is_id() && token.text.starts_with(b"%") {
            self.id(token)?;
            return Ok(Flow::Continue);
        }
        self.other_operand(kind, token)
    }

    fn other_operand(&mut self, kind: OperandKind, token: Token<'a>) -> Parsed<Flow> {
        if token.text.starts_with(b"!") {
            self.immediate(token)?;
            return Ok(Flow::Raw);
        }
        match kind {
            OperandKind::LiteralInteger => self.number(token, NumberType::U32)?,
            OperandKind::LiteralFloat => self.number(token, NumberType::F32)?,
            OperandKind::LiteralString => self.string(token)?,
            OperandKind::LiteralContextDependentNumber => self.number(token, self.constant_type(token)?)?,
            OperandKind::LiteralExtInstInteger => return self.extended_instruction(token),
            OperandKind::LiteralSpecConstantOpInteger => return self.spec_constant_operation(token),
            OperandKind::PairLiteralIntegerIdRef => {
                self.number(token, self.selector_type(token)?)?;
                return self.required(OperandKind::IdRef);
            }
            OperandKind::PairIdRefLiteralInteger => {
                self.id(token)?;
                return self.required(OperandKind::LiteralInteger);
            }
            _ => match kind.category() {
                Category::ValueEnum => return self.enumerant(kind, token),
                Category::BitEnum => return self.mask(kind, token),
                // Ids in pairs are taken one at a time, so that a test can write an odd `OpPhi`.
                _ => self.id(token)?,
            },
        }
        Ok(Flow::Continue)
    }

    #[inline(never)]
    pub(super) fn id(&mut self, token: Token<'a>) -> Parsed {
        let id = if token.text.starts_with(b"%") { self.ids.resolve(self.lexer.padded(token)) } else { None };
        self.words.push(id.ok_or_else(|| malformed_id(token))?);
        Ok(())
    }

    fn named_enumerant(&self, kind: OperandKind, token: Token<'_>) -> Parsed<&'static Enumerant> {
        kind.enumerant_with_padded_name(self.lexer.padded(token)).ok_or_else(|| unknown_enumerant(kind, token))
    }

    fn enumerant(&mut self, kind: OperandKind, token: Token<'_>) -> Parsed<Flow> {
        let enumerant = self.named_enumerant(kind, token)?;
        self.words.push(enumerant.value());
        self.operands(enumerant.parameters())
    }

    /// Assembles `A|B`, and then the parameters of the bits from the lowest up.
    fn mask(&mut self, kind: OperandKind, token: Token<'_>) -> Parsed<Flow> {
        let mut mask = 0;
        let mut start = token.start;
        for text in token.text.split(|&byte| byte == b'|') {
            mask |= self.named_enumerant(kind, Token { text, start })?.value();
            start += text.len() + 1;
        }
        self.words.push(mask);
        for enumerant in OperandKind::flags(mask).filter_map(|bit| kind.enumerant(bit)) {
            proceed!(self.operands(enumerant.parameters()));
        }
        Ok(Flow::Continue)
    }

    fn extended_instruction(&mut self, token: Token<'_>) -> Parsed<Flow> {
        let Some(&Definition::Import(set)) = self.words.last().and_then(|set| self.definitions.get(set)) else {
            let message = format!("the id before {} is not that of an earlier `OpExtInstImport`", token.describe());
            return Err(Code::Definition.at(token.span(), message));
        };
        // A non-semantic instruction may be newer than the grammar, or have gained operands since; the
        // list of ids that ends `OpExtInst` takes those.
        let afterwards = if set.is_non_semantic() { Flow::Continue } else { Flow::End };
        if let Some(info) = set.inst_named(token.text) {
            self.words.push(info.opcode());
            return match self.operands(info.operands())? {
                Flow::Raw => Ok(Flow::Raw),
                _ => Ok(afterwards),
            };
        }
        let digits =
            std::str::from_utf8(token.text).ok().filter(|text| set.is_non_semantic() && !text.starts_with('+'));
        let number = digits.and_then(|digits| digits.parse().ok());
        self.words.push(number.ok_or_else(|| unknown_extended_instruction(set, token))?);
        Ok(afterwards)
    }

    fn spec_constant_operation(&mut self, token: Token<'_>) -> Parsed<Flow> {
        let op = Op::from_name(&[b"Op", token.text].concat()).filter(|&op| op.is_spec_constant_operation());
        let Some(info) = op.and_then(Op::info) else {
            let allowed = Op::all().filter(|&op| op.is_spec_constant_operation());
            let message = format!("`OpSpecConstantOp` has no operation {}", token.describe());
            let names = allowed.filter_map(|op| op.info()?.name().strip_prefix("Op"));
            return Err(Code::UnknownName.at(token.span(), message).suggest(token.text, names));
        };
        self.words.push(info.opcode());
        // The result type and the result are those of the `OpSpecConstantOp`.
        let [_result_type, _result, operands @ ..] = info.operands() else { return Ok(Flow::Continue) };
        self.operands(operands)
    }

    pub(super) fn number_type(&self, id: u32) -> Option<NumberType> {
        match self.definitions.get(&id) {
            Some(&Definition::NumberType(number_type)) => Some(number_type),
            _ => None,
        }
    }

    fn constant_type(&self, literal: Token<'_>) -> Parsed<NumberType> {
        let result_type = self.written().first();
        result_type.and_then(|&ty| self.number_type(ty)).ok_or_else(|| {
            let message = "this value needs an earlier `OpTypeInt` or `OpTypeFloat` as the type of its constant";
            Code::Definition.at(literal.span(), message)
        })
    }

    fn selector_type(&self, literal: Token<'_>) -> Parsed<NumberType> {
        let ty = self.value_types[Id(self.written()[view::Switch::SELECTOR])];
        self.number_type(ty.0).filter(|ty| matches!(ty, NumberType::Int { .. })).ok_or_else(|| {
            let message = "this case has no known width, because the selector is not an earlier integer value";
            Code::Definition.at(literal.span(), message)
        })
    }

    #[cold]
    fn missing_operand(&self, kind: OperandKind) -> Box<Mistake> {
        let op = Op(self.words[self.first_word] as u16);
        let wanted = match kind {
            OperandKind::IdResultType => "a result type".into(),
            OperandKind::LiteralString => "a string".into(),
            OperandKind::LiteralExtInstInteger | OperandKind::LiteralSpecConstantOpInteger => "an operation".into(),
            _ if kind.is_id() => "an id".into(),
            _ if kind.category() == Category::Literal => "a number".into(),
            _ => format!("its {}", kind.name()),
        };
        let found = self.lexer.peek();
        let place = if found.text.is_empty() { "the text ends" } else { "the next instruction starts" };
        let mistake = Code::MissingOperand.at(found.span(), format!("`{op}` still lacks {wanted} where {place}"));
        if kind == OperandKind::LiteralSpecConstantOpInteger && found.is_opcode() {
            return mistake.help("the operation is written without `Op`, as in `IAdd`");
        }
        mistake
    }
}

#[cold]
fn malformed_id(token: Token<'_>) -> Box<Mistake> {
    Code::Syntax.expected("an id", token).help("an id is `%` followed by letters, digits and underscores")
}

#[cold]
fn unknown_enumerant(kind: OperandKind, token: Token<'_>) -> Box<Mistake> {
    let message = format!("there is no {} `{}`", kind.name(), crate::excerpt(token.text));
    let code = if kind.category() == Category::BitEnum { Code::UnknownBit } else { Code::UnknownName };
    let mistake = code.at(token.span(), message);
    match NumberType::U32.parse(token.text).map(|value| (value, kind.enumerant(value as u32))) {
        Ok((value, Some(enumerant))) => mistake.help(format!("{value} is written `{}`", enumerant.name())),
        Ok((value, None)) => mistake.help(format!("write `!{value}` for a value that has no name")),
        Err(_) => mistake.suggest(token.text, kind.enumerants().iter().map(|enumerant| enumerant.name())),
    }
}

#[cold]
fn unknown_extended_instruction(set: ExtInstSet, token: Token<'_>) -> Box<Mistake> {
    if set.insts().is_empty() {
        return Code::UnknownName.expected("a decimal number, as the names of this set are not known", token);
    }
    let message = format!("`{}` has no instruction {}", set.import_name(), token.describe());
    Code::UnknownName.at(token.span(), message).suggest(token.text, set.insts().iter().map(|info| info.name()))
}
