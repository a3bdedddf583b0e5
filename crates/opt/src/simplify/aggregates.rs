//! Takes elements of structs, arrays and matrices from where they were put in, and rebuilds no composite that exists.

use super::vectors::{self, Lane};
use super::{Outcome, Simplifier, becomes, fold};
use crate::analysis::decorations;
use crate::prelude::*;

/// An element is followed through at most this many instructions.
const SEARCH_LIMIT: usize = 256;
/// A change to one element copies a constant or a construct of at most this many.
const COPY_LIMIT: usize = 16;

/// The elements of a composite that a run of inserts has set, every one, if `last` ends such a run.
pub(crate) fn inserted_elements(editor: &Editor, last: InstRef<'_>) -> Option<SmallVec<[Id; 8]>> {
    let count = editor.element_count(last.ty()).filter(|&count| count < u32::from(u16::MAX) - 3)? as usize;
    let is_whole_insert = |inst: &InstRef<'_>| inst.op() == Op::CompositeInsert && inst.operands().len() == 3;
    // Only the end of a run looks back along it, or a long one would take quadratic time.
    if editor.only_user(last.id()).is_some_and(|next| is_whole_insert(&next) && next.id_at(1) == last.id()) {
        return None;
    }
    let run =
        std::iter::successors(Some(last), |insert| editor.def(insert.id_at(1))).take_while(is_whole_insert).take(count);
    if count > SEARCH_LIMIT && !run.clone().skip(1).all(|insert| editor.only_user(insert.id()).is_some())
        || run.clone().count() < count
    {
        return None;
    }
    let mut elements = SmallVec::from_elem(Id::NONE, count);
    for insert in run {
        *elements.get_mut(insert.word_at(2) as usize).filter(|slot| **slot == Id::NONE)? = insert.id_at(0);
    }
    Some(elements)
}

