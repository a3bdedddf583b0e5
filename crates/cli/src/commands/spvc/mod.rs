//! `spvc`: validates, optimizes and translates a module, or reflects on it.

mod options;
mod renames;
mod slots;
mod spirv_cross;

use std::ffi::OsString;
use std::path::{Path, PathBuf};

use clap::builder::{PossibleValuesParser, TypedValueParser};
use spirv_kit::cross::ShaderModel;
use spirv_kit::cross::front::{self, Compiler, Environment, Optimization, Output, Target};
use spirv_kit::grammar::ExecutionModel;
use spirv_kit::{Diagnose, Diagnostic, reflect};

use self::options::TableFlags;
use self::renames::RenameFlags;
pub(crate) use self::spirv_cross::SpirvCross;
use super::validate::{suggest_skipping, validate};
use super::{Command, Failure};
use crate::batch::{self, Inputs, Plan};
use crate::flags::RuleFlags;
use crate::host::{Host, Stream};
use crate::input::{Input, Words};
use crate::output;

/// What `-Os` is respelt as, since a short flag has one letter.
const FOR_SIZE: &str = "--optimize-for-size";

#[derive(Clone, Copy, PartialEq, Eq, clap::ValueEnum)]
enum Language {
    /// GLSL, ESSL or Vulkan GLSL
    Glsl,
    /// HLSL
    Hlsl,
    /// The Metal Shading Language
    Msl,
    /// WGSL, for WebGPU
    Wgsl,
    /// A SPIR-V binary
    Vulkan,
}

#[derive(clap::Args)]
#[command(
    about = "Validate, optimize and translate a SPIR-V module, or list its resources",
    disable_version_flag = true
)]
pub(crate) struct Spvc {
    #[command(flatten)]
    inputs: Inputs,
    /// Where to write the result; `-` is standard output
    #[arg(short, long, value_name = "FILE", default_value = "-")]
    output: PathBuf,
    /// What to emit
    #[arg(long, value_enum, default_value_t = Language::Glsl, default_value_ifs([("to_hlsl", "true", "hlsl"), ("to_msl", "true", "msl"), ("to_wgsl", "true", "wgsl")]))]
    language: Language,
    /// The same as --language hlsl
    #[arg(long = "hlsl", id = "to_hlsl", conflicts_with = "language")]
    to_hlsl: bool,
    /// The same as --language msl
    #[arg(long = "msl", id = "to_msl", conflicts_with_all = ["language", "to_hlsl"])]
    to_msl: bool,
    /// The same as --language wgsl
    #[arg(long = "wgsl", id = "to_wgsl", conflicts_with_all = ["language", "to_hlsl", "to_msl"])]
    to_wgsl: bool,
    /// Print the resources of the module as given, as SPIRV-Cross's JSON, and do not translate
    #[arg(long, conflicts_with = "dump_resources")]
    reflect: bool,
    /// Print the resources of the module as given, as tables, and do not translate
    #[arg(long)]
    dump_resources: bool,
    /// Translate the inputs together, as the stages of one pipeline; needs --out-dir
    #[arg(long, conflicts_with_all = ["reflect", "dump_resources", "stage"])]
    link: bool,
    /// List the slot of each resource on standard error. Those that had to move are listed in any case
    #[arg(long)]
    print_slots: bool,
    /// Print the translation's slots and final names as JSON, in place of its text
    #[arg(long, conflicts_with_all = ["reflect", "dump_resources"])]
    slots_json: bool,
    /// The environment that the module is for [default: any Vulkan version]
    #[arg(long, value_name = "ENV", value_parser = environment_parser())]
    source_env: Option<Environment>,
    /// Transform the module for this one; a transform joins vulkan1.1 and webgpu0 [default: the source's]
    #[arg(long, value_name = "ENV", value_parser = environment_parser(), hide_possible_values = true)]
    target_env: Option<Environment>,
    /// Do not validate the module
    #[arg(long)]
    no_validate: bool,
    /// Do not even clean the module up lightly
    #[arg(long, overrides_with_all = ["for_speed", "for_size"])]
    no_optimize: bool,
    /// Optimize fully, for speed; -Os does so for size
    #[arg(short = 'O', overrides_with = "for_size")]
    for_speed: bool,
    #[arg(long = &FOR_SIZE[2..], hide = true)]
    for_size: bool,
    /// Clamp every index into an array, a matrix or a vector
    #[arg(long)]
    robust_buffer_access: bool,
    /// The entry point [default: the first]
    #[arg(long, value_name = "NAME")]
    entry: Option<String>,
    /// The entry point's stage: vert, tesc, tese, geom, frag, comp, task, mesh, rgen, rint, rahit, rchit, rmiss, rcall
    #[arg(long, value_parser = |name: &str| reflect::stage_from_name(name).ok_or("no stage has this name"))]
    stage: Option<ExecutionModel>,
    /// Print the version of spvc
    #[arg(long, action = clap::ArgAction::Version)]
    revision: Option<bool>,
    #[command(flatten)]
    table: TableFlags,
    #[command(flatten)]
    renames: RenameFlags,
    #[command(flatten)]
    rules: RuleFlags,
    /// Whether it runs as `spirv-cross`.
    #[arg(skip)]
    follows_spirv_cross: bool,
}

