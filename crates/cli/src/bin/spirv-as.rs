//! The command `spirv-as`.

fn main() -> std::process::ExitCode {
    spirv_kit_cli::Tool::As.main()
}
