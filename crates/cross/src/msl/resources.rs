//! Makes each buffer, texture and sampler a parameter of the entry point, or a member of an argument buffer.

use std::collections::BTreeMap;

use spirv_kit_grammar::{Decoration, Op, StorageClass};

use super::metal::{Home, Metal, Since, add_global, unsized_array};
use super::slots::Slots;
use super::{MslBinding, MslContents, MslSlot, MslTable, stages};
use crate::ErrorKind;
use crate::collections::HashMap;
use crate::error::Result;
use crate::tree::{ImageAccess, Kind, Length, Number, Program, Stmt, Storage, Type, Usage, Var};

pub(super) const TEXTURE_ATOMICS: Since = Since(31, 31);
/// Each buffer of an array is a parameter; no device takes nearly as many as this.
const MAX_BUFFERS: u32 = 256;

/// What the functions do with a resource.
#[derive(Clone, Copy, Default)]
struct Uses {
    reads: bool,
    writes: bool,
    atomics: bool,
    /// Its size or swizzle is looked up.
    has_entry: bool,
}

/// A variable that needs a slot.
struct Request {
    var: Var,
    slot: MslSlot,
    is_chosen: bool,
    /// An earlier request whose slot this one shares.
    alias_of: Option<usize>,
}

struct Binder<'a, 'm, 'o> {
    program: &'a mut Program<'m>,
    metal: &'a mut Metal<'o>,
    slots: Slots,
    requests: Vec<Request>,
    /// The first request for each set, binding and table.
    firsts: HashMap<(u32, u32, MslTable), usize>,
    argument_buffers: BTreeMap<u32, Var>,
    is_interlocked: bool,
}

