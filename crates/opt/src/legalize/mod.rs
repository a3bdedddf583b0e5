//! Legalization: repairs what HLSL compilers leave illegal on purpose.

pub(crate) mod after_pass;
mod arguments;
mod arrays;
mod candidates;
mod choices;
mod interpolants;
mod non_uniform;
pub(crate) mod passes;

pub(crate) use self::arguments::pass_whole_variables;
pub(crate) use self::arrays::flatten_resource_arrays;
pub(crate) use self::choices::resolve_choices;
pub(crate) use self::interpolants::fix_interpolants;
use crate::analysis::{memory, traits};
use crate::prelude::*;
use crate::{ErrorKind, dead, locals};

/// If `choice` is a select, makes the condition among the `operands` of its copy fit that copy's type `ty`.
fn fit_condition(editor: &mut Editor, choice: Inst, operands: &mut [Id], ty: Id) {
    if let Some(select) = editor.inst(choice).view::<view::Select>() {
        operands[view::Select::CONDITION] =
            crate::flow::select_condition(editor, At::Before(choice), select.condition, ty);
    }
}

/// When an interface is trimmed.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Moment {
    BeforeOptimizing,
    /// An output whose stores have gone, since they stored undefined values, may still be declared by the next stage.
    AfterOptimizing,
}

/// Lists in each entry point only the variables that it uses. DXC lists those of all entry points in each.
pub(crate) fn trim_interfaces(cx: &mut Context<'_>, moment: Moment) {
    let preserves_interface = cx.options().preserve_interface;
    let preserves_bindings = cx.options().preserve_bindings;
    dead::trim_interfaces(cx, |editor, id| {
        let is_bound = editor.has_decoration(id, Decoration::Binding);
        let is_output = editor.pointer_class(id) == Some(StorageClass::Output);
        let was_written = is_output && moment == Moment::AfterOptimizing && can_be_matched(editor, id);
        !(was_written
            || preserves_interface
            || preserves_bindings && is_bound
            || memory::acts_by_being_listed(editor, id))
    });
}

/// Whether an output has a location or is a built-in. glslang gives neither to an empty struct, which is valid only once
/// it has gone.
fn can_be_matched(editor: &Editor, output: Id) -> bool {
    let is_placed =
        |id| editor.decorations(id).any(|it| matches!(it.decoration, Decoration::Location | Decoration::BuiltIn));
    let held = editor.pointee(editor.type_of(output));
    is_placed(output) || held.is_some_and(|held| traits::type_holds(editor, held, |ty, _| is_placed(ty)))
}

/// Whether a local or private variable still holds an image, a sampler or a logical pointer.
pub(crate) fn has_illegal_variable(module: &Module) -> bool {
    let is_handle = |_, found: Type<'_>| match found {
        Type::Image(_) | Type::Sampler | Type::SampledImage { .. } => true,
        Type::Pointer { class, .. } => class != StorageClass::PhysicalStorageBuffer,
        _ => false,
    };
    module.insts().filter_map(InstRef::view::<view::Variable>).any(|variable| {
        matches!(variable.storage_class, StorageClass::Function | StorageClass::Private)
            && module.pointee(variable.inst.ty()).is_some_and(|held| traits::type_holds(module, held, is_handle))
    })
}

/// Gives every pointer the storage class and the type that follow from its variable.
pub(crate) fn fix_storage_classes(cx: &mut Context<'_>) -> Result {
    let editor = &mut cx.editor;
    let growth = &mut cx.growth;
    let variables: Vec<Id> = editor.insts().filter(|inst| inst.op() == Op::Variable).map(InstRef::id).collect();
    for variable in variables {
        locals::retype_derived(editor, variable);
    }
    // A pointer whose type has changed may now lead to the same data in another layout.
    let mismatches = editor.section(Section::Functions).filter_map(|inst| {
        let access = inst.view::<view::Access>()?;
        let held = editor.pointee_of(access.pointer)?;
        let (from, to) = match access.stored {
            Some(stored) => (editor.type_of(stored), held),
            None => (held, inst.ty()),
        };
        (from != to).then_some((inst.handle(), from, to))
    });
    for (access, from, to) in mismatches.collect::<Vec<_>>() {
        let size = locals::conversion_size(editor, from, to, growth.left());
        size.and_then(|size| growth.take(size)).ok_or_else(|| {
            Error::new(
                ErrorKind::Limit,
                "converting between layouts, element by element, would add too many instructions",
            )
        })?;
        locals::match_pointee(editor, access);
    }
    Ok(())
}
