//! Development tasks, run as `cargo xtask TASK`. docs/development.md describes them.

mod bench;
mod capi;
mod cmake;
mod codegen;
mod conformance;
mod counts;
mod coverage;
mod cross;
mod cross_headers;
mod damage;
mod decorations;
mod diff;
mod differential;
mod dist;
mod fuzz;
mod gaps;
mod guided;
mod headers;
mod lavapipe;
mod lint;
#[cfg(test)]
mod manifests;
mod matrix;
mod metal;
mod opencl;
mod optimize;
mod options;
mod package;
mod programs;
mod reduce;
mod released;
mod setup;
mod skipped;
mod snippets;
mod triage;
mod verify;
mod web;
mod webgpu;
mod windows;

use std::process::ExitCode;

use clap::Parser;
use spirv_kit_bench::paths::NoSharedFolder;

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
    /// Run the tests, and measure how many lines of each library crate they reach.
    Coverage(coverage::Arguments),
    /// Compile and run the last release's examples and snippets against today's crates.
    Released,
    /// Run the cases and the corpus of ../shared.
    Conformance(conformance::Arguments),
    /// Translate the corpus, and have compilers judge the output.
    Cross(cross::Arguments),
    /// Give spvc and SPIRV-Cross the same flags, and compare the slots and what compilers say.
    Options(options::Arguments),
    /// Link translated pairs of vertex and fragment shaders in Mesa and WebGL.
    Pairs(cross::pairs::Arguments),
    /// Translate a shader for each instruction and type to each target, and compile the text.
    Matrix(matrix::Arguments),
    /// Compare verdicts with the reference on mutants of the corpus.
    Differential(differential::Arguments),
    /// Check the interpreter, or an optimizer, against the Vulkan driver lavapipe.
    Lavapipe(lavapipe::Arguments),
    /// Have clang check and run our MSL, with a mock header for Metal's library.
    Metal(metal::Arguments),
    /// Have Tint judge our WGSL, and Dawn run it on lavapipe.
    Webgpu(webgpu::Arguments),
    /// Compile the OpenCL C sources of test-data/ apart, link them, and have the reference validate the result.
    Opencl,
    /// Optimize the corpus, and check validity, results and size.
    Optimize(optimize::Arguments),
    /// Optimize random well-defined shaders, and check them with SPIRV-Tools and on lavapipe.
    Programs(programs::Arguments),
    /// Optimize the corpus, and look for decorations that were lost.
    Decorations,
    /// Measure how often the interpreter sees changed arithmetic, and earns "same results" after -O.
    Verify(verify::Arguments),
    /// Make variants of the corpus, and check them and our optimizer on them.
    Fuzz(fuzz::Arguments),
    /// Reduce corpus modules beside the reference's reducer.
    Reduce(reduce::Arguments),
    /// Compare the size and the speed of our diff with the reference's.
    Diff(diff::Arguments),
    /// Check that our linter finds in the corpus all that the reference's finds, and count what else it finds.
    Lint(lint::Arguments),
    /// Install the commands, the C library and its headers.
    Install(spirv_kit_install::Arguments),
    /// Install and package the last commit as a user would, and use the results outside the checkout.
    Package,
    /// Make an archive of the commands, libraries, headers and manual, and use it outside the checkout.
    Dist(dist::Arguments),
    /// Build the npm package and the playground.
    Web(web::Arguments),
    /// Compile the Rust in the README and docs/.
    Snippets,
    /// Run the C and C++ test programs under AddressSanitizer, and against the reference.
    Capi(capi::Arguments),
    /// Build a small client with CMake, through add_subdirectory and through the installed packages.
    Cmake,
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
    /// Count the instructions that the commands execute, and fail if a count has moved by 5%.
    Counts(counts::Arguments),
    /// Build the commands for Windows, and run their tests under Wine.
    Windows,
    /// Check that time grows no faster than the input.
    Scaling(bench::Arguments),
    #[command(hide = true)]
    ReduceTest(reduce::Test),
    #[command(hide = true)]
    ReferenceWorker,
    #[command(hide = true)]
    LavapipeWorker,
}

fn run(task: Task) -> anyhow::Result<()> {
    match task {
        Task::Setup => setup::run(),
        Task::Codegen { check } => codegen::run(check),
        Task::Conformance(arguments) => conformance::run(&arguments),
        Task::Coverage(arguments) => coverage::run(&arguments),
        Task::Released => released::run(),
        Task::Cross(arguments) => cross::run(&arguments),
        Task::Options(arguments) => options::run(&arguments),
        Task::Pairs(arguments) => cross::pairs::run(&arguments),
        Task::Matrix(arguments) => matrix::run(&arguments),
        Task::Differential(arguments) => differential::run(&arguments),
        Task::Lavapipe(arguments) => lavapipe::run(&arguments),
        Task::LavapipeWorker => lavapipe::dispatch::serve(),
        Task::Metal(arguments) => metal::run(&arguments),
        Task::Webgpu(arguments) => webgpu::run(&arguments),
        Task::Opencl => opencl::run(),
        Task::Optimize(arguments) => optimize::run(&arguments),
        Task::Programs(arguments) => programs::run(&arguments),
        Task::Decorations => decorations::run(),
        Task::Verify(arguments) => verify::run(&arguments),
        Task::Fuzz(arguments) => fuzz::run(&arguments),
        Task::Reduce(arguments) => reduce::run(&arguments),
        Task::ReduceTest(test) => test.run(),
        Task::Diff(arguments) => diff::run(&arguments),
        Task::Lint(arguments) => lint::run(&arguments),
        Task::Install(arguments) => spirv_kit_install::install(&arguments),
        Task::Package => package::run(),
        Task::Dist(arguments) => dist::run(&arguments),
        Task::Web(arguments) => web::run(&arguments),
        Task::Snippets => snippets::run(),
        Task::Capi(arguments) => capi::run(&arguments),
        Task::Cmake => cmake::run(),
        Task::Gaps => gaps::run(),
        Task::Headers => headers::run(),
        Task::Damage(arguments) => damage::run(&arguments),
        Task::Guided(arguments) => guided::run(&arguments),
        Task::Bench(arguments) => bench::run("bench", &arguments),
        Task::Counts(arguments) => counts::run(&arguments),
        Task::Windows => windows::run(),
        Task::Scaling(arguments) => bench::run("scaling", &arguments),
        Task::ReferenceWorker => differential::worker::serve(),
    }
}

fn main() -> ExitCode {
    let outcome = match run(Task::parse()) {
        Err(error) if error.is::<NoSharedFolder>() => {
            let arguments = Vec::from_iter(std::env::args().skip(1));
            skipped::note(&format!("`cargo xtask {}`", arguments.join(" ")), NoSharedFolder);
            Ok(())
        }
        outcome => outcome,
    };
    match outcome.and(skipped::summarize()) {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) => {
            eprintln!("error: {error:#}");
            ExitCode::FAILURE
        }
    }
}
