//! Which global variables the code of an entry point touches, and which members of its blocks.

use hashbrown::{HashMap, HashSet};
use spirv_kit_ir::grammar::Op;
use spirv_kit_ir::{Id, InstRef, Module, Section, Type, view, view_family};

use crate::MAX_DIMENSIONS;

/// The instructions of a function, each call followed by those of its callee unless that has been seen before.
pub fn reached_instructions(module: &Module, function: Id) -> impl Iterator<Item = InstRef<'_>> {
    let body = |id: Id| module.function_named(id).map(|function| module.function_insts(function));
    let mut current = body(function);
    let mut callers = Vec::new();
    let mut seen = HashSet::new();
    std::iter::from_fn(move || {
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
    })
}

/// How an entry point uses one global variable.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct VariableUse {
    /// The members of its block that an access chain from the variable selects, in the order of their first use.
    pub members: Vec<u32>,
    /// Whether it is also used in a way that may touch any member, as when it is loaded or passed to a function.
    pub is_used_whole: bool,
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
    variables: HashMap<Id, VariableUse>,
}

impl Usage {
    /// Reads the code that `function` reaches, once.
    pub fn new(module: &Module, function: Id) -> Self {
        let mut is_global = module.id_map::<bool>();
        let mut count = 0;
        for variable in module.views::<view::AnyVariable<'_>>(Section::Globals) {
            is_global[variable.inst.id()] = true;
            count += 1;
        }
        let mut variables = HashMap::<Id, VariableUse>::with_capacity(count);
        let mut listed = HashSet::new();
        for inst in reached_instructions(module, function) {
            for (_, id) in inst.id_operands() {
                if !is_global[id] || inst.is_debug_info() {
                    continue;
                }
                let found = variables.entry(id).or_default();
                match selected_member(inst, id) {
                    Some(member) => found.members.extend(listed.insert((id, member)).then_some(member)),
                    // The length of an array comes from the size of the binding, and not from its memory.
                    None => found.is_used_whole |= inst.op() != Op::ArrayLength,
                }
            }
        }
        Self { variables }
    }

    /// How a variable is used, if it is.
    pub fn of(&self, variable: Id) -> Option<&VariableUse> {
        self.variables.get(&variable)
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
