//! Whether two types are alike enough to copy a value from one to the other, as `OpCopyLogical` defines it.

use hashbrown::HashSet;
use spirv_kit_ir::{Id, Type};

use crate::context::Context;

/// Whether two types are the same but for the decorations of their arrays and structures.
pub(crate) fn logically_match(cx: &Context, first: Id, second: Id) -> bool {
    mismatches(cx, first, second, |_, _| true).next().is_none()
}

/// The pairs of parts in which two types differ in more than decorations. Two structures also differ if `agree` does
/// not hold of them.
pub(crate) fn mismatches(
    cx: &Context,
    first: Id,
    second: Id,
    agree: impl Fn(Id, Id) -> bool,
) -> impl Iterator<Item = (Id, Id)> {
    let mut pending = vec![(first, second)];
    // Types share their parts, so without this the pairs could grow exponentially.
    let mut seen = HashSet::new();
    std::iter::from_fn(move || {
        while let Some((first, second)) = pending.pop() {
            if first == second || !seen.insert((first, second)) {
                continue;
            }
            match (cx.ty(first), cx.ty(second)) {
                (Type::Array { element, length }, Type::Array { element: other, length: other_length })
                    if length == other_length =>
                {
                    pending.push((element, other));
                }
                (Type::Struct { members }, Type::Struct { members: others })
                    if members.len() == others.len() && agree(first, second) =>
                {
                    pending.extend(members.iter().copied().zip(others.iter().copied()));
                }
                _ => return Some((first, second)),
            }
        }
        None
    })
}
