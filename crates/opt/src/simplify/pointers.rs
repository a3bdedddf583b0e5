//! Gives each place in memory one access chain, straight from its variable.

use super::{Outcome, Simplifier, becomes, signs};
use crate::analysis::{decorations, memory};
use crate::prelude::*;

#[inline]
pub(super) fn is_any_chain(op: Op) -> bool {
    memory::is_chain(op) || steps_first(op)
}

/// Whether the first index of a chain steps through an array of what its base points to.
#[inline]
fn steps_first(op: Op) -> bool {
    matches!(op, Op::PtrAccessChain | Op::InBoundsPtrAccessChain)
}

fn chain_op(steps_first: bool, is_in_bounds: bool) -> Op {
    match (steps_first, is_in_bounds) {
        (false, false) => Op::AccessChain,
        (false, true) => Op::InBoundsAccessChain,
        (true, false) => Op::PtrAccessChain,
        (true, true) => Op::InBoundsPtrAccessChain,
    }
}

fn is_in_bounds(op: Op) -> bool {
    matches!(op, Op::InBoundsAccessChain | Op::InBoundsPtrAccessChain)
}

impl Simplifier<'_> {
    pub(super) fn improve_chain(&mut self, inst: Inst) -> Option<Outcome> {
        let (editor, chain) = (&*self.editor, self.editor.inst(inst));
        let (base, indices) = (editor.def(chain.id_at(0))?, chain.ids_from(1));
        if (self.parts.algebra || self.parts.chains) && indices.is_empty() && base.ty() == chain.ty() {
            return Some(Outcome::Same(base.id()));
        }
        let plain = |id| signs::uncast(editor, id).filter(|_| decorations::can_look_through(editor, id));
        if self.parts.algebra && indices.iter().any(|&index| plain(index).is_some()) {
            let indices: SmallVec<[Id; 4]> = indices.iter().map(|&index| plain(index).unwrap_or(index)).collect();
            return becomes(chain.op(), (base.id(), &indices[..]));
        }
        if !self.parts.chains || !is_any_chain(base.op()) {
            return None;
        }
        let keeps = |found: view::AnyDecorate<'_>| editor.has_decoration(chain.id(), found.decoration);
        // Joining makes each later chain longer, so a long line of them must not be joined end to end.
        if !editor.decorations(base.id()).all(keeps) || base.operands().len() + indices.len() > 32 {
            return None;
        }
        if self.parts.shares_chains && is_worth_sharing(editor, base) {
            return None;
        }
        let op = chain_op(steps_first(base.op()), is_in_bounds(base.op()) && is_in_bounds(chain.op()));
        match indices.split_first().filter(|_| steps_first(chain.op())) {
            None => becomes(op, (base.operands(), indices)),
            Some((&step, rest)) if editor.int_value(step) == Some(0) => becomes(op, (base.operands(), rest)),
            Some((&step, rest)) => {
                let (&last, front) = base.ids_from(0).split_last()?;
                let ty = editor.type_of(last);
                if !steps_alike(editor, base) || editor.type_of(step) != ty {
                    return None;
                }
                let (front, rest) = (front.to_words(), rest.to_words());
                becomes(op, (front, self.make(inst, Op::IAdd, ty, (last, step)), rest))
            }
        }
    }

    /// Reads a component of an input vector from a load of all of it.
    pub(super) fn widen_load(&mut self, inst: Inst) -> Option<Outcome> {
        let (editor, load) = (&*self.editor, self.editor.inst(inst));
        let chain = editor.def(load.id_at(0)).filter(|def| memory::is_chain(def.op()) && def.operands().len() == 2)?;
        let (variable, whole) = (chain.id_at(0), editor.pointee_of(chain.id_at(0))?);
        let is_input_vector = editor.op_of(whole) == Op::TypeVector
            && editor.storage_class(chain.ty()) == Some(StorageClass::Input)
            && load.operands().len() == 1;
        if !self.parts.widening
            || !is_input_vector
            || self.memory.regions.of(editor, variable) != memory::Region::Constant
        {
            return None;
        }
        let path = memory::constant_path(editor, chain)?;
        becomes(Op::CompositeExtract, (self.make(inst, Op::Load, whole, variable), path))
    }
}

/// Whether a chain takes fewer words than its indices would in all its users. Local variables need whole chains, to be split.
fn is_worth_sharing(editor: &Editor, chain: InstRef<'_>) -> bool {
    let indices = chain.ids_from(1).len();
    let users = editor.users(chain.id()).take(chain.words().len() + 1).count();
    users * indices > chain.words().len()
        && !matches!(editor.storage_class(chain.ty()), Some(StorageClass::Function | StorageClass::Private))
}

/// Whether one more in the last index of `chain` goes as far as a step of the pointer that it gives.
fn steps_alike(editor: &Editor, chain: InstRef<'_>) -> bool {
    let stride = |ty| editor.decoration_value(ty, Decoration::ArrayStride);
    let base_type = editor.type_of(chain.id_at(0));
    let Some((_, front)) = chain.ids_from(1 + usize::from(steps_first(chain.op()))).split_last() else {
        return steps_first(chain.op()) && stride(base_type) == stride(chain.ty());
    };
    let step = |ty, &index| editor.element_type(ty, editor.u32_value(index).unwrap_or(0));
    editor.pointee(base_type).and_then(|pointee| front.iter().try_fold(pointee, step)).is_some_and(|array| {
        matches!(editor.op_of(array), Op::TypeArray | Op::TypeRuntimeArray) && stride(array) == stride(chain.ty())
    })
}
