//! Development tasks, run as `cargo xtask TASK`. docs/development.md describes them.

mod bench;
mod capi;
mod codegen;
mod conformance;
mod cross;
mod damage;
mod decorations;
mod differential;
mod fuzz;
mod gaps;
mod guided;
mod headers;
mod install;
mod lavapipe;
mod metal;
mod opencl;
mod optimize;
mod package;
mod programs;
mod reduce;
mod setup;
mod snippets;
mod triage;

use std::process::ExitCode;

use clap::Parser;

/// Development tasks of spirv-kit.
#[derive(Parser)]
#[command(bin_name = "cargo xtask")]
enum Task {
    /// Install the reference tools and the other judges.
    Setup,
    /// Generate the grammar tables from the files in grammar/.
    Codegen {
        /// Write nothing, and fail if a table is stale.
        #[arg(long)]
        check: bool,
    },
    /// Run test-data/, and the cases and corpus of ../shared if it exists.
    Conformance(conformance::Arguments),
    /// Translate the corpus, and have compilers judge the output.
    Cross(cross::Arguments),
    /// Compare verdicts with the reference on mutants of the corpus.
    Differential(differential::Arguments),
    /// Check the interpreter, or an optimizer, against the Vulkan driver lavapipe.
    Lavapipe(lavapipe::Arguments),
    /// Have clang check and run our MSL, with a stand-in for Metal's library.
    Metal(metal::Arguments),
    /// Compile the OpenCL C sources of test-data/ apart, link them, and have the reference validate the result.
    Opencl,
    /// Optimize the corpus, and check validity, results and size.
    Optimize(optimize::Arguments),
    /// Optimize random well-defined shaders, and check them with SPIRV-Tools and on lavapipe.
    Programs(programs::Arguments),
    /// Optimize the corpus, and look for decorations that were lost.
    Decorations,
    /// Make variants of the corpus, and check them and our optimizer on them.
    Fuzz(fuzz::Arguments),
    /// Reduce corpus modules beside the reference's reducer.
    Reduce(reduce::Arguments),
    /// Install the commands, the C library and its headers.
    Install(install::Arguments),
    /// Install and package the last commit as a user would, and use the results outside the checkout.
    Package,
    /// Compile the Rust in the README and docs/.
    Snippets,
    /// Run the C and C++ test programs under AddressSanitizer, and against the reference.
    Capi,
    /// List the commands, flags and declarations that SPIRV-Tools has and we lack.
    Gaps,
    /// Compare the generated headers with SPIRV-Headers' own.
    Headers,
    /// Run damaged corpus modules through every command, under limits on memory, time and stack.
    Damage(damage::Arguments),
    /// Run the coverage-guided fuzz targets.
    Guided(guided::Arguments),
    /// Time our tools beside their peers, and draw the README's chart.
    Bench(bench::Arguments),
    /// Check that time grows no faster than the input.
    Scaling(bench::Arguments),
    #[command(hide = true)]
    ReduceTest(reduce::Test),
    #[command(hide = true)]
    ReferenceWorker,
    #[command(hide = true)]
    LavapipeWorker,
}

fn main() -> ExitCode {
    let outcome = match Task::parse() {
        Task::Setup => setup::run(),
        Task::Codegen { check } => codegen::run(check),
        Task::Conformance(arguments) => conformance::run(&arguments),
        Task::Cross(arguments) => cross::run(&arguments),
        Task::Differential(arguments) => differential::run(&arguments),
        Task::Lavapipe(arguments) => lavapipe::run(&arguments),
        Task::LavapipeWorker => lavapipe::dispatch::serve(),
        Task::Metal(arguments) => metal::run(&arguments),
        Task::Opencl => opencl::run(),
        Task::Optimize(arguments) => optimize::run(&arguments),
        Task::Programs(arguments) => programs::run(&arguments),
        Task::Decorations => decorations::run(),
        Task::Fuzz(arguments) => fuzz::run(&arguments),
        Task::Reduce(arguments) => reduce::run(&arguments),
        Task::ReduceTest(test) => test.run(),
        Task::Install(arguments) => install::run(&arguments),
        Task::Package => package::run(),
        Task::Snippets => snippets::run(),
        Task::Capi => capi::run(),
        Task::Gaps => gaps::run(),
        Task::Headers => headers::run(),
        Task::Damage(arguments) => damage::run(&arguments),
        Task::Guided(arguments) => guided::run(&arguments),
        Task::Bench(arguments) => bench::run("bench", &arguments),
        Task::Scaling(arguments) => bench::run("scaling", &arguments),
        Task::ReferenceWorker => differential::worker::serve(),
    };
    outcome.inspect_err(|error| eprintln!("error: {error:#}")).map_or(ExitCode::FAILURE, |()| ExitCode::SUCCESS)
}
