//! The structures that enter and leave a stage, and the copies between them and the module's variables.

use smallvec::SmallVec;
use spirv_kit_grammar::{Decoration, ExecutionModel as Stage, StorageClass as Class};

use super::Connector;
use crate::error::Result;
use crate::hlsl::dialect::Hlsl;
use crate::transform::interface;
use crate::tree::{Base, Block, Decorations, Expr, Member, Number, Program, Stmt, StructDef, Ty, Type, Var, numbered};

/// Far more than any device has.
const MAX_VARYINGS: usize = 1 << 12;

/// A variable, or a part of it. Where it has one for each vertex, the index of the vertex is left out.
#[derive(Clone)]
pub(super) struct Part {
    pub(super) var: Var,
    pub(super) path: SmallVec<[u32; 4]>,
}

/// A part that has a location.
#[derive(Clone)]
struct Varying {
    part: Part,
    name: String,
    ty: Ty,
    decorations: Decorations,
    location: u32,
    /// What follows the location in its semantic.
    column: Option<u32>,
}

struct Link {
    part: Part,
    member: u32,
    /// Where the part starts, if it is not all of the member.
    first_component: Option<u8>,
}

#[derive(Default)]
pub(super) struct Record {
    members: Vec<Member>,
    semantics: Vec<String>,
    links: Vec<Link>,
    /// The members that are wider than what is copied to them.
    padded: Vec<u32>,
}

impl Record {
    fn with_capacity(count: usize) -> Self {
        Self {
            members: Vec::with_capacity(count),
            semantics: Vec::with_capacity(count),
            links: Vec::with_capacity(count),
            padded: Vec::new(),
        }
    }

    pub(super) fn is_empty(&self) -> bool {
        self.members.is_empty()
    }

    pub(super) fn add(&mut self, member: Member, semantic: String) -> u32 {
        self.members.push(member);
        self.semantics.push(semantic);
        self.members.len() as u32 - 1
    }

    pub(super) fn link(&mut self, part: Part, member: u32, first_component: Option<u8>) {
        self.links.push(Link { part, member, first_component });
    }

    pub(super) fn declare(&mut self, program: &mut Program<'_>, hlsl: &mut Hlsl<'_>, name: &str) -> Ty {
        let (name, members) = (program.texts.intern(name), std::mem::take(&mut self.members));
        let ty = program.add_struct(StructDef { name, members, ..StructDef::default() });
        hlsl.semantics.extend(program.as_struct(ty).map(|handle| (handle, std::mem::take(&mut self.semantics))));
        ty
    }

    pub(super) fn copies_from(&self, program: &mut Program<'_>, record: Expr, vertex: Option<u32>) -> Block {
        let mut copies = Block::with_capacity(self.links.len() + 8);
        for link in &self.links {
            if vertex.is_some() || !interface::is_arrayed(program, link.part.var) {
                let (variable, member) = link.places(program, record, vertex);
                copies.push(copy(program, variable, member));
                continue;
            }
            for corner in 0..program.part_count(program[link.part.var].ty).unwrap_or(0).min(3) {
                let (place, member) = link.places(program, record, Some(corner));
                let args = [program.load(member), program.int(corner as i32)];
                copies.push(Stmt::Store {
                    place,
                    value: program.intrinsic("GetAttributeAtVertex", program[place].ty, &args),
                });
            }
        }
        copies
    }

    pub(super) fn copies_to(&self, program: &mut Program<'_>, record: Expr) -> Block {
        let mut copies = Block::with_capacity(self.links.len() + 8);
        for &member in &self.padded {
            let place = program.part(record, member);
            copies.push(Stmt::Store { place, value: program.zero(program[place].ty) });
        }
        for link in &self.links {
            let (variable, member) = link.places(program, record, None);
            copies.push(copy(program, member, variable));
        }
        copies
    }
}

impl Link {
    fn places(&self, program: &mut Program<'_>, record: Expr, vertex: Option<u32>) -> (Expr, Expr) {
        let whole = program.place(self.part.var);
        let part = vertex.iter().chain(&self.part.path).fold(whole, |whole, &index| program.part(whole, index));
        let (member, components) = (program.part(record, self.member), program.number_of(part).components);
        (part, self.first_component.map_or(member, |first| program.swizzle(member, first..first + components)))
    }
}

