//! The locations and components that the inputs and outputs of Vulkan's graphics stages take up (Vulkan,
//! "Location and Component Assignment").

use smallvec::SmallVec;
use spirv_kit_grammar::{Decoration, StorageClass};

use super::interface::Global;
use crate::context::{Context, Decorated, EntryPoint, Holds, Stages, Ty};
use crate::report::Check;

rules! {
    /// Under Vulkan, every input and output that is no built-in has a `Location`.
    MISSING_LOCATION = "Location-04916";
    /// Under Vulkan, an input or output structure that is no `Block` has a `Location` on its variable.
    MISSING_STRUCT_LOCATION = "Location-04917";
    /// Under Vulkan, the members of a structure have no `Location` if its variable or an outer member has one.
    NESTED_LOCATION = "Location-04918";
    /// Under Vulkan, each member of an input or output block has a `Location`, unless the variable has one.
    MISSING_MEMBER_LOCATION = "Location-04919";
    /// Inputs and outputs are made of numbers.
    LOCATION_TYPE;
    /// `Index` is for the outputs of fragment shaders.
    INDEX_STAGE;
    /// No two inputs take up the same component of a location. A matrix, array or structure takes several locations,
    /// and a 64-bit number two components.
    INPUT_OVERLAP = "OpEntryPoint-08721" cites is_input_vuid;
    /// No two outputs take up the same component of a location. A matrix, array or structure takes several locations,
    /// and a 64-bit number two components.
    OUTPUT_OVERLAP = "OpEntryPoint-08722" cites is_output_vuid;
}

// Vulkan states the rules of overlap twice: for all entry points, and again by stage.
const INPUT_VUID: &str = "VUID-StandaloneSpirv-Input-10588";
const OUTPUT_VUID: &str = "VUID-StandaloneSpirv-Output-10586";
const FRAGMENT_OUTPUT_VUID: &str = "VUID-StandaloneSpirv-Output-10587";

fn is_input_vuid(vuid: &str) -> bool {
    vuid == INPUT_VUID
}

fn is_output_vuid(vuid: &str) -> bool {
    vuid == OUTPUT_VUID || vuid == FRAGMENT_OUTPUT_VUID
}

/// The end of a message, with the VUID that repeats the rule for this stage.
fn also_citing(stage: Stages, class: StorageClass) -> String {
    let vuid = match (class, stage) {
        (StorageClass::Input, Stages::VERTEX) => return String::new(),
        (StorageClass::Input, _) => INPUT_VUID,
        (_, Stages::FRAGMENT) => FRAGMENT_OUTPUT_VUID,
        _ => OUTPUT_VUID,
    };
    format!(" (also {vuid})")
}

/// Overlaps are looked for below this location, which is far above what any device has.
const LOCATIONS: u32 = 4096;

/// For each location, a bit for each component that is taken.
type Taken = SmallVec<[u8; 32]>;

/// Inputs, outputs, patches, blend sources and geometry streams each have their own locations.
#[derive(Clone, Copy, Default, PartialEq, Eq)]
struct Space {
    is_input: bool,
    is_patch: bool,
    is_second_source: bool,
    /// No device has more than a few.
    stream: u8,
}

type Spaces = SmallVec<[(Space, Taken); 4]>;

/// Where an input or output starts.
#[derive(Clone, Copy)]
struct Start {
    location: u32,
    component: u32,
}

pub(super) fn check(cx: &Context, entry: &EntryPoint, listed: &[Global]) {
    if !entry
        .stage
        .intersects(Stages::VERTEX | Stages::TESSELLATION | Stages::GEOMETRY | Stages::FRAGMENT | Stages::MESH_EXT)
    {
        return;
    }
    let mut spaces = Spaces::new();
    for &global in listed.iter().filter(|global| global.is_varying()) {
        let _ = variable(cx, entry, global, &mut spaces);
    }
}

