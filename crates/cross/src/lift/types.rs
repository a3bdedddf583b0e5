//! Types.

use spirv_kit_grammar::{Decoration, FPEncoding, Op, StorageClass};
use spirv_kit_ir::{self as ir, Id, InstRef, view};

use super::{Integers, Lifter, Meaning};
use crate::error::Result;
use crate::limits::MAX_TYPE_DEPTH;
use crate::tree::{Base, Expr, Image, Length, Member, Number, StructDef, Ty, Type};

impl<'m> Lifter<'m> {
    /// The type `id`. A logical pointer type gives what it points to.
    #[inline]
    pub(super) fn ty(&mut self, id: Id) -> Ty {
        self.known_type(id).unwrap_or_else(|| self.forward_type(id, MAX_TYPE_DEPTH))
    }

    fn forward_type(&mut self, id: Id, allowance: u16) -> Ty {
        if let Some(known) = self.known_type(id) {
            return known;
        }
        let ty = match self.module.ty(id) {
            ir::Type::Struct { .. } => {
                let name = self.program.source_names[id];
                let decorations = self.annotations.of(id);
                self.program.add_struct(StructDef { id, name, decorations, members: Vec::new() })
            }
            ir::Type::Pointer { pointee, .. } if allowance > 0 => {
                let pointee = self.forward_type(pointee, allowance - 1);
                if self.is_address(id) { self.address_of(id, pointee) } else { pointee }
            }
            ir::Type::Array { element, .. } | ir::Type::RuntimeArray { element } if allowance > 0 => {
                let element = self.forward_type(element, allowance - 1);
                let stride = self.annotations.of(id).get(Decoration::ArrayStride).unwrap_or(0);
                let array = self.length(id).map(|length| Type::Array { element, length, stride });
                self.program.intern(array.unwrap_or(Type::Unknown(id)))
            }
            other => {
                let ty = self.simple_type(other).unwrap_or(Type::Unknown(id));
                self.program.intern(ty)
            }
        };
        self.meanings[id] = Meaning::Type(ty, 0, 0);
        ty
    }

    /// A pointer's type is spelled with all the pointers and arrays behind it, so there must not be too many.
    fn address_of(&mut self, id: Id, pointee: Ty) -> Ty {
        let mut behind = std::iter::successors(Some(pointee), |&ty| match self.program[ty] {
            Type::Array { element: inner, .. } | Type::Pointer(inner) => Some(inner),
            _ => None,
        });
        let is_too_deep = behind.nth(MAX_TYPE_DEPTH.into()).is_some();
        self.program.intern(if is_too_deep { Type::Unknown(id) } else { Type::Pointer(pointee) })
    }

    fn depth(&self, id: Id) -> u16 {
        if let Meaning::Type(_, depth, _) = self.meanings[id] { depth } else { 0 }
    }

    /// A bound on the members that a walk into a type visits if it enters each structure once.
    pub(super) fn members_within(&self, id: Id) -> u32 {
        if let Meaning::Type(_, _, members) = self.meanings[id] { members } else { 0 }
    }

    fn scalar_integer(&self, id: Id) -> Option<Expr> {
        let is_one = |number: Number| number.is_scalar() && number.is_integer();
        self.known_value(id).filter(|&value| is_one(self.program.number_of(value)) && !self.program.is_place(value))
    }

    fn length(&self, array: Id) -> Option<Length> {
        let ir::Type::Array { length, .. } = self.module.ty(array) else { return Some(Length::Runtime) };
        let specialized = || u32::try_from(*self.fixed.get(&length)?).ok();
        match self.module.u32_value(length).or_else(specialized) {
            Some(fixed) => (fixed > 0).then_some(Length::Fixed(fixed)),
            None => self.program.as_variable(self.scalar_integer(length)?).map(Length::Constant),
        }
    }

