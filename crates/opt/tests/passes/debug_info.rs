//! Source variables and scopes stay described when memory and calls go away.

use spirv_kit_grammar::Op;
use spirv_kit_ir::view::shader_debug::{DebugDeclare, DebugInlinedAt, DebugLocalVariable, DebugScope, DebugValue};
use spirv_kit_opt::passes;

use crate::{Shader, all, count, values};

const IMPORT: &str = r#"OpExtension "SPV_KHR_non_semantic_info"
    %debug = OpExtInstImport "NonSemantic.Shader.DebugInfo.100""#;
const NAME: &str = r#"%name = OpString "name""#;

/// Two functions, and a local variable of the first.
const DESCRIPTIONS: &str = "%c32 = OpConstant %uint 32 %c7 = OpConstant %uint 7 %c9 = OpConstant %uint 9
    %source = OpExtInst %void %debug DebugSource %name
    %unit = OpExtInst %void %debug DebugCompilationUnit %c1 %c4 %source %c2
    %number = OpExtInst %void %debug DebugTypeBasic %name %c32 %c4 %c0
    %signature = OpExtInst %void %debug DebugTypeFunction %c0 %void
    %outer = OpExtInst %void %debug DebugFunction %name %signature %source %c1 %c0 %unit %name %c0 %c1
    %inner = OpExtInst %void %debug DebugFunction %name %signature %source %c2 %c0 %unit %name %c0 %c2
    %described = OpExtInst %void %debug DebugLocalVariable %name %number %source %c1 %c0 %outer %c0
    %as_it_is = OpExtInst %void %debug DebugExpression
    %to_uint = OpTypePointer Function %uint";

fn described<'s>(declarations: &'s str, body: &'s str) -> Shader<'s> {
    Shader { head: IMPORT, annotations: NAME, declarations, body, ..Shader::default() }
}

#[test]
fn each_store_to_a_promoted_variable_becomes_a_debug_value() {
    let body = "%local = OpVariable %to_uint Function %in = OpExtInst %void %debug DebugScope %outer
        %bound = OpExtInst %void %debug DebugDeclare %described %local %as_it_is OpStore %local %c1 OpStore %local %c4";
    let module = described(DESCRIPTIONS, body).after(passes::ssa_rewrite());
    let held = Vec::from_iter(all::<DebugValue>(&module).iter().map(|found| found.value));
    assert_eq!(values(&module, &held), [Some(1), Some(4)]);
    assert!(all::<DebugDeclare>(&module).is_empty());
}

#[test]
fn the_part_of_a_split_variable_is_declared_with_its_index() {
    let declarations = format!("{DESCRIPTIONS} %pair = OpTypeArray %uint %c2 %to_pair = OpTypePointer Function %pair");
    let body = "%local = OpVariable %to_pair Function %in = OpExtInst %void %debug DebugScope %outer
        %bound = OpExtInst %void %debug DebugDeclare %described %local %as_it_is
        %second = OpAccessChain %to_uint %local %c1 OpStore %second %c4";
    let module = described(&declarations, body).after(passes::scalar_replacement(None));
    let indices = Vec::from_iter(all::<DebugDeclare>(&module).iter().map(|found| values(&module, found.indexes)));
    assert_eq!(indices, [[Some(1)]]);
}

#[test]
fn a_private_variable_that_becomes_local_is_described_as_one() {
    let declarations = format!(
        "{DESCRIPTIONS} %to_private = OpTypePointer Private %uint %private = OpVariable %to_private Private
         %global = OpExtInst %void %debug DebugGlobalVariable %name %number %source %c7 %c0 %unit %name %private %c4"
    );
    let shader = Shader { interface: "%private", ..described(&declarations, "OpStore %private %c1") };
    let module = shader.after(passes::private_to_local());
    let variable = module.def_as::<DebugLocalVariable>(all::<DebugDeclare>(&module)[0].local_variable).unwrap();
    assert_eq!(values(&module, &[variable.line, variable.flags]), [Some(7), Some(4)]);
}

#[test]
fn inlined_code_records_the_chain_of_its_calls() {
    let body = "%in = OpExtInst %void %debug DebugScope %outer
        %line = OpExtInst %void %debug DebugLine %source %c7 %c7 %c0 %c0 %call = OpFunctionCall %void %middle";
    let functions = "%middle = OpFunction %void None %action %middle_start = OpLabel
        %in_middle = OpExtInst %void %debug DebugScope %inner
        %middle_line = OpExtInst %void %debug DebugLine %source %c9 %c9 %c0 %c0
        %middle_call = OpFunctionCall %void %leaf OpReturn OpFunctionEnd
        %leaf = OpFunction %void None %action %leaf_start = OpLabel %in_leaf = OpExtInst %void %debug DebugScope %inner
        %cell = OpAccessChain %to_cell %data %c0 %c0 OpStore %cell %c1 OpReturn OpFunctionEnd";
    let module = Shader { functions, ..described(DESCRIPTIONS, body) }.after(passes::inline_entry_points_exhaustive());
    assert_eq!(count(&module, Op::FunctionCall), 0);

    let link = |id| module.def_as::<DebugInlinedAt>(id);
    let innermost = all::<DebugScope>(&module).iter().find_map(|scope| scope.inlined_at);
    let chain = std::iter::successors(innermost.and_then(link), |call| call.inlined.and_then(link));
    assert_eq!(values(&module, &Vec::from_iter(chain.map(|call| call.line))), [Some(9), Some(7)]);
}
