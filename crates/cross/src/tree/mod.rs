//! The structured tree that every target works on.
//!
//! Invariant: until `transform::Structure` has run, expressions form a graph. Each is computed once, however many
//! users it has: at its [`Stmt::Value`] if it has one, and else just before the first statement that uses it.
//! Afterwards an expression is computed wherever it is printed. `verify.rs` checks the rest.

mod address;
mod build;
mod compose;
mod dump;
mod expr;
mod image;
mod rewrite;
mod stmt;
mod text;
mod type_table;
mod types;
mod usage;
mod verify;

use std::cell::Cell;
use std::fmt::Display;
use std::ops::{Index, IndexMut};

use smallvec::SmallVec;
use spirv_kit_grammar::{BuiltIn, Decoration, Effects, ExecutionMode, ExecutionModel, StorageClass};
use spirv_kit_ir::{Id, IdMap, Inst, Module};

pub(crate) use address::Address;
pub(crate) use expr::{Args, BinaryOp, Bits, Flags, Kind, Node, Swizzle, UnaryOp};
pub(crate) use image::ImageAccess;
pub(crate) use stmt::{Block, Case, Hint, Loop, Stmt, Test};
pub(crate) use text::{Texts, joined, numbered};
pub(crate) use types::{Base, Image, Length, Member, Number, StructDef, Type};
pub(crate) use usage::Usage;

use self::type_table::TypeTable;
use crate::collections::IndexSet;
use crate::limits::Allowance;
use crate::{Error, ErrorKind};

macro_rules! handles {
    ($($(#[$doc:meta])* $name:ident $(=> $field:ident: $item:ty)?;)*) => {$(
        $(#[$doc])*
        #[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
        pub(crate) struct $name(u32);

        impl $name {
            pub(crate) fn new(index: usize) -> Self {
                Self(index as u32)
            }

            pub(crate) fn index(self) -> usize {
                self.0 as usize
            }
        }

        $(impl Index<$name> for Program<'_> {
            type Output = $item;

            fn index(&self, handle: $name) -> &$item {
                &self.$field[handle.index()]
            }
        }

        impl IndexMut<$name> for Program<'_> {
            fn index_mut(&mut self, handle: $name) -> &mut $item {
                &mut self.$field[handle.index()]
            }
        })?
    )*};
}

handles! {
    /// An expression. The default stands for an operand that an invalid module lacks.
    Expr => nodes: Node;
    /// A variable, parameter or named constant.
    Var => variables: Variable;
    /// A function.
    Func => functions: Function;
    /// A structure type's definition.
    Struct => structs: StructDef;
    /// An interned type. The default is `void`.
    Ty;
    /// An interned string. The default is the empty one.
    Text;
}

/// Decorations, each with its first parameter or zero.
#[derive(Debug, Default, PartialEq, Eq)]
pub(crate) struct Decorations(SmallVec<[(Decoration, u32); 3]>);

impl Clone for Decorations {
    /// A derived clone would go entry by entry.
    fn clone(&self) -> Self {
        Self(SmallVec::from_slice(&self.0))
    }
}

impl Decorations {
    pub(crate) fn get(&self, decoration: Decoration) -> Option<u32> {
        self.0.iter().find(|entry| entry.0 == decoration).map(|entry| entry.1)
    }

    pub(crate) fn has(&self, decoration: Decoration) -> bool {
        self.get(decoration).is_some()
    }

    pub(crate) fn set(&mut self, decoration: Decoration, value: u32) {
        self.remove(decoration);
        self.0.push((decoration, value));
    }

    pub(crate) fn remove(&mut self, decoration: Decoration) {
        if self.has(decoration) {
            self.0.retain(|entry| entry.0 != decoration);
        }
    }

    pub(crate) fn iter(&self) -> impl Iterator<Item = (Decoration, u32)> {
        self.0.iter().copied()
    }

    pub(crate) fn built_in(&self) -> Option<BuiltIn> {
        self.get(Decoration::BuiltIn).map(BuiltIn)
    }
}

impl FromIterator<(Decoration, u32)> for Decorations {
    fn from_iter<I: IntoIterator<Item = (Decoration, u32)>>(entries: I) -> Self {
        Self(entries.into_iter().collect())
    }
}

/// Where a [`Variable`] lives.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Storage {
    /// At module scope. A `BufferBlock` has the class `StorageBuffer`.
    Global(StorageClass),
    /// A constant at module scope. With a `SpecId`, specialization can replace its initializer.
    Constant,
    /// In a function.
    Local,
    /// A local that every path writes before it reads it: a phi, or a value that needs a name.
    Temporary,
    /// A parameter passed by value, and never written.
    Parameter,
    /// A parameter that stands for a place of the caller's.
    Reference(StorageClass),
}

