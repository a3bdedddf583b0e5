//! The functions that the npm package calls. web/package/src has their types and their documentation.
//!
//! A module arrives as the bytes of a binary or of assembly text, and options arrive as JSON.

mod input;
mod translate;

use serde::Deserialize;
use spirv_kit::text::{self, AssembleOptions, DisassembleOptions};
use spirv_kit::{binary, inspect, opt, val};
use wasm_bindgen::prelude::wasm_bindgen;

use self::input::{Input, Result, bad_options};

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields, rename_all = "camelCase")]
struct Assemble {
    target_env: Option<String>,
    preserve_numeric_ids: bool,
}

#[wasm_bindgen]
pub fn assemble(source: &[u8], options: &str) -> Result<Vec<u32>> {
    let given: Assemble = input::options(options)?;
    let mut options = AssembleOptions::default();
    options.target_env = input::target_env(given.target_env.as_deref())?;
    options.preserve_numeric_ids = given.preserve_numeric_ids;
    Ok(text::assemble(source, &options)?)
}

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields, rename_all = "camelCase")]
struct Disassemble {
    raw_ids: bool,
    no_header: bool,
    no_indent: bool,
    nested_indent: bool,
    comments: bool,
}

#[wasm_bindgen]
pub fn disassemble(module: &[u8], options: &str) -> Result<String> {
    let given: Disassemble = input::options(options)?;
    let mut options = DisassembleOptions::default();
    options.friendly_names = !given.raw_ids;
    options.header = !given.no_header;
    options.indent = !given.no_indent;
    options.nested_indent = given.nested_indent;
    options.comments = given.comments;
    Ok(text::disassemble_module_to_string(&Input::read(module, None)?.module, &options))
}

/// What the validator is told.
#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields, rename_all = "camelCase")]
struct Rules {
    target_env: Option<String>,
    relax_block_layout: bool,
    scalar_block_layout: bool,
    uniform_buffer_standard_layout: bool,
    before_hlsl_legalization: bool,
    allow: Vec<String>,
}

impl Rules {
    fn read(self, module: &[u8]) -> Result<(Input, val::Options)> {
        let target_env = input::target_env(self.target_env.as_deref())?;
        if let Some(unknown) = self.allow.iter().find(|code| val::rule_named(code).is_none()) {
            return Err(bad_options(format_args!("no rule has the code {unknown:?}")));
        }
        let mut rules = val::Options::default();
        rules.target_env = target_env.unwrap_or(rules.target_env);
        rules.relax_block_layout = self.relax_block_layout;
        rules.scalar_block_layout = self.scalar_block_layout;
        rules.uniform_buffer_standard_layout = self.uniform_buffer_standard_layout;
        rules.before_hlsl_legalization = self.before_hlsl_legalization;
        rules.allowed = self.allow;
        Ok((Input::read(module, target_env)?, rules))
    }
}

/// Input that is no module at all is a finding too, and only bad options are thrown.
#[wasm_bindgen]
pub fn validate(module: &[u8], options: &str) -> Result<String> {
    match input::options::<Rules>(options)?.read(module) {
        Ok((input, rules)) => Ok(input::to_json(&input.diagnose(rules))),
        Err(failure) if failure.0.iter().any(|problem| problem.code == "options") => Err(failure),
        Err(failure) => Ok(input::to_json(&failure.0)),
    }
}

#[wasm_bindgen]
pub fn lint(module: &[u8]) -> Result<String> {
    let findings = Input::read(module, None)?.problems(|module, friendly_names| {
        let mut options = spirv_kit::lint::Options::default();
        options.friendly_names = friendly_names;
        spirv_kit::lint::lint(module, &options)
    });
    Ok(input::to_json(&findings))
}

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields, rename_all = "camelCase")]
struct Optimize {
    passes: Option<Vec<String>>,
    preserve_bindings: bool,
    preserve_interface: bool,
    preserve_spec_constants: bool,
    skip_validation: bool,
    rules: Rules,
}

#[wasm_bindgen]
pub fn optimize(module: &[u8], options: &str) -> Result<Vec<u32>> {
    let given: Optimize = input::options(options)?;
    let mut pipeline = given.passes.map_or_else(|| Ok(opt::Pipeline::performance()), opt::Pipeline::from_flags)?;
    pipeline.options.preserve_bindings |= given.preserve_bindings;
    pipeline.options.preserve_interface |= given.preserve_interface;
    pipeline.options.preserve_spec_constants |= given.preserve_spec_constants;
    let (input, rules) = given.rules.read(module)?;
    if !given.skip_validation {
        input.check_valid(&rules)?;
    }
    let optimized = pipeline.apply(input.module)?;
    if !given.skip_validation {
        val::validate(&optimized, rules)?;
    }
    Ok(binary::write(&optimized))
}

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields, rename_all = "camelCase")]
struct Link {
    target_env: Option<String>,
    create_library: bool,
    allow_partial_linkage: bool,
    use_highest_version: bool,
}

/// The modules stand one after the other in `bytes`.
#[wasm_bindgen]
pub fn link(mut bytes: &[u8], lengths: &[usize], options: &str) -> Result<Vec<u32>> {
    use spirv_kit::link;

    let given: Link = input::options(options)?;
    let target_env = input::target_env(given.target_env.as_deref())?;
    let mut options = link::Options::default();
    options.target_env = target_env.unwrap_or(options.target_env);
    options.create_library = given.create_library;
    options.allow_partial_linkage = given.allow_partial_linkage;
    options.use_highest_version = given.use_highest_version;

    let mut modules = Vec::new();
    for (position, &length) in lengths.iter().enumerate() {
        let name = format!("module {position}");
        let own = bytes.split_off(..length).unwrap_or_default();
        let input = Input::read(own, target_env).map_err(|mut failure| {
            failure.0.iter_mut().for_each(|problem| problem.file = Some(name.clone()));
            failure
        })?;
        modules.push((name, input.module));
    }
    let inputs = Vec::from_iter(modules.iter().map(|(name, module)| link::Input::new(name, module)));
    Ok(binary::write(&link::link(&inputs, &options)?.module))
}

/// The listing, and then the number of lines that differ.
#[wasm_bindgen]
pub fn diff(old: &[u8], new: &[u8]) -> Result<Vec<String>> {
    let old = Input::read(old, None)?.module;
    let new = Input::read(new, None)?.module;
    let difference = spirv_kit::diff::diff(&old, &new, &Default::default());
    Ok(vec![String::from_utf8_lossy(&difference.to_text(false)).into_owned(), difference.changed_lines().to_string()])
}

#[wasm_bindgen(js_name = controlFlow)]
pub fn control_flow(module: &[u8]) -> Result<String> {
    Ok(inspect::svg(&Input::read(module, None)?.module)?)
}
