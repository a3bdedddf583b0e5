//! Legalizes a resource that is chosen at run time, by using each candidate under its condition.
//!
//! Four steps each bring a function nearer to that, and the optimizer cleans up between rounds of them:
//! 1. A texel pointer into a local copy of an image is made to follow the image itself.
//! 2. A run-time index into a local array of resources becomes a switch, so that the array can be split and promoted.
//! 3. A phi or a select of a struct or an array of resources becomes one for each element.
//! 4. A phi or a select of a resource becomes one of a number, and each use becomes a switch on that number.

use spirv_kit_uniformity::Level;

use super::candidates::{Encoded, Web, is_choice, options};
use crate::ErrorKind;
use crate::analysis::convergence::LazyUniformity;
use crate::analysis::{traits, validity};
use crate::flow::cases;
use crate::limits::Growth;
use crate::prelude::*;

/// `OpSwitch` takes this many cases under SPIR-V's universal limits.
const CASE_LIMIT: u32 = 16_383;
/// A case has a label, a branch and an edge of a phi.
const CASE_OVERHEAD: usize = 3;

/// Runs one round, and says whether it changed the function.
pub(crate) fn resolve_choices(cx: &mut Context<'_>, function: Function) -> Result<bool> {
    let revision = cx.function_revision(function);
    let steps = [follow_images_of_texel_pointers, switch_on_local_indices, split_aggregate_choices, switch_on_choices];
    for step in steps {
        step(cx, function)?;
        // The next step needs to see what the optimizer makes of this one.
        if cx.function_revision(function) != revision {
            cases::reunite_sampled_images(cx, function);
            return Ok(true);
        }
    }
    Ok(false)
}

/// Takes the instructions of a new switch from the module's allowance.
fn spend(growth: &mut Growth, cases: usize, size_of_case: usize) -> Result {
    let size = Some(cases.saturating_mul(size_of_case)).filter(|_| cases <= CASE_LIMIT as usize);
    size.and_then(|size| growth.take(size)).ok_or_else(|| {
        Error::new(ErrorKind::Limit, "using each resource that may be chosen here would add too many instructions")
    })
}

