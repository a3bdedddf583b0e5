//! The command `spirv-diff`.

fn main() -> std::process::ExitCode {
    spirv_kit_cli::Tool::Diff.main()
}
