//! The passes that inline calls.

use super::{asks_to_stay, inline_where, passes_handles};
use crate::analysis::calls;

passes! {
    title: "Inlining",
    with_unknown: DoesWhatItCan,

    /// Inline every call that an entry point or export reaches.
    fn inline_entry_points_exhaustive() {
        flag: "--inline-entry-points-exhaustive",
        run: |cx| inline_where(cx, calls::is_root, |editor, callee| !asks_to_stay(editor, callee)),
    }

    /// Inline the calls that pass or return images and samplers.
    fn inline_entry_points_opaque() {
        flag: "--inline-entry-points-opaque",
        run: |cx| inline_where(cx, |_, _| true, passes_handles),
    }
}
