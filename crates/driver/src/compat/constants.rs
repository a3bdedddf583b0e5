//! Reading and changing constants.

use spirv_kit_grammar::{BuiltIn, Decoration, ExecutionMode, Op};
use spirv_kit_ir::{Editor, Id, InstRef, Module, Section, Type, view, view_family};

use super::{Compiler, bad_argument};
use crate::Result;

/// The most columns, and components in each, that a [`Constant`] holds by value.
pub(super) const SIDE: usize = 4;

/// An instruction has room for no more.
const MOST_CONSTITUENTS: u32 = u16::MAX as u32 - 3;

/// A constant that the host can set.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub struct SpecializationConstant {
    /// Its result id.
    pub id: Id,
    /// The number by which the host sets it.
    pub spec_id: u32,
}

/// A constant, with its specialization constants at their defaults.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub struct Constant {
    /// Its type.
    pub ty: Id,
    /// The literals of a scalar, a vector or a matrix, by column and then row. All others are zero.
    pub bits: [[u64; SIDE]; SIDE],
    /// The constituents of any other composite. A null one has none.
    pub constituents: Vec<Id>,
}

view_family! {
    struct Number<'m> { value: &'m [u32] }
    view::Constant | view::SpecConstant => { value },
}

view_family! {
    struct Composite<'m> { constituents: &'m [Id] }
    view::ConstantComposite | view::SpecConstantComposite => { constituents },
}

view_family! {
    struct Replicated<'m> { value: Id }
    view::ConstantCompositeReplicateEXT | view::SpecConstantCompositeReplicateEXT => { value },
}

pub(super) fn is_specialization(op: Op) -> bool {
    matches!(
        op,
        Op::SpecConstant
            | Op::SpecConstantTrue
            | Op::SpecConstantFalse
            | Op::SpecConstantComposite
            | Op::SpecConstantCompositeReplicateEXT
    )
}

/// The bits of a scalar. Those of a computed or undefined one are zero.
fn scalar_bits(module: &Module, id: Id) -> u64 {
    match module.def_as::<Number<'_>>(id) {
        Some(number) => number.value.iter().take(2).rev().fold(0, |bits, &word| bits << 32 | u64::from(word)),
        None => matches!(module.op_of(id), Op::ConstantTrue | Op::SpecConstantTrue).into(),
    }
}

pub(super) fn constituent(module: &Module, composite: Id, index: usize) -> Option<Id> {
    let def = module.def(composite)?;
    let listed = || def.view::<Composite<'_>>()?.constituents.get(index).copied();
    let is_within = (index as u32) < module.element_count(def.ty()).unwrap_or(0);
    def.view::<Replicated<'_>>().filter(|_| is_within).map(|replicated| replicated.value).or_else(listed)
}

impl Compiler {
    /// The constants that have a `SpecId`, in the module's order.
    pub fn specialization_constants(&self) -> impl Iterator<Item = SpecializationConstant> {
        let constants = self.module().section(Section::Globals).filter(|inst| is_specialization(inst.op()));
        constants.filter_map(|inst| {
            Some(SpecializationConstant {
                id: inst.id(),
                spec_id: self.decoration(inst.id().into(), Decoration::SpecId)?,
            })
        })
    }

    /// The constant that is the built-in `WorkgroupSize`.
    pub fn workgroup_size_built_in(&self) -> Option<Id> {
        let composites = self.module().views::<Composite<'_>>(Section::Globals).map(|composite| composite.inst.id());
        composites
            .filter(|&id| self.decoration(id.into(), Decoration::BuiltIn) == Some(BuiltIn::WorkgroupSize.0))
            .last()
    }

    /// The sides of the workgroup that are specialization constants. One that is computed from others has `spec_id` 0.
    pub fn workgroup_size_constants(&self) -> [Option<SpecializationConstant>; 3] {
        let module = self.module();
        let built_in = self.workgroup_size_built_in();
        let by_mode = self.execution_mode_parameters(ExecutionMode::LocalSizeId).unwrap_or_default();
        std::array::from_fn(|axis| {
            let id = match built_in {
                Some(built_in) => constituent(module, built_in, axis)?,
                None => Id(*by_mode.get(axis)?),
            };
            let spec_id = self.decoration(id.into(), Decoration::SpecId).unwrap_or(0);
            module.constant(id).is_none().then_some(SpecializationConstant { id, spec_id })
        })
    }

    /// Describes a constant.
    ///
    /// # Errors
    /// If `id` is not a constant that states its value. `OpSpecConstantOp` does not.
    pub fn constant(&self, id: Id) -> Result<Constant> {
        let module = self.module();
        let def = self.constant_def(id)?;
        let mut constant = Constant { ty: def.ty(), ..Constant::default() };
        let column = |vector: Id| -> [u64; SIDE] {
            std::array::from_fn(|row| constituent(module, vector, row).map_or(0, |part| scalar_bits(module, part)))
        };
        match module.ty(def.ty()) {
            Type::Bool | Type::Int { .. } | Type::Float { .. } => constant.bits[0][0] = scalar_bits(module, id),
            Type::Vector { count, .. } if count as usize <= SIDE => constant.bits[0] = column(id),
            // All its components are the same.
            Type::CooperativeMatrix { .. } => {
                let value = def.id_operands().next();
                constant.bits[0][0] = value.map_or(0, |(_, value)| scalar_bits(module, value));
            }
            Type::Matrix { .. } => {
                constant.bits =
                    std::array::from_fn(|index| constituent(module, id, index).map(column).unwrap_or_default());
            }
            _ => {
                let listed = def.view::<Composite<'_>>().map(|composite| composite.constituents);
                let repeated = def.view::<Replicated<'_>>().map(|replicated| replicated.value);
                constant.constituents = listed.map_or_else(|| Vec::from_iter(repeated), <[Id]>::to_vec);
            }
        }
        Ok(constant)
    }

