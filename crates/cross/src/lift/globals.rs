//! Types, constants and global variables.

use spirv_kit_grammar::{BuiltIn, Decoration, ExecutionMode, Op, StorageClass};
use spirv_kit_ir::{self as ir, Id, InstRef, Section};

use super::{Integers, Lifter};
use crate::ErrorKind;
use crate::error::Result;
use crate::tree::{Args, Base, Expr, Image, Kind, Length, Member, Number, Storage, StructDef, Ty, Type};

/// How deep types may nest; the limit that SPIR-V sets for structures.
const MAX_TYPE_DEPTH: u16 = 255;

impl<'m> Lifter<'m> {
    pub(super) fn globals(&mut self, interface: &[Id]) -> Result<()> {
        let mut listed = self.module.id_map::<bool>();
        interface.iter().for_each(|&id| listed[id] = true);
        for inst in self.module.section(Section::Globals) {
            self.program.origin = Some(inst.handle());
            match inst.op() {
                Op::TypeForwardPointer => {}
                op if op.is_type() => self.declare_type(inst)?,
                Op::Variable => self.global_variable(inst, listed[inst.id()])?,
                // What cannot be lifted is reported if it is used.
                _ => self.values[inst.id()] = self.constant(inst).unwrap_or(None),
            }
        }
        if self.program.entry.workgroup_size.is_none() {
            self.program.entry.workgroup_size = self.declared_workgroup_size()?;
        }
        Ok(())
    }

    fn declared_workgroup_size(&mut self) -> Result<Option<[Expr; 3]>> {
        for (mode, parameters) in self.program.entry.modes.clone() {
            match (mode, parameters) {
                (ExecutionMode::LocalSize, &[x, y, z]) => {
                    return Ok(Some([x, y, z].map(|size| self.program.uint(size))));
                }
                (ExecutionMode::LocalSizeId, &[x, y, z]) => {
                    return Ok(Some([self.value(Id(x))?, self.value(Id(y))?, self.value(Id(z))?]));
                }
                _ => {}
            }
        }
        Ok(None)
    }

    /// The type `id`. A logical pointer type gives what it points to.
    pub(super) fn ty(&mut self, id: Id) -> Ty {
        self.types[id].unwrap_or_else(|| self.forward_type(id, MAX_TYPE_DEPTH))
    }

