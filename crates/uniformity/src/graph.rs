//! Facts about a module, and which of them can be no more uniform than which others.

use hashbrown::HashMap;
use spirv_kit_ir::{Block, Function, Id};

use crate::Level;

/// A structured construct by its header, or the whole body of a function.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Region {
    Construct(Block),
    Body(Function),
}

/// Something that has a level.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Fact {
    /// A result.
    Value(Id),
    /// A value that was computed in a loop, as a block after the loop sees it.
    Carried(Id, Block),
    /// What is in the memory of a variable or a pointer parameter.
    Contents(Id),
    /// That invocations enter a block.
    Entered(Block),
    /// That invocations come back from the call with this result. Only an estimate tells it from entering the block.
    AfterCall(Id),
    /// That invocations take one edge out of a block.
    Left(Block),
    /// The conditions that choose the path through a region, and so the operand of a phi or the last iteration.
    Decisions(Region),
    /// The decisions of a loop and of all loops around it.
    NestDecisions(Block),
    /// That invocations leave a construct other than through its merge block.
    Escapes(Block),
    /// What a function returns.
    Returned(Function),
    /// That invocations end inside a function, and so do not come back from a call.
    Terminated(Function),
    /// That invocations end inside a function which a construct calls.
    TerminatedIn(Block),
}

#[derive(Clone, Debug)]
struct Vertex {
    level: Level,
    /// The index of its latest edge.
    last_edge: Option<u32>,
}

#[derive(Clone, Copy, Debug)]
struct Edge {
    dependent: u32,
    /// The edge before this one that starts at the same vertex.
    previous: Option<u32>,
}

/// Every fact starts out uniform, and sinks to the lowest level among those that it depends on.
#[derive(Clone, Debug, Default)]
pub(crate) struct Dependences {
    indices: HashMap<Fact, u32>,
    vertices: Vec<Vertex>,
    edges: Vec<Edge>,
}

impl Dependences {
    fn index(&mut self, fact: Fact) -> u32 {
        *self.indices.entry(fact).or_insert_with(|| {
            self.vertices.push(Vertex { level: Level::Dispatch, last_edge: None });
            self.vertices.len() as u32 - 1
        })
    }

    /// `fact` is no more uniform than `cause`.
    pub(crate) fn depend(&mut self, fact: Fact, cause: Fact) {
        let dependent = self.index(fact);
        let cause = self.index(cause);
        let previous = self.vertices[cause as usize].last_edge.replace(self.edges.len() as u32);
        self.edges.push(Edge { dependent, previous });
    }

    /// `fact` is no more uniform than `level`.
    pub(crate) fn limit(&mut self, fact: Fact, level: Level) {
        let index = self.index(fact) as usize;
        self.vertices[index].level = self.vertices[index].level.min(level);
    }

    /// Spreads the levels along the edges. The lowest goes first, so that each vertex is visited once.
    pub(crate) fn solve(&mut self) {
        for level in [Level::Invocation, Level::Subgroup, Level::Workgroup] {
            let mut pending: Vec<usize> =
                (0..self.vertices.len()).filter(|&index| self.vertices[index].level == level).collect();
            while let Some(cause) = pending.pop() {
                let mut next = self.vertices[cause].last_edge;
                while let Some(edge) = next.map(|index| self.edges[index as usize]) {
                    let dependent = &mut self.vertices[edge.dependent as usize];
                    if dependent.level > level {
                        dependent.level = level;
                        pending.push(edge.dependent as usize);
                    }
                    next = edge.previous;
                }
            }
        }
    }

    pub(crate) fn level(&self, fact: Fact) -> Level {
        self.indices.get(&fact).map_or(Level::Dispatch, |&index| self.vertices[index as usize].level)
    }
}
