//! The instructions of a block.

use spirv_kit_grammar::{Effects, ExtInstSet, GlslOp, Op};
use spirv_kit_ir::{Id, InstRef};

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
    pub(super) fn value(&mut self, id: Id) -> Result<Expr> {
        let expr = self.operand(id)?;
        if !self.program.is_place(expr) || !self.is_address(self.module.type_of(id)) {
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
            let id = Id(word);
            args.push(match kind.is_id().then(|| self.known_value(id)) {
                None => self.program.uint(word),
                Some(Some(expr)) if takes_addresses || !matches!(self.program.type_of(expr), Type::Pointer(_)) => {
                    if takes_addresses {
                        self.value(id)?
                    } else {
                        expr
                    }
                }
                Some(Some(_)) => self.place(id)?,
                Some(None) => self.non_value(id)?,
            });
        }
        Ok(args)
    }

    /// The text of an `OpString`, which is read only once.
    fn string(&mut self, id: Id) -> Option<Text> {
        if let Meaning::String(text) = self.meanings[id] {
            return Some(text);
        }
        let def = self.module.def(id).filter(|def| def.op() == Op::String)?;
        let text = self.program.texts.intern(&String::from_utf8_lossy(def.string_at(0)));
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
        self.program.spend(0)?;
        let (op, ty, first_new) = (inst.op(), self.ty(inst.ty()), self.program.expr_count());
        let [a, b] = inst.ids();
        let result = match op {
            Op::Line if self.line_directives => {
                let file = self.string(a).unwrap_or_default();
                self.program.emit(Stmt::Line { line: b.0, file });
                return Ok(());
            }
            Op::Label | Op::Nop | Op::Line | Op::NoLine | Op::SelectionMerge | Op::LoopMerge => return Ok(()),
            Op::LifetimeStart | Op::LifetimeStop | Op::AssumeTrueKHR => return Ok(()),
            Op::Store | Op::CopyMemory => {
                let place = self.place(a)?;
                self.note_access(place, inst.enum_at(2));
                if op == Op::Store && self.program.is_opaque(self.program[place].ty) {
                    return self.keep_handle(place, b);
                }
                let value = if op == Op::Store {
                    self.value(b)?
                } else {
                    self.place(b).map(|source| self.program.load(source))?
                };
                let value = self.program.copy_as(value, self.program[place].ty)?;
                self.program.store(place, value);
                return Ok(());
            }
            Op::Variable => self.local_variable(inst)?,
            Op::Undef => self.program.zero(ty),
            Op::Phi => self.phi_place(inst).map(|place| self.program.load(place))?,
            Op::Load => self.load(inst)?,
            Op::AccessChain | Op::InBoundsAccessChain => {
                self.place(a).and_then(|base| self.access_chain(base, inst.ids_from(1)))?
            }
            Op::PtrAccessChain | Op::InBoundsPtrAccessChain => {
                self.neighbour(a, b).and_then(|base| self.access_chain(base, inst.ids_from(2)))?
            }
            Op::CopyObject | Op::ExpectKHR => self.copy(inst)?,
            Op::CopyLogical => self.value(a).and_then(|value| self.program.copy_as(value, ty))?,
            Op::CompositeExtract => {
                let whole = self.value(a)?;
                inst.words_from(1).iter().try_fold(whole, |whole, &index| self.part(whole, index))?
            }
            Op::VectorExtractDynamic => {
                let (vector, index) = (self.value(a)?, self.value(b)?);
                self.element(vector, index)?
            }
            Op::CompositeInsert => {
                let (whole, object) = self.insert(inst, ty)?;
                let part = inst.words_from(2).iter().try_fold(whole, |whole, &index| self.part(whole, index))?;
                self.program.store(part, object);
                self.program.load(whole)
            }
            Op::VectorInsertDynamic => {
                let (whole, vector, component) = (self.program.temporary(ty), self.value(a)?, self.value(b)?);
                self.program.store(whole, vector);
                let part = self.access_chain(whole, &[inst.id_at(2)])?;
                self.program.store(part, component);
                self.program.load(whole)
            }
            Op::VectorShuffle => self.shuffle(ty, a, b, inst.words_from(2))?,
            Op::CompositeConstruct => {
                let parts = self.all_values(inst.ids_from(0))?;
                let built = self.copied_array(ty, &parts).map_or_else(|| self.construct(ty, &parts), Ok)?;
                self.named_if_constant(inst.id(), built)
            }
            Op::CompositeConstructReplicateEXT => {
                self.replicate(ty, a).map(|built| self.named_if_constant(inst.id(), built))?
            }
            Op::FunctionCall => self.call(inst, ty)?,
            Op::Select if self.module.pointee(inst.ty()).is_some() && !self.is_address(inst.ty()) => {
                let (condition, left, right) = (self.value(a)?, self.place(b)?, self.place(inst.id_at(2))?);
                self.select_place(condition, left, right)?
            }
            Op::ExtInst | Op::ExtInstWithForwardRefsKHR => {
                let kind = match inst.ext_inst() {
                    Some((ExtInstSet::Glsl, number)) => Kind::Glsl(GlslOp(number)),
                    Some((set, number)) if set == ExtInstSet::DebugPrintf => Kind::Ext(set, number),
                    Some((set, _)) if set.is_non_semantic() || inst.is_debug_info() => return Ok(()),
                    Some((set, number)) => Kind::Ext(set, number),
                    None => return Err(self.program.unsupported("the extended instruction set is not known")),
                };
                let effects =
                    if matches!(kind, Kind::Ext(ExtInstSet::DebugPrintf, _)) { Effects::ALL } else { inst.effects() };
                self.operands(inst, 2).map(|args| self.operation(kind, ty, &args, effects))?
            }
            _ => self.operands(inst, 0).map(|args| self.operation(Kind::Op(op), ty, &args, op.effects()))?,
        };
        if result.index() >= first_new && !self.program.is_constant(result) {
            let flags = self.annotations.flags(inst.id());
            self.program[result].flags.insert(flags);
            if flags.intersects(Flags::RELAXED)
                && matches!(self.program[result].kind, Kind::Binary(_) | Kind::Unary(_) | Kind::Convert | Kind::Glsl(_))
            {
                // So are the conversions that an operator came with.
                (first_new..self.program.expr_count()).map(Expr::new).for_each(|step| {
                    if !self.program.is_constant(step) {
                        self.program[step].flags.insert(Flags::RELAXED)
                    }
                });
            }
            if !self.program.source_names[inst.id()].is_empty() && !matches!(op, Op::Phi | Op::Load) {
                self.program[result].flags.insert(Flags::NAMED);
            }
            self.program.anchor(result);
        }
        self.define(inst.id(), result);
        Ok(())
    }

    /// An instruction as operators, or else as what the target has yet to translate.
    pub(super) fn operation(&mut self, kind: Kind, ty: Ty, args: &[Expr], effects: Effects) -> Expr {
        let expr = self.program.add_with(kind, ty, args, effects);
        let result = operators::lower(&mut self.program, expr, self.integers);
        if self.program[expr].kind == kind {
            self.program.instructions.push(expr);
        }
        result
    }

    /// A copy is its original, which takes over the mark that it may differ between invocations.
    fn copy(&mut self, inst: InstRef<'m>) -> Result<Expr> {
        let original = self.operand(inst.id_at(0))?;
        if self.annotations.flags(inst.id()).intersects(Flags::NON_UNIFORM) && !self.program.is_constant(original) {
            self.program[original].flags.insert(Flags::NON_UNIFORM);
        }
        Ok(original)
    }

    pub(super) fn phi_place(&mut self, phi: InstRef<'m>) -> Result<Expr> {
        if let Some(&place) = self.phis.get(&phi.id()) {
            return Ok(place);
        }
        let ty = self.ty(phi.ty());
        if self.program.is_opaque(ty) || self.module.pointee(phi.ty()).is_some() && !self.is_address(phi.ty()) {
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
