//! Vulkan's rules that relate several declarations or instructions, from the appendix "Vulkan Environment for SPIR-V".
//!
//! Each check first asks a cheap question that most modules answer with no. `docs/vulkan-rules.md` has what is left
//! out.

mod components;
mod descriptor_arrays;
mod mesh;
mod row_major;
mod specialized_arrays;
mod transform_feedback;

use spirv_kit_grammar::{Decoration, ExecutionMode, Op, StorageClass};
use spirv_kit_ir::Id;

use crate::context::{Context, Decorated, EntryPoint, Stages, Ty};
use crate::small_set::SmallSet;

rules! {
    include components, descriptor_arrays, mesh, row_major, specialized_arrays, transform_feedback;

    /// Under Vulkan, an entry point with `MaximallyReconvergesKHR` does not trace rays, call shaders, report
    /// intersections or reorder threads, because those may regroup its invocations.
    RECONVERGENCE_WITH_REPACKING = "MaximallyReconvergesKHR-09565";
}

pub(crate) fn check(cx: &Context) {
    if !cx.vulkan {
        return;
    }
    components::check(cx);
    transform_feedback::check(cx);
    reconvergence(cx);
    if cx.wants_warnings() {
        descriptor_arrays::check(cx);
        mesh::check(cx);
        row_major::check(cx);
        specialized_arrays::check(cx);
    }
}

/// Whether Vulkan's chapter on ray tracing calls it an invocation repack instruction.
fn repacks(op: Op) -> bool {
    is!(op, Op::{
        TraceRayKHR | TraceRayMotionNV | ReportIntersectionKHR | ExecuteCallableKHR | ReorderThreadWithHintNV
        | ReorderThreadWithHitObjectNV | ReorderThreadWithHintEXT | ReorderThreadWithHitObjectEXT
        | HitObjectTraceRayEXT | HitObjectTraceRayMotionEXT | HitObjectReorderExecuteShaderEXT
        | HitObjectTraceReorderExecuteEXT | HitObjectTraceMotionReorderExecuteEXT
    })
}

fn reconvergence(cx: &Context) {
    let mut is_checked = SmallSet::new();
    for entry in cx.entries.iter().filter(|entry| entry.stage.intersects(Stages::RAY_TRACING)) {
        if !cx.has_mode(entry, ExecutionMode::MaximallyReconvergesKHR) {
            continue;
        }
        let functions = entry.functions.iter().filter(|&&function| is_checked.insert(function));
        for inst in functions.flat_map(|&function| cx.function_insts(function)).filter(|inst| repacks(inst.op())) {
            let _ = fail!(
                cx,
                inst,
                RECONVERGENCE_WITH_REPACKING,
                "{} may regroup invocations, but the entry point {} has MaximallyReconvergesKHR",
                inst.op(),
                cx.show(entry.function)
            );
        }
    }
}

/// An input or output, or one member of its block.
#[derive(Clone, Copy)]
struct Varying<'c> {
    cx: &'c Context<'c>,
    variable: Id,
    /// The block, and the index in it.
    member: Option<(Id, u32)>,
    ty: &'c Ty,
}

impl<'c> Varying<'c> {
    /// The variables of one storage class that an entry point lists.
    fn all(cx: &'c Context<'c>, entry: &EntryPoint, class: StorageClass) -> impl Iterator<Item = Self> {
        // Before SPIR-V 1.4, a variable may be listed twice.
        let mut is_listed = SmallSet::new();
        let variables = entry.interface.iter().copied().filter(move |&variable| {
            cx.is_global_variable(variable)
                && cx.value_type(variable).storage == Some(class)
                && is_listed.insert(variable)
        });
        variables.map(move |variable| Self { cx, variable, member: None, ty: cx.pointee_type(variable) })
    }

    /// The members of a variable that is a structure, or an array of structures.
    fn members(self) -> impl Iterator<Item = Self> {
        let block = self.ty.innermost;
        let members = self.cx.members(block).iter().zip(0..);
        members.map(move |(&ty, index)| Self { member: Some((block, index)), ty: self.cx.type_info(ty), ..self })
    }

    /// The value of its own decoration, which is 0 if that has no parameter.
    fn own(self, kind: Decoration) -> Option<u32> {
        let found = match self.member {
            Some((block, index)) => self.cx.member_decoration(block, index, kind),
            None => self.cx.decoration(self.variable, kind),
        };
        found.map(Decorated::value)
    }

    /// As [`own`](Self::own), but a member also takes the decorations of its variable.
    fn inherited(self, kind: Decoration) -> Option<u32> {
        self.own(kind).or_else(|| self.cx.decoration(self.variable, kind).map(Decorated::value))
    }
}

impl std::fmt::Display for Varying<'_> {
    fn fmt(&self, formatter: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        if let Some((_, index)) = self.member {
            write!(formatter, "member {index} of ")?;
        }
        write!(formatter, "{}", self.cx.show(self.variable))
    }
}
