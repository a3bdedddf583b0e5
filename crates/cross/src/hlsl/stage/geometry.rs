//! Geometry shaders, which get an array of vertices and append to a stream.

use std::fmt::Write;

use spirv_kit_grammar::{Effects, ExecutionMode as Mode, Op, StorageClass};

use super::Connector;
use super::signature::Field;
use crate::ErrorKind;
use crate::error::Result;
use crate::hlsl::ShaderModel;
use crate::hlsl::dialect::Parameter;
use crate::transform::{interface, records};
use crate::tree::{Block, Function, Kind, Stmt, Storage, Ty};

const MAX_EMITTED_COMPONENTS: u64 = 1024;

const PRIMITIVES: [(Mode, (&str, u32)); 5] = [
    (Mode::InputPoints, ("point ", 1)),
    (Mode::InputLines, ("line ", 2)),
    (Mode::Triangles, ("triangle ", 3)),
    (Mode::InputLinesAdjacency, ("lineadj ", 4)),
    (Mode::InputTrianglesAdjacency, ("triangleadj ", 6)),
];

const STREAMS: [(Mode, &str); 3] = [
    (Mode::OutputPoints, "PointStream"),
    (Mode::OutputLineStrip, "LineStream"),
    (Mode::OutputTriangleStrip, "TriangleStream"),
];

impl Connector<'_, '_, '_> {
    /// The entry of a table whose mode the entry point has.
    pub(super) fn by_mode<T: Copy>(&self, table: &[(Mode, T)]) -> Result<T> {
        let entry = table.iter().find(|entry| self.program.entry.mode(entry.0).is_some());
        entry
            .map(|entry| entry.1)
            .ok_or_else(|| self.program.error(ErrorKind::Invalid, "the entry point names no kind of primitive"))
    }

    pub(super) fn receive_vertices(&mut self, inputs: Vec<Field>) -> Result<Block> {
        let (primitive, count) = self.by_mode(&PRIMITIVES)?;
        let record = self.declare("SPIRV_Cross_Input", StorageClass::Input, inputs);
        self.receive_array(&record, count, Parameter { qualifiers: [primitive; 2], ..Parameter::default() })
    }

    pub(super) fn stream(&mut self, outputs: Vec<Field>) -> Result<()> {
        let [most, instances] =
            [Mode::OutputVertices, Mode::Invocations].map(|mode| self.program.entry.mode(mode).unwrap_or(1));
        let _ = writeln!(self.hlsl.attributes, "[maxvertexcount({most})]");
        if instances > 1 {
            self.hlsl.target.need(self.program, ShaderModel::V5_0, "instances of a geometry shader")?;
            let _ = writeln!(self.hlsl.attributes, "[instance({instances})]");
        }
        let components = |field: &Field| match records::as_vector(self.program, field.ty) {
            Some(number) => u64::from(number.components),
            None => 4 * u64::from(interface::locations(self.program, field.ty)),
        };
        if outputs.iter().map(components).sum::<u64>() * u64::from(most) > MAX_EMITTED_COMPONENTS {
            let message = format_args!("a geometry shader can emit {MAX_EMITTED_COMPONENTS} components in Direct3D");
            return Err(self.program.unsupported(message));
        }
        let form = Parameter { qualifiers: ["inout "; 2], template: Some(self.by_mode(&STREAMS)?), semantic: None };
        let (mut body, vertex) = self.gather(outputs)?;
        let stream =
            self.parameter("geometry_stream", self.program[vertex].ty, Storage::Global(StorageClass::Private), form);
        body.push(Stmt::Value(self.program.method("Append", Ty::default(), &[stream, vertex], Effects::ALL)));
        let name = self.program.texts.intern("spvEmitVertex");
        let emit = self.add_function(Function { name, body, ..Function::default() });
        self.program.call_order.insert(0, emit);
        self.program.rewrite(|program, expr| {
            let Kind::Op(op) = program[expr].kind else { return Ok(expr) };
            if matches!(op, Op::EmitStreamVertex | Op::EndStreamPrimitive)
                && program.as_literal(program.arg(expr, 0)) != Some(0)
            {
                return Err(program.unsupported("streams other than the first have no translation to HLSL"));
            }
            Ok(match op {
                Op::EmitVertex | Op::EmitStreamVertex => {
                    program.add_with(Kind::Call(emit), Ty::default(), &[], Effects::ALL)
                }
                Op::EndPrimitive | Op::EndStreamPrimitive => {
                    program.method("RestartStrip", Ty::default(), &[stream], Effects::ALL)
                }
                _ => expr,
            })
        })
    }
}
