//! The sort of id, and the storage class, that each decoration is for.

use spirv_kit_grammar::{BuiltIn, Capability, Decoration, Decoration as D, Op, StorageClass};

use crate::context::{Context, Decorated};
use crate::report::Check;

rules! {
    /// Each decoration is for some sort of target: a structure type, a member, a variable, and so on.
    DECORATION_TARGET;
    /// Vulkan has no `GLSLShared` or `GLSLPacked` layout. Give each member an `Offset`.
    GLSL_LAYOUT = "GLSLShared-04669";
    /// Under Vulkan, `Location` and `Component` are for inputs, outputs, tile images and ray tracing data.
    LOCATION_CLASS = "Location-06672";
    /// Under Vulkan, `DescriptorSet` and `Binding` are for buffers and UniformConstant resources.
    BINDING_CLASS = "DescriptorSet-06491";
    /// Under Vulkan, `InputAttachmentIndex` is for UniformConstant variables.
    ATTACHMENT_INDEX_CLASS = "InputAttachmentIndex-06678";
    /// Under Vulkan, interpolation decorations are for inputs and outputs.
    INTERPOLATION_CLASS = "Flat-04670";
    /// Under Vulkan, `PerVertexKHR` is for the inputs of fragment shaders.
    PER_VERTEX_PLACE = "PerVertexKHR-06777";
}

pub(super) fn check(cx: &Context, each: &Decorated) -> Check {
    let &Decorated { target, member, kind, inst, .. } = each;
    ensure!(
        cx,
        inst,
        !cx.vulkan || !is!(kind, Decoration::{GLSLShared | GLSLPacked}),
        GLSL_LAYOUT,
        "Vulkan does not have {kind}"
    );
    if member.is_some() {
        ensure!(cx, inst, !is_for_whole_ids(kind), DECORATION_TARGET, "{kind} cannot decorate a member");
        return Ok(());
    }
    if let Some(expected) = misfit(cx, each) {
        fail!(
            cx,
            inst,
            DECORATION_TARGET,
            "{kind} is for {expected}, but {} is an {}",
            cx.show(target),
            cx.op_of(target)
        )?;
    }
    ensure!(
        cx,
        inst,
        !cx.vulkan || kind != D::PerVertexKHR || cx.value_type(target).is_pointer(),
        PER_VERTEX_PLACE,
        "{} is not an input",
        cx.show(target)
    );
    match cx.value_type(target).storage {
        Some(class) if cx.vulkan => vulkan_class(cx, each, class),
        _ => Ok(()),
    }
}

fn is_for_whole_ids(kind: Decoration) -> bool {
    is!(kind, Decoration::{
        SpecId | Block | BufferBlock | ArrayStride | GLSLShared | GLSLPacked | CPacked | Aliased | Constant | Uniform
            | UniformId | SaturatedConversion | Index | Binding | DescriptorSet | FuncParamAttr | FPRoundingMode
            | FPFastMathMode | LinkageAttributes | NoContraction | InputAttachmentIndex | Alignment | MaxByteOffset
            | AlignmentId | MaxByteOffsetId | NoSignedWrap | NoUnsignedWrap | NonUniform | RestrictPointer
            | AliasedPointer | CounterBuffer
    })
}

