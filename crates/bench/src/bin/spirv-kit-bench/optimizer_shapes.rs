//! Families of modules that strain only the optimizer: those whose phis can grow with the square of the input.

use spirv_kit::opt::passes;
use spirv_kit_bench::generate::compute_shader;

/// A family of modules, and the pass to measure on it.
pub(crate) struct OptimizerShape {
    pub(crate) name: &'static str,
    pub(crate) pass: fn() -> passes::Builtin,
    /// The variables and the code of `main`, for a size.
    parts: fn(usize) -> [String; 2],
}

pub(crate) const OPTIMIZER_SHAPES: &[OptimizerShape] = &[
    OptimizerShape { name: "cases", pass: passes::performance, parts: cases },
    OptimizerShape { name: "breaks", pass: passes::performance, parts: breaks },
    OptimizerShape { name: "nesting", pass: passes::performance, parts: nesting },
    OptimizerShape { name: "wide-phi", pass: passes::ccp, parts: wide_phi },
];

impl OptimizerShape {
    pub(crate) fn text(&self, size: usize) -> String {
        // A switch may have 16,383 cases, which is less than the largest size.
        let [variables, body] = (self.parts)(size / 2);
        compute_shader("", &variables, &body, "")
    }
}

/// `text` for each number, which `{n}` stands for.
fn each(numbers: impl Iterator<Item = usize>, text: &str) -> String {
    numbers.map(|number| text.replace("{n}", &number.to_string()) + "\n").collect()
}

/// Code that may store to `count` variables, which are all read after it.
fn with_variables(count: usize, code: &[String]) -> [String; 2] {
    let reads = "%held{n} = OpLoad %uint %local{n} %old{n} = OpLoad %uint %cell
        %new{n} = OpIMul %uint %old{n} %held{n} OpStore %cell %new{n}";
    [each(0..count, "%local{n} = OpVariable %pointer Function %limit"), code.concat() + &each(0..count, reads)]
}

fn switch(count: usize) -> String {
    format!("OpSelectionMerge %end None OpSwitch %value0 %end {}", each(0..count, "{n} %case{n}"))
}

/// Each case of a switch stores to a variable of its own.
fn cases(count: usize) -> [String; 2] {
    let cases = each(0..count, "%case{n} = OpLabel OpStore %local{n} %value0 OpBranch %end");
    with_variables(count, &[switch(count), cases, "%end = OpLabel\n".into()])
}

/// A loop stores to a variable before each of its breaks.
fn breaks(count: usize) -> [String; 2] {
    let start = "OpBranch %header %header = OpLabel OpLoopMerge %end %continue None OpBranch %body %body = OpLabel\n";
    let step = "%seen{n} = OpAtomicIIncrement %uint %cell %device %zero OpStore %local{n} %seen{n}
        %test{n} = OpULessThan %bool %seen{n} %limit OpBranchConditional %test{n} %end %next{n} %next{n} = OpLabel";
    let end = "OpBranch %continue %continue = OpLabel OpBranch %header %end = OpLabel\n";
    with_variables(count, &[start.into(), each(0..count, step), end.into()])
}

/// The innermost of many selections stores to every variable. SPIR-V allows a depth of 1,023.
fn nesting(count: usize) -> [String; 2] {
    let levels = 0..count / 10;
    let open = "%seen{n} = OpAtomicIIncrement %uint %cell %device %zero %test{n} = OpULessThan %bool %seen{n} %limit
        OpSelectionMerge %end{n} None OpBranchConditional %test{n} %then{n} %end{n} %then{n} = OpLabel";
    let stores = each(0..count, "OpStore %local{n} %value0");
    with_variables(
        count,
        &[each(levels.clone(), open), stores, each(levels.rev(), "OpBranch %end{n} %end{n} = OpLabel")],
    )
}

/// One phi has an edge from each case of a switch.
fn wide_phi(count: usize) -> [String; 2] {
    let cases = each(0..count, "%case{n} = OpLabel %sum{n} = OpIAdd %uint %limit %device OpBranch %end");
    let edges = each(0..count, "%sum{n} %case{n}");
    let end = format!("%end = OpLabel %chosen = OpPhi %uint %limit %entry {edges} OpStore %cell %chosen\n");
    [String::new(), switch(count) + &cases + &end]
}
