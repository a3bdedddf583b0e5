//! Mends what HLSL compilers leave illegal on purpose.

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

/// Before SPIR-V 1.4, a select of vectors needs a condition for each component.
fn condition_for(editor: &mut Editor, at: At, condition: Id, ty: Id) -> Id {
    match editor.ty(ty) {
        Type::Vector { count, .. } if editor.version() < Version::V1_4 => {
            let conditions = editor.vector_type(editor.type_of(condition), count);
            editor.add_value(at, Op::CompositeConstruct, conditions, vec![condition; count as usize])
        }
        _ => condition,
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
        let is_output = editor.storage_class(editor.type_of(id)) == Some(StorageClass::Output);
        let was_written = is_output && moment == Moment::AfterOptimizing;
        !(was_written
            || preserves_interface
            || preserves_bindings && is_bound
            || memory::acts_by_being_listed(editor, id))
    });
}

/// Whether a local or private variable still holds an image, a sampler or a logical pointer.
pub(crate) fn has_illegal_variable(module: &Module) -> bool {
    let is_handle = |_, found: Type<'_>| match found {
        Type::Image(_) | Type::Sampler | Type::SampledImage { .. } => true,
        Type::Pointer { class, .. } => class != StorageClass::PhysicalStorageBuffer,
        _ => false,
    };
    module.insts().filter_map(InstRef::view::<view::Variable<'_>>).any(|variable| {
        matches!(variable.storage_class, StorageClass::Function | StorageClass::Private)
            && module.pointee(variable.inst.ty()).is_some_and(|held| traits::type_holds(module, held, is_handle))
    })
}

pub(crate) fn fix_storage_classes(cx: &mut Context<'_>) -> Result {
    let (editor, growth) = (&mut cx.editor, &mut cx.growth);
    let variables: Vec<Id> = editor.insts().filter(|inst| inst.op() == Op::Variable).map(InstRef::id).collect();
    variables.into_iter().for_each(|variable| locals::retype_derived(editor, variable));
    // A pointer whose type has changed may now lead to the same data in another layout.
    let mismatches = editor.section(Section::Functions).filter_map(|inst| {
        let held = matches!(inst.op(), Op::Load | Op::Store).then(|| editor.pointee_of(inst.id_at(0)))??;
        let types = if inst.op() == Op::Load { [held, inst.ty()] } else { [editor.type_of(inst.id_at(1)), held] };
        (types[0] != types[1]).then_some((inst.handle(), types))
    });
    for (access, [from, to]) in mismatches.collect::<Vec<_>>() {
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
