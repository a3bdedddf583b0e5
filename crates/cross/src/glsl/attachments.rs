//! Puts what the host names in the place of a variable: a colour attachment, pixel local storage, or a driver's variable.

use std::fmt::Write;

use spirv_kit_grammar::{Decoration, Dim, Effects, ExecutionModel, Op, StorageClass as Class};

use super::dialect::Glsl;
use super::features::*;
use super::remaps::{GlslFramebufferFetch, GlslPixelLocal};
use super::types;
use crate::collections::HashMap;
use crate::error::Result;
use crate::options::values::{bad_operand, check_identifier};
use crate::tree::{Base, Expr, Kind, Number, Program, Storage, Var};
use crate::{Error, ErrorKind};

const FETCH: Feature = extension(&["GL_EXT_shader_framebuffer_fetch"], 130, 100).called("framebuffer fetch");
const NONCOHERENT_FETCH: Feature =
    extension(&["GL_EXT_shader_framebuffer_fetch_non_coherent"], 130, 100).called("framebuffer fetch");
const PIXEL_LOCAL_STORAGE: Feature =
    feature("pixel local storage", NEVER, ext(&["GL_EXT_shader_pixel_local_storage"], 300));

/// The formats of pixel local storage, with the types that they are read as.
const PIXEL_LOCAL_FORMATS: [(&str, Base, u8); 12] = [
    ("r11f_g11f_b10f", Base::Float, 3),
    ("r32f", Base::Float, 1),
    ("rg16f", Base::Float, 2),
    ("rg16", Base::Float, 2),
    ("rgb10_a2", Base::Float, 4),
    ("rgba8", Base::Float, 4),
    ("rgba8i", Base::Int, 4),
    ("rg16i", Base::Int, 2),
    ("rgb10_a2ui", Base::Uint, 4),
    ("rgba8ui", Base::Uint, 4),
    ("rg16ui", Base::Uint, 2),
    ("r32ui", Base::Uint, 1),
];

/// For each subpass input that is replaced, the place that holds its texel.
type Texels = HashMap<Var, Expr>;

pub(super) fn is_needed(options: &super::GlslOptions) -> bool {
    !(options.framebuffer_fetches.is_empty()
        && options.pixel_local_inputs.is_empty()
        && options.pixel_local_outputs.is_empty()
        && options.remapped_variables.is_empty()
        && options.remapped_types.is_empty())
}

pub(super) fn substitute(program: &mut Program<'_>, glsl: &mut Glsl<'_>) -> Result<()> {
    let options = glsl.options;
    let texels = &mut Texels::default();
    program.origin = None;
    for remap in &options.remapped_types {
        check_identifier(&remap.type_name)?;
        if let Some(var) = find_named(program, &remap.name) {
            glsl.type_names.insert(var, program.texts.reserve(&remap.type_name));
        }
    }
    for remap in &options.remapped_variables {
        check_identifier(&remap.new_name)?;
        let Some(var) = find_named(program, &remap.name) else { continue };
        match program.as_image(program[var].ty).filter(|_| is_subpass_input(program, var)) {
            Some(image) => {
                let components = u8::try_from(remap.components).ok().filter(|count| (1..=4).contains(count));
                let components = components.ok_or_else(|| bad_operand(&remap.components.to_string(), "from 1 to 4"))?;
                texels.insert(var, undeclared(program, &remap.new_name, image.texel.with_components(components)));
            }
            None => hide(program, var, &remap.new_name),
        }
    }
    // A host may well give all its stages the same options.
    if program.entry.stage == ExecutionModel::Fragment {
        options.framebuffer_fetches.iter().try_for_each(|fetch| fetch_framebuffer(program, glsl, fetch, texels))?;
        pixel_local_block(program, glsl, "__pixel_local_inEXT _PLSIn", &options.pixel_local_inputs, texels)?;
        pixel_local_block(program, glsl, "__pixel_local_outEXT _PLSOut", &options.pixel_local_outputs, texels)?;
    }
    read_texels(program, texels)
}

fn find_named(program: &Program<'_>, name: &str) -> Option<Var> {
    program
        .globals
        .iter()
        .copied()
        .find(|&var| program[var].class().is_some() && &program.texts[program[var].name] == name)
}

fn is_subpass_input(program: &Program<'_>, var: Var) -> bool {
    program.as_image(program[var].ty).is_some_and(|image| image.dim == Dim::SubpassData)
}

/// The place of a variable that GLSL has without a declaration of ours.
fn undeclared(program: &mut Program<'_>, name: &str, number: Number) -> Expr {
    let ty = program.intern(number);
    let var = program.add_variable(ty, Storage::Global(Class::Private));
    program.fix_name(var, name);
    program.place(var)
}

/// Makes a variable stand for `text`. It is no longer declared, and takes no slot or location.
fn hide(program: &mut Program<'_>, var: Var, text: &str) {
    program.globals.retain(|&other| other != var);
    program[var].storage = Storage::Global(Class::Private);
    program[var].initializer = None;
    program.fix_name(var, text);
}

