//! Chooses the version to write.

use spirv_kit_grammar::SourceLanguage;
use spirv_kit_ir::{Module, Section, view};

use super::GlslOptions;
use crate::error::Result;
use crate::gate::{Language, Version};
use crate::{Error, ErrorKind};

const GLSL_VERSIONS: [u32; 13] = [110, 120, 130, 140, 150, 330, 400, 410, 420, 430, 440, 450, 460];
const ESSL_VERSIONS: [u32; 4] = [100, 300, 310, 320];

fn version(number: u32, is_es: bool) -> Version {
    Version { language: if is_es { Language::Essl } else { Language::Glsl }, number }
}

fn is_es(version: Version) -> bool {
    version.language == Language::Essl
}

fn exists(version: &Version) -> bool {
    if is_es(*version) { ESSL_VERSIONS.contains(&version.number) } else { GLSL_VERSIONS.contains(&version.number) }
}

/// The first version of the same language that `GL_KHR_vulkan_glsl` applies to.
fn first_for_vulkan(chosen: Version) -> Version {
    Version { number: if is_es(chosen) { 310 } else { 140 }, ..chosen }
}

pub(super) fn choose(module: &Module, options: &GlslOptions) -> Result<Version> {
    let has_semantics =
        |chosen: &Version| !options.vulkan_semantics || chosen.number >= first_for_vulkan(*chosen).number;
    let chosen = match options.version {
        Some(number) => version(number, options.es.unwrap_or(false)),
        None => {
            let source = source_version(module);
            let wants_es = options.es.unwrap_or(source.is_some_and(is_es));
            let usable = source.filter(|source| is_es(*source) == wants_es && exists(source) && has_semantics(source));
            usable.unwrap_or(version(if wants_es { 310 } else { 450 }, wants_es))
        }
    };
    if !exists(&chosen) {
        let in_other_language = Some(version(chosen.number, !is_es(chosen))).filter(exists);
        let hint = in_other_language.map(|other| format!(", only {other}")).unwrap_or_default();
        return Err(Error::new(ErrorKind::Options, format_args!("there is no {chosen}{hint}")));
    }
    if !has_semantics(&chosen) {
        let error = Error::new(ErrorKind::Options, format_args!("{chosen} has no Vulkan semantics"));
        return Err(error.needs(first_for_vulkan(chosen)));
    }
    Ok(chosen)
}

fn source_version(module: &Module) -> Option<Version> {
    let source = module.views::<view::Source>(Section::Sources).next()?;
    match source.source_language {
        SourceLanguage::GLSL => Some(version(source.version, false)),
        SourceLanguage::ESSL => Some(version(source.version, true)),
        _ => None,
    }
}
