//! Options by their numbers in the C interface, which the [table of options](OptionTable) gives.

use std::sync::LazyLock;

use spirv_kit_cross::{COption, CommonOptions, GlslOptions, HlslOptions, MslOptions, OptionTable, WgslOptions};
use spirv_kit_grammar::SourceLanguage;
use spirv_kit_ir::{Section, view};

use super::{Backend, Compiler, bad_argument};
use crate::{Result, Target};

/// Every option that has a number. One with an older name comes twice.
pub fn c_options() -> impl Iterator<Item = COption> {
    fn of<Options: OptionTable>() -> impl Iterator<Item = COption> {
        Options::SETTINGS.iter().flat_map(|setting| setting.c_options())
    }
    of::<CommonOptions>().chain(of::<GlslOptions>()).chain(of::<HlslOptions>()).chain(of::<MslOptions>())
}

static BY_NUMBER: LazyLock<[Option<(COption, OptionGroup)>; 256]> = LazyLock::new(|| {
    let mut table = [None; 256];
    for option in c_options() {
        table[option.number as usize] = Some((option, OptionGroup::of(option)));
    }
    table
});

/// The language that an option's name starts with. A value of `spvc_compiler_option` has a bit for it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
#[allow(missing_docs, reason = "the variants are the languages")]
pub enum OptionGroup {
    Common,
    Glsl,
    Hlsl,
    Msl,
}

impl OptionGroup {
    /// Every group.
    pub const ALL: [Self; 4] = [Self::Common, Self::Glsl, Self::Hlsl, Self::Msl];

    /// The group of an option.
    pub fn of(option: COption) -> Self {
        Self::ALL.into_iter().find(|group| option.name.starts_with(group.name())).unwrap_or(Self::Common)
    }

    /// Its name in C.
    pub fn name(self) -> &'static str {
        ["COMMON", "GLSL", "HLSL", "MSL"][self as usize]
    }

    /// Its bit in a value of `spvc_compiler_option`.
    pub fn bit(self) -> u32 {
        0x100_0000 << self as u32
    }

    pub(super) fn applies_to(self, backend: Backend) -> bool {
        match self {
            Self::Common => matches!(backend, Backend::Glsl | Backend::Hlsl | Backend::Msl | Backend::Wgsl),
            Self::Glsl => backend == Backend::Glsl,
            Self::Hlsl => backend == Backend::Hlsl,
            Self::Msl => backend == Backend::Msl,
        }
    }
}

/// Values for some of a backend's numbered options.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct OptionValues {
    backend: Backend,
    /// Each option's number without its bit, once, and its value.
    values: Vec<(u32, u32)>,
}

impl OptionValues {
    pub(super) fn new(backend: Backend) -> Self {
        Self { backend, values: Vec::new() }
    }

    /// Sets a value of `spvc_compiler_option`. Whether the option can have this value shows when compiling.
    ///
    /// # Errors
    /// If there is no such option, or it is not for this backend.
    pub fn set(&mut self, option: u32, value: u32) -> Result<()> {
        let number = option & (OptionGroup::Common.bit() - 1);
        let known = BY_NUMBER.get(number as usize).copied().flatten();
        let Some((known, group)) = known.filter(|(_, group)| number | group.bit() == option) else {
            return Err(bad_argument(format_args!("there is no option {option:#x}")));
        };
        if !group.applies_to(self.backend) {
            return Err(bad_argument(format_args!("the option {} does not apply to this backend", known.name)));
        }
        self.values.retain(|&(own, _)| own != number);
        self.values.push((number, value));
        Ok(())
    }
}

/// A backend that translates nothing has a target all the same, which holds its entry point and combined samplers.
pub(super) fn default_target(backend: Backend) -> Target {
    let mut target = match backend {
        Backend::Hlsl => Target::Hlsl(HlslOptions::default()),
        Backend::Wgsl => Target::Wgsl(WgslOptions::default()),
        Backend::Msl => Target::Msl(MslOptions::default()),
        _ => {
            let mut options = GlslOptions::default();
            options.row_major_load_workaround = true;
            Target::Glsl(options)
        }
    };
    target.follow_spirv_cross();
    target.common_mut().list_names = true;
    target
}

impl Compiler {
    /// The numbered options that are installed.
    pub fn options(&self) -> &OptionValues {
        &self.numbered
    }

    /// Replaces all the numbered options.
    ///
    /// # Errors
    /// If they come from a compiler with another backend.
    pub fn install_options(&mut self, options: &OptionValues) -> Result<()> {
        if options.backend != self.backend {
            return Err(bad_argument("the options were made for another backend"));
        }
        self.numbered.clone_from(options);
        Ok(())
    }

    /// The [target](Self::target) with the numbered options set in it.
    ///
    /// # Errors
    /// If the backend is not a shading language, or an option cannot have its value.
    pub fn configured_target(&self) -> Result<Target> {
        let mut target = self.target()?.clone();
        for &(number, value) in &self.numbered.values {
            let is_own = match &mut target {
                Target::Glsl(options) => options.apply_c_option(number, value)?,
                Target::Hlsl(options) => options.apply_c_option(number, value)?,
                Target::Msl(options) => options.apply_c_option(number, value)?,
                _ => false,
            };
            if !is_own {
                target.common_mut().apply_c_option(number, value)?;
            }
        }
        // A client that sets only the version expects the source's choice between GLSL and ESSL.
        if let Target::Glsl(options) = &mut target
            && let (Some(100 | 300 | 310 | 320), None) = (options.version, options.es)
        {
            let mut sources = self.module().views::<view::Source<'_>>(Section::Sources);
            options.es = Some(sources.any(|source| source.source_language == SourceLanguage::ESSL));
        }
        Ok(target)
    }
}
