//! Prints the shader: its header, the declarations as they were planned, and the functions.

use spirv_kit_grammar::{Decoration, ExecutionModel};

use super::declarations::Declaration;
use super::dialect::{self, DefaultPrecisions, Glsl, GlslPrinter};
use super::extensions;
use super::qualifiers::Qualifiers;
use crate::print::{CONSTANT_MACRO, Dialect};
use crate::transform::interface;
use crate::tree::{Func, Struct, Text, Ty, Type, Var};

pub(super) fn shader(printer: &mut GlslPrinter<'_>) {
    header(printer);
    for planned in std::mem::take(&mut printer.dialect.declarations) {
        declaration(printer, &planned);
    }
    printer.gap();
    helpers(printer);
    printer.program.call_order.iter().for_each(|&handle| function(printer, handle));
}

fn header(printer: &mut GlslPrinter<'_>) {
    let target = &printer.dialect.target;
    let number = target.version.number;
    let profile = if target.is_es() && number > 100 { " es" } else { "" };
    // A library is included in a shader, which has a version already.
    let [before, after] =
        if printer.program.is_library() { ["#ifdef SPIRV_CROSS_LIBRARY_HEADER\n", "#endif\n"] } else { [""; 2] };
    printer.out.extend([before, "#version ", itoa::Buffer::new().format(number), profile, "\n", after]);
    extensions::write(&mut printer.out, &printer.dialect);
    printer.header_lines(&printer.dialect.options.common.header_lines);
    if printer.dialect.target.is_es() {
        precision_statements(printer, printer.dialect.default_precisions);
    }
    printer.gap();
}

fn precision_statements(printer: &mut GlslPrinter<'_>, DefaultPrecisions { float, int }: DefaultPrecisions) {
    printer.out.extend(["precision ", float.keyword(), " float;\nprecision ", int.keyword(), " int;\n"]);
}

/// They are written for full precision.
fn helpers(printer: &mut GlslPrinter<'_>) {
    let defaults = printer.dialect.default_precisions;
    if defaults == DefaultPrecisions::default() || printer.program.helpers.is_empty() {
        return printer.helpers();
    }
    precision_statements(printer, DefaultPrecisions::default());
    printer.helpers();
    precision_statements(printer, defaults);
}

fn declaration(printer: &mut GlslPrinter<'_>, planned: &Declaration) {
    let program = printer.program;
    match *planned {
        Declaration::Gap => printer.gap(),
        Declaration::Macro(var) => printer.constant_macro(var),
        Declaration::Modes => printer.out.push_str(&printer.dialect.modes),
        Declaration::Struct(handle) => {
            printer.gap();
            printer.push("struct ");
            members(printer, handle, &[]);
            printer.push(";\n\n");
        }
        Declaration::Reference(block) => {
            printer.out.extend(["layout(buffer_reference) buffer ", &program.texts[program[block].name], ";\n"])
        }
        Declaration::Variable(ref qualifiers, var) => {
            qualifiers.write(&mut printer.out);
            dialect::precision(printer, program[var].ty, &program[var].decorations);
            match printer.dialect.type_names.get(&var) {
                Some(&name) => printer.text(name),
                None => Glsl::ty(printer, program.innermost(program[var].ty)),
            }
            name_and_value(printer, var);
            end_line(printer, var);
        }
        Declaration::Block { ref qualifiers, handle, members: ref of_members, var } => {
            printer.gap();
            qualifiers.write(&mut printer.out);
            members(printer, handle, of_members);
            var.into_iter().for_each(|var| name_and_value(printer, var));
            printer.push(";\n\n");
        }
        Declaration::Gathered { ref qualifiers, name, ref members, instance } => {
            qualifiers.write(&mut printer.out);
            printer.text(name);
            gathered(printer, members, instance);
        }
        Declaration::Invariant(var) => printer.out.extend(["invariant ", &program.texts[program[var].name], ";\n"]),
    }
}

/// The type of a variable for one vertex, if it is an array of vertices.
fn of_one_vertex(printer: &GlslPrinter<'_>, var: Var) -> Option<Ty> {
    let program = printer.program;
    let Type::Array { element, .. } = program[program[var].ty] else { return None };
    interface::is_arrayed(program, var).then_some(element)
}

