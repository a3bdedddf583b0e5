//! Variables that are read and never written.
//!
//! Pointers are followed through access chains, copies and calls. Whatever else takes one may write through it.

use hashbrown::{HashMap, HashSet};
use spirv_kit_ir::grammar::{Decoration, Op, StorageClass};
use spirv_kit_ir::{ControlFlow, Id, InstRef, Module, Section, Type, view};

use crate::Rule;
use crate::context::Context;
use crate::report::Finding;

/// What is done with the pointers of a module.
#[derive(Default)]
struct Accesses<'m> {
    /// For a derived pointer its base, and for a parameter its arguments.
    bases: HashMap<Id, Vec<Id>>,
    /// Each pointer that is read, with the instruction, in order.
    reads: Vec<(Id, InstRef<'m>)>,
    written: Vec<(Id, InstRef<'m>)>,
}

pub(crate) fn check<'m>(cx: &Context<'m>) -> Vec<Finding<'m>> {
    let module = cx.module;
    let accesses = Accesses::of(cx);
    let written = accesses.spread(&accesses.written);
    let read = accesses.spread(&accesses.reads);
    let variables = module.insts().filter_map(|inst| inst.view::<view::Variable<'_>>());
    let unwritten =
        variables.filter(|variable| starts_undefined(cx, *variable) && !written.contains_key(&variable.inst.id()));
    let finding = |variable: view::Variable<'m>| {
        let subject = variable.inst.id();
        Some(Finding { rule: Rule::NeverWritten, inst: *read.get(&subject)?, subject, cause: Some(variable.inst) })
    };
    unwritten.filter_map(finding).collect()
}

fn starts_undefined(cx: &Context<'_>, variable: view::Variable<'_>) -> bool {
    let is_own_memory = match variable.storage_class {
        StorageClass::Function | StorageClass::Private => true,
        // Blocks of workgroup memory overlap, so a write to one is a write to the others.
        StorageClass::Workgroup => !cx.variable_has(variable.inst, Decoration::Block),
        _ => false,
    };
    let held = cx.module.pointee(variable.inst.ty()).unwrap_or_default();
    let is_empty = matches!(cx.module.ty(held), Type::Struct { members: [] });
    is_own_memory
        && !is_empty
        && variable.initializer.is_none()
        && !cx.has(variable.inst.id(), Decoration::LinkageAttributes)
}

/// The loads that only copy an argument back, after its call, to a local variable that nothing reads. glslang does
/// that for each `out` parameter, also for the output stream of an HLSL geometry shader, which holds no value.
fn idle_copies(cx: &Context<'_>) -> HashSet<Id> {
    let module = cx.module;
    let calls = cx.code().filter_map(|inst| inst.view::<view::FunctionCall<'_>>());
    let arguments: HashSet<Id> = calls.flat_map(|call| call.arguments).copied().collect();
    let others = cx.code().filter(|inst| inst.op() != Op::Store);
    let used: HashSet<Id> = others.flat_map(|inst| inst.id_operands().map(|(_, id)| id)).collect();
    let is_idle = |store: &view::Store<'_>| {
        let is_local = module.def(store.pointer).is_some_and(|def| def.op() == Op::Variable && def.block().is_some());
        let is_copy = module.def_as::<view::Load<'_>>(store.object).is_some_and(|it| arguments.contains(&it.pointer));
        is_local && is_copy && !used.contains(&store.pointer) && !used.contains(&store.object)
    };
    cx.code().filter_map(|inst| inst.view()).filter(is_idle).map(|store| store.object).collect()
}

/// The parameters of each function that has a body.
fn parameters(module: &Module) -> HashMap<Id, Vec<Id>> {
    let defined = module.functions().filter(|&function| module.entry_block(function).is_some());
    defined.map(|it| (module.function_def(it).id(), module.parameters(it).map(InstRef::id).collect())).collect()
}

impl<'m> Accesses<'m> {
    fn of(cx: &Context<'m>) -> Self {
        let module = cx.module;
        let parameters = parameters(module);
        let mut accesses = Self::default();
        // An initializer or a constant may hold a variable's address.
        module.section(Section::Globals).filter(|inst| !inst.is_debug_info()).for_each(|inst| accesses.may_write(inst));
        for function in module.functions() {
            let flow = ControlFlow::new(module, function);
            let reachable = flow.reachable_nodes().flat_map(|node| module.block_insts(flow.block(node)));
            for inst in reachable.filter(|inst| !inst.is_debug_info()) {
                accesses.add(inst, &parameters);
            }
        }
        let idle = idle_copies(cx);
        accesses.reads.retain(|(_, inst)| !idle.contains(&inst.id()));
        accesses
    }

    fn add(&mut self, inst: InstRef<'m>, parameters: &HashMap<Id, Vec<Id>>) {
        if let Some(view::Load { pointer, .. }) = inst.view() {
            self.reads.push((pointer, inst));
        } else if let Some(view::CopyMemory { target, source, .. }) = inst.view() {
            self.reads.push((source, inst));
            self.written.push((target, inst));
        } else if let Some(view::AnyAccessChain { base, .. }) = inst.view() {
            self.bases.insert(inst.id(), vec![base]);
        } else if let Some(view::CopyObject { operand, .. }) = inst.view() {
            self.bases.insert(inst.id(), vec![operand]);
        } else if let Some(call) = inst.view::<view::FunctionCall<'_>>()
            && let Some(parameters) = parameters.get(&call.function)
        {
            for (&parameter, &argument) in parameters.iter().zip(call.arguments) {
                self.bases.entry(parameter).or_default().push(argument);
            }
        } else {
            self.may_write(inst);
        }
    }

    fn may_write(&mut self, inst: InstRef<'m>) {
        let module = inst.module();
        let ids = inst.id_operands().map(|(_, id)| id).chain(inst.possible_ids());
        self.written.extend(ids.filter(|&id| module.storage_class(module.type_of(id)).is_some()).map(|id| (id, inst)));
    }

    /// Each of the pointers and all that they derive from, with the first of the accesses that leads there.
    fn spread(&self, accesses: &[(Id, InstRef<'m>)]) -> HashMap<Id, InstRef<'m>> {
        let mut reached = HashMap::new();
        let mut pending = Vec::new();
        for &(pointer, inst) in accesses {
            pending.push(pointer);
            while let Some(pointer) = pending.pop() {
                if !reached.contains_key(&pointer) {
                    reached.insert(pointer, inst);
                    pending.extend(self.bases.get(&pointer).into_iter().flatten());
                }
            }
        }
        reached
    }
}
