//! Uniformity analysis: which values are the same for many invocations, and which blocks they reach together.
//!
//! The answers are conservative. A [`Level`] is a promise, and whatever the analysis cannot follow is
//! [`Level::Invocation`]. It assumes only what SPIR-V guarantees without maximal reconvergence: invocations that enter
//! a construct together meet again at its merge block, unless some leave it another way. Time and memory are linear.
//!
//! ```
//! use spirv_kit_uniformity::{Level, Uniformity};
//!
//! # let source = "OpCapability Shader OpMemoryModel Logical GLSL450 OpEntryPoint GLCompute %main \"main\" %group
//! #     OpDecorate %group BuiltIn WorkgroupId %void = OpTypeVoid %action = OpTypeFunction %void %uint = OpTypeInt 32 0
//! #     %uvec3 = OpTypeVector %uint 3 %input = OpTypePointer Input %uvec3 %group = OpVariable %input Input
//! #     %main = OpFunction %void None %action %entry = OpLabel %id = OpLoad %uvec3 %group OpReturn OpFunctionEnd";
//! # let module = spirv_kit_binary::read(&spirv_kit_text::assemble(source, &Default::default())?)?;
//! # let load_of_workgroup_id = module.insts().find(|inst| inst.op() == spirv_kit_ir::grammar::Op::Load).unwrap();
//! let uniformity = Uniformity::of_module(&module);
//! assert_eq!(uniformity.value(load_of_workgroup_id.id()), Level::Workgroup);
//! assert_eq!(uniformity.block(load_of_workgroup_id.block().unwrap()), Level::Dispatch);
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod control;
mod estimate;
mod graph;
mod sources;
mod values;

use spirv_kit_ir::{Block, ControlFlow, Function, Id, InstRef, Module};

use estimate::Readers;
use graph::{Dependences, Fact};
pub use sources::Sources;

/// The widest set of invocations that agree on a value, or that reach a block together.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub enum Level {
    /// Each invocation may differ.
    Invocation,
    /// The invocations of one subgroup.
    Subgroup,
    /// The invocations of one workgroup.
    Workgroup,
    /// All invocations of a draw or a dispatch.
    Dispatch,
}

impl Level {
    /// Whether a value of this level is *dynamically uniform*, as Vulkan asks of some indices.
    pub fn is_dynamically_uniform(self) -> bool {
        self >= Self::Workgroup
    }
}

/// The uniformity of the values and blocks of a module, or of one function.
#[derive(Clone, Debug)]
pub struct Uniformity {
    dependences: Dependences,
}

/// How much of a module is analysed.
#[derive(Clone, Copy, PartialEq)]
enum Reach {
    Module,
    /// The whole module, with the guesses of [`Uniformity::estimate`].
    Estimate,
    /// Nothing is known of the function's callers and callees, nor of what they store.
    Function,
}

/// What adds one function's dependences to the graph.
struct Walk<'w> {
    module: &'w Module,
    sources: &'w Sources,
    reach: Reach,
    function: Function,
    flow: &'w ControlFlow,
    /// Whether a cycle has no loop header, as in a kernel.
    has_unstructured_loop: bool,
    /// Only an estimate has these.
    readers: Option<Readers>,
    graph: &'w mut Dependences,
}

impl Uniformity {
    /// Analyses every function, and follows values through calls and private variables.
    pub fn of_module(module: &Module) -> Self {
        Self::of_all_functions(module, &Sources::of(module), Reach::Module)
    }

    /// What is likely in place of what is certain, for warnings that must not cry wolf. Its levels are no promises.
    ///
    /// Unlike [`of_module`](Self::of_module), it takes the module to be free of data races, so that invocations which
    /// load from one address of shared memory get one value. And a store to a local variable counts as divergent only
    /// for branches that end before the variable is read. Invocations meet again after a `continue`, and
    /// callers outside the module count as uniform.
    pub fn estimate(module: &Module, sources: &Sources) -> Self {
        Self::of_all_functions(module, sources, Reach::Estimate)
    }

    fn of_all_functions(module: &Module, sources: &Sources, reach: Reach) -> Self {
        let mut dependences = Dependences::default();
        for function in module.functions() {
            let flow = ControlFlow::new(module, function);
            Walk::add(module, sources, reach, function, &flow, &mut dependences);
        }
        dependences.solve();
        Self { dependences }
    }

    /// Analyses one function, in time that depends on its size alone. Its parameters and calls count as non-uniform,
    /// and its blocks are judged as if all invocations entered it together and came back from its calls.
    pub fn of_function(module: &Module, sources: &Sources, function: Function, flow: &ControlFlow) -> Self {
        let mut dependences = Dependences::default();
        Walk::add(module, sources, Reach::Function, function, flow, &mut dependences);
        dependences.solve();
        Self { dependences }
    }

    /// Among which invocations a value is the same, when they compute it together. An id that is not defined in the
    /// analysed code, such as a constant, is the same for all.
    ///
    /// After a loop, invocations may hold the values of different iterations: ask [`operand`](Self::operand).
    pub fn value(&self, id: Id) -> Level {
        self.dependences.level(Fact::Value(id))
    }

    /// Among which invocations an operand is the same, when they run `user` together.
    pub fn operand(&self, user: InstRef<'_>, id: Id) -> Level {
        let carried = user.block().map_or(Level::Dispatch, |block| self.dependences.level(Fact::Carried(id, block)));
        self.value(id).min(carried)
    }

    /// Which invocations run a block either all together or not at all.
    pub fn block(&self, block: Block) -> Level {
        self.dependences.level(Fact::Entered(block))
    }

    /// Which invocations come back from a call either all together or not at all. That is the level of its block, but
    /// in an [estimate](Self::estimate) a callee that ends some invocations lowers only what follows the call.
    pub fn after_call(&self, call: InstRef<'_>) -> Level {
        let block = call.block().map_or(Level::Dispatch, |block| self.block(block));
        block.min(self.dependences.level(Fact::AfterCall(call.id())))
    }
}

impl Walk<'_> {
    fn add(
        module: &Module,
        sources: &Sources,
        reach: Reach,
        function: Function,
        flow: &ControlFlow,
        graph: &mut Dependences,
    ) {
        let has_unstructured_loop = control::has_unstructured_loop(flow);
        let readers = (reach == Reach::Estimate).then(|| Readers::of(module, flow));
        let mut walk = Walk { module, sources, reach, function, flow, has_unstructured_loop, readers, graph };
        walk.add_signature();
        walk.add_control();
        walk.add_values();
    }
}
