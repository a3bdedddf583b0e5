//! Constants, specialization, and variables.

use spirv_kit_eval::Scalar;
use spirv_kit_ir::grammar::{BuiltIn, Decoration, ExecutionMode, Op, StorageClass as Class};
use spirv_kit_ir::{Id, InstRef, Section, Type, view};

use super::code::{Action, Move};
use super::facts::literal_of;
use super::layout::PAIR;
use super::memory::{Pointer, Region};
use super::{Machine, Slot, Span, grow};
use crate::error::{Halt, Supported};
use crate::trace::{Knob, Origin};
use crate::{Binding, Error, Input, Resource};

/// Stands for the set of an OpenGL uniform, which has a location in place of a binding.
const LOOSE_UNIFORMS: u32 = 0xfff;
/// How deep arrays of descriptors are looked into. In an invalid module they need not end.
const MAX_DIMENSIONS: usize = 8;

impl<'m> Machine<'m> {
    pub(super) fn define_globals(&mut self) -> Result<(), Error> {
        self.code.truncated_widths = self.mode(ExecutionMode::RoundingModeRTZ).flatten().copied().collect();
        self.conditions.step_limit = u64::MAX;
        for inst in self.module.section(Section::Globals) {
            if let Err(halt) = self.define_global(inst) {
                self.spans[inst.id()] = None;
                self.failures.insert(inst.id(), self.explain(halt, inst));
            }
        }
        self.workgroup_size = self.find_workgroup_size().map_err(|halt| halt.at(self.entry.inst))?;
        Ok(())
    }

    /// The parameters of each execution mode of this kind that the entry point has.
    pub(super) fn mode(&self, kind: ExecutionMode) -> impl Iterator<Item = &'m [u32]> + use<'m> {
        let function = self.entry.entry_point;
        let modes = self.module.views::<view::AnyExecutionMode<'_>>(Section::ExecutionModes);
        modes.filter(move |mode| mode.entry_point == function && mode.mode == kind).map(|mode| mode.parameters)
    }

    fn define_global(&mut self, inst: InstRef<'m>) -> Result<(), Halt> {
        match inst.op() {
            Op::TypeForwardPointer => {
                self.define_forward_pointer(inst.fields::<view::TypeForwardPointer>().pointer_type);
                return Ok(());
            }
            op if op.is_type() => return self.define_type(inst),
            Op::Line | Op::NoLine | Op::ExtInst | Op::ExtInstWithForwardRefsKHR => return Ok(()),
            _ => {}
        }
        let span = self.allocate_result(inst)?;
        let action = match inst.op() {
            Op::Variable | Op::UntypedVariableKHR => self.define_variable(inst)?,
            Op::ConstantNull => {
                self.current.slots[span.range()].fill(Slot::new(Some(0), Origin::NONE));
                None
            }
            _ if let Some(literal) = literal_of(inst) => {
                let slot = self.first_slot(inst.id())?;
                self.current.slots[slot as usize] = self.specialize(inst, literal)?;
                None
            }
            op if op.is_constant() || op == Op::Undef => self.plan_value(inst)?,
            _ => return Err(Halt::Unsupported),
        };
        if let Some(action) = action {
            let step = self.step_for(inst, action);
            self.spend(step.cost as usize);
            self.perform(step)?;
        }
        Ok(())
    }

    fn specialize(&mut self, inst: InstRef<'_>, literal: u64) -> Result<Slot, Halt> {
        let scalar = Scalar::of(self.module, inst.ty()).supported()?;
        let spec_id = self.facts.spec_constant(inst).map(|constant| constant.spec_id);
        let bits = spec_id.and_then(|id| self.specialization.get(&id)).unwrap_or(&literal) & scalar.mask();
        let origin = match spec_id {
            Some(id) => self.trace.read(Knob::Input(Input::Specialization(id)), scalar, bits),
            None => self.trace.constant(bits),
        };
        Ok(Slot::new(Some(bits), origin))
    }

