//! The variables that each entry point lists.

use std::ops::ControlFlow;

use hashbrown::HashMap;
use smallvec::SmallVec;
use spirv_kit_grammar::{BuiltIn, Capability, Decoration, Op, StorageClass, Version};
use spirv_kit_ir::{Id, Inst, InstRef, view};

use super::used::{UsedVariables, must_be_listed};
use super::{locations, storage};
use crate::context::{Context, Decorated, EntryPoint, Holds, Kind, Stages, Ty};
use crate::report::Check;
use crate::small_set::SmallSet;

rules! {
    /// An entry point lists every input and output variable that it uses. From SPIR-V 1.4 it lists every global
    /// variable that it uses, once; before that, only inputs and outputs.
    INTERFACE_LIST;
    /// An entry point has at most one input and one output structure of built-ins.
    BUILT_IN_BLOCKS;
    /// Under Vulkan, no two inputs of an entry point are the same built-in.
    REPEATED_INPUT_BUILT_IN = "OpEntryPoint-09658";
    /// Under Vulkan, no two outputs of an entry point are the same built-in.
    REPEATED_OUTPUT_BUILT_IN = "OpEntryPoint-09659";
    /// Under Vulkan, a fragment shader's integer and double inputs are `Flat`.
    FLAT_INPUT = "Flat-04744";
    /// Under Vulkan, a fragment shader's outputs have no interpolation decorations.
    INTERPOLATED_FRAGMENT_OUTPUT = "Flat-06201";
    /// Under Vulkan, a vertex shader's inputs have no interpolation decorations.
    INTERPOLATED_VERTEX_INPUT = "Flat-06202";
    /// Under Vulkan, a `PerVertexKHR` input is an array, with an element for each vertex.
    PER_VERTEX_ARRAY = "Input-06778";
    /// In a fragment shader, `PerPrimitiveEXT` is for inputs.
    PER_PRIMITIVE_INPUT;
    /// In a mesh shader, `PerPrimitiveEXT` is for outputs.
    PER_PRIMITIVE_OUTPUT = vuid "PrimitiveId-PrimitiveId-04336";
    /// Under Vulkan, each output of a mesh shader is an array, with an element for each vertex or primitive.
    MESH_OUTPUT_ARRAY;
    /// Under Vulkan, inputs and outputs hold no physical pointers. Pass the address as an integer.
    INTERFACE_POINTER = "Input-09557";
    /// Under Vulkan, inputs and outputs hold no bfloat16 numbers.
    INTERFACE_BFLOAT16 = "OpTypeFloat-10370";
    /// Under Vulkan, inputs and outputs hold no floats of 8 bits or fewer.
    INTERFACE_FLOAT8 = "OpTypeFloat-10823";
}

/// A global variable, with what is most often asked of it.
#[derive(Clone, Copy)]
pub(super) struct Global<'c> {
    pub(super) id: Id,
    pub(super) class: StorageClass,
    pub(super) data: &'c Ty,
}

impl<'c> Global<'c> {
    pub(super) fn of(cx: &'c Context, variable: InstRef) -> Self {
        Self {
            id: variable.id(),
            class: variable.fields::<view::AnyVariable>().storage_class,
            data: cx.data_type(variable),
        }
    }

    /// Whether it is an input or an output.
    pub(super) fn is_varying(&self) -> bool {
        is!(self.class, StorageClass::{Input | Output})
    }

    fn is_struct_of_built_ins(&self) -> bool {
        self.data.is_struct() && self.data.holds(Holds::BUILT_IN)
    }
}

