//! The SPIR-V types and constants that Rust types and values stand for.

use spirv_kit_grammar::{Capability, Decoration, Op};

use super::{At, Editor};
use crate::{Id, Section, Type};

/// A Rust type that stands for a SPIR-V type.
///
/// | Rust | SPIR-V |
/// |---|---|
/// | `bool`, `u8` to `i64`, `f32`, `f64` | The scalar, with the capability that its width needs |
/// | `[scalar; 2]` to `[scalar; 4]` | A vector |
/// | An array of two to four float vectors | A matrix of those columns |
/// | Any other array | An array |
pub trait RustValue {
    /// The type, declared if the module lacks it.
    fn declare_type(editor: &mut Editor) -> Id;

    /// The constant with this value, declared if the module lacks it.
    fn declare_constant(&self, editor: &mut Editor) -> Id;
}

/// A [`RustValue`] that is one Boolean or number.
pub trait RustScalar: RustValue {
    /// The bits of the value. Those beyond its width do not count.
    fn bits(&self) -> u64;
}

macro_rules! scalars {
    ($($rust:ty: $declare:ident($($argument:expr),*) $(needs $capability:ident)?, $bits:expr;)*) => {$(
        impl RustValue for $rust {
            fn declare_type(editor: &mut Editor) -> Id {
                $(editor.add_capability(Capability::$capability);)?
                editor.$declare($($argument),*)
            }

            fn declare_constant(&self, editor: &mut Editor) -> Id {
                let ty = Self::declare_type(editor);
                editor.scalar_constant(ty, self.bits())
            }
        }

        impl RustScalar for $rust {
            fn bits(&self) -> u64 {
                $bits(*self).into()
            }
        }
    )*};
}

scalars! {
    bool: bool_type(), u64::from;
    u8: int_type(8, false) needs Int8, u64::from;
    u16: int_type(16, false) needs Int16, u64::from;
    u32: int_type(32, false), u64::from;
    u64: int_type(64, false) needs Int64, u64::from;
    i8: int_type(8, true) needs Int8, i8::cast_unsigned;
    i16: int_type(16, true) needs Int16, i16::cast_unsigned;
    i32: int_type(32, true), i32::cast_unsigned;
    i64: int_type(64, true) needs Int64, i64::cast_unsigned;
    f32: float_type(32), f32::to_bits;
    f64: float_type(64) needs Float64, f64::to_bits;
}

impl<T: RustValue, const N: usize> RustValue for [T; N] {
    fn declare_type(editor: &mut Editor) -> Id {
        let count = const {
            assert!(0 < N && N <= u32::MAX as usize, "SPIR-V has no array of this length");
            N as u32
        };
        let element = T::declare_type(editor);
        let has_floats = matches!(editor.ty(editor.component_type(element)), Type::Float { .. });
        match (editor.ty(element), count) {
            (Type::Bool | Type::Int { .. } | Type::Float { .. }, 2..=4) => editor.vector_type(element, count),
            (Type::Vector { .. }, 2..=4) if has_floats => editor.matrix_type(element, count),
            _ => editor.array_type(element, count),
        }
    }

    fn declare_constant(&self, editor: &mut Editor) -> Id {
        let ty = Self::declare_type(editor);
        let constituents = self.each_ref().map(|element| element.declare_constant(editor));
        editor.composite_constant(ty, &constituents)
    }
}

impl Editor {
    /// The type that a Rust type stands for: `type_for::<[f32; 4]>()` is a vector of four floats.
    pub fn type_for<T: RustValue>(&mut self) -> Id {
        T::declare_type(self)
    }

    /// The constant with a Rust value: `constant_of(1.5_f32)`, or `constant_of([0_u32, 1])`.
    pub fn constant_of(&mut self, value: impl RustValue) -> Id {
        value.declare_constant(self)
    }

    /// A new specialization constant, which the host sets by `spec_id`.
    pub fn spec_constant_of<T: RustScalar>(&mut self, spec_id: u32, default: T) -> Id {
        let ty = T::declare_type(self);
        let globals = At::Section(Section::Globals);
        let constant = match (self.ty(ty), default.bits()) {
            (Type::Bool, 0) => self.add_value(globals, Op::SpecConstantFalse, ty, ()),
            (Type::Bool, _) => self.add_value(globals, Op::SpecConstantTrue, ty, ()),
            (_, bits) => self.add_value(globals, Op::SpecConstant, ty, self.literal_words(ty, bits)),
        };
        self.decorate(constant, Decoration::SpecId, spec_id);
        constant
    }
}
