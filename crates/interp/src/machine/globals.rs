//! Constants, specialization, and variables.

use hashbrown::{HashMap, HashSet};
use smallvec::smallvec;
use spirv_kit_eval::{Operation, Scalar};
use spirv_kit_ir::grammar::{
    BuiltIn, Decoration, ExecutionMode, FunctionParameterAttribute, Op, StorageClass as Class,
};
use spirv_kit_ir::{Id, InstRef, Module, Section, Type, view};

use super::memory::{Pointer, Region};
use super::{Cells, MAX_CELLS, Machine, Span};
use crate::error::{Halt, Supported};
use crate::{Binding, Error, Resource};

/// Stands for the set of an OpenGL uniform, which has a location in place of a binding.
const LOOSE_UNIFORMS: u32 = 0xfff;

/// The first parameter of each decoration, with groups spelt out.
pub(super) fn decorations(module: &Module) -> HashMap<(Id, Option<u32>, Decoration), u32> {
    let mut table = HashMap::new();
    let mut groups = HashMap::<Id, Vec<_>>::new();
    for decorate in module.views::<view::AnyDecorate<'_>>(Section::Annotations) {
        let parameter = decorate.parameters.first().copied().unwrap_or(0);
        table.insert((decorate.target, decorate.member, decorate.decoration), parameter);
        if module.op_of(decorate.target) == Op::DecorationGroup {
            groups.entry(decorate.target).or_default().push((decorate.decoration, parameter));
        }
    }
    for inst in module.section(Section::Annotations) {
        let mut apply = |group: Id, target: Id, member: Option<u32>| {
            for &(decoration, parameter) in groups.get(&group).into_iter().flatten() {
                table.insert((target, member, decoration), parameter);
            }
        };
        if let Some(view::GroupDecorate { decoration_group, targets, .. }) = inst.view() {
            for &target in targets {
                apply(decoration_group, target, None);
            }
        } else if let Some(view::GroupMemberDecorate { decoration_group, targets, .. }) = inst.view() {
            for &[structure, member] in targets.as_chunks().0 {
                apply(decoration_group, Id(structure), Some(member));
            }
        }
    }
    table
}

pub(super) fn by_value_parameters(module: &Module) -> HashSet<Id> {
    let by_value = [FunctionParameterAttribute::ByVal.0];
    let decorations = module.views::<view::AnyDecorate<'_>>(Section::Annotations);
    let attributes = decorations.filter(|found| found.decoration == Decoration::FuncParamAttr);
    attributes.filter(|found| found.parameters == by_value).map(|found| found.target).collect()
}

/// A literal has its low word first.
fn literal_bits(words: &[u32]) -> u64 {
    words.iter().take(2).rev().fold(0, |bits, &word| bits << 32 | u64::from(word))
}

impl<'m> Machine<'m> {
    pub(super) fn define_globals(&mut self) -> Result<(), Error> {
        for inst in self.module.section(Section::Globals) {
            if let Err(halt) = self.define_global(inst) {
                self.failures.insert(inst.id(), self.explain(halt, inst));
            }
        }
        self.workgroup_size = self.find_workgroup_size().map_err(|halt| halt.at(self.entry.inst))?;
        // Setting up is the same work for any number of steps.
        self.outcome.steps = 0;
        Ok(())
    }

    fn define_global(&mut self, inst: InstRef<'m>) -> Result<(), Halt> {
        let value = match inst.op() {
            Op::TypeForwardPointer => {
                self.define_forward_pointer(inst.fields::<view::TypeForwardPointer>().pointer_type);
                return Ok(());
            }
            op if op.is_type() => return self.define_type(inst),
            Op::Variable => return self.define_variable(inst),
            Op::Line | Op::NoLine | Op::ExtInst | Op::ExtInstWithForwardRefsKHR => return Ok(()),
            Op::ConstantTrue | Op::SpecConstantTrue => self.specialize(inst, 1)?,
            Op::ConstantFalse | Op::SpecConstantFalse => self.specialize(inst, 0)?,
            Op::Constant => self.specialize(inst, literal_bits(inst.fields::<view::Constant>().value))?,
            Op::SpecConstant => self.specialize(inst, literal_bits(inst.fields::<view::SpecConstant>().value))?,
            Op::ConstantNull => self.filled(inst.ty(), Some(0))?,
            Op::SpecConstantOp => {
                let view::SpecConstantOp { opcode, operands, .. } = inst.fields();
                self.operate(Operation::Core(opcode), inst.ty(), operands)?.supported()?
            }
            _ => self.compute(inst)?.supported()?,
        };
        self.set(inst, &value)
    }

