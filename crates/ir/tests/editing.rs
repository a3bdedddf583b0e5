//! The editor's use lists and the dominator tree agree with what a plain search finds.

use fastrand::Rng;
use spirv_kit_ir::grammar::{Capability, Decoration, Op, Version};
use spirv_kit_ir::{At, Builder, ControlFlow, Editor, Id, Inst, Module, Node};

#[test]
fn use_lists_stay_right_through_any_edits() {
    for seed in 0..200 {
        let (mut random, mut builder) = (Rng::with_seed(seed), Builder::new(Version::V1_3));
        let int = builder.int_type(32, false);
        let (_, mut values) = builder.begin_function(int, &[int, int]);
        let end = builder.emit(Op::ReturnValue, values[0]);
        for _ in 0..40 {
            let [first, second] = [(); 2].map(|()| values[random.usize(..values.len())]);
            let def = builder.def(first).unwrap();
            let (inst, is_sum) = (def.handle(), def.op() == Op::IAdd);
            match random.u8(..5) {
                0 if is_sum => builder.set_operand(inst, 1, second),
                1 if is_sum && first != second => {
                    builder.replace(inst, second);
                    values.retain(|&value| value != first);
                }
                2 if is_sum => builder.rewrite(inst, Op::IAdd, (second, second)),
                _ => values.push(builder.add_value(At::Before(end), Op::IAdd, int, (first, second))),
            }
        }
        for value in values {
            let found = builder
                .insts()
                .flat_map(|inst| inst.id_operands().filter(|&(_, id)| id == value).map(move |_| inst.handle()));
            let mut both: [Vec<Inst>; 2] =
                [found.collect(), builder.uses(value).map(|place| place.user.handle()).collect()];
            both.iter_mut().for_each(|users| users.sort());
            assert_eq!(both[0], both[1], "seed {seed}");
        }
    }
}

fn reaches(flow: &ControlFlow, target: Node, avoided: Option<Node>) -> bool {
    let mut seen = Vec::from_iter(flow.nodes().next().filter(|&entry| Some(entry) != avoided));
    let mut next = 0;
    while let Some(&node) = seen.get(next) {
        for &successor in flow.successors(node) {
            if Some(successor) != avoided && !seen.contains(&successor) {
                seen.push(successor);
            }
        }
        next += 1;
    }
    seen.contains(&target)
}

#[test]
fn a_block_dominates_what_cannot_be_reached_without_it() {
    for seed in 0..200 {
        let (mut random, mut builder) = (Rng::with_seed(seed), Builder::new(Version::V1_3));
        let (void, condition) = (builder.void_type(), builder.bool_constant(true));
        builder.begin_function(void, &[]);
        let labels: Vec<Id> = (0..10).map(|_| builder.fresh_id()).collect();
        for &label in &labels {
            builder.emit(Op::BranchConditional, (condition, labels[random.usize(..10)], labels[random.usize(..10)]));
            builder.begin_block(label);
        }
        builder.emit(Op::Return, ());
        let module = builder.finish().unwrap();
        let flow = ControlFlow::new(&module, module.functions().next().unwrap());
        for below in flow.nodes() {
            assert_eq!(flow.is_reachable(below), reaches(&flow, below, None), "seed {seed}");
            for above in flow.reachable_nodes().filter(|_| flow.is_reachable(below)) {
                assert_eq!(flow.dominates(above, below), !reaches(&flow, below, Some(above)), "seed {seed}");
            }
        }
    }
}

#[test]
fn annotations_are_no_uses_and_go_with_their_target() {
    let mut editor = Editor::new(Module::new(Version::V1_3));
    let seven = editor.u32_constant(7);
    assert_eq!(editor.u32_constant(7), seven);
    editor.set_name(seven, "seven");
    editor.decorate(seven, Decoration::RelaxedPrecision, ());
    assert!(!editor.is_used(seven));
    editor.remove_def(seven);
    assert_eq!(Vec::from_iter(editor.finish().unwrap().insts().map(|inst| inst.op())), [Op::TypeInt]);
}

#[test]
fn an_implied_capability_goes_with_the_last_that_implies_it() {
    let mut editor = Editor::new(Module::new(Version::V1_3));
    editor.add_capability(Capability::Geometry);
    editor.add_capability(Capability::Tessellation);
    editor.remove_capability(Capability::Geometry);
    assert!(
        editor.features().has_capability(Capability::Matrix)
            && !editor.features().declares_capability(Capability::Matrix)
    );
    editor.remove_capability(Capability::Tessellation);
    assert!(!editor.features().has_capability(Capability::Matrix));
}
