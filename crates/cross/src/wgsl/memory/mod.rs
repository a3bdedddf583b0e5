//! Declares buffers and workgroup variables with the types that they are stored as, and rewrites their accesses.
//!
//! Values keep the module's types. Only a load or a store of a whole that is stored otherwise goes part by part.

mod layout;
mod words;

use spirv_kit_grammar::{Decoration, Effects, Op, StorageClass};

pub(super) use self::layout::atomic_type;
use self::layout::{Form, Layouts, Request, Space, Stored};
use super::{Wgsl, WgslPart};
use crate::collections::{HashMap, HashSet, IndexMap};
use crate::error::Result;
use crate::tree::{Address, Args, BinaryOp, Expr, Kind, Number, Program, Stmt, Ty, Type, Var, Variable};

/// An atomic access is neither moved, repeated nor dropped.
pub(super) const ATOMIC: Effects = Effects::READS.union(Effects::WRITES);

pub(super) fn is_atomic(op: Op) -> bool {
    (Op::AtomicLoad.0..=Op::AtomicXor.0).contains(&op.0)
        || matches!(op, Op::AtomicFAddEXT | Op::AtomicFMinEXT | Op::AtomicFMaxEXT)
}

/// The variable that stands for one whose type is not stored as itself.
#[derive(Clone, Copy)]
enum Replacement {
    Typed(Var, Stored),
    Words(Var),
}

/// Where a place of the module's lies.
#[derive(Clone)]
enum Spot {
    Stored(Expr, Stored),
    /// A vector whose components lie apart.
    Scattered(Vec<Spot>),
    /// One of these components, by a computed index.
    Chosen(Vec<Spot>, Expr),
    /// Somewhere in this array of words.
    Words(Var),
}

/// What the entry point does to memory.
#[derive(Default)]
struct Survey {
    written: HashSet<Var>,
    with_atomics: HashSet<Var>,
    atomic_members: HashSet<(Ty, u32)>,
}

impl Survey {
    fn of(program: &Program<'_>) -> Self {
        let mut survey = Self::default();
        let is_buffer = |&var: &Var| program[var].class() == Some(StorageClass::StorageBuffer);
        if program.globals.iter().any(is_buffer) {
            program.walk(|stmt| {
                if let Stmt::Store { place, .. } = *stmt {
                    survey.written.extend(program.root(place).filter(is_buffer));
                }
            });
        }
        for &atomic in &program.instructions {
            let mut place = program.arg(atomic, 0);
            if !matches!(program[atomic].kind, Kind::Op(op) if is_atomic(op)) || !program.is_place(place) {
                continue;
            }
            survey.written.extend(program.root(place));
            survey.with_atomics.extend(program.root(place));
            while program.is_place(place) {
                let whole = program.arg(place, 0);
                if let Kind::Member(index) = program[place].kind {
                    survey.atomic_members.insert((program[whole].ty, index));
                }
                place = whole;
            }
        }
        survey
    }
}

pub(super) fn lower_accesses(program: &mut Program<'_>, wgsl: &mut Wgsl<'_>) -> Result<()> {
    let mut survey = Survey::of(program);
    let groups = aliases(program, wgsl, &survey)?;
    let layouts = Layouts::new(std::mem::take(&mut survey.atomic_members), &mut wgsl.members);
    let mut memory = Memory { layouts, replacements: HashMap::default() };
    for group in groups {
        let first = group[0];
        program.blame(program[first].id);
        let class = program[first].class();
        let is_immediate = class == Some(StorageClass::PushConstant) && wgsl.options.immediate_push_constants;
        let has_atomics = group.iter().any(|var| survey.with_atomics.contains(var));
        let (declared, size) = memory.declare(program, &group, has_atomics, is_immediate)?;
        let element = wgsl.resources.get(&first).and_then(|resource| resource.element);
        let resource = wgsl.resources.entry(declared).or_default();
        resource.element = element;
        resource.size = size;
        resource.is_written =
            class != Some(StorageClass::Workgroup) && group.iter().any(|var| survey.written.contains(var));
        if class == Some(StorageClass::PushConstant) {
            resource.part = WgslPart::PushConstants;
        }
    }
    if memory.replacements.is_empty() {
        return Ok(());
    }
    for var in &mut program.globals {
        if let Some(&(Replacement::Typed(new, _) | Replacement::Words(new))) = memory.replacements.get(var) {
            *var = new;
        }
    }
    let mut seen = HashSet::default();
    program.globals.retain(|&var| seen.insert(var));
    program.rewrite(|program, expr| memory.rewrite(program, expr))?;
    let is_stored_to = |var: &Var| survey.written.contains(var);
    let replaced: HashSet<Var> = memory.replacements.keys().copied().filter(is_stored_to).collect();
    if replaced.is_empty() {
        return Ok(());
    }
    program.rewrite_stores(
        |program, place| program.root(place).is_some_and(|var| replaced.contains(&var)),
        |program, place, value| memory.store(program, place, value),
    )
}

