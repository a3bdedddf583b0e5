//! The decorations whose parameter is a string, which the tree does not keep.

use spirv_kit_grammar::Decoration;
use spirv_kit_ir::{Id, Module, Section, split_string, view};

use crate::collections::HashMap;

/// The string of each id that has the decoration itself, and not on a member.
pub(super) fn of_decoration(module: &Module, decoration: Decoration) -> HashMap<Id, String> {
    let all = module.views::<view::AnyDecorate<'_>>(Section::Annotations);
    all.filter(|found| found.decoration == decoration && found.member.is_none())
        .map(|found| (found.target, String::from_utf8_lossy(split_string(found.parameters).0).into_owned()))
        .collect()
}
