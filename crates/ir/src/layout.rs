//! The order of instructions, and their grouping into sections, functions and blocks.
//!
//! Invariant: all instructions form one sequence, and each group is a run of it. A packed module needs no links,
//! since its order is that of its indices; an editor adds them.

use spirv_kit_grammar::Op;

use crate::{Block, Entity, Function, Id, Inst, InstRef, Module};

/// The sections of a module's logical layout, in order.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[non_exhaustive]
pub enum Section {
    /// `OpCapability`.
    Capabilities,
    /// `OpExtension`.
    Extensions,
    /// `OpExtInstImport`.
    Imports,
    /// `OpMemoryModel`.
    MemoryModel,
    /// `OpSamplerImageAddressingModeNV`.
    SamplerImageAddressing,
    /// `OpEntryPoint`.
    EntryPoints,
    /// `OpExecutionMode` and `OpExecutionModeId`.
    ExecutionModes,
    /// `OpString` and the `OpSource` family.
    Sources,
    /// `OpName` and `OpMemberName`.
    Names,
    /// `OpModuleProcessed`.
    Processes,
    /// Decorations.
    Annotations,
    /// Types, constants and variables.
    Globals,
    /// Function declarations and definitions.
    Functions,
    /// The graphs of SPV_ARM_graph, and their entry points.
    Graphs,
}

impl Section {
    pub(crate) const COUNT: usize = Section::Graphs as usize + 1;

    /// The section in which an opcode belongs when it stands outside a function.
    #[inline(always)]
    pub const fn of(op: Op) -> Section {
        match op {
            Op::Capability | Op::ConditionalCapabilityINTEL => Section::Capabilities,
            Op::Extension | Op::ConditionalExtensionINTEL => Section::Extensions,
            Op::ExtInstImport => Section::Imports,
            Op::MemoryModel => Section::MemoryModel,
            Op::SamplerImageAddressingModeNV => Section::SamplerImageAddressing,
            Op::EntryPoint | Op::ConditionalEntryPointINTEL => Section::EntryPoints,
            Op::ExecutionMode | Op::ExecutionModeId => Section::ExecutionModes,
            Op::String | Op::Source | Op::SourceContinued | Op::SourceExtension => Section::Sources,
            Op::Name | Op::MemberName => Section::Names,
            Op::ModuleProcessed => Section::Processes,
            Op::Function => Section::Functions,
            Op::GraphARM | Op::GraphEntryPointARM => Section::Graphs,
            Op::AliasDomainDeclINTEL | Op::AliasScopeDeclINTEL | Op::AliasScopeListDeclINTEL => Section::Annotations,
            _ if op.is_annotation() => Section::Annotations,
            _ => Section::Globals,
        }
    }
}

/// A run of instructions, both ends included.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Run {
    pub(crate) first: Inst,
    pub(crate) last: Inst,
}

impl Run {
    pub(crate) fn single(inst: Inst) -> Run {
        Run { first: inst, last: inst }
    }
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct BlockData {
    pub(crate) run: Run,
    pub(crate) function: Function,
}

#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Link {
    pub(crate) previous: Option<Inst>,
    pub(crate) next: Option<Inst>,
}

#[derive(Clone, Debug, Default)]
pub(crate) struct Layout {
    /// `None` while the module is packed.
    pub(crate) links: Option<Vec<Link>>,
    pub(crate) sections: [Option<Run>; Section::COUNT],
    pub(crate) functions: Vec<Run>,
    pub(crate) blocks: Vec<BlockData>,
}

impl Layout {
    #[inline]
    pub(crate) fn is_packed(&self) -> bool {
        self.links.is_none()
    }
}

/// A run of instructions, in order.
#[derive(Clone, Debug)]
#[must_use = "iterators are lazy"]
pub struct Insts<'m> {
    module: &'m Module,
    rest: Option<Run>,
}

impl<'m> Insts<'m> {
    /// The handles, in a list that can be kept while the module changes.
    pub fn handles(self) -> Vec<Inst> {
        self.map(InstRef::handle).collect()
    }
}

impl<'m> Iterator for Insts<'m> {
    type Item = InstRef<'m>;

    #[inline]
    fn next(&mut self) -> Option<InstRef<'m>> {
        let Run { first, last } = self.rest?;
        self.rest = if first == last { None } else { self.module.next_inst(first).map(|first| Run { first, last }) };
        Some(self.module.inst(first))
    }
}

impl std::iter::FusedIterator for Insts<'_> {}

impl DoubleEndedIterator for Insts<'_> {
    #[inline]
    fn next_back(&mut self) -> Option<Self::Item> {
        let Run { first, last } = self.rest?;
        self.rest = if first == last { None } else { self.module.previous_inst(last).map(|last| Run { first, last }) };
        Some(self.module.inst(last))
    }
}

impl Module {
    #[inline]
    pub(crate) fn next_inst(&self, inst: Inst) -> Option<Inst> {
        match &self.layout.links {
            Some(links) => links[inst.index()].next,
            None => (inst.index() + 1 < self.insts.len()).then(|| Inst::new(inst.index() + 1)),
        }
    }

