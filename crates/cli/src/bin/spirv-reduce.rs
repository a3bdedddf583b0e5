//! The command `spirv-reduce`.

fn main() -> std::process::ExitCode {
    spirv_kit_cli::Tool::Reduce.main()
}
