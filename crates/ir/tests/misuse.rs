//! The builder names each misuse, and the line of the call that made it.

use spirv_kit_ir::grammar::{Decoration, ExecutionModel, Op, SelectionControl, StorageClass, Version};
use spirv_kit_ir::{Builder, EditError, Id, InstBuilder, Packing};

/// A builder inside `fn(x: f32, n: u32, flag: bool)`, after a function `callee(f32) -> f32`.
struct Scene {
    b: Builder,
    float: Id,
    uint: Id,
    x: Id,
    n: Id,
    flag: Id,
    callee: Id,
    foreign: Id,
}

fn scene() -> Scene {
    let mut b = Builder::new(Version::V1_3);
    let [void, float, uint, boolean] = [b.void_type(), b.type_for::<f32>(), b.type_for::<u32>(), b.bool_type()];
    let (callee, foreign) = b.begin_function(float, &[float]);
    b.return_value(foreign[0]);
    let [x, n, flag] = b.begin_function(void, &[float, uint, boolean]).1[..] else { unreachable!() };
    Scene { b, float, uint, x, n, flag, callee, foreign: foreign[0] }
}

/// The calls stand on one line, which the report has to name.
#[track_caller]
fn assert_reported<T>(expected: &str, calls: impl FnOnce(&mut Scene) -> T) {
    let mut scene = scene();
    calls(&mut scene);
    let misuse = scene.b.check().expect_err(expected);
    assert!(misuse.problem.contains(expected), "{misuse}");
    assert_eq!((misuse.location.file(), misuse.location.line()), (file!(), std::panic::Location::caller().line()));
    assert_eq!(scene.b.finish(), Err(EditError::Misuse(misuse)));
}

/// As `assert_reported`, for what only shows in the whole module.
#[track_caller]
fn assert_reported_at_finish<T>(expected: &str, calls: impl FnOnce(&mut Scene) -> T) {
    let mut scene = scene();
    calls(&mut scene);
    if !scene.b.is_terminated() {
        scene.b.return_void();
    }
    assert_eq!(scene.b.check(), Ok(()));
    let Err(EditError::Misuse(misuse)) = scene.b.finish() else { panic!("nothing was reported") };
    assert!(misuse.problem.contains(expected), "{misuse}");
    assert_eq!(misuse.location.line(), std::panic::Location::caller().line());
}

#[test]
#[rustfmt::skip]
fn operands_of_the_wrong_type() {
    assert_reported("has the type u32, where f32 is needed", |s| s.b.f_add(s.float, s.x, s.n));
    assert_reported("has the type f32, where an integer type is needed", |s| s.b.i_add(s.uint, s.n, s.x));
    assert_reported("its result type is f32, where a Boolean type is needed", |s| s.b.f_ord_equal(s.float, s.x, s.x));
    assert_reported("as many components as the result (1)", |s| { let v = s.b.constant_of([1_u32, 2]); s.b.not(s.uint, v) });
    assert_reported("is not a type", |s| s.b.f_negate(s.x, s.x));
    assert_reported("is an OpTypeFloat, where a value is needed", |s| s.b.glsl().sqrt(s.float, s.float));
    assert_reported("where a pointer is needed", |s| s.b.load(s.float, s.x));
    assert_reported("where f32 is needed", |s| { let v = s.b.variable(StorageClass::Function, s.float, None); s.b.store(v, s.n) });
    assert_reported("its result type is u32", |s| { let v = s.b.variable(StorageClass::Private, s.float, None); s.b.load(s.uint, v) });
    assert_reported("where u32 is needed", |s| { let one = s.b.constant_of(1.0_f32); s.b.variable(StorageClass::Private, s.uint, Some(one)) });
    assert_reported("where a Boolean type is needed", |s| s.b.begin_if(s.n));
    assert_reported("where f32 is needed", |s| s.b.select(s.float, s.flag, s.x, s.n));
    assert_reported("where void is needed", |s| s.b.return_value(s.x));
    assert_reported("has to return a value", |s| { s.b.return_void(); s.b.begin_function(s.float, &[]); s.b.return_void() });
    assert_reported("takes 1 arguments, not 2", |s| s.b.function_call(s.float, s.callee, &[s.x, s.x]));
    assert_reported("is not a function", |s| s.b.function_call(s.float, s.x, &[]));
    assert_reported("where one Boolean is needed", |s| { let both = s.b.constant_of([true, false]); s.b.begin_if(both) });
    assert_reported("a vector of floats, not f32", |s| s.b.matrix_type(s.float, 4));
    assert_reported("is given 1 components", |s| { let ty = s.b.vector_type(s.float, 2); s.b.composite_construct(ty, &[s.x]) });
    assert_reported("is not a function", |s| s.b.entry_point(ExecutionModel::Vertex, s.x, "main", &[]));
    assert_reported("is not the label of a block", |s| s.b.branch(s.x));
}

#[test]
#[rustfmt::skip]
fn parts_that_a_composite_lacks() {
    assert_reported("vec2<f32> has no part 2", |s| { let v = s.b.constant_of([1.0_f32, 2.0]); s.b.composite_extract(s.float, v, &[2]) });
    assert_reported("needs 3 constituents, not 1", |s| { let ty = s.b.vector_type(s.float, 3); s.b.composite_constant(ty, &[s.x]) });
    assert_reported("has no member 1", |s| { let ty = s.b.struct_type(&[s.float]); s.b.set_member_name(ty, 1, "second") });
    assert_reported("has no member 0", |s| s.b.decorate_member(s.float, 0, Decoration::Offset, 0));
    assert_reported("is not a type", |s| s.b.array_type(s.x, 4));
    let structure = |s: &mut Scene| { let ty = s.b.struct_type(&[s.float]); s.b.variable(StorageClass::Function, ty, None) };
    assert_reported("has to be a constant", |s| { let v = structure(s); s.b.access_chain(s.float, v, &[s.n]) });
    assert_reported("a Function pointer to f32", |s| { let v = structure(s); let i = s.b.constant_of(0); s.b.access_chain(s.float, v, &[i]) });
}

