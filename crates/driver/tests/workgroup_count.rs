//! The buffer for the count of workgroups is a variable of the module, which the host binds like any other.

use spirv_kit_cross::HlslOptions;
use spirv_kit_driver::{Compiler, Options, Target};
use spirv_kit_grammar::Decoration;

fn compiler(name: &str) -> Compiler {
    let path = format!("{}/../../test-data/hlsl/{name}.spvasm", env!("CARGO_MANIFEST_DIR"));
    let words = spirv_kit_text::assemble(std::fs::read_to_string(path).unwrap(), &Default::default()).unwrap();
    let mut options = Options::default();
    options.validate = false;
    Compiler::from_words(&words, Target::Hlsl(HlslOptions::default()), &options).unwrap()
}

#[test]
fn the_buffer_takes_a_binding() {
    let mut compiler = compiler("structured");
    let buffer = compiler.add_workgroup_count_buffer().unwrap().unwrap();
    assert_eq!(compiler.add_workgroup_count_buffer().unwrap(), Some(buffer));
    compiler.set_decoration(buffer, Decoration::Binding, 6).unwrap();
    let output = compiler.compile().unwrap();
    let text = output.text().unwrap();
    assert!(text.contains("cbuffer SPIRV_Cross_NumWorkgroups : register(b6)"), "{text}");
    assert!(text.contains("SPIRV_Cross_NumWorkgroups_1_count.x") && text.matches("cbuffer").count() == 1, "{text}");
}

#[test]
fn a_shader_that_does_not_count_gets_none() {
    assert_eq!(compiler("options").add_workgroup_count_buffer().unwrap(), None);
}
