//! Takes variables out of memory.

mod copies;
mod narrow;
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
use crate::registry::{bind, number};

pub(crate) static PASSES: PassGroup = PassGroup {
    title: "Variables",
    with_unknown: WithUnknown::DoesWhatItCan,
    passes: &[
        PassInfo::new(
            "--convert-local-access-chains",
            "Turn parts of local variables into extracts and inserts",
            |cx| {
                to_ssa(cx)?;
                crate::dead::remove_dead_globals(cx, |inst| inst.op() == Op::Constant);
                Ok(())
            },
        ),
        PassInfo::new("--copy-propagate-arrays", "Read from the original instead of a local copy", |cx| {
            cx.each_function_with(propagate_copies)
        }),
        PassInfo::new("--eliminate-local-multi-store", "Turn local variables into values and phis", to_ssa),
        PassInfo::new(
            "--eliminate-local-single-block",
            "Forward stores to loads, and drop overwritten stores",
            forward,
        ),
        PassInfo::new("--eliminate-local-single-store", "Replace loads by the one value that was stored", forward),
        PassInfo::new("--private-to-local", "Move private variables into the functions that use them", |cx| {
            privates_to_locals(cx);
            Ok(())
        }),
        PassInfo::with_argument(
            "--reduce-load-size",
            "SHARE",
            Some("0.9"),
            "Load only the used elements of a composite, if they are less than this share of it",
            |share| {
                let share = number(share)?;
                Ok(bind(move |cx| cx.each_function(|editor, function| narrow::narrow_all(editor, function, share))))
            },
        ),
        PassInfo::with_argument(
            "--scalar-replacement",
            "LIMIT",
            Some("0"),
            "Split local structs and arrays of at most this many elements (0: any number)",
            |limit| {
                let limit = std::num::NonZero::new(number(limit)?).map_or(u32::MAX, u32::from);
                Ok(bind(move |cx| cx.each_function_with(|cx, function| split(cx, function, Split::UpTo(limit)))))
            },
        ),
        PassInfo::new("--ssa-rewrite", "Turn local variables into values and phis", to_ssa),
    ],
};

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