    fn forward_type(&mut self, id: Id, allowance: u16) -> Ty {
        if let Some(known) = self.types[id] {
            return known;
        }
        let ty = match self.module.ty(id) {
            _ if id == Id::NONE => return Ty::default(),
            ir::Type::Struct { .. } => {
                let (name, decorations) = (self.program.source_names[id], self.annotations.of(id));
                self.program.add_struct(StructDef { id, name, decorations, members: Vec::new() })
            }
            ir::Type::Pointer { pointee, .. } if allowance > 0 => {
                let pointee = self.forward_type(pointee, allowance - 1);
                if self.is_address(id) { self.program.intern(Type::Pointer(pointee)) } else { pointee }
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
        self.types[id] = Some(ty);
        ty
    }

    fn length(&self, array: Id) -> Option<Length> {
        let ir::Type::Array { length, .. } = self.module.ty(array) else { return Some(Length::Runtime) };
        let fixed = self.module.u32_value(length).map(Length::Fixed);
        fixed.or_else(|| self.program.as_variable(self.values[length]?).map(Length::Constant))
    }

    fn simple_type(&self, ty: ir::Type<'_>) -> Option<Type> {
        let known = |id: Id| Some(self.program[self.types[id]?]);
        let number = |id: Id| self.program.as_number(self.types[id]?);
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
            ir::Type::Float { width: bits, encoding } => {
                Number::scalar(encoding.map_or(Base::Float, Base::Encoded), width(bits)?).into()
            }
            ir::Type::Vector { element, count: lanes } => number(element)?.with_lanes(count(lanes)?).into(),
            ir::Type::Matrix { column, count: columns } => {
                Number { columns: count(columns)?, ..number(column).filter(|column| !column.is_scalar())? }.into()
            }
            ir::Type::Image(image) => Type::Image(Image {
                texel: number(image.sampled_type)?,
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
            ir::Type::CooperativeMatrix { element, scope, rows, columns, usage } => {
                let [scope, rows, columns, usage] = [scope, rows, columns, usage?].map(|id| self.values[id]);
                Type::CooperativeMatrix { element: number(element)?, shape: [scope?, rows?, columns?, usage?] }
            }
            ir::Type::Other(Op::TypeAccelerationStructureKHR) => Type::AccelerationStructure,
            ir::Type::Other(Op::TypeRayQueryKHR) => Type::RayQuery,
            _ => return None,
        })
    }

    fn declare_type(&mut self, inst: InstRef<'m>) -> Result<()> {
        let id = inst.id();
        let parts = match inst.op() {
            Op::TypeFunction => return Ok(()),
            Op::TypeStruct => inst.ids_from(0),
            Op::TypeArray | Op::TypeRuntimeArray => inst.ids_from(0).get(..1).unwrap_or_default(),
            _ => &[],
        };
        let mut depth = 1;
        for &part in parts {
            let is_address = self.module.storage_class(part) == Some(StorageClass::PhysicalStorageBuffer);
            if self.type_depths[part] == 0 && !is_address {
                return Err(self.invalid(format_args!("{part} is not a type that was declared before")));
            }
            depth = depth.max(self.type_depths[part] + 1);
        }
        if inst.op() == Op::TypePointer && inst.enum_at::<StorageClass>(0) != StorageClass::PhysicalStorageBuffer {
            depth = self.type_depths[inst.id_at(1)];
        }
        if depth > MAX_TYPE_DEPTH {
            return Err(self
                .program
                .error(ErrorKind::Limit, format_args!("types nest more than {MAX_TYPE_DEPTH} deep")));
        }
        self.type_depths[id] = depth;
        let ty = self.ty(id);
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

    fn constant(&mut self, inst: InstRef<'m>) -> Result<Option<Expr>> {
        let (id, op) = (inst.id(), inst.op());
        let ty = self.ty(inst.ty());
        let scalar = self.program.as_number(ty).filter(|number| number.is_scalar());
        let value = match (op, scalar) {
            (Op::ConstantTrue | Op::SpecConstantTrue, _) => self.program.bool(true),
            (Op::ConstantFalse | Op::SpecConstantFalse, _) => self.program.bool(false),
            (Op::Constant | Op::SpecConstant, Some(number)) => {
                self.program.literal(number, u64::from(inst.word_at(1)) << 32 | u64::from(inst.word_at(0)))
            }
            (Op::ConstantNull | Op::Undef, _) => return Ok(Some(self.program.zero(ty))),
            (Op::ConstantComposite | Op::SpecConstantComposite, _) => {
                let parts = self.all_values(inst.ids_from(0))?;
                if let &[x, y, z] = &parts[..]
                    && self.annotations.of(id).built_in() == Some(BuiltIn::WorkgroupSize)
                {
                    self.program.entry.workgroup_size = Some([x, y, z]);
                    return Ok(Some(self.program.construct(ty, &parts)));
                }
                self.program.construct(ty, &parts)
            }
            (Op::ConstantCompositeReplicateEXT | Op::SpecConstantCompositeReplicateEXT, _) => {
                self.replicate(ty, inst.id_at(0))?
            }
            (Op::SpecConstantOp, _) => self.specialized(inst, ty)?,
            _ => return Ok(None),
        };
        let is_plain = matches!(op, Op::Constant | Op::ConstantTrue | Op::ConstantFalse | Op::ConstantComposite);
        if is_plain && !self.program.is_aggregate(ty) {
            return Ok(Some(value));
        }
        let var = self.variable(id, ty, Storage::Constant);
        self.program[var].decorations.remove(Decoration::BuiltIn);
        self.program[var].initializer = Some(value);
        self.program.globals.push(var);
        Ok(Some(self.program.read(var)))
    }

    /// A value as a part of a constant: an aggregate that has no name in the module is written out.
    pub(super) fn spelled_out(&self, value: Expr) -> Expr {
        let constant = self.program.as_variable(value).filter(|&var| self.program[var].storage == Storage::Constant);
        let initializer = constant.and_then(|var| self.program[var].initializer);
        initializer.filter(|&parts| self.program[parts].kind == Kind::Construct).unwrap_or(value)
    }

    fn specialized(&mut self, inst: InstRef<'m>, ty: Ty) -> Result<Expr> {
        let op = Op(inst.word_at(0) as u16);
        match op {
            Op::CompositeExtract => {
                let whole = self.value(inst.id_at(1))?;
                inst.words_from(2).iter().try_fold(whole, |whole, &index| self.part(self.spelled_out(whole), index))
            }
            Op::CompositeInsert => {
                let (object, whole) = (self.value(inst.id_at(1))?, self.value(inst.id_at(2))?);
                self.rebuilt_with(whole, inst.words_from(3), object)
            }
            Op::VectorShuffle => self.shuffle(ty, inst.id_at(1), inst.id_at(2), inst.words_from(3)),
            _ => {
                let args = self.operands(inst, 1)?;
                Ok(self.program.add(Kind::Op(op), ty, &args))
            }
        }
    }

    fn rebuilt_with(&mut self, whole: Expr, path: &[u32], object: Expr) -> Result<Expr> {
        let Some((&changed, rest)) = path.split_first() else { return Ok(object) };
        let (whole, ty) = (self.spelled_out(whole), self.program[whole].ty);
        let mut parts = Args::new();
        for index in 0..self.program.parts_to_spell(ty)? {
            let part = self.part(whole, index)?;
            parts.push(if index == changed { self.rebuilt_with(part, rest, object)? } else { part });
        }
        Ok(self.program.construct(ty, &parts))
    }

    fn global_variable(&mut self, inst: InstRef<'m>, listed: bool) -> Result<()> {
        let Some(pointee) = self.module.pointee(inst.ty()) else {
            return Err(self.invalid("a variable's type must be a pointer"));
        };
        let ty = self.ty(pointee);
        let block = self.program.as_struct(self.program.innermost(ty));
        let is_buffer = block.is_some_and(|block| self.program[block].decorations.has(Decoration::BufferBlock));
        let class = match inst.enum_at(0) {
            StorageClass::Uniform if is_buffer => StorageClass::StorageBuffer,
            class => class,
        };
        let var = self.variable(inst.id(), ty, Storage::Global(class));
        self.program[var].initializer = inst.id_at(1).present().map(|id| self.value(id)).transpose()?;
        self.values[inst.id()] = Some(self.program.place(var));
        // Inputs and outputs that are not listed belong to other entry points.
        if listed || !matches!(class, StorageClass::Input | StorageClass::Output) {
            self.program.globals.push(var);
        }
        Ok(())
    }
}
