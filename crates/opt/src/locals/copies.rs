//! Local variables that are written once, as a whole: copies of other memory, and tables of constants.

use super::retype::is_aggregate;
use super::{conversion_size, match_pointee, retype_derived};
use crate::analysis::convergence::{self, LazySources, LazyUniformity};
use crate::analysis::memory::{self, Region, Regions};
use crate::analysis::{decorations, traits};
use crate::prelude::*;

/// A copy is followed through at most this many levels of members.
const DEPTH_LIMIT: usize = 16;

/// The only store to a variable that is otherwise only loaded from.
fn only_store(editor: &Editor, variable: Id) -> Option<view::Store<'_>> {
    let mut store = None;
    let is_simple = memory::accesses_are(editor, variable, |user, operand| match (user.op(), operand) {
        (Op::Load, view::Load::POINTER) => memory::is_plain_access(user),
        (Op::Store, view::Store::POINTER) => {
            let is_whole = user.fields::<view::Store>().pointer == variable;
            let is_first = store.replace(user.handle()).is_none();
            is_whole && is_first && memory::is_plain_access(user)
        }
        (Op::ImageTexelPointer, view::ImageTexelPointer::IMAGE) => true,
        _ => user.is::<view::Interpolation>(),
    });
    let store = store.filter(|_| is_simple)?;
    let is_only_write = editor.initializer_of(variable).is_none() && !memory::is_volatile(editor, variable);
    is_only_write.then(|| editor.inst(store).fields())
}

/// Gives each table of constants an initializer in place of its store, and keeps one of those that are equal.
pub(crate) fn share_tables(editor: &mut Editor, function: Function) {
    let mut tables = Map::default();
    for variable in editor.local_variables(function) {
        let store = only_store(editor, variable).filter(|store| editor.constant(store.object).is_some());
        let Some(def) = editor.def_handle(variable) else { continue };
        if let Some((store, table)) = store.map(|store| (store.inst.handle(), store.object)) {
            editor.rewrite(def, Op::Variable, (StorageClass::Function, table));
            editor.remove(store);
        }
        let Some(table) = editor.initializer_of(variable) else { continue };
        if !memory::is_read_only(editor, variable) || memory::is_volatile(editor, variable) {
            continue;
        }
        let shared = tables.entry((editor.inst(def).ty(), table)).or_insert(variable);
        if *shared == variable {
            continue;
        }
        // Of two equal tables, the more precise one stays.
        if decorations::can_stand_for(editor, *shared, variable) {
            editor.replace(def, *shared);
        } else if decorations::can_stand_for(editor, variable, *shared) {
            editor.replace_uses(*shared, variable);
            editor.remove_def(*shared);
            *shared = variable;
        }
    }
}

/// A part of what a pointer leads to.
#[derive(PartialEq)]
struct Source {
    pointer: Id,
    path: Words,
}

/// What is found out once for all variables of a function.
#[derive(Default)]
struct Findings {
    regions: Regions,
    is_read_only: Map<Id, bool>,
    /// The place of each instruction in its function.
    positions: Map<Inst, usize>,
    uniformity: LazyUniformity,
}

/// Reads from the original in place of each local copy of memory that does not change.
pub(crate) fn propagate_copies(cx: &mut Context<'_>, function: Function) {
    let mut variables = cx.local_variables(function);
    // A copy of a copy becomes a copy of the original, which the second sweep finds.
    for _ in 0..2 {
        let count = variables.len();
        let mut findings = Findings::default();
        variables.retain(|&variable| propagate(cx, function, variable, &mut findings).is_none());
        if variables.len() == count {
            break;
        }
    }
}

/// Replaces one variable by the memory that it is a copy of, if that is safe.
fn propagate(cx: &mut Context<'_>, function: Function, variable: Id, findings: &mut Findings) -> Option<()> {
    let editor = &mut cx.editor;
    let growth = &mut cx.growth;
    let store = only_store(editor, variable)?;
    let value = store.object;
    let store = store.inst.handle();
    let source = source_of(editor, value, DEPTH_LIMIT)?;
    let is_stable = match findings.regions.of(editor, source.pointer) {
        Region::Constant => true,
        // Nothing in the module stores to an input, yet some inputs change.
        Region::Own(_) if editor.pointer_class(source.pointer) == Some(StorageClass::Input) => false,
        Region::Own(original) if original != variable => {
            *findings.is_read_only.entry(original).or_insert_with(|| memory::is_read_only(editor, original))
        }
        _ => false,
    };
    let class = editor.pointer_class(source.pointer).filter(|_| is_stable)?;
    let ty = part_type(editor, &source)?;
    if findings.positions.is_empty() {
        findings.positions.extend(editor.function_insts(function).map(Inst::from).zip(0..));
    }
    let flow = editor.control_flow(function);
    if !comes_first(editor, &flow, &findings.positions, store, variable)
        || may_be_non_uniform(editor, source.pointer)
        || !keeps_indices_uniform(editor, &cx.sources, &flow, variable, source.pointer, findings)
    {
        return None;
    }
    // The original may have another layout, which each load of an aggregate then has to convert.
    let mut loads = Vec::new();
    memory::accesses_are(editor, variable, |user, _| {
        loads.extend((user.op() == Op::Load).then_some(user.handle()));
        true
    });
    let conversion = conversion_size(editor, ty, editor.pointee_of(variable)?, growth.left())?;
    let whole_loads = loads.iter().filter(|&&load| is_aggregate(editor, editor.inst(load).ty())).count();
    growth.take(conversion * whole_loads)?;

    let mut pointer = source.pointer;
    if !source.path.is_empty() {
        let indices: Vec<Id> = source.path.iter().map(|&index| editor.index_constant(index)).collect();
        let ty = editor.pointer_type(class, ty);
        pointer = editor.at(At::Before(store)).access_chain(ty, pointer, &indices);
    }
    // The variable takes the new type first, so that only its own users are followed.
    editor.set_type(editor.def_handle(variable)?, editor.type_of(pointer));
    retype_derived(editor, variable);
    editor.replace_uses_if(variable, pointer, |place| place.user.handle() != store);
    for load in loads {
        // Only in an invalid module can a part cost more than the whole.
        let wanted = editor.inst(load).ty();
        let held = editor.pointee_of(editor.inst(load).fields::<view::Load>().pointer);
        if held.and_then(|held| conversion_size(editor, held, wanted, conversion)).is_some() {
            match_pointee(editor, load);
        }
    }
    editor.remove_with_operands(store);
    Some(())
}