/// The instructions that derive handles from `start`, and those that use any of them for something else, last first.
fn follow(editor: &Editor, start: Id, derives: impl Fn(InstRef<'_>) -> bool) -> (Set<Inst>, Vec<Inst>) {
    let mut derived = Set::default();
    let mut consumers = Vec::new();
    let mut pending = vec![start];
    while let Some(id) = pending.pop() {
        for user in editor.users(id).filter(|user| user.block().is_some()) {
            if !derives(user) {
                consumers.push(user.handle());
            } else if derived.insert(user.handle()) {
                pending.push(user.id());
            }
        }
    }
    // Splitting a block from its end moves each instruction once.
    consumers.sort_unstable_by(|one, other| other.cmp(one));
    consumers.dedup();
    (derived, consumers)
}

/// `OpImageTexelPointer` takes a pointer to an image, which keeps a local variable from being promoted. For the time
/// being it takes the image that is loaded from there, and gets a pointer again when that is known to be a descriptor.
fn follow_images_of_texel_pointers(cx: &mut Context<'_>, function: Function) -> Result {
    let texel_pointers = cx.function_insts(function).filter(|inst| inst.op() == Op::ImageTexelPointer);
    for (inst, image) in
        texel_pointers.map(|inst| (inst.handle(), inst.fields::<view::ImageTexelPointer>().image)).collect::<Vec<_>>()
    {
        let load = cx.def_as::<view::Load>(image);
        if let Type::Pointer { class: StorageClass::Function, pointee } = cx.value_type(image) {
            let loaded = cx.at(At::Before(inst)).load(pointee, image);
            cx.set_operand(inst, view::ImageTexelPointer::IMAGE, loaded);
        } else if let Some(view::Load { pointer, .. }) = load
            && cx.pointer_class(pointer) == Some(StorageClass::UniformConstant)
        {
            cx.set_operand(inst, view::ImageTexelPointer::IMAGE, pointer);
        }
    }
    Ok(())
}

/// Step 2: repeats each access at a run-time index in a switch, with a constant index in each case.
fn switch_on_local_indices(cx: &mut Context<'_>, function: Function) -> Result {
    let editor = &mut cx.editor;
    let growth = &mut cx.growth;
    let is_pointer_step = |inst: InstRef<'_>| inst.is::<view::PointerStep>();
    for variable in editor.local_variables(function) {
        if !editor.pointee_of(variable).is_some_and(|ty| holds_resource(editor, ty)) {
            continue;
        }
        let (derived, accesses) = follow(editor, variable, is_pointer_step);
        for access in accesses {
            if !matches!(editor.inst(access).op(), Op::Load | Op::Store) {
                continue;
            }
            let path = cases::path_to(editor, access, &derived);
            let Some((index, count)) = path.iter().find_map(|&step| run_time_index(editor, editor.inst(step))) else {
                continue;
            };
            spend(growth, count as usize, path.len() + CASE_OVERHEAD)?;
            let result = editor.inst(access).id();
            cases::replace_by_switch(editor, access, index, count, |editor, at, element| {
                let constant = editor.scalar_constant(editor.type_of(index), element.into());
                let mut copies = Map::from_iter([(index, constant)]);
                cases::copy_path(editor, &path, at, &mut copies);
                copies.get(&result).copied()
            });
        }
    }
    Ok(())
}

/// Whether a type holds something that no local variable may hold. A ray query, for one, is legal there.
fn holds_resource(module: &Module, ty: Id) -> bool {
    traits::type_holds(module, ty, |part, found| match found {
        Type::Image(_) | Type::Sampler | Type::SampledImage { .. } | Type::Other(Op::TypeAccelerationStructureKHR) => {
            true
        }
        Type::Pointer { .. } => traits::holds_handle(module, part),
        _ => false,
    })
}

/// The first index of an access chain that picks from an array of resources at run time, and that array's length.
fn run_time_index(editor: &Editor, inst: InstRef<'_>) -> Option<(Id, u32)> {
    let chain = inst.view::<view::AnyAccessChain>()?;
    let mut ty = editor.pointee_of(chain.base)?;
    for &index in chain.indexes {
        let Some(constant) = editor.u32_value(index) else {
            let count = editor.element_count(ty).filter(|&count| count > 0 && holds_resource(editor, ty))?;
            return Some((index, count));
        };
        ty = editor.element_type(ty, constant)?;
    }
    None
}

/// Step 3: chooses element by element, and puts the elements together afterwards.
fn split_aggregate_choices(cx: &mut Context<'_>, function: Function) -> Result {
    let editor = &mut cx.editor;
    let growth = &mut cx.growth;
    let is_aggregate = |inst: InstRef<'_>| matches!(editor.ty(inst.ty()), Type::Struct { .. } | Type::Array { .. });
    let choices = editor.function_insts(function).filter(|&inst| is_choice(editor, inst) && is_aggregate(inst));
    for choice in choices.map(Inst::from).collect::<Vec<_>>() {
        let Some(count) = editor.element_count(editor.inst(choice).ty()) else { continue };
        spend(growth, count as usize, editor.inst(choice).operands().len())?;
        let elements: Option<Vec<Id>> = (0..count).map(|index| choose_element(editor, choice, index)).collect();
        let Some(elements) = elements else { continue };
        let Some(block) = editor.inst(choice).block() else { continue };
        let at = if editor.inst(choice).op() == Op::Phi { editor.start_of(block) } else { At::Before(choice) };
        let ty = editor.inst(choice).ty();
        let whole = editor.at(at).composite_construct(ty, &elements);
        editor.replace(choice, whole);
    }
    Ok(())
}

/// Adds a phi or a select like `choice`, for one element of its options.
fn choose_element(editor: &mut Editor, choice: Inst, index: u32) -> Option<Id> {
    let inst = editor.inst(choice);
    let op = inst.op();
    let ty = editor.element_type(inst.ty(), index)?;
    let mut operands = Id::slice(inst.operands()).to_vec();
    for (position, option) in options(inst).collect::<Vec<_>>() {
        let at = match op {
            Op::Phi => editor.before_exit(editor.block_named(view::phi_source(editor.inst(choice), position))?),
            _ => At::Before(choice),
        };
        operands[position] = editor.at(at).composite_extract(ty, option, &[index]);
    }
    super::fit_condition(editor, choice, &mut operands, ty);
    Some(editor.add_value(At::Before(choice), op, ty, operands))
}

/// Step 4: numbers the candidates of each web of choices, and switches on that number at each use.
fn switch_on_choices(cx: &mut Context<'_>, function: Function) -> Result {
    let starts: Vec<Id> = cx.function_insts(function).filter(|&inst| is_choice(cx, inst)).map(InstRef::id).collect();
    if starts.is_empty() {
        return Ok(());
    }
    let flow = cx.control_flow(function);
    let editor = &mut cx.editor;
    let growth = &mut cx.growth;
    let analysis = LazyUniformity::default();
    let uniformity = analysis.get(editor, &cx.sources, &flow);
    let mut seen = Set::default();
    // All webs are found first, since resolving one adds choices that belong to the next round.
    let unseen =
        starts.into_iter().filter_map(|start| seen.insert(start).then(|| Web::around(editor, start, &mut seen))?);
    let webs: Vec<_> = unseen.map(|web| (web.outlives_iteration(editor, &flow), web)).collect();
    for (outlives_iteration, web) in webs {
        // Made at the first use that needs it.
        let mut encoded = None;
        for (position, &choice) in web.choices.iter().enumerate() {
            let (derived, consumers) = follow(editor, choice, |user| {
                cases::derives_handle(editor, user) && traits::holds_handle(editor, user.ty())
            });
            for consumer in consumers {
                if !can_repeat(editor, editor.inst(consumer)) {
                    continue;
                }
                if encoded.is_none() {
                    spend(growth, 1, web.encoded_size(editor))?;
                }
                let encoded = &encoded.get_or_insert_with(|| web.encode(editor))[position];
                let path = cases::path_to(editor, consumer, &derived);
                let longest_recipe = web.candidates.iter().map(|candidate| candidate.recipe.len()).max().unwrap_or(0);
                spend(growth, web.candidates.len(), longest_recipe + path.len() + CASE_OVERHEAD)?;
                // A sample with an implicit level of detail needs its whole quad, which may disagree on the choice.
                let level = uniformity.operand(editor.inst(consumer), choice);
                let effects = editor.inst(consumer).effects();
                let uses_all = effects.is_convergent() && !effects.writes() && level < Level::Subgroup;
                let has_varying_inputs = (outlives_iteration || uses_all) && !level.is_dynamically_uniform();
                Use { web: &web, choice, encoded, path: &path, uses_all, has_varying_inputs }.resolve(editor, consumer);
            }
        }
    }
    Ok(())
}

/// Whether a phi can gather the results of copies of this instruction.
fn can_repeat(editor: &Editor, inst: InstRef<'_>) -> bool {
    !inst.op().is_terminator()
        && inst.op() != Op::Phi
        && (!traits::has_value(inst) || validity::can_carry(editor, inst))
}

/// One use of a chosen resource.
struct Use<'u> {
    web: &'u Web,
    choice: Id,
    encoded: &'u Encoded,
    /// What leads from the choice to the consumer, which is last.
    path: &'u [Inst],
    /// Whether every candidate is used before the switch, which then only picks a result.
    uses_all: bool,
    /// Whether an index that was uniform where it was computed may differ between invocations here.
    has_varying_inputs: bool,
}

