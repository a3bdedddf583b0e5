//! The header, the order of a module's sections, and the framing of its functions and blocks (SPIR-V 2.4).
//!
//! One instruction out of place shifts all that follow, so this phase stops at its first error.

use spirv_kit_grammar::{Capability, ExtInstSet, Op, ShaderDebugOp};
use spirv_kit_ir::{InstRef, Section};

use crate::COMMON_OPCODES;
use crate::context::Context;
use crate::report::{Check, WholeModule};

rules! {
    /// Each target environment accepts SPIR-V up to some version. Compile for an older version, or validate for a
    /// newer environment.
    VERSION_TOO_NEW;
    /// The header's bound is greater than every id, and within the limit that `--max-id-bound` sets. Compacting the
    /// ids lowers it.
    ID_BOUND;
    /// A module lists capabilities, extensions, imports, the memory model, entry points, execution modes, sources,
    /// names, decorations, types with constants and variables, function declarations, function definitions and graphs,
    /// in that order. Move the instruction to its section.
    SECTION_ORDER;
    /// A module has exactly one `OpMemoryModel`, and with `BindlessTextureNV` exactly one
    /// `OpSamplerImageAddressingModeNV`.
    ONE_MEMORY_MODEL;
    /// A function is `OpFunction`, its parameters, its blocks and `OpFunctionEnd`. A block is `OpLabel`, its body and
    /// one terminator. Add the missing instruction, or move the stray one into a block.
    FUNCTION_FRAME;
}

/// What the instructions so far have left open.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Open {
    /// The walk is outside functions.
    Nothing,
    /// A function, before its first block.
    Parameters,
    Block,
    /// A function, after a terminator.
    Function,
}

/// Where an instruction that has no section to itself may stand.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Home {
    Globals,
    GlobalsOrBlock,
    /// Among the globals, in a block, or between functions.
    NonSemantic,
    Block,
    /// Anywhere between `OpFunction` and `OpFunctionEnd`.
    Function,
    Anywhere,
}

/// A set of places in a module: sections outside functions, and the inside of a block.
#[derive(Clone, Copy)]
struct Places(u16);

impl Places {
    const NOWHERE: Self = Self(0);
    const GLOBALS: Self = Self::of(Section::Globals);
    const IN_BLOCK: Self = Self::of(Section::Functions);
    const GLOBALS_OR_BLOCK: Self = Self(Self::GLOBALS.0 | Self::IN_BLOCK.0);

    const fn of(section: Section) -> Self {
        Self(1 << section as u16)
    }

    fn intersects(self, other: Self) -> bool {
        self.0 & other.0 != 0
    }
}

/// For each common opcode that leaves nothing open or closed, the places in which it is always right.
static USUAL_PLACES: [Places; COMMON_OPCODES] = by_opcode!(|op| match (op, Section::of(op)) {
    (Op::MemoryModel | Op::Function | Op::FunctionParameter | Op::FunctionEnd | Op::Label, _) => Places::NOWHERE,
    // The place of an extended instruction depends on its set and number.
    (Op::ExtInst, _) => Places::NOWHERE,
    _ if op.is_terminator() => Places::NOWHERE,
    (_, Section::Globals) => match home_of_opcode(op) {
        Home::Block => Places::IN_BLOCK,
        Home::Globals => Places::GLOBALS,
        _ => Places::GLOBALS_OR_BLOCK,
    },
    (_, section) => Places::of(section),
});

pub(crate) fn check(cx: &Context) -> Check {
    let version = cx.version;
    let env = cx.options.target_env;
    let newest = env.version();
    ensure!(
        cx,
        WholeModule,
        version <= newest,
        VERSION_TOO_NEW,
        "the module is SPIR-V {version}, but {env} stops at {newest}"
    );
    let bound = cx.header().bound;
    let limit = cx.options.limits.id_bound;
    ensure!(cx, WholeModule, bound <= limit, ID_BOUND, "the id bound is {bound}, over the limit of {limit}");

    let mut open = Open::Nothing;
    let mut has_definitions = false;
    let mut has_model = false;
    // Where the last instruction stood, if any that is usual there can follow it.
    let mut place = Places::NOWHERE;
    let is_usual = |inst: &InstRef, place: Places| {
        inst.id().0 < bound && USUAL_PLACES.get(usize::from(inst.op().0)).is_some_and(|usual| usual.intersects(place))
    };
    let mut insts = cx.insts();
    // Most instructions are passed over here.
    while let Some(inst) = insts.find(|inst| !is_usual(inst, place)) {
        let op = inst.op();
        ensure!(
            cx,
            inst,
            inst.id().0 < bound,
            ID_BOUND,
            "the header's id bound is {bound}, but this defines {}",
            inst.id()
        );
        open = match (op, open) {
            (Op::Function, Open::Nothing) if inst.section() == Some(Section::Functions) => Open::Parameters,
            (Op::FunctionParameter, Open::Parameters) => continue,
            (Op::Label, Open::Parameters | Open::Function) => Open::Block,
            (Op::FunctionEnd, Open::Function) => {
                has_definitions = true;
                Open::Nothing
            }
            (Op::FunctionEnd, Open::Parameters) => {
                ensure!(
                    cx,
                    inst,
                    !has_definitions,
                    SECTION_ORDER,
                    "a function without a body comes after one that has a body"
                );
                Open::Nothing
            }
            (Op::Function | Op::FunctionEnd | Op::Label, Open::Block) => {
                bail!(cx, inst, FUNCTION_FRAME, "the block before this {op} has no terminator")
            }
            (Op::Function, Open::Parameters | Open::Function) => {
                bail!(cx, inst, FUNCTION_FRAME, "the function before this one has no OpFunctionEnd")
            }
            (Op::FunctionParameter, _) => {
                bail!(cx, inst, FUNCTION_FRAME, "a parameter must directly follow OpFunction or another parameter")
            }
            (_, Open::Nothing) => {
                outside_function(cx, inst, &mut has_model)?;
                // Until the memory model has come, each instruction must be asked whether it is too early.
                let section = inst.section().filter(|&section| has_model && section < Section::Functions);
                place = section.map_or(Places::NOWHERE, Places::of);
                continue;
            }
            (_, Open::Block) if op.is_terminator() => Open::Function,
            _ => {
                inside_function(cx, inst, open)?;
                continue;
            }
        };
        place = if open == Open::Block { Places::IN_BLOCK } else { Places::NOWHERE };
    }
    if open != Open::Nothing {
        bail!(cx, WholeModule, FUNCTION_FRAME, "the module ends inside a function");
    }
    ensure!(cx, WholeModule, has_model, ONE_MEMORY_MODEL, "the module has no OpMemoryModel");
    let has_mode = cx.section(Section::SamplerImageAddressing).next().is_some();
    ensure!(
        cx,
        WholeModule,
        has_mode || !cx.has(Capability::BindlessTextureNV),
        ONE_MEMORY_MODEL,
        "BindlessTextureNV needs an OpSamplerImageAddressingModeNV"
    );
    Ok(())
}

