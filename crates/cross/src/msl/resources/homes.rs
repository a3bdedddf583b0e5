//! Declares each resource where its slot is: as a parameter, or as a member of an argument buffer.

use std::collections::{BTreeMap, BTreeSet};

use spirv_kit_grammar::{Decoration, Dim, StorageClass};

use super::padding::ArgumentBuffer;
use super::slots::{self, Key, Placement, Span};
use super::{Binder, Request, descriptor_of};
use crate::collections::{HashMap, HashSet};
use crate::error::Result;
use crate::msl::metal::{Argument, Home, Metal, add_global, unsized_array};
use crate::msl::{MslContents, MslSlot, MslTable, features, stages};
use crate::tree::{Number, Program, Storage, Ty, Type, Var};
use crate::{Error, ErrorKind};

/// Each buffer of an array is a parameter, or has an address of its own; no device takes nearly as many as this.
const MAX_BUFFERS: u32 = 256;

/// Whether pointers lead from a type to one that it has already passed, as they do if it can point to itself.
fn may_be_recursive(program: &Program<'_>, ty: Ty) -> bool {
    let mut seen = HashSet::default();
    let mut pending = vec![ty];
    while let Some(ty) = pending.pop() {
        let ty = program.innermost(ty);
        match program[ty] {
            Type::Pointer(pointee) if seen.contains(&program.innermost(pointee)) => return true,
            Type::Pointer(pointee) => pending.push(pointee),
            Type::Struct(handle) if seen.insert(ty) => pending.extend(program[handle].members.iter().map(|own| own.ty)),
            _ => {}
        }
    }
    false
}