pub(super) fn bind(program: &mut Program<'_>, usage: &Usage, metal: &mut Metal<'_>) -> Result<()> {
    use StorageClass as Class;
    let is_resource = |&var: &Var| {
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
    };
    let mut resources: Vec<Var> = usage.globals.iter().copied().filter(is_resource).collect();
    if resources.is_empty() {
        return Ok(());
    }
    resources.sort_by_key(|&var| program[var].id);
    let uses = find_uses(program, metal);
    let is_interlocked = program.has_op(|op| op == Op::BeginInvocationInterlockEXT);
    let slots = Slots::new(metal.options, program.entry.stage);
    let (requests, firsts, argument_buffers) = Default::default();
    let mut binder = Binder { program, metal, slots, requests, firsts, argument_buffers, is_interlocked };
    for &var in &resources {
        binder.program.blame(binder.program[var].id);
        binder.request_all(var, uses.get(&var).copied().unwrap_or_default())?;
    }
    let mut arrays = HashMap::default();
    for position in 0..binder.requests.len() {
        let Request { var, slot, .. } = binder.requests[position];
        if uses.get(&var).is_some_and(|uses| uses.has_entry) {
            let key = (slot.argument_buffer, slot.table);
            let array = *arrays.entry(key).or_insert_with(|| binder.lookup_array(slot));
            binder.metal.companions.entry(var).or_default().entry = Some((array, 0));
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
        let ty = self.program[var].ty;
        let innermost = self.program[self.program.innermost(ty)];
        match innermost {
            Type::Image(image) | Type::SampledImage(image) => {
                let is_native = uses.atomics && self.metal.has(TEXTURE_ATOMICS);
                self.set(var, Decoration::NonWritable, !uses.writes && !is_native);
                self.set(var, Decoration::NonReadable, uses.writes && !uses.reads && !is_native);
                self.request(var, var, MslTable::Texture)?;
                if matches!(innermost, Type::SampledImage(_)) && image.dim != spirv_kit_grammar::Dim::Buffer {
                    let sampler = self.program.intern(Type::Sampler { comparison: false });
                    let ty = self.program.with_innermost(ty, sampler);
                    let sampler = self.companion(var, "Smplr", ty, StorageClass::UniformConstant);
                    self.metal.companions.entry(var).or_default().sampler = Some(sampler);
                    self.request(sampler, var, MslTable::Sampler)?;
                }
                if uses.atomics && !is_native {
                    // Only a plain 2D texture can share its memory with a buffer.
                    let is_linear = image.dimensions() < 3 && !image.arrayed && !image.multisampled;
                    if self.program.is_aggregate(ty) || !is_linear && (uses.reads || uses.writes) {
                        self.metal.need(self.program, TEXTURE_ATOMICS, "atomics on such an image")?;
                    }
                    let texel = self.program.intern(image.texel);
                    let ty = unsized_array(self.program, texel);
                    let atomics = self.companion(var, "_atomic", ty, StorageClass::StorageBuffer);
                    self.metal.companions.entry(var).or_default().atomics = Some(atomics);
                    self.request(atomics, var, MslTable::Buffer)?;
                }
                Ok(())
            }
            Type::Sampler { .. } => self.request(var, var, MslTable::Sampler),
            Type::AccelerationStructure => self.request(var, var, MslTable::Buffer),
            _ => {
                self.qualify_buffer(var, uses);
                self.request(var, var, MslTable::Buffer)
            }
        }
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
        let is_shared = [Decoration::Coherent, Decoration::Volatile]
            .into_iter()
            .any(|own| variable.decorations.has(own) || count(own) > 0);
        let class = match variable.class() {
            Some(StorageClass::StorageBuffer | StorageClass::AtomicCounter) => StorageClass::StorageBuffer,
            Some(StorageClass::PushConstant) => StorageClass::PushConstant,
            _ => StorageClass::Uniform,
        };
        self.program[var].storage = Storage::Global(class);
        self.set(var, Decoration::NonWritable, is_constant && !uses.writes);
        self.set(var, Decoration::Volatile, is_shared && class == StorageClass::StorageBuffer);
    }

    fn companion(&mut self, of: Var, suffix: &str, ty: crate::tree::Ty, class: StorageClass) -> Var {
        let name = match &self.program.texts[self.program[of].name] {
            "" => format!("_{}{suffix}", self.program[of].id.0),
            name => format!("{}{suffix}", name.trim_end_matches('_')),
        };
        add_global(self.program, &name, ty, class)
    }

    /// How many indices a variable takes.
    fn count(&self, var: Var) -> Result<u32> {
        let (program, ty) = (&*self.program, self.program[var].ty);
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
        let owner = &self.program[owner];
        let [set, binding] = [Decoration::DescriptorSet, Decoration::Binding].map(|own| owner.decorations.get(own));
        let is_push = owner.class() == Some(StorageClass::PushConstant);
        let has_binding = binding.is_some();
        let (set, binding) =
            if is_push { (MslBinding::PUSH_CONSTANT_SET, 0) } else { (set.unwrap_or(0), binding.unwrap_or(0)) };
        let (contents, chosen) =
            (MslContents::Resource { id: owner.id, set, binding }, self.slots.chosen(set, binding, table));
        let argument_buffer = self.slots.argument_buffer(set);
        let slot = MslSlot { contents, table, index: chosen.unwrap_or(0), count: self.count(var)?, argument_buffer };
        let is_buffer =
            |var: Var| self.program[var].id.present().is_some() && !self.program.is_opaque(self.program[var].ty);
        let mut alias_of = None;
        if chosen.is_some() || has_binding && is_buffer(var) {
            let first = *self.firsts.entry((set, binding, table)).or_insert(self.requests.len());
            alias_of = Some(first).filter(|&first| first < self.requests.len());
        }
        self.requests.push(Request { var, slot, is_chosen: chosen.is_some(), alias_of });
        Ok(())
    }

    /// The array with the sizes or swizzles of the resources that are counted together with this one.
    fn lookup_array(&mut self, of: MslSlot) -> Var {
        let (contents, name, binding) = match of.table {
            MslTable::Buffer => (MslContents::BufferSizes, "spvBufferSizeConstants", MslBinding::BUFFER_SIZE_BINDING),
            _ => (MslContents::Swizzles, "spvSwizzleConstants", MslBinding::SWIZZLE_BINDING),
        };
        let uint = self.program.intern(Number::UINT);
        let Some(set) = of.argument_buffer else { return self.metal.auxiliary(self.program, contents, uint) };
        let ty = unsized_array(self.program, uint);
        let var = add_global(self.program, name, ty, StorageClass::Uniform);
        let chosen = self.slots.chosen(set, binding, MslTable::Buffer);
        let slot = MslSlot {
            contents,
            table: MslTable::Buffer,
            index: chosen.unwrap_or(0),
            count: 1,
            argument_buffer: Some(set),
        };
        // The swizzles come before the sizes.
        let is_later = |request: &Request| request.slot.contents == MslContents::BufferSizes;
        let position = self.requests.iter().position(is_later).unwrap_or(self.requests.len());
        self.requests.insert(position, Request { var, slot, is_chosen: chosen.is_some(), alias_of: None });
        var
    }

    fn assign(mut self) -> Result<()> {
        let sets: std::collections::BTreeSet<u32> =
            self.requests.iter().filter_map(|request| request.slot.argument_buffer).collect();
        for set in sets {
            self.declare_argument_buffer(set)?;
        }
        for position in 0..self.requests.len() {
            if let Some(first) = self.requests[position].alias_of {
                self.requests[first].slot.count =
                    self.requests[first].slot.count.max(self.requests[position].slot.count);
            }
        }
        let chosen = self.requests.iter().filter(|request| request.is_chosen && request.alias_of.is_none());
        for slot in self.metal.interface.slots.iter().chain(chosen.map(|request| &request.slot)) {
            if !self.slots.reserve(slot) {
                let message = format_args!("two things are bound at {} {}", slot.table, slot.index);
                return Err(crate::Error::new(ErrorKind::Options, message));
            }
        }
        self.share_spaces();
        for position in 0..self.requests.len() {
            let Request { var, mut slot, is_chosen, alias_of } = self.requests[position];
            self.program.blame(self.program[var].id);
            if let Some(first) = alias_of {
                slot.index = self.requests[first].slot.index;
                self.alias(var, self.requests[first].var)?;
            } else {
                slot.index = if is_chosen { slot.index } else { self.slots.allocate(&slot) };
                self.declare(var, slot)?;
            }
            self.requests[position].slot = slot;
            self.metal.interface.slots.push(slot);
            if let Some((_, index)) = self.metal.companions.get_mut(&var).and_then(|own| own.entry.as_mut()) {
                *index = slot.index;
            }
        }
        Ok(())
    }

    fn declare_argument_buffer(&mut self, set: u32) -> Result<()> {
        self.metal.need(self.program, Since(20, 20), "argument buffers")?;
        let ty = self.program.word_type(&format!("spvDescriptorSetBuffer{set}"));
        let var = add_global(self.program, &format!("spvDescriptorSet{set}"), ty, StorageClass::Uniform);
        let index = self.slots.chosen(set, MslBinding::ARGUMENT_BUFFER_BINDING, MslTable::Buffer).unwrap_or(set);
        self.slots.skip_buffers_to(index);
        self.metal.receive(var, format!("buffer({index})"));
        self.argument_buffers.insert(set, var);
        let contents = MslContents::ArgumentBuffer(set);
        self.metal.interface.slots.push(MslSlot {
            contents,
            table: MslTable::Buffer,
            index,
            count: 1,
            argument_buffer: None,
        });
        Ok(())
    }

    /// No cast leads from one address space to another, so buffers that share a slot must share a space.
    fn share_spaces(&mut self) {
        let pairs =
            self.requests.iter().filter_map(|request| Some((request.var, self.requests[request.alias_of?].var)));
        let pairs: Vec<(Var, Var)> = pairs.collect();
        let device = Storage::Global(StorageClass::StorageBuffer);
        for &(alias, first) in &pairs {
            if self.program[alias].storage == device {
                self.program[first].storage = device;
                if !self.program[alias].decorations.has(Decoration::NonWritable) {
                    self.program[first].decorations.remove(Decoration::NonWritable);
                }
            }
        }
        pairs.iter().for_each(|&(alias, first)| self.program[alias].storage = self.program[first].storage);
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
            || self
                .program
                .as_image(variable.ty)
                .is_some_and(|image| image.storage && image.dim != spirv_kit_grammar::Dim::SubpassData);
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
            let (ty, class) = (self.program.innermost(variable.ty), variable.class().unwrap_or(StorageClass::Uniform));
            let mut elements = Vec::new();
            for index in 0..slot.count {
                let element = self.companion(var, &format!("_{index}"), ty, class);
                (self.program[element].id, self.program[element].decorations) =
                    (variable.id, variable.decorations.clone());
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
