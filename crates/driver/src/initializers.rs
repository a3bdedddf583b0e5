//! WebGPU wants every variable initialized where it is declared. Towards Vulkan, initializers become stores.

use hashbrown::HashSet;
use spirv_kit_grammar::{Capability, ExecutionModel, Op, StorageClass};
use spirv_kit_ir::view::Variable;
use spirv_kit_ir::{At, Block, Editor, Id, IdMap, InstRef, Module, Section, Type};
use spirv_kit_opt::{Context, Error, Pass};

fn is_initializable(variable: &Variable<'_>) -> bool {
    matches!(variable.storage_class, StorageClass::Output | StorageClass::Private | StorageClass::Function)
}

/// Gives a null initializer to each variable that lacks one, and whose type has a null value.
pub(crate) struct AddInitializers;

impl Pass for AddInitializers {
    fn name(&self) -> &str {
        "add-initializers"
    }

    fn run(&self, cx: &mut Context<'_>) -> Result<(), Error> {
        let has_null = types_with_null(cx);
        let variables = cx.insts().filter_map(InstRef::view::<Variable<'_>>).filter(is_initializable);
        let bare = variables.filter(|variable| variable.initializer.is_none());
        let bare: Vec<_> = bare
            .filter_map(|it| {
                Some((it.inst.handle(), it.storage_class, cx.pointee(it.inst.ty()).filter(|&ty| has_null[ty])?))
            })
            .collect();
        for (variable, class, ty) in bare {
            let null = cx.null_constant(ty);
            cx.rewrite(variable, Op::Variable, (class, null));
        }
        Ok(())
    }
}

/// A narrow number that a module can only load and store has no constants.
fn types_with_null(module: &Module) -> IdMap<bool> {
    let has = |capability| module.features().has_capability(capability);
    let mut has_null = module.id_map::<bool>();
    for id in module.section(Section::Globals).map(InstRef::id) {
        has_null[id] = match module.ty(id) {
            Type::Int { width: 8, .. } => has(Capability::Int8),
            Type::Int { width: 16, .. } => has(Capability::Int16),
            Type::Float { width: 16, encoding: None, .. } => has(Capability::Float16),
            Type::Bool | Type::Int { .. } | Type::Float { .. } => true,
            Type::Vector { element, .. }
            | Type::VectorId { element, .. }
            | Type::Matrix { column: element, .. }
            | Type::Array { element, .. }
            | Type::CooperativeMatrix { element, .. } => has_null[element],
            Type::Struct { members } => members.iter().all(|&member| has_null[member]),
            _ => false,
        };
    }
    has_null
}

/// Stores each initializer at the start of the variable's function, or of the entry points that have the variable.
pub(crate) struct InitializersToStores;

/// A variable and its initializer.
type Initialized = (Id, Id);

impl Pass for InitializersToStores {
    fn name(&self) -> &str {
        "initializers-to-stores"
    }

    fn run(&self, cx: &mut Context<'_>) -> Result<(), Error> {
        let mut stores: Vec<(Block, Vec<Initialized>)> = Vec::new();
        for block in cx.functions().filter_map(|function| cx.entry_block(function)) {
            stores.push((block, cx.block_insts(block).filter_map(initialized).collect()));
        }
        let mut kept = HashSet::new();
        let mut started = HashSet::new();
        for entry in cx.entry_points() {
            if shares_outputs(entry.execution_model) {
                let is_output = |&&id: &&Id| cx.storage_class(cx.type_of(id)) == Some(StorageClass::Output);
                kept.extend(entry.interface.iter().filter(is_output).copied());
            }
        }
        for entry in cx.entry_points().filter(|entry| started.insert(entry.entry_point)) {
            let mut globals = [entry.interface, &cx.used_variables(entry.entry_point)].concat();
            globals.sort_unstable();
            globals.dedup();
            let globals = globals.into_iter().filter(|id| !kept.contains(id)).filter_map(|id| initialized(cx.def(id)?));
            let start = cx.function_named(entry.entry_point).and_then(|function| cx.entry_block(function));
            stores.extend(start.map(|block| (block, globals.collect())));
        }
        stores.iter().for_each(|(block, variables)| store_all(cx, *block, variables));

        let is_moved = |&(id, _): &Initialized| !kept.contains(&id);
        let moved = cx.insts().filter(|&inst| initialized(inst).as_ref().is_some_and(is_moved));
        let moved: Vec<_> = moved.map(|inst| (inst.handle(), inst.enum_at::<StorageClass>(0))).collect();
        moved.into_iter().for_each(|(variable, class)| cx.rewrite(variable, Op::Variable, class));
        Ok(())
    }
}

/// Whether invocations write the same outputs, so that a store in each could undo another's work.
fn shares_outputs(stage: ExecutionModel) -> bool {
    matches!(stage, ExecutionModel::TessellationControl | ExecutionModel::MeshNV | ExecutionModel::MeshEXT)
}

fn initialized(inst: InstRef<'_>) -> Option<Initialized> {
    Some((inst.id(), inst.view().filter(is_initializable)?.initializer?))
}

fn store_all(editor: &mut Editor, block: Block, variables: &[Initialized]) {
    let start = editor.start_of(block);
    variables.iter().fold(start, |at, &(variable, value)| At::After(editor.add(at, Op::Store, (variable, value))));
}
