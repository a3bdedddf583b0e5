//! Constants and global variables.

use spirv_kit_grammar::{BuiltIn, Decoration, Effects, ExecutionMode, Op, StorageClass, Version};
use spirv_kit_ir::{Id, InstRef, Section, view};

use super::{Lifter, Meaning};
use crate::ErrorKind;
use crate::error::Result;
use crate::tree::{Args, Expr, Kind, Number, Storage, Ty};

impl<'m> Lifter<'m> {
    /// A library has no `interface`, and owns all variables.
    pub(super) fn globals(&mut self, interface: Option<&[Id]>) -> Result<()> {
        interface.into_iter().flatten().for_each(|&id| self.meanings[id] = Meaning::Listed);
        for inst in self.module.section(Section::Globals) {
            self.program.origin = Some(inst.handle());
            match inst.op() {
                Op::TypeForwardPointer => {}
                op if op.is_type() => self.declare_type(inst)?,
                Op::Variable | Op::UntypedVariableKHR => {
                    let is_listed = interface.is_none() || matches!(self.meanings[inst.id()], Meaning::Listed);
                    self.global_variable(inst, is_listed)?;
                }
                _ => match self.constant(inst) {
                    Ok(Some(value)) => self.define(inst.id(), value),
                    Err(error) if error.kind() != ErrorKind::Unsupported => return Err(error),
                    // What cannot be lifted is reported if it is used.
                    _ => {}
                },
            }
        }
        if self.program.entry.workgroup_size.is_none() {
            self.program.entry.workgroup_size = self.declared_workgroup_size()?;
        }
        Ok(())
    }

    /// A module that was not validated may use what its entry point does not list.
    pub(super) fn adopt_used_globals(&mut self) {
        let program = &mut self.program;
        if program.globals.iter().any(|&var| program[var].is_foreign) {
            let named = program.named_variables();
            program.variables.iter_mut().zip(named).for_each(|(variable, is_named)| variable.is_foreign &= !is_named);
        }
    }

