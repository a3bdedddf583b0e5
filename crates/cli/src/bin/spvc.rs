//! The command `spvc`.

fn main() -> std::process::ExitCode {
    spirv_kit_cli::Tool::Spvc.main()
}
