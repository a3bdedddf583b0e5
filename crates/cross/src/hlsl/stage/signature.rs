//! The signatures of a stage: the members of the structures that enter and leave it, and their semantics.
//!
//! From model 4.0 on, two stages match only if each semantic is in the same register in both, and compilers hand out
//! registers in order and pack narrow vectors together. So between stages the position comes first, and then a whole
//! register for every location up to the last, whether the stage declares it or not.

use spirv_kit_grammar::{BuiltIn, Decoration, ExecutionModel as Stage, Op, StorageClass as Class};

use super::{Connector, arrays};
use crate::error::Result;
use crate::hlsl::ShaderModel;
use crate::transform::interface;
use crate::transform::records::{self, Convention};
use crate::tree::{Base, Decorations, Member, Number, Program, Ty, Var, numbered};

pub(super) type Field = records::Field<Notes>;
pub(super) type Record = records::Record<Signature>;

const FLOAT4: Number = Number::FLOAT.with_components(4);

/// The built-ins after the locations that one stage hands to the next. FXC wants those that Direct3D generates last.
const HANDED_ON: [BuiltIn; 5] =
    [BuiltIn::ClipDistance, BuiltIn::CullDistance, BuiltIn::Layer, BuiltIn::ViewportIndex, BuiltIn::PrimitiveId];

#[derive(Clone, Copy, Default)]
pub(super) struct Notes {
    /// Whether nothing reads the components that only pad the field, so that they may repeat its last one.
    pub(super) may_repeat: bool,
    /// Whether the field is an array, and each piece is one of its elements.
    pub(super) has_piece_per_element: bool,
}

/// What a structure's members are matched with.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Role {
    /// The input layout.
    Attributes,
    /// Another stage.
    Varyings,
    /// The same, for a mesh shader, which writes the members in place and so needs its arrays and matrices whole.
    MeshOutputs,
    /// The render targets.
    Colors,
}

pub(super) struct Signature {
    pub(super) role: Role,
    /// Whether every field has to be a scalar or vector.
    pub(super) only_vectors: bool,
}

impl Convention for Signature {
    type Notes = Notes;

