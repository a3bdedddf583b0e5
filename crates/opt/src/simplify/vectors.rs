//! Builds each vector in one instruction, from wherever its components first were.

use super::{Outcome, Simplifier, becomes, fold};
use crate::prelude::*;

/// A component is followed through at most this many instructions.
const SEARCH_LIMIT: usize = 32;
/// A longer vector stays as it is built, or each instruction would cost time for every component.
const WIDTH_LIMIT: u32 = 16;

/// The selector of an `OpVectorShuffle` for a component that is undefined.
pub(crate) const UNDEFINED_COMPONENT: u32 = u32::MAX;

/// Where a component comes from.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Component {
    Undefined,
    Scalar(Id),
    /// A component of a vector, and the instruction that extracts it if one was met.
    Of {
        vector: Id,
        index: u32,
        extracted: Option<Id>,
    },
}

#[inline]
fn width(module: &Module, vector: Id) -> u32 {
    module.component_count(module.type_of(vector))
}

/// Where the scalar `id` comes from.
fn scalar_component(editor: &Editor, id: Id) -> Component {
    match editor.def(id) {
        Some(def) if def.op() == Op::Undef => Component::Undefined,
        Some(def)
            if let Some(view::CompositeExtract { composite, indexes: &[index, ..], .. }) = def.view()
                && width(editor, composite) > 1 =>
        {
            Component::Of { vector: composite, index, extracted: Some(id) }
        }
        _ => Component::Scalar(id),
    }
}

/// Follows one component of a vector back through inserts, shuffles and constructs.
pub(super) fn find_component(editor: &mut Editor, mut vector: Id, mut index: u32) -> Component {
    for _ in 0..SEARCH_LIMIT {
        let Some(def) = editor.def(vector) else { break };
        match def.op() {
            Op::Undef => return Component::Undefined,
            Op::ConstantNull => return Component::Scalar(editor.null_constant(editor.component_type(def.ty()))),
            Op::ConstantComposite | Op::SpecConstantComposite => {
                let constituent = def.fields::<view::Composite>().constituents.get(index as usize);
                return scalar_component(editor, constituent.copied().unwrap_or_default());
            }
            Op::ConstantCompositeReplicateEXT | Op::CompositeConstructReplicateEXT => {
                return scalar_component(editor, def.fields::<view::Replicate>().value);
            }
            Op::CompositeInsert => {
                let insert = def.fields::<view::CompositeInsert>();
                if insert.indexes.first().copied().unwrap_or(0) == index {
                    return scalar_component(editor, insert.object);
                }
                vector = insert.composite;
            }
            Op::VectorShuffle => {
                let shuffle = def.fields::<view::VectorShuffle>();
                let source = shuffle.components.get(index as usize).copied().unwrap_or(0);
                if source == UNDEFINED_COMPONENT {
                    return Component::Undefined;
                }
                // The components of the second vector are numbered on from those of the first.
                (vector, index) = match source.checked_sub(width(editor, shuffle.vector_1)) {
                    None => (shuffle.vector_1, source),
                    Some(in_second) => (shuffle.vector_2, in_second),
                };
            }
            Op::CompositeConstruct if index < WIDTH_LIMIT => {
                let mut components = def
                    .fields::<view::CompositeConstruct>()
                    .constituents
                    .iter()
                    .flat_map(|&part| (0..width(editor, part)).map(move |component| (part, component)));
                match components.nth(index as usize) {
                    Some((part, _)) if width(editor, part) == 1 => return scalar_component(editor, part),
                    Some(found) => (vector, index) = found,
                    None => break,
                }
            }
            _ => break,
        }
    }
    Component::Of { vector, index, extracted: None }
}

