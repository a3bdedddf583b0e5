//! Decides all that stands before the functions: what is declared, in which order, and with which names and qualifiers.
//! It also turns on the extensions that declarations and hints need, so that printing has nothing left to choose.

use spirv_kit_grammar::{Decoration, StorageClass as Class};

use super::dialect::Glsl;
use super::extensions::Optional;
use super::features::*;
use super::qualifiers::Qualifiers;
use super::{blocks, built_ins, keywords, resources, slots, types, varyings};
use crate::error::Result;
use crate::transform::names;
use crate::tree::{Program, Storage, Struct, Text, Usage, Var};

pub(super) enum Declaration {
    /// An empty line.
    Gap,
    /// The macro for a specialization constant's value, unless the host has defined it.
    Macro(Var),
    /// The layout of the stage as a whole.
    Modes,
    Struct(Struct),
    /// The name of a pointer type, ahead of its block.
    Reference(Struct),
    Variable(Qualifiers, Var),
    /// A block of a structure's members. That of a pointer type has no variable.
    Block {
        qualifiers: Qualifiers,
        handle: Struct,
        members: Vec<Qualifiers>,
        var: Option<Var>,
    },
    /// A block whose members are variables in the tree. For arrays of vertices it has an `instance`, which is the array.
    Gathered {
        qualifiers: Qualifiers,
        name: Text,
        members: Vec<(Qualifiers, Var)>,
        instance: Option<Text>,
    },
    /// `invariant name;`
    Invariant(Var),
}

pub(super) fn plan(program: &mut Program<'_>, glsl: &mut Glsl<'_>) -> Result<()> {
    let mut usage = Usage::new(program, !glsl.options.common.remove_unused_variables);
    types::require(program, &usage, glsl)?;
    built_ins::require(program, &usage, glsl)?;
    require_for_functions(program, &usage, glsl);
    blocks::plan(program, &mut usage, glsl)?;
    // The others with a fixed name are GLSL's own.
    let declared = Vec::from_iter(usage.globals.iter().copied().filter(|&var| !program[var].fixed_name));
    assign_names(program, &usage, glsl);
    glsl.names = names::list(program, &usage, &glsl.options.common);
    if !glsl.target.vulkan {
        slots::plan(program, &usage, glsl);
    }

    let mut all = Vec::with_capacity(declared.len() + 16);
    if !glsl.target.vulkan {
        let specialized = declared.iter().filter(|&&var| program[var].decorations.has(Decoration::SpecId));
        all.extend(specialized.map(|&var| Declaration::Macro(var)));
    }
    all.extend([Declaration::Gap, Declaration::Modes, Declaration::Gap]);
    // Structures may take lengths from constants, and other constants may be structures.
    let (early, mut rest): (Vec<Var>, Vec<Var>) = declared
        .into_iter()
        .partition(|&var| program[var].storage == Storage::Constant && !program.is_aggregate(program[var].ty));
    early.into_iter().try_for_each(|var| global(program, glsl, var, &mut all))?;
    all.push(Declaration::Gap);

    let references = Vec::from_iter(usage.types.iter().filter_map(|ty| glsl.references.get(ty).copied()));
    all.extend(references.iter().map(|&block| Declaration::Reference(block)));
    let structs = usage.structs(program).filter(|&(ty, _)| usage.is_value_type(ty));
    all.extend(structs.map(|(_, handle)| Declaration::Struct(handle)));
    all.extend(references.iter().map(|&block| resources::reference(program, glsl, block)));
    built_ins::redeclare(program, &usage, glsl, &mut all)?;

    rest.sort_by_key(|&var| paragraph(program, var));
    let mut current = None;
    for var in rest {
        if current.replace(paragraph(program, var)) != Some(paragraph(program, var)) {
            all.push(Declaration::Gap);
        }
        global(program, glsl, var, &mut all)?;
    }
    glsl.declarations = all;
    Ok(())
}

/// The place of a global's group in the text.
fn paragraph(program: &Program<'_>, var: Var) -> u8 {
    match program[var].class() {
        None => 0,
        Some(Class::Uniform | Class::PushConstant | Class::StorageBuffer) => 1,
        Some(Class::UniformConstant) => 2,
        Some(Class::Input) => 3,
        Some(Class::Output) => 4,
        Some(_) => 5,
    }
}

fn require_for_functions(program: &mut Program<'_>, usage: &Usage, glsl: &mut Glsl<'_>) {
    for &(_, var) in &usage.locals {
        let decorations = &mut program[var].decorations;
        // A version without `precise` has no way to forbid contraction.
        if decorations.has(Decoration::NoContraction) && !glsl.target.enable(&GPU_SHADER5) {
            decorations.remove(Decoration::NoContraction);
        }
    }
    program.walk(|stmt| stmt.hint().into_iter().for_each(|hint| glsl.target.use_if_present(Optional::Attribute(hint))));
    if glsl.options.common.line_directives {
        glsl.target.extensions.push("GL_GOOGLE_cpp_style_line_directive");
    }
}

fn assign_names(program: &mut Program<'_>, usage: &Usage, glsl: &mut Glsl<'_>) {
    let entry = program.entry.function;
    let name = crate::lift::entry_name(program, &glsl.options.common, |name| {
        keywords::is_reserved(name, names::Owner::Global)
    });
    program[entry].name = program.texts.reserve(&name);
    program[entry].fixed_name = true;
    if glsl.target.is_es() {
        keywords::avoid_webgl_prefixes(program);
    }
    let matched_by_name = varyings::choose_names(program, usage, glsl);
    let namesakes = varyings::blocks_of_one_name(program, usage);
    names::assign_after(program, usage, &matched_by_name, keywords::is_reserved);
    // Blocks match between stages by name, and an input block may have the name of an output block.
    for (pair, name) in namesakes {
        if pair.iter().any(|&block| program[block].name == name) {
            pair.into_iter().for_each(|block| program[block].name = name);
        }
    }
}

fn global(program: &mut Program<'_>, glsl: &mut Glsl<'_>, var: Var, all: &mut Vec<Declaration>) -> Result<()> {
    program.blame(program[var].id);
    let Some(class) = program[var].class() else {
        let mut qualifiers = Qualifiers::of_word("const");
        if let Some(id) = program[var].decorations.get(Decoration::SpecId).filter(|_| glsl.target.vulkan) {
            qualifiers.value("constant_id", id);
        }
        all.push(Declaration::Variable(qualifiers, var));
        return Ok(());
    };
    if program.is_unsized(program[var].ty) {
        glsl.target.need(program, &NON_UNIFORM.called("arrays of resources without a length"))?;
    }
    let declaration = match (class, blocks::block_of(program, glsl, var)) {
        (Class::Input | Class::Output, block) => return varyings::declare(program, glsl, var, block, all),
        (_, Some(block)) => resources::block(program, glsl, var, class, block)?,
        (_, None) => Declaration::Variable(resources::variable(program, glsl, var, class)?, var),
    };
    all.push(declaration);
    Ok(())
}
