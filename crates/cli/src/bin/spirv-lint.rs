//! The command `spirv-lint`.

fn main() -> std::process::ExitCode {
    spirv_kit_cli::Tool::Lint.main()
}
