//! The conventions of docs/crates.md, held against every crate.

#![cfg(all(feature = "front", feature = "interp", feature = "link", feature = "mutate", feature = "spirv"))]
#![cfg(all(feature = "diff", feature = "inspect", feature = "lint"))]

use std::collections::BTreeSet;
use std::fmt::Debug;
use std::hash::Hash;
use std::path::Path;

use spirv_kit::cross::front;
use spirv_kit::{Diagnose, Diagnostic, Module, TargetEnv};
use spirv_kit::{binary, cross, diff, grammar, inspect, interp, ir, link, lint, mutate, opt, reflect, text, val};

const fn is_shared<T: Clone + Debug + Send + Sync + 'static>() {}

const fn is_error<T: Diagnose>() {}

const fn is_options<T: Default + Clone + Debug + Eq + Hash + Send + Sync + 'static>() {}

const _: () = {
    is_shared::<Module>();
    is_shared::<ir::Editor>();
    is_shared::<ir::Builder>();
    is_shared::<ir::ControlFlow>();
    is_shared::<opt::Pipeline>();
    is_shared::<opt::Specializer>();
    is_shared::<reflect::Reflection<'static>>();
    is_shared::<interp::Outcome>();
    is_shared::<diff::Diff>();

    is_error::<Diagnostic>();
    is_error::<spirv_kit_codegen::Error>();
    is_error::<grammar::UnknownTargetEnv>();
    is_error::<grammar::UnknownValue>();
    is_error::<ir::DecodeError>();
    is_error::<ir::EditError>();
    is_error::<ir::Malformed>();
    is_error::<binary::Error>();
    is_error::<text::AssembleError>();
    is_error::<text::HexDumpError>();
    is_error::<val::Error>();
    is_error::<interp::Error>();
    is_error::<interp::Doubt>();
    is_error::<opt::Error>();
    is_error::<link::Error>();
    is_error::<reflect::Error>();
    is_error::<cross::Error>();
    is_error::<front::Error>();
    is_error::<mutate::Error>();
    is_error::<inspect::Error>();

    is_options::<binary::ReadOptions>();
    is_options::<text::AssembleOptions>();
    is_options::<text::DisassembleOptions>();
    is_options::<val::Options>();
    is_options::<interp::Options>();
    is_options::<opt::Options>();
    is_options::<link::Options>();
    is_options::<cross::CommonOptions>();
    is_options::<cross::GlslOptions>();
    is_options::<cross::HlslOptions>();
    is_options::<cross::MslOptions>();
    is_options::<cross::WgslOptions>();
    is_options::<front::Options>();
    is_options::<front::VulkanOptions>();
    is_options::<mutate::FuzzOptions>();
    is_options::<mutate::ReduceOptions>();
    is_options::<diff::Options>();
    is_options::<lint::Options>();
};

