//! Inputs and outputs: their shapes, names and qualifiers.
//!
//! Without locations OpenGL matches the values between stages by name, so each is named after its location. A geometry
//! or tessellation shader would then have an input and an output of one name. In the versions that have such stages,
//! each value is therefore the only member of a block: an input block and an output block may share their names.

use spirv_kit_grammar::{Decoration, ExecutionMode, ExecutionModel as Stage, StorageClass as Class};

use super::declarations::Declaration;
use super::dialect::Glsl;
use super::features::*;
use super::qualifiers::Qualifiers;
use crate::collections::{HashMap, HashSet};
use crate::error::Result;
use crate::transform::interface;
use crate::tree::{Base, Decorations, Length, Program, Struct, Text, Ty, Type, Usage, Var};

const HOST_LOCATIONS: Feature =
    feature("locations", core(330).or(&["GL_ARB_explicit_attrib_location"], 140), core(300));
const NO_PERSPECTIVE: Feature =
    feature("linear interpolation", core(130), ext(&["GL_NV_shader_noperspective_interpolation"], 300));
const TWO_SOURCES: Feature = feature("blending with two sources", core(330), ext(&["GL_EXT_blend_func_extended"], 300));

/// In the order that old versions insist on.
const INTERPOLATIONS: [(Decoration, &str, Feature); 8] = [
    (Decoration::Flat, "flat", GLSL_130.called("flat interpolation")),
    (Decoration::NoPerspective, "noperspective", NO_PERSPECTIVE),
    (Decoration::PerVertexKHR, "pervertexEXT", BARYCENTRICS),
    (Decoration::PerPrimitiveEXT, "perprimitiveEXT", MESH),
    (Decoration::ExplicitInterpAMD, "__explicitInterpAMD", EXPLICIT_VERTICES),
    (Decoration::Centroid, "centroid", feature("centroid interpolation", core(120), core(300))),
    (Decoration::Sample, "sample", INTERPOLATION),
    (Decoration::Patch, "patch", ALWAYS),
];

const PLACEMENT: &[Decoration] = &[Decoration::Location, Decoration::Component, Decoration::Index];
/// The decorations that a block of outputs states once.
pub(super) const OF_BLOCK: &[Decoration] = &[Decoration::XfbBuffer, Decoration::XfbStride, Decoration::Stream];

/// Whether a variable is an input of the vertex stage or an output of the fragment stage.
pub(super) fn faces_host(program: &Program<'_>, var: Var) -> bool {
    matches!(
        (program.entry.stage, program[var].class()),
        (Stage::Vertex, Some(Class::Input)) | (Stage::Fragment, Some(Class::Output))
    )
}

fn is_between_stages(program: &Program<'_>, var: Var) -> bool {
    matches!(program[var].class(), Some(Class::Input | Class::Output))
        && program[var].decorations.built_in().is_none()
        && !faces_host(program, var)
}

fn keeps_name(program: &Program<'_>, glsl: &Glsl<'_>, var: Var) -> bool {
    let structure = program.as_struct(program.innermost(program[var].ty)).map(|handle| program[handle].id);
    glsl.options.keep_varying_names
        || structure.into_iter().chain([program[var].id]).any(|id| glsl.kept_names.contains(&id))
}

fn is_named_by_location(program: &Program<'_>, glsl: &Glsl<'_>, var: Var) -> bool {
    !glsl.has_varying_locations && is_between_stages(program, var) && !keeps_name(program, glsl, var)
}

/// Makes a variable of each member, for the structures and blocks that cannot stay whole.
pub(super) fn split(program: &mut Program<'_>, glsl: &mut Glsl<'_>) -> Result<()> {
    let must_split = |program: &Program<'_>, var: Var| {
        let Some(handle) = program.as_struct(program.innermost(program[var].ty)) else { return false };
        let is_of_variables = |(decoration, _)| {
            decoration == Decoration::Location || INTERPOLATIONS.iter().any(|entry| entry.0 == decoration)
        };
        let can_stay = if program[handle].is_block() {
            glsl.target.can_have(&IO_BLOCKS)
        } else {
            glsl.target.at_least(150, 300)
                && !program[handle].members.iter().flat_map(|member| member.decorations.iter()).any(is_of_variables)
        };
        // The names of a structure and of its members would have to match too.
        !can_stay
            || glsl.options.flatten_io_blocks
            || faces_host(program, var)
            || is_named_by_location(program, glsl, var)
    };
    let is_captured =
        |var: Var| program[var].class() == Some(Class::Output) && program[var].decorations.has(Decoration::Offset);
    if program.entry.mode(ExecutionMode::Xfb).is_some()
        && let Some(&var) = program.globals.iter().find(|&&var| is_captured(var) && must_split(program, var))
    {
        program.blame(program[var].id);
        return Err(program.unsupported("a structure that is captured as a whole cannot be split into its members"));
    }
    // Otherwise the next stage might match by location, and keep its own array whole.
    let all_stages_split = glsl.options.flatten_io_blocks || !glsl.has_varying_locations;
    interface::split_regrouping(program, must_split, |program, var| all_stages_split && !faces_host(program, var))
}

