//! Short questions about types, pointers and control flow, as methods of the IR's types.

use crate::prelude::*;

pub(crate) trait ModuleExt {
    /// The storage class of the pointer value `pointer`.
    fn pointer_class(&self, pointer: Id) -> Option<StorageClass>;
    /// The type of the part of `composite` at these literal indices.
    fn part_type(&self, composite: Id, path: &[u32]) -> Option<Id>;
    /// The same for the indices of an access chain. Only a struct needs its index to be a constant.
    fn indexed_type(&self, composite: Id, indices: &[Id]) -> Option<Id>;
    /// Whether a function has no control flow to speak of: one block, or no body.
    fn is_straight_line(&self, function: Function) -> bool;
    /// The value that a variable starts with.
    fn initializer_of(&self, variable: Id) -> Option<Id>;
}

impl ModuleExt for Module {
    #[inline]
    fn pointer_class(&self, pointer: Id) -> Option<StorageClass> {
        let ty = self.type_of(pointer);
        self.storage_class(ty)
    }

    fn part_type(&self, composite: Id, path: &[u32]) -> Option<Id> {
        path.iter().try_fold(composite, |ty, &index| self.element_type(ty, index))
    }

    fn indexed_type(&self, composite: Id, indices: &[Id]) -> Option<Id> {
        indices.iter().try_fold(composite, |ty, &index| self.element_type(ty, self.u32_value(index).unwrap_or(0)))
    }

    #[inline]
    fn is_straight_line(&self, function: Function) -> bool {
        self.blocks(function).nth(1).is_none()
    }

    #[inline]
    fn initializer_of(&self, variable: Id) -> Option<Id> {
        self.def_as::<view::AnyVariable>(variable)?.initializer
    }
}

/// Nodes are numbered in structured order, so only a back edge goes to a node that is not greater than its source.
pub(crate) trait FlowExt {
    /// The function's first block.
    fn entry_block(&self) -> Block;
    /// The node of the block that `inst` is in.
    fn node_of(&self, inst: InstRef<'_>) -> Option<Node>;
    /// The loop of which `node` is the header.
    fn own_loop(&self, node: Node) -> Option<Construct>;
    /// The innermost loop that `node` is the header of, or lies in.
    fn innermost_loop(&self, node: Node) -> Option<Construct>;
    /// `node` and the nodes that dominate it, nearest first.
    fn dominators_of(&self, node: Node) -> impl Iterator<Item = Node>;
}

impl FlowExt for ControlFlow {
    #[inline]
    fn entry_block(&self) -> Block {
        self.block(Node::new(0))
    }

    #[inline]
    fn node_of(&self, inst: InstRef<'_>) -> Option<Node> {
        self.node(inst.block()?)
    }

    #[inline]
    fn own_loop(&self, node: Node) -> Option<Construct> {
        self.construct(node).filter(ConstructExt::is_loop)
    }

    #[inline]
    fn innermost_loop(&self, node: Node) -> Option<Construct> {
        self.own_loop(node).or_else(|| self.enclosing_loop(node))
    }

    #[inline]
    fn dominators_of(&self, node: Node) -> impl Iterator<Item = Node> {
        std::iter::successors(Some(node), |&node| self.dominators().parent(node))
    }
}

pub(crate) trait ConstructExt {
    /// Whether it is a loop, and not a selection or a switch.
    fn is_loop(&self) -> bool;
}

impl ConstructExt for Construct {
    #[inline]
    fn is_loop(&self) -> bool {
        self.continue_target.is_some()
    }
}
