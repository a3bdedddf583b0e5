//! The GLSL target: desktop GLSL, ESSL, and both with Vulkan semantics.

mod blocks;
mod built_ins;
mod declarations;
mod dialect;
mod features;
mod flatten_arrays;
mod flatten_buffers;
mod header;
mod interlock;
mod keywords;
mod legacy;
mod lower;
mod options;
mod packing;
mod precision;
mod qualifiers;
mod tessellation;
mod types;
mod variables;

use spirv_kit_grammar::{Op, SourceLanguage};
use spirv_kit_ir::Module;

use self::dialect::Glsl;
use self::features::{Target, Version};
pub use self::options::GlslOptions;
use crate::error::Result;
use crate::lift::{self, Integers, Language};
use crate::print::Printer;
use crate::transform::{self, aggregates, combined_samplers, comparison_samplers, interface, position};
use crate::tree::Usage;
use crate::{Error, ErrorKind, Translation};

/// Translates one entry point of a module to GLSL.
///
/// # Errors
/// If the options do not fit, the language's version cannot express the module, or the module is past a limit or found
/// to be invalid: see [`ErrorKind`]. The module is not validated, so an invalid one may give text.
pub fn glsl(module: &Module, options: &GlslOptions) -> Result<Translation, Error> {
    let target = Target {
        version: version(module, options)?,
        vulkan: options.vulkan_semantics,
        extensions: Vec::new(),
        optional_extension: None,
    };
    let mut glsl = Glsl::new(target, options);
    let integers = if glsl.target.is_legacy() { Integers::AllSigned } else { Integers::AsDeclared };
    let program = &mut lift::lift(module, &options.common, Language { integers, ..Language::SHADING })?;
    header::stage(program, &mut glsl)?;
    transform::arguments::pass_directly(program)?;
    variables::initialize(program, &glsl.target)?;
    interface::split_built_ins(program)?;
    interlock::widen(program)?;
    position::adjust(program, &options.common, position::DepthRange { symmetric: true })?;
    precision::protect(program, &glsl.target)?;
    transform::non_uniform::wrap_indices(program, "nonuniformEXT", |program| {
        glsl.target.need(program, &features::NON_UNIFORM)
    })?;
    if !options.vulkan_semantics || !options.common.combined_image_samplers.is_empty() {
        combined_samplers::combine(program, &options.common.combined_image_samplers)?;
    }
    comparison_samplers::mark(program)?;
    if options.flatten_uniform_buffers {
        flatten_buffers::flatten(program, &glsl.target)?;
    }
    variables::prepare(program, &mut glsl)?;
    built_ins::translate(program, &mut glsl)?;
    aggregates::spell_zeros(program)?;

    crate::lower::instructions(program, &mut glsl)?;
    tessellation::check(program)?;
    legacy::simplify(program, &glsl.target)?;
    if glsl.flat_arrays {
        flatten_arrays::flatten(program)?;
    }
    transform::structure(program)?;

    let mut usage = Usage::new(program, !options.common.remove_unused_variables);
    types::require(program, &usage, &mut glsl)?;
    built_ins::require(program, &usage, &mut glsl)?;
    blocks::plan(program, &mut usage, &mut glsl)?;
    let entry = program.entry.function;
    (program[entry].name, program[entry].fixed_name) = (program.texts.reserve("main"), true);
    transform::names::assign(program, &usage, keywords::is_reserved);

    program.origin = None;
    let mut printer = Printer::new(program, glsl);
    declarations::print(&mut printer, &usage);
    header::prepend(&mut printer);
    Ok(Translation { source: printer.finish()?, ..Translation::default() })
}

fn version(module: &Module, options: &GlslOptions) -> Result<Version> {
    let exists =
        |version: &Version| if version.es { &Version::ES[..] } else { &Version::DESKTOP }.contains(&version.number);
    let first_for_vulkan = |version: &Version| Version { number: if version.es { 310 } else { 140 }, ..*version };
    let has_semantics =
        |version: &Version| !options.vulkan_semantics || version.number >= first_for_vulkan(version).number;
    let version =
        options.version.map(|number| Version { number, es: options.es.unwrap_or(false) }).unwrap_or_else(|| {
            let source = source_version(module);
            let es = options.es.unwrap_or(source.is_some_and(|source| source.es));
            let usable = source.filter(|source| source.es == es && exists(source) && has_semantics(source));
            usable.unwrap_or(Version { number: if es { 310 } else { 450 }, es })
        });
    if !exists(&version) {
        let other = Some(Version { es: !version.es, ..version }).filter(exists);
        let hint = other.map(|other| format!(", only {other}")).unwrap_or_default();
        return Err(Error::new(ErrorKind::Options, format_args!("there is no {version}{hint}")));
    }
    if !has_semantics(&version) {
        let error = Error::new(ErrorKind::Options, format_args!("{version} has no Vulkan semantics"));
        return Err(error.needs(first_for_vulkan(&version)));
    }
    Ok(version)
}

fn source_version(module: &Module) -> Option<Version> {
    let source = module.insts().take_while(|inst| !inst.op().is_type()).find(|inst| inst.op() == Op::Source)?;
    let language: SourceLanguage = source.enum_at(0);
    let es = language == SourceLanguage::ESSL;
    (es || language == SourceLanguage::GLSL).then_some(Version { number: source.word_at(1), es })
}
