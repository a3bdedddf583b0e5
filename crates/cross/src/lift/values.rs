//! The instructions of a block.

use spirv_kit_grammar::{Decoration, Effects, ExtInstSet, GlslOp, Op};
use spirv_kit_ir::{Id, InstRef, view};

use super::{Lifter, Meaning, operators};
use crate::error::Result;
use crate::tree::{Args, Expr, Flags, Kind, Stmt, Storage, Text, Ty, Type};

impl<'m> Lifter<'m> {
    /// What `id` stands for: a value, or for a pointer the place.
    #[inline]
    pub(super) fn operand(&self, id: Id) -> Result<Expr> {
        self.known_value(id).ok_or_else(|| self.undefined(id))
    }

    #[cold]
    fn undefined(&self, id: Id) -> crate::Error {
        match self.module.def(id) {
            Some(def) if def.function().is_none() => {
                self.program.unsupported(format_args!("{} has no translation", def.op())).at(Some(def))
            }
            _ => self.invalid(format_args!("{id} is not defined before it is used")),
        }
    }

    /// The same, with a physical pointer as a value.
    #[inline]
    pub(super) fn value(&mut self, id: Id) -> Result<Expr> {
        let expr = self.operand(id)?;
        if self.program.is_place(expr) { self.pointer_as_value(id, expr) } else { Ok(expr) }
    }

    fn pointer_as_value(&mut self, id: Id, expr: Expr) -> Result<Expr> {
        if !self.is_address(self.module.type_of(id)) {
            return Ok(expr);
        }
        if matches!(self.program[expr].kind, Kind::Deref) {
            return Ok(self.program.arg(expr, 0));
        }
        let ty = self.ty(self.module.type_of(id));
        Ok(self.program.add(Kind::AddressOf, ty, &[expr]))
    }

    pub(super) fn all_values(&mut self, ids: &[Id]) -> Result<Args> {
        let mut values = Args::with_capacity(ids.len());
        for &id in ids {
            values.push(self.value(id)?);
        }
        Ok(values)
    }

    /// The operands from `first` on, as [`Kind::Op`] has them.
    pub(super) fn operands(&mut self, inst: InstRef<'m>, first: usize) -> Result<Args> {
        let takes_addresses = matches!(
            inst.op(),
            Op::Bitcast | Op::ConvertPtrToU | Op::Select | Op::PtrEqual | Op::PtrNotEqual | Op::PtrDiff
        );
        let mut args = Args::new();
        for (&word, kind) in inst.operands().iter().zip(inst.operand_kinds()).skip(first) {
            if !kind.is_id() {
                args.push(self.program.uint(word));
                continue;
            }
            let id = Id(word);
            args.push(match self.known_value(id) {
                None => self.non_value(id)?,
                Some(_) if takes_addresses => self.value(id)?,
                Some(expr) if matches!(self.program.type_of(expr), Type::Pointer(_)) => self.place(id)?,
                Some(expr) => expr,
            });
        }
        Ok(args)
    }

    /// What [`operands`](Self::operands) would give for a binary operator on numbers, without its search.
    fn operands_of_operator(&self, inst: InstRef<'m>) -> Option<[Expr; 2]> {
        operators::binary_operator(inst.op())?;
        let &[left, right] = Id::slice(inst.operands()) else { return None };
        let number = |id| self.known_value(id).filter(|&value| matches!(self.program.type_of(value), Type::Number(_)));
        Some([number(left)?, number(right)?])
    }

    /// The text of an `OpString`, which is read only once.
    fn string(&mut self, id: Id) -> Option<Text> {
        if let Meaning::String(text) = self.meanings[id] {
            return Some(text);
        }
        let bytes = self.module.def_as::<view::String>(id)?.string;
        let text = self.program.texts.intern(&String::from_utf8_lossy(bytes));
        self.meanings[id] = Meaning::String(text);
        Some(text)
    }

    fn non_value(&mut self, id: Id) -> Result<Expr> {
        if let Some(text) = self.string(id) {
            return Ok(self.program.add(Kind::String(text), Ty::default(), &[]));
        }
        match self.module.def(id) {
            Some(def) if def.op().is_type() => {
                let ty = self.ty(id);
                Ok(self.program.add(Kind::Zero, ty, &[]))
            }
            _ => self.operand(id),
        }
    }

