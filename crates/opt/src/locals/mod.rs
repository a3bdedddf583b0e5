//! Takes variables out of memory.

mod copies;
mod narrow;
pub(crate) mod passes;
mod private;
mod promote;
mod retype;
mod split;

pub(crate) use self::copies::{propagate_copies, share_tables};
pub(crate) use self::narrow::{DEFAULT_SHARE, is_large, narrow_loads};
pub(crate) use self::private::privates_to_locals;
pub(crate) use self::promote::{Handles, promote, promote_variables, promote_where_cheap};
pub(crate) use self::retype::{conversion_size, match_pointee, retype_derived};
pub(crate) use self::split::{Split, split};
use crate::prelude::*;

fn to_ssa(cx: &mut Context<'_>) -> Result {
    cx.each_function(|editor, function| {
        expand_copies(editor, function);
        promote(editor, function, Handles::Keep);
    })
}

fn forward(cx: &mut Context<'_>) -> Result {
    to_ssa(cx)?;
    crate::simplify::run(cx, crate::simplify::Parts::MEMORY)
}

/// Turns plain copies to and from local memory into loads and stores, which is all that the engines here follow.
pub(crate) fn expand_copies(editor: &mut Editor, function: Function) {
    let is_local = |pointer| editor.storage_class(editor.type_of(pointer)) == Some(StorageClass::Function);
    let copies = editor.function_insts(function).filter(|inst| inst.op() == Op::CopyMemory).filter(|inst| {
        let [target, source] = inst.ids();
        inst.operands().len() == 2
            && (is_local(target) || is_local(source))
            && editor.pointee_of(target) == editor.pointee_of(source)
    });
    for copy in copies.map(Inst::from).collect::<Vec<_>>() {
        let [target, source] = editor.inst(copy).ids();
        let Some(ty) = editor.pointee_of(source) else { continue };
        let value = editor.add_value(At::Before(copy), Op::Load, ty, source);
        editor.rewrite(copy, Op::Store, (target, value));
    }
}