    fn splits(&self, program: &Program<'_>, ty: Ty) -> bool {
        let Some(number) = program.as_number(program.innermost(ty)) else { return true };
        match self.role {
            Role::MeshOutputs => false,
            _ if self.only_vectors || number.bits != 32 => true,
            Role::Attributes | Role::Colors => number.is_matrix(),
            Role::Varyings => number.components < 4,
        }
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
    fn role(&self, class: Class) -> Role {
        match (self.program.entry.stage, class) {
            (Stage::Vertex, Class::Input) => Role::Attributes,
            (Stage::Fragment, Class::Output) => Role::Colors,
            (Stage::MeshEXT, Class::Output) => Role::MeshOutputs,
            _ => Role::Varyings,
        }
    }

    /// The fields of all the inputs or all the outputs, in the order in which they are declared.
    pub(super) fn fields(&mut self, class: Class) -> Result<Vec<Field>> {
        self.fields_of(class, self.globals(class))
    }

    /// Whether the signature is between a hull and a domain shader. It is all vectors, so that one can be fitted to the other.
    fn is_within_tessellation(&self, class: Class) -> bool {
        matches!(
            (self.program.entry.stage, class),
            (Stage::TessellationControl, Class::Output) | (Stage::TessellationEvaluation, Class::Input)
        )
    }

    pub(super) fn fields_of(&mut self, class: Class, variables: Vec<Var>) -> Result<Vec<Field>> {
        let role = self.role(class);
        let is_within_tessellation = self.is_within_tessellation(class);
        let mut own = variables;
        let mut built_ins =
            Vec::from_iter(own.extract_if(.., |var| self.program[*var].decorations.built_in().is_some()));
        built_ins.sort_by_key(|&var| {
            let built_in = self.program[var].decorations.built_in();
            (HANDED_ON.iter().position(|&it| Some(it) == built_in).unwrap_or(HANDED_ON.len()), built_in.map(|it| it.0))
        });
        let has_any = |wanted: &[BuiltIn]| {
            built_ins.iter().any(|&var| self.program[var].decorations.built_in().is_some_and(|it| wanted.contains(&it)))
        };
        let hands_on_built_ins = has_any(&HANDED_ON);
        let is_legacy = self.hlsl.target.is_legacy();
        let is_fragment = self.program.entry.stage == Stage::Fragment;

        let mut fields = self.located_fields(class, &own)?;
        let is_padded = self.pads(&own);
        match role {
            Role::Varyings if is_legacy => self.count_legacy_registers(&fields)?,
            // Nothing can be packed beside the last field, and an input may be narrower than its output.
            Role::Varyings if is_padded => {
                self.line_up(&mut fields, hands_on_built_ins || class == Class::Output || is_within_tessellation)
            }
            Role::Colors => self.count_colors(&mut fields)?,
            _ => {}
        }
        if role == Role::Varyings && !self.evaluates_inputs(class, &own) && !is_within_tessellation {
            arrays::join(self.program, &mut fields);
        }
        let needs_position = match role {
            Role::Varyings if is_legacy => !is_fragment,
            Role::Varyings if !is_padded => false,
            // DXC wants a position that is declared to be written.
            Role::Varyings if class == Class::Output && self.emits_nothing() => false,
            Role::Varyings => !fields.is_empty() || hands_on_built_ins || self.program.entry.stage == Stage::Geometry,
            _ => false,
        };
        let mut position = Vec::new();
        let mut others = Vec::new();
        for var in built_ins {
            self.program.blame(self.program[var].id);
            let is_position =
                matches!(self.program[var].decorations.built_in(), Some(BuiltIn::Position | BuiltIn::FragCoord));
            self.built_in(if is_position { &mut position } else { &mut others }, var)?;
        }
        if role == Role::Varyings && is_padded && !is_legacy {
            self.match_built_ins(class, &mut fields, &mut others);
        }
        let place_of_position = if is_padded { 0 } else { fields.len() };
        fields.append(&mut others);
        if needs_position && position.is_empty() {
            position.push(self.unused_position());
        }
        for field in position.into_iter().rev() {
            fields.insert(place_of_position, field);
        }
        Ok(fields)
    }

    /// Whether a signature with these variables gives each location a register. Padding has no semantic of the source's.
    pub(super) fn pads(&self, variables: &[Var]) -> bool {
        !self.hlsl.options.unpadded_signatures && !self.semantics.has_any_of(self.program, variables)
    }

    /// Whether inputs are handed to functions that evaluate them, which take only a vector that is a whole member.
    fn evaluates_inputs(&self, class: Class, variables: &[Var]) -> bool {
        let is_per_corner = |&var: &Var| interface::is_arrayed(self.program, var);
        (self.program.entry.stage, class) == (Stage::Fragment, Class::Input)
            && (self.has_interpolation_functions() || variables.iter().any(is_per_corner))
    }

    fn emits_nothing(&self) -> bool {
        self.program.entry.stage == Stage::Geometry
            && !self.program.has_op(|op| matches!(op, Op::EmitVertex | Op::EmitStreamVertex))
    }

    /// A vertex has 11 outputs beside its position, and a fragment 10 inputs that it reads.
    fn count_legacy_registers(&self, fields: &[Field]) -> Result<()> {
        let is_fragment = self.program.entry.stage == Stage::Fragment;
        let limit = if is_fragment { 10 } else { 11 };
        let registers = |field: &Field| interface::locations(self.program, field.ty);
        if fields.iter().map(registers).sum::<u32>() <= limit {
            return Ok(());
        }
        let named = self.program.named_variables();
        let counts = |field: &&Field| !is_fragment || field.pieces.iter().any(|piece| named[piece.var.index()]);
        if fields.iter().filter(counts).map(registers).sum::<u32>() > limit {
            self.hlsl.target.need(self.program, ShaderModel::V4_0, "this many values between stages")?;
        }
        Ok(())
    }

    pub(super) fn unused_position(&mut self) -> Field {
        let semantic = if self.hlsl.target.is_legacy() { "POSITION" } else { "SV_Position" };
        Field { decorations: self.position_sampling(), ..self.filler("unused_position".into(), semantic.into()) }
    }

    pub(super) fn filler(&mut self, name: String, semantic: String) -> Field {
        Field { name, ty: self.program.intern(FLOAT4), attribute: Some(semantic), ..Field::default() }
    }

    /// The fields of variables that are not built in, in the order of their locations.
    pub(super) fn located_fields(&mut self, class: Class, variables: &[Var]) -> Result<Vec<Field>> {
        if variables.is_empty() {
            return Ok(Vec::new());
        }
        let role = self.role(class);
        let is_fragment = self.program.entry.stage == Stage::Fragment;
        let has_component = |decorations: &Decorations| decorations.get(Decoration::Component) > Some(0);
        let needs_vectors = |&var: &Var| {
            let members = self.program.members(self.program.innermost(self.program[var].ty));
            has_component(&self.program[var].decorations)
                || members.iter().any(|member| has_component(&member.decorations))
        };
        let only_vectors = variables.iter().any(needs_vectors)
            || role == Role::Colors && self.hlsl.target.is_legacy()
            || self.is_within_tessellation(class)
            || self.evaluates_inputs(class, variables);

        let mut wholes = Vec::from_iter(variables.iter().map(|&var| Field::whole(self.program, var)));
        self.number_unlocated(&mut wholes);
        let mut fields = records::arrange(self.program, &Signature { role, only_vectors }, wholes)?;
        fields.sort_by_key(Field::order);
        for field in &mut fields {
            let piece = &field.pieces[0];
            self.program.blame(self.program[piece.var].id);
            if piece.is_arrayed && is_fragment {
                self.hlsl.target.need(self.program, ShaderModel::V6_1, "attributes of single vertices")?;
                field.decorations.set(Decoration::Flat, 0);
            }
            self.check_field(role, field)?;
        }
        self.semantics.assign(self.program, self.hlsl, role, &mut fields)?;
        Ok(fields)
    }

    /// OpenGL lets variables go without locations. They follow those that have one.
    fn number_unlocated(&self, wholes: &mut [Field]) {
        if wholes.iter().all(|whole| whole.location().is_some()) {
            return;
        }
        let end = |field: &Field| Some(field.location()?.saturating_add(interface::locations(self.program, field.ty)));
        let mut next = wholes.iter().filter_map(end).max().unwrap_or(0);
        for whole in wholes.iter_mut().filter(|whole| whole.location().is_none()) {
            whole.decorations.set(Decoration::Location, next);
            next = end(whole).unwrap_or(next);
        }
    }

    /// Refuses what the model cannot pass, and leaves the type and the decorations that the member is declared with.
    fn check_field(&mut self, role: Role, field: &mut Field) -> Result<()> {
        let target = &self.hlsl.target;
        let number = self.program.as_number(self.program.innermost(field.ty)).unwrap_or(Number::FLOAT);
        if number.bits == 64 {
            return Err(self.program.unsupported("HLSL has no inputs or outputs of 64 bits"));
        }
        if target.widens(number) && !number.is_matrix() && role != Role::MeshOutputs {
            let wide = self.program.intern(Number { bits: 32, ..number });
            field.ty = self.program.with_innermost(field.ty, wide);
        }
        let end = field.location().unwrap_or(0).saturating_add(interface::locations(self.program, field.ty));
        if role != Role::Colors {
            // Between stages, the position takes one of the 16 or 32 registers.
            let registers = end.saturating_add((role != Role::Attributes && !target.is_legacy()).into());
            if registers > 32 {
                return Err(self.program.unsupported("Direct3D has 32 registers for a stage's inputs or outputs"));
            }
            if registers > 16 {
                target.need(self.program, ShaderModel::V4_1, "inputs or outputs past the sixteenth register")?;
            }
        }

        let decorations = &mut field.decorations;
        if number.is_matrix() {
            // As `row_major` it takes a register for each of the module's columns.
            decorations.set(Decoration::MatrixStride, 0);
            decorations.remove(Decoration::RowMajor);
        }
        if decorations.has(Decoration::PerPrimitiveEXT) {
            decorations.set(Decoration::Flat, 0);
        }
        if decorations.has(Decoration::Sample) {
            target.need(self.program, ShaderModel::V4_1, "interpolation at samples")?;
        }
        let is_interpolated = role == Role::Varyings && number.base == Base::Float;
        if is_interpolated && (decorations.has(Decoration::Flat) || decorations.has(Decoration::NoPerspective)) {
            target.need(self.program, ShaderModel::V4_0, "flat interpolation, or that without perspective")?;
        } else if target.is_legacy() && decorations.has(Decoration::Flat) {
            if role == Role::Varyings {
                target.need_exactly(self.program, "flat integers")?;
            }
            decorations.remove(Decoration::Flat);
        }
        Ok(())
    }

    /// Puts each location in a register of its own, the same one in every stage.
    pub(super) fn line_up(&mut self, fields: &mut Vec<Field>, widens_last: bool) {
        let count = fields.len();
        if count == 0 {
            return;
        }
        let ends_with_array =
            matches!(&fields[..], [.., before, last] if arrays::are_of_one_owner(self.program, before, last));
        let mut next = 0;
        let room = Vec::with_capacity(count + 2);
        for (index, mut field) in std::mem::replace(fields, room).into_iter().enumerate() {
            let location = field.location().unwrap_or(next);
            for unused in next..location {
                fields.push(self.filler(numbered("unused_", unused, ""), numbered("TEXCOORD", unused, "")));
            }
            next = next.max(location + interface::locations(self.program, field.ty));
            if widens_last || ends_with_array || index + 1 < count {
                let number = self.program.as_number(self.program.innermost(field.ty)).unwrap_or(FLOAT4);
                let wide = self.program.intern(Number { components: 4, ..number });
                field.ty = self.program.with_innermost(field.ty, wide);
                field.notes.may_repeat = records::as_vector(self.program, field.ty).is_some();
            }
            fields.push(field);
        }
    }

    /// Notes how many render targets there are. Direct3D 9 wants all of each written, from the first on.
    fn count_colors(&mut self, fields: &mut Vec<Field>) -> Result<()> {
        let end = |field: &Field| render_target(field).saturating_add(interface::locations(self.program, field.ty));
        let count = fields.iter().map(end).max().unwrap_or(0);
        self.hlsl.render_targets = count;
        if count > 8 {
            return Err(self.program.unsupported("Direct3D has 8 render targets"));
        }
        if !self.hlsl.target.is_legacy() {
            return Ok(());
        }
        if count > 4 {
            self.hlsl.target.need(self.program, ShaderModel::V4_0, "more than 4 render targets")?;
        }
        for field in fields.iter_mut() {
            if self.program.as_number(field.ty).is_some_and(Number::is_integer) {
                self.hlsl.target.need_exactly(self.program, "render targets of integers")?;
            }
            field.ty = self.program.intern(FLOAT4);
        }
        for unused in 0..count.max(1) {
            if fields.iter().all(|field| field.pieces.is_empty() || render_target(field) != unused) {
                fields.push(self.filler(numbered("unused_", unused, ""), numbered("COLOR", unused, "")));
            }
        }
        Ok(())
    }

    pub(super) fn declare(&mut self, name: &str, class: Class, mut fields: Vec<Field>) -> Record {
        let semantics = fields.iter_mut().map(|field| field.attribute.take().unwrap_or_default()).collect();
        let signature = Signature { role: self.role(class), only_vectors: false };
        let record = Record::declare(self.program, &signature, name, fields);
        self.hlsl.semantics.extend(self.program.as_struct(record.ty).map(|handle| (handle, semantics)));
        record
    }
}

/// The second source for blending is the second target.
pub(super) fn render_target(field: &Field) -> u32 {
    field.location().unwrap_or(0).saturating_add(field.decorations.get(Decoration::Index).unwrap_or(0))
}
