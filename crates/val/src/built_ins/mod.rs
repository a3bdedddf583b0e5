//! The rules of built-ins: what holds where one is declared, and what holds in each stage that uses it.

mod mesh;
mod nvidia;
mod table;
mod volatile;

use std::fmt;

use spirv_kit_grammar::{BuiltIn, Capability, Decoration, Op};
use spirv_kit_ir::{Id, InstRef};

use crate::Rule;
use crate::context::{Context, Decorated, EntryPoint, Holds, Stages, Ty};
use crate::report::{Check, one_of};
use crate::small_set::SmallSet;
use table::{Arraying, Cited, Direction, ROWS, Row};

/// As `ensure!`, citing the VUID of the row's built-in that has this number, if any.
macro_rules! cite {
    ($cx:expr, $at:expr, $condition:expr, $rule:expr, $row:expr, $number:expr, $($message:tt)+) => {
        let holds: bool = $condition;
        if !holds {
            $cx.fail_citing($at, &$rule, $row.vuid($number), format_args!($($message)+))?;
        }
    };
}
use cite;

rules! {
    include mesh, nvidia, volatile;

    /// Under Vulkan, each built-in has one type. Tessellation, geometry and mesh shaders may have an array of it, with
    /// an element for each vertex or primitive.
    BUILT_IN_TYPE = cites is_type_vuid;
    /// Under Vulkan, a built-in of each vertex or primitive has its type even if nothing uses it. Remove the variable,
    /// or give it that type.
    UNUSED_BUILT_IN_TYPE = cites is_type_vuid, warning;
    /// Under Vulkan, each built-in exists in certain stages only. Pass its value on from a stage that has it.
    BUILT_IN_STAGE = cites is_stage_vuid;
    /// Vulkan does not list this built-in for the stage, although compilers put it there. Do not rely on its value.
    UNLISTED_BUILT_IN_STAGE = cites is_stage_vuid, warning;
    /// Under Vulkan, each built-in is an input or an output, and for some that depends on the stage.
    BUILT_IN_STORAGE_CLASS = cites is_class_vuid;
    /// Under Vulkan, `FragDepth` needs the execution mode `DepthReplacing`, and a mesh shader's indices the mode of
    /// their sort of primitive.
    BUILT_IN_MODE = cites is_mode_vuid;
    /// Under Vulkan, `Layer` and `ViewportIndex` need a capability in vertex and tessellation shaders, and
    /// `PrimitiveId` needs one in fragment shaders.
    BUILT_IN_CAPABILITY = cites is_capability_vuid;
    /// Under Vulkan, `WorkgroupSize` decorates a constant. Subgroup built-ins and descriptor heaps are variables of
    /// their own, never members of a block.
    BUILT_IN_TARGET = cites is_target_vuid;
    /// Vulkan has no `VertexId`. Use `VertexIndex`.
    VERTEX_ID = "BuiltIn-04668";
    /// Vulkan does not have the built-ins of `SPV_NV_stereo_view_rendering`. Use `ViewIndex` with multiview.
    STEREO_BUILT_IN = "BuiltIn-04668", warning;
    /// Under Vulkan, a member that is a built-in has no `Location` or `Component`.
    BUILT_IN_MEMBER_LOCATION = "Location-04915";
    /// Under Vulkan, the tessellation levels are decorated `Patch`.
    TESSELLATION_LEVEL_PATCH = "TessLevelInner-10880";
}

const PRIMITIVE_ID_IN_FRAGMENT: &str = "VUID-PrimitiveId-Fragment-04333";
const TILED_WORKGROUP_SIZE: &str = "VUID-WorkgroupSize-TileShadingRateQCOM-10635";
const WORKGROUP_SIZE_TARGET: u16 = 4426;

impl Row {
    fn vuid(&self, number: impl Into<Option<u16>>) -> Option<String> {
        number.into().map(|number| format!("VUID-{0}-{0}-{number:05}", self.built_in))
    }

    /// The VUID of the capability that vertex and tessellation shaders need to write it, and that capability.
    fn early_output(&self) -> Option<(u16, Capability)> {
        match self.built_in {
            BuiltIn::Layer => Some((4273, Capability::ShaderLayer)),
            BuiltIn::ViewportIndex => Some((4405, Capability::ShaderViewportIndex)),
            _ => None,
        }
    }
}

