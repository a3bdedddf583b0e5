//! What the rules may ask about a module, worked out once.
//!
//! Every question has an answer for every id, defined or not, so that no check has to guard against a mistake that
//! another one reports.

mod decorations;
mod entry_points;
mod stages;
mod types;

use std::cell::{OnceCell, RefCell};
use std::num::NonZeroU32;

use bitflags::bitflags;
use smallvec::SmallVec;
use spirv_kit_grammar::{AddressingModel, Capability, Extension, Family, MemoryModel, Op, StorageClass, Version};
use spirv_kit_ir::{Block, Entity, Id, IdMap, Inst, InstRef, Module, Section, view};

use crate::Options;
use crate::families::DerivedPointer;
use crate::report::{Check, Report, Wanted};
pub(crate) use decorations::Decorated;
pub(crate) use entry_points::{EntryPoint, FunctionFacts, GlobalUse};
pub(crate) use stages::{Demand, Limit, Stages};
pub(crate) use types::{Form, Holds, Kind, Ty};

bitflags! {
    /// What sort of thing an id is.
    #[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
    pub(crate) struct Role: u16 {
        /// The walk over the ids has passed its definition.
        const SEEN = 1 << 0;
        const TYPE = 1 << 1;
        /// It has a result type.
        const VALUE = 1 << 2;
        const GLOBAL_VARIABLE = 1 << 3;
        /// Only some instructions may use it.
        const RESTRICTED = 1 << 4;
        /// `OpTypeForwardPointer` has announced it.
        const ANNOUNCED = 1 << 5;
        /// A pointer value that the rules of logical addressing apply to.
        const LOGICAL_POINTER = 1 << 6;
        const ENTRY_FUNCTION = 1 << 7;
        /// A global variable that the function being walked has used.
        const USED_HERE = 1 << 8;
        /// The walk over the ids has passed it, and values can have it as their type.
        const RESULT_TYPE = 1 << 9;
        const LABEL = 1 << 10;
    }
}

impl_when!(Role);

/// The entry of `Context::types` that holds [`Ty::NONE`]. With it, looking up a type needs no test for failure.
const NO_TYPE: u32 = 0;

/// All that the hot checks need to know of an id.
#[derive(Clone, Copy)]
pub(crate) struct IdFacts {
    /// Its own entry in `types` if it is a type, or else that of its type; `NO_TYPE` if it has none.
    ty: u32,
    /// The place of its first decoration in `Context::decorations`, counted from 1.
    first_decoration: Option<NonZeroU32>,
    /// The block that defines it.
    pub(crate) block: Option<Block>,
    pub(crate) op: Op,
    pub(crate) role: Role,
}

impl Default for IdFacts {
    fn default() -> Self {
        Self { ty: NO_TYPE, first_decoration: None, block: None, op: Op::Nop, role: Role::empty() }
    }
}

/// A module under validation. It dereferences to the [`Module`].
pub(crate) struct Context<'m> {
    pub(crate) module: &'m Module,
    pub(crate) options: &'m Options,
    /// The module's own SPIR-V version.
    pub(crate) version: Version,
    /// Whether the target environment is one of Vulkan's.
    pub(crate) vulkan: bool,
    /// Whether it is one of OpenCL's.
    pub(crate) opencl: bool,
    /// Whether the `Shader` capability is on.
    pub(crate) shader: bool,
    pub(crate) addressing: AddressingModel,
    pub(crate) memory_model: MemoryModel,
    pub(crate) ids: IdMap<IdFacts>,
    /// `NO_TYPE`, and then each type in order of declaration.
    types: Vec<Ty>,
    /// Sorted by target and member.
    decorations: Vec<Decorated<'m>>,
    pub(crate) entries: Vec<EntryPoint<'m>>,
    /// Sorted by function.
    modes: Vec<view::AnyExecutionMode<'m>>,
    /// What is decorated as the `WorkgroupSize` built-in.
    pub(crate) workgroup_size: Option<InstRef<'m>>,
    /// The variables outside functions, typed or not.
    pub(crate) globals: Vec<InstRef<'m>>,
    pub(crate) functions: SmallVec<[FunctionFacts; 4]>,
    /// Every `OpFunctionCall`, in order.
    pub(crate) calls: Vec<InstRef<'m>>,
    pub(crate) global_uses: Vec<GlobalUse>,
    /// The instructions that make or use a logical pointer in other than the commonest ways.
    pub(crate) pointer_insts: Vec<InstRef<'m>>,
    /// What instructions demand of the entry points that reach them, in the order of their functions.
    pub(crate) limits: RefCell<Vec<Limit>>,
    /// Each id with each instruction that refers to it, sorted. See [`users`](Self::users).
    users: OnceCell<Vec<(Id, Inst)>>,
    pub(crate) report: Report,
}

