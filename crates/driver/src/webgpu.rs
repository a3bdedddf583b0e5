//! Rewrites the instructions that Vulkan allows and WebGPU does not.

use hashbrown::HashSet;
use spirv_kit_grammar::{MemorySemantics, Op, OperandKind};
use spirv_kit_ir::{At, Editor, Function, Id, Inst, InstRef, Section};
use spirv_kit_opt::{Context, Error, Pass};

const UNDEFINED_LANE: u32 = u32::MAX;

pub(crate) struct ForWebGpu;

impl Pass for ForWebGpu {
    fn name(&self) -> &str {
        "webgpu"
    }

    fn run(&self, cx: &mut Context<'_>) -> Result<(), Error> {
        for inst in cx.section(Section::Functions).handles() {
            strip_atomic_counter_memory(cx, inst);
            define_lanes(cx, inst);
        }
        cx.section(Section::Globals).handles().into_iter().for_each(|inst| define_lanes(cx, inst));
        cx.for_each_function(|cx, function| {
            split_unreachable_targets(cx, function);
            Ok(())
        })
    }
}

fn strip_atomic_counter_memory(editor: &mut Editor, inst: Inst) {
    let flag = MemorySemantics::AtomicCounterMemory.0;
    let found = editor.inst(inst);
    let semantics =
        found.id_operands().filter(|&(index, _)| found.operand_kinds()[index] == OperandKind::IdMemorySemantics);
    let flagged: Vec<_> = semantics
        .filter_map(|(index, id)| Some((index, id, editor.u32_value(id).filter(|bits| bits & flag != 0)?)))
        .collect();
    for (index, id, bits) in flagged {
        let stripped = editor.scalar_constant(editor.type_of(id), (bits & !flag).into());
        editor.set_operand(inst, index, stripped);
    }
}

fn define_lanes(editor: &mut Editor, inst: Inst) {
    let found = editor.inst(inst);
    let first_lane = match found.op() {
        Op::VectorShuffle => 2,
        Op::SpecConstantOp if found.word_at(0) == u32::from(Op::VectorShuffle.0) => 3,
        _ => return,
    };
    if found.words_from(first_lane).contains(&UNDEFINED_LANE) {
        let (op, mut operands) = (found.op(), found.operands().to_vec());
        operands[first_lane..]
            .iter_mut()
            .filter(|component| **component == UNDEFINED_LANE)
            .for_each(|component| *component = 0);
        editor.rewrite(inst, op, operands);
    }
}

/// Where an unreachable block is both a merge block and a continue target, the merge gets a block of its own.
fn split_unreachable_targets(editor: &mut Editor, function: Function) {
    let merges: Vec<InstRef<'_>> = editor.blocks(function).filter_map(|block| editor.merge_inst(block)).collect();
    let loops = merges.iter().filter(|merge| merge.op() == Op::LoopMerge);
    let mut unreached: HashSet<Id> = loops.map(|merge| merge.id_at(1)).collect();
    let (mut seen, mut pending) = (HashSet::new(), Vec::from_iter(editor.entry_block(function)));
    while let Some(block) = pending.pop() {
        unreached.remove(&editor.label(block));
        let successors = editor.terminator(block).targets().filter(|&label| seen.insert(label));
        pending.extend(successors.filter_map(|label| editor.block_named(label)));
    }
    let shared = merges.iter().filter(|merge| unreached.contains(&merge.id_at(0)));
    let shared: Vec<_> =
        shared.filter_map(|merge| Some((merge.handle(), editor.block_named(merge.id_at(0))?))).collect();
    for (merge, target) in shared {
        let label = editor.fresh_id();
        let own = editor.add_block_before(target, label);
        editor.add(At::EndOf(own), Op::Unreachable, ());
        editor.set_operand(merge, 0, label);
    }
}