#[derive(Clone, Debug)]
pub(crate) struct Variable {
    /// The module's id, if it has one.
    pub(crate) id: Id,
    /// A wish, until `transform::names` has run.
    pub(crate) name: Text,
    /// The target chose the name, and it is printed as it is.
    pub(crate) fixed_name: bool,
    /// The type of what it holds.
    pub(crate) ty: Ty,
    pub(crate) storage: Storage,
    pub(crate) decorations: Decorations,
    /// For globals and constants; a local's is a statement.
    pub(crate) initializer: Option<Expr>,
    /// Whether anything may write it. Known once `transform::Structure` has run.
    pub(crate) written: bool,
    /// A resource of another entry point. It claims its slot, so that the stages agree, and is not declared.
    pub(crate) is_foreign: bool,
}

impl Variable {
    pub(crate) fn class(&self) -> Option<StorageClass> {
        if let Storage::Global(class) = self.storage { Some(class) } else { None }
    }

    pub(crate) fn is_local(&self) -> bool {
        matches!(self.storage, Storage::Local | Storage::Temporary)
    }
}

#[derive(Clone, Debug, Default)]
pub(crate) struct Function {
    pub(crate) id: Id,
    pub(crate) name: Text,
    pub(crate) fixed_name: bool,
    pub(crate) result: Ty,
    pub(crate) decorations: Decorations,
    pub(crate) parameters: Vec<Var>,
    /// Whether its result is known to depend on its arguments alone.
    pub(crate) is_pure: bool,
    pub(crate) body: Block,
}

#[derive(Clone, Debug)]
pub(crate) struct EntryPoint<'m> {
    pub(crate) function: Func,
    pub(crate) stage: ExecutionModel,
    pub(crate) origin: Inst,
    pub(crate) modes: Vec<(ExecutionMode, &'m [u32])>,
    /// Literals, or loads of specialization constants.
    pub(crate) workgroup_size: Option<[Expr; 3]>,
}

impl EntryPoint<'_> {
    pub(crate) fn has_workgroups(&self) -> bool {
        matches!(self.stage, ExecutionModel::GLCompute | ExecutionModel::MeshEXT | ExecutionModel::TaskEXT)
    }

    /// A mode's first parameter or zero, if the entry point has the mode.
    pub(crate) fn mode(&self, mode: ExecutionMode) -> Option<u32> {
        self.modes.iter().find(|entry| entry.0 == mode).map(|entry| entry.1.first().copied().unwrap_or(0))
    }
}

/// An array that shows a descriptor heap as descriptors of one type.
#[derive(Clone, Copy, Debug)]
pub(crate) struct HeapArray {
    pub(crate) var: Var,
    /// The bytes from one descriptor to the next, unless that is the descriptor's own size.
    pub(crate) stride: Option<u32>,
}

/// How a tree's expressions relate to its statements.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Form {
    /// An expression is computed once, however many users it has.
    Graph,
    /// An expression is computed wherever it is printed, and each local has a declaration.
    Statements,
}

/// One entry point, and all that it needs.
pub(crate) struct Program<'m> {
    pub(crate) module: &'m Module,
    pub(crate) entry: EntryPoint<'m>,
    /// The functions that a library offers. Its entry point is made up, does nothing, and is not printed.
    pub(crate) exports: Vec<Func>,
    pub(crate) heap_arrays: Vec<HeapArray>,
    /// The conversions to an 8-bit float that give its largest number where they would overflow.
    pub(crate) saturating: Vec<Expr>,
    pub(crate) form: Form,
    /// The global variables and named constants, in the order of declaration. Take one out to leave it undeclared.
    pub(crate) globals: Vec<Var>,
    /// Globals to declare although no expression names them.
    pub(crate) kept: Vec<Var>,
    /// The functions to print, each after those that it calls.
    pub(crate) call_order: Vec<Func>,
    /// Source text to print before the functions.
    pub(crate) helpers: IndexSet<String>,
    /// The module's instructions that were lifted as a [`Kind::Op`], [`Kind::Glsl`] or [`Kind::Ext`], in use or not.
    pub(crate) instructions: Vec<Expr>,
    /// Whether arrays that differ only in their strides are one type in the target.
    pub(crate) ignores_strides: bool,
    pub(crate) variables: Vec<Variable>,
    pub(crate) functions: Vec<Function>,
    pub(crate) structs: Vec<StructDef>,
    pub(crate) texts: Texts,
    /// The module's names, with only the characters of an identifier.
    pub(crate) source_names: IdMap<Text>,
    /// The instruction being lifted or rewritten. New expressions and errors name it.
    pub(crate) origin: Option<Inst>,
    /// The function being lifted or rewritten.
    pub(crate) current: Option<Func>,
    /// The block that [`emit`](Self::emit) adds to.
    pub(crate) emitted: Block,
    pub(crate) allowance: Allowance,
    /// What [`spend`](Self::spend) has counted.
    pub(crate) spent: Cell<usize>,
    types: TypeTable,
    /// The first few `int`s, once [`part`](Self::part) has needed them.
    small_indices: [Expr; 16],
    nodes: Vec<Node>,
    args: Vec<Expr>,
}

