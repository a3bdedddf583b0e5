//! The language of rewrite rules, and matching it against instructions (instruction combining).

use std::sync::LazyLock;

use spirv_kit_eval::{Operation, Scalar, Shape, Value, evaluate};
use spirv_kit_grammar::{ExtInstSet, FPFastMathMode};

use super::fold::{self, arguments, constant_of};
use super::rules::TABLES;
use super::summary::OperandSummary;
use super::{Outcome, Simplifier, becomes};
use crate::analysis::{decorations, floats};
use crate::prelude::*;

/// How many values one rule can name.
pub(super) const NAMES: usize = 6;

/// A part of a rule's pattern or result. A name is an index into [`Bound`].
#[derive(Clone, Copy, Debug)]
pub(super) enum Term {
    /// Any value, the same wherever this name stands.
    Any(usize),
    /// Any constant.
    Constant(usize),
    /// This number in every component, as an integer or a float.
    Number(f64),
    Bool(bool),
    /// An instruction with these arguments.
    Apply(Operation, &'static [Term]),
}

/// Bits of the first two constants in one component, and their type.
pub(super) type ComponentTest = fn(u64, u64, Scalar) -> bool;

#[derive(Debug)]
pub(super) struct Rule {
    pub(super) pattern: Term,
    /// A name, a number, or one operation on those and on expressions of constants. So no rule adds an instruction.
    pub(super) result: Term,
    /// What must hold of the constants.
    pub(super) test: Option<ComponentTest>,
    /// The fast-math flags that every instruction under the pattern must have.
    pub(super) fast_math_flags: FPFastMathMode,
}

/// Rules about one kind of number.
pub(super) struct Table {
    pub(super) is_float: bool,
    pub(super) rules: &'static [Rule],
}

/// The names of the two constants that a [`ComponentTest`] sees.
pub(super) const TESTED: [usize; 2] = [4, 5];

/// A place in the index for each operation that can head a rule.
fn slot(operation: Operation) -> usize {
    match operation {
        Operation::Core(op) => usize::from(op.0) * 2,
        Operation::Glsl(op) => op.0 as usize * 2 + 1,
        _ => usize::MAX,
    }
}

/// A rule, with what the summary of an instruction's operands must have for it to match.
#[derive(Clone, Copy)]
struct Indexed {
    rule: &'static Rule,
    is_float: bool,
    needs: OperandSummary,
}

/// The rules for each [`slot`], in the order of their tables.
static INDEX: LazyLock<Vec<Vec<Indexed>>> = LazyLock::new(|| {
    let mut index = Vec::<Vec<_>>::new();
    for table in &TABLES {
        for rule in table.rules {
            let Term::Apply(operation, terms) = rule.pattern else { continue };
            if index.len() <= slot(operation) {
                index.resize_with(slot(operation) + 1, Vec::new);
            }
            index[slot(operation)].push(Indexed { rule, is_float: table.is_float, needs: needs_of(rule, terms) });
        }
    }
    index
});

/// What the operands of an instruction must be for `rule`, whose pattern has the arguments `terms`.
fn needs_of(rule: &Rule, terms: &[Term]) -> OperandSummary {
    let of_term = |term: &Term| match *term {
        Term::Any(_) => OperandSummary::default(),
        Term::Constant(_) => OperandSummary::CONSTANT,
        Term::Number(number) => OperandSummary::CONSTANT | OperandSummary::number(number),
        Term::Bool(value) => OperandSummary::truth(value),
        Term::Apply(Operation::Core(op), _) => OperandSummary::op(op),
        Term::Apply(..) => OperandSummary::op(Op::ExtInst),
    };
    let repeats_in =
        |len| terms.windows(len).any(|run| matches!(run, [Term::Any(first), .., Term::Any(last)] if first == last));
    let mut needs: OperandSummary = terms.iter().map(of_term).collect();
    needs.set(OperandSummary::REPEAT, repeats_in(2) || repeats_in(3));
    needs.set(OperandSummary::FAST_MATH, rule.fast_math_flags != FPFastMathMode::None);
    needs
}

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
            let mask = u64::MAX >> (64 - u32::from(width).clamp(1, 64));
            Some(number as i64 as u64 & mask)
        }
        (Term::Number(number), Scalar::Float(_)) => scalar.nearest_bits(number),
        _ => None,
    }
}

/// A number or Boolean term in every component of a shape.
pub(super) fn literal(term: Term, shape: Shape) -> Option<Value> {
    Some(Value::new(shape, std::iter::repeat_n(Some(literal_bits(term, shape.scalar)?), shape.len())))
}

/// Whether `test` accepts each pair of components. Zero stands in for a second constant that the rule lacks.
pub(super) fn passes(test: ComponentTest, first: &Value, second: Option<&Value>) -> bool {
    (0..first.shape().len()).all(|component| {
        let other = second.map_or(Some(0), |second| second.component(component));
        first
            .component(component)
            .zip(other)
            .is_some_and(|(first_bits, other)| test(first_bits, other, first.shape().scalar))
    })
}

