//! Variables that matter although no instruction has them as an operand.

use spirv_kit_grammar::BuiltIn;

use crate::analysis::traits;
use crate::prelude::*;

/// Whether an instruction of SPV_NV_ray_tracing may name this payload or callable data by its location.
pub(crate) fn is_named_by_location(editor: &Editor, variable: Id) -> bool {
    use StorageClass as Class;
    let is_passed_on = matches!(
        editor.pointer_class(variable),
        Some(
            Class::RayPayloadKHR
                | Class::IncomingRayPayloadKHR
                | Class::CallableDataKHR
                | Class::IncomingCallableDataKHR
        )
    );
    is_passed_on
        && editor.features().has_capability(Capability::RayTracingNV)
        && editor.has_decoration(variable, Decoration::Location)
}

/// The next stage may declare an output, some inputs make a fragment shader run for each sample, and a passthrough
/// geometry shader copies its inputs without any code.
pub(crate) fn is_seen_unused(editor: &Editor, variable: Id, class: StorageClass) -> bool {
    let built_in = editor.decoration_value(variable, Decoration::BuiltIn).map(BuiltIn);
    match class {
        StorageClass::Input => {
            let block = editor.pointee_of(variable).map(|ty| traits::innermost_element(editor, ty));
            let mut decorations = [variable].into_iter().chain(block).flat_map(|id| editor.decorations(id));
            decorations.any(|found| matches!(found.decoration, Decoration::Sample | Decoration::PassthroughNV))
                || matches!(built_in, Some(BuiltIn::SampleId | BuiltIn::SamplePosition))
        }
        _ => class == StorageClass::Output,
    }
}

/// Whether listing a variable in an entry point has an effect, although no instruction names the variable.
pub(crate) fn acts_by_being_listed(editor: &Editor, id: Id) -> bool {
    let Some(variable) = editor.def_as::<view::Variable>(id) else { return false };
    match variable.storage_class {
        StorageClass::Input => is_seen_unused(editor, id, variable.storage_class),
        StorageClass::Output => variable.initializer.is_some() || editor.has_decoration(id, Decoration::XfbBuffer),
        _ => editor.is_pinned(id) || is_named_by_location(editor, id),
    }
}
