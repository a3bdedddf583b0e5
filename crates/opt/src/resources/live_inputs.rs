//! Finds what one stage reads, and removes from the stage before it the stores that nothing will read.

use std::collections::BTreeSet;
use std::ops::Range;

use ExecutionModel as Stage;
use spirv_kit_grammar::{BuiltIn, ExecutionMode, ExecutionModel, OperandKind};
use spirv_kit_ir::IdMap;

use super::parts;
use super::parts::Shape;
use super::varyings::{LOCATION_LIMIT, Varying, location_counts, varyings};
use crate::prelude::*;
use crate::{ErrorKind, Pass};

/// The built-in outputs that mean nothing unless the next stage, or the rasterizer before it, reads them.
const OPTIONAL: [BuiltIn; 3] = [BuiltIn::PointSize, BuiltIn::ClipDistance, BuiltIn::CullDistance];

/// What a stage reads of the outputs of the stage before it.
///
/// As a [`Pass`] on a vertex, tessellation or geometry shader, it removes the stores to all other outputs.
///
/// ```
/// use spirv_kit_ir::Editor;
/// use spirv_kit_opt::{LiveInputs, Pipeline};
///
/// # let shader = |stage: &str, class: &str, code: &str| {
/// #     let source = format!("OpCapability Shader OpMemoryModel Logical GLSL450 OpEntryPoint {stage} %main \"main\" %a %b
/// #         OpDecorate %a Location 0 OpDecorate %b Location 1 %void = OpTypeVoid %action = OpTypeFunction %void
/// #         %float = OpTypeFloat 32 %one = OpConstant %float 1 %pointer = OpTypePointer {class} %float
/// #         %a = OpVariable %pointer {class} %b = OpVariable %pointer {class}
/// #         %main = OpFunction %void None %action %start = OpLabel {code} OpReturn OpFunctionEnd");
/// #     spirv_kit_binary::read(&spirv_kit_text::assemble(&source, &Default::default()).unwrap()).unwrap()
/// # };
/// # let fragment = shader("Fragment", "Input", "%read = OpLoad %float %b");
/// # let mut vertex = shader("Vertex", "Output", "OpStore %a %one OpStore %b %one");
/// let live = LiveInputs::of(&Editor::new(fragment))?;
/// assert_eq!(live.locations, [1].into());
///
/// let before = vertex.inst_count();
/// Pipeline::new().then(live).run(&mut vertex)?;
/// assert_eq!(vertex.inst_count(), before - 1);
/// # Ok::<(), spirv_kit_opt::Error>(())
/// ```
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub struct LiveInputs {
    /// The locations that it reads any component of.
    pub locations: BTreeSet<u32>,
    /// Those of `PointSize`, `ClipDistance` and `CullDistance` that it reads. No other built-in is ever dead.
    pub built_ins: BTreeSet<BuiltIn>,
}

impl Pass for LiveInputs {
    fn name(&self) -> &str {
        "eliminate-dead-output-stores"
    }

    fn keeps_results(&self) -> bool {
        false
    }

    fn run(&self, cx: &mut Context<'_>) -> Result {
        self.remove_other_stores(cx)
    }
}

/// A command has no caller's sets to fill, so it leaves them in the module.
pub(super) fn note(cx: &mut Context<'_>) -> Result {
    let live = LiveInputs::of(cx)?;
    let built_ins = live.built_ins.iter().filter_map(|built_in| built_in.name()).map(str::to_owned);
    let list = Vec::from_iter(live.locations.iter().map(u32::to_string).chain(built_ins)).join(",");
    let text = format!("--eliminate-dead-output-stores={list}");
    cx.add_value(At::Section(Section::Sources), Op::String, Id::NONE, text.as_str());
    Ok(())
}

/// The stage of all entry points, which must be `end` or one of those between vertices and fragments.
fn only_stage(module: &Module, end: Stage) -> Result<Stage> {
    let fits = |&stage: &Stage| {
        (stage == end || matches!(stage, Stage::TessellationControl | Stage::TessellationEvaluation | Stage::Geometry))
            && module.entry_points().all(|entry| entry.execution_model == stage)
    };
    module.entry_points().next().map(|entry| entry.execution_model).filter(fits).ok_or_else(|| {
        let name = end.name().unwrap_or_default();
        Error::new(
            ErrorKind::Unsupported,
            format!("all entry points must be of one stage: {name}, Geometry or one of tessellation"),
        )
    })
}

impl LiveInputs {
    /// What a valid tessellation, geometry or fragment shader reads.
    ///
    /// # Errors
    /// Unless all its entry points are of one such stage.
    pub fn of(editor: &Editor) -> std::result::Result<Self, Error> {
        let mut live = Self::default();
        if only_stage(editor, Stage::Fragment)? == Stage::Fragment {
            live.built_ins.extend(OPTIONAL);
        }
        let counts = location_counts(editor);
        let read = varyings(editor, StorageClass::Input).into_iter().flat_map(|input| accesses(editor, &counts, input));
        for slot in read.flat_map(|(_, slots)| slots) {
            match slot {
                Slot::BuiltIn(built_in) => live.built_ins.extend(OPTIONAL.iter().filter(|&&found| found == built_in)),
                Slot::Locations(range) => live.locations.extend(range.take(LOCATION_LIMIT as usize)),
            }
        }
        Ok(live)
    }

