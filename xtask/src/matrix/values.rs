//! Each instruction that computes a value from values, with each type that it takes.
//!
//! The grammar gives the operands but not their types. So a few common types are tried in each usual pattern, and the
//! patterns that the validator accepts are then filled with all the types.

use spirv_kit::grammar::{ExtInstSet, GroupOperation, InstInfo, Op, OpClass, OperandKind, Quantifier, Scope};
use spirv_kit::ir::Id;

use super::shader::{Case, Scalar, Shader, Shape, Stage};

const FLOAT: Scalar = Scalar::Float(32);
const INT: Scalar = Scalar::Int(32);
const UINT: Scalar = Scalar::Uint(32);

const SCALARS: [Scalar; 10] = [
    FLOAT,
    INT,
    UINT,
    Scalar::Bool,
    Scalar::Float(16),
    Scalar::Float(64),
    Scalar::Int(16),
    Scalar::Uint(8),
    Scalar::Int(64),
    Scalar::Uint(64),
];

const fn matrix(rows: u32, columns: u32) -> Shape {
    Shape { scalar: FLOAT, rows, columns }
}

/// The types that find the patterns.
const PROBES: [Shape; 8] = [
    FLOAT.times(3),
    UINT.times(3),
    Scalar::Bool.times(3),
    matrix(3, 3),
    UINT.times(1),
    Scalar::Bool.times(1),
    FLOAT.times(2),
    FLOAT.times(4),
];

fn all_shapes() -> impl Iterator<Item = Shape> {
    let usual = SCALARS.into_iter().flat_map(|scalar| [scalar.times(1), scalar.times(3)]);
    usual.chain([
        FLOAT.times(2),
        FLOAT.times(4),
        UINT.times(2),
        UINT.times(4),
        matrix(2, 2),
        matrix(3, 3),
        matrix(4, 4),
        matrix(3, 2),
    ])
}

/// How a type follows from the one that a case is for.
#[derive(Clone, Copy, PartialEq)]
enum Relative {
    Same,
    Component,
    Column,
    Row,
    Transposed,
    /// The square matrix with it as each column.
    Square,
    /// As many components, of this type.
    Alike(Scalar),
    Fixed(Shape),
    /// A struct of two values: one of the type itself, and one of as many components of this type, or else another.
    Pair(Option<Scalar>),
}

const RESULTS: [Relative; 17] = [
    Relative::Same,
    Relative::Alike(Scalar::Bool),
    Relative::Component,
    Relative::Alike(INT),
    Relative::Alike(UINT),
    Relative::Alike(FLOAT),
    Relative::Alike(Scalar::Float(16)),
    Relative::Alike(Scalar::Uint(16)),
    Relative::Column,
    Relative::Row,
    Relative::Square,
    Relative::Pair(None),
    Relative::Pair(Some(INT)),
    Relative::Fixed(UINT.times(1)),
    Relative::Fixed(UINT.times(4)),
    Relative::Fixed(FLOAT.times(2)),
    Relative::Fixed(FLOAT.times(4)),
];

/// The types of the operands, from the first on. Those that a pattern leaves out are [`Relative::Same`].
const OPERANDS: [&[Relative]; 10] = [
    &[],
    &[Relative::Same, Relative::Component],
    &[Relative::Same, Relative::Same, Relative::Component],
    &[Relative::Same, Relative::Row],
    &[Relative::Column, Relative::Same],
    &[Relative::Alike(Scalar::Bool)],
    &[Relative::Same, Relative::Alike(INT)],
    &[Relative::Same, Relative::Fixed(UINT.times(1)), Relative::Fixed(UINT.times(1))],
    &[Relative::Same, Relative::Same, Relative::Fixed(UINT.times(1)), Relative::Fixed(UINT.times(1))],
    &[Relative::Same, Relative::Component, Relative::Fixed(UINT.times(1))],
];

impl Relative {
    fn shape(self, of: Shape) -> Shape {
        match self {
            Self::Same | Self::Pair(_) => of,
            Self::Component => of.scalar.times(1),
            Self::Column => of.scalar.times(of.rows),
            Self::Row => of.scalar.times(of.columns),
            Self::Transposed => Shape { rows: of.columns, columns: of.rows, ..of },
            Self::Square => Shape { columns: of.rows, ..of },
            Self::Alike(scalar) => scalar.times(of.rows),
            Self::Fixed(shape) => shape,
        }
    }

    fn declare(self, shader: &mut Shader, of: Shape) -> Id {
        let ty = shader.ty(self.shape(of));
        let Self::Pair(second) = self else { return ty };
        let second = second.map_or(ty, |scalar| shader.ty(scalar.times(of.rows)));
        shader.builder.struct_type(&[ty, second])
    }
}

