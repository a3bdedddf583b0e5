//! Mends what HLSL compilers leave illegal on purpose.

mod arguments;
mod arrays;
mod handles;
mod interpolants;

pub(crate) use self::arguments::pass_whole_variables;
pub(crate) use self::arrays::flatten_resource_arrays;
pub(crate) use self::handles::resolve_handle_phis;
pub(crate) use self::interpolants::fix_interpolants;
use crate::locals;
use crate::prelude::*;

pub(crate) static PASSES: PassGroup = PassGroup {
    title: "Legalization",
    passes: &[
        PassInfo::new("--fix-func-call-param", "Pass a variable, not a pointer into one, to each call", |cx| {
            cx.each_function(pass_whole_variables)
        }),
        PassInfo::new(
            "--fix-storage-class",
            "Give each pointer the storage class and type of what it points into",
            |cx| {
                fix_storage_classes(cx);
                Ok(())
            },
        ),
        PassInfo::new("--interpolate-fixup", "Interpolate the input itself, not a value loaded from it", |cx| {
            cx.each_function(fix_interpolants)
        }),
        PassInfo::new(
            "--legalize-multidim-array",
            "Give arrays of arrays of resources one dimension",
            flatten_resource_arrays,
        ),
    ],
};

pub(crate) fn fix_storage_classes(editor: &mut Editor) {
    let variables: Vec<Id> = editor.insts().filter(|inst| inst.op() == Op::Variable).map(InstRef::id).collect();
    variables.into_iter().for_each(|variable| locals::retype_derived(editor, variable));
    // A pointer whose type has changed may now lead to the same data in another layout.
    let accesses = editor.section(Section::Functions).filter(|inst| match inst.op() {
        Op::Load => editor.pointee_of(inst.id_at(0)).is_some_and(|held| held != inst.ty()),
        Op::Store => editor.pointee_of(inst.id_at(0)).is_some_and(|held| held != editor.type_of(inst.id_at(1))),
        _ => false,
    });
    for access in accesses.map(Inst::from).collect::<Vec<_>>() {
        locals::match_pointee(editor, access);
    }
}
