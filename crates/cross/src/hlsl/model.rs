//! Shader models, and what each can say.

use std::fmt;

use crate::error::Result;
use crate::gate::{self, Gate, Language, Version};
use crate::options::values::{FromOperands, Operands};
use crate::tree::{Base, Number, Program, Ty, Type, Usage};
use crate::{Error, ErrorKind};

/// A version of HLSL. FXC compiles those up to 5.1, and DXC the later ones.
///
/// It converts from and to the number that `--shader-model` takes, such as 51 for 5.1.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[non_exhaustive]
pub enum ShaderModel {
    /// Direct3D 9.
    #[default]
    V3_0 = 30,
    /// Direct3D 10, with integers and geometry shaders.
    V4_0 = 40,
    /// Direct3D 10.1, with arrays of cube maps and shading at samples.
    V4_1 = 41,
    /// Direct3D 11, with unordered access and doubles.
    V5_0 = 50,
    /// Direct3D 12, with register spaces and indexed arrays of resources.
    V5_1 = 51,
    /// Wave operations and 64-bit integers.
    V6_0 = 60,
    /// View indices and barycentric coordinates.
    V6_1 = 61,
    /// True 16-bit types.
    V6_2 = 62,
    /// Ray-tracing libraries.
    V6_3 = 63,
    /// Shading rates.
    V6_4 = 64,
    /// Mesh shaders and ray queries.
    V6_5 = 65,
    /// Atomic operations on 64 bits.
    V6_6 = 66,
    /// Comparisons of depth at any level, and multisampled storage images.
    V6_7 = 67,
    /// The first vertex and instance of a draw, and comparisons of depth with a bias or gradients.
    V6_8 = 68,
    /// Long vectors.
    V6_9 = 69,
}

impl ShaderModel {
    /// Every model, from the lowest.
    pub const ALL: &[Self] = {
        use ShaderModel::*;
        &[V3_0, V4_0, V4_1, V5_0, V5_1, V6_0, V6_1, V6_2, V6_3, V6_4, V6_5, V6_6, V6_7, V6_8, V6_9]
    };
}

impl From<ShaderModel> for u32 {
    fn from(model: ShaderModel) -> Self {
        model as u32
    }
}

impl TryFrom<u32> for ShaderModel {
    type Error = Error;

    fn try_from(number: u32) -> Result<Self> {
        Self::ALL.iter().copied().find(|&model| u32::from(model) == number).ok_or_else(|| {
            let message = format_args!("{number} is not a shader model: those are 30, 40, 41, 50, 51 and 60 to 69");
            Error::new(ErrorKind::Options, message)
        })
    }
}

impl FromOperands for ShaderModel {
    fn from_operands(operands: &mut Operands<'_>) -> Result<Self> {
        operands.read::<u32>()?.try_into()
    }
}

/// As `5.1`.
impl fmt::Display for ShaderModel {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let number = u32::from(*self);
        write!(formatter, "{}.{}", number / 10, number % 10)
    }
}

impl From<ShaderModel> for Version {
    fn from(model: ShaderModel) -> Self {
        Self { language: Language::Hlsl, number: model.into() }
    }
}

/// The model that is being written for.
pub(super) struct Target {
    pub(super) model: ShaderModel,
    /// Whether the caller chose the model, and so accepts the nearest form of what it cannot say for any shader.
    pub(super) is_chosen: bool,
    pub(super) native_16_bits: bool,
}

impl Target {
    pub(super) fn has(&self, model: ShaderModel) -> bool {
        self.model >= model
    }

    /// Whether this is Direct3D 9's language.
    pub(super) fn is_legacy(&self) -> bool {
        !self.has(ShaderModel::V4_0)
    }

    pub(super) fn is_for_fxc(&self) -> bool {
        !self.has(ShaderModel::V6_0)
    }

    /// Refuses `what` below `model`.
    pub(super) fn need(&self, program: &Program<'_>, model: ShaderModel, what: &'static str) -> Result<()> {
        let feature = gate::feature(what, gate::core(model.into()), gate::NEVER);
        Gate::new(self.model.into()).need(program, &feature)
    }

    /// Keeps model 3.0 from being picked for what it can say only nearly.
    pub(super) fn need_exactly(&self, program: &Program<'_>, what: &'static str) -> Result<()> {
        if self.is_chosen { Ok(()) } else { self.need(program, ShaderModel::V4_0, what) }
    }

    /// Whether HLSL holds a number in more bits than it has.
    pub(super) fn widens(&self, number: Number) -> bool {
        number.bits == 8 || number.bits == 16 && !self.native_16_bits
    }

    /// Refuses the types that the model lacks, at an instruction that has one.
    pub(super) fn admit_types(&self, program: &mut Program<'_>, usage: &Usage) -> Result<()> {
        for &ty in &usage.types {
            if program.as_number(ty).is_some_and(|number| number.base == Base::Uint) && usage.is_value_type(ty) {
                self.need_exactly(program, "unsigned integers")?;
            }
            if self.admit(program, ty).is_err() {
                program.blame_type(ty);
                return self.admit(program, ty);
            }
        }
        Ok(())
    }

    fn admit(&self, program: &Program<'_>, ty: Ty) -> Result<()> {
        let missing = match program[ty] {
            Type::Number(Number { base, .. }) if base.is_encoded() => {
                format!("floats of the encoding {base:?}")
            }
            Type::Number(Number { base: Base::Float, bits: 64, .. }) => {
                return self.need(program, ShaderModel::V5_0, "64-bit floats");
            }
            Type::Number(Number { bits: 64, .. }) => return self.need(program, ShaderModel::V6_0, "64-bit integers"),
            Type::Number(Number { bits: 8 | 16, .. }) => {
                return self.need(program, ShaderModel::V4_0, "numbers of under 32 bits");
            }
            Type::Pointer(_) => "pointers".into(),
            Type::CooperativeMatrix { .. } => "cooperative matrices".into(),
            Type::Unknown(id) => format!("type for {}", program.module.op_of(id)),
            _ => return Ok(()),
        };
        Err(program.unsupported(format_args!("HLSL has no {missing}")))
    }
}
