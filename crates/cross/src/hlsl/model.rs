//! Shader models, and what each can say.

use std::fmt;

use crate::error::Result;
use crate::gate::{Language, Version};
use crate::tree::{Base, Number, Program, Ty, Type, Usage};
use crate::{Error, ErrorKind, HlslOptions};

/// A shader model, as `51` for 5.1.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Model(pub(super) u32);

impl fmt::Display for Model {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "shader model {}.{}", self.0 / 10, self.0 % 10)
    }
}

impl From<Model> for Version {
    fn from(model: Model) -> Self {
        Self { language: Language::Hlsl, number: model.0 }
    }
}

pub(super) struct Target {
    pub(super) model: Model,
    pub(super) native_16_bits: bool,
    /// What was written for model 3.0 although only a later one has it.
    pub(super) excesses: Vec<(&'static str, Model)>,
}

impl Target {
    pub(super) fn new(options: &HlslOptions) -> Result<Self> {
        let model = Model(options.shader_model);
        if !matches!(model.0, 30 | 40 | 41 | 50 | 51 | 60..=69) {
            let message = format_args!("{} is not a shader model: those are 30, 40, 41, 50, 51 and 60 to 69", model.0);
            return Err(Error::new(ErrorKind::Options, message));
        }
        if options.enable_16bit_types && model.0 < 62 {
            return Err(
                Error::new(ErrorKind::Options, format_args!("{model} has no 16-bit types")).needs(Model(62).into())
            );
        }
        Ok(Self { model, native_16_bits: options.enable_16bit_types, excesses: Vec::new() })
    }

    pub(super) fn has(&self, model: u32) -> bool {
        self.model.0 >= model
    }

    /// Whether this is Direct3D 9's language.
    pub(super) fn is_legacy(&self) -> bool {
        !self.has(40)
    }

    /// Refuses `what` below `model`.
    pub(super) fn need(&self, program: &Program<'_>, model: u32, what: &str) -> Result<()> {
        if self.has(model) {
            return Ok(());
        }
        Err(program.unsupported(format_args!("{} has no {what}", self.model)).needs(Model(model).into()))
    }

    /// The same, except that model 3.0 gets a warning. It is the default, so hosts that compile for a later profile
    /// often leave it set. It is not for what Direct3D 9 reads in another sense, as it does `double`.
    pub(super) fn want(&mut self, program: &Program<'_>, model: u32, what: &'static str) -> Result<()> {
        if !self.is_legacy() || self.has(model) {
            return self.need(program, model, what);
        }
        if !self.excesses.contains(&(what, Model(model))) {
            self.excesses.push((what, Model(model)));
        }
        Ok(())
    }

    /// The model that the text needs.
    pub(super) fn needed(&self) -> Model {
        self.excesses.iter().map(|excess| excess.1).fold(self.model, Model::max)
    }

    /// Whether HLSL holds a number in more bits than it has.
    pub(super) fn widens(&self, number: Number) -> bool {
        number.bits == 8 || number.bits == 16 && !self.native_16_bits
    }

    /// Refuses the types that the model lacks, at an instruction that has one.
    pub(super) fn admit_types(&self, program: &mut Program<'_>, usage: &Usage) -> Result<()> {
        for &ty in &usage.types {
            if self.admit(program, ty).is_err() {
                program.blame_type(ty);
                return self.admit(program, ty);
            }
        }
        Ok(())
    }

    fn admit(&self, program: &Program<'_>, ty: Ty) -> Result<()> {
        let missing = match program[ty] {
            Type::Number(Number { base: Base::Encoded(encoding), .. }) => {
                format!("floats of the encoding {encoding:?}")
            }
            Type::Number(Number { base: Base::Float, bits: 64, .. }) => return self.need(program, 50, "64-bit floats"),
            Type::Number(Number { bits: 64, .. }) => return self.need(program, 60, "64-bit integers"),
            Type::Pointer(_) => "pointers".into(),
            Type::CooperativeMatrix { .. } => "cooperative matrices".into(),
            Type::Unknown(id) => format!("type for {}", program.module.op_of(id)),
            _ => return Ok(()),
        };
        Err(program.unsupported(format_args!("HLSL has no {missing}")))
    }
}
