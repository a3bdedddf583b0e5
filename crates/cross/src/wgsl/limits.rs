//! Refuses the types that WGSL lacks, and what is past the limits of its implementations ("Limits").

use spirv_kit_grammar::{ExecutionModel, StorageClass};

use super::Wgsl;
use super::extensions::Extensions;
use crate::error::Result;
use crate::tree::{Base, Length, Program, Stmt, Storage, Ty, Type, Usage};

const MAX_PARAMETERS: usize = 255;
const MAX_MEMBERS: usize = 16383;
const MAX_SELECTORS: usize = 16383;
/// The most elements of a constructor.
const MAX_PARTS: usize = 32767;
/// The most elements of an array outside a storage buffer.
const MAX_ELEMENTS: u32 = 65535;
/// Tint counts a statement and its block as a level each.
const MAX_NESTING: usize = 127;
/// Vectors and matrices are levels too.
const MAX_TYPE_DEPTH: usize = 253;

/// What is known of a type from those that it holds.
#[derive(Clone, Copy, Default)]
struct Extent {
    depth: usize,
    /// At least its size in bytes.
    bytes: u64,
    longest_array: u32,
    is_unsized: bool,
}

pub(super) fn check(program: &mut Program<'_>, usage: &Usage, wgsl: &mut Wgsl<'_>) -> Result<()> {
    let mut extents = vec![Extent::default(); program.type_count()];
    for &ty in &usage.types {
        match measure(program, ty, &extents) {
            Ok(extent) => extents[ty.index()] = extent,
            Err(cause) => {
                program.blame_type(program.innermost(ty));
                return Err(program.unsupported(cause));
            }
        }
        if program.as_number(ty).is_some_and(|number| number.bits == 16) {
            wgsl.extensions |= Extensions::F16;
        }
    }
    for var in usage.globals.iter().chain(usage.locals.iter().map(|(_, var)| var)).copied() {
        let extent = extents[program[var].ty.index()];
        let cause = match program[var].storage {
            Storage::Global(StorageClass::StorageBuffer) => continue,
            Storage::Global(StorageClass::Workgroup) if program.entry.stage != ExecutionModel::GLCompute => {
                "only a compute stage has workgroup variables".into()
            }
            Storage::Global(StorageClass::UniformConstant) => continue,
            _ if program.is_opaque(program[var].ty) => "WGSL cannot keep a texture or a sampler in a variable".into(),
            _ if extent.is_unsized => "in WGSL only a storage buffer can have an array without a length".into(),
            _ if extent.longest_array > MAX_ELEMENTS => {
                format!("outside a storage buffer, an array in WGSL has at most {MAX_ELEMENTS} elements")
            }
            _ => continue,
        };
        program.blame(program[var].id);
        return Err(program.unsupported(cause));
    }
    for function in program.call_order.clone() {
        program.blame(program[function].id);
        if program[function].parameters.len() > MAX_PARAMETERS {
            return Err(program.unsupported(format_args!("a function in WGSL has at most {MAX_PARAMETERS} parameters")));
        }
        check_statements(&program[function].body, 1).map_err(|cause| program.unsupported(cause))?;
    }
    let is_too_long = |expr| program.args(expr).len() > MAX_PARTS && usage.computes(expr);
    if program.size() > MAX_PARTS && (0..program.expr_count()).map(crate::tree::Expr::new).any(is_too_long) {
        return Err(program.unsupported(format_args!("a constructor in WGSL has at most {MAX_PARTS} elements")));
    }
    Ok(())
}

fn measure(program: &Program<'_>, ty: Ty, known: &[Extent]) -> Result<Extent, String> {
    let extent = match program[ty] {
        Type::Number(number) => match (number.base, number.bits) {
            (encoding, _) if encoding.is_encoded() => return Err(format!("WGSL has no {encoding:?} numbers")),
            (Base::Float, 16) | (_, 32) => {
                let padded = u64::from(number.components).next_power_of_two() * u64::from(number.columns);
                Extent { bytes: padded * u64::from(number.bits / 8), ..Extent::default() }
            }
            (Base::Float, bits) => return Err(format!("WGSL has no {bits}-bit floats")),
            (_, bits) => return Err(format!("WGSL has no {bits}-bit integers")),
        },
        Type::Array { element, length, stride } => {
            let inner = known[element.index()];
            let count = if let Length::Fixed(count) = length { count } else { 1 };
            Extent {
                depth: inner.depth + 1,
                bytes: inner.bytes.max(stride.into()).saturating_mul(count.into()),
                longest_array: inner.longest_array.max(count),
                is_unsized: inner.is_unsized || length == Length::Runtime,
            }
        }
        Type::Struct(handle) if program[handle].members.len() > MAX_MEMBERS => {
            return Err(format!("a structure in WGSL has at most {MAX_MEMBERS} members"));
        }
        Type::Struct(handle) if program[handle].members.iter().any(|member| program.is_opaque(member.ty)) => {
            return Err("a structure in WGSL cannot hold a texture or a sampler".into());
        }
        Type::Struct(handle) => {
            let members = program[handle].members.iter().map(|member| known[member.ty.index()]);
            members.fold(Extent::default(), |whole, member| Extent {
                depth: whole.depth.max(member.depth + 1),
                bytes: whole.bytes.saturating_add(member.bytes.max(16)),
                longest_array: whole.longest_array.max(member.longest_array),
                is_unsized: whole.is_unsized || member.is_unsized,
            })
        }
        Type::Pointer(_) => return Err("WGSL has no addresses of buffers".into()),
        Type::AccelerationStructure | Type::RayQuery => return Err("WGSL has no ray tracing".into()),
        Type::CooperativeMatrix { .. } => return Err("WGSL has no cooperative matrices".into()),
        Type::Unknown(id) => return Err(format!("{} has no translation to WGSL", program.module.op_of(id))),
        Type::Void | Type::Image(_) | Type::Sampler { .. } | Type::SampledImage(_) | Type::Word(_) => Extent::default(),
    };
    if extent.depth > MAX_TYPE_DEPTH {
        return Err(format!("types in WGSL nest at most {MAX_TYPE_DEPTH} deep"));
    }
    if extent.bytes > u32::MAX.into() {
        return Err("a type in WGSL takes less than 4 GiB".into());
    }
    Ok(extent)
}

fn check_statements(block: &[Stmt], depth: usize) -> Result<(), String> {
    if depth >= MAX_NESTING {
        return Err(format!("statements and their blocks nest at most {MAX_NESTING} deep in WGSL"));
    }
    for stmt in block.iter().filter(|stmt| stmt.has_blocks()) {
        match stmt {
            Stmt::If { branches, .. } => {
                let is_chained = matches!(branches[1][..], [Stmt::If { .. }]);
                check_statements(&branches[0], depth + 2)?;
                check_statements(&branches[1], if is_chained { depth + 1 } else { depth + 2 })?;
            }
            Stmt::Switch { cases, .. }
                if cases.iter().map(|case| case.values.len()).sum::<usize>() >= MAX_SELECTORS =>
            {
                return Err(format!("a switch in WGSL has at most {MAX_SELECTORS} selectors"));
            }
            Stmt::Switch { cases, .. } => cases.iter().try_for_each(|case| check_statements(&case.body, depth + 3))?,
            // A test or a continuing block adds levels beside the body.
            Stmt::Loop(repeat) => check_statements(&[], depth + 4).and(check_statements(&repeat.body, depth + 2))?,
            _ => {}
        }
    }
    Ok(())
}
