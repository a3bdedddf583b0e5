//! Runs the kernel that stands for a geometry stage as docs/msl.md tells a host to, and compares the vertices and
//! strips with those that the interpreter emits from the same inputs.

use std::collections::BTreeSet;
use std::sync::Arc;

use anyhow::Result;
use spirv_kit::Module;
use spirv_kit::cross::{MslContents, MslSlot, MslTable};
use spirv_kit::eval::Value;
use spirv_kit::grammar::{BuiltIn, ExecutionMode, Op};
use spirv_kit::interp::{self, Buffers, Port, Resource, StageInput};
use spirv_kit::ir::{Section, view};

use super::host::{self, Kernel, Launch};
use super::records::Record;
use super::{Case, Outcome};
use crate::lavapipe::dispatch::BUFFER_BYTES;

const SEEDS: u64 = 3;
/// The interpreter runs this many invocations, each with inputs of its own.
const INTERPRETED: u32 = 4;
const RESTART: u32 = u32::MAX;
/// How far a float may be off, as a share of its size. Sums and products may be taken in any order.
const TOLERANCE: f64 = 1e-4;
/// The first buffers of a launch. The module's own follow.
const AUXILIARY: [MslContents; 4] =
    [MslContents::Outputs, MslContents::Indices, MslContents::Inputs, MslContents::IndirectParameters];
const INPUT_VERTICES: [(ExecutionMode, usize); 5] = [
    (ExecutionMode::InputPoints, 1),
    (ExecutionMode::InputLines, 2),
    (ExecutionMode::Triangles, 3),
    (ExecutionMode::InputLinesAdjacency, 4),
    (ExecutionMode::InputTrianglesAdjacency, 6),
];

/// A mode's first parameter or zero, if the module has the mode.
fn mode(module: &Module, mode: ExecutionMode) -> Option<u32> {
    let mut modes = module.views::<view::AnyExecutionMode<'_>>(Section::ExecutionModes);
    modes.find(|own| own.mode == mode).map(|own| own.parameters.first().copied().unwrap_or(0))
}

/// The mock only declares ray queries and most functions of textures, and cannot run them.
pub(super) fn can_run(case: &Case) -> bool {
    case.translation.slots.iter().all(|slot| slot.table == MslTable::Buffer)
        && !case.translation.source.contains("raytracing::")
}

struct Stage<'c> {
    kernel: Kernel<'c>,
    case: &'c Case,
    input: Record,
    output: Record,
    input_vertices: usize,
    output_vertices: usize,
    invocations: u32,
}

pub(super) fn judge(kernel: Kernel<'_>, case: &Case) -> Result<Outcome> {
    let record =
        |suffix| Record::parse(&case.translation.source, &format!("{}_{suffix}", case.translation.entry_point));
    let Some((input, output)) = record("in").zip(record("out")) else {
        return Ok(Outcome::NoVerdict("the judge cannot lay out a vertex".into()));
    };
    let stage = Stage {
        kernel,
        case,
        input,
        output,
        input_vertices: INPUT_VERTICES.iter().find(|own| mode(&case.module, own.0).is_some()).map_or(0, |own| own.1),
        output_vertices: mode(&case.module, ExecutionMode::OutputVertices).unwrap_or(0) as usize,
        invocations: mode(&case.module, ExecutionMode::Invocations).unwrap_or(1),
    };

    let mut outcomes = Vec::new();
    for seed in 0..SEEDS {
        let mut options = interp::Options::default();
        options.seed = seed;
        options.buffers = buffers(&case.translation.slots, seed);
        match interp::run(&case.module, &options) {
            Ok(run) if run.has_read_out_of_bounds() => {
                outcomes.push(Outcome::NoVerdict("it reads out of bounds".into()))
            }
            Ok(run) => {
                for invocation in 0..stage.invocations.min(INTERPRETED) {
                    outcomes.push(stage.compare(&run, invocation, &options.buffers)?);
                }
            }
            Err(error) => outcomes.push(Outcome::NoVerdict(error.to_string())),
        }
    }
    // One set of inputs that has a verdict is enough, unless another is wrong.
    outcomes.sort();
    let wrong = outcomes.pop_if(|worst| matches!(worst, Outcome::Different(_)));
    Ok(wrong.or(outcomes.into_iter().next()).unwrap_or(Outcome::NoVerdict("it has no invocations".into())))
}

/// Contents for the module's own buffers: zeros for the first seed, since a word may be a count, and else small floats.
fn buffers(slots: &[MslSlot], seed: u64) -> Buffers {
    let mut random = fastrand::Rng::with_seed(seed);
    let mut word = |_| if seed == 0 { 0.0 } else { f32::from(random.u8(1..)) / 64.0 };
    let names = slots.iter().flat_map(|slot| (0..slot.count).filter_map(|element| host::resource(slot, element)));
    names
        .map(|name| (name, (0..BUFFER_BYTES / 4).map(&mut word).flat_map(f32::to_le_bytes).collect::<Arc<[u8]>>()))
        .collect()
}

/// The vertices of each strip that the interpreter emitted, counted from the invocation's first.
fn expected_strips(run: &interp::Outcome, invocation: u32, limit: usize) -> Vec<Vec<usize>> {
    let mut strips = vec![Vec::new()];
    let mut emitted = 0;
    for (place, opcode) in run.writes() {
        if !matches!(place.resource, Resource::Event { invocation: own, .. } if own == invocation && place.offset == 0)
        {
            continue;
        }
        let is_one_of = |ops: [Op; 2]| ops.iter().any(|op| opcode.component(0) == Some(op.0.into()));
        if is_one_of([Op::EndPrimitive, Op::EndStreamPrimitive]) {
            strips.push(Vec::new());
        } else if is_one_of([Op::EmitVertex, Op::EmitStreamVertex]) && emitted < limit {
            strips.last_mut().into_iter().for_each(|strip| strip.push(emitted));
            emitted += 1;
        }
    }
    strips.retain(|strip| !strip.is_empty());
    strips
}