    pub(super) fn parse(list: &str) -> std::result::Result<Self, String> {
        let mut live = Self::default();
        for item in list.split([',', ' ']).filter(|item| !item.is_empty()) {
            match (item.parse(), OperandKind::BuiltIn.enumerant_named(item.as_bytes())) {
                (Ok(location), _) => live.locations.insert(location),
                (_, Some(built_in)) => live.built_ins.insert(BuiltIn(built_in.value())),
                _ => return Err(format!("`{item}` is neither a location nor a built-in")),
            };
        }
        Ok(live)
    }

    pub(super) fn remove_other_stores(&self, cx: &mut Context<'_>) -> Result {
        only_stage(cx, Stage::Vertex)?;
        // Transform feedback may capture any output.
        let mut modes = cx.views::<view::AnyExecutionMode>(Section::ExecutionModes);
        if modes.any(|found| found.mode == ExecutionMode::Xfb) {
            return Ok(());
        }
        drop(modes);
        let is_dead = |slot: &Slot| match slot {
            Slot::BuiltIn(built_in) => OPTIONAL.contains(built_in) && !self.built_ins.contains(built_in),
            Slot::Locations(range) => self.locations.range(range.clone()).next().is_none(),
        };
        let counts = location_counts(cx);
        for output in varyings(cx, StorageClass::Output) {
            // A shader can read its own outputs back.
            let (stores, others): (Vec<_>, Vec<_>) =
                accesses(cx, &counts, output).into_iter().partition(|&(user, _)| cx.inst(user).op() == Op::Store);
            if others.iter().all(|(_, slots)| !slots.iter().any(is_dead)) {
                let dead = stores.into_iter().filter(|(_, slots)| !slots.is_empty() && slots.iter().all(is_dead));
                for (store, _) in dead {
                    cx.remove(store);
                }
            }
        }
        Ok(())
    }
}

/// A part of an interface.
#[derive(Clone)]
enum Slot {
    BuiltIn(BuiltIn),
    Locations(Range<u32>),
}

/// What a pointer into an input or an output leads to.
#[derive(Clone, Copy)]
struct Position {
    ty: Id,
    location: Option<u32>,
    built_in: Option<BuiltIn>,
    /// Whether the next index chooses a vertex, and so moves no location.
    awaits_vertex: bool,
    /// Whether an index was not constant, so that later ones say nothing more.
    is_final: bool,
}

impl Position {
    /// Where one more index leads. `None` is an index that is not a constant.
    fn step(self, editor: &Editor, counts: &IdMap<u32>, index: Option<u32>) -> Self {
        let ty = editor.element_type(self.ty, index.unwrap_or(0)).unwrap_or_default();
        match (editor.op_of(self.ty), index) {
            _ if self.is_final => self,
            _ if self.awaits_vertex => Self { ty, awaits_vertex: false, ..self },
            (Op::TypeStruct, Some(member)) => {
                let value = |member, decoration| {
                    editor.member_decoration(self.ty, member, decoration)?.parameters.first().copied()
                };
                // A member without a location follows the one before it.
                let placed =
                    (0..=member).rev().find_map(|earlier| Some((earlier, value(earlier, Decoration::Location)?)));
                let before = |member| parts::amount_before(editor, counts, self.ty, member);
                let start = placed.or(self.location.map(|location| (0, location)));
                let location =
                    start.map(|(earlier, location)| location.saturating_add(before(member) - before(earlier)));
                Self {
                    ty,
                    location,
                    built_in: value(member, Decoration::BuiltIn).map(BuiltIn).or(self.built_in),
                    ..self
                }
            }
            (Op::TypeArray | Op::TypeMatrix, Some(index)) => {
                let offset = parts::amount_before(editor, counts, self.ty, index);
                Self { ty, location: self.location.map(|location| location.saturating_add(offset)), ..self }
            }
            _ => Self { is_final: true, ..self },
        }
    }

    /// All that an access here may touch.
    fn slots(self, editor: &Editor, counts: &IdMap<u32>) -> Vec<Slot> {
        let whole = if self.awaits_vertex { self.step(editor, counts, None) } else { self };
        let slot = |part: Self| {
            let locations = part.location.map(|first| Slot::Locations(first..first.saturating_add(counts[part.ty])));
            part.built_in.map(Slot::BuiltIn).or(locations)
        };
        match editor.ty(whole.ty) {
            Type::Struct { members } => {
                (0..members.len() as u32).filter_map(|member| slot(whole.step(editor, counts, Some(member)))).collect()
            }
            _ => Vec::from_iter(slot(whole)),
        }
    }
}

/// Each instruction that does more with the variable than point into it, with the slots that it may touch.
fn accesses(editor: &Editor, counts: &IdMap<u32>, varying: Varying) -> Vec<(Inst, Vec<Slot>)> {
    let start = Position {
        ty: editor.pointee_of(varying.id).unwrap_or_default(),
        location: editor.decoration_value(varying.id, Decoration::Location),
        built_in: editor.decoration_value(varying.id, Decoration::BuiltIn).map(BuiltIn),
        awaits_vertex: varying.shape == Shape::PerVertex,
        is_final: false,
    };
    let mut pending = vec![(varying.id, start)];
    let mut found = Vec::new();
    while let Some((pointer, position)) = pending.pop() {
        for user in editor.users(pointer) {
            if let Some(view::PointerStep { indexes, .. }) = user.view() {
                let step = |position: Position, &index| position.step(editor, counts, editor.u32_value(index));
                pending.push((user.id(), indexes.iter().fold(position, step)));
            } else {
                found.push((user.handle(), position.slots(editor, counts)));
            }
        }
    }
    found
}
