//! Modules and options as JavaScript hands them over, and problems as it gets them back.

use serde::de::DeserializeOwned;
use spirv_kit::grammar::TargetEnv;
use spirv_kit::text::{self, AssembleOptions, AssemblyOrigin};
use spirv_kit::{Diagnose, Diagnostic, Module, binary, val};
use wasm_bindgen::JsValue;

/// What is thrown: a JSON array of diagnostics, of which the package makes an error.
pub struct Failure(pub Vec<Diagnostic>);

impl<Error: Diagnose> From<Error> for Failure {
    fn from(error: Error) -> Self {
        Self(error.into_diagnostics())
    }
}

impl From<Failure> for JsValue {
    fn from(failure: Failure) -> Self {
        to_json(&failure.0).into()
    }
}

pub type Result<T> = std::result::Result<T, Failure>;

pub fn to_json(problems: &[Diagnostic]) -> String {
    format!("[{}]", Vec::from_iter(problems.iter().map(Diagnostic::to_json)).join(","))
}

pub fn bad_options(cause: impl ToString) -> Failure {
    Failure(vec![Diagnostic::error("options", cause.to_string())])
}

pub fn options<Options: DeserializeOwned>(json: &str) -> Result<Options> {
    serde_json::from_str(json).map_err(bad_options)
}

pub fn target_env(name: Option<&str>) -> Result<Option<TargetEnv>> {
    name.map(str::parse).transpose().map_err(bad_options)
}

pub struct Input {
    pub module: Module,
    /// The text that it was assembled from, if any.
    origin: Option<AssemblyOrigin>,
}

impl Input {
    /// Takes a binary in either byte order, or assembly text. Text with no version of its own gets that of `target_env`.
    pub fn read(bytes: &[u8], target_env: Option<TargetEnv>) -> Result<Self> {
        let magic = spirv_kit::grammar::MAGIC;
        if bytes.starts_with(&magic.to_le_bytes()) || bytes.starts_with(&magic.to_be_bytes()) {
            return Ok(Self { module: binary::read_bytes(bytes)?, origin: None });
        }
        let mut options = AssembleOptions::default();
        options.target_env = target_env.filter(|_| !text::states_version(bytes));
        let (words, spans) = text::assemble_with_spans(bytes, &options)?;
        if spans.is_empty() {
            return Err(Failure(vec![Diagnostic::error("input-empty", "the module has no instructions")]));
        }
        Ok(Self { module: binary::read(&words)?, origin: Some(AssemblyOrigin::new(bytes.to_vec(), spans)) })
    }

    /// What `check` finds, at the lines and under the names of the text. It is told whether to make up names for ids.
    pub fn problems(&self, check: impl FnOnce(&Module, bool) -> Vec<Diagnostic>) -> Vec<Diagnostic> {
        let mut problems = check(&self.module, self.origin.is_none());
        if let Some(origin) = self.origin.as_ref().filter(|_| !problems.is_empty()) {
            origin.restore_names(&self.module, &mut problems);
            problems.iter_mut().for_each(|problem| origin.add_spans(problem));
        }
        problems
    }

    /// The errors and warnings of the validator.
    pub fn diagnose(&self, mut rules: val::Options) -> Vec<Diagnostic> {
        self.problems(|module, friendly_names| {
            rules.friendly_names = friendly_names;
            val::diagnose(module, rules)
        })
    }

    pub fn check_valid(&self, rules: &val::Options) -> Result<()> {
        match val::validate(&self.module, rules.clone()) {
            Ok(()) => Ok(()),
            Err(_) => Err(Failure(self.diagnose(rules.clone()))),
        }
    }
}
