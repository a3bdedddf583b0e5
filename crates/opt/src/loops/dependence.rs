//! Which accesses of loops can touch the same memory, and in which iterations.

use super::shape::{Loop, PhiValues};
use crate::analysis::memory::{self, Region, Regions};
use crate::prelude::*;

/// Loops with more accesses than this are left alone, since each pair is compared.
const ACCESS_LIMIT: usize = 128;
/// A larger step could wrap round to an index that an earlier iteration had.
const STEP_LIMIT: u64 = 256;

/// An index that goes up or down by a constant in each iteration.
#[derive(Clone, Copy, PartialEq)]
struct Induction {
    start: Id,
    /// `OpIAdd` or `OpISub`.
    op: Op,
    step: u64,
}

/// A load or a store in a loop.
pub(super) struct Access {
    pub(super) inst: Inst,
    pub(super) writes: bool,
    pointer: Id,
    region: Region,
    /// What the access chain starts from, if it leads into the same object in every iteration.
    base: Option<Id>,
    /// Each of its indices that is an induction of the loop.
    inductions: SmallVec<[Option<Induction>; 3]>,
}

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Overlap {
    /// Their order does not matter.
    None,
    /// They can touch the same memory only in iterations of the same number.
    SameIteration,
    Any,
}

/// The loads and stores among `insts`, in order, if nothing else there has an effect.
pub(super) fn accesses<'m>(
    editor: &Editor,
    flow: &ControlFlow,
    found: Loop,
    insts: impl Iterator<Item = InstRef<'m>>,
) -> Option<Vec<Access>> {
    let mut regions = Regions::default();
    let mut accesses = Vec::new();
    for inst in insts.filter(|inst| !inst.effects().is_pure()) {
        if inst.op().is_branch() || inst.is::<view::AnyMerge>() {
            continue;
        }
        let pointer = inst.view::<view::Access>()?.pointer;
        let region = regions.of(editor, pointer);
        if !memory::is_plain_access(inst) || region == Region::Volatile || accesses.len() == ACCESS_LIMIT {
            return None;
        }
        let chain = editor.def_as::<view::AnyAccessChain>(pointer);
        let inductions =
            chain.iter().flat_map(|chain| chain.indexes).map(|&index| induction(editor, flow, found, index)).collect();
        let base = chain.map_or(pointer, |chain| chain.base);
        let mut object = chain.iter().flat_map(|&chain| memory::descriptor_indices(editor, chain)).chain([&base]);
        let base = if object.any(|&id| found.defines(editor, flow, id)) { None } else { Some(base) };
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
    let PhiValues { start, next } = found.phi_values(flow, phi)?;
    let update = editor.def(next).filter(|def| matches!(def.op(), Op::IAdd | Op::ISub))?.fields::<view::Binary>();
    let step = editor.int_value(update.right)?;
    let is_wide = matches!(editor.ty(phi.ty()), Type::Int { width: 32.., .. });
    let never_repeats = update.left == index && is_wide && (1..STEP_LIMIT).contains(&step);
    never_repeats.then_some(Induction { start, op: update.inst.op(), step })
}

impl Access {
    pub(super) fn overlap(&self, editor: &Editor, other: &Self) -> Overlap {
        let regions = [self.region, other.region];
        let may_alias =
            (self.region == other.region || regions.contains(&Region::Unknown)) && !regions.contains(&Region::Constant);
        let chain = |access: &Self| editor.def(access.pointer).and_then(InstRef::view::<view::AnyAccessChain>);
        let is_same_object = self.base.is_some()
            && chain(self).zip(chain(other)).is_some_and(|(one, other)| memory::share_object(editor, one, other));
        if !may_alias
            || !(self.writes || other.writes)
            || is_same_object && memory::are_disjoint(editor, self.pointer, other.pointer)
        {
            Overlap::None
        } else if is_same_object
            && self.inductions.iter().zip(&other.inductions).any(|(one, other)| one.is_some() && one == other)
        {
            Overlap::SameIteration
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