pub(super) fn check(cx: &Context) {
    let mut listed = SmallVec::<[Global; 16]>::new();
    let used_variables = UsedVariables::new(cx);
    let mut first_omissions = HashMap::new();
    for entry in &cx.entries {
        let mut is_listed = SmallSet::new();
        listed.clear();
        for &id in entry.interface {
            let is_new = is_listed.insert(id);
            // A variable that is wrong or repeated is left out, so that the rules below do not echo that.
            let global = listed_variable(cx, entry, id, is_new);
            if let (Ok(global), true) = (global, is_new) {
                listed.push(global);
            }
        }
        let push_constants = uses(cx, entry, used_variables.of(entry), &is_listed, &mut first_omissions);
        let _ = built_ins(cx, entry, &listed);
        if cx.has(Capability::MeshShadingEXT) {
            let _ = per_primitive(cx, entry, &listed);
        }
        if cx.vulkan {
            for &global in listed.iter().filter(|global| global.is_varying()) {
                let _ = varying(cx, entry, global);
            }
            locations::check(cx, entry, &listed);
            let tile_images = listed.iter().filter(|global| global.class == StorageClass::TileImageEXT);
            let _ = crate::memory::tiles::image_locations(cx, tile_images.map(|global| global.id));
        }
        storage::check(cx, entry, &listed, &push_constants);
    }
}

/// Checks that an entry point lists what it uses, and gives the push constants among that.
///
/// `first_omissions` has the first entry point that left out each variable.
fn uses(
    cx: &Context,
    entry: &EntryPoint,
    mut used: impl Iterator<Item = Id>,
    is_listed: &SmallSet<Id>,
    first_omissions: &mut HashMap<Id, Inst>,
) -> SmallVec<[Id; 4]> {
    let mut push_constants = SmallVec::new();
    // The iterator is deeply nested, which makes this far quicker than a loop.
    let _ = used.try_for_each(|id| {
        if cx.value_type(id).storage == Some(StorageClass::PushConstant) {
            push_constants.push(id);
        }
        if is_listed.contains(&id) || !must_be_listed(cx, id) {
            return ControlFlow::Continue(());
        }
        // Entry points that repeat another's mistake would cost time for each variable, and report nothing new.
        if *first_omissions.entry(id).or_insert(entry.inst.handle()) != entry.inst.handle() {
            return ControlFlow::Break(());
        }
        let name = cx.show(entry.function);
        let _ = fail!(cx, id, INTERFACE_LIST, "the entry point {name} uses {}, but does not list it", cx.show(id));
        ControlFlow::Continue(())
    });
    push_constants
}

fn listed_variable<'c>(cx: &'c Context, entry: &EntryPoint, id: Id, is_new: bool) -> Check<Global<'c>> {
    let Some(variable) = cx.def(id).filter(|_| cx.is_global_variable(id)) else {
        bail!(cx, entry.inst, INTERFACE_LIST, "{} is not a global variable", cx.show(id));
    };
    let global = Global::of(cx, variable);
    let is_modern = cx.version >= Version::V1_4;
    ensure!(
        cx,
        entry.inst,
        is_modern || global.is_varying(),
        INTERFACE_LIST,
        "before SPIR-V 1.4 only inputs and outputs are listed, but {} is of the {} class",
        cx.show(id),
        global.class
    );
    // Before SPIR-V 1.4 a repeat is tolerated, unless it makes a second structure of built-ins.
    ensure!(
        cx,
        id,
        is_new || !(is_modern || global.is_struct_of_built_ins()),
        INTERFACE_LIST,
        "the entry point {} lists {} twice",
        cx.show(entry.function),
        cx.show(id)
    );
    Ok(global)
}

fn built_ins(cx: &Context, entry: &EntryPoint, listed: &[Global]) -> Check {
    for (class, rule) in
        [(StorageClass::Input, &REPEATED_INPUT_BUILT_IN), (StorageClass::Output, &REPEATED_OUTPUT_BUILT_IN)]
    {
        let mut seen = SmallVec::<[BuiltIn; 16]>::new();
        let mut blocks = 0;
        for global in listed.iter().filter(|global| global.class == class) {
            let Global { id, data, .. } = *global;
            blocks += usize::from(global.is_struct_of_built_ins());
            ensure!(
                cx,
                entry.function,
                blocks < 2,
                BUILT_IN_BLOCKS,
                "{} is the entry point's second {class} structure of built-ins",
                cx.show(id)
            );
            ensure!(
                cx,
                data.id,
                !global.is_struct_of_built_ins() || cx.is_decorated(data.id, Decoration::Block),
                locations::MISSING_MEMBER_LOCATION,
                "this structure of built-ins must be a Block"
            );
            if !cx.vulkan {
                continue;
            }
            let decorations = cx.decorations(id).iter().chain(cx.decorations(data.innermost));
            for built_in in decorations.filter_map(Decorated::built_in) {
                ensure!(
                    cx,
                    id,
                    !seen.contains(&built_in),
                    rule,
                    "the entry point {} has two {class}s for {built_in}",
                    cx.show(entry.function)
                );
                seen.push(built_in);
            }
        }
    }
    Ok(())
}

