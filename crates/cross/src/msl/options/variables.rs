//! What a host says of the values that enter and leave a stage.

use spirv_kit_grammar::BuiltIn;

use super::numbers::parse;
use crate::error::Result;
use crate::options::choices::choices;
use crate::options::values::{FromOperands, Operands};
use crate::{Error, ErrorKind};

choices! {
    /// The components of a vertex attribute, or of a value between stages.
    pub enum MslVariableFormat {
        #[default]
        Other = "other",
        /// A signed input is declared as unsigned.
        Uint8 = "u8",
        /// A signed input is declared as unsigned.
        Uint16 = "u16",
        Any16 = "any16",
        Any32 = "any32",
    }

    /// What has a value of its own.
    pub enum MslVariableRate {
        #[default]
        PerVertex = "vertex",
        PerPrimitive = "primitive",
        PerPatch = "patch",
    }
}

/// What the neighbouring stage, or a vertex buffer, has at one location.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub struct MslInterfaceVariable {
    /// The location.
    pub location: u32,
    /// Its first component there.
    pub component: u32,
    /// The type of its components.
    pub format: MslVariableFormat,
    /// The built-in that it is, if any.
    pub built_in: Option<BuiltIn>,
    /// How many components it has, or 0 for as many as the shader says. For clip and cull distances, their count.
    pub vector_size: u32,
    /// What has such a value.
    pub rate: MslVariableRate,
}

impl MslInterfaceVariable {
    pub(in crate::msl) fn is_distances(&self) -> bool {
        matches!(self.built_in, Some(BuiltIn::ClipDistance | BuiltIn::CullDistance))
    }

    pub(super) fn check(&self) -> Result<()> {
        if self.vector_size <= 4 || self.is_distances() {
            return Ok(());
        }
        let message =
            format_args!("the vector at location {} cannot have {} components", self.location, self.vector_size);
        Err(Error::new(ErrorKind::Options, message))
    }
}

impl FromOperands for MslInterfaceVariable {
    fn from_operands(operands: &mut Operands<'_>) -> Result<Self> {
        let place = operands.text()?;
        let (location, built_in) = match place.split_once(':') {
            Some((location, built_in)) => (location, Some(parse(built_in)?)),
            None => (place, None),
        };
        Ok(Self {
            location: parse(location)?,
            component: 0,
            built_in,
            format: operands.read()?,
            vector_size: operands.read()?,
            rate: operands.text().map_or(Ok(MslVariableRate::PerVertex), parse)?,
        })
    }
}

/// How many components the colour attachment at a location has.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct MslColorComponents {
    /// The location.
    pub location: u32,
    /// From 1 to 4.
    pub count: u32,
}

impl FromOperands for MslColorComponents {
    fn from_operands(operands: &mut Operands<'_>) -> Result<Self> {
        Ok(Self { location: operands.read()?, count: operands.read()? })
    }
}