fn environment_parser() -> impl TypedValueParser<Value = Environment> {
    PossibleValuesParser::new(Environment::all().map(Environment::name)).try_map(|name| name.parse::<Environment>())
}

impl Spvc {
    fn reflects(&self) -> bool {
        self.reflect || self.dump_resources
    }

    fn options(&self) -> front::Options {
        let mut options =
            if self.follows_spirv_cross { front::Options::like_spirv_cross() } else { Default::default() };
        options.source_env = self.source_env;
        options.validate = (options.validate || self.source_env.is_some()) && !self.no_validate;
        options.validator = self.rules.options();
        options.optimization = match () {
            () if self.no_optimize || self.reflects() => Optimization::None,
            () if self.for_speed => Optimization::Performance,
            () if self.for_size => Optimization::Size,
            () => options.optimization,
        };
        if !self.reflects() {
            options.target_env = self.target_env;
            options.robust_buffer_access = self.robust_buffer_access;
        }
        options
    }

    fn target(&self) -> Target {
        let mut target = match self.language {
            Language::Glsl => Target::Glsl(self.table.glsl.clone()),
            Language::Hlsl => Target::Hlsl(self.table.hlsl.clone()),
            Language::Msl => Target::Msl(self.table.msl.clone()),
            Language::Wgsl => Target::Wgsl(self.table.wgsl.clone()),
            Language::Vulkan => Target::Vulkan(Default::default()),
        };
        let common = target.common_mut();
        common.clone_from(&self.table.common);
        common.list_names = self.slots_json;
        // Otherwise it is chosen once it has its new name.
        if !self.renames.renames_entry_points() {
            common.entry_point.clone_from(&self.entry);
        }
        common.stage = self.stage;
        if self.follows_spirv_cross {
            target.follow_spirv_cross();
        }
        target
    }

    fn check_binary_output(&self, host: &dyn Host) -> Result<(), Failure> {
        if self.table.common.flip_vertex_y || self.table.common.fixup_clip_space {
            return Err(
                Diagnostic::error("spvc-flags", "--flip-vert-y and --fixup-clipspace do not apply to SPIR-V").into()
            );
        }
        if self.slots_json {
            return Err(
                Diagnostic::error("spvc-flags", "SPIR-V keeps its bindings, so --slots-json does not apply").into()
            );
        }
        if self.inputs.prints(&self.output) && host.is_terminal(Stream::Stdout) {
            let problem = Diagnostic::error("spvc-flags", "the output is a binary, and a terminal cannot show it");
            return Err(problem.with_help("name a file with -o, or pipe it to spirv-dis").into());
        }
        Ok(())
    }

    fn reflection(&self, compiler: &Compiler) -> Result<String, front::Error> {
        let reflection = compiler.reflect()?;
        // An unknown name has been refused, so there is no entry point only in a library.
        let entry = compiler.entry_point().ok();
        Ok(if self.reflect { reflection.to_json(entry.as_ref()) } else { reflection.to_table(entry.as_ref()) })
    }
}

impl Command for Spvc {
    /// Takes the spellings that the parser has no form for: `-Os`, and `--reflect json`.
    fn respell(_parser: &clap::Command, args: Vec<OsString>) -> Vec<OsString> {
        let mut args = args.into_iter().peekable();
        let mut respelt = Vec::new();
        while let Some(arg) = args.next_if(|arg| arg != "--") {
            args.next_if(|format| arg == "--reflect" && format == "json");
            respelt.push(if arg == "-Os" { FOR_SIZE.into() } else { arg });
        }
        respelt.into_iter().chain(args).collect()
    }

