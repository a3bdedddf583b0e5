//! Buffers whose layout no WGSL type has. Such a buffer is an array of words, and each access computes its offset.

use spirv_kit_grammar::StorageClass;

use crate::error::Result;
use crate::transform::flatten_buffers::{self, multiply_add};
use crate::tree::{Address, Base, BinaryOp, Expr, Length, Number, Program, Ty, Type, Var};

const WORD: u32 = 4;
/// A uniform buffer's array cannot have a shorter stride, so it holds vectors of four words.
const VECTOR: u32 = 16;

/// The array that stands for a buffer, and the least size of its binding.
pub(super) fn array_type(program: &mut Program<'_>, buffer: Var, has_atomics: bool) -> Result<(Ty, u32)> {
    let place = program.place(buffer);
    let whole = Address::of(program, place);
    let size = end_of(program, &whole)?.max(WORD);
    if program[buffer].class() == Some(StorageClass::StorageBuffer) {
        let element = if has_atomics { super::atomic_type(program, Base::Uint) } else { program.intern(Number::UINT) };
        let ty = program.intern(Type::Array { element, length: Length::Runtime, stride: WORD });
        return Ok((ty, size.div_ceil(WORD).saturating_mul(WORD)));
    }
    let element = program.intern(Number::UINT.with_components(4));
    let count = size.div_ceil(VECTOR);
    let ty = program.intern(Type::Array { element, length: Length::Fixed(count), stride: VECTOR });
    Ok((ty, count.saturating_mul(VECTOR)))
}

/// The offset at which a place ends. An array without a length counts as one element.
fn end_of(program: &mut Program<'_>, address: &Address) -> Result<u32> {
    program.spend(1)?;
    let count = program.part_count(address.ty).unwrap_or(1);
    let parts = match program[address.ty] {
        Type::Number(number) if number.is_scalar() => {
            return Ok(address.offset.saturating_add((number.bits / 8).into()));
        }
        Type::Struct(_) => 0..count,
        Type::Array { length: Length::Runtime, .. }
            if program.root(address.base).and_then(|var| program[var].class()) != Some(StorageClass::StorageBuffer) =>
        {
            return Err(program.unsupported("in WGSL only a storage buffer can have an array without a length"));
        }
        Type::Number(_) | Type::Array { .. } => count - 1..count,
        _ => return Ok(address.offset.saturating_add(8)),
    };
    parts.into_iter().try_fold(address.offset, |end, index| {
        let part = address.part(program, index);
        Ok(end.max(end_of(program, &part)?))
    })
}

/// The word of a storage buffer that holds a scalar.
pub(super) fn word(program: &mut Program<'_>, array: Var, address: &Address) -> Expr {
    let mut index = program.int((address.offset / WORD) as i32);
    for &(step, stride) in &address.steps {
        index = multiply_add(program, step, stride / WORD, index);
    }
    let array = program.place(array);
    program.element(array, index)
}

/// Reads a scalar, or from a uniform buffer any number of 32 bits.
pub(super) fn load(program: &mut Program<'_>, array: Var, address: &Address, number: Number) -> Result<Expr> {
    if number.bits != 32 {
        if (number.base, number.bits) != (Base::Float, 16) || address.steps.iter().any(|step| step.1 % WORD != 0) {
            return Err(too_narrow(program, number));
        }
        let around =
            Address { ty: program.intern(Number::UINT), offset: address.offset / WORD * WORD, ..address.clone() };
        let word = load(program, array, &around, Number::UINT)?;
        let pair = program.bit_cast(word, number.with_components(2));
        return Ok(program.part(pair, address.offset % WORD / 2));
    }
    if program[array].class() != Some(StorageClass::StorageBuffer) {
        return flatten_buffers::read(program, array, address);
    }
    let place = word(program, array, address);
    Ok(super::load_cell(program, place, number))
}

pub(super) fn store(program: &mut Program<'_>, array: Var, address: &Address, value: Expr) -> Result<()> {
    let number = program.number_of(value);
    if number.bits != 32 {
        return Err(too_narrow(program, number));
    }
    let place = word(program, array, address);
    super::store_cell(program, place, value);
    Ok(())
}

fn too_narrow(program: &Program<'_>, number: Number) -> crate::Error {
    program.unsupported(match (number.base, number.bits) {
        (Base::Float, 16) => {
            "no type in WGSL has the buffer's layout, and this 16-bit float is only half of a word".into()
        }
        (Base::Int | Base::Uint, bits) => format!("WGSL has no {bits}-bit integers"),
        (_, bits) => format!("WGSL has no {bits}-bit floats of this kind"),
    })
}

/// How many elements the array at `address` has, if the whole buffer has `words`.
pub(super) fn length(program: &mut Program<'_>, words: Expr, address: &Address) -> Expr {
    let [width, offset, stride] =
        [WORD, address.offset, address.stride(program).max(1)].map(|bytes| program.uint(bytes));
    let all_bytes = program.binary(BinaryOp::Mul, words, width);
    let own_bytes = program.binary(BinaryOp::Sub, all_bytes, offset);
    program.binary(BinaryOp::Div, own_bytes, stride)
}
