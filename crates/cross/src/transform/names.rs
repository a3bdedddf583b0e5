//! Gives everything that is declared a name that is legal, and that hides nothing.

use smallvec::{SmallVec, smallvec};
use spirv_kit_ir::Id;

use crate::CommonOptions;
use crate::collections::{HashMap, HashSet};
use crate::tree::{Program, Struct, Text, Usage, Var};

/// A scope's number. Names of the global scope are taken in every other.
type Scope = u32;
const GLOBAL: Scope = Scope::MAX;
const MEMBER_PREFIX: &str = "_m";

/// What a name is for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Owner {
    Global,
    Local,
    Member,
}

#[derive(Clone, Copy, Default)]
struct Claim {
    /// The last scope that took the name.
    scope: Scope,
    /// The last suffix that was tried for it, and in which scope.
    suffix: (Scope, u32),
}

struct Namer<F> {
    claims: Vec<Claim>,
    is_keyword: F,
    buffer: String,
}

impl<F: Fn(&str, Owner) -> bool> Namer<F> {
    fn claim(&mut self, name: Text) -> &mut Claim {
        if self.claims.len() <= name.index() {
            self.claims.resize(name.index() * 2 + 1, Claim::default());
        }
        &mut self.claims[name.index()]
    }

    /// `wish` or a name like it. Without one, `prefix` and `number` make it.
    fn name(&mut self, program: &mut Program<'_>, wish: Text, (prefix, number): (&str, u32), scope: Scope) -> Text {
        let owner = if scope == GLOBAL {
            Owner::Global
        } else if prefix == MEMBER_PREFIX {
            Owner::Member
        } else {
            Owner::Local
        };
        self.buffer.clear();
        let base = if wish.is_empty() {
            self.buffer.push_str(prefix);
            self.buffer.push_str(itoa::Buffer::new().format(number));
            program.texts.intern(&self.buffer)
        } else if (self.is_keyword)(&program.texts[wish], owner) {
            self.buffer.extend(["_", program.texts[wish].trim_start_matches('_')]);
            program.texts.intern(&self.buffer)
        } else {
            wish
        };
        let mut name = base;
        while owner != Owner::Member && program.texts.is_reserved(name)
            || [scope, GLOBAL].contains(&self.claim(name).scope)
        {
            let suffix = &mut self.claim(base).suffix;
            *suffix = (scope, if suffix.0 == scope { suffix.1 + 1 } else { 1 });
            let suffix = suffix.1;
            self.buffer.clear();
            self.buffer.extend([program.texts[base].trim_end_matches('_'), "_", itoa::Buffer::new().format(suffix)]);
            name = program.texts.intern(&self.buffer);
        }
        self.claim(name).scope = scope;
        name
    }
}

/// `is_keyword` tells the words that the target keeps for itself; such a name gets an underscore in front. What has
/// no name is called after its id.
pub(crate) fn assign(program: &mut Program<'_>, usage: &Usage, is_keyword: impl Fn(&str, Owner) -> bool) {
    assign_after(program, usage, &[], is_keyword);
}

/// The same, where the globals `first` and the structures that they hold choose before all others.
pub(crate) fn assign_after(
    program: &mut Program<'_>,
    usage: &Usage,
    first: &[Var],
    is_keyword: impl Fn(&str, Owner) -> bool,
) {
    let mut namer = Namer {
        claims: vec![Claim::default(); program.texts.count() + usage.locals.len() + 32],
        is_keyword,
        buffer: String::with_capacity(32),
    };
    let structs: SmallVec<[_; 16]> = usage.structs(program).collect();
    let mut scope = 0;
    // Members come first, because they may share a name with a global.
    for &(_, handle) in &structs {
        scope += 1;
        for index in 0..program[handle].members.len() {
            let wish = program[handle].members[index].name;
            program[handle].members[index].name = namer.name(program, wish, (MEMBER_PREFIX, index as u32), scope);
        }
    }
    let after = |id: Id| ("_", id.0);
    let name_variable = |namer: &mut Namer<_>, program: &mut Program<'_>, var: Var, scope| {
        if !program[var].fixed_name {
            program[var].name = namer.name(program, program[var].name, after(program[var].id), scope);
        }
    };
    let mut is_named: SmallVec<[bool; 32]> = smallvec![false; program.structs.len()];
    let mut name_struct = |namer: &mut Namer<_>, program: &mut Program<'_>, handle: Struct| {
        let is_new = !std::mem::replace(&mut is_named[handle.index()], true);
        if is_new {
            program[handle].name = namer.name(program, program[handle].name, after(program[handle].id), GLOBAL);
        }
        is_new
    };
    // Other text calls a library's functions by name. Those that share one are overloads.
    let mut overloads = HashMap::default();
    for function in program.exports.clone() {
        let wish = program[function].name;
        let id = program[function].id;
        let key = (wish, wish.is_empty().then_some(id));
        program[function].name = *overloads.entry(key).or_insert_with(|| namer.name(program, wish, after(id), GLOBAL));
        program[function].fixed_name = true;
    }
    let mut named_first = HashSet::default();
    for &var in first {
        name_variable(&mut namer, program, var, GLOBAL);
        named_first.insert(var);
    }
    let mut held = Vec::from_iter(first.iter().map(|&var| program[var].ty));
    while let Some(ty) = held.pop() {
        if let Some(handle) = program.as_struct(program.innermost(ty))
            && name_struct(&mut namer, program, handle)
        {
            held.extend(program[handle].members.iter().map(|member| member.ty));
        }
    }
    // Hosts look up resources and blocks by name, so those choose before the rest.
    for &(ty, handle) in &structs {
        if program[handle].is_block() && !usage.is_value_type(ty) {
            name_struct(&mut namer, program, handle);
        }
    }
    for &var in usage.globals.iter().filter(|var| !named_first.contains(*var)) {
        name_variable(&mut namer, program, var, GLOBAL);
    }
    for &(_, handle) in &structs {
        name_struct(&mut namer, program, handle);
    }
    for position in 0..program.call_order.len() {
        let function = program.call_order[position];
        if !program[function].fixed_name {
            program[function].name = namer.name(program, program[function].name, after(program[function].id), GLOBAL);
        }
    }
    for &(function, var) in &usage.locals {
        name_variable(&mut namer, program, var, scope + 1 + function.index() as Scope);
    }
}

/// What the text calls a global variable, a constant or a function of the module.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub struct FinalName {
    /// Its id in the module.
    pub id: Id,
    /// Its name in the text.
    pub name: String,
    /// The name of the block or structure that it holds, or that it is an array of.
    pub type_name: Option<String>,
}

/// The names that have been assigned, if the options ask for them.
pub(crate) fn list(program: &Program<'_>, usage: &Usage, options: &CommonOptions) -> Vec<FinalName> {
    if !options.list_names {
        return Vec::new();
    }
    let spell = |text: Text| program.texts[text].to_owned();
    let variables = usage.globals.iter().map(|&var| &program[var]).map(|variable| {
        let held = program.as_struct(program.innermost(variable.ty));
        FinalName { id: variable.id, name: spell(variable.name), type_name: held.map(|held| spell(program[held].name)) }
    });
    let functions = program.call_order.iter().map(|&function| &program[function]);
    let functions =
        functions.map(|function| FinalName { id: function.id, name: spell(function.name), type_name: None });
    variables.chain(functions).filter(|named| named.id != Id::NONE).collect()
}
