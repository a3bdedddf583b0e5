//! The command `spirv-headers`.

fn main() -> std::process::ExitCode {
    spirv_kit_cli::Tool::Headers.main()
}
