//! The loader, on small grammars: what it keeps, and how it names what is broken.

use spirv_kit_codegen::{Category, Grammar, Quantifier, Version, generate_tables};

const CORE: &str = r#"{
  "magic_number": "0x07230203", "major_version": 1, "minor_version": 4, "revision": 2,
  "instructions": [
    { "opname": "OpPaint", "aliases": ["OpPaintKHR"], "opcode": 9, "class": "Image", "version": "1.2",
      "lastVersion": "1.3", "capabilities": ["Paint"], "fromTheFuture": true,
      "operands": [{ "kind": "IdRef", "name": "Brush" }, { "kind": "Tint", "quantifier": "?" }] },
    { "opname": "OpRest", "opcode": 0, "extensions": ["SPV_KHR_rest"] },
    { "opname": "OpPaintNV", "opcode": 9, "version": "None" }
  ],
  "operand_kinds": [
    { "kind": "IdRef", "category": "Id" },
    { "kind": "Capability", "category": "ValueEnum", "enumerants": [{ "enumerant": "Paint", "value": 3 }] },
    { "kind": "Tint", "category": "BitEnum", "enumerants": [
      { "enumerant": "Red", "value": "0x0010", "parameters": [{ "kind": "IdRef", "quantifier": "*" }] }] },
    { "kind": "Two", "category": "Composite", "bases": ["IdRef", "IdRef"] }
  ]
}"#;

fn core() -> Grammar {
    Grammar::load_core("core.json", CORE).unwrap()
}

#[test]
fn keeps_file_order_and_gives_a_value_its_first_name() {
    let instructions = core().instructions;
    assert!(instructions.iter().map(|entry| &entry.name).eq(["OpPaint", "OpRest", "OpPaintNV"]));
    assert!(instructions.distinct().map(|entry| entry.value).eq([9, 0]));
    assert_eq!(instructions.by_value(9).unwrap().name, "OpPaint");
    assert_eq!(instructions.by_name("OpPaintKHR").unwrap().name, "OpPaint");
    assert!(instructions.names_of(9).eq(["OpPaint", "OpPaintKHR", "OpPaintNV"]));
}

#[test]
fn reads_operands_and_requirements() {
    let core = core();
    assert_eq!(core.magic_number, Some(0x0723_0203));
    let paint = core.instructions.by_value(9).unwrap();
    assert_eq!((paint.operands[0].name.as_str(), paint.operands[1].quantifier), ("Brush", Quantifier::Optional));
    assert_eq!(paint.requirements.first_version, Some(Version { major: 1, minor: 2 }));
    assert_eq!(paint.requirements.last_version, Some(Version { major: 1, minor: 3 }));
    assert_eq!(core.instructions.by_value(0).unwrap().requirements.first_version, None);
    let tint = core.operand_kind("Tint").unwrap();
    assert_eq!(tint.category, Category::BitEnum);
    assert_eq!(tint.enumerants.by_value(16).unwrap().operands[0].quantifier, Quantifier::Many);
}

#[test]
fn takes_a_byte_order_mark_and_crlf() {
    let saved = format!("\u{feff}{}", CORE.replace('\n', "\r\n"));
    assert_eq!(format!("{:?}", Grammar::load_core("core.json", &saved).unwrap()), format!("{:?}", core()));
}

#[test]
fn errors_name_the_file_and_the_entry() {
    let damage = [
        (r#""opcode": 0"#, r#""opcode": 65536"#, "instruction OpRest: opcode 65536 is above"),
        (r#""opcode": 0"#, r#""opcode": -1"#, "instruction OpRest: -1 is not"),
        (r#""opcode": 0,"#, "", "instruction OpRest: it has no `opcode`"),
        (r#""opname": "OpRest","#, "", "instruction number 2: it needs a string `opname`"),
        ("OpPaintNV", "OpPaintKHR", "instruction OpPaintKHR: the name OpPaintKHR is defined twice"),
        ("SPV_KHR_rest", "no way", "instruction OpRest: \"no way\" is not a name"),
        (r#"["Paint"]"#, r#"["Pain"]"#, "instruction OpPaint: there is no capability Pain"),
        (r#""Tint", "q"#, r#""Tin", "q"#, "instruction OpPaint: there is no operand kind Tin"),
        ("1.2", "one", "instruction OpPaint: \"one\" is not a version"),
        ("1.3", "1.1", "instruction OpPaint: its last version is before"),
        ("0x0010", "0xZ", "Tint enumerant Red: \"0xZ\" is not"),
        ("*", "+", "Tint enumerant Red: unknown variant `+`"),
        ("BitEnum", "Bits", "operand kind Tint: unknown variant `Bits`"),
        (r#"["IdRef", "IdRef"]"#, r#"["IdRef"]"#, "operand kind Two: a pair needs 2 bases"),
        (r#""Two""#, r#""Tint""#, "operand kind Tint: it is defined twice"),
        ("\n}", "", "JSON: EOF"),
    ];
    for (good, bad, expected) in damage {
        let message = Grammar::load_core("core.json", &CORE.replace(good, bad)).unwrap_err().to_string();
        assert!(message.starts_with(&format!("core.json: {expected}")), "{message}");
    }
}

#[test]
fn an_extended_set_uses_core_kinds() {
    let json = r#"{ "instructions": [{ "opname": "Mix", "opcode": 70000, "operands": [{ "kind": "Tint" }] }] }"#;
    assert!(Grammar::load_extended("set.json", json, &core()).unwrap().instructions.by_value(70000).is_some());
    let error = Grammar::load_extended("set.json", &json.replace("Tint", "Hue"), &core()).unwrap_err();
    assert_eq!(error.to_string(), "set.json: instruction Mix: there is no operand kind Hue");
}

#[test]
fn the_generator_names_a_missing_file() {
    assert_eq!(generate_tables([("spirv.core.grammar.json", CORE)]).unwrap_err().file, "spir-v.xml");
}
