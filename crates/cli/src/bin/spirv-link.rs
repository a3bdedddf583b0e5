//! The command `spirv-link`.

fn main() -> std::process::ExitCode {
    spirv_kit_cli::Tool::Link.main()
}