/// The value that each name of a rule has matched, or [`Id::NONE`] while it has matched none.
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
    pub(super) fn apply_rules(&mut self, handle: Inst, mut summary: OperandSummary) -> Option<Outcome> {
        let inst = self.editor.inst(handle);
        let rules = INDEX.get(slot(Operation::of(inst)?))?;
        if self.floats.may_have_fast_math_flags(self.editor, inst) {
            summary |= OperandSummary::FAST_MATH;
        }
        for indexed in rules {
            if summary.contains(indexed.needs)
                && let outcome @ Some(_) = self.apply_rule(handle, indexed)
            {
                return outcome;
            }
        }
        None
    }

    // Out of line, so that the loop which skips most rules stays short.
    #[inline(never)]
    fn apply_rule(&mut self, inst: Inst, &Indexed { rule, is_float, .. }: &Indexed) -> Option<Outcome> {
        let Term::Apply(_, terms) = rule.pattern else { return None };
        let mut bound = Bound::default();
        let root = self.editor.inst(inst);
        let attempt = Attempt { rule, root: root.id() };
        let fits = self.arguments_match(attempt, terms, root, &mut bound)
            && (!is_float || floats::are_standard(self.editor))
            && rule.test.is_none_or(|test| self.constants_pass(test, &bound));
        if !fits {
            return None;
        }
        let outcome = self.build(rule.result, root.ty(), &bound)?;
        match outcome {
            Outcome::Same(value) if is_float && !decorations::can_give_way(self.editor, attempt.root, value) => None,
            _ => Some(outcome),
        }
    }

    fn constants_pass(&self, test: ComponentTest, bound: &Bound) -> bool {
        let [first, second] = TESTED.map(|name| Value::of_constant(self.editor, bound[name]));
        first.is_some_and(|first| passes(test, &first, second.as_ref()))
    }

    fn arguments_match(&self, attempt: Attempt, terms: &[Term], inst: InstRef<'_>, bound: &mut Bound) -> bool {
        let ids = arguments(inst);
        let before = *bound;
        let mut all_match = |ids: &[Id]| {
            // A failed order of the operands may have bound some names.
            *bound = before;
            terms.iter().zip(ids).all(|(&term, &id)| self.matches(attempt, term, id, bound))
        };
        if ids.len() != terms.len() {
            return false;
        }
        let is_match =
            all_match(ids) || matches!(*ids, [left, right] if is_commutative(inst.op()) && all_match(&[right, left]));
        let needed_flags = attempt.rule.fast_math_flags;
        is_match
            && (needed_flags == FPFastMathMode::None
                || self.floats.fast_math_flags(self.editor, inst).contains(needed_flags))
    }

    #[inline]
    fn matches(&self, attempt: Attempt, term: Term, id: Id, bound: &mut Bound) -> bool {
        match term {
            Term::Any(name) => {
                let earlier = std::mem::replace(&mut bound[name], id);
                earlier == Id::NONE || earlier == id
            }
            Term::Apply(operation, terms) => self.editor.def(id).is_some_and(|def| {
                let is_it = match operation {
                    Operation::Core(op) => def.op() == op,
                    _ => def.op() == Op::ExtInst && Operation::of(def) == Some(operation),
                };
                is_it && self.arguments_match(attempt, terms, def, bound) && attempt.can_cover(self.editor, id)
            }),
            _ if !fold::is_constant(self.editor, id) => false,
            Term::Constant(name) => self.matches(attempt, Term::Any(name), id, bound),
            // The usual case, which needs no `Value`.
            Term::Number(_) if let Some(Constant::Scalar(bits)) = self.editor.constant(id) => {
                Shape::of(self.editor, self.editor.type_of(id)).and_then(|shape| literal_bits(term, shape.scalar))
                    == Some(bits)
            }
            Term::Number(_) | Term::Bool(_) => Value::of_constant(self.editor, id).is_some_and(|value| {
                let wanted = literal_bits(term, value.shape().scalar);
                wanted.is_some() && value.components().all(|component| component == wanted)
            }),
        }
    }

    /// What an instruction of the type `ty` becomes by the result of a rule.
    fn build(&mut self, result: Term, ty: Id, bound: &Bound) -> Option<Outcome> {
        let width_of = |editor: &Editor, id| editor.component_count(editor.type_of(id));
        let (operation, terms) = match result {
            Term::Any(name) | Term::Constant(name) => {
                let value = bound[name];
                if self.editor.type_of(value) == ty {
                    return Some(Outcome::Same(value));
                }
                // An integer operand may differ from the result in signedness.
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
        // The constants of the result get the type of its first named operand, a select's condition aside.
        let mut operands = terms.iter().skip(is_select.into()).filter_map(named);
        let operand_type = operands.clone().next().map_or(ty, |first| self.editor.type_of(first));
        // A scalar condition can choose between vectors, and nothing else mixes the two.
        if operands.any(|id| width_of(self.editor, id) != self.editor.component_count(ty)) {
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
        // Regrouping must not make an infinity or a NaN of constants.
        let is_finite = |bits: Option<u64>| {
            bits.is_some_and(|bits| !floats::is_float(shape) || shape.scalar.to_f64(bits).is_some_and(f64::is_finite))
        };
        value.filter(|value| value.shape() == shape && value.components().all(is_finite))
    }
}
