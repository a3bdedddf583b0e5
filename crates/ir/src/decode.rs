//! Matches an instruction's words against the grammar, to learn the kind of each.

use spirv_kit_grammar::{Category, ExtInstSet, Op, OperandInfo, OperandKind, Quantifier};

use crate::{Id, Malformed, Module, Type, split_string, view};

/// Why an instruction cannot be decoded to its end.
#[derive(Debug, PartialEq)]
pub(crate) struct Undecoded {
    pub(crate) problem: Malformed,
    /// How many words were decoded, the opcode included.
    pub(crate) decoded_words: usize,
}

/// Fills `kinds` for the instruction in `words`. After an error, the words not reached are literals.
pub(crate) fn classify(module: &Module, op: Op, words: &[u32], kinds: &mut [OperandKind]) -> Result<(), Undecoded> {
    let opcode_kind = kinds.first_mut().ok_or(Undecoded { problem: Malformed::Empty, decoded_words: 0 })?;
    *opcode_kind = OperandKind::LiteralInteger;
    let mut decoder = Decoder { module, op, words, kinds, next: 1 };
    decoder.instruction().map_err(|problem| {
        decoder.kinds[decoder.next..].fill(OperandKind::LiteralInteger);
        Undecoded { problem, decoded_words: decoder.next }
    })
}

#[cold]
fn unknown_set(name: &[u8]) -> Malformed {
    Malformed::UnknownSet { name: String::from_utf8_lossy(name).into_owned() }
}

struct Decoder<'a> {
    module: &'a Module,
    op: Op,
    words: &'a [u32],
    kinds: &'a mut [OperandKind],
    next: usize,
}

