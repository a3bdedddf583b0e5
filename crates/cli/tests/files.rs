//! No command loses a file, on a real file system with links, owners, limits and signals.
#![cfg(target_os = "linux")]

use std::collections::BTreeMap;
use std::fs::{self, Permissions};
use std::os::unix::fs::{MetadataExt, PermissionsExt, chown};
use std::os::unix::process::{CommandExt, ExitStatusExt};
use std::path::{Path, PathBuf};
use std::process::Command;

use rustix::process::{Pid, Signal, geteuid, kill_process};

const SHADER: &str = include_str!("../../../test-data/examples/gradient.spvasm");
/// Root may write any file and start any number of threads, so its tests run the commands as this user.
const NOBODY: u32 = 65534;

/// A folder in which an ordinary user runs shell commands. It starts with the module `in.spv`.
struct Folder {
    work: tempfile::TempDir,
    /// The commands, where that user can reach them.
    programs: tempfile::TempDir,
}

impl Folder {
    fn new(setup: &str) -> Self {
        let folder = Self { work: tempfile::tempdir().unwrap(), programs: tempfile::tempdir().unwrap() };
        let built = Path::new(env!("CARGO_BIN_EXE_spirv-as")).parent().unwrap();
        let programs = spirv_kit_cli::Tool::ALL.iter().map(|tool| built.join(tool.name()));
        // Another process copies, since a file that this one has open for writing could not be run.
        assert!(Command::new("cp").args(programs).arg(folder.programs.path()).status().unwrap().success());
        fs::set_permissions(&folder.programs, Permissions::from_mode(0o755)).unwrap();
        fs::set_permissions(&folder.work, Permissions::from_mode(0o777)).unwrap();
        fs::write(folder.path("in.spvasm"), SHADER).unwrap();
        folder.succeed(&format!("spirv-as in.spvasm -o in.spv; {setup}"));
        folder
    }

    fn path(&self, name: &str) -> PathBuf {
        self.work.path().join(name)
    }

    fn command(&self, script: &str) -> Command {
        let mut command = Command::new("/bin/sh");
        let search_path = format!("{}:/usr/bin:/bin", self.programs.path().display());
        command.args(["-ec", script]).current_dir(&self.work).env("PATH", search_path).env_remove("CLICOLOR_FORCE");
        if geteuid().is_root() {
            command.uid(NOBODY).gid(NOBODY);
        }
        command
    }

    /// Gives standard error.
    #[track_caller]
    fn succeed(&self, script: &str) -> String {
        let output = self.command(script).output().unwrap();
        assert!(output.status.success(), "{script}: {output:?}");
        String::from_utf8(output.stderr).unwrap()
    }

    /// The script must fail with this message, and change no file.
    #[track_caller]
    fn refuse(&self, script: &str, message: &str) {
        let before = self.files();
        let output = self.command(script).output().unwrap();
        let said = String::from_utf8(output.stderr).unwrap();
        assert!(output.status.code() == Some(1) && said.contains(message), "{script}: {said}");
        assert!(self.files() == before, "{script} changed a file");
    }

    fn files(&self) -> BTreeMap<String, Vec<u8>> {
        let entries = walkdir::WalkDir::new(&self.work).into_iter().map(Result::unwrap);
        let name = |path: &Path| path.strip_prefix(&self.work).unwrap().display().to_string();
        let files = entries.filter(|entry| entry.file_type().is_file());
        files.map(|file| (name(file.path()), fs::read(file.path()).unwrap())).collect()
    }

    fn names(&self, prefix: &str) -> Vec<String> {
        self.files().into_keys().filter(|name| name.starts_with(prefix)).collect()
    }
}

