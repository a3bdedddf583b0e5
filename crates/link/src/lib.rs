//! The SPIR-V linker: one module from many.
//!
//! ```
//! use spirv_kit_link::{Input, link};
//!
//! # let module = |text: &str| spirv_kit_binary::read(&spirv_kit_text::assemble(text, &Default::default()).unwrap()).unwrap();
//! # let declaring = |kind| module(&format!("OpCapability Shader OpCapability Linkage OpMemoryModel Logical GLSL450
//! #     OpDecorate %v LinkageAttributes \"count\" {kind}
//! #     %int = OpTypeInt 32 0 %pointer = OpTypePointer Private %int %v = OpVariable %pointer Private"));
//! # let program = declaring("Import");
//! # let library = declaring("Export");
//! let inputs = [Input::new("program.spv", &program), Input::new("library.spv", &library)];
//! assert!(link(&inputs, &Default::default()).is_ok());
//!
//! let missing = link(&inputs[..1], &Default::default()).unwrap_err();
//! assert!(missing.to_string().contains("`count`"));
//! ```
//!
//! Every result of every input first gets a number of its own. Equal declarations and the symbols of one
//! name then come to share a number, and one pass writes what is left, section by section.

mod agreement;
mod declarations;
mod describe;
mod error;
mod finish;
mod needed;
mod numbers;
mod options;
mod symbols;
#[cfg(feature = "csv")]
mod table;
mod unknown;
mod upgrade;
mod validity;
mod variants;
mod workgroups;
mod write;

use std::borrow::Cow;

use spirv_kit_diagnostic::Diagnostic;
use spirv_kit_ir::grammar::{Op, Version};
use spirv_kit_ir::{Editor, Module, Section};

pub use self::error::Error;
pub use self::options::{Architecture, Options, Target, Variant};
#[cfg(feature = "csv")]
pub use self::table::VariantTable;

type Map<K, V> = hashbrown::HashMap<K, V, foldhash::fast::FixedState>;
type Set<K> = hashbrown::HashSet<K, foldhash::fast::FixedState>;

/// A module to link. It need not be valid.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Input<'m> {
    /// What messages call it.
    pub name: &'m str,
    /// The module.
    pub module: &'m Module,
    /// The devices that it is for, if [`Options::function_variants`] is set.
    pub variant: Variant,
}

impl<'m> Input<'m> {
    /// A module for any device.
    pub fn new(name: &'m str, module: &'m Module) -> Self {
        Self { name, module, variant: Variant::default() }
    }
}

/// What [`link`] makes.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Linked {
    /// The one module.
    pub module: Module,
    /// What the result needs that the inputs did not.
    pub warnings: Vec<Diagnostic>,
}

/// Links modules into one.
///
/// # Errors
/// With every symbol that is missing, defined twice or declared differently, or else with why the inputs do not fit
/// together or into one module. Valid inputs give a valid module or an error.
pub fn link(inputs: &[Input<'_>], options: &Options) -> Result<Linked, Error> {
    inputs.iter().try_for_each(agreement::check_whole)?;
    let version = agreement::check(inputs, options)?;
    unknown::check_types(inputs)?;
    if options.function_variants
        && let Some(input) = inputs.iter().find(|input| unknown::has_pins(input.module))
    {
        return Err(unknown::refusal(input.name, "its functions cannot be copied into variants"));
    }
    let modules = inputs.iter().map(|input| prepare(input, version)).collect::<Result<Vec<_>, _>>()?;
    let originals = inputs;
    let is_upgraded = originals.iter().any(|input| input.module.version() != version);
    let inputs: Vec<_> = inputs.iter().zip(&modules).map(|(input, module)| Input { module, ..input.clone() }).collect();

    let mut numbers = numbers::Numbers::new(&inputs);
    // Before the symbols, whose types are compared by their shared numbers.
    declarations::merge(&inputs, &mut numbers);
    let symbols = symbols::resolve(&inputs, &mut numbers, options)?;
    let fixed_ids = unknown::fixed_ids(&inputs, &numbers)?;
    let ids = numbers.finish(&fixed_ids);

    let mut warnings = Vec::new();
    let sizes = workgroups::Sizes::new(&inputs, &ids, version, &mut warnings)?;
    let module = write::write(&inputs, &ids, &symbols, &sizes, version, options)?;
    let module = finish::finish(module, &inputs, &ids, &symbols, is_upgraded, options)?;
    if !options.skip_validation {
        validity::check(&module, originals, options.target_env)?;
    }
    Ok(Linked { module, warnings })
}

/// Gives an input the result's version, and spells out its groups, since declarations are compared by their own
/// decorations.
fn prepare<'m>(input: &Input<'m>, version: Version) -> Result<Cow<'m, Module>, Error> {
    let has_groups = input.module.section(Section::Annotations).any(|inst| inst.op() == Op::DecorationGroup);
    if !has_groups && input.module.version() == version {
        return Ok(Cow::Borrowed(input.module));
    }
    let mut editor = Editor::new(input.module.clone());
    let revision = editor.revision();
    upgrade::upgrade(&mut editor, version).map_err(|obstacle| {
        Error::new("link-version", format!("{} cannot become SPIR-V {version}: {obstacle}", input.name))
    })?;
    // Setting the version counts as one change.
    if editor.revision() > revision + 1 && unknown::has_pins(input.module) {
        return Err(unknown::refusal(input.name, &format!("it cannot be rewritten for SPIR-V {version}")));
    }
    Ok(Cow::Owned(editor.finish()?))
}
