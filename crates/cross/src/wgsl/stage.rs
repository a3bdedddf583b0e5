//! Turns inputs into parameters of the entry point, and outputs into its result.
//!
//! An input that WGSL can declare as it is becomes a parameter itself, so that the uniformity analysis sees what it
//! is. Any other input, and every output, becomes a private variable that the entry point copies.

use spirv_kit_grammar::{BuiltIn, Decoration, ExecutionMode, ExecutionModel, StorageClass};

use super::extensions::Extensions;
use super::{Wgsl, WgslVarying, built_ins, constants, keywords, print};
use crate::ErrorKind;
use crate::collections::HashSet;
use crate::error::Result;
use crate::transform::names::Owner;
use crate::transform::records::{self, Convention, Record};
use crate::transform::{interface, retype};
use crate::tree::{Args, Base, Expr, Kind, Member, Number, Program, Stmt, Storage, Ty, Var};

type Field = records::Field<()>;

const MAX_CLIP_DISTANCES: u32 = 8;
const PRIVATE: Storage = Storage::Global(StorageClass::Private);

/// A location holds one scalar or vector.
struct Locations;

impl Convention for Locations {
    type Notes = ();

    fn splits(&self, _: &Program<'_>, _: Ty) -> bool {
        true
    }

    fn joins_components(&self) -> bool {
        true
    }

    fn member(&self, program: &mut Program<'_>, field: &Field) -> Member {
        Member { name: program.texts.intern(&field.name), ty: field.ty, ..Member::default() }
    }
}

/// Refuses the stages and modes that WebGPU lacks, and drops the initializers that say what WGSL does anyway.
pub(super) fn check(program: &mut Program<'_>) -> Result<()> {
    use ExecutionMode as Mode;
    program.origin = Some(program.entry.origin);
    let stage = program.entry.stage;
    if !matches!(stage, ExecutionModel::Vertex | ExecutionModel::Fragment | ExecutionModel::GLCompute) {
        return Err(program.unsupported(format_args!("WebGPU has no {stage} stage")));
    }
    if stage == ExecutionModel::GLCompute && program.entry.workgroup_size.is_none() {
        return Err(program.error(ErrorKind::Invalid, "the compute stage has no workgroup size"));
    }
    if stage != ExecutionModel::GLCompute {
        program.entry.workgroup_size = None;
    }
    let mut sizes =
        program.entry.workgroup_size.into_iter().flatten().filter_map(|size| constants::values(program, size));
    if sizes.any(|size| !size.iter().all(|count| (1.0..=i32::MAX.into()).contains(count))) {
        return Err(program.unsupported("each size of a workgroup in WGSL is a positive 32-bit integer"));
    }
    // These hold in WebGPU, are hints, or are looked at once it is known what the stage writes.
    let is_met = |mode| {
        // Only operations on subgroups can tell where invocations meet again.
        if matches!(mode, Mode::MaximallyReconvergesKHR | Mode::SubgroupUniformControlFlowKHR) {
            return !program.has_op(super::lower::is_of_subgroup);
        }
        matches!(
            mode,
            Mode::OriginUpperLeft
                | Mode::LocalSize
                | Mode::LocalSizeId
                | Mode::DepthReplacing
                | Mode::DepthGreater
                | Mode::DepthLess
                | Mode::DepthUnchanged
                | Mode::EarlyFragmentTests
                | Mode::FPFastMathDefault
        )
    };
    if let Some(&(mode, _)) = program.entry.modes.iter().find(|&&(mode, _)| !is_met(mode)) {
        return Err(program.unsupported(format_args!("WGSL has no execution mode {mode}")));
    }
    for position in 0..program.globals.len() {
        let var = program.globals[position];
        if program[var].class().is_some() && program[var].initializer.is_some_and(|value| is_zero(program, value)) {
            program[var].initializer = None;
        }
    }
    Ok(())
}

fn is_zero(program: &Program<'_>, value: Expr) -> bool {
    match program[value].kind {
        Kind::Zero => true,
        Kind::Construct => program.args(value).iter().all(|&part| program.as_literal(part) == Some(0)),
        _ => program.as_literal(value) == Some(0),
    }
}

