//! Finds the types, constants, strings and imports that are the same, in one input or in several.
//!
//! Two are the same if their words and decorations are, once their operands have been merged. Types that lead to a
//! cycle have no such order, so they start out alike and are told apart until nothing changes.

use indexmap::IndexMap;
use spirv_kit_ir::grammar::{Op, OperandKind};
use spirv_kit_ir::view::{self, AnyDecorate};
use spirv_kit_ir::{Id, IdMap, InstRef, Module, Section};

use crate::numbers::{Number, Numbers};
use crate::{Input, Map, Set, unknown};

/// The decorations of each id, in an order that does not depend on how they were written.
pub(crate) struct Decorations<'m>(Vec<AnyDecorate<'m>>);

impl<'m> Decorations<'m> {
    pub(crate) fn new(module: &'m Module) -> Self {
        let mut all: Vec<AnyDecorate<'m>> = module.views(Section::Annotations).collect();
        all.sort_unstable_by_key(|found| (found.target, found.inst.words_from(view::Decorate::TARGET + 1)));
        all.dedup_by_key(|found| found.inst.operands());
        Self(all)
    }

    pub(crate) fn of(&self, id: Id) -> &[AnyDecorate<'m>] {
        let rest = &self.0[self.0.partition_point(|found| found.target < id)..];
        &rest[..rest.partition_point(|found| found.target == id)]
    }
}

/// A declaration that goes on in the next instruction is never merged, since its own words are not all of it.
fn is_mergeable(inst: InstRef<'_>) -> bool {
    let op = inst.op();
    let is_continued = inst.next().is_some_and(|next| {
        matches!(
            next.op(),
            Op::TypeStructContinuedINTEL
                | Op::ConstantCompositeContinuedINTEL
                | Op::SpecConstantCompositeContinuedINTEL
        )
    });
    let is_value = op.is_type() || op.is_constant() || matches!(op, Op::Undef | Op::String | Op::ExtInstImport);
    is_value && inst.id() != Id::NONE && !is_continued
}

/// A type that leads to a cycle.
struct Cyclic {
    number: Number,
    /// Its key, less those operands that lead to a cycle too.
    key: Vec<u32>,
    operands: Vec<Number>,
}

#[derive(Clone, Copy, Default, PartialEq)]
enum Progress {
    #[default]
    Unseen,
    /// Being visited, or found to lead to a cycle.
    Open,
    Settled,
}

/// In a key, stands for an id that must not tell two declarations apart.
const ANY_ID: u32 = 0;
/// Among all the words of an annotation, the one after the opcode is its target.
const TARGET_WORD: usize = 1 + view::Decorate::TARGET;

#[derive(Default)]
struct Merger {
    /// The first declaration that had each key.
    leaders: Map<Vec<u32>, Number>,
    cyclic: Vec<Cyclic>,
    /// The words of the current declaration and its decorations, with shared numbers for ids.
    key: Vec<u32>,
    /// The current input's ids that may have a decoration which we cannot read.
    possibly_decorated: Set<Id>,
}

