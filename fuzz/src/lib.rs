//! What each coverage-guided target does with its bytes. A target panics if a promise of the library is broken.
//!
//! The generator word of a module means nothing to the tools, so it chooses their options.

mod looking;
pub mod mutation;

use spirv_kit::cross::front::{self, Compiler};
use spirv_kit::grammar::{MAGIC, Op};
use spirv_kit::ir::{Editor, Section};
use spirv_kit::{Module, TargetEnv, binary, link, opt, text, val};
use spirv_kit_codegen::{self as codegen, Grammar};

/// What a target takes, which decides its seeds and how they are changed.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Input {
    /// A binary.
    Module,
    /// A binary that is dropped unless it validates.
    ValidModule,
    /// Binaries, one after the other.
    Modules,
    /// Assembly.
    Assembly,
    /// The JSON of a grammar.
    Grammar,
}

/// One way into the library.
#[derive(Clone, Copy, Debug)]
pub struct Target {
    /// Its name on the command line.
    pub name: &'static str,
    /// What it takes.
    pub input: Input,
    /// Tries one input. `None` means that it was refused before the part under test, and is not worth keeping.
    pub run: fn(&[u8]) -> Option<()>,
}

const fn target(name: &'static str, input: Input, run: fn(&[u8]) -> Option<()>) -> Target {
    Target { name, input, run }
}

/// Every target.
pub const TARGETS: &[Target] = &[
    target("read", Input::Module, read),
    target("assemble", Input::Assembly, assemble),
    target("validate", Input::Module, validate),
    target("grammar", Input::Grammar, load_grammar),
    target("link", Input::Modules, link_modules),
    target("diff", Input::Modules, looking::diff),
    target("lint", Input::Module, looking::lint),
    target("inspect", Input::Module, looking::inspect),
    target("opt", Input::Module, |bytes| optimize(any(bytes)?).map(drop)),
    target("opt-valid", Input::ValidModule, |bytes| optimize(valid(bytes)?).map(|result| assert_valid(&result))),
    target("glsl", Input::Module, |bytes| translate(any(bytes)?, front::Target::Glsl)),
    target("glsl-valid", Input::ValidModule, |bytes| translate(valid(bytes)?, front::Target::Glsl)),
    target("hlsl", Input::Module, |bytes| translate(any(bytes)?, front::Target::Hlsl)),
    target("hlsl-valid", Input::ValidModule, |bytes| translate(valid(bytes)?, front::Target::Hlsl)),
    target("msl", Input::Module, |bytes| translate(any(bytes)?, front::Target::Msl)),
    target("msl-valid", Input::ValidModule, |bytes| translate(valid(bytes)?, front::Target::Msl)),
    target("wgsl", Input::Module, |bytes| translate(any(bytes)?, front::Target::Wgsl)),
    target("wgsl-valid", Input::ValidModule, |bytes| translate(valid(bytes)?, front::Target::Wgsl)),
];

/// The position of the word that chooses the options.
pub const OPTIONS_WORD: usize = 2;

fn choices(module: &Module) -> [u8; 4] {
    module.header().words()[OPTIONS_WORD].to_le_bytes()
}

fn bits(byte: u8) -> [bool; 8] {
    std::array::from_fn(|index| byte >> index & 1 != 0)
}

fn any(bytes: &[u8]) -> Option<Module> {
    binary::read_bytes(bytes).ok()
}

/// The validator lets a misplaced decoration pass in a group, so the module must also be valid without its groups.
fn valid(bytes: &[u8]) -> Option<Module> {
    let is_valid = |module: &Module| val::validate(module, TargetEnv::Universal1_6).is_ok();
    let has_groups =
        |module: &Module| module.section(Section::Annotations).any(|inst| inst.op() == Op::DecorationGroup);
    let flattened = |module: &Module| Editor::new(module.clone()).finish();
    any(bytes).filter(|module| {
        is_valid(module) && (!has_groups(module) || flattened(module).is_ok_and(|flat| is_valid(&flat)))
    })
}

