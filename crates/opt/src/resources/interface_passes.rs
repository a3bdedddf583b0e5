//! The passes that change what one stage hands to the next.

use spirv_kit_grammar::ExecutionModel;

use super::{LiveInputs, components, live_inputs, varyings};
use crate::prelude::*;

passes! {
    title: "Interfaces between stages",
    with_unknown: Refuses,

    /// Note in an OpString the list that --eliminate-dead-output-stores takes.
    fn analyze_live_input() {
        flag: "--analyze-live-input",
        traits: CHANGES_RESULTS,
        run: live_inputs::note,
    }

    /// Cut the unread end off each vertex input.
    fn eliminate_dead_input_components() {
        flag: "--eliminate-dead-input-components",
        run: |cx| components::shorten(cx, StorageClass::Input, |stage| stage == ExecutionModel::Vertex),
    }

    /// Cut the unread end off each input, which the stage before must match.
    fn eliminate_dead_input_components_any_stage() {
        flag: "--eliminate-dead-input-components-any-stage",
        traits: CHANGES_RESULTS,
        run: |cx| components::shorten(cx, StorageClass::Input, |_| true),
    }

    /// Cut the unwritten end off each output, which the next stage must match.
    fn eliminate_dead_output_components() {
        flag: "--eliminate-dead-output-components",
        traits: CHANGES_RESULTS,
        run: |cx| components::shorten(cx, StorageClass::Output, |_| true),
    }

    /// Remove the stores to outputs that are not in the list.
    ///
    /// [`LiveInputs::of`] makes the list from the next stage.
    fn eliminate_dead_output_stores(live: LiveInputs) {
        flag: "--eliminate-dead-output-stores",
        argument: "LOCATION,BUILTIN,..." => LiveInputs::parse,
        traits: CHANGES_RESULTS,
        run: move |cx| live.remove_other_stores(cx),
    }

    /// Remove outputs that are never written, which the next stage must not declare.
    fn eliminate_dead_outputs() {
        flag: "--eliminate-dead-outputs",
        traits: CHANGES_RESULTS,
        run: components::remove_unused_outputs,
    }

    /// Make a variable of each element of an input or output array or matrix.
    fn interface_variable_scalar_replacement() {
        flag: "--interface-variable-scalar-replacement",
        traits: CHANGES_RESULTS,
        run: varyings::split,
    }
}
