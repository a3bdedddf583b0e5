//! Whole modules: round trips over the entire grammar, text as people save it, and damaged input.

mod common;

use common::{body, config, plain_text};
use proptest::prelude::*;
use proptest::sample::Index;
use spirv_kit_grammar::{Category, Op, OperandInfo, OperandKind, Quantifier};
use spirv_kit_ir::Id;
use spirv_kit_text::{
    DisassembleOptions, HexDumpError, Names, assemble, assemble_with_spans, disassemble, parse_hex_dump,
    show_instruction,
};

const SHADER: &str = include_str!("shader.spvasm");

fn shader() -> Vec<u32> {
    assemble(SHADER, &Default::default()).unwrap()
}

fn options_from(flags: [bool; 9]) -> DisassembleOptions {
    let mut options = DisassembleOptions::default();
    [options.header, options.indent, options.friendly_names, options.color, options.nested_indent, ..] = flags;
    [.., options.reorder_blocks, options.comments, options.offsets, options.unknown_opcodes] = flags;
    options
}

/// Writes operands that fit the grammar, taking each decision from `choices`.
fn write_operands(text: &mut String, operands: &[OperandInfo], choices: &mut impl Iterator<Item = usize>) {
    for operand in operands.iter().filter(|operand| operand.kind != OperandKind::IdResult) {
        let count = match operand.quantifier {
            Quantifier::One | Quantifier::Optional => 1,
            Quantifier::Many => choices.next().unwrap() % 3,
        };
        let kinds = operand.kind.pair().map_or(vec![operand.kind], Vec::from);
        for kind in kinds.repeat(count) {
            let choice = choices.next().unwrap();
            match (kind, kind.category()) {
                (OperandKind::IdResultType, _) => *text += " %int",
                (OperandKind::LiteralString, _) => *text += " \"a; \\\"b\\\"\"",
                (OperandKind::LiteralSpecConstantOpInteger, _) => *text += " SNegate %one",
                (_, Category::Id) => *text += " %one",
                (_, Category::ValueEnum | Category::BitEnum) => {
                    let enumerant = &kind.enumerants()[choice % kind.enumerants().len()];
                    *text += &format!(" {}", enumerant.name());
                    write_operands(text, enumerant.parameters(), choices);
                }
                _ => *text += &format!(" {}", choice % 1000),
            }
        }
    }
}

fn any_module(choices: &[usize]) -> String {
    // These are left out because they have rules beyond their operands' kinds.
    let special = [Op::ExtInst, Op::ExtInstWithForwardRefsKHR, Op::ExtInstImport, Op::TypeFloat];
    let has_values = |operand: &OperandInfo| {
        !matches!(operand.kind.category(), Category::ValueEnum | Category::BitEnum)
            || !operand.kind.enumerants().is_empty()
    };
    let infos: Vec<_> = Op::all().filter(|op| !special.contains(op)).filter_map(Op::info).collect();
    let mut choices = choices.iter().copied().cycle();
    let mut text = String::from("%int = OpTypeInt 32 1\n%one = OpConstant %int 1");
    for index in 0..30 {
        let info = infos[choices.next().unwrap() % infos.len()];
        if info.operands().iter().all(has_values) {
            text += &if info.has_result() { format!("\n%r{index} = ") } else { "\n".into() };
            text += info.name();
            write_operands(&mut text, info.operands(), &mut choices);
        }
    }
    text
}

proptest! {
    #![proptest_config(config())]

    #[test]
    fn any_instruction_survives_a_round_trip(choices in prop::collection::vec(any::<usize>(), 211), flags: [bool; 9]) {
        let words = assemble(any_module(&choices), &Default::default())?;
        let mut options = options_from(flags);
        (options.color, options.reorder_blocks) = (false, false);
        prop_assert_eq!(assemble(disassemble(&words, &options)?, &Default::default())?, words);
    }

    #[test]
    fn damaged_text_assembles_or_is_refused_at_a_real_line(edits: Vec<(Index, u8)>, cut: Index, preserve: bool) {
        let mut source = SHADER.as_bytes().to_vec();
        for (at, byte) in edits.into_iter().take(3) {
            let marks = b"%\"\\!=;|(\n -.0x\xff";
            *at.get_mut(&mut source) = marks.get(usize::from(byte % 32)).copied().unwrap_or(byte);
        }
        source.truncate(1 + cut.index(source.len()));
        let mut options = spirv_kit_text::AssembleOptions::default();
        options.preserve_numeric_ids = preserve;
        match assemble_with_spans(&source, &options) {
            Ok((_, spans)) => prop_assert!(spans.iter().all(|span| source.get(span.clone()).is_some())),
            Err(error) => prop_assert!(error.line() <= source.split(|&byte| byte == b'\n').count()),
        }
    }

    #[test]
    fn damaged_words_are_printed_whole_or_refused(at: Index, bit in 0..32u32, flags: [bool; 9]) {
        let mut words = shader();
        *at.get_mut(&mut words) ^= 1u32 << bit;
        if let Ok(text) = disassemble(&words, &options_from(flags)) {
            let opcodes = text.split(u8::is_ascii_whitespace).filter(|token| token.starts_with(b"Op")).count();
            prop_assert!(opcodes >= spirv_kit_binary::Parser::new(&words)?.count());
        }
    }
}

