//! The inputs and outputs of a stage.

use spirv_kit_eval::Scalar;
use spirv_kit_ir::grammar::{BuiltIn, Decoration, ExecutionModel as Model, StorageClass as Class};
use spirv_kit_ir::{Id, Type, view};

use super::layout::{MatrixLayout, Part};
use super::memory::SEED_COST;
use super::{Machine, Slot, Span};
use crate::error::{Halt, Supported};
use crate::trace::Knob;
use crate::{Input, Port, Resource, StageInput};

/// What it costs to join one scalar to its name.
const WIRE_COST: usize = 8;

/// Joins a slot of a variable to the name that the pipeline has for it.
#[derive(Clone, Copy)]
pub(super) struct Wire {
    pub(super) cell: usize,
    pub(super) scalar: Scalar,
    pub(super) vertex: u32,
    pub(super) port: Port,
}

impl Machine<'_> {
    /// Whether the invocations of a patch or a workgroup have one set of inputs, and write one set of outputs.
    fn shares_interface(&self) -> bool {
        let model = self.entry.execution_model;
        matches!(model, Model::TessellationControl | Model::MeshEXT | Model::MeshNV | Model::TaskEXT | Model::TaskNV)
    }

    pub(super) fn is_shared_output(&self, class: Class) -> bool {
        let is_payload = class == Class::TaskPayloadWorkgroupEXT && self.entry.execution_model == Model::TaskEXT;
        is_payload || class == Class::Output && self.shares_interface()
    }

    /// Wires up a variable that the pipeline fills, reads, or both.
    pub(super) fn connect(&mut self, variable: view::AnyVariable<'_>, ty: Id, span: Span) -> Result<(), Halt> {
        let id = variable.inst.id();
        let class = variable.storage_class;
        let (is_input, is_output) = match class {
            Class::Function | Class::Private | Class::Workgroup | Class::UniformConstant => return Ok(()),
            Class::RayPayloadKHR | Class::CallableDataKHR => return Ok(()),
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
        // The outputs of one entry point are all in the invocations' slots, or all in the workgroup's.
        if is_output && self.shares_interface() != self.is_shared_output(class) {
            return Err(Halt::Unsupported);
        }
        self.spend(WIRE_COST * wires.len());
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
        self.spend(SEED_COST * self.inputs.len());
        let invocation = if self.shares_interface() { 0 } else { self.current.index };
        for index in 0..self.inputs.len() {
            let Wire { cell, scalar, vertex, port } = self.inputs[index];
            let fixed = match port {
                Port::BuiltIn(built_in, position) => self.built_in(built_in, position),
                _ => None,
            };
            let (bits, knob) = match fixed {
                Some((value, knob)) => (u64::from(value) & scalar.mask(), knob),
                None => {
                    let input = Input::Stage { invocation: Some(invocation), vertex, port };
                    (self.source.stage(invocation, vertex, port, scalar), Some(Knob::Input(input)))
                }
            };
            let origin = match knob {
                Some(knob) => self.trace.read(knob, scalar, bits),
                None => self.trace.constant(bits),
            };
            self.current.slots[cell] = Slot::new(Some(bits), origin);
            if self.conditions.keeps_inputs {
                self.outcome.stage_inputs.push(StageInput { invocation: self.current.index, vertex, port, bits });
            }
        }
    }

    /// The built-ins that follow from an invocation's place in its dispatch, each with what would change it.
    pub(super) fn built_in(&mut self, built_in: BuiltIn, position: u32) -> Option<(u32, Option<Knob>)> {
        let axis = (position % 3) as u8;
        let index = self.current.index;
        let sizes @ [width, height, _] = self.workgroup_size.map(|size| size.max(1));
        let size = sizes[usize::from(axis)];
        let stride = [1, width, width.saturating_mul(height)][usize::from(axis)];
        let local = index / stride % size;
        let (group, group_count) = self.source.workgroup(axis);
        let within = |size, stride| Some(Knob::Position { axis: None, size, stride });
        Some(match built_in {
            BuiltIn::LocalInvocationIndex | BuiltIn::InvocationId => (index, within(u32::MAX, 1)),
            BuiltIn::LocalInvocationId => (local, within(size, stride)),
            BuiltIn::GlobalInvocationId => {
                (group.wrapping_mul(size).wrapping_add(local), Some(Knob::Position { axis: Some(axis), size, stride }))
            }
            BuiltIn::WorkgroupId => (group, Some(Knob::Input(Input::Workgroup(axis)))),
            BuiltIn::NumWorkgroups => (group_count, Some(Knob::Input(Input::WorkgroupCount(axis)))),
            BuiltIn::WorkgroupSize => (size, None),
            BuiltIn::HelperInvocation | BuiltIn::DeviceIndex => (0, None),
            _ => {
                self.outcome.is_modelled |= self.conditions.variation.subgroup_size.is_none();
                let lanes = self.lanes;
                let own = 1u128 << (index % lanes);
                let all = (1u128 << lanes) - 1;
                let word = |mask: u128| (((mask & all) >> (32 * (position % 4))) as u32, None);
                match built_in {
                    BuiltIn::SubgroupSize => (lanes, None),
                    BuiltIn::SubgroupLocalInvocationId => (index % lanes, within(lanes, 1)),
                    BuiltIn::SubgroupId => (index / lanes, within(u32::MAX, lanes)),
                    BuiltIn::NumSubgroups => (sizes.into_iter().fold(1, u32::wrapping_mul).div_ceil(lanes), None),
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

    /// Ends a patch or a workgroup. Its outputs count as those of its first invocation.
    pub(super) fn write_shared_outputs(&mut self) {
        if self.shares_interface() {
            self.write_wires(0, 0, |machine, cell| machine.shared[cell]);
        }
    }

    /// Outputs are undefined after a vertex is emitted.
    pub(super) fn emit_vertex(&mut self) {
        if !self.shares_interface() {
            self.hand_over_outputs();
            self.outputs.iter().for_each(|wire| self.current.slots[wire.cell] = Slot::UNDEFINED);
        }
    }

    pub(super) fn hand_over_outputs(&mut self) {
        if !self.shares_interface() {
            self.write_wires(self.current.index, self.current.emitted_vertices, |machine, cell| {
                machine.current.slots[cell]
            });
            self.current.emitted_vertices += 1;
        }
    }

    fn write_wires(&mut self, invocation: u32, first_vertex: u32, slot_at: fn(&Self, usize) -> Slot) {
        self.spend(self.outputs.len() / 2);
        for index in 0..self.outputs.len() {
            let Wire { cell, scalar, vertex, port } = self.outputs[index];
            let slot = slot_at(self, cell);
            // Most of a long array of vertices is never written.
            if vertex == 0 || slot.is_defined {
                self.write_host(
                    Resource::Output { invocation, vertex: first_vertex + vertex, port }.at(0),
                    scalar,
                    slot,
                );
            }
        }
    }
}
