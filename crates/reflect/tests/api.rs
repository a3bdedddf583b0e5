//! The typed interface, on a module whose answers were worked out by hand.

use spirv_kit_ir::Module;
use spirv_kit_ir::grammar::{Dim, ExecutionModel, Version};
use spirv_kit_reflect::{Access, Error, MAX_DIMENSIONS, Reflection, Resource, ResourceKind, ScalarKind, ScalarValue};

fn assemble(source: &str) -> Module {
    spirv_kit_binary::read(&spirv_kit_text::assemble(source, &Default::default()).unwrap()).unwrap()
}

fn scene() -> Module {
    let mut module = assemble(include_str!("scene.spvasm"));
    module.header_mut().version = Version::V1_3.word();
    module
}

fn names<'m>(resources: impl IntoIterator<Item = Resource<'m>>) -> Vec<String> {
    resources.into_iter().map(|resource| resource.name.unwrap().into_owned()).collect()
}

#[test]
fn resources_have_their_kind_place_and_access() {
    let module = scene();
    let reflection = Reflection::new(&module).unwrap();
    let found: Vec<_> =
        reflection.resources().map(|it| (it.kind, it.set, it.binding, it.location, it.access())).collect();
    let expected = [
        (ResourceKind::UniformBuffer, Some(0), Some(0), None, Access::Read),
        (ResourceKind::StorageBuffer, Some(0), Some(1), None, Access::Read),
        (ResourceKind::SampledImage, Some(0), Some(2), None, Access::Read),
        (ResourceKind::Input, None, None, Some(3), Access::Read),
    ];
    assert_eq!(found, expected);

    let maps = reflection.resources().nth(2).unwrap().ty;
    let image = maps.image().unwrap();
    assert_eq!((image.dim, image.arrayed, image.sample_type.unwrap().kind), (Dim::Cube, true, ScalarKind::Int));
    assert_eq!((maps.dimensions[0].length.value(), maps.count()), (Some(2), Some(10)));
}

#[test]
fn an_entry_point_declares_more_than_it_uses() {
    let module = scene();
    let reflection = Reflection::new(&module).unwrap();
    let cull = reflection.entry_point(None, None).unwrap();
    assert_eq!(names(reflection.resources_of(&cull)), ["camera", "nodes", "maps"]);
    assert_eq!(names(reflection.used_resources(&cull)), ["nodes"]);

    let mut module = scene();
    module.header_mut().version = Version::V1_4.word();
    let reflection = Reflection::new(&module).unwrap();
    let shade = reflection.entry_point(None, Some(ExecutionModel::Fragment)).unwrap();
    assert_eq!(names(reflection.resources_of(&shade)), ["uv"]);
    let missing = reflection.entry_point(Some("shade"), Some(ExecutionModel::Vertex)).unwrap_err().to_string();
    assert_eq!(missing, "the module has no entry point `shade` (vert); it has `cull` (comp), `shade` (frag)");
}

#[test]
fn sizes_follow_offsets_and_the_defaults_of_constants() {
    let module = scene();
    let reflection = Reflection::new(&module).unwrap();
    let sizes = reflection.layouts().map(|it| (it.size, it.members[0].size, it.members[1].size));
    assert!(sizes.eq([(Some(32 + 5 * 16), Some(5 * 16), Some(2 * 16)), (Some(8), Some(8), Some(0))]));

    let workgroups = reflection.entry_points().map(|entry| entry.workgroup_size.and_then(|size| size.value()));
    assert!(workgroups.eq([Some([4, 2, 5]), None]));
    let constants = reflection.spec_constants().map(|constant| (constant.spec_id, constant.default));
    assert!(constants.eq([(7, ScalarValue::Uint(4)), (8, ScalarValue::Int(-3))]));
}

#[test]
fn endless_and_very_deep_types_are_refused() {
    for source in ["%a = OpTypeRuntimeArray %a", "%a = OpTypeStruct %b %b = OpTypeStruct %a"] {
        assert!(matches!(Reflection::new(&assemble(source)), Err(Error::UndeclaredPart { .. })), "{source}");
    }
    let nested = |depth: usize| {
        let arrays = (0..depth).map(|level| format!("%t{} = OpTypeRuntimeArray %t{level}\n", level + 1));
        Reflection::new(&assemble(&("%t0 = OpTypeBool\n".to_owned() + &arrays.collect::<String>()))).err()
    };
    assert_eq!(nested(MAX_DIMENSIONS), None);
    assert!(matches!(nested(MAX_DIMENSIONS + 1), Some(Error::TooManyDimensions(_))));
}

#[test]
fn answers_cannot_grow_far_beyond_the_module() {
    let arrays: String = (0..200).map(|level| format!("%t{} = OpTypeRuntimeArray %t{level}\n", level + 1)).collect();
    let many_dimensions = |members| format!("%t0 = OpTypeBool {arrays} %s = OpTypeStruct{}", " %t200".repeat(members));
    let long_name = |members| {
        format!("OpName %t \"{}\" %t = OpTypeStruct %s = OpTypeStruct{}", "n".repeat(6400), " %t".repeat(members))
    };
    for make in [&many_dimensions as &dyn Fn(usize) -> String, &long_name] {
        assert_eq!(Reflection::new(&assemble(&make(1000))).err(), None);
        assert!(matches!(Reflection::new(&assemble(&make(10_000))), Err(Error::TooLarge { .. })));
    }
}

#[test]
fn damaged_modules_get_an_answer_or_an_error() {
    let words = spirv_kit_binary::write(&scene());
    let mut random = fastrand::Rng::with_seed(1);
    let mut answered = 0;
    for _ in 0..3000 {
        let mut damaged = words.clone();
        for _ in 0..2 {
            damaged[random.usize(5..words.len())] = if random.u8(..8) == 0 { u32::MAX } else { random.u32(..48) };
        }
        let Ok(module) = spirv_kit_binary::read(&damaged) else { continue };
        let Ok(reflection) = Reflection::new(&module) else { continue };
        let entry = reflection.entry_points().next();
        assert!(reflection.to_table(entry.as_ref()).starts_with("Entry points\n"));
        #[cfg(feature = "json")]
        assert!(serde_json::from_str::<serde_json::Value>(&reflection.to_json(entry.as_ref())).unwrap().is_object());
        answered += 1;
    }
    assert!(answered > 100);
}