#[test]
fn no_output_lands_on_an_input_however_it_is_spelt() {
    let folder = Folder::new(
        "mkdir -p s/deep; cp in.spv s/a.spv; cp in.spv out.spv; ln -s in.spv soft; ln in.spv hard; ln -s s/deep down
         echo -O > flags; echo module,target,features > table; printf '#!/bin/sh\n' > test.sh; chmod +x test.sh
         spirv-fuzz in.spv -o v.spv --seed 1 --record r.json
         echo '{\"revision\": 1, \"instructions\": [{\"opname\": \"Spin\", \"opcode\": 1}]}' > Set.h",
    );
    for spelling in ["in.spv", "./in.spv", "$PWD/in.spv", "soft", "hard", "s/../in.spv", "down/../../in.spv"] {
        folder.refuse(&format!("spirv-fuzz in.spv -o w.spv --record {spelling}"), "would replace the input");
        folder.refuse(&format!("spirv-fuzz in.spv -o {spelling}"), "would replace the input");
    }
    let scripts = [
        "spirv-fuzz -o in.spv < in.spv",
        "spirv-fuzz in.spv --replay r.json -o r.json",
        "spirv-fuzz in.spv --shrink r.json -o w.spv --record ./r.json -- true",
        "spirv-fuzz in.spv --shrink r.json -o test.sh -- ./test.sh",
        "spirv-reduce in.spv -o test.sh -- sh test.sh",
        "PATH=$PWD:$PATH; cd s; spirv-reduce a.spv -o ../test.sh -- test.sh",
        "spirv-opt -Oconfig=flags in.spv -o ./flags",
        "spirv-opt s --out-dir s",
        "spirv-opt in.spv --out-dir new/..",
        "spirv-link in.spv --fnvar-targets table -o table",
        "spirv-link out.spv",
        "spirv-as out.spv",
        "spirv-headers Set.h --name Set",
    ];
    for script in scripts {
        folder.refuse(script, "would replace the input");
    }
    folder.succeed(
        "spirv-opt -O soft -o in.spv; spirv-link out.spv -o out.spv; spirv-fuzz hard -o /dev/null --record /dev/null",
    );
    folder.succeed("spirv-fuzz hard --replay r.json -o again.spv --record r.json; cmp v.spv again.spv");
}

#[test]
fn no_output_lands_on_another() {
    let folder =
        Folder::new("mkdir s o; ln -s new.spv ahead; cp in.spv s/a.spv; cp in.spv s/b.spv; ln -s a.spv o/b.spv");
    for flags in ["-o new.spv --record s/../new.spv", "-o new.spv --record ahead", "-o - --record /dev/stdout"] {
        folder.refuse(&format!("spirv-fuzz in.spv {flags}"), "are one file");
    }
    folder.refuse("spirv-opt s --out-dir o", "would both become");
    folder.refuse("spirv-reduce in.spv -o ./temp_0002.spv -- true", "a module under test");
    folder.succeed("spirv-dis in.spv ./in.spv --out-dir o");
}

#[test]
fn a_read_only_file_is_not_replaced() {
    let folder = Folder::new("mkdir o; echo mine > o/in.spv; chmod 444 o/in.spv; ln -s o/in.spv link");
    for flags in ["-o o/in.spv", "-o link", "--out-dir o"] {
        for program in ["spirv-opt", "spirv-fuzz"] {
            folder.refuse(&format!("{program} in.spv {flags}"), "it is read-only");
        }
    }
    folder.refuse("spirv-fuzz in.spv -o nowhere/v.spv --record r.json", "its folder does not exist");
}

#[test]
fn a_replaced_file_keeps_its_mode_and_owner() {
    let folder = Folder::new("echo old > kept; chmod 640 kept");
    if geteuid().is_root() {
        chown(folder.path("kept"), Some(1234), Some(4321)).unwrap();
    }
    let attributes = || fs::metadata(folder.path("kept")).map(|file| [file.mode(), file.uid(), file.gid()]).unwrap();
    let before = attributes();
    let mut assemble = Command::new(env!("CARGO_BIN_EXE_spirv-as"));
    assert!(assemble.current_dir(&folder.work).args(["in.spvasm", "-o", "kept"]).status().unwrap().success());
    assert_eq!(attributes(), before);
    assert_eq!(folder.files()["kept"], folder.files()["in.spv"]);
}