    fn run(&self, host: &dyn Host) -> Result<(), Failure> {
        if self.language == Language::Vulkan && !self.reflects() {
            self.check_binary_output(host)?;
        }
        let extension = match self.language {
            _ if self.reflect || self.slots_json => "json",
            _ if self.dump_resources => "txt",
            Language::Glsl => "glsl",
            Language::Hlsl => "hlsl",
            Language::Msl => "metal",
            Language::Wgsl => "wgsl",
            Language::Vulkan => batch::BINARY,
        };
        let plan = Plan::new(&self.output, [batch::BINARY, extension]);
        if self.link {
            self.inputs.convert_together(host, plan, |files| self.link(host, files))
        } else {
            self.inputs.convert(host, plan, |file| self.convert(host, file))
        }
    }
}

/// An error of the driver's, about one input.
fn failure(error: front::Error, input: &Words) -> Failure {
    about(error.into_diagnostics(), input)
}

fn about(problems: Vec<Diagnostic>, input: &Words) -> Failure {
    Vec::from_iter(problems.into_iter().map(|problem| problem.with_file(&input.name))).into()
}

impl Spvc {
    fn open(&self, host: &dyn Host, file: &Path) -> Result<(Compiler, Words), Failure> {
        let options = self.options();
        let input = Input::read(host, file)?.into_words(self.source_env.or(self.target_env).map(Environment::rules))?;
        let opened = Compiler::from_words(&input.words(), self.target(), &options);
        if let Err(front::Error::Invalid { env, .. }) = opened {
            // Once more, for errors in the terms of the user's own text.
            validate(&input, &options.rules_for(env)).map_err(|errors| suggest_skipping(errors, "--no-validate"))?;
        }
        let mut compiler = opened.map_err(|error| failure(error, &input))?;
        self.rename(&mut compiler).map_err(|problems| about(problems, &input))?;
        Ok((compiler, input))
    }

    fn rename(&self, compiler: &mut Compiler) -> Result<(), Vec<Diagnostic>> {
        self.renames.rename_entry_points(compiler)?;
        if let Some(name) = self.entry.as_ref().filter(|_| self.renames.renames_entry_points()) {
            compiler.set_entry_point(name, self.stage).map_err(Diagnose::into_diagnostics)?;
        }
        self.renames.rename_variables(compiler)
    }

    fn file_of(&self, output: Output) -> Vec<u8> {
        if self.slots_json { output.interface_json().into_bytes() } else { output.into_bytes() }
    }

    fn convert(&self, host: &dyn Host, file: &Path) -> Result<Vec<u8>, Failure> {
        let (compiler, input) = self.open(host, file)?;
        if self.reflects() {
            return Ok(self.reflection(&compiler).map_err(|error| failure(error, &input))?.into());
        }
        let output = compiler.compile().map_err(|error| failure(error, &input))?;
        self.report(host, &input, &output)?;
        Ok(self.file_of(output))
    }

    fn link(&self, host: &dyn Host, files: &[&Path]) -> Result<Vec<Vec<u8>>, Failure> {
        let opened: Result<Vec<_>, _> = files.iter().map(|file| self.open(host, file)).collect();
        let (compilers, inputs): (Vec<_>, Vec<_>) = opened?.into_iter().unzip();
        let outputs = front::link(&compilers).map_err(|error| match error {
            front::Error::InStage { position, error, .. } => failure(*error, &inputs[position]),
            error => error.into_diagnostics().into(),
        })?;
        inputs.iter().zip(&outputs).try_for_each(|(input, output)| self.report(host, input, output))?;
        Ok(outputs.into_iter().map(|output| self.file_of(output)).collect())
    }

    /// Prints what goes beside a translation, on standard error.
    fn report(&self, host: &dyn Host, input: &Words, translation: &Output) -> Result<(), Failure> {
        let say = |line: &str| output::say(host, &format!("{}: {line}", input.name));
        if let (Output::Hlsl(hlsl), Target::Hlsl(options)) = (translation, self.target())
            && options.shader_model.is_none()
            && (self.print_slots || hlsl.shader_model != ShaderModel::V3_0)
        {
            say(&format!("the text is for shader model {}", hlsl.shader_model))?;
        }
        for placement in slots::placements(translation) {
            if placement.has_moved || self.print_slots {
                say(&placement.text)?;
            }
        }
        for dump in translation.tree_dumps() {
            output::say(host, &format!("== after {}", dump.step))?;
            dump.text.lines().try_for_each(|line| output::say(host, line))?;
        }
        Ok(())
    }
}
