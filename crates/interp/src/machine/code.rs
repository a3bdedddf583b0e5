//! The form in which the machine holds a module's functions.
//!
//! A step's cost is about the time that it takes, where the simplest costs 1. Limits and budgets count in these costs,
//! and so need no clock.

use hashbrown::HashMap;
use spirv_kit_eval::{Kernel, Operation, Rounding, Scalar};
use spirv_kit_ir::view::EntryPoint;
use spirv_kit_ir::{Block, Id, IdMap, Inst};

use super::Span;
use super::layout::MatrixLayout;
use super::meetings::Meeting;
use crate::error::Halt;

/// The step that an edge leads to if its target does not exist.
pub(super) const NOWHERE: usize = 0;

#[derive(Clone, Copy)]
pub(super) struct Step {
    pub(super) action: Action,
    pub(super) inst: Inst,
    pub(super) cost: u32,
}

/// A `u32` is the index of a slot, and an [`EdgeId`] or a [`Rows`] points into a table of [`Code`].
#[derive(Clone, Copy)]
pub(super) enum Action {
    Copy(Move),
    /// Rows of [`Code::moves`].
    Gather(Rows),
    /// Makes variables undefined.
    Clear(Span),
    Apply(Application),
    Chain(Chain),
    Load {
        pointer: u32,
        to: Span,
    },
    Store {
        pointer: u32,
        from: Span,
    },
    Jump(EdgeId),
    /// The edges for false and for true.
    Branch {
        condition: u32,
        edges: [EdgeId; 2],
    },
    Switch {
        selector: u32,
        cases: Rows,
        default: EdgeId,
    },
    /// The edge's moves pass the arguments.
    Call {
        edge: EdgeId,
        result: Span,
    },
    Return(Option<Span>),
    Meet(Meeting),
    /// Anything else, which is read from the instruction each time.
    General,
    Fail(Halt),
}

#[derive(Clone, Copy, Default)]
pub(super) struct Rows {
    start: u32,
    end: u32,
}

impl Rows {
    pub(super) fn append<T>(table: &mut Vec<T>, rows: impl IntoIterator<Item = T>) -> Self {
        let start = table.len() as u32;
        table.extend(rows);
        Self { start, end: table.len() as u32 }
    }

    #[inline]
    pub(super) fn of<T>(self, table: &[T]) -> &[T] {
        &table[self.start as usize..self.end as usize]
    }
}

#[derive(Clone, Copy)]
pub(super) struct Move {
    pub(super) from: Span,
    pub(super) to: u32,
}

/// A kernel, applied to each component.
#[derive(Clone, Copy)]
pub(super) struct Application {
    pub(super) kernel: u16,
    pub(super) to: Span,
    pub(super) operands: [u32; Kernel::MAX_OPERANDS],
    /// 1 for an operand with a slot for each component, and 0 for a scalar.
    pub(super) strides: [u8; Kernel::MAX_OPERANDS],
}

/// An access chain whose constant indices have been added up.
#[derive(Clone, Copy)]
pub(super) struct Chain {
    pub(super) base: u32,
    pub(super) to: u32,
    pub(super) distance: Distance,
    pub(super) matrix: MatrixLayout,
    /// Rows of [`Code::indices`].
    pub(super) indices: Rows,
}

/// In slots, and in the bytes of a buffer.
#[derive(Clone, Copy)]
pub(super) struct Distance {
    pub(super) cells: u32,
    pub(super) bytes: u32,
}

#[derive(Clone, Copy)]
pub(super) struct Index {
    pub(super) slot: u32,
    /// The least value that is out of bounds or negative.
    pub(super) end: u32,
    pub(super) stride: Distance,
}

#[derive(Clone, Copy)]
pub(super) struct EdgeId(pub(super) u32);

#[derive(Clone, Copy)]
pub(super) struct Edge {
    /// The label of the block, or the id of the function.
    pub(super) name: Id,
    pub(super) block: Block,
    pub(super) target: usize,
    /// The values of the phis or parameters.
    pub(super) moves: Rows,
    /// Whether one move reads what another writes.
    pub(super) moves_overlap: bool,
    pub(super) iteration: Option<Iteration>,
    pub(super) cost: u32,
}

/// An edge to the header of a loop, which counts its iterations in a slot.
#[derive(Clone, Copy)]
pub(super) struct Iteration {
    pub(super) counter: u32,
    pub(super) is_back_edge: bool,
}

pub(super) type KernelKey = (Operation, [Option<Scalar>; Kernel::MAX_OPERANDS], Scalar, Rounding);

#[derive(Default)]
pub(super) struct Code {
    pub(super) steps: Vec<Step>,
    pub(super) moves: Vec<Move>,
    pub(super) indices: Vec<Index>,
    pub(super) cases: Vec<(u64, EdgeId)>,
    pub(super) edges: Vec<Edge>,
    pub(super) kernels: Vec<Kernel>,
    pub(super) kernel_numbers: HashMap<KernelKey, Option<u16>>,
    /// The edge into the entry point's function.
    pub(super) start: Option<EdgeId>,
    /// The pointers that are the same whenever they are used, and so are among the initial slots.
    pub(super) is_fixed: IdMap<bool>,
    /// The widths of the floats that the entry point rounds towards zero.
    pub(super) truncated_widths: Vec<u32>,
    /// Whether any kernel rounds otherwise than to nearest.
    pub(super) has_directed_rounding: bool,
}

impl Code {
    pub(super) fn new(entry: EntryPoint<'_>) -> Self {
        let nowhere = Step { action: Action::Fail(Halt::Unsupported), inst: entry.inst.handle(), cost: 1 };
        Self { steps: vec![nowhere], ..Self::default() }
    }
}
