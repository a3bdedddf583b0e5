//! What a grammar says reaches a header as a name or a comment, or is refused.

use spirv_kit_codegen::{Error, Grammar, Header, core_headers, extended_header};

fn grammar(start: &str, kind: &str, enumerant: &str) -> Grammar {
    let json = format!(
        r#"{{ {start} "instructions": [{{ "opname": "OpRest", "opcode": 0 }}], "operand_kinds": [
            {{ "kind": "{kind}", "category": "ValueEnum", "enumerants": [
                {{ "enumerant": "2D", "value": 0 }}, {{ "enumerant": "{enumerant}", "value": 1 }}] }}] }}"#
    );
    Grammar::load_any("g.json", &json).unwrap()
}

fn core(start: &str, kind: &str, enumerant: &str) -> Result<Vec<Header>, Error> {
    let start = format!(r#"{start} "magic_number": 7, "major_version": 1, "minor_version": 0,"#);
    core_headers("g.json", &grammar(&start, kind, enumerant))
}

#[test]
fn a_name_that_a_header_cannot_declare_is_refused() {
    let cases = [
        ("Tint", "class", "class: it is a keyword in spirv.hpp11"),
        ("Tint", "end", "end: it is a keyword in spirv.lua"),
        ("Tint", "sealed", "sealed: it is a keyword in spirv.cs"),
        ("Tint", "defer", "defer: it is a keyword in spirv.bf"),
        ("Tint", "unittest", "unittest: it is a keyword in spv.d"),
        ("whi", "le", "while: it is a keyword in spirv.hpp"),
        ("int", "Red", "int: it is a keyword in spirv.hpp"),
        ("Tint", "__LINE__", "SpvTint__LINE__: it is reserved for the compiler in spirv.h"),
        ("3D", "Red", "3D: it would start with a digit in spirv.hpp"),
        ("Tint", "Max", "SpvTintMax: it would be declared twice in spirv.h"),
        ("Tint", "Tint2D", "Tint2D: it would be declared twice in spirv.hpp11"),
        ("Tint", "ToString", "SpvTintToString: it would be declared twice in spirv.h"),
        ("Version", "Red", "SpvVersion: it would be declared twice in spirv.h"),
        ("Op", "Red", "SpvOp: it would be declared twice in spirv.h"),
    ];
    for (kind, enumerant, expected) in cases {
        assert_eq!(core("", kind, enumerant).unwrap_err().to_string(), format!("g.json: the name {expected}"));
    }
    // A keyword of Python, whose header quotes its names.
    assert!(core("", "Tint", "None").unwrap().iter().any(|header| header.text.contains("'None' : 1")));
}

#[test]
fn an_extended_header_checks_names_with_their_prefix() {
    let header = |name, enumerant| extended_header("g.json", &grammar("", "Tint", enumerant), name);
    assert!(header("Set", "class").unwrap().text.contains("Setclass = 1,"));
    for (name, enumerant, entry) in
        [("cl", "ass", "class"), ("Set", "OpRest", "SetOpRest"), ("9", "Red", "9Instructions")]
    {
        assert_eq!(header(name, enumerant).unwrap_err().entry, format!("the name {entry}"));
    }
    assert!(header("../Set", "Red").is_err());
}

#[test]
fn a_copyright_stays_in_comments() {
    let lines = r#""copyright": ["coding: utf-7 TEXT", "a\nTEXT\rTEXT\u2028TEXT", "TEXT\\", "TEXT??/", "[[ */ TEXT"],"#;
    for header in core(lines, "Tint", "Red").unwrap().iter().filter(|header| header.file_name != "spirv.json") {
        let quoted = Vec::from_iter(header.text.lines().enumerate().filter(|(_, line)| line.contains("TEXT")));
        assert_eq!(quoted.len(), 5, "{}", header.file_name);
        for (number, line) in quoted {
            assert!(number >= 2 && ["// ", "-- ", "# "].iter().any(|start| line.starts_with(start)), "{line}");
            assert!(line.bytes().all(|byte| matches!(byte, b' '..=b'~') && !b"\\?".contains(&byte)), "{line}");
        }
    }
}