    fn specialize(&self, inst: InstRef<'_>, default: u64) -> Result<Cells, Halt> {
        let scalar = Scalar::of(self.module, inst.ty()).supported()?;
        let spec_id = self.decoration(inst.id(), None, Decoration::SpecId).filter(|_| self.trial.specialize);
        let bits = match (spec_id.map(|id| (Decoration::SpecId, id)), scalar) {
            (None, _) => default,
            // An integer may be the size of an array or a workgroup.
            (Some(name), Scalar::Int(_)) => 1 + self.trial.inputs.key.with(name).0 % 6,
            (Some(name), _) => self.trial.inputs.scalar(name, scalar),
        };
        Ok(smallvec![Some(bits & scalar.mask())])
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
        let modes = self.module.views::<view::AnyExecutionMode<'_>>(Section::ExecutionModes);
        for mode in modes.filter(|mode| mode.entry_point == self.entry.entry_point) {
            match (mode.mode, mode.parameters) {
                (ExecutionMode::LocalSize, &[x, y, z]) => return Ok([x, y, z]),
                (ExecutionMode::LocalSizeId, &[x, y, z]) => return Ok([by_id(x)?, by_id(y)?, by_id(z)?]),
                _ => {}
            }
        }
        Ok([1; 3])
    }

    pub(super) fn define_variable(&mut self, inst: InstRef<'m>) -> Result<(), Halt> {
        let variable = inst.view::<view::Variable<'_>>().supported()?;
        let ty = self.module.pointee(inst.ty()).supported()?;
        let decoration = |decoration| self.decoration(inst.id(), None, decoration);
        let (set, binding) = match (decoration(Decoration::Binding), decoration(Decoration::Location)) {
            (None, Some(location)) => (LOOSE_UNIFORMS, location),
            (binding, _) => (decoration(Decoration::DescriptorSet).unwrap_or(0), binding.unwrap_or(0)),
        };
        let region = match variable.storage_class {
            Class::Uniform | Class::StorageBuffer => match self.module.ty(ty) {
                Type::Struct { .. } => Region::Host(Resource::Buffer(Binding { set, binding, element: 0 })),
                _ => Region::Buffers { set, binding },
            },
            Class::PushConstant => Region::Host(Resource::PushConstants),
            Class::ShaderRecordBufferKHR => Region::Host(Resource::ShaderRecord),
            Class::UniformConstant if variable.initializer.is_none() => Region::Uniform { set, binding },
            // Blocks in a workgroup's memory alias each other.
            Class::Workgroup if decoration(Decoration::Aliased).is_some() => return Err(Halt::Unsupported),
            Class::Workgroup => {
                let value = self.initial_value(variable, ty)?;
                if self.shared.len() + value.len() > MAX_CELLS {
                    return Err(Halt::MemoryLimit);
                }
                let span = Span { start: self.shared.len() as u32, len: value.len() as u32 };
                self.shared.extend(value);
                Region::Shared(span)
            }
            Class::Function
            | Class::Private
            | Class::UniformConstant
            | Class::RayPayloadKHR
            | Class::CallableDataKHR => Region::Local(self.local_storage(variable, ty)?),
            _ => {
                let span = self.local_storage(variable, ty)?;
                self.connect(variable, ty, span)?;
                Region::Local(span)
            }
        };
        let pointer = self.encode(Pointer::to(region));
        self.set(inst, &pointer)
    }

    fn initial_value(&self, variable: view::Variable<'_>, ty: Id) -> Result<Cells, Halt> {
        match variable.initializer {
            Some(value) if self.module.type_of(value) == ty => self.get(value).map(Cells::from_slice),
            Some(_) => Err(Halt::Unsupported),
            None => self.filled(ty, None),
        }
    }

    fn local_storage(&mut self, variable: view::Variable<'_>, ty: Id) -> Result<Span, Halt> {
        let value = self.initial_value(variable, ty)?;
        self.storage_for(variable.inst.id(), &value)
    }

    /// Makes `parameter` point to a copy of what `argument` points to.
    pub(super) fn pass_by_value(&mut self, parameter: InstRef<'_>, argument: Id) -> Result<(), Halt> {
        let value = self.load(argument, self.pointee(argument)?)?;
        let span = self.storage_for(parameter.id(), &value)?;
        let pointer = self.encode(Pointer::to(Region::Local(span)));
        self.set(parameter, &pointer)
    }

    /// Fills the cells that belong to `owner`.
    fn storage_for(&mut self, owner: Id, value: &Cells) -> Result<Span, Halt> {
        let span = match self.regions.of_variable.get(&owner) {
            Some(&span) => span,
            None => self.allocate(value.len())?,
        };
        self.regions.of_variable.insert(owner, span);
        self.outcome.steps += (value.len() / super::CELLS_PER_STEP) as u64;
        self.current.cells[span.range()].copy_from_slice(value);
        Ok(span)
    }
}
