//! What only a device can answer, and what a shader asks of the pipeline.
//!
//! An answer is a function of the instruction and the values of its operands. Two modules that ask the same question get
//! the same answer, and a changed question almost surely gets another. On most inputs a float answer follows its float
//! operands without jumps, as a filtered sample does, so that an error of rounding in a coordinate stays small.

use smallvec::smallvec;
use spirv_kit_eval::Scalar;
use spirv_kit_ir::grammar::{Dim, ExtInstSet, GlslOp, ImageOperands, Op, OpClass, OperandKind};
use spirv_kit_ir::{Id, InstRef, Type, view};

use super::layout::{Leaf, MatrixLayout};
use super::memory::{Pointer, Region, binding_of};
use super::{Cells, Machine};
use crate::error::{Halt, Supported};
use crate::place::WIDEST;
use crate::seed::{Key, Seeds};
use crate::{Cell, Resource};

/// What a query gives at least for the size of an image.
const IMAGE_SIZE: u64 = 8;
/// A float operand beyond this would drown the others in a sum.
const SMOOTH_RANGE: f64 = 1e6;
/// What it costs to put a question, and each scalar of it.
const QUESTION_COST: usize = 30;
const ARGUMENT_COST: usize = 3;

/// Every image instruction has its image, and its coordinate if any, where `OpImageRead` does.
const IMAGE: usize = view::ImageRead::IMAGE;
const COORDINATE: usize = view::ImageRead::COORDINATE;
/// Every instruction that changes a ray query has it where `OpRayQueryProceedKHR` does.
const RAY_QUERY: usize = view::RayQueryProceedKHR::RAY_QUERY;

/// Whether what an instruction writes through a pointer depends on what was there.
#[derive(Clone, Copy, PartialEq, Eq)]
enum OldValue {
    Ignored,
    Used,
}

/// An instruction with the values of its operands.
#[derive(Clone, Copy)]
struct Question {
    /// A hash of it all.
    exact: Key,
    /// A hash of all but the finite floats, and a sum of those, each with a weight of its own.
    discrete: Key,
    position: f64,
}

impl Question {
    fn with(self, scalar: Scalar, bits: u64) -> Self {
        let number = scalar.to_f64(bits);
        // Zeros of either sign ask the same, and so do all NaNs.
        let bits = number.and_then(|number| scalar.nearest_bits(number + 0.0)).unwrap_or(bits);
        let exact = self.exact.with(bits);
        match number.filter(|number| number.abs() < SMOOTH_RANGE) {
            Some(number) => {
                let discrete = self.discrete.with(0u8);
                Self { exact, discrete, position: self.position + number * (0.5 + discrete.fraction()) }
            }
            None => Self { exact, discrete: self.discrete.with(bits), ..self },
        }
    }

    /// A number between 0 and 1 that rises and falls with the position.
    fn wave(self, component: u32) -> f64 {
        let key = self.discrete.with(component);
        let phase = key.fraction() + self.position * (0.25 + key.with(0u8).fraction() / 2.0);
        (2.0 * (phase - phase.floor()) - 1.0).abs()
    }
}

/// Whether an instruction only reads an image, a neighbouring invocation or a ray query.
fn is_question(op: Op) -> bool {
    let is_ray_query = || op.info().is_some_and(|info| info.name().contains("RayQueryGet"));
    !op.effects().writes()
        && (matches!(op.class(), OpClass::Image | OpClass::Derivative | OpClass::NonUniform | OpClass::Group)
            || is_ray_query())
}

/// The text that an `OpString` or an import stands for. Its id would differ from module to module.
fn text_of(def: InstRef<'_>) -> Option<&[u8]> {
    match def.op() {
        Op::String => Some(def.fields::<view::String>().string),
        Op::ExtInstImport => Some(def.fields::<view::ExtInstImport>().name),
        _ => None,
    }
}

