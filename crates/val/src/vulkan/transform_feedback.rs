//! Where transform feedback puts each output in its buffer.

use hashbrown::HashMap;
use spirv_kit_grammar::{Capability, Decoration, StorageClass};
use spirv_kit_ir::{Id, InstRef, view};

use super::Varying;
use crate::context::{Context, EntryPoint, Holds};
use crate::report::Check;

rules! {
    /// Under Vulkan, an output with an `Offset` also has an `XfbBuffer` and an `XfbStride`, of its own or from its
    /// variable. Without transform feedback, remove the `Offset`.
    OUTPUT_OFFSET_WITHOUT_BUFFER = "Offset-04716", warning;
    /// Under Vulkan, transform feedback captures only 32- and 64-bit numbers.
    FEEDBACK_TYPE = "Offset-04692", warning;
    /// Under Vulkan, a captured output with 32-bit numbers has an `Offset` that is a multiple of 4.
    FEEDBACK_ALIGNMENT = "Offset-04691";
    /// Under Vulkan, a captured output with 64-bit numbers has an `Offset` that is a multiple of 8.
    WIDE_FEEDBACK_ALIGNMENT = "Offset-04687";
    /// Under Vulkan, a block that captures 64-bit numbers takes up a multiple of 8 bytes. Round its `XfbStride` up.
    WIDE_FEEDBACK_STRIDE = "Offset-04689";
    /// Under Vulkan, the first captured member of a block that captures 64-bit numbers has an `Offset` that is a
    /// multiple of 8.
    WIDE_FEEDBACK_START = "Offset-04690", warning;
    /// Under Vulkan, all outputs of one `XfbBuffer` have the same `XfbStride`.
    FEEDBACK_STRIDE = "XfbBuffer-04693";
    /// Under Vulkan, all outputs that one `XfbBuffer` captures belong to the same `Stream`.
    FEEDBACK_STREAM = "Stream-04694";
    /// Under Vulkan, the outputs that one `XfbBuffer` captures do not overlap.
    FEEDBACK_OVERLAP = "XfbBuffer-04696";
    /// Under Vulkan, all members of an output block go to the same `XfbBuffer`.
    FEEDBACK_BLOCK_BUFFER = "XfbBuffer-04697";
}

/// What a type takes up in a buffer, where its numbers are packed tightly.
#[derive(Clone, Copy, Default)]
struct Footprint {
    bytes: u64,
    has_narrow_numbers: bool,
}

/// An output that goes to a buffer.
#[derive(Clone, Copy)]
struct Captured<'c> {
    output: Varying<'c>,
    buffer: u32,
    offset: u32,
}

pub(super) fn check(cx: &Context) {
    if cx.wants_warnings() {
        let is_output =
            |variable: &&InstRef| variable.fields::<view::AnyVariable>().storage_class == StorageClass::Output;
        for &variable in cx.globals.iter().filter(is_output) {
            let _ = has_buffer(cx, Varying { cx, variable: variable.id(), member: None, ty: cx.data_type(variable) });
        }
    }
    if cx.has(Capability::TransformFeedback) {
        let footprints = footprints(cx);
        for entry in &cx.entries {
            let _ = outputs(cx, entry, &footprints);
        }
    }
}

fn has_buffer(cx: &Context, variable: Varying) -> Check {
    let members = variable.ty.holds(Holds::LAYOUT).then(|| variable.members()).into_iter().flatten();
    let placed = [variable].into_iter().chain(members).filter(|output| output.own(Decoration::Offset).is_some());
    // The block that an NVIDIA task shader passes on is laid out like a buffer.
    let lacking = placed.filter(|output| output.inherited(Decoration::PerTaskNV).is_none()).find_map(|output| {
        let mut needed = [Decoration::XfbBuffer, Decoration::XfbStride].into_iter();
        Some((output, needed.find(|&kind| output.inherited(kind).is_none())?))
    });
    match lacking {
        Some((output, kind)) => {
            fail!(cx, output.variable, OUTPUT_OFFSET_WITHOUT_BUFFER, "{output} has an Offset, but no {kind}")
        }
        None => Ok(()),
    }
}

/// The footprint of every type. A length that specialization decides counts as 1, which is the least it can be.
fn footprints(cx: &Context) -> HashMap<Id, Footprint> {
    let mut all: HashMap<Id, Footprint> = HashMap::new();
    for ty in cx.types() {
        let of = |part: &Id| all.get(part).copied().unwrap_or_default();
        let footprint = if ty.is_scalar() {
            Footprint { bytes: u64::from(ty.width / 8), has_narrow_numbers: ty.width < 32 }
        } else if ty.is_struct() {
            cx.members(ty.id).iter().map(of).fold(Footprint::default(), |sum, member| Footprint {
                bytes: sum.bytes.saturating_add(member.bytes),
                has_narrow_numbers: sum.has_narrow_numbers || member.has_narrow_numbers,
            })
        } else {
            let element = of(&ty.element);
            Footprint { bytes: element.bytes.saturating_mul(ty.count.max(1).into()), ..element }
        };
        all.insert(ty.id, footprint);
    }
    all
}

