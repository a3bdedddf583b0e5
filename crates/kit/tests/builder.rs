//! What the builder makes is valid, and computes what its calls say.

use fastrand::Rng;
use spirv_kit::grammar::{
    AddressingModel, Capability, Decoration, Dim, ExecutionMode, ExecutionModel, ImageFormat, ImageOperands,
    MemoryModel, StorageClass, Version,
};
use spirv_kit::ir::{Builder, Constant, Id, ImageType, InstBuilder, MaskOperand, Packing, Type};
use spirv_kit::{Module, TargetEnv, interp, val};

/// A compute shader that stores the `u32` that `body` gives.
fn shader(body: impl FnOnce(&mut Builder) -> Id) -> Module {
    let mut builder = Builder::new(Version::V1_3);
    builder.add_capability(Capability::Shader);
    builder.memory_model(AddressingModel::Logical, MemoryModel::GLSL450);
    let uint = builder.type_for::<u32>();
    let block = builder.block_type(&[("result", uint)], Packing::Base);
    let buffer = builder.descriptor(StorageClass::StorageBuffer, block, 0, 0);
    let void = builder.void_type();
    let (main, _) = builder.begin_function(void, &[]);
    let result = body(&mut builder);
    let pointer = builder.pointer_type(StorageClass::StorageBuffer, uint);
    let zero = builder.constant_of(0_u32);
    let member = builder.access_chain(pointer, buffer, &[zero]);
    builder.store(member, result);
    builder.return_void();
    builder.entry_point(ExecutionModel::GLCompute, main, "main", &[]);
    builder.execution_mode(main, ExecutionMode::LocalSize, [1, 1, 1]);
    builder.finish().unwrap()
}

fn result_of(module: &Module) -> u32 {
    val::validate(module, TargetEnv::Vulkan1_1).unwrap();
    let outcome = interp::run(module, &Default::default()).unwrap();
    outcome.writes().next().unwrap().1.component(0).unwrap() as u32
}

/// A program over one number.
#[derive(Debug)]
enum Step {
    Scramble(u32),
    If { bit: u32, then: Vec<Step>, otherwise: Vec<Step> },
    Loop { trips: u32, tests_last: bool, body: Vec<Step> },
    Break,
    Continue,
}

fn random_steps(random: &mut Rng, depth: u32, in_loop: bool) -> Vec<Step> {
    let mut steps = Vec::new();
    for _ in 0..random.u32(..4) {
        steps.push(match random.u32(..3) {
            0 if depth > 0 => Step::If {
                bit: 1 << random.u32(..4),
                then: random_steps(random, depth - 1, in_loop),
                otherwise: random_steps(random, depth - 1, in_loop),
            },
            1 if depth > 0 => Step::Loop {
                trips: random.u32(..4),
                tests_last: random.bool(),
                body: random_steps(random, depth - 1, true),
            },
            _ => Step::Scramble(random.u32(..)),
        });
    }
    match random.u32(..6) {
        0 if in_loop => steps.push(Step::Break),
        1 if in_loop => steps.push(Step::Continue),
        _ => {}
    }
    steps
}

/// Runs the steps, and gives the break or continue that ended them.
fn evaluate<'s>(steps: &'s [Step], value: &mut u32) -> Option<&'s Step> {
    steps.iter().find_map(|step| match step {
        Step::Scramble(addend) => {
            *value = value.wrapping_mul(*value | 1).wrapping_add(*addend);
            None
        }
        Step::If { bit, then, otherwise } => evaluate(if *value & bit != 0 { then } else { otherwise }, value),
        Step::Loop { trips, tests_last, body } => {
            for _ in 0..(*trips).max(u32::from(*tests_last)) {
                if let Some(Step::Break) = evaluate(body, value) {
                    break;
                }
            }
            None
        }
        Step::Break | Step::Continue => Some(step),
    })
}

