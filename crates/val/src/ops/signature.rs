//! Signatures: rows that give the types of an instruction's result and operands, and how they are checked.
//!
//! One row serves many opcodes, and also the `OpSpecConstantOp` that applies one of them, so this file finds operands
//! by [`Slot`] and not by name.

use std::fmt;

use spirv_kit_grammar::{Capability, InstInfo, Op, OperandInfo, OperandKind};
use spirv_kit_ir::{Id, InstRef, view};

use super::want::{Origin, RESULT, Slot, Tie, Want, Wrapper};
use super::{cooperative, scope};
use crate::context::{Context, Form, Stages, Ty};
use crate::families::effective_opcode;
use crate::report::{Check, one_of};

rules! {
    /// Each instruction gives a result of certain types only. The message says which; convert the result afterwards
    /// if you need another.
    RESULT_TYPE;
    /// Each operand of an instruction has certain types only, often in step with the result or another operand.
    /// SPIR-V converts nothing by itself: insert a conversion, or use the instruction for that type.
    OPERAND_TYPE;
    /// Some operands must be known when the pipeline is built. Pass a constant or a specialization constant.
    OPERAND_CONSTANT;
    /// Payloads, callable data and hit attributes are passed as the variable itself, in its own storage class.
    OPERAND_VARIABLE;
    /// Some instructions work only in certain stages. Move the instruction, or the call that leads to it, out of the
    /// entry points of other stages.
    INSTRUCTION_STAGE;
    /// Some types of operand need a capability beyond that of the instruction. Declare it with `OpCapability`.
    OPERAND_CAPABILITY;
}

/// What some instructions take and give.
pub(super) struct Row {
    pub(super) opcodes: &'static [u32],
    pub(super) result: Want,
    /// Operands that are absent, and those past the end of this list, are not checked.
    pub(super) operands: &'static [Want],
    /// The stages that may reach it, if not all.
    pub(super) stages: Option<Stages>,
    /// What no row can say. It runs once the rest holds.
    pub(super) then: Option<fn(&Context, InstRef) -> Check>,
}

/// Declares `ROWS`, each as `Opcode | Opcode => result, [operands], in stages, then function;`.
macro_rules! signatures {
    (
        $set:ident:
        $($($op:ident)|+ => $result:expr, [$($operand:expr),*] $(, in $stages:expr)? $(, then $then:expr)?;)*
    ) => {
        pub(in crate::ops) const ROWS: &[$crate::ops::signature::Row] = &[$(
            $crate::ops::signature::Row {
                opcodes: &[$($set::$op.0 as u32),+],
                result: $result,
                operands: &[$($operand),*],
                stages: signatures!(@optional $($stages)?),
                then: signatures!(@optional $($then)?),
            }
        ),*];
    };
    (@optional) => { None };
    (@optional $value:expr) => { Some($value) };
}

/// Finds the row of an opcode below `LIMIT` in one step.
pub(super) struct Table<const LIMIT: usize> {
    families: &'static [&'static [Row]],
    /// By opcode.
    places: [Option<Place>; LIMIT],
}

/// Where a row is in a [`Table`]. It is small, since the core table has thousands.
#[derive(Clone, Copy)]
struct Place {
    family: u8,
    row: u8,
}

impl<const LIMIT: usize> Table<LIMIT> {
    pub(super) const fn new(families: &'static [&'static [Row]]) -> Self {
        let mut places = [None; LIMIT];
        // Iterators cannot run when compiling, hence the `while` loops.
        let mut family = 0;
        while family < families.len() {
            let mut row = 0;
            while row < families[family].len() {
                let mut opcodes = families[family][row].opcodes;
                while let [opcode, rest @ ..] = opcodes {
                    assert!(places[*opcode as usize].is_none(), "an opcode has two rows");
                    places[*opcode as usize] = Some(Place { family: family as u8, row: row as u8 });
                    opcodes = rest;
                }
                row += 1;
            }
            family += 1;
        }
        Self { families, places }
    }

    /// Checks an instruction against the row of this opcode, if there is one.
    #[inline]
    pub(super) fn check(&self, cx: &Context, inst: InstRef, opcode: u32) -> Check {
        match self.places.get(opcode as usize) {
            Some(&Some(Place { family, row })) => self.families[usize::from(family)][usize::from(row)].check(cx, inst),
            _ => Ok(()),
        }
    }
}

impl Row {
    fn check(&self, cx: &Context, inst: InstRef) -> Check {
        let call = Call::new(cx, inst);
        call.require(RESULT, call.result, &self.result)?;
        for (position, (want, &id)) in self.operands.iter().zip(call.arguments).enumerate() {
            call.operand(Slot::at(position), id, want)?;
        }
        if let Some(stages) = self.stages {
            cx.limit_stages(inst, stages, &INSTRUCTION_STAGE);
        }
        self.then.map_or(Ok(()), |then| then(cx, inst))
    }
}

