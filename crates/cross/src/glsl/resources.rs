//! Chooses the qualifiers of buffers, images and the other globals that are no inputs or outputs.

use spirv_kit_grammar::{Decoration, Dim, ImageFormat, StorageClass as Class};

use super::declarations::Declaration;
use super::dialect::Glsl;
use super::features::*;
use super::packing::Rules;
use super::qualifiers::Qualifiers;
use crate::error::Result;
use crate::tree::{Base, Decorations, Image, Member, Program, Struct, Ty, Type, Var};

const MEMORY_QUALIFIERS: [(Decoration, &str); 5] = [
    (Decoration::Coherent, "coherent"),
    (Decoration::Volatile, "volatile"),
    (Decoration::Restrict, "restrict"),
    (Decoration::NonWritable, "readonly"),
    (Decoration::NonReadable, "writeonly"),
];

const SHARED_BLOCKS: Feature = extension(&["GL_EXT_shared_memory_block"], 450, 310).vulkan();

/// The block of a pointer type.
pub(super) fn reference(program: &Program<'_>, glsl: &Glsl<'_>, handle: Struct) -> Declaration {
    let alignment = program[handle].members.iter().map(|member| first_scalar_size(program, member.ty)).max();
    let mut qualifiers = Qualifiers::default();
    qualifiers.flag("buffer_reference");
    qualifiers.value("buffer_reference_align", alignment.unwrap_or(4).into());
    memory_block(program, glsl, handle, qualifiers, "buffer", None)
}

/// The size of the first scalar in a type: an alignment that any address of it has.
fn first_scalar_size(program: &Program<'_>, ty: Ty) -> u8 {
    match program[program.innermost(ty)] {
        Type::Number(number) => number.bits / 8,
        Type::Struct(handle) => program[handle].members.first().map_or(4, |first| first_scalar_size(program, first.ty)),
        _ => 8,
    }
}

pub(super) fn block(
    program: &Program<'_>,
    glsl: &mut Glsl<'_>,
    var: Var,
    class: Class,
    handle: Struct,
) -> Result<Declaration> {
    let (keyword, feature, kind) = match class {
        Class::StorageBuffer => ("buffer", STORAGE_BLOCKS, None),
        Class::Workgroup => ("shared", SHARED_BLOCKS, None),
        Class::ShaderRecordBufferKHR if glsl.nv_rays => ("buffer", ALWAYS, Some("shaderRecordNV")),
        Class::ShaderRecordBufferKHR => ("buffer", RAY_TRACING, Some("shaderRecordEXT")),
        Class::PushConstant if !glsl.options.push_constants_as_uniform_buffer => {
            ("uniform", ALWAYS, Some("push_constant"))
        }
        _ => ("uniform", UNIFORM_BLOCKS, None),
    };
    glsl.target.need(program, &feature)?;
    let mut qualifiers = Qualifiers::default();
    match kind {
        Some(kind) => qualifiers.flag(kind),
        None => add_binding(glsl, &program[var].decorations, &mut qualifiers),
    }
    super::heaps::qualify(program, glsl, var, &mut qualifiers)?;
    Ok(memory_block(program, glsl, handle, qualifiers, keyword, Some(var)))
}

