//! Finds the storage buffers that were structured buffers in the HLSL source, and are to be so again.

use spirv_kit_grammar::{Decoration, StorageClass};

use super::dialect::Hlsl;
use super::strings;
use crate::collections::HashSet;
use crate::error::Result;
use crate::tree::{Program, Ty, Type};

/// As `UserTypeGOOGLE` spells them. The kinds that append and consume have a counter, which is a buffer of its own here.
const KINDS: [&str; 3] = ["structuredbuffer", "rwstructuredbuffer", "rasterizerorderedstructuredbuffer"];

pub(super) fn choose(program: &mut Program<'_>, hlsl: &mut Hlsl<'_>) -> Result<()> {
    if !hlsl.options.preserve_structured_buffers {
        return Ok(());
    }
    let user_types = strings::of_decoration(program.module, Decoration::UserTypeGOOGLE);
    let mut checked = HashSet::default();
    for var in program.globals.clone() {
        let was_structured =
            user_types.get(&program[var].id).is_some_and(|user_type| names_structured_buffer(user_type));
        if !was_structured || program[var].class() != Some(StorageClass::StorageBuffer) {
            continue;
        }
        program.blame(program[var].id);
        let Some(element) = element_type(program, program.innermost(program[var].ty)) else {
            return Err(
                program.unsupported("a structured buffer holds one array of numbers or structures, and no more")
            );
        };
        let layout = &program.members(program.innermost(program[var].ty))[0].decorations;
        if program.holds_matrices(element) && !layout.has(Decoration::RowMajor) {
            // FXC refuses `StructuredBuffer<row_major T>`, and DXC ignores the order.
            return Err(
                program.unsupported("a structured buffer of bare matrices has only HLSL's `column_major` order")
            );
        }
        check_widths(program, hlsl, element, &mut checked)?;
        hlsl.structured.insert(var);
    }
    Ok(())
}

/// A user type is such as `globallycoherent rwstructuredbuffer:<float4>`.
fn names_structured_buffer(user_type: &str) -> bool {
    let template = user_type.split(':').next().unwrap_or_default();
    template.rsplit(' ').next().is_some_and(|kind| KINDS.contains(&kind))
}

fn element_type(program: &Program<'_>, block: Ty) -> Option<Ty> {
    let [elements] = program.members(block) else { return None };
    let Type::Array { element, .. } = program[elements.ty] else { return None };
    (program.is_unsized(elements.ty) && element == program.innermost(element)).then_some(element)
}

/// Refuses the numbers that would take more bytes in the buffer than they have.
fn check_widths(program: &Program<'_>, hlsl: &Hlsl<'_>, element: Ty, checked: &mut HashSet<Ty>) -> Result<()> {
    let mut pending = vec![element];
    while let Some(ty) = pending.pop() {
        if program.as_number(ty).is_some_and(|number| hlsl.target.widens(number)) {
            let message =
                "a structured buffer holds no 8-bit numbers, and 16-bit ones only if 16-bit types are enabled";
            return Err(program.unsupported(message));
        }
        if checked.insert(ty) {
            pending.extend(program.members(ty).iter().map(|member| program.innermost(member.ty)));
        }
    }
    Ok(())
}