impl Binder<'_, '_, '_> {
    pub(super) fn assign(mut self) -> Result<()> {
        let mut requests = std::mem::take(&mut self.requests);
        if self.metal.options.argument_buffers {
            requests.sort_by_key(|request| request.key.placement.max(Placement::Argument));
        }
        let spans = self.plan(&requests)?;

        // Of the variables that share a key, the first is declared, and the others are views of it.
        let mut firsts = HashMap::<(Key, u32), Request>::default();
        let mut aliases = Vec::new();
        for &request in requests.iter().filter(|request| request.is_used) {
            let first = firsts.entry((request.key, request.skipped)).or_insert(request);
            if first.var != request.var && request.key.placement == Placement::Direct {
                first.count = first.count.max(request.count);
                aliases.push((request.var, first.var));
            }
        }
        self.share_spaces(&aliases);
        for &request in &requests {
            self.program.blame(self.program[request.var].id);
            let mut slot = self.slot(request, spans[&request.key]);
            if let Some(first) = firsts.get(&(request.key, request.skipped)).filter(|_| request.is_used) {
                if first.var == request.var {
                    slot.count = first.count;
                }
                self.declare(request, first.var, slot)?;
            }
            self.metal.interface.slots.push(slot);
            if let Some((_, index)) = self.metal.companions.get_mut(&request.var).and_then(|own| own.entry.as_mut()) {
                *index = slot.index;
            }
        }
        self.complete_argument_buffers(&requests, &spans)
    }

    /// Declares the buffers that have fixed indices, and then finds the indices of the requests.
    fn plan(&mut self, requests: &[Request]) -> Result<BTreeMap<Key, Span>> {
        // The offsets have a fixed index too.
        requests.iter().filter(|request| request.is_used).for_each(|&request| _ = self.dynamic_offset(request));
        let wanted = Vec::from_iter(requests.iter().map(|request| (request.key, request.extent)));
        let interface = &mut self.metal.interface;
        let auxiliaries = interface.slots.iter().filter(|slot| slot.table == MslTable::Buffer);
        interface.claims.0.extend(auxiliaries.map(|slot| slots::auxiliary_claim(slot.index)));
        interface.claims.0.extend(wanted.iter().map(|&(key, count)| key.claim(count)));
        for set in BTreeSet::from_iter(requests.iter().filter_map(|request| request.key.argument_buffer())) {
            self.declare_argument_buffer(set, requests)?;
        }
        self.slots.plan(&wanted, &self.metal.interface.slots).map_err(|(table, index)| {
            Error::new(ErrorKind::Options, format_args!("two things are bound at {table} {index}"))
        })
    }

    fn slot(&self, request: Request, span: Span) -> MslSlot {
        MslSlot {
            contents: request.contents,
            table: if request.key.placement == Placement::OwnBuffer { MslTable::Buffer } else { request.table },
            index: span.first.saturating_add(request.skipped),
            count: request.count,
            argument_buffer: request.key.argument_buffer(),
            is_used: request.is_used,
            has_moved: self.slots.wish(request.key).is_some_and(|wish| wish != span.first),
        }
    }

    /// For a buffer with a dynamic offset, the buffer of offsets and its index there.
    fn dynamic_offset(&mut self, request: Request) -> Option<(Var, u32)> {
        let variable = &self.program[request.var];
        let is_buffer = variable.id.present().is_some() && !self.program.is_opaque(variable.ty);
        if !is_buffer || !matches!(request.key.placement, Placement::Argument | Placement::Last) {
            return None;
        }
        let descriptor = descriptor_of(self.program, request.var);
        let all = &self.metal.options.dynamic_buffers;
        let position = all.iter().rposition(|dynamic| dynamic.descriptor == descriptor)?;
        let uint = self.program.intern(Number::UINT);
        let offsets = self.metal.auxiliary(self.program, MslContents::DynamicOffsets, uint);
        Some((offsets, all[position].index.unwrap_or(position as u32)))
    }

    fn declare_argument_buffer(&mut self, set: u32, requests: &[Request]) -> Result<()> {
        self.metal.need(self.program, &features::ARGUMENT_BUFFERS)?;
        let own = requests.iter().filter(|request| request.is_used && request.key.argument_buffer() == Some(set));
        let members = Vec::from_iter(own.map(|request| request.var));
        // An array without a length reaches past the structure, and past what the constant address space may hold.
        let is_device = self.metal.options.device_argument_buffers.contains(&set)
            || members.iter().any(|&var| Metal::is_heap(self.program, var));
        let class = if is_device { StorageClass::StorageBuffer } else { StorageClass::Uniform };
        let ty = self.program.word_type(&format!("spvDescriptorSetBuffer{set}"));
        let var = add_global(self.program, &format!("spvDescriptorSet{set}"), ty, class);
        self.program[var].decorations.set(Decoration::NonWritable, 0);
        let index = self.slots.place_set(set);
        let is_hidden = members.iter().any(|&member| self.must_hide_type(member));
        self.receive(var, format!("buffer({index})"), is_hidden);
        self.argument_buffers.insert(set, ArgumentBuffer::new(var));
        self.metal.interface.slots.push(MslSlot::single(MslContents::ArgumentBuffer(set), MslTable::Buffer, index));
        Ok(())
    }

    fn must_hide_type(&self, var: Var) -> bool {
        self.metal.options.replace_recursive_inputs && may_be_recursive(self.program, self.program[var].ty)
    }

    /// Makes a variable a parameter, or else what a parameter that points to void points to.
    fn receive(&mut self, var: Var, attributes: String, is_type_hidden: bool) {
        if !is_type_hidden {
            return self.metal.receive(var, attributes);
        }
        let ty = unsized_array(self.program, Ty::default());
        let pointer = self.companion(var, "_vp", ty, StorageClass::StorageBuffer);
        if Metal::is_heap(self.program, var) {
            self.program[pointer].decorations.set(Decoration::NonWritable, 0);
        } else {
            self.program[pointer].storage = self.program[var].storage;
            self.program[pointer].decorations = self.program[var].decorations.clone();
        }
        self.metal.receive(pointer, attributes);
        self.metal.homes.insert(var, Home::Cast(pointer));
        self.program.kept.push(var);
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

    /// `first` is the variable that the slot is declared for.
    fn declare(&mut self, request: Request, first: Var, slot: MslSlot) -> Result<()> {
        let var = request.var;
        let variable = self.program[var].clone();
        let is_memory = variable.class() == Some(StorageClass::StorageBuffer)
            || self.program.as_image(variable.ty).is_some_and(|image| image.storage && image.dim != Dim::SubpassData);
        let order = if self.is_interlocked && is_memory { ", raster_order_group(0)" } else { "" };
        if slot.argument_buffer.is_some() {
            return self.declare_member(request, first, slot.index, order);
        }
        if first != var {
            return self.alias(var, first);
        }
        let is_direct = stages::is_plain_function(self.program.entry.stage);
        let attributes = |index: u32| {
            if is_direct {
                String::new()
            } else {
                [slot.table.attribute(), "(", itoa::Buffer::new().format(index), ")", order].concat()
            }
        };
        let is_hidden = self.must_hide_type(var);
        if !Metal::is_table(self.program, var) {
            self.receive(var, attributes(slot.index), is_hidden);
            return Ok(());
        }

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
            self.receive(element, attributes(slot.index.saturating_add(index)), is_hidden);
            elements.push(element);
        }
        self.metal.homes.insert(var, Home::Table(elements));
        Ok(())
    }

    fn alias(&mut self, var: Var, first: Var) -> Result<()> {
        let home = match (Metal::is_table(self.program, var), self.metal.homes.get(&first)) {
            _ if Metal::is_heap(self.program, var) => Home::Cast(first),
            (true, Some(Home::Table(elements))) => Home::Table(elements.clone()),
            (false, _) if !Metal::is_table(self.program, first) => Home::Alias(first),
            _ => return Err(self.program.unsupported("a buffer cannot share its binding with an array of buffers")),
        };
        self.metal.homes.insert(var, home);
        Ok(())
    }

    fn declare_member(&mut self, request: Request, member: Var, id: u32, order: &str) -> Result<()> {
        let var = request.var;
        let offset = self.dynamic_offset(request);
        if offset.is_some() && (request.count > MAX_BUFFERS || Metal::is_heap(self.program, var)) {
            return Err(self.program.unsupported("so long an array of buffers cannot have dynamic offsets"));
        }
        let Some(buffer) = self.argument_buffers.get_mut(&request.key.set) else { return Ok(()) };
        let is_inline = request.key.placement == Placement::Inline;
        if is_inline {
            self.program[var].storage = self.program[buffer.var].storage;
            self.program[var].decorations.set(Decoration::NonWritable, 0);
        }
        if member == var {
            buffer.take(id..id.saturating_add(request.extent - request.skipped));
            self.metal.received.push(var);
        }
        let attributes = format!("id({id}){order}");
        let argument = Argument { buffer: buffer.var, member, id, attributes, is_inline, offset };
        self.metal.homes.insert(var, Home::Argument(argument));
        Ok(())
    }

    fn complete_argument_buffers(&mut self, requests: &[Request], spans: &BTreeMap<Key, Span>) -> Result<()> {
        for (key, span) in spans {
            if let Some(buffer) = key.argument_buffer().and_then(|set| self.argument_buffers.get_mut(&set)) {
                buffer.fill(self.program, self.metal, span.first..span.first.saturating_add(span.count), key.table);
            }
        }
        for request in requests.iter().filter(|request| request.is_used && Metal::is_heap(self.program, request.var)) {
            let buffer = request.key.argument_buffer().and_then(|set| self.argument_buffers.get(&set));
            if buffer.is_some_and(|buffer| buffer.last_member() > spans[&request.key].first) {
                let message =
                    "an array without a length must end its argument buffer, unless a binding gives its count";
                let culprit = self.program.module.def(self.program[request.var].id);
                return Err(Error::new(ErrorKind::Options, message).at(culprit));
            }
        }
        if self.metal.options.pad_argument_buffer_resources {
            for (&set, buffer) in &mut self.argument_buffers {
                buffer.pad(self.program, self.metal, set)?;
            }
        }
        Ok(())
    }
}
