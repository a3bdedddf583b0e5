//! Rewrites the instructions that Vulkan allows and WebGPU does not.

use hashbrown::HashSet;
use spirv_kit_grammar::{MemorySemantics, Op, OperandKind};
use spirv_kit_ir::{At, Editor, Function, Id, Inst, Section, view};
use spirv_kit_opt::{Context, Error, Pass};

const UNDEFINED_COMPONENT: u32 = u32::MAX;

pub(crate) struct ForWebGpu;

impl Pass for ForWebGpu {
    fn name(&self) -> &str {
        "webgpu"
    }

    fn run(&self, cx: &mut Context<'_>) -> Result<(), Error> {
        for inst in cx.section(Section::Functions).handles() {
            strip_atomic_counter_memory(cx, inst);
            define_components(cx, inst);
        }
        cx.section(Section::Globals).handles().into_iter().for_each(|inst| define_components(cx, inst));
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

fn define_components(editor: &mut Editor, inst: Inst) {
    let found = editor.inst(inst);
    let is_constant_shuffle = found.view::<view::SpecConstantOp>().is_some_and(|it| it.opcode == Op::VectorShuffle);
    let first_component = match found.op() {
        Op::VectorShuffle => view::VectorShuffle::COMPONENTS,
        _ if is_constant_shuffle => view::SpecConstantOp::OPERANDS + view::VectorShuffle::COMPONENTS,
        _ => return,
    };
    let operands = found.operands().iter().enumerate().skip(first_component);
    let undefined = operands.filter(|&(_, &component)| component == UNDEFINED_COMPONENT);
    for position in Vec::from_iter(undefined.map(|(position, _)| position)) {
        editor.set_literal(inst, position, 0);
    }
}

/// Where an unreachable block is both a merge block and a continue target, the merge gets a block of its own.
fn split_unreachable_targets(editor: &mut Editor, function: Function) {
    let merges: Vec<view::AnyMerge<'_>> =
        editor.blocks(function).filter_map(|block| editor.merge_inst(block)?.view()).collect();
    let mut unreached: HashSet<Id> = merges.iter().filter_map(|merge| merge.continue_target).collect();
    let mut seen = HashSet::new();
    let mut pending = Vec::from_iter(editor.entry_block(function));
    while let Some(block) = pending.pop() {
        unreached.remove(&editor.label(block));
        let successors = editor.terminator(block).targets().filter(|&label| seen.insert(label));
        pending.extend(successors.filter_map(|label| editor.block_named(label)));
    }
    let shared = merges.iter().filter(|merge| unreached.contains(&merge.merge_block));
    let shared: Vec<_> =
        shared.filter_map(|merge| Some((merge.inst.handle(), editor.block_named(merge.merge_block)?))).collect();
    for (merge, target) in shared {
        let label = editor.fresh_id();
        let own = editor.add_block_before(target, label);
        editor.add(At::EndOf(own), Op::Unreachable, ());
        editor.set_operand(merge, view::SelectionMerge::MERGE_BLOCK, label);
    }
}
