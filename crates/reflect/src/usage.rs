//! Which global variables the code of an entry point touches, and which members of its blocks.

use hashbrown::HashSet;
use spirv_kit_ir::grammar::Op;
use spirv_kit_ir::{Id, IdMap, InstRef, Module, Section, Type, view, view_family};

use crate::MAX_DIMENSIONS;

/// The instructions of a function, each call followed by those of its callee unless that has been seen before.
pub fn reached_instructions(module: &Module, function: Id) -> impl Iterator<Item = InstRef<'_>> {
    let body = |id: Id| module.function_named(id).map(|function| module.function_insts(function));
    let mut current = body(function);
    let mut callers = Vec::new();
    let mut seen = HashSet::new();
    std::iter::from_fn(
        #[inline(always)]
        move || {
            loop {
                let Some(inst) = current.as_mut()?.next() else {
                    current = callers.pop();
                    continue;
                };
                if let Some(call) = inst.view::<view::FunctionCall<'_>>()
                    && seen.insert(call.function)
                    && let Some(callee) = body(call.function)
                {
                    callers.extend(current.replace(callee));
                }
                return Some(inst);
            }
        },
    )
}

/// How an entry point uses one global variable.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct VariableUse {
    /// The members of its block that an access chain from the variable selects, in the order of their first use.
    pub members: Vec<u32>,
    /// Whether it is also used in a way that may touch any member, as when it is loaded or passed to a function.
    pub is_used_whole: bool,
    is_used: bool,
}

impl VariableUse {
    /// Whether the code may touch a member.
    pub fn may_touch(&self, member: u32) -> bool {
        self.is_used_whole || self.members.contains(&member)
    }
}

view_family! {
    /// An access chain whose first index steps into what `base` points to.
    struct Chain<'m> { base: Id, indexes: &'m [Id] }
    view::AnyAccessChain | view::UntypedAccessChainKHR | view::UntypedInBoundsAccessChainKHR => { base, indexes },
}

/// The global variables that a function uses, itself or through its calls. It does not borrow the module.
#[derive(Clone, Debug, Default)]
pub struct Usage {
    /// For a global variable, one more than its position in `variables`.
    positions: IdMap<u32>,
    variables: Vec<VariableUse>,
}

/// Up to this many members, a search is faster than a table.
const FEW_MEMBERS: usize = 32;

impl Usage {
    /// Reads the code that `function` reaches, once.
    pub fn new(module: &Module, function: Id) -> Self {
        let mut positions = module.id_map::<u32>();
        let mut count = 0;
        for variable in module.views::<view::AnyVariable<'_>>(Section::Globals) {
            count += 1;
            positions[variable.inst.id()] = count;
        }
        let mut variables = vec![VariableUse::default(); count as usize];
        let mut later_members = HashSet::new();
        for inst in reached_instructions(module, function) {
            // Few words are a global variable, so their kinds are looked at only then.
            for (operand, &word) in inst.operands().iter().enumerate() {
                let id = Id(word);
                let Some(position) = positions[id].checked_sub(1) else { continue };
                if !inst.operand_kinds()[operand].is_id() || inst.is_debug_info() {
                    continue;
                }
                let found = &mut variables[position as usize];
                found.is_used = true;
                let Some(member) = selected_member(inst, id) else {
                    // The length of an array comes from the size of the binding, and not from its memory.
                    found.is_used_whole |= inst.op() != Op::ArrayLength;
                    continue;
                };
                let is_among_first = found.members.iter().take(FEW_MEMBERS).any(|&known| known == member);
                if !is_among_first && (found.members.len() < FEW_MEMBERS || later_members.insert((id, member))) {
                    found.members.push(member);
                }
            }
        }
        Self { positions, variables }
    }

    /// How a variable is used, if it is.
    #[inline]
    pub fn of(&self, variable: Id) -> Option<&VariableUse> {
        let position = self.positions[variable].checked_sub(1)?;
        Some(&self.variables[position as usize]).filter(|found| found.is_used)
    }
}

/// The member that `inst` selects, if it is a chain from `variable` through any arrays into a struct.
fn selected_member(inst: InstRef<'_>, variable: Id) -> Option<u32> {
    let module = inst.module();
    let chain = inst.view::<Chain<'_>>().filter(|chain| chain.base == variable)?;
    let untyped = || module.def_as::<view::UntypedVariableKHR<'_>>(variable)?.data_type;
    let mut ty = module.pointee(module.type_of(variable)).or_else(untyped)?;
    // An untyped chain may see the variable as another type.
    if !inst.is::<view::AnyAccessChain<'_>>() && inst.fields::<UntypedChain<'_>>().base_type != ty {
        return None;
    }
    for &index in chain.indexes.iter().take(MAX_DIMENSIONS + 1) {
        match module.ty(ty) {
            Type::Array { element, .. } | Type::RuntimeArray { element } => ty = element,
            Type::Struct { members } => return module.u32_value(index).filter(|&at| (at as usize) < members.len()),
            _ => break,
        }
    }
    None
}

view_family! {
    struct UntypedChain<'m> { base_type: Id }
    view::UntypedAccessChainKHR | view::UntypedInBoundsAccessChainKHR => { base_type },
}