pub(crate) fn merge(inputs: &[Input<'_>], numbers: &mut Numbers) {
    let mut merger = Merger::default();
    let mut path = Vec::new();
    for (index, input) in inputs.iter().enumerate() {
        let module = input.module;
        let decorations = Decorations::new(input.module);
        merger.possibly_decorated = unknown::possible_targets(module);
        let mut progress = module.id_map::<Progress>();
        let declarations =
            [Section::Imports, Section::Sources, Section::Globals].map(|section| module.section(section));
        for root in declarations.into_iter().flatten().filter(|&inst| is_mergeable(inst)) {
            // Operands first. Only a forward pointer makes that another order than the module's.
            let mut next = Some(root).filter(|_| progress[root.id()] == Progress::Unseen);
            loop {
                if let Some(inst) = next {
                    progress[inst.id()] = Progress::Open;
                    path.push((inst, inst.referenced_ids()));
                }
                let Some((inst, operands)) = path.last_mut() else { break };
                let is_new = |def: &InstRef<'_>| progress[def.id()] == Progress::Unseen && is_mergeable(*def);
                next = operands.filter_map(|id| module.def(id)).find(is_new);
                if next.is_none() {
                    merger.settle(index, *inst, decorations.of(inst.id()), &mut progress, numbers);
                    path.pop();
                }
            }
        }
    }
    merge_cyclic(merger.cyclic, numbers);
}

impl Merger {
    /// Merges a declaration with an earlier equal one, or sets it aside if it leads to a cycle.
    fn settle(
        &mut self,
        input: usize,
        inst: InstRef<'_>,
        decorations: &[AnyDecorate<'_>],
        progress: &mut IdMap<Progress>,
        numbers: &mut Numbers,
    ) {
        let number = numbers.own(input, inst.id());
        let mut operands = Vec::new();
        self.key.clear();
        for part in [inst].into_iter().chain(decorations.iter().map(|found| found.inst)) {
            let words = part.words().iter().zip(part.word_kinds()).enumerate();
            self.key.extend(words.map(|(position, (&word, &kind))| match Id(word) {
                _ if !kind.is_id() => word,
                _ if kind == OperandKind::IdResult || position == TARGET_WORD && part.op().is_annotation() => ANY_ID,
                id if progress[id] == Progress::Open => {
                    operands.push(numbers.own(input, id));
                    ANY_ID
                }
                id => numbers.shared(input, id).0,
            }));
        }
        // Only these types may be declared twice.
        let may_repeat = matches!(inst.op(), Op::TypeStruct | Op::TypeArray | Op::TypeRuntimeArray | Op::TypePointer);
        if may_repeat && self.possibly_decorated.contains(&inst.id()) {
            self.key.push(number.0);
        }
        if !operands.is_empty() {
            self.cyclic.push(Cyclic { number, key: self.key.clone(), operands });
            return;
        }
        progress[inst.id()] = Progress::Settled;
        let leader = *self.leaders.entry_ref(&self.key[..]).or_insert(number);
        numbers.merge(number, leader);
    }
}

fn merge_cyclic(mut types: Vec<Cyclic>, numbers: &mut Numbers) {
    types.sort_unstable_by_key(|found| found.number);
    let mut leaders = Map::default();
    for (found, class) in types.iter().zip(classes(&types)) {
        numbers.merge(found.number, *leaders.entry(class).or_insert(found.number));
    }
}

/// A number for each type, which is the same for those that nothing tells apart. This is partition refinement.
fn classes(types: &[Cyclic]) -> Vec<usize> {
    let operands = |index: usize| {
        types[index].operands.iter().filter_map(|number| types.binary_search_by_key(number, |found| found.number).ok())
    };
    let mut users = vec![Vec::new(); types.len()];
    for user in 0..types.len() {
        for operand in operands(user) {
            users[operand].push(user);
        }
    }
    let mut classes = vec![0; types.len()];
    let mut sizes = vec![types.len()];
    // Only a type whose operand has just changed its class can have come to differ from its fellows.
    let mut suspects = Vec::from_iter(0..types.len());
    while !suspects.is_empty() {
        let mut groups = IndexMap::<_, Vec<usize>>::new();
        for index in suspects.drain(..) {
            let parts = Vec::from_iter(operands(index).map(|operand| classes[operand]));
            groups.entry((classes[index], &types[index].key, parts)).or_default().push(index);
        }
        // The last group of a class may keep it, so that should be the largest.
        groups.sort_by_cached_key(|_, members| members.len());
        for ((old, ..), members) in groups {
            if members.len() < sizes[old] {
                sizes[old] -= members.len();
                members.iter().for_each(|&member| classes[member] = sizes.len());
                sizes.push(members.len());
                suspects.extend(members.iter().flat_map(|&member| &users[member]));
            }
        }
        suspects.sort_unstable();
        suspects.dedup();
    }
    classes
}
