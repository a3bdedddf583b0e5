//! Flattens uniform buffers into arrays of vectors.

use spirv_kit_grammar::{Op, StorageClass};
use spirv_kit_ir::Id;

use super::shared;
use crate::collections::{HashMap, HashSet};
use crate::error::Result;
use crate::tree::{Address, Args, Base, BinaryOp, Expr, Kind, Length, Number, Program, Storage, Type, Var};

/// Each becomes `uniform vec4 Block[n]`, with the bytes that the buffer had. So do push constants.
pub(crate) enum FlattenUniformBuffers<'o> {
    All,
    /// By their variables.
    Only(&'o [Id]),
}

impl<'o> FlattenUniformBuffers<'o> {
    pub(crate) fn chosen(wants_all: bool, options: &'o crate::CommonOptions) -> Option<Self> {
        let listed = &options.flattened_blocks;
        if wants_all { Some(Self::All) } else { (!listed.is_empty()).then_some(Self::Only(listed)) }
    }
}

shared!(FlattenUniformBuffers<'_>, "flatten uniform buffers", |step, program| flatten(program, step));

fn flatten(program: &mut Program<'_>, choice: &FlattenUniformBuffers<'_>) -> Result<()> {
    let listed: Option<HashSet<Id>> = match choice {
        FlattenUniformBuffers::All => None,
        FlattenUniformBuffers::Only(ids) => Some(ids.iter().copied().collect()),
    };
    let mut arrays = HashMap::<Var, Var>::default();
    for position in 0..program.globals.len() {
        let var = program.globals[position];
        let is_block = matches!(program[var].class(), Some(StorageClass::Uniform | StorageClass::PushConstant));
        if !is_block || listed.as_ref().is_some_and(|listed| !listed.contains(&program[var].id)) {
            continue;
        }
        program.blame(program[var].id);
        let Some(handle) = program.as_struct(program[var].ty) else {
            return Err(program.unsupported("an array of uniform buffers cannot be flattened"));
        };
        let place = program.place(var);
        let mut bases = Vec::new();
        let whole = Address::of(program, place);
        let size = measure(program, &whole, &mut bases)?;
        let base = if bases.iter().all(|&base| base == bases[0]) { bases.first().copied() } else { None };
        let element = program.intern(Number::scalar(base.unwrap_or(Base::Float), 32).with_components(4));
        let ty = program.intern(Type::Array { element, length: Length::Fixed(size.div_ceil(16).max(1)), stride: 0 });
        let array = program.add_variable(ty, Storage::Global(StorageClass::UniformConstant));
        program[array].id = program[handle].id;
        program[array].name = program[handle].name;
        program[array].is_foreign = program[var].is_foreign;
        program.globals[position] = array;
        arrays.insert(var, array);
    }
    program.rewrite(|program, expr| match program.root(expr).and_then(|var| arrays.get(&var)) {
        Some(&array) if matches!(program[expr].kind, Kind::Load) => {
            let address = Address::of(program, program.arg(expr, 0));
            read(program, array, &address)
        }
        _ => Ok(expr),
    })
}

/// The offset at which a place ends. `bases` gets the kind of each number that is looked at.
fn measure(program: &mut Program<'_>, address: &Address, bases: &mut Vec<Base>) -> Result<u32> {
    program.spend(1)?;
    match program[address.ty] {
        Type::Number(number) if number.is_scalar() && number.bits == 32 => {
            bases.push(number.base);
            Ok(address.offset.saturating_add(4))
        }
        ty => {
            let count = program.part_count(address.ty).filter(|&count| count > 0);
            let count = count.ok_or_else(|| {
                program.unsupported("a flattened buffer can hold only 32-bit numbers and arrays of fixed length")
            })?;
            let first = if matches!(ty, Type::Struct(_)) { 0 } else { count - 1 };
            (first..count).try_fold(0, |end: u32, index| {
                let part = address.part(program, index);
                Ok(end.max(measure(program, &part, bases)?))
            })
        }
    }
}

/// The value at an address, from the array of vectors that holds the buffer.
pub(crate) fn read(program: &mut Program<'_>, array: Var, address: &Address) -> Result<Expr> {
    let component = address.offset % 16 / 4;
    let is_aligned = address.steps.iter().all(|step| step.1 % 16 == 0);
    let in_one_vector = |number: &Number| {
        number.is_scalar()
            || !number.is_matrix() && is_aligned && !address.row_major && component + u32::from(number.components) <= 4
    };
    let Some(number) = program.as_number(address.ty).filter(in_one_vector) else {
        let mut parts = Args::new();
        for index in 0..program.parts_to_spell(address.ty)? {
            let part = address.part(program, index);
            parts.push(read(program, array, &part)?);
        }
        return Ok(program.construct(address.ty, &parts));
    };
    let unit = if is_aligned { 16 } else { 4 };
    let mut index = program.int((address.offset / unit) as i32);
    for &(step, stride) in &address.steps {
        index = multiply_add(program, step, stride / unit, index);
    }
    let array = program.place(array);
    let place = if is_aligned {
        let vector = program.element(array, index);
        program.swizzle(vector, (0..number.components).map(|next| component as u8 + next))
    } else {
        let four = program.int(4);
        let vector = program.binary(BinaryOp::Div, index, four);
        let component = program.add(Kind::Op(Op::SMod), program[four].ty, &[index, four]);
        let vector = program.element(array, vector);
        program.element(vector, component)
    };
    let value = program.load(place);
    Ok(program.bit_cast(value, number))
}

/// `index * factor + rest`, as an `int`.
pub(crate) fn multiply_add(program: &mut Program<'_>, index: Expr, factor: u32, rest: Expr) -> Expr {
    let index = program.convert(index, Number::INT);
    let rest = program.convert(rest, Number::INT);
    let product = match program.as_literal(index) {
        Some(index) => program.literal(Number::INT, index * u64::from(factor)),
        None if factor == 1 => index,
        None => {
            let factor = program.int(factor as i32);
            program.binary(BinaryOp::Mul, index, factor)
        }
    };
    match (program.as_literal(product), program.as_literal(rest)) {
        (Some(product), Some(rest)) => program.literal(Number::INT, product + rest),
        (Some(0), _) => rest,
        (_, Some(0)) => product,
        _ => program.binary(BinaryOp::Add, product, rest),
    }
}
