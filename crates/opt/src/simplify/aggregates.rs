//! Takes elements of structs, arrays and matrices from where they were put in, and rebuilds no composite that exists.

use super::vectors::{self, Component};
use super::{Outcome, Simplifier, becomes, fold};
use crate::analysis::decorations;
use crate::limits::CONSTITUENT_LIMIT;
use crate::prelude::*;

/// An element is followed through at most this many instructions.
const SEARCH_LIMIT: usize = 256;
/// A change to one element copies a constant or a construct of at most this many.
const COPY_LIMIT: usize = 16;

/// The elements of a composite that a run of inserts has set, every one, if `last` ends such a run.
pub(crate) fn inserted_elements<'e>(editor: &'e Editor, last: InstRef<'e>) -> Option<SmallVec<[Id; 8]>> {
    let count = editor.element_count(last.ty()).filter(|&count| count < CONSTITUENT_LIMIT)? as usize;
    let as_element_insert =
        |inst| InstRef::view::<view::CompositeInsert>(inst).filter(|insert| insert.indexes.len() == 1);
    // Only the end of a run looks back along it, or a long one would take quadratic time.
    if editor.only_user(last.id()).and_then(as_element_insert).is_some_and(|next| next.composite == last.id()) {
        return None;
    }
    let previous = |insert: &view::CompositeInsert<'_>| as_element_insert(editor.def(insert.composite)?);
    let run = std::iter::successors(as_element_insert(last), previous).take(count);
    // Many runs can share their start, and would each walk all of it.
    let is_shared = |insert: view::CompositeInsert<'_>| editor.only_user(insert.inst.id()).is_none();
    if count > SEARCH_LIMIT && run.clone().skip(1).any(is_shared) || run.clone().count() < count {
        return None;
    }
    // There are as many inserts as elements, so all are set unless one is set twice.
    let mut elements = SmallVec::from_elem(Id::NONE, count);
    for insert in run {
        let slot = elements.get_mut(*insert.indexes.first()? as usize).filter(|slot| **slot == Id::NONE)?;
        *slot = insert.object;
    }
    Some(elements)
}

