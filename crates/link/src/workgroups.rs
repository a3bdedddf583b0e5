//! Keeps each entry point's workgroup size.
//!
//! A constant decorated `WorkgroupSize` overrules the size of every entry point in its module, so after linking it
//! would overrule those of the other inputs. It becomes an execution mode of its own entry points instead.

use spirv_kit_diagnostic::Diagnostic;
use spirv_kit_ir::grammar::{BuiltIn, Decoration, ExecutionMode, Op, Version};
use spirv_kit_ir::view::{self, Decorate};
use spirv_kit_ir::{Id, InstRef, Module, Operands, Section, Words};

use crate::numbers::Ids;
use crate::{Input, Set};

/// The execution modes that replace each input's built-in; none if the built-ins can stay.
#[derive(Default)]
pub(crate) struct Sizes(Vec<Vec<(Op, Words)>>);

fn is_built_in(found: &Decorate<'_>) -> bool {
    found.decoration == Decoration::BuiltIn
        && found.parameters == [BuiltIn::WorkgroupSize.0]
        && found.inst.module().op_of(found.target).is_constant()
}

fn size_constant(module: &Module) -> Option<InstRef<'_>> {
    module.def(module.views::<Decorate<'_>>(Section::Annotations).find(is_built_in)?.target)
}

impl Sizes {
    pub(crate) fn new(inputs: &[Input<'_>], ids: &Ids, version: Version, warnings: &mut Vec<Diagnostic>) -> Self {
        let constants: Vec<_> = inputs.iter().map(|input| size_constant(input.module)).collect();
        let concerned = (0..inputs.len()).filter(|&index| {
            constants[index].is_some() || inputs[index].module.entry_points().any(|entry| entry.model.has_workgroups())
        });
        let distinct: Set<_> =
            concerned.map(|index| constants[index].map(|constant| ids.of(index, constant.id()))).collect();
        if distinct.len() < 2 {
            return Self::default();
        }
        let modes_of = |(index, input): (usize, &Input<'_>)| {
            let (module, Some(constant)) = (input.module, constants[index]) else { return Vec::new() };
            let parts = constant.ids::<3>();
            let is_fixed = parts.iter().all(|&part| module.u32_value(part).is_some());
            let (op, mode) = if is_fixed || version < Version::V1_2 {
                let default = |part| {
                    module
                        .def(part)
                        .filter(|def| matches!(def.op(), Op::Constant | Op::SpecConstant))
                        .map_or(1, |def| def.word_at(0))
                };
                (Op::ExecutionMode, (ExecutionMode::LocalSize, parts.map(default)).to_words())
            } else {
                (Op::ExecutionModeId, (ExecutionMode::LocalSizeId, parts.map(|part| ids.of(index, part))).to_words())
            };
            if !is_fixed && op == Op::ExecutionMode {
                let message =
                    format!("the workgroup size of {} can no longer be specialized, and keeps its default", input.name);
                warnings.push(
                    Diagnostic::warning("link-workgroup-size", message).with_help("from SPIR-V 1.2 on it can be kept"),
                );
            }
            let mut functions: Vec<Id> = module
                .entry_points()
                .filter(|entry| entry.model.has_workgroups())
                .map(|entry| entry.function)
                .collect();
            functions.sort_unstable();
            functions.dedup();
            functions.into_iter().map(|function| (op, (ids.of(index, function), &mode).to_words())).collect()
        };
        Self(inputs.iter().enumerate().map(modes_of).collect())
    }

    pub(crate) fn modes(&self, input: usize) -> &[(Op, Words)] {
        self.0.get(input).map_or(&[], Vec::as_slice)
    }

    /// Whether those modes take the place of this instruction.
    #[inline]
    pub(crate) fn replaces(&self, input: usize, inst: InstRef<'_>) -> bool {
        let is_size = |found: view::ExecutionMode<'_>| {
            matches!(found.mode, ExecutionMode::LocalSize | ExecutionMode::LocalSizeId)
        };
        !self.0.is_empty()
            && (inst.view().as_ref().is_some_and(is_built_in)
                || !self.modes(input).is_empty() && inst.view().is_some_and(is_size))
    }
}
