//! Turns initializers of global variables into stores at the start of the entry point.

use spirv_kit_grammar::{BuiltIn, Effects, ExecutionModel, MemorySemantics, Op, Scope, StorageClass};

use super::shared;
use crate::error::Result;
use crate::tree::{Kind, Number, Program, Ty, Var, Variable};

/// Does so for all but private variables, for a target that can initialize only those.
pub(crate) struct InitializeByStores;

shared!(InitializeByStores, "initialize by stores", |_, program| {
    to_stores(program, |_, variable| variable.class() != Some(StorageClass::Private))
});

/// Does so for the variables for which `must_move` holds.
pub(crate) fn to_stores(program: &mut Program<'_>, must_move: impl Fn(Var, &Variable) -> bool) -> Result<()> {
    program.prepend_to_entry(|program| {
        let mut must_wait = false;
        let mut semantics = MemorySemantics(0);
        let mut invocation = None;
        for position in 0..program.globals.len() {
            let var = program.globals[position];
            let variable = &program[var];
            let Some(mut value) =
                variable.initializer.filter(|_| variable.class().is_some() && must_move(var, variable))
            else {
                continue;
            };
            // An invocation of a tessellation control shader may write only its own vertex.
            let is_shared = program.entry.stage == ExecutionModel::TessellationControl
                && variable.class() == Some(StorageClass::Output);
            let is_per_vertex = is_shared && super::interface::is_arrayed(program, var);
            must_wait |= is_shared && !is_per_vertex;
            if variable.class() == Some(StorageClass::Workgroup) {
                (must_wait, semantics) = (true, MemorySemantics::AcquireRelease | MemorySemantics::WorkgroupMemory);
            }
            let is_of_mesh =
                program.entry.stage == ExecutionModel::MeshEXT && variable.class() == Some(StorageClass::Output);
            program.blame(variable.id);
            // Each invocation would store all of them, and before the mesh has a size.
            if is_of_mesh {
                return Err(program.unsupported("a mesh shader's output cannot have an initializer in this language"));
            }
            program[var].initializer = None;
            let mut place = program.place(var);
            if is_per_vertex {
                let invocation = *invocation.get_or_insert_with(|| {
                    super::interface::built_in_input(program, BuiltIn::InvocationId, Number::INT)
                });
                let invocation = program.read(invocation);
                let is_zero = matches!(program[value].kind, Kind::Zero);
                value = if is_zero { program.part(value, 0) } else { program.element(value, invocation) };
                place = program.element(place, invocation);
            }
            program.store(place, value);
        }
        if must_wait {
            // No invocation may initialize what they share after another has written it.
            let memory = if semantics.0 == 0 { Scope::Invocation } else { Scope::Workgroup };
            let operands = [Scope::Workgroup.0, memory.0, semantics.0].map(|word| program.uint(word));
            let barrier = program.add_with(Kind::Op(Op::ControlBarrier), Ty::default(), &operands, Effects::ALL);
            program.anchor(barrier);
        }
        Ok(())
    })
}