impl std::ops::Deref for Context<'_> {
    type Target = Module;

    #[inline]
    fn deref(&self) -> &Module {
        self.module
    }
}

impl<'m> Context<'m> {
    pub(crate) fn new(module: &'m Module, options: &'m Options, wanted: Wanted) -> Self {
        let models = module.memory_model();
        Self {
            module,
            options,
            version: module.version(),
            vulkan: options.target_env.family() == Family::Vulkan,
            opencl: options.target_env.family() == Family::OpenCl,
            shader: module.features().has_capability(Capability::Shader),
            addressing: models.map_or(AddressingModel::Logical, |models| models.addressing_model),
            memory_model: models.map_or(MemoryModel::Simple, |models| models.memory_model),
            // A table for ids that are spread thinly would be mostly gaps.
            ids: if module.header().bound as usize <= module.body().len() { module.id_map() } else { IdMap::default() },
            types: Vec::with_capacity(64),
            decorations: Vec::new(),
            entries: Vec::new(),
            modes: Vec::new(),
            workgroup_size: None,
            globals: Vec::with_capacity(16),
            functions: SmallVec::new(),
            calls: Vec::new(),
            global_uses: Vec::with_capacity(16),
            pointer_insts: Vec::new(),
            limits: RefCell::default(),
            users: OnceCell::new(),
            report: Report::new(wanted),
        }
    }

    /// Every instruction. The module is packed, so this need not follow links.
    #[inline]
    pub(crate) fn insts(&self) -> impl Iterator<Item = InstRef<'m>> + Clone + use<'m> {
        let module = self.module;
        (0..module.inst_count()).map(move |index| module.inst(Inst::new(index)))
    }

    /// Works out the facts of every id.
    pub(crate) fn index(&mut self) -> Check {
        // A type's summary includes its decorations.
        self.index_decorations()?;
        self.types.push(Ty::NONE);
        for inst in self.insts() {
            let id = inst.id();
            let op = inst.op();
            if id == Id::NONE {
                continue;
            }
            let (ty, role) = if inst.ty() != Id::NONE {
                let is_global = is!(op, Op::{Variable | UntypedVariableKHR}) && inst.block().is_none();
                if is_global {
                    self.globals.push(inst);
                }
                let index = self.type_index(inst.ty());
                // `ids::restricted_use` has the rules for each of these.
                let is_restricted = is!(op, Op::{Function | SampledImage}) || crate::ids::is_non_semantic(inst);
                let role = Role::GLOBAL_VARIABLE.when(is_global) | Role::RESTRICTED.when(is_restricted);
                (index, Role::VALUE | role | self.types[index as usize].value_role)
            } else if op.is_type() {
                let mut ty = self.summarize(inst);
                ty.value_role = Role::RESTRICTED.when(self.shader && ty.holds(Holds::STORAGE_ONLY))
                    | Role::LOGICAL_POINTER.when(self.is_logical(&ty) && !self.relaxes_pointers());
                self.types.push(ty);
                (self.types.len() as u32 - 1, Role::TYPE)
            } else {
                (NO_TYPE, Role::LABEL.when(op == Op::Label))
            };
            let facts = &mut self.ids[id];
            *facts = IdFacts { ty, block: inst.block(), op, role, ..*facts };
        }
        Ok(())
    }

    #[inline]
    fn type_index(&self, ty: Id) -> u32 {
        let facts = &self.ids[ty];
        if facts.role.contains(Role::TYPE) { facts.ty } else { NO_TYPE }
    }

    /// The summary of a type; [`Ty::NONE`] for any other id.
    #[inline]
    pub(crate) fn type_info(&self, ty: Id) -> &Ty {
        &self.types[self.type_index(ty) as usize]
    }

    /// The summary of a value's type; [`Ty::NONE`] for any other id.
    #[inline]
    pub(crate) fn value_type(&self, value: Id) -> &Ty {
        let facts = &self.ids[value];
        let index = if facts.role.contains(Role::VALUE) { facts.ty } else { NO_TYPE };
        &self.types[index as usize]
    }

    /// The summary of an instruction's result type.
    #[inline]
    pub(crate) fn result_type(&self, inst: InstRef) -> &Ty {
        self.type_info(inst.ty())
    }

    /// Every type, in order of declaration.
    pub(crate) fn types(&self) -> &[Ty] {
        &self.types[1..]
    }