    pub(super) fn instruction(&mut self, inst: InstRef<'m>) -> Result<()> {
        self.program.origin = Some(inst.handle());
        let ty = self.ty(inst.ty());
        let first_new = self.program.expr_count();
        let result = match inst.op() {
            Op::Line if self.line_directives => {
                let view::Line { file, line, .. } = inst.fields();
                let file = self.string(file).unwrap_or_default();
                self.program.emit(Stmt::Line { line, file });
                return Ok(());
            }
            Op::Label | Op::Nop | Op::Line | Op::NoLine | Op::SelectionMerge | Op::LoopMerge => return Ok(()),
            Op::LifetimeStart | Op::LifetimeStop | Op::AssumeTrueKHR => return Ok(()),
            Op::Store => return self.store(inst.fields()),
            Op::CopyMemory => return self.copy_memory(inst.fields()),
            Op::Variable | Op::UntypedVariableKHR => self.local_variable(inst)?,
            Op::Undef => self.program.zero(ty),
            Op::Phi => self.phi_place(inst).map(|place| self.program.load(place))?,
            Op::Load => self.load(inst.fields())?,
            Op::AccessChain | Op::InBoundsAccessChain => {
                let view::AnyAccessChain { base, indexes, .. } = inst.fields();
                let base = self.place(base)?;
                self.access_chain(base, indexes)?
            }
            Op::PtrAccessChain | Op::InBoundsPtrAccessChain => {
                let view::AnyPtrAccessChain { base, element, indexes, .. } = inst.fields();
                let base = self.neighbour(base, element)?;
                self.access_chain(base, indexes)?
            }
            Op::UntypedAccessChainKHR | Op::UntypedInBoundsAccessChainKHR => match self.untyped_chain(inst.fields())? {
                Some(place) => place,
                None => return Ok(()),
            },
            Op::BufferPointerEXT => match self.buffer_pointer(inst.fields())? {
                Some(place) => place,
                None => return Ok(()),
            },
            Op::UntypedArrayLengthKHR => self.untyped_array_length(inst.fields(), ty)?,
            Op::UntypedImageTexelPointerEXT => self.untyped_texel_pointer(inst.fields())?,
            Op::CopyObject => self.copy(inst.id(), inst.fields::<view::CopyObject>().operand)?,
            Op::ExpectKHR => self.copy(inst.id(), inst.fields::<view::ExpectKHR>().value)?,
            Op::CopyLogical => {
                let original = self.value(inst.fields::<view::CopyLogical>().operand)?;
                self.program.copy_as(original, ty)?
            }
            Op::CompositeExtract => {
                let view::CompositeExtract { composite, indexes, .. } = inst.fields();
                let whole = self.value(composite)?;
                self.part_at(whole, indexes)?
            }
            Op::VectorExtractDynamic => {
                let view::VectorExtractDynamic { vector, index, .. } = inst.fields();
                let vector = self.value(vector)?;
                let index = self.value(index)?;
                self.element(vector, index)?
            }
            Op::CompositeInsert => self.insert(inst.fields(), ty)?,
            Op::VectorInsertDynamic => self.insert_component(inst.fields(), ty)?,
            Op::VectorShuffle => {
                let view::VectorShuffle { vector_1, vector_2, components, .. } = inst.fields();
                self.shuffle(ty, vector_1, vector_2, components)?
            }
            Op::CompositeConstruct => {
                let parts = self.all_values(inst.fields::<view::CompositeConstruct>().constituents)?;
                let built = match self.copied_array(ty, &parts) {
                    Some(original) => self.program.copy_as(original, ty)?,
                    None => self.construct(ty, &parts)?,
                };
                self.named_if_constant(inst.id(), built)
            }
            Op::CompositeConstructReplicateEXT => {
                let built = self.replicate(ty, inst.fields::<view::CompositeConstructReplicateEXT>().value)?;
                self.named_if_constant(inst.id(), built)
            }
            Op::FunctionCall => self.call(inst.fields(), ty)?,
            Op::Select if self.is_logical_pointer(inst.ty()) => {
                let view::Select { condition, object_1, object_2, .. } = inst.fields();
                let condition = self.value(condition)?;
                let if_true = self.place(object_1)?;
                let if_false = self.place(object_2)?;
                self.select_place(condition, if_true, if_false)?
            }
            Op::ExtInst | Op::ExtInstWithForwardRefsKHR => {
                let (kind, effects) = match inst.ext_inst() {
                    Some((ExtInstSet::Glsl, number)) => (Kind::Glsl(GlslOp(number)), inst.effects()),
                    Some((set @ ExtInstSet::DebugPrintf, number)) => (Kind::Ext(set, number), Effects::ALL),
                    Some((set, _)) if set.is_non_semantic() || inst.is_debug_info() => return Ok(()),
                    Some((set, number)) => (Kind::Ext(set, number), inst.effects()),
                    None => return Err(self.program.unsupported("the extended instruction set is not known")),
                };
                let args = self.operands(inst, view::ExtInst::ARGUMENTS)?;
                self.operation(kind, ty, &args, effects)
            }
            op @ (Op::FConvert | Op::ConvertSToF | Op::ConvertUToF | Op::CooperativeMatrixConvertUseEXT) => {
                let args = self.operands(inst, 0)?;
                let converted = self.operation(Kind::Op(op), ty, &args, op.effects());
                if self.annotations.of(inst.id()).has(Decoration::SaturatedToLargestFloat8NormalConversionEXT) {
                    self.program.saturating.push(converted);
                }
                converted
            }
            op if let Some([left, right]) = self.operands_of_operator(inst) => {
                self.operation(Kind::Op(op), ty, &[left, right], op.effects())
            }
            Op::Bitcast if let Some(cast) = self.cast_of_sign(inst.fields(), ty) => cast,
            op => {
                let mut args = self.operands(inst, 0)?;
                if self.untyped.is_some()
                    && let Some(atomic) = inst.view::<view::Atomic<'m>>()
                    && self.is_untyped(atomic.pointer)
                {
                    args[0] = self.atomic_cell(atomic, args[0])?;
                }
                self.operation(Kind::Op(op), ty, &args, op.effects())
            }
        };
        // An older expression has had its statement, and a constant needs none.
        if result.index() >= first_new && !self.program.is_constant(result) {
            self.annotate(inst, result, first_new);
            self.program.anchor(result);
        }
        self.define(inst.id(), result);
        Ok(())
    }

