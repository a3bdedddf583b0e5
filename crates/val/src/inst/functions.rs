//! Functions, calls and returns.

use spirv_kit_grammar::{AddressingModel, Op, StorageClass};
use spirv_kit_ir::{Id, InstRef, Type, view};

use super::logical_match::logically_match;
use crate::context::{Context, Decorated, Ty};
use crate::report::Check;

rules! {
    /// `OpFunction` names an `OpTypeFunction`, whose return and parameter types are the function's own.
    FUNCTION_SIGNATURE;
    /// A function without a body is decorated as an import with `LinkageAttributes`, and one with a body is not.
    FUNCTION_LINKAGE;
    /// `OpFunctionCall` names a function, and has its return type and one argument of the right type for each
    /// parameter.
    CALL_SIGNATURE;
    /// Under logical addressing, a pointer argument is a variable or parameter in the Function, Private, Workgroup,
    /// UniformConstant or AtomicCounter class. The variable pointer capabilities allow more. Otherwise, copy the value
    /// to a local variable and pass that.
    POINTER_ARGUMENT;
    /// A void function ends with `OpReturn`, any other with `OpReturnValue` and a value of its return type.
    RETURN_TYPE;
}

pub(super) fn function(cx: &Context, inst: InstRef) -> Check {
    let id = inst.id();
    let signature = inst.fields::<view::Function>().function_type;
    let Some(function) = inst.function() else { return Ok(()) };
    let Type::Function { result, parameters: expected } = cx.ty(signature) else {
        bail!(cx, inst, FUNCTION_SIGNATURE, "{} is not a function type", cx.show(signature));
    };
    ensure!(
        cx,
        inst,
        result == inst.ty(),
        FUNCTION_SIGNATURE,
        "the result type is {}, but {} returns {}",
        cx.show(inst.ty()),
        cx.show(signature),
        cx.show(result)
    );
    for (index, parameter) in cx.parameters(function).enumerate() {
        let Some(&ty) = expected.get(index) else {
            bail!(cx, parameter, FUNCTION_SIGNATURE, "{} has only {} parameters", cx.show(signature), expected.len());
        };
        ensure!(
            cx,
            parameter,
            parameter.ty() == ty,
            FUNCTION_SIGNATURE,
            "parameter {index} of {} is {}, not {}",
            cx.show(signature),
            cx.show(ty),
            cx.show(parameter.ty())
        );
    }
    // SPIR-V 2.16.1, "Functions".
    match (cx.entry_block(function).is_some(), cx.is_imported(id)) {
        (true, true) => fail!(cx, inst, FUNCTION_LINKAGE, "{} has a body, but is decorated as an import", cx.show(id)),
        (false, false) => {
            fail!(cx, inst, FUNCTION_LINKAGE, "{} has no body, and is not decorated as an import", cx.show(id))
        }
        _ => Ok(()),
    }
}

pub(super) fn call(cx: &Context, inst: InstRef) -> Check {
    let view::FunctionCall { function: callee, arguments, .. } = inst.fields();
    let Some(view::Function { inst: function, function_type, .. }) = cx.def_as(callee) else {
        bail!(cx, inst, CALL_SIGNATURE, "{} is not a function", cx.show(callee));
    };
    ensure!(
        cx,
        inst,
        function.ty() == inst.ty(),
        CALL_SIGNATURE,
        "{} returns {}, not {}",
        cx.show(callee),
        cx.show(function.ty()),
        cx.show(inst.ty())
    );
    // If that is no function type, the callee has been blamed for it.
    let Some(view::TypeFunction { parameter_types: parameters, .. }) = cx.def_as(function_type) else { return Ok(()) };
    ensure!(
        cx,
        inst,
        parameters.len() == arguments.len(),
        CALL_SIGNATURE,
        "{} takes {} arguments, but is given {}",
        cx.show(callee),
        parameters.len(),
        arguments.len()
    );
    for (index, (&argument, &expected)) in arguments.iter().zip(parameters).enumerate() {
        let found = cx.value_type(argument);
        let expected = cx.type_info(expected);
        ensure!(
            cx,
            inst,
            found.id == expected.id || (cx.options.before_hlsl_legalization && is_like_pointer(cx, found, expected)),
            CALL_SIGNATURE,
            "parameter {index} of {} is {}, but {} has {}",
            cx.show(callee),
            cx.show(expected.id),
            cx.show(argument),
            cx.show_type_of(argument)
        );
        if let Some(class) = expected.storage.filter(|_| cx.is_logical(expected) && !cx.relaxes_pointers()) {
            pointer_argument(cx, inst, argument, class)?;
        }
    }
    Ok(())
}

/// Whether two pointer types differ only in the layout of what they point to. HLSL compilers pass one for the other,
/// and leave it to legalization.
fn is_like_pointer(cx: &Context, found: &Ty, expected: &Ty) -> bool {
    let is_on_found = |wanted: &Decorated| {
        cx.decoration(found.id, wanted.kind).is_some_and(|own| own.parameters == wanted.parameters)
    };
    found.is_pointer()
        && expected.is_pointer()
        && logically_match(cx, found.element, expected.element)
        && cx.decorations(expected.id).iter().all(is_on_found)
}

/// SPIR-V 2.16.1 lets a function take only such logical pointers as inlining can resolve.
fn pointer_argument(cx: &Context, inst: InstRef, argument: Id, class: StorageClass) -> Check {
    let may_vary = cx.allows_variable_pointers(class);
    let is_passable =
        is!(class, StorageClass::{UniformConstant | Function | Private | Workgroup | AtomicCounter | TileImageEXT});
    ensure!(
        cx,
        inst,
        is_passable || may_vary,
        POINTER_ARGUMENT,
        "{} points into the {class} class, and cannot be an argument",
        cx.show(argument)
    );
    // An element of an array of images or samplers may be passed too, and those are all UniformConstant.
    let is_declaration = is!(cx.op_of(argument), Op::{Variable | UntypedVariableKHR | FunctionParameter});
    ensure!(
        cx,
        inst,
        is_declaration || may_vary || class == StorageClass::UniformConstant,
        POINTER_ARGUMENT,
        "the pointer argument {} comes from {}, not from a variable or parameter",
        cx.show(argument),
        cx.op_of(argument)
    );
    Ok(())
}

pub(super) fn return_(cx: &Context, inst: InstRef) -> Check {
    let Some(function) = inst.function().map(|function| cx.function_def(function)) else { return Ok(()) };
    let expected = cx.result_type(function);
    if inst.op() == Op::Return {
        ensure!(
            cx,
            inst,
            expected.is_void(),
            RETURN_TYPE,
            "{} must return a value of type {}",
            cx.show(function.id()),
            cx.show(expected.id)
        );
        return Ok(());
    }
    let view::ReturnValue { value, .. } = inst.fields();
    let found = cx.value_type(value);
    ensure!(cx, inst, !expected.is_void(), RETURN_TYPE, "{} is void, and returns no value", cx.show(function.id()));
    ensure!(
        cx,
        inst,
        found.id == expected.id,
        RETURN_TYPE,
        "the function returns {}, but {} has {}",
        cx.show(expected.id),
        cx.show(value),
        cx.show_type_of(value)
    );
    let may_point = cx.addressing != AddressingModel::Logical || cx.has_variable_pointers() || cx.relaxes_pointers();
    ensure!(
        cx,
        inst,
        !found.is_pointer() || may_point,
        RETURN_TYPE,
        "{} is a pointer, which a function can return only with variable pointers",
        cx.show(value)
    );
    Ok(())
}
