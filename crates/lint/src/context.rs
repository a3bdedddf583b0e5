//! What several checks need to know of a module.

use std::cell::OnceCell;

use hashbrown::HashSet;
use spirv_kit_ir::grammar::{BuiltIn, Decoration, ExecutionMode, Op};
use spirv_kit_ir::{Constant, Id, InstRef, Module, Section, Type, view};
use spirv_kit_uniformity::{Sources, Uniformity};

pub(crate) struct Context<'m> {
    pub(crate) module: &'m Module,
    /// A struct also has the decorations of its members.
    decorations: HashSet<(Id, Decoration)>,
    uniformity: OnceCell<Uniformity>,
}

impl<'m> Context<'m> {
    pub(crate) fn new(module: &'m Module) -> Self {
        let direct = module.views::<view::AnyDecorate<'_>>(Section::Annotations);
        let mut cx = Self {
            module,
            decorations: direct.map(|found| (found.target, found.decoration)).collect(),
            uniformity: OnceCell::new(),
        };
        cx.apply_groups();
        cx
    }

    /// Only the decorations that some check asks for are copied, so that large groups cost no more than their size.
    fn apply_groups(&mut self) {
        use Decoration as D;
        const ASKED: [D; 7] =
            [D::Flat, D::NonUniform, D::BuiltIn, D::Block, D::LinkageAttributes, D::PassthroughNV, D::PerPrimitiveEXT];
        for applied in self.module.views::<view::GroupDecorate<'_>>(Section::Annotations) {
            for decoration in ASKED {
                if self.has(applied.decoration_group, decoration) {
                    self.decorations.extend(applied.targets.iter().map(|&target| (target, decoration)));
                }
            }
        }
    }

    pub(crate) fn has(&self, id: Id, decoration: Decoration) -> bool {
        self.decorations.contains(&(id, decoration))
    }

    /// Whether a variable, or a member of the struct or the array of structs that it holds, has a decoration.
    pub(crate) fn variable_has(&self, variable: InstRef<'_>, decoration: Decoration) -> bool {
        let held = self.module.pointee(variable.ty()).unwrap_or_default();
        let element = self.array_element(held).unwrap_or(held);
        self.has(variable.id(), decoration) || self.has(element, decoration)
    }

    pub(crate) fn array_element(&self, ty: Id) -> Option<Id> {
        match self.module.ty(ty) {
            Type::Array { element, .. } | Type::RuntimeArray { element } => Some(element),
            _ => None,
        }
    }

    /// The instructions of all functions, without debug information.
    pub(crate) fn code(&self) -> impl Iterator<Item = InstRef<'m>> + use<'m> {
        self.module.section(Section::Functions).filter(|inst| !inst.is_debug_info())
    }

    /// Each id that is a built-in as a whole.
    pub(crate) fn built_ins(&self) -> impl Iterator<Item = (Id, BuiltIn)> + use<'m> {
        self.module.views::<view::Decorate<'_>>(Section::Annotations).filter_map(|found| match found.parameters {
            &[built_in] if found.decoration == Decoration::BuiltIn => Some((found.target, BuiltIn(built_in))),
            _ => None,
        })
    }

    /// What is likely to be the same across a workgroup or a draw.
    pub(crate) fn uniformity(&self) -> &Uniformity {
        self.uniformity.get_or_init(|| Uniformity::estimate(self.module, &Sources::of(self.module)))
    }

    /// Whether every entry point runs in workgroups of one invocation, which cannot diverge.
    pub(crate) fn runs_alone(&self) -> bool {
        let module = self.module;
        let are_ones =
            |ids: &[Id]| ids.iter().all(|&id| module.op_of(id) == Op::Constant && module.int_value(id) == Some(1));
        // The built-in constant overrides the execution modes.
        let mut sizes = self.built_ins().filter(|&(_, built_in)| built_in == BuiltIn::WorkgroupSize);
        if let Some((size, _)) = sizes.find(|&(id, _)| module.op_of(id).is_constant()) {
            let has_only_workgroups = module.entry_points().all(|entry| entry.execution_model.has_workgroups());
            return has_only_workgroups
                && matches!(module.constant(size), Some(Constant::Composite(ids)) if are_ones(ids));
        }
        let modes = module.views::<view::AnyExecutionMode<'_>>(Section::ExecutionModes);
        let alone = modes.filter(|found| match found.mode {
            ExecutionMode::LocalSize => found.parameters == [1, 1, 1],
            ExecutionMode::LocalSizeId => are_ones(Id::slice(found.parameters)),
            _ => false,
        });
        let alone: HashSet<Id> = alone.map(|found| found.entry_point).collect();
        !alone.is_empty() && module.entry_points().all(|entry| alone.contains(&entry.entry_point))
    }
}