/// The buffers and workgroup variables in use. Storage buffers that share a binding are one group if any is written,
/// since WebGPU does not let a buffer that is written be bound twice.
fn aliases(program: &mut Program<'_>, wgsl: &Wgsl<'_>, survey: &Survey) -> Result<Vec<Vec<Var>>> {
    let mut groups = Vec::new();
    let mut by_binding = IndexMap::<_, Vec<Var>>::default();
    let mut workgroup_blocks = 0;
    for &var in program.globals.iter().filter(|var| wgsl.is_named.get(var.index()) == Some(&true)) {
        let variable = &program[var];
        let block = program.as_struct(variable.ty).map(|handle| &program[handle]);
        let get = |decoration| variable.decorations.get(decoration);
        match variable.class() {
            Some(StorageClass::Workgroup) => {
                workgroup_blocks += usize::from(block.is_some_and(|block| block.is_block()));
                groups.extend(survey.with_atomics.contains(&var).then(|| vec![var]));
            }
            // An array of buffers has been split, or is refused later.
            _ if block.is_none() => {}
            Some(StorageClass::StorageBuffer) if get(Decoration::Binding).is_some() => {
                let element = wgsl.resources.get(&var).and_then(|resource| resource.element).unwrap_or(0);
                by_binding
                    .entry((get(Decoration::DescriptorSet), get(Decoration::Binding), element))
                    .or_default()
                    .push(var);
            }
            Some(StorageClass::StorageBuffer | StorageClass::Uniform | StorageClass::PushConstant) => {
                groups.push(vec![var])
            }
            _ => {}
        }
    }
    if workgroup_blocks > 1 {
        program.origin = Some(program.entry.origin);
        return Err(program.unsupported("WGSL has no workgroup blocks that share their memory"));
    }
    for sharing in by_binding.into_values() {
        if sharing.iter().any(|var| survey.written.contains(var)) {
            groups.push(sharing);
        } else {
            groups.extend(sharing.into_iter().map(|var| vec![var]));
        }
    }
    Ok(groups)
}

struct Memory<'w> {
    layouts: Layouts<'w>,
    replacements: HashMap<Var, Replacement>,
}

