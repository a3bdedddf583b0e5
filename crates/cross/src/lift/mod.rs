//! Turns one entry point of a module into a [`Program`].

mod annotations;
mod calls;
mod composites;
mod flow;
mod globals;
mod heaps;
mod library;
mod memory;
mod operators;
mod types;
mod untyped;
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
    zeroes_variables: bool,
    relaxes_nan_checks: bool,
    names_all_values: bool,
    integers: Integers,
    /// Whether pointers into storage buffers are values, as physical ones are.
    has_buffer_addresses: bool,
    /// The bits of the specialization constants that the target has fixed.
    fixed: HashMap<Id, u64>,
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
    /// Present if the module has untyped pointers.
    untyped: Option<Box<untyped::Views>>,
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
    /// A module without an entry point is translated to the functions that it exports.
    pub(crate) has_libraries: bool,
    pub(crate) has_descriptor_heaps: bool,
}

impl Language {
    pub(crate) const SHADING: Self = Self {
        integers: Integers::AsDeclared,
        has_pointers: false,
        ignores_strides: true,
        has_libraries: true,
        has_descriptor_heaps: false,
    };
    pub(crate) const CPP: Self =
        Self { has_pointers: true, ignores_strides: false, has_libraries: false, ..Self::SHADING };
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
    lift_specialized(module, options, language, HashMap::default())
}

/// The same, where the scalar specialization constants in `fixed` are plain constants with these bits.
pub(crate) fn lift_specialized<'m>(
    module: &'m Module,
    options: &CommonOptions,
    language: Language,
    fixed: HashMap<Id, u64>,
) -> Result<Program<'m>> {
    module.check_known().map_err(|unknown| Error::new(ErrorKind::Unsupported, unknown))?;
    let exports = if language.has_libraries { library::exports(module, options) } else { Vec::new() };
    let entry = if exports.is_empty() { Some(entry_point(module, options)?) } else { None };
    let described = entry.as_ref().map_or_else(|| library::stand_in(module, &exports), |entry| describe(module, entry));
    let addressing = module.memory_model().map(|model| model.addressing_model);
    if described.stage == ExecutionModel::Kernel
        || matches!(addressing, Some(AddressingModel::Physical32 | AddressingModel::Physical64))
    {
        let error = Error::new(ErrorKind::Unsupported, "a shading language cannot express a kernel");
        return Err(error.at(Some(module.inst(described.origin))));
    }
    let mut program = Program::new(module, described);
    program.ignores_strides = language.ignores_strides;
    let mut lifter = Lifter {
        module,
        annotations: Annotations::new(&mut program)?,
        program,
        line_directives: options.line_directives,
        zeroes_variables: options.zero_initialize_variables,
        relaxes_nan_checks: options.relax_nan_checks,
        names_all_values: options.force_temporaries,
        integers: language.integers,
        has_buffer_addresses: language.has_pointers && has_variable_pointers(module),
        fixed,
        meanings: module.id_map(),
        member_count: 0,
        phis: HashMap::default(),
        inserted: HashMap::default(),
        handles: HashMap::default(),
        instances: calls::Instances::default(),
        untyped: untyped::Views::for_module(module, language),
    };
    // An instruction without a result has this as its type.
    lifter.meanings[Id::NONE] = Meaning::Type(Ty::default(), 0, 0);
    match entry {
        Some(entry) => {
            lifter.globals(Some(entry.interface))?;
            lifter.entry_functions(entry.entry_point)?;
            lifter.adopt_used_globals();
        }
        None => {
            lifter.globals(None)?;
            lifter.library_functions(&exports)?;
        }
    }
    Ok(lifter.program)
}

fn describe<'m>(module: &'m Module, entry: &view::EntryPoint<'m>) -> EntryPoint<'m> {
    let modes = module.views::<view::AnyExecutionMode>(Section::ExecutionModes);
    let own_modes = modes.filter(|mode| mode.entry_point == entry.entry_point);
    EntryPoint {
        function: Func::default(),
        stage: entry.execution_model,
        origin: entry.inst.handle(),
        modes: own_modes.map(|mode| (mode.mode, mode.parameters)).collect(),
        workgroup_size: None,
    }
}

/// What GLSL and HLSL call the function that the host starts. The module's name for it may have to change a little.
pub(crate) fn entry_name(program: &Program<'_>, options: &CommonOptions, is_keyword: impl Fn(&str) -> bool) -> String {
    let entry = program.module.inst(program.entry.origin).view::<view::EntryPoint<'_>>();
    let mut buffer = String::new();
    match entry.filter(|_| options.use_entry_point_name).map(|entry| annotations::identifier(entry.name, &mut buffer)) {
        None | Some("" | "main") => "main".to_owned(),
        Some(name) if is_keyword(name) => format!("_{}", name.trim_start_matches('_')),
        Some(name) => name.to_owned(),
    }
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
