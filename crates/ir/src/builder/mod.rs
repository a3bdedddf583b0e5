//! Writes a module from nothing, the way a compiler's back end does.

mod declarations;
mod layout;
mod mask;
mod misuse;
mod sink;
mod structured;
mod type_rules;

use std::collections::BTreeMap;
use std::ops::{Deref, DerefMut};

use spirv_kit_grammar::{
    AddressingModel, Category, ExecutionMode, ExecutionModel, ExtInstSet, FunctionControl, MemoryModel, Op,
    OperandKind, StorageClass, Version,
};

use self::layout::Layouts;
pub use self::mask::MaskOperand;
pub use self::misuse::Misuse;
use self::misuse::{Scrutiny, Watch};
pub use self::sink::{Cursor, InstSink};
use self::sink::{fixed_section, is_declared_once};
use self::structured::OpenConstruct;
use crate::{At, Block, EditError, Editor, Function, Id, Inst, Module, Operands, Section, view};

/// Builds a module, one instruction after another.
///
/// - Each instruction has a typed method, from the trait [`InstBuilder`](crate::InstBuilder).
/// - Code goes to the current block. A declaration goes to its section, whenever it is made.
/// - [`begin_if`](Self::begin_if) and [`begin_loop`](Self::begin_loop) make the blocks, merge instructions and phis
///   of structured control flow.
/// - The builder dereferences to an [`Editor`], which has more types and constants, and all queries.
///
/// Each call is checked as it is made, for an operand of the wrong type, code after a terminator and the like. The
/// first [`Misuse`] is kept with the file and line of its call, and [`check`](Self::check) and [`finish`](Self::finish)
/// give it. These checks catch slips; only the validator knows all the rules.
///
/// ```
/// use spirv_kit_ir::grammar::Version;
/// use spirv_kit_ir::{Builder, InstBuilder};
///
/// let mut builder = Builder::new(Version::V1_3);
/// let float = builder.type_for::<f32>();
/// let (_, parameters) = builder.begin_function(float, &[float]);
/// let two = builder.constant_of(2_i32);
/// builder.f_mul(float, parameters[0], two);
///
/// let misuse = builder.check().unwrap_err();
/// assert_eq!(misuse.problem, "OpFMul: %7 has the type i32, where f32 is needed");
/// assert_eq!(misuse.location.line(), line!() - 4);
/// ```
#[derive(Clone, Debug)]
#[must_use = "nothing is built unless the builder is finished"]
pub struct Builder {
    editor: Editor,
    block: Option<Block>,
    /// The selections and loops of the current function that have begun and not ended, outermost first.
    constructs: Vec<OpenConstruct>,
    /// The same for functions that were left in the middle, as when a callee is written at its first call.
    suspended: BTreeMap<Function, Vec<OpenConstruct>>,
    layouts: Layouts,
    watch: Watch,
}

impl Builder {
    /// Starts an empty module.
    pub fn new(version: Version) -> Self {
        Self {
            editor: Editor::new(Module::new(version)),
            block: None,
            constructs: Vec::new(),
            suspended: BTreeMap::new(),
            layouts: Layouts::default(),
            watch: Watch::default(),
        }
    }

    /// States the addressing and memory models.
    #[track_caller]
    pub fn memory_model(&mut self, addressing: AddressingModel, memory: MemoryModel) {
        self.remove_if(Section::MemoryModel, |_| true);
        self.append(Op::MemoryModel, &(addressing, memory).to_words());
    }

    /// Declares an entry point. [`Module::required_interface`] gives the interface of a finished function.
    #[track_caller]
    pub fn entry_point(&mut self, model: ExecutionModel, function: Id, name: &str, interface: &[Id]) {
        self.append(Op::EntryPoint, &(model, function, name, interface).to_words());
    }

