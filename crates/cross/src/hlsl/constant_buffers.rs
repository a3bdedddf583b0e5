//! Declares each constant buffer so that every member is read at its offset.
//!
//! A buffer keeps its members if `packoffset` or HLSL's own packing puts them there. Any other is expanded: it becomes
//! an array of registers, from which `memory` picks the bytes.

use spirv_kit_grammar::{Decoration, StorageClass};

use super::dialect::{Form, Hlsl};
use super::model::Target;
use super::{HlslRegisterClass, resources};
use crate::collections::HashMap;
use crate::error::Result;
use crate::transform::aggregates;
use crate::tree::{Base, Decorations, Expr, Kind, Length, Member, Number, Program, Storage, StructDef, Ty, Type, Var};

/// The bytes in a register, and the most registers that Direct3D lets a buffer have.
const REGISTER: u32 = 16;
const MAX_REGISTERS: u32 = 4096;

struct Packer<'t> {
    target: &'t Target,
    sizes: HashMap<Ty, Option<u32>>,
    extents: HashMap<Ty, Option<u32>>,
}

fn offset(member: &Member) -> u32 {
    member.decorations.get(Decoration::Offset).unwrap_or(0)
}

/// How many vectors a matrix is stored as, their length, and the distance between them.
fn vectors(matrix: Number, decorations: &Decorations) -> (u32, u32, u32) {
    let columns = matrix.columns.into();
    let rows = matrix.components.into();
    let stride = decorations.get(Decoration::MatrixStride).unwrap_or(0);
    if decorations.has(Decoration::RowMajor) { (rows, columns, stride) } else { (columns, rows, stride) }
}

impl<'t> Packer<'t> {
    fn new(target: &'t Target) -> Self {
        Self { target, sizes: HashMap::default(), extents: HashMap::default() }
    }

    /// The bytes that a type takes, if HLSL lays it out as the module does. Compilers differ on whether anything may
    /// follow an array, matrix or structure in its last register, so those count to the end of it.
    fn size(&mut self, program: &Program<'_>, ty: Ty, decorations: &Decorations) -> Option<u32> {
        let whole_registers = |size: u32| size.checked_next_multiple_of(REGISTER);
        match program[ty] {
            Type::Number(number) if self.target.widens(number) => None,
            Type::Number(number) if number.is_matrix() => {
                let (count, length, stride) = vectors(number, decorations);
                (whole_registers(length * u32::from(number.bits / 8))? == stride).then(|| count * stride)
            }
            Type::Number(number) => Some(u32::from(number.bits / 8 * number.components)),
            Type::Array { element, length, stride } => {
                let count = match length {
                    Length::Constant(var) => program[var].initializer.and_then(|value| program.as_literal(value)),
                    _ => Some(program.part_count(ty)?.into()),
                };
                let fits = whole_registers(self.size(program, element, decorations)?)? == stride;
                stride.checked_mul(count.unwrap_or(1) as u32).filter(|_| fits)
            }
            Type::Struct(_) => self.sizes.get(&ty).copied().unwrap_or_else(|| {
                // A member must come out at its offset whether or not it may follow in that last register.
                let ends = program.members(ty).iter().try_fold([0; 2], |[loose, tight], member| {
                    let end = self.end(program, member, loose).and(self.end(program, member, tight))?;
                    let used = self.extent(program, member.ty, &member.decorations).unwrap_or(0);
                    Some([end, offset(member).checked_add(used)?])
                });
                *self.sizes.entry(ty).or_insert(ends.and_then(|[end, _]| whole_registers(end)))
            }),
            _ => None,
        }
    }

    /// Where a member ends, if HLSL puts it at its offset when `free` is the first free byte.
    fn end(&mut self, program: &Program<'_>, member: &Member, free: u32) -> Option<u32> {
        let size = self.size(program, member.ty, &member.decorations)?;
        let packed = program.as_number(member.ty).filter(|number| !number.is_matrix());
        let packed = packed.and_then(|number| free.checked_next_multiple_of((number.bits / 8).into()));
        let start =
            packed.filter(|start| start % REGISTER + size <= REGISTER).or(free.checked_next_multiple_of(REGISTER))?;
        start.checked_add(size).filter(|_| start == offset(member))
    }

    fn fits_packoffset(&mut self, program: &Program<'_>, sorted: &[(u32, Member)]) -> bool {
        let place = |free, (_, member): &(u32, Member)| {
            let start = Some(offset(member)).filter(|&start| start >= free && start % 4 == 0)?;
            self.end(program, member, start)
        };
        sorted.iter().try_fold(0, place).is_some()
    }

