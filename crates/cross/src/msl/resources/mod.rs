//! Makes each buffer, texture and sampler a parameter of the entry point, or a member of an argument buffer.
//!
//! This file finds what each resource needs, `slots` gives that its indices, and `homes` declares it.

mod homes;
mod lengths;
mod padding;
mod samplers;
mod slots;
mod uses;

use std::collections::BTreeMap;

use spirv_kit_grammar::{Decoration, Dim, Op, StorageClass};

pub(super) use self::lengths::settle_lengths;
use self::padding::ArgumentBuffer;
use self::slots::{Key, NO_BINDING, Placement, Slots};
use self::uses::Uses;
use super::layout::{Context, Layouts};
use super::metal::{Metal, add_global, descriptor_count, unsized_array};
use super::{
    MslArgumentBufferTier, MslBinding, MslContents, MslDescriptor, MslOptions, MslPart, MslPlatform, MslTable,
    coherence, features, helpers,
};
use crate::collections::{HashMap, HashSet};
use crate::error::Result;
use crate::tree::{Image, Length, Number, Program, Storage, Ty, Type, Usage, Var, numbered};

/// A variable that needs a slot.
#[derive(Clone, Copy)]
struct Request {
    var: Var,
    contents: MslContents,
    key: Key,
    /// What it is. The key has the kind of the first variable at its place.
    table: MslTable,
    /// How many descriptors it has.
    count: u32,
    /// How many of its key's indices come before its own, and how many there are up to its last.
    skipped: u32,
    extent: u32,
    /// Otherwise it only keeps its indices from the others.
    is_used: bool,
}

impl Request {
    /// The request for a later plane of the same image.
    fn for_plane(mut self, var: Var, plane_part: MslPart, plane: u32) -> Self {
        if let MslContents::Resource { part, .. } = &mut self.contents {
            *part = plane_part;
        }
        let skipped = self.count.saturating_mul(plane);
        Self { var, skipped, extent: skipped.saturating_add(self.count), ..self }
    }
}

struct Binder<'a, 'm, 'o> {
    program: &'a mut Program<'m>,
    metal: &'a mut Metal<'o>,
    usage: &'a Usage,
    slots: Slots<'o>,
    requests: Vec<Request>,
    /// The last ordinal that was given at each set, binding and table.
    ordinals: HashMap<(u32, u32, MslTable), u32>,
    /// The first key at each set, binding and wished index where descriptors of any kind are aliases.
    mutable_keys: HashMap<(u32, u32, Option<u32>), Key>,
    argument_buffers: BTreeMap<u32, ArgumentBuffer>,
    is_interlocked: bool,
}

fn is_resource(program: &Program<'_>, var: Var) -> bool {
    use StorageClass as Class;
    matches!(
        program[var].class(),
        Some(
            Class::Uniform | Class::UniformConstant | Class::StorageBuffer | Class::PushConstant | Class::AtomicCounter
        )
    )
}

/// Where a resource is bound. A set or binding that it lacks is 0.
pub(super) fn descriptor_of(program: &Program<'_>, var: Var) -> MslDescriptor {
    let get = |decoration| program[var].decorations.get(decoration).unwrap_or(0);
    match program[var].class() {
        Some(StorageClass::PushConstant) => MslDescriptor { set: MslBinding::PUSH_CONSTANT_SET, binding: 0 },
        _ => MslDescriptor { set: get(Decoration::DescriptorSet), binding: get(Decoration::Binding) },
    }
}

fn is_in_argument_buffer(program: &Program<'_>, options: &MslOptions, var: Var) -> bool {
    let is_kept_out = |image: Image| match image.dim {
        Dim::SubpassData => options.framebuffer_fetch,
        _ => {
            image.storage
                && options.platform == MslPlatform::Ios
                && options.argument_buffer_tier == MslArgumentBufferTier::Tier1
        }
    };
    slots::is_argument_buffer(options, descriptor_of(program, var).set)
        && !program.as_image(program[var].ty).is_some_and(is_kept_out)
}

/// With the option, has all the resources of argument buffers count as used.
pub(super) fn keep_arguments(program: &mut Program<'_>, options: &MslOptions) {
    if options.force_active_argument_buffer_resources {
        let is_kept = |&var: &Var| is_resource(program, var) && is_in_argument_buffer(program, options, var);
        let kept = Vec::from_iter(program.globals.iter().copied().filter(is_kept));
        program.kept.extend(kept);
    }
}

