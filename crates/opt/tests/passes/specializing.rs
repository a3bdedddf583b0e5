//! Values for specialization constants, and what folds once they are fixed.

use spirv_kit_grammar::Op;
use spirv_kit_opt::{SpecValue, SpecValues, Specializer, passes};

use crate::{Shader, count, stored_constants};

const STORE_RESULT: &str = "%cell = OpAccessChain %to_cell %data %c0 %c0 OpStore %cell %result";

#[test]
fn a_value_is_read_by_its_form() {
    for (text, value) in [
        ("true", SpecValue::Bool(true)),
        ("-7", SpecValue::Int(-7)),
        ("0xff", SpecValue::Hex(255)),
        ("0.5", SpecValue::Float(0.5)),
    ] {
        assert_eq!(text.parse(), Ok(value));
        assert_eq!(value.to_string(), text);
    }
    assert_eq!("-0x10".parse(), Ok(SpecValue::Int(-16)));
    assert!(matches!("-0".parse(), Ok(SpecValue::Float(zero)) if zero.is_sign_negative()));
}

#[test]
fn a_bad_list_of_values_says_what_is_wrong() {
    for (text, cause) in [
        ("0:maybe", "is not true, false or a number"),
        ("x:1", "does not start with a SpecId"),
        ("0:1,0.5", "something other than 32-bit words"),
        ("0:1 0:2", "gives a second value"),
    ] {
        let error = text.parse::<SpecValues>().unwrap_err().to_string();
        assert!(error.contains(cause), "{text}: {error}");
    }
}

#[test]
fn a_value_must_fit_its_constant() {
    let shader = Shader {
        annotations: "OpDecorate %number SpecId 0 OpDecorate %real SpecId 1 OpDecorate %flag SpecId 2",
        declarations: "%number = OpSpecConstant %uint 0 %real = OpSpecConstant %float 0 %flag = OpSpecConstantTrue %bool",
        ..Shader::default()
    };
    for (text, cause) in [
        ("0:-1", "is an unsigned 32-bit integer, which cannot hold -1"),
        ("0:0x100000000", "cannot hold 0x100000000"),
        ("1:1e40", "is a 32-bit float"),
        ("1:0,5", "cannot hold a list"),
        ("2:2", "is a Boolean, which cannot hold 2"),
    ] {
        let error = shader.try_pass(passes::set_spec_const_default_value(text.parse().unwrap())).unwrap_err();
        assert!(error.to_string().contains(cause), "{text}: {error}");
    }
    let fitting = shader.after(passes::set_spec_const_default_value("0:0xffffffff 1:3 2:0".parse().unwrap()));
    assert_eq!(count(&fitting, Op::SpecConstantFalse), 1);
}

#[test]
fn operations_on_composites_fold() {
    let shader = Shader {
        annotations: "OpDecorate %given SpecId 0",
        declarations: "%given = OpSpecConstant %uint 0 %zeros = OpConstantNull %uvec2
            %inserted = OpSpecConstantOp %uvec2 CompositeInsert %given %zeros 1
            %other = OpSpecConstantComposite %uvec2 %c4 %given
            %mixed = OpSpecConstantOp %uvec2 VectorShuffle %inserted %other 1 2
            %x = OpSpecConstantOp %uint CompositeExtract %mixed 0 %y = OpSpecConstantOp %uint CompositeExtract %mixed 1
            %is_small = OpSpecConstantOp %bool ULessThan %x %y
            %result = OpSpecConstantOp %uint Select %is_small %x %y",
        body: STORE_RESULT,
        ..Shader::default()
    };
    let specializer = Specializer::new(shader.build(), Default::default()).unwrap();
    for (values, least) in [(SpecValues::default().with(0, 3), 3), (SpecValues::default().with_words(0, [9]), 4)] {
        assert_eq!(stored_constants(&specializer.specialize(&values).unwrap()), [Some(least)]);
        assert_eq!(stored_constants(&shader.after(passes::specialize(values))), [Some(least)]);
    }
}