/// Whether a VUID is among those that `numbers` picks from some row.
fn is_cited<Numbers: IntoIterator<Item = u16>>(vuid: &str, numbers: impl Fn(&'static Row) -> Numbers) -> bool {
    ROWS.iter().any(|row| numbers(row).into_iter().any(|number| row.vuid(number).as_deref() == Some(vuid)))
}

fn is_type_vuid(vuid: &str) -> bool {
    is_cited(vuid, |row| row.ty.vuid)
}

fn is_stage_vuid(vuid: &str) -> bool {
    is_cited(vuid, |row| row.stages.vuid)
}

fn is_class_vuid(vuid: &str) -> bool {
    let is_in_table = is_cited(vuid, |row| row.directions.iter().map(|each| each.vuid).chain(row.classes.vuid));
    vuid == TILED_WORKGROUP_SIZE || (is_in_table && !is_target_vuid(vuid))
}

fn is_mode_vuid(vuid: &str) -> bool {
    is_cited(vuid, |row| row.mode.and_then(|mode| mode.vuid))
}

fn is_capability_vuid(vuid: &str) -> bool {
    vuid == PRIMITIVE_ID_IN_FRAGMENT || is_cited(vuid, |row| row.early_output().map(|(vuid, _)| vuid))
}

fn is_target_vuid(vuid: &str) -> bool {
    is_cited(vuid, |row| (row.built_in == BuiltIn::WorkgroupSize).then_some(WORKGROUP_SIZE_TARGET))
}

/// Whether a stage may have an array of a built-in, with an element for each vertex or primitive.
#[derive(Clone, Copy, PartialEq)]
enum MayBeArrayed {
    Yes,
    No,
}

/// A variable, constant or member that is a built-in.
#[derive(Clone, Copy)]
struct Site<'c> {
    cx: &'c Context<'c>,
    row: &'static Row,
    target: Id,
    member: Option<u32>,
    ty: &'c Ty,
}

pub(crate) fn check(cx: &Context) {
    if !cx.vulkan {
        return;
    }
    // First what holds in any stage: the declaration, and the storage class of the variable.
    for decorated in cx.all_decorations().iter().filter(|each| each.kind == Decoration::BuiltIn) {
        let _ = is_in_vulkan(cx, decorated);
        if let Some(site) = Site::new(cx, decorated) {
            let _ = site.declaration();
        }
    }
    for variable in cx.globals.iter().filter(|variable| has_sites(cx, variable.id())) {
        let _ = sites(cx, variable.id()).try_for_each(|site| site.storage(variable.id()));
    }
    // Then each use, by the stage that reaches it. An unused member of a block may be one that the stage lacks.
    let mut in_use = SmallSet::new();
    for entry in &cx.entries {
        if entry.stage == Stages::MESH_EXT {
            mesh::interface(cx, entry);
        }
        for used in cx.used_globals(entry).filter(|used| has_sites(cx, used.variable)) {
            let _ = sites(cx, used.variable).try_for_each(|site| {
                in_use.insert(site.target);
                site.use_in(entry, used.variable, cx.inst(used.inst))
            });
        }
    }
    // Without a stage to go by, a built-in may have its type in any of them.
    if cx.wants_warnings() {
        let unused = cx.all_decorations().iter().filter(|each| each.kind == Decoration::BuiltIn);
        for site in unused.filter(|each| !in_use.contains(&each.target)).filter_map(|each| Site::new(cx, each)) {
            if matches!(site.row.arraying, Arraying::PerVertex | Arraying::PerPrimitive { .. }) {
                let _ = site.has_type_under(&UNUSED_BUILT_IN_TYPE, MayBeArrayed::Yes);
            }
        }
    }
    nvidia::check(cx);
    volatile::check(cx);
}

fn is_in_vulkan(cx: &Context, decorated: &Decorated) -> Check {
    let built_in = BuiltIn(decorated.value());
    let rule = match built_in {
        BuiltIn::VertexId => &VERTEX_ID,
        BuiltIn::SecondaryPositionNV | BuiltIn::SecondaryViewportMaskNV => &STEREO_BUILT_IN,
        _ => return Ok(()),
    };
    fail!(cx, decorated.target, rule, "Vulkan has no built-in {built_in}")
}

/// Whether a global variable may be or hold a built-in. Most do not, and this is far quicker than [`sites`].
#[inline]
fn has_sites(cx: &Context, variable: Id) -> bool {
    cx.op_of(variable) != Op::Variable
        || cx.pointee_type(variable).holds(Holds::BUILT_IN)
        || cx.decorations(variable).iter().any(|each| each.kind == Decoration::BuiltIn)
}

/// The built-ins that a variable is or holds.
fn sites<'c>(cx: &'c Context<'c>, variable: Id) -> impl Iterator<Item = Site<'c>> {
    let block = cx.type_info(cx.def(variable).map_or(Id::NONE, |def| cx.data_type(def).innermost));
    let of_members = if block.holds(Holds::BUILT_IN) { cx.decorations(block.id) } else { &[] };
    let all = cx.decorations(variable).iter().chain(of_members);
    all.filter(|each| each.kind == Decoration::BuiltIn).filter_map(|each| Site::new(cx, each))
}

