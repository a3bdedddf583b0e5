//! Prints the qualifiers of global variables.

use spirv_kit_grammar::{Decoration, Dim, ExecutionMode, ExecutionModel as Stage, ImageFormat, StorageClass as Class};

use super::dialect::{Glsl, GlslPrinter};
use super::features::*;
use super::variables::faces_host;
use crate::tree::{Decorations, Image, Ty, Type, Var};

/// ESSL limits how arrays and structures nest in an input or output.
pub(super) fn check_shape(printer: &mut GlslPrinter<'_>, var: Var) {
    let program = printer.program;
    let is_plain_struct = |ty| program.as_struct(ty).is_some_and(|handle| !program[handle].is_block());
    let is_nested = match program[program[var].ty] {
        Type::Array { .. } if program.entry.stage == Stage::Vertex && faces_host(program, var) => true,
        Type::Array { element, .. } => {
            is_plain_struct(element) || matches!(program[element], Type::Array { .. }) && !printer.dialect.flat_arrays
        }
        _ => {
            is_plain_struct(program[var].ty)
                && program.members(program[var].ty).iter().any(|member| program.is_aggregate(member.ty))
        }
    };
    if is_nested && matches!(program.entry.stage, Stage::Vertex | Stage::Fragment) {
        need(printer, &feature("an input or output of this shape", core(150), NEVER));
    }
}

/// The decorations that a block of outputs states once.
pub(super) const OF_BLOCK: &[Decoration] = &[Decoration::XfbBuffer, Decoration::XfbStride, Decoration::Stream];

