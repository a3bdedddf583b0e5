//! The command `spirv-val`.

fn main() -> std::process::ExitCode {
    spirv_kit_cli::Tool::Val.main()
}