/// The position of the first operand after those that say which operation is meant.
#[inline]
pub(super) fn first_argument(inst: InstRef) -> usize {
    match inst.op() {
        Op::ExtInst | Op::ExtInstWithForwardRefsKHR => view::ExtInst::ARGUMENTS,
        Op::SpecConstantOp => view::SpecConstantOp::OPERANDS,
        _ => 0,
    }
}

/// The operands that slots count.
#[inline]
pub(super) fn arguments(inst: InstRef<'_>) -> &[Id] {
    inst.ids_from(first_argument(inst))
}

/// The type in a slot; [`Ty::NONE`] for an operand that is absent.
#[inline]
pub(super) fn argument<'c>(cx: &'c Context, inst: InstRef, slot: Slot) -> &'c Ty {
    match slot {
        Slot::Result => cx.result_type(inst),
        Slot::Operand(position) => {
            arguments(inst).get(usize::from(position)).map_or(&Ty::NONE, |&id| cx.value_type(id))
        }
    }
}

/// Checks the type of one slot, as a row would.
pub(super) fn expect(cx: &Context, inst: InstRef, slot: Slot, want: Want) -> Check {
    let call = Call::new(cx, inst);
    match slot {
        Slot::Result => call.require(slot, call.result, &want),
        Slot::Operand(_) => call.operand_at(slot).map_or(Ok(()), |id| call.operand(slot, id, &want)),
    }
}

/// Checks the type of a value that has no fixed slot.
pub(super) fn expect_value(cx: &Context, inst: InstRef, id: Id, what: &str, want: Want) -> Check {
    ensure!(
        cx,
        inst,
        want.accepts(cx, cx.value_type(id)),
        OPERAND_TYPE,
        "{what} must be {want}, but {} has type {}",
        cx.show(id),
        cx.show_type_of(id)
    );
    Ok(())
}

/// Checks that the module has a capability that `subject` needs.
pub(super) fn needs(cx: &Context, inst: InstRef, capability: Capability, subject: &str) -> Check {
    ensure!(
        cx,
        inst,
        cx.has(capability),
        OPERAND_CAPABILITY,
        "{} needs the capability {capability} for {subject}",
        name_of(inst)
    );
    Ok(())
}

/// The name of an instruction, extended or not.
pub(super) fn name_of(inst: InstRef) -> impl fmt::Display {
    fmt::from_fn(move |formatter| match inst.ext_inst().and_then(|(set, number)| set.inst(number)) {
        Some(info) => formatter.write_str(info.name()),
        None => write!(formatter, "{}", effective_opcode(inst)),
    })
}

/// The specification's name for a slot.
pub(super) fn slot_name(inst: InstRef, slot: Slot) -> impl fmt::Display {
    fmt::from_fn(move |formatter| {
        let Slot::Operand(position) = slot else { return formatter.write_str("the result") };
        let info = inst.ext_inst().map_or_else(|| effective_opcode(inst).info(), |(set, number)| set.inst(number));
        let all = info.map_or(&[][..], InstInfo::operands).iter();
        let mut named = all.filter(|operand| !is!(operand.kind, OperandKind::{IdResultType | IdResult}));
        match named.nth(position.into()).map(OperandInfo::name) {
            // The grammar leaves some operands unnamed, and names a list by its first few members.
            Some(name) if !name.is_empty() && !name.contains(',') => write!(formatter, "'{name}'"),
            _ => write!(formatter, "operand {}", position + 1),
        }
    })
}

/// Whether two types have as many components, as far as is known before specialization.
#[inline]
pub(super) fn same_component_count(cx: &Context, first: &Ty, second: &Ty) -> bool {
    if first.form == Form::CooperativeMatrix || second.form == Form::CooperativeMatrix {
        return cooperative::same_shape(cx, first, second);
    }
    first.component_count == second.component_count
        || (first.is_vector() && second.is_vector() && first.component_count.min(second.component_count) == 0)
}

/// Whether two different types may be the same after specialization.
fn may_become_equal(cx: &Context, first: &Ty, second: &Ty) -> bool {
    is!(first.op, Op::{TypeCooperativeMatrixKHR | TypeVectorIdEXT})
        && (first.op, first.component_type) == (second.op, second.component_type)
        && same_component_count(cx, first, second)
}

/// An instruction with its slots at hand.
struct Call<'c> {
    cx: &'c Context<'c>,
    inst: InstRef<'c>,
    result: &'c Ty,
    arguments: &'c [Id],
}