fn fetch_framebuffer(
    program: &mut Program<'_>,
    glsl: &mut Glsl<'_>,
    fetch: &GlslFramebufferFetch,
    texels: &mut Texels,
) -> Result<()> {
    let find = |program: &Program<'_>, class: Class, decoration: Decoration, value: u32| {
        let fits =
            |&var: &Var| program[var].class() == Some(class) && program[var].decorations.get(decoration) == Some(value);
        program.globals.iter().copied().find(fits)
    };
    let Some(input) = find(program, Class::UniformConstant, Decoration::InputAttachmentIndex, fetch.attachment) else {
        return Ok(());
    };
    program.blame(program[input].id);
    if glsl.target.vulkan {
        return Err(program.error(ErrorKind::Options, "Vulkan has subpass inputs in place of framebuffer fetch"));
    }
    let is_coherent = fetch.is_coherent && !glsl.options.framebuffer_fetch_noncoherent;
    glsl.target.need(program, if is_coherent { &FETCH } else { &NONCOHERENT_FETCH })?;

    if glsl.target.is_legacy() {
        const REDECLARATION: &str = "layout(noncoherent) mediump vec4 gl_LastFragData[gl_MaxDrawBuffers];\n";
        if !is_coherent && !glsl.modes.contains(REDECLARATION) {
            glsl.modes.push_str(REDECLARATION);
        }
        let name = format!("gl_LastFragData[{}]", fetch.location);
        texels.insert(input, undeclared(program, &name, Number::FLOAT.with_components(4)));
        return Ok(());
    }

    let output = find(program, Class::Output, Decoration::Location, fetch.location);
    let Some(output) = output.filter(|&output| program.as_number(program[output].ty).is_some()) else {
        let message =
            format_args!("framebuffer fetch needs an output at location {}, and not an array", fetch.location);
        return Err(program.error(ErrorKind::Options, message));
    };
    glsl.fetched_outputs.insert(output, GlslFramebufferFetch { is_coherent, ..*fetch });
    // The shader may write the output before it reads the subpass input.
    let name = program.name_or_id(input).into_owned();
    let copy = program.add_global(&name, program[output].ty, Storage::Global(Class::Private));
    if program[output].decorations.has(Decoration::RelaxedPrecision) {
        program[copy].decorations.set(Decoration::RelaxedPrecision, 0);
    }
    let copy = program.place(copy);
    texels.insert(input, copy);
    program.prepend_to_entry(|program| {
        let last_colour = program.read(output);
        program.store(copy, last_colour);
        Ok(())
    })
}

fn pixel_local_block(
    program: &mut Program<'_>,
    glsl: &mut Glsl<'_>,
    heading: &str,
    members: &[GlslPixelLocal],
    texels: &mut Texels,
) -> Result<()> {
    if members.is_empty() {
        return Ok(());
    }
    glsl.target.need(program, &PIXEL_LOCAL_STORAGE)?;
    let _ = writeln!(glsl.modes, "{heading}\n{{");
    for GlslPixelLocal { format, name } in members {
        check_identifier(name)?;
        let Some(&(_, base, components)) = PIXEL_LOCAL_FORMATS.iter().find(|(known, ..)| known == format) else {
            return Err(bad_operand(format, "a format of pixel local storage"));
        };
        let stored = Number::scalar(base, 32).with_components(components);
        let var = find_named(program, name);
        let is_relaxed = var.is_some_and(|var| program[var].decorations.has(Decoration::RelaxedPrecision));
        let precision = if is_relaxed { "mediump" } else { "highp" };
        // A member that the shader lacks still takes its room, so that the others lie where other shaders expect them.
        let _ = writeln!(glsl.modes, "    layout({format}) {precision} {} {name};", types::number_name(stored));
        program.texts.reserve(name);
        let Some(var) = var else { continue };
        if is_subpass_input(program, var) {
            texels.insert(var, undeclared(program, name, stored));
            continue;
        }
        let own = program.as_number(program[var].ty);
        let Some(own) = own.filter(|own| own.with_components(components) == stored && own.components <= components)
        else {
            return Err(Error::new(
                ErrorKind::Options,
                format_args!("the type of {name} does not fit the format {format}"),
            ));
        };
        let swizzle = if own == stored { "" } else { &".xyzw"[..=usize::from(own.components)] };
        hide(program, var, &format!("{name}{swizzle}"));
    }
    glsl.modes.push_str("};\n");
    Ok(())
}

fn read_texels(program: &mut Program<'_>, texels: &Texels) -> Result<()> {
    program.globals.retain(|var| !texels.contains_key(var));
    program.rewrite(|program, expr| {
        let input = program.root(program.arg(expr, 0)).filter(|_| program[expr].kind == Kind::Op(Op::ImageRead));
        let Some((&input, &place)) = input.and_then(|input| texels.get_key_value(&input)) else { return Ok(expr) };
        let is_multisampled = program.as_image(program[input].ty).is_some_and(|image| image.multisampled);
        if is_multisampled || program.is_aggregate(program[input].ty) {
            return Err(program.unsupported("a subpass input that is multisampled or an array cannot be remapped"));
        }
        let wanted = program.number_of(expr);
        let held = program.load(place);
        program[held].effects = Effects::READS;
        let held_count = program.number_of(held).components;
        let held = program.convert(held, wanted.with_components(held_count));
        let mut parts = vec![program.swizzle(held, 0..held_count.min(wanted.components))];
        // A format that lacks components reads as 0 in them, and as 1 in the last.
        for component in held_count..wanted.components {
            let filler = u8::from(component == 3);
            let scalar = wanted.with_components(1);
            parts.push(if scalar.is_integer() {
                program.literal(scalar, filler.into())
            } else {
                program.float(scalar, filler.into())
            });
        }
        Ok(program.vector(wanted, &parts))
    })
}
