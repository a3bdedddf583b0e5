//! The order and depth of a function's blocks, for `--reorder-blocks` and `--nested-indent`.
//!
//! One depth-first walk finds both. It goes to a header's merge block first and its continue target
//! next, so that in reverse post-order they come after the body.

use hashbrown::HashMap;
use spirv_kit_grammar::Op;
use spirv_kit_ir::{Id, InstRef, view};

/// Indentation stops at twice the specification's limit on nesting, so that text grows no faster than the module.
const MAX_DEPTH: usize = 2 * 1023;

#[derive(Clone, Copy)]
pub(super) struct Block<'b, 'm> {
    /// From the label up to the next label.
    pub(super) insts: &'b [InstRef<'m>],
    /// The steps by which its label is indented.
    pub(super) depth: usize,
}

enum Step {
    Enter(usize),
    Leave(usize),
}

/// The blocks of `body`, which starts with a label. When they are reordered, the unreachable ones come last.
pub(super) fn arrange<'b, 'm>(body: &'b [InstRef<'m>], reorder: bool) -> Vec<Block<'b, 'm>> {
    let blocks: Vec<_> = body.chunk_by(|_, next| next.op() != Op::Label).collect();
    if blocks.len() < 2 {
        return blocks.into_iter().map(|insts| Block { insts, depth: 0 }).collect();
    }
    let by_label: HashMap<Id, usize> = blocks.iter().enumerate().map(|(index, insts)| (insts[0].id(), index)).collect();
    let mut depths = vec![None; blocks.len()];
    let mut entered = vec![false; blocks.len()];
    let mut order = Vec::with_capacity(blocks.len());
    let mut stack = vec![Step::Enter(0)];
    let mut edges = Vec::new();
    depths[0] = Some(0);

    while let Some(step) = stack.pop() {
        match step {
            Step::Leave(block) => order.push(block),
            Step::Enter(block) if entered[block] => {}
            Step::Enter(block) => {
                entered[block] = true;
                stack.push(Step::Leave(block));
                list_edges(blocks[block], &mut edges);
                let known_edges = edges.iter().filter_map(|(label, deeper)| Some((*by_label.get(label)?, deeper)));
                let depth = depths[block].unwrap_or(0);
                for (target, deeper) in known_edges.clone().rev() {
                    depths[target].get_or_insert(MAX_DEPTH.min(depth + deeper));
                }
                stack.extend(known_edges.map(|(target, _)| Step::Enter(target)));
            }
        }
    }

    order.reverse();
    order.extend((0..blocks.len()).filter(|&block| !entered[block]));
    if !reorder {
        order.sort_unstable();
    }
    order.into_iter().map(|block| Block { insts: blocks[block], depth: depths[block].unwrap_or(0) }).collect()
}

/// Lists where a block leads in the order of printing, each target with how much deeper it lies.
fn list_edges(block: &[InstRef<'_>], edges: &mut Vec<(Id, usize)>) {
    edges.clear();
    let [.., merge, last] = *block else { return };
    let merge = merge.view::<view::AnyMerge>();
    // The inside of a construct lies two steps deeper than its header, and a continue target halfway between.
    let deeper = if last.op() == Op::Branch && merge.is_none() { 0 } else { 2 };
    edges.extend(last.targets().map(|target| (target, deeper)));
    if let Some(merge) = merge {
        edges.extend(merge.continue_target.map(|target| (target, 1)));
        edges.push((merge.merge_block, 0));
    }
}