#[test]
fn the_way_text_is_saved_makes_no_difference() {
    let variants =
        [SHADER.replace('\n', "\r\n"), SHADER.replace("  ", "\t"), format!("\u{feff}{SHADER}"), format!("{SHADER}\0")];
    for variant in variants {
        assert_eq!(assemble(variant, &Default::default()).unwrap(), shader());
    }
}

#[test]
fn the_version_comes_from_an_opening_comment() {
    let version = |source| assemble(source, &Default::default()).unwrap()[1];
    assert_eq!(version("; SPIR-V\n  ; Version: 1.2\r\nOpNop"), 0x1_0200);
    assert_eq!(version("OpNop\n; Version: 1.2\n"), 0x1_0600);
    assert_eq!(version("; Version: 1.21\n"), 0x1_0600);
}

#[test]
fn spans_follow_the_instructions_of_the_binary() {
    let source = "\u{feff}OpNop ; one\n %a = OpTypeVoid\n!0x10000 !0x10000";
    let (_, spans) = assemble_with_spans(source, &Default::default()).unwrap();
    let texts: Vec<_> = spans.into_iter().map(|span| &source[span]).collect();
    assert_eq!(texts, ["OpNop", "%a = OpTypeVoid", "!0x10000 !0x10000", "!0x10000 !0x10000"]);
}

#[test]
fn lines_inside_strings_are_counted() {
    let error = body("OpSourceExtension \"a\nb\"\n  OpCapability Shadr").unwrap_err();
    assert_eq!((error.line(), error.column(), error.help()), (3, 16, Some("did you mean `Shader`?")));
}

#[test]
fn a_non_semantic_instruction_takes_its_name_or_number_and_further_ids() {
    let import = "%1 = OpExtInstImport \"NonSemantic.Shader.DebugInfo.100\"\n%3 = OpExtInst %2 %1";
    assert_eq!(plain_text(&format!("{import} 0 %4")), format!("{import} DebugInfoNone %4\n"));
    assert_eq!(body(&format!("{import} 0 %4")), body(&format!("{import} DebugInfoNone %4")));
}

#[test]
fn names_serve_messages() {
    let module = spirv_kit_binary::read(&shader()).unwrap();
    let entry_point = module.insts().find(|inst| inst.op() == Op::EntryPoint).unwrap();
    assert_eq!(show_instruction(entry_point, &Names::new(&module)), "OpEntryPoint Fragment %main \"main\" %color");
    assert_eq!(show_instruction(entry_point, &Names::raw()), "OpEntryPoint Fragment %2 \"main\" %3");
    assert_eq!(Names::new(&module).show(Id(u32::MAX)).to_string(), "%4294967295");
}

#[test]
fn names_that_double_at_each_step_stay_small() {
    let arrays = (1..200).map(|id| format!("%{} = OpTypeArray %{id} %{id}\n", id + 1));
    let words = assemble(format!("%1 = OpTypeBool\n{}", arrays.collect::<String>()), &Default::default()).unwrap();
    let text = disassemble(&words, &Default::default()).unwrap();
    assert!(text.len() < 2 << 20);
    assert_eq!(assemble(text, &Default::default()).unwrap(), words);
}

#[test]
fn every_style_of_hex_dump_gives_the_words() {
    let styles: [fn(u32) -> String; 6] = [
        |word| format!("{word:#x}, "),
        |word| format!("X{word:08X}\r\n"),
        |word| format!("{word:08x}"),
        |word| word.to_le_bytes().map(|byte| format!("{byte:#x},")).concat(),
        |word| word.to_le_bytes().map(|byte| format!("{byte:02x}")).concat() + " ",
        |word| word.to_be_bytes().map(|byte| format!("{byte:02x} ")).concat(),
    ];
    for style in styles {
        assert_eq!(parse_hex_dump(shader().into_iter().map(style).collect::<String>().as_bytes()), Some(Ok(shader())));
    }
}

#[test]
fn a_broken_hex_dump_is_refused_and_other_text_left_alone() {
    assert_eq!(parse_hex_dump(b"03 02 23 07 00"), Some(Err(HexDumpError::PartialWord { bytes: 5 })));
    for text in ["0x07230203\n00010000", "07230203\n10000", "0x03\n0x100", "03\nzz"] {
        assert!(matches!(parse_hex_dump(text.as_bytes()), Some(Err(HexDumpError::BadValue { line: 2, .. }))), "{text}");
    }
    for text in ["", "x", "OpNop", "0xdeadbeef", "\x03\x02\x23\x07"] {
        assert_eq!(parse_hex_dump(text.as_bytes()), None, "{text}");
    }
}

#[test]
fn a_module_under_edit_prints_in_its_new_order() {
    use spirv_kit_ir::grammar::{Capability, TargetEnv};

    let words = assemble("%f = OpTypeFloat 32", &TargetEnv::Vulkan1_1.into()).unwrap();
    let mut editor = spirv_kit_ir::Editor::new(spirv_kit_binary::read(&words).unwrap());
    editor.add_capability(Capability::Shader);
    let text = spirv_kit_text::disassemble_module(&editor, &Default::default());
    assert!(text.starts_with(b"; SPIR-V\n; Version: 1.3\n"));
    assert_eq!(text, disassemble(&spirv_kit_binary::write(&editor.finish().unwrap()), &Default::default()).unwrap());
}
