//! The names of types, and the features that they need.

use spirv_kit_grammar::{Capability, Dim};
use spirv_kit_ir::{Constant, Type as ModuleType, view};

use super::dialect::Glsl;
use super::features::*;
use crate::error::Result;
use crate::tree::{Base, Image, Number, Program, Ty, Type, Usage};

/// A scalar's name, and the prefix of its vectors and matrices.
pub(super) fn spelling(number: Number) -> (&'static str, &'static str) {
    match (number.base, number.bits) {
        (Base::Bool, _) => ("bool", "b"),
        (Base::Int, 8) => ("int8_t", "i8"),
        (Base::Int, 16) => ("int16_t", "i16"),
        (Base::Int, 32) => ("int", "i"),
        (Base::Int, _) => ("int64_t", "i64"),
        (Base::Uint, 8) => ("uint8_t", "u8"),
        (Base::Uint, 16) => ("uint16_t", "u16"),
        (Base::Uint, 32) => ("uint", "u"),
        (Base::Uint, _) => ("uint64_t", "u64"),
        (Base::Float, 16) => ("float16_t", "f16"),
        (Base::Float, 32) => ("float", ""),
        (Base::Float, _) => ("double", "d"),
        (Base::Float8E4M3, _) => ("floate4m3_t", "fe4m3"),
        (Base::Float8E5M2, _) => ("floate5m2_t", "fe5m2"),
        (Base::BFloat16, _) => ("bfloat16_t", "bf16"),
    }
}

pub(super) fn write_number(out: &mut String, number: Number) {
    #[rustfmt::skip]
    const COMMON: [&str; 16] = [
        "bool", "bvec2", "bvec3", "bvec4",
        "int", "ivec2", "ivec3", "ivec4",
        "uint", "uvec2", "uvec3", "uvec4",
        "float", "vec2", "vec3", "vec4",
    ];
    if let Some(index) = number.common_index() {
        return out.push_str(COMMON[index]);
    }
    let (scalar, prefix) = spelling(number);
    let digit = |count: u8| char::from(b'0' + count);
    if number.is_scalar() {
        return out.push_str(scalar);
    }
    out.push_str(prefix);
    out.push_str(if number.is_matrix() { "mat" } else { "vec" });
    if number.is_matrix() && number.columns != number.components {
        out.extend([digit(number.columns), 'x']);
    }
    out.push(digit(number.components));
}

pub(super) fn number_name(number: Number) -> String {
    let mut name = String::new();
    write_number(&mut name, number);
    name
}

/// The image that stands for one in the target. ESSL has no images of one dimension, and only Vulkan has subpasses.
pub(super) fn native_image(target: &Target, image: Image) -> Image {
    match image.dim {
        Dim::Dim1D if target.is_es() => Image { dim: Dim::Dim2D, ..image },
        Dim::SubpassData if !target.vulkan => Image { dim: Dim::Dim2D, storage: false, ..image },
        _ => image,
    }
}

pub(super) fn write_image(out: &mut String, target: &Target, image: Image, has_sampler: bool) {
    let image = native_image(target, image);
    let kind = match image.dim {
        Dim::SubpassData => "subpassInput",
        _ if image.storage => "image",
        _ if has_sampler || !target.vulkan => "sampler",
        _ => "texture",
    };
    out.extend([spelling(native_texel(image)).1, kind, dimension_name(image.dim)]);
    let is_shadow = image.depth && kind == "sampler" && !image.multisampled;
    let flags = [(image.multisampled, "MS"), (image.arrayed, "Array"), (is_shadow, "Shadow")];
    out.extend(flags.into_iter().filter(|flag| flag.0).map(|flag| flag.1));
}

pub(super) fn native_texel(image: Image) -> Number {
    Number::scalar(image.texel.base, image.texel.bits.max(32))
}

pub(super) fn dimension_name(dim: Dim) -> &'static str {
    match dim {
        Dim::Dim1D => "1D",
        Dim::Dim3D => "3D",
        Dim::Cube => "Cube",
        Dim::Rect => "2DRect",
        Dim::Buffer => "Buffer",
        Dim::SubpassData => "",
        _ => "2D",
    }
}

/// The tree has no form for a tensor, and needs none: only its own instructions look into it.
pub(super) fn name_tensors(program: &mut Program<'_>, glsl: &mut Glsl<'_>) -> Result<()> {
    let module = program.module;
    if !module.features().declares_capability(Capability::TensorsARM) {
        return Ok(());
    }
    for ty in (0..program.type_count()).map(Ty::new) {
        let Type::Unknown(id) = program[ty] else { continue };
        let Some(view::TypeTensorARM { element_type, rank: Some(rank), shape: None, .. }) = module.def_as(id) else {
            continue;
        };
        let Some(Constant::Scalar(rank)) = module.constant(rank) else { continue };
        let element = match module.ty(element_type) {
            ModuleType::Bool => Number::BOOL,
            ModuleType::Int { width, signed } => {
                Number::scalar(if signed { Base::Int } else { Base::Uint }, width as u8)
            }
            ModuleType::Float { width, encoding: None, .. } => Number::scalar(Base::Float, width as u8),
            _ => continue,
        };
        program.blame(id);
        glsl.target.need(program, &TENSORS)?;
        if let Some(feature) = scalar_feature(&glsl.target, element) {
            glsl.target.need(program, &feature)?;
        }
        let name = program.texts.reserve(&format!("tensorARM<{}, {rank}>", number_name(element)));
        program.redefine_type(ty, Type::Word(name));
    }
    Ok(())
}