impl Simplifier<'_> {
    /// Follows an extracted element back through inserts, constructs and constants.
    pub(super) fn improve_extract(&mut self, inst: Inst) -> Option<Outcome> {
        let editor = &mut *self.editor;
        let extract = editor.inst(inst).fields::<view::CompositeExtract>();
        let ty = extract.inst.ty();
        let start = extract.composite;
        let full_path = extract.indexes.to_words();
        // The element is at `path` in `source`, all along the way.
        let mut source = start;
        let mut path = &full_path[..];
        for _ in 0..SEARCH_LIMIT {
            let Some(def) = editor.def(source) else { break };
            let Some((&index, rest)) = path.split_first() else { break };
            let is_in_range = editor.element_count(def.ty()).is_some_and(|count| index < count);
            (source, path) = match def.op() {
                _ if !is_in_range && def.op() != Op::CompositeInsert => break,
                _ if editor.op_of(def.ty()) == Op::TypeVector => {
                    return match vectors::find_component(editor, source, index) {
                        Component::Undefined => Some(Outcome::Same(editor.undef(ty))),
                        Component::Scalar(id) | Component::Of { extracted: Some(id), .. } => Some(Outcome::Same(id)),
                        Component::Of { vector, index, .. } if vector != start => {
                            becomes(Op::CompositeExtract, (vector, index))
                        }
                        Component::Of { .. } => join_extracts(editor, start, path),
                    };
                }
                Op::Undef => return Some(Outcome::Same(editor.undef(ty))),
                Op::ConstantNull => return Some(Outcome::Same(editor.null_constant(ty))),
                Op::ConstantComposite | Op::SpecConstantComposite | Op::CompositeConstruct => (
                    def.fields::<view::Composite>().constituents.get(index as usize).copied().unwrap_or_default(),
                    rest,
                ),
                Op::ConstantCompositeReplicateEXT | Op::CompositeConstructReplicateEXT => {
                    (def.fields::<view::Replicate>().value, rest)
                }
                Op::CompositeInsert => {
                    let insert = def.fields::<view::CompositeInsert>();
                    match path.strip_prefix(insert.indexes) {
                        Some(inside_object) => (insert.object, inside_object),
                        // The insert changes a part of the element.
                        None if insert.indexes.starts_with(path) => break,
                        None => (insert.composite, path),
                    }
                }
                // Converts only the element, and that only if its own layout differs.
                Op::CopyLogical => {
                    let original = def.fields::<view::CopyLogical>().operand;
                    let path = path.to_words();
                    let part = editor.part_type(editor.type_of(original), &path)?;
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

    /// Finds the constant or the composite that a struct, array or matrix is put together from.
    pub(super) fn improve_construct(&mut self, inst: Inst) -> Option<Outcome> {
        let editor = &*self.editor;
        let construct = editor.inst(inst).fields::<view::CompositeConstruct>();
        let ty = construct.inst.ty();
        let elements = construct.constituents;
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
            let unconverted = def.view::<view::CopyLogical>().map_or(element, |copy| copy.operand);
            let extract = editor.def_as::<view::CompositeExtract>(unconverted)?;
            extract.indexes.split_last().map(|(&index, path)| (extract.composite, path, index))
        };
        let (whole, path, _) = elements.iter().find_map(origin)?;
        let is_in_place =
            |(element, index)| origin(element) == Some((whole, path, index)) || editor.op_of(*element) == Op::Undef;
        let original = editor.part_type(editor.type_of(whole), path)?;
        let mut strays = elements.iter().zip(0..).filter(|&element| !is_in_place(element));
        match (strays.next(), strays.next()) {
            (None, _) if original == ty && path.is_empty() => Some(Outcome::Same(whole)),
            (None, _) if original == ty => becomes(Op::CompositeExtract, (whole, path)),
            (None, _) if editor.version() >= Version::V1_4 && matches_logically(editor, original, ty) => {
                let path = path.to_words();
                let part = if path.is_empty() {
                    whole
                } else {
                    self.make(inst, Op::CompositeExtract, original, (whole, path))
                };
                becomes(Op::CopyLogical, part)
            }
            (Some((&stray, index)), None) if original == ty && path.is_empty() => {
                becomes(Op::CompositeInsert, (stray, whole, index))
            }
            _ => None,
        }
    }

    /// Drops an insert that changes nothing, or builds its result at once.
    pub(super) fn improve_insert(&mut self, inst: Inst) -> Option<Outcome> {
        let editor = &*self.editor;
        let insert: view::CompositeInsert<'_> = editor.inst(inst).view()?;
        let object = editor.def(insert.object)?;
        let composite = editor.def(insert.composite)?;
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
        // What is left is to copy a short composite with one element changed. A construct that stays would be built
        // twice.
        let is_rebuilt = match composite.op() {
            Op::CompositeConstruct => editor.only_user(insert.composite).is_some(),
            op => op == Op::ConstantComposite,
        };
        let constituents = composite.view::<view::Composite>().filter(|_| is_rebuilt)?.constituents;
        if constituents.len() > COPY_LIMIT || editor.element_count(composite.ty()) != Some(constituents.len() as u32) {
            return None;
        }
        let mut elements = SmallVec::<[Id; COPY_LIMIT]>::from_slice(constituents);
        let (&index, rest) = insert.indexes.split_first()?;
        let rest = rest.to_words();
        let object = insert.object;
        let element = elements.get_mut(index as usize)?;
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
        let editor = &*self.editor;
        let copy = self.editor.inst(inst);
        let ty = copy.ty();
        let source = editor.def(copy.fields::<view::CopyLogical>().operand)?;
        match source.op() {
            _ if source.ty() == ty => Some(Outcome::Same(source.id())),
            Op::CopyLogical => becomes(Op::CopyLogical, source.fields::<view::CopyLogical>().operand),
            Op::Undef => Some(Outcome::Same(self.editor.undef(ty))),
            Op::CompositeConstruct | Op::ConstantComposite => {
                let mut elements = source.fields::<view::Composite>().constituents.iter().zip(0..);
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
