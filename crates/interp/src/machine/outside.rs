//! What only a device can answer, and what a shader asks of the pipeline.
//!
//! An answer is a hash of the instruction and the values of its operands. Two modules that ask the same question get
//! the same answer, and a changed question almost surely gets another.

use smallvec::smallvec;
use spirv_kit_eval::Scalar;
use spirv_kit_ir::grammar::{Dim, ExtInstSet, GlslOp, ImageOperands, Op, OpClass, OperandKind};
use spirv_kit_ir::{Id, InstRef, Type, view};

use super::layout::{Leaf, MatrixLayout};
use super::memory::{Pointer, Region, binding_of};
use super::{Cells, Machine};
use crate::error::{Halt, Supported};
use crate::place::WIDEST;
use crate::seed::{Inputs, Key};
use crate::{Cell, Resource};

/// What a query gives at least for the size of an image.
const IMAGE_SIZE: u64 = 8;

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
                _ if set.is_non_semantic() || inst.is_debug_info() => Ok(None),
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
            Op::EndPrimitive | Op::EndStreamPrimitive | Op::SetMeshOutputsEXT => {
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
                smallvec![self.question(inst, None)?.map(|key| key.0 & 1)]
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
                    None => (def.ty(), self.get(id)?.into()),
                },
            };
            let leaves = self.leaves(ty, MatrixLayout::default())?;
            let used = if index == COORDINATE { self.coordinate_count(inst) } else { None };
            arguments.extend(leaves.iter().map(|(leaf, _)| leaf.scalar()).zip(value).take(used.unwrap_or(usize::MAX)));
        }
        self.outcome.steps += (arguments.len() / 4) as u64;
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
    fn question(&mut self, inst: InstRef<'_>, skipped: Option<usize>) -> Result<Option<Key>, Halt> {
        self.outcome.is_modelled = true;
        // Zeros of either sign ask the same, and so do all NaNs.
        let add = |key: Key, (scalar, cell): (Scalar, Cell)| {
            let bits = cell?;
            Some(key.with(scalar.to_f64(bits).and_then(|number| scalar.nearest_bits(number + 0.0)).unwrap_or(bits)))
        };
        Ok(self.arguments(inst, skipped)?.into_iter().try_fold(self.trial.inputs.key.with(inst.op()), add))
    }

    fn made_up(&self, question: Option<Key>, ty: Id) -> Result<Cells, Halt> {
        let cell = |(index, (leaf, _)): (u32, (Leaf, u64))| match (question?, leaf) {
            (key, Leaf::Number(Scalar::Bool)) => Some(key.with(index).0 & 1),
            (key, Leaf::Number(scalar)) => Some(Inputs { key, ..self.trial.inputs }.scalar(index, scalar)),
            (_, Leaf::Region) => Some(0),
            (key, _) => Some(key.with(index).0),
        };
        Ok((0..).zip(self.leaves(ty, MatrixLayout::default())?).map(cell).collect())
    }

    fn answer(&mut self, inst: InstRef<'_>) -> Result<Cells, Halt> {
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
            self.outcome.write(event.at(index * WIDEST), scalar, cell);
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
        Ok((0..shape.len() as u64)
            .map(|component| self.outcome.read(texel?.at(component * WIDEST), shape.scalar))
            .collect())
    }

    fn write_texel(&mut self, inst: InstRef<'_>) -> Result<(), Halt> {
        let texel = self.accessed_texel(inst.fields())?.ok_or(Halt::Undefined)?;
        let value = inst.fields::<view::ImageWrite>().texel;
        let scalar = self.layouts[self.module.type_of(value)].shape.supported()?.scalar;
        if !self.current.is_discarded {
            // The format has no components beyond those of the value.
            for (component, cell) in (0..4).zip(Cells::from_slice(self.get(value)?).into_iter().chain([None; 3])) {
                self.outcome.write(texel.at(component * WIDEST), scalar, cell);
            }
        }
        Ok(())
    }
}