/// Turns on the extensions for all types in use.
pub(super) fn require(program: &mut Program<'_>, usage: &Usage, glsl: &mut Glsl<'_>) -> Result<()> {
    for &ty in &usage.types {
        if matches!(
            program[ty],
            Type::Struct(_)
                | Type::Void
                | Type::Number(Number { base: Base::Float | Base::Int | Base::Bool, bits: 32, columns: 1, .. })
        ) {
            continue;
        }
        if let Some(feature) =
            features(program, ty, glsl).into_iter().flatten().find(|feature| !glsl.target.enable(feature))
        {
            program.blame_type(ty);
            return Err(glsl.target.refusal(program, &feature));
        }
        if let Type::Unknown(id) = program[ty] {
            program.blame(id);
            return Err(program.unsupported(format_args!("{} has no translation", program.module.op_of(id))));
        }
    }
    Ok(())
}

fn features(program: &Program<'_>, ty: Ty, glsl: &Glsl<'_>) -> [Option<Feature>; 4] {
    let only = |feature| [Some(feature), None, None, None];
    match program[ty] {
        Type::Number(number) => {
            let is_oblong = number.is_matrix() && number.components != number.columns;
            [
                scalar_feature(&glsl.target, number),
                is_oblong.then_some(GLSL_120.called("matrices that are not square")),
                None,
                None,
            ]
        }
        Type::Array { element, .. } if !glsl.flat_arrays && matches!(program[element], Type::Array { .. }) => {
            only(ARRAYS_OF_ARRAYS)
        }
        Type::Image(image) | Type::SampledImage(image) => image_features(native_image(&glsl.target, image)),
        Type::Pointer(_) => only(BUFFER_REFERENCES),
        Type::RayQuery => only(RAY_QUERY),
        Type::AccelerationStructure if !glsl.traces_rays => only(RAY_QUERY),
        Type::CooperativeMatrix { element, .. } => {
            [Some(COOPERATIVE_MATRICES), scalar_feature(&glsl.target, element), None, None]
        }
        _ => [None; 4],
    }
}

fn scalar_feature(target: &Target, number: Number) -> Option<Feature> {
    Some(match (number.base, number.bits) {
        (Base::Float8E4M3, _) => extension(&["GL_EXT_float_e4m3"], 450, NO_ES).vulkan(),
        (Base::Float8E5M2, _) => extension(&["GL_EXT_float_e5m2"], 450, NO_ES).vulkan(),
        (Base::BFloat16, _) => extension(&["GL_EXT_bfloat16"], 450, NO_ES).vulkan(),
        (Base::Float, 16) => FLOAT16,
        (Base::Float, 64) => DOUBLES,
        (Base::Uint, 32) => GLSL_130.called("unsigned integers"),
        (_, 8) => INT8,
        (_, 16) => INT16,
        (_, 64) if target.vulkan => EXPLICIT_INT64,
        (_, 64) => INT64,
        _ => return None,
    })
}

fn image_features(image: Image) -> [Option<Feature>; 4] {
    let (what, desktop, es) = match (image.dim, image.arrayed, image.multisampled) {
        (Dim::SubpassData, ..) => ("subpass inputs", core(140), core(310)),
        (.., true) if image.storage => ("multisampled storage images", core(150), NEVER),
        (_, true, true) => (
            "arrays of multisampled images",
            core(150),
            core(320).or(&["GL_OES_texture_storage_multisample_2d_array"], 310),
        ),
        (.., true) => ("multisampled images", core(150).or(&["GL_ARB_texture_multisample"], 140), core(310)),
        (Dim::Cube, true, _) => (
            "arrays of cubes",
            core(400).or(&["GL_ARB_texture_cube_map_array"], 130),
            core(320).or(&["GL_EXT_texture_cube_map_array"], 310),
        ),
        (_, true, _) => ("arrayed images", core(130).or(&["GL_EXT_texture_array"], 110), core(300)),
        (Dim::Dim3D, ..) => ("images of three dimensions", core(110), core(300).or(&["GL_OES_texture_3D"], 100)),
        (Dim::Rect, ..) => ("rectangle images", core(140).or(&["GL_ARB_texture_rectangle"], 110), NEVER),
        (Dim::Buffer, ..) => ("texel buffers", core(140), core(320).or(&["GL_EXT_texture_buffer"], 310)),
        (Dim::Dim1D | Dim::Dim2D | Dim::Cube, ..) => ("images", core(110), core(100)),
        _ => ("an image of this dimension", NEVER, NEVER),
    };
    let depth = match image.dim {
        _ if image.texel.is_integer() => feature("depth comparisons of integers", NEVER, NEVER),
        Dim::Cube => GLSL_130.called("depth cubes"),
        _ => feature("depth comparisons", core(110), core(300).or(&["GL_EXT_shadow_samplers"], 100)),
    };
    let texel = match image.texel.bits {
        64 => extension(&["GL_EXT_shader_image_int64", "GL_EXT_shader_explicit_arithmetic_types_int64"], 420, 310),
        _ => GLSL_130.called("integer images"),
    };
    let storage = image.storage && image.dim != Dim::SubpassData;
    [
        Some(feature(what, desktop, es)),
        image.depth.then_some(depth),
        image.texel.is_integer().then_some(texel),
        storage.then_some(STORAGE_IMAGES),
    ]
}
