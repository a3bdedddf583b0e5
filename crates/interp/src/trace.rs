//! Where each value of a run came from.
//!
//! A scalar carries its [`Origin`] wherever it is moved, and each instruction that computes adds a [`Node`]. Read
//! backwards from the results, the nodes tell which instructions a comparison has seen. Read backwards from a
//! condition, they tell which input to change.

use spirv_kit_eval::Scalar;
use spirv_kit_ir::{Block, Entity, Inst};

use crate::Input;

/// A longer run goes on untraced, and so is credited with less than it reached.
const MAX_NODES: usize = 1 << 21;

/// The node that made a scalar.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) struct Origin(u32);

impl Origin {
    /// The first node of every trace, whose value is zero.
    pub(crate) const NONE: Self = Self(0);
    const FROM_INPUT: u32 = 1 << 31;

    #[inline]
    pub(crate) fn index(self) -> usize {
        (self.0 & !Self::FROM_INPUT) as usize
    }

    /// Whether an input that the search can change went into the scalar.
    #[inline]
    pub(crate) fn is_from_input(self) -> bool {
        self.0 & Self::FROM_INPUT != 0
    }
}

#[derive(Clone, Copy, Debug)]
pub(crate) enum Cause {
    Constant,
    /// An input, by its index among the readings.
    Read(u32),
    /// The first source went through memory, at an address that came from the second.
    Moved,
    /// It only gathers sources for a node that has more than three.
    Joined,
    /// The sources are the operands of the kernel with this number.
    Applied {
        inst: Inst,
        kernel: u16,
    },
    /// Any other result of an instruction.
    Computed(Inst),
    /// A branch went one way. For a switch, 0 is the default and 1 the first case.
    Chosen {
        inst: Inst,
        way: u16,
    },
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct Node {
    pub(crate) cause: Cause,
    pub(crate) sources: [Origin; 3],
    pub(crate) value: u64,
}

impl Node {
    pub(crate) fn instruction(&self) -> Option<Inst> {
        match self.cause {
            Cause::Applied { inst, .. } | Cause::Computed(inst) | Cause::Chosen { inst, .. } => Some(inst),
            _ => None,
        }
    }

    #[inline]
    pub(crate) fn is_from_input(&self) -> bool {
        self.sources.iter().any(|source| source.is_from_input())
    }
}

/// What the search turns to change a value that a run read.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Knob {
    Input(Input),
    /// A coordinate of an invocation. It is below `size` within a workgroup, and each unit is `stride` invocations.
    /// With an `axis` it also counts the workgroups before this one.
    Position {
        axis: Option<u8>,
        size: u32,
        stride: u32,
    },
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct Reading {
    pub(crate) knob: Knob,
    pub(crate) scalar: Scalar,
    pub(crate) bits: u64,
}

pub(crate) struct Trace {
    pub(crate) nodes: Vec<Node>,
    pub(crate) readings: Vec<Reading>,
    /// The first operation that was undefined for defined operands, such as a division by zero.
    pub(crate) fault: Option<Origin>,
    /// The first length of an array that the specialization makes zero.
    pub(crate) empty_length: Option<Origin>,
    entered: Vec<bool>,
    /// How many nodes there may be. Zero turns the trace off.
    capacity: usize,
    /// The nodes and readings of the constants, which every run starts with.
    first_node: usize,
    first_reading: usize,
}

impl Trace {
    pub(crate) fn new(block_count: usize) -> Self {
        Self {
            nodes: vec![Node { cause: Cause::Constant, sources: [Origin::NONE; 3], value: 0 }],
            readings: Vec::new(),
            fault: None,
            empty_length: None,
            entered: vec![false; block_count],
            capacity: MAX_NODES,
            first_node: 0,
            first_reading: 0,
        }
    }

    pub(crate) fn end_constants(&mut self) {
        self.first_node = self.nodes.len();
        self.first_reading = self.readings.len();
    }

    /// A run that is not traced leaves the trace of the last one that was.
    pub(crate) fn start_run(&mut self, is_traced: bool) {
        self.capacity = if is_traced { MAX_NODES } else { 0 };
        if is_traced {
            self.nodes.truncate(self.first_node);
            self.readings.truncate(self.first_reading);
            self.fault = None;
            self.entered.fill(false);
        }
    }

    #[inline]
    pub(crate) fn is_on(&self) -> bool {
        self.nodes.len() < self.capacity
    }

    #[inline]
    pub(crate) fn node(&self, origin: Origin) -> &Node {
        &self.nodes[origin.index()]
    }

    /// The node that gave a scalar its value, before it was moved.
    pub(crate) fn producer(&self, mut origin: Origin) -> &Node {
        while let Node { cause: Cause::Moved, sources: [moved, ..], .. } = self.node(origin) {
            origin = *moved;
        }
        self.node(origin)
    }

    #[inline]
    pub(crate) fn push(&mut self, cause: Cause, sources: [Origin; 3], value: u64) -> Origin {
        if !self.is_on() {
            return Origin::NONE;
        }
        let index = self.nodes.len() as u32;
        self.nodes.push(Node { cause, sources, value });
        Origin(index | (sources[0].0 | sources[1].0 | sources[2].0) & Origin::FROM_INPUT)
    }

    #[inline]
    pub(crate) fn follow(&mut self, cause: Cause, source: Origin, value: u64) -> Origin {
        self.push(cause, [source, Origin::NONE, Origin::NONE], value)
    }

    pub(crate) fn constant(&mut self, value: u64) -> Origin {
        self.follow(Cause::Constant, Origin::NONE, value)
    }

    pub(crate) fn read(&mut self, knob: Knob, scalar: Scalar, bits: u64) -> Origin {
        if !self.is_on() {
            return Origin::NONE;
        }
        let origin = self.follow(Cause::Read(self.readings.len() as u32), Origin::NONE, bits);
        self.readings.push(Reading { knob, scalar, bits });
        Origin(origin.0 | Origin::FROM_INPUT)
    }

    /// One origin for both. Its value changes with theirs.
    #[inline]
    pub(crate) fn join(&mut self, first: Origin, second: Origin) -> Origin {
        if first == Origin::NONE || first == second {
            return second;
        }
        if second == Origin::NONE || !self.is_on() {
            return first;
        }
        let value = self.node(first).value.rotate_left(7) ^ self.node(second).value;
        self.push(Cause::Joined, [first, second, Origin::NONE], value)
    }

    #[inline]
    pub(crate) fn enter(&mut self, block: Block) {
        self.entered[block.index()] |= self.capacity != 0;
    }

    pub(crate) fn has_entered(&self, block: Block) -> bool {
        self.entered[block.index()]
    }

    /// Follows a result that differs back through both traces, for as long as they are alike but for a value.
    /// Gives the instruction of `changed` at which that ends.
    pub(crate) fn parting([original, changed]: [&Self; 2], mut origins: [Origin; 2]) -> Option<Inst> {
        let mut parting = None;
        loop {
            let expected = original.producer(origins[0]);
            let found = changed.producer(origins[1]);
            parting = found.instruction().or(parting);
            let is_alike = std::mem::discriminant(&expected.cause) == std::mem::discriminant(&found.cause);
            let mut sources = expected.sources.into_iter().zip(found.sources);
            match sources.find(|&(old, new)| original.node(old).value != changed.node(new).value) {
                Some((old, new)) if is_alike => origins = [old, new],
                _ => return parting,
            }
        }
    }
}
