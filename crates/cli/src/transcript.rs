//! Runs a test file whose first line is its command, such as `; spirv-val --target-env vulkan1.3`.

use std::fmt::Write;

use spirv_kit::text::{DisassembleOptions, disassemble};

use crate::{MemoryHost, Tool};

impl Tool {
    /// The command and flags that the first line of a test file names, if it does.
    #[doc(hidden)]
    pub fn of_test(source: &[u8]) -> Option<(Self, Vec<&str>)> {
        let first_line = source.split(|byte| *byte == b'\n').next()?.strip_prefix(b";")?;
        let mut words = str::from_utf8(first_line).ok()?.split_whitespace();
        Some((Self::from_name(words.next()?)?, words.collect()))
    }

    /// Runs the command on `source` as the file `name`, and tells all that it did. Binary output is disassembled.
    #[doc(hidden)]
    pub fn transcript(self, flags: &[&str], name: &str, source: &[u8]) -> String {
        let host = MemoryHost::default().with_file(name, source);
        let status = self.parse(flags.iter().chain([&name])).run(&host);
        let mut streams = vec![("stdout".to_owned(), host.stdout()), ("stderr".to_owned(), host.stderr().into())];
        let written = host.files().into_iter().filter(|(path, bytes)| path != name || bytes != source);
        streams.extend(written.map(|(path, bytes)| (path.display().to_string(), bytes)));

        let mut transcript = format!("exit status {status}\n");
        for (label, bytes) in streams.into_iter().filter(|(_, bytes)| !bytes.is_empty()) {
            let text = show_module(&bytes).unwrap_or(bytes);
            let _ = write!(transcript, "--- {label}\n{}", String::from_utf8_lossy(&text));
        }
        transcript
    }
}

/// Ids stay numbers, so that a test sees how they were assigned.
fn show_module(bytes: &[u8]) -> Option<Vec<u8>> {
    let mut options = DisassembleOptions::default();
    options.friendly_names = false;
    options.unknown_opcodes = true;
    disassemble(&bytemuck::pod_collect_to_vec(bytes), &options).ok()
}