pub(super) fn connect(program: &mut Program<'_>, wgsl: &mut Wgsl<'_>) -> Result<()> {
    let entry = program.entry.function;
    let name =
        crate::lift::entry_name(program, &wgsl.options.common, |name| keywords::is_reserved(name, Owner::Global));
    // A name of the host's choice may be that of a function that the text calls, so it is only a wish.
    program[entry].fixed_name = name == "main";
    program[entry].name = if name == "main" { program.texts.reserve(&name) } else { program.texts.intern(&name) };

    wgsl.is_named = program.named_variables();
    let (inputs, outputs) = sort_variables(program, wgsl)?;
    let inputs = fields(program, wgsl, &inputs, StorageClass::Input)?;
    let outputs = fields(program, wgsl, &outputs, StorageClass::Output)?;
    wgsl.inputs = describe(program, &inputs);
    wgsl.outputs = describe(program, &outputs);
    program.current = Some(entry);
    if !outputs.is_empty() {
        give_outputs(program, wgsl, outputs)?;
    }
    // After the outputs, which may move the body to a function that does not have the entry point's parameters.
    program.prepend_to_entry(|program| inputs.into_iter().try_for_each(|field| receive(program, wgsl, field)))?;
    program.current = None;
    Ok(())
}

/// The inputs and the outputs that the text declares. The others are dropped, or stay within the stage.
fn sort_variables(program: &mut Program<'_>, wgsl: &Wgsl<'_>) -> Result<(Vec<Var>, Vec<Var>)> {
    let mut inputs = Vec::new();
    let mut outputs = Vec::new();
    for var in program.globals.clone() {
        let Some(class @ (StorageClass::Input | StorageClass::Output)) = program[var].class() else { continue };
        program.blame(program[var].id);
        let built_in = program[var].decorations.built_in();
        // The next stage, or a color target, may need a location that this stage does not write.
        let is_kept = class == StorageClass::Output
            && built_in.is_none()
            && program.entry.stage != ExecutionModel::GLCompute
            && !wgsl.options.common.remove_unused_variables;
        if !wgsl.is_named[var.index()] && !is_kept {
            program[var].storage = PRIVATE;
            program[var].decorations.remove(Decoration::BuiltIn);
        } else if let Some(built_in @ (BuiltIn::PointSize | BuiltIn::PointCoord)) = built_in {
            keep_within_stage(program, wgsl, var, built_in)?;
        } else if class == StorageClass::Input {
            inputs.push(var);
        } else {
            outputs.push(var);
        }
    }
    // WGSL demands a position. Without one, nothing is drawn.
    let is_position = |&var: &Var| program[var].decorations.built_in() == Some(BuiltIn::Position);
    if program.entry.stage == ExecutionModel::Vertex && !outputs.iter().any(is_position) {
        let ty = program.intern(Number::FLOAT.with_components(4));
        let position = program.add_global("gl_Position", ty, Storage::Global(StorageClass::Output));
        program[position].decorations.set(Decoration::BuiltIn, BuiltIn::Position.0);
        outputs.push(position);
    }
    Ok((inputs, outputs))
}

/// WebGPU's points are one pixel wide.
fn keep_within_stage(program: &mut Program<'_>, wgsl: &Wgsl<'_>, var: Var, built_in: BuiltIn) -> Result<()> {
    let one = u64::from(1_f32.to_bits());
    let stores_other_size = |stmt: &Stmt| matches!(*stmt, Stmt::Store { place, value } if program.root(place) == Some(var) && program.as_literal(value) != Some(one));
    if !wgsl.options.point_size_compat && (built_in == BuiltIn::PointCoord || program.has_statement(stores_other_size))
    {
        return Err(program.unsupported(format_args!(
            "WebGPU's points are one pixel wide, so it has no {built_in}; --wgsl-point-size-compat does without it"
        )));
    }
    if built_in == BuiltIn::PointCoord {
        program[var].initializer = program.as_number(program[var].ty).map(|number| program.float(number, 0.5));
    }
    name_built_in(program, var, built_in);
    program[var].storage = PRIVATE;
    Ok(())
}

fn name_built_in(program: &mut Program<'_>, var: Var, built_in: BuiltIn) {
    if program[var].name.is_empty() {
        program[var].name = program.texts.intern(&interface::built_in_name(built_in));
    }
}

