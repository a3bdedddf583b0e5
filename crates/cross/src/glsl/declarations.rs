//! Prints constants, structures, global variables and functions.

use spirv_kit_grammar::{Decoration, StorageClass as Class};

use super::dialect::{self, Glsl, GlslPrinter};
use super::features::*;
use super::packing::Rules;
use super::qualifiers::{self, MEMORY_QUALIFIERS, Qualifiers, need};
use super::{blocks, built_ins};
use crate::print::{CONSTANT_MACRO, Dialect};
use crate::transform::interface;
use crate::tree::{Func, Member, Program, Storage, Struct, Ty, Type, Usage, Var};

pub(super) fn print(printer: &mut GlslPrinter<'_>, usage: &Usage) {
    let program = printer.program;
    // Structures may take lengths from constants, and other constants may be structures.
    let is_early = |var: Var| program[var].storage == Storage::Constant && !program.is_aggregate(program[var].ty);
    if !printer.dialect.target.vulkan {
        usage.globals.iter().for_each(|&var| printer.constant_macro(var));
    }
    printer.gap();
    printer.out.push_str(&printer.dialect.modes);
    printer.gap();
    usage.globals.iter().filter(|&&var| is_early(var)).for_each(|&var| global(printer, var));
    printer.gap();
    let references: Vec<Struct> =
        usage.types.iter().filter_map(|ty| printer.dialect.references.get(ty).copied()).collect();
    for &block in &references {
        printer.out.extend(["layout(buffer_reference) buffer ", &program.texts[program[block].name], ";\n"]);
    }
    for (_, handle) in usage.structs(program).filter(|&(ty, _)| usage.is_value_type(ty)) {
        printer.gap();
        printer.push("struct ");
        members(printer, handle, |_, _| {});
        printer.push(";\n\n");
    }
    for block in references {
        printer.gap();
        let alignment =
            program[block].members.iter().map(|member| first_scalar_size(program, member.ty)).max().unwrap_or(4);
        let qualifiers = [("buffer_reference", None), ("buffer_reference_align", Some(alignment.into()))];
        memory_block(printer, block, Qualifiers::from_slice(&qualifiers), "buffer ", None);
        printer.push(";\n\n");
    }
    built_ins::redeclare(printer, usage);
    let mut rest: Vec<Var> =
        usage.globals.iter().copied().filter(|&var| !is_early(var) && !program[var].fixed_name).collect();
    let group = |var: Var| match program[var].class() {
        None => 0,
        Some(Class::Uniform | Class::PushConstant | Class::StorageBuffer) => 1,
        Some(Class::UniformConstant) => 2,
        Some(Class::Input) => 3,
        Some(Class::Output) => 4,
        Some(_) => 5,
    };
    rest.sort_by_key(|&var| group(var));
    for members in rest.chunk_by(|&a, &b| group(a) == group(b)) {
        printer.gap();
        for &var in members {
            global(printer, var);
            printer.blame(program[var].id);
        }
    }
    printer.gap();
    printer.helpers();
    program.call_order.iter().for_each(|&handle| function(printer, handle));
}

/// The size of the first scalar in a type: an alignment that any address of it has.
fn first_scalar_size(program: &Program<'_>, ty: Ty) -> u8 {
    match program[program.innermost(ty)] {
        Type::Number(number) => number.bits / 8,
        Type::Struct(handle) => program[handle].members.first().map_or(4, |first| first_scalar_size(program, first.ty)),
        _ => 8,
    }
}

/// A structure's name and its members in braces. `qualify` prints what comes before each.
fn members<'a>(printer: &mut GlslPrinter<'a>, handle: Struct, mut qualify: impl FnMut(&mut GlslPrinter<'a>, &Member)) {
    let def = &printer.program[handle];
    let padding = printer.dialect.padding.get(&handle).cloned().unwrap_or_default();
    let mut order: Vec<&Member> = def.members.iter().collect();
    if printer.dialect.layouts.get(&handle).is_some_and(|layout| layout.offsets) {
        order.sort_by_key(|member| member.decorations.get(Decoration::Offset));
    }
    printer.text(def.name);
    printer.push("\n");
    printer.open();
    for index in 0..=order.len() {
        for word in 0..padding.get(index).copied().unwrap_or(0) {
            printer.start();
            printer.display(format_args!("int SPIRV_CROSS_padding_{index}_{word};\n"));
        }
        if let Some(member) = order.get(index) {
            printer.start();
            qualify(printer, member);
            dialect::declarator(printer, member.ty, member.name, &member.decorations);
            printer.push(";\n");
        }
    }
    printer.close();
}