impl<'c> Site<'c> {
    fn new(cx: &'c Context<'c>, decorated: &Decorated) -> Option<Self> {
        let Decorated { target, member, .. } = *decorated;
        let ty = match member {
            Some(member) => cx.type_info(*cx.members(target).get(member as usize)?),
            None if cx.is_constant(target) => cx.value_type(target),
            None => cx.data_type(cx.def(target).filter(|def| is!(def.op(), Op::{Variable | UntypedVariableKHR}))?),
        };
        Some(Self { cx, row: Row::of(BuiltIn(decorated.value()))?, target, member, ty })
    }

    fn is_decorated(&self, kind: Decoration) -> bool {
        self.cx.is_decorated(self.target, kind)
            || self.member.is_some_and(|member| self.cx.member_decoration(self.target, member, kind).is_some())
    }

    /// Whether it is a variable that holds an array of the built-in's type.
    fn is_arrayed(&self) -> bool {
        self.member.is_none()
            && self.ty.op == Op::TypeArray
            && self.row.ty.rule.accepts(self.cx, self.cx.type_info(self.ty.element))
    }

    fn has_type(&self, may_be_arrayed: MayBeArrayed) -> Check {
        self.has_type_under(&BUILT_IN_TYPE, may_be_arrayed)
    }

    fn has_type_under(&self, rule: &'static Rule, may_be_arrayed: MayBeArrayed) -> Check {
        let Self { cx, row, ty, .. } = *self;
        cite!(
            cx,
            self.target,
            row.ty.rule.accepts(cx, ty) || (may_be_arrayed == MayBeArrayed::Yes && self.is_arrayed()),
            *rule,
            row,
            row.ty.vuid,
            "{self} must be {}, but has type {}",
            row.ty.rule,
            cx.show(ty.id)
        );
        Ok(())
    }

    fn declaration(&self) -> Check {
        let Self { cx, row, target, .. } = *self;
        let stands_alone = is!(row.built_in, BuiltIn::{SubgroupEqMask | SubgroupGeMask | SubgroupGtMask | SubgroupLeMask
            | SubgroupLtMask | SubgroupLocalInvocationId | SubgroupSize | SubgroupId | NumSubgroups | SamplerHeapEXT
            | ResourceHeapEXT});
        cite!(
            cx,
            target,
            !stands_alone || self.member.is_none(),
            BUILT_IN_TARGET,
            row,
            None,
            "{self} must be a variable"
        );
        // The type of a built-in of each vertex or primitive depends on the stage.
        match row.arraying {
            Arraying::Never | Arraying::Indices { .. } => self.has_type(MayBeArrayed::No)?,
            Arraying::Nested { levels } => nvidia::declaration(self, levels)?,
            Arraying::PerVertex | Arraying::PerPrimitive { .. } => {}
        }
        if let Some(member) = self.member {
            let is_placed = |each: &&Decorated| is!(each.kind, Decoration::{Location | Component});
            if let Some(placed) = cx.member_decorations(target, member).iter().find(is_placed) {
                fail!(cx, target, BUILT_IN_MEMBER_LOCATION, "{self} has a {}", placed.kind)?;
            }
        }
        let is_level = is!(row.built_in, BuiltIn::{TessLevelInner | TessLevelOuter});
        ensure!(
            cx,
            target,
            !is_level || self.is_decorated(Decoration::Patch),
            TESSELLATION_LEVEL_PATCH,
            "{self} must also be decorated Patch"
        );
        if row.built_in == BuiltIn::WorkgroupSize {
            self.workgroup_size()?;
        }
        Ok(())
    }

    fn workgroup_size(&self) -> Check {
        let Self { cx, row, target, .. } = *self;
        let is_tiled = cx.has(Capability::TileShadingQCOM);
        cite!(
            cx,
            target,
            is_tiled || cx.is_constant(target),
            BUILT_IN_TARGET,
            row,
            WORKGROUP_SIZE_TARGET,
            "{self} must be a constant"
        );
        // It is a constant, so its uses are not among those of variables. Finding them is worth avoiding.
        if cx.entries.iter().all(|entry| row.stages.rule.intersects(entry.stage)) {
            return Ok(());
        }
        cx.users(target).try_for_each(|user| self.exists_in(cx.stages_at(user), user))
    }

    fn exists_in(&self, stages: Stages, at: InstRef) -> Check {
        let Cited { rule: allowed, vuid } = self.row.stages;
        let others = stages.difference(allowed);
        if others.is_empty() {
            return Ok(());
        }
        let rule = if self.row.tolerated.contains(others) { &UNLISTED_BUILT_IN_STAGE } else { &BUILT_IN_STAGE };
        let message = format_args!("{self} is only for {allowed}, but a {others} entry point uses it");
        self.cx.fail_citing(at, rule, self.row.vuid(vuid), message)
    }