/// The fields for some variables, each with its attributes.
fn fields(
    program: &mut Program<'_>,
    wgsl: &mut Wgsl<'_>,
    variables: &[Var],
    class: StorageClass,
) -> Result<Vec<Field>> {
    let (built_ins, others): (Vec<Var>, _) =
        variables.iter().partition(|&&var| program[var].decorations.has(Decoration::BuiltIn));
    let wholes = others.into_iter().map(|var| Field::whole(program, var)).collect();
    let mut fields = records::arrange(program, &Locations, wholes)?;
    records::fill_locations(&mut fields);
    fields.sort_by_key(Field::order);
    let is_blended = class == StorageClass::Output && blends_two_sources(program, &fields)?;
    wgsl.extensions.set(Extensions::DUAL_SOURCE_BLENDING, is_blended);
    for field in &mut fields {
        program.blame(program[field.pieces[0].var].id);
        field.attribute = Some(location_attributes(program, field, class, is_blended)?);
    }
    let mut seen = HashSet::default();
    for var in built_ins {
        let field = built_in_field(program, wgsl, var, class)?;
        if !seen.insert(field.decorations.built_in()) {
            return Err(program.error(ErrorKind::Invalid, "the entry point has two variables for one built-in"));
        }
        fields.push(field);
    }
    Ok(fields)
}

fn blends_two_sources(program: &mut Program<'_>, fields: &[Field]) -> Result<bool> {
    let is_second = |field: &Field| field.decorations.get(Decoration::Index) == Some(1);
    let Some(second) = fields.iter().find(|field| is_second(field)) else { return Ok(false) };
    program.blame(program[second.pieces[0].var].id);
    match fields {
        [first, _] if !is_second(first) && first.ty == second.ty && second.location() == Some(0) => Ok(true),
        _ => {
            Err(program
                .unsupported("dual-source blending in WGSL needs just two outputs, of one type and at location 0"))
        }
    }
}

fn location_attributes(program: &Program<'_>, field: &Field, class: StorageClass, is_blended: bool) -> Result<String> {
    let has = |decoration| field.decorations.has(decoration);
    let stage = program.entry.stage;
    let number = program.as_number(field.ty).filter(|number| number.base != Base::Bool);
    let Some(number) = number.filter(|_| stage != ExecutionModel::GLCompute) else {
        return Err(
            program.unsupported("in WGSL only numbers have locations, and only in the vertex and fragment stages")
        );
    };
    if has(Decoration::PerVertexKHR) || has(Decoration::ExplicitInterpAMD) {
        return Err(program.unsupported("WGSL cannot read the values at a primitive's vertices"));
    }
    let mut text = crate::tree::numbered("@location(", field.location().unwrap_or(0), ")");
    if is_blended {
        text +=
            &crate::tree::numbered(" @blend_src(", field.decorations.get(Decoration::Index).unwrap_or(0).min(1), ")");
    }
    let is_between_stages = (stage == ExecutionModel::Vertex) == (class == StorageClass::Output);
    let kind = if has(Decoration::NoPerspective) { "linear" } else { "perspective" };
    match () {
        () if !is_between_stages => {}
        () if has(Decoration::Flat) || number.is_integer() => text += " @interpolate(flat)",
        () if has(Decoration::Sample) => text.extend([" @interpolate(", kind, ", sample)"]),
        () if has(Decoration::Centroid) => text.extend([" @interpolate(", kind, ", centroid)"]),
        () if has(Decoration::NoPerspective) => text += " @interpolate(linear)",
        () => {}
    }
    Ok(text)
}

fn built_in_field(program: &mut Program<'_>, wgsl: &mut Wgsl<'_>, var: Var, class: StorageClass) -> Result<Field> {
    let built_in = program[var].decorations.built_in().unwrap_or(BuiltIn::Position);
    let stage = program.entry.stage;
    program.blame(program[var].id);
    let Some(row) = built_ins::find(built_in, stage, class) else {
        return Err(program.unsupported(format_args!("WGSL has no built-in {built_in} in the {stage} stage")));
    };
    wgsl.extensions |= row.needs;
    name_built_in(program, var, built_in);
    let declared = program.as_number(program[var].ty);
    if declared.is_some_and(|declared| declared.base == Base::Int && declared.with_base(Base::Uint) == row.number) {
        retype::components(program, &[(var, Number::UINT)])?;
    }
    let mut field = Field::whole(program, var);
    let invariance =
        if built_in == BuiltIn::Position && field.decorations.has(Decoration::Invariant) { " @invariant" } else { "" };
    field.attribute = Some(["@builtin(", row.name, ")", invariance].concat());
    match built_in {
        BuiltIn::ClipDistance if program.part_count(field.ty).is_none_or(|count| count > MAX_CLIP_DISTANCES) => {
            return Err(program.unsupported(format_args!("WGSL has at most {MAX_CLIP_DISTANCES} clip distances")));
        }
        BuiltIn::ClipDistance => return Ok(field),
        // The first word has more samples than WebGPU does.
        BuiltIn::SampleMask if program.is_aggregate(field.ty) => field.pieces[0] = field.pieces[0].part(program, 0),
        _ => {}
    }
    field.ty = program.intern(row.number);
    Ok(field)
}