/// The qualifiers of a `layout(…)`, each with its value if it has one.
pub(super) type Qualifiers = smallvec::SmallVec<[(&'static str, Option<u32>); 6]>;

/// Prints those of the `chosen` decorations of an input or output that are there.
pub(super) fn layout(printer: &mut GlslPrinter<'_>, decorations: &Decorations, chosen: &[Decoration]) {
    let mut qualifiers = Qualifiers::new();
    for &decoration in chosen {
        let Some(value) = decorations.get(decoration) else { continue };
        let (name, feature) = match decoration {
            Decoration::Location => ("location", ALWAYS),
            Decoration::Component | Decoration::Index | Decoration::Stream if value == 0 => continue,
            Decoration::Component => ("component", ENHANCED_LAYOUTS),
            Decoration::Index => {
                ("index", feature("blending with two sources", core(330), ext(&["GL_EXT_blend_func_extended"], 300)))
            }
            Decoration::Stream => ("stream", STREAMS),
            _ if printer.program.entry.mode(ExecutionMode::Xfb).is_none() => continue,
            Decoration::XfbBuffer => ("xfb_buffer", ENHANCED_LAYOUTS),
            Decoration::XfbStride => ("xfb_stride", ENHANCED_LAYOUTS),
            _ => ("xfb_offset", ENHANCED_LAYOUTS),
        };
        need(printer, &feature);
        qualifiers.push((name, Some(value)));
    }
    print_layout(printer, &qualifiers);
}

pub(super) fn print_layout(printer: &mut GlslPrinter<'_>, qualifiers: &[(&str, Option<u32>)]) {
    if qualifiers.is_empty() {
        return;
    }
    printer.push("layout(");
    printer.list(qualifiers, |printer, &(name, value)| {
        printer.push(name);
        if let Some(value) = value {
            printer.push(" = ");
            printer.integer(value);
        }
    });
    printer.push(") ");
}

/// Turns on a feature for the declaration being printed.
pub(super) fn need(printer: &mut GlslPrinter<'_>, feature: &Feature) {
    if let Err(error) = printer.dialect.target.need(printer.program, feature) {
        printer.fail(error);
    }
}

/// In the order that old versions insist on.
const INTERPOLATIONS: [(Decoration, &str, Feature); 8] = [
    (Decoration::Flat, "flat ", GLSL_130.called("flat interpolation")),
    (
        Decoration::NoPerspective,
        "noperspective ",
        feature("linear interpolation", core(130), ext(&["GL_NV_shader_noperspective_interpolation"], 300)),
    ),
    (Decoration::PerVertexKHR, "pervertexEXT ", BARYCENTRICS),
    (Decoration::PerPrimitiveEXT, "perprimitiveEXT ", MESH),
    (Decoration::ExplicitInterpAMD, "__explicitInterpAMD ", EXPLICIT_VERTICES),
    (Decoration::Centroid, "centroid ", GLSL_120.called("centroid interpolation")),
    (Decoration::Sample, "sample ", INTERPOLATION),
    (Decoration::Patch, "patch ", ALWAYS),
];

pub(super) fn is_interpolation(decoration: Decoration) -> bool {
    INTERPOLATIONS.iter().any(|entry| entry.0 == decoration)
}

/// The qualifiers of a varying or its member.
pub(super) fn varying_qualifiers(printer: &mut GlslPrinter<'_>, decorations: &Decorations, ty: Ty, class: Class) {
    let (program, target) = (printer.program, &printer.dialect.target);
    let is_integer = program.as_number(program.innermost(ty)).is_some_and(|number| number.is_integer());
    let must_be_flat = is_integer && target.is_es() && program.entry.stage == Stage::Vertex;
    if decorations.has(Decoration::Invariant) && class == Class::Output && target.at_least(120, 100) {
        printer.push("invariant ");
    }
    for (decoration, word, feature) in &INTERPOLATIONS {
        if decorations.has(*decoration) || *decoration == Decoration::Flat && must_be_flat {
            need(printer, feature);
            printer.push(word);
        }
    }
}

/// Whether an input or output can state its location. If not, stages are matched by name.
pub(super) fn has_location(printer: &mut GlslPrinter<'_>, var: Var) -> bool {
    let Glsl { target, options, .. } = &mut printer.dialect;
    let feature = match faces_host(printer.program, var) {
        true => feature("locations", core(330).or(&["GL_ARB_explicit_attrib_location"], 140), core(300)),
        false => feature("locations", core(410).or(&["GL_ARB_separate_shader_objects"], 140), core(310)),
    };
    target.has(&feature) || (target.vulkan || options.separate_shader_objects) && target.enable(&feature)
}

/// The set, binding and the like of a resource.
pub(super) fn resource_layout(printer: &mut GlslPrinter<'_>, var: Var) -> Qualifiers {
    let (decorations, Glsl { target, options, .. }) = (&printer.program[var].decorations, &mut printer.dialect);
    let mut qualifiers = Qualifiers::new();
    for (decoration, name) in [
        (Decoration::InputAttachmentIndex, "input_attachment_index"),
        (Decoration::DescriptorSet, "set"),
        (Decoration::Binding, "binding"),
        (Decoration::Location, "location"),
    ] {
        let Some(value) = decorations.get(decoration) else { continue };
        let is_stated = match decoration {
            Decoration::Binding => {
                target.has(&BINDINGS) || (target.vulkan || !options.no_420pack_extension) && target.enable(&BINDINGS)
            }
            Decoration::Location => target.at_least(430, 310),
            _ => target.vulkan,
        };
        qualifiers.extend(is_stated.then_some((name, Some(value))));
    }
    qualifiers
}

pub(super) const MEMORY_QUALIFIERS: [(Decoration, &str); 5] = [
    (Decoration::Coherent, "coherent "),
    (Decoration::Volatile, "volatile "),
    (Decoration::Restrict, "restrict "),
    (Decoration::NonWritable, "readonly "),
    (Decoration::NonReadable, "writeonly "),
];

/// The layout and memory qualifiers of a uniform that is not a block.
pub(super) fn uniform_qualifiers(printer: &mut GlslPrinter<'_>, var: Var) {
    let program = printer.program;
    let layout = if program[var].class() == Some(Class::UniformConstant) {
        resource_layout(printer, var)
    } else {
        Qualifiers::new()
    };
    let (mut decorations, mut format) = (Decorations::default(), None);
    if let Type::Image(image @ Image { storage: true, .. }) = program[program.innermost(program[var].ty)]
        && image.dim != Dim::SubpassData
    {
        decorations = program[var].decorations.clone();
        format = storage_image(printer, var, image.format, &mut decorations);
    }
    print_layout(
        printer,
        &layout.iter().copied().chain(format.as_deref().map(|name| (name, None))).collect::<Vec<_>>(),
    );
    printer.push("uniform ");
    printer.out.extend(MEMORY_QUALIFIERS.iter().filter(|entry| decorations.has(entry.0)).map(|entry| entry.1));
}

/// Gives the format's qualifier, and adds what GLSL wants said of how the image is used.
fn storage_image(
    printer: &mut GlslPrinter<'_>,
    var: Var,
    format: ImageFormat,
    decorations: &mut Decorations,
) -> Option<String> {
    let [reads, writes] = [false, true].map(|writes| printer.dialect.image_uses.contains(&(var, writes)));
    let es = printer.dialect.target.is_es();
    let is_one_way = es && !matches!(format, ImageFormat::R32f | ImageFormat::R32i | ImageFormat::R32ui);
    if !reads && (format == ImageFormat::Unknown || is_one_way && !decorations.has(Decoration::NonWritable)) {
        decorations.set(Decoration::NonReadable, 0);
    } else if is_one_way && !writes {
        decorations.set(Decoration::NonWritable, 0);
    } else if is_one_way {
        need(printer, &feature("reading and writing one image of this format", core(130), NEVER));
    }
    let name = match format {
        ImageFormat::Unknown if !reads => return None,
        ImageFormat::Unknown => {
            need(
                printer,
                &feature("an image without a format", ext(&["GL_EXT_shader_image_load_formatted"], 130), NEVER),
            );
            return None;
        }
        ImageFormat::R11fG11fB10f => "r11f_g11f_b10f".into(),
        ImageFormat::Rgb10A2 => "rgb10_a2".into(),
        ImageFormat::Rgb10a2ui => "rgb10_a2ui".into(),
        _ => format.name()?.replace("Snorm", "_snorm").to_lowercase(),
    };
    if !["r32", "r64", "rgba"].iter().any(|start| name.starts_with(start))
        || matches!(format, ImageFormat::Rgba16 | ImageFormat::Rgba16Snorm)
    {
        need(printer, &feature("this image format", core(130), ext(&["GL_NV_image_formats"], 310)));
    }
    Some(name)
}
