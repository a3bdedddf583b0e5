//! The current entry point, and its execution modes.

use spirv_kit_grammar::{ExecutionMode, ExecutionModel, Op, OperandKind};
use spirv_kit_ir::{At, Id, Inst, Section, view};

use super::{Compiler, Facts, bad_argument};
use crate::{Output, Result};

impl Compiler {
    /// The current entry point. A library has none.
    pub fn entry_point(&self) -> Option<view::EntryPoint<'_>> {
        self.module().entry_points().nth(self.entry_position)
    }

    /// Its stage.
    pub fn execution_model(&self) -> Option<ExecutionModel> {
        self.entry_point().map(|entry| entry.execution_model)
    }

    /// Chooses the entry point that reflection and translation are about.
    ///
    /// # Errors
    /// If the module has no such entry point. The earlier choice then stays.
    pub fn set_entry_point(&mut self, name: &str, stage: ExecutionModel) -> Result<()> {
        let position = self.position_of(name, stage)?;
        if position != self.entry_position {
            self.entry_position = position;
            self.facts = Facts::default();
            self.forget_output();
        }
        let common = self.driver.target_mut().common_mut();
        common.entry_point = Some(name.to_owned());
        common.stage = Some(stage);
        Ok(())
    }

    /// Gives an entry point another name. If it is the current one, it stays so.
    ///
    /// # Errors
    /// If the module has no such entry point, or no instruction can hold the name.
    pub fn rename_entry_point(&mut self, name: &str, stage: ExecutionModel, new_name: &str) -> Result<()> {
        self.driver.rename_entry_point(name, stage, new_name)
    }

    /// What the last translation calls an entry point. One that has not been translated has its own name.
    ///
    /// # Errors
    /// If the module has no such entry point.
    pub fn final_entry_point_name<'a>(&'a self, name: &'a str, stage: ExecutionModel) -> Result<&'a str> {
        let is_current = self.position_of(name, stage)? == self.entry_position;
        Ok(match self.output.as_ref().filter(|_| is_current) {
            Some(Output::Msl(translation)) => &translation.entry_point,
            Some(Output::Wgsl(translation)) => &translation.entry_point,
            Some(Output::Hlsl(translation)) => &translation.entry_point,
            Some(Output::Glsl(translation)) => {
                let function = self.entry_function();
                translation.names.iter().find(|named| named.id == function).map_or(name, |named| &named.name)
            }
            _ => name,
        })
    }

    /// The execution modes of the entry point, in the order of their numbers.
    pub fn execution_modes(&self) -> Vec<ExecutionMode> {
        let mut modes = Vec::from_iter(self.declared_modes().map(|declared| declared.mode));
        modes.sort_unstable_by_key(|mode| mode.0);
        modes.dedup();
        modes
    }

    /// The parameters of an execution mode that the entry point has.
    pub fn execution_mode_parameters(&self, mode: ExecutionMode) -> Option<&[u32]> {
        self.declared_modes().filter(|declared| declared.mode == mode).last().map(|declared| declared.parameters)
    }

    /// A side of the workgroup, or a count of invocations, vertices or primitives. It is zero for any other mode.
    /// `LocalSize` gives the values of the built-in `WorkgroupSize` or of the constants in `LocalSizeId`, if there are any.
    pub fn execution_mode_argument(&self, mode: ExecutionMode, index: u32) -> u32 {
        let parameter = |mode, index: u32| self.execution_mode_parameters(mode)?.get(index as usize).copied();
        let found = match mode {
            ExecutionMode::LocalSize if let Some(built_in) = self.workgroup_size_built_in() => {
                self.constant_component(built_in, 0, index).ok().map(|side| side as u32)
            }
            ExecutionMode::LocalSize => match parameter(ExecutionMode::LocalSizeId, index) {
                Some(constant) => self.defaults().get(Id(constant)).map(|side| side as u32),
                None => parameter(mode, index),
            },
            ExecutionMode::LocalSizeId => parameter(mode, index),
            ExecutionMode::Invocations | ExecutionMode::OutputVertices | ExecutionMode::OutputPrimitivesEXT => {
                parameter(mode, 0)
            }
            _ => None,
        };
        found.unwrap_or(0)
    }

    /// Gives the entry point a mode, with as many of `arguments` as that has parameters. `LocalSize` also changes the
    /// sides of the built-in `WorkgroupSize` that are not specialization constants.
    ///
    /// # Errors
    /// If there is no entry point or no such mode, or the mode takes an id and gets none.
    pub fn set_execution_mode(&mut self, mode: ExecutionMode, arguments: [u32; 3]) -> Result<()> {
        let function = self.entry_point().ok_or_else(|| bad_argument("the module has no entry point"))?.entry_point;
        let parameters = OperandKind::ExecutionMode.enumerant(mode.0).map(|known| known.parameters());
        let Some(parameters) = parameters.filter(|parameters| parameters.len() <= arguments.len()) else {
            return Err(bad_argument(format_args!("the execution mode {mode} cannot be set")));
        };
        let given = &arguments[..parameters.len()];
        for (parameter, &argument) in parameters.iter().zip(given) {
            if parameter.kind.is_id() {
                self.driver.check_defined(Id(argument))?;
            } else if parameter.kind != OperandKind::LiteralInteger && parameter.kind.enumerant(argument).is_none() {
                return Err(bad_argument(format_args!("the execution mode {mode} cannot have the operand {argument}")));
            }
        }
        let takes_ids = parameters.iter().any(|parameter| parameter.kind.is_id());
        let op = if takes_ids { Op::ExecutionModeId } else { Op::ExecutionMode };
        self.unset_execution_mode(mode);
        self.driver.edit(|editor| _ = editor.add(At::Section(Section::ExecutionModes), op, (function, mode, given)));
        if mode == ExecutionMode::LocalSize { self.resize_workgroup_built_in(arguments) } else { Ok(()) }
    }

    /// Takes a mode from the entry point, if it has it.
    pub fn unset_execution_mode(&mut self, mode: ExecutionMode) {
        let stale = self.declared_modes().filter(|declared| declared.mode == mode);
        let stale = Vec::from_iter(stale.map(|declared| Inst::from(declared.inst)));
        if !stale.is_empty() {
            self.driver.edit(|editor| stale.into_iter().for_each(|inst| editor.remove(inst)));
        }
    }

    pub(super) fn entry_function(&self) -> Id {
        self.entry_point().map_or(Id::NONE, |entry| entry.entry_point)
    }

    fn declared_modes(&self) -> impl Iterator<Item = view::AnyExecutionMode<'_>> {
        let function = self.entry_function();
        let all = self.module().views::<view::AnyExecutionMode<'_>>(Section::ExecutionModes);
        all.filter(move |declared| declared.entry_point == function)
    }

    fn position_of(&self, name: &str, stage: ExecutionModel) -> Result<usize> {
        let is_it = |entry: view::EntryPoint<'_>| entry.execution_model == stage && entry.name == name.as_bytes();
        let position = self.module().entry_points().position(is_it);
        position
            .ok_or_else(|| bad_argument(format_args!("the module has no entry point {name:?} of the model {stage}")))
    }
}
