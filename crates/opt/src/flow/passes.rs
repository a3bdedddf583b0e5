//! The passes that clean control flow.

use super::{convert_ifs, join_blocks, prune, returns, select};

passes! {
    title: "Control flow",
    with_unknown: DoesWhatItCan,

    /// Remove blocks that control cannot reach.
    fn cfg_cleanup() {
        flag: "--cfg-cleanup",
        run: |cx| cx.each_function(prune),
    }

    /// Take the known side of branches on constants.
    fn eliminate_dead_branches() {
        flag: "--eliminate-dead-branches",
        run: |cx| cx.each_function(prune),
    }

    /// Turn small selections into OpSelect.
    fn if_conversion() {
        flag: "--if-conversion",
        run: |cx| {
            cx.each_function(|editor, function| {
                convert_ifs(editor, function);
                select::convert_phis(editor, function);
            })
        },
    }

    /// Join each block to its only predecessor.
    fn merge_blocks() {
        flag: "--merge-blocks",
        run: |cx| {
            cx.each_function(|editor, function| {
                prune(editor, function);
                join_blocks(editor, function);
            })
        },
    }

    /// Give each function one return, at its end.
    fn merge_return() {
        flag: "--merge-return",
        run: |cx| {
            cx.each_function(|editor, function| {
                if returns::merge_returns(editor, function, crate::locals::Handles::Keep) {
                    returns::return_last(editor, function);
                }
            })
        },
    }
}
