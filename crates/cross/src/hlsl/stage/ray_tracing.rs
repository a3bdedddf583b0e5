//! The stages of a ray-tracing pipeline, each as a library with one shader.
//!
//! Payloads and attributes are static variables here, and are copied to and from the structures that HLSL passes.

use std::fmt::Write;

use spirv_kit_grammar::{BuiltIn, Decoration, Effects, ExecutionModel as Stage, Op, StorageClass as Class};

use super::{Connector, Main, assign};
use crate::ErrorKind;
use crate::collections::HashMap;
use crate::error::Result;
use crate::hlsl::dialect::{Hlsl, Parameter};
use crate::hlsl::{HlslRegister, ShaderModel, lower};
use crate::tree::{Base, BinaryOp, Block, Expr, Kind, Member, Number, Program, Stmt, Storage, StructDef, Ty, Var};

/// The instructions that end an any-hit shader.
pub(in crate::hlsl) const VERDICTS: &[Op] =
    &[Op::IgnoreIntersectionKHR, Op::IgnoreIntersectionNV, Op::TerminateRayKHR, Op::TerminateRayNV];

/// The variables that a stage gets from its caller. Its signature has them even if it does not use them.
pub(in crate::hlsl) const INCOMING: [Class; 3] =
    [Class::IncomingRayPayloadKHR, Class::IncomingCallableDataKHR, Class::HitAttributeKHR];

/// From model 6.7 on, a payload has to say who reads and writes it. In SPIR-V every stage may.
const PAYLOAD_ACCESS: &str = "read(caller, anyhit, closesthit, miss) : write(caller, anyhit, closesthit, miss)";

/// What HLSL's attribute `shader` calls a stage, if it is one of ray tracing.
pub(in crate::hlsl) fn shader_kind(stage: Stage) -> Option<&'static str> {
    Some(match stage {
        Stage::RayGenerationKHR => "raygeneration",
        Stage::IntersectionKHR => "intersection",
        Stage::AnyHitKHR => "anyhit",
        Stage::ClosestHitKHR => "closesthit",
        Stage::MissKHR => "miss",
        Stage::CallableKHR => "callable",
        _ => return None,
    })
}

/// The function that gives a built-in.
fn function_for(built_in: BuiltIn) -> Option<&'static str> {
    Some(match built_in {
        BuiltIn::LaunchIdKHR => "DispatchRaysIndex",
        BuiltIn::LaunchSizeKHR => "DispatchRaysDimensions",
        BuiltIn::WorldRayOriginKHR => "WorldRayOrigin",
        BuiltIn::WorldRayDirectionKHR => "WorldRayDirection",
        BuiltIn::ObjectRayOriginKHR => "ObjectRayOrigin",
        BuiltIn::ObjectRayDirectionKHR => "ObjectRayDirection",
        BuiltIn::RayTminKHR => "RayTMin",
        BuiltIn::RayTmaxKHR | BuiltIn::HitTNV => "RayTCurrent",
        BuiltIn::IncomingRayFlagsKHR => "RayFlags",
        BuiltIn::InstanceCustomIndexKHR => "InstanceID",
        BuiltIn::InstanceId => "InstanceIndex",
        BuiltIn::RayGeometryIndexKHR => "GeometryIndex",
        BuiltIn::PrimitiveId => "PrimitiveIndex",
        BuiltIn::HitKindKHR => "HitKind",
        BuiltIn::ObjectToWorldKHR => "ObjectToWorld4x3",
        BuiltIn::WorldToObjectKHR => "WorldToObject4x3",
        _ => return None,
    })
}

/// What passes between shaders.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Cargo {
    Payload,
    CallableData,
    Attributes,
}

/// The structures that hold each kind and type of cargo, as their one member. HLSL passes nothing but structures.
#[derive(Default)]
struct Wrappers(HashMap<(Cargo, Ty), Ty>);