impl<'m> Program<'m> {
    pub(crate) fn new(module: &'m Module, entry: EntryPoint<'m>) -> Self {
        let mut program = Self {
            module,
            entry,
            exports: Vec::new(),
            heap_arrays: Vec::new(),
            saturating: Vec::new(),
            form: Form::Graph,
            globals: Vec::with_capacity(32),
            kept: Vec::new(),
            call_order: Vec::new(),
            helpers: IndexSet::default(),
            instructions: Vec::with_capacity(module.inst_count() / 8),
            ignores_strides: false,
            variables: Vec::with_capacity(module.inst_count() / 8 + 24),
            functions: Vec::new(),
            structs: Vec::with_capacity(8),
            texts: Texts::with_capacity(module.inst_count() / 8 + 48),
            source_names: module.id_map(),
            origin: None,
            current: None,
            emitted: Vec::new(),
            allowance: Allowance::of(module),
            spent: Cell::new(0),
            types: TypeTable::with_capacity(28),
            small_indices: Default::default(),
            nodes: Vec::with_capacity(module.inst_count() * 3 / 2 + 64),
            args: Vec::with_capacity(module.inst_count() * 2 + 64),
        };
        let void = program.intern(Type::Void);
        program.add_with(Kind::Zero, void, &[], Effects::PURE);
        program
    }

    pub(crate) fn is_library(&self) -> bool {
        !self.exports.is_empty()
    }

    /// A bound on the indices of expressions.
    pub(crate) fn expr_count(&self) -> usize {
        self.nodes.len()
    }

    /// The expressions, operands, types and variables that have been made, a variable counting as four.
    pub(crate) fn size(&self) -> usize {
        self.nodes.len() + self.args.len() + self.types.count() + self.variables.len() * 4
    }

    /// A new variable without a name. A global must also be put in [`globals`](Self::globals).
    pub(crate) fn add_variable(&mut self, ty: Ty, storage: Storage) -> Var {
        self.variables.push(Variable {
            id: Id::NONE,
            name: Text::default(),
            fixed_name: false,
            ty,
            storage,
            decorations: Decorations::default(),
            initializer: None,
            written: false,
            is_foreign: false,
        });
        Var::new(self.variables.len() - 1)
    }

    /// Gives a variable a name that is printed as it is, and that nothing else will get.
    pub(crate) fn fix_name(&mut self, var: Var, name: &str) {
        self[var].name = self.texts.reserve(name);
        self[var].fixed_name = true;
    }

    /// The global that is a built-in of a storage class.
    pub(crate) fn find_built_in(&self, built_in: BuiltIn, class: StorageClass) -> Option<Var> {
        let is_it =
            |var: &Var| self[*var].class() == Some(class) && self[*var].decorations.built_in() == Some(built_in);
        self.globals.iter().copied().find(is_it)
    }

    /// Makes errors name the definition of `id`.
    pub(crate) fn blame(&mut self, id: Id) {
        self.origin = self.module.def(id).map(|def| def.handle());
    }

    /// Makes errors name a variable, structure or instruction that has a type.
    #[cold]
    pub(crate) fn blame_type(&mut self, ty: Ty) {
        let unknown = if let Type::Unknown(id) = self[ty] { Some(id) } else { None };
        let globals = self.globals.iter().map(|&var| (self[var].id, self[var].ty));
        let members = self.structs.iter().flat_map(|def| def.members.iter().map(|member| (def.id, member.ty)));
        let holders = globals.chain(members).filter(|&(_, held)| self.innermost(held) == ty).map(|(id, _)| id);
        let declared = unknown.into_iter().chain(holders).find_map(|id| self.module.def(id)).map(|def| def.handle());
        let used = self.nodes.iter().filter(|node| node.ty == ty).find_map(|node| node.origin);
        self.origin = declared.or(used).or(Some(self.entry.origin));
    }

    /// An error that names the current [`origin`](Self::origin).
    #[cold]
    pub(crate) fn error(&self, kind: ErrorKind, message: impl Display) -> Error {
        Error::new(kind, message).at(self.origin.map(|inst| self.module.inst(inst)))
    }

    /// The error for what the target cannot express.
    #[cold]
    pub(crate) fn unsupported(&self, message: impl Display) -> Error {
        self.error(ErrorKind::Unsupported, message)
    }
}
