//! Chooses the specialization constants that cannot be overrides, and gives them their values.
//!
//! An override can be the length of a workgroup variable, and of no other array. So whatever another length depends on
//! is fixed, as is what the host has fixed, and what WGSL has no type or literal for.

use spirv_kit_eval::{Operation, Shape, Value, evaluate};
use spirv_kit_grammar::{Decoration, Op, StorageClass};
use spirv_kit_ir::{Id, InstRef, Module, Section, Type, view};

use super::WgslOptions;
use crate::collections::{HashMap, HashSet};
use crate::error::Result;
use crate::options::values::bad_operand;

/// The bits of each scalar specialization constant, and of each result of some, that is no longer open.
pub(super) fn fixed_values(module: &Module, options: &WgslOptions) -> Result<HashMap<Id, u64>> {
    let constants = Vec::from_iter(module.section(Section::Globals).filter(|inst| is_specialized(inst.op())));
    if constants.is_empty() {
        return Ok(HashMap::default());
    }
    let mut must_fix = fixed_lengths(module);
    for &constant in constants.iter().rev() {
        if must_fix.contains(&constant.id()) {
            must_fix.extend(sources(constant));
        }
    }
    let given = given_values(module, options);
    let mut values = Values { module, known: HashMap::default() };
    for inst in constants {
        let Some(shape) = Shape::of(module, inst.ty()) else { continue };
        let value = match default_bits(inst) {
            Some(default) => {
                let ty = module.ty(inst.ty());
                let given = given.get(&inst.id()).map(|text| parse(text, ty)).transpose()?;
                let is_fixed = must_fix.contains(&inst.id()) || !can_override(ty, default);
                given.or(is_fixed.then_some(default)).map(|bits| Value::new(shape, [Some(bits)]))
            }
            None => values.compute(inst, shape),
        };
        values.known.extend(value.map(|value| (inst.id(), value)));
    }
    let scalars = values.known.into_iter().filter(|(_, value)| value.components().len() == 1);
    Ok(scalars.filter_map(|(id, value)| Some((id, value.component(0)?))).collect())
}

fn is_specialized(op: Op) -> bool {
    matches!(
        op,
        Op::SpecConstant
            | Op::SpecConstantTrue
            | Op::SpecConstantFalse
            | Op::SpecConstantComposite
            | Op::SpecConstantOp
    )
}

/// The constants that one is computed from.
fn sources(constant: InstRef<'_>) -> impl Iterator<Item = Id> {
    let operands = constant.operands().iter().zip(constant.operand_kinds());
    operands.filter(|(_, kind)| kind.is_id()).map(|(&word, _)| Id(word))
}

/// The lengths of the arrays that are more than the type of a workgroup variable.
fn fixed_lengths(module: &Module) -> HashSet<Id> {
    let open_length = |ty: Id| match module.ty(ty) {
        Type::Array { length, .. } if is_specialized(module.op_of(length)) => Some(length),
        _ => None,
    };
    let mut lengths = HashSet::default();
    if !module.section(Section::Globals).any(|inst| open_length(inst.id()).is_some()) {
        return lengths;
    }
    for inst in module.insts() {
        lengths.extend(open_length(inst.ty()));
        if inst.op().is_type() && module.storage_class(inst.id()) != Some(StorageClass::Workgroup) {
            lengths.extend(sources(inst).filter_map(open_length));
        }
    }
    lengths
}

/// The host's text for each constant that it has fixed.
fn given_values<'o>(module: &Module, options: &'o WgslOptions) -> HashMap<Id, &'o str> {
    let by_spec_id: HashMap<u32, &str> = options.constants.iter().map(|given| (given.id, &*given.value)).collect();
    let decorations = module.views::<view::AnyDecorate<'_>>(Section::Annotations);
    decorations
        .filter(|decorate| decorate.decoration == Decoration::SpecId)
        .filter_map(|decorate| Some((decorate.target, *by_spec_id.get(decorate.parameters.first()?)?)))
        .collect()
}

