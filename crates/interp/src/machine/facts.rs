//! What the machine needs of a module, whatever the entry point and the specialization.

use std::collections::BTreeMap;

use hashbrown::{HashMap, HashSet};
use spirv_kit_eval::Scalar;
use spirv_kit_ir::grammar::{BuiltIn, Decoration, ExecutionMode, FunctionParameterAttribute, Op};
use spirv_kit_ir::{ControlFlow, Entity, Id, IdMap, InstRef, Module, Section, view};

use super::meetings::Meeting;
use crate::{Binding, Error};

/// Where a block stands in the order in which invocations pass through its function.
#[derive(Clone, Copy, Default)]
pub(super) struct BlockOrder {
    pub(super) position: u32,
    pub(super) is_loop_header: bool,
    /// The header of the innermost loop around it, not counting one that it heads.
    pub(super) enclosing_loop: Option<Id>,
}

#[derive(Clone, Copy)]
pub(crate) struct SpecConstant {
    #[cfg_attr(not(feature = "json"), expect(dead_code, reason = "only inputs in JSON go by name"))]
    pub(crate) id: Id,
    pub(crate) spec_id: u32,
    pub(crate) scalar: Scalar,
    pub(crate) default: u64,
}

pub(crate) struct Facts<'m> {
    pub(crate) module: &'m Module,
    /// The first parameter of each decoration of an id or a member.
    decorations: HashMap<(Id, Option<u32>, Decoration), u32>,
    /// The pointer parameters that are given a copy of what their argument points to.
    pub(super) by_value: HashSet<Id>,
    /// See [`Options::rebound`](crate::Options::rebound).
    pub(super) rebound: BTreeMap<(u32, u32), Binding>,
    /// By label. Empty unless invocations meet somewhere.
    pub(super) order: IdMap<BlockOrder>,
    pub(super) block_count: usize,
    /// Why no entry point can run.
    pub(super) refusal: Option<Error>,
    pub(crate) spec_constants: Vec<SpecConstant>,
}

impl<'m> Facts<'m> {
    pub(crate) fn new(module: &'m Module, rebound: BTreeMap<(u32, u32), Binding>) -> Self {
        let unknown = module.unknown_insts().find(|inst| inst.op() != Op::Capability);
        let blocks = module.functions().flat_map(|function| module.blocks(function));
        let mut facts = Self {
            module,
            decorations: decorations(module),
            by_value: by_value_parameters(module),
            rebound,
            order: block_order(module),
            block_count: blocks.map(|block| block.index() + 1).max().unwrap_or(0),
            refusal: unknown.map(|inst| Error::Unsupported(format!("`{inst:?}`, which is newer than its grammar"))),
            spec_constants: Vec::new(),
        };
        facts.spec_constants = module.section(Section::Globals).filter_map(|inst| facts.spec_constant(inst)).collect();
        facts
    }

    pub(crate) fn decoration(&self, id: Id, member: Option<u32>, decoration: Decoration) -> Option<u32> {
        self.decorations.get(&(id, member, decoration)).copied()
    }

    /// The `SpecId` of the workgroup's width, if the host can set that.
    pub(crate) fn width_spec_id(&self) -> Option<u32> {
        let is_size = |id| self.decoration(id, None, Decoration::BuiltIn) == Some(BuiltIn::WorkgroupSize.0);
        let built_in = self
            .module
            .views::<view::SpecConstantComposite<'_>>(Section::Globals)
            .filter(|size| is_size(size.inst.id()));
        let modes = self.module.views::<view::AnyExecutionMode<'_>>(Section::ExecutionModes);
        let by_mode =
            modes.filter(|mode| mode.mode == ExecutionMode::LocalSizeId).map(|mode| Id::slice(mode.parameters));
        let width = *built_in.map(|size| size.constituents).chain(by_mode).next()?.first()?;
        self.decoration(width, None, Decoration::SpecId)
    }

    pub(super) fn spec_constant(&self, inst: InstRef<'_>) -> Option<SpecConstant> {
        let default = literal_of(inst).filter(|_| inst.op().is_spec_constant())?;
        let spec_id = self.decoration(inst.id(), None, Decoration::SpecId)?;
        let scalar = Scalar::of(self.module, inst.ty())?;
        Some(SpecConstant { id: inst.id(), spec_id, scalar, default: default & scalar.mask() })
    }
}

/// The bits that a scalar constant states.
pub(super) fn literal_of(inst: InstRef<'_>) -> Option<u64> {
    // A literal has its low word first.
    let bits = |words: &[u32]| words.iter().take(2).rev().fold(0, |bits, &word| bits << 32 | u64::from(word));
    Some(match inst.op() {
        Op::ConstantTrue | Op::SpecConstantTrue => 1,
        Op::ConstantFalse | Op::SpecConstantFalse => 0,
        Op::Constant => bits(inst.fields::<view::Constant>().value),
        Op::SpecConstant => bits(inst.fields::<view::SpecConstant>().value),
        _ => return None,
    })
}

fn block_order(module: &Module) -> IdMap<BlockOrder> {
    let mut order = IdMap::default();
    if !module.section(Section::Functions).any(|inst| Meeting::of(inst).is_some()) {
        return order;
    }
    for function in module.functions() {
        let flow = ControlFlow::new(module, function);
        for node in flow.nodes() {
            order[flow.label(node)] = BlockOrder {
                position: node.index() as u32,
                is_loop_header: flow.construct(node).is_some_and(|construct| construct.continue_target.is_some()),
                enclosing_loop: flow.enclosing_loop(node).map(|construct| flow.label(construct.header)),
            };
        }
    }
    order
}

/// The first parameter of each decoration, with groups spelt out.
fn decorations(module: &Module) -> HashMap<(Id, Option<u32>, Decoration), u32> {
    let mut table = HashMap::new();
    let mut groups = HashMap::<Id, Vec<_>>::new();
    for decorate in module.views::<view::AnyDecorate<'_>>(Section::Annotations) {
        let parameter = decorate.parameters.first().copied().unwrap_or(0);
        table.insert((decorate.target, decorate.member, decorate.decoration), parameter);
        if module.op_of(decorate.target) == Op::DecorationGroup {
            groups.entry(decorate.target).or_default().push((decorate.decoration, parameter));
        }
    }
    for inst in module.section(Section::Annotations) {
        let mut apply = |group: Id, target: Id, member: Option<u32>| {
            for &(decoration, parameter) in groups.get(&group).into_iter().flatten() {
                table.insert((target, member, decoration), parameter);
            }
        };
        if let Some(view::GroupDecorate { decoration_group, targets, .. }) = inst.view() {
            for &target in targets {
                apply(decoration_group, target, None);
            }
        } else if let Some(view::GroupMemberDecorate { decoration_group, targets, .. }) = inst.view() {
            for &[structure, member] in targets.as_chunks().0 {
                apply(decoration_group, Id(structure), Some(member));
            }
        }
    }
    table
}

fn by_value_parameters(module: &Module) -> HashSet<Id> {
    let by_value = [FunctionParameterAttribute::ByVal.0];
    let decorations = module.views::<view::AnyDecorate<'_>>(Section::Annotations);
    let attributes = decorations.filter(|found| found.decoration == Decoration::FuncParamAttr);
    attributes.filter(|found| found.parameters == by_value).map(|found| found.target).collect()
}
