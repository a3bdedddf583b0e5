//! Gives each resource that is used its group and binding, and describes it as a bind group layout does.
//!
//! A resource keeps its set and binding. What the module has no binding for gets one that depends on nothing else in the
//! module, so that stages which are translated apart agree. Only what would then collide moves.

use spirv_kit_grammar::{BuiltIn, Decoration, ExecutionMode, ExecutionModel, StorageClass};

use super::extensions::Extensions;
use super::textures::{self, Format};
use super::{
    Wgsl, WgslAccess, WgslBinding, WgslBufferType, WgslLayout, WgslPart, WgslPlace, WgslSampleType, WgslSamplerType,
};
use crate::SlotClaims;
use crate::collections::{HashMap, HashSet};
use crate::error::Result;
use crate::slots::{Claim, Planner, Table};
use crate::tree::{Base, Image, Kind, Program, Type, Usage, Var};

/// What has to move gets the free bindings from this one on, which few modules use. WebGPU has 1000.
const FIRST_SPARE: u32 = 750;

/// What the steps find out about a resource.
#[derive(Clone, Default)]
pub(super) struct Resource {
    pub(super) part: WgslPart,
    pub(super) element: Option<u32>,
    /// Whether a storage texture is read.
    pub(super) is_read: bool,
    pub(super) is_written: bool,
    /// Whether a texture is used with a sampler.
    pub(super) is_sampled: bool,
    /// Whether a sampler is used with a texture of integers or, without comparing, of depths.
    pub(super) must_not_filter: bool,
    /// The size of a buffer's type.
    pub(super) size: u32,
    /// Its place and layout, once they are planned. Immediate data has none.
    pub(super) planned: Option<(WgslPlace, WgslLayout)>,
}

pub(super) struct Plan {
    pub(super) bindings: Vec<WgslBinding>,
    pub(super) immediate_size: u32,
    pub(super) claims: SlotClaims,
}

pub(super) fn plan(program: &mut Program<'_>, usage: &Usage, wgsl: &mut Wgsl<'_>) -> Result<Plan> {
    let mut plan = Plan { bindings: Vec::new(), immediate_size: 0, claims: SlotClaims::default() };
    let mut variables = Vec::new();
    let mut copies = HashMap::<Claim, u32>::default();
    let is_texture = |&&var: &&Var| program.as_image(program[var].ty).is_some();
    let textures: HashSet<_> =
        program.globals.iter().filter(is_texture).filter_map(|&var| source_of(program, var)).collect();
    for &var in &usage.globals {
        let class = program[var].class();
        if matches!(class, None | Some(StorageClass::Private | StorageClass::Workgroup | StorageClass::Input)) {
            continue;
        }
        program.blame(program[var].id);
        let mut resource = wgsl.resources.entry(var).or_default().clone();
        // A sampler with the binding of a texture is the other half of one combined image sampler.
        let is_sampler = matches!(program[program[var].ty], Type::Sampler { .. });
        if is_sampler && source_of(program, var).is_some_and(|source| textures.contains(&source)) {
            resource.part = WgslPart::Sampler;
        }
        check_writes(program, &resource)?;
        if resource.part == WgslPart::PushConstants && wgsl.options.immediate_push_constants {
            wgsl.extensions |= Extensions::IMMEDIATES;
            plan.immediate_size = resource.size;
            continue;
        }
        let binding = describe(program, wgsl, var, &resource)?;
        let mut claim = claim(&binding);
        let earlier = copies.entry(claim).or_default();
        claim.count = Some(*earlier);
        *earlier += 1;
        plan.claims.0.push(claim);
        plan.bindings.push(binding);
        variables.push(var);
    }
    let moves = moves(&plan.claims, &wgsl.options.common.pipeline_claims);
    for ((binding, claim), var) in plan.bindings.iter_mut().zip(&plan.claims.0).zip(variables) {
        if let Some(&new) = moves.get(claim) {
            binding.has_moved = true;
            binding.place.binding = new;
        }
        wgsl.resources.entry(var).or_default().planned = Some((binding.place, binding.layout));
    }
    plan.bindings.sort_by_key(|binding| binding.place);
    check_early_tests(program, usage)?;
    Ok(plan)
}

