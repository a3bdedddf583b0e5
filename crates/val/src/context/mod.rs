//! What the rules may ask about a module, worked out once.
//!
//! Every question has an answer for every id, defined or not, so that no check has to guard against a mistake that
//! another one reports.

mod basic;
mod decorations;
mod entry_points;
mod stages;
mod types;

use std::cell::{OnceCell, RefCell};
use std::num::NonZeroU32;

use bitflags::bitflags;
use smallvec::SmallVec;
use spirv_kit_grammar::{AddressingModel, Capability, Extension, Family, MemoryModel, Op, StorageClass, Version};
use spirv_kit_ir::{Block, Id, IdMap, Inst, InstRef, Module, Section, view};

use crate::families::DerivedPointer;
use crate::flow::Reach;
use crate::report::{Check, Report, Wanted};
use crate::{COMMON_OPCODES, Options};
pub(crate) use basic::Basic;
use basic::DeclaredBasics;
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

/// For each common opcode whose result has no role but by its type, what sort of thing that result is.
static PLAIN_ROLES: [Option<Role>; COMMON_OPCODES] = by_opcode!(|op| match op.info() {
    _ if op.is_type() || is!(op, Op::{Variable | Function | SampledImage | ExtInst}) => None,
    _ if (Section::of(op) as u8) < Section::Globals as u8 => None,
    Some(info) => Some(Role::VALUE.when(info.has_type()).union(Role::LABEL.when(is!(op, Op::{Label})))),
    None => None,
});

/// All that the hot checks need to know of an id. A value and a type have fields of their own, so that no question has
/// to test which of the two it is.
#[derive(Clone, Copy)]
pub(crate) struct IdFacts {
    pub(crate) op: Op,
    pub(crate) role: Role,
    /// The block that defines it.
    pub(crate) block: Option<Block>,
    /// The place of its first decoration in `Context::decorations`, counted from 1.
    first_decoration: Option<NonZeroU32>,
    /// Where it may be used. That is nowhere until the walk over the ids has passed its definition.
    pub(crate) reach: Reach,

    /// The entry in `types` of a value's type, if that is declared before it; otherwise `NO_TYPE`.
    value_type: u32,
    /// That type as a basic one. Empty for a restricted value and for a global variable.
    pub(crate) value_basic: Basic,

    /// A type's own entry in `types`; otherwise `NO_TYPE`.
    own_type: u32,
    /// That type as a basic one.
    pub(crate) own_basic: Basic,
    /// The roles that a value has because it is of this type.
    role_of_values: Role,
}

