//! Runs each `test-data/**/*.spvasm` whose first line is a command, against the `.snap` file beside it.
//!
//! `INSTA_UPDATE=always cargo test -p spirv-kit-cli --test snapshots [FILTER]` rewrites the snapshots.

use std::path::{Path, PathBuf};
use std::process::ExitCode;

use libtest_mimic::{Arguments, Trial};
use spirv_kit_cli::Tool;

fn main() -> ExitCode {
    let root = Path::new(env!("CARGO_MANIFEST_DIR")).join("../../test-data").canonicalize().unwrap();
    let files = walkdir::WalkDir::new(&root).sort_by_file_name().into_iter().map(|entry| entry.unwrap().into_path());
    let texts = files.filter(|path| path.extension().is_some_and(|extension| extension == "spvasm"));
    let trials: Vec<Trial> = texts.filter_map(|path| trial(&root, path)).collect();
    assert!(!trials.is_empty(), "{} has no tests", root.display());
    libtest_mimic::run(&Arguments::from_args(), trials).exit_code()
}

fn trial(root: &Path, path: PathBuf) -> Option<Trial> {
    let source = std::fs::read(&path).unwrap();
    // A snapshot beside a file with no command means that the first line has a typing mistake.
    if Tool::of_test(&source).is_none() && !path.with_extension("snap").exists() {
        return None;
    }
    Some(Trial::test(path.strip_prefix(root).unwrap().display().to_string(), move || {
        let (tool, flags) = Tool::of_test(&source).ok_or("the first line is not `; COMMAND FLAGS`")?;
        let transcript = tool.transcript(&flags, path.file_name().unwrap().to_str().unwrap(), &source);
        let name = path.file_stem().unwrap().to_str().unwrap();
        insta::with_settings!(
            { snapshot_path => path.parent().unwrap(), prepend_module_to_snapshot => false, omit_expression => true },
            { insta::assert_snapshot!(name, transcript) }
        );
        Ok(())
    }))
}