impl Simplifier<'_> {
    /// Rewrites a construct, insert or shuffle as the simplest instruction that gives the same components.
    pub(super) fn improve_vector(&mut self, inst: Inst) -> Option<Outcome> {
        let editor = &mut *self.editor;
        let id = editor.inst(inst).id();
        let ty = editor.inst(inst).ty();
        let op = editor.inst(inst).op();
        let count = Some(editor.component_count(ty)).filter(|&count| count <= WIDTH_LIMIT)?;
        let components: SmallVec<[Component; 4]> = (0..count).map(|index| find_component(editor, id, index)).collect();
        let defined = components.iter().filter(|&&component| component != Component::Undefined).count();
        if defined == 0 {
            return Some(Outcome::Same(editor.undef(ty)));
        }
        // The search gave up on one of them.
        if components.iter().any(|component| matches!(*component, Component::Of { vector, .. } if vector == id)) {
            return None;
        }
        if let Some(whole) = as_constant(editor, ty, &components)
            .or_else(|| as_whole(editor, &components).filter(|&whole| editor.type_of(whole) == ty))
        {
            return Some(Outcome::Same(whole));
        }
        // This starts a run of inserts, whose end is rewritten.
        if op == Op::CompositeInsert && defined == 1 {
            return None;
        }
        // In order of preference: the first two leave the extracts dead.
        let (op, operands) = as_parts(editor, ty, &components, Extracts::Avoid)
            .or_else(|| as_shuffle(editor, ty, &components))
            .or_else(|| as_parts(editor, ty, &components, Extracts::Reuse))
            .or_else(|| skip_overwritten(editor, editor.inst(inst)))?;
        let current = editor.inst(inst);
        (op != current.op() || operands[..] != *current.operands()).then_some(Outcome::Becomes(op, operands))
    }

    /// A dynamic index that has become a constant.
    pub(super) fn fix_dynamic_index(&mut self, inst: Inst) -> Option<Outcome> {
        let inst = self.editor.inst(inst);
        let fixed = |vector, index| self.editor.u32_value(index).filter(|&index| index < width(self.editor, vector));
        if let Some(view::VectorExtractDynamic { vector, index, .. }) = inst.view() {
            return becomes(Op::CompositeExtract, (vector, fixed(vector, index)?));
        }
        let insert = inst.fields::<view::VectorInsertDynamic>();
        becomes(Op::CompositeInsert, (insert.component, insert.vector, fixed(insert.vector, insert.index)?))
    }

    /// Uses a scalar in place of a vector that repeats it, where an instruction can.
    pub(super) fn use_scalar(&mut self, inst: Inst) -> Option<Outcome> {
        let editor = &*self.editor;
        let inst = self.editor.inst(inst);
        let repeated = |id| {
            let parts = editor.def_as::<view::CompositeConstruct>(id)?.constituents;
            let &[first, _, ..] = parts else { return None };
            let is_splat = parts.len() as u32 == width(editor, id) && parts.iter().all(|&part| part == first);
            is_splat.then_some(first)
        };
        match inst.op() {
            Op::FMul => {
                let view::FMul { operand_1: left, operand_2: right, .. } = inst.fields();
                match repeated(right) {
                    Some(scalar) => becomes(Op::VectorTimesScalar, (left, scalar)),
                    None => becomes(Op::VectorTimesScalar, (right, repeated(left)?)),
                }
            }
            // Only since 1.4 can one condition choose between whole vectors.
            Op::Select if editor.version() >= Version::V1_4 => {
                let select = inst.fields::<view::Select>();
                becomes(Op::Select, (repeated(select.condition)?, select.object_1, select.object_2))
            }
            Op::Any | Op::All => repeated(inst.fields::<view::Unary>().operand).map(Outcome::Same),
            _ => None,
        }
    }
}

/// The scalar of a constant component, and zero for any other. `ty` is the vector's type.
fn constant_component(editor: &mut Editor, ty: Id, component: Component) -> Id {
    match component {
        Component::Scalar(id) => id,
        _ => editor.null_constant(editor.component_type(ty)),
    }
}

fn is_constant_component(editor: &Editor, component: Component) -> bool {
    matches!(component, Component::Scalar(id) if fold::is_constant(editor, id))
}

