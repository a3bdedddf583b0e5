//! Makes each member of an input or output structure a variable of its own.

use smallvec::{SmallVec, smallvec};
use spirv_kit_grammar::{BuiltIn, Decoration, ExecutionModel, StorageClass};

use super::{aggregates, shared};
use crate::collections::HashMap;
use crate::error::Result;
use crate::tree::{Expr, Kind, Length, Number, Program, Storage, Ty, Type, Var};

/// Splits the blocks of built-ins: `gl_in[i].gl_Position` becomes `Position[i]`. Initializers of outputs must have
/// become stores before this.
pub(crate) struct SplitBuiltInBlocks;

shared!(SplitBuiltInBlocks, "split blocks of built-ins", |_, program| {
    split(program, |program, var| {
        program.members(program.innermost(program[var].ty)).iter().any(|member| member.decorations.built_in().is_some())
    })
});

/// Splits the inputs and outputs that are structures, or arrays of them, for as long as `must_split` holds. The parts
/// are called `variable_member`, and have the locations that the members had.
pub(crate) fn split(program: &mut Program<'_>, must_split: impl Fn(&Program<'_>, Var) -> bool) -> Result<()> {
    split_regrouping(program, must_split, |_, _| false)
}

/// The same, where an array of structures that `may_regroup` becomes an array for each member, one after the other.
/// That changes the order of its locations, so whatever is on the other side must be split in the same way.
pub(crate) fn split_regrouping(
    program: &mut Program<'_>,
    must_split: impl Fn(&Program<'_>, Var) -> bool,
    may_regroup: impl Fn(&Program<'_>, Var) -> bool,
) -> Result<()> {
    loop {
        let is_chosen = |&var: &Var| {
            matches!(program[var].class(), Some(StorageClass::Input | StorageClass::Output))
                && program.as_struct(program.innermost(program[var].ty)).is_some()
                && must_split(program, var)
        };
        let mut chosen: Vec<Var> = program.globals.iter().copied().filter(is_chosen).collect();
        if chosen.is_empty() {
            return Ok(());
        }
        if let Some(&var) = chosen.iter().find(|&&var| is_interleaved(program, var) && !may_regroup(program, var)) {
            program.blame(program[var].id);
            return Err(program.unsupported("this array of structures cannot be split and keep its locations"));
        }
        chosen.sort_unstable();
        split_once(program, |var| chosen.binary_search(&var).is_ok())?;
    }
}

/// Whether the members of an array of structures take turns in its locations.
fn is_interleaved(program: &Program<'_>, var: Var) -> bool {
    let ty = type_for_one_vertex(program, var);
    let structure = program.innermost(ty);
    program.members(structure).len() > 1 && locations(program, ty) > locations(program, structure)
}

/// A variable's type without the dimension that counts vertices or primitives, which takes no locations.
pub(crate) fn type_for_one_vertex(program: &Program<'_>, var: Var) -> Ty {
    match program[program[var].ty] {
        Type::Array { element, .. } if is_arrayed(program, var) => element,
        _ => program[var].ty,
    }
}

fn split_once(program: &mut Program<'_>, is_chosen: impl Fn(Var) -> bool) -> Result<()> {
    aggregates::split_accesses(program, |program, place| {
        program.root(place).is_some_and(|var| {
            is_chosen(var) && program.innermost(program[var].ty) == program.innermost(program[place].ty)
        })
    })?;
    let mut parts = HashMap::<(Ty, Var, u32), Var>::default();
    for block in std::mem::take(&mut program.globals) {
        if !is_chosen(block) {
            program.globals.push(block);
            continue;
        }
        let whole = program[block].clone();
        let structure = program.innermost(whole.ty);
        program.blame(whole.id);
        program.spend(program.members(structure).len())?;
        let of_one_vertex = type_for_one_vertex(program, block);
        let mut next_location = whole.decorations.get(Decoration::Location);
        let mut follows_open_array = false;
        for (member, index) in program.members(structure).to_vec().into_iter().zip(0..) {
            let ty = program.with_innermost(whole.ty, member.ty);
            let var = program.add_variable(ty, whole.storage);
            (program[var].id, program[var].name, program[var].decorations) =
                (whole.id, member.name, whole.decorations.clone());
            member.decorations.iter().for_each(|(decoration, value)| program[var].decorations.set(decoration, value));
            if member.decorations.built_in().is_some() {
                program[var].decorations.remove(Decoration::Location);
            } else {
                if follows_open_array && !member.decorations.has(Decoration::Location) {
                    return Err(program.unsupported("the location of a member depends on a specialization constant"));
                }
                if let Some(location) = member.decorations.get(Decoration::Location).or(next_location) {
                    program[var].decorations.set(Decoration::Location, location);
                    let part = program.with_innermost(of_one_vertex, member.ty);
                    next_location = Some(location.saturating_add(locations(program, part)));
                    follows_open_array = holds_open_array(program, part)?;
                }
                let name = program.member_name(&program.name_or_id(block), member.name, index);
                program[var].name = program.texts.intern(&name);
            }
            program.globals.push(var);
            parts.insert((structure, block, index), var);
        }
    }
    program.rewrite_places(|program, place| {
        let (Kind::Member(index), base) = (program[place].kind, program.arg(place, 0)) else { return None };
        let whole = program.place(*parts.get(&(program[base].ty, program.root(base)?, index))?);
        Some(with_indices(program, whole, base))
    })
}

/// The element of `array` that has the indices of the place `like`.
pub(crate) fn with_indices(program: &mut Program<'_>, array: Expr, like: Expr) -> Expr {
    if !matches!(program[like].kind, Kind::Index) {
        return array;
    }
    let [outer, index] = program.operands(like);
    let array = with_indices(program, array, outer);
    program.element(array, index)
}

/// Whether a type holds an array whose length is not known before specialization.
pub(crate) fn holds_open_array(program: &Program<'_>, ty: Ty) -> Result<bool> {
    let mut pending: SmallVec<[Ty; 8]> = smallvec![ty];
    while let Some(ty) = pending.pop() {
        program.spend(1)?;
        match program[ty] {
            Type::Array { length: Length::Fixed(_), element, .. } => pending.push(element),
            Type::Array { .. } => return Ok(true),
            _ => pending.extend(program.members(ty).iter().map(|member| member.ty)),
        }
    }
    Ok(false)
}

/// How many locations a type takes, up to a number that no device has.
pub(crate) fn locations(program: &Program<'_>, ty: Ty) -> u32 {
    fn count(program: &Program<'_>, ty: Ty, steps_left: &mut u32) -> u32 {
        *steps_left = steps_left.saturating_sub(1);
        match program[ty] {
            _ if *steps_left == 0 => u32::MAX,
            Type::Number(number) => {
                u32::from(number.columns) * if number.bits == 64 && number.components > 2 { 2 } else { 1 }
            }
            Type::Array { element, .. } => {
                program.part_count(ty).unwrap_or(1).saturating_mul(count(program, element, steps_left))
            }
            _ => program
                .members(ty)
                .iter()
                .fold(0, |sum, member| sum.saturating_add(count(program, member.ty, steps_left))),
        }
    }
    count(program, ty, &mut 4096)
}

/// Whether a variable's outermost dimension counts the vertices or primitives that the stage sees.
pub(crate) fn is_arrayed(program: &Program<'_>, var: Var) -> bool {
    use ExecutionModel as Stage;
    let variable = &program[var];
    let has = |decoration| {
        variable.decorations.has(decoration)
            || program
                .members(program.innermost(variable.ty))
                .first()
                .is_some_and(|member| member.decorations.has(decoration))
    };
    let is_per_patch = || {
        has(Decoration::Patch)
            || matches!(variable.decorations.built_in(), Some(BuiltIn::TessLevelInner | BuiltIn::TessLevelOuter))
    };
    matches!(program[variable.ty], Type::Array { .. })
        && match (program.entry.stage, variable.class()) {
            (Stage::TessellationControl, Some(StorageClass::Input | StorageClass::Output))
            | (Stage::TessellationEvaluation | Stage::Geometry, Some(StorageClass::Input)) => !is_per_patch(),
            (Stage::MeshEXT | Stage::MeshNV, Some(StorageClass::Output)) => true,
            (Stage::Fragment, Some(StorageClass::Input)) => {
                has(Decoration::PerVertexKHR) && variable.decorations.built_in().is_none()
            }
            _ => false,
        }
}

/// Whether a built-in is a member of `gl_PerVertex`.
pub(crate) fn is_per_vertex(built_in: BuiltIn) -> bool {
    matches!(built_in, BuiltIn::Position | BuiltIn::PointSize | BuiltIn::ClipDistance | BuiltIn::CullDistance)
}

/// The input that is a built-in; it is added, with the type `number`, if the module lacks it.
pub(crate) fn built_in_input(program: &mut Program<'_>, built_in: BuiltIn, number: Number) -> Var {
    program.find_built_in(built_in, StorageClass::Input).unwrap_or_else(|| {
        let ty = program.intern(number);
        let var = program.add_variable(ty, Storage::Global(StorageClass::Input));
        program[var].decorations.set(Decoration::BuiltIn, built_in.0);
        program.globals.push(var);
        var
    })
}

/// `gl_` and the name that SPIR-V has for a built-in.
pub(crate) fn built_in_name(built_in: BuiltIn) -> String {
    ["gl_", built_in.name().unwrap_or("Unknown")].concat()
}
