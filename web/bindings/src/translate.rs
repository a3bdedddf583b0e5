//! Translation and reflection, through the driver.

use serde::Deserialize;
use spirv_kit::cross::front::{self, Compiler, Optimization, Target};
use spirv_kit::cross::{self, OptionTable};
use spirv_kit::reflect;
use wasm_bindgen::prelude::wasm_bindgen;

use crate::input::{self, Failure, Input, Result, bad_options};

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields, rename_all = "camelCase")]
struct Options {
    entry_point: Option<String>,
    stage: Option<String>,
    skip_validation: bool,
    optimize: Option<Goal>,
    /// Each use of a flag of `spvc`: its name, and then its operands.
    flags: Vec<(String, Vec<String>)>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
enum Goal {
    None,
    Performance,
    Size,
}

fn apply_flag(target: &mut Target, name: &str, operands: &[&str]) -> std::result::Result<bool, cross::Error> {
    if let ("msl-version", [text]) = (name, operands)
        && let Some(version) = cross::MslOptions::dotted_version(text)
    {
        return apply_flag(target, name, &[&version.to_string()]);
    }
    let is_common = target.common_mut().apply_flag(name, operands)?;
    let is_own = match target {
        Target::Glsl(options) => options.apply_flag(name, operands)?,
        Target::Hlsl(options) => options.apply_flag(name, operands)?,
        Target::Msl(options) => options.apply_flag(name, operands)?,
        Target::Wgsl(options) => options.apply_flag(name, operands)?,
        _ => false,
    };
    Ok(is_common || is_own)
}

fn open(module: &[u8], mut target: Target, options: Options) -> Result<Compiler> {
    for (name, operands) in &options.flags {
        if !apply_flag(&mut target, name, &Vec::from_iter(operands.iter().map(String::as_str)))? {
            return Err(bad_options(format_args!("this language has no flag {name:?}")));
        }
    }
    let stage_named =
        |name: String| reflect::stage_from_name(&name).ok_or_else(|| bad_options(format_args!("{name:?} is no stage")));
    let common = target.common_mut();
    common.entry_point = options.entry_point;
    common.stage = options.stage.map(stage_named).transpose()?;
    common.list_names = true;

    let mut driver = front::Options::default();
    driver.validate = !options.skip_validation;
    driver.optimization = match options.optimize {
        None => Optimization::Light,
        Some(Goal::None) => Optimization::None,
        Some(Goal::Performance) => Optimization::Performance,
        Some(Goal::Size) => Optimization::Size,
    };
    let input = Input::read(module, None)?;
    Compiler::new(input.module.clone(), target, &driver).map_err(|error| match error {
        // Once more, for errors in the terms of the caller's text.
        front::Error::Invalid { env, .. } => Failure(input.diagnose(driver.rules_for(env))),
        error => error.into(),
    })
}

/// The text, and then what goes beside it as JSON.
#[wasm_bindgen]
pub fn translate(module: &[u8], language: &str, options: &str) -> Result<Vec<String>> {
    let target = match language {
        "glsl" => Target::Glsl(Default::default()),
        "hlsl" => Target::Hlsl(Default::default()),
        "msl" => Target::Msl(Default::default()),
        "wgsl" => Target::Wgsl(Default::default()),
        _ => return Err(bad_options(format_args!("{language:?} is no language to translate to"))),
    };
    let output = open(module, target, input::options(options)?)?.compile()?;
    Ok(vec![output.text().unwrap_or_default().to_owned(), output.interface_json()])
}

/// SPIRV-Cross's JSON, or tables for people.
#[wasm_bindgen]
pub fn reflect(module: &[u8], as_tables: bool, options: &str) -> Result<String> {
    let options = Options { optimize: Some(Goal::None), ..input::options(options)? };
    let compiler = open(module, Target::Vulkan(Default::default()), options)?;
    let reflection = compiler.reflect()?;
    // An unknown name has been refused, so there is no entry point only in a library.
    let entry = compiler.entry_point().ok();
    Ok(if as_tables { reflection.to_table(entry.as_ref()) } else { reflection.to_json(entry.as_ref()) })
}
