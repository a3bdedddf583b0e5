//! Gives each place in memory one access chain, straight from its variable.

use super::{Outcome, Parts, Simplifier, becomes, signs};
use crate::analysis::{decorations, memory};
use crate::prelude::*;

/// Joining makes each later chain longer, so a long line of them is joined only up to this many operands.
const LENGTH_LIMIT: usize = 32;

/// The opcode of a chain that takes the place of `inner` and of `outer`, which starts from it.
fn joined_op(inner: view::TypedChain<'_>, outer: view::TypedChain<'_>) -> Op {
    let is_in_bounds = |op| matches!(op, Op::InBoundsAccessChain | Op::InBoundsPtrAccessChain);
    match (inner.element, is_in_bounds(inner.inst.op()) && is_in_bounds(outer.inst.op())) {
        (None, false) => Op::AccessChain,
        (None, true) => Op::InBoundsAccessChain,
        (Some(_), false) => Op::PtrAccessChain,
        (Some(_), true) => Op::InBoundsPtrAccessChain,
    }
}

/// All operands of a chain after its base: its element, if it has one, and its indices.
#[inline]
fn steps(chain: InstRef<'_>) -> &[Id] {
    chain.ids_from(view::AccessChain::INDEXES)
}

impl Simplifier<'_> {
    pub(super) fn improve_chain(&mut self, inst: Inst) -> Option<Outcome> {
        let editor = &*self.editor;
        let chain = editor.inst(inst).fields::<view::TypedChain>();
        let base = editor.def(chain.base)?;
        let indices = steps(chain.inst);
        if self.parts.intersects(Parts::ALGEBRA | Parts::CHAINS) && indices.is_empty() && base.ty() == chain.inst.ty() {
            return Some(Outcome::Same(base.id()));
        }
        // An index counts as signed whatever its type, so a cast of it says nothing.
        let plain = |id| signs::uncast(editor, id).filter(|_| decorations::can_look_through(editor, id));
        if self.parts.contains(Parts::ALGEBRA) && indices.iter().any(|&index| plain(index).is_some()) {
            let indices: SmallVec<[Id; 4]> = indices.iter().map(|&index| plain(index).unwrap_or(index)).collect();
            return becomes(chain.inst.op(), (base.id(), &indices[..]));
        }

        let inner = base.view::<view::TypedChain>().filter(|_| self.parts.contains(Parts::CHAINS))?;
        let keeps = |found: view::AnyDecorate<'_>| editor.has_decoration(chain.inst.id(), found.decoration);
        if !editor.decorations(base.id()).all(keeps) || base.operands().len() + indices.len() > LENGTH_LIMIT {
            return None;
        }
        if self.parts.contains(Parts::SHARED_CHAINS) && is_worth_sharing(editor, base) {
            return None;
        }
        let op = joined_op(inner, chain);
        let Some(element) = chain.element.filter(|&element| editor.int_value(element) != Some(0)) else {
            return becomes(op, (base.operands(), chain.indexes));
        };
        // Stepping the pointer is adding to the last index of the inner chain.
        let (&last, front) = Id::slice(base.operands()).split_last()?;
        let ty = editor.type_of(last);
        if !steps_alike(editor, inner) || editor.type_of(element) != ty {
            return None;
        }
        let front = front.to_words();
        let rest = chain.indexes.to_words();
        let sum = self.make(inst, Op::IAdd, ty, (last, element));
        becomes(op, (front, sum, rest))
    }

    /// Reads a component of an input vector from a load of all of it.
    pub(super) fn widen_load(&mut self, inst: Inst) -> Option<Outcome> {
        let editor = &*self.editor;
        let load = editor.inst(inst).fields::<view::Load>();
        let chain = editor.def_as::<view::AnyAccessChain>(load.pointer).filter(|chain| chain.indexes.len() == 1)?;
        let variable = chain.base;
        let whole = editor.pointee_of(variable)?;
        let is_input_vector = editor.op_of(whole) == Op::TypeVector
            && editor.storage_class(chain.inst.ty()) == Some(StorageClass::Input)
            && !load.memory_access.is_present();
        if !self.parts.contains(Parts::WIDENING)
            || !is_input_vector
            || self.memory.regions.of(editor, variable) != memory::Region::Constant
        {
            return None;
        }
        let path = memory::constant_path(editor, chain.inst)?;
        becomes(Op::CompositeExtract, (self.make(inst, Op::Load, whole, variable), path))
    }
}

/// Whether a chain takes fewer words than its indices would in all its users. Local variables need whole chains, to be
/// split.
fn is_worth_sharing(editor: &Editor, chain: InstRef<'_>) -> bool {
    let indices = steps(chain).len();
    let users = editor.users(chain.id()).take(chain.words().len() + 1).count();
    users * indices > chain.words().len()
        && !matches!(editor.storage_class(chain.ty()), Some(StorageClass::Function | StorageClass::Private))
}

/// Whether one more in the last index of `chain` goes as far as a step of the pointer that it gives.
fn steps_alike(editor: &Editor, chain: view::TypedChain<'_>) -> bool {
    let stride = |ty| editor.decoration_value(ty, Decoration::ArrayStride);
    let base_type = editor.type_of(chain.base);
    let Some((_, front)) = chain.indexes.split_last() else {
        return chain.element.is_some() && stride(base_type) == stride(chain.inst.ty());
    };
    let indexed = editor.pointee(base_type).and_then(|pointee| editor.indexed_type(pointee, front));
    indexed.is_some_and(|array| {
        editor.def_as::<view::AnyArray>(array).is_some() && stride(array) == stride(chain.inst.ty())
    })
}
