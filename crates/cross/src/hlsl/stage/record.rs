//! The signatures of a stage: the members of the structures that enter and leave it, and their semantics.

use spirv_kit_grammar::{Decoration, ExecutionModel as Stage, StorageClass as Class};

use super::Connector;
use crate::error::Result;
use crate::transform::interface;
use crate::transform::records::{self, Convention};
use crate::tree::{Base, Decorations, Member, Number, Program, Ty, Var, numbered};

pub(super) type Field = records::Field<()>;
pub(super) type Record = records::Record<Signature>;

/// What a structure's members are matched with.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Signature {
    /// The input layout.
    Attributes,
    /// Another stage.
    Varyings,
    /// The render targets.
    Colors,
}

impl Convention for Signature {
    type Notes = ();

    fn splits(&self, _: &Program<'_>, _: Ty) -> bool {
        true
    }

    /// A semantic can be used only once.
    fn joins_components(&self) -> bool {
        true
    }

    fn member(&self, program: &mut Program<'_>, field: &Field) -> Member {
        Member { name: program.texts.intern(&field.name), ty: field.ty, decorations: field.decorations.clone() }
    }
}

impl Connector<'_, '_, '_> {
    /// The type that a variable has for one vertex.
    pub(super) fn type_per_vertex(&mut self, var: Var) -> Ty {
        records::Piece::whole(self.program, var).ty
    }

    pub(super) fn signature(&self, class: Class) -> Signature {
        match (self.program.entry.stage, class) {
            (Stage::Vertex, Class::Input) => Signature::Attributes,
            (Stage::Fragment, Class::Output) => Signature::Colors,
            _ => Signature::Varyings,
        }
    }

    /// The fields with locations in their order, and then the built-ins in theirs.
    pub(super) fn fields(&mut self, class: Class) -> Result<Vec<Field>> {
        let signature = self.signature(class);
        let (mut built_ins, own): (Vec<Var>, Vec<Var>) =
            self.globals(class).into_iter().partition(|&var| self.program[var].decorations.built_in().is_some());
        let wholes = own.iter().map(|&var| Field::whole(self.program, var)).collect();
        let mut fields = records::arrange(self.program, &signature, wholes)?;
        records::fill_locations(&mut fields);
        fields.sort_by_key(Field::order);
        for field in &mut fields {
            let piece = &field.pieces[0];
            self.program.blame(self.program[piece.var].id);
            if piece.is_arrayed && self.program.entry.stage == Stage::Fragment {
                self.hlsl.target.need(self.program, 61, "attributes of single vertices")?;
                field.decorations.set(Decoration::Flat, 0);
            }
            self.check_interpolation(&mut field.decorations, field.ty, piece.var)?;
            field.attribute = Some(self.semantic(signature, field));
            if signature == Signature::Colors && self.hlsl.target.is_legacy() {
                field.ty = self.program.intern(Number::FLOAT.with_components(4));
            }
        }
        built_ins.sort_by_key(|&var| self.program[var].decorations.get(Decoration::BuiltIn));
        for var in built_ins {
            self.program.blame(self.program[var].id);
            self.built_in(&mut fields, var)?;
        }
        Ok(fields)
    }

    fn semantic(&mut self, signature: Signature, field: &Field) -> String {
        let location = field.location().unwrap_or(0);
        let target = location.saturating_add(field.decorations.get(Decoration::Index).unwrap_or(0));
        let is_legacy = self.hlsl.target.is_legacy();
        match signature {
            Signature::Colors if is_legacy => numbered("COLOR", target, ""),
            Signature::Colors => numbered("SV_Target", target, ""),
            // Direct3D 9 has a fixed list of names.
            Signature::Attributes if !is_legacy && let Some(column) = self.column(field) => {
                let before = column.saturating_mul(interface::locations(self.program, field.ty));
                format!("TEXCOORD{}_{column}", location.saturating_sub(before))
            }
            _ => numbered("TEXCOORD", location, ""),
        }
    }

    /// Which column of a matrix a field is.
    fn column(&mut self, field: &Field) -> Option<u32> {
        let piece = &field.pieces[0];
        let (&last, outer) = piece.path.split_last()?;
        let parent = outer.iter().fold(self.program[piece.var].ty, |ty, &index| self.program.part_type(ty, index));
        self.program.as_number(parent).map(|_| last)
    }

    pub(super) fn declare(&mut self, name: &str, class: Class, mut fields: Vec<Field>) -> Record {
        let semantics = fields.iter_mut().map(|field| field.attribute.take().unwrap_or_default()).collect();
        let signature = self.signature(class);
        let record = Record::declare(self.program, &signature, name, fields);
        self.hlsl.semantics.extend(self.program.as_struct(record.ty).map(|handle| (handle, semantics)));
        record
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