impl Memory<'_> {
    /// The variable that is declared for a group, and its size.
    fn declare(
        &mut self,
        program: &mut Program<'_>,
        group: &[Var],
        has_atomics: bool,
        is_immediate: bool,
    ) -> Result<(Var, u32)> {
        let first = group[0];
        let space = match program[first].class() {
            Some(StorageClass::Workgroup) => Space::Workgroup,
            Some(StorageClass::Uniform | StorageClass::PushConstant) if !is_immediate => Space::Uniform,
            _ => Space::Storage,
        };
        let ty = program[first].ty;
        let is_one_type = group.iter().all(|&var| program[var].ty == ty);
        let stored =
            if is_one_type { self.layouts.store(program, Request::whole(ty, space, has_atomics)) } else { None };
        program.spend(0)?;
        if is_immediate && stored.is_none_or(|stored| stored.has_arrays) {
            return Err(
                program.unsupported("immediate data in WGSL holds no arrays, and these push constants need one")
            );
        }
        if program[first].name.is_empty() {
            program[first].name = name_after_block(program, ty);
        }
        let (ty, size) = match stored {
            Some(stored) if stored.form == Form::Same && group.len() == 1 => return Ok((first, stored.size)),
            Some(stored) => (stored.ty, stored.size),
            None if space == Space::Workgroup => return Err(program.unsupported("WGSL has only atomics of 32 bits")),
            None => group.iter().try_fold((ty, 0), |(_, largest), &var| {
                words::array_type(program, var, has_atomics).map(|(ty, size)| (ty, size.max(largest)))
            })?,
        };
        program.variables.push(Variable { ty, ..program[first].clone() });
        let new = Var::new(program.variables.len() - 1);
        let replacement = stored.map_or(Replacement::Words(new), |stored| Replacement::Typed(new, stored));
        self.replacements.extend(group.iter().map(|&var| (var, replacement)));
        Ok((new, size))
    }

    fn rewrite(&self, program: &mut Program<'_>, expr: Expr) -> Result<Expr> {
        let place = program.arg(expr, 0);
        let is_access = !program.is_place(expr) && program.is_place(place);
        if !is_access || !program.root(place).is_some_and(|var| self.replacements.contains_key(&var)) {
            return Ok(expr);
        }
        match program[expr].kind {
            Kind::Load => {
                let value = self.load(program, place)?;
                if program[value].kind == Kind::Load {
                    program[value].effects = program[expr].effects;
                }
                Ok(value)
            }
            Kind::Op(Op::ArrayLength) => {
                let member = program.as_literal(program.arg(expr, 1)).unwrap_or(0);
                let array = program.part(place, member as u32);
                let length = match self.locate(program, array)? {
                    Spot::Stored(stored, _) => array_length(program, stored),
                    Spot::Words(buffer) => {
                        let buffer = program.place(buffer);
                        let count = array_length(program, buffer);
                        let address = Address::of(program, array);
                        words::length(program, count, &address)
                    }
                    _ => return Ok(expr),
                };
                Ok(program.convert(length, program.number_of(expr)))
            }
            Kind::Op(op) if is_atomic(op) => {
                let cell = match self.locate(program, place)? {
                    Spot::Stored(cell, _) => cell,
                    Spot::Words(buffer) => {
                        let address = Address::of(program, place);
                        words::word(program, buffer, &address)
                    }
                    _ => return Err(program.unsupported("WGSL has no atomics on a component of a row-major matrix")),
                };
                program.set_arg(expr, 0, cell);
                Ok(expr)
            }
            _ => Err(program.unsupported("this use of a pointer into a buffer has no translation to WGSL")),
        }
    }

    fn locate(&self, program: &mut Program<'_>, place: Expr) -> Result<Spot> {
        program.spend(1)?;
        let [whole, index] = program.operands(place);
        let index = match program[place].kind {
            Kind::Var(var) => {
                return Ok(match self.replacements[&var] {
                    Replacement::Typed(new, stored) => Spot::Stored(program.place(new), stored),
                    Replacement::Words(new) => Spot::Words(new),
                });
            }
            Kind::Member(member) => program.uint(member),
            Kind::Swizzle(components) => program.uint(components.as_slice()[0].into()),
            _ => index,
        };
        let outer = self.locate(program, whole)?;
        Ok(self.part(program, outer, program[whole].ty, index))
    }

    /// The spot of a part of a value of the type `whole`.
    fn part(&self, program: &mut Program<'_>, spot: Spot, whole: Ty, index: Expr) -> Spot {
        let known = program.as_literal(index).map(|index| index as usize);
        let (place, stored) = match spot {
            Spot::Stored(place, stored) => (place, stored),
            Spot::Scattered(mut components) => {
                return match known {
                    Some(known) => components.swap_remove(known.min(components.len() - 1)),
                    None => Spot::Chosen(components, index),
                };
            }
            Spot::Chosen(..) | Spot::Words(_) => return spot,
        };
        match stored.form {
            Form::Same | Form::Atomic => Spot::Stored(program.element(place, index), stored),
            Form::Elements { element, is_padded } => {
                let outer = program.element(place, index);
                Spot::Stored(if is_padded { program.part(outer, 0) } else { outer }, self.layouts.parts[element])
            }
            Form::Transposed(rows) => {
                let rows = Spot::Stored(place, self.layouts.parts[rows]);
                let count = program.as_number(whole).map_or(1, |matrix| matrix.components);
                let component = |row: u8| {
                    let row = program.int(row.into());
                    let row = self.part(program, rows.clone(), whole, row);
                    self.part(program, row, whole, index)
                };
                Spot::Scattered((0..count).map(component).collect())
            }
            Form::Members(first) => {
                let member = known.unwrap_or(0).min(program.members(whole).len() - 1);
                let home = self.layouts.homes[first + member];
                let count = program.part_count(program.members(whole)[member].ty).unwrap_or(1);
                let mut at = |offset| Spot::Stored(program.part(place, home.index + offset), home.stored);
                if home.is_spread { Spot::Scattered((0..count).map(at).collect()) } else { at(0) }
            }
        }
    }

    fn load(&self, program: &mut Program<'_>, place: Expr) -> Result<Expr> {
        let ty = program[place].ty;
        let number = program.as_number(ty);
        match (self.locate(program, place)?, number) {
            (Spot::Stored(stored, Stored { form: Form::Same, .. }), _) => Ok(program.load(stored)),
            (Spot::Stored(cell, Stored { form: Form::Atomic, .. }), Some(number)) => {
                Ok(load_cell(program, cell, number))
            }
            (Spot::Stored(rows, Stored { form: Form::Transposed(inner), .. }), _)
                if self.layouts.parts[inner].form == Form::Same =>
            {
                let rows = program.load(rows);
                Ok(program.intrinsic("transpose", ty, &[rows]))
            }
            (Spot::Chosen(components, index), Some(number)) => {
                let parts: Args = cells(components).map(|cell| load_cell(program, cell, number)).collect();
                let vector = program.vector(number.with_components(parts.len() as u8), &parts);
                Ok(program.element(vector, index))
            }
            (Spot::Words(buffer), Some(number))
                if number.is_scalar()
                    || number.bits == 32 && program[buffer].class() != Some(StorageClass::StorageBuffer) =>
            {
                let address = Address::of(program, place);
                words::load(program, buffer, &address, number)
            }
            _ if has_parts(program, ty) => {
                program.build_from_parts(ty, place, |program, part, _| self.load(program, part))
            }
            _ => Err(program.unsupported("a buffer in WGSL holds only numbers")),
        }
    }

    fn store(&self, program: &mut Program<'_>, place: Expr, value: Expr) -> Result<()> {
        let ty = program[place].ty;
        match self.locate(program, place)? {
            Spot::Stored(stored, Stored { form: Form::Same, .. }) => program.store(stored, value),
            Spot::Stored(cell, Stored { form: Form::Atomic, .. }) => store_cell(program, cell, value),
            Spot::Chosen(components, index) => {
                program.anchor(value);
                for (cell, component) in cells(components).zip(0..) {
                    let component = program.literal(program.number_of(index), component);
                    let is_chosen = program.binary(BinaryOp::Equal, index, component);
                    let write = program.block(|program| -> Result<()> {
                        store_cell(program, cell, value);
                        Ok(())
                    })?;
                    program.emit(Stmt::branch(is_chosen, write, Vec::new()));
                }
            }
            _ if has_parts(program, ty) => {
                program.anchor(value);
                program.for_each_part(ty, |program, index| {
                    let target = program.element(place, index);
                    let part = program.element(value, index);
                    self.store(program, target, part)
                })?;
            }
            Spot::Words(buffer) if program.as_number(ty).is_some() => {
                let address = Address::of(program, place);
                words::store(program, buffer, &address, value)?;
            }
            _ => return Err(program.unsupported("a buffer in WGSL holds only numbers")),
        }
        Ok(())
    }
}