    /// Declares an execution mode, with the opcode that its parameters call for.
    #[track_caller]
    pub fn execution_mode<M>(&mut self, function: Id, mode: ExecutionMode, parameters: impl Operands<M>) {
        let first = OperandKind::ExecutionMode.enumerant(mode.0).and_then(|known| known.parameters().first());
        let takes_ids = first.is_some_and(|parameter| parameter.kind.category() == Category::Id);
        let op = if takes_ids { Op::ExecutionModeId } else { Op::ExecutionMode };
        self.append(op, &(function, mode, parameters).to_words());
    }

    /// Declares a variable that holds a `ty`: in the current function for [`StorageClass::Function`], else globally.
    #[track_caller]
    pub fn variable(&mut self, class: StorageClass, ty: Id, initializer: Option<Id>) -> Id {
        let pointer = self.pointer_type(class, ty);
        let function = self.block.filter(|_| class == StorageClass::Function).map(|block| self.function_of(block));
        // All the variables of a function open its first block (SPIR-V 2.4).
        let place = match function.and_then(|function| self.entry_block(function)) {
            Some(entry) => self.after_label(entry),
            None => At::Section(Section::Globals),
        };
        self.watched(Scrutiny::Full, |editor| editor.add_value(place, Op::Variable, pointer, (class, initializer)))
    }

    /// Starts a function and its first block, and gives the ids of the function and of its parameters.
    #[track_caller]
    pub fn begin_function(&mut self, result: Id, parameters: &[Id]) -> (Id, Vec<Id>) {
        let signature = self.function_type(result, parameters);
        let id = self.fresh_id();
        (id, self.begin_function_as(id, signature))
    }

    /// Starts a function whose `id` came from [`Editor::fresh_id`], so that earlier code could call it.
    /// `signature` is its [`function_type`](Self::function_type). Gives the ids of its parameters.
    #[track_caller]
    pub fn begin_function_as(&mut self, id: Id, signature: Id) -> Vec<Id> {
        self.expect_undefined(id);
        let parameter_types = match self.def_as::<view::TypeFunction>(signature) {
            Some(signature) => signature.parameter_types.to_vec(),
            None => {
                self.report(format!("{signature} is not a function type"));
                Vec::new()
            }
        };
        let label = self.fresh_id();
        let function = self.add_function(id, FunctionControl::None, signature);
        let parameters = parameter_types.into_iter().map(|ty| self.add_parameter(function, ty)).collect();
        let entry = self.add_block(function, label);
        self.enter_new_block(entry);
        parameters
    }

    /// Goes on in the block `label`, which is added to the current function if it is new.
    /// Take labels from [`Editor::fresh_id`], so that branches can name a block before it begins.
    #[track_caller]
    pub fn begin_block(&mut self, label: Id) {
        if let Some(block) = self.block_named(label) {
            return self.enter_block(block);
        }
        let Some(current) = self.block else {
            return self.report(format!("the block {label} begins outside a function; call `begin_function` first"));
        };
        self.expect_undefined(label);
        let function = self.function_of(current);
        let block = self.add_block(function, label);
        self.enter_new_block(block);
    }

    #[track_caller]
    fn enter_new_block(&mut self, block: Block) {
        self.enter_block(block);
        self.watch.expect_terminator(block);
    }

    fn enter_block(&mut self, block: Block) {
        let left = self.block.replace(block).map(|old| self.function_of(old));
        let entered = self.function_of(block);
        if let Some(left) = left.filter(|&left| left != entered) {
            let resumed = self.suspended.remove(&entered).unwrap_or_default();
            self.suspended.insert(left, std::mem::replace(&mut self.constructs, resumed));
        }
    }

    /// The label of the current block, as a phi needs it.
    pub fn current_label(&self) -> Option<Id> {
        self.block.map(|block| self.label(block))
    }

    /// Whether the current block has ended, as it has after a return or a break. No code can follow in it.
    pub fn is_terminated(&self) -> bool {
        self.block.is_none_or(|block| misuse::last_code(self.terminator(block)).is_terminator())
    }

