//! The command `spirv-cfg`.

fn main() -> std::process::ExitCode {
    spirv_kit_cli::Tool::Cfg.main()
}
