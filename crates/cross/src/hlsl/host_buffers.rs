//! The constant buffers whose shape the host chooses: root constants, and its own buffer for the count of workgroups.

use spirv_kit_grammar::{BuiltIn, Decoration, StorageClass as Class};

use super::dialect::Hlsl;
use super::{HlslRootConstants, constant_buffers};
use crate::error::Result;
use crate::transform::aggregates;
use crate::tree::{Expr, Kind, Program, Storage, StructDef, Var};
use crate::{Error, ErrorKind};

/// Reads `NumWorkgroups` from the buffer that the options name.
pub(super) fn redirect_workgroup_count(program: &mut Program<'_>, hlsl: &mut Hlsl<'_>) -> Result<()> {
    let Some(built_in) = program.find_built_in(BuiltIn::NumWorkgroups, Class::Input) else { return Ok(()) };
    let holds_count = |&var: &Var| {
        Some(program[var].id) == hlsl.options.workgroup_count_buffer
            && program[var].class() == Some(Class::Uniform)
            && program.members(program[var].ty).first().is_some_and(|member| member.ty == program[built_in].ty)
    };
    let Some(buffer) = program.globals.iter().copied().find(holds_count) else {
        let message = "the buffer for the count of workgroups is no uniform buffer that starts with such a vector";
        return Err(Error::new(ErrorKind::Options, message));
    };
    program.globals.retain(|&var| var != built_in);
    program.rewrite_places(|program, place| {
        let whole = (program[place].kind == Kind::Var(built_in)).then(|| program.place(buffer))?;
        Some(program.part(whole, 0))
    })
}

/// Replaces the push constants by a block for each range of root constants.
pub(super) fn split_push_constants(program: &mut Program<'_>, hlsl: &mut Hlsl<'_>) -> Result<()> {
    let ranges = &hlsl.options.root_constants;
    if let Some(range) = ranges.iter().find(|range| range.start >= range.end || (range.start | range.end) % 4 != 0) {
        let message = format_args!("the root constants from {} to {} are not some whole words", range.start, range.end);
        return Err(Error::new(ErrorKind::Options, message));
    }
    // An entry point uses at most one block of push constants. Others are those of other entry points.
    let named = program.named_variables();
    let blocks = program.globals.iter().copied().filter(|&var| program[var].class() == Some(Class::PushConstant));
    let Some(whole) = blocks.min_by_key(|var| !named[var.index()]) else { return Ok(()) };
    program.globals.retain(|&var| var != whole);

    let mut homes = vec![None; program.members(program[whole].ty).len()];
    for range in ranges {
        program.spend(homes.len())?;
        let part = add_block(program, hlsl, whole, range, &mut homes);
        hlsl.given_registers.insert(part, range.register);
    }

    let is_whole = |program: &Program<'_>, place: Expr| program[place].kind == Kind::Var(whole);
    aggregates::split_accesses(program, is_whole)?;
    program.rewrite(|program, expr| {
        let Kind::Member(index) = program[expr].kind else { return Ok(expr) };
        if !is_whole(program, program.arg(expr, 0)) {
            return Ok(expr);
        }
        let Some(&Some((part, position))) = homes.get(index as usize) else {
            let message = format_args!("no range of root constants holds all of member {index} of the push constants");
            return Err(program.error(ErrorKind::Options, message));
        };
        let part = program.place(part);
        Ok(program.part(part, position))
    })
}

/// Declares a block with the members that lie in a range and in no earlier one, and notes where each has gone.
fn add_block(
    program: &mut Program<'_>,
    hlsl: &Hlsl<'_>,
    whole: Var,
    range: &HlslRootConstants,
    homes: &mut [Option<(Var, u32)>],
) -> Var {
    let name = program.name_or_id(whole).into_owned();
    let part = program.add_global(&name, program[whole].ty, Storage::Global(Class::PushConstant));
    program[part].id = program[whole].id;
    program[part].is_foreign = program[whole].is_foreign;

    let mut members = Vec::new();
    for (member, home) in program.members(program[whole].ty).iter().zip(homes) {
        let offset = member.decorations.get(Decoration::Offset).unwrap_or(0);
        let size = constant_buffers::extent(program, &hlsl.target, member).unwrap_or(1);
        if home.is_none() && offset >= range.start && offset.saturating_add(size) <= range.end {
            *home = Some((part, members.len() as u32));
            let mut moved = member.clone();
            moved.decorations.set(Decoration::Offset, offset - range.start);
            members.push(moved);
        }
    }
    let name =
        program.texts.intern(&format!("SPIRV_CROSS_RootConstant_{}", program.name_or_id(whole).trim_matches('_')));
    let decorations = [(Decoration::Block, 0)].into_iter().collect();
    program[part].ty = program.add_struct(StructDef { name, decorations, members, ..StructDef::default() });
    part
}