impl<'c> Call<'c> {
    #[inline]
    fn new(cx: &'c Context<'c>, inst: InstRef<'c>) -> Self {
        Self { cx, inst, result: cx.result_type(inst), arguments: arguments(inst) }
    }

    #[inline]
    fn operand_at(&self, slot: Slot) -> Option<Id> {
        match slot {
            Slot::Result => None,
            Slot::Operand(position) => self.arguments.get(usize::from(position)).copied(),
        }
    }

    #[inline]
    fn type_at(&self, slot: Slot) -> &'c Ty {
        match slot {
            Slot::Result => self.result,
            Slot::Operand(_) => self.operand_at(slot).map_or(&Ty::NONE, |id| self.cx.value_type(id)),
        }
    }

    #[inline(always)]
    fn operand(&self, slot: Slot, id: Id, want: &Want) -> Check {
        self.require(slot, self.cx.value_type(id), want)?;
        if matches!(want.origin, Origin::Anywhere) { Ok(()) } else { self.origin(slot, id, want.origin) }
    }

    #[inline(always)]
    fn require(&self, slot: Slot, ty: &Ty, want: &Want) -> Check {
        let Some(inner) = want.described(self.cx, ty) else { return self.refuse(slot, ty, want, None) };
        for tie in want.ties {
            let Some((tie, other)) = tie else { break };
            // An untyped pointer has no pointee to compare, and suits any.
            if !self.is_tied(inner, tie, self.type_at(other)) && (inner.exists() || !ty.is_pointer()) {
                return self.refuse(slot, ty, want, Some((tie, other)));
            }
        }
        Ok(())
    }

    #[inline(always)]
    fn is_tied(&self, ty: &Ty, tie: Tie, other: &Ty) -> bool {
        match tie {
            Tie::Type => ty.id == other.id || may_become_equal(self.cx, ty, other),
            Tie::Scalar => ty.id == other.component_type,
            Tie::Element => ty.id == other.element,
            Tie::SameScalar => ty.component_type == other.component_type,
            Tie::ComponentCount => same_component_count(self.cx, ty, other),
            Tie::Width => ty.width == other.width,
        }
    }

    fn origin(&self, slot: Slot, id: Id, origin: Origin) -> Check {
        let Self { cx, inst, .. } = *self;
        let op = name_of(inst);
        let name = slot_name(inst, slot);
        match origin {
            Origin::Anywhere => {}
            Origin::ExecutionScope => scope::execution_scope(cx, inst, id)?,
            Origin::Constant => {
                ensure!(
                    cx,
                    inst,
                    cx.is_constant(id),
                    OPERAND_CONSTANT,
                    "{name} of {op} must be a constant, but {} comes from {}",
                    cx.show(id),
                    cx.op_of(id)
                );
            }
            Origin::Variable(classes) => {
                let is_in_class = cx.value_type(id).storage.is_some_and(|class| classes.contains(&class));
                ensure!(
                    cx,
                    inst,
                    cx.op_of(id) == Op::Variable && is_in_class,
                    OPERAND_VARIABLE,
                    "{name} of {op} must be a variable in {}, which {} is not",
                    one_of(classes),
                    cx.show(id)
                );
            }
        }
        Ok(())
    }

    /// Reports a type that is not as wanted, or that fails this tie.
    #[cold]
    #[inline(never)]
    fn refuse(&self, slot: Slot, ty: &Ty, want: &Want, tie: Option<(Tie, Slot)>) -> Check {
        let Self { cx, inst, .. } = *self;
        let demand = fmt::from_fn(|formatter| {
            let Some((tie, other)) = tie else { return write!(formatter, "be {want}") };
            if want.wrapper != Wrapper::None {
                formatter.write_str("point to values that ")?;
            }
            let relation = match tie {
                Tie::Type => "have the type of",
                Tie::Scalar => "have the component type of",
                Tie::Element => "have the type that is inside",
                Tie::SameScalar => "have the same component type as",
                Tie::ComponentCount if ty.form == Form::CooperativeMatrix => "have the same shape as",
                Tie::ComponentCount => "have as many components as",
                Tie::Width => "have the same component width as",
            };
            write!(formatter, "{relation} {} ({})", slot_name(inst, other), cx.show(self.type_at(other).id))
        });
        let op = name_of(inst);
        let name = slot_name(inst, slot);
        match self.operand_at(slot) {
            Some(id) => fail!(
                cx,
                inst,
                OPERAND_TYPE,
                "{name} of {op} must {demand}, but {} has type {}",
                cx.show(id),
                cx.show_type_of(id)
            ),
            None => fail!(cx, inst, RESULT_TYPE, "{name} of {op} must {demand}, but has type {}", cx.show(ty.id)),
        }
    }
}