/// What follows the type of a global.
fn name_and_value(printer: &mut GlslPrinter<'_>, var: Var) {
    let variable = &printer.program[var];
    printer.push(" ");
    printer.text(variable.name);
    let element = of_one_vertex(printer, var);
    if element.is_some() {
        printer.push(if printer.program.entry.stage == ExecutionModel::Fragment { "[3]" } else { "[]" });
    }
    dialect::dimensions(printer, element.unwrap_or(variable.ty));
    let Some(value) = variable.initializer else { return };
    printer.push(" = ");
    match variable.decorations.get(Decoration::SpecId) {
        Some(id) if !printer.dialect.target.vulkan => printer.display(format_args!("{CONSTANT_MACRO}{id}")),
        _ => printer.expr(value),
    }
}

/// The lifter has left only letters, digits and underscores in a name, so it cannot end its comment.
fn end_line(printer: &mut GlslPrinter<'_>, var: Var) {
    printer.push(";");
    if let Some(&name) = printer.dialect.source_names.get(&var).filter(|name| !name.is_empty()) {
        printer.push(" // ");
        printer.text(name);
    }
    printer.push("\n");
}

/// A structure's name and its members in braces. Those of a block have qualifiers.
fn members(printer: &mut GlslPrinter<'_>, handle: Struct, qualifiers: &[Qualifiers]) {
    let def = &printer.program[handle];
    let padding = printer.dialect.padding.get(&handle).cloned().unwrap_or_default();
    let mut order = Vec::from_iter(def.members.iter().enumerate());
    if printer.dialect.layouts.get(&handle).is_some_and(|layout| layout.sorted) {
        order.sort_by_key(|(_, member)| member.decorations.get(Decoration::Offset));
    }
    printer.text(def.name);
    printer.push("\n");
    printer.open();
    for position in 0..=order.len() {
        for word in 0..padding.get(position).copied().unwrap_or(0) {
            printer.start();
            printer.display(format_args!("float SPIRV_CROSS_padding_{position}_{word};\n"));
        }
        if let Some(&(index, member)) = order.get(position) {
            printer.start();
            qualifiers.get(index).into_iter().for_each(|own| own.write(&mut printer.out));
            dialect::declarator(printer, member.ty, member.name, &member.decorations);
            printer.push(";\n");
        }
    }
    printer.close();
}

/// What follows the name of a block of variables. One that only wraps a value between stages takes one line.
fn gathered(printer: &mut GlslPrinter<'_>, members: &[(Qualifiers, Var)], instance: Option<Text>) {
    let member = |printer: &mut GlslPrinter<'_>, &(ref qualifiers, var): &(Qualifiers, Var)| {
        let variable = &printer.program[var];
        let ty = of_one_vertex(printer, var).unwrap_or(variable.ty);
        qualifiers.write(&mut printer.out);
        dialect::declarator(printer, ty, variable.name, &variable.decorations);
        printer.push(";");
    };
    let wrapped = members.first().filter(|(_, var)| printer.dialect.wrappers.contains_key(var));
    if let Some(only) = wrapped {
        printer.push(" { ");
        member(printer, only);
        printer.push(" }");
    } else {
        printer.push("\n");
        printer.open();
        for each in members {
            printer.start();
            member(printer, each);
            printer.push("\n");
        }
        printer.close();
    }
    if let Some(instance) = instance {
        printer.out.extend([" ", &printer.program.texts[instance], "[]"]);
    }
    match wrapped {
        Some(&(_, var)) => end_line(printer, var),
        None => printer.push(";\n\n"),
    }
}

fn function(printer: &mut GlslPrinter<'_>, handle: Func) {
    let program = printer.program;
    let function = &program[handle];
    printer.gap();
    dialect::precision(printer, function.result, &function.decorations);
    Glsl::ty(printer, function.result);
    printer.push(" ");
    printer.text(function.name);
    printer.push("(");
    printer.list(&function.parameters, |printer, &var| {
        let parameter = &program[var];
        if parameter.written && !program.is_opaque(parameter.ty) {
            printer.push("inout ");
        }
        dialect::declarator(printer, parameter.ty, parameter.name, &parameter.decorations);
    });
    printer.push(")");
    printer.body(&function.body);
}