    fn storage(&self, variable: Id) -> Check {
        let Self { cx, row, .. } = *self;
        let Some(class) = cx.value_type(variable).storage else { return Ok(()) };
        let Cited { rule: allowed, vuid } = row.classes;
        let at = if self.member.is_some() { cx.type_of(variable) } else { variable };
        if allowed.contains(&class) {
            return Ok(());
        }
        // It is a variable only with tile shading, which has a VUID of its own.
        let vuid =
            if row.built_in == BuiltIn::WorkgroupSize { Some(TILED_WORKGROUP_SIZE.into()) } else { row.vuid(vuid) };
        let classes = one_of(allowed);
        cx.fail_citing(at, &BUILT_IN_STORAGE_CLASS, vuid, format_args!("{self} belongs in {classes}, not in {class}"))
    }

    /// Checks the use at `at`, which this entry point reaches, of the variable that is or holds the built-in.
    fn use_in(&self, entry: &EntryPoint, variable: Id, at: InstRef) -> Check {
        let Self { cx, row, .. } = *self;
        let model = entry.model;
        let class = cx.value_type(variable).storage;
        self.exists_in(entry.stage, at)?;
        for &Direction { stages, class: wanted, vuid } in row.directions {
            cite!(
                cx,
                at,
                !stages.intersects(entry.stage) || class == Some(wanted),
                BUILT_IN_STORAGE_CLASS,
                row,
                vuid,
                "in a {model} entry point {self} belongs in {wanted}"
            );
        }
        match row.arraying {
            Arraying::PerVertex if entry.stage.intersects(Stages::VERTEX | Stages::FRAGMENT) => {
                self.has_type(MayBeArrayed::No)?
            }
            Arraying::PerVertex => self.has_type(MayBeArrayed::Yes)?,
            Arraying::PerPrimitive { .. } if entry.stage == Stages::MESH_EXT => {
                mesh::per_primitive(self, entry, variable)?
            }
            Arraying::PerPrimitive { .. } if row.built_in == BuiltIn::PrimitiveShadingRateKHR => {
                self.has_type(MayBeArrayed::No)?
            }
            Arraying::PerPrimitive { .. } => self.has_type(MayBeArrayed::Yes)?,
            _ => {}
        }
        if row.built_in == BuiltIn::PrimitiveIndicesNV {
            nvidia::index_count(self, entry)?;
        }
        self.has_mode(entry, at)?;
        self.has_capability(entry, at)
    }

    fn has_mode(&self, entry: &EntryPoint, at: InstRef) -> Check {
        let Some(Cited { rule: mode, vuid }) = self.row.mode else { return Ok(()) };
        cite!(
            self.cx,
            at,
            self.cx.has_mode(entry, mode),
            BUILT_IN_MODE,
            self.row,
            vuid,
            "{self} needs the execution mode {mode}, which {} lacks",
            self.cx.show(entry.function)
        );
        Ok(())
    }

    fn has_capability(&self, entry: &EntryPoint, at: InstRef) -> Check {
        const WITH_PRIMITIVES: &[Capability] =
            &[Capability::Geometry, Capability::Tessellation, Capability::MeshShadingEXT, Capability::MeshShadingNV];
        let Self { cx, row, .. } = *self;
        if let Some((vuid, own)) =
            row.early_output().filter(|_| entry.stage.intersects(Stages::VERTEX | Stages::TESS_EVALUATION))
        {
            let either = [own, Capability::ShaderViewportIndexLayerEXT];
            cite!(
                cx,
                at,
                cx.has_any(&either),
                BUILT_IN_CAPABILITY,
                row,
                vuid,
                "in a {} entry point {self} needs the capability {}",
                entry.model,
                one_of(either)
            );
        }
        if row.built_in == BuiltIn::PrimitiveId && entry.stage == Stages::FRAGMENT && !cx.has_any(WITH_PRIMITIVES) {
            let message =
                format_args!("in a Fragment entry point {self} needs the capability {}", one_of(WITH_PRIMITIVES));
            cx.fail_citing(at, &BUILT_IN_CAPABILITY, Some(PRIMITIVE_ID_IN_FRAGMENT.into()), message)?;
        }
        Ok(())
    }
}

/// Reads like "the built-in Position (member 0 of %gl_PerVertex)".
impl fmt::Display for Site<'_> {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let built_in = self.row.built_in;
        let target = self.cx.show(self.target);
        match self.member {
            Some(member) => write!(formatter, "the built-in {built_in} (member {member} of {target})"),
            None => write!(formatter, "the built-in {built_in} ({target})"),
        }
    }
}