/// A function borrows its options, after its inputs and before any callback.
const _: () = {
    let _: fn(&[u32], &binary::ReadOptions) -> _ = binary::read_with;
    let _: fn(&str, &text::AssembleOptions) -> _ = |source, options| text::assemble(source, options);
    let _: fn(&[u32], &text::DisassembleOptions) -> _ = text::disassemble;
    let _: fn(&Module, &text::DisassembleOptions) -> _ = text::disassemble_module;
    let _: fn(&Module, &val::Options) -> _ = |module, options| val::validate(module, options);
    let _: fn(&Module, &interp::Options) -> _ = interp::run;
    let _: fn(&Module, &Module, &interp::Options) -> _ = interp::compare;
    let _: fn(&[link::Input<'_>], &link::Options) -> _ = link::link;
    let _: fn(&Module, &cross::GlslOptions) -> _ = cross::glsl;
    let _: fn(&Module, &cross::HlslOptions) -> _ = cross::hlsl;
    let _: fn(&Module, &cross::MslOptions) -> _ = cross::msl;
    let _: fn(&Module, &cross::WgslOptions) -> _ = cross::wgsl;
    let _: fn(Module, front::Target, &front::Options) -> _ = front::Compiler::new;
    let _: fn(&Module, &mutate::FuzzOptions) -> _ = mutate::fuzz;
    let _: fn(&Module, &mutate::ReduceOptions) -> _ = |module, options| mutate::reduce(module, options, |_| true);
};

fn module(source: &str) -> Module {
    binary::read(&text::assemble(source, &Default::default()).unwrap()).unwrap()
}

/// The code of an error's diagnostic, whose message must be that of the error.
#[track_caller]
fn code(error: impl Diagnose) -> &'static str {
    let shown = error.to_string();
    let problems = error.clone().into_diagnostics();
    let diagnostic: Diagnostic = error.into();
    assert_eq!((diagnostic.code, &diagnostic.message), (problems[0].code, &problems[0].message));
    assert!(shown.contains(&diagnostic.message), "{shown:?} lacks {:?}", diagnostic.message);
    diagnostic.code
}

#[test]
fn each_error_converts_into_a_diagnostic_with_its_message() {
    let empty = module("OpCapability Shader OpMemoryModel Logical GLSL450");
    let bad_grammar = spirv_kit_codegen::Grammar::load_core("core.json", "[").unwrap_err();
    assert_eq!(code(bad_grammar), "grammar");
    assert_eq!(code("vulkan9".parse::<TargetEnv>().unwrap_err()), "unknown-target-env");
    assert_eq!(code(ir::EditError::OutOfIds), "edit");
    assert_eq!(code(ir::Malformed::ZeroId), "malformed-instruction");
    assert_eq!(code(binary::read(&[]).unwrap_err()), "malformed-binary");
    assert_eq!(code(text::HexDumpError::Unclosed), "hex-dump");
    assert_eq!(code(interp::run(&empty, &Default::default()).unwrap_err()), "interp-entry-point");
    assert_eq!(code(interp::Doubt::NothingDefined), "interp-no-verdict");
    assert_eq!(code(interp::Doubt::Stopped(interp::Error::MemoryLimit)), "interp-limit");
    assert_eq!(code(opt::Pipeline::from_flags(["--no-such-pass"]).unwrap_err()), "opt-flag");
    assert_eq!(code(link::Error::from(ir::EditError::OutOfIds)), "link-unwritable");
    assert_eq!(code(front::Error::WrongTarget("a shader model")), "spvc-target");
    assert_eq!(code(mutate::fuzz(&empty, &Default::default()).unwrap_err()), "mutate-input");
    let reflection = reflect::Reflection::new(&empty).unwrap();
    assert_eq!(code(reflection.entry_point(None, None).unwrap_err()), "reflect-entry-point");
}

#[test]
fn a_malformed_instruction_is_the_place_of_its_diagnostic() {
    let mut words = text::assemble("OpCapability Shader %void = OpTypeVoid", &Default::default()).unwrap();
    *words.last_mut().unwrap() = 0;
    let binary::Error::Malformed(error) = binary::read(&words).unwrap_err() else { panic!("the header is sound") };
    assert_eq!(Diagnostic::from(error).instruction(), Some(2));
}

#[test]
fn several_problems_convert_into_the_first_with_notes() {
    let two_bad_types = module(
        "OpCapability Shader OpCapability Linkage OpMemoryModel Logical GLSL450
         %long = OpTypeInt 64 1
         %double = OpTypeFloat 64",
    );
    let error = val::validate(&two_bad_types, TargetEnv::Universal1_6).unwrap_err();
    let problems = error.clone().into_diagnostics();
    assert_eq!(Vec::from_iter(problems.iter().map(Diagnostic::instruction)), [Some(4), Some(5)]);
    let combined = Diagnostic::from(error);
    assert_eq!(combined.message, problems[0].message);
    assert_eq!(combined.notes.last(), Some(&format!("also: {}", problems[1].title())));
}

#[test]
fn disassembly_is_a_string_even_if_a_name_is_not_utf8() {
    let words = text::assemble(b"OpSourceExtension \"caf\xe9\"", &Default::default()).unwrap();
    let listing = text::disassemble_to_string(&words, &Default::default()).unwrap();
    assert!(listing.ends_with("OpSourceExtension \"caf\u{fffd}\"\n"), "{listing}");
    assert_eq!(text::disassemble_module_to_string(&binary::read(&words).unwrap(), &Default::default()), listing);
}

/// The name of the type that a line declares, if it starts with one of `keywords`.
fn declared_name<'l>(line: &'l str, keywords: &[&str]) -> Option<&'l str> {
    let rest = keywords.iter().find_map(|keyword| line.strip_prefix(keyword))?;
    rest.split(|letter: char| !letter.is_alphanumeric()).next()
}

/// The lists above cannot know of a new type, and the compiler cannot ask for `#[non_exhaustive]`.
#[test]
fn every_public_error_and_options_type_in_the_sources_follows_the_conventions() {
    let crates = Path::new(env!("CARGO_MANIFEST_DIR")).parent().unwrap();
    let mut seen = BTreeSet::new();
    for entry in walkdir::WalkDir::new(crates) {
        let path = entry.unwrap().into_path();
        let is_source = path.strip_prefix(crates).unwrap().iter().nth(1).is_some_and(|folder| folder == "src");
        if !is_source || path.extension().is_none_or(|extension| extension != "rs") {
            continue;
        }
        let source = std::fs::read_to_string(&path).unwrap();
        for line in source.lines() {
            let Some(name) = declared_name(line.trim_start(), &["pub struct ", "pub enum "]) else { continue };
            let is_in_macro = line.starts_with(' ');
            let required = match name {
                // A table of options gets the attribute from its macro, whose `$name` has no letters here.
                _ if is_in_macro && name.ends_with("Options") => "options! {".to_owned(),
                "" if is_in_macro && source.contains("macro_rules! options ") => {
                    "#[non_exhaustive]\n        pub struct $".into()
                }
                _ if name.ends_with("Error") => format!("impl Diagnose for {name} "),
                _ if name.ends_with("Options") => format!("#[non_exhaustive]\npub struct {name} "),
                _ => continue,
            };
            assert!(source.contains(&required), "{} lacks `{required}`", path.display());
            seen.insert(name.to_owned());
        }
    }
    assert!(seen.contains("DecodeError") && seen.contains("GlslOptions"), "the search found only {seen:?}");
}
