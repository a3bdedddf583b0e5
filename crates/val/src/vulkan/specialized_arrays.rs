//! Arrays whose length is a specialization constant.

use hashbrown::HashSet;
use spirv_kit_grammar::{Op, StorageClass};
use spirv_kit_ir::view;

use crate::context::{Context, Ty};

rules! {
    /// Under Vulkan, an array whose length is a specialization constant is part of another type only in Function,
    /// Private and plain Workgroup variables. Offsets and locations do not follow a change of its length, so make it
    /// a runtime array, or give it a fixed length.
    NESTED_SPECIALIZED_ARRAY = "Function-04681", warning;
}

fn is_specialized(cx: &Context, ty: &Ty) -> bool {
    ty.op == Op::TypeArray
        && ty.count == 0
        && cx.def_as::<view::TypeArray>(ty.id).is_some_and(|array| cx.op_of(array.length).is_spec_constant())
}

pub(super) fn check(cx: &Context) {
    if !cx.types().iter().any(|ty| is_specialized(cx, ty)) {
        return;
    }
    // The types that have such an array somewhere inside.
    let mut holders = HashSet::new();
    for ty in cx.types() {
        let parts = if ty.is_array() { std::slice::from_ref(&ty.element) } else { cx.members(ty.id) };
        if parts.iter().any(|&part| holders.contains(&part) || is_specialized(cx, cx.type_info(part))) {
            holders.insert(ty.id);
        }
    }
    for &variable in &cx.globals {
        let class = variable.fields::<view::AnyVariable>().storage_class;
        let data = cx.data_type(variable);
        let held = match class {
            StorageClass::Private => continue,
            StorageClass::Workgroup if !cx.is_block(data.innermost) => continue,
            // The outer array may be that of the vertices.
            StorageClass::Input | StorageClass::Output if data.is_array() => data.element,
            _ => data.id,
        };
        if holders.contains(&held) {
            let _ = fail!(
                cx,
                variable,
                NESTED_SPECIALIZED_ARRAY,
                "{} holds an array of specialized length, which it cannot in the {class} class",
                cx.show(held)
            );
        }
    }
}
