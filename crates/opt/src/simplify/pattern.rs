//! The language of rewrite rules, and matching it against instructions.

use std::ops::BitOr;
use std::sync::LazyLock;

use spirv_kit_eval::{Operation, Scalar, Shape, Value, evaluate};

use super::fold::{self, arguments, constant_of};
use super::offers::Offers;
use super::rules::TABLES;
use super::{Outcome, Simplifier, becomes};
use crate::analysis::{decorations, floats};
use crate::prelude::*;

/// How many values one rule can name.
pub(super) const NAMES: usize = 6;

#[derive(Clone, Copy, Debug)]
pub(super) enum Term {
    /// Any value, the same wherever this name stands.
    Any(usize),
    /// Any constant.
    Constant(usize),
    /// This number in every lane, as an integer or a float.
    Number(f64),
    Bool(bool),
    Apply(Operation, &'static [Term]),
}

/// Bits of the first two constants in one lane, and their type.
pub(super) type LaneTest = fn(u64, u64, Scalar) -> bool;

#[derive(Debug)]
pub(super) struct Rule {
    pub(super) pattern: Term,
    /// A name, a number, or one operation on those and on expressions of constants. So no rule adds an instruction.
    pub(super) result: Term,
    /// What must hold of the constants.
    pub(super) test: Option<LaneTest>,
    /// What every instruction that the pattern covers must allow.
    pub(super) liberties: FPFastMathMode,
}

/// Rules about one kind of number.
pub(super) struct Table {
    pub(super) is_float: bool,
    pub(super) rules: &'static [Rule],
}

/// The names of the two constants that a [`LaneTest`] sees.
pub(super) const TESTED: [usize; 2] = [4, 5];

/// A place in the index for each operation that can head a rule.
fn slot(operation: Operation) -> usize {
    match operation {
        Operation::Core(op) => usize::from(op.0) * 2,
        Operation::Glsl(op) => op.0 as usize * 2 + 1,
        _ => usize::MAX,
    }
}

/// A rule, with what an instruction must offer for it to match.
#[derive(Clone, Copy)]
struct Indexed {
    rule: &'static Rule,
    is_float: bool,
    needs: Offers,
}

static INDEX: LazyLock<Vec<Vec<Indexed>>> = LazyLock::new(|| {
    let mut index = Vec::<Vec<_>>::new();
    for (rule, is_float) in TABLES.iter().flat_map(|table| table.rules.iter().map(|rule| (rule, table.is_float))) {
        let Term::Apply(operation, terms) = rule.pattern else { continue };
        let of_term = |term: &Term| match *term {
            Term::Any(_) => Offers::default(),
            Term::Constant(_) => Offers::CONSTANT,
            Term::Number(number) => Offers::CONSTANT | Offers::number(number),
            Term::Bool(value) => Offers::truth(value),
            Term::Apply(Operation::Core(op), _) => Offers::op(op),
            Term::Apply(..) => Offers::op(Op::ExtInst),
        };
        let repeats_in =
            |len| terms.windows(len).any(|run| matches!(run, [Term::Any(first), .., Term::Any(last)] if first == last));
        let repeats = repeats_in(2) || repeats_in(3);
        let others = [(repeats, Offers::REPEAT), (rule.liberties != FPFastMathMode::None, Offers::LIBERTIES)];
        let others = others.into_iter().filter_map(|(is_needed, offer)| is_needed.then_some(offer));
        let needs = terms.iter().map(of_term).chain(others).fold(Offers::default(), BitOr::bitor);
        if index.len() <= slot(operation) {
            index.resize_with(slot(operation) + 1, Vec::new);
        }
        index[slot(operation)].push(Indexed { rule, is_float, needs });
    }
    index
});

#[inline]
pub(super) fn is_commutative(op: Op) -> bool {
    matches!(
        op,
        Op::IAdd
            | Op::IMul
            | Op::FAdd
            | Op::FMul
            | Op::Dot
            | Op::BitwiseAnd
            | Op::BitwiseOr
            | Op::BitwiseXor
            | Op::LogicalAnd
            | Op::LogicalOr
            | Op::LogicalEqual
            | Op::LogicalNotEqual
            | Op::IEqual
            | Op::INotEqual
            | Op::FOrdEqual
            | Op::FOrdNotEqual
            | Op::FUnordEqual
            | Op::FUnordNotEqual
    )
}

/// The bits of a number or Boolean term as a scalar of some type.
pub(super) fn literal_bits(term: Term, scalar: Scalar) -> Option<u64> {
    match (term, scalar) {
        (Term::Bool(value), Scalar::Bool) => Some(value.into()),
        (Term::Number(number), Scalar::Int(width)) => {
            Some(number as i64 as u64 & u64::MAX >> (64 - u32::from(width).clamp(1, 64)))
        }
        (Term::Number(number), Scalar::Float(_)) => scalar.nearest_bits(number),
        _ => None,
    }
}

pub(super) fn literal(term: Term, shape: Shape) -> Option<Value> {
    Some(Value::new(shape, std::iter::repeat_n(Some(literal_bits(term, shape.scalar)?), shape.len())))
}

pub(super) fn passes(test: LaneTest, first: &Value, second: Option<&Value>) -> bool {
    (0..first.shape().len()).all(|lane| {
        let other = second.map_or(Some(0), |second| second.lane(lane));
        first.lane(lane).zip(other).is_some_and(|(first_bits, other)| test(first_bits, other, first.shape().scalar))
    })
}

type Bound = [Id; NAMES];

/// A rule that is being tried on the instruction with the result `root`.
#[derive(Clone, Copy)]
struct Attempt {
    rule: &'static Rule,
    root: Id,
}

impl Attempt {
    /// Whether the decorations let the rule cover `inner`. Those of the root alone hold for what the rule makes.
    fn can_cover(self, editor: &Editor, inner: Id) -> bool {
        match self.rule.result {
            Term::Apply(..) => decorations::can_absorb(editor, self.root, inner),
            _ => decorations::can_bypass(editor, self.root, inner),
        }
    }
}

impl Simplifier<'_> {
    #[inline]
    pub(super) fn apply_rules(&mut self, handle: Inst, mut offers: Offers) -> Option<Outcome> {
        let inst = self.editor.inst(handle);
        let rules = INDEX.get(slot(Operation::of(inst)?))?;
        if self.floats.may_have_liberties(self.editor, inst) {
            offers = offers | Offers::LIBERTIES;
        }
        for indexed in rules {
            if offers.contains(indexed.needs)
                && let outcome @ Some(_) = self.apply_rule(handle, indexed)
            {
                return outcome;
            }
        }
        None
    }

