//! The resources that a group of phis and selects chooses between, and numbers that say which one was chosen.

use crate::analysis::traits;
use crate::flow::cases;
use crate::prelude::*;

/// A candidate is derived from variables by at most this many instructions.
const RECIPE_LIMIT: usize = 16;

/// Whether an instruction chooses a handle or a logical pointer at run time, which Vulkan does not allow.
pub(super) fn is_choice(editor: &Editor, inst: InstRef<'_>) -> bool {
    matches!(inst.op(), Op::Phi | Op::Select) && traits::holds_handle(editor, inst.ty())
}

/// The operands of a phi or a select that are values to choose from, with their positions.
pub(super) fn options(choice: InstRef<'_>) -> impl Iterator<Item = (usize, Id)> + use<'_> {
    let is_phi = choice.op() == Op::Phi;
    let is_option =
        move |position| if is_phi { view::is_phi_value(position) } else { position != view::Select::CONDITION };
    choice.id_operands().filter(move |&(position, _)| is_option(position))
}

/// One resource that may be chosen, as the instructions that get it from variables.
pub(super) struct Candidate {
    /// Each after its operands. It is empty if `value` is a variable itself.
    pub(super) recipe: Vec<Inst>,
    pub(super) value: Id,
    /// What the recipe needs besides variables and constants, such as an index. It may not be at hand where the
    /// resource is used, so it travels there beside the choice.
    pub(super) inputs: Vec<Id>,
}

impl Candidate {
    /// `None` if the value does not come from a variable, as one that a call returns.
    fn of(editor: &Editor, value: Id) -> Option<Self> {
        let mut steps = Set::default();
        let mut inputs = Vec::new();
        let mut pending = vec![value];
        while let Some(id) = pending.pop() {
            let def = editor.def(id)?;
            if def.block().is_none() || def.op() == Op::Variable {
                continue;
            }
            // What a local variable holds may have changed by the time of the use.
            let reads_local = def
                .view::<view::Load>()
                .is_some_and(|load| editor.pointer_class(load.pointer) != Some(StorageClass::UniformConstant));
            if traits::holds_handle(editor, def.ty()) && cases::derives_handle(editor, def) && !reads_local {
                if steps.insert(def.handle()) {
                    pending.extend(def.id_operands().map(|(_, operand)| operand));
                }
            } else if id == value || traits::holds_handle(editor, def.ty()) && !is_choice(editor, def) {
                return None;
            } else if !inputs.contains(&id) {
                inputs.push(id);
            }
            if steps.len() > RECIPE_LIMIT {
                return None;
            }
        }
        let last = editor.def_handle(value).filter(|last| steps.contains(last));
        let recipe = last.map_or_else(Vec::new, |last| cases::path_to(editor, last, &steps));
        Some(Self { recipe, value, inputs })
    }

    /// What is equal for two candidates that are certainly the same resource.
    fn key(&self, editor: &Editor) -> Vec<KeyPart> {
        if self.recipe.is_empty() {
            return vec![KeyPart::Word(self.value.0)];
        }
        let mut key = Vec::new();
        for inst in self.recipe.iter().map(|&step| editor.inst(step)) {
            let is_non_uniform = editor.has_decoration(inst.id(), Decoration::NonUniform);
            key.push(KeyPart::Inst { op: inst.op(), ty: inst.ty(), is_non_uniform });
            for (&word, kind) in inst.operands().iter().zip(inst.operand_kinds()) {
                let step = self.recipe.iter().position(|&step| kind.is_id() && editor.inst(step).id() == Id(word));
                key.push(step.map_or(KeyPart::Word(word), KeyPart::Step));
            }
        }
        key
    }
}

/// A piece of a recipe that does not depend on the ids of the recipe's own results.
#[derive(PartialEq, Eq, Hash)]
enum KeyPart {
    /// An instruction, whose operands follow.
    Inst {
        op: Op,
        ty: Id,
        is_non_uniform: bool,
    },
    /// The result of the step with this index.
    Step(usize),
    Word(u32),
}

/// Phis and selects that take each other's results, and all that they choose between.
pub(super) struct Web {
    pub(super) choices: Vec<Id>,
    pub(super) candidates: Vec<Candidate>,
    /// The candidate that each option from outside the web is. An undefined option is none.
    numbers: Map<Id, usize>,
}

/// What stands for a choice once it is made of plain values.
pub(super) struct Encoded {
    /// The index of the chosen candidate.
    pub(super) selector: Id,
    /// For each candidate, its inputs as they were when it was chosen.
    pub(super) inputs: Vec<Vec<Id>>,
}

impl Web {
    /// The web around `start`, whose members are added to `seen`. `None` if a candidate cannot be had again.
    pub(super) fn around(editor: &Editor, start: Id, seen: &mut Set<Id>) -> Option<Self> {
        let mut choices = vec![start];
        let mut outside = Vec::new();
        let mut next = 0;
        while let Some(choice) = choices.get(next).and_then(|&id| editor.def(id)) {
            next += 1;
            let sources = options(choice).filter_map(|(_, option)| editor.def(option));
            let (inside, others): (Vec<_>, Vec<_>) = sources.partition(|&def| is_choice(editor, def));
            outside.extend(others.into_iter().filter(|def| !matches!(def.op(), Op::Undef | Op::ConstantNull)));
            let users = editor.users(choice.id()).filter(|&user| is_choice(editor, user));
            choices.extend(inside.into_iter().chain(users).map(InstRef::id).filter(|&id| seen.insert(id)));
        }
        // Options that are the same resource get one number.
        let mut web = Self { choices, candidates: Vec::new(), numbers: Map::default() };
        let mut by_key = Map::default();
        for option in outside {
            let candidate = Candidate::of(editor, option.id())?;
            let number = *by_key.entry(candidate.key(editor)).or_insert_with(|| {
                web.candidates.push(candidate);
                web.candidates.len() - 1
            });
            web.numbers.insert(option.id(), number);
        }
        Some(web).filter(|web| !web.candidates.is_empty())
    }

    /// Whether an input may be used after the iteration that computed it, when invocations hold different ones.
    pub(super) fn outlives_iteration(&self, editor: &Editor, flow: &ControlFlow) -> bool {
        let node_of = |id| flow.node_of(editor.def(id)?);
        let loop_of = |node| flow.innermost_loop(node);
        let inputs = self.candidates.iter().flat_map(|candidate| &candidate.inputs);
        let mut loops = inputs.filter_map(|&input| loop_of(node_of(input)?));
        let users = self.choices.iter().flat_map(|&choice| editor.users(choice).chain(editor.def(choice)));
        let places = users.filter_map(|inst| flow.node_of(inst));
        let (Some(first), Some(last)) = (places.clone().min(), places.max()) else { return false };
        // A choice in the header takes its value from the iteration before.
        loops.any(|around| first <= around.header || !around.contains(last))
    }

    /// How many operands [`encode`](Self::encode) adds.
    pub(super) fn encoded_size(&self, editor: &Editor) -> usize {
        let operands = self.choices.iter().filter_map(|&id| editor.def(id)).map(|choice| choice.operands().len());
        let inputs = self.candidates.iter().map(|candidate| candidate.inputs.len());
        operands.sum::<usize>() * (1 + inputs.sum::<usize>())
    }

    /// Adds beside each choice one of its selector, and one of each input. The result is in the order of `choices`.
    pub(super) fn encode(&self, editor: &mut Editor) -> Vec<Encoded> {
        let uint = editor.int_type(32, false);
        let selectors = self.mirror(editor, uint, |editor, number| editor.u32_constant(number.unwrap_or(0) as u32));
        let mut encoded: Vec<Encoded> =
            selectors.into_iter().map(|selector| Encoded { selector, inputs: Vec::new() }).collect();
        for (own_number, candidate) in self.candidates.iter().enumerate() {
            for choice in &mut encoded {
                choice.inputs.push(Vec::new());
            }
            for &input in &candidate.inputs {
                let ty = editor.type_of(input);
                let carried = self.mirror(editor, ty, |editor, number| {
                    match editor.ty(ty) {
                        _ if number == Some(own_number) => input,
                        // A candidate may be sampled without being chosen, and then needs an index that is in range.
                        Type::Int { .. } => editor.scalar_constant(ty, 0),
                        _ => editor.undef(ty),
                    }
                });
                for (choice, value) in encoded.iter_mut().zip(carried) {
                    editor.copy_non_uniform(input, value);
                    choice.inputs[own_number].push(value);
                }
            }
        }
        encoded
    }

    /// Copies the web with the type `ty`, and with what `value_of` gives for the number of each candidate.
    fn mirror(&self, editor: &mut Editor, ty: Id, value_of: impl Fn(&mut Editor, Option<usize>) -> Id) -> Vec<Id> {
        let copies: Vec<Id> = self.choices.iter().map(|_| editor.fresh_id()).collect();
        let copy_of: Map<Id, Id> = self.choices.iter().copied().zip(copies.iter().copied()).collect();
        for (&id, &copy) in self.choices.iter().zip(&copies) {
            let Some(choice) = editor.def(id) else { continue };
            let handle = choice.handle();
            let op = choice.op();
            let mut operands = Id::slice(choice.operands()).to_vec();
            for (position, option) in options(choice).collect::<Vec<_>>() {
                operands[position] = match copy_of.get(&option) {
                    Some(&inner) => inner,
                    None => value_of(editor, self.numbers.get(&option).copied()),
                };
            }
            super::fit_condition(editor, handle, &mut operands, ty);
            editor.define(At::Before(handle), op, ty, copy, operands);
        }
        copies
    }
}
