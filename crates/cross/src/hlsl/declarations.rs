//! Prints constants, structures, resources, variables and functions.

use spirv_kit_grammar::{Decoration, StorageClass as Class};

use super::HlslRegisterClass;
use super::ShaderModel;
use super::dialect::{Form, Hlsl, HlslPrinter, Resource};
use crate::collections::HashSet;
use crate::print::{CONSTANT_MACRO, Dialect};
use crate::tree::{Decorations, Func, Length, Program, Storage, Struct, Ty, Type, Usage, Var};

const INTERPOLATION: [(Decoration, &str); 4] = [
    (Decoration::Flat, "nointerpolation "),
    (Decoration::NoPerspective, "noperspective "),
    (Decoration::Centroid, "centroid "),
    (Decoration::Sample, "sample "),
];

pub(super) fn print(printer: &mut HlslPrinter<'_>, usage: &Usage) {
    let program = printer.program;
    printer.header_lines(&printer.dialect.options.common.header_lines);
    let is_constant = |var: &Var| program[*var].storage == Storage::Constant;
    let constants = Vec::from_iter(usage.globals.iter().copied().filter(is_constant));
    let is_declared = |var: &Var| !is_constant(var) && !printer.dialect.parameters.contains_key(var);
    let mut variables = Vec::with_capacity(usage.globals.len());
    variables.extend(usage.globals.iter().copied().filter(is_declared));
    let shared = shared_ids(program, &constants);
    let is_shared = |var: Var| program[var].decorations.get(Decoration::SpecId).is_some_and(|id| shared.contains(&id));
    constants.iter().filter(|&&var| !is_shared(var)).for_each(|&var| printer.constant_macro(var));
    printer.gap();
    printer.helpers();
    // Structures may take lengths from constants, and other constants may be structures.
    let (late, early): (Vec<Var>, Vec<Var>) = constants.iter().partition(|&&var| program.is_aggregate(program[var].ty));
    early
        .iter()
        .for_each(|&var| if is_shared(var) { constant_with_own_default(printer, var) } else { variable(printer, var) });
    for (_, handle) in usage.structs(program) {
        // A block without members only lends its name to a resource, and a structured buffer's is not spelled.
        let last_member = program[handle].members.last();
        if !program[handle].is_block() || last_member.is_some_and(|member| !program.is_unsized(member.ty)) {
            structure(printer, handle);
        }
    }
    late.iter().for_each(|&var| variable(printer, var));
    printer.gap();
    let resources = std::mem::take(&mut printer.dialect.resources);
    for (var, own) in variables.iter().filter_map(|var| Some((*var, resources.get(var)?))) {
        resource(printer, var, own);
        printer.blame(program[var].id);
    }
    printer.gap();
    let is_plain = |var: &&Var| !resources.contains_key(*var) && program[**var].class() != Some(Class::Uniform);
    variables.iter().filter(is_plain).for_each(|&var| variable(printer, var));
    program.call_order.iter().for_each(|&handle| function(printer, handle, &shared));
}

/// The ids that several specialization constants have. Their macros get no default, since each constant has its own.
fn shared_ids(program: &Program<'_>, constants: &[Var]) -> HashSet<u32> {
    let mut seen = HashSet::default();
    constants
        .iter()
        .filter_map(|&var| program[var].decorations.get(Decoration::SpecId))
        .filter(|&id| !seen.insert(id))
        .collect()
}

fn constant_with_own_default(printer: &mut HlslPrinter<'_>, var: Var) {
    let constant = &printer.program[var];
    printer.display(format_args!(
        "#ifdef {CONSTANT_MACRO}{}\n",
        constant.decorations.get(Decoration::SpecId).unwrap_or(0)
    ));
    variable(printer, var);
    printer.push("#else\nstatic const ");
    printer.declarator(constant.ty, constant.name);
    printer.push(" = ");
    printer.expr(constant.initializer.unwrap_or_default());
    printer.push(";\n#endif\n");
}

fn variable(printer: &mut HlslPrinter<'_>, var: Var) {
    let variable = &printer.program[var];
    printer.push(match variable.class() {
        None => "static const ",
        Some(Class::Workgroup | Class::TaskPayloadWorkgroupEXT) => "groupshared ",
        Some(Class::UniformConstant) => "uniform ",
        Some(Class::Output) if variable.decorations.has(Decoration::Invariant) => "static precise ",
        Some(_) => "static ",
    });
    printer.declarator(variable.ty, variable.name);
    if let Some(id) = variable.decorations.get(Decoration::SpecId) {
        printer.display(format_args!(" = {CONSTANT_MACRO}{id}"));
    } else if let Some(value) = variable.initializer {
        printer.push(" = ");
        Hlsl::initializer(printer, value);
    }
    printer.push(";\n");
    printer.blame(variable.id);
}

/// HLSL's rows are the module's columns, so each order has the other's name.
fn matrix_order(printer: &mut HlslPrinter<'_>, ty: Ty, decorations: &Decorations) {
    if printer.program.holds_matrices(ty) && decorations.has(Decoration::MatrixStride) {
        printer.push(if decorations.has(Decoration::RowMajor) { "column_major " } else { "row_major " });
    }
}