    /// A type's place in [`types`](Self::types).
    pub(crate) fn type_number(&self, ty: Id) -> Option<usize> {
        (self.type_index(ty) as usize).checked_sub(1)
    }

    pub(crate) fn is_entry_function(&self, id: Id) -> bool {
        self.ids[id].role.contains(Role::ENTRY_FUNCTION)
    }

    /// The opcode that defines an id; `OpNop` if none does.
    #[inline]
    pub(crate) fn op_of(&self, id: Id) -> Op {
        self.ids[id].op
    }

    #[inline]
    pub(crate) fn def(&self, id: Id) -> Option<InstRef<'m>> {
        self.module.def(id)
    }

    #[inline]
    pub(crate) fn has(&self, capability: Capability) -> bool {
        self.features().has_capability(capability)
    }

    #[inline]
    pub(crate) fn has_any(&self, capabilities: &[Capability]) -> bool {
        self.features().has_any_capability(capabilities)
    }

    #[inline]
    pub(crate) fn has_extension(&self, extension: Extension) -> bool {
        self.features().has_extension(extension)
    }

    /// Whether the module declares an extension that enables nothing in the grammar.
    pub(crate) fn declares_extension(&self, name: &str) -> bool {
        self.views::<view::Extension>(Section::Extensions).any(|extension| extension.name == name.as_bytes())
    }

    /// Whether a pointer type has no physical address.
    pub(crate) fn is_logical(&self, pointer: &Ty) -> bool {
        match self.addressing {
            AddressingModel::Logical => pointer.is_pointer(),
            AddressingModel::PhysicalStorageBuffer64 => {
                pointer.storage.is_some_and(|class| class != StorageClass::PhysicalStorageBuffer)
            }
            _ => false,
        }
    }

    pub(crate) fn relaxes_pointers(&self) -> bool {
        self.options.relax_logical_pointer || self.options.before_hlsl_legalization
    }

    /// `VariablePointers` implies the capability that this asks for.
    pub(crate) fn has_variable_pointers(&self) -> bool {
        self.has(Capability::VariablePointersStorageBuffer)
    }

    pub(crate) fn allows_variable_pointers(&self, class: StorageClass) -> bool {
        match class {
            StorageClass::StorageBuffer => self.has_variable_pointers(),
            StorageClass::Workgroup => self.has(Capability::VariablePointers),
            _ => false,
        }
    }

    /// Whether an id is a constant or a specialization constant.
    #[inline]
    pub(crate) fn is_constant(&self, id: Id) -> bool {
        self.op_of(id).is_constant()
    }

    /// The value of an integer constant that specialization cannot change, sign-extended from its width.
    pub(crate) fn signed_value(&self, id: Id) -> Option<i64> {
        let bits = self.int_value(id)?;
        let unused = 64 - self.value_type(id).width.clamp(1, 64);
        Some((bits << unused) as i64 >> unused)
    }

    /// The instruction that a pointer comes from, through access chains and copies.
    pub(crate) fn pointer_origin(&self, pointer: Id) -> Option<InstRef<'m>> {
        let mut current = self.def(pointer)?;
        // In an invalid module the bases may form a cycle, so each step must lead backwards.
        while let Some(base) = base_pointer(current).and_then(|base| self.def(base))
            && base.handle() < current.handle()
        {
            current = base;
        }
        Some(current)
    }

    /// The id of [`pointer_origin`](Self::pointer_origin).
    pub(crate) fn origin_of(&self, pointer: Id) -> Id {
        self.pointer_origin(pointer).map_or(Id::NONE, InstRef::id)
    }

    pub(crate) fn is_global_variable(&self, id: Id) -> bool {
        self.ids[id].role.contains(Role::GLOBAL_VARIABLE)
    }

    /// The instructions that refer to an id, in order. The first call walks the whole module, so rules for common
    /// instructions look from the user's side instead.
    pub(crate) fn users(&self, id: Id) -> impl Iterator<Item = InstRef<'m>> {
        let users = self.users.get_or_init(|| {
            let pairs = self.insts().flat_map(|inst| inst.referenced_ids().map(move |id| (id, inst.handle())));
            let mut pairs: Vec<_> = pairs.collect();
            pairs.sort_unstable();
            pairs.dedup();
            pairs
        });
        let from = &users[users.partition_point(|&(used, _)| used < id)..];
        from.iter().take_while(move |&&(used, _)| used == id).map(|&(_, user)| self.module.inst(user))
    }
}

/// The pointer that an access chain or a copy starts from.
pub(crate) fn base_pointer(inst: InstRef) -> Option<Id> {
    inst.view::<DerivedPointer>().map(|derived| derived.base)
}
