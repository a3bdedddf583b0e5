//! How far a module may grow, and how deep it may nest.

use crate::ErrorKind;
use crate::prelude::*;

/// Arrays and structs nest at most this deep.
const TYPE_DEPTH_LIMIT: usize = 255;
/// Selections and loops nest at most this deep.
const FLOW_DEPTH_LIMIT: u32 = 4095;
/// An instruction has at most 65,535 words, of which a composite needs three for its opcode, type and result.
pub(crate) const CONSTITUENT_LIMIT: u32 = 0xFFFF - 3;
/// Optional copying may add this many instructions to any module, and this many more for each that it has.
const FREE_GROWTH: usize = 1 << 18;
const GROWTH_PER_INST: usize = 8;

/// The instructions that unrolling, splitting and optional inlining may still add to the module.
pub(crate) struct Growth(usize);

impl Growth {
    pub(crate) fn of(module: &Module) -> Self {
        Self(FREE_GROWTH + GROWTH_PER_INST * module.inst_count())
    }

    pub(crate) fn left(&self) -> usize {
        self.0
    }

    /// Takes all of `amount`, or nothing.
    pub(crate) fn take(&mut self, amount: usize) -> Option<()> {
        self.0 = self.0.checked_sub(amount)?;
        Some(())
    }
}

/// How many constructs are around each node, counting one that it heads.
pub(crate) fn depths(flow: &ControlFlow) -> EntityMap<Node, u32> {
    let mut depths = EntityMap::with_len(flow.blocks().len());
    for node in flow.nodes() {
        let around = flow.enclosing_construct(node).map_or(0, |construct| depths[construct.header]);
        depths[node] = around + u32::from(flow.construct(node).is_some());
    }
    depths
}

/// Refuses a module that nests so deep that work which grows with the square of the depth would show.
pub(crate) fn check_depth(editor: &mut Editor) -> Result {
    let refuse = |what, limit| Err(Error::new(ErrorKind::Limit, format!("{what} nest more than {limit} deep")));
    if editor.inst_count() > TYPE_DEPTH_LIMIT && type_depth(editor) > TYPE_DEPTH_LIMIT {
        return refuse("arrays and structs", TYPE_DEPTH_LIMIT);
    }
    let limit = FLOW_DEPTH_LIMIT as usize;
    if editor.inst_count() > limit {
        // Each level takes a block, so only a long function can nest too deep.
        let long_functions = editor.functions().filter(|&function| editor.blocks(function).nth(limit).is_some());
        for function in long_functions.collect::<Vec<_>>() {
            let flow = editor.control_flow(function);
            let depths = depths(&flow);
            if flow.nodes().any(|node| depths[node] > FLOW_DEPTH_LIMIT) {
                return refuse("selections and loops", limit);
            }
        }
    }
    Ok(())
}

fn type_depth(module: &Module) -> usize {
    let mut depths = module.id_map::<u32>();
    let mut deepest = 0;
    for inst in module.section(Section::Globals).filter(|inst| inst.op().is_type()) {
        let parts = match module.ty(inst.id()) {
            Type::Array { element, .. } | Type::RuntimeArray { element } => &[element][..],
            Type::Struct { members } => members,
            _ => continue,
        };
        depths[inst.id()] = 1 + parts.iter().map(|&part| depths[part]).max().unwrap_or(0);
        deepest = deepest.max(depths[inst.id()]);
    }
    deepest as usize
}
