//! Turns one entry point of a module into a [`Program`].

mod annotations;
mod calls;
mod composites;
mod flow;
mod globals;
mod memory;
mod operators;
mod types;
mod values;

use spirv_kit_grammar::{AddressingModel, Capability, ExecutionModel, Op, StorageClass};
use spirv_kit_ir::{Id, IdMap, InstRef, Module, Section, view};

use self::annotations::Annotations;
use crate::collections::HashMap;
use crate::error::Result;
use crate::tree::{EntryPoint, Expr, Func, Program, Storage, Text, Ty, Var};
use crate::{CommonOptions, Error, ErrorKind};

struct Lifter<'m> {
    module: &'m Module,
    program: Program<'m>,
    annotations: Annotations,
    line_directives: bool,
    integers: Integers,
    /// Whether pointers into storage buffers are values, as physical ones are.
    has_buffer_addresses: bool,
    meanings: IdMap<Meaning>,
    /// The members of all the structures so far.
    member_count: u32,
    /// The variable of each phi of the current function, as a place.
    phis: HashMap<Id, Expr>,
    /// For a result of `OpCompositeInsert` that nothing has built on yet, its block and the place that holds it.
    inserted: HashMap<Id, (Option<spirv_kit_ir::Block>, Expr)>,
    instances: calls::Instances,
    /// The handle that each local variable was given.
    handles: HashMap<Expr, Expr>,
}

/// The types that integers get.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Integers {
    AsDeclared,
    /// For targets without unsigned types. `operators` brings those back only where they change a result.
    AllSigned,
}

/// What lifting must know of the target.
#[derive(Clone, Copy)]
pub(crate) struct Language {
    pub(crate) integers: Integers,
    /// If the module chooses between, keeps or returns pointers into storage buffers, those are addresses.
    pub(crate) has_pointers: bool,
    /// Arrays that differ only in their strides are one type.
    pub(crate) ignores_strides: bool,
}

impl Language {
    pub(crate) const SHADING: Self =
        Self { integers: Integers::AsDeclared, has_pointers: false, ignores_strides: true };
    pub(crate) const CPP: Self = Self { integers: Integers::AsDeclared, has_pointers: true, ignores_strides: false };
}

/// What an id stands for.
#[derive(Clone, Copy, Default)]
enum Meaning {
    #[default]
    Unknown,
    /// The entry point lists it, and it is not declared yet.
    Listed,
    /// The depth of its nesting is zero until it is declared. Last comes the count of the members within it.
    Type(Ty, u16, u32),
    /// For a logical pointer, the place that it points to.
    Value(Expr),
    String(Text),
    /// A label, with its index in the control flow of its function.
    Node(u32),
}

fn has_variable_pointers(module: &Module) -> bool {
    let varies = |inst: InstRef<'_>| {
        matches!(inst.op(), Op::Phi | Op::Select | Op::Load | Op::FunctionCall | Op::ConstantNull)
            && module.storage_class(inst.ty()) == Some(StorageClass::StorageBuffer)
    };
    module.features().has_capability(Capability::VariablePointersStorageBuffer) && module.insts().any(varies)
}

pub(crate) fn lift<'m>(module: &'m Module, options: &CommonOptions, language: Language) -> Result<Program<'m>> {
    module.check_known().map_err(|unknown| Error::new(ErrorKind::Unsupported, unknown))?;
    let entry = entry_point(module, options)?;
    let addressing = module.memory_model().map(|model| model.addressing_model);
    if entry.execution_model == ExecutionModel::Kernel
        || matches!(addressing, Some(AddressingModel::Physical32 | AddressingModel::Physical64))
    {
        return Err(
            Error::new(ErrorKind::Unsupported, "a shading language cannot express a kernel").at(Some(entry.inst))
        );
    }
    let modes = module.views::<view::AnyExecutionMode>(Section::ExecutionModes);
    let modes =
        modes.filter(|mode| mode.entry_point == entry.entry_point).map(|mode| (mode.mode, mode.parameters)).collect();
    let stage = entry.execution_model;
    let origin = entry.inst.handle();
    let mut program =
        Program::new(module, EntryPoint { function: Func::default(), stage, origin, modes, workgroup_size: None });
    program.ignores_strides = language.ignores_strides;
    let mut lifter = Lifter {
        module,
        annotations: Annotations::new(&mut program)?,
        program,
        line_directives: options.line_directives,
        integers: language.integers,
        has_buffer_addresses: language.has_pointers && has_variable_pointers(module),
        meanings: module.id_map(),
        member_count: 0,
        phis: HashMap::default(),
        inserted: HashMap::default(),
        handles: HashMap::default(),
        instances: calls::Instances::default(),
    };
    // An instruction without a result has this as its type.
    lifter.meanings[Id::NONE] = Meaning::Type(Ty::default(), 0, 0);
    lifter.globals(entry.interface)?;
    lifter.functions(entry.entry_point)?;
    Ok(lifter.program)
}

/// The entry point that the options choose.
pub(crate) fn entry_point<'m>(module: &'m Module, options: &CommonOptions) -> Result<view::EntryPoint<'m>> {
    let fits = |entry: &view::EntryPoint<'_>| {
        options.entry_point.as_ref().is_none_or(|name| name.as_bytes() == entry.name)
            && options.stage.is_none_or(|stage| stage == entry.execution_model)
    };
    module.entry_points().find(fits).ok_or_else(|| {
        let describe = |entry: view::EntryPoint<'_>| {
            format!("{:?} ({})", String::from_utf8_lossy(entry.name), entry.execution_model)
        };
        let all: Vec<String> = module.entry_points().map(describe).collect();
        if all.is_empty() {
            return Error::new(ErrorKind::Options, "the module has no entry point");
        }
        let stage = options.stage.map(|stage| format!("{stage} ")).unwrap_or_default();
        let name = options.entry_point.as_ref().map(|name| format!(" named {name:?}")).unwrap_or_default();
        Error::new(
            ErrorKind::Options,
            format_args!("the module has no {stage}entry point{name}, only {}", all.join(", ")),
        )
    })
}

impl Lifter<'_> {
    fn known_value(&self, id: Id) -> Option<Expr> {
        if let Meaning::Value(expr) = self.meanings[id] { Some(expr) } else { None }
    }

    fn known_type(&self, id: Id) -> Option<Ty> {
        if let Meaning::Type(ty, ..) = self.meanings[id] { Some(ty) } else { None }
    }

    fn define(&mut self, id: Id, value: Expr) {
        if id != Id::NONE {
            self.meanings[id] = Meaning::Value(value);
        }
    }

    #[cold]
    fn invalid(&self, message: impl std::fmt::Display) -> Error {
        self.program.error(ErrorKind::Invalid, message)
    }

    /// A variable with the name and decorations of `id`.
    fn variable(&mut self, id: Id, ty: Ty, storage: Storage) -> Var {
        let var = self.program.add_variable(ty, storage);
        self.program[var].id = id;
        self.program[var].name = self.program.source_names[id];
        self.program[var].decorations = self.annotations.of(id);
        var
    }
}