    #[inline(never)]
    fn apply_rule(&mut self, inst: Inst, &Indexed { rule, is_float, .. }: &Indexed) -> Option<Outcome> {
        let (mut bound, Term::Apply(_, terms)) = (Bound::default(), rule.pattern) else { return None };
        let root = self.editor.inst(inst);
        let attempt = Attempt { rule, root: root.id() };
        let fits = self.arguments_match(attempt, terms, root, &mut bound)
            && (!is_float || floats::are_standard(self.editor))
            && rule.test.is_none_or(|test| self.constants_pass(test, &bound));
        let outcome = if fits { self.build(rule.result, root.ty(), &bound)? } else { return None };
        match outcome {
            Outcome::Same(value) if is_float && !decorations::can_give_way(self.editor, attempt.root, value) => None,
            _ => Some(outcome),
        }
    }

    fn constants_pass(&self, test: LaneTest, bound: &Bound) -> bool {
        let [first, second] = TESTED.map(|name| Value::of_constant(self.editor, bound[name]));
        first.is_some_and(|first| passes(test, &first, second.as_ref()))
    }

    fn arguments_match(&self, attempt: Attempt, terms: &[Term], inst: InstRef<'_>, bound: &mut Bound) -> bool {
        let (ids, before) = (arguments(inst), *bound);
        let mut all_match = |ids: &[Id]| {
            *bound = before;
            terms.iter().zip(ids).all(|(&term, &id)| self.matches(attempt, term, id, bound))
        };
        ids.len() == terms.len()
            && (all_match(ids) || matches!(*ids, [one, other] if is_commutative(inst.op()) && all_match(&[other, one])))
            && (attempt.rule.liberties == FPFastMathMode::None
                || self.floats.liberties(self.editor, inst).contains(attempt.rule.liberties))
    }

