//! Keeps each entry point's workgroup size.
//!
//! A constant decorated `WorkgroupSize` overrules the size of every entry point in its module, so after linking it
//! would overrule those of the other inputs. It becomes an execution mode of its own entry points instead.

use spirv_kit_diagnostic::Diagnostic;
use spirv_kit_ir::grammar::{BuiltIn, Capability, Decoration, ExecutionMode, Op, Version};
use spirv_kit_ir::view::{self, AnyDecorate};
use spirv_kit_ir::{Id, InstRef, Module, Operands, Section, Words, view_family};

use crate::numbers::Ids;
use crate::{Error, Input, Set};

/// The execution modes that replace each input's built-in; none if the built-ins can stay.
#[derive(Default)]
pub(crate) struct Sizes(Vec<Vec<(Op, Words)>>);

view_family! {
    struct Composite<'m> { constituents: &'m [Id] }
    view::ConstantComposite | view::SpecConstantComposite => { constituents },
}

view_family! {
    struct Replicated<'m> { value: Id }
    view::ConstantCompositeReplicateEXT | view::SpecConstantCompositeReplicateEXT => { value },
}

fn is_built_in(found: &AnyDecorate<'_>) -> bool {
    found.decoration == Decoration::BuiltIn
        && found.parameters == [BuiltIn::WorkgroupSize.0]
        && found.inst.module().op_of(found.target).is_constant()
}

fn size_constant(module: &Module) -> Option<InstRef<'_>> {
    module.def(module.views::<AnyDecorate<'_>>(Section::Annotations).find(is_built_in)?.target)
}

/// The execution mode that says what a `WorkgroupSize` constant does. `new_id` gives an id's number in the result.
fn size_mode(
    input: &Input<'_>,
    constant: InstRef<'_>,
    version: Version,
    new_id: impl Fn(Id) -> Id,
) -> Result<(Op, Words), Error> {
    let refuse = |cause: &str, help: &str| {
        let message =
            format!("the workgroup size of {} {cause}, and would overrule those of the other inputs", input.name);
        Error::from(Diagnostic::error("link-workgroup-size", message).with_help(help))
    };
    let sizes = match constant.view::<Composite>() {
        // The inputs need not be valid, so a size may be missing.
        Some(Composite { constituents, .. }) => {
            std::array::from_fn(|axis| constituents.get(axis).copied().unwrap_or(Id::NONE))
        }
        None if let Some(Replicated { value, .. }) = constant.view() => [value; 3],
        _ => return Err(refuse("is computed as a whole", "make it an OpSpecConstantComposite of three sizes")),
    };
    match sizes.map(|size| input.module.u32_value(size)) {
        [Some(x), Some(y), Some(z)] => Ok((Op::ExecutionMode, (ExecutionMode::LocalSize, [x, y, z]).to_words())),
        _ if version >= Version::V1_2 => {
            Ok((Op::ExecutionModeId, (ExecutionMode::LocalSizeId, sizes.map(new_id)).to_words()))
        }
        _ => Err(refuse(
            "is a specialization constant",
            "compile for SPIR-V 1.2 or later, which has LocalSizeId, or fix the size with `spirv-opt --freeze-spec-const`",
        )),
    }
}

impl Sizes {
    pub(crate) fn new(
        inputs: &[Input<'_>],
        ids: &Ids,
        version: Version,
        warnings: &mut Vec<Diagnostic>,
    ) -> Result<Self, Error> {
        let constants: Vec<_> = inputs.iter().map(|input| size_constant(input.module)).collect();
        let concerned = (0..inputs.len()).filter(|&index| {
            constants[index].is_some()
                || inputs[index].module.entry_points().any(|entry| entry.execution_model.has_workgroups())
        });
        let distinct: Set<_> =
            concerned.map(|index| constants[index].map(|constant| ids.of(index, constant.id()))).collect();
        // If every input with workgroups has the same constant, or none has one, nothing is overruled.
        if distinct.len() < 2 {
            return Ok(Self::default());
        }
        let modes_of = |(index, input): (usize, &Input<'_>)| {
            let entry_points = input.module.entry_points().filter(|entry| entry.execution_model.has_workgroups());
            let mut functions = Vec::from_iter(entry_points.map(|entry| ids.of(index, entry.entry_point)));
            functions.sort_unstable();
            functions.dedup();
            let Some(constant) = constants[index].filter(|_| !functions.is_empty()) else { return Ok(Vec::new()) };
            let (op, mode) = size_mode(input, constant, version, |id| ids.of(index, id))?;
            // Every Vulkan that takes SPIR-V 1.6 has the mode.
            let is_shader = input.module.features().has_capability(Capability::Shader);
            if op == Op::ExecutionModeId && is_shader && version < Version::V1_6 {
                let message = format!("the workgroup size of {} has become a LocalSizeId mode", input.name);
                let note = "Vulkan takes that with the maintenance4 feature, which is part of Vulkan 1.3";
                warnings.push(Diagnostic::warning("link-workgroup-size", message).with_note(note));
            }
            Ok(functions.into_iter().map(|function| (op, (function, &mode).to_words())).collect())
        };
        inputs.iter().enumerate().map(modes_of).collect::<Result<_, _>>().map(Self)
    }

    pub(crate) fn modes(&self, input: usize) -> &[(Op, Words)] {
        self.0.get(input).map_or(&[], Vec::as_slice)
    }

    /// Whether those modes take the place of this instruction.
    #[inline]
    pub(crate) fn replaces(&self, input: usize, inst: InstRef<'_>) -> bool {
        let is_size = |found: view::AnyExecutionMode<'_>| {
            matches!(found.mode, ExecutionMode::LocalSize | ExecutionMode::LocalSizeId)
        };
        !self.0.is_empty()
            && (inst.view().as_ref().is_some_and(is_built_in)
                || !self.modes(input).is_empty() && inst.view().is_some_and(is_size))
    }
}
