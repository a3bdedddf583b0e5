//! Names, paths and source lines come from users, and must not break a message's line or command a terminal.

use std::borrow::Cow;

/// Whether a terminal or a log viewer acts on a character in place of showing it.
pub(crate) fn is_command(character: char) -> bool {
    let is_line_separator = matches!(character, '\u{2028}' | '\u{2029}');
    let changes_direction = matches!(character, '\u{202a}'..='\u{202e}' | '\u{2066}'..='\u{2069}');
    character.is_control() && character != '\t' || is_line_separator || changes_direction
}

/// The text on one line, with line ends and other control characters written as escapes. Tabs stay.
///
/// ```
/// assert_eq!(spirv_kit_diagnostic::printable("a\x1b[2J\nb"), r"a\u{1b}[2J\nb");
/// ```
pub fn printable(text: &str) -> Cow<'_, str> {
    if !text.contains(is_command) {
        return Cow::Borrowed(text);
    }
    let mut shown = String::with_capacity(text.len());
    for character in text.chars() {
        if is_command(character) {
            shown.extend(character.escape_default());
        } else {
            shown.push(character);
        }
    }
    Cow::Owned(shown)
}
