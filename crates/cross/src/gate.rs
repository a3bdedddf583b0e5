//! Which version or extension each part of a language needs, and what a translation has used so far.

use std::fmt;

use crate::error::Result;
use crate::tree::Program;

/// A language with versions of its own.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Language {
    Glsl,
    Essl,
    Hlsl,
    MslForMacOs,
    MslForIos,
}

/// A version of a language. The number is that of `#version`, or as 51 for 5.1.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Version {
    pub(crate) language: Language,
    pub(crate) number: u32,
}

impl fmt::Display for Version {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let number = self.number;
        let dotted = format_args!("{}.{}", number / 10, number % 10);
        match self.language {
            Language::Glsl => write!(formatter, "GLSL {number}"),
            Language::Essl => write!(formatter, "ESSL {number}"),
            Language::Hlsl => write!(formatter, "shader model {dotted}"),
            Language::MslForMacOs => write!(formatter, "MSL {dotted} for macOS"),
            Language::MslForIos => write!(formatter, "MSL {dotted} for iOS"),
        }
    }
}

/// How one language has a feature.
#[derive(Clone, Copy)]
pub(crate) struct Route {
    /// The first version that has it without an extension.
    core: Option<u32>,
    /// The extensions that together give it, and the first version that can use them.
    extensions: Option<(&'static [&'static str], u32)>,
}

pub(crate) const NEVER: Route = Route { core: None, extensions: None };

pub(crate) const fn core(version: u32) -> Route {
    Route { core: Some(version), extensions: None }
}

pub(crate) const fn ext(names: &'static [&'static str], from: u32) -> Route {
    NEVER.or(names, from)
}

impl Route {
    pub(crate) const fn or(self, names: &'static [&'static str], from: u32) -> Self {
        Self { extensions: Some((names, from)), ..self }
    }

    fn lowest(self) -> Option<u32> {
        self.core.into_iter().chain(self.extensions.map(|(_, from)| from)).min()
    }
}

/// Something that needs a version or an extension.
#[derive(Clone, Copy)]
pub(crate) struct Feature {
    /// What an error calls it, after "cannot express".
    what: &'static str,
    /// In GLSL, in HLSL, or in MSL for macOS.
    desktop: Route,
    /// In ESSL, or in MSL for iOS.
    mobile: Route,
    needs_vulkan: bool,
}

pub(crate) const fn feature(what: &'static str, desktop: Route, mobile: Route) -> Feature {
    Feature { what, desktop, mobile, needs_vulkan: false }
}

impl Feature {
    /// The same, but only with Vulkan semantics.
    pub(crate) const fn vulkan(self) -> Self {
        Self { needs_vulkan: true, ..self }
    }

    pub(crate) const fn called(self, what: &'static str) -> Self {
        Self { what, ..self }
    }

    fn route(&self, language: Language) -> Route {
        if matches!(language, Language::Essl | Language::MslForIos) { self.mobile } else { self.desktop }
    }
}

/// The version to write, and the extensions that the output has needed so far.
pub(crate) struct Gate {
    pub(crate) version: Version,
    pub(crate) vulkan: bool,
    pub(crate) extensions: Vec<&'static str>,
}

impl Gate {
    pub(crate) fn new(version: Version) -> Self {
        Self { version, vulkan: false, extensions: Vec::new() }
    }

    fn reaches(&self, feature: &Feature, first: Option<u32>) -> bool {
        first.is_some_and(|first| self.version.number >= first) && (self.vulkan || !feature.needs_vulkan)
    }

    /// Whether the version has the feature without an extension.
    pub(crate) fn has(&self, feature: &Feature) -> bool {
        self.reaches(feature, feature.route(self.version.language).core)
    }

    /// Whether the version has the feature, with or without an extension.
    pub(crate) fn can_have(&self, feature: &Feature) -> bool {
        self.reaches(feature, feature.route(self.version.language).lowest())
    }

    /// Turns on the extensions that the feature needs, and says whether it can be had.
    pub(crate) fn enable(&mut self, feature: &Feature) -> bool {
        let can_have = self.can_have(feature);
        if can_have && !self.has(feature) {
            let names = feature.route(self.version.language).extensions.map_or(&[][..], |(names, _)| names);
            for &name in names {
                if !self.extensions.contains(&name) {
                    self.extensions.push(name);
                }
            }
        }
        can_have
    }

    /// The same, with an error that names the current instruction if it cannot.
    pub(crate) fn need(&mut self, program: &Program<'_>, feature: &Feature) -> Result<()> {
        if self.enable(feature) { Ok(()) } else { Err(self.refusal(program, feature)) }
    }

    /// The error for a feature that cannot be had. It names the lowest version that would do.
    #[cold]
    pub(crate) fn refusal(&self, program: &Program<'_>, feature: &Feature) -> crate::Error {
        let lacks_vulkan = feature.needs_vulkan && !self.vulkan;
        let semantics = if lacks_vulkan { " without Vulkan semantics" } else { "" };
        let error = program.unsupported(format_args!("{}{semantics} cannot express {}", self.version, feature.what));

        let own = self.version.language;
        let sibling = match own {
            Language::Glsl => Language::Essl,
            Language::Essl => Language::Glsl,
            Language::Hlsl => Language::Hlsl,
            Language::MslForMacOs => Language::MslForIos,
            Language::MslForIos => Language::MslForMacOs,
        };
        let lowest_of = |language| Some(Version { language, number: feature.route(language).lowest()? });
        match lowest_of(own).or_else(|| lowest_of(sibling)) {
            Some(lowest) if lacks_vulkan => error.needs(lowest).with_vulkan_semantics(),
            Some(lowest) => error.needs(lowest),
            None => error,
        }
    }
}
