//! Hull shaders and domain shaders.
//!
//! A hull shader is two functions, and both call the module's control shader. `main` runs what its own control point
//! needs, and the patch constant function runs every invocation. The HLSL compiler drops what a function does not return.

use std::fmt::Write;

use spirv_kit_grammar::{BuiltIn, Decoration, ExecutionMode as Mode, ExecutionModel as Stage, StorageClass as Class};

use super::phases::{self, Phases, Writes};
use super::signature::{Field, Notes, Record};
use super::{Connector, Main, assign, copies};
use crate::ErrorKind;
use crate::error::Result;
use crate::hlsl::dialect::Parameter;
use crate::hlsl::{HlslPatch, HlslPatchDomain, HlslPatchSpacing, HlslPatchWinding};
use crate::transform::interface;
use crate::transform::records::Piece;
use crate::tree::{Block, Expr, Function, Hint, Kind, Length, Number, Stmt, Storage, Type, Var};

const MAX_CONTROL_POINTS: u32 = 32;
const MAX_REGISTERS: usize = 32;
/// How many components all the control points that a hull shader writes may have.
const MAX_OUTPUT_COMPONENTS: usize = 3968;
const PATCH_FUNCTION: &str = "spvPatchConstants";

const DOMAINS: [(Mode, HlslPatchDomain); 3] = [
    (Mode::Triangles, HlslPatchDomain::Triangles),
    (Mode::Quads, HlslPatchDomain::Quads),
    (Mode::Isolines, HlslPatchDomain::Isolines),
];

const SPACINGS: [(Mode, HlslPatchSpacing); 3] = [
    (Mode::SpacingEqual, HlslPatchSpacing::Equal),
    (Mode::SpacingFractionalEven, HlslPatchSpacing::FractionalEven),
    (Mode::SpacingFractionalOdd, HlslPatchSpacing::FractionalOdd),
];

const WINDINGS: [(Mode, HlslPatchWinding); 2] =
    [(Mode::VertexOrderCw, HlslPatchWinding::Clockwise), (Mode::VertexOrderCcw, HlslPatchWinding::CounterClockwise)];

impl crate::HlslOptions {
    /// Takes from an execution mode of one tessellation stage what the other may lack. An option that is set stays.
    pub fn take_tessellation_mode(&mut self, mode: Mode, operands: &[u32]) {
        fn meaning<T: Copy>(table: &[(Mode, T)], mode: Mode) -> Option<T> {
            table.iter().find(|entry| entry.0 == mode).map(|entry| entry.1)
        }
        self.patch_domain = self.patch_domain.or(meaning(&DOMAINS, mode));
        self.patch_spacing = self.patch_spacing.or(meaning(&SPACINGS, mode));
        self.patch_winding = self.patch_winding.or(meaning(&WINDINGS, mode));
        self.patch_points |= mode == Mode::PointMode;
        if mode == Mode::OutputVertices {
            self.output_control_points = self.output_control_points.or(operands.first().copied());
        }
    }
}

/// What a domain means in HLSL.
struct Shape {
    name: &'static str,
    outer_factors: u32,
    inner_factors: u32,
    coordinates: u8,
}

impl HlslPatchDomain {
    fn shape(self) -> Shape {
        match self {
            Self::Triangles => Shape { name: "tri", outer_factors: 3, inner_factors: 1, coordinates: 3 },
            Self::Quads => Shape { name: "quad", outer_factors: 4, inner_factors: 2, coordinates: 2 },
            Self::Isolines => Shape { name: "isoline", outer_factors: 2, inner_factors: 0, coordinates: 2 },
        }
    }
}

/// A stage's inputs or outputs, by how they travel.
#[derive(Default)]
struct Variables {
    per_control_point: Vec<Var>,
    per_patch: Vec<Var>,
    /// The built-ins that are parameters of a function, or are computed.
    system: Vec<Var>,
}

/// What both functions of a hull shader start from.
struct Hull {
    inputs: Record,
    system: Vec<Var>,
    patch: HlslPatch,
    invocation: Var,
    phases: Phases,
}

