//! Instructions with their operands by name: `inst.view::<Load>()`.

use spirv_kit_grammar::{self as grammar, Enum, Op};

use crate::{Id, InstRef, Module, Section, split_string};

/// The operands of some opcodes, by name.
pub trait View<'m>: Sized {
    /// The view of `inst`, if it has one of those opcodes.
    fn of(inst: InstRef<'m>) -> Option<Self>;
}

/// The operands not yet given to a field.
struct Rest<'m>(&'m [u32]);

impl<'m> Rest<'m> {
    #[inline]
    fn word(&mut self) -> u32 {
        self.0.split_off_first().copied().unwrap_or(0)
    }

    #[inline]
    fn id(&mut self) -> Id {
        Id(self.word())
    }

    #[inline]
    fn optional_id(&mut self) -> Option<Id> {
        self.id().present()
    }

    #[inline]
    fn enumerant<E: Enum>(&mut self) -> E {
        E::from_word(self.word())
    }

    fn string(&mut self) -> &'m [u8] {
        let text;
        (text, self.0) = split_string(self.0);
        text
    }

    #[inline]
    fn words(&mut self) -> &'m [u32] {
        self.0
    }

    #[inline]
    fn ids(&mut self) -> &'m [Id] {
        Id::slice(self.0)
    }
}

macro_rules! views {
    ($($name:ident = $($op:ident)|+ { $($field:ident: $ty:ty = $read:ident),* })*) => {$(
        #[doc = concat!("The operands of" $(, " `Op", stringify!($op), "`")+, ".")]
        #[derive(Clone, Copy, Debug)]
        #[non_exhaustive]
        pub struct $name<'m> {
            /// The instruction itself.
            pub inst: InstRef<'m>,
            $(#[doc = concat!("The `", stringify!($field), "` operand.")] pub $field: $ty,)*
        }

        impl<'m> View<'m> for $name<'m> {
            #[inline]
            fn of(inst: InstRef<'m>) -> Option<Self> {
                matches!(inst.op(), $(Op::$op)|+).then(|| {
                    let mut rest = Rest(inst.operands());
                    Self { inst, $($field: rest.$read()),* }
                })
            }
        }
    )*};
}

views! {
    MemoryModel = MemoryModel { addressing: grammar::AddressingModel = enumerant, memory: grammar::MemoryModel = enumerant }
    EntryPoint = EntryPoint {
        model: grammar::ExecutionModel = enumerant, function: Id = id, name: &'m [u8] = string, interface: &'m [Id] = ids
    }
    ExecutionMode = ExecutionMode | ExecutionModeId {
        function: Id = id, mode: grammar::ExecutionMode = enumerant, parameters: &'m [u32] = words
    }
    Name = Name { target: Id = id, name: &'m [u8] = string }
    MemberName = MemberName { target: Id = id, member: u32 = word, name: &'m [u8] = string }
    Variable = Variable { class: grammar::StorageClass = enumerant, initializer: Option<Id> = optional_id }
    Load = Load { pointer: Id = id, access: grammar::MemoryAccess = enumerant, parameters: &'m [u32] = words }
    Store = Store {
        pointer: Id = id, value: Id = id, access: grammar::MemoryAccess = enumerant, parameters: &'m [u32] = words
    }
    AccessChain = AccessChain | InBoundsAccessChain { base: Id = id, indices: &'m [Id] = ids }
    PtrAccessChain = PtrAccessChain | InBoundsPtrAccessChain { base: Id = id, element: Id = id, indices: &'m [Id] = ids }
    Extract = CompositeExtract { composite: Id = id, indices: &'m [u32] = words }
    Insert = CompositeInsert { object: Id = id, composite: Id = id, indices: &'m [u32] = words }
    Shuffle = VectorShuffle { first: Id = id, second: Id = id, lanes: &'m [u32] = words }
    FunctionDef = Function { control: grammar::FunctionControl = enumerant, signature: Id = id }
    Call = FunctionCall { callee: Id = id, arguments: &'m [Id] = ids }
    ExtInst = ExtInst | ExtInstWithForwardRefsKHR { set: Id = id, number: u32 = word, arguments: &'m [Id] = ids }
    SelectionMerge = SelectionMerge { merge: Id = id, control: grammar::SelectionControl = enumerant }
    LoopMerge = LoopMerge {
        merge: Id = id, continue_target: Id = id, control: grammar::LoopControl = enumerant, parameters: &'m [u32] = words
    }
    BranchConditional = BranchConditional { condition: Id = id, if_true: Id = id, if_false: Id = id }
    Switch = Switch { selector: Id = id, default: Id = id }
}

/// The operands of any instruction that decorates an id or a struct member directly.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct Decorate<'m> {
    /// The instruction itself.
    pub inst: InstRef<'m>,
    /// The decorated id.
    pub target: Id,
    /// The member of `target` that is decorated, if not the whole.
    pub member: Option<u32>,
    /// The decoration.
    pub decoration: grammar::Decoration,
    /// Its literals, strings or ids.
    pub parameters: &'m [u32],
}

impl<'m> View<'m> for Decorate<'m> {
    #[inline]
    fn of(inst: InstRef<'m>) -> Option<Self> {
        let has_member = match inst.op() {
            Op::Decorate | Op::DecorateId | Op::DecorateString => false,
            Op::MemberDecorate | Op::MemberDecorateString | Op::MemberDecorateIdEXT => true,
            _ => return None,
        };
        let mut rest = Rest(inst.operands());
        let (target, member) = (rest.id(), has_member.then(|| rest.word()));
        Some(Self { inst, target, member, decoration: rest.enumerant(), parameters: rest.words() })
    }
}

impl Module {
    /// The instructions of a section that fit a view.
    pub fn views<'m, V: View<'m>>(&'m self, section: Section) -> impl Iterator<Item = V> + use<'m, V> {
        self.section(section).filter_map(V::of)
    }

    /// The entry points, in order.
    pub fn entry_points(&self) -> impl Iterator<Item = EntryPoint<'_>> {
        self.views(Section::EntryPoints)
    }

    /// The addressing and memory models.
    pub fn memory_model(&self) -> Option<MemoryModel<'_>> {
        self.views(Section::MemoryModel).next()
    }
}
