//! Which accesses of loops can touch the same memory, and in which turns.

use super::shape::Loop;
use super::unswitch::is_structure;
use crate::analysis::memory::{self, Region, Regions};
use crate::prelude::*;

/// Loops with more accesses than this are left alone, since each pair is compared.
const ACCESS_LIMIT: usize = 128;
/// A larger step could wrap round to an index that an earlier turn had.
const STEP_LIMIT: u64 = 256;

/// An index that starts at this value, and that each turn adds this to.
type Induction = (Id, Op, u64);

pub(super) struct Access {
    pub(super) inst: Inst,
    pub(super) writes: bool,
    pointer: Id,
    region: Region,
    /// What the access chain starts from, if it leads into the same object in every iteration.
    base: Id,
    /// Each of its indices that is an induction of the loop.
    inductions: SmallVec<[Option<Induction>; 3]>,
}

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Overlap {
    /// Their order does not matter.
    None,
    /// They can touch the same memory only in turns of the same number.
    SameTurn,
    Any,
}

/// The loads and stores among `insts`, in order, if nothing else there has an effect.
pub(super) fn accesses<'m>(
    editor: &Editor,
    flow: &ControlFlow,
    found: Loop,
    insts: impl Iterator<Item = InstRef<'m>>,
) -> Option<Vec<Access>> {
    let (mut regions, mut accesses) = (Regions::default(), Vec::new());
    for inst in insts.filter(|inst| !inst.effects().is_pure()) {
        if is_structure(inst.op()) && (inst.op().is_branch() || !inst.op().is_terminator()) {
            continue;
        }
        let pointer = inst.id_at(0);
        let region = regions.of(editor, pointer);
        if !matches!(inst.op(), Op::Load | Op::Store)
            || !memory::is_plain_access(inst)
            || region == Region::Volatile
            || accesses.len() == ACCESS_LIMIT
        {
            return None;
        }
        let chain = editor.def(pointer).and_then(InstRef::view::<view::AnyAccessChain<'_>>);
        let inductions =
            chain.iter().flat_map(|chain| chain.indexes).map(|&index| induction(editor, flow, found, index)).collect();
        let base = chain.map_or(pointer, |chain| chain.base);
        let mut object = chain.iter().flat_map(|&chain| memory::descriptor_indices(editor, chain)).chain([&base]);
        let base = if object.any(|&id| found.defines(editor, flow, id)) { Id::NONE } else { base };
        accesses.push(Access {
            inst: inst.handle(),
            writes: inst.op() == Op::Store,
            pointer,
            region,
            base,
            inductions,
        });
    }
    Some(accesses)
}

fn induction(editor: &Editor, flow: &ControlFlow, found: Loop, index: Id) -> Option<Induction> {
    let phi = editor
        .def(index)
        .filter(|def| def.op() == Op::Phi && def.block() == Some(flow.block(found.construct.header)))?;
    let [start, next] = found.phi_values(flow, phi)?;
    let step = editor.def(next).filter(|def| matches!(def.op(), Op::IAdd | Op::ISub) && def.id_at(0) == index)?;
    let is_wide = matches!(editor.ty(phi.ty()), Type::Int { width: 32.., .. });
    Some((start, step.op(), editor.int_value(step.id_at(1)).filter(|by| is_wide && (1..STEP_LIMIT).contains(by))?))
}

impl Access {
    pub(super) fn overlap(&self, editor: &Editor, other: &Self) -> Overlap {
        let regions = [self.region, other.region];
        let may_alias =
            (self.region == other.region || regions.contains(&Region::Unknown)) && !regions.contains(&Region::Constant);
        let chain = |access: &Self| editor.def(access.pointer).and_then(InstRef::view::<view::AnyAccessChain<'_>>);
        let is_same_object = self.base != Id::NONE
            && chain(self).zip(chain(other)).is_some_and(|(one, other)| memory::share_object(editor, one, other));
        if !may_alias
            || !(self.writes || other.writes)
            || is_same_object && memory::are_disjoint(editor, self.pointer, other.pointer)
        {
            Overlap::None
        } else if is_same_object
            && self.inductions.iter().zip(&other.inductions).any(|(one, other)| one.is_some() && one == other)
        {
            Overlap::SameTurn
        } else {
            Overlap::Any
        }
    }
}

/// An estimate of the values that a loop keeps alive: those that go round it, come into it, or are loaded in it.
pub(super) fn pressure(editor: &Editor, flow: &ControlFlow, found: Loop) -> usize {
    let is_value =
        |def: InstRef<'_>| def.function().is_some() && !matches!(def.op(), Op::Label | Op::Variable | Op::Function);
    let operands =
        found.insts(editor, flow).filter(|inst| inst.op() != Op::Phi).flat_map(InstRef::id_operands).map(|(_, id)| id);
    let incoming: Set<Id> =
        operands.filter(|&id| editor.def(id).is_some_and(is_value) && !found.defines(editor, flow, id)).collect();
    incoming.len()
        + editor.phis(flow.block(found.construct.header)).count()
        + found.insts(editor, flow).filter(|inst| inst.op() == Op::Load).count()
}
