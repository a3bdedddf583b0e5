//! Turns one entry point of a module into a [`Program`].

mod annotations;
mod calls;
mod flow;
mod globals;
mod memory;
mod types;
mod values;

use hashbrown::HashMap;
use spirv_kit_grammar::{AddressingModel, Capability, ExecutionModel, Op, StorageClass};
use spirv_kit_ir::{Id, IdMap, InstRef, Module, Section, view};

use self::annotations::Annotations;
use crate::error::Result;
use crate::tree::{EntryPoint, Expr, Func, Program, Storage, Ty, Var};
use crate::{CommonOptions, Error, ErrorKind};

struct Lifter<'m> {
    module: &'m Module,
    program: Program<'m>,
    annotations: Annotations,
    line_directives: bool,
    integers: Integers,
    /// Whether pointers into storage buffers are values, as physical ones are.
    has_buffer_addresses: bool,
    types: IdMap<Option<Ty>>,
    type_depths: IdMap<u16>,
    /// What each id stands for. A logical pointer is the place that it points to.
    values: IdMap<Option<Expr>>,
    /// The variable of each phi of the current function, as a place.
    phis: IdMap<Option<Expr>>,
    /// For a result of `OpCompositeInsert` that nothing has built on yet, its block and the place that holds it.
    inserted: HashMap<Id, (Option<spirv_kit_ir::Block>, Expr)>,
    /// Each label's index in the control flow of its function.
    nodes: IdMap<u32>,
    instances: calls::Instances,
    /// The handle that each local variable was given.
    handles: HashMap<Expr, Expr>,
}

/// The types that integers get.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum Integers {
    AsDeclared,
    /// For targets without unsigned types. `transform::operators` brings those back only where they change a result.
    AllSigned,
}

pub(crate) fn lift<'m>(module: &'m Module, options: &CommonOptions) -> Result<Program<'m>> {
    lift_as(module, options, Integers::AsDeclared)
}

pub(crate) fn lift_as<'m>(module: &'m Module, options: &CommonOptions, integers: Integers) -> Result<Program<'m>> {
    lift_with(module, options, integers, false)
}

/// For a target that has pointers: if the module chooses between, keeps or returns pointers into storage buffers,
/// those are addresses.
pub(crate) fn lift_with_pointers<'m>(module: &'m Module, options: &CommonOptions) -> Result<Program<'m>> {
    let varies = |inst: InstRef<'_>| {
        matches!(inst.op(), Op::Phi | Op::Select | Op::Load | Op::FunctionCall | Op::ConstantNull)
            && module.storage_class(inst.ty()) == Some(StorageClass::StorageBuffer)
    };
    let may_vary = module.features().has_capability(Capability::VariablePointersStorageBuffer);
    lift_with(module, options, Integers::AsDeclared, may_vary && module.insts().any(varies))
}

fn lift_with<'m>(
    module: &'m Module,
    options: &CommonOptions,
    integers: Integers,
    has_buffer_addresses: bool,
) -> Result<Program<'m>> {
    let entry = entry_point(module, options)?;
    let addressing = module.memory_model().map(|model| model.addressing);
    if entry.model == ExecutionModel::Kernel
        || matches!(addressing, Some(AddressingModel::Physical32 | AddressingModel::Physical64))
    {
        return Err(
            Error::new(ErrorKind::Unsupported, "a shading language cannot express a kernel").at(Some(entry.inst))
        );
    }
    let modes = module.views::<view::ExecutionMode>(Section::ExecutionModes);
    let modes = modes.filter(|mode| mode.function == entry.function).map(|mode| (mode.mode, mode.parameters)).collect();
    let (stage, origin) = (entry.model, entry.inst.handle());
    let mut program =
        Program::new(module, EntryPoint { function: Func::default(), stage, origin, modes, workgroup_size: None });
    let mut lifter = Lifter {
        module,
        annotations: Annotations::new(&mut program),
        program,
        line_directives: options.line_directives,
        integers,
        has_buffer_addresses,
        types: module.id_map(),
        type_depths: module.id_map(),
        values: module.id_map(),
        phis: module.id_map(),
        nodes: module.id_map(),
        inserted: HashMap::new(),
        handles: HashMap::new(),
        instances: calls::Instances::default(),
    };
    lifter.globals(entry.interface)?;
    lifter.functions(entry.function)?;
    Ok(lifter.program)
}

/// The entry point that the options choose.
pub(crate) fn entry_point<'m>(module: &'m Module, options: &CommonOptions) -> Result<view::EntryPoint<'m>> {
    let fits = |entry: &view::EntryPoint<'_>| {
        options.entry_point.as_ref().is_none_or(|name| name.as_bytes() == entry.name)
            && options.stage.is_none_or(|stage| stage == entry.model)
    };
    module.entry_points().find(fits).ok_or_else(|| {
        let describe =
            |entry: view::EntryPoint<'_>| format!("{:?} ({})", String::from_utf8_lossy(entry.name), entry.model);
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