/// Names values after their locations. Gives the others that stages match by name, which must choose theirs first.
pub(super) fn choose_names(program: &mut Program<'_>, usage: &Usage, glsl: &mut Glsl<'_>) -> Vec<Var> {
    let mut kept = Vec::new();
    let mut taken = HashSet::default();
    for &var in &usage.globals {
        if !is_between_stages(program, var) {
            continue;
        }
        if keeps_name(program, glsl, var) {
            kept.push(var);
        } else if let Some(place) = place_name(program, var).filter(|_| !glsl.has_varying_locations)
            && taken.insert((place.clone(), program[var].class()))
        {
            glsl.source_names.insert(var, program[var].name);
            program.fix_name(var, &format!("spv_{place}"));
            if glsl.target.has(&IO_BLOCKS) && !program[var].decorations.has(Decoration::Patch) {
                glsl.wrappers.insert(var, program.texts.reserve(&format!("spv_block_{place}")));
                if interface::is_arrayed(program, var) {
                    let instance = format!("spv_{}_{place}", direction(program, var));
                    glsl.vertex_arrays.insert(var, program.texts.reserve(&instance));
                }
            }
        }
    }
    kept
}

/// The pairs of an input block and an output block that have one name, with that name.
pub(super) fn blocks_of_one_name(program: &Program<'_>, usage: &Usage) -> Vec<([Struct; 2], Text)> {
    let blocks = |class| {
        let variables = usage.globals.iter().filter(move |&&var| program[var].class() == Some(class));
        let structures = variables.filter_map(|&var| program.as_struct(program.innermost(program[var].ty)));
        structures.filter(|&handle| program[handle].is_block() && !program[handle].name.is_empty())
    };
    let mut inputs: HashMap<Text, Struct> = blocks(Class::Input).map(|input| (program[input].name, input)).collect();
    let pair = |output: Struct| {
        let name = program[output].name;
        inputs.remove(&name).map(|input| ([input, output], name))
    };
    blocks(Class::Output).filter_map(pair).collect()
}

/// `location_3`, or with a component `location_3_2`.
fn place_name(program: &Program<'_>, var: Var) -> Option<String> {
    let decorations = &program[var].decorations;
    let kind = if decorations.has(Decoration::Patch) { "patch" } else { "location" };
    let location = decorations.get(Decoration::Location)?;
    Some(match decorations.get(Decoration::Component) {
        None | Some(0) => format!("{kind}_{location}"),
        Some(component) => format!("{kind}_{location}_{component}"),
    })
}

