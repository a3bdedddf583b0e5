//! What the snapshots in test-data/glsl cannot show: the interface, limits, and damaged modules.

mod support;

use std::fmt::Write;

use spirv_kit_cross::{ErrorKind, GlslOptions, GlslSlotKind, build_combined_image_samplers, glsl};
use spirv_kit_grammar::Decoration;
use spirv_kit_ir::{Editor, Module, Section, view};

use self::support::module;

fn options(version: u32, vulkan: bool) -> GlslOptions {
    let mut options = GlslOptions::default();
    options.version = Some(version);
    options.es = Some(matches!(version, 100 | 310));
    options.vulkan_semantics = vulkan;
    options
}

fn sample(name: &str) -> Module {
    support::sample("glsl", name)
}

#[test]
fn combined_samplers_can_be_renamed_and_bound() {
    let mut module = sample("combined-samplers");
    let mut options = options(450, false);
    let list = build_combined_image_samplers(&mut module, &options.common).unwrap();
    assert_eq!(Vec::from_iter(list.iter().map(|entry| entry.has_dummy_sampler)), [false, false, true]);
    options.common.combined_image_samplers = list.clone();
    assert_eq!(build_combined_image_samplers(&mut module, &options.common).unwrap(), list);

    let mut editor = Editor::new(module);
    editor.set_name(list[0].combined, "smooth_albedo");
    editor.decorate(list[0].combined, Decoration::Binding, 7u32);
    let source = glsl(&editor.finish().unwrap(), &options).unwrap().source;
    assert!(source.contains("layout(binding = 7) uniform sampler2D smooth_albedo;"), "{source}");
    assert!(source.contains("texture(smooth_albedo, uv)"), "{source}");
    assert_eq!(source.matches("uniform ").count(), 3, "{source}");
}

#[test]
fn slots_are_reported_and_do_not_collide() {
    let mut options = options(450, false);
    options.push_constants_as_uniform_buffer = true;
    let translation = glsl(&sample("slots"), &options).unwrap();
    let slots = Vec::from_iter(translation.slots.iter().map(|own| (&own.name[..], own.kind, own.slot, own.count)));
    let expected = [
        ("a", GlslSlotKind::UniformBuffer, Some(0), 1),
        ("b", GlslSlotKind::UniformBuffer, Some(1), 1),
        ("p", GlslSlotKind::UniformBuffer, Some(2), 1),
        ("maps", GlslSlotKind::Texture, Some(1), 2),
        ("detail", GlslSlotKind::Texture, Some(0), 1),
        ("picture", GlslSlotKind::Image, Some(1), 1),
    ];
    assert_eq!(slots, expected);
    let moved = &translation.slots[1];
    assert_eq!((moved.block_name.as_deref(), moved.set, moved.binding), (Some("B"), Some(1), Some(0)));
    assert!(translation.has_varying_locations);
}

#[test]
fn a_name_that_the_caller_chose_is_kept() {
    let module = sample("varyings-fragment");
    let input = module.views::<view::Name>(Section::Names).find(|name| name.name == b"st").unwrap().target;
    let mut options = options(330, false);
    let by_location = glsl(&module, &options).unwrap();
    assert!(!by_location.has_varying_locations);
    assert!(by_location.source.contains("spv_location_0.xyxy"), "{}", by_location.source);

    options.keep_names_of.push(input);
    let source = glsl(&module, &options).unwrap().source;
    assert!(source.contains("\nin vec2 st;\n"), "{source}");
}

#[test]
fn an_error_names_the_instruction_and_the_lowest_version() {
    let error = glsl(&sample("atomics"), &options(330, false)).unwrap_err();
    assert_eq!((error.kind(), error.lowest_version()), (ErrorKind::Unsupported, Some("GLSL 420")));
    assert!(error.inst().is_some());
    assert_eq!(glsl(&sample("atomics"), &options(451, false)).unwrap_err().kind(), ErrorKind::Options);
}

/// `depth` selections, each in the first arm of the one before.
fn nested(depth: usize) -> Module {
    let mut text = String::from(
        r#"OpCapability Shader
           OpMemoryModel Logical GLSL450
           OpEntryPoint Vertex %main "main"
           %void = OpTypeVoid
           %fn = OpTypeFunction %void
           %bool = OpTypeBool
           %yes = OpSpecConstantTrue %bool
           %pointer = OpTypePointer Private %bool
           %flag = OpVariable %pointer Private
           %main = OpFunction %void None %fn
           %entry = OpLabel
        "#,
    );
    for level in 0..depth {
        writeln!(text, "OpSelectionMerge %end{level} None\nOpBranchConditional %yes %in{level} %end{level}").unwrap();
        writeln!(text, "%in{level} = OpLabel\nOpStore %flag %yes").unwrap();
    }
    (0..depth).rev().for_each(|level| writeln!(text, "OpBranch %end{level}\n%end{level} = OpLabel").unwrap());
    module(&(text + "OpReturn\nOpFunctionEnd"))
}

#[test]
fn nesting_has_a_limit_that_the_stack_can_bear() {
    assert_eq!(glsl(&nested(256), &options(450, false)).unwrap().source.matches("if (").count(), 256);
    assert_eq!(glsl(&nested(257), &options(450, false)).unwrap_err().kind(), ErrorKind::Limit);
}

#[test]
fn damaged_modules_give_text_or_an_error() {
    support::survives_damage("glsl", |module, random| {
        let (version, vulkan) =
            [(460, true), (450, false), (330, false), (310, false), (100, false)][random.usize(..5)];
        let mut options = options(version, vulkan);
        options.flatten_uniform_buffers = !vulkan && random.bool();
        options.flatten_multidimensional_arrays = random.bool();
        glsl(module, &options).is_ok()
    });
}