fn variable(cx: &Context, entry: &EntryPoint, global: Global, spaces: &mut Spaces) -> Check {
    let Global { id, class, data } = global;
    let mut location = None;
    let mut component = 0;
    let mut is_per_vertex = false;
    let mut space = Space { is_input: class == StorageClass::Input, ..Space::default() };
    for each in cx.decorations(id) {
        match each.kind {
            Decoration::BuiltIn => return Ok(()),
            Decoration::Location => location = Some(each.value()),
            Decoration::Component => component = each.value(),
            Decoration::Patch => space.is_patch = true,
            Decoration::Stream if entry.stage == Stages::GEOMETRY && !space.is_input => {
                space.stream = each.value().try_into().unwrap_or(u8::MAX)
            }
            Decoration::PerVertexKHR => is_per_vertex = true,
            Decoration::Index => {
                ensure!(
                    cx,
                    id,
                    entry.stage == Stages::FRAGMENT,
                    INDEX_STAGE,
                    "a {} shader's variable cannot have an Index",
                    entry.model
                );
                space.is_second_source = each.value() == 1;
            }
            _ => {}
        }
    }
    // In these stages the outer array has an element for each vertex or primitive, and takes up no locations.
    let arrayed_stages = match class {
        StorageClass::Input => {
            Stages::TESSELLATION.when(!space.is_patch) | Stages::GEOMETRY | Stages::FRAGMENT.when(is_per_vertex)
        }
        _ => Stages::TESS_CONTROL.when(!space.is_patch) | Stages::MESH_EXT,
    };
    let ty = if data.is_array() && arrayed_stages.intersects(entry.stage) { cx.type_info(data.element) } else { data };
    if ty.is_struct() && ty.holds(Holds::BUILT_IN) {
        return Ok(());
    }
    let position = spaces.iter().position(|(each, _)| *each == space).unwrap_or_else(|| {
        spaces.push((space, Taken::new()));
        spaces.len() - 1
    });
    let (_, taken) = &mut spaces[position];
    if let Some(location) = location {
        return claim(cx, entry, global, ty, Start { location, component }, taken);
    }
    // Without a location of its own, it must be a block whose members each have one.
    let rule = if ty.is_struct() { &MISSING_STRUCT_LOCATION } else { &MISSING_LOCATION };
    ensure!(cx, id, cx.is_decorated(ty.id, Decoration::Block), rule, "the {class} {} has no Location", cx.show(id));
    for (&member, index) in cx.members(ty.id).iter().zip(0..) {
        let value = |kind| cx.member_decoration(ty.id, index, kind).map(Decorated::value);
        let Some(location) = value(Decoration::Location) else {
            bail!(
                cx,
                ty.id,
                MISSING_MEMBER_LOCATION,
                "neither {} nor member {index} of its block has a Location",
                cx.show(id)
            );
        };
        let start = Start { location, component: value(Decoration::Component).unwrap_or(0) };
        claim(cx, entry, global, cx.type_info(member), start, taken)?;
    }
    Ok(())
}

/// Marks the components that a value of type `ty` takes up, and reports any that are taken already.
fn claim(
    cx: &Context,
    entry: &EntryPoint,
    global: Global,
    ty: &Ty,
    Start { location: first, component }: Start,
    taken: &mut Taken,
) -> Check {
    let element = cx.type_info(ty.innermost);
    ensure!(
        cx,
        element.id,
        !ty.holds(Holds::LOCATION),
        NESTED_LOCATION,
        "{} gives this structure a Location, so its members cannot have their own",
        cx.show(global.id)
    );
    let is_foreign =
        ty.holds(Holds::BOOL | Holds::RUNTIME_ARRAY | Holds::LOGICAL_POINTER | Holds::TEXTURE | Holds::OPAQUE);
    ensure!(
        cx,
        global.id,
        !is_foreign && (ty.locations > 0 || element.is_struct()),
        LOCATION_TYPE,
        "{} cannot take up a location",
        cx.show(ty.id)
    );
    // The components of one element, which spill into a second location for a long vector of 64-bit numbers.
    let pattern: u32 = match element.component_count.saturating_mul(element.width.div_ceil(32)) {
        count @ 1..=8 if element.is_numeric() => ((1 << count) - 1) << component.min(3),
        // Anything else fills its locations.
        _ => 0xff,
    };
    let end = first.saturating_add(ty.locations).min(LOCATIONS);
    if first < end && taken.len() < end as usize {
        taken.resize(end as usize, 0);
    }
    let rule = if global.class == StorageClass::Input { &INPUT_OVERLAP } else { &OUTPUT_OVERLAP };
    for location in first..end {
        let is_second = element.locations == 2 && (location - first) % 2 == 1;
        let wanted = (if is_second { pattern >> 4 } else { pattern }) as u8 & 0xf;
        let clash = taken[location as usize] & wanted;
        ensure!(
            cx,
            entry.inst,
            clash == 0,
            rule,
            "{} overlaps another {} at location {location}, component {}{}",
            cx.show(global.id),
            global.class,
            clash.trailing_zeros(),
            also_citing(entry.stage, global.class)
        );
        taken[location as usize] |= wanted;
    }
    Ok(())
}