    #[inline]
    fn matches(&self, attempt: Attempt, term: Term, id: Id, bound: &mut Bound) -> bool {
        match term {
            Term::Any(name) => std::mem::replace(&mut bound[name], id).present().is_none_or(|earlier| earlier == id),
            Term::Apply(operation, terms) => self.editor.def(id).is_some_and(|def| {
                let is_it = match operation {
                    Operation::Core(op) => def.op() == op,
                    _ => def.op() == Op::ExtInst && Operation::of(def) == Some(operation),
                };
                is_it && self.arguments_match(attempt, terms, def, bound) && attempt.can_cover(self.editor, id)
            }),
            _ if !fold::is_constant(self.editor, id) => false,
            Term::Constant(name) => self.matches(attempt, Term::Any(name), id, bound),
            Term::Number(_) if let Some(Constant::Scalar(bits)) = self.editor.constant(id) => {
                Shape::of(self.editor, self.editor.type_of(id)).and_then(|shape| literal_bits(term, shape.scalar))
                    == Some(bits)
            }
            Term::Number(_) | Term::Bool(_) => Value::of_constant(self.editor, id).is_some_and(|value| {
                let wanted = literal_bits(term, value.shape().scalar);
                wanted.is_some() && value.lanes().all(|lane| lane == wanted)
            }),
        }
    }

    fn build(&mut self, result: Term, ty: Id, bound: &Bound) -> Option<Outcome> {
        let lanes_of = |editor: &Editor, id| editor.lanes(editor.type_of(id)).1;
        let (operation, terms) = match result {
            Term::Any(name) | Term::Constant(name) => {
                let value = bound[name];
                if self.editor.type_of(value) == ty {
                    return Some(Outcome::Same(value));
                }
                let shape = Shape::of(self.editor, ty)?;
                return becomes(Op::Bitcast, value)
                    .filter(|_| Shape::of(self.editor, self.editor.type_of(value)) == Some(shape));
            }
            Term::Number(_) | Term::Bool(_) => {
                let value = literal(result, Shape::of(self.editor, ty)?)?;
                return Some(Outcome::Same(constant_of(self.editor, ty, &value)));
            }
            Term::Apply(operation, terms) => (operation, terms),
        };
        let is_select = operation == Operation::Core(Op::Select);
        let named =
            |term: &Term| if let Term::Any(name) | Term::Constant(name) = *term { Some(bound[name]) } else { None };
        let mut operands = terms.iter().skip(is_select.into()).filter_map(named);
        let operand_type = operands.clone().next().map_or(ty, |first| self.editor.type_of(first));
        // A scalar condition can choose between vectors, and nothing else mixes the two.
        if operands.any(|id| lanes_of(self.editor, id) != self.editor.lanes(ty).1) {
            return None;
        }
        let mut words = Words::new();
        for term in terms {
            let id = named(term).or_else(|| {
                let value = self.value_of(*term, Shape::of(self.editor, operand_type)?, bound)?;
                Some(constant_of(self.editor, operand_type, &value))
            });
            words.push(id?.0);
        }
        match operation {
            Operation::Core(op) => Some(Outcome::Becomes(op, words)),
            Operation::Glsl(op) => {
                becomes(Op::ExtInst, (self.editor.features().import_of(ExtInstSet::Glsl)?, op.0, words))
            }
            _ => None,
        }
    }

    /// The value of an expression of constants, all of one shape.
    fn value_of(&self, term: Term, shape: Shape, bound: &Bound) -> Option<Value> {
        let value = match term {
            Term::Any(name) | Term::Constant(name) => Value::of_constant(self.editor, bound[name]),
            Term::Number(_) | Term::Bool(_) => literal(term, shape),
            Term::Apply(operation, terms) => {
                let values: Vec<Value> =
                    terms.iter().map(|&term| self.value_of(term, shape, bound)).collect::<Option<_>>()?;
                evaluate(operation, shape, &values.iter().collect::<Vec<_>>())
            }
        };
        let is_finite = |bits: Option<u64>| {
            bits.is_some_and(|bits| !floats::is_float(shape) || shape.scalar.to_f64(bits).is_some_and(f64::is_finite))
        };
        value.filter(|value| value.shape() == shape && value.lanes().all(is_finite))
    }
}