    /// Gives a result the decorations and the name of its instruction, for which the expressions from `first_new` on
    /// were made.
    fn annotate(&mut self, inst: InstRef<'m>, result: Expr, first_new: usize) {
        let program = &mut self.program;
        let flags = self.annotations.flags(inst.id());
        program[result].flags.insert(flags);
        let computes = matches!(program[result].kind, Kind::Binary(_) | Kind::Unary(_) | Kind::Convert | Kind::Glsl(_));
        if computes && flags.contains(Flags::RELAXED) {
            // So are the conversions that an operator came with.
            for step in (first_new..program.expr_count()).map(Expr::new) {
                if !program.is_constant(step) {
                    program[step].flags.insert(Flags::RELAXED);
                }
            }
        }
        let wants_name =
            !program.source_names[inst.id()].is_empty() || self.names_all_values && program[result].ty != Ty::default();
        if wants_name && !matches!(inst.op(), Op::Phi | Op::Load) {
            program[result].flags.insert(Flags::NAMED);
        }
    }

    /// An instruction as operators, or else as what the target has yet to translate.
    pub(super) fn operation(&mut self, kind: Kind, ty: Ty, args: &[Expr], effects: Effects) -> Expr {
        let kind = if self.relaxes_nan_checks { operators::ignoring_nan(kind) } else { kind };
        let expr = self.program.add_with(kind, ty, args, effects);
        let result = operators::lower(&mut self.program, expr, self.integers);
        if matches!(self.program[expr].kind, Kind::Op(_) | Kind::Glsl(_) | Kind::Ext(..)) {
            self.program.instructions.push(expr);
        }
        result
    }

    /// A cast of bits that changes at most the sign. Some compilers put one beside nearly every instruction.
    fn cast_of_sign(&mut self, cast: view::Bitcast<'m>, ty: Ty) -> Option<Expr> {
        let value = self.known_value(cast.operand).filter(|&value| !self.program.is_place(value))?;
        let from = self.program.as_number(self.program[value].ty)?;
        let to = self.program.as_number(ty)?;
        from.converts_exactly_to(to).then(|| self.program.convert(value, to))
    }

    /// A copy is its original, which takes over the mark that it may differ between invocations.
    fn copy(&mut self, copy: Id, original: Id) -> Result<Expr> {
        let original = self.operand(original)?;
        if self.annotations.flags(copy).contains(Flags::NON_UNIFORM) && !self.program.is_constant(original) {
            self.program[original].flags.insert(Flags::NON_UNIFORM);
        }
        Ok(original)
    }

    pub(super) fn phi_place(&mut self, phi: InstRef<'m>) -> Result<Expr> {
        if let Some(&place) = self.phis.get(&phi.id()) {
            return Ok(place);
        }
        let ty = self.ty(phi.ty());
        if self.program.is_opaque(ty) || self.is_logical_pointer(phi.ty()) {
            return Err(self
                .program
                .unsupported("a handle or logical pointer cannot be kept in a variable")
                .at(Some(phi)));
        }
        let var = self.variable(phi.id(), ty, Storage::Temporary);
        let place = self.program.place(var);
        self.phis.insert(phi.id(), place);
        Ok(place)
    }
}