fn memory_block(
    printer: &mut GlslPrinter<'_>,
    handle: Struct,
    mut qualifiers: Qualifiers,
    keyword: &str,
    var: Option<Var>,
) {
    let program = printer.program;
    let Some(&layout) = printer.dialect.layouts.get(&handle) else { return };
    let rules = match layout.rules {
        Rules::Std140 => "std140",
        Rules::Std430 => "std430",
        Rules::Scalar => "scalar",
    };
    qualifiers.push((rules, None));
    qualifiers::print_layout(printer, &qualifiers);
    let memory = if keyword == "buffer " { &MEMORY_QUALIFIERS[..] } else { &[] };
    let of_block = |decoration| {
        var.is_some_and(|var| program[var].decorations.has(decoration))
            || program[handle].members.iter().all(|member| member.decorations.has(decoration))
    };
    let (shared, own): (Vec<_>, Vec<_>) = memory.iter().copied().partition(|entry| of_block(entry.0));
    printer.out.extend(shared.iter().map(|entry| entry.1));
    printer.push(keyword);
    members(printer, handle, |printer, member| {
        let offset = layout.offsets.then(|| ("offset", member.decorations.get(Decoration::Offset)));
        let order = member.decorations.has(Decoration::RowMajor).then_some(("row_major", None));
        qualifiers::print_layout(printer, &Qualifiers::from_iter(offset.into_iter().chain(order)));
        printer.out.extend(own.iter().filter(|entry| member.decorations.has(entry.0)).map(|entry| entry.1));
    });
}

fn global(printer: &mut GlslPrinter<'_>, var: Var) {
    let program = printer.program;
    let (variable, block) = (&program[var], blocks::block_of(program, &printer.dialect, var));
    let id = variable.decorations.get(Decoration::SpecId);
    if block.is_some() {
        printer.gap();
    }
    match (variable.class(), block) {
        (None, _) => {
            if id.is_some() && printer.dialect.target.vulkan {
                qualifiers::print_layout(printer, &[("constant_id", id)]);
            }
            printer.push("const ");
        }
        (Some(Class::Input), _) if program.entry.has_workgroups() => {
            printer.fail(program.unsupported("this stage has no inputs but built-ins"))
        }
        (Some(class @ (Class::Input | Class::Output)), _) => varying(printer, var, class, block),
        (Some(class), Some(block)) => resource_block(printer, var, class, block),
        (Some(class), None) => storage(printer, var, class),
    }
    if block.is_none() {
        dialect::precision(printer, variable.ty, &variable.decorations);
        Glsl::ty(printer, program.innermost(variable.ty));
    }
    printer.push(" ");
    printer.text(variable.name);
    match program[variable.ty] {
        Type::Array { element, .. } if interface::is_arrayed(program, var) => {
            printer.push(if program.entry.stage == spirv_kit_grammar::ExecutionModel::Fragment { "[3]" } else { "[]" });
            if matches!(program[element], Type::Array { .. }) {
                need(printer, &ARRAYS_OF_ARRAYS);
            }
            dialect::dimensions(printer, element);
        }
        _ => dialect::dimensions(printer, variable.ty),
    }
    if program.is_unsized(variable.ty) {
        need(
            printer,
            &extension(&["GL_EXT_nonuniform_qualifier"], 140, NO_ES).called("arrays of resources without a length"),
        );
    }
    match (variable.initializer, id) {
        (Some(_), Some(id)) if !printer.dialect.target.vulkan => {
            printer.display(format_args!(" = {CONSTANT_MACRO}{id}"))
        }
        (Some(value), _) => {
            printer.push(" = ");
            printer.expr(value);
        }
        (None, _) => {}
    }
    printer.push(if block.is_some() { ";\n\n" } else { ";\n" });
}