/// A resource's wish. `space` ranks those for one binding, and `count` numbers the aliases that are otherwise alike.
fn claim(binding: &WgslBinding) -> Claim {
    let table = match binding.layout {
        WgslLayout::Buffer { ty: WgslBufferType::Uniform, .. } => Table::UniformBuffers,
        WgslLayout::Buffer { .. } => Table::StorageBuffers,
        WgslLayout::Texture { .. } => Table::Textures,
        WgslLayout::StorageTexture { .. } => Table::Images,
        WgslLayout::Sampler(_) => Table::Samplers,
    };
    let is_added = binding.part != WgslPart::Resource || binding.source.is_none();
    let space = binding.element.unwrap_or(0).saturating_mul(2).saturating_add(is_added.into());
    Claim { set: binding.place.group, binding: binding.place.binding, table, space, count: None }
}

/// The new binding for each claim that cannot have its own, counting those of the pipeline's other stages.
fn moves(own: &SlotClaims, pipeline: &SlotClaims) -> HashMap<Claim, u32> {
    let mut claims = [&own.0[..], &pipeline.0].concat();
    claims.sort_unstable_by_key(|&claim| (claim.set, claim.binding, claim.space, claim));
    claims.dedup();
    // Only the first element of an array has the array's binding, whichever others are in use.
    let may_stay = |claim: &Claim| claim.space < 2;
    let rivals = || claims.chunk_by(|a, b| (a.set, a.binding) == (b.set, b.binding));
    let mut displaced = Vec::from_iter(rivals().flat_map(|rivals| &rivals[usize::from(may_stay(&rivals[0]))..]));
    if displaced.is_empty() {
        return HashMap::default();
    }
    let mut planner = Planner::default();
    for claim in claims.iter().filter(|claim| may_stay(claim)) {
        planner.reserve(claim.set, claim.binding, 1);
    }
    displaced.sort_by_key(|claim| claim.space);
    let spare = |&claim: &Claim| {
        planner.skip_past(claim.set, FIRST_SPARE - 1);
        (claim, planner.allocate(claim.set, 1))
    };
    displaced.into_iter().map(spare).collect()
}

fn source_of(program: &Program<'_>, var: Var) -> Option<WgslPlace> {
    let get = |decoration| program[var].decorations.get(decoration);
    Some(WgslPlace { group: get(Decoration::DescriptorSet).unwrap_or(0), binding: get(Decoration::Binding)? })
}

/// The binding at its usual place.
fn describe(program: &Program<'_>, wgsl: &mut Wgsl<'_>, var: Var, resource: &Resource) -> Result<WgslBinding> {
    let variable = &program[var];
    let group = variable.decorations.get(Decoration::DescriptorSet).unwrap_or(0);
    let source = source_of(program, var);
    let place = match (resource.part, source) {
        (WgslPart::PushConstants, _) => wgsl.options.push_constant_binding,
        (WgslPart::Sampler, Some(image)) => {
            WgslPlace { group, binding: image.binding.saturating_add(wgsl.options.sampler_binding_offset) }
        }
        _ => source.unwrap_or(WgslPlace { group, binding: FIRST_SPARE }),
    };
    if place.group.max(place.binding) > i32::MAX as u32 {
        return Err(program.unsupported("the number of the group or the binding is too large for WGSL"));
    }
    let buffer = |ty| WgslLayout::Buffer { ty, min_binding_size: resource.size };
    let layout = match (variable.class(), program[variable.ty]) {
        (Some(StorageClass::Uniform | StorageClass::PushConstant), _) => buffer(WgslBufferType::Uniform),
        (Some(StorageClass::StorageBuffer), _) if resource.is_written => buffer(WgslBufferType::Storage),
        (Some(StorageClass::StorageBuffer), _) => buffer(WgslBufferType::ReadOnlyStorage),
        (_, Type::Sampler { comparison: true }) => WgslLayout::Sampler(WgslSamplerType::Comparison),
        (_, Type::Sampler { .. }) if resource.must_not_filter => WgslLayout::Sampler(WgslSamplerType::NonFiltering),
        (_, Type::Sampler { .. }) => WgslLayout::Sampler(WgslSamplerType::Filtering),
        (_, Type::Image(image)) => texture_layout(program, wgsl, image, resource)?,
        (Some(StorageClass::UniformConstant), _) | (None, _) => {
            return Err(program.unsupported("outside a buffer, a uniform in WGSL is one texture or one sampler"));
        }
        (Some(class), _) => return Err(program.unsupported(format_args!("WGSL has no storage class {class}"))),
    };
    Ok(WgslBinding {
        id: variable.id,
        name: program.texts[variable.name].to_owned(),
        part: resource.part,
        element: resource.element,
        source,
        place,
        has_moved: source.is_none() && resource.part != WgslPart::PushConstants,
        layout,
    })
}