    fn find_workgroup_size(&self) -> Result<[u32; 3], Halt> {
        let size = |cell: Option<&Option<u64>>| cell.copied().flatten().map(|size| size as u32).supported();
        let is_size = |inst: &InstRef<'_>| {
            inst.op().is_constant()
                && self.decoration(inst.id(), None, Decoration::BuiltIn) == Some(BuiltIn::WorkgroupSize.0)
        };
        // The built-in takes precedence over an execution mode.
        if let Some(constant) = self.module.section(Section::Globals).find(is_size) {
            let cells = self.get(constant.id())?;
            return Ok([size(cells.first())?, size(cells.get(1))?, size(cells.get(2))?]);
        }
        let by_id = |id| size(self.get(Id(id))?.first());
        match (self.mode(ExecutionMode::LocalSize).next(), self.mode(ExecutionMode::LocalSizeId).next()) {
            (Some(&[x, y, z]), _) => Ok([x, y, z]),
            (_, Some(&[x, y, z])) => Ok([by_id(x)?, by_id(y)?, by_id(z)?]),
            _ => Ok([1; 3]),
        }
    }

    /// The type of what a variable holds. An untyped variable need not state one.
    pub(super) fn data_type(&self, variable: InstRef<'_>) -> Option<Id> {
        variable
            .view::<view::UntypedVariableKHR>()
            .map_or(self.module.pointee(variable.ty()), |untyped| untyped.data_type)
    }

    /// The first descriptor of a variable, by the original module's numbers.
    fn binding(&self, variable: Id) -> Binding {
        let decoration = |decoration| self.decoration(variable, None, decoration);
        let (set, binding) = match (decoration(Decoration::Binding), decoration(Decoration::Location)) {
            (None, Some(location)) => (LOOSE_UNIFORMS, location),
            (binding, _) => (decoration(Decoration::DescriptorSet).unwrap_or(0), binding.unwrap_or(0)),
        };
        self.facts.rebound.get(&(set, binding)).copied().unwrap_or(Binding { set, binding, element: 0 })
    }

    /// Gives a variable its place. One in an invocation's slots needs the action for its first value.
    pub(super) fn define_variable(&mut self, inst: InstRef<'m>) -> Result<Option<Action>, Halt> {
        let variable: view::AnyVariable<'_> = inst.fields();
        let pointer = self.span(inst.id())?.part(0, PAIR as u32).supported()?;
        let ty = self.data_type(inst).unwrap_or(Id::NONE);
        let first = self.binding(inst.id());
        let is_array = matches!(self.module.ty(ty), Type::Array { .. } | Type::RuntimeArray { .. });
        let mut action = None;
        let region = match variable.storage_class {
            Class::Uniform | Class::StorageBuffer if is_array => Region::Buffers(first),
            Class::Uniform | Class::StorageBuffer => Region::Host(Resource::Buffer(first)),
            Class::PushConstant => Region::Host(Resource::PushConstants),
            Class::ShaderRecordBufferKHR => Region::Host(Resource::ShaderRecord),
            // Slots have no bytes that could be read as another type.
            _ if inst.op() == Op::UntypedVariableKHR => return Err(Halt::Unsupported),
            Class::UniformConstant if variable.initializer.is_none() => {
                Region::Uniform { first, is_paired: self.is_sampled_image(ty) }
            }
            // Blocks in a workgroup's memory alias each other.
            Class::Workgroup if self.decoration(inst.id(), None, Decoration::Aliased).is_some() => {
                return Err(Halt::Unsupported);
            }
            class => {
                let initializer = variable.initializer.map(|value| self.initializer(value, ty)).transpose()?;
                let is_shared = class == Class::Workgroup || self.is_shared_output(class);
                let size = self.size(ty)?;
                let storage = grow(if is_shared { &mut self.shared } else { &mut self.current.slots }, size)?;
                self.regions.storage.insert(inst.id(), storage);
                self.connect(variable, ty, storage)?;
                if is_shared {
                    let value = &self.current.slots[initializer.unwrap_or_default().range()];
                    self.shared[storage.range()].iter_mut().zip(value).for_each(|(slot, value)| *slot = *value);
                    Region::Shared(storage)
                } else {
                    let copy = |from| Action::Copy(Move { from, to: storage.start });
                    action = Some(initializer.map_or(Action::Clear(storage), copy));
                    Region::Local(storage)
                }
            }
        };
        self.fix_pointer(inst.id(), pointer, Pointer::to(region));
        Ok(action)
    }

    /// Whether a type is an image with its sampler, or arrays of such.
    fn is_sampled_image(&self, ty: Id) -> bool {
        let element = |&ty: &Id| match self.module.ty(ty) {
            Type::Array { element, .. } | Type::RuntimeArray { element } => Some(element),
            _ => None,
        };
        std::iter::successors(Some(ty), element)
            .take(MAX_DIMENSIONS)
            .any(|ty| self.module.op_of(ty) == Op::TypeSampledImage)
    }

    fn initializer(&self, value: Id, ty: Id) -> Result<Span, Halt> {
        self.spans[value]
            .filter(|span| {
                self.module.type_of(value) == ty && self.size(ty).is_ok_and(|size| size == span.len as usize)
            })
            .supported()
    }

    /// Makes room for the copy that a parameter is given when it is passed by value.
    pub(super) fn reserve_copy(&mut self, parameter: InstRef<'_>) -> Result<(), Halt> {
        let storage = self.allocate(self.size(self.pointee(parameter.id())?)?)?;
        self.regions.storage.insert(parameter.id(), storage);
        Ok(())
    }

    /// Makes `parameter` point to a copy of what it points to.
    pub(super) fn copy_argument(&mut self, parameter: InstRef<'_>) -> Result<(), Halt> {
        let ty = self.pointee(parameter.id())?;
        let value = self.load_slots(parameter.id(), ty)?;
        let copy = Pointer::to(Region::Local(*self.regions.storage.get(&parameter.id()).supported()?));
        self.write(copy, ty, &value)?;
        let pointer = self.encode(copy);
        self.set(parameter, &pointer)
    }
}