/// A core instruction, or one of GLSL.std.450.
#[derive(Clone, Copy)]
pub(super) struct Instruction {
    info: &'static InstInfo,
    core: Option<Op>,
}

#[derive(Clone, Copy, PartialEq)]
struct Pattern {
    result: Relative,
    operands: &'static [Relative],
}

pub(super) fn instructions() -> Vec<Instruction> {
    use OpClass::{Arithmetic, Bit, Composite, Conversion, Derivative, NonUniform, RelationalAndLogical};
    let computes = |op: &Op| {
        matches!(op.class(), Arithmetic | Bit | Composite | Conversion | Derivative | NonUniform | RelationalAndLogical)
    };
    let core = Op::all().filter(computes).filter_map(|op| Some(Instruction { info: op.info()?, core: Some(op) }));
    core.chain(ExtInstSet::Glsl.insts().iter().map(|info| Instruction { info, core: None })).collect()
}

impl Instruction {
    pub(super) fn cases(self) -> Vec<Case> {
        let mut patterns = Vec::new();
        for probe in PROBES {
            // Only the first result that fits, since a conversion would take any.
            let pattern = |operands| RESULTS.into_iter().map(move |result| Pattern { result, operands });
            let mut candidates = OPERANDS.into_iter().filter(|types| self.can_tell(types)).flat_map(pattern);
            if !patterns.iter().any(|&known| self.case(known, probe, GroupOperation::Reduce).is_some()) {
                patterns
                    .extend(candidates.find(|&pattern| self.case(pattern, probe, GroupOperation::Reduce).is_some()));
            }
        }
        if self.core == Some(Op::Transpose) {
            patterns = vec![Pattern { result: Relative::Transposed, operands: &[] }];
        }
        let has_group_operation =
            self.info.operands().iter().any(|operand| operand.kind == OperandKind::GroupOperation);
        let operations = [GroupOperation::Reduce, GroupOperation::InclusiveScan, GroupOperation::ExclusiveScan];
        let operations = &operations[..if has_group_operation { 3 } else { 1 }];
        let first_valid = |shape, operation| patterns.iter().find_map(|&pattern| self.case(pattern, shape, operation));
        let has_values = self.required_operands().any(|kind| kind == OperandKind::IdRef);
        all_shapes()
            .take(if has_values { usize::MAX } else { 1 })
            .flat_map(|shape| operations.iter().filter_map(move |&operation| first_valid(shape, operation)))
            .collect()
    }

    fn required_operands(self) -> impl Iterator<Item = OperandKind> {
        let required = self.info.operands().iter().filter(|operand| operand.quantifier == Quantifier::One);
        required
            .map(|operand| operand.kind)
            .filter(|&kind| !matches!(kind, OperandKind::IdResult | OperandKind::IdResultType))
    }

    /// Whether it has enough operands for the pattern to differ from the first.
    fn can_tell(self, types: &[Relative]) -> bool {
        let count = self.required_operands().filter(|&kind| kind == OperandKind::IdRef).count();
        types.is_empty() || types.iter().take(count).any(|&ty| ty != Relative::Same)
    }

    fn case(self, pattern: Pattern, shape: Shape, operation: GroupOperation) -> Option<Case> {
        let is_for_groups = self.core.is_some_and(|op| op.class() == OpClass::NonUniform);
        let mut shader = Shader::new(if is_for_groups { Stage::Compute } else { Stage::Fragment });
        let mut name = format!("{} {shape}", self.info.name());
        let mut words = Vec::new();
        if self.core.is_none() {
            words.extend([shader.builder.import(ExtInstSet::Glsl).0, self.info.opcode()]);
        }
        let mut types = pattern.operands.iter().copied();
        for kind in self.required_operands() {
            words.push(match kind {
                OperandKind::IdScope => shader.builder.constant_of(Scope::Subgroup.0).0,
                OperandKind::GroupOperation => {
                    name += &format!(" {operation}");
                    operation.0
                }
                OperandKind::IdRef => match types.next().unwrap_or(Relative::Same) {
                    // The index of an invocation has to be a constant.
                    Relative::Fixed(_) if is_for_groups => shader.builder.constant_of(1_u32).0,
                    relative => shader.value(relative.shape(shape)).0,
                },
                _ => return None,
            });
        }
        let result = pattern.result.declare(&mut shader, shape);
        shader.finish(name, self.core.unwrap_or(Op::ExtInst), Some(result), &words)
    }
}