#[test]
#[rustfmt::skip]
fn code_in_the_wrong_place() {
    assert_reported("the block has ended with OpReturn", |s| { s.b.return_void(); s.b.f_negate(s.float, s.x) });
    assert_reported("only a branch can follow", |s| { let l = s.b.fresh_id(); s.b.selection_merge(l, SelectionControl::None); s.b.nop() });
    assert_reported("phis open their block", |s| { s.b.nop(); s.b.phi(s.float, &[]) });
    assert_reported("belongs to another function", |s| s.b.f_negate(s.float, s.foreign));
    assert_reported("outside a function", |s| { s.b = Builder::new(Version::V1_3); s.b.return_void() });
    assert_reported("outside a function", |s| { s.b = Builder::new(Version::V1_3); s.b.begin_block(Id(1)) });
    assert_reported("cannot be defined here", |s| s.b.begin_block(s.x));
    assert_reported("is not a function type", |s| { let id = s.b.fresh_id(); s.b.begin_function_as(id, s.float) });
    assert_reported("is not a phi", |s| s.b.add_phi_edge(s.x, s.x, s.x));
}

#[test]
#[rustfmt::skip]
fn operands_that_no_binary_can_hold() {
    assert_reported("`Id::NONE`", |s| s.b.f_negate(s.float, Id::NONE));
    assert_reported("`Id::NONE`", |s| s.b.emit(Op::Store, (s.x, Id::NONE)));
    assert_reported("do not fit it", |s| s.b.emit(Op::Store, s.x));
    assert_reported("do not fit it", |s| s.b.decorate(s.x, Decoration::Location, ()));
    assert_reported("at most 65535", |s| s.b.struct_type(&vec![s.float; 70_000]));
    assert_reported("is not defined", |s| { let later = s.b.fresh_id(); s.b.f_negate(s.float, later) });
}

#[test]
#[rustfmt::skip]
fn constructs_that_do_not_nest() {
    assert_reported("`end_if` needs a `begin_if`", |s| { s.b.begin_loop(&[]); s.b.end_if(&[]) });
    assert_reported("`begin_else` needs a `begin_if`", |s| s.b.begin_else(&[]));
    assert_reported("has its `begin_else` already", |s| { s.b.begin_if(s.flag); s.b.begin_else(&[]); s.b.begin_else(&[]) });
    assert_reported("cannot have results", |s| { s.b.begin_if(s.flag); s.b.end_if(&[s.x]) });
    assert_reported("0 values are given, where another", |s| { s.b.begin_if(s.flag); s.b.begin_else(&[s.x]); s.b.end_if(&[]) });
    assert_reported("where f32 is needed", |s| { s.b.begin_if(s.flag); s.b.begin_else(&[s.x]); s.b.end_if(&[s.n]) });
    assert_reported("`end_loop` needs a `begin_loop`", |s| s.b.end_loop(&[]));
    assert_reported("needs the body of a loop", |s| s.b.begin_continue(&[]));
    assert_reported("needs a `begin_continue`", |s| { s.b.begin_loop(&[]); s.b.end_loop_while(s.flag, &[], &[]) });
    assert_reported("in the body of a loop", |s| { s.b.begin_if(s.flag); s.b.break_loop(&[]) });
    assert_reported("in the body of a loop", |s| { s.b.begin_loop(&[]); s.b.begin_continue(&[]); s.b.continue_loop(&[]) });
    assert_reported("has to reach the end", |s| { s.b.begin_loop(&[]); s.b.begin_continue(&[]); s.b.return_void(); s.b.end_loop(&[]) });
    assert_reported("the loop has 1 variables", |s| { s.b.begin_loop(&[s.x]); s.b.end_loop(&[]) });
}

#[test]
#[rustfmt::skip]
fn types_that_have_no_layout() {
    assert_reported("has no Base layout", |s| { let ty = s.b.bool_type(); s.b.block_type(&[("flag", ty)], Packing::Base) });
    let array = |s: &mut Scene, length| s.b.laid_out_array_type(s.float, length, Packing::Base);
    assert_reported("has no Extended layout", |s| { let a = array(s, Some(2)); s.b.block_type(&[("a", a)], Packing::Extended) });
    assert_reported("follows a runtime array", |s| { let a = array(s, None); s.b.block_type(&[("a", a), ("b", s.float)], Packing::Base) });
    assert_reported("ends in a runtime array", |s| { let a = array(s, None); s.b.laid_out_array_type(a, Some(2), Packing::Base) });
    assert_reported("at least one element", |s| s.b.laid_out_array_type(s.float, Some(0), Packing::Base));
    assert_reported("offsets have 32 bits", |s| s.b.laid_out_array_type(s.float, Some(1 << 30), Packing::Base));
}

#[test]
#[rustfmt::skip]
fn loose_ends_name_the_call_that_left_them() {
    assert_reported_at_finish("is not defined", |s| { let nowhere = s.b.fresh_id(); s.b.branch(nowhere) });
    assert_reported_at_finish("has no `end_if`", |s| s.b.begin_if(s.flag));
    assert_reported_at_finish("has no `end_loop`", |s| s.b.begin_loop(&[]));
    assert_reported_at_finish("never gets a terminator", |s| { s.b.return_void(); for _ in 0..2 { let l = s.b.fresh_id(); s.b.begin_block(l) } });
}