    #[inline]
    pub(crate) fn previous_inst(&self, inst: Inst) -> Option<Inst> {
        match &self.layout.links {
            Some(links) => links[inst.index()].previous,
            None => inst.index().checked_sub(1).map(Inst::new),
        }
    }

    #[inline]
    fn run(&self, run: Option<Run>) -> Insts<'_> {
        Insts { module: self, rest: run }
    }

    /// Every instruction, in order.
    #[inline]
    pub fn insts(&self) -> Insts<'_> {
        let mut runs = self.layout.sections.iter().flatten();
        let first = runs.next();
        self.run(first.map(|first| Run { first: first.first, last: runs.next_back().unwrap_or(first).last }))
    }

    /// The instructions of one section.
    #[inline]
    pub fn section(&self, section: Section) -> Insts<'_> {
        self.run(self.layout.sections[section as usize])
    }

    /// The functions, in order.
    pub fn functions(&self) -> impl Iterator<Item = Function> + Clone + use<'_> {
        let start_from = |inst: Option<InstRef<'_>>| {
            std::iter::successors(inst, |inst| inst.next()).find(|inst| inst.op() == Op::Function)?.function()
        };
        std::iter::successors(start_from(self.section(Section::Functions).next()), move |&function| {
            start_from(self.inst(self.layout.functions[function.index()].last).next())
        })
    }

    /// The function that `id` names.
    #[inline]
    pub fn function_named(&self, id: Id) -> Option<Function> {
        self.def(id).filter(|def| def.op() == Op::Function)?.function()
    }

    /// A function's `OpFunction`.
    #[inline]
    pub fn function_def(&self, function: Function) -> InstRef<'_> {
        self.inst(self.layout.functions[function.index()].first)
    }

    /// A function's instructions, from `OpFunction` to `OpFunctionEnd`.
    #[inline]
    pub fn function_insts(&self, function: Function) -> Insts<'_> {
        self.run(Some(self.layout.functions[function.index()]))
    }

    /// A function's `OpFunctionParameter`s.
    pub fn parameters(&self, function: Function) -> impl Iterator<Item = InstRef<'_>> + Clone {
        let head = self.function_insts(function).take_while(|inst| inst.op() != Op::Label);
        head.filter(|inst| inst.op() == Op::FunctionParameter)
    }

    /// A function's first block; `None` for a declaration.
    #[inline]
    pub fn entry_block(&self, function: Function) -> Option<Block> {
        self.function_insts(function).find_map(InstRef::block)
    }

    /// A function's blocks, in the order in which they are written.
    #[inline]
    pub fn blocks(&self, function: Function) -> impl Iterator<Item = Block> + Clone + use<'_> {
        std::iter::successors(self.entry_block(function), |&block| self.next_block(block))
    }

    /// The block written after `block` in its function.
    #[inline]
    pub fn next_block(&self, block: Block) -> Option<Block> {
        let mut next = self.terminator(block).next()?;
        // Only lines and the like can stand between two blocks.
        while next.block().is_none() && !matches!(next.op(), Op::FunctionEnd | Op::Function) {
            next = next.next()?;
        }
        next.block()
    }

    /// The block that `label` starts.
    #[inline]
    pub fn block_named(&self, label: Id) -> Option<Block> {
        self.def(label).filter(|def| def.op() == Op::Label)?.block()
    }

    /// The id of a block's `OpLabel`.
    #[inline]
    pub fn label(&self, block: Block) -> Id {
        self.inst(self.layout.blocks[block.index()].run.first).id()
    }

    /// The function that a block belongs to.
    #[inline]
    pub fn function_of(&self, block: Block) -> Function {
        self.layout.blocks[block.index()].function
    }

    /// A block's instructions after its label.
    #[inline]
    pub fn block_insts(&self, block: Block) -> Insts<'_> {
        let mut insts = self.run(Some(self.layout.blocks[block.index()].run));
        insts.next();
        insts
    }

    /// The `OpPhi`s that open a block.
    #[inline]
    pub fn phis(&self, block: Block) -> impl Iterator<Item = InstRef<'_>> + Clone {
        let opens_block =
            |inst: &InstRef<'_>| matches!(inst.op(), Op::Phi | Op::Line | Op::NoLine) || inst.is_debug_info();
        self.block_insts(block).take_while(opens_block).filter(|inst| inst.op() == Op::Phi)
    }

    /// A block's last instruction, which in a valid module is its terminator.
    #[inline]
    pub fn terminator(&self, block: Block) -> InstRef<'_> {
        self.inst(self.layout.blocks[block.index()].run.last)
    }

    /// The `OpSelectionMerge` or `OpLoopMerge` that makes a block a header.
    #[inline]
    pub fn merge_inst(&self, block: Block) -> Option<InstRef<'_>> {
        self.terminator(block).previous().filter(|inst| matches!(inst.op(), Op::SelectionMerge | Op::LoopMerge))
    }
}