pub(super) fn bind(program: &mut Program<'_>, usage: &Usage, metal: &mut Metal<'_>) -> Result<()> {
    let kept = HashSet::from_iter(metal.options.common.keep_slots_of.iter().copied());
    let is_fetched = |var: Var| {
        metal.options.framebuffer_fetch
            && program.as_image(program[var].ty).is_some_and(|image| image.dim == Dim::SubpassData)
    };
    let needs_slot = |&var: &Var| {
        is_resource(program, var)
            && !metal.homes.contains_key(&var)
            && (usage.uses(var) || kept.contains(&program[var].id))
            && !is_fetched(var)
    };
    let mut resources: Vec<Var> = program.globals.iter().copied().filter(needs_slot).collect();
    resources.sort_by_key(|&var| program[var].id);
    let uses = if resources.is_empty() { HashMap::default() } else { uses::find(program) };
    let mut binder = Binder {
        slots: Slots::new(metal.options, program.entry.stage),
        is_interlocked: program.has_op(|op| op == Op::BeginInvocationInterlockEXT),
        requests: Vec::new(),
        ordinals: HashMap::default(),
        mutable_keys: HashMap::default(),
        argument_buffers: BTreeMap::new(),
        program,
        metal,
        usage,
    };
    for var in resources {
        // What cannot be bound, but is not used any more, needs no index.
        if usage.uses(var) || binder.count(var).is_ok() {
            binder.program.blame(binder.program[var].id);
            binder.request_all(var, uses.get(&var).copied().unwrap_or_default())?;
        }
    }
    // A host that names dynamic buffers binds their offsets, whichever of them this stage uses.
    if !binder.metal.options.dynamic_buffers.is_empty() {
        let uint = binder.program.intern(Number::UINT);
        binder.metal.auxiliary(binder.program, MslContents::DynamicOffsets, uint);
    }
    // The swizzles come before the sizes.
    if binder.metal.options.swizzle_texture_samples {
        binder.look_up(MslContents::Swizzles, |program, var| {
            program.as_image(program[var].ty).is_some_and(|image| !image.storage && image.dim != Dim::Buffer)
        })?;
    }
    let is_measured = |_: &Program<'_>, var: Var| uses.get(&var).is_some_and(|uses| uses.measures);
    binder.look_up(MslContents::BufferSizes, is_measured)?;
    binder.assign()
}