fn build(builder: &mut Builder, steps: &[Step], mut value: Id) -> Id {
    let uint = builder.type_for::<u32>();
    let boolean = builder.bool_type();
    let [zero, one] = [0_u32, 1].map(|number| builder.constant_of(number));
    for step in steps {
        if builder.is_terminated() {
            break;
        }
        match step {
            Step::Scramble(addend) => {
                let addend = builder.constant_of(*addend);
                let odd = builder.bitwise_or(uint, value, one);
                let product = builder.i_mul(uint, value, odd);
                value = builder.i_add(uint, product, addend);
            }
            Step::If { bit, then, otherwise } => {
                let bit = builder.constant_of(*bit);
                let masked = builder.bitwise_and(uint, value, bit);
                let is_set = builder.i_not_equal(boolean, masked, zero);
                builder.begin_if(is_set);
                let first = build(builder, then, value);
                builder.begin_else(&[first]);
                let second = build(builder, otherwise, value);
                value = builder.end_if(&[second]).first().copied().unwrap_or(value);
            }
            Step::Loop { trips, tests_last, body } => {
                let trips = builder.constant_of(*trips);
                let [count, current] = builder.begin_loop(&[zero, value])[..] else { unreachable!() };
                if !tests_last {
                    let goes_on = builder.u_less_than(boolean, count, trips);
                    builder.loop_while(goes_on, &[current]);
                }
                let after_body = build(builder, body, current);
                let results = match builder.begin_continue(&[after_body])[..] {
                    [next] => {
                        let next_count = builder.i_add(uint, count, one);
                        let goes_on = builder.u_less_than(boolean, next_count, trips);
                        match tests_last {
                            true => builder.end_loop_while(goes_on, &[next_count, next], &[next]),
                            false => builder.end_loop(&[next_count, next]),
                        }
                    }
                    _ => builder.end_loop(&[]),
                };
                value = results[0];
            }
            Step::Break => builder.break_loop(&[value]),
            Step::Continue => builder.continue_loop(&[value]),
        }
    }
    value
}

#[test]
fn nested_selections_and_loops_compute_what_their_source_does() {
    for seed in 0..300 {
        let steps = random_steps(&mut Rng::with_seed(seed), 3, false);
        let mut expected = seed as u32;
        let module = shader(|builder| {
            let start = builder.constant_of(expected);
            build(builder, &steps, start)
        });
        evaluate(&steps, &mut expected);
        assert_eq!(result_of(&module), expected, "seed {seed}: {steps:?}");
    }
}

#[test]
fn a_selection_needs_no_else() {
    let module = shader(|builder| {
        let uint = builder.type_for::<u32>();
        let [three, four] = [3_u32, 4].map(|number| builder.constant_of(number));
        let variable = builder.variable(StorageClass::Function, uint, Some(three));
        let is_enabled = builder.spec_constant_of(7, true);
        builder.begin_if(is_enabled);
        builder.store(variable, four);
        builder.end_if(&[]);
        builder.load(uint, variable)
    });
    assert_eq!(result_of(&module), 4);
}

#[test]
fn a_function_can_be_called_before_it_begins() {
    let module = shader(|builder| {
        let uint = builder.type_for::<u32>();
        let always = builder.constant_of(true);
        builder.begin_if(always);
        let caller = builder.current_label().unwrap();
        let square = builder.fresh_id();
        let six = builder.spec_constant_of(0, 6_u32);
        let result = builder.function_call(uint, square, &[six]);

        let signature = builder.function_type(uint, &[uint]);
        let x = builder.begin_function_as(square, signature)[0];
        let product = builder.i_mul(uint, x, x);
        builder.return_value(product);
        builder.begin_block(caller);
        builder.begin_else(&[result]);
        builder.end_if(&[six])[0]
    });
    assert_eq!(result_of(&module), 36);
}