fn bits_in(bytes: &[u8]) -> u64 {
    bytes.iter().rev().fold(0, |bits, &byte| bits << 8 | u64::from(byte))
}

fn agrees(expected: &Value, found: u64) -> bool {
    let Some(bits) = expected.component(0) else { return true };
    let scalar = expected.shape().scalar;
    let is_near = |(a, b): (f64, f64)| !a.is_finite() || (a - b).abs() <= TOLERANCE * a.abs().max(1.0);
    bits == found || scalar.to_f64(bits).zip(scalar.to_f64(found)).is_some_and(is_near)
}

impl Stage<'_> {
    /// The contents of `spvIn`, with these inputs as the vertices of one primitive.
    fn input_buffer(&self, inputs: &[&StageInput], primitive: usize) -> Option<Vec<u8>> {
        let ports = Vec::from_iter(BTreeSet::from_iter(inputs.iter().map(|input| input.port)));
        let mut buffer = vec![0; BUFFER_BYTES];
        for input in inputs {
            // A built-in that the shader does not read has no member.
            let Some(bytes) = self.input.bytes(&ports, input.port) else { continue };
            let vertex = (primitive * self.input_vertices + input.vertex as usize) * self.input.size;
            let length = bytes.len();
            buffer.get_mut(vertex..)?.get_mut(bytes)?.copy_from_slice(&input.bits.to_le_bytes()[..length]);
        }
        self.input.fits(&ports).then_some(buffer)
    }

    fn compare(&self, run: &interp::Outcome, invocation: u32, own_buffers: &Buffers) -> Result<Outcome> {
        let inputs = Vec::from_iter(run.stage_inputs().iter().filter(|input| input.invocation == invocation));
        let id = inputs.iter().find(|input| input.port == Port::BuiltIn(BuiltIn::PrimitiveId, 0));
        let primitive = id.map_or(1, |id| id.bits as u32);
        let Some(vertices) = self.input_buffer(&inputs, primitive as usize) else {
            return Ok(Outcome::NoVerdict("the judge cannot match the inputs with members".into()));
        };
        let thread = (primitive * self.invocations + invocation) as usize;
        if (thread + 1) * self.output_vertices * self.output.size.max(2 * size_of::<u32>()) > BUFFER_BYTES {
            return Ok(Outcome::NoVerdict("the outputs do not fit the judge's buffers".into()));
        }

        let count = (primitive + 1).to_le_bytes();
        let mut buffers: Vec<&[u8]> = vec![&[], &[], &vertices, &count];
        buffers.extend(own_buffers.values().map(|bytes| &bytes[..]));
        // The last column of threads has no primitive, as when a dispatch is rounded up to whole groups.
        let launch = Launch { size: [primitive + 2, self.invocations, 1], buffers, address: None };
        let buffer_for = |slot: &MslSlot, element| match host::resource(slot, element) {
            Some(name) => Some(AUXILIARY.len() + own_buffers.keys().position(|&own| own == name)?),
            None => AUXILIARY.iter().position(|&contents| contents == slot.contents),
        };
        Ok(match self.kernel.run(&launch, &self.case.translation.slots, buffer_for) {
            Ok(Ok(results)) => self.compare_results(run, invocation, thread, &results[0], &results[1]),
            Ok(Err(reason)) => Outcome::NoVerdict(reason.into()),
            Err(error) => Outcome::Different(format!("{error:#}")),
        })
    }

    fn compare_results(
        &self,
        run: &interp::Outcome,
        invocation: u32,
        thread: usize,
        vertices: &[u8],
        indices: &[u8],
    ) -> Outcome {
        let first = thread * self.output_vertices;
        let indices = indices.chunks(size_of::<u32>()).skip(2 * first).take(2 * self.output_vertices);
        let indices = Vec::from_iter(indices.map(|bytes| bits_in(bytes) as u32));
        let strips = indices.split(|&index| index == RESTART).filter(|strip| !strip.is_empty());
        let strips = Vec::from_iter(
            strips.map(|strip| Vec::from_iter(strip.iter().map(|&index| (index as usize).wrapping_sub(first)))),
        );
        let expected = expected_strips(run, invocation, self.output_vertices);
        if strips != expected {
            return Outcome::Different(format!("its strips are {strips:?}, and should be {expected:?}"));
        }
        if strips.is_empty() {
            return Outcome::NoVerdict("it emits no vertex".into());
        }

        let outputs = Vec::from_iter(run.writes().filter_map(|(place, value)| match place.resource {
            Resource::Output { invocation: own, vertex, port } if own == invocation => {
                Some((vertex as usize, port, value))
            }
            _ => None,
        }));
        let ports = Vec::from_iter(BTreeSet::from_iter(outputs.iter().map(|&(_, port, _)| port)));
        if !self.output.fits(&ports) {
            return Outcome::NoVerdict("the judge cannot match the outputs with members".into());
        }
        for (vertex, port, value) in
            outputs.iter().filter(|(vertex, _, value)| *vertex < self.output_vertices && value.is_defined())
        {
            let record = &vertices[(first + vertex) * self.output.size..];
            let found = self.output.bytes(&ports, *port).map(|bytes| bits_in(&record[bytes]));
            if !found.is_some_and(|found| agrees(value, found)) {
                return Outcome::Different(format!("{port} of vertex {vertex} is {found:x?}, and should be {value:?}"));
            }
        }
        Outcome::Identical
    }
}