/// Whether the original was chosen by an index that is not uniform, which new loads from it would not say.
fn may_be_non_uniform(editor: &Editor, original: Id) -> bool {
    let is_marked = |id| editor.has_decoration(id, Decoration::NonUniform);
    is_marked(original)
        || convergence::has_index_that_must_be_uniform(editor, original)
            && editor.users(original).any(|user| is_marked(user.id()))
}

/// A copy may be indexed freely, and read anywhere. The original may need an index that is dynamically uniform.
fn keeps_indices_uniform(
    editor: &Editor,
    sources: &LazySources,
    flow: &ControlFlow,
    variable: Id,
    original: Id,
    findings: &Findings,
) -> bool {
    // A copy of a descriptor is not legal itself, and was written as if it were the original.
    if editor.pointee_of(variable).is_some_and(|ty| traits::holds_handle(editor, ty)) {
        return true;
    }
    let uniformity = || findings.uniformity.get(editor, sources, flow);
    // The original's own index is known to be uniform only where the copy is made.
    let is_indexed = convergence::has_index_that_must_be_uniform(editor, original);
    let home = editor.def(original).and_then(|def| flow.node_of(def));
    let stays_together = |user: InstRef<'_>| {
        let place = flow.node_of(user);
        home.zip(place).is_none_or(|(home, place)| convergence::ran_together(editor, flow, home, place))
    };
    let mut pending = vec![variable];
    while let Some(pointer) = pending.pop() {
        for user in editor.users(pointer) {
            if let Some(chain) = user.view::<view::AnyAccessChain>() {
                let is_uniform = |&index: &Id| {
                    editor.op_of(index).is_constant() || uniformity().operand(user, index).is_dynamically_uniform()
                };
                if !convergence::uniform_indices(editor, original, chain.indexes).iter().all(is_uniform) {
                    return false;
                }
            }
            if user.op() == Op::Load && is_indexed && !stays_together(user) {
                return false;
            }
            if user.is::<view::PointerStep>() {
                pending.push(user.id());
            }
        }
    }
    true
}

/// Whether `store` dominates every other use of the variable.
fn comes_first(editor: &Editor, flow: &ControlFlow, positions: &Map<Inst, usize>, store: Inst, variable: Id) -> bool {
    let node_of = |inst: InstRef<'_>| flow.node_of(inst);
    let Some(home) = node_of(editor.inst(store)) else { return false };
    editor.users(variable).all(|user| match node_of(user) {
        Some(node) if node == home => positions.get(&user.handle()) >= positions.get(&store),
        node => node.is_none_or(|node| flow.dominates(home, node)),
    })
}

/// The memory of which `value` is a copy, element for element.
fn source_of(editor: &Editor, value: Id, depth: usize) -> Option<Source> {
    let def = editor.def(value)?;
    let depth = depth.checked_sub(1)?;
    match def.op() {
        Op::Load if memory::is_plain_access(def) => {
            Some(Source { pointer: def.fields::<view::Load>().pointer, path: Words::new() })
        }
        Op::CopyObject | Op::CopyLogical => source_of(editor, def.fields::<view::Unary>().operand, depth),
        Op::CompositeExtract => {
            let extract = def.fields::<view::CompositeExtract>();
            let mut source = source_of(editor, extract.composite, depth)?;
            source.path.extend_from_slice(extract.indexes);
            Some(source)
        }
        Op::CompositeConstruct => {
            source_of_elements(editor, def.ty(), def.fields::<view::CompositeConstruct>().constituents, depth)
        }
        Op::CompositeInsert => {
            let elements = crate::simplify::inserted_elements(editor, def)?;
            source_of_elements(editor, def.ty(), &elements, depth)
        }
        _ => None,
    }
}

/// The memory whose elements these are copies of, all of them and in order.
fn source_of_elements(editor: &Editor, ty: Id, elements: &[Id], depth: usize) -> Option<Source> {
    let mut whole = None;
    for (&element, index) in elements.iter().zip(0..) {
        let mut source = source_of(editor, element, depth)?;
        if source.path.pop() != Some(index) || whole.as_ref().is_some_and(|whole| *whole != source) {
            return None;
        }
        whole = Some(source);
    }
    let original = part_type(editor, whole.as_ref()?)?;
    let count = Some(elements.len() as u32);
    let is_alike = editor.op_of(original) == editor.op_of(ty) && editor.element_count(ty) == count;
    whole.filter(|_| is_alike && editor.element_count(original) == count)
}

fn part_type(editor: &Editor, source: &Source) -> Option<Id> {
    editor.part_type(editor.pointee_of(source.pointer)?, &source.path)
}
