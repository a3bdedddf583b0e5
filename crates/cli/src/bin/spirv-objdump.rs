//! The command `spirv-objdump`.

fn main() -> std::process::ExitCode {
    spirv_kit_cli::Tool::Objdump.main()
}