fn per_primitive(cx: &Context, entry: &EntryPoint, listed: &[Global]) -> Check {
    let (expected, rule) = match entry.stage {
        Stages::FRAGMENT => (StorageClass::Input, &PER_PRIMITIVE_INPUT),
        Stages::MESH_EXT => (StorageClass::Output, &PER_PRIMITIVE_OUTPUT),
        _ => return Ok(()),
    };
    for &Global { id, class, .. } in listed {
        ensure!(
            cx,
            id,
            class == expected || !cx.is_decorated(id, Decoration::PerPrimitiveEXT),
            rule,
            "in a {} shader, PerPrimitiveEXT is for the {expected} class, not {class}",
            entry.model
        );
    }
    Ok(())
}

/// Vulkan's rules for an input or output.
fn varying(cx: &Context, entry: &EntryPoint, Global { id, class, data }: Global) -> Check {
    let stage = entry.stage;
    let is_input = class == StorageClass::Input;
    ensure!(
        cx,
        id,
        !data.holds(Holds::PHYSICAL_POINTER),
        INTERFACE_POINTER,
        "this {class} holds a PhysicalStorageBuffer pointer"
    );
    ensure!(cx, id, !data.holds(Holds::BFLOAT16), INTERFACE_BFLOAT16, "this {class} holds bfloat16 numbers");
    ensure!(
        cx,
        id,
        !data.holds(Holds::FLOAT8 | Holds::MICROSCALED),
        INTERFACE_FLOAT8,
        "this {class} holds floats of 8 bits or fewer"
    );
    ensure!(
        cx,
        id,
        stage != Stages::MESH_EXT || is_input || data.op == Op::TypeArray,
        MESH_OUTPUT_ARRAY,
        "expected an array, found {}",
        cx.show(data.id)
    );
    for kind in cx.decorations(id).iter().map(|each| each.kind) {
        match kind {
            Decoration::Flat | Decoration::NoPerspective | Decoration::Sample | Decoration::Centroid => {
                ensure!(
                    cx,
                    id,
                    stage != Stages::FRAGMENT || is_input,
                    INTERPOLATED_FRAGMENT_OUTPUT,
                    "a fragment shader's output cannot be {kind}"
                );
                ensure!(
                    cx,
                    id,
                    stage != Stages::VERTEX || !is_input,
                    INTERPOLATED_VERTEX_INPUT,
                    "a vertex shader's input cannot be {kind}"
                );
            }
            Decoration::PerVertexKHR => {
                ensure!(
                    cx,
                    id,
                    stage == Stages::FRAGMENT,
                    crate::decorations::targets::PER_VERTEX_PLACE,
                    "a {} shader has no {kind} inputs",
                    entry.model
                );
                ensure!(
                    cx,
                    id,
                    data.is_array() || cx.built_in(id).is_some(),
                    PER_VERTEX_ARRAY,
                    "expected an array, found {}",
                    cx.show(data.id)
                );
            }
            _ => {}
        }
    }
    let needs_flat = data.has_components_of(Kind::Int) || (data.kind == Kind::Float && data.width == 64);
    ensure!(
        cx,
        id,
        !(needs_flat && is_input && stage == Stages::FRAGMENT) || cx.is_decorated(id, Decoration::Flat),
        FLAT_INPUT,
        "a fragment input of type {} cannot be interpolated, and must be Flat",
        cx.show(data.id)
    );
    Ok(())
}
