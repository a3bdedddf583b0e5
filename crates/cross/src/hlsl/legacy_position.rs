//! Finds a read of a fragment's depth or `w`, which Direct3D 9's `VPOS` lacks.
//!
//! Modules often copy all of the position before they take `x` and `y` from it, so copies are followed.

use spirv_kit_grammar::{BuiltIn, StorageClass};

use crate::collections::{HashMap, HashSet};
use crate::tree::{Expr, Kind, Program, Stmt, Ty, Var};

/// Where a whole vector may be kept. A member stands for that of every structure of its type.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Holder {
    Variable(Var),
    Member(Ty, u32),
}

struct Copies<'a, 'm> {
    program: &'a Program<'m>,
    targets: HashMap<Holder, Vec<Holder>>,
    /// For each holder, a use that is neither a copy nor limited to `x` and `y`.
    full_reads: HashMap<Holder, Expr>,
}

/// It is for use after `Structure`.
pub(super) fn find_depth_read(program: &Program<'_>) -> Option<Expr> {
    let position = Holder::Variable(program.find_built_in(BuiltIn::FragCoord, StorageClass::Input)?);
    let mut copies = Copies { program, targets: HashMap::default(), full_reads: HashMap::default() };
    program.walk(|stmt| match *stmt {
        Stmt::Store { place, value } => copies.visit(value, copies.holder(place)),
        Stmt::Declare { var, value: Some(value) } => copies.visit(value, Some(Holder::Variable(var))),
        _ => stmt.exprs().for_each(|&expr| copies.visit(expr, None)),
    });
    let mut seen = HashSet::default();
    let mut pending = vec![position];
    while let Some(holder) = pending.pop() {
        if let Some(&read) = copies.full_reads.get(&holder) {
            return Some(read);
        }
        pending.extend(copies.targets.get(&holder).into_iter().flatten().filter(|&&target| seen.insert(target)));
    }
    None
}

impl Copies<'_, '_> {
    fn holder(&self, expr: Expr) -> Option<Holder> {
        let base = self.program.arg(expr, 0);
        match self.program[expr].kind {
            Kind::Var(var) => Some(Holder::Variable(var)),
            Kind::Member(index) => Some(Holder::Member(self.program[base].ty, index)),
            Kind::Load => self.holder(base),
            _ => None,
        }
    }

    /// `target` is where the value goes, if it is only copied.
    fn visit(&mut self, expr: Expr, target: Option<Holder>) {
        let program = self.program;
        match (self.holder(expr), target) {
            (Some(source), Some(target)) => return self.targets.entry(source).or_default().push(target),
            (Some(source), None) => {
                self.full_reads.insert(source, expr);
                return;
            }
            (None, _) if program.is_constant(expr) => return,
            (None, _) => {}
        }
        for (index, &arg) in program.args(expr).iter().enumerate() {
            match program[expr].kind {
                Kind::Swizzle(picked) if picked.as_slice().iter().all(|&it| it < 2) && self.holder(arg).is_some() => {}
                Kind::Call(callee) => {
                    self.visit(arg, program[callee].parameters.get(index).copied().map(Holder::Variable))
                }
                _ => self.visit(arg, None),
            }
        }
    }
}