fn outside_function(cx: &Context, inst: InstRef, has_model: &mut bool) -> Check {
    let op = inst.op();
    // Sections only advance, so an instruction that comes too late is `here` in a later section than its `own`.
    let own = Section::of(op);
    let here = inst.section().unwrap_or(Section::Globals);
    if here == Section::Graphs {
        let fits = own == Section::Graphs
            || is!(op, Op::{
                GraphInputARM | GraphSetOutputARM | GraphEndARM | ExtInst | CompositeExtract | Line | NoLine
            });
        ensure!(cx, inst, fits, SECTION_ORDER, "{op} cannot stand among the graphs");
        return Ok(());
    }
    ensure!(cx, inst, own <= Section::MemoryModel || *has_model, SECTION_ORDER, "{op} comes before OpMemoryModel");
    if is!(op, Op::{MemoryModel | SamplerImageAddressingModeNV}) {
        *has_model = true;
        ensure!(
            cx,
            inst,
            inst.previous().is_none_or(|before| before.op() != op),
            ONE_MEMORY_MODEL,
            "this is the second {op}"
        );
    }
    let home = if own == Section::Globals { home(inst) } else { Home::Globals };
    if is!(home, Home::{Block | Function}) {
        bail!(cx, inst, FUNCTION_FRAME, "{op} stands outside any function");
    }
    ensure!(
        cx,
        inst,
        own == here || is!(home, Home::{NonSemantic | Anywhere}),
        SECTION_ORDER,
        "{op} belongs among the {}, but the {} have begun",
        contents(own),
        contents(here)
    );
    Ok(())
}

#[inline]
fn inside_function(cx: &Context, inst: InstRef, open: Open) -> Check {
    let op = inst.op();
    let own = Section::of(inst.op());
    let home = if own == Section::Globals { home(inst) } else { Home::Globals };
    ensure!(
        cx,
        inst,
        home != Home::Globals,
        SECTION_ORDER,
        "{op} belongs among the {}, not in a function",
        contents(own)
    );
    if open != Open::Block && !is!(home, Home::{Function | Anywhere}) {
        bail!(cx, inst, FUNCTION_FRAME, "{op} stands outside any block; an OpLabel must come first");
    }
    Ok(())
}

fn home(inst: InstRef) -> Home {
    match inst.op() {
        Op::ExtInst | Op::ExtInstWithForwardRefsKHR => match inst.ext_inst() {
            // The three sets of debug information number their common instructions alike.
            Some((_, number)) if inst.is_debug_info() => {
                let is_local = is!(ShaderDebugOp(number), ShaderDebugOp::{
                    DebugScope | DebugNoScope | DebugDeclare | DebugValue | DebugLine | DebugNoLine
                        | DebugFunctionDefinition
                });
                if is_local { Home::Function } else { Home::Globals }
            }
            Some((set, _)) if set != ExtInstSet::Glsl && set.is_non_semantic() => Home::NonSemantic,
            _ => Home::Block,
        },
        op => home_of_opcode(op),
    }
}

const fn home_of_opcode(op: Op) -> Home {
    match op {
        Op::Line | Op::NoLine => Home::Anywhere,
        Op::Variable | Op::UntypedVariableKHR | Op::Undef | Op::PoisonKHR | Op::ConditionalCopyObjectINTEL => {
            Home::GlobalsOrBlock
        }
        Op::ConstantPipeStorage => Home::Block,
        Op::TypeForwardPointer | Op::GraphConstantARM | Op::AsmTargetINTEL | Op::AsmINTEL => Home::Globals,
        Op::TypeStructContinuedINTEL
        | Op::ConstantCompositeContinuedINTEL
        | Op::SpecConstantCompositeContinuedINTEL => Home::Globals,
        op if op.is_type() || op.is_constant() => Home::Globals,
        _ => Home::Block,
    }
}

/// What a section holds, for a message.
fn contents(section: Section) -> &'static str {
    match section {
        Section::Capabilities => "capabilities",
        Section::Extensions => "extensions",
        Section::Imports => "imports",
        Section::MemoryModel | Section::SamplerImageAddressing => "memory and addressing models",
        Section::EntryPoints => "entry points",
        Section::ExecutionModes => "execution modes",
        Section::Sources => "strings and sources",
        Section::Names => "names",
        Section::Processes => "OpModuleProcessed notes",
        Section::Annotations => "decorations",
        Section::Globals => "types, constants and global variables",
        Section::Functions => "functions",
        _ => "graphs",
    }
}