    /// The bytes up to the end of a type in the module's layout, if its arrays have fixed lengths.
    fn extent(&mut self, program: &Program<'_>, ty: Ty, decorations: &Decorations) -> Option<u32> {
        let (count, stride, last) = match program[ty] {
            Type::Number(number) if number.is_matrix() => {
                let (count, length, stride) = vectors(number, decorations);
                (count, stride, length * u32::from(number.bits / 8))
            }
            Type::Number(number) => return Some(u32::from(number.bits / 8 * number.components)),
            Type::Array { element, stride, .. } => {
                (program.part_count(ty)?, stride, self.extent(program, element, decorations)?)
            }
            Type::Pointer(_) => return Some(8),
            _ => {
                return self.extents.get(&ty).copied().unwrap_or_else(|| {
                    let end = program.members(ty).iter().try_fold(0, |end: u32, member| {
                        Some(end.max(offset(member).checked_add(self.extent(
                            program,
                            member.ty,
                            &member.decorations,
                        )?)?))
                    });
                    *self.extents.entry(ty).or_insert(end)
                });
            }
        };
        count.saturating_sub(1).checked_mul(stride)?.checked_add(last)
    }
}

/// The bytes that a member spans in the module's layout, if its arrays have fixed lengths.
pub(super) fn extent(program: &Program<'_>, target: &Target, member: &Member) -> Option<u32> {
    Packer::new(target).extent(program, member.ty, &member.decorations)
}

pub(super) fn lay_out(program: &mut Program<'_>, hlsl: &mut Hlsl<'_>) -> Result<()> {
    let mut packer = Packer::new(&hlsl.target);
    let mut loose = HashMap::<Var, Vec<Var>>::default();
    for position in 0..program.globals.len() {
        let var = program.globals[position];
        let resource = hlsl.resources.get_mut(&var).filter(|it| it.class == HlslRegisterClass::ConstantBuffer);
        let Some(resource) = resource else { continue };
        program.blame(program[var].id);
        let block = program.innermost(program[var].ty);
        let none = Decorations::default();
        let last_offset = program.members(block).iter().map(offset).max();
        if resource.is_used && last_offset >= Some(MAX_REGISTERS * REGISTER) {
            return Err(program.unsupported("a constant buffer has at most 65,536 bytes in Direct3D"));
        }
        let is_array = block != program[var].ty;
        if is_array && packer.size(program, block, &none).is_some() {
            resource.form = Form::Template;
            continue;
        }
        let mut members: Vec<(u32, Member)> = (0..).zip(program.members(block).iter().cloned()).collect();
        members.sort_by_key(|(_, member)| offset(member));
        let has_offsets = !is_array && packer.fits_packoffset(program, &members);
        if has_offsets || packer.size(program, block, &none).is_some() {
            let mut globals = vec![var; members.len()];
            for (index, member) in &mut members {
                if !has_offsets {
                    member.decorations.remove(Decoration::Offset);
                }
                globals[*index as usize] = member_global(program, var, *index, member);
            }
            resource.form = Form::Members(members.iter().map(|entry| globals[entry.0 as usize]).collect());
            loose.insert(var, globals);
            resources::hollow(program, var);
            continue;
        }
        let count = packer.extent(program, block, &none).map_or(MAX_REGISTERS, |size| size.div_ceil(REGISTER).max(1));
        // Direct3D 9's registers hold only floats.
        let base = if hlsl.target.is_legacy() { Base::Float } else { Base::Uint };
        let element = program.intern(Number::scalar(base, 32).with_components(4));
        let ty = program.intern(Type::Array { element, length: Length::Fixed(count), stride: REGISTER });
        let registers = Member { name: program.texts.intern("registers"), ty, ..Member::default() };
        if is_array {
            let name = program.as_struct(block).map(|handle| program[handle].name).unwrap_or_default();
            let expanded = program.add_struct(StructDef { name, members: vec![registers], ..StructDef::default() });
            program[var].ty = program.with_innermost(program[var].ty, expanded);
            resource.form = Form::Template;
            hlsl.expanded.insert(var, None);
        } else {
            let global = member_global(program, var, 0, &registers);
            resource.form = Form::Members(vec![global]);
            hlsl.expanded.insert(var, Some(global));
            resources::hollow(program, var);
        }
    }
    name_members(program, &loose)
}

/// The members of a `cbuffer` are globals, called `variable_member`.
fn member_global(program: &mut Program<'_>, buffer: Var, index: u32, member: &Member) -> Var {
    let name = program.member_name(&program.name_or_id(buffer), member.name, index);
    let var = program.add_global(&name, member.ty, Storage::Global(StorageClass::Uniform));
    program[var].decorations = member.decorations.clone();
    program[var].decorations.remove(Decoration::BuiltIn);
    var
}

fn name_members(program: &mut Program<'_>, loose: &HashMap<Var, Vec<Var>>) -> Result<()> {
    if loose.is_empty() {
        return Ok(());
    }
    let members = |program: &Program<'_>, place: Expr| match program[place].kind {
        Kind::Var(var) => loose.get(&var),
        _ => None,
    };
    aggregates::split_accesses(program, |program, place| members(program, place).is_some())?;
    program.rewrite_places(|program, place| {
        let Kind::Member(index) = program[place].kind else { return None };
        let &member = members(program, program.arg(place, 0))?.get(index as usize)?;
        Some(program.place(member))
    })
}
