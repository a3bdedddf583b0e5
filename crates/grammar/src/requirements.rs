//! What enables an instruction or enumerant: capabilities, extensions and versions.

use std::fmt;

use crate::generated::{EXTENSION_NAMES, REQUIRED_CAPABILITIES, REQUIRED_EXTENSIONS};
use crate::span::Span;
use crate::{Capability, OperandKind, Version, lookup};

/// What a module needs in order to use an instruction or enumerant.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Requirements {
    pub(crate) capabilities: Span,
    pub(crate) extensions: Span,
    pub(crate) first_version: Option<Version>,
    pub(crate) last_version: Option<Version>,
}

impl Requirements {
    /// Any one of these enables it. For a capability, these are the ones that it implies.
    #[inline]
    pub fn capabilities(&self) -> &'static [Capability] {
        self.capabilities.of(&REQUIRED_CAPABILITIES)
    }

    /// Any one of these brings it to a version that lacks it.
    #[inline]
    pub fn extensions(&self) -> &'static [Extension] {
        self.extensions.of(&REQUIRED_EXTENSIONS)
    }

    /// The first version that has it; `None` if only an extension does.
    #[inline]
    pub fn first_version(&self) -> Option<Version> {
        self.first_version
    }

    /// The last version that has it, if it was removed.
    #[inline]
    pub fn last_version(&self) -> Option<Version> {
        self.last_version
    }

    /// Whether every module of every version may use it.
    #[inline]
    pub fn is_empty(&self) -> bool {
        self.capabilities.len() == 0
            && self.extensions.len() == 0
            && self.first_version == Some(Version::V1_0)
            && self.last_version.is_none()
    }
}

impl Capability {
    /// How many capabilities the grammar knows.
    pub const COUNT: usize = OperandKind::Capability.enumerants().len();

    /// A number in `0..COUNT` that rises with the value, for bit sets. It changes between grammar releases.
    #[inline]
    pub fn index(self) -> Option<usize> {
        OperandKind::Capability.position_of(self.0)
    }

    /// The inverse of [`index`](Self::index).
    #[inline]
    pub fn from_index(index: usize) -> Option<Self> {
        OperandKind::Capability.enumerants().get(index).map(|enumerant| Self(enumerant.value()))
    }
}

/// An extension that some grammar file names. Extensions order by name.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Extension(pub(crate) u16);

impl Extension {
    /// How many extensions the grammar knows.
    pub const COUNT: usize = EXTENSION_NAMES.len();

    /// The extension with this name, such as `SPV_KHR_multiview`.
    #[inline]
    pub fn from_name(name: &[u8]) -> Option<Self> {
        lookup::by_name(lookup::EXTENSION, name).map(Self)
    }

    /// Its name in `OpExtension`.
    pub fn name(self) -> &'static str {
        EXTENSION_NAMES[self.index()].text()
    }

    /// A number in `0..COUNT`, for bit sets. It changes between grammar releases.
    #[inline]
    pub const fn index(self) -> usize {
        self.0 as usize
    }

    /// The inverse of [`index`](Self::index).
    #[inline]
    pub fn from_index(index: usize) -> Option<Self> {
        (index < Self::COUNT).then_some(Self(index as u16))
    }
}

impl fmt::Display for Extension {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.name())
    }
}

debug_as_display!(Extension);
