//! One module for several devices, from a base module and its variants (SPV_INTEL_function_variants).
//!
//! Each input gets a condition, and the base's holds only where no variant's does. What the base lacks is conditional
//! on the inputs that have it. Where inputs define a function of one name, the base's calls go to each under its
//! condition.

use indexmap::IndexMap;
use spirv_kit_ir::grammar::{Capability, Decoration, Extension, LinkageType, Op};
use spirv_kit_ir::{At, Editor, Id, Inst, InstBuilder, InstRef, Operands, Section, view};

use crate::numbers::Ids;
use crate::symbols::Symbols;
use crate::{Error, Input, Map};

const GLOBALS: At = At::Section(Section::Globals);

/// The index of the base module among the inputs.
const BASE: usize = 0;

/// One input's version of a function.
#[derive(Clone, Copy)]
struct Definition {
    input: usize,
    function: Id,
}

/// A function to call where a condition holds.
#[derive(Clone, Copy)]
struct Callee {
    condition: Id,
    function: Id,
}

pub(crate) struct Variants {
    /// The condition of each input.
    conditions: Vec<Id>,
    /// The condition under which any of these inputs applies.
    unions: Map<Vec<usize>, Id>,
    /// The condition of each function that has one.
    functions: Map<Id, Id>,
}

/// `OpDecorateId` would need SPIR-V 1.2, and the condition to be defined before its target.
fn make_conditional(editor: &mut Editor, target: Id, condition: Id) {
    editor.add(At::Section(Section::Annotations), Op::Decorate, (target, Decoration::ConditionalINTEL, condition));
}

/// Combines conditions with `op`; `None` if there are none.
fn join(editor: &mut Editor, op: Op, terms: impl IntoIterator<Item = Id>) -> Option<Id> {
    let boolean = editor.bool_type();
    terms.into_iter().reduce(|first, second| editor.at(GLOBALS).spec_constant_op(boolean, op, &[first.0, second.0]))
}

/// The tests that an input's own description of its devices comes to.
fn device_tests(editor: &mut Editor, input: &Input<'_>) -> Vec<Id> {
    let boolean = editor.bool_type();
    let variant = &input.variant;
    let mut families = IndexMap::<_, Vec<Id>>::new();
    for row in &variant.architectures {
        let test = editor.at(GLOBALS).spec_constant_architecture_intel(
            boolean,
            row.category,
            row.family,
            row.op,
            row.architecture,
        );
        families.entry((row.category, row.family)).or_default().push(test);
    }
    let families: Vec<Id> = families.into_values().filter_map(|tests| join(editor, Op::LogicalAnd, tests)).collect();
    let mut targets = Vec::new();
    for row in &variant.targets {
        targets.push(editor.at(GLOBALS).spec_constant_target_intel(boolean, row.target, &row.features));
    }
    let mut tests = Vec::new();
    if variant.needs_capabilities {
        let declared = input.module.views::<view::Capability>(Section::Capabilities);
        let capabilities = Vec::from_iter(declared.map(|declaration| declaration.capability));
        tests.push(editor.at(GLOBALS).spec_constant_capabilities_intel(boolean, &capabilities));
    }
    tests.extend(join(editor, Op::LogicalOr, families));
    tests.extend(join(editor, Op::LogicalOr, targets));
    tests
}

