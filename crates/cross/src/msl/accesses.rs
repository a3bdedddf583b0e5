//! Gives memory with an explicit layout the types that `layout` finds, and converts at each load and store.
//!
//! Values keep the module's types, so nothing else needs to know of packing, padding or the order of a matrix.

use spirv_kit_grammar::{Decoration, StorageClass};

use super::layout::{Context, Handle, Layouts, Shape};
use super::metal::{Home, Metal, add_global};
use crate::collections::HashMap;
use crate::error::Result;
use crate::tree::{Args, Expr, Kind, Length, Node, Number, Program, Stmt, Ty, Type, Var};

/// A longer array is copied by a loop.
const MAX_UNROLLED: u32 = 4;

/// A place of the module's, in the types that are declared.
#[derive(Clone, Copy)]
struct View {
    place: Expr,
    layout: Handle,
    /// The type that the module sees.
    ty: Ty,
    /// For a column of a transposed matrix, its index; `place` and `layout` are then those of the rows.
    column: Option<Expr>,
}

struct Memory {
    layouts: Layouts,
    /// The layout of each variable that needs care, and the type that the module gave it.
    variables: HashMap<Var, (Handle, Ty)>,
}

pub(super) fn lay_out(program: &mut Program<'_>, metal: &mut Metal<'_>) -> Result<()> {
    let layouts = Layouts::new(metal.pointer_space.starts_with("volatile"));
    let mut memory = Memory { layouts, variables: HashMap::default() };
    let mut shared_blocks = Vec::new();
    for position in 0..program.globals.len() {
        let var = program.globals[position];
        let ty = program[var].ty;
        let class = program[var].class();
        let is_block = program.as_struct(program.innermost(ty)).is_some_and(|block| program[block].is_block());
        // An output that is shared keeps its location, and has no explicit layout.
        let is_shared = class == Some(StorageClass::Workgroup) && !program[var].decorations.has(Decoration::Location);
        let is_received = || metal.homes.contains_key(&var) && program[var].id.present().is_some();
        if !is_block || !(is_shared && program[var].decorations.built_in().is_none() || is_received()) {
            continue;
        }
        program.blame(program[var].id);
        let context = Context::new(program[var].decorations.has(Decoration::Volatile));
        let handle = memory.layouts.of(program, ty, context)?;
        let layout = &memory.layouts[handle];
        shared_blocks.extend(is_shared.then_some((var, layout.size)));
        if !layout.is_natural || layout.has_gaps {
            program[var].ty = layout.ty;
            memory.variables.insert(var, (handle, ty));
        }
    }
    overlay(program, metal, &shared_blocks);
    let pointees = (0..program.type_count()).map(Ty::new).filter_map(|ty| match program[ty] {
        Type::Pointer(pointee) => Some((ty, pointee)),
        _ => None,
    });
    let pointees: Vec<(Ty, Ty)> = pointees.collect();
    if memory.variables.is_empty() && pointees.is_empty() {
        return Ok(());
    }
    memory.rewrite(program)?;
    for (pointer, pointee) in pointees {
        let layout = memory.layouts.of_pointee(program, pointee)?;
        program.redefine_type(pointer, Type::Pointer(memory.layouts[layout].ty));
    }
    Ok(())
}

/// Blocks in workgroup memory all start at the same byte.
fn overlay(program: &mut Program<'_>, metal: &mut Metal<'_>, blocks: &[(Var, u64)]) {
    let Some(size) = blocks.iter().map(|block| block.1).max().filter(|_| blocks.len() > 1) else { return };
    let element = program.intern(Number::UINT.with_components(4));
    let ty = program.intern(Type::Array { element, length: Length::Fixed(size.div_ceil(16) as u32), stride: 0 });
    let memory = add_global(program, "spvShared", ty, StorageClass::Workgroup);
    program.globals.rotate_right(1);
    metal.received.push(memory);
    metal.homes.extend(blocks.iter().map(|&(var, _)| (var, Home::Alias(memory))));
}

impl Memory {
    fn rewrite(&mut self, program: &mut Program<'_>) -> Result<()> {
        let takes_place = |_: &Program<'_>, node: &Node| matches!(node.kind, Kind::Load | Kind::AddressOf);
        program.rewrite_where(takes_place, |program, expr| {
            let kind = program[expr].kind;
            let place = program.arg(expr, 0);
            let Some(view) = self.view(program, place)? else { return Ok(expr) };
            let is_address = kind == Kind::AddressOf && !program.holds_matrices(view.ty);
            if view.column.is_none() && (is_address || self.layouts[view.layout].is_natural) {
                program.set_arg(expr, 0, view.place);
                return Ok(expr);
            }
            if kind == Kind::AddressOf {
                return Err(program.unsupported("a pointer in Metal cannot say how a matrix is laid out"));
            }
            self.load(program, view)
        })?;
        program.rewrite_actions(|program, stmt| {
            if let Stmt::Store { place, value } = stmt
                && let Some(view) = self.view(program, place)?
            {
                return self.store(program, view, value);
            }
            program.emit(stmt);
            Ok(())
        })
    }

    /// A place in the declared types, unless those are the module's.
    #[inline]
    fn view(&mut self, program: &mut Program<'_>, place: Expr) -> Result<Option<View>> {
        let is_plain = |var: Var| program[var].class().is_none() || !self.variables.contains_key(&var);
        if program.root(place).is_some_and(is_plain) { Ok(None) } else { self.follow(program, place) }
    }