fn storage(printer: &mut GlslPrinter<'_>, var: Var, class: Class) {
    let ray_data = match class {
        Class::Private => return,
        Class::Workgroup if printer.program.entry.has_workgroups() => return printer.push("shared "),
        Class::TaskPayloadWorkgroupEXT => return printer.push("taskPayloadSharedEXT "),
        Class::Uniform | Class::UniformConstant | Class::PushConstant => {
            return qualifiers::uniform_qualifiers(printer, var);
        }
        Class::RayPayloadKHR => "rayPayload",
        Class::IncomingRayPayloadKHR => "rayPayloadIn",
        Class::CallableDataKHR => "callableData",
        Class::IncomingCallableDataKHR => "callableDataIn",
        Class::HitAttributeKHR => "hitAttribute",
        _ => {
            return printer.fail(
                printer.program.unsupported(format_args!("the storage class {class} has no translation in this stage")),
            );
        }
    };
    if class != Class::HitAttributeKHR {
        qualifiers::layout(printer, &printer.program[var].decorations, &[Decoration::Location]);
    }
    printer.out.extend([ray_data, printer.dialect.ray_suffix(), " "]);
}

fn resource_block(printer: &mut GlslPrinter<'_>, var: Var, class: Class, block: Struct) {
    let (keyword, feature, kind) = match class {
        Class::StorageBuffer => ("buffer ", STORAGE_BLOCKS, None),
        Class::Workgroup => ("shared ", extension(&["GL_EXT_shared_memory_block"], 450, 310).vulkan(), None),
        Class::ShaderRecordBufferKHR if printer.dialect.nv_rays => ("buffer ", ALWAYS, Some("shaderRecordNV")),
        Class::ShaderRecordBufferKHR => ("buffer ", RAY_TRACING, Some("shaderRecordEXT")),
        Class::PushConstant if !printer.dialect.options.push_constants_as_uniform_buffer => {
            ("uniform ", ALWAYS, Some("push_constant"))
        }
        _ => ("uniform ", UNIFORM_BLOCKS, None),
    };
    need(printer, &feature);
    let qualifiers =
        kind.map_or_else(|| qualifiers::resource_layout(printer, var), |kind| Qualifiers::from_slice(&[(kind, None)]));
    memory_block(printer, block, qualifiers, keyword, Some(var));
}

fn varying(printer: &mut GlslPrinter<'_>, var: Var, class: Class, block: Option<Struct>) {
    use Decoration as D;
    const ALL: [D; 7] = [D::Location, D::Component, D::Index, D::Offset, D::XfbBuffer, D::XfbStride, D::Stream];
    let program = printer.program;
    let mut decorations = program[var].decorations.clone();
    // What the members of a block must agree on is said once.
    let is_shared = |decoration| {
        qualifiers::OF_BLOCK.contains(&decoration)
            || matches!(decoration, D::Patch | D::PerPrimitiveEXT | D::PerVertexKHR)
    };
    for member in block.iter().flat_map(|&block| &program[block].members) {
        member
            .decorations
            .iter()
            .filter(|entry| is_shared(entry.0))
            .for_each(|(decoration, value)| decorations.set(decoration, value));
    }
    qualifiers::check_shape(printer, var);
    let skipped = if qualifiers::has_location(printer, var) { 0 } else { 3 };
    qualifiers::layout(printer, &decorations, &ALL[skipped..]);
    let of_members = |entry: &(D, u32)| block.is_some() && !is_shared(entry.0);
    if !super::variables::faces_host(program, var) {
        qualifiers::varying_qualifiers(
            printer,
            &decorations.iter().filter(|entry| !of_members(entry)).collect(),
            program[var].ty,
            class,
        );
    }
    printer.push(match (printer.dialect.target.is_legacy(), class) {
        (true, _) if super::variables::faces_host(program, var) => "attribute ",
        (true, _) => "varying ",
        (_, Class::Input) => "in ",
        _ => "out ",
    });
    let Some(block) = block else { return };
    need(printer, &IO_BLOCKS);
    let has_locations = skipped == 0
        && (!matches!(program[program[var].ty], Type::Array { .. }) || interface::is_arrayed(program, var));
    members(printer, block, |printer, member| {
        if has_locations && member.decorations.has(D::Location) && !printer.dialect.target.is_es() {
            need(printer, &ENHANCED_LAYOUTS);
        }
        qualifiers::layout(printer, &member.decorations, &ALL[if has_locations { 0 } else { 3 }..4]);
        let own = member.decorations.iter().chain(decorations.iter()).filter(of_members);
        qualifiers::varying_qualifiers(printer, &own.collect(), member.ty, class);
    });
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
