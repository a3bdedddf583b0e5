//! The stretch of code in which two modules differ: what is left after a common start and a common end.

use std::ops::RangeInclusive;

use spirv_kit_ir::grammar::{Decoration, Op};
use spirv_kit_ir::{Id, Inst, InstRef, Section};

use crate::machine::{Facts, is_idle};
use crate::seed::Key;

/// For each module, its first and last instruction there.
pub(super) fn between(facts: &[Facts<'_>; 2]) -> [Option<RangeInclusive<Inst>>; 2] {
    let [before, after] = facts.each_ref().map(fingerprints);
    let alike = |((_, a), (_, b)): &(&(Inst, u64), &(Inst, u64))| a == b;
    let start = before.iter().zip(&after).take_while(alike).count();
    let end = before[start..].iter().rev().zip(after[start..].iter().rev()).take_while(alike).count();
    [before, after].map(|code| {
        let stretch = &code[start..code.len() - end];
        Some(stretch.first()?.0..=stretch.last()?.0)
    })
}

/// A hash of each instruction in a function, which no renumbering of ids changes.
fn fingerprints(facts: &Facts<'_>) -> Vec<(Inst, u64)> {
    let module = facts.module;
    let code = module.section(Section::Functions).filter(|&inst| inst.op() == Op::Label || !is_idle(inst));
    let mut positions = module.id_map::<Option<u64>>();
    for (position, inst) in (0..).zip(code.clone()) {
        if let Some(id) = inst.id().present() {
            positions[id] = Some(position);
        }
    }
    // A global stands for its content, and any other operand for its distance.
    let mut contents = module.id_map::<u64>();
    let hash = |contents: &spirv_kit_ir::IdMap<u64>, inst: InstRef<'_>, position: u64| {
        let operands = inst.operands().iter().zip(inst.operand_kinds()).map(|(&word, kind)| match kind.is_id() {
            true => positions[Id(word)].map_or(contents[Id(word)], |defined| position.wrapping_sub(defined)),
            false => word.into(),
        });
        operands.fold(Key(contents[inst.ty()]).with(inst.op()), Key::with)
    };
    for inst in module.section(Section::Globals).filter(|inst| inst.id() != Id::NONE) {
        let names = [Decoration::Binding, Decoration::Location, Decoration::BuiltIn, Decoration::SpecId];
        let names = names.map(|decoration| facts.decoration(inst.id(), None, decoration));
        contents[inst.id()] = hash(&contents, inst, 0).with(names).0;
    }
    (0..).zip(code).map(|(position, inst)| (inst.handle(), hash(&contents, inst, position).0)).collect()
}