impl Default for IdFacts {
    fn default() -> Self {
        Self {
            op: Op::Nop,
            role: Role::empty(),
            block: None,
            first_decoration: None,
            reach: Reach::NOWHERE,
            value_type: NO_TYPE,
            value_basic: Basic::empty(),
            own_type: NO_TYPE,
            own_basic: Basic::empty(),
            role_of_values: Role::empty(),
        }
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
    pub(crate) basics: DeclaredBasics,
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
    /// The instructions that no shortcut has accepted, in order. Only these need their own rules checked.
    pub(crate) unusual_insts: Vec<Inst>,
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
            basics: DeclaredBasics::default(),
            decorations: Vec::new(),
            entries: Vec::new(),
            modes: Vec::new(),
            workgroup_size: None,
            globals: Vec::with_capacity(16),
            functions: SmallVec::new(),
            calls: Vec::new(),
            global_uses: Vec::with_capacity(16),
            unusual_insts: Vec::with_capacity(module.inst_count().min(256)),
            pointer_insts: Vec::new(),
            limits: RefCell::default(),
            users: OnceCell::new(),
            report: Report::new(wanted),
        }
    }

    /// Every instruction. The module is packed, so this need not follow links.
    #[inline]
    pub(crate) fn insts(&self) -> impl Iterator<Item = InstRef<'m>> + Clone + use<'m> {
        self.module.insts_by_handle()
    }

    /// Works out the facts of every id.
    pub(crate) fn index(&mut self) -> Check {
        // A type's summary includes its decorations.
        self.index_decorations()?;
        self.types.push(Ty::NONE);
        for inst in self.insts() {
            match PLAIN_ROLES.get(usize::from(inst.op().0)) {
                // What lacks a result writes to `Id::NONE`, which saves a branch that is hard to predict.
                Some(&Some(role)) => _ = self.define(inst, role),
                _ if inst.id() == Id::NONE => {}
                _ if inst.op().is_type() => self.define_type(inst.handle()),
                _ => self.define_special(inst),
            }
        }
        self.ids[Id::NONE] = IdFacts::default();
        Ok(())
    }

    /// Enters the result of an instruction, with all that follows from its result type.
    #[inline(always)]
    fn define(&mut self, inst: InstRef, role: Role) -> &mut IdFacts {
        let IdFacts { own_type, own_basic, role_of_values, .. } = self.ids[inst.ty()];
        let facts = &mut self.ids[inst.id()];
        facts.op = inst.op();
        facts.role = role | role_of_values;
        facts.block = inst.block();
        facts.value_type = own_type;
        facts.value_basic = own_basic;
        facts
    }

    /// Enters a result that may have a role of its own.
    #[inline(always)]
    fn define_special(&mut self, inst: InstRef<'m>) {
        let op = inst.op();
        let is_global = is!(op, Op::{Variable | UntypedVariableKHR}) && inst.block().is_none();
        if is_global {
            self.globals.push(inst);
        }
        // `ids::restricted_use` has the rules for each of these.
        let is_restricted = is!(op, Op::{Function | SampledImage}) || crate::ids::is_non_semantic(inst);
        let special = Role::GLOBAL_VARIABLE.when(is_global) | Role::RESTRICTED.when(is_restricted);
        let facts = self.define(inst, Role::VALUE.when(inst.ty() != Id::NONE) | special);
        if !special.is_empty() {
            facts.value_basic = Basic::empty();
        }
    }

    #[inline(never)]
    fn define_type(&mut self, inst: Inst) {
        let inst = self.module.inst(inst);
        let ty = self.summarize(inst);
        let role_of_values = Role::RESTRICTED.when(self.shader && ty.holds(Holds::STORAGE_ONLY))
            | Role::LOGICAL_POINTER.when(self.is_logical(&ty) && !self.relaxes_pointers());
        let own_basic = self.declare_basic(inst, &ty);
        let own_type = self.types.len() as u32;
        self.types.push(ty);
        let facts = &mut self.ids[inst.id()];
        *facts = IdFacts {
            op: inst.op(),
            role: Role::TYPE,
            block: inst.block(),
            own_type,
            own_basic,
            role_of_values,
            ..*facts
        };
    }

    /// The summary of a type; [`Ty::NONE`] for any other id.
    #[inline]
    pub(crate) fn type_info(&self, ty: Id) -> &Ty {
        &self.types[self.ids[ty].own_type as usize]
    }

    /// The summary of a value's type; [`Ty::NONE`] for any other id.
    #[inline]
    pub(crate) fn value_type(&self, value: Id) -> &Ty {
        self.type_of_facts(&self.ids[value])
    }

    /// As [`value_type`](Self::value_type), with the value's facts at hand.
    #[inline]
    pub(crate) fn type_of_facts(&self, value: &IdFacts) -> &Ty {
        &self.types[value.value_type as usize]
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
        (self.ids[ty].own_type as usize).checked_sub(1)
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

    /// As [`Module::int_value`], but quicker for a 32-bit `OpConstant`.
    #[inline]
    pub(crate) fn int_value(&self, id: Id) -> Option<u64> {
        let facts = &self.ids[id];
        if facts.op == Op::Constant && facts.value_basic.intersects(Basic::INT) {
            return Some(self.def(id)?.word_at(view::Constant::VALUE).into());
        }
        self.module.int_value(id)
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