fn structure(printer: &mut HlslPrinter<'_>, handle: Struct) {
    let def = &printer.program[handle];
    let semantics = printer.dialect.semantics.remove(&handle).unwrap_or_default();
    printer.gap();
    let attribute = if printer.dialect.payloads.contains(&handle) { "[raypayload] " } else { "" };
    printer.out.extend(["struct ", attribute, &printer.program.texts[def.name], "\n"]);
    printer.open();
    for (index, member) in def.members.iter().enumerate() {
        printer.start();
        for (decoration, qualifier) in INTERPOLATION {
            if !semantics.is_empty() && member.decorations.has(decoration) {
                printer.push(qualifier);
            }
        }
        matrix_order(printer, member.ty, &member.decorations);
        printer.declarator(member.ty, member.name);
        if let Some(semantic) = semantics.get(index) {
            printer.push(" : ");
            printer.push(semantic);
        }
        printer.push(";\n");
    }
    printer.close();
    printer.push(";\n\n");
    printer.blame(def.id);
}

fn resource(printer: &mut HlslPrinter<'_>, var: Var, resource: &Resource) {
    let variable = &printer.program[var];
    let is_writable = resource.class == HlslRegisterClass::UnorderedAccess;
    if is_writable && variable.decorations.has(Decoration::Coherent) {
        printer.push("globallycoherent ");
    }
    match resource.form {
        Form::Members(ref members) => return constant_buffer(printer, variable.ty, resource, members),
        Form::Handle => {
            printer.push(if printer.dialect.target.is_legacy() { "uniform " } else { "" });
            Hlsl::ty(printer, variable.ty);
        }
        Form::Bytes => {
            printer.out.extend([if is_writable { printer.dialect.writable } else { "" }, "ByteAddressBuffer"])
        }
        Form::Structured => {
            printer.push(if is_writable { printer.dialect.writable } else { "" });
            let elements = printer.program.members(printer.program.innermost(variable.ty)).first();
            template(printer, "StructuredBuffer", elements.map(|elements| elements.ty).unwrap_or_default());
        }
        Form::Template => template(printer, "ConstantBuffer", variable.ty),
    }
    printer.push(" ");
    printer.text(variable.name);
    printer.dimensions(variable.ty);
    register(printer, resource);
    printer.push(";\n");
}

fn template(printer: &mut HlslPrinter<'_>, name: &str, argument: Ty) {
    printer.out.extend([name, "<"]);
    Hlsl::ty(printer, argument);
    printer.push(">");
}

fn register(printer: &mut HlslPrinter<'_>, resource: &Resource) {
    let Some(register) = resource.register else { return };
    printer.push(" : register(");
    printer.out.push(resource.class.letter());
    printer.integer(register);
    if printer.dialect.target.has(ShaderModel::V5_1) {
        printer.display(format_args!(", space{}", resource.space));
    }
    printer.push(")");
}

fn constant_buffer(printer: &mut HlslPrinter<'_>, block: Ty, resource: &Resource, members: &[Var]) {
    printer.gap();
    printer.push("cbuffer ");
    Hlsl::ty(printer, block);
    register(printer, resource);
    printer.push("\n");
    printer.open();
    for &var in members {
        let member = &printer.program[var];
        printer.start();
        matrix_order(printer, member.ty, &member.decorations);
        printer.declarator(member.ty, member.name);
        if let Some(offset) = member.decorations.get(Decoration::Offset) {
            printer.push(" : packoffset(c");
            printer.integer(offset / 16);
            printer.push([")", ".y)", ".z)", ".w)"][offset as usize % 16 / 4]);
        }
        printer.push(";\n");
    }
    printer.close();
    printer.push(";\n\n");
}

fn function(printer: &mut HlslPrinter<'_>, handle: Func, shared_ids: &HashSet<u32>) {
    let program = printer.program;
    let function = &program[handle];
    let is_entry = handle == program.entry.function;
    printer.gap();
    if is_entry {
        printer.out.push_str(&printer.dialect.attributes);
        workgroup_size(printer, shared_ids);
    }
    printer.declarator(function.result, function.name);
    printer.push("(");
    printer.list(&function.parameters, |printer, &var| parameter(printer, var, is_entry));
    printer.push(")");
    printer.body(&function.body);
    printer.blame(function.id);
}

fn workgroup_size(printer: &mut HlslPrinter<'_>, shared_ids: &HashSet<u32>) {
    let program = printer.program;
    let Some(sizes) = program.entry.workgroup_size else { return };
    printer.push("[numthreads(");
    printer.list(sizes, |printer, size| {
        let id = program.as_variable(size).and_then(|var| program[var].decorations.get(Decoration::SpecId));
        match (program.as_literal(size), id.filter(|id| !shared_ids.contains(id))) {
            (Some(size), _) => printer.integer(size),
            (None, Some(id)) => printer.display(format_args!("{CONSTANT_MACRO}{id}")),
            (None, None) => printer.expr(size),
        }
    });
    printer.push(")]\n");
}

fn parameter(printer: &mut HlslPrinter<'_>, var: Var, is_entry: bool) {
    let variable = &printer.program[var];
    let form = printer.dialect.parameters.get(&var).copied().unwrap_or_default();
    let is_output = matches!(variable.storage, Storage::Reference(_)) && variable.written;
    printer.push(match form.qualifiers[usize::from(!is_entry)] {
        "" if is_output => "inout ",
        qualifiers => qualifiers,
    });
    match form.template {
        Some(name) => {
            printer.out.extend([name, "<"]);
            Hlsl::ty(printer, variable.ty);
            if let Type::Array { length: Length::Fixed(length), .. } = printer.program[variable.ty] {
                printer.display(format_args!(", {length}"));
            }
            printer.push("> ");
            printer.text(variable.name);
        }
        None => printer.declarator(variable.ty, variable.name),
    }
    printer.out.extend(form.semantic.into_iter().flat_map(|semantic| [" : ", semantic]));
}
