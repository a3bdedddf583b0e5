//! What the snapshots in test-data/hlsl cannot show: the slots, errors as data, and damaged modules.

mod support;

use spirv_kit_cross::{Error, ErrorKind, HlslOptions, HlslTranslation, ShaderModel, hlsl};

fn options(shader_model: u32) -> HlslOptions {
    let mut options = HlslOptions::default();
    options.shader_model = Some(shader_model.try_into().unwrap());
    options
}

fn interface(name: &str, options: &HlslOptions) -> Result<HlslTranslation, Error> {
    hlsl(&support::sample("hlsl", name), options)
}

/// Each as `name bN space`, with `-` for a register that the compiler chooses.
fn slots(name: &str, options: &HlslOptions) -> Vec<String> {
    let describe = |slot: spirv_kit_cross::HlslSlot| {
        let register = slot.register.map_or("-".into(), |register| register.to_string());
        format!("{} {}{register} {}", slot.name, slot.class.letter(), slot.space)
    };
    interface(name, options).unwrap().slots.into_iter().map(describe).collect()
}

#[test]
fn slots_are_those_in_the_text() {
    assert_eq!(slots("textures", &options(50)), ["marks u1 0", "shadow t0 0", "_shadow_sampler s0 0"]);
    assert_eq!(slots("vertex", &options(50)), ["Camera b2 0"]);
    assert_eq!(slots("expanded-push-constants", &options(51)), ["Blur b- 0"]);
    assert_eq!(slots("legacy-fragment", &options(30)), ["SPIRV_Cross_Combinedalbedoblur s- 0"]);
    let mut with_bases = options(51);
    with_bases.nonzero_base_vertex_and_instance = true;
    assert_eq!(slots("vertex", &with_bases), ["Camera b2 1", "SPIRV_Cross_VertexInfo b- 0"]);
}

#[test]
fn registers_that_would_collide_move() {
    assert_eq!(slots("array-overlap", &options(60)), ["t t0 0", "_t_sampler s0 0", "u t4 0", "_u_sampler s4 0"]);
    assert_eq!(slots("sets-collide", &options(50)), ["_3 u1 0", "A b0 0", "B b1 0", "C b2 0"]);
    let bindings =
        interface("sets-collide", &options(50)).unwrap().slots.into_iter().map(|slot| (slot.set, slot.binding));
    assert_eq!(Vec::from_iter(bindings), [(2, Some(0)), (0, Some(0)), (1, Some(0)), (1, Some(0))]);
}

#[test]
fn buffers_at_one_binding_share_a_slot() {
    assert_eq!(slots("remainders", &options(50)), ["data u3 0", "data u3 0"]);
    let slots = interface("remainders", &options(50)).unwrap().slots;
    assert_ne!(slots[0].id, slots[1].id);
}

#[test]
fn the_lowest_model_is_taken_and_reported() {
    use ShaderModel::{V3_0, V4_0, V5_0, V5_1, V6_0, V6_5, V6_7};
    let cases = [
        ("legacy-fragment", V3_0),
        ("legacy-bits", V4_0),
        ("refuse-legacy-depth", V4_0),
        ("textures", V5_0),
        ("refuse-texture-index", V5_1),
        ("waves", V6_0),
        ("mesh", V6_5),
        ("refuse-old-model", V6_7),
    ];
    for (name, model) in cases {
        let picked = interface(name, &HlslOptions::default()).unwrap();
        assert_eq!(picked, interface(name, &options(model.into())).unwrap(), "{name}");
    }
}

#[test]
fn an_error_names_the_instruction_and_the_lowest_model() {
    for (name, model, lowest) in
        [("waves", 51, 60), ("mesh", 64, 65), ("refuse-old-model", 66, 67), ("geometry", 30, 40)]
    {
        let error = interface(name, &options(model)).unwrap_err();
        let expected = format!("shader model {}.{}", lowest / 10, lowest % 10);
        assert_eq!((error.kind(), error.lowest_version()), (ErrorKind::Unsupported, Some(&expected[..])));
        assert!(error.inst().is_some());
        interface(name, &options(lowest)).unwrap();
    }
    assert_eq!(ShaderModel::try_from(52).unwrap_err().kind(), ErrorKind::Options);
}

#[test]
fn damaged_modules_give_text_or_an_error() {
    for folder in ["hlsl", "glsl"] {
        support::survives_damage(folder, |module, random| {
            let mut options = options([30, 50, 65, 68][random.usize(..4)]);
            options.enable_16bit_types = options.shader_model == Some(ShaderModel::V6_8);
            options.shader_model.take_if(|_| random.usize(..4) == 0);
            options.common.remove_unused_variables = random.bool();
            hlsl(module, &options).is_ok()
        });
    }
}
