//! The command `spirv-cross`.

fn main() -> std::process::ExitCode {
    spirv_kit_cli::Tool::SpirvCross.main()
}
