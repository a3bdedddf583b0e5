//! Where uniformity comes from: global memory that no invocation writes.

use hashbrown::{HashMap, HashSet};
use spirv_kit_ir::grammar::{BuiltIn, Decoration, Op, StorageClass};
use spirv_kit_ir::{Id, Module, Section, Type, view};

use crate::Level;

/// What a module's declarations say about uniformity. Work it out once to analyse many functions.
#[derive(Clone, Debug, Default)]
pub struct Sources {
    /// The level of each global variable that is only read, for a load through a uniform pointer.
    read_only: HashMap<Id, Level>,
    /// The functions that something other than a call refers to, entry points aside.
    called_unseen: HashSet<Id>,
    /// What the caller says of variables and results.
    assumed: HashMap<Id, Level>,
}

/// The decorations that matter here.
#[derive(Default)]
struct Marks {
    built_ins: HashMap<Id, BuiltIn>,
    buffer_blocks: HashSet<Id>,
    non_writable: HashSet<(Id, Option<u32>)>,
    /// Variables, and structs with a member, that others may change while the shader runs.
    changing: HashSet<Id>,
    linked: HashSet<Id>,
}

impl Sources {
    /// Reads the declarations of a module.
    pub fn of(module: &Module) -> Self {
        let marks = Marks::of(module);
        let variables = module.views::<view::Variable<'_>>(Section::Globals);
        let read_only = variables.filter_map(|variable| Some((variable.inst.id(), marks.level_of(module, variable)?)));
        let read_only = read_only.collect();

        // A function may be a callback of a cooperative matrix instruction, or the target of a pointer.
        let mut called_unseen = marks.linked;
        let code = module.section(Section::Globals).chain(module.section(Section::Functions));
        for inst in code.filter(|inst| inst.op() != Op::FunctionCall && !inst.is_debug_info()) {
            let ids = inst.id_operands().map(|(_, id)| id).chain(inst.possible_ids());
            called_unseen.extend(ids.filter(|&id| module.op_of(id) == Op::Function));
        }
        Self { read_only, called_unseen, assumed: HashMap::new() }
    }

    /// Takes it as given that the contents of a variable, or the result of an operation, have this level. So a caller
    /// who only asks about the fragments of one primitive may count a flat input as uniform. What is stored to a
    /// variable can still lower its level.
    pub fn assume(&mut self, id: Id, level: Level) {
        self.assumed.insert(id, level);
    }

    pub(crate) fn assumed(&self, id: Id) -> Option<Level> {
        self.assumed.get(&id).copied()
    }

    pub(crate) fn level_of_contents(&self, variable: Id) -> Level {
        self.read_only.get(&variable).copied().unwrap_or(Level::Invocation)
    }

    /// Whether code that the analysis does not see may call this function, or use this variable.
    pub(crate) fn is_used_unseen(&self, id: Id) -> bool {
        self.called_unseen.contains(&id)
    }
}

impl Marks {
    fn of(module: &Module) -> Self {
        let mut marks = Self::default();
        for found in module.views::<view::AnyDecorate<'_>>(Section::Annotations) {
            match (found.decoration, found.parameters) {
                (Decoration::BuiltIn, &[built_in]) => _ = marks.built_ins.insert(found.target, BuiltIn(built_in)),
                (Decoration::BufferBlock, _) => _ = marks.buffer_blocks.insert(found.target),
                (Decoration::NonWritable, _) => _ = marks.non_writable.insert((found.target, found.member)),
                (Decoration::Volatile | Decoration::Coherent, _) => _ = marks.changing.insert(found.target),
                (Decoration::LinkageAttributes, _) => _ = marks.linked.insert(found.target),
                _ => {}
            }
        }
        // A group may hide a `BufferBlock` or a `Volatile`, so its targets get the most careful answer.
        let groups = module.section(Section::Annotations);
        for group in groups.filter(|inst| matches!(inst.op(), Op::GroupDecorate | Op::GroupMemberDecorate)) {
            marks.changing.extend(group.id_operands().map(|(_, id)| id));
        }
        marks
    }

    fn level_of(&self, module: &Module, variable: view::Variable<'_>) -> Option<Level> {
        let id = variable.inst.id();
        let mut block = module.pointee(variable.inst.ty())?;
        if let Type::Array { element, .. } | Type::RuntimeArray { element } = module.ty(block) {
            block = element;
        }
        let is_read_only = || match module.ty(block) {
            _ if self.non_writable.contains(&(id, None)) => true,
            Type::Struct { members } => {
                (0..members.len() as u32).all(|member| self.non_writable.contains(&(block, Some(member))))
            }
            _ => false,
        };
        let is_plain_block = matches!(module.ty(block), Type::Struct { .. }) && !self.buffer_blocks.contains(&block);
        match variable.storage_class {
            // On an image, `Volatile` describes the texels and not the handle.
            StorageClass::UniformConstant | StorageClass::PushConstant => Some(Level::Dispatch),
            _ if self.changing.contains(&id) || self.changing.contains(&block) => None,
            StorageClass::Uniform if is_plain_block => Some(Level::Dispatch),
            StorageClass::Uniform | StorageClass::StorageBuffer => is_read_only().then_some(Level::Dispatch),
            StorageClass::Input => self.built_ins.get(&id).map(|&built_in| level_of_built_in(built_in)),
            _ => None,
        }
    }
}

fn level_of_built_in(built_in: BuiltIn) -> Level {
    match built_in {
        BuiltIn::NumWorkgroups
        | BuiltIn::WorkgroupSize
        | BuiltIn::BaseVertex
        | BuiltIn::BaseInstance
        | BuiltIn::DrawIndex
        | BuiltIn::DeviceIndex
        | BuiltIn::PatchVertices
        | BuiltIn::LaunchSizeKHR
        | BuiltIn::WorkDim
        | BuiltIn::GlobalSize
        | BuiltIn::GlobalOffset
        | BuiltIn::EnqueuedWorkgroupSize => Level::Dispatch,
        BuiltIn::WorkgroupId | BuiltIn::NumSubgroups => Level::Workgroup,
        // Outside compute shaders, the size may differ from one subgroup to the next.
        BuiltIn::SubgroupId | BuiltIn::SubgroupSize => Level::Subgroup,
        _ => Level::Invocation,
    }
}