impl Wrappers {
    fn of(&mut self, program: &mut Program<'_>, hlsl: &mut Hlsl<'_>, cargo: Cargo, ty: Ty) -> Ty {
        *self.0.entry((cargo, ty)).or_insert_with(|| {
            let name = program.texts.intern(match cargo {
                Cargo::Payload => "SPIRV_Cross_Payload",
                Cargo::CallableData => "SPIRV_Cross_CallableData",
                Cargo::Attributes => "SPIRV_Cross_Attributes",
            });
            let members = vec![Member { name: program.texts.intern("value"), ty, decorations: Default::default() }];
            let wrapper = program.add_struct(StructDef { name, members, ..StructDef::default() });
            if cargo == Cargo::Payload && hlsl.target.has(ShaderModel::V6_7) {
                hlsl.payloads.extend(program.as_struct(wrapper));
                hlsl.semantics.extend(program.as_struct(wrapper).map(|handle| (handle, vec![PAYLOAD_ACCESS.into()])));
            }
            wrapper
        })
    }
}

impl Connector<'_, '_, '_> {
    pub(super) fn ray_stage(&mut self, kind: &str) -> Result<Main> {
        let _ = writeln!(self.hlsl.attributes, "[shader(\"{kind}\")]");
        let stage = self.program.entry.stage;
        let mut wrappers = Wrappers::default();
        self.read_ray_built_ins()?;
        match stage {
            Stage::CallableKHR => {
                self.receive_cargo(&mut wrappers, Cargo::CallableData, Class::IncomingCallableDataKHR)
            }
            Stage::MissKHR => self.receive_cargo(&mut wrappers, Cargo::Payload, Class::IncomingRayPayloadKHR),
            Stage::AnyHitKHR | Stage::ClosestHitKHR => {
                self.receive_cargo(&mut wrappers, Cargo::Payload, Class::IncomingRayPayloadKHR);
                self.receive_cargo(&mut wrappers, Cargo::Attributes, Class::HitAttributeKHR);
            }
            _ => {}
        }
        self.call_other_shaders(&mut wrappers)?;
        if self.program.has_op(|op| VERDICTS.contains(&op)) {
            self.defer_verdicts()?;
        }
        self.declare_as_hlsl_variables();

        let mut body = std::mem::take(&mut self.prologue);
        body.push(Stmt::Value(self.call(self.program.entry.function)));
        body.append(&mut self.epilogue);
        Ok(Main { body, result: Ty::default() })
    }

    fn read_ray_built_ins(&mut self) -> Result<()> {
        let calls_shaders = self.program.has_op(|op| {
            matches!(
                op,
                Op::TraceRayKHR
                    | Op::TraceNV
                    | Op::ExecuteCallableKHR
                    | Op::ExecuteCallableNV
                    | Op::ReportIntersectionKHR
            )
        });
        for var in self.globals(Class::Input) {
            self.program.blame(self.program[var].id);
            let built_in = self.program[var].decorations.built_in();
            let built_in = built_in.ok_or_else(|| self.program.unsupported("a ray's stages have no such input"))?;
            self.name_built_in(var, built_in);
            if built_in == BuiltIn::RayGeometryIndexKHR {
                self.hlsl.target.need(self.program, ShaderModel::V6_5, "the index of a geometry")?;
            }
            match function_for(built_in) {
                Some(function) => self.prologue.push(read_built_in(self.program, var, function)),
                // An invocation may come back from another shader in another subgroup.
                None if calls_shaders && built_in != BuiltIn::DeviceIndex => return Err(self.missing(built_in)),
                None => self.computed(var, built_in)?,
            }
        }
        Ok(())
    }

    /// The entry point's variable of a class. Before SPIR-V 1.4 it lists none, so one that it uses comes first.
    fn own_variable(&self, class: Class) -> Option<Var> {
        let named = self.program.named_variables();
        self.globals(class).into_iter().min_by_key(|var| !named[var.index()])
    }

    /// The type that stands in where the module declares no cargo, which HLSL wants all the same.
    fn type_of_cargo(&mut self, var: Option<Var>, cargo: Cargo) -> Ty {
        let stand_in = if cargo == Cargo::Attributes { Number::FLOAT.with_components(2) } else { Number::UINT };
        var.map(|var| self.program[var].ty).unwrap_or_else(|| self.program.intern(stand_in))
    }

    fn receive_cargo(&mut self, wrappers: &mut Wrappers, cargo: Cargo, class: Class) {
        let var = self.own_variable(class);
        let ty = self.type_of_cargo(var, cargo);
        let wrapper = wrappers.of(self.program, self.hlsl, cargo, ty);
        let parameter = if cargo == Cargo::Attributes {
            self.parameter("hit_attributes", wrapper, Storage::Parameter, Parameter::default())
        } else {
            let form = Parameter { qualifiers: ["inout "; 2], ..Parameter::default() };
            self.parameter("incoming", wrapper, Storage::Reference(class), form)
        };
        let Some(var) = var else { return };
        let passed = self.program.part(parameter, 0);
        self.prologue.push(Stmt::Store { place: self.program.place(var), value: self.program.load(passed) });
        if cargo != Cargo::Attributes {
            self.epilogue.push(Stmt::Store { place: passed, value: self.program.read(var) });
        }
    }

    /// Replaces the instructions that trace a ray, call a callable shader or report a hit.
    fn call_other_shaders(&mut self, wrappers: &mut Wrappers) -> Result<()> {
        let attributes = self.own_variable(Class::HitAttributeKHR);
        let attributes_type = self.type_of_cargo(attributes, Cargo::Attributes);
        let distance = self.program.find_built_in(BuiltIn::RayTmaxKHR, Class::Input);
        let hlsl = &mut *self.hlsl;
        self.program.rewrite(|program, expr| {
            let Kind::Op(op) = program[expr].kind else { return Ok(expr) };
            let mut call_with = |program: &mut Program<'_>, name, args: &[Expr], cargo, source: Option<Expr>| {
                let ty = source.map_or(attributes_type, |source| program[source].ty);
                let wrapper = wrappers.of(program, hlsl, cargo, ty);
                call_with_cargo(program, name, program[expr].ty, args, wrapper, source)
            };
            Ok(match op {
                Op::TraceRayKHR | Op::TraceNV => {
                    let [scene, flags, mask, offset, stride, miss, ray @ .., payload] = program.operands::<11>(expr);
                    let [flags, mask, offset, stride, miss] =
                        [flags, mask, offset, stride, miss].map(|value| program.with_sign(value, Base::Uint));
                    let ray = lower::ray_description(program, ray);
                    let payload =
                        if op == Op::TraceNV { at_location(program, Class::RayPayloadKHR, payload)? } else { payload };
                    let args = [scene, flags, mask, offset, stride, miss, ray];
                    call_with(program, "TraceRay", &args, Cargo::Payload, Some(payload))
                }
                Op::ExecuteCallableKHR | Op::ExecuteCallableNV => {
                    let [shader, data] = program.operands(expr);
                    let is_located = op == Op::ExecuteCallableNV;
                    let data = if is_located { at_location(program, Class::CallableDataKHR, data)? } else { data };
                    call_with(program, "CallShader", &[shader], Cargo::CallableData, Some(data))
                }
                Op::ReportIntersectionKHR => {
                    let args = program.operands::<2>(expr);
                    let source = attributes.map(|var| program.place(var));
                    let is_accepted = call_with(program, "ReportHit", &args, Cargo::Attributes, source);
                    // A hit that is accepted shortens the ray.
                    if let Some(distance) = distance {
                        let update = read_built_in(program, distance, "RayTCurrent");
                        program.emit(update);
                    }
                    is_accepted
                }
                _ => expr,
            })
        })
    }

    /// HLSL's counterparts end the shader at once, so `main` calls them, after it has copied the payload back.
    fn defer_verdicts(&mut self) -> Result<()> {
        let ty = self.program.intern(Number::UINT);
        let verdict = self.program.add_global("spvVerdict", ty, Storage::Global(Class::Private));
        self.program[verdict].initializer = Some(self.program.uint(0));
        let [ignore, terminate] = [1, 2].map(|number| self.program.uint(number));
        self.program.rewrite_statements(|program, stmt| {
            let kind = if let Stmt::Value(expr) = stmt { Some(program[expr].kind) } else { None };
            let stmt = match kind {
                Some(Kind::Op(Op::IgnoreIntersectionKHR | Op::IgnoreIntersectionNV)) => {
                    assign(program, verdict, ignore)
                }
                Some(Kind::Op(Op::TerminateRayKHR | Op::TerminateRayNV)) => assign(program, verdict, terminate),
                _ => stmt,
            };
            program.emit(stmt);
            Ok(())
        })?;
        for (value, function) in [(ignore, "IgnoreHit"), (terminate, "AcceptHitAndEndSearch")] {
            let given = self.program.read(verdict);
            let is_given = self.program.binary(BinaryOp::Equal, given, value);
            let call = self.program.intrinsic_with(function, Ty::default(), &[], Effects::ALL);
            self.epilogue.push(Stmt::branch(is_given, vec![Stmt::Value(call)], Block::new()));
        }
        Ok(())
    }

    /// Cargo is in static variables, and the shader record is a constant buffer of the local root signature.
    fn declare_as_hlsl_variables(&mut self) {
        for var in self.program.globals.clone() {
            self.program[var].storage = Storage::Global(match self.program[var].class() {
                Some(Class::ShaderRecordBufferKHR) => {
                    let register = self.hlsl.options.shader_record_register.unwrap_or(HlslRegister::SHADER_RECORD);
                    self.hlsl.given_registers.insert(var, register);
                    Class::Uniform
                }
                Some(Class::RayPayloadKHR | Class::CallableDataKHR) => Class::Private,
                Some(class) if INCOMING.contains(&class) => Class::Private,
                _ => continue,
            });
        }
    }
}

