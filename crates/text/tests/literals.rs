//! Numbers and strings: the words that each spelling gives, and that every value survives a round trip.

mod common;

use common::{body, config, plain_text};
use proptest::prelude::*;

const FLOAT_TYPES: [(&str, u32); 11] = [
    ("4 Float4E2M1EXT", 4),
    ("6 Float6E2M3EXT", 6),
    ("6 Float6E3M2EXT", 6),
    ("8 Float8UnsignedE8M0EXT", 8),
    ("8 MXInt8EXT", 8),
    ("8 Float8E4M3EXT", 8),
    ("8 Float8E5M2EXT", 8),
    ("16", 16),
    ("16 BFloat16KHR", 16),
    ("32", 32),
    ("64", 64),
];

fn constant(ty: &str, literal: &str) -> String {
    format!("%1 = OpType{ty}\n%2 = OpConstant %1 {literal}\n")
}

fn bits_of(ty: &str, literal: &str) -> Option<u64> {
    let words = body(&constant(ty, literal)).ok()?;
    let value = &words[(words[0] >> 16) as usize + 3..];
    Some(value.iter().rev().fold(0, |bits, &word| bits << 32 | u64::from(word)))
}

fn spelling_of(ty: &str, width: u32, bits: u64) -> String {
    let raw = if width > 32 { format!("!{} !{}", bits as u32, bits >> 32) } else { format!("!{}", bits as u32) };
    plain_text(&constant(ty, &raw)).split_whitespace().last().unwrap().to_owned()
}

#[test]
fn literals_give_the_expected_bits() {
    let cases = [
        ("Int 32 0", "010", Some(8)),
        ("Int 32 0", "+0X1f", Some(31)),
        ("Int 32 0", "08", None),
        ("Int 32 0", "-0", None),
        ("Int 32 0", "4294967296", None),
        ("Int 8 1", "0x80", Some(0xffff_ff80)),
        ("Int 8 1", "-128", Some(0xffff_ff80)),
        ("Int 8 1", "128", None),
        ("Int 8 1", "0x100", None),
        ("Int 48 1", "0x800000000000", Some(0xffff_8000_0000_0000)),
        ("Int 64 1", "-9223372036854775808", Some(1 << 63)),
        ("Int 64 0", "18446744073709551616", None),
        ("Int 128 0", "1", None),
        ("Float 32", ".5", Some(0x3f00_0000)),
        ("Float 32", "-1e-50", Some(0x8000_0000)),
        ("Float 32", "0x1.ffffffp0", Some(0x3fff_ffff)),
        ("Float 32", "0x3p127", Some(0x7fc0_0000)),
        ("Float 32", "-0x1.8p99999999999", Some(0xff80_0000)),
        ("Float 32", "0x1p-149", Some(1)),
        ("Float 32", "3.4028236e38", None),
        ("Float 32", "inf", None),
        ("Float 32", "0x1.8", None),
        ("Float 64", "0.1", Some(0x3fb9_9999_9999_999a)),
        ("Float 16", "0.3", Some(0x34cc)),
        ("Float 16", "65535", Some(0x7bff)),
        ("Float 16", "65536", None),
        ("Float 16 BFloat16KHR", "0.1", Some(0x3dcc)),
        ("Float 8 Float8E5M2EXT", "57344", Some(0x7b)),
        ("Float 8 Float8E4M3EXT", "256", Some(0x78)),
        ("Float 8 Float8E4M3EXT", "448", Some(0x7e)),
        ("Float 8 Float8E4M3EXT", "449", None),
        ("Float 8 Float8E4M3EXT", "0x1p9", None),
        ("Float 4 Float4E2M1EXT", "-1.5", Some(0xb)),
        ("Float 4 Float4E2M1EXT", "5", Some(0x6)),
        ("Float 4 Float4E2M1EXT", "6.5", None),
        ("Float 4 Float4E2M1EXT", "0x1p+3", None),
        ("Float 6 Float6E2M3EXT", "6", Some(0x1c)),
        ("Float 6 Float6E3M2EXT", "28", Some(0x1f)),
        ("Float 8 Float8UnsignedE8M0EXT", "8", Some(0x82)),
        ("Float 8 Float8UnsignedE8M0EXT", "3", None),
        ("Float 8 Float8UnsignedE8M0EXT", "0", None),
        ("Float 8 MXInt8EXT", "-1", Some(0xc0)),
        ("Float 8 MXInt8EXT", "-0.0", Some(0)),
        ("Float 8 MXInt8EXT", "0.3", None),
        ("Float 24", "1", None),
    ];
    for (ty, literal, bits) in cases {
        assert_eq!(bits_of(ty, literal), bits, "{literal} as {ty}");
    }
}

