//! Compares types across modules.

use hashbrown::HashSet;
use spirv_kit_ir::{Constant, Id, Module, Type, view};

/// A type of one module, and a type of another.
pub(super) type Pair = (Id, Id);

/// Each pair of corresponding structs in two types, if the types have the same shape. Names and decorations do not count.
pub(super) fn corresponding_structs(first: &Module, second: &Module, types: Pair) -> Option<Vec<Pair>> {
    let mut structs = Vec::new();
    let mut seen = HashSet::new();
    let mut pending = vec![types];
    while let Some((a, b)) = pending.pop() {
        if !seen.insert((a, b)) {
            continue;
        }
        match (first.ty(a), second.ty(b)) {
            (Type::Struct { members: ours }, Type::Struct { members: theirs }) if ours.len() == theirs.len() => {
                structs.push((a, b));
                pending.extend(ours.iter().copied().zip(theirs.iter().copied()));
            }
            (Type::Vector { element: a, count: m }, Type::Vector { element: b, count: n })
            | (Type::Matrix { column: a, count: m }, Type::Matrix { column: b, count: n })
                if m == n =>
            {
                pending.push((a, b));
            }
            (Type::Array { element: a, length: m }, Type::Array { element: b, length: n })
                if default_length(first, m) == default_length(second, n) =>
            {
                pending.push((a, b));
            }
            (Type::RuntimeArray { element: a }, Type::RuntimeArray { element: b })
            | (Type::SampledImage { image: a }, Type::SampledImage { image: b })
            | (Type::Pointer { pointee: a, .. }, Type::Pointer { pointee: b, .. }) => pending.push((a, b)),
            (Type::Image(ours), Type::Image(mut theirs)) => {
                pending.push((ours.sampled_type, theirs.sampled_type));
                theirs.sampled_type = ours.sampled_type;
                (ours == theirs).then_some(())?;
            }
            (ours @ (Type::Bool | Type::Int { .. } | Type::Float { .. } | Type::Sampler | Type::Other(_)), theirs)
                if ours == theirs => {}
            _ => return None,
        }
    }
    Some(structs)
}

/// The length of an array before specialization, unless it is computed.
fn default_length(module: &Module, length: Id) -> Option<u64> {
    match module.constant(length) {
        Some(Constant::Scalar(length)) => Some(length),
        _ => module.def_as::<view::SpecConstant>(length)?.value.first().map(|&length| length.into()),
    }
}

/// A type without its array dimensions.
pub(super) fn innermost(module: &Module, ty: Id) -> Id {
    dimensions(module, ty).last().map_or(ty, |(element, _)| element)
}

/// The element type and the length of each array dimension. The count ends the walk in an invalid, cyclic type.
fn dimensions(module: &Module, ty: Id) -> impl Iterator<Item = (Id, Option<Id>)> {
    let dimension = |ty| match module.ty(ty) {
        Type::Array { element, length } => Some((element, Some(length))),
        Type::RuntimeArray { element } => Some((element, None)),
        _ => None,
    };
    std::iter::successors(dimension(ty), move |&(element, _)| dimension(element)).take(module.inst_count())
}

/// How many locations a number, or an array of them, takes. `None` for any other type.
pub(super) fn locations(module: &Module, ty: Id) -> Option<u32> {
    let (column, columns) = match module.ty(innermost(module, ty)) {
        Type::Matrix { column, count } => (column, count),
        _ => (innermost(module, ty), 1),
    };
    let (Type::Int { width, .. } | Type::Float { width, .. }) = module.ty(module.component_type(column)) else {
        return None;
    };
    let of_column = if width == 64 && module.component_count(column) > 2 { 2 } else { 1 };
    dimensions(module, ty).try_fold(columns.checked_mul(of_column)?, |count, (_, length)| {
        count.checked_mul(default_length(module, length?)?.try_into().ok()?)
    })
}

/// A type in a few words, for an error.
pub(super) fn describe(module: &Module, ty: Id) -> String {
    let scalar = |ty| match module.ty(ty) {
        Type::Int { width, signed } => format!("{}{width}", if signed { "int" } else { "uint" }),
        Type::Float { width, .. } => format!("float{width}"),
        Type::Struct { members } => format!("a struct of {} members", members.len()),
        _ => module.op_of(ty).to_string(),
    };
    let vector = |ty| match module.component_count(ty) {
        1 => scalar(ty),
        count => format!("{count} x {}", scalar(module.component_type(ty))),
    };
    let element = innermost(module, ty);
    let mut text = match module.ty(element) {
        Type::Matrix { column, count } => format!("{count} columns of {}", vector(column)),
        _ => vector(element),
    };
    for (_, length) in dimensions(module, ty).take(4) {
        let length = length.and_then(|length| default_length(module, length));
        text.extend(["[", &length.map(|length| length.to_string()).unwrap_or_default(), "]"]);
    }
    text
}
