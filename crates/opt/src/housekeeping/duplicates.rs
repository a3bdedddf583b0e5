//! Keeps the first of each set of equal declarations.

use crate::analysis::{decorations, validity};
use crate::prelude::*;

/// Merges the types that may be declared only once, and that have become equal because their constants were merged.
pub(crate) fn merge_equal_types(editor: &mut Editor) {
    let unique =
        editor.section(Section::Globals).filter(|inst| validity::must_be_unique(inst.op()) && inst.id() != Id::NONE);
    let mut firsts = Map::default();
    // In order, since a merge can make later types equal.
    for handle in Vec::from_iter(unique.map(Inst::from)) {
        let inst = editor.inst(handle);
        let first = *firsts.entry((inst.op(), inst.operands().to_words())).or_insert(inst.id());
        // Types that differ in a decoration, such as the condition under which they exist, are not one type.
        if first != inst.id() && decorations::can_stand_for(editor, first, inst.id()) {
            editor.replace(handle, first);
        }
    }
}

pub(super) fn remove_duplicates(cx: &mut Context<'_>) -> Result {
    for section in [Section::Capabilities, Section::Extensions, Section::Annotations] {
        let mut seen = Set::default();
        cx.remove_if(section, |inst| !seen.insert(inst.words().to_words()));
    }
    // In order, since a merge can make later types equal.
    let mut firsts = Map::default();
    for handle in [Section::Imports, Section::Globals].map(|section| cx.section(section).handles()).concat() {
        let inst = cx.inst(handle);
        let id = inst.id();
        let is_announced = || cx.users(id).any(|user| user.op() == Op::TypeForwardPointer);
        if !(inst.op().is_type() || inst.op() == Op::ExtInstImport) || id == Id::NONE || is_announced() {
            continue;
        }
        let mut decorations: Vec<_> =
            cx.decorations(id).map(|found| (found.member, found.decoration.0, found.parameters.to_vec())).collect();
        decorations.sort_unstable();
        let first = *firsts.entry((inst.op(), inst.operands().to_words(), decorations)).or_insert(id);
        if first != id {
            cx.replace(handle, first);
        }
    }
    // A logical copy must be between two different types.
    let copies =
        cx.views::<view::CopyLogical>(Section::Functions).filter(|copy| copy.inst.ty() == cx.type_of(copy.operand));
    for (copy, operand) in copies.map(|copy| (copy.inst.handle(), copy.operand)).collect::<Vec<_>>() {
        cx.rewrite(copy, Op::CopyObject, operand);
    }
    Ok(())
}