    fn simple_type(&self, ty: ir::Type<'_>) -> Option<Type> {
        let known = |id: Id| Some(self.program[self.known_type(id)?]);
        let number = |id: Id| self.program.as_number(self.known_type(id)?);
        let scalar = |id: Id| number(id).filter(|number| number.is_scalar());
        let width = |bits: u32| matches!(bits, 8 | 16 | 32 | 64).then_some(bits as u8);
        let count = |count: u32| (2..=4).contains(&count).then_some(count as u8);
        Some(match ty {
            ir::Type::Void => Type::Void,
            ir::Type::Bool => Number::BOOL.into(),
            ir::Type::Int { width: bits, signed } => Number::scalar(
                if signed || self.integers == Integers::AllSigned { Base::Int } else { Base::Uint },
                width(bits)?,
            )
            .into(),
            ir::Type::Float { width: bits, encoding, .. } => {
                let base = match (encoding, bits) {
                    (None, 16 | 32 | 64) => Base::Float,
                    (Some(FPEncoding::BFloat16KHR), 16) => Base::BFloat16,
                    (Some(FPEncoding::Float8E4M3EXT), 8) => Base::Float8E4M3,
                    (Some(FPEncoding::Float8E5M2EXT), 8) => Base::Float8E5M2,
                    _ => return None,
                };
                Number::scalar(base, bits as u8).into()
            }
            ir::Type::Vector { element, count: components } => {
                scalar(element)?.with_components(count(components)?).into()
            }
            ir::Type::Matrix { column, count: columns } => {
                Number { columns: count(columns)?, ..number(column).filter(|column| !column.is_scalar())? }.into()
            }
            ir::Type::Image(image) => Type::Image(Image {
                texel: scalar(image.sampled_type)?,
                dim: image.dim,
                depth: image.depth == 1,
                arrayed: image.arrayed != 0,
                multisampled: image.multisampled != 0,
                storage: image.sampled == 2,
                format: image.format,
            }),
            ir::Type::Sampler => Type::Sampler { comparison: false },
            ir::Type::SampledImage { image } => {
                let Type::Image(image) = known(image)? else { return None };
                Type::SampledImage(image)
            }
            ir::Type::CooperativeMatrix { element, scope, rows, columns, usage, .. } => {
                let [scope, rows, columns, usage] = [scope, rows, columns, usage?].map(|id| self.scalar_integer(id));
                Type::CooperativeMatrix { element: scalar(element)?, shape: [scope?, rows?, columns?, usage?] }
            }
            ir::Type::Other(Op::TypeAccelerationStructureKHR) => Type::AccelerationStructure,
            ir::Type::Other(Op::TypeRayQueryKHR) => Type::RayQuery,
            _ => return None,
        })
    }

    pub(super) fn declare_type(&mut self, inst: InstRef<'m>) -> Result<()> {
        let id = inst.id();
        // Half of all types are logical pointers, each of which is what it points to.
        if let Some(view::TypePointer { storage_class, ty: pointee, .. }) = inst.view()
            && !self.holds_addresses(storage_class)
            && let (Meaning::Unknown, meaning @ Meaning::Type(..)) = (self.meanings[id], self.meanings[pointee])
        {
            self.meanings[id] = meaning;
            return Ok(());
        }
        let parts = match inst.op() {
            Op::TypeFunction => return Ok(()),
            Op::TypeStruct => inst.fields::<view::TypeStruct>().member_types,
            Op::TypeArray => &[inst.fields::<view::TypeArray>().element_type],
            Op::TypeRuntimeArray => &[inst.fields::<view::TypeRuntimeArray>().element_type],
            _ => &[],
        };
        let mut depth = 1;
        let mut members = 0_u32;
        for &part in parts {
            let is_address = self.module.storage_class(part) == Some(StorageClass::PhysicalStorageBuffer);
            if self.depth(part) == 0 && !is_address {
                return Err(self.invalid(format_args!("{part} is not a type that was declared before")));
            }
            depth = depth.max(self.depth(part) + 1);
            members = members.saturating_add(self.members_within(part)).saturating_add(1);
        }
        self.member_count = self.member_count.saturating_add(parts.len() as u32);
        if let Some(view::TypePointer { storage_class, ty: pointee, .. }) = inst.view() {
            if self.is_address(id) {
                // What it points to gets a layout of its own.
                self.program.spend(self.members_within(pointee) as usize)?;
            }
            if storage_class != StorageClass::PhysicalStorageBuffer {
                depth = self.depth(pointee);
                members = self.members_within(pointee);
            }
        }
        if depth > MAX_TYPE_DEPTH {
            return Err(self.program.past_limit(format_args!("types nest more than {MAX_TYPE_DEPTH} deep")));
        }
        let ty = self.ty(id);
        self.meanings[id] = Meaning::Type(ty, depth, members.min(self.member_count));
        if let Some(handle) = self.program.as_struct(ty).filter(|_| inst.op() == Op::TypeStruct) {
            let member = |(&part, index)| Member {
                name: self.annotations.member_name(id, index),
                ty: self.ty(part),
                ..Member::default()
            };
            let mut members: Vec<Member> = parts.iter().zip(0..).map(member).collect();
            for (index, decoration, value) in self.annotations.of_members(id) {
                if let Some(member) = members.get_mut(index as usize) {
                    member.decorations.set(decoration, value);
                }
            }
            self.program[handle].members = members;
        }
        Ok(())
    }
}