    fn follow(&mut self, program: &mut Program<'_>, place: Expr) -> Result<Option<View>> {
        let [base, index] = program.operands(place);
        let kind = program[place].kind;
        let whole = match kind {
            Kind::Var(var) => {
                let Some(&(layout, ty)) = self.variables.get(&var) else { return Ok(None) };
                return Ok(Some(View { place: program.place(var), layout, ty, column: None }));
            }
            Kind::Deref => {
                let ty = program[place].ty;
                let layout = self.layouts.of_pointee(program, ty)?;
                let place = program.add(Kind::Deref, self.layouts[layout].ty, &[base]);
                return Ok(Some(View { place, layout, ty, column: None }));
            }
            Kind::Member(_) | Kind::Index | Kind::Swizzle(_) => self.follow(program, base)?,
            _ => None,
        };
        let Some(whole) = whole else { return Ok(None) };
        Ok(Some(match kind {
            Kind::Member(member) => self.part(program, whole, member),
            Kind::Swizzle(components) => self.part(program, whole, components.as_slice()[0].into()),
            _ => self.element(program, whole, index),
        }))
    }

    fn part(&self, program: &mut Program<'_>, whole: View, index: u32) -> View {
        if let Shape::Struct(members) = &self.layouts[whole.layout].shape
            && let Some(&(declared, layout)) = members.get(index as usize)
        {
            let place = program.part(whole.place, declared);
            let ty = program.part_type(whole.ty, index);
            return View { place, layout, ty, column: None };
        }
        let index = program.int(index as i32);
        self.element(program, whole, index)
    }

    fn element(&self, program: &mut Program<'_>, whole: View, index: Expr) -> View {
        let ty = program.part_type(whole.ty, 0);
        if let Some(column) = whole.column {
            let row = self.element(program, View { column: None, ..whole }, index);
            return View { ty, ..self.element(program, row, column) };
        }
        match self.layouts[whole.layout].shape {
            Shape::Transposed(layout) => View { layout, ty, column: Some(index), ..whole },
            Shape::Packed => {
                let place = program.add(Kind::Index, ty, &[whole.place, index]);
                View { place, layout: Handle::NUMBER, ty, column: None }
            }
            Shape::Array { element, is_padded } => {
                let place = program.element(whole.place, index);
                View {
                    place: if is_padded { program.part(place, 0) } else { place },
                    layout: element,
                    ty,
                    column: None,
                }
            }
            Shape::Number | Shape::Struct(_) => View { place: program.element(whole.place, index), ty, ..whole },
        }
    }

    /// For a transposed matrix, the matrix of its rows.
    fn rows(&self, program: &mut Program<'_>, view: View) -> Option<View> {
        let Shape::Transposed(layout) = self.layouts[view.layout].shape else { return None };
        let number = program.as_number(view.ty)?;
        let ty = program.intern(Number { components: number.columns, columns: number.components, ..number });
        Some(View { layout, ty, ..view })
    }

    fn load(&self, program: &mut Program<'_>, view: View) -> Result<Expr> {
        let layout = &self.layouts[view.layout];
        if view.column.is_none() && matches!(layout.shape, Shape::Packed) {
            let packed = program.load(view.place);
            return Ok(program.add(Kind::Convert, view.ty, &[packed]));
        }
        if view.column.is_none() && layout.is_natural {
            return Ok(program.load(view.place));
        }
        if let Some(rows) = self.rows(program, view) {
            let rows = self.load(program, rows)?;
            return Ok(program.intrinsic("transpose", view.ty, &[rows]));
        }
        if let Some(length) = loop_length(program, view.ty)? {
            let copy = program.temporary(view.ty);
            program.count_to(length, |program, index| {
                let target = program.element(copy, index);
                let source = self.element(program, view, index);
                self.load(program, source).map(|value| program.store(target, value))
            })?;
            return Ok(program.load(copy));
        }
        let mut parts = Args::new();
        for index in 0..program.parts_to_spell(view.ty)? {
            let part = self.part(program, view, index);
            parts.push(self.load(program, part)?);
        }
        Ok(program.add(Kind::Construct, view.ty, &parts))
    }

    fn store(&self, program: &mut Program<'_>, view: View, value: Expr) -> Result<()> {
        let layout = &self.layouts[view.layout];
        if view.column.is_none() && (matches!(layout.shape, Shape::Packed) || layout.is_natural && !layout.has_gaps) {
            program.store(view.place, value);
            return Ok(());
        }
        if let Some(rows) = self.rows(program, view) {
            let transposed = program.intrinsic("transpose", rows.ty, &[value]);
            return self.store(program, rows, transposed);
        }
        program.anchor(value);
        if let Some(length) = loop_length(program, view.ty)? {
            return program.count_to(length, |program, index| {
                let target = self.element(program, view, index);
                let value = program.element(value, index);
                self.store(program, target, value)
            });
        }
        (0..program.parts_to_spell(view.ty)?).try_for_each(|index| {
            let target = self.part(program, view, index);
            let value = program.part(value, index);
            self.store(program, target, value)
        })
    }
}

/// The length of an array that is copied by a loop.
fn loop_length(program: &mut Program<'_>, ty: Ty) -> Result<Option<Expr>> {
    Ok(match program[ty] {
        Type::Array { length: Length::Fixed(length), .. } if length > MAX_UNROLLED => Some(program.uint(length)),
        Type::Array { length: Length::Constant(var), .. } => {
            let length = program.read(var);
            Some(program.convert(length, Number::UINT))
        }
        Type::Array { length: Length::Runtime, .. } => {
            return Err(program.unsupported("an array without a length cannot be copied"));
        }
        _ => None,
    })
}