    fn declared_workgroup_size(&mut self) -> Result<Option<[Expr; 3]>> {
        for position in 0..self.program.entry.modes.len() {
            match self.program.entry.modes[position] {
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

    fn constant(&mut self, inst: InstRef<'m>) -> Result<Option<Expr>> {
        let id = inst.id();
        let op = inst.op();
        let ty = self.ty(inst.ty());
        let scalar = self.program.as_number(ty).filter(|number| number.is_scalar());
        if let Some((&bits, number)) = self.fixed.get(&id).zip(scalar) {
            return Ok(Some(self.fixed_constant(id, number, bits)));
        }
        let value = match (op, scalar) {
            (Op::ConstantTrue | Op::SpecConstantTrue, _) => self.program.bool(true),
            (Op::ConstantFalse | Op::SpecConstantFalse, _) => self.program.bool(false),
            (Op::Constant | Op::SpecConstant, Some(number)) => {
                let bits = inst.operands().iter().take(2).rev().fold(0, |bits, &word| bits << 32 | u64::from(word));
                self.program.literal(number, bits)
            }
            (Op::ConstantNull | Op::Undef, _) => return Ok(Some(self.program.zero(ty))),
            (Op::ConstantComposite | Op::SpecConstantComposite, _) => {
                let parts = self.all_values(Id::slice(inst.operands()))?;
                if let &[x, y, z] = &parts[..]
                    && self.annotations.of(id).built_in() == Some(BuiltIn::WorkgroupSize)
                {
                    self.program.entry.workgroup_size = Some([x, y, z]);
                    return self.construct(ty, &parts).map(Some);
                }
                self.construct(ty, &parts)?
            }
            (Op::ConstantCompositeReplicateEXT | Op::SpecConstantCompositeReplicateEXT, _) => {
                self.replicate(ty, inst.fields::<view::Unary>().operand)?
            }
            (Op::SpecConstantOp, _) => self.specialized(inst.fields(), ty)?,
            _ => return Ok(None),
        };
        let is_plain = matches!(op, Op::Constant | Op::ConstantTrue | Op::ConstantFalse | Op::ConstantComposite);
        if is_plain && !self.program.is_aggregate(ty) {
            return Ok(Some(value));
        }
        Ok(Some(self.named_constant(id, ty, value)))
    }

    /// A specialization constant that is no longer open keeps its name, if it has one.
    fn fixed_constant(&mut self, id: Id, number: Number, bits: u64) -> Expr {
        let literal = self.program.literal(number, bits);
        if self.program.source_names[id].is_empty() {
            return literal;
        }
        let named = self.named_constant(id, self.program[literal].ty, literal);
        if let Some(var) = self.program.as_variable(named) {
            self.program[var].decorations.remove(Decoration::SpecId);
        }
        named
    }

    /// Reads a new named constant.
    pub(super) fn named_constant(&mut self, id: Id, ty: Ty, value: Expr) -> Expr {
        let var = self.variable(id, ty, Storage::Constant);
        self.program[var].decorations.remove(Decoration::BuiltIn);
        self.program[var].initializer = Some(value);
        self.program.globals.push(var);
        self.program.read(var)
    }

    fn specialized(&mut self, constant: view::SpecConstantOp<'m>, ty: Ty) -> Result<Expr> {
        match (constant.opcode, constant.operands) {
            (Op::CompositeExtract, &[composite, ref indexes @ ..]) => {
                let whole = self.value(Id(composite))?;
                indexes.iter().try_fold(whole, |whole, &index| self.part(self.program.spelled_out(whole), index))
            }
            (Op::CompositeInsert, &[object, composite, ref indexes @ ..]) => {
                let object = self.value(Id(object))?;
                let whole = self.value(Id(composite))?;
                self.rebuilt_with(whole, indexes, object)
            }
            (Op::VectorShuffle, &[first, second, ref components @ ..]) => {
                self.shuffle(ty, Id(first), Id(second), components)
            }
            (op, _) => {
                let args = self.operands(constant.inst, view::SpecConstantOp::OPERANDS)?;
                Ok(self.operation(Kind::Op(op), ty, &args, Effects::PURE))
            }
        }
    }

    fn rebuilt_with(&mut self, whole: Expr, path: &[u32], object: Expr) -> Result<Expr> {
        let Some((&changed, rest)) = path.split_first() else { return Ok(object) };
        let ty = self.program[whole].ty;
        let whole = self.program.spelled_out(whole);
        let mut parts = Args::new();
        for index in 0..self.program.parts_to_spell(ty)? {
            let part = self.part(whole, index)?;
            parts.push(if index == changed { self.rebuilt_with(part, rest, object)? } else { part });
        }
        self.construct(ty, &parts)
    }

    fn global_variable(&mut self, inst: InstRef<'m>, is_listed: bool) -> Result<()> {
        let view::AnyVariable { storage_class, initializer, .. } = inst.fields();
        let Some(pointee) = self.held_type(inst) else {
            // What is made of an untyped variable without a type depends on each use.
            let is_untyped = inst.op() == Op::UntypedVariableKHR;
            return if is_untyped { Ok(()) } else { Err(self.invalid("a variable's type must be a pointer")) };
        };
        // Targets go through the members of each variable, to lay it out or take it apart.
        self.program.spend(self.members_within(pointee) as usize)?;
        let ty = self.ty(pointee);
        let block = self.program.as_struct(self.program.innermost(ty));
        let is_buffer = block.is_some_and(|block| self.program[block].decorations.has(Decoration::BufferBlock));
        let class = match storage_class {
            StorageClass::Uniform if is_buffer => StorageClass::StorageBuffer,
            class => class,
        };
        let var = self.variable(inst.id(), ty, Storage::Global(class));
        self.program[var].initializer = initializer.map(|id| self.value(id)).transpose()?;
        if self.zeroes_variables && class == StorageClass::Private && initializer.is_none() && self.has_zero(ty) {
            self.program[var].initializer = Some(self.program.zero(ty));
        }
        // From SPIR-V 1.4 on, an entry point lists its resources too.
        self.program[var].is_foreign = !is_listed && self.module.version() >= Version::V1_4;
        let place = self.program.place(var);
        self.define(inst.id(), place);
        // Inputs and outputs that are not listed belong to other entry points.
        if is_listed || !matches!(class, StorageClass::Input | StorageClass::Output) {
            self.program.globals.push(var);
        }
        Ok(())
    }
}