impl Use<'_> {
    /// Replaces the consumer by a use of each candidate.
    fn resolve(&self, editor: &mut Editor, consumer: Inst) {
        let count = self.web.candidates.len() as u32;
        if count == 1 {
            match self.repeat(editor, At::Before(consumer), 0) {
                Some(result) => editor.replace(consumer, result),
                None => editor.remove(consumer),
            }
            return;
        }
        if self.uses_all {
            let results: Vec<_> = (0..count).map(|case| self.repeat(editor, At::Before(consumer), case)).collect();
            cases::replace_by_switch(editor, consumer, self.encoded.selector, count, |_, _, case| {
                results[case as usize]
            });
        } else {
            let fill = |editor: &mut Editor, at, case| self.repeat(editor, at, case);
            cases::replace_by_switch(editor, consumer, self.encoded.selector, count, fill);
        }
    }

    /// Adds the use of one candidate, and gives its result.
    fn repeat(&self, editor: &mut Editor, at: At, case: u32) -> Option<Id> {
        let candidate = &self.web.candidates[case as usize];
        let carried = self.encoded.inputs[case as usize].iter().copied();
        let mut copies: Map<Id, Id> = candidate.inputs.iter().copied().zip(carried).collect();
        cases::copy_path(editor, &candidate.recipe, at, &mut copies);
        if self.has_varying_inputs && !candidate.inputs.is_empty() {
            for &step in &candidate.recipe {
                super::non_uniform::mark(editor, copies[&editor.inst(step).id()]);
            }
        }
        let resource = copies.get(&candidate.value).copied().unwrap_or(candidate.value);
        let is_non_uniform = editor.has_decoration(resource, Decoration::NonUniform);

        // The path uses the present value of an input, not the carried one.
        let mut copies = Map::from_iter([(self.choice, resource)]);
        cases::copy_path(editor, self.path, at, &mut copies);
        let (consumer, steps) = self.path.split_last()?;
        for &step in steps.iter().filter(|_| is_non_uniform) {
            editor.copy_non_uniform(resource, copies[&editor.inst(step).id()]);
        }
        copies.get(&editor.inst(*consumer).id()).copied()
    }
}