fn memory_block(
    program: &Program<'_>,
    glsl: &Glsl<'_>,
    handle: Struct,
    mut qualifiers: Qualifiers,
    keyword: &'static str,
    var: Option<Var>,
) -> Declaration {
    let layout = glsl.layouts[&handle];
    qualifiers.flag(match layout.rules {
        Rules::Std140 => "std140",
        Rules::Std430 => "std430",
        Rules::Scalar => "scalar",
    });
    let is_of_block = |decoration| {
        var.is_some_and(|var| program[var].decorations.has(decoration))
            || program[handle].members.iter().all(|member| member.decorations.has(decoration))
    };
    let mut of_members = Vec::new();
    for &(decoration, word) in if keyword == "buffer" { &MEMORY_QUALIFIERS[..] } else { &[] } {
        // Mesa holds the whole block to one member's `readonly` or `writeonly`. They are only promises, and can go.
        let is_misread = matches!(decoration, Decoration::NonWritable | Decoration::NonReadable) && !glsl.target.vulkan;
        if is_of_block(decoration) {
            qualifiers.word(word);
        } else if !is_misread {
            of_members.push((decoration, word));
        }
    }
    qualifiers.word(keyword);

    let qualify = |member: &Member| {
        let mut own = Qualifiers::default();
        if let Some(offset) = member.decorations.get(Decoration::Offset).filter(|_| layout.offsets) {
            own.value("offset", offset);
        }
        if member.decorations.has(Decoration::RowMajor) {
            own.flag("row_major");
        }
        of_members
            .iter()
            .filter(|(decoration, _)| member.decorations.has(*decoration))
            .for_each(|(_, word)| own.word(word));
        own
    };
    Declaration::Block { qualifiers, handle, members: program[handle].members.iter().map(qualify).collect(), var }
}

/// The qualifiers of a variable that is no block.
pub(super) fn variable(program: &Program<'_>, glsl: &mut Glsl<'_>, var: Var, class: Class) -> Result<Qualifiers> {
    let is_uniform = matches!(class, Class::Uniform | Class::PushConstant | Class::UniformConstant);
    let is_data = matches!(program[program.innermost(program[var].ty)], Type::Number(_) | Type::Struct(_));
    if is_uniform && is_data && glsl.target.vulkan {
        return Err(
            program.unsupported("with Vulkan semantics a uniform must be in a buffer, which cannot be flattened")
        );
    }
    let [standard, nvidia] = match class {
        Class::Private => return Ok(Qualifiers::default()),
        Class::Workgroup if program.entry.has_workgroups() => return Ok(Qualifiers::of_word("shared")),
        Class::TaskPayloadWorkgroupEXT => return Ok(Qualifiers::of_word("taskPayloadSharedEXT")),
        Class::Uniform | Class::PushConstant => return Ok(plain_uniform(glsl, &program[var].decorations)),
        Class::UniformConstant => return handle(program, glsl, var),
        Class::RayPayloadKHR => ["rayPayloadEXT", "rayPayloadNV"],
        Class::IncomingRayPayloadKHR => ["rayPayloadInEXT", "rayPayloadInNV"],
        Class::CallableDataKHR => ["callableDataEXT", "callableDataNV"],
        Class::IncomingCallableDataKHR => ["callableDataInEXT", "callableDataInNV"],
        Class::HitAttributeKHR => ["hitAttributeEXT", "hitAttributeNV"],
        _ => {
            return Err(program.unsupported(format_args!("the storage class {class} has no translation in this stage")));
        }
    };
    let mut qualifiers = Qualifiers::of_word(if glsl.nv_rays { nvidia } else { standard });
    if let Some(location) =
        program[var].decorations.get(Decoration::Location).filter(|_| class != Class::HitAttributeKHR)
    {
        qualifiers.value("location", location);
    }
    Ok(qualifiers)
}

/// The qualifiers of a block that has become a plain uniform. A host may have given it a location.
fn plain_uniform(glsl: &Glsl<'_>, decorations: &Decorations) -> Qualifiers {
    let mut qualifiers = Qualifiers::of_word("uniform");
    if let Some(location) = decorations.get(Decoration::Location).filter(|_| has_uniform_locations(glsl)) {
        qualifiers.value("location", location);
    }
    qualifiers
}

fn has_uniform_locations(glsl: &Glsl<'_>) -> bool {
    glsl.target.at_least(430, 310)
}

