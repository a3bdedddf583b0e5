//! Whether a float operation may be evaluated under the module's modes, and which fast-math flags hold for it.

use spirv_kit_eval::{Operation, Scalar, Shape, Value};
use spirv_kit_grammar::{ExecutionMode, FPFastMathMode};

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
    let needs_other_mode = has_floats && !only_moves_bits && !are_standard(editor);
    if needs_other_mode || decorations::changes_meaning(editor, inst.id()) {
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
    /// The fast-math flags that every entry point grants for a float type.
    defaults: SmallVec<[(Id, FPFastMathMode); 2]>,
}

impl FloatRules {
    pub(crate) fn new(module: &Module, options: &Options) -> Self {
        let has = |capability| module.features().has_capability(capability);
        // An exported function runs under the modes of entry points that we cannot see.
        let has_defaults = has(Capability::FloatControls2) && !has(Capability::Linkage);
        let defaults = if has_defaults { common_defaults(module) } else { SmallVec::new() };
        let by_option = match options.fast_math {
            false => FPFastMathMode::None,
            true if has(Capability::SignedZeroInfNanPreserve) => EVERYTHING.without(IGNORING_SPECIAL_VALUES),
            true => EVERYTHING,
        };
        Self { by_option, defaults }
    }

    /// A quick test that fails only if `inst` has no [fast-math flags](Self::fast_math_flags).
    #[inline]
    pub(crate) fn may_have_fast_math_flags(&self, editor: &Editor, inst: InstRef<'_>) -> bool {
        self.by_option != FPFastMathMode::None
            || !self.defaults.is_empty()
            || editor.annotations(inst.id()).next().is_some()
    }

    /// The fast-math flags that hold for an instruction.
    pub(crate) fn fast_math_flags(&self, editor: &Editor, inst: InstRef<'_>) -> FPFastMathMode {
        // The first argument has the float type even where the result is a Boolean.
        let first_argument = crate::simplify::fold::arguments(inst).first().copied().unwrap_or_default();
        let scalar = editor.component_type(editor.type_of(first_argument));
        let default = || self.defaults.iter().find(|&&(ty, _)| ty == scalar).map(|&(_, mask)| mask);
        match editor.decoration_value(inst.id(), Decoration::FPFastMathMode).map(FPFastMathMode).or_else(default) {
            _ if editor.has_decoration(inst.id(), Decoration::NoContraction) => FPFastMathMode::None,
            Some(mask) if mask.contains(FPFastMathMode::Fast) => EVERYTHING,
            Some(mask) => mask,
            None => self.by_option,
        }
    }
}

/// For each float type that all entry points give an `FPFastMathDefault`, the flags that they agree on.
fn common_defaults(module: &Module) -> SmallVec<[(Id, FPFastMathMode); 2]> {
    let mut defaults = SmallVec::new();
    let entry_points = module.entry_points().map(|entry| entry.entry_point).collect::<Set<_>>().len();
    // How many entry points have stated flags for a type, and the flags that all of those have.
    let mut stated = Map::<Id, (usize, u32)>::default();
    let modes = module.views::<view::AnyExecutionMode>(Section::ExecutionModes);
    for mode in modes.filter(|found| found.mode == ExecutionMode::FPFastMathDefault) {
        let &[ty, flags] = Id::slice(mode.parameters) else { continue };
        let (count, common) = stated.entry(ty).or_insert((0, u32::MAX));
        *count += 1;
        *common &= module.u32_value(flags).unwrap_or(0);
        if *count == entry_points {
            defaults.push((ty, FPFastMathMode(*common)));
        }
    }
    defaults
}