/// The condition of each input. That of the base is made last, since it excludes the others.
fn conditions(editor: &mut Editor, inputs: &[Input<'_>]) -> Result<Vec<Id>, Error> {
    let (base, variants) = inputs.split_first().expect("linking has refused an empty list");
    let mut conditions = Vec::new();
    for input in variants {
        let tests = device_tests(editor, input);
        let missing =
            || Error::new("link-variant", format!("nothing says which devices the variant {} is for", input.name));
        conditions.push(join(editor, Op::LogicalAnd, tests).ok_or_else(missing)?);
    }
    let Some(any_variant) = join(editor, Op::LogicalOr, conditions.iter().copied()) else {
        return Err(Error::new("link-variant", format!("the base module {} has no variants", base.name)));
    };
    let boolean = editor.bool_type();
    let mut tests = device_tests(editor, base);
    tests.push(editor.at(GLOBALS).spec_constant_op(boolean, Op::LogicalNot, &[any_variant.0]));
    conditions.insert(BASE, join(editor, Op::LogicalAnd, tests).expect("there is a test"));
    for (&condition, input) in conditions.iter().zip(inputs) {
        editor.set_name(condition, input.name);
    }
    Ok(conditions)
}

pub(crate) fn expand(
    editor: &mut Editor,
    inputs: &[Input<'_>],
    ids: &Ids,
    symbols: &Symbols<'_>,
) -> Result<Variants, Error> {
    let mut variants =
        Variants { conditions: conditions(editor, inputs)?, unions: Map::default(), functions: Map::default() };
    variants.condition_features(editor, inputs);
    // These go first, since a conditional capability needs them.
    for capability in [Capability::FunctionVariantsINTEL, Capability::SpecConditionalINTEL] {
        editor.remove_capability(capability);
        let start = editor.section(Section::Capabilities).next().map(|first| At::Before(first.handle()));
        editor.add(start.unwrap_or(At::Section(Section::Capabilities)), Op::Capability, capability);
    }
    variants.condition_definitions(editor, inputs, ids);
    for group in groups(inputs, ids, symbols).into_values().filter(|group| group.len() > 1) {
        let callee = |&Definition { input, function }| Callee { condition: variants.conditions[input], function };
        let mut callees: Vec<Callee> = group.iter().map(callee).collect();
        let first = group[0];
        if first.input == BASE {
            // The base's own version also serves the variants that have none.
            let has_none = |&input: &usize| group[1..].iter().all(|version| version.input != input);
            let condition = variants.union(editor, (0..inputs.len()).filter(has_none).collect());
            make_conditional(editor, first.function, condition);
            variants.functions.insert(first.function, condition);
            callees[0].condition = condition;
        }
        let is_shared = |call: &InstRef<'_>| {
            let caller = call.function().map(|caller| editor.function_def(caller).id());
            call.op() == Op::FunctionCall && caller.is_some_and(|caller| variants.is_in_base(caller))
        };
        let calls: Vec<Inst> = editor.users(first.function).filter(is_shared).map(Inst::from).collect();
        for call in calls {
            call_each(editor, call, &callees);
        }
    }
    editor.add_extension(Extension::SPV_INTEL_function_variants);
    Ok(variants)
}

/// The functions of each name and their inputs. A function without linkage goes by its debug name.
fn groups<'m>(inputs: &'m [Input<'_>], ids: &Ids, symbols: &Symbols<'m>) -> IndexMap<&'m [u8], Vec<Definition>> {
    let exports = symbols.by_name.values().flatten().filter(|symbol| symbol.linkage != LinkageType::Import);
    let mut names: Map<(usize, Id), &[u8]> =
        exports.map(|symbol| ((symbol.input, symbol.def.id()), symbol.name)).collect();
    let mut groups = IndexMap::<_, Vec<Definition>>::new();
    let mut signatures = Map::default();
    for (index, input) in inputs.iter().enumerate() {
        for named in input.module.views::<view::Name<'_>>(Section::Names) {
            names.entry((index, named.target)).or_insert(named.name);
        }
        for def in input.module.functions().map(|function| input.module.function_def(function)) {
            let Some(&name) = names.get(&(index, def.id())).filter(|_| ids.is_leader(index, def.id())) else {
                continue;
            };
            let group = groups.entry(name).or_default();
            let signature = ids.of(index, def.fields::<view::Function>().function_type);
            if *signatures.entry(name).or_insert(signature) == signature
                && group.last().is_none_or(|last| last.input != index)
            {
                group.push(Definition { input: index, function: ids.of(index, def.id()) });
            }
        }
    }
    groups
}

