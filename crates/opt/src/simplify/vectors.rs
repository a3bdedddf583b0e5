//! Builds each vector in one instruction, from wherever its components first were.

use super::{Outcome, Simplifier, becomes, fold};
use crate::prelude::*;

/// A component is followed through at most this many instructions.
const SEARCH_LIMIT: usize = 32;
/// A longer vector stays as it is built, or each instruction would cost time for every lane.
const WIDTH_LIMIT: u32 = 16;

/// Where a component comes from.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Lane {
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
    module.lanes(module.type_of(vector)).1
}

fn scalar_lane(editor: &Editor, id: Id) -> Lane {
    match editor.def(id) {
        Some(def) if def.op() == Op::Undef => Lane::Undefined,
        Some(def) if def.op() == Op::CompositeExtract && width(editor, def.id_at(0)) > 1 => {
            Lane::Of { vector: def.id_at(0), index: def.word_at(1), extracted: Some(id) }
        }
        _ => Lane::Scalar(id),
    }
}

pub(super) fn find_lane(editor: &mut Editor, mut vector: Id, mut index: u32) -> Lane {
    for _ in 0..SEARCH_LIMIT {
        let Some(def) = editor.def(vector) else { break };
        match def.op() {
            Op::Undef => return Lane::Undefined,
            Op::ConstantNull => return Lane::Scalar(editor.null_constant(editor.lanes(def.ty()).0)),
            Op::ConstantComposite | Op::SpecConstantComposite => return scalar_lane(editor, def.id_at(index as usize)),
            Op::ConstantCompositeReplicateEXT | Op::CompositeConstructReplicateEXT => {
                return scalar_lane(editor, def.id_at(0));
            }
            Op::CompositeInsert if def.word_at(2) == index => return scalar_lane(editor, def.id_at(0)),
            Op::CompositeInsert => vector = def.id_at(1),
            Op::VectorShuffle => {
                let (source, split) = (def.word_at(2 + index as usize), width(editor, def.id_at(0)));
                if source == u32::MAX {
                    return Lane::Undefined;
                }
                (vector, index) = if source < split { (def.id_at(0), source) } else { (def.id_at(1), source - split) };
            }
            Op::CompositeConstruct if index < WIDTH_LIMIT => {
                let mut lanes =
                    def.ids_from(0).iter().flat_map(|&part| (0..width(editor, part)).map(move |lane| (part, lane)));
                match lanes.nth(index as usize) {
                    Some((part, _)) if width(editor, part) == 1 => return scalar_lane(editor, part),
                    Some(found) => (vector, index) = found,
                    None => break,
                }
            }
            _ => break,
        }
    }
    Lane::Of { vector, index, extracted: None }
}

impl Simplifier<'_> {
    pub(super) fn improve_vector(&mut self, inst: Inst) -> Option<Outcome> {
        let editor = &mut *self.editor;
        let (id, ty, op) = (editor.inst(inst).id(), editor.inst(inst).ty(), editor.inst(inst).op());
        let count = Some(editor.lanes(ty).1).filter(|&count| count <= WIDTH_LIMIT)?;
        let lanes: SmallVec<[Lane; 4]> = (0..count).map(|index| find_lane(editor, id, index)).collect();
        let defined = lanes.iter().filter(|&&lane| lane != Lane::Undefined).count();
        if defined == 0 {
            return Some(Outcome::Same(editor.undef(ty)));
        }
        if lanes.iter().any(|lane| matches!(*lane, Lane::Of { vector, .. } if vector == id)) {
            return None;
        }
        if let Some(whole) = as_constant(editor, ty, &lanes)
            .or_else(|| as_whole(editor, &lanes).filter(|&whole| editor.type_of(whole) == ty))
        {
            return Some(Outcome::Same(whole));
        }
        if op == Op::CompositeInsert && defined == 1 {
            return None;
        }
        let (op, operands) = as_parts(editor, ty, &lanes, false)
            .or_else(|| as_shuffle(editor, ty, &lanes))
            .or_else(|| as_parts(editor, ty, &lanes, true))
            .or_else(|| skip_overwritten(editor, editor.inst(inst)))?;
        let current = editor.inst(inst);
        (op != current.op() || operands[..] != *current.operands()).then_some(Outcome::Becomes(op, operands))
    }

    /// A dynamic index that has become a constant.
    pub(super) fn fix_lane(&mut self, inst: Inst) -> Option<Outcome> {
        let inst = self.editor.inst(inst);
        let vector = inst.id_at(0);
        let index =
            self.editor.u32_value(*inst.ids_from(0).last()?).filter(|&index| index < width(self.editor, vector))?;
        match inst.op() {
            Op::VectorExtractDynamic => becomes(Op::CompositeExtract, (vector, index)),
            _ => becomes(Op::CompositeInsert, (inst.id_at(1), vector, index)),
        }
    }

    /// Uses a scalar in place of a vector that repeats it, where an instruction can.
    pub(super) fn use_scalar(&mut self, inst: Inst) -> Option<Outcome> {
        let (editor, inst) = (&*self.editor, self.editor.inst(inst));
        let repeated = |id| {
            let parts = editor.def(id).filter(|def| def.op() == Op::CompositeConstruct)?.ids_from(0);
            let is_splat = parts.len() as u32 == width(editor, id) && parts.iter().all(|&part| part == parts[0]);
            is_splat.then(|| parts[0]).filter(|_| parts.len() > 1)
        };
        let [first, second, third] = inst.ids();
        match inst.op() {
            Op::FMul => {
                let operands =
                    repeated(second).map(|scalar| (first, scalar)).or_else(|| Some((second, repeated(first)?)))?;
                becomes(Op::VectorTimesScalar, operands)
            }
            Op::Select if editor.version() >= Version::V1_4 => becomes(Op::Select, (repeated(first)?, second, third)),
            Op::Any | Op::All => repeated(first).map(Outcome::Same),
            _ => None,
        }
    }
}

