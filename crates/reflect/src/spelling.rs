//! Stages and types as GLSL and its tools spell them.

use spirv_kit_ir::grammar::{Dim, ExecutionModel, FPEncoding, ImageFormat};

use crate::{DataType, Element, Image, Reflection, Scalar, ScalarKind};

const STAGES: &[(ExecutionModel, &str)] = &[
    (ExecutionModel::Vertex, "vert"),
    (ExecutionModel::TessellationControl, "tesc"),
    (ExecutionModel::TessellationEvaluation, "tese"),
    (ExecutionModel::Geometry, "geom"),
    (ExecutionModel::Fragment, "frag"),
    (ExecutionModel::GLCompute, "comp"),
    (ExecutionModel::TaskEXT, "task"),
    (ExecutionModel::MeshEXT, "mesh"),
    (ExecutionModel::TaskNV, "task"),
    (ExecutionModel::MeshNV, "mesh"),
    (ExecutionModel::RayGenerationKHR, "rgen"),
    (ExecutionModel::IntersectionKHR, "rint"),
    (ExecutionModel::AnyHitKHR, "rahit"),
    (ExecutionModel::ClosestHitKHR, "rchit"),
    (ExecutionModel::MissKHR, "rmiss"),
    (ExecutionModel::CallableKHR, "rcall"),
];

/// The file extension that GLSL has for a stage, such as `frag`.
pub fn stage_name(stage: ExecutionModel) -> Option<&'static str> {
    STAGES.iter().find(|(known, _)| *known == stage).map(|(_, name)| *name)
}

/// The stage that has this [name](stage_name). `task` and `mesh` give the EXT stages.
pub fn stage_from_name(name: &str) -> Option<ExecutionModel> {
    STAGES.iter().find(|(_, known)| *known == name).map(|(stage, _)| *stage)
}

pub(crate) fn stage_label(stage: ExecutionModel) -> String {
    stage_name(stage).map_or_else(|| stage.to_string(), str::to_owned)
}

impl Reflection<'_> {
    /// The GLSL name of a type's element. A struct without a name is `_` and its id.
    pub fn element_name(&self, ty: &DataType) -> String {
        match ty.element {
            Element::Numeric { scalar, rows, columns } => numeric_name(scalar, rows, columns),
            Element::Struct => self.name(ty.element_id).map_or_else(|| format!("_{}", ty.element_id.0), Into::into),
            Element::Pointer { .. } => "pointer".to_owned(),
            Element::Image(image) => image_name(image, false),
            Element::SampledImage(image) => image_name(image, true),
            Element::Sampler => "sampler".to_owned(),
            Element::AccelerationStructure => "accelerationStructureEXT".to_owned(),
            Element::Other(op) => op.to_string(),
        }
    }
}

pub(crate) fn scalar_name(scalar: Scalar) -> String {
    match (scalar.kind, scalar.width) {
        (ScalarKind::Bool, _) => "bool".to_owned(),
        (ScalarKind::Int, 32) => "int".to_owned(),
        (ScalarKind::Uint, 32) => "uint".to_owned(),
        (ScalarKind::Float, 32) => "float".to_owned(),
        (ScalarKind::Float, 64) => "double".to_owned(),
        (ScalarKind::Int, width) => format!("int{width}_t"),
        (ScalarKind::Uint, width) => format!("uint{width}_t"),
        (ScalarKind::EncodedFloat(FPEncoding::BFloat16KHR), _) => "bfloat16_t".to_owned(),
        (ScalarKind::EncodedFloat(FPEncoding::Float8E4M3EXT), _) => "floate4m3_t".to_owned(),
        (ScalarKind::EncodedFloat(FPEncoding::Float8E5M2EXT), _) => "floate5m2_t".to_owned(),
        (ScalarKind::EncodedFloat(FPEncoding::Float6E2M3EXT), _) => "floate2m3_t".to_owned(),
        (ScalarKind::EncodedFloat(FPEncoding::Float6E3M2EXT), _) => "floate3m2_t".to_owned(),
        (ScalarKind::EncodedFloat(FPEncoding::Float4E2M1EXT), _) => "floate2m1_t".to_owned(),
        (ScalarKind::EncodedFloat(FPEncoding::Float8UnsignedE8M0EXT), _) => "floatue8m0_t".to_owned(),
        (ScalarKind::EncodedFloat(FPEncoding::MXInt8EXT), _) => "floatmxint8_t".to_owned(),
        (_, width) => format!("float{width}_t"),
    }
}

/// What stands before `vec`, `mat` and `image`.
fn prefix(scalar: Scalar) -> String {
    match (scalar.kind, scalar.width) {
        (ScalarKind::Bool, _) => "b".to_owned(),
        (ScalarKind::Int, 32) => "i".to_owned(),
        (ScalarKind::Uint, 32) => "u".to_owned(),
        (ScalarKind::Float, 32) => String::new(),
        (ScalarKind::Float, 64) => "d".to_owned(),
        (ScalarKind::Int, width) => format!("i{width}"),
        (ScalarKind::Uint, width) => format!("u{width}"),
        _ => scalar_name(scalar).replace("float", "f").replace("_t", ""),
    }
}

fn numeric_name(scalar: Scalar, rows: u32, columns: u32) -> String {
    match (rows, columns) {
        (1, 1) => scalar_name(scalar),
        (_, 1) => format!("{}vec{rows}", prefix(scalar)),
        _ if rows == columns => format!("{}mat{rows}", prefix(scalar)),
        _ => format!("{}mat{columns}x{rows}", prefix(scalar)),
    }
}

fn image_name(image: Image, has_sampler: bool) -> String {
    // Narrow components are converted from those of an ordinary image.
    let widened = image.sample_type.map(|scalar| Scalar { width: scalar.width.max(32), ..scalar });
    let noun = match image.dim {
        Dim::SubpassData => "subpassInput",
        _ if has_sampler => "sampler",
        _ if image.storage => "image",
        Dim::Buffer => "sampler",
        _ => "texture",
    };
    let dim = match image.dim {
        Dim::SubpassData => String::new(),
        Dim::Rect => "2DRect".to_owned(),
        dim => dim.to_string(),
    };
    let suffixes = [(image.multisampled, "MS"), (image.arrayed, "Array"), (image.depth && has_sampler, "Shadow")];
    let suffix: String = suffixes.into_iter().filter_map(|(applies, suffix)| applies.then_some(suffix)).collect();
    format!("{}{noun}{dim}{suffix}", widened.map(prefix).unwrap_or_default())
}

/// The layout qualifier of a format: `R11fG11fB10f` is `r11f_g11f_b10f`.
pub(crate) fn format_name(format: ImageFormat) -> String {
    let mut name = String::new();
    for letter in format.to_string().replace("10a2", "10A2").chars() {
        name.extend((letter.is_ascii_uppercase() && !name.is_empty()).then_some('_'));
        name.push(letter.to_ascii_lowercase());
    }
    name
}
