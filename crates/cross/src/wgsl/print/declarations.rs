//! Directives, structures, globals and the headers of functions.

use spirv_kit_grammar::{ExecutionModel, StorageClass};

use super::{Spelling, Writer, is_pointer, statements};
use crate::print::Dialect;
use crate::tree::{Base, Expr, Func, Storage, Struct, Ty, Usage, Var};
use crate::wgsl::{WgslAccess, WgslBufferType, WgslLayout, WgslSampleType, WgslSamplerType, WgslViewDimension};

pub(super) fn print(printer: &mut Writer<'_>, usage: &Usage) {
    let program = printer.program;
    let wgsl = printer.dialect.wgsl;
    wgsl.extensions.enables().for_each(|name| printer.out.extend(["enable ", name, ";\n"]));
    wgsl.extensions.language_features().for_each(|name| printer.out.extend(["requires ", name, ";\n"]));
    wgsl.extensions.waived_rules().for_each(|name| printer.out.extend(["diagnostic(off, ", name, ");\n"]));
    printer.header_lines(&wgsl.options.common.header_lines);
    for (_, handle) in usage.structs(program) {
        printer.gap();
        structure(printer, handle);
    }
    // Constants come first, then resources, then the stage's own variables. Inputs are parameters.
    let section = |var: Var| match program[var].class() {
        None => 0,
        Some(StorageClass::Private | StorageClass::Workgroup) => 2,
        Some(StorageClass::Input) => 3,
        Some(_) => 1,
    };
    for wanted in 0..3 {
        printer.gap();
        usage.globals.iter().filter(|&&var| section(var) == wanted).for_each(|&var| global(printer, var));
    }
    for &function in &program.call_order {
        printer.gap();
        if function == program.entry.function {
            stage_attributes(printer);
        }
        header(printer, function);
        statements::block(printer, &program[function].body);
        printer.push("\n");
    }
}

fn structure(printer: &mut Writer<'_>, handle: Struct) {
    let definition = &printer.program[handle];
    printer.push("struct ");
    printer.text(definition.name);
    printer.open_in_line();
    for (member, index) in definition.members.iter().zip(0..) {
        printer.start();
        if let Some(attributes) = printer.dialect.wgsl.members.get(&(handle, index)) {
            printer.out.extend([attributes, " "]);
        }
        printer.text(member.name);
        printer.push(": ");
        Spelling::ty(printer, member.ty);
        printer.push(",\n");
    }
    if definition.members.is_empty() {
        // WGSL has no empty structures.
        printer.line("unused: u32,");
    }
    printer.close();
    printer.push("\n");
}

fn global(printer: &mut Writer<'_>, var: Var) {
    let variable = &printer.program[var];
    let wgsl = printer.dialect.wgsl;
    let planned = wgsl.resources.get(&var).and_then(|resource| resource.planned);
    if let Some((place, _)) = planned {
        printer.push("@group(");
        printer.integer(place.group);
        printer.push(") @binding(");
        printer.integer(place.binding);
        printer.push(") ");
    }
    if let Some(Some(id)) = wgsl.overrides.get(&var) {
        printer.display(format_args!("@id({id}) "));
    }
    let layout = planned.map(|(_, layout)| layout);
    printer.push(match (variable.storage, layout) {
        (_, Some(WgslLayout::Buffer { ty: WgslBufferType::Uniform, .. })) => "var<uniform> ",
        (_, Some(WgslLayout::Buffer { ty: WgslBufferType::Storage, .. })) => "var<storage, read_write> ",
        (_, Some(WgslLayout::Buffer { .. })) => "var<storage, read> ",
        (_, Some(_)) => "var ",
        (Storage::Constant, _) if wgsl.overrides.contains_key(&var) => "override ",
        (Storage::Constant, _) => "const ",
        (Storage::Global(StorageClass::PushConstant), _) => "var<immediate> ",
        (Storage::Global(StorageClass::Workgroup), _) => "var<workgroup> ",
        _ => "var<private> ",
    });
    printer.text(variable.name);
    printer.push(": ");
    match layout {
        None | Some(WgslLayout::Buffer { .. }) => Spelling::ty(printer, variable.ty),
        Some(layout) => handle_type(printer, layout),
    }
    if let Some(value) = variable.initializer {
        printer.push(" = ");
        printer.expr(value);
    }
    printer.push(";\n");
    printer.blame(variable.id);
}

