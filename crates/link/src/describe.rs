//! Says how two declarations of one symbol differ.

use spirv_kit_ir::view::AnyDecorate;
use spirv_kit_ir::{Id, InstRef, Module, Type};

use crate::declarations::Decorations;

/// A type is spelt out to this depth, and with twice as many members.
const DETAIL: usize = 4;

pub(crate) fn type_name(module: &Module, ty: Id, depth: usize) -> String {
    let Some(depth) = depth.checked_sub(1) else { return "…".to_owned() };
    let name = |ty| type_name(module, ty, depth);
    let list = |types: &[Id]| {
        let shown = types.iter().take(DETAIL * 2).map(|&ty| name(ty));
        Vec::from_iter(shown.chain((types.len() > DETAIL * 2).then(|| "…".to_owned()))).join(", ")
    };
    match module.ty(ty) {
        Type::Void => "void".to_owned(),
        Type::Bool => "bool".to_owned(),
        Type::Int { width, signed } => format!("{}{width}", if signed { 'i' } else { 'u' }),
        Type::Float { width, .. } => format!("f{width}"),
        Type::Vector { element, count } | Type::Matrix { column: element, count } => {
            format!("{}x{count}", name(element))
        }
        Type::Array { element, length } => {
            format!(
                "[{}; {}]",
                name(element),
                module.int_value(length).map_or("?".to_owned(), |length| length.to_string())
            )
        }
        Type::RuntimeArray { element } => format!("[{}]", name(element)),
        Type::Struct { members } => format!("{{{}}}", list(members)),
        Type::Pointer { class, pointee } => format!("*{class} {}", name(pointee)),
        Type::Function { result, parameters } => format!("fn({}) -> {}", list(parameters), name(result)),
        _ => module.op_of(ty).to_string(),
    }
}

pub(crate) fn decoration_list<'m>(decorations: impl Iterator<Item = AnyDecorate<'m>>) -> String {
    let show = |found: AnyDecorate<'_>| {
        let member = found.member.map(|member| format!("member {member} ")).unwrap_or_default();
        let parameters: String = found.parameters.iter().map(|word| format!(" {word}")).collect();
        format!("{member}{}{parameters}", found.decoration)
    };
    let list = Vec::from_iter(decorations.map(show)).join(", ");
    if list.is_empty() { "no decorations".to_owned() } else { list }
}

/// Two types, each spelt out, and with the decorations of the first part in which they differ if they read alike.
pub(crate) fn type_difference(
    sides: [InstRef<'_>; 2],
    decorations: [&Decorations<'_>; 2],
    is_same: impl Fn([Id; 2]) -> bool,
) -> [String; 2] {
    let names = sides.map(|ty| type_name(ty.module(), ty.id(), DETAIL));
    if names[0] != names[1] {
        return names;
    }
    // Walks down both types along the first operand that differs. The bound ends the walk in a cyclic type.
    let mut parts = sides;
    for _ in 0..DETAIL * DETAIL {
        let mut pairs = parts[0].referenced_ids().zip(parts[1].referenced_ids()).map(<[Id; 2]>::from);
        let inner =
            pairs.find(|&pair| !is_same(pair)).map(|pair| [0, 1].map(|side| sides[side].module().def(pair[side])));
        let Some([Some(first), Some(second)]) = inner else { break };
        parts = [first, second];
    }
    [0, 1].map(|side| {
        let decorations = decoration_list(decorations[side].of(parts[side].id()).iter().copied());
        format!("{}, in which `{:?}` has {decorations}", names[side], parts[side])
    })
}
