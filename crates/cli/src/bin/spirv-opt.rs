//! The command `spirv-opt`.

fn main() -> std::process::ExitCode {
    spirv_kit_cli::Tool::Opt.main()
}