impl Binder<'_, '_, '_> {
    fn request_all(&mut self, var: Var, uses: Uses) -> Result<()> {
        if Metal::is_heap(self.program, var) && self.usage.uses(var) {
            self.metal.need(self.program, &features::DESCRIPTOR_ARRAYS)?;
            let is_sized = self.metal.has_sized_descriptors(self.program, var);
            helpers::define(self.program, if is_sized { "spvBufferDescriptor" } else { "spvDescriptor" });
        }
        match self.program[self.program.innermost(self.program[var].ty)] {
            Type::Image(image) => self.request_texture(var, image, uses),
            Type::SampledImage(image) if image.dim == Dim::Buffer => self.request_texture(var, image, uses),
            Type::SampledImage(image) => {
                self.request_texture(var, image, uses)?;
                self.request_planes(var)?;
                self.request_own_sampler(var)
            }
            Type::Sampler { .. } => self.request_sampler(var),
            Type::AccelerationStructure => self.request(var, var, MslPart::Main, MslTable::Buffer),
            _ => {
                self.qualify_buffer(var, uses);
                self.request(var, var, MslPart::Main, MslTable::Buffer)
            }
        }
    }

    fn request_texture(&mut self, var: Var, image: Image, uses: Uses) -> Result<()> {
        let is_array = self.program.is_aggregate(self.program[var].ty);
        let has_own_atomics = uses.atomics && self.metal.has(&features::TEXTURE_ATOMICS);
        let is_coherent = image.storage && (uses.shares || coherence::is_coherent(self.program, var));
        self.set(var, Decoration::NonWritable, !uses.writes && !has_own_atomics);
        self.set(var, Decoration::NonReadable, uses.writes && !uses.reads && !has_own_atomics);
        self.set(var, Decoration::Coherent, is_coherent && self.metal.has(&features::DEVICE_COHERENCE));
        self.metal.writes_textures |= uses.writes;
        if is_array && uses.writes {
            self.metal.need(self.program, &features::WRITABLE_TEXTURE_ARRAYS)?;
        }
        if uses.writes && uses.reads {
            self.metal.need(self.program, &features::READ_WRITE_TEXTURES)?;
        }
        self.request(var, var, MslPart::Main, MslTable::Texture)?;
        if !uses.atomics || has_own_atomics {
            return Ok(());
        }

        // Only a plain 2D texture can share its memory with a buffer.
        let dim = self.metal.texture_dim(image);
        let is_linear = matches!(dim, Dim::Dim2D | Dim::Buffer) && !image.arrayed && !image.multisampled;
        if dim == Dim::Cube {
            self.metal.need(self.program, &features::CUBE_ATOMICS)?;
        } else if is_array || !is_linear {
            self.metal.need(self.program, &features::TEXTURE_ATOMICS)?;
        }
        let texel = self.program.intern(image.texel);
        let ty = unsized_array(self.program, texel);
        let atomics = self.companion(var, "_atomic", ty, StorageClass::StorageBuffer);
        self.metal.companions.entry(var).or_default().atomics = Some(atomics);
        self.metal.has_backed_images = true;
        if image.dim == Dim::Dim2D && self.usage.uses(var) {
            helpers::define_row_length(self.program, self.metal)?;
        }
        self.request(atomics, var, MslPart::Companion, MslTable::Buffer)
    }

    fn set(&mut self, var: Var, decoration: Decoration, is_set: bool) {
        let decorations = &mut self.program[var].decorations;
        if is_set { decorations.set(decoration, 0) } else { decorations.remove(decoration) }
    }

    /// Leaves the class and the decorations that `metal::space` goes by.
    fn qualify_buffer(&mut self, var: Var, uses: Uses) {
        let variable = &self.program[var];
        let members = self.program.members(self.program.innermost(variable.ty));
        let count = |decoration| members.iter().filter(|member| member.decorations.has(decoration)).count();
        let is_constant =
            variable.decorations.has(Decoration::NonWritable) || count(Decoration::NonWritable) == members.len().max(1);
        let is_coherent = coherence::is_coherent(self.program, var);
        // Metal assumes that no two buffers overlap (MSL 4.1, 5.2), but keeps volatile accesses in order.
        let is_volatile = is_coherent || variable.decorations.has(Decoration::Aliased);
        let class = match variable.class() {
            Some(StorageClass::StorageBuffer | StorageClass::AtomicCounter) => StorageClass::StorageBuffer,
            Some(StorageClass::PushConstant) => StorageClass::PushConstant,
            _ => StorageClass::Uniform,
        };
        self.program[var].storage = Storage::Global(class);
        self.set(var, Decoration::NonWritable, is_constant && !uses.writes);
        let is_device = class == StorageClass::StorageBuffer;
        self.set(var, Decoration::Volatile, is_device && is_volatile);
        self.set(var, Decoration::Coherent, is_device && is_coherent && self.metal.has(&features::DEVICE_COHERENCE));
    }

    fn companion(&mut self, of: Var, suffix: &str, ty: Ty, class: StorageClass) -> Var {
        let name = match &self.program.texts[self.program[of].name] {
            "" => numbered("_", self.program[of].id.0, suffix),
            name => [name.trim_end_matches('_'), suffix].concat(),
        };
        add_global(self.program, &name, ty, class)
    }

    /// How many descriptors a variable has. An array without a length counts as one.
    fn count(&self, var: Var) -> Result<u32> {
        let program = &*self.program;
        let is_nested =
            matches!(program[program[var].ty], Type::Array { element, .. } if element != program.innermost(element));
        match descriptor_count(program, var) {
            None => Ok(1),
            Some(_) if is_nested => Err(program.unsupported("an array of resources must have one dimension")),
            Some(Length::Fixed(count)) => Ok(count),
            Some(Length::Runtime) => Ok(1),
            Some(Length::Constant(_)) => {
                Err(program.unsupported("the length of this array of resources is computed, so a binding must give it"))
            }
        }
    }

    fn placement(&self, var: Var, owner: Var) -> Placement {
        let options = self.metal.options;
        let is_heap = Metal::is_heap(self.program, var);
        if !is_in_argument_buffer(self.program, options, owner) {
            return if is_heap { Placement::OwnBuffer } else { Placement::Direct };
        }
        let is_inline = self.program[var].class() == Some(StorageClass::Uniform)
            && self.program.as_struct(self.program[var].ty).is_some()
            && options.inline_uniform_blocks.contains(&descriptor_of(self.program, owner));
        match () {
            () if is_heap => Placement::Last,
            () if is_inline => Placement::Inline,
            () => Placement::Argument,
        }
    }

    /// The key of `var`, which is the resource `owner` or stands beside it.
    fn key(&mut self, var: Var, owner: Var, table: MslTable) -> Key {
        let MslDescriptor { set, binding } = descriptor_of(self.program, owner);
        // Vulkan gives push constants no binding, but a host may, in order to make it their index.
        let heeds_decoration = set != MslBinding::PUSH_CONSTANT_SET || self.metal.options.decoration_binding;
        let decorated = self.program[owner].decorations.get(Decoration::Binding).filter(|_| heeds_decoration);
        let bound_at = self.slots.chosen(set, binding, table).map(|_| binding).or(decorated);
        let is_bound = bound_at.is_some();
        let placement = self.placement(var, owner);
        let key = Key { set, placement, binding: bound_at.unwrap_or(NO_BINDING), table, ordinal: 0 };

        let wish = self.slots.wish(key);
        let is_main = var == owner && is_bound;
        let is_mutable = match placement {
            Placement::Direct | Placement::Inline => false,
            Placement::OwnBuffer => true,
            Placement::Argument => wish.is_some() && self.metal.has(&features::MUTABLE_DESCRIPTORS),
            Placement::Last => self.metal.has(&features::MUTABLE_DESCRIPTORS),
        };
        if is_main && is_mutable {
            return *self.mutable_keys.entry((set, binding, wish)).or_insert(key);
        }
        // As in SPIRV-Cross, the buffers at one binding share an index, but in an argument buffer each has an id.
        let is_direct_buffer = placement == Placement::Direct && !self.program.is_opaque(self.program[var].ty);
        if wish.is_some() && placement != Placement::OwnBuffer
            || is_main && (is_direct_buffer || placement == Placement::Last)
        {
            return key;
        }
        Key { ordinal: *self.ordinals.entry((set, binding, table)).and_modify(|last| *last += 1).or_insert(1), ..key }
    }

    /// Asks for a slot for `var`, which is a part of the resource `owner`.
    fn request(&mut self, var: Var, owner: Var, part: MslPart, table: MslTable) -> Result<()> {
        let MslDescriptor { set, binding } = descriptor_of(self.program, owner);
        let key = self.key(var, owner, table);
        let count = self.count(var)?;
        let mut extent = count;
        if key.placement == Placement::Inline && self.slots.wish(key).is_none() {
            // Metal gives an id to each member and element, padding included (MSL 4.1, 2.13). None is under a byte.
            let mut layouts = Layouts::new(false);
            let ty = self.program[var].ty;
            let layout = layouts.of(self.program, ty, Context::default())?;
            extent = u32::try_from(layouts[layout].size).unwrap_or(u32::MAX);
        }
        let contents = MslContents::Resource { id: self.program[owner].id, set, binding, part };
        let is_used = self.usage.uses(owner);
        self.requests.push(Request { var, contents, key, table, count, skipped: 0, extent, is_used });
        Ok(())
    }

    /// Gives the chosen resources an entry in the array of sizes or swizzles: that of their argument buffer, or the one
    /// outside them all. As in SPIRV-Cross, the latter is declared in either case.
    fn look_up(&mut self, contents: MslContents, is_chosen: impl Fn(&Program<'_>, Var) -> bool) -> Result<()> {
        let mut arrays = HashMap::default();
        for position in 0..self.requests.len() {
            let Request { var, key, skipped, .. } = self.requests[position];
            if skipped > 0 || !is_chosen(self.program, var) || self.metal.has_sized_descriptors(self.program, var) {
                continue;
            }
            if key.placement == Placement::OwnBuffer {
                self.program.blame(self.program[var].id);
                return Err(self.program.unsupported(
                    "outside an argument buffer, an array without a length has no swizzles, and sizes only in rich descriptors",
                ));
            }
            let uint = self.program.intern(Number::UINT);
            let outer = self.metal.auxiliary(self.program, contents, uint);
            let array = match key.argument_buffer() {
                Some(set) => *arrays.entry(set).or_insert_with(|| self.lookup_array(set, contents, outer)),
                None => outer,
            };
            self.metal.companions.entry(var).or_default().entry = Some((array, 0));
            if contents == MslContents::BufferSizes {
                self.metal.interface.sized_buffers.push(self.program[var].id);
            }
        }
        Ok(())
    }

    /// The member of a set's argument buffer that is like the parameter `outer`.
    fn lookup_array(&mut self, set: u32, contents: MslContents, outer: Var) -> Var {
        let is_sizes = contents == MslContents::BufferSizes;
        let binding = if is_sizes { MslBinding::BUFFER_SIZE_BINDING } else { MslBinding::SWIZZLE_BINDING };
        let var = self.companion(outer, &format!("_{set}"), self.program[outer].ty, StorageClass::Uniform);
        let table = MslTable::Buffer;
        let key = Key { set, placement: Placement::Argument, binding, table, ordinal: 0 };
        self.requests.push(Request { var, contents, key, table, count: 1, skipped: 0, extent: 1, is_used: true });
        var
    }
}
