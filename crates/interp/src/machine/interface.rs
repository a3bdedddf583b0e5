//! The inputs and outputs of a stage.

use spirv_kit_eval::Scalar;
use spirv_kit_ir::grammar::{BuiltIn, Decoration, ExecutionModel as Model, StorageClass as Class};
use spirv_kit_ir::{Id, Type, view};

use super::layout::{MatrixLayout, Part};
use super::{Machine, Span};
use crate::error::{Halt, Supported};
use crate::{Port, Resource, StageInput};

/// What the built-ins assume when the caller names no subgroup size.
const SUBGROUP_SIZE: u32 = 32;

/// Joins a cell of a variable to the name that the pipeline has for it.
#[derive(Clone, Copy)]
pub(super) struct Wire {
    cell: usize,
    scalar: Scalar,
    vertex: u32,
    port: Port,
}

impl Machine<'_> {
    /// Wires up a variable that the pipeline fills, reads, or both.
    pub(super) fn connect(&mut self, variable: view::Variable<'_>, ty: Id, span: Span) -> Result<(), Halt> {
        let id = variable.inst.id();
        let class = variable.storage_class;
        let (is_input, is_output) = match class {
            // Another entry point's variable can have the same location.
            Class::Input | Class::Output if !self.entry.interface.contains(&id) => return Ok(()),
            Class::Input => (true, false),
            Class::Output => (false, true),
            Class::IncomingRayPayloadKHR | Class::IncomingCallableDataKHR => (true, true),
            Class::HitAttributeKHR => (
                self.entry.execution_model != Model::IntersectionKHR,
                self.entry.execution_model == Model::IntersectionKHR,
            ),
            Class::TaskPayloadWorkgroupEXT => {
                (self.entry.execution_model == Model::MeshEXT, self.entry.execution_model == Model::TaskEXT)
            }
            _ => return Err(Halt::Unsupported),
        };
        let whole = Part { cell: span.start.into(), ..Part::whole(ty, MatrixLayout::default()) };
        let mut wires = Vec::new();
        if self.is_per_vertex(id, class, ty) {
            for vertex in 0..self.layouts[ty].count.min(span.len.into()) {
                self.wire(id, class, self.element(whole, vertex).supported()?, vertex as u32, &mut wires)?;
            }
        } else {
            self.wire(id, class, whole, 0, &mut wires)?;
        }
        self.inputs.extend(wires.iter().filter(|_| is_input));
        self.outputs.extend(wires.iter().filter(|_| is_output));
        Ok(())
    }

    /// Whether the outer array of a variable is over vertices or primitives, and so takes no locations.
    fn is_per_vertex(&self, variable: Id, class: Class, ty: Id) -> bool {
        let Type::Array { element, .. } = self.module.ty(ty) else { return false };
        let has = |decoration| self.decoration(variable, None, decoration).is_some();
        let is_patch = has(Decoration::Patch) || self.decoration(element, Some(0), Decoration::Patch).is_some();
        match (self.entry.execution_model, class) {
            (Model::TessellationControl, _) | (Model::TessellationEvaluation | Model::Geometry, Class::Input) => {
                !is_patch
            }
            (Model::MeshEXT | Model::MeshNV, Class::Output) => true,
            _ => has(Decoration::PerVertexKHR),
        }
    }

    fn wire(&self, variable: Id, class: Class, whole: Part, vertex: u32, wires: &mut Vec<Wire>) -> Result<(), Halt> {
        let blend_source = self.decoration(variable, None, Decoration::Index).unwrap_or(0);
        let has_locations = matches!(class, Class::Input | Class::Output);
        let mut location = None;
        // Each part, the id or member whose decorations apply to it, and the component at which it starts.
        let mut pending = vec![(whole, Some((variable, None)), 0)];
        while let Some((part, decorated, component)) = pending.pop() {
            let decoration = |decoration| decorated.and_then(|(id, member)| self.decoration(id, member, decoration));
            location = decoration(Decoration::Location).filter(|_| has_locations).or(location);
            let component = decoration(Decoration::Component).unwrap_or(component);
            let layout = &self.layouts[part.ty];
            let built_in = decoration(Decoration::BuiltIn).map(BuiltIn);
            if built_in.is_none() && layout.count > 0 && layout.shape.is_none_or(|shape| shape.columns > 1) {
                let is_struct = matches!(self.module.ty(part.ty), Type::Struct { .. });
                for index in (0..layout.count.min(self.size(part.ty)? as u64)).rev() {
                    let member = is_struct.then_some((part.ty, Some(index as u32)));
                    pending.push((self.element(part, index).supported()?, member, component));
                }
                continue;
            }
            // A location has four 32-bit components, and a 64-bit scalar takes two of them.
            let mut end = component;
            for (index, (leaf, _)) in (0..).zip(self.leaves(part.ty, part.matrix)?) {
                let cell = part.cell as usize + index as usize;
                let port = match (built_in, location) {
                    (Some(built_in), _) => Port::BuiltIn(built_in, index),
                    (_, Some(first)) => Port::Location(first.wrapping_add(end / 4), end % 4 + 4 * (blend_source & 1)),
                    _ => Port::Unlocated(class, (cell as u64 - whole.cell) as u32),
                };
                wires.push(Wire { cell, scalar: leaf.scalar(), vertex, port });
                end = end.wrapping_add(leaf.scalar().width().div_ceil(32));
            }
            location = location.map(|first| first.wrapping_add(if built_in.is_some() { 0 } else { end.div_ceil(4) }));
        }
        Ok(())
    }

    pub(super) fn read_inputs(&mut self) {
        for index in 0..self.inputs.len() {
            let Wire { cell, scalar, vertex, port } = self.inputs[index];
            let fixed = match port {
                Port::BuiltIn(built_in, position) => self.built_in(built_in, position),
                _ => None,
            };
            let seeded = || self.trial.inputs.scalar((self.current.index, vertex, port), scalar);
            let bits = fixed.map_or_else(seeded, |value| u64::from(value) & scalar.mask());
            self.current.cells[cell] = Some(bits);
            if self.trial.keeps_inputs {
                self.outcome.stage_inputs.push(StageInput { invocation: self.current.index, vertex, port, bits });
            }
        }
    }

    /// The built-ins that follow from an invocation's place in its dispatch.
    fn built_in(&mut self, built_in: BuiltIn, position: u32) -> Option<u32> {
        let axis = position as usize % 3;
        let index = self.current.index;
        let size @ [width, height, _] = self.workgroup_size.map(|size| size.max(1));
        let local = [index % width, index / width % height, index / width / height];
        let group = self.trial.group;
        Some(match built_in {
            BuiltIn::LocalInvocationIndex | BuiltIn::InvocationId => index,
            BuiltIn::LocalInvocationId => local[axis],
            BuiltIn::GlobalInvocationId => group[axis].wrapping_mul(size[axis]).wrapping_add(local[axis]),
            BuiltIn::WorkgroupId => group[axis],
            BuiltIn::NumWorkgroups => group[axis] + 1,
            BuiltIn::WorkgroupSize => size[axis],
            BuiltIn::HelperInvocation | BuiltIn::DeviceIndex => 0,
            _ => {
                self.outcome.is_modelled |= self.trial.variation.subgroup_size.is_none();
                let lanes = self.trial.variation.subgroup_size.unwrap_or(SUBGROUP_SIZE);
                let own = 1u128 << (index % lanes);
                let all = (1u128 << lanes) - 1;
                let word = |mask: u128| ((mask & all) >> (32 * (position % 4))) as u32;
                match built_in {
                    BuiltIn::SubgroupSize => lanes,
                    BuiltIn::SubgroupLocalInvocationId => index % lanes,
                    BuiltIn::SubgroupId => index / lanes,
                    BuiltIn::NumSubgroups => size.into_iter().fold(1, u32::wrapping_mul).div_ceil(lanes),
                    BuiltIn::SubgroupEqMask => word(own),
                    BuiltIn::SubgroupLtMask => word(own - 1),
                    BuiltIn::SubgroupLeMask => word(2 * own - 1),
                    BuiltIn::SubgroupGeMask => word(!(own - 1)),
                    BuiltIn::SubgroupGtMask => word(!(2 * own - 1)),
                    _ => return None,
                }
            }
        })
    }

    /// Ends an invocation. A geometry shader has only the outputs that it has emitted.
    pub(super) fn write_outputs(&mut self) {
        if !self.current.is_discarded && self.entry.execution_model != Model::Geometry {
            self.hand_over_outputs();
        }
    }

    /// Outputs are undefined after a vertex is emitted.
    pub(super) fn emit_vertex(&mut self) {
        self.hand_over_outputs();
        self.outputs.iter().for_each(|wire| self.current.cells[wire.cell] = None);
    }

    pub(super) fn hand_over_outputs(&mut self) {
        self.outcome.steps += (self.outputs.len() / 4) as u64;
        for wire in &self.outputs {
            let vertex = wire.vertex + self.current.emitted_vertices;
            let output = Resource::Output { invocation: self.current.index, vertex, port: wire.port };
            // An array of vertices is mostly left to other invocations.
            if wire.vertex == 0 || self.current.cells[wire.cell].is_some() {
                self.outcome.write(output.at(0), wire.scalar, self.current.cells[wire.cell]);
            }
        }
        self.current.emitted_vertices += 1;
    }
}
