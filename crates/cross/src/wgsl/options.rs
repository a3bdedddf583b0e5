//! What a host chooses.

use crate::CommonOptions;
use crate::error::Result;
use crate::options::table::{on, options, takes};
use crate::options::values::{FromOperands, Operands};

options! {
    /// How to write WGSL.
    pub struct WgslOptions {
        /// The options that every target has.
        common: CommonOptions;
        /// What is added to the binding of a combined image sampler to give that of its sampler. The default is 500.
        sampler_binding_offset: u32 = 500 => [takes("wgsl-sampler-binding-offset", &["N"])];
        /// The place of the uniform buffer that holds the push constants. The default is binding 999 of group 0.
        push_constant_binding: WgslPlace = WgslPlace { group: 0, binding: 999 } => [
            takes("wgsl-push-constant-binding", &["GROUP", "BINDING"]),
        ];
        /// Declares the push constants as immediate data, and not as a uniform buffer. They can then hold no array.
        immediate_push_constants: bool => [on("wgsl-immediate-push-constants")];
        /// Fixes the specialization constant with this `SpecId`, which is then no `override`. The value is a number,
        /// `true` or `false`. Of two for one constant, the later counts.
        constants: Vec<WgslConstant> => [takes("wgsl-constant", &["ID", "VALUE"])];
        /// Drops a point size other than 1 and makes the point coordinate `(0.5, 0.5)`, and does not refuse them.
        /// WebGPU's points are one pixel wide.
        point_size_compat: bool => [on("wgsl-point-size-compat")];
    }
}

/// A binding in a bind group.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct WgslPlace {
    /// The number in `@group`, which is a descriptor set's.
    pub group: u32,
    /// The number in `@binding`.
    pub binding: u32,
}

impl FromOperands for WgslPlace {
    fn from_operands(operands: &mut Operands<'_>) -> Result<Self> {
        Ok(Self { group: operands.read()?, binding: operands.read()? })
    }
}

/// The value of a specialization constant.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct WgslConstant {
    /// The constant's `SpecId`.
    pub id: u32,
    /// A number, `true` or `false`, which is read as the constant's type.
    pub value: String,
}

impl FromOperands for WgslConstant {
    fn from_operands(operands: &mut Operands<'_>) -> Result<Self> {
        Ok(Self { id: operands.read()?, value: operands.read()? })
    }
}
