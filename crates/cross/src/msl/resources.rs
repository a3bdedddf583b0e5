//! Makes each buffer, texture and sampler a parameter of the entry point, or a member of an argument buffer.

use std::collections::{BTreeMap, BTreeSet};

use spirv_kit_grammar::{Decoration, Dim, Op, StorageClass};

use super::metal::{Home, Metal, Placeholder, add_global, unsized_array};
use super::slots::{self, Key, Slots, Span};
use super::{MslBinding, MslContents, MslSlot, MslTable, coherence, features, stages};
use crate::collections::{HashMap, HashSet};
use crate::error::Result;
use crate::tree::{Image, ImageAccess, Kind, Length, Number, Program, Stmt, Storage, Ty, Type, Usage, Var};
use crate::{Error, ErrorKind};

/// Each buffer of an array is a parameter; no device takes nearly as many as this.
const MAX_BUFFERS: u32 = 256;

/// What the functions do with a resource.
#[derive(Clone, Copy, Default)]
struct Uses {
    reads: bool,
    writes: bool,
    atomics: bool,
    /// Some access has to be coherent between threadgroups.
    shares: bool,
    /// Its size or swizzle is looked up.
    has_entry: bool,
}

/// A variable that needs a slot.
#[derive(Clone, Copy)]
struct Request {
    var: Var,
    contents: MslContents,
    key: Key,
    count: u32,
    /// Otherwise it only keeps its indices from the others.
    is_used: bool,
}

struct Binder<'a, 'm, 'o> {
    program: &'a mut Program<'m>,
    metal: &'a mut Metal<'o>,
    usage: &'a Usage,
    slots: Slots<'o>,
    requests: Vec<Request>,
    /// The last ordinal that was given at each set, binding and table.
    ordinals: HashMap<(u32, u32, MslTable), u32>,
    argument_buffers: BTreeMap<u32, Var>,
    is_interlocked: bool,
}

