//! Whether a float operation may be evaluated under the module's modes, and which fast-math flags hold for it.

use spirv_kit_eval::{Operation, Scalar, Shape, Value};

use super::decorations;
use crate::Options;
use crate::prelude::*;

/// The capabilities of the modes under which floats do not round to nearest, or must lose their subnormals.
///
/// The modes themselves are not read: an exported function runs under those of entry points that we cannot see.
const UNUSUAL_MODES: [Capability; 5] = [
    Capability::DenormFlushToZero,
    Capability::RoundingModeRTZ,
    Capability::RoundToInfinityINTEL,
    Capability::FloatingPointModeINTEL,
    Capability::FunctionFloatControlINTEL,
];

/// Whether floats round to nearest and may keep their subnormals, which is how `eval` computes.
pub(crate) fn are_standard(module: &Module) -> bool {
    !module.features().has_any_capability(&UNUSUAL_MODES)
}

/// Whether this decoration sets a float mode for the body of one function.
pub(crate) fn is_mode_of_function(decoration: Decoration) -> bool {
    use Decoration as D;
    matches!(decoration, D::FunctionRoundingModeINTEL | D::FunctionDenormModeINTEL | D::FunctionFloatingPointModeINTEL)
}

pub(crate) fn is_float(shape: Shape) -> bool {
    matches!(shape.scalar, Scalar::Float(_) | Scalar::Narrow(_))
}

/// What `inst` computes by `operation` from these operands, unless a mode or a decoration may make a device differ.
pub(crate) fn evaluate(editor: &Editor, inst: InstRef<'_>, operation: Operation, operands: &[Value]) -> Option<Value> {
    let shape = Shape::of(editor, inst.ty())?;
    let has_floats = is_float(shape) || operands.iter().any(|operand| is_float(operand.shape()));
    let only_moves_bits = matches!(operation, Operation::Core(Op::Bitcast | Op::Select));
    if has_floats && !only_moves_bits && !are_standard(editor) || decorations::changes_meaning(editor, inst.id()) {
        return None;
    }
    spirv_kit_eval::evaluate(operation, shape, &operands.iter().collect::<SmallVec<[_; 3]>>())
}

/// Everything that `Fast` stands for.
const EVERYTHING: FPFastMathMode = FPFastMathMode::NotNaN
    .union(FPFastMathMode::NotInf)
    .union(FPFastMathMode::NSZ)
    .union(FPFastMathMode::AllowRecip)
    .union(FPFastMathMode::AllowContract)
    .union(FPFastMathMode::AllowReassoc);

/// What `SignedZeroInfNanPreserve` forbids.
const IGNORING_SPECIAL_VALUES: FPFastMathMode =
    FPFastMathMode::NotNaN.union(FPFastMathMode::NotInf).union(FPFastMathMode::NSZ);

/// The fast-math flags that the module and the options give.
pub(crate) struct FloatRules {
    /// What `--fast-math` allows where the module is silent.
    by_option: FPFastMathMode,
    /// The liberties that every entry point grants for a float type.
    defaults: SmallVec<[(Id, FPFastMathMode); 2]>,
}

impl FloatRules {
    pub(crate) fn new(module: &Module, options: &Options) -> Self {
        let mut defaults = SmallVec::<[(Id, FPFastMathMode); 2]>::new();
        let has = |capability| module.features().has_capability(capability);
        // An exported function runs under the modes of entry points that we cannot see.
        if has(Capability::FloatControls2) && !has(Capability::Linkage) {
            let mut stated = Map::<Id, (usize, u32)>::default();
            let modes = module.views::<view::AnyExecutionMode<'_>>(Section::ExecutionModes);
            let entry_points = module.entry_points().map(|entry| entry.entry_point).collect::<Set<_>>().len();
            for mode in modes.filter(|found| found.mode == ExecutionMode::FPFastMathDefault) {
                let &[ty, mask] = Id::slice(mode.parameters) else { continue };
                let (count, common) = stated.entry(ty).or_insert((0, u32::MAX));
                (*count, *common) = (*count + 1, *common & module.u32_value(mask).unwrap_or(0));
                defaults.extend((*count == entry_points).then_some((ty, FPFastMathMode(*common))));
            }
        }
        let by_option = match options.fast_math {
            false => FPFastMathMode::None,
            true if has(Capability::SignedZeroInfNanPreserve) => EVERYTHING.without(IGNORING_SPECIAL_VALUES),
            true => EVERYTHING,
        };
        Self { by_option, defaults }
    }

    /// A quick test that fails only if there are no [`liberties`](Self::liberties).
    #[inline]
    pub(crate) fn may_have_liberties(&self, editor: &Editor, inst: InstRef<'_>) -> bool {
        self.by_option != FPFastMathMode::None
            || !self.defaults.is_empty()
            || editor.annotations(inst.id()).next().is_some()
    }

    /// The liberties that may be taken with an instruction.
    pub(crate) fn liberties(&self, editor: &Editor, inst: InstRef<'_>) -> FPFastMathMode {
        let (scalar, _) = editor.lanes(editor.type_of(inst.id_at(if inst.op() == Op::ExtInst { 2 } else { 0 })));
        let default = || self.defaults.iter().find(|&&(ty, _)| ty == scalar).map(|&(_, mask)| mask);
        match editor.decoration_value(inst.id(), Decoration::FPFastMathMode).map(FPFastMathMode).or_else(default) {
            _ if editor.has_decoration(inst.id(), Decoration::NoContraction) => FPFastMathMode::None,
            Some(mask) if mask.contains(FPFastMathMode::Fast) => EVERYTHING,
            Some(mask) => mask,
            None => self.by_option,
        }
    }
}
