//! The command `spirv-fuzz`.

fn main() -> std::process::ExitCode {
    spirv_kit_cli::Tool::Fuzz.main()
}
