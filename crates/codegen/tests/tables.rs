//! The generator of tables, on the project's own grammar files and on changed copies of them.

use std::collections::BTreeMap;
use std::fs;
use std::path::Path;

use spirv_kit_codegen::{Error, Tables, generate_tables};

type Files = BTreeMap<String, String>;

/// The text of each file in a folder of the project, by name.
fn read_folder(folder: &str) -> Files {
    let entries = fs::read_dir(Path::new(env!("CARGO_MANIFEST_DIR")).join("../..").join(folder)).unwrap();
    let read =
        |entry: fs::DirEntry| (entry.file_name().into_string().unwrap(), fs::read_to_string(entry.path()).unwrap());
    entries.map(Result::unwrap).map(read).collect()
}

fn generate(sources: &Files) -> Result<Tables, Error> {
    generate_tables(sources.iter().map(|(name, text)| (name.as_str(), text.as_str())))
}

/// The tests of the grammar and of the IR check the committed files, and so with this one they check the generator.
#[test]
fn the_committed_tables_are_what_the_grammar_gives() {
    let tables = generate(&read_folder("grammar")).unwrap();
    for (folder, fresh) in [("crates/grammar/src/generated", tables.grammar), ("crates/ir/src/generated", tables.ir)] {
        // `assert_eq!` would print megabytes.
        assert!(Files::from_iter(fresh) == read_folder(folder), "{folder} is stale; run `cargo xtask codegen`");
    }
}

#[test]
fn a_set_with_no_known_import_name_is_left_out_and_named() {
    let mut sources = read_folder("grammar");
    sources.insert("extinst.new.grammar.json".to_owned(), r#"{ "instructions": [] }"#.to_owned());
    let files = Files::from_iter(generate(&sources).unwrap().grammar);
    assert!(files["mod.rs"].contains(r#"Left out, as its import name is not known: "extinst.new.grammar.json""#));
}

#[test]
fn a_missing_file_is_named() {
    for name in ["spirv.core.grammar.json", "spir-v.xml", "extinst.glsl.std.450.grammar.json"] {
        let mut sources = read_folder("grammar");
        sources.remove(name);
        assert_eq!(generate(&sources).unwrap_err().to_string(), format!("{name}: file: it is missing"));
    }
}

#[test]
fn a_bad_generator_in_the_registry_is_found_by_its_line() {
    let mut sources = read_folder("grammar");
    let registry = "<registry><ids type='vendor'>\n<id value='65536' vendor='Big'/></ids></registry>";
    sources.insert("spir-v.xml".to_owned(), registry.to_owned());
    assert_eq!(
        generate(&sources).unwrap_err().to_string(),
        "spir-v.xml: generator on line 2: it needs a 16-bit `value` and a `vendor`"
    );
}
