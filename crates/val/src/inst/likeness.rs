//! Whether two types are alike enough to copy a value from one to the other.

use hashbrown::HashSet;

use crate::prelude::*;

/// Whether two types are the same but for the decorations of their arrays and structures.
pub(crate) fn logically_match(cx: &Context, first: Id, second: Id) -> bool {
    match_with(cx, first, second, |_, _| true)
}

/// As [`logically_match`], if `agree` also holds of each pair of structures.
pub(crate) fn match_with(cx: &Context, first: Id, second: Id, agree: impl Fn(Id, Id) -> bool) -> bool {
    let (mut pending, mut seen) = (vec![(first, second)], HashSet::new());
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
            _ => return false,
        }
    }
    true
}