fn describe(program: &Program<'_>, fields: &[Field]) -> Vec<WgslVarying> {
    let varying = |field: &Field| {
        let location = field.location().filter(|_| !field.decorations.has(Decoration::BuiltIn))?;
        Some(WgslVarying { location, ty: print::vector_name(program.as_number(field.ty)?)? })
    };
    fields.iter().filter_map(varying).collect()
}

/// Adds the parameter for an input, and emits the copies from it.
fn receive(program: &mut Program<'_>, wgsl: &mut Wgsl<'_>, field: Field) -> Result<()> {
    let parameter = match &field.pieces[..] {
        [piece] if piece.path.is_empty() && program[piece.var].ty == field.ty => piece.var,
        pieces => {
            let parameter = program.add_variable(field.ty, Storage::Parameter);
            program[parameter].name = program.texts.intern(&field.name);
            let value = program.read(parameter);
            for piece in pieces {
                program[piece.var].storage = PRIVATE;
                piece.receive(program, value, None)?;
            }
            parameter
        }
    };
    let entry = program.entry.function;
    program[entry].parameters.push(parameter);
    wgsl.parameters.insert(parameter, field.attribute.unwrap_or_default());
    Ok(())
}

/// The parameter that is a built-in input. It is added if the module does not read that.
pub(super) fn built_in_parameter(program: &mut Program<'_>, wgsl: &mut Wgsl<'_>, built_in: BuiltIn) -> Result<Var> {
    let row = built_ins::find(built_in, program.entry.stage, StorageClass::Input);
    let row = row.ok_or_else(|| program.unsupported(format_args!("the stage has no built-in {built_in}")))?;
    let var = interface::built_in_input(program, built_in, row.number);
    if !wgsl.parameters.contains_key(&var) {
        let origin = program.origin;
        let field = built_in_field(program, wgsl, var, StorageClass::Input)?;
        receive(program, wgsl, field)?;
        program.origin = origin;
    }
    Ok(var)
}

/// Makes the entry point return a structure of the outputs.
fn give_outputs(program: &mut Program<'_>, wgsl: &mut Wgsl<'_>, fields: Vec<Field>) -> Result<()> {
    let is_vertex = program.entry.stage == ExecutionModel::Vertex;
    let record =
        Record::declare(program, &Locations, if is_vertex { "VertexOutput" } else { "FragmentOutput" }, fields);
    let handle = program.as_struct(record.ty).unwrap_or_default();
    let mut values = Args::new();
    for (field, index) in record.fields.iter().zip(0..) {
        wgsl.members.insert((handle, index), field.attribute.clone().unwrap_or_default());
        values.push(gather(program, field));
    }
    let entry = program.entry.function;
    let body = std::mem::take(&mut program[entry].body);
    let mut body = program.falling_through(body);
    body.push(Stmt::Return(Some(program.construct(record.ty, &values))));
    program[entry].body = body;
    program[entry].result = record.ty;
    Ok(())
}

/// The value of an output's field. Components that no variable has are zero.
fn gather(program: &mut Program<'_>, field: &Field) -> Expr {
    let mut values = Args::new();
    for piece in &field.pieces {
        program[piece.var].storage = PRIVATE;
        let whole = program.place(piece.var);
        let place = piece.place_in(program, whole, None);
        values.push(program.load(place));
    }
    let Some(number) = program.as_number(field.ty) else { return values[0] };
    if values.len() == 1 && program.number_of(values[0]).components == number.components {
        return program.convert(values[0], number);
    }
    let scalar = number.with_components(1);
    let mut components = Args::from_elem(program.literal(scalar, 0), number.components.into());
    for (piece, value) in field.pieces.iter().zip(values) {
        let own = 0..program.number_of(value).components;
        for (slot, component) in components.iter_mut().skip(piece.first_component.into()).zip(own) {
            let part = program.swizzle(value, [component]);
            *slot = program.convert(part, scalar);
        }
    }
    program.vector(number, &components)
}
