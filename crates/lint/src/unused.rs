//! Inputs and resources that no instruction uses.

use spirv_kit_ir::grammar::{Decoration, Op, StorageClass};
use spirv_kit_ir::{Id, Section, view};

use crate::Rule;
use crate::context::Context;
use crate::report::Finding;

/// Compilers declare built-ins unasked, another module may use an export, and a geometry shader's hardware passes an
/// input through.
const EXCUSES: [Decoration; 3] = [Decoration::BuiltIn, Decoration::LinkageAttributes, Decoration::PassthroughNV];

pub(crate) fn check<'m>(cx: &Context<'m>) -> Vec<Finding<'m>> {
    let module = cx.module;
    let mut is_used = module.id_map::<bool>();
    let users = [Section::Globals, Section::Functions, Section::Graphs].into_iter().flat_map(|it| module.section(it));
    for inst in users.filter(|inst| !inst.is_debug_info()) {
        inst.id_operands().map(|(_, id)| id).chain(inst.possible_ids()).for_each(|id| is_used[id] = true);
    }
    // A counter buffer comes with its buffer, which is reported in its place.
    for found in module.views::<view::AnyDecorate<'_>>(Section::Annotations) {
        if found.inst.op() == Op::DecorateId && found.decoration == Decoration::CounterBuffer {
            Id::slice(found.parameters).iter().for_each(|&counter| is_used[counter] = true);
        }
    }

    let finding = |variable: view::AnyVariable<'m>| {
        use StorageClass as Class;
        let rule = match variable.storage_class {
            Class::Input => Rule::UnusedInput,
            Class::UniformConstant
            | Class::Uniform
            | Class::StorageBuffer
            | Class::PushConstant
            | Class::AtomicCounter => Rule::UnusedResource,
            _ => return None,
        };
        let inst = variable.inst;
        // A kernel's constant tables have an initializer, and no host supplies them.
        let is_excused = variable.initializer.is_some() || EXCUSES.iter().any(|&excuse| cx.variable_has(inst, excuse));
        // A block may have no name but that of its type.
        let block = module.def(module.pointee(inst.ty()).unwrap_or_default()).filter(|ty| ty.op() == Op::TypeStruct);
        (!is_used[inst.id()] && !is_excused).then_some(Finding { rule, inst, subject: inst.id(), cause: block })
    };
    module.views(Section::Globals).filter_map(finding).collect()
}
