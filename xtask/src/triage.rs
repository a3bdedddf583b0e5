//! Helps to make sense of many failures: catches panics, and groups messages that say the same.

use std::cell::RefCell;
use std::collections::BTreeMap;
use std::panic::{self, AssertUnwindSafe};
use std::sync::Once;

use spirv_kit::text::{DisassembleOptions, disassemble};

thread_local! {
    /// `Some` while a panic would be caught; then holds its message.
    static CAUGHT: RefCell<Option<String>> = const { RefCell::new(None) };
}

/// Runs `work`, and turns a panic into its message and place without printing it.
pub(crate) fn catch<T>(work: impl FnOnce() -> T) -> Result<T, String> {
    static HOOK: Once = Once::new();
    HOOK.call_once(|| {
        let usual = panic::take_hook();
        panic::set_hook(Box::new(move |info| {
            CAUGHT.with_borrow_mut(|caught| match caught {
                Some(message) => *message = info.to_string().replace('\n', " "),
                None => usual(info),
            });
        }));
    });
    CAUGHT.set(Some(String::new()));
    let result = panic::catch_unwind(AssertUnwindSafe(work));
    let message = CAUGHT.take();
    result.map_err(|_| message.unwrap_or_default())
}

pub(crate) fn first_line(text: &str) -> &str {
    text.lines().next().unwrap_or_default()
}

/// The first line of a message, less the ids and numbers that differ from case to case.
pub(crate) fn gist(message: &str) -> String {
    let varies = |word: &str| {
        let is_number = word.trim_matches(|letter: char| letter.is_ascii_punctuation()).parse::<u64>().is_ok();
        is_number || word.contains('%')
    };
    first_line(message)
        .split_whitespace()
        .map(|word| if varies(word) { "_" } else { word })
        .collect::<Vec<_>>()
        .join(" ")
}

/// Groups items by a key, the biggest group first.
pub(crate) fn group<T>(items: impl IntoIterator<Item = T>, key: impl Fn(&T) -> String) -> Vec<(String, Vec<T>)> {
    let mut groups: BTreeMap<String, Vec<T>> = BTreeMap::new();
    for item in items {
        groups.entry(key(&item)).or_default().push(item);
    }
    let mut groups: Vec<_> = groups.into_iter().collect();
    groups.sort_by_key(|(_, members)| std::cmp::Reverse(members.len()));
    groups
}

/// A module as text, or as words where it cannot be disassembled.
pub(crate) fn module_text(words: &[u32]) -> String {
    let mut options = DisassembleOptions::default();
    options.unknown_opcodes = true;
    match catch(|| disassemble(words, &options)) {
        Ok(Ok(text)) => String::from_utf8_lossy(&text).into_owned(),
        _ => format!("; {words:08x?}\n"),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_gist_drops_ids_and_keeps_vuids() {
        assert_eq!(gist("[VUID-A-04154] '3[%x]' has 4, not 2.\n  OpNop"), "[VUID-A-04154] _ has _ not _");
    }

    #[test]
    fn a_panic_becomes_its_message() {
        assert!(catch(|| panic!("out of range")).unwrap_err().ends_with("out of range"));
    }
}