impl Decoder<'_> {
    fn instruction(&mut self) -> Result<(), Malformed> {
        self.operands(self.op.info().ok_or(Malformed::UnknownOpcode)?.operands())?;
        self.expect_end()?;
        if self.op == Op::ExtInstImport {
            let [_opcode, _result, name @ ..] = self.words else { return Ok(()) };
            let (name, _) = split_string(name);
            if ExtInstSet::from_import_name(name).is_none() {
                return Err(unknown_set(name));
            }
        }
        Ok(())
    }

    #[inline]
    fn at_end(&self) -> bool {
        self.next == self.words.len()
    }

    /// The id after the opcode word, once that has been decoded.
    fn first_id(&self) -> Id {
        Id(self.words[1])
    }

    fn expect_end(&self) -> Result<(), Malformed> {
        if self.at_end() { Ok(()) } else { Err(Malformed::ExtraWords { count: self.words.len() - self.next }) }
    }

    #[inline]
    fn take(&mut self, kind: OperandKind) -> Result<u32, Malformed> {
        let word = *self.words.get(self.next).ok_or(Malformed::MissingOperand { kind })?;
        self.kinds[self.next] = kind;
        self.next += 1;
        Ok(word)
    }

    fn take_many(&mut self, kind: OperandKind, count: usize) -> Result<(), Malformed> {
        self.kinds.get_mut(self.next..self.next + count).ok_or(Malformed::MissingOperand { kind })?.fill(kind);
        self.next += count;
        Ok(())
    }

    #[inline]
    fn operands(&mut self, operands: &[OperandInfo]) -> Result<(), Malformed> {
        for operand in operands {
            match operand.quantifier {
                Quantifier::One => self.operand(operand.kind)?,
                Quantifier::Optional if self.at_end() => {}
                Quantifier::Optional => self.operand(operand.kind)?,
                Quantifier::Many => {
                    while !self.at_end() {
                        self.operand(operand.kind)?;
                    }
                }
            }
        }
        Ok(())
    }

    #[inline(always)]
    fn operand(&mut self, kind: OperandKind) -> Result<(), Malformed> {
        if kind.is_id() || kind == OperandKind::LiteralInteger {
            self.take(kind).map(drop)
        } else {
            self.rich_operand(kind)
        }
    }

    fn rich_operand(&mut self, kind: OperandKind) -> Result<(), Malformed> {
        match kind {
            OperandKind::LiteralString => self.string(),
            OperandKind::LiteralContextDependentNumber => {
                // The result type decides how wide the literal is.
                let ty = self.first_id();
                match self.module.ty(ty) {
                    Type::Int { width, .. } | Type::Float { width, .. } => self.number(width),
                    Type::Other(op) if op.info().is_none() => Err(Malformed::UnknownType { ty }),
                    _ => Err(Malformed::NotANumberType { ty }),
                }
            }
            OperandKind::PairLiteralIntegerIdRef if self.op == Op::Switch => {
                let selector = self.first_id();
                let Type::Int { width, .. } = self.module.value_type(selector) else {
                    return Err(Malformed::NotAnIntegerSelector { selector });
                };
                self.number(width)?;
                self.operand(OperandKind::IdRef)
            }
            // A lone id at the end is for the validator to report.
            OperandKind::PairIdRefIdRef => self.take_many(OperandKind::IdRef, self.words.len() - self.next),
            OperandKind::LiteralExtInstInteger => self.ext_inst(),
            OperandKind::LiteralSpecConstantOpInteger => {
                let opcode = self.take(kind)?;
                let op = u16::try_from(opcode).ok().map(Op);
                if op.is_some_and(|op| op.info().is_none()) {
                    return Err(Malformed::UnknownEnumerant { kind, value: opcode });
                }
                let op = op.filter(|&op| op.is_spec_constant_operation());
                let info = op.and_then(Op::info).ok_or(Malformed::NotASpecOperation { opcode })?;
                // The operation has no result type and no result of its own.
                self.operands(&info.operands()[2..])
            }
            _ => match (kind.category(), kind.pair()) {
                (_, Some(halves)) => halves.into_iter().try_for_each(|half| self.operand(half)),
                (Category::ValueEnum, _) => {
                    let value = self.take(kind)?;
                    self.enumerant(kind, value)
                }
                (Category::BitEnum, _) => {
                    let mut mask = self.take(kind)?;
                    // An unknown bit may have parameters of its own, so it outranks any error about those.
                    let mut parameters = Ok(());
                    while mask != 0 {
                        let value = 1 << mask.trailing_zeros();
                        let bit = kind.enumerant(value).ok_or(Malformed::UnknownEnumerant { kind, value })?;
                        parameters = parameters.and_then(|()| self.operands(bit.parameters()));
                        mask &= mask - 1;
                    }
                    parameters
                }
                _ => self.take(kind).map(drop),
            },
        }
    }

    #[inline]
    fn enumerant(&mut self, kind: OperandKind, value: u32) -> Result<(), Malformed> {
        let parameters = kind.enumerant(value).ok_or(Malformed::UnknownEnumerant { kind, value })?.parameters();
        if parameters.is_empty() { Ok(()) } else { self.operands(parameters) }
    }

    fn string(&mut self) -> Result<(), Malformed> {
        let kind = OperandKind::LiteralString;
        let last = self.words[self.next..].iter().position(|&word| crate::operands::ends_string(word));
        self.take_many(kind, last.ok_or(Malformed::OpenString)? + 1)?;
        Ok(())
    }

    fn number(&mut self, width: u32) -> Result<(), Malformed> {
        if self.at_end() {
            return Err(Malformed::MissingOperand { kind: OperandKind::LiteralContextDependentNumber });
        }
        self.take_many(OperandKind::LiteralContextDependentNumber, width.div_ceil(32) as usize)
    }

    fn ext_inst(&mut self) -> Result<(), Malformed> {
        // The set is the operand just before the number.
        let id = Id(self.words[self.next - 1]);
        let number = self.take(OperandKind::LiteralExtInstInteger)?;
        let set = self.module.features.imported_set(id).ok_or_else(|| match self.module.def_as(id) {
            Some(view::ExtInstImport { name, .. }) => unknown_set(name),
            None => Malformed::NotAnImport { id },
        })?;
        match set.inst(number) {
            // Later versions of a non-semantic set add operands, which the ids that end `OpExtInst` take.
            Some(info) if set.is_non_semantic() => self.operands(info.operands()),
            Some(info) => self.operands(info.operands()).and_then(|()| self.expect_end()),
            // All operands of a non-semantic instruction are ids, so it can be read without being known.
            None if set.is_non_semantic() => self.take_many(OperandKind::IdRef, self.words.len() - self.next),
            None => Err(Malformed::UnknownExtInst { set, number }),
        }
    }
}