fn outputs(cx: &Context, entry: &EntryPoint, footprints: &HashMap<Id, Footprint>) -> Check {
    let footprint = |output: Varying| footprints.get(&output.ty.id).copied().unwrap_or_default();
    let mut strides = HashMap::new();
    let mut captured = Vec::new();
    for variable in Varying::all(cx, entry, StorageClass::Output) {
        // An `Offset` on the variable captures all of it, and those of its members then count from there.
        let is_whole = variable.own(Decoration::Offset).is_some() || !cx.type_info(variable.ty.innermost).is_struct();
        let parts: Vec<Varying> = if is_whole { vec![variable] } else { variable.members().collect() };
        let first_captured = captured.len();
        let mut block_buffer = None;
        for output in parts {
            let Some(buffer) = output.inherited(Decoration::XfbBuffer) else { continue };
            let first = *block_buffer.get_or_insert(buffer);
            ensure!(
                cx,
                output.variable,
                first == buffer,
                FEEDBACK_BLOCK_BUFFER,
                "{output} goes to buffer {buffer}, but an earlier member to buffer {first}"
            );
            if let Some(stride) = output.inherited(Decoration::XfbStride) {
                let (first, other) = *strides.entry(buffer).or_insert((stride, output));
                ensure!(
                    cx,
                    output.variable,
                    first == stride,
                    FEEDBACK_STRIDE,
                    "{output} gives buffer {buffer} a stride of {stride}, but {other} one of {first}"
                );
            }
            if let Some(offset) = output.own(Decoration::Offset) {
                placement(cx, output, offset, footprint(output))?;
                captured.push(Captured { output, buffer, offset });
            }
        }
        if !is_whole {
            wide_block(cx, &captured[first_captured..])?;
        }
    }

    // Once sorted, only neighbours can overlap, and one stream for each pair means one for the buffer.
    captured.sort_by_key(|each| (each.buffer, each.offset));
    for (earlier, later) in captured.iter().zip(captured.iter().skip(1)) {
        if earlier.buffer == later.buffer {
            neighbours(cx, earlier, later, footprint(earlier.output))?;
        }
    }
    Ok(())
}

/// Checks the type and the alignment of one captured output.
fn placement(cx: &Context, output: Varying, offset: u32, footprint: Footprint) -> Check {
    let at = output.variable;
    ensure!(cx, at, !footprint.has_narrow_numbers, FEEDBACK_TYPE, "{output} has numbers of fewer than 32 bits");
    let alignment = output.ty.widest;
    let rule = match alignment {
        4 => &FEEDBACK_ALIGNMENT,
        8 => &WIDE_FEEDBACK_ALIGNMENT,
        _ => return Ok(()),
    };
    ensure!(
        cx,
        at,
        offset.is_multiple_of(alignment),
        rule,
        "{output} is at offset {offset}, but has numbers of {alignment} bytes"
    );
    Ok(())
}

/// Checks the captured members of one block.
fn wide_block(cx: &Context, members: &[Captured]) -> Check {
    let Some(wide) = members.iter().map(|member| member.output).find(|output| output.ty.widest == 8) else {
        return Ok(());
    };
    let Captured { output: first, offset, .. } = members[0];
    ensure!(
        cx,
        first.variable,
        offset.is_multiple_of(8),
        WIDE_FEEDBACK_START,
        "{first} is at offset {offset}, but starts a block with 64-bit numbers"
    );
    let stride = wide.inherited(Decoration::XfbStride).unwrap_or(0);
    ensure!(
        cx,
        wide.variable,
        stride.is_multiple_of(8),
        WIDE_FEEDBACK_STRIDE,
        "{wide} has 64-bit numbers, but its block takes up {stride} bytes"
    );
    Ok(())
}

/// Checks two outputs that follow each other in a buffer.
fn neighbours(cx: &Context, earlier: &Captured, later: &Captured, footprint: Footprint) -> Check {
    let Captured { output, buffer, offset } = *later;
    let [stream, earlier_stream] = [output, earlier.output].map(|each| each.inherited(Decoration::Stream).unwrap_or(0));
    ensure!(
        cx,
        output.variable,
        stream == earlier_stream,
        FEEDBACK_STREAM,
        "buffer {buffer} captures {output} from stream {stream}, and {} from stream {earlier_stream}",
        earlier.output
    );
    let end = footprint.bytes.saturating_add(earlier.offset.into());
    ensure!(
        cx,
        output.variable,
        end <= u64::from(offset),
        FEEDBACK_OVERLAP,
        "{output} is at offset {offset} of buffer {buffer}, but {} takes up the bytes below {end}",
        earlier.output
    );
    Ok(())
}
