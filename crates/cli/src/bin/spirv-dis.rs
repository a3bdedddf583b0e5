//! The command `spirv-dis`.

fn main() -> std::process::ExitCode {
    spirv_kit_cli::Tool::Dis.main()
}