fn constant_lane(editor: &mut Editor, ty: Id, lane: Lane) -> Id {
    match lane {
        Lane::Scalar(id) => id,
        _ => editor.null_constant(editor.lanes(ty).0),
    }
}

fn is_constant_lane(editor: &Editor, lane: Lane) -> bool {
    matches!(lane, Lane::Scalar(id) if fold::is_constant(editor, id))
}

fn as_constant(editor: &mut Editor, ty: Id, lanes: &[Lane]) -> Option<Id> {
    if !lanes.iter().all(|&lane| lane == Lane::Undefined || is_constant_lane(editor, lane)) {
        return None;
    }
    let elements: SmallVec<[Id; 4]> = lanes.iter().map(|&lane| constant_lane(editor, ty, lane)).collect();
    Some(editor.composite_constant(ty, &elements))
}

/// The vector that these lanes are, all of it and in order.
fn as_whole(editor: &Editor, lanes: &[Lane]) -> Option<Id> {
    let whole = lanes.iter().find_map(|&lane| if let Lane::Of { vector, .. } = lane { Some(vector) } else { None })?;
    let is_in_place = |(&lane, place): (&Lane, u32)| match lane {
        Lane::Of { vector, index, .. } => vector == whole && index == place,
        lane => lane == Lane::Undefined,
    };
    Some(whole).filter(|_| width(editor, whole) as usize == lanes.len() && lanes.iter().zip(0..).all(is_in_place))
}

/// An `OpCompositeConstruct` of scalars and whole vectors, and of extracted components only if `may_extract`.
fn as_parts(editor: &mut Editor, ty: Id, mut lanes: &[Lane], may_extract: bool) -> Option<(Op, Words)> {
    let mut parts = Words::new();
    while let Some(&lane) = lanes.first() {
        let (part, count) = match lane {
            Lane::Undefined => (Id::NONE, 1),
            Lane::Scalar(id) => (id, 1),
            Lane::Of { vector, extracted, .. } => {
                let count = width(editor, vector) as usize;
                let whole = lanes.get(..count).and_then(|run| as_whole(editor, run));
                whole.map(|whole| (whole, count)).or(extracted.filter(|_| may_extract).map(|id| (id, 1)))?
            }
        };
        parts.push(part.0);
        lanes = &lanes[count..];
    }
    for part in parts.iter_mut().filter(|part| Id(**part) == Id::NONE) {
        *part = editor.undef(editor.lanes(ty).0).0;
    }
    Some((Op::CompositeConstruct, parts))
}

/// An `OpVectorShuffle` of two vectors, or of one and the constants.
fn as_shuffle(editor: &mut Editor, ty: Id, lanes: &[Lane]) -> Option<(Op, Words)> {
    let mut sources = SmallVec::<[Id; 2]>::new();
    for &lane in lanes {
        match lane {
            Lane::Of { vector, .. } if !sources.contains(&vector) => sources.push(vector),
            Lane::Scalar(_) if !is_constant_lane(editor, lane) => return None,
            _ => {}
        }
    }
    let has_constants = lanes.iter().any(|lane| matches!(lane, Lane::Scalar(_)));
    if sources.len() + usize::from(has_constants) > 2 {
        return None;
    }
    let first = *sources.first()?;
    if has_constants {
        let elements: SmallVec<[Id; 4]> = lanes.iter().map(|&lane| constant_lane(editor, ty, lane)).collect();
        sources.push(editor.composite_constant(ty, &elements));
    }
    let split = width(editor, first);
    let indices = lanes.iter().zip(0..).map(|(&lane, place)| match lane {
        Lane::Undefined => 0,
        Lane::Scalar(_) => split + place,
        Lane::Of { vector, index, .. } => index.wrapping_add(if vector == first { 0 } else { split }),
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
