//! Allows less precision, and takes what is allowed.

use super::remove_decorations;
use crate::prelude::*;

/// Whether this is a 32-bit float, or a vector or matrix of them.
fn is_single(module: &Module, ty: Id) -> bool {
    let column = if let Type::Matrix { column, .. } = module.ty(ty) { column } else { ty };
    matches!(module.ty(module.lanes(column).0), Type::Float { width: 32, .. })
}

pub(super) fn relax(cx: &mut Context<'_>) -> Result {
    let works_on_floats = |inst: &InstRef<'_>| match inst.op() {
        // These pass exact bits on, or have the precision of a declaration.
        Op::Bitcast | Op::Undef | Op::FunctionCall => false,
        op if op.class() == OpClass::Atomic || inst.block().is_none() => false,
        op if (Op::FOrdEqual.0..=Op::FUnordGreaterThanEqual.0).contains(&op.0) => {
            is_single(cx, cx.type_of(inst.id_at(0)))
        }
        _ => is_single(cx, inst.ty()),
    };
    let mut chosen: Vec<Id> = cx.section(Section::Functions).filter(works_on_floats).map(InstRef::id).collect();
    chosen.retain(|&id| !cx.has_decoration(id, Decoration::RelaxedPrecision));
    if cx.features().has_capability(Capability::Shader) {
        chosen.into_iter().for_each(|id| cx.decorate(id, Decoration::RelaxedPrecision, ()));
    }
    Ok(())
}

/// Whether the instruction only moves numbers about.
fn is_move(op: Op) -> bool {
    matches!(op, Op::Phi | Op::Select) || op.class() == OpClass::Composite
}

fn has_half_form(inst: InstRef<'_>) -> bool {
    use GlslOp as Glsl;
    match inst.glsl_op() {
        Some(Glsl::Modf | Glsl::Frexp) => false,
        Some(op) => op <= Glsl::Ldexp || (Glsl::Length..=Glsl::Refract).contains(&op) || op >= Glsl::NMin,
        None => {
            is_move(inst.op())
                || inst.op().class() == OpClass::Arithmetic
                || matches!(inst.op(), Op::ConvertSToF | Op::ConvertUToF)
        }
    }
}

pub(super) fn convert_relaxed(cx: &mut Context<'_>) -> Result {
    let editor = &mut cx.editor;
    let (mut is_narrowed, mut narrowed) = (editor.id_map::<bool>(), Vec::new());
    for inst in editor.section(Section::Functions).filter(|&inst| is_single(editor, inst.ty()) && has_half_form(inst)) {
        let is_float = |&id: &Id| is_single(editor, editor.type_of(id));
        let is_control = |id| {
            let ty = editor.type_of(id);
            ty == Id::NONE || matches!(editor.ty(editor.lanes(ty).0), Type::Bool | Type::Int { .. })
        };
        let operands = || inst.id_operands().map(|(_, id)| id);
        let loses_nothing = || is_move(inst.op()) && operands().filter(is_float).all(|id| is_narrowed[id]);
        if operands().all(|id| is_float(&id) || is_control(id))
            && (editor.has_decoration(inst.id(), Decoration::RelaxedPrecision) || loses_nothing())
        {
            is_narrowed[inst.id()] = true;
            narrowed.push(inst.handle());
        }
    }
    for &handle in &narrowed {
        editor.add_capability(Capability::Float16);
        let (id, half) = (editor.inst(handle).id(), with_width(editor, editor.inst(handle).ty(), 16));
        editor.set_type(handle, half);
        let stays_wide = |place: &spirv_kit_ir::Use<'_>| !is_narrowed[place.user.id()];
        let wide_uses: Vec<_> = editor
            .uses(id)
            .filter(stays_wide)
            .filter_map(|place| Some((place.user.handle(), place.operand?)))
            .collect();
        if let (Some(block), false) = (editor.inst(handle).block(), wide_uses.is_empty()) {
            let next = editor.inst(handle).next().filter(|next| next.op() != Op::Phi);
            let at = next.map_or_else(|| editor.start_of(block), |next| At::Before(next.handle()));
            let wide = convert(editor, at, id, 32);
            wide_uses.into_iter().for_each(|(user, operand)| editor.set_operand(user, operand, wide));
        }
    }
    for handle in narrowed {
        for (operand, id) in editor.inst(handle).id_operands().collect::<SmallVec<[_; 4]>>() {
            if is_single(editor, editor.type_of(id)) {
                let inst = editor.inst(handle);
                let source = editor.block_named(inst.id_at(operand + 1)).filter(|_| inst.op() == Op::Phi);
                let half =
                    convert(editor, source.map_or(At::Before(handle), |block| editor.before_exit(block)), id, 16);
                editor.set_operand(handle, operand, half);
            }
        }
    }
    remove_decorations(editor, &[Decoration::RelaxedPrecision]);
    Ok(())
}

fn with_width(editor: &mut Editor, ty: Id, width: u32) -> Id {
    let (float, is_matrix) = (editor.float_type(width), editor.op_of(ty) == Op::TypeMatrix);
    let rows = editor.lanes(if is_matrix { editor.element_type(ty, 0).unwrap_or(ty) } else { ty }).1;
    let column = editor.vector_type(float, rows);
    match editor.element_count(ty) {
        Some(count) if is_matrix => editor.intern(Op::TypeMatrix, Id::NONE, (column, count)),
        _ => column,
    }
}

fn convert(editor: &mut Editor, at: At, value: Id, width: u32) -> Id {
    let ty = with_width(editor, editor.type_of(value), width);
    let Type::Matrix { column, count } = editor.value_type(value) else {
        return editor.add_value(at, Op::FConvert, ty, value);
    };
    let convert_column = |index: u32| {
        let old = editor.add_value(at, Op::CompositeExtract, column, (value, index));
        convert(editor, at, old, width)
    };
    let columns: Vec<Id> = (0..count).map(convert_column).collect();
    editor.add_value(at, Op::CompositeConstruct, ty, columns)
}
