//! The functions of AMD's, Arm's and Qualcomm's extensions.

use spirv_kit_grammar::{Dim, Effects, ExtInstSet, GroupOperation, Op, TensorOperands};

use super::Lower;
use crate::error::Result;
use crate::glsl::features::*;
use crate::tree::{Base, Expr, Number, Ty};

const AMD_BALLOT: Feature = extension(&["GL_AMD_shader_ballot"], 450, NO_ES);

impl Lower<'_, '_, '_> {
    pub(super) fn vendor_set(&mut self, set: ExtInstSet, number: u32) -> Result<Expr> {
        let (names, feature): (&[&str], _) = match set {
            ExtInstSet::DebugPrintf => (&["debugPrintfEXT"], extension(&["GL_EXT_debug_printf"], 140, 310)),
            ExtInstSet::AmdGcnShader => {
                (&["cubeFaceIndexAMD", "cubeFaceCoordAMD", "timeAMD"], extension(&["GL_AMD_gcn_shader"], 450, NO_ES))
            }
            ExtInstSet::AmdShaderBallot => (
                &["swizzleInvocationsAMD", "swizzleInvocationsMaskedAMD", "writeInvocationAMD", "mbcntAMD"],
                AMD_BALLOT,
            ),
            ExtInstSet::AmdExplicitVertexParameter => (&["interpolateAtVertexAMD"], EXPLICIT_VERTICES),
            _ => (&[], ALWAYS),
        };
        names.get(number.wrapping_sub(1) as usize).map_or(Ok(self.expr), |name| self.plain_with(name, &feature))
    }

    pub(super) fn vendor(&mut self, op: Op) -> Result<Option<Expr>> {
        let processing = extension(&["GL_QCOM_image_processing"], 140, 310);
        match op {
            Op::ImageSampleWeightedQCOM => self.plain_with("textureWeightedQCOM", &processing),
            Op::ImageBoxFilterQCOM => self.plain_with("textureBoxFilterQCOM", &processing),
            Op::ImageBlockMatchSADQCOM => self.plain_with("textureBlockMatchSADQCOM", &processing),
            Op::ImageBlockMatchSSDQCOM => self.plain_with("textureBlockMatchSSDQCOM", &processing),
            Op::TensorQuerySizeARM => Ok(self.tensor_size()),
            Op::TensorReadARM => self.tensor_read(),
            Op::TensorWriteARM => self.tensor_write(),
            Op::FragmentMaskFetchAMD => self.fragment_fetch("fragmentMaskFetchAMD", false),
            Op::FragmentFetchAMD => self.fragment_fetch("fragmentFetchAMD", true),
            Op::GroupIAddNonUniformAMD | Op::GroupFAddNonUniformAMD => {
                self.across_invocations("add", self.result().base)
            }
            Op::GroupSMinNonUniformAMD | Op::GroupFMinNonUniformAMD => self.across_invocations("min", Base::Int),
            Op::GroupSMaxNonUniformAMD | Op::GroupFMaxNonUniformAMD => self.across_invocations("max", Base::Int),
            Op::GroupUMinNonUniformAMD => self.across_invocations("min", Base::Uint),
            Op::GroupUMaxNonUniformAMD => self.across_invocations("max", Base::Uint),
            _ => return Ok(None),
        }
        .map(Some)
    }

    fn tensor_size(&mut self) -> Expr {
        let [tensor, dimension] = self.program.operands(self.expr);
        let dimension = self.integer(dimension, Base::Uint);
        let size = self.call_as("tensorSizeARM", Number::UINT, &[tensor, dimension]);
        self.as_result(size)
    }

    fn tensor_read(&mut self) -> Result<Expr> {
        let [tensor, coordinates, mask, out_of_bounds] = self.program.operands(self.expr);
        let elements = self.program.temporary(self.ty());
        let mut args = vec![tensor, self.tensor_coordinates(coordinates)?, elements];
        if self.has_out_of_bounds_value(mask)? {
            args.extend([self.program.uint(TensorOperands::OutOfBoundsValueARM.0), out_of_bounds]);
        }
        let call = self.program.intrinsic_with("tensorReadARM", Ty::default(), &args, Effects::READS | Effects::WRITES);
        self.program.anchor(call);
        Ok(self.program.load(elements))
    }

    fn tensor_write(&mut self) -> Result<Expr> {
        let [tensor, coordinates, elements, mask] = self.program.operands(self.expr);
        self.has_out_of_bounds_value(mask)?;
        let args = [tensor, self.tensor_coordinates(coordinates)?, elements];
        Ok(self.program.intrinsic_with("tensorWriteARM", Ty::default(), &args, Effects::READS | Effects::WRITES))
    }

    /// Of a tensor's other operands, one is a hint, and those of the memory model have no form in GLSL.
    fn has_out_of_bounds_value(&self, mask: Expr) -> Result<bool> {
        let mask = TensorOperands(self.program.as_literal(mask).unwrap_or(0) as u32);
        if mask.without(TensorOperands::NontemporalARM | TensorOperands::OutOfBoundsValueARM).0 != 0 {
            return Err(self.program.unsupported("GLSL cannot make the elements of a tensor available or visible"));
        }
        Ok(mask.intersects(TensorOperands::OutOfBoundsValueARM))
    }

    /// GLSL takes an array of `uint`.
    fn tensor_coordinates(&mut self, coordinates: Expr) -> Result<Expr> {
        let unsigned = self.program.intern(Number::UINT);
        let given = self.program[coordinates].ty;
        if self.program.innermost(given) == unsigned {
            return Ok(coordinates);
        }
        let ty = self.program.with_innermost(given, unsigned);
        self.program.build_from_parts(ty, coordinates, |program, part, _| Ok(program.convert(part, Number::UINT)))
    }

    fn fragment_fetch(&mut self, name: &str, has_index: bool) -> Result<Expr> {
        self.need(&extension(&["GL_AMD_shader_fragment_mask"], 450, NO_ES))?;
        let [handle, coordinate, index] = self.program.operands(self.expr);
        let image = self
            .program
            .as_image(self.program[handle].ty)
            .filter(|image| image.dim != Dim::SubpassData || !self.dialect.target.vulkan);
        let mut args = vec![handle];
        args.extend(image.map(|image| self.texel_position(image, coordinate)));
        args.extend(has_index.then(|| self.integer(index, Base::Uint)));
        Ok(if has_index { self.call(name, &args) } else { self.call_signed(name, Base::Uint, &args) })
    }

    fn across_invocations(&mut self, name: &str, base: Base) -> Result<Expr> {
        self.need(&AMD_BALLOT)?;
        let [_, operation, value] = self.program.operands(self.expr);
        let scan = match GroupOperation(self.known(operation)?) {
            GroupOperation::InclusiveScan => "InclusiveScan",
            GroupOperation::ExclusiveScan => "ExclusiveScan",
            _ => "",
        };
        let value = self.program.with_sign(value, base);
        Ok(self.call_signed(&format!("{name}Invocations{scan}NonUniformAMD"), base, &[value]))
    }
}