#[test]
fn an_output_folder_inside_an_input_folder_is_not_read() {
    let folder = Folder::new("mkdir s; cp in.spv s; ln -s s alias");
    for script in
        ["cd s; spirv-opt ../s --out-dir out", "spirv-opt alias --out-dir s/out", "spirv-opt s --out-dir alias/out"]
    {
        folder.succeed(script);
        folder.succeed(script);
        assert_eq!(folder.names("s/"), ["s/in.spv", "s/out/in.spv"], "{script}");
    }
}

#[test]
fn a_walk_passes_over_nothing_in_silence() {
    let folder = Folder::new("mkdir s; cp in.spv s/LOUD.SPV; ln -s .. s/up; ln -s gone s/lost; mkfifo s/pipe.spv");
    let said = folder.succeed("spirv-dis s --out-dir o");
    assert!(
        ["s/up is a link", "s/lost is a link", "s/pipe.spv is not"].iter().all(|part| said.contains(part)),
        "{said}"
    );
    assert_eq!(folder.names("o/"), ["o/LOUD.spvasm"]);
    folder.refuse("ln -s gone s/b.spv; spirv-val s", "cannot read s/b.spv: it is a link to nothing");
}

#[test]
fn a_batch_runs_where_no_thread_can_start() {
    let folder = Folder::new("mkdir s; cp in.spv s/a.spv; cp in.spv s/b.spv");
    folder.succeed("prlimit --nproc=1 spirv-val s; prlimit --nproc=1 spirv-opt -O s --out-dir o");
    assert_eq!(folder.names("o/"), ["o/a.spv", "o/b.spv"]);
    folder.refuse("prlimit --nproc=1 spirv-reduce in.spv -o r.spv --jobs 2 -- true", "cannot run the test");
}

#[test]
fn an_interrupted_batch_leaves_only_whole_outputs() {
    // Reading the pipe keeps the batch from ending before the signal.
    let folder = Folder::new("mkdir s; for n in $(seq 400); do ln in.spv s/$n.spv; done; mkfifo never.spv");
    let module = fs::read(folder.path("in.spv")).unwrap();
    for (round, signal) in [Signal::TERM, Signal::INT, Signal::HUP].into_iter().cycle().take(12).enumerate() {
        let script = format!("exec env --default-signal spirv-opt --skip-validation s never.spv --out-dir o{round}");
        let mut batch = folder.command(&script).env("RAYON_NUM_THREADS", "4").spawn().unwrap();
        while !folder.path(&format!("o{round}/1.spv")).exists() && batch.try_wait().unwrap().is_none() {
            std::thread::yield_now();
        }
        kill_process(Pid::from_child(&batch), signal).unwrap();
        assert_eq!(batch.wait().unwrap().signal(), Some(signal.as_raw()));
    }
    for (name, bytes) in folder.files().into_iter().filter(|(name, _)| name.starts_with('o')) {
        assert!(name.ends_with(".spv") && bytes == module, "{name}");
    }
}

#[test]
fn a_limit_on_file_size_leaves_the_old_file_and_no_draft() {
    let folder = Folder::new("echo old > kept");
    let before = folder.files();
    assert!(!folder.command("prlimit --fsize=16 --core=0 spirv-dis in.spv -o kept").output().unwrap().status.success());
    assert!(folder.files() == before);
}

#[test]
fn an_embedded_source_stays_in_its_folder_and_replaces_nothing_unasked() {
    let module = r#"%a = OpString "first" %b = OpString "../link/x" OpSource GLSL 1 %a "one" OpSource GLSL 1 %b "two""#;
    let folder = Folder::new(&format!("echo '{module}' > first; mkdir out elsewhere; ln -s ../elsewhere out/link"));
    folder.refuse("spirv-objdump --source --force --outdir out first", "leads out of the output folder");
    folder.refuse("spirv-objdump --source --force --outdir . first", "would replace the input");
    folder.succeed("rm out/link; spirv-objdump --source --outdir out first; echo edited > out/link/x");
    folder.refuse("spirv-objdump --source --outdir out first", "exists already");
    folder.succeed("spirv-objdump --source -f --outdir out first");
    assert_eq!(folder.files()["out/link/x"], b"two");
}
