//! Decorations whose loss no run could show, since they only bind a driver.

use std::collections::BTreeMap;

use crate::ErrorKind;
use crate::prelude::*;

/// A result that keeps its id and its opcode must keep these.
const GUARANTEES: &[Decoration] = &[
    Decoration::NoContraction,
    Decoration::FPRoundingMode,
    Decoration::Invariant,
    Decoration::Volatile,
    Decoration::Coherent,
    Decoration::Aliased,
    Decoration::AliasedPointer,
    Decoration::FuncParamAttr,
];
/// It must not gain these, which allow a driver more.
const LICENCES: &[Decoration] = &[
    Decoration::RelaxedPrecision,
    Decoration::FPFastMathMode,
    Decoration::NoSignedWrap,
    Decoration::NoUnsignedWrap,
    Decoration::Restrict,
];

/// What a module's decorations guarantee, to be checked after a pass that keeps its ids.
#[derive(Clone, Debug)]
pub struct Guarantees {
    results: Map<Id, Decorated>,
    /// For each descriptor array with a run-time index, whether every use is marked `NonUniform`.
    non_uniform: BTreeMap<Id, bool>,
}

#[derive(Clone, Debug)]
struct Decorated {
    op: Op,
    member_count: Option<u32>,
    decorations: SmallVec<[Decoration; 2]>,
}

impl Decorated {
    fn of(editor: &Editor, inst: InstRef<'_>) -> Self {
        let all = editor.decorations(inst.id()).map(|found| found.decoration);
        Self {
            op: inst.op(),
            member_count: editor.element_count(inst.id()).filter(|_| inst.op() == Op::TypeStruct),
            decorations: all.filter(|found| GUARANTEES.contains(found) || LICENCES.contains(found)).collect(),
        }
    }
}

impl Guarantees {
    /// Notes what a module guarantees now.
    pub fn of(editor: &Editor) -> Self {
        let results = editor.insts().filter(|inst| inst.id() != Id::NONE);
        let results = results.map(|inst| (inst.id(), Decorated::of(editor, inst))).collect();
        Self { results, non_uniform: are_uses_non_uniform(editor) }
    }

    /// Checks what has become of that module.
    ///
    /// # Errors
    /// If a result has lost a guarantee such as `NoContraction` or gained a licence such as `RelaxedPrecision`, or if
    /// every run-time use of a descriptor array was marked `NonUniform` and one no longer is.
    pub fn check(&self, editor: &Editor) -> Result {
        let fault = |message: String| Err(Error::new(ErrorKind::Miscompiled, message));
        for inst in editor.insts() {
            let Some(before) = self.results.get(&inst.id()).filter(|before| before.op == inst.op()) else { continue };
            let after = Decorated::of(editor, inst);
            let only_in = |one: &Decorated, other: &Decorated, kinds: &[Decoration]| {
                kinds.iter().copied().find(|kind| one.decorations.contains(kind) && !other.decorations.contains(kind))
            };
            // A struct may lose a member that nothing reads, and with it that member's decorations.
            if let Some(lost) =
                only_in(before, &after, GUARANTEES).filter(|_| before.member_count == after.member_count)
            {
                return fault(format!("`{inst:?}` lost {lost}"));
            }
            if let Some(gained) = only_in(&after, before, LICENCES) {
                return fault(format!("`{inst:?}` gained {gained}"));
            }
        }
        let mut arrays = are_uses_non_uniform(editor).into_iter();
        match arrays.find(|(array, is_marked)| !is_marked && self.non_uniform.get(array) == Some(&true)) {
            Some((array, _)) => fault(format!("a use of the array {array} lost NonUniform")),
            None => Ok(()),
        }
    }
}

/// For each descriptor array with a run-time index, whether all operands that are used for an access are `NonUniform`.
fn are_uses_non_uniform(editor: &Editor) -> BTreeMap<Id, bool> {
    let mut array_of = Map::<Id, Id>::default();
    let mut are_marked = BTreeMap::new();
    for inst in editor.section(Section::Functions).filter(|inst| !inst.is_debug_info()) {
        if let Some(chain) = inst.view::<view::AnyAccessChain<'_>>()
            && is_descriptor_array(editor, chain.base)
            && chain.indexes.first().is_some_and(|&index| !editor.op_of(index).is_constant())
        {
            array_of.insert(inst.id(), chain.base);
            continue;
        }
        let used: Vec<(Id, Id)> = inst.id_operands().filter_map(|(_, id)| Some((id, *array_of.get(&id)?))).collect();
        let gives_handle = matches!(
            editor.ty(inst.ty()),
            Type::Image(_) | Type::Sampler | Type::SampledImage { .. } | Type::Pointer { .. }
        );
        for (operand, array) in used {
            if gives_handle {
                array_of.insert(inst.id(), array);
            } else {
                *are_marked.entry(array).or_insert(true) &= editor.has_decoration(operand, Decoration::NonUniform);
            }
        }
    }
    are_marked
}

fn is_descriptor_array(module: &Module, id: Id) -> bool {
    use StorageClass as Class;
    let Type::Pointer { class, pointee } = module.value_type(id) else { return false };
    module.op_of(id) == Op::Variable
        && matches!(class, Class::UniformConstant | Class::Uniform | Class::StorageBuffer)
        && matches!(module.ty(pointee), Type::Array { .. } | Type::RuntimeArray { .. })
}