pub(super) fn copy(program: &mut Program<'_>, place: Expr, source: Expr) -> Stmt {
    let value = program.load(source);
    Stmt::Store { place, value: program.as_number(program[place].ty).map_or(value, |to| program.convert(value, to)) }
}

impl Connector<'_, '_, '_> {
    /// The type that a variable has for one vertex.
    pub(super) fn type_per_vertex(&mut self, var: Var) -> Ty {
        let ty = self.program[var].ty;
        if interface::is_arrayed(self.program, var) { self.program.part_type(ty, 0) } else { ty }
    }

    /// The variables with locations in their order, and then the built-ins in theirs.
    pub(super) fn record(&mut self, class: Class) -> Result<Record> {
        let (mut built_ins, mut own): (Vec<Var>, Vec<Var>) =
            self.globals(class).into_iter().partition(|&var| self.program[var].decorations.built_in().is_some());
        own.sort_by_key(|&var| self.program[var].decorations.get(Decoration::Location).unwrap_or(u32::MAX));
        built_ins.sort_by_key(|&var| self.program[var].decorations.get(Decoration::BuiltIn));
        let is_color = class == Class::Output && self.program.entry.stage == Stage::Fragment;
        let has_components = |decorations: &Decorations| decorations.get(Decoration::Component) > Some(0);
        let shares_locations = own.iter().map(|&var| &self.program[var]).any(|variable| {
            let members = self.program.members(self.program.innermost(variable.ty));
            has_components(&variable.decorations) || members.iter().any(|it| has_components(&it.decorations))
        });
        let is_padded = is_color && self.hlsl.target.is_legacy();
        let (mut varyings, mut next) = (Vec::with_capacity(own.len()), 0);
        for var in own {
            self.program.blame(self.program[var].id);
            let (ty, mut decorations) = (self.type_per_vertex(var), self.program[var].decorations.clone());
            let is_per_vertex = self.program.entry.stage == Stage::Fragment && ty != self.program[var].ty;
            if is_per_vertex {
                self.hlsl.target.need(self.program, 61, "attributes of single vertices")?;
                decorations.set(Decoration::Flat, 0);
            }
            let block = self.program.as_struct(ty).map(|handle| &self.program[handle]);
            let block = block.filter(|block| block.is_block() && !block.name.is_empty());
            let name =
                block.map_or_else(|| self.program.name_or_id(var), |block| self.program.texts[block.name].into());
            next = decorations.get(Decoration::Location).unwrap_or(next);
            let part = Part { var, path: SmallVec::new() };
            let varying = Varying { part, name, ty, decorations, location: 0, column: None };
            self.flatten(varying, shares_locations || is_padded || is_per_vertex, &mut next, &mut varyings)?;
        }
        varyings.sort_by_key(|varying| varying.location);
        let mut record = Record::with_capacity(varyings.len() + built_ins.len());
        for varying in varyings {
            self.add_varying(&mut record, varying, is_color)?;
        }
        if is_padded {
            let color = self.program.intern(Number::FLOAT.with_components(4));
            for (index, member) in (0..).zip(&mut record.members) {
                record.padded.extend((std::mem::replace(&mut member.ty, color) != color).then_some(index));
            }
        }
        for var in built_ins {
            self.program.blame(self.program[var].id);
            self.built_in(&mut record, var)?;
        }
        Ok(record)
    }

    /// Takes structures apart, and a vertex's matrices. With `splits_arrays`, arrays too.
    fn flatten(&mut self, whole: Varying, splits_arrays: bool, next: &mut u32, all: &mut Vec<Varying>) -> Result<()> {
        let program = &mut *self.program;
        if all.len() >= MAX_VARYINGS {
            return Err(program.past_limit(format_args!("the inputs or outputs have more than {MAX_VARYINGS} parts")));
        }
        let is_attribute =
            program.entry.stage == Stage::Vertex && program[whole.part.var].class() == Some(Class::Input);
        let has_columns = is_attribute && program.holds_matrices(whole.ty);
        let holds_structures = program.as_struct(program.innermost(whole.ty)).is_some();
        let location = *next;
        if !(has_columns || holds_structures || splits_arrays && program.is_aggregate(whole.ty)) {
            *next = next.saturating_add(interface::locations(program, whole.ty));
            all.push(Varying { location, ..whole });
            return Ok(());
        }
        for index in 0..self.program.parts_to_spell(whole.ty)? {
            let mut part = Varying { ty: self.program.part_type(whole.ty, index), ..whole.clone() };
            part.part.path.push(index);
            part.name = format!("{}_{index}", whole.name);
            if let Some(member) = self.program.members(whole.ty).get(index as usize) {
                part.name = self.program.member_name(&whole.name, member.name, index);
                member.decorations.iter().for_each(|(decoration, value)| part.decorations.set(decoration, value));
                *next = member.decorations.get(Decoration::Location).unwrap_or(*next);
            }
            self.flatten(part, splits_arrays, next, all)?;
            if let (Type::Number(_), Some(column)) = (self.program[whole.ty], all.last_mut()) {
                (column.location, column.column) = (location, Some(index));
            }
        }
        Ok(())
    }

    /// A semantic can be used only once, so the vectors that share a location share a member.
    fn add_varying(&mut self, record: &mut Record, varying: Varying, is_color: bool) -> Result<()> {
        let Varying { part, name, ty, mut decorations, location, column } = varying;
        let [component, index] = [Decoration::Component, Decoration::Index].map(|it| decorations.get(it).unwrap_or(0));
        let semantic = match column {
            _ if is_color && self.hlsl.target.is_legacy() => format!("COLOR{}", location.saturating_add(index)),
            _ if is_color => numbered("SV_Target", location.saturating_add(index), ""),
            Some(column) => format!("TEXCOORD{location}_{column}"),
            None => numbered("TEXCOORD", location, ""),
        };
        self.program.blame(self.program[part.var].id);
        self.check_interpolation(&mut decorations, ty, part.var)?;
        let name = self.program.texts.intern(&name);
        let Some(vector) = self.program.as_number(ty).filter(|number| !number.is_matrix()) else {
            let member = record.add(Member { name, ty, decorations }, semantic);
            record.link(part, member, None);
            return Ok(());
        };
        let first = (component.min(4) as u8) / (vector.bits / 32).max(1);
        let shared = record
            .semantics
            .iter()
            .rposition(|other| *other == semantic)
            .filter(|&index| self.program.as_number(record.members[index].ty).is_some_and(|it| !it.is_matrix()));
        let member =
            shared.map_or_else(|| record.add(Member { name, ty, decorations }, semantic), |index| index as u32);
        let so_far = self.program.as_number(record.members[member as usize].ty).unwrap_or(vector);
        let mut sharers = record.links.iter().rev().take_while(|link| link.member == member);
        if first + vector.components > 4 || sharers.any(|link| link.first_component == Some(first)) {
            return Err(self
                .program
                .unsupported(format_args!("the components at location {location} overlap or overflow")));
        }
        record.members[member as usize].ty =
            self.program.intern(so_far.with_components(so_far.components.max(first + vector.components)));
        record.link(part, member, Some(first));
        Ok(())
    }

    /// Leaves the decorations that a member is declared with.
    pub(super) fn check_interpolation(&mut self, decorations: &mut Decorations, ty: Ty, var: Var) -> Result<()> {
        let number = self.program.as_number(self.program.innermost(ty)).unwrap_or(Number::FLOAT);
        if number.components != number.columns && number.is_matrix() {
            // As `row_major` it takes a register for each of the module's columns.
            decorations.set(Decoration::MatrixStride, 0);
        }
        if decorations.has(Decoration::Sample) {
            self.hlsl.target.want(self.program, 41, "interpolation at samples")?;
        }
        let is_input = self.program[var].class() == Some(Class::Input);
        let is_interpolated = is_input == (self.program.entry.stage == Stage::Fragment);
        if is_interpolated && number.base == Base::Float && decorations.has(Decoration::Flat) {
            self.hlsl.target.want(self.program, 40, "flat interpolation")?;
        } else if self.hlsl.target.is_legacy() {
            decorations.remove(Decoration::Flat);
        }
        Ok(())
    }
}
