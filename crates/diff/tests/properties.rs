//! What holds for any two modules, on the project's own test files and on generated code.

use std::path::Path;

use fastrand::Rng;
use spirv_kit_diff::{Change, Diff, Options, diff};
use spirv_kit_ir::{Id, Module};
use spirv_kit_text::{DisassembleOptions, assemble, disassemble_module};

fn module(text: impl AsRef<[u8]>) -> Option<Module> {
    spirv_kit_binary::read(&assemble(text, &Default::default()).ok()?).ok()
}

/// Some of the tests as files, valid or not.
fn samples() -> Vec<Module> {
    let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("../../test-data");
    let files = walkdir::WalkDir::new(folder).sort_by_file_name().into_iter().map(|entry| entry.unwrap().into_path());
    let texts = files.filter(|path| path.extension().is_some_and(|extension| extension == "spvasm")).step_by(5);
    let modules = texts.filter_map(|path| module(std::fs::read(path).unwrap()));
    let known = Vec::from_iter(modules.filter(|module| module.check_known().is_ok()));
    assert!(known.len() > 50);
    known
}

fn renumbered(module: &Module, random: &mut Rng) -> Module {
    let compact = module.compact_ids().unwrap();
    let mut ids = Vec::from_iter((1..compact.header().bound * 2).map(Id));
    random.shuffle(&mut ids);
    compact.map_ids(|id| ids[id.0 as usize]).unwrap()
}

/// The module without some of its instructions, and with others moved.
fn edited(module: &Module, random: &mut Rng) -> Option<Module> {
    let mut insts = Vec::from_iter(module.insts().map(|inst| inst.words()).filter(|_| random.u8(..12) > 0));
    for _ in 0..insts.len() / 16 {
        let [from, to] = [(); 2].map(|()| random.usize(..insts.len()));
        insts.swap(from, to);
    }
    spirv_kit_binary::read(&[&module.header().words()[..], &insts.concat()].concat()).ok()
}

fn listing(module: &Module) -> Vec<u8> {
    let mut options = DisassembleOptions::default();
    options.friendly_names = false;
    options.header = false;
    disassemble_module(module, &options)
}

fn without(diff: &Diff, change: Change) -> Vec<u8> {
    diff.lines().filter(|line| line.change != change).flat_map(|line| [line.text, b"\n"].concat()).collect()
}

/// Checks that both modules can be recovered from their diff, and gives its size.
#[track_caller]
fn true_diff(old: &Module, new: &Module) -> usize {
    let mut options = Options::default();
    options.header = false;
    let diff = diff(old, new, &options);
    assert!(without(&diff, Change::Added) == listing(old));
    assert!(diff.ids().is_sorted_by(|one, next| one.shown < next.shown), "two ids got one number");
    let mut shown = new.id_map::<Id>();
    diff.ids().iter().for_each(|pair| shown[pair.new] = pair.shown);
    assert!(without(&diff, Change::Removed) == listing(&new.map_ids(|id| shown[id]).unwrap()));
    diff.changed_lines()
}

#[test]
fn a_renumbering_shows_nothing() {
    let mut random = Rng::with_seed(1);
    for old in samples() {
        let diff = diff(&old, &renumbered(&old, &mut random), &Options::default());
        assert_eq!(diff.changed_lines(), 0, "{}", String::from_utf8_lossy(&diff.to_text(false)));
    }
}

#[test]
fn both_modules_can_be_recovered() {
    let mut random = Rng::with_seed(2);
    let samples = samples();
    for old in &samples {
        true_diff(old, &samples[random.usize(..samples.len())]);
        if let Some(new) = edited(old, &mut random).filter(|new| new.check_known().is_ok()) {
            true_diff(old, &renumbered(&new, &mut random));
        }
    }
}

#[test]
fn the_numbering_of_the_new_module_does_not_change_the_diff() {
    let mut random = Rng::with_seed(3);
    for old in samples() {
        let Some(new) = edited(&old, &mut random).filter(|new| new.check_known().is_ok()) else { continue };
        let [one, other] = [(); 2].map(|()| diff(&old, &renumbered(&new, &mut random), &Options::default()));
        assert!(one.to_text(false) == other.to_text(false));
    }
}

/// A function with one line for each of `steps`.
fn function(steps: impl Iterator<Item = String>) -> Module {
    let start = "%void = OpTypeVoid  %action = OpTypeFunction %void  %int = OpTypeInt 32 0  %one = OpConstant %int 1
                 %main = OpFunction %void None %action  %entry = OpLabel  %v0 = OpCopyObject %int %one";
    module(format!("{start}\n{}\nOpReturn OpFunctionEnd", Vec::from_iter(steps).join("\n"))).unwrap()
}

#[test]
fn a_few_edits_of_a_long_chain_cost_two_lines_each() {
    let chain = |is_edited: fn(usize) -> bool| {
        let mut random = Rng::with_seed(4);
        function((1..3000).map(|step| {
            let usual = ["IAdd", "IMul", "ISub"][random.usize(..3)];
            let op = if is_edited(step) { "UDiv" } else { usual };
            format!("%v{step} = Op{op} %int %v{} %one", step - 1)
        }))
    };
    assert_eq!(true_diff(&chain(|_| false), &chain(|step| step % 500 == 250)), 2 * 6);
}

#[test]
fn code_in_which_no_line_stands_out_is_still_aligned() {
    let repeated = |lines: &[&str]| function(lines.iter().cycle().take(lines.len() * 600).map(|&line| line.to_owned()));
    let old = repeated(&["OpNop", "OpNoLine"]);
    let new = repeated(&["OpNop", "OpEmitVertex", "OpNoLine"]);
    assert_eq!(true_diff(&old, &new), 600);
    assert_eq!(true_diff(&new, &old), 600);
}

#[test]
fn added_ids_avoid_the_old_ones_whatever_the_bound_says() {
    let new = module("%float = OpTypeFloat 32  %bool = OpTypeBool  %void = OpTypeVoid").unwrap();
    for bound in [0, 1, u32::MAX - 1, u32::MAX] {
        let mut old = module("%float = OpTypeFloat 32").unwrap();
        old.header_mut().bound = bound;
        assert_eq!(true_diff(&old, &new), 2);
    }
}