impl Connector<'_, '_, '_> {
    pub(super) fn hull(&mut self) -> Result<Main> {
        let domain = self.patch_domain()?;
        self.describe_tessellator(domain)?;
        let stated = self.program.entry.mode(Mode::OutputVertices).or(self.hlsl.options.output_control_points);
        let output_count = stated.ok_or_else(|| self.lacks("count of control points", "output-control-points"))?;
        self.check_count(output_count)?;
        let _ = writeln!(self.hlsl.attributes, "[outputcontrolpoints({output_count})]");
        let _ = writeln!(self.hlsl.attributes, "[patchconstantfunc(\"{PATCH_FUNCTION}\")]");

        let invocation = interface::built_in_input(self.program, BuiltIn::InvocationId, Number::INT);
        let inputs = self.variables(Class::Input);
        let input_count = match self.hlsl.options.input_control_points {
            Some(count) => count,
            None => self.control_points_read(&inputs, output_count, "input-control-points")?,
        };
        self.check_count(input_count)?;
        if let Some(reach) = self.reach_of_indices(&inputs, output_count) {
            self.shorten_arrays(&inputs.per_control_point, reach.max(input_count));
        }
        let phases = phases::split(self.program, invocation, output_count)?;

        // One thread runs all invocations, so what they share is its own.
        for var in self.globals(Class::Workgroup) {
            self.program[var].storage = Storage::Global(Class::Private);
        }

        let outputs = self.variables(Class::Output);
        if let Some(&var) = outputs.system.first() {
            self.program.blame(self.program[var].id);
            return Err(self.program.unsupported("a hull shader cannot write this built-in"));
        }
        let control_point = self.control_point_fields(Class::Output, outputs.per_control_point)?;
        let constants = self.constant_fields(Class::Output, &outputs.per_patch)?;
        if control_point.len() * 4 * output_count as usize > MAX_OUTPUT_COMPONENTS {
            let message =
                format_args!("a hull shader's control points have at most {MAX_OUTPUT_COMPONENTS} components");
            return Err(self.program.unsupported(message));
        }
        self.hlsl.outputs.control_point = self.elements(&control_point);
        self.hlsl.outputs.constants = self.elements(&constants);
        let patch = HlslPatch { input_control_points: input_count, output_control_points: output_count };
        let input_fields = self.control_point_fields(Class::Input, inputs.per_control_point)?;
        let record = self.declare("SPIRV_Cross_Input", Class::Input, input_fields);
        let hull = Hull { inputs: record, system: inputs.system, patch, invocation, phases };

        let constants = self.declare_constants(Class::Output, domain, constants)?;
        self.add_patch_function(&hull, &constants)?;
        let control_point = self.declare("SPIRV_Cross_Output", Class::Output, control_point);
        let main = self.control_point_function(&hull, &control_point)?;
        self.hlsl.patch = Some(hull.patch);
        Ok(main)
    }

    fn add_patch_function(&mut self, hull: &Hull, constants: &Record) -> Result<()> {
        let mut body = self.receive_hull_inputs(hull)?;
        for phase in 0..hull.phases.writes.len() {
            body.extend(self.run_all_invocations(hull, phase)?);
        }
        let target = self.program.named_temporary("patch_output", constants.ty);
        body.extend(self.program.block(|program| copies::pack(program, constants, target, None))?);
        body.push(Stmt::Return(Some(self.program.load(target))));

        let name = self.program.texts.reserve(PATCH_FUNCTION);
        let parameters = std::mem::take(&mut self.parameters);
        let function =
            Function { name, fixed_name: true, result: constants.ty, parameters, body, ..Function::default() };
        let function = self.add_function(function);
        self.program.call_order.push(function);
        self.hlsl.patch_function = Some(function);
        Ok(())
    }

    fn control_point_function(&mut self, hull: &Hull, outputs: &Record) -> Result<Main> {
        let mut body = self.receive_hull_inputs(hull)?;
        let ty = self.program.intern(Number::UINT);
        let form = Parameter { semantic: Some("SV_OutputControlPointID"), ..Parameter::default() };
        let own_point = self.parameter("control_point", ty, Storage::Parameter, form);

        // Other invocations matter only before the last phase that writes a control point.
        let writes = &hull.phases.writes;
        let phase_count = writes.iter().rposition(|&writes| writes != Writes::Nothing).map_or(0, |last| last + 1);
        for (phase, &writes) in writes[..phase_count].iter().enumerate() {
            if phase + 1 < phase_count || writes == Writes::Any {
                body.extend(self.run_all_invocations(hull, phase)?);
            } else {
                body.extend(self.select_phase(hull, phase));
                let own_point = self.program.load(own_point);
                body.push(assign(self.program, hull.invocation, own_point));
                body.push(Stmt::Value(self.call(self.program.entry.function)));
            }
        }
        let target = self.program.named_temporary("stage_output", outputs.ty);
        let own_point = self.program.load(own_point);
        body.extend(self.program.block(|program| copies::pack(program, outputs, target, Some(own_point)))?);
        body.push(Stmt::Return(Some(self.program.load(target))));
        Ok(Main { body, result: outputs.ty })
    }

    fn receive_hull_inputs(&mut self, hull: &Hull) -> Result<Block> {
        let count = hull.patch.input_control_points;
        let mut body = self.receive_control_points(&hull.inputs, "InputPatch", count)?;
        for &var in hull.system.iter().filter(|&&var| var != hull.invocation) {
            self.receive_system_value(var, count)?;
        }
        body.append(&mut self.prologue);
        Ok(body)
    }

    fn select_phase(&mut self, hull: &Hull, phase: usize) -> Option<Stmt> {
        let number = self.program.uint(phase as u32);
        hull.phases.selector.map(|selector| assign(self.program, selector, number))
    }

    fn run_all_invocations(&mut self, hull: &Hull, phase: usize) -> Result<Block> {
        let mut block = Block::from_iter(self.select_phase(hull, phase));
        let call = self.call(self.program.entry.function);
        let count = self.program.uint(hull.patch.output_control_points);
        block.extend(self.program.block(|program| {
            program.count_to(count, |program, index| {
                let start = assign(program, hull.invocation, index);
                program.emit(start);
                program.emit(Stmt::Value(call));
                Ok(())
            })
        })?);
        // With constant ids, the compiler sees which invocation writes what.
        if let Some(Stmt::Loop(repeat)) = block.last_mut() {
            repeat.hint = Some(Hint::Unroll);
        }
        Ok(block)
    }

    /// The statements with which a domain shader copies its inputs.
    pub(super) fn receive_patch(&mut self) -> Result<Block> {
        let domain = self.patch_domain()?;
        let inputs = self.variables(Class::Input);
        let count = match self.program.entry.mode(Mode::OutputVertices).or(self.hlsl.options.output_control_points) {
            Some(count) => count,
            None => self.control_points_read(&inputs, domain.shape().outer_factors, "output-control-points")?,
        };
        self.check_count(count)?;
        let mut control_point = self.control_point_fields(Class::Input, inputs.per_control_point)?;
        let mut constants = self.constant_fields(Class::Input, &inputs.per_patch)?;
        if let Some(written) = &self.hlsl.options.earlier_outputs {
            control_point = self.conform(control_point, &written.control_point);
            constants = self.conform(constants, &written.constants);
        }
        self.hlsl.patch = Some(HlslPatch { input_control_points: count, output_control_points: count });

        let control_point = self.declare("SPIRV_Cross_Input", Class::Input, control_point);
        let mut body = self.receive_control_points(&control_point, "const OutputPatch", count)?;
        let constants = self.declare_constants(Class::Input, domain, constants)?;
        let source = self.parameter("patch_input", constants.ty, Storage::Parameter, Parameter::default());
        body.extend(self.program.block(|program| copies::unpack(program, &constants, source, None))?);
        for var in inputs.system {
            if self.program[var].decorations.built_in() == Some(BuiltIn::TessCoord) {
                self.receive_coordinates(var, domain);
            } else {
                self.receive_system_value(var, count)?;
            }
        }
        Ok(body)
    }

    fn receive_coordinates(&mut self, var: Var, domain: HlslPatchDomain) {
        self.name_built_in(var, BuiltIn::TessCoord);
        let components = domain.shape().coordinates;
        let ty = self.program.intern(Number::FLOAT.with_components(components));
        let form = Parameter { semantic: Some("SV_DomainLocation"), ..Parameter::default() };
        let source = self.parameter("domain_location", ty, Storage::Parameter, form);
        let mut value = self.program.load(source);
        if components == 2 {
            let zero = self.program.float(Number::FLOAT, 0.0);
            value = self.program.vector(Number::FLOAT.with_components(3), &[value, zero]);
        }
        self.prologue.push(assign(self.program, var, value));
    }

    fn receive_system_value(&mut self, var: Var, control_points: u32) -> Result<()> {
        self.program.blame(self.program[var].id);
        let Some(built_in) = self.program[var].decorations.built_in() else { return Ok(()) };
        self.name_built_in(var, built_in);
        match (built_in, self.system_value(built_in)) {
            (BuiltIn::PatchVertices, _) => {
                let count = self.program.uint(control_points);
                self.prologue.push(assign(self.program, var, count));
            }
            (BuiltIn::PrimitiveId | BuiltIn::ViewIndex, Some((semantic, number, model))) => {
                self.hlsl.target.need(self.program, model, semantic)?;
                self.receive_as_parameter(var, semantic, number);
            }
            _ => self.computed(var, built_in)?,
        }
        Ok(())
    }

    fn receive_control_points(&mut self, record: &Record, template: &'static str, count: u32) -> Result<Block> {
        let form = Parameter { template: Some(template), ..Parameter::default() };
        self.receive_array(record, count, form)
    }

    fn variables(&self, class: Class) -> Variables {
        let mut variables = Variables::default();
        for var in self.globals(class) {
            match self.program[var].decorations.built_in() {
                Some(BuiltIn::TessLevelOuter | BuiltIn::TessLevelInner) => {}
                _ if interface::is_arrayed(self.program, var) => variables.per_control_point.push(var),
                Some(_) => variables.system.push(var),
                None => variables.per_patch.push(var),
            }
        }
        variables
    }

    fn control_point_fields(&mut self, class: Class, variables: Vec<Var>) -> Result<Vec<Field>> {
        let mut fields = self.fields_of(class, variables)?;
        // A patch cannot be of an empty structure.
        if fields.is_empty() {
            fields.push(self.unused_position());
        }
        Ok(fields)
    }

    fn constant_fields(&mut self, class: Class, variables: &[Var]) -> Result<Vec<Field>> {
        let mut fields = self.located_fields(class, variables)?;
        if self.pads(variables) {
            self.line_up(&mut fields, true);
        }
        Ok(fields)
    }

    /// Declares the structure of the patch's constants, which starts with the tessellation factors.
    fn declare_constants(&mut self, class: Class, domain: HlslPatchDomain, own: Vec<Field>) -> Result<Record> {
        let Shape { outer_factors, inner_factors, .. } = domain.shape();
        if (outer_factors + inner_factors) as usize + own.len() > MAX_REGISTERS {
            let message = format_args!("Direct3D has {MAX_REGISTERS} registers for a patch's constants and factors");
            return Err(self.program.unsupported(message));
        }
        let mut fields = vec![self.factors(class, BuiltIn::TessLevelOuter, "SV_TessFactor", outer_factors)];
        if inner_factors > 0 {
            fields.push(self.factors(class, BuiltIn::TessLevelInner, "SV_InsideTessFactor", inner_factors));
        }
        fields.extend(own);
        Ok(self.declare("SPIRV_Cross_Patch", class, fields))
    }

    /// Both stages have to declare the factors, whether or not the module does.
    fn factors(&mut self, class: Class, built_in: BuiltIn, semantic: &str, count: u32) -> Field {
        let element = self.program.intern(Number::FLOAT);
        let ty = self.program.intern(Type::Array { element, length: Length::Fixed(count), stride: 0 });
        let var = self.program.find_built_in(built_in, class).unwrap_or_else(|| {
            let var = self.program.add_global("", ty, Storage::Global(class));
            self.program[var].decorations.set(Decoration::BuiltIn, built_in.0);
            var
        });
        self.name_built_in(var, built_in);
        let whole = Piece::whole(self.program, var);
        Field {
            name: interface::built_in_name(built_in),
            ty,
            attribute: Some(semantic.into()),
            pieces: (0..count).map(|index| whole.part(self.program, index)).collect(),
            notes: Notes { has_piece_per_element: true, ..Notes::default() },
            ..Field::default()
        }
    }

    /// The size of a patch, for a stage that is not told it. `usual` is taken if the module reads no further.
    fn control_points_read(&self, inputs: &Variables, usual: u32, flag: &str) -> Result<u32> {
        let program = &*self.program;
        let length = inputs.per_control_point.iter().filter_map(|&var| program.part_count(program[var].ty)).max();
        // glslang gives every such array the greatest length.
        if let Some(length) = length.filter(|&length| length < MAX_CONTROL_POINTS) {
            return Ok(length);
        }
        let asks_for_count = program.find_built_in(BuiltIn::PatchVertices, Class::Input).is_some();
        // A hull shader that makes ten control points of three is not drawn with patches of ten.
        let is_doubtful = |reach| program.entry.stage == Stage::TessellationControl && (1..usual).contains(&reach);
        let reach = self.reach_of_indices(inputs, usual).filter(|&reach| !asks_for_count && !is_doubtful(reach));
        let count = reach.map(|reach| reach.max(usual));
        count.ok_or_else(|| self.lacks("count of input control points", flag))
    }

    /// How many control points the code may read. An invocation's id is taken to be below `usual`.
    /// It is unknown if an index is computed or a whole array is used.
    fn reach_of_indices(&self, inputs: &Variables, usual: u32) -> Option<u32> {
        let program = &*self.program;
        let invocation = program.find_built_in(BuiltIn::InvocationId, Class::Input);
        let mut count = Some(0);
        for expr in (0..program.expr_count()).map(Expr::new) {
            let is_array =
                |&arg: &Expr| matches!(program[arg].kind, Kind::Var(var) if inputs.per_control_point.contains(&var));
            if !program.args(expr).iter().any(is_array) {
                continue;
            }
            let index = (program[expr].kind == Kind::Index).then(|| program.arg(expr, 1));
            let end = match index.map(|index| program.as_literal(index)) {
                Some(Some(index)) => Some((index as u32).saturating_add(1)),
                Some(None) => invocation
                    .is_some_and(|invocation| phases::is_at_own_index(program, expr, invocation))
                    .then_some(usual),
                None => None,
            };
            count = count.zip(end).map(|(count, end)| count.max(end));
        }
        count
    }

    /// FXC keeps an array that the invocation's id indexes in memory, and fills all of it for each control point.
    fn shorten_arrays(&mut self, arrays: &[Var], length: u32) {
        let program = &mut *self.program;
        for &var in arrays {
            if let Type::Array { element, length: Length::Fixed(declared), stride } = program[program[var].ty] {
                let length = Length::Fixed(declared.min(length));
                program[var].ty = program.intern(Type::Array { element, length, stride });
            }
        }
        for expr in (0..program.expr_count()).map(Expr::new) {
            if let Kind::Var(var) = program[expr].kind
                && arrays.contains(&var)
            {
                program[expr].ty = program[var].ty;
            }
        }
    }

    fn check_count(&self, control_points: u32) -> Result<()> {
        if (1..=MAX_CONTROL_POINTS).contains(&control_points) {
            return Ok(());
        }
        let message = format_args!("a patch has 1 to {MAX_CONTROL_POINTS} control points, and not {control_points}");
        Err(self.program.unsupported(message))
    }

    /// Also notes the attribute for it.
    fn patch_domain(&mut self) -> Result<HlslPatchDomain> {
        self.program.origin = Some(self.program.entry.origin);
        let domain = match (self.by_mode(&DOMAINS).ok(), self.hlsl.options.patch_domain) {
            (Some(own), Some(given)) if own != given => {
                let message = format_args!("the stage tessellates {}, and not {}", own.name(), given.name());
                return Err(self.program.error(ErrorKind::Options, message));
            }
            (own, given) => own.or(given).ok_or_else(|| self.lacks("domain", "patch-domain"))?,
        };
        let _ = writeln!(self.hlsl.attributes, "[domain(\"{}\")]", domain.shape().name);
        Ok(domain)
    }

    fn describe_tessellator(&mut self, domain: HlslPatchDomain) -> Result<()> {
        let options = self.hlsl.options;
        let partitioning = match self.by_mode(&SPACINGS).ok().or(options.patch_spacing) {
            Some(HlslPatchSpacing::Equal) => "integer",
            Some(HlslPatchSpacing::FractionalEven) => "fractional_even",
            Some(HlslPatchSpacing::FractionalOdd) => "fractional_odd",
            None => return Err(self.lacks("spacing", "patch-spacing")),
        };
        let topology = match self.by_mode(&WINDINGS).ok().or(options.patch_winding) {
            _ if options.patch_points || self.program.entry.mode(Mode::PointMode).is_some() => "point",
            _ if domain == HlslPatchDomain::Isolines => "line",
            Some(HlslPatchWinding::Clockwise) => "triangle_cw",
            Some(HlslPatchWinding::CounterClockwise) => "triangle_ccw",
            None => return Err(self.lacks("order of vertices", "patch-winding")),
        };
        let _ = writeln!(self.hlsl.attributes, "[partitioning(\"{partitioning}\")]\n[outputtopology(\"{topology}\")]");
        Ok(())
    }

    fn lacks(&self, what: &str, flag: &str) -> crate::Error {
        let stage = if self.program.entry.stage == Stage::TessellationControl { "hull" } else { "domain" };
        // Only the host knows how many vertices the patches of a draw have.
        let or_link = if flag.starts_with("input") { "" } else { ", or link it with the other tessellation stage" };
        let message = format_args!("a {stage} shader has to state its {what}; pass --hlsl-{flag}{or_link}");
        self.program.unsupported(message)
    }
}