fn handle_type(printer: &mut Writer<'_>, layout: WgslLayout) {
    let shape = |view: WgslViewDimension| match view {
        WgslViewDimension::D2Array => "2d_array",
        WgslViewDimension::CubeArray => "cube_array",
        other => other.name(),
    };
    match layout {
        WgslLayout::Sampler(WgslSamplerType::Comparison) => printer.push("sampler_comparison"),
        WgslLayout::Texture { sample_type, view_dimension, multisampled } => {
            let (kind, texel) = match sample_type {
                WgslSampleType::Depth => ("texture_depth_", ""),
                WgslSampleType::Sint => ("texture_", "<i32>"),
                WgslSampleType::Uint => ("texture_", "<u32>"),
                WgslSampleType::Float | WgslSampleType::UnfilterableFloat => ("texture_", "<f32>"),
            };
            printer.out.extend([kind, if multisampled { "multisampled_" } else { "" }, shape(view_dimension), texel]);
        }
        WgslLayout::StorageTexture { access, format, view_dimension } => {
            let access = match access {
                WgslAccess::ReadOnly => "read",
                WgslAccess::WriteOnly => "write",
                WgslAccess::ReadWrite => "read_write",
            };
            printer.out.extend(["texture_storage_", shape(view_dimension), "<", format, ", ", access, ">"]);
        }
        WgslLayout::Sampler(_) | WgslLayout::Buffer { .. } => printer.push("sampler"),
    }
}

fn stage_attributes(printer: &mut Writer<'_>) {
    let program = printer.program;
    let Some(sizes) = program.entry.workgroup_size else {
        return printer.line(if program.entry.stage == ExecutionModel::Vertex { "@vertex" } else { "@fragment" });
    };
    printer.push("@compute @workgroup_size(");
    // The sizes must have one type, and a number without a suffix takes that of the others.
    printer.list(sizes, |printer, size: Expr| match program.as_literal(size) {
        Some(count) => printer.integer(count),
        None if program.number_of(size).base == Base::Uint => printer.expr(size),
        None => {
            printer.push("u32");
            printer.arguments(&[size]);
        }
    });
    printer.push(")\n");
}

fn header(printer: &mut Writer<'_>, function: Func) {
    let program = printer.program;
    let definition = &program[function];
    let is_entry = function == program.entry.function;
    // With their attributes, the entry point's parameters read best on a line each.
    let has_lines = is_entry && definition.parameters.len() > 1;
    printer.push("fn ");
    printer.text(definition.name);
    printer.push("(");
    for (position, &parameter) in definition.parameters.iter().enumerate() {
        printer.push(if position == 0 {
            ""
        } else if has_lines {
            ","
        } else {
            ", "
        });
        printer.push(if has_lines { "\n    " } else { "" });
        if let Some(attributes) = printer.dialect.wgsl.parameters.get(&parameter).filter(|_| is_entry) {
            printer.out.extend([attributes, " "]);
        }
        let is_pointer = is_pointer(program, parameter);
        printer.text(program[parameter].name);
        printer.push(if is_pointer { ": ptr<function, " } else { ": " });
        Spelling::ty(printer, program[parameter].ty);
        printer.push(if is_pointer { ">" } else { "" });
    }
    printer.push(if has_lines { ",\n)" } else { ")" });
    if definition.result != Ty::default() {
        printer.push(" -> ");
        Spelling::ty(printer, definition.result);
    }
}