#[test]
fn floats_are_spelled_as_printf_does() {
    let singles = [
        (0.1, "0.100000001"),
        (-0.0, "-0"),
        (1e9, "1e+09"),
        (123_456_792.0, "123456792"),
        (1e-4, "9.99999975e-05"),
        (0.000_5, "0.000500000024"),
        (1_048_576.0 + 0.125, "1048576.12"),
        (1_048_576.0 + 0.375, "1048576.38"),
        (f32::MAX, "3.40282347e+38"),
        (f32::from_bits(1), "0x1p-149"),
        (f32::NEG_INFINITY, "-0x1p+128"),
    ];
    for (value, text) in singles {
        assert_eq!(spelling_of("Float 32", 32, f32::to_bits(value).into()), text);
    }
    for (value, text) in [(0.1, "0.10000000000000001"), (1e16, "10000000000000000"), (1e100, "1e+100")] {
        assert_eq!(spelling_of("Float 64", 64, f64::to_bits(value)), text);
    }
}

#[test]
fn every_narrow_float_survives_a_round_trip() {
    for (ty, width) in FLOAT_TYPES.into_iter().filter(|&(_, width)| width <= 16) {
        let constants = (0..1 << width).map(|bits| format!("%c{bits} = OpConstant %1 !{bits}\n"));
        let source = format!("%1 = OpTypeFloat {ty}\n") + &constants.collect::<String>();
        let text = plain_text(&source);
        assert!(!text.contains('!') && body(&text) == body(&source), "OpTypeFloat {ty}");
    }
}

#[test]
fn a_literal_without_a_spelling_is_kept_as_raw_words() {
    let source = constant("Int 96 0", "!0x00000001 !0x00000002 !0x00000003");
    assert_eq!(plain_text(&source), source);
}

#[test]
fn a_zero_mask_without_a_name_is_kept_as_a_raw_word() {
    let source = "%1 = OpCooperativeMatrixReduceEXT %2 %3 !0 %4\n";
    assert_eq!(plain_text(source), "%2 = OpCooperativeMatrixReduceEXT %1 %3 !0 %4\n");
}

#[test]
fn old_names_of_opcodes_still_assemble() {
    for (old, new) in [
        ("%1 = OpCooperativeMatrixConvertNV %2 %3", "%1 = OpCooperativeMatrixConvertUseEXT %2 %3"),
        ("OpControlBarrierWaitINTEL %1 %2 %3", "OpControlBarrierWaitEXT %1 %2 %3"),
        ("OpCapability RayTracingOpacityMicromapEXT", "OpCapability RayTracingOpacityMicromapKHR"),
    ] {
        assert_eq!(body(old).unwrap(), body(new).unwrap(), "{old}");
    }
}

#[test]
fn a_float_parameter_is_printed() {
    let source = "OpDecorate %1 FPMaxErrorDecorationINTEL 2.5\n";
    assert_eq!(plain_text(source), source);
}

proptest! {
    #![proptest_config(config())]

    #[test]
    fn any_float_survives_a_round_trip(bits: u64, shift in 0..64u32, kind in 0..FLOAT_TYPES.len()) {
        let (ty, width) = FLOAT_TYPES[kind];
        // Shifting reaches the subnormal numbers, and inverting the NaNs.
        for bits in [bits, bits >> shift, !(bits >> shift), bits << shift].map(|bits| bits >> (64 - width)) {
            let ty = format!("Float {ty}");
            prop_assert_eq!(bits_of(&ty, &spelling_of(&ty, width, bits)), Some(bits));
        }
    }

    #[test]
    fn decimals_are_rounded_correctly(digits in 1.0..10.0f64, power in -12..12) {
        let double = digits * 10f64.powi(power);
        let single = double as f32;
        let significant = |text: &str| text.split('e').next().unwrap().replace('.', "").trim_matches('0').to_owned();
        let ours = [spelling_of("Float 64", 64, double.to_bits()), spelling_of("Float 32", 32, single.to_bits().into())];
        prop_assert_eq!(significant(&ours[0]), significant(&format!("{double:.16e}")));
        prop_assert_eq!(significant(&ours[1]), significant(&format!("{single:.8e}")));
    }

    #[test]
    fn any_integer_survives_a_round_trip(bits: i64, width in 1..=64u32, signed: bool) {
        let value = if signed { i128::from(bits >> (64 - width)) } else { i128::from(bits as u64 >> (64 - width)) };
        let source = constant(&format!("Int {width} {}", u8::from(signed)), &value.to_string());
        prop_assert_eq!(plain_text(&source), source);
    }

    #[test]
    fn any_string_survives_a_round_trip(text in prop::collection::vec(prop_oneof![1..=255u8, Just(b'"'), Just(b'\\')], 0..40)) {
        let escaped: Vec<u8> = text.iter().flat_map(|&byte| [b'\\', byte]).collect();
        let source = [b"OpSourceExtension \"", &escaped[..], b"\""].concat();
        let words = spirv_kit_text::assemble(source, &Default::default())?;
        prop_assert_eq!(spirv_kit_ir::split_string(&words[6..]), (&text[..], &[][..]));
        let printed = spirv_kit_text::disassemble(&words, &Default::default())?;
        prop_assert_eq!(spirv_kit_text::assemble(printed, &Default::default())?, words);
    }
}