pub(super) fn direction(program: &Program<'_>, var: Var) -> &'static str {
    if program[var].class() == Some(Class::Input) { "in" } else { "out" }
}

pub(super) fn declare(
    program: &Program<'_>,
    glsl: &mut Glsl<'_>,
    var: Var,
    block: Option<Struct>,
    all: &mut Vec<Declaration>,
) -> Result<()> {
    if program.entry.has_workgroups() && program[var].class() == Some(Class::Input) {
        return Err(program.unsupported("this stage has no inputs but built-ins"));
    }
    let wrapper = glsl.wrappers.get(&var).copied();
    if wrapper.is_none() {
        check_shape(program, glsl, var)?;
    }
    let fetch = glsl.fetched_outputs.get(&var).copied();
    let Glsl { target, options, .. } = glsl;
    let faces_host = faces_host(program, var);
    let locations = if faces_host { HOST_LOCATIONS } else { VARYING_LOCATIONS };
    let has_location =
        target.has(&locations) || (target.vulkan || options.separate_shader_objects) && target.enable(&locations);

    // What the members of a block agree on is said once. Some may be for each vertex and others for each primitive.
    let is_per_primitive = |decorations: &Decorations| decorations.has(Decoration::PerPrimitiveEXT);
    let is_all_per_primitive = is_per_primitive(&program[var].decorations)
        || block.is_some_and(|block| program[block].members.iter().all(|member| is_per_primitive(&member.decorations)));
    let is_shared = |decoration| match decoration {
        Decoration::Patch | Decoration::PerVertexKHR => true,
        Decoration::PerPrimitiveEXT => is_all_per_primitive,
        _ => OF_BLOCK.contains(&decoration),
    };
    let mut decorations = program[var].decorations.clone();
    let of_members =
        block.iter().flat_map(|&block| &program[block].members).flat_map(|member| member.decorations.iter());
    of_members.filter(|entry| is_shared(entry.0)).for_each(|(decoration, value)| decorations.set(decoration, value));

    let mut qualifiers = Qualifiers::default();
    if has_location {
        add_layout(program, target, &decorations, PLACEMENT, &mut qualifiers)?;
    }
    add_layout(program, target, &decorations, &[Decoration::Offset], &mut qualifiers)?;
    add_layout(program, target, &decorations, OF_BLOCK, &mut qualifiers)?;
    let keyword = match (target.is_legacy(), faces_host) {
        (true, true) => "attribute",
        (true, false) => "varying",
        (false, _) if fetch.is_some() => "inout",
        (false, _) => direction(program, var),
    };
    if fetch.is_some_and(|fetch| !fetch.is_coherent) {
        qualifiers.flag("noncoherent");
    }
    let value = Value { var, ty: program[var].ty, decorations: &decorations, is_member: wrapper.is_some() };

    if let Some(name) = wrapper {
        let mut own = Qualifiers::default();
        value.add_interpolation(program, target, &mut own)?;
        qualifiers.word(keyword);
        let instance = glsl.vertex_arrays.get(&var).copied();
        all.push(Declaration::Gathered { qualifiers, name, members: vec![(own, var)], instance });
    } else if let Some(handle) = block {
        target.need(program, &IO_BLOCKS)?;
        for (_, word, feature) in INTERPOLATIONS.iter().filter(|entry| is_shared(entry.0) && decorations.has(entry.0)) {
            target.need(program, feature)?;
            qualifiers.word(word);
        }
        qualifiers.word(keyword);
        // The members of an array of blocks cannot state locations.
        let is_one_block =
            !matches!(program[program[var].ty], Type::Array { .. }) || interface::is_arrayed(program, var);
        let mut members = Vec::new();
        for member in &program[handle].members {
            let mut own = Qualifiers::default();
            if has_location && is_one_block {
                if member.decorations.has(Decoration::Location) && !target.is_es() {
                    target.need(program, &ENHANCED_LAYOUTS)?;
                }
                add_layout(program, target, &member.decorations, PLACEMENT, &mut own)?;
            }
            add_layout(program, target, &member.decorations, &[Decoration::Offset], &mut own)?;
            let inherited: Decorations = member.decorations.iter().chain(decorations.iter()).collect();
            let value = Value { var, ty: member.ty, decorations: &inherited, is_member: true };
            value.add_interpolation_but(program, target, is_shared, &mut own)?;
            members.push(own);
        }
        all.push(Declaration::Block { qualifiers, handle, members, var: Some(var) });
    } else {
        if !faces_host {
            value.add_interpolation(program, target, &mut qualifiers)?;
        }
        qualifiers.word(keyword);
        all.push(Declaration::Variable(qualifiers, var));
        // In a statement of its own, since old versions do not take it after a layout.
        if faces_host && keyword == "out" && decorations.has(Decoration::Invariant) {
            all.push(Declaration::Invariant(var));
        }
    }
    Ok(())
}

/// Limits on how arrays and structures nest in an input or output.
fn check_shape(program: &Program<'_>, glsl: &mut Glsl<'_>, var: Var) -> Result<()> {
    let mut ty = program[var].ty;
    if let Type::Array { element, .. } = program[ty]
        && interface::is_arrayed(program, var)
    {
        ty = element;
        if let Type::Array { length, .. } = program[ty] {
            glsl.target.need(program, &ARRAYS_OF_ARRAYS)?;
            if glsl.target.vulkan && matches!(length, Length::Constant(_)) {
                return Err(program.unsupported("GLSL cannot specialize the length of an array for each vertex"));
            }
        }
    }
    let is_plain_struct = |ty| program.as_struct(ty).is_some_and(|handle| !program[handle].is_block());
    let is_nested = match program[ty] {
        Type::Array { .. } if program.entry.stage == Stage::Vertex && faces_host(program, var) => true,
        Type::Array { element, .. } => {
            is_plain_struct(element) || matches!(program[element], Type::Array { .. }) && !glsl.flat_arrays
        }
        _ => is_plain_struct(ty) && program.members(ty).iter().any(|member| program.is_aggregate(member.ty)),
    };
    if is_nested && !program.entry.has_workgroups() {
        glsl.target.need(program, &feature("an input or output of this shape", core(150), NEVER))?;
    }
    Ok(())
}

/// Adds those of the `chosen` decorations that are there.
pub(super) fn add_layout(
    program: &Program<'_>,
    target: &mut Target,
    decorations: &Decorations,
    chosen: &[Decoration],
    qualifiers: &mut Qualifiers,
) -> Result<()> {
    let capturing = ENHANCED_LAYOUTS.called("transform feedback");
    for &decoration in chosen {
        let Some(value) = decorations.get(decoration) else { continue };
        let (name, feature) = match decoration {
            Decoration::Location => ("location", ALWAYS),
            Decoration::Component | Decoration::Index | Decoration::Stream if value == 0 => continue,
            Decoration::Component => ("component", ENHANCED_LAYOUTS),
            Decoration::Index => ("index", TWO_SOURCES),
            Decoration::Stream => ("stream", STREAMS),
            _ if program.entry.mode(ExecutionMode::Xfb).is_none() => continue,
            Decoration::XfbBuffer => ("xfb_buffer", capturing),
            Decoration::XfbStride => ("xfb_stride", capturing),
            _ => ("xfb_offset", capturing),
        };
        target.need(program, &feature)?;
        qualifiers.value(name, value);
    }
    Ok(())
}

/// A value between stages: the variable `var`, or a member of its block.
struct Value<'d> {
    var: Var,
    ty: Ty,
    decorations: &'d Decorations,
    is_member: bool,
}

