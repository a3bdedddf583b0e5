//! Specialization constants, and the default values on which lengths and workgroup sizes depend.

use std::borrow::Cow;
use std::fmt;

use hashbrown::HashMap;
use spirv_kit_eval as eval;
use spirv_kit_ir::grammar::{Decoration, Op};
use spirv_kit_ir::{Id, InstRef, Module, Section, Type, view, view_family};

use crate::{Reflection, Scalar, ScalarKind};

/// A constant that the host can set.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct SpecConstant<'m> {
    /// The constant's result id.
    pub id: Id,
    /// The number by which the host sets it.
    pub spec_id: u32,
    /// Its name.
    pub name: Option<Cow<'m, str>>,
    /// Its type.
    pub ty: Scalar,
    /// Its value unless the host sets it.
    pub default: ScalarValue,
}

/// The value of a scalar.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub enum ScalarValue {
    /// A Boolean.
    Bool(bool),
    /// A signed integer.
    Int(i64),
    /// An unsigned integer.
    Uint(u64),
    /// An IEEE 754 number of any width, exactly.
    Float(f64),
    /// The bits of a float in another encoding.
    Bits(u64),
}

impl fmt::Display for ScalarValue {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        match *self {
            Self::Bool(value) => value.fmt(formatter),
            Self::Int(value) => value.fmt(formatter),
            Self::Uint(value) => value.fmt(formatter),
            Self::Float(value) if f64::from(value as f32) == value => write!(formatter, "{:?}", value as f32),
            Self::Float(value) => write!(formatter, "{value:?}"),
            Self::Bits(bits) => write!(formatter, "{bits:#x}"),
        }
    }
}

impl<'m> Reflection<'m> {
    /// The constants that have a `SpecId`, in the module's order.
    pub fn spec_constants(&self) -> impl Iterator<Item = SpecConstant<'m>> {
        self.module.section(Section::Globals).filter_map(|inst| {
            let bits = match inst.op() {
                Op::SpecConstant => literal(inst),
                Op::SpecConstantTrue => 1,
                Op::SpecConstantFalse => 0,
                _ => return None,
            };
            let id = inst.id();
            let ty = Scalar::of(self.module, inst.ty())?;
            let default = match (ty.kind, ty.width) {
                (ScalarKind::Bool, _) => ScalarValue::Bool(bits != 0),
                (ScalarKind::Int, width) => ScalarValue::Int(signed(bits, width)),
                (ScalarKind::Uint, width) => ScalarValue::Uint(truncated(bits, width)),
                (ScalarKind::Float, 16 | 32 | 64) => {
                    ScalarValue::Float(eval::Scalar::of(self.module, inst.ty())?.to_f64(bits)?)
                }
                _ => ScalarValue::Bits(bits),
            };
            Some(SpecConstant {
                id,
                spec_id: self.decoration(id, Decoration::SpecId)?,
                name: self.name(id),
                ty,
                default,
            })
        })
    }
}

view_family! {
    struct Number<'m> { value: &'m [u32] }
    view::Constant | view::SpecConstant => { value },
}

view_family! {
    pub(crate) struct Composite<'m> { constituents: &'m [Id] }
    view::ConstantComposite | view::SpecConstantComposite => { constituents },
}

view_family! {
    pub(crate) struct Replicated<'m> { value: Id }
    view::ConstantCompositeReplicateEXT | view::SpecConstantCompositeReplicateEXT => { value },
}

/// A literal has its low word first.
fn literal(inst: InstRef<'_>) -> u64 {
    let words = inst.fields::<Number>().value;
    words.iter().take(2).rev().fold(0, |bits, &word| bits << 32 | u64::from(word))
}

fn truncated(bits: u64, width: u32) -> u64 {
    bits & u64::MAX >> (64 - width.clamp(1, 64))
}

fn signed(bits: u64, width: u32) -> i64 {
    let spare = 64 - width.clamp(1, 64);
    (bits << spare) as i64 >> spare
}

/// The width of a scalar integer or Boolean type.
fn width_of(module: &Module, ty: Id) -> Option<u32> {
    match module.ty(ty) {
        Type::Int { width, .. } => Some(width),
        Type::Bool => Some(1),
        _ => None,
    }
}

/// The value of each scalar integer or Boolean constant of a module, when nothing is specialized.
#[derive(Clone, Debug)]
pub struct DefaultValues(HashMap<Id, u64>);

impl DefaultValues {
    /// Evaluates the module's constants.
    pub fn new(module: &Module) -> Self {
        Self(defaults(module))
    }

    /// The bits of a constant, zero-extended, unless they are undefined or it is no such constant.
    pub fn get(&self, constant: Id) -> Option<u64> {
        self.0.get(&constant).copied()
    }
}

fn defaults(module: &Module) -> HashMap<Id, u64> {
    let mut values = HashMap::new();
    for inst in module.section(Section::Globals) {
        let bits = match inst.op() {
            Op::Constant | Op::SpecConstant => Some(literal(inst)),
            Op::ConstantTrue | Op::SpecConstantTrue => Some(1),
            Op::ConstantFalse | Op::SpecConstantFalse | Op::ConstantNull => Some(0),
            Op::SpecConstantOp => compute(inst, &values),
            _ => continue,
        };
        values.extend(bits.zip(width_of(module, inst.ty())).map(|(bits, width)| (inst.id(), truncated(bits, width))));
    }
    values
}

/// The result of an `OpSpecConstantOp` on scalars, unless it is undefined.
fn compute(inst: InstRef<'_>, values: &HashMap<Id, u64>) -> Option<u64> {
    let module = inst.module();
    let view::SpecConstantOp { opcode: op, operands, .. } = inst.view()?;
    let value = |id: Id| values.get(&id).copied();
    if op == Op::CompositeExtract {
        let (&composite, indexes) = operands.split_first()?;
        let constituent = |composite: Id, &index: &u32| {
            module.def_as::<Composite>(composite)?.constituents.get(index as usize).copied()
        };
        return value(indexes.iter().try_fold(Id(composite), constituent)?);
    }
    let shape = |ty| eval::Scalar::of(module, ty).map(eval::Shape::scalar);
    let operand = |&id: &Id| Some(eval::Value::new(shape(module.type_of(id))?, [value(id)]));
    let operands: Vec<_> = Id::slice(operands).iter().map(operand).collect::<Option<_>>()?;
    eval::evaluate(eval::Operation::Core(op), shape(inst.ty())?, &Vec::from_iter(&operands))?.component(0)
}