    /// One of the [`Constant::bits`].
    ///
    /// # Errors
    /// As for [`constant`](Self::constant), and if the column or the row is over 3.
    pub fn constant_component(&self, id: Id, column: u32, row: u32) -> Result<u64> {
        let bits = self.constant(id)?.bits;
        let found = bits.get(column as usize).and_then(|components| components.get(row as usize));
        found.copied().ok_or_else(|| bad_argument(format_args!("no constant has a column {column} with a row {row}")))
    }

    /// Changes a component of a scalar, a vector or a matrix. For a specialization constant that is its default.
    ///
    /// # Errors
    /// If `id` is not such a constant, or has no such component.
    pub fn set_constant_component(&mut self, id: Id, column: u32, row: u32, bits: u64) -> Result<()> {
        let ty = self.flat_type(self.constant_def(id)?.ty())?;
        let is_numeric = ty.width != 0 && ty.base_id == ty.id && ty.vector_size.max(ty.columns) <= MOST_CONSTITUENTS;
        let is_plain = !matches!(self.module().op_of(ty.id), Op::TypeVectorIdEXT | Op::TypeCooperativeMatrixKHR);
        if !is_numeric || !is_plain || column >= ty.columns || row >= ty.vector_size {
            return Err(bad_argument(format_args!("the constant {id} has no column {column} with a row {row}")));
        }
        self.driver.edit(|editor| match editor.ty(ty.id) {
            Type::Matrix { column: vector_type, .. } => {
                let mut columns = constituents(editor, id);
                let mut components = constituents(editor, columns[column as usize]);
                if set_component(editor, &mut components[row as usize], bits) {
                    let op = composite_op(editor, &components);
                    columns[column as usize] = editor.intern(op, vector_type, &components);
                    rewrite_composite(editor, id, &columns);
                }
            }
            Type::Vector { .. } => {
                let mut components = constituents(editor, id);
                if set_component(editor, &mut components[row as usize], bits) {
                    rewrite_composite(editor, id, &components);
                }
            }
            _ => rewrite_scalar(editor, id, bits),
        });
        self.facts.defaults.take();
        Ok(())
    }

    /// In SPIR-V the built-in overrides the execution mode, so it has to follow a change of that.
    pub(super) fn resize_workgroup_built_in(&mut self, sides: [u32; 3]) -> Result<()> {
        let Some(built_in) = self.workgroup_size_built_in() else { return Ok(()) };
        for (axis, specialized) in self.workgroup_size_constants().into_iter().enumerate() {
            if specialized.is_none() {
                self.set_constant_component(built_in, 0, axis as u32, sides[axis].into())?;
            }
        }
        Ok(())
    }

    fn constant_def(&self, id: Id) -> Result<InstRef<'_>> {
        let module = self.module();
        let def = module.def(id).filter(|def| is_specialization(def.op()) || module.constant(id).is_some());
        def.ok_or_else(|| bad_argument(format_args!("{id} is not a constant that states its value")))
    }
}

/// All the constituents of a vector or a matrix, of which a null or undefined one has only nulls.
fn constituents(editor: &mut Editor, composite: Id) -> Vec<Id> {
    let ty = editor.type_of(composite);
    let element = editor.element_type(ty, 0).unwrap_or_default();
    let count = editor.element_count(ty).unwrap_or(0) as usize;
    let part = |index| constituent(editor, composite, index).unwrap_or_else(|| editor.null_constant(element));
    (0..count).map(part).collect()
}

/// Other constants share a plain component, so it is replaced, and then this says `true`.
fn set_component(editor: &mut Editor, component: &mut Id, bits: u64) -> bool {
    if is_specialization(editor.op_of(*component)) {
        rewrite_scalar(editor, *component, bits);
        return false;
    }
    let ty = editor.type_of(*component);
    *component =
        if editor.ty(ty) == Type::Bool { editor.bool_constant(bits != 0) } else { editor.scalar_constant(ty, bits) };
    true
}

fn composite_op(module: &Module, constituents: &[Id]) -> Op {
    let is_fixed = |&id: &Id| module.constant(id).is_some() || module.op_of(id) == Op::Undef;
    if constituents.iter().all(is_fixed) { Op::ConstantComposite } else { Op::SpecConstantComposite }
}

fn rewrite_composite(editor: &mut Editor, id: Id, constituents: &[Id]) {
    let Some(def) = editor.def(id) else { return };
    let op = if is_specialization(def.op()) { Op::SpecConstantComposite } else { Op::ConstantComposite };
    editor.rewrite(def.handle(), op, constituents);
}

fn rewrite_scalar(editor: &mut Editor, id: Id, bits: u64) {
    let Some(def) = editor.def(id) else { return };
    let inst = def.handle();
    let [number, yes, no] = if is_specialization(def.op()) {
        [Op::SpecConstant, Op::SpecConstantTrue, Op::SpecConstantFalse]
    } else {
        [Op::Constant, Op::ConstantTrue, Op::ConstantFalse]
    };
    if editor.ty(def.ty()) == Type::Bool {
        editor.rewrite(inst, if bits == 0 { no } else { yes }, ());
    } else {
        let words = editor.literal_words(def.ty(), bits);
        editor.rewrite(inst, number, words);
    }
}