/// What the target should have been, if it is not.
#[rustfmt::skip]
fn misfit(cx: &Context, each: &Decorated) -> Option<&'static str> {
    let op = cx.op_of(each.target);
    let value = cx.value_type(each.target);
    let is_variable = is!(op, Op::{Variable | UntypedVariableKHR});
    let (fits, expected) = match each.kind {
        D::RowMajor | D::ColMajor | D::MatrixStride | D::OffsetIdEXT => (false, "a structure's members"),
        D::SpecId => (
            is!(op, Op::{SpecConstant | SpecConstantTrue | SpecConstantFalse | SpecConstantDataKHR}),
            "scalar specialization constants",
        ),
        D::Block | D::BufferBlock | D::GLSLShared | D::GLSLPacked | D::CPacked => {
            (op == Op::TypeStruct, "structure types")
        }
        D::ArrayStride => (
            is!(op, Op::{TypeArray | TypeRuntimeArray | TypePointer | TypeUntypedPointerKHR}),
            "array and pointer types",
        ),
        D::ArrayStrideIdEXT => (is!(op, Op::{TypeArray | TypeRuntimeArray}), "array types"),
        D::BuiltIn if cx.shader && BuiltIn(each.value()) == BuiltIn::WorkgroupSize => {
            // With tile shading the device chooses the size, so it is an input.
            let is_tiled_input = is_variable && cx.has(Capability::TileShadingQCOM);
            (op.is_constant() || is_tiled_input, "a constant when it is WorkgroupSize")
        }
        D::BuiltIn | D::Invariant | D::Constant | D::Location | D::Index | D::Binding | D::DescriptorSet
        | D::InputAttachmentIndex => (is_variable, "variables"),
        D::NoPerspective | D::Flat | D::Patch | D::Centroid | D::Sample | D::Restrict | D::Aliased | D::Volatile
        | D::Coherent | D::NonWritable | D::NonReadable | D::XfbBuffer | D::XfbStride | D::Component | D::Stream
        | D::RestrictPointer | D::AliasedPointer | D::PerPrimitiveEXT => {
            let is_declaration = is_variable || is!(op, Op::{FunctionParameter | RawAccessChainNV | BufferPointerEXT});
            (is_declaration && value.is_pointer(), "variables and pointer parameters")
        }
        D::Uniform | D::UniformId => (value.exists() && !value.is_void(), "values"),
        D::NoSignedWrap | D::NoUnsignedWrap => (
            is!(op, Op::{IAdd | ISub | IMul | ShiftLeftLogical | SNegate | ExtInst | ExtInstWithForwardRefsKHR}),
            "integer arithmetic that can wrap",
        ),
        D::CooperativeMatrixTransposeEXT => {
            let converts = is!(op, Op::{
                ConvertFToU | ConvertFToS | ConvertSToF | ConvertUToF | UConvert | SConvert | FConvert
                    | CooperativeMatrixConvertUseEXT
            });
            (converts && value.op == Op::TypeCooperativeMatrixKHR, "conversions of cooperative matrices")
        }
        D::RelaxedPrecision => (!op.is_type(), "values and members"),
        _ => return None,
    };
    (!fits).then_some(expected)
}

fn vulkan_class(cx: &Context, each: &Decorated, class: StorageClass) -> Check {
    let (fits, rule) = match each.kind {
        D::Location | D::Component => {
            let fits = is!(class, StorageClass::{
                Input | Output | RayPayloadKHR | IncomingRayPayloadKHR | HitAttributeKHR | CallableDataKHR
                    | IncomingCallableDataKHR | ShaderRecordBufferKHR | HitObjectAttributeNV | HitObjectAttributeEXT
                    | TileImageEXT
            });
            (fits, &LOCATION_CLASS)
        }
        D::Index => (class == StorageClass::Output, &DECORATION_TARGET),
        D::Binding | D::DescriptorSet => {
            (is!(class, StorageClass::{StorageBuffer | Uniform | UniformConstant | TileAttachmentQCOM}), &BINDING_CLASS)
        }
        D::InputAttachmentIndex => (class == StorageClass::UniformConstant, &ATTACHMENT_INDEX_CLASS),
        D::Flat | D::NoPerspective | D::Centroid | D::Sample => {
            (is!(class, StorageClass::{Input | Output}), &INTERPOLATION_CLASS)
        }
        D::PerVertexKHR => (class == StorageClass::Input, &PER_VERTEX_PLACE),
        _ => return Ok(()),
    };
    ensure!(
        cx,
        each.inst,
        fits,
        rule,
        "{} cannot decorate {}, which is of the {class} class",
        each.kind,
        cx.show(each.target)
    );
    Ok(())
}