impl Value<'_> {
    fn add_interpolation(&self, program: &Program<'_>, target: &mut Target, qualifiers: &mut Qualifiers) -> Result<()> {
        self.add_interpolation_but(program, target, |_| false, qualifiers)
    }

    /// Adds the invariance and the interpolation, less what the block has said.
    fn add_interpolation_but(
        &self,
        program: &Program<'_>,
        target: &mut Target,
        is_said: impl Fn(Decoration) -> bool,
        qualifiers: &mut Qualifiers,
    ) -> Result<()> {
        let is_input = program[self.var].class() == Some(Class::Input);
        let is_interpolated = is_input && program.entry.stage == Stage::Fragment;
        // Until GLSL 420 and ESSL 300 an input repeats its output's invariance. From then on it must not.
        let repeats_invariance = !target.at_least(420, 300) && !target.vulkan && !self.is_member;
        if self.decorations.has(Decoration::Invariant) && target.at_least(120, 100) && (!is_input || repeats_invariance)
        {
            qualifiers.word("invariant");
        }

        // The fragment stage must call an integer `flat`. In ESSL and until GLSL 440, the stages before must agree.
        let must_agree = !target.at_least(440, NO_ES) && (target.is_es() || !target.vulkan);
        let has_no_interpolation = [Decoration::Patch, Decoration::PerVertexKHR, Decoration::ExplicitInterpAMD]
            .into_iter()
            .any(|decoration| self.decorations.has(decoration));
        let must_be_flat =
            (is_interpolated || must_agree) && !has_no_interpolation && cannot_interpolate(program, self.ty)?;

        for (decoration, word, feature) in INTERPOLATIONS.iter().filter(|entry| !is_said(entry.0)) {
            let is_wanted = match *decoration {
                Decoration::Flat => must_be_flat || self.decorations.has(Decoration::Flat),
                Decoration::NoPerspective if must_be_flat || self.decorations.has(Decoration::Flat) => false,
                other => self.decorations.has(other),
            };
            // In Vulkan only the fragment stage's interpolation counts, so the others lose nothing without it.
            if is_wanted && (is_interpolated || target.can_have(feature)) {
                target.need(program, feature)?;
                qualifiers.word(word);
            }
        }
        Ok(())
    }
}

/// Whether a type holds an integer or a double.
fn cannot_interpolate(program: &Program<'_>, ty: Ty) -> Result<bool> {
    let ty = program.innermost(ty);
    if let Some(number) = program.as_number(ty) {
        return Ok(number.is_integer() || number.base == Base::Float && number.bits == 64);
    }
    program.spend(program.members(ty).len())?;
    program.members(ty).iter().try_fold(false, |found, member| Ok(found || cannot_interpolate(program, member.ty)?))
}
