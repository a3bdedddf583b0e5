//! Modules with instructions that the grammar lacks.

use spirv_kit_diff::{Options, diff};

#[test]
fn the_words_of_an_unknown_entry_point_identify_no_id() {
    let entry_point = [0x0004_000f, 0xffff, 1, 0];
    let name_of_id_55 = [0x0003_0005, 55, 0];
    let words = [&[0x0723_0203, 0x0001_0000, 0, 56, 0][..], &entry_point, &name_of_id_55].concat();
    let old = spirv_kit_binary::read(&words).unwrap();
    // This gives the named id the number 1, which is also a word of the entry point.
    let new = old.compact_ids().unwrap();
    assert_eq!(diff(&old, &new, &Options::default()).changed_lines(), 0);
}