/// Adds the set, the binding and the like, as far as the version can state them.
fn add_binding(glsl: &mut Glsl<'_>, decorations: &Decorations, qualifiers: &mut Qualifiers) {
    let has_locations = has_uniform_locations(glsl);
    let Glsl { target, options, .. } = glsl;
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
            Decoration::Location => has_locations,
            _ => target.vulkan,
        };
        if is_stated {
            qualifiers.value(name, value);
        }
    }
}

/// The qualifiers of an image, a sampler or another uniform outside a buffer.
fn handle(program: &Program<'_>, glsl: &mut Glsl<'_>, var: Var) -> Result<Qualifiers> {
    let mut qualifiers = Qualifiers::of_word("uniform");
    add_binding(glsl, &program[var].decorations, &mut qualifiers);
    super::heaps::qualify(program, glsl, var, &mut qualifiers)?;
    if let Type::Image(image @ Image { storage: true, .. }) = program[program.innermost(program[var].ty)]
        && image.dim != Dim::SubpassData
    {
        storage_image(program, glsl, var, image, &mut qualifiers)?;
    }
    Ok(qualifiers)
}

/// Adds the format, and what GLSL wants said of how the image is used.
fn storage_image(
    program: &Program<'_>,
    glsl: &mut Glsl<'_>,
    var: Var,
    image: Image,
    qualifiers: &mut Qualifiers,
) -> Result<()> {
    let is_read = glsl.read_images.contains(&var);
    let is_written = glsl.written_images.contains(&var);
    let target = &mut glsl.target;
    let format = match (image.format, image.texel.base) {
        (ImageFormat::Unknown, _) if is_read => {
            let formatted = ext(&["GL_EXT_shader_image_load_formatted"], 130);
            target.need(program, &feature("reading an image without a format", formatted, NEVER))?;
            ImageFormat::Unknown
        }
        // ESSL wants a format on every image (section 4.4.7 of version 3.10).
        (ImageFormat::Unknown, base) if target.is_es() && !target.vulkan => match base {
            _ if is_written => {
                return Err(target.refusal(program, &feature("writing an image without a format", core(130), NEVER)));
            }
            // No texel is accessed, so any will do.
            Base::Int => ImageFormat::R32i,
            Base::Uint => ImageFormat::R32ui,
            _ => ImageFormat::R32f,
        },
        (format, _) => format,
    };

    let mut decorations = program[var].decorations.clone();
    let is_one_way = target.is_es() && !matches!(format, ImageFormat::R32f | ImageFormat::R32i | ImageFormat::R32ui);
    if !is_read && (format == ImageFormat::Unknown || is_one_way && !decorations.has(Decoration::NonWritable)) {
        decorations.set(Decoration::NonReadable, 0);
    } else if is_one_way && !is_written {
        decorations.set(Decoration::NonWritable, 0);
    } else if is_one_way {
        target.need(program, &feature("reading and writing one image of this format", core(130), NEVER))?;
    }
    MEMORY_QUALIFIERS
        .iter()
        .filter(|(decoration, _)| decorations.has(*decoration))
        .for_each(|(_, word)| qualifiers.word(word));

    let Some(name) = format_name(format) else { return Ok(()) };
    let is_in_essl = ["r32", "r64", "rgba"].iter().any(|start| name.starts_with(start))
        && !matches!(format, ImageFormat::Rgba16 | ImageFormat::Rgba16Snorm);
    if !is_in_essl {
        target.need(program, &feature("this image format", core(130), ext(&["GL_NV_image_formats"], 310)))?;
    }
    qualifiers.flag(name);
    Ok(())
}

fn format_name(format: ImageFormat) -> Option<String> {
    Some(match format {
        ImageFormat::Unknown => return None,
        ImageFormat::R11fG11fB10f => "r11f_g11f_b10f".into(),
        ImageFormat::Rgb10A2 => "rgb10_a2".into(),
        ImageFormat::Rgb10a2ui => "rgb10_a2ui".into(),
        _ => format.name()?.replace("Snorm", "_snorm").to_lowercase(),
    })
}
