//! Allows less precision, and takes what is allowed.

use spirv_kit_grammar::{GlslOp, OpClass};

use super::remove_decorations;
use crate::prelude::*;

/// Whether this is a 32-bit float, or a vector or matrix of them.
fn is_single(module: &Module, ty: Id) -> bool {
    let column = if let Type::Matrix { column, .. } = module.ty(ty) { column } else { ty };
    matches!(module.ty(module.component_type(column)), Type::Float { width: 32, .. })
}

/// Marks every operation on 32-bit floats `RelaxedPrecision`.
pub(super) fn relax(cx: &mut Context<'_>) -> Result {
    let works_on_floats = |inst: &InstRef<'_>| match inst.op() {
        // These pass exact bits on, or have the precision of a declaration.
        Op::Bitcast | Op::Undef | Op::FunctionCall => false,
        op if op.class() == OpClass::Atomic || inst.block().is_none() => false,
        op if (Op::FOrdEqual..=Op::FUnordGreaterThanEqual).contains(&op) => {
            is_single(cx, cx.type_of(inst.fields::<view::Binary>().left))
        }
        _ => is_single(cx, inst.ty()),
    };
    let mut chosen: Vec<Id> = cx.section(Section::Functions).filter(works_on_floats).map(InstRef::id).collect();
    chosen.retain(|&id| !cx.has_decoration(id, Decoration::RelaxedPrecision));
    if cx.features().has_capability(Capability::Shader) {
        for id in chosen {
            cx.decorate(id, Decoration::RelaxedPrecision, ());
        }
    }
    Ok(())
}

/// Whether the instruction only moves numbers about.
fn is_move(op: Op) -> bool {
    matches!(op, Op::Phi | Op::Select) || op.class() == OpClass::Composite
}

/// Whether the opcode also works on 16-bit floats.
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

/// Computes in 16 bits what is relaxed, and converts where that meets the rest.
pub(super) fn convert_relaxed(cx: &mut Context<'_>) -> Result {
    let editor = &mut cx.editor;
    let mut is_narrowed = editor.id_map::<bool>();
    let mut narrowed = Vec::new();
    for inst in editor.section(Section::Functions).filter(|&inst| is_single(editor, inst.ty()) && has_half_form(inst)) {
        let is_float = |&id: &Id| is_single(editor, editor.type_of(id));
        let is_control = |id| {
            let ty = editor.type_of(id);
            ty == Id::NONE || matches!(editor.ty(editor.component_type(ty)), Type::Bool | Type::Int { .. })
        };
        let operands = || inst.id_operands().map(|(_, id)| id);
        // Moving values that are all narrow already needs no permission.
        let loses_nothing = || is_move(inst.op()) && operands().filter(is_float).all(|id| is_narrowed[id]);
        if operands().all(|id| is_float(&id) || is_control(id))
            && (editor.has_decoration(inst.id(), Decoration::RelaxedPrecision) || loses_nothing())
        {
            is_narrowed[inst.id()] = true;
            narrowed.push(inst.handle());
        }
    }
    // The narrowed results are widened again for their other users.
    for &handle in &narrowed {
        editor.add_capability(Capability::Float16);
        let id = editor.inst(handle).id();
        let half = with_width(editor, editor.inst(handle).ty(), 16);
        editor.set_type(handle, half);
        let stays_wide = |place: &spirv_kit_ir::Use<'_>| !is_narrowed[place.user.id()];
        let wide_uses: Vec<_> = editor
            .uses(id)
            .filter(stays_wide)
            .filter_map(|place| Some((place.user.handle(), place.operand?)))
            .collect();
        if let Some(block) = editor.inst(handle).block().filter(|_| !wide_uses.is_empty()) {
            let next = editor.inst(handle).next().filter(|next| next.op() != Op::Phi);
            let at = next.map_or_else(|| editor.start_of(block), |next| At::Before(next.handle()));
            let wide = convert(editor, at, id, 32);
            for (user, operand) in wide_uses {
                editor.set_operand(user, operand, wide);
            }
        }
    }
    // And the operands that are still wide are narrowed.
    for handle in narrowed {
        for (operand, id) in editor.inst(handle).id_operands().collect::<SmallVec<[_; 4]>>() {
            if is_single(editor, editor.type_of(id)) {
                let inst = editor.inst(handle);
                let source =
                    (inst.op() == Op::Phi).then(|| editor.block_named(view::phi_source(inst, operand))).flatten();
                let at = source.map_or(At::Before(handle), |block| editor.before_exit(block));
                let half = convert(editor, at, id, 16);
                editor.set_operand(handle, operand, half);
            }
        }
    }
    remove_decorations(editor, &[Decoration::RelaxedPrecision]);
    Ok(())
}

/// The scalar, vector or matrix type like `ty` whose floats have this width.
fn with_width(editor: &mut Editor, ty: Id, width: u32) -> Id {
    let float = editor.float_type(width);
    let is_matrix = editor.op_of(ty) == Op::TypeMatrix;
    let rows = editor.component_count(if is_matrix { editor.element_type(ty, 0).unwrap_or(ty) } else { ty });
    let column = editor.vector_type(float, rows);
    match editor.element_count(ty) {
        Some(count) if is_matrix => editor.intern(Op::TypeMatrix, Id::NONE, (column, count)),
        _ => column,
    }
}

/// `OpFConvert` takes no matrix, so one is converted column by column.
fn convert(editor: &mut Editor, at: At, value: Id, width: u32) -> Id {
    let ty = with_width(editor, editor.type_of(value), width);
    let Type::Matrix { column, count } = editor.value_type(value) else {
        return editor.at(at).f_convert(ty, value);
    };
    let convert_column = |index: u32| {
        let old = editor.at(at).composite_extract(column, value, &[index]);
        convert(editor, at, old, width)
    };
    let columns: Vec<Id> = (0..count).map(convert_column).collect();
    editor.at(at).composite_construct(ty, &columns)
}
