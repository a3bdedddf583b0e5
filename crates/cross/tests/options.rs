//! The table of options.

use std::collections::HashSet;

use spirv_kit_cross::{
    CommonOptions, ErrorKind, FlagOperands, GlslOptions, HlslOptions, MslOptions, MslPlatform, OptionTable, ShaderModel,
};

#[test]
fn flags_and_numbers_set_their_fields() {
    let mut hlsl = HlslOptions::default();
    assert_eq!(hlsl.apply_flag("hlsl-enable-compat", &[]), Ok(true));
    assert!(hlsl.point_size_compat && hlsl.point_coord_compat);
    assert_eq!(hlsl.apply_c_option(13, 51), Ok(true));
    assert_eq!(hlsl.shader_model, Some(ShaderModel::V5_1));
    assert_eq!(hlsl.apply_c_option(13, 52).unwrap_err().kind(), ErrorKind::Options);
    assert_eq!(hlsl.apply_flag("msl-ios", &[]), Ok(false));

    let mut msl = MslOptions::default();
    msl.apply_flag("msl-discrete-descriptor-set", &["3"]).unwrap();
    msl.apply_flag("msl-discrete-descriptor-set", &["0x10"]).unwrap();
    assert_eq!(msl.discrete_descriptor_sets, [3, 16]);
    assert_eq!(msl.apply_flag("msl-version", &[]).unwrap_err().kind(), ErrorKind::Options);
    msl.apply_c_option(31, 0).unwrap();
    assert_eq!(msl.platform, MslPlatform::Ios);
}

fn check_rows<Options: OptionTable>(c_names: &mut HashSet<&'static str>) {
    for setting in Options::SETTINGS {
        for flag in setting.flags() {
            assert!(!setting.description().contains("[`"), "the help of --{} has a link", flag.name);
            // A flag with operands may also turn another option on.
            let mut namesakes =
                Options::SETTINGS.iter().flat_map(|own| own.flags()).filter(|own| own.name == flag.name);
            if namesakes.all(|own| matches!(own.operands, FlagOperands::Implied(_))) {
                assert_eq!(Options::default().apply_flag(flag.name, &[]), Ok(true), "--{}", flag.name);
            }
        }
        for option in setting.c_options() {
            assert!(c_names.insert(option.name), "{} has two rows", option.name);
        }
    }
}

#[test]
fn every_row_is_well_formed() {
    let c_names = &mut HashSet::new();
    check_rows::<CommonOptions>(c_names);
    check_rows::<GlslOptions>(c_names);
    check_rows::<HlslOptions>(c_names);
    check_rows::<MslOptions>(c_names);
    check_rows::<spirv_kit_cross::WgslOptions>(c_names);
}