/// Turns a call into a conditional call of each version.
fn call_each(editor: &mut Editor, call: Inst, versions: &[Callee]) {
    let ty = editor.inst(call).ty();
    let arguments = editor.inst(call).fields::<view::FunctionCall>().arguments.to_vec();
    let mut results = Vec::new();
    for &Callee { condition, function } in versions {
        let result = editor.at(At::Before(call)).function_call(ty, function, &arguments);
        make_conditional(editor, result, condition);
        results.push([condition, result]);
    }
    if editor.is_used(editor.inst(call).id()) {
        editor.rewrite(call, Op::ConditionalCopyObjectINTEL, results);
    } else {
        editor.remove(call);
    }
}

impl Variants {
    fn is_in_base(&self, function: Id) -> bool {
        self.functions.get(&function).is_none_or(|condition| !self.conditions[1..].contains(condition))
    }

    fn union(&mut self, editor: &mut Editor, inputs: Vec<usize>) -> Id {
        let any = |inputs: &Vec<usize>| {
            join(editor, Op::LogicalOr, inputs.iter().map(|&input| self.conditions[input])).unwrap_or_default()
        };
        *self.unions.entry(inputs).or_insert_with_key(any)
    }

    fn condition_features(&mut self, editor: &mut Editor, inputs: &[Input<'_>]) {
        for (section, plain, conditional) in [
            (Section::Capabilities, Op::Capability, Op::ConditionalCapabilityINTEL),
            (Section::Extensions, Op::Extension, Op::ConditionalExtensionINTEL),
        ] {
            for inst in editor.section(section).filter(|inst| inst.op() == plain).map(Inst::from).collect::<Vec<_>>() {
                let operands = editor.inst(inst).operands().to_words();
                let declares = |&input: &usize| {
                    inputs[input]
                        .module
                        .section(section)
                        .any(|own| own.op() == plain && *own.operands() == operands[..])
                };
                let owners: Vec<usize> = (0..inputs.len()).filter(declares).collect();
                if owners.first().is_some_and(|&first| first != BASE) {
                    let condition = self.union(editor, owners);
                    editor.rewrite(inst, conditional, (condition, operands));
                }
            }
        }
    }

    fn condition_definitions(&mut self, editor: &mut Editor, inputs: &[Input<'_>], ids: &Ids) {
        let mut owners = IndexMap::<Id, Vec<usize>>::new();
        for (index, input) in inputs.iter().enumerate() {
            let is_definition = |inst: &InstRef<'_>| {
                inst.op() == Op::Function || inst.section() == Some(Section::Globals) && inst.ext_inst().is_none()
            };
            // An import stands for whichever version applies, and does not make the first of them its input's.
            let is_own = |inst: &InstRef<'_>| {
                inst.function().is_none_or(|function| input.module.entry_block(function).is_some())
            };
            for id in input.module.insts().filter(is_definition).filter(is_own).filter_map(|inst| inst.id().present()) {
                let owners = owners.entry(ids.of(index, id)).or_default();
                owners.extend((owners.last() != Some(&index)).then_some(index));
            }
        }
        // The conditions themselves need the Boolean type, whoever declared it.
        let boolean = editor.bool_type();
        for (id, owners) in owners.into_iter().filter(|(id, owners)| owners[0] != BASE && *id != boolean) {
            let condition = self.union(editor, owners);
            make_conditional(editor, id, condition);
            self.functions.extend((editor.op_of(id) == Op::Function).then_some((id, condition)));
        }
    }

    /// Makes each entry point as conditional as its function.
    pub(crate) fn condition_entry_points(&self, editor: &mut Editor) {
        for entry in editor.section(Section::EntryPoints).handles() {
            let inst = editor.inst(entry);
            if let Some(view::EntryPoint { entry_point, .. }) = inst.view()
                && let Some(&condition) = self.functions.get(&entry_point)
            {
                editor.rewrite(entry, Op::ConditionalEntryPointINTEL, (condition, inst.operands()).to_words());
            }
        }
    }
}
