//! The passes that give specialization constants their values.

use super::{SpecValues, constants, parse_values, specialize_and_optimize};
use crate::Pass;

passes! {
    title: "Specialization",
    with_unknown: Runs,

    /// Compute the specialization operations whose operands are fixed.
    fn fold_spec_const_op_composite() {
        flag: "--fold-spec-const-op-composite",
        with_unknown: DoesWhatItCan,
        run: |cx| {
            constants::fold(cx);
            Ok(())
        },
    }

    /// Fix each specialization constant at its default.
    fn freeze_spec_const() {
        flag: "--freeze-spec-const",
        traits: CHANGES_RESULTS | FIXES_SPEC_CONSTANTS,
        run: |cx| {
            constants::freeze(cx);
            Ok(())
        },
    }

    /// Set the defaults of specialization constants.
    fn set_spec_const_default_value(values: SpecValues) {
        flag: "--set-spec-const-default-value",
        argument: "\"ID:VALUE …\"" => parse_values,
        traits: CHANGES_RESULTS,
        run: move |cx| values.run(cx),
    }

    /// Fix all specialization constants, and remove what they rule out.
    ///
    /// Constants that `values` lacks are fixed at their defaults.
    fn specialize(values: SpecValues) {
        flag: "--specialize",
        argument: "\"ID:VALUE …\"" => parse_values,
        traits: CHANGES_RESULTS | FIXES_SPEC_CONSTANTS,
        run: move |cx| specialize_and_optimize(cx, &values),
    }

    /// Declare each constant once.
    fn unify_const() {
        flag: "--unify-const",
        with_unknown: DoesWhatItCan,
        run: |cx| {
            constants::unify(cx);
            Ok(())
        },
    }
}