pub(super) fn bind(program: &mut Program<'_>, usage: &Usage, metal: &mut Metal<'_>) -> Result<()> {
    use StorageClass as Class;
    let kept = HashSet::from_iter(metal.options.common.keep_slots_of.iter().copied());
    let needs_slot = |&var: &Var| {
        matches!(
            program[var].class(),
            Some(
                Class::Uniform
                    | Class::UniformConstant
                    | Class::StorageBuffer
                    | Class::PushConstant
                    | Class::AtomicCounter
            )
        ) && !metal.homes.contains_key(&var)
            && (usage.uses(var) || kept.contains(&program[var].id))
    };
    let mut resources: Vec<Var> = program.globals.iter().copied().filter(needs_slot).collect();
    resources.sort_by_key(|&var| program[var].id);
    let uses = if resources.is_empty() { HashMap::default() } else { find_uses(program, metal) };
    let mut binder = Binder {
        slots: Slots::new(metal.options, program.entry.stage),
        is_interlocked: program.has_op(|op| op == Op::BeginInvocationInterlockEXT),
        requests: Vec::new(),
        ordinals: HashMap::default(),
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
    // The swizzles come before the sizes.
    for table in [MslTable::Texture, MslTable::Buffer] {
        let mut arrays = HashMap::default();
        for position in 0..binder.requests.len() {
            let Request { var, key, .. } = binder.requests[position];
            if key.table == table && uses.get(&var).is_some_and(|uses| uses.has_entry) {
                let set = binder.slots.argument_buffer(key.set);
                let array = *arrays.entry(set).or_insert_with(|| binder.lookup_array(set, table));
                binder.metal.companions.entry(var).or_default().entry = Some((array, 0));
            }
        }
    }
    binder.assign()
}

fn find_uses(program: &Program<'_>, metal: &Metal<'_>) -> HashMap<Var, Uses> {
    let mut uses = HashMap::<Var, Uses>::default();
    for &expr in &program.instructions {
        let Kind::Op(op) = program[expr].kind else { continue };
        let handle = program.texture_in(program.arg(expr, 0));
        let Some(var) = program.root(handle).filter(|&var| program[var].class().is_some()) else { continue };
        let uses = uses.entry(var).or_default();
        uses.shares |= coherence::is_coherent_texel_access(program, expr);
        match ImageAccess::of(program, expr).map_or(op, |access| access.op) {
            Op::ImageRead => uses.reads = true,
            Op::ImageWrite => uses.writes = true,
            Op::ImageTexelPointer => uses.atomics = true,
            Op::ArrayLength => uses.has_entry = true,
            _ => uses.has_entry |= metal.options.swizzle_texture_samples && ImageAccess::of(program, expr).is_some(),
        }
    }
    program.walk(|stmt| {
        let Stmt::Store { place, .. } = *stmt else { return };
        if let Some(var) = program.root(place).filter(|&var| program[var].class() == Some(StorageClass::StorageBuffer))
        {
            uses.entry(var).or_default().writes = true;
        }
    });
    uses
}

impl Binder<'_, '_, '_> {
    fn request_all(&mut self, var: Var, uses: Uses) -> Result<()> {
        match self.program[self.program.innermost(self.program[var].ty)] {
            Type::Image(image) => self.request_texture(var, image, uses),
            Type::SampledImage(image) => {
                self.request_texture(var, image, uses)?;
                if image.dim == Dim::Buffer { Ok(()) } else { self.request_sampler(var) }
            }
            Type::Sampler { .. } => self.request(var, var, MslTable::Sampler),
            Type::AccelerationStructure => self.request(var, var, MslTable::Buffer),
            _ => {
                self.qualify_buffer(var, uses);
                self.request(var, var, MslTable::Buffer)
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
        self.request(var, var, MslTable::Texture)?;
        if !uses.atomics || has_own_atomics {
            return Ok(());
        }

        // Only a plain 2D texture can share its memory with a buffer.
        let is_linear = matches!(image.dim, Dim::Dim2D | Dim::Buffer) && !image.arrayed && !image.multisampled;
        if image.dim == Dim::Cube {
            self.metal.need(self.program, &features::CUBE_ATOMICS)?;
        } else if is_array || !is_linear {
            self.metal.need(self.program, &features::TEXTURE_ATOMICS)?;
        }
        let texel = self.program.intern(image.texel);
        let ty = unsized_array(self.program, texel);
        let atomics = self.companion(var, "_atomic", ty, StorageClass::StorageBuffer);
        self.metal.companions.entry(var).or_default().atomics = Some(atomics);
        self.metal.has_backed_images = true;
        self.request(atomics, var, MslTable::Buffer)
    }

    fn request_sampler(&mut self, combined: Var) -> Result<()> {
        let sampler = self.program.intern(Type::Sampler { comparison: false });
        let ty = self.program.with_innermost(self.program[combined].ty, sampler);
        let sampler = self.companion(combined, "Smplr", ty, StorageClass::UniformConstant);
        self.metal.companions.entry(combined).or_default().sampler = Some(sampler);
        self.request(sampler, combined, MslTable::Sampler)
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
            "" => format!("_{}{suffix}", self.program[of].id.0),
            name => format!("{}{suffix}", name.trim_end_matches('_')),
        };
        add_global(self.program, &name, ty, class)
    }

    /// How many indices a variable takes.
    fn count(&self, var: Var) -> Result<u32> {
        let program = &*self.program;
        let ty = self.program[var].ty;
        let is_block = program.as_struct(program.innermost(ty)).is_some_and(|block| program[block].is_block());
        match program[ty] {
            Type::Array { element, length, .. } if is_block || program.is_opaque(ty) => match length {
                Length::Fixed(count) if element == program.innermost(ty) => Ok(count),
                _ => Err(program.unsupported("an array of resources must have one dimension, and a fixed length")),
            },
            _ => Ok(1),
        }
    }

    /// Asks for a slot for `var`, which is the resource `owner` or stands beside it.
    fn request(&mut self, var: Var, owner: Var, table: MslTable) -> Result<()> {
        let resource = &self.program[owner];
        let declared_binding = resource.decorations.get(Decoration::Binding);
        let (set, binding) = match resource.class() {
            Some(StorageClass::PushConstant) => (MslBinding::PUSH_CONSTANT_SET, 0),
            _ => (resource.decorations.get(Decoration::DescriptorSet).unwrap_or(0), declared_binding.unwrap_or(0)),
        };
        let is_buffer = var == owner && !self.program.is_opaque(resource.ty);
        let may_alias = is_buffer && declared_binding.is_some() || self.slots.chosen(set, binding, table).is_some();
        let ordinal = if may_alias {
            0
        } else {
            *self.ordinals.entry((set, binding, table)).and_modify(|last| *last += 1).or_insert(1)
        };
        self.requests.push(Request {
            var,
            contents: MslContents::Resource { id: resource.id, set, binding },
            key: Key { set, binding, table, ordinal },
            count: self.count(var)?,
            is_used: self.usage.uses(owner),
        });
        Ok(())
    }

    /// The array with the sizes or swizzles of a table's resources, in an argument buffer or outside them all.
    fn lookup_array(&mut self, argument_buffer: Option<u32>, table: MslTable) -> Var {
        let (contents, name, binding) = match table {
            MslTable::Buffer => (MslContents::BufferSizes, "spvBufferSizeConstants", MslBinding::BUFFER_SIZE_BINDING),
            _ => (MslContents::Swizzles, "spvSwizzleConstants", MslBinding::SWIZZLE_BINDING),
        };
        let uint = self.program.intern(Number::UINT);
        let Some(set) = argument_buffer else { return self.metal.auxiliary(self.program, contents, uint) };
        let ty = unsized_array(self.program, uint);
        let var = add_global(self.program, name, ty, StorageClass::Uniform);
        let key = Key { set, binding, table: MslTable::Buffer, ordinal: 0 };
        self.requests.push(Request { var, contents, key, count: 1, is_used: true });
        var
    }

    fn assign(mut self) -> Result<()> {
        let requests = std::mem::take(&mut self.requests);
        let interface = &mut self.metal.interface;
        interface.claims.0.extend(interface.slots.iter().map(|slot| slots::auxiliary_claim(slot.index)));
        interface.claims.0.extend(requests.iter().map(|request| request.key.claim(request.count)));
        for set in
            BTreeSet::from_iter(requests.iter().filter_map(|request| self.slots.argument_buffer(request.key.set)))
        {
            self.declare_argument_buffer(set)?;
        }
        let wanted = Vec::from_iter(requests.iter().map(|request| (request.key, request.count)));
        let spans = self.slots.plan(&wanted, &self.metal.interface.slots).map_err(|(table, index)| {
            Error::new(ErrorKind::Options, format_args!("two things are bound at {table} {index}"))
        })?;

        // Of the variables that share a key, the first is declared, and the others are views of it.
        let mut firsts = HashMap::<Key, Request>::default();
        let mut aliases = Vec::new();
        for &request in requests.iter().filter(|request| request.is_used) {
            let first = firsts.entry(request.key).or_insert(request);
            first.count = first.count.max(request.count);
            aliases.extend((first.var != request.var).then_some((request.var, first.var)));
        }
        self.share_spaces(&aliases);
        for Request { var, contents, key, count, is_used } in requests {
            self.program.blame(self.program[var].id);
            let argument_buffer = self.slots.argument_buffer(key.set);
            let mut slot = MslSlot { contents, table: key.table, index: spans[&key].first, count, argument_buffer };
            match firsts.get(&key).filter(|_| is_used) {
                Some(first) if first.var == var => {
                    slot.count = first.count;
                    self.declare(var, slot)?;
                }
                Some(first) => self.alias(var, first.var)?,
                None => {}
            }
            self.metal.interface.slots.push(slot);
            if let Some((_, index)) = self.metal.companions.get_mut(&var).and_then(|own| own.entry.as_mut()) {
                *index = slot.index;
            }
        }
        for (key, span) in spans {
            self.hold_place(key, span, firsts.get(&key).map_or(0, |first| first.count));
        }
        Ok(())
    }

    /// Fills what is left of a span in an argument buffer after its `declared` indices.
    fn hold_place(&mut self, key: Key, span: Span, declared: u32) {
        if let Some(&buffer) = self.argument_buffers.get(&key.set).filter(|_| declared < span.count) {
            let id = span.first.saturating_add(declared);
            self.program.texts.reserve(&format!("spvUnused{id}"));
            self.metal.placeholders.push(Placeholder { buffer, id, count: span.count - declared, table: key.table });
        }
    }

    fn declare_argument_buffer(&mut self, set: u32) -> Result<()> {
        self.metal.need(self.program, &features::ARGUMENT_BUFFERS)?;
        let ty = self.program.word_type(&format!("spvDescriptorSetBuffer{set}"));
        let var = add_global(self.program, &format!("spvDescriptorSet{set}"), ty, StorageClass::Uniform);
        let index = self.slots.index_of_set(set);
        self.metal.receive(var, format!("buffer({index})"));
        self.argument_buffers.insert(set, var);
        let contents = MslContents::ArgumentBuffer(set);
        let slot = MslSlot { contents, table: MslTable::Buffer, index, count: 1, argument_buffer: None };
        self.metal.interface.slots.push(slot);
        Ok(())
    }

    /// No cast leads from one address space to another, so each alias must share a space with its first variable.
    fn share_spaces(&mut self, aliases: &[(Var, Var)]) {
        let device = Storage::Global(StorageClass::StorageBuffer);
        for &(alias, first) in aliases {
            if self.program[alias].storage != device {
                continue;
            }
            self.program[first].storage = device;
            if !self.program[alias].decorations.has(Decoration::NonWritable) {
                self.program[first].decorations.remove(Decoration::NonWritable);
            }
            for decoration in [Decoration::Volatile, Decoration::Coherent] {
                if self.program[alias].decorations.has(decoration) {
                    self.program[first].decorations.set(decoration, 0);
                }
            }
        }
        aliases.iter().for_each(|&(alias, first)| self.program[alias].storage = self.program[first].storage);
    }

    fn alias(&mut self, var: Var, first: Var) -> Result<()> {
        let home = match (Metal::is_table(self.program, var), self.metal.homes.get(&first)) {
            (true, Some(Home::Table(elements))) => Home::Table(elements.clone()),
            (is_table, _) if is_table == Metal::is_table(self.program, first) => Home::Alias(first),
            _ => return Err(self.program.unsupported("a buffer cannot share its binding with an array of buffers")),
        };
        self.metal.homes.insert(var, home);
        Ok(())
    }

    fn declare(&mut self, var: Var, slot: MslSlot) -> Result<()> {
        let variable = self.program[var].clone();
        let is_memory = variable.class() == Some(StorageClass::StorageBuffer)
            || self.program.as_image(variable.ty).is_some_and(|image| image.storage && image.dim != Dim::SubpassData);
        let order = if self.is_interlocked && is_memory { ", raster_order_group(0)" } else { "" };
        let is_direct = stages::is_plain_function(self.program.entry.stage);
        let attributes = |index: u32| if is_direct { String::new() } else { format!("{}({index}){order}", slot.table) };
        if let Some(buffer) = slot.argument_buffer.and_then(|set| self.argument_buffers.get(&set)) {
            self.metal.homes.insert(
                var,
                Home::Argument { buffer: *buffer, id: slot.index, attributes: format!("id({}){order}", slot.index) },
            );
            self.metal.received.push(var);
        } else if Metal::is_table(self.program, var) {
            if slot.count > MAX_BUFFERS {
                return Err(self.program.unsupported("so long an array of buffers must be in an argument buffer"));
            }
            let ty = self.program.innermost(variable.ty);
            let class = variable.class().unwrap_or(StorageClass::Uniform);
            let mut elements = Vec::new();
            for index in 0..slot.count {
                let element = self.companion(var, &format!("_{index}"), ty, class);
                self.program[element].id = variable.id;
                self.program[element].decorations = variable.decorations.clone();
                self.metal.receive(element, attributes(slot.index.saturating_add(index)));
                elements.push(element);
            }
            self.metal.homes.insert(var, Home::Table(elements));
        } else {
            self.metal.receive(var, attributes(slot.index));
        }
        Ok(())
    }
}
