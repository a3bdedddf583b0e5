//! The structures that vertex and fragment functions take and return.

use smallvec::SmallVec;
use spirv_kit_grammar::{BuiltIn, Decoration, StorageClass};

use super::Connector;
use crate::error::Result;
use crate::msl::built_ins;
use crate::msl::metal::add_global;
use crate::msl::records::{self, Field, Purpose, Record, Role};
use crate::tree::{Expr, Number, Stmt, Var};

impl Connector<'_, '_, '_> {
    pub(super) fn fields_with_built_ins(&mut self, variables: &[Var], role: Role) -> Result<Vec<Field>> {
        let (built_ins, others): (SmallVec<[Var; 8]>, SmallVec<[Var; 8]>) =
            variables.iter().copied().partition(|&var| self.built_in_of(var).is_some());
        let mut fields = records::fields_of(self.program, &others, role)?;
        for var in built_ins {
            built_ins::add_fields(self.program, self.metal, var, &mut fields)?;
        }
        Ok(fields)
    }

    pub(super) fn stage_in(&mut self, inputs: &[Var], fields: Vec<Field>, role: Role) -> Result<()> {
        self.make_private(inputs);
        if fields.is_empty() {
            return Ok(());
        }
        let mut record = Record::new(self.program, self.metal, Purpose::In, fields, role)?;
        let holder = self.stage_in_parameter("in", &record);
        self.redirect(&mut record, holder);
        self.interpolate(&record, holder)?;
        record.unpack(self.program, holder, None)
    }

    pub(super) fn stage_in_parameter(&mut self, name: &str, record: &Record) -> Expr {
        let holder = self.parameter(name, record.ty, StorageClass::Input, "stage_in");
        self.metal.received.rotate_right(1);
        holder
    }

    /// Metal insists on a position.
    pub(super) fn ensure_position(&mut self, fields: &mut Vec<Field>) {
        if !fields.iter().any(|field| field.decorations.built_in() == Some(BuiltIn::Position)) {
            let ty = self.program.intern(Number::FLOAT.with_components(4));
            let attribute = Some("position".into());
            let decorations = [(Decoration::BuiltIn, BuiltIn::Position.0)].into_iter().collect();
            fields.push(Field { name: "gl_Position".into(), ty, attribute, decorations, ..Field::default() });
        }
    }

    /// Gathers the outputs in a structure. One that is not returned still shows the host what they are.
    pub(super) fn result(&mut self, outputs: &[Var], fields: Vec<Field>, role: Role, is_returned: bool) -> Result<()> {
        self.make_private(outputs);
        if fields.is_empty() {
            return Ok(());
        }
        let mut record = Record::new(self.program, self.metal, Purpose::Out, fields, role)?;
        let out = add_global(self.program, "out", record.ty, StorageClass::Private);
        let holder = self.program.place(out);
        self.redirect(&mut record, holder);
        for var in record.pieces().map(|(.., piece)| piece.var).chain([out]) {
            self.program[var].initializer = Some(self.program.zero(self.program[var].ty));
        }
        if !is_returned {
            self.program.kept.push(out);
            return Ok(());
        }
        let entry = self.program.entry.function;
        self.program[entry].result = record.ty;
        self.at_end(|program| {
            record.pack(program, holder, None)?;
            let result = program.load(holder);
            program.emit(Stmt::Return(Some(result)));
            Ok(())
        })
    }
}
