//! Keeps a fragment that has become a helper invocation from writing memory, which some GPUs let it do.
//!
//! The other ways to discard return at once, and so need no guard.

use spirv_kit_grammar::{BuiltIn, Op, OpClass, StorageClass};

use super::metal::Metal;
use crate::error::Result;
use crate::tree::{Kind, Program, Stmt, Ty, Var};

/// The variable that says whether this is a helper invocation, if writes have to be guarded.
pub(super) fn guard_flag(program: &Program<'_>, metal: &Metal<'_>) -> Option<Var> {
    let must_guard =
        metal.options.check_discarded_frag_stores && program.has_op(|op| op == Op::DemoteToHelperInvocation);
    must_guard.then(|| program.find_built_in(BuiltIn::HelperInvocation, StorageClass::Private))?
}

fn emit_guarded(program: &mut Program<'_>, flag: Var, stmt: Stmt) {
    let is_helper = program.read(flag);
    let is_live = program.not(is_helper);
    program.emit(Stmt::branch(is_live, vec![stmt], Vec::new()));
}

/// Guards atomics and writes of texels, before they are lowered. A skipped atomic gives zero.
pub(super) fn guard_instructions(program: &mut Program<'_>, flag: Var) -> Result<()> {
    program.rewrite(|program, expr| {
        let Kind::Op(op) = program[expr].kind else { return Ok(expr) };
        if op != Op::ImageWrite && (op.class() != OpClass::Atomic || op == Op::AtomicLoad) {
            return Ok(expr);
        }
        let ty = program[expr].ty;
        if ty == Ty::default() {
            emit_guarded(program, flag, Stmt::Value(expr));
            return Ok(program.bool(true));
        }
        let result = program.temporary(ty);
        let zero = program.zero(ty);
        program.store(result, zero);
        emit_guarded(program, flag, Stmt::Store { place: result, value: expr });
        Ok(program.load(result))
    })
}

/// Guards the stores to buffers, some of which lowering makes.
pub(super) fn guard_stores(program: &mut Program<'_>, flag: Var) -> Result<()> {
    let is_in_buffer = |program: &Program<'_>, place| {
        program.root(place).is_none_or(|var| program[var].class() == Some(StorageClass::StorageBuffer))
    };
    program.rewrite_stores(is_in_buffer, |program, place, value| {
        program.anchor(value);
        emit_guarded(program, flag, Stmt::Store { place, value });
        Ok(())
    })
}