/// A wish for the name of a buffer that has none: that of its block, with its first capitals made small.
fn name_after_block(program: &mut Program<'_>, block: Ty) -> crate::tree::Text {
    let mut name = program.as_struct(block).map_or("", |handle| &program.texts[program[handle].name]).to_owned();
    let capitals = name.bytes().take_while(u8::is_ascii_uppercase).count();
    name[..capitals].make_ascii_lowercase();
    program.texts.intern(&name)
}

fn has_parts(program: &Program<'_>, ty: Ty) -> bool {
    program.part_count(ty).is_some() || matches!(program[ty], Type::Array { .. })
}

fn cells(components: Vec<Spot>) -> impl Iterator<Item = Expr> {
    components.into_iter().filter_map(|spot| if let Spot::Stored(cell, _) = spot { Some(cell) } else { None })
}

pub(super) fn array_length(program: &mut Program<'_>, array: Expr) -> Expr {
    let ty = program.intern(Number::UINT);
    program.intrinsic("arrayLength", ty, &[array])
}

/// The number in a scalar or an atomic.
pub(super) fn number_in(program: &Program<'_>, cell: Expr) -> Number {
    match program.type_of(cell) {
        Type::Number(number) => number,
        Type::Word(name) if &program.texts[name] == layout::SIGNED_ATOMIC => Number::INT,
        _ => Number::UINT,
    }
}

/// The bits of a scalar or an atomic, as `number`.
pub(super) fn load_cell(program: &mut Program<'_>, cell: Expr, number: Number) -> Expr {
    let held = number_in(program, cell);
    let ty = program.intern(held);
    let value = if program[cell].ty == ty {
        program.load(cell)
    } else {
        program.intrinsic_with("atomicLoad", ty, &[cell], ATOMIC)
    };
    program.bit_cast(value, number)
}

pub(super) fn store_cell(program: &mut Program<'_>, cell: Expr, value: Expr) {
    let held = number_in(program, cell);
    let value = program.bit_cast(value, held);
    if program[cell].ty == program[value].ty {
        return program.store(cell, value);
    }
    let store = program.intrinsic_with("atomicStore", Ty::default(), &[cell, value], ATOMIC);
    program.anchor(store);
}