impl Simplifier<'_> {
    pub(super) fn improve_extract(&mut self, inst: Inst) -> Option<Outcome> {
        let editor = &mut *self.editor;
        let extract = editor.inst(inst);
        let (ty, start, full_path) = (extract.ty(), extract.id_at(0), extract.words_from(1).to_words());
        let (mut source, mut path) = (start, &full_path[..]);
        for _ in 0..SEARCH_LIMIT {
            let (Some(def), Some((&index, rest))) = (editor.def(source), path.split_first()) else { break };
            let is_in_range = editor.element_count(def.ty()).is_some_and(|count| index < count);
            (source, path) = match def.op() {
                _ if !is_in_range && def.op() != Op::CompositeInsert => break,
                _ if editor.op_of(def.ty()) == Op::TypeVector => {
                    return match vectors::find_lane(editor, source, index) {
                        Lane::Undefined => Some(Outcome::Same(editor.undef(ty))),
                        Lane::Scalar(id) | Lane::Of { extracted: Some(id), .. } => Some(Outcome::Same(id)),
                        Lane::Of { vector, index, .. } if vector != start => {
                            becomes(Op::CompositeExtract, (vector, index))
                        }
                        Lane::Of { .. } => join_extracts(editor, start, path),
                    };
                }
                Op::Undef => return Some(Outcome::Same(editor.undef(ty))),
                Op::ConstantNull => return Some(Outcome::Same(editor.null_constant(ty))),
                Op::ConstantComposite | Op::SpecConstantComposite | Op::CompositeConstruct => {
                    (def.id_at(index as usize), rest)
                }
                Op::ConstantCompositeReplicateEXT | Op::CompositeConstructReplicateEXT => (def.id_at(0), rest),
                Op::CompositeInsert => match def.words_from(2) {
                    set if path.starts_with(set) => (def.id_at(0), &path[set.len()..]),
                    set if set.starts_with(path) => break,
                    _ => (def.id_at(1), path),
                },
                Op::CopyLogical => {
                    let (original, path) = (def.id_at(0), path.to_words());
                    let part =
                        path.iter().try_fold(editor.type_of(original), |ty, &index| editor.element_type(ty, index))?;
                    if part == ty {
                        return becomes(Op::CompositeExtract, (original, path));
                    }
                    return becomes(Op::CopyLogical, self.make(inst, Op::CompositeExtract, part, (original, path)));
                }
                _ => break,
            };
        }
        match path {
            [] => Some(Outcome::Same(source)),
            _ if source != start => becomes(Op::CompositeExtract, (source, path)),
            _ => join_extracts(editor, source, path),
        }
    }

    pub(super) fn improve_construct(&mut self, inst: Inst) -> Option<Outcome> {
        let (editor, construct) = (&*self.editor, self.editor.inst(inst));
        let (ty, elements) = (construct.ty(), construct.ids_from(0));
        if editor.element_count(ty) != Some(elements.len() as u32) || elements.is_empty() {
            return None;
        }
        if elements.iter().all(|&element| editor.op_of(element) == Op::Undef) {
            return Some(Outcome::Same(self.editor.undef(ty)));
        }
        if elements.iter().all(|&element| fold::is_constant(editor, element)) {
            let elements = elements.to_vec();
            return Some(Outcome::Same(self.editor.composite_constant(ty, &elements)));
        }
        // Each element may have been converted from another layout, as the whole then is.
        let origin = |&element: &Id| {
            let def = editor.def(element)?;
            let extract: view::CompositeExtract<'_> =
                if def.op() == Op::CopyLogical { editor.def(def.id_at(0))? } else { def }.view()?;
            extract.indexes.split_last().map(|(&index, path)| (extract.composite, path, index))
        };
        let (whole, path, _) = elements.iter().find_map(origin)?;
        let is_in_place =
            |(element, index)| origin(element) == Some((whole, path, index)) || editor.op_of(*element) == Op::Undef;
        let original = path.iter().try_fold(editor.type_of(whole), |ty, &index| editor.element_type(ty, index))?;
        let mut strays = elements.iter().zip(0..).filter(|&element| !is_in_place(element));
        match (strays.next(), strays.next()) {
            (None, _) if original == ty && path.is_empty() => Some(Outcome::Same(whole)),
            (None, _) if original == ty => becomes(Op::CompositeExtract, (whole, path)),
            (None, _) if editor.version() >= Version::V1_4 && matches_logically(editor, original, ty) => {
                let path = path.to_words();
                becomes(
                    Op::CopyLogical,
                    if path.is_empty() {
                        whole
                    } else {
                        self.make(inst, Op::CompositeExtract, original, (whole, path))
                    },
                )
            }
            (Some((&stray, index)), None) if original == ty && path.is_empty() => {
                becomes(Op::CompositeInsert, (stray, whole, index))
            }
            _ => None,
        }
    }

    pub(super) fn improve_insert(&mut self, inst: Inst) -> Option<Outcome> {
        let editor = &*self.editor;
        let insert: view::CompositeInsert<'_> = editor.inst(inst).view()?;
        let (object, composite) = (editor.def(insert.object)?, editor.def(insert.composite)?);
        let puts_back =
            |taken: view::CompositeExtract<'_>| taken.composite == insert.composite && taken.indexes == insert.indexes;
        if object.op() == Op::Undef || object.view().is_some_and(puts_back) {
            return Some(Outcome::Same(insert.composite));
        }
        if let Some((op, operands)) = vectors::skip_overwritten(editor, insert.inst) {
            return Some(Outcome::Becomes(op, operands));
        }
        if let Some(elements) = inserted_elements(editor, insert.inst) {
            return becomes(Op::CompositeConstruct, &elements[..]);
        }
        let is_rebuilt = match composite.op() {
            Op::CompositeConstruct => editor.only_user(insert.composite).is_some(),
            op => op == Op::ConstantComposite,
        };
        let mut elements: SmallVec<[Id; COPY_LIMIT]> =
            composite.ids_from(0).iter().take(COPY_LIMIT + 1).copied().collect();
        if !is_rebuilt
            || elements.len() > COPY_LIMIT
            || editor.element_count(composite.ty()) != Some(elements.len() as u32)
        {
            return None;
        }
        let (&index, rest) = insert.indexes.split_first()?;
        let (element, object, rest) = (elements.get_mut(index as usize)?, insert.object, rest.to_words());
        let element_type = editor.type_of(*element);
        if !rest.is_empty() && composite.op() == Op::ConstantComposite && !fold::is_constant(editor, object) {
            return None;
        }
        *element = if rest.is_empty() {
            object
        } else {
            self.make(inst, Op::CompositeInsert, element_type, (object, *element, rest))
        };
        becomes(Op::CompositeConstruct, &elements[..])
    }

    pub(super) fn improve_logical_copy(&mut self, inst: Inst) -> Option<Outcome> {
        let (editor, copy) = (&*self.editor, self.editor.inst(inst));
        let (ty, source) = (copy.ty(), editor.def(copy.id_at(0))?);
        match source.op() {
            _ if source.ty() == ty => Some(Outcome::Same(source.id())),
            Op::CopyLogical => becomes(Op::CopyLogical, source.id_at(0)),
            Op::Undef => Some(Outcome::Same(self.editor.undef(ty))),
            Op::CompositeConstruct | Op::ConstantComposite => {
                let mut elements = source.ids_from(0).iter().zip(0..);
                let is_alike =
                    elements.all(|(&element, index)| editor.element_type(ty, index) == Some(editor.type_of(element)));
                becomes(Op::CompositeConstruct, source.operands()).filter(|_| is_alike)
            }
            _ => None,
        }
    }
}

/// One extract in place of two, if the first serves only the second.
fn join_extracts(editor: &Editor, source: Id, path: &[u32]) -> Option<Outcome> {
    let first: view::CompositeExtract<'_> = editor.def(source)?.view()?;
    let is_vector = editor.op_of(first.inst.ty()) == Op::TypeVector;
    let is_joined = (!is_vector || editor.only_user(source).is_some()) && decorations::can_look_through(editor, source);
    becomes(Op::CompositeExtract, (first.composite, first.indexes, path)).filter(|_| is_joined)
}

/// Whether `OpCopyLogical` can convert between two types.
fn matches_logically(module: &Module, first: Id, second: Id) -> bool {
    let mut pending = vec![(first, second)];
    for _ in 0..SEARCH_LIMIT {
        let Some((first, second)) = pending.pop() else { return true };
        match (module.ty(first), module.ty(second)) {
            _ if first == second => {}
            (Type::Array { element, length }, Type::Array { element: other, length: other_length })
                if length == other_length =>
            {
                pending.push((element, other));
            }
            (Type::Struct { members }, Type::Struct { members: others }) if members.len() == others.len() => {
                pending.extend(members.iter().copied().zip(others.iter().copied()).filter(|(one, other)| one != other));
            }
            _ => return false,
        }
    }
    false
}