/// The constant vector that these components are, if each is a constant or undefined.
fn as_constant(editor: &mut Editor, ty: Id, components: &[Component]) -> Option<Id> {
    if !components
        .iter()
        .all(|&component| component == Component::Undefined || is_constant_component(editor, component))
    {
        return None;
    }
    let elements: SmallVec<[Id; 4]> =
        components.iter().map(|&component| constant_component(editor, ty, component)).collect();
    Some(editor.composite_constant(ty, &elements))
}

/// The vector that these components are, all of it and in order.
fn as_whole(editor: &Editor, components: &[Component]) -> Option<Id> {
    let whole = components
        .iter()
        .find_map(|&component| if let Component::Of { vector, .. } = component { Some(vector) } else { None })?;
    let is_in_place = |(&component, place): (&Component, u32)| match component {
        Component::Of { vector, index, .. } => vector == whole && index == place,
        component => component == Component::Undefined,
    };
    Some(whole)
        .filter(|_| width(editor, whole) as usize == components.len() && components.iter().zip(0..).all(is_in_place))
}

/// Whether a construct may use the scalars that have been extracted from vectors.
#[derive(Clone, Copy, PartialEq)]
enum Extracts {
    Avoid,
    Reuse,
}

/// An `OpCompositeConstruct` of scalars and whole vectors.
fn as_parts(editor: &mut Editor, ty: Id, mut components: &[Component], extracts: Extracts) -> Option<(Op, Words)> {
    let mut parts = Words::new();
    while let Some(&component) = components.first() {
        let (part, count) = match component {
            Component::Undefined => (Id::NONE, 1),
            Component::Scalar(id) => (id, 1),
            Component::Of { vector, extracted, .. } => {
                let count = width(editor, vector) as usize;
                let whole = components.get(..count).and_then(|run| as_whole(editor, run));
                match whole {
                    Some(whole) => (whole, count),
                    None => (extracted.filter(|_| extracts == Extracts::Reuse)?, 1),
                }
            }
        };
        parts.push(part.0);
        components = &components[count..];
    }
    // Only now that the construct is certain is an `OpUndef` declared for the gaps.
    for part in parts.iter_mut().filter(|part| Id(**part) == Id::NONE) {
        *part = editor.undef(editor.component_type(ty)).0;
    }
    Some((Op::CompositeConstruct, parts))
}

/// An `OpVectorShuffle` of two vectors, or of one and the constants.
fn as_shuffle(editor: &mut Editor, ty: Id, components: &[Component]) -> Option<(Op, Words)> {
    let mut sources = SmallVec::<[Id; 2]>::new();
    for &component in components {
        match component {
            Component::Of { vector, .. } if !sources.contains(&vector) => sources.push(vector),
            Component::Scalar(_) if !is_constant_component(editor, component) => return None,
            _ => {}
        }
    }
    let has_constants = components.iter().any(|component| matches!(component, Component::Scalar(_)));
    if sources.len() + usize::from(has_constants) > 2 {
        return None;
    }
    let first = *sources.first()?;
    if has_constants {
        let elements: SmallVec<[Id; 4]> =
            components.iter().map(|&component| constant_component(editor, ty, component)).collect();
        sources.push(editor.composite_constant(ty, &elements));
    }
    let split = width(editor, first);
    let indices = components.iter().zip(0..).map(|(&component, place)| match component {
        Component::Undefined => 0,
        Component::Scalar(_) => split + place,
        Component::Of { vector, index, .. } => index.wrapping_add(if vector == first { 0 } else { split }),
    });
    Some((Op::VectorShuffle, [first.0, sources.last()?.0].into_iter().chain(indices).collect()))
}

/// An insert that passes over the one before it, if that set the same component.
pub(super) fn skip_overwritten(editor: &Editor, inst: InstRef<'_>) -> Option<(Op, Words)> {
    let insert: view::CompositeInsert<'_> = inst.view()?;
    let before: view::CompositeInsert<'_> = editor.def(insert.composite)?.view()?;
    let operands = || (insert.object, before.composite, insert.indexes).to_words();
    before.indexes.starts_with(insert.indexes).then(|| (Op::CompositeInsert, operands()))
}
