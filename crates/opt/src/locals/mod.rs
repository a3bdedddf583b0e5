//! Takes variables out of memory: scalar replacement (SROA), mem2reg and copy propagation.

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
    let is_local = |pointer| editor.pointer_class(pointer) == Some(StorageClass::Function);
    let copies = editor.function_insts(function).filter_map(InstRef::view::<view::CopyMemory>).filter(|copy| {
        !copy.memory_access.is_present()
            && (is_local(copy.target) || is_local(copy.source))
            && editor.pointee_of(copy.target) == editor.pointee_of(copy.source)
    });
    for copy in copies.map(|copy| copy.inst.handle()).collect::<Vec<_>>() {
        let view::CopyMemory { target, source, .. } = editor.inst(copy).fields();
        let Some(ty) = editor.pointee_of(source) else { continue };
        let value = editor.at(At::Before(copy)).load(ty, source);
        editor.rewrite(copy, Op::Store, (target, value));
    }
}
