//! What ESSL 100 and GLSL below 130 lack: integer varyings, outputs, `switch`, and arrays as values.

use spirv_kit_grammar::{Decoration, ExecutionModel, StorageClass};

use super::dialect::Glsl;
use super::features::*;
use crate::error::Result;
use crate::transform::{aggregates, initializers, retype, switches};
use crate::tree::{Expr, Kind, Node, Number, Program, Stmt, Storage, Ty, Type, Usage, Var};

/// Makes integer attributes floats, and sends fragment outputs to `gl_FragData`.
pub(super) fn interface(program: &mut Program<'_>, target: &mut Target) -> Result<()> {
    let mut retyped = Vec::new();
    for var in program.globals.clone() {
        let Some(class @ (StorageClass::Input | StorageClass::Output)) = program[var].class() else { continue };
        let Some(number) = program
            .as_number(program.innermost(program[var].ty))
            .filter(|_| program[var].decorations.built_in().is_none())
        else {
            continue;
        };
        program.blame(program[var].id);
        let is_color = program.entry.stage == ExecutionModel::Fragment && class == StorageClass::Output;
        if number.is_integer() && is_color {
            target.need(program, &GLSL_130.called("integer outputs"))?;
        } else if number.is_integer() {
            retyped.push((var, Number::FLOAT));
        }
        if !is_color {
            continue;
        }
        let [location, component, index] = [Decoration::Location, Decoration::Component, Decoration::Index]
            .map(|decoration| program[var].decorations.get(decoration).unwrap_or(0) as usize);
        let is_array = matches!(program[program[var].ty], Type::Array { .. });
        let components = "xyzw".get(component..component.saturating_add(number.components.into()));
        let Some(components) =
            components.filter(|components| index == 0 && (!is_array || location == 0 && components.len() == 4))
        else {
            return Err(target.refusal(program, &feature("this output", core(330), core(300))));
        };
        if location > 0 || is_array && program.part_count(program[var].ty) > Some(1) {
            target.need(program, &feature("several outputs", core(110), ext(&["GL_EXT_draw_buffers"], 100)))?;
        }
        program.fix_name(
            var,
            &match components {
                _ if is_array => "gl_FragData".into(),
                "xyzw" => format!("gl_FragData[{location}]"),
                _ => format!("gl_FragData[{location}].{components}"),
            },
        );
    }
    retype::components(program, &retyped)
}

pub(super) fn simplify(program: &mut Program<'_>, glsl: &mut Glsl<'_>) -> Result<()> {
    let target = &glsl.target;
    let is_odd = |number: Number| number.is_integer() && number.bits != 32;
    if target.is_legacy() || (0..program.type_count()).any(|ty| program.as_number(Ty::new(ty)).is_some_and(is_odd)) {
        switches::to_branches(program, |_, selector, _| target.is_legacy() || is_odd(selector))?;
    }
    if !target.at_least(120, 310) {
        choose_aggregates_by_branches(program)?;
    }
    if !target.has(&GLSL_120) {
        arrays(program, target)?;
    }
    Ok(())
}

/// Neither WebGL nor GLSL 110 has `?:` for arrays, and WebGL lacks it for structures too.
fn choose_aggregates_by_branches(program: &mut Program<'_>) -> Result<()> {
    let is_choice = |program: &Program<'_>, node: &Node| node.kind == Kind::Ternary && program.is_aggregate(node.ty);
    if !program.has_node(|node| is_choice(program, node)) {
        return Ok(());
    }
    program.rewrite(|program, expr| {
        if !is_choice(program, &program[expr]) || program.current.is_none() {
            return Ok(expr);
        }
        let [condition, if_true, if_false] = program.operands(expr);
        let place = program.temporary(program[expr].ty);
        let [accept, reject] =
            [if_true, if_false].map(|value| vec![Stmt::Store { place, value: program.anchor(value) }]);
        program.emit(Stmt::branch(condition, accept, reject));
        Ok(program.load(place))
    })
}

/// For each type, whether it is an array or holds one.
pub(super) fn array_holders(program: &Program<'_>) -> Vec<bool> {
    let mut holders = Vec::with_capacity(program.type_count());
    for ty in (0..program.type_count()).map(Ty::new) {
        let has_holder = program.members(ty).iter().any(|member| holders.get(member.ty.index()) == Some(&true));
        holders.push(has_holder || matches!(program[ty], Type::Array { .. }));
    }
    holders
}

/// Arrays cannot be built, assigned or returned.
fn arrays(program: &mut Program<'_>, target: &Target) -> Result<()> {
    let holders = array_holders(program);
    if !holders.contains(&true) {
        return Ok(());
    }
    let holds_array = |ty: Ty| holders.get(ty.index()) == Some(&true);
    if let Some(&function) = program.call_order.iter().find(|&&function| holds_array(program[function].result)) {
        program.blame(program[function].id);
        return Err(target.refusal(program, &GLSL_120.called("returning an array")));
    }
    let must_split = |program: &Program<'_>, place: Expr| holds_array(program[place].ty);
    let split_stores = |program: &mut Program<'_>, only_constants: bool| {
        program.rewrite_statements(|program, stmt| match stmt {
            Stmt::Store { place, value } if !only_constants || program.is_constant(value) => {
                aggregates::store_parts(program, place, value, &must_split)
            }
            other => {
                program.emit(other);
                Ok(())
            }
        })
    };
    split_stores(program, true)?;
    for var in Usage::new(program, false).globals {
        if program[var].storage == Storage::Constant && holds_array(program[var].ty) {
            program[var].storage = Storage::Global(StorageClass::Private);
        }
    }
    initializers::to_stores(program, |_, variable| holds_array(variable.ty))?;
    split_stores(program, true)?;
    // Each such value moves into a variable that nothing writes again.
    program.rewrite(|program, expr| {
        let node = program[expr];
        let is_read_only = |var: Var| {
            matches!(program[var].storage, Storage::Parameter)
                || matches!(
                    program[var].class(),
                    Some(StorageClass::Uniform | StorageClass::PushConstant | StorageClass::UniformConstant)
                )
        };
        let stays = match node.kind {
            Kind::Load => program.is_constant(expr) || program.root(expr).is_some_and(is_read_only),
            Kind::Member(_) | Kind::Index | Kind::Var(_) | Kind::Deref => true,
            _ => program.current.is_none(),
        };
        if stays || !holds_array(node.ty) {
            return Ok(expr);
        }
        if matches!(node.kind, Kind::Ternary) {
            return Err(target.refusal(program, &GLSL_120.called("choosing between arrays")));
        }
        let copy = program.temporary(node.ty);
        let parts = if matches!(node.kind, Kind::Load) {
            aggregates::load_parts(program, program.arg(expr, 0), &must_split)?
        } else {
            expr
        };
        aggregates::store_parts(program, copy, parts, &must_split)?;
        Ok(program.load(copy))
    })?;
    split_stores(program, false)
}
