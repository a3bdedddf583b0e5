//! Specialization constants, and the default values on which lengths and workgroup sizes depend.

use std::borrow::Cow;
use std::fmt;

use hashbrown::HashMap;
use spirv_kit_ir::grammar::{Decoration, Op};
use spirv_kit_ir::{Id, InstRef, Module, Section, Type};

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
            let (id, ty) = (inst.id(), Scalar::of(self.module, inst.ty())?);
            let default = match (ty.kind, ty.width) {
                (ScalarKind::Bool, _) => ScalarValue::Bool(bits != 0),
                (ScalarKind::Int, width) => ScalarValue::Int(signed(bits, width)),
                (ScalarKind::Uint, width) => ScalarValue::Uint(truncated(bits, width)),
                (ScalarKind::Float, 16) => ScalarValue::Float(half::f16::from_bits(bits as u16).into()),
                (ScalarKind::Float, 32) => ScalarValue::Float(f32::from_bits(bits as u32).into()),
                (ScalarKind::Float, 64) => ScalarValue::Float(f64::from_bits(bits)),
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

fn literal(inst: InstRef<'_>) -> u64 {
    u64::from(inst.word_at(1)) << 32 | u64::from(inst.word_at(0))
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

pub(crate) fn defaults(module: &Module) -> HashMap<Id, u64> {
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
    let (module, op) = (inst.module(), Op(inst.word_at(0) as u16));
    let value = |id: Id| values.get(&id).copied();
    if op == Op::CompositeExtract {
        let constituent = |composite: Id, &index: &u32| {
            let is_listed = |def: &InstRef<'_>| matches!(def.op(), Op::ConstantComposite | Op::SpecConstantComposite);
            module.def(composite).filter(is_listed).map(|def| def.id_at(index as usize))
        };
        return value(inst.words_from(2).iter().try_fold(inst.id_at(1), constituent)?);
    }
    let [_, first, second, third] = inst.ids();
    let width = width_of(module, module.type_of(first))?;
    let (a, b) = (value(first)?, second.present().map_or(Some(0), value)?);
    let (signed_a, signed_b) = (signed(a, width), signed(b, width));
    let shift = (b < u64::from(width.min(64))).then_some(b);
    Some(match op {
        Op::UConvert => a,
        Op::SConvert => signed_a as u64,
        Op::SNegate => a.wrapping_neg(),
        Op::Not | Op::LogicalNot => !a,
        Op::IAdd => a.wrapping_add(b),
        Op::ISub => a.wrapping_sub(b),
        Op::IMul => a.wrapping_mul(b),
        Op::UDiv => a.checked_div(b)?,
        Op::UMod => a.checked_rem(b)?,
        Op::SDiv => signed_a.checked_div(signed_b)? as u64,
        Op::SRem => signed_a.checked_rem(signed_b)? as u64,
        Op::SMod => match signed_a.checked_rem(signed_b)? {
            rest if rest != 0 && (rest < 0) != (signed_b < 0) => (rest + signed_b) as u64,
            rest => rest as u64,
        },
        Op::ShiftLeftLogical => a << shift?,
        Op::ShiftRightLogical => a >> shift?,
        Op::ShiftRightArithmetic => (signed_a >> shift?) as u64,
        Op::BitwiseAnd | Op::LogicalAnd => a & b,
        Op::BitwiseOr | Op::LogicalOr => a | b,
        Op::BitwiseXor => a ^ b,
        Op::IEqual | Op::LogicalEqual => (a == b).into(),
        Op::INotEqual | Op::LogicalNotEqual => (a != b).into(),
        Op::ULessThan => (a < b).into(),
        Op::ULessThanEqual => (a <= b).into(),
        Op::UGreaterThan => (a > b).into(),
        Op::UGreaterThanEqual => (a >= b).into(),
        Op::SLessThan => (signed_a < signed_b).into(),
        Op::SLessThanEqual => (signed_a <= signed_b).into(),
        Op::SGreaterThan => (signed_a > signed_b).into(),
        Op::SGreaterThanEqual => (signed_a >= signed_b).into(),
        Op::Select if a != 0 => b,
        Op::Select => value(third)?,
        _ => return None,
    })
}