fn read_built_in(program: &mut Program<'_>, var: Var, function: &str) -> Stmt {
    let number = program.as_number(program[var].ty).unwrap_or(Number::UINT);
    let ty = program.intern(if number.is_integer() { Number { base: Base::Uint, ..number } } else { number });
    let value = program.intrinsic_with(function, ty, &[], Effects::READS);
    assign(program, var, value)
}

/// Emits a call whose last argument is a wrapper, and the copies between that and the place `source`.
fn call_with_cargo(
    program: &mut Program<'_>,
    name: &str,
    result: Ty,
    args: &[Expr],
    wrapper: Ty,
    source: Option<Expr>,
) -> Expr {
    let outgoing = program.named_temporary("outgoing", wrapper);
    let passed = program.part(outgoing, 0);
    let value = match source {
        Some(source) => program.load(source),
        None => program.zero(program[passed].ty),
    };
    program.store(passed, value);
    let call = program.intrinsic_with(name, result, &[args, &[outgoing]].concat(), Effects::ALL);
    program.anchor(call);
    if let Some(source) = source {
        let returned = program.load(passed);
        program.store(source, returned);
    }
    call
}

/// NVIDIA's instructions name their cargo by its location.
fn at_location(program: &mut Program<'_>, class: Class, location: Expr) -> Result<Expr> {
    let incoming =
        if class == Class::RayPayloadKHR { Class::IncomingRayPayloadKHR } else { Class::IncomingCallableDataKHR };
    let location = program.as_literal(location);
    let is_it = |var: &Var| {
        program[*var].class().is_some_and(|own| own == class || own == incoming)
            && program[*var].decorations.get(Decoration::Location).is_some_and(|own| Some(own.into()) == location)
    };
    let var = program.globals.iter().copied().find(is_it);
    let var = var.ok_or_else(|| program.error(ErrorKind::Invalid, "no variable has the location that is named"))?;
    Ok(program.place(var))
}
