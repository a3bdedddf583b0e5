//! Finds what the functions do with each resource.

use spirv_kit_grammar::{Op, StorageClass};

use crate::collections::HashMap;
use crate::msl::coherence;
use crate::tree::{ImageAccess, Kind, Program, Stmt, Var};

#[derive(Clone, Copy, Default)]
pub(super) struct Uses {
    pub(super) reads: bool,
    pub(super) writes: bool,
    pub(super) atomics: bool,
    /// Some access has to be coherent between threadgroups.
    pub(super) shares: bool,
    /// The length of its last array is asked for.
    pub(super) measures: bool,
}

pub(super) fn find(program: &Program<'_>) -> HashMap<Var, Uses> {
    let mut uses = HashMap::<Var, Uses>::default();
    for &expr in &program.instructions {
        let Kind::Op(op) = program[expr].kind else { continue };
        let handle = program.texture_in(program.arg(expr, 0));
        let Some(var) = program.root(handle).filter(|&var| program[var].class().is_some()) else { continue };
        let uses = uses.entry(var).or_default();
        uses.shares |= coherence::is_coherent_texel_access(program, expr);
        match ImageAccess::of(program, expr).map_or(op, |access| access.op) {
            Op::ImageRead => uses.reads = true,
            Op::ImageWrite => uses.writes = true,
            Op::ImageTexelPointer => uses.atomics = true,
            Op::ArrayLength => uses.measures = true,
            Op::CooperativeMatrixStoreKHR => uses.writes = true,
            _ => {}
        }
    }
    program.walk(|stmt| {
        let Stmt::Store { place, .. } = *stmt else { return };
        if let Some(var) = program.root(place).filter(|&var| program[var].class() == Some(StorageClass::StorageBuffer))
        {
            uses.entry(var).or_default().writes = true;
        }
    });
    uses
}
