//! A control stage's kernel may have more threads than the shader has invocations: one for each input vertex, or as many
//! as fill the last threadgroup.
//!
//! The spare ones must not run the shader. They cannot just return either, since all threads of a group have to reach
//! each barrier (MSL 4.1, 6.10.1). So they skip what lies between the barriers.

use spirv_kit_grammar::{BuiltIn, Effects};

use super::Connector;
use crate::error::Result;
use crate::msl::metal::Metal;
use crate::msl::{MslContents, built_ins};
use crate::tree::{BinaryOp, Block, Expr, Kind, Number, Program, Stmt, Ty, Var};

#[derive(Clone, Copy)]
pub(in crate::msl) struct SpareThreads {
    /// Stands in the entry point where they have done their work.
    marker: Expr,
    thread: Var,
    invocations: u32,
    /// If the threads are those of all patches, the buffer whose second number is the count of patches.
    counts: Option<Var>,
}

impl Connector<'_, '_, '_> {
    pub(super) fn mark_end_of_spare_threads(&mut self, invocations: u32) -> Result<()> {
        let has_many_patches = self.metal.has_many_patches();
        let position = if has_many_patches { BuiltIn::GlobalInvocationId } else { BuiltIn::InvocationId };
        let thread = built_ins::variable(self.program, self.metal, position)?;
        let uint = self.program.intern(Number::UINT);
        let counts =
            has_many_patches.then(|| self.metal.auxiliary(self.program, MslContents::IndirectParameters, uint));
        let marker = self.program.intrinsic_with("spvSpareThreadsStop", Ty::default(), &[], Effects::ALL);
        self.program.anchor(marker);
        self.metal.spare_threads = Some(SpareThreads { marker, thread, invocations, counts });
        Ok(())
    }
}

fn is_barrier(program: &Program<'_>, stmt: &Stmt) -> bool {
    let Stmt::Value(expr) = *stmt else { return false };
    matches!(program[expr].kind, Kind::Intrinsic(name) if &program.texts[name] == "threadgroup_barrier")
}

pub(in crate::msl) fn lead_spare_threads(program: &mut Program<'_>, metal: &mut Metal<'_>) -> Result<()> {
    let Some(spare) = metal.spare_threads else { return Ok(()) };
    let entry = program.entry.function;
    let mut barriers = 0;
    program.walk(|stmt| barriers += usize::from(is_barrier(program, stmt)));
    if program[entry].body.iter().filter(|stmt| is_barrier(program, stmt)).count() != barriers {
        program.origin = Some(program.entry.origin);
        return Err(program.unsupported("in Metal, a control stage can have barriers only at the top level of its entry point, and cannot also return early"));
    }

    let mut statements = std::mem::take(&mut program[entry].body).into_iter();
    let mut body = Vec::from_iter(
        statements.by_ref().take_while(|stmt| !matches!(*stmt, Stmt::Value(expr) if expr == spare.marker)),
    );
    let mut barriers_left = statements.as_slice().iter().filter(|stmt| is_barrier(program, stmt)).count();
    let mut skipped = Block::new();
    while barriers_left > 0
        && let Some(stmt) = statements.next()
    {
        match stmt {
            // The variable may be used after the barrier.
            Stmt::Declare { var, value } => {
                body.push(Stmt::Declare { var, value: None });
                skipped.extend(value.map(|value| Stmt::Store { place: program.place(var), value }));
            }
            _ if is_barrier(program, &stmt) => {
                if !skipped.is_empty() {
                    let is_invocation = spare.compare(program, BinaryOp::Less);
                    body.push(Stmt::branch(is_invocation, std::mem::take(&mut skipped), Block::new()));
                }
                body.push(stmt);
                barriers_left -= 1;
            }
            _ => skipped.push(stmt),
        }
    }
    let is_spare = spare.compare(program, BinaryOp::GreaterEqual);
    body.push(Stmt::branch(is_spare, vec![Stmt::Return(None)], Block::new()));
    body.extend(statements);
    program[entry].body = body;
    Ok(())
}

impl SpareThreads {
    /// Compares the thread's index with the count of invocations.
    fn compare(self, program: &mut Program<'_>, op: BinaryOp) -> Expr {
        let thread = program.read(self.thread);
        let thread = program.swizzle(thread, [0]);
        let mut invocations = program.uint(self.invocations);
        if let Some(counts) = self.counts {
            let counts = program.place(counts);
            let patches = program.part(counts, 1);
            let patches = program.load(patches);
            invocations = program.binary(BinaryOp::Mul, patches, invocations);
        }
        program.binary(op, thread, invocations)
    }
}
