//! Cleans control flow, and keeps it structured.

mod branches;
pub(crate) mod cases;
pub(crate) mod hints;
mod join;
mod prune;
pub(crate) mod repair;
pub(crate) mod returns;
mod select;
pub(crate) mod surgery;

pub(crate) use self::branches::shorten_branches;
pub(crate) use self::join::join_blocks;
pub(crate) use self::prune::{prune, taken_target, target_for};
pub(crate) use self::select::convert_ifs;
use crate::prelude::*;

pub(crate) static PASSES: PassGroup = PassGroup {
    title: "Control flow",
    with_unknown: WithUnknown::DoesWhatItCan,
    passes: &[
        PassInfo::new("--cfg-cleanup", "Remove blocks that control cannot reach", |cx| cx.each_function(prune)),
        PassInfo::new("--eliminate-dead-branches", "Take the known side of branches on constants", |cx| {
            cx.each_function(prune)
        }),
        PassInfo::new("--if-conversion", "Turn small selections into OpSelect", |cx| {
            cx.each_function(|editor, function| {
                convert_ifs(editor, function);
                select::convert_phis(editor, function);
            })
        }),
        PassInfo::new("--merge-blocks", "Join each block to its only predecessor", |cx| {
            cx.each_function(|editor, function| {
                prune(editor, function);
                join_blocks(editor, function);
            })
        }),
        PassInfo::new("--merge-return", "Give each function one return, at its end", |cx| {
            cx.each_function(|editor, function| {
                if returns::merge_returns(editor, function, crate::locals::Handles::Keep) {
                    returns::return_last(editor, function);
                }
            })
        }),
    ],
};