#[test]
fn members_lie_where_their_packing_puts_them() {
    let cases = [
        (Packing::Extended, StorageClass::Uniform, [0, 16, 28, 32, 80, 144, 160], 16),
        (Packing::Base, StorageClass::StorageBuffer, [0, 16, 28, 32, 48, 80, 84], 8),
        (Packing::Scalar, StorageClass::StorageBuffer, [0, 4, 16, 20, 32, 64, 68], 8),
    ];
    for (packing, class, offsets, matrix_stride) in cases {
        let module = shader(|builder| {
            let float = builder.type_for::<f32>();
            let vec3 = builder.type_for::<[f32; 3]>();
            let mat2 = builder.type_for::<[[f32; 2]; 2]>();
            let floats = builder.laid_out_array_type(float, Some(3), packing);
            let matrices = builder.laid_out_array_type(mat2, Some(2), packing);
            let inner = builder.laid_out_struct_type(&[("only", float)], packing);
            let members = [float, vec3, float, floats, matrices, inner, float].map(|ty| ("member", ty));
            let block = builder.block_type(&members, packing);
            builder.descriptor(class, block, 0, 1);

            let stated =
                |member, decoration| builder.member_decoration(block, member, decoration).unwrap().parameters[0];
            assert_eq!(Vec::from_iter((0..7).map(|member| stated(member, Decoration::Offset))), offsets, "{packing:?}");
            assert_eq!(stated(4, Decoration::MatrixStride), matrix_stride, "{packing:?}");
            assert_eq!(builder.laid_out_array_type(float, Some(3), packing), floats);
            builder.constant_of(0_u32)
        });
        let mut options = val::Options::from(TargetEnv::Vulkan1_1);
        options.scalar_block_layout = packing == Packing::Scalar;
        val::validate(&module, &options).unwrap();
    }
}

#[test]
fn only_the_scalar_layout_puts_a_member_in_the_padding_of_a_struct() {
    for (packing, expected) in [(Packing::Scalar, 12), (Packing::Base, 16)] {
        let mut builder = Builder::new(Version::V1_3);
        let [double, float] = [builder.type_for::<f64>(), builder.type_for::<f32>()];
        let inner = builder.laid_out_struct_type(&[("wide", double), ("narrow", float)], packing);
        let block = builder.block_type(&[("inner", inner), ("next", float)], packing);
        assert_eq!(builder.member_decoration(block, 1, Decoration::Offset).unwrap().parameters, [expected]);
    }
}

#[test]
fn rust_values_become_constants_of_their_type() {
    let module = shader(|builder| {
        let negative = builder.constant_of(-2_i16);
        assert_eq!(builder.def(negative).unwrap().operands(), [0xffff_fffe]);
        let double = builder.constant_of(0.5_f64);
        assert_eq!(builder.constant(double), Some(Constant::Scalar(0.5_f64.to_bits())));
        let matrix = builder.constant_of([[1.0_f32; 3]; 2]);
        assert!(matches!(builder.value_type(matrix), Type::Matrix { count: 2, .. }));
        let table = builder.constant_of([[1_u32, 2], [3, 4]]);
        assert!(matches!(builder.value_type(table), Type::Array { .. }));
        let uint = builder.type_for::<u32>();
        builder.composite_extract(uint, table, &[1, 0])
    });
    assert_eq!(result_of(&module), 3);
}

#[test]
fn images_are_sampled_and_written() {
    let module = shader(|builder| {
        let float = builder.type_for::<f32>();
        let image = builder.image_type(ImageType::texture(float, Dim::Dim2D).with_layers());
        let sampled_image = builder.sampled_image_type(image);
        let texture = builder.descriptor(StorageClass::UniformConstant, sampled_image, 0, 1);
        let storage = builder.image_type(ImageType::storage(float, Dim::Dim2D, ImageFormat::Rgba8));
        let target = builder.descriptor(StorageClass::UniformConstant, storage, 0, 2);

        let vec4 = builder.type_for::<[f32; 4]>();
        let coordinate = builder.constant_of([0.5_f32, 0.5, 1.0]);
        let level = builder.constant_of(2.0_f32);
        let offset = builder.constant_of([1, -1]);
        let texture = builder.load(sampled_image, texture);
        let operands = MaskOperand::<ImageOperands>::default().const_offset(offset).lod(level);
        let color = builder.image_sample_explicit_lod(vec4, texture, coordinate, operands);
        assert!(builder.def(color).unwrap().operands().ends_with(&[level.0, offset.0]));
        let target = builder.load(storage, target);
        builder.image_write(target, offset, color);
        builder.constant_of(0_u32)
    });
    val::validate(&module, TargetEnv::Vulkan1_1).unwrap();
}