    /// Gives a phi one more edge: `value`, when control comes from the block `predecessor`.
    /// This is how a loop's phi gets the value of the back edge, which is computed after it.
    #[track_caller]
    pub fn add_phi_edge(&mut self, phi: Id, value: Id, predecessor: Id) {
        let Some(old) = self.def_as::<view::Phi>(phi) else {
            return self.report(format!("{phi} is not a phi, so it cannot get an edge"));
        };
        let inst = old.inst.handle();
        let edges = (old.edges, value, predecessor).to_words();
        self.rewrite(inst, Op::Phi, edges);
        self.inspect(inst, Scrutiny::Full);
    }

    /// Appends an instruction that has a result: to the current block, or before any function to the globals.
    ///
    /// This is for an opcode that is chosen at run time. Its operands only have to fit the grammar.
    #[track_caller]
    pub fn value<M>(&mut self, op: Op, ty: Id, operands: impl Operands<M>) -> Id {
        let place = self.place_for(op);
        self.watched(Scrutiny::Grammar, |editor| editor.add_value(place, op, ty, operands))
    }

    /// As [`value`](Self::value), for an instruction that has no result.
    #[track_caller]
    pub fn emit<M>(&mut self, op: Op, operands: impl Operands<M>) -> Inst {
        let place = self.place_for(op);
        self.watched(Scrutiny::Grammar, |editor| editor.add(place, op, operands))
    }

    fn place_for(&self, op: Op) -> At {
        match (fixed_section(op), self.block) {
            (Some(section), _) => At::Section(section),
            (None, Some(block)) => At::EndOf(block),
            (None, None) => At::Section(Section::Globals),
        }
    }

    /// The first misuse so far.
    ///
    /// # Errors
    /// If there was one.
    pub fn check(&self) -> Result<(), Misuse> {
        self.watch.first.clone().map_or(Ok(()), Err)
    }

    /// The module.
    ///
    /// # Errors
    /// If a call was a [`Misuse`]. One that only shows now, such as a branch to a block that never began, also names
    /// its call.
    pub fn finish(mut self) -> Result<Module, EditError> {
        self.refuse_open_constructs();
        self.inspect_loose_ends();
        self.check()?;
        self.editor.finish()
    }
}

/// Debug information stands among the globals, but for the few instructions that describe a place in the code.
fn is_global_debug_info(set: ExtInstSet, instruction: u32) -> bool {
    const IN_CODE: [&str; 7] = [
        "DebugScope",
        "DebugNoScope",
        "DebugDeclare",
        "DebugValue",
        "DebugLine",
        "DebugNoLine",
        "DebugFunctionDefinition",
    ];
    matches!(set, ExtInstSet::DebugInfo | ExtInstSet::OpenClDebugInfo | ExtInstSet::ShaderDebugInfo)
        && set.inst(instruction).is_some_and(|info| !IN_CODE.contains(&info.name()))
}

impl InstSink for Builder {
    fn editor(&mut self) -> &mut Editor {
        &mut self.editor
    }

    fn append_extended(&mut self, ty: Id, set: ExtInstSet, instruction: u32, arguments: &[u32]) -> Id {
        let operands = (self.import(set), instruction, arguments).to_words();
        let is_global = is_global_debug_info(set, instruction);
        let place = if is_global { At::Section(Section::Globals) } else { self.place_for(Op::ExtInst) };
        self.watched(Scrutiny::Full, |editor| editor.add_value(place, Op::ExtInst, ty, operands))
    }

    fn append(&mut self, op: Op, operands: &[u32]) -> Inst {
        let place = self.place_for(op);
        self.watched(Scrutiny::Full, |editor| editor.add(place, op, operands))
    }

    fn append_value(&mut self, op: Op, ty: Id, operands: &[u32]) -> Id {
        let place = self.place_for(op);
        self.watched(Scrutiny::Full, |editor| {
            if is_declared_once(op) {
                editor.intern(op, ty, operands)
            } else {
                editor.add_value(place, op, ty, operands)
            }
        })
    }
}

impl Deref for Builder {
    type Target = Editor;

    fn deref(&self) -> &Editor {
        &self.editor
    }
}

impl DerefMut for Builder {
    fn deref_mut(&mut self) -> &mut Editor {
        &mut self.editor
    }
}