impl Machine<'_> {
    /// The result, if the instruction has one.
    pub(super) fn ask_outside(&mut self, inst: InstRef<'_>) -> Result<Option<Cells>, Halt> {
        use GlslOp as G;
        if let Some((set, number)) = inst.ext_inst() {
            return match (set, G(number)) {
                (ExtInstSet::DebugPrintf, _) => self.request(inst).map(|()| None),
                (ExtInstSet::Glsl, G::InterpolateAtCentroid | G::InterpolateAtSample | G::InterpolateAtOffset)
                | (ExtInstSet::AmdTrinaryMinMax | ExtInstSet::AmdExplicitVertexParameter, _) => {
                    self.answer(inst).map(Some)
                }
                _ => Err(Halt::Unsupported),
            };
        }
        let value = match inst.op() {
            Op::IsHelperInvocationEXT => smallvec![Some(self.current.is_discarded.into())],
            Op::ImageWrite => return self.write_texel(inst).map(|()| None),
            Op::ImageRead => self.read_texel(inst)?,
            Op::ImageTexelPointer => {
                let view::ImageTexelPointer { image, coordinate, sample, .. } = inst.fields();
                let handle = self.load(image, self.pointee(image)?)?;
                let texel = self.texel(*handle.first().supported()?, coordinate, self.scalar(sample)?)?;
                texel.map_or(smallvec![None; 2], |texel| self.encode(Pointer::to(Region::Host(texel))))
            }
            Op::ImageQuerySize | Op::ImageQuerySizeLod | Op::ImageQueryLevels | Op::ImageQuerySamples => {
                self.answer(inst)?.iter().map(|cell| cell.map(|size| IMAGE_SIZE + size % 16)).collect()
            }
            Op::EmitVertex | Op::EmitStreamVertex => {
                self.emit_vertex();
                return self.request(inst).map(|()| None);
            }
            Op::EndPrimitive
            | Op::EndStreamPrimitive
            | Op::SetMeshOutputsEXT
            | Op::WritePackedPrimitiveIndices4x8NV => {
                return self.request(inst).map(|()| None);
            }
            Op::IgnoreIntersectionNV | Op::TerminateRayNV => return self.request(inst).map(|()| None),
            Op::ReportIntersectionKHR => {
                self.hand_over_outputs();
                self.request(inst)?;
                self.answer(inst)?
            }
            Op::TraceRayKHR | Op::TraceRayMotionNV | Op::ExecuteCallableKHR => {
                self.request(inst)?;
                // The payload, or the callable data, is the last operand.
                let payload = inst.operands().len().saturating_sub(1);
                return self.update(inst, payload, OldValue::Ignored).map(|()| None);
            }
            Op::RayQueryInitializeKHR => return self.update(inst, RAY_QUERY, OldValue::Ignored).map(|()| None),
            Op::RayQueryTerminateKHR | Op::RayQueryConfirmIntersectionKHR | Op::RayQueryGenerateIntersectionKHR => {
                return self.update(inst, RAY_QUERY, OldValue::Used).map(|()| None);
            }
            Op::RayQueryProceedKHR => {
                self.update(inst, RAY_QUERY, OldValue::Used)?;
                smallvec![self.question(inst, None)?.map(|question| question.exact.0 & 1)]
            }
            op if is_question(op) && inst.id().present().is_some() => self.answer(inst)?,
            _ => return Err(Halt::Unsupported),
        };
        Ok(Some(value))
    }

    /// The scalars of an instruction's operands, less one. A pointer stands for what it points to.
    fn arguments(&mut self, inst: InstRef<'_>, skipped: Option<usize>) -> Result<Vec<(Scalar, Cell)>, Halt> {
        let mut arguments = Vec::new();
        let (mask, idle_level) = self.plain_image_operands(inst)?;
        for (index, (&word, kind)) in inst.operands().iter().zip(inst.operand_kinds()).enumerate() {
            let id = Id(word);
            let (ty, value) = match self.module.def(id).filter(|_| kind.is_id()) {
                _ if Some(index) == skipped || Some(index) == idle_level => continue,
                None if *kind == OperandKind::ImageOperands => {
                    arguments.extend((mask.0 != 0).then_some((Scalar::Int(32), Some(mask.0.into()))));
                    continue;
                }
                None => {
                    arguments.push((Scalar::Int(32), Some(word.into())));
                    continue;
                }
                Some(def) if let Some(text) = text_of(def) => {
                    arguments.push((Scalar::Int(64), Some(Key::default().with(text).0)));
                    continue;
                }
                Some(def) => match self.module.pointee(def.ty()) {
                    Some(ty) => (ty, self.load(id, ty)?),
                    None => (def.ty(), self.get(id)?),
                },
            };
            let leaves = self.leaves(ty, MatrixLayout::default())?;
            let used = if index == COORDINATE { self.coordinate_count(inst) } else { None };
            arguments.extend(leaves.iter().map(|(leaf, _)| leaf.scalar()).zip(value).take(used.unwrap_or(usize::MAX)));
        }
        self.spend(QUESTION_COST + ARGUMENT_COST * arguments.len());
        Ok(arguments)
    }

    /// An instruction's image operands, less those that change no answer; and the index of a fetch's level, if it is zero.
    fn plain_image_operands(&self, inst: InstRef<'_>) -> Result<(ImageOperands, Option<usize>), Halt> {
        use ImageOperands as I;
        let Some(at) = inst.operand_kinds().iter().position(|&kind| kind == OperandKind::ImageOperands) else {
            return Ok((I(0), None));
        };
        let mut mask =
            inst.enum_at::<I>(at).without(I::SignExtend | I::ZeroExtend | I::NonPrivateTexel | I::Nontemporal);
        // An optimizer may find that an offset is constant.
        if mask.contains(I::Offset) {
            mask = mask.without(I::Offset) | I::ConstOffset;
        }
        let is_idle =
            inst.op() == Op::ImageFetch && mask.contains(I::Lod) && self.scalar(inst.id_at(at + 1))? == Some(0);
        Ok(if is_idle { (mask.without(I::Lod), Some(at + 1)) } else { (mask, None) })
    }

    /// How many components of its coordinate an image instruction looks at.
    fn coordinate_count(&self, inst: InstRef<'_>) -> Option<usize> {
        let image = match self.module.value_type(inst.id_at(IMAGE)) {
            _ if inst.op().class() != OpClass::Image || inst.op() == Op::SampledImage => return None,
            Type::SampledImage { image } => self.module.ty(image),
            other => other,
        };
        let Type::Image(image) = image else { return None };
        let dimensions = match image.dim {
            Dim::Dim1D | Dim::Buffer => 1,
            Dim::Dim3D | Dim::Cube => 3,
            _ => 2,
        };
        Some(dimensions + usize::from(image.arrayed != 0 || inst.op().info()?.name().contains("Proj")))
    }

    /// `None` if an operand is undefined.
    fn question(&mut self, inst: InstRef<'_>, skipped: Option<usize>) -> Result<Option<Question>, Halt> {
        self.outcome.is_modelled = true;
        let key = self.source.seeds.key.with(inst.op());
        let start = Question { exact: key, discrete: key, position: 0.0 };
        let mut arguments = self.arguments(inst, skipped)?.into_iter();
        Ok(arguments.try_fold(start, |question, (scalar, cell)| Some(question.with(scalar, cell?))))
    }

    fn made_up(&self, question: Option<Question>, ty: Id) -> Result<Cells, Halt> {
        let seeds = self.source.seeds;
        let cell = |(index, (leaf, _)): (u32, (Leaf, u64))| match (question?.exact, leaf) {
            (key, Leaf::Number(Scalar::Bool)) => Some(key.with(index).0 & 1),
            (_, Leaf::Number(float @ Scalar::Float(_))) if seeds.fill.is_continuous() => {
                float.nearest_bits(seeds.fill.spread(question?.wave(index)))
            }
            (key, Leaf::Number(scalar)) => Some(Seeds { key, ..seeds }.scalar(index, scalar)),
            (_, Leaf::Region) => Some(0),
            (key, _) => Some(key.with(index).0),
        };
        Ok((0..).zip(self.leaves(ty, MatrixLayout::default())?).map(cell).collect())
    }

    pub(super) fn answer(&mut self, inst: InstRef<'_>) -> Result<Cells, Halt> {
        let question = self.question(inst, None)?;
        self.made_up(question, inst.ty())
    }

    /// Stores an answer through the pointer that is operand `index`.
    fn update(&mut self, inst: InstRef<'_>, index: usize, old_value: OldValue) -> Result<(), Halt> {
        let question = self.question(inst, (old_value == OldValue::Ignored).then_some(index))?;
        let ty = self.pointee(inst.id_at(index))?;
        self.store(inst.id_at(index), ty, &self.made_up(question, ty)?)
    }

    /// Records an instruction and its operands as a result of the run.
    pub(super) fn request(&mut self, inst: InstRef<'_>) -> Result<(), Halt> {
        let arguments = self.arguments(inst, None)?;
        self.record(inst.op(), arguments);
        Ok(())
    }

    pub(super) fn discard(&mut self) {
        self.record(Op::Kill, Vec::new());
        self.current.is_discarded = true;
    }

    fn record(&mut self, op: Op, arguments: Vec<(Scalar, Cell)>) {
        if self.current.is_discarded {
            return;
        }
        let event = Resource::Event { invocation: self.current.index, number: self.current.events };
        self.current.events += 1;
        for (index, (scalar, cell)) in (0..).zip([(Scalar::Int(32), Some(op.0.into()))].into_iter().chain(arguments)) {
            let slot = self.computed(cell);
            self.write_host(event.at(index * WIDEST), scalar, slot);
        }
    }

    /// `None` if the image or a coordinate is undefined.
    fn texel(&self, image: Cell, coordinates: Id, sample: Cell) -> Result<Option<Resource>, Halt> {
        let coordinates = self.get(coordinates)?;
        let at = |axis: usize| coordinates.get(axis).map_or(Some(0), |cell| cell.map(|bits| bits as u32));
        let texel =
            || Some(Resource::Texel { image: binding_of(image?), at: [at(0)?, at(1)?, at(2)?, sample? as u32] });
        Ok(texel())
    }

    /// The texel of a read or write. A sample or a level counts as a fourth coordinate.
    fn accessed_texel(&self, access: view::ImageAccess<'_>) -> Result<Option<Resource>, Halt> {
        let operands = access.image_operands;
        let sample = match operands.id_of(ImageOperands::Lod).or(operands.id_of(ImageOperands::Sample)) {
            Some(sample) => self.scalar(sample)?,
            None => Some(0),
        };
        self.texel(self.scalar(access.image)?, access.coordinate, sample)
    }

    fn read_texel(&mut self, inst: InstRef<'_>) -> Result<Cells, Halt> {
        let texel = self.accessed_texel(inst.fields())?;
        let shape = self.layouts[inst.ty()].shape.supported()?;
        let Some(texel) = texel else { return self.filled(inst.ty(), None) };
        let read = |component| {
            let slot = self.read_host(texel.at(component * WIDEST), Leaf::Number(shape.scalar));
            self.operands_origin = self.trace.join(self.operands_origin, slot.origin);
            slot.cell()
        };
        Ok((0..shape.len() as u64).map(read).collect())
    }

    fn write_texel(&mut self, inst: InstRef<'_>) -> Result<(), Halt> {
        let texel = self.accessed_texel(inst.fields())?.ok_or(Halt::Undefined)?;
        let value = inst.fields::<view::ImageWrite>().texel;
        let scalar = self.layouts[self.module.type_of(value)].shape.supported()?.scalar;
        if !self.current.is_discarded {
            // The format has no components beyond those of the value.
            for (component, cell) in (0..4).zip(self.get(value)?.into_iter().chain([None; 3])) {
                let slot = self.computed(cell);
                self.write_host(texel.at(component * WIDEST), scalar, slot);
            }
        }
        Ok(())
    }
}