fn texture_layout(program: &Program<'_>, wgsl: &mut Wgsl<'_>, image: Image, resource: &Resource) -> Result<WgslLayout> {
    let view_dimension = textures::view_dimension(image).map_err(|cause| program.unsupported(cause))?;
    if let Some(format) = Format::of(image).filter(|_| image.storage) {
        let access = match (resource.is_read, resource.is_written) {
            (true, true) => WgslAccess::ReadWrite,
            (false, true) => WgslAccess::WriteOnly,
            (_, false) => WgslAccess::ReadOnly,
        };
        if access == WgslAccess::ReadWrite && !format.can_be_read_and_written() {
            let name = format.name;
            return Err(program.unsupported(format_args!("WebGPU cannot both read and write a texture of {name}")));
        }
        let needs = [
            (Extensions::READABLE_STORAGE_TEXTURES, access != WgslAccess::WriteOnly),
            (Extensions::FORMATS_OF_TIER_1, !format.is_core),
            (Extensions::FORMATS_OF_TIER_2, access == WgslAccess::ReadWrite && !format.name.starts_with("r32")),
        ];
        wgsl.extensions.extend(needs.into_iter().filter_map(|(extension, is_needed)| is_needed.then_some(extension)));
        return Ok(WgslLayout::StorageTexture { access, format: format.name, view_dimension });
    }
    let sample_type = match image.texel.base {
        _ if image.depth => WgslSampleType::Depth,
        Base::Int => WgslSampleType::Sint,
        Base::Uint => WgslSampleType::Uint,
        _ if resource.is_sampled => WgslSampleType::Float,
        // This takes every format of floats.
        _ => WgslSampleType::UnfilterableFloat,
    };
    Ok(WgslLayout::Texture { sample_type, view_dimension, multisampled: image.multisampled })
}

fn check_writes(program: &Program<'_>, resource: &Resource) -> Result<()> {
    match program.entry.stage {
        _ if !resource.is_written => Ok(()),
        ExecutionModel::Vertex => {
            Err(program.unsupported("a vertex stage in WebGPU cannot write to a buffer or a texture"))
        }
        _ if program.entry.mode(ExecutionMode::EarlyFragmentTests).is_some() => Err(program.unsupported(LATE_TESTS)),
        _ => Ok(()),
    }
}

const LATE_TESTS: &str = "WGSL has no EarlyFragmentTests, and this stage could tell that the tests come later";

/// The order of the tests can be seen if the stage writes memory, or decides the coverage or the depth.
fn check_early_tests(program: &mut Program<'_>, usage: &Usage) -> Result<()> {
    if program.entry.mode(ExecutionMode::EarlyFragmentTests).is_none() {
        return Ok(());
    }
    let decides =
        |&var: &Var| matches!(program[var].decorations.built_in(), Some(BuiltIn::FragDepth | BuiltIn::SampleMask));
    let discards = program.has_node(|node| matches!(node.kind, Kind::Word(word) if &program.texts[word] == "discard"));
    if discards || usage.globals.iter().any(decides) {
        program.origin = Some(program.entry.origin);
        return Err(program.unsupported(LATE_TESTS));
    }
    Ok(())
}
