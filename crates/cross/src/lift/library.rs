//! Modules that have no entry point, and export functions.

use spirv_kit_grammar::{Decoration, ExecutionModel, LinkageType, Op, StorageClass};
use spirv_kit_ir::{Id, InstRef, Module, Section, split_string, view};

use super::{Lifter, annotations};
use crate::CommonOptions;
use crate::error::Result;
use crate::tree::{EntryPoint, Func};

pub(super) struct Export<'m> {
    function: Id,
    name: &'m [u8],
    decoration: InstRef<'m>,
}

/// The functions to translate, if the module is a library.
pub(super) fn exports<'m>(module: &'m Module, options: &CommonOptions) -> Vec<Export<'m>> {
    if module.entry_points().next().is_some() || options.entry_point.is_some() {
        return Vec::new();
    }
    let export = |found: view::AnyDecorate<'m>| {
        let (name, rest) = split_string(found.parameters);
        let is_export = rest.first().is_some_and(|&linkage| linkage != LinkageType::Import.0);
        let is_function = module.op_of(found.target) == Op::Function;
        (is_export && is_function).then_some(Export { function: found.target, name, decoration: found.inst })
    };
    let decorations = module.views::<view::AnyDecorate<'m>>(Section::Annotations);
    decorations.filter(|found| found.decoration == Decoration::LinkageAttributes).filter_map(export).collect()
}

/// A library has no stage. It is translated for the one that allows the most of what it may do.
pub(super) fn stand_in<'m>(module: &Module, exports: &[Export<'_>]) -> EntryPoint<'m> {
    let needs_workgroup = |inst: InstRef<'_>| {
        inst.op() == Op::ControlBarrier || module.storage_class(inst.ty()) == Some(StorageClass::Workgroup)
    };
    EntryPoint {
        function: Func::default(),
        stage: if module.insts().any(needs_workgroup) { ExecutionModel::GLCompute } else { ExecutionModel::Fragment },
        origin: exports[0].decoration.handle(),
        modes: Vec::new(),
        workgroup_size: None,
    }
}

impl Lifter<'_> {
    pub(super) fn library_functions(&mut self, exports: &[Export<'_>]) -> Result<()> {
        self.program.entry.function = self.empty_function();
        let mut buffer = String::new();
        for export in exports {
            let function = self.called_from_outside(export.function);
            self.program[function].name = self.program.texts.intern(annotations::identifier(export.name, &mut buffer));
            self.program.exports.push(function);
        }
        self.bodies(1)
    }
}