fn assert_valid(module: &Module) {
    if let Err(errors) = val::validate(module, TargetEnv::Universal1_6) {
        panic!("the result is invalid: {errors}");
    }
}

fn read(bytes: &[u8]) -> Option<()> {
    let words = binary::words_from_bytes(bytes).ok()?;
    let mut options = text::DisassembleOptions::default();
    [
        options.friendly_names,
        options.color,
        options.nested_indent,
        options.reorder_blocks,
        options.comments,
        options.offsets,
        options.unknown_opcodes,
        options.indent,
    ] = bits(words.get(OPTIONS_WORD).map_or(0, |&word| word as u8));
    _ = text::disassemble(&words, &options);
    if let Ok(module) = binary::read(&words) {
        let written = binary::write(&module);
        let swapped = words.iter().map(|word| word.swap_bytes());
        assert!(written == words || swapped.eq(written), "reading and writing changed a word");
    }
    Some(())
}

fn assemble(bytes: &[u8]) -> Option<()> {
    let mut options = text::AssembleOptions::default();
    options.preserve_numeric_ids = bytes.len().is_multiple_of(4);
    match text::assemble(bytes, &options) {
        Ok(words) => _ = text::disassemble(&words, &Default::default()),
        Err(error) => assert!(!error.to_string().is_empty()),
    }
    _ = text::parse_hex_dump(bytes);
    Some(())
}

fn validate(bytes: &[u8]) -> Option<()> {
    let module = any(bytes)?;
    let [environment, switches, ..] = choices(&module);
    let mut options = val::Options::from(TargetEnv::ALL[usize::from(environment) % TargetEnv::ALL.len()]);
    [options.relax_logical_pointer, options.scalar_block_layout, options.before_hlsl_legalization, ..] = bits(switches);
    _ = val::validate(&module, options);
    Some(())
}

fn load_grammar(bytes: &[u8]) -> Option<()> {
    if let Ok(grammar) = Grammar::load_any("in.json", str::from_utf8(bytes).ok()?) {
        _ = codegen::core_headers("in.json", &grammar);
        _ = codegen::extended_header("in.json", &grammar, "Set");
    }
    Some(())
}

fn several(bytes: &[u8]) -> Option<Vec<Module>> {
    let words = binary::words_from_bytes(bytes).ok()?;
    words.chunk_by(|_, &next| next != MAGIC).map(|part| binary::read(part).ok()).collect()
}

fn link_modules(bytes: &[u8]) -> Option<()> {
    let modules = several(bytes)?;
    let mut options = link::Options::default();
    [
        options.create_library,
        options.allow_partial_linkage,
        options.allow_pointer_mismatch,
        options.use_highest_version,
        options.verify_ids,
        options.only_needed,
        options.function_variants,
        _,
    ] = bits(choices(modules.first()?)[0]);
    _ = link::link(&Vec::from_iter(modules.iter().map(|module| link::Input::new("in.spv", module))), &options);
    Some(())
}

/// A refusal leaves the input, which is as good a result as any.
fn optimize(mut module: Module) -> Option<Module> {
    let mut options = opt::Options::default();
    [options.preserve_bindings, options.preserve_interface, options.fast_math, ..] = bits(choices(&module)[0]);
    _ = opt::Pipeline::performance().with_options(options).run(&mut module);
    Some(module)
}

fn translate<O: Default>(module: Module, language: fn(O) -> front::Target) -> Option<()> {
    let [shared, version, switches, _] = choices(&module);
    let mut target = language(O::default());
    target.set_from_fuzz_bytes([shared, version, switches]);
    let mut options = front::Options::default();
    (options.validate, options.optimization) = (false, front::Optimization::None);
    let compiler = Compiler::new(module, target, &options).ok()?;
    _ = compiler.reflect().map(|reflection| reflection.to_json(None));
    _ = compiler.compile();
    Some(())
}