fn default_bits(inst: InstRef<'_>) -> Option<u64> {
    match inst.op() {
        Op::SpecConstantTrue => Some(1),
        Op::SpecConstantFalse => Some(0),
        Op::SpecConstant => {
            Some(inst.operands().iter().take(2).rev().fold(0, |bits, &word| bits << 32 | u64::from(word)))
        }
        _ => None,
    }
}

fn can_override(ty: Type<'_>, default: u64) -> bool {
    match ty {
        Type::Bool | Type::Int { width: 32, .. } => true,
        Type::Float { width: 32, .. } => f32::from_bits(default as u32).is_finite(),
        Type::Float { width: 16, encoding: None, .. } => half::f16::from_bits(default as u16).is_finite(),
        _ => false,
    }
}

fn parse(text: &str, ty: Type<'_>) -> Result<u64> {
    let (bits, expected) = match ty {
        Type::Bool => {
            (["false", "true", "0", "1"].iter().position(|&word| word == text).map(|at| at as u64 % 2), "true or false")
        }
        Type::Float { width: 16, .. } => {
            (text.parse().ok().map(|value| half::f16::from_f64(value).to_bits().into()), "a number")
        }
        Type::Float { .. } => (text.parse::<f32>().ok().map(|value| value.to_bits().into()), "a number"),
        Type::Int { signed: true, .. } => (text.parse::<i32>().ok().map(|value| value as u64), "a 32-bit integer"),
        _ => (text.parse::<u32>().ok().map(u64::from), "an unsigned 32-bit integer"),
    };
    bits.ok_or_else(|| bad_operand(text, expected))
}

struct Values<'m> {
    module: &'m Module,
    known: HashMap<Id, Value>,
}

impl Values<'_> {
    fn get(&self, id: Id) -> Option<Value> {
        self.known.get(&id).cloned().or_else(|| Value::of_constant(self.module, id))
    }

    /// The components of some constants, one after another.
    fn components(&self, ids: &[u32]) -> Option<Vec<Option<u64>>> {
        let values = ids.iter().map(|&id| self.get(Id(id))).collect::<Option<Vec<Value>>>()?;
        Some(values.iter().flat_map(Value::components).collect())
    }

    /// The value of a composite or an operation, if all that it depends on is fixed.
    fn compute(&self, inst: InstRef<'_>, shape: Shape) -> Option<Value> {
        let Some(view::SpecConstantOp { opcode, operands, .. }) = inst.view() else {
            return Some(Value::new(shape, self.components(inst.operands())?));
        };
        match (opcode, operands) {
            (Op::CompositeExtract, &[composite, ref indexes @ ..]) => self.extract(Id(composite), indexes, shape),
            (Op::VectorShuffle, &[first, second, ref picked @ ..]) => {
                let both = self.components(&[first, second])?;
                Some(Value::new(shape, picked.iter().map(|&index| *both.get(index as usize)?)))
            }
            (Op::CompositeInsert, &[object, vector, index]) => {
                let mut components = self.components(&[vector])?;
                *components.get_mut(index as usize)? = self.get(Id(object))?.component(0);
                matches!(self.module.ty(inst.ty()), Type::Vector { .. }).then(|| Value::new(shape, components))
            }
            _ => {
                let values = operands.iter().map(|&id| self.get(Id(id))).collect::<Option<Vec<Value>>>()?;
                evaluate(Operation::Core(opcode), shape, &Vec::from_iter(&values))
            }
        }
    }

    fn extract(&self, mut composite: Id, indexes: &[u32], shape: Shape) -> Option<Value> {
        for &index in indexes {
            let def = self.module.def(composite)?;
            if !matches!(def.op(), Op::ConstantComposite | Op::SpecConstantComposite) {
                let is_vector = matches!(self.module.ty(def.ty()), Type::Vector { .. });
                let vector = self.get(composite).filter(|_| is_vector)?;
                return Some(Value::new(shape, [vector.component(index as usize)]));
            }
            composite = Id(*def.operands().get(index as usize)?);
        }
        self.get(composite)
    }
}
