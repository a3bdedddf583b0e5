//! The shortcuts for plain instructions give what the general code gives.

#[expect(dead_code, reason = "only the configuration is needed here")]
mod common;

use proptest::prelude::*;
use spirv_kit_text::{
    AssembleOptions, DisassembleOptions, Names, assemble, assemble_with_spans, disassemble_to_string, show_instruction,
};

const SHADER: &str = include_str!("shader.spvasm");

/// Instructions at the edges of what is plain.
const EDGES: &str = r#"
%glsl = OpExtInstImport "GLSL.std.450"
%printf = OpExtInstImport "NonSemantic.DebugPrintf"
%format = OpString "a \"quoted\" word; and more"
OpName %a_name_that_does_not_fit_into_one_block "a name that does not fit into one block"
OpName %thirty "a_name_of_exactly_thirty_bytes"
OpName %shorter "a_name_of_twenty_nine_bytes__"
OpName %1000 "7"
OpName %late ""
OpDecorate %thirty Offset 65
OpDecorate %thirty BuiltIn FragCoord
%int = OpTypeInt 32 1
%long = OpTypeInt 64 0
%pointer = OpTypePointer PhysicalStorageBuffer %int
%1 = OpConstant %int -12
%1000 = OpConstant %long 0x100000000
%a_name_that_does_not_fit_into_one_block = OpUndef %pointer
%thirty = OpLoad %int %a_name_that_does_not_fit_into_one_block Aligned 4
%shorter = OpLoad %int %a_name_that_does_not_fit_into_one_block Volatile|Aligned 4
OpCopyMemory %1 %1 Aligned 4 Aligned 8
%2 = OpCompositeConstruct %int %1 %1 %3 = OpCopyObject %long %1
%4 = OpCompositeConstruct %int %1 %5
    = OpCopyObject %new_type %1
%6 = OpCompositeConstruct %int %1 %7 ; a comment
    = OpCopyObject %newer_type %1
%8 = OpExtInst %int %glsl SAbs %1
%9 = OpExtInst %int %printf DebugPrintf %format %1
%late = OpPhi %int %1 %2 %3 %4
%10 = OpGroupNonUniformElect %int %1
"#;

/// The assembler takes no shortcut near the end of a text, so something follows the edges.
fn source() -> String {
    EDGES.to_owned() + &"OpNop\n".repeat(20)
}

/// Spans make the assembler take no shortcut.
fn assert_assembles_alike(source: &[u8]) {
    let options = AssembleOptions::default();
    let general = assemble_with_spans(source, &options).map(|(words, _)| words);
    assert_eq!(format!("{:?}", assemble(source, &options)), format!("{general:?}"));
}

#[test]
fn plain_text_assembles_as_any_other() {
    for source in [SHADER.to_owned(), source(), source().replace('\n', "\r\n"), source().replace(" %", " \t%")] {
        assert!(assemble(&source, &Default::default()).is_ok());
        assert_assembles_alike(source.as_bytes());
    }
}

#[test]
fn text_may_end_anywhere() {
    let source = source();
    (0..source.len()).for_each(|end| assert_assembles_alike(&source.as_bytes()[..end]));
}

proptest! {
    #![proptest_config(common::config())]

    #[test]
    fn damaged_text_assembles_as_any_other(
        position in 0..EDGES.len(),
        removed in 0..4usize,
        inserted in "[ \n\r\t\0;,()=%!|\"\\\\0aé]{0,3}",
    ) {
        let mut source = source().into_bytes();
        source.splice(position..position + removed, inserted.bytes());
        assert_assembles_alike(&source);
    }
}

#[test]
fn a_module_is_printed_as_its_instructions_are() {
    let long = (0..1200).map(|number| format!("%{number} = OpUndef %type\n")).collect::<String>();
    for source in [SHADER, EDGES, &long] {
        let words = assemble(source, &Default::default()).unwrap();
        let module = spirv_kit_binary::read(&words).unwrap();
        for (friendly_names, indent) in [(false, false), (false, true), (true, false), (true, true)] {
            let names = if friendly_names { Names::new(&module) } else { Names::raw() };
            let line = |inst| {
                let line = show_instruction(inst, &names);
                let opcode_column = if line.starts_with('%') { line.find(" = ").unwrap() + " = ".len() } else { 0 };
                let padding = if indent { 15usize.saturating_sub(opcode_column) } else { 0 };
                format!("{}{line}\n", " ".repeat(padding))
            };
            let mut options = DisassembleOptions::default();
            options.header = false;
            options.friendly_names = friendly_names;
            options.indent = indent;
            assert_eq!(disassemble_to_string(&words, &options).unwrap(), module.insts().map(line).collect::<String>());
        }
    }
}
