//! Prints the file: constants, structures and functions.

use std::collections::BTreeMap;

use spirv_kit_grammar::StorageClass;

use super::MslTable;
use super::constants::Specialization;
use super::dialect::MetalPrinter;
use super::metal::{Home, Metal, Placeholder, space};
use crate::print::{CONSTANT_MACRO, Dialect};
use crate::tree::{Func, Storage, Struct, Type, Usage, Var};

const ARRAY: &str = "// An array that can be copied.
template<typename T, size_t N>
struct spvArray
{
    T at[N];
};

";

/// A member of an argument buffer.
enum Argument {
    /// With its attributes.
    Used(Var, String),
    /// With its count of elements.
    Unused(MslTable, u32),
}

pub(super) fn print(printer: &mut MetalPrinter<'_, '_>, usage: &Usage) {
    let program = printer.program;
    printer.push("#include <metal_stdlib>\n#include <simd/simd.h>\n");
    if usage.types.iter().any(|&ty| matches!(program[ty], Type::AccelerationStructure | Type::RayQuery)) {
        printer.push("#include <metal_raytracing>\n");
    }
    printer.header_lines(&printer.dialect.options.common.header_lines);
    printer.push("\nusing namespace metal;\n\n");
    if !printer.dialect.wrapped.is_empty() {
        printer.push(ARRAY);
    }
    printer.helpers();
    let constants = usage.globals.iter().copied().filter(|&var| program[var].storage == Storage::Constant);
    let (lengths, others): (Vec<Var>, Vec<Var>) = constants.partition(|var| printer.dialect.lengths.contains(var));
    printer.constants(&lengths);
    for &ty in &usage.types {
        if let Type::Pointer(pointee) = program[ty]
            && let Some(handle) = program.as_struct(program.innermost(pointee))
        {
            printer.out.extend(["struct ", &program.texts[program[handle].name], ";\n"]);
        }
    }
    printer.gap();
    usage.structs(program).for_each(|(_, handle)| printer.structure(handle));
    printer.constants(&others);
    printer.argument_buffers();
    for &function in &program.call_order {
        printer.gap();
        if function == program.entry.function {
            printer.entry_point(usage)
        } else {
            printer.function(function)
        }
        printer.blame(program[function].id);
    }
}

impl MetalPrinter<'_, '_> {
    fn attributes(&mut self, attributes: &str) {
        if !attributes.is_empty() {
            self.out.extend([" [[", attributes, "]]"]);
        }
    }

    fn constants(&mut self, constants: &[Var]) {
        let program = self.program;
        let name_of = |var: Var| &program.texts[program[var].name];
        for &var in constants {
            let Some(value) = program[var].initializer else { continue };
            let specialization = self.dialect.specializations.get(&var).copied();
            match specialization {
                Some(Specialization::Macro(_)) => self.constant_macro(var),
                Some(Specialization::FunctionConstant { id, owner }) if owner == var => {
                    self.type_in("constant", program[var].ty);
                    self.display(format_args!(" {}_tmp [[function_constant({id})]];\n", name_of(var)));
                }
                _ => {}
            }
            self.type_in("constant", program[var].ty);
            self.out.extend([" ", name_of(var), " = "]);
            match specialization {
                Some(Specialization::Macro(id)) => self.display(format_args!("{CONSTANT_MACRO}{id}")),
                Some(Specialization::FunctionConstant { owner, .. }) => {
                    let source = name_of(owner);
                    self.out.extend(["is_function_constant_defined(", source, "_tmp) ? ", source, "_tmp : "]);
                    self.expr(value);
                }
                None => Metal::initializer(self, value),
            }
            self.push(";\n");
        }
        self.gap();
    }

    fn structure(&mut self, handle: Struct) {
        let def = &self.program[handle];
        let attributes = self.dialect.member_attributes.remove(&handle).unwrap_or_default();
        self.out.extend(["struct ", &self.program.texts[def.name], "\n"]);
        self.open();
        for (index, member) in def.members.iter().enumerate() {
            self.start();
            Metal::ty(self, self.element_type(member.ty));
            self.push(" ");
            self.text(member.name);
            self.attributes(attributes.get(index).map_or("", String::as_str));
            self.outer_dimensions(member.ty);
            self.push(";\n");
        }
        self.close();
        self.push(";\n\n");
    }

    fn argument_buffers(&mut self) {
        let mut buffers = BTreeMap::<Var, BTreeMap<u32, Argument>>::new();
        for &var in &self.dialect.received {
            if let Some(Home::Argument { buffer, id, attributes }) = self.dialect.homes.get(&var) {
                buffers.entry(*buffer).or_default().insert(*id, Argument::Used(var, attributes.clone()));
            }
        }
        for &Placeholder { buffer, id, count, table } in &self.dialect.placeholders {
            buffers.entry(buffer).or_default().insert(id, Argument::Unused(table, count));
        }
        for (buffer, members) in buffers {
            self.push("struct ");
            Metal::ty(self, self.program[buffer].ty);
            self.push("\n");
            self.open();
            for (id, member) in members {
                self.start();
                match member {
                    Argument::Used(var, attributes) => self.argument(var, &attributes),
                    Argument::Unused(table, count) => self.placeholder(id, table, count),
                }
                self.push(";\n");
            }
            self.close();
            self.push(";\n\n");
        }
    }

    fn argument(&mut self, var: Var, attributes: &str) {
        if self.is_handle(var) {
            self.handle(var);
        } else {
            self.pointer(var, "* ");
        }
        self.attributes(attributes);
        self.table_length(var);
    }

    fn placeholder(&mut self, id: u32, table: MslTable, count: u32) {
        let member = format_args!("spvUnused{id} [[id({id})]]");
        match table {
            MslTable::Buffer => self.display(format_args!("constant void* {member}[{count}]")),
            MslTable::Texture => self.display(format_args!("array<texture2d<float>, {count}> {member}")),
            MslTable::Sampler => self.display(format_args!("array<sampler, {count}> {member}")),
        }
    }

    fn is_handle(&self, var: Var) -> bool {
        self.program[var].class() == Some(StorageClass::UniformConstant)
    }

    /// `texture2d<float> name`; an array is by value only where the entry point receives it.
    fn handle(&mut self, var: Var) {
        let variable = &self.program[var];
        self.qualified_type(variable.ty, &variable.decorations);
        self.push(" ");
        self.text(variable.name);
    }

    fn handle_reference(&mut self, var: Var) {
        let variable = &self.program[var];
        self.push(if self.is_in_argument_buffer(var) { "constant " } else { "thread const " });
        self.qualified_type(variable.ty, &variable.decorations);
        self.push("& ");
        self.text(variable.name);
    }

    fn is_in_argument_buffer(&self, var: Var) -> bool {
        match self.dialect.homes.get(&var) {
            Some(&Home::Alias(first)) => self.is_in_argument_buffer(first),
            home => matches!(home, Some(Home::Argument { .. })),
        }
    }

    /// The type that a buffer, or each of an array of them, points to.
    fn pointee(&mut self, var: Var) {
        let program = self.program;
        let ty = self.program[var].ty;
        let pointee = match program[ty] {
            Type::Array { element, .. } if program.is_unsized(ty) || Metal::is_table(program, var) => element,
            _ => ty,
        };
        self.type_in(space(program, var), pointee);
    }

    fn pointer(&mut self, var: Var, stars: &str) {
        self.pointee(var);
        self.push(stars);
        self.text(self.program[var].name);
    }

    fn table_length(&mut self, var: Var) {
        if Metal::is_table(self.program, var) {
            self.outer_dimensions(self.program[var].ty);
        }
    }

    /// A declaration that names a global which lives elsewhere.
    fn reference(&mut self, var: Var) {
        let variable = &self.program[var];
        if self.is_handle(var) && !self.program.is_aggregate(variable.ty) {
            self.handle(var);
        } else if self.is_handle(var) {
            self.handle_reference(var);
        } else if Metal::is_table(self.program, var) {
            self.pointer(var, if self.is_in_argument_buffer(var) { "* constant* " } else { "* thread* " });
        } else if self.program.is_unsized(variable.ty) {
            self.pointer(var, "* ");
        } else {
            self.declare(variable.ty, space(self.program, var), variable.name);
        }
    }

    /// The same within the entry point, where no variable may be a texture that is written (MSL 4.1, 2.9).
    fn local_reference(&mut self, var: Var) {
        if self.is_handle(var) { self.handle_reference(var) } else { self.reference(var) }
    }

    fn function(&mut self, function: Func) {
        let function = &self.program[function];
        self.push("static inline ");
        Metal::ty(self, function.result);
        self.push(" ");
        self.text(function.name);
        self.push("(");
        self.list(&function.parameters, |printer, &var| match printer.program[var].storage {
            Storage::Parameter => Metal::local(printer, var),
            _ => printer.reference(var),
        });
        self.push(")");
        self.body(&function.body);
    }

    fn entry_point(&mut self, usage: &Usage) {
        let program = self.program;
        let function = &program[program.entry.function];
        self.out.push_str(&self.dialect.qualifier);
        Metal::ty(self, function.result);
        self.push(" ");
        self.text(function.name);
        self.push("(");
        let homes = &self.dialect.homes;
        let parameters = function.parameters.iter().filter_map(|&var| match homes.get(&var) {
            Some(Home::Parameter(attributes)) => Some((var, attributes.clone())),
            _ => None,
        });
        self.list(parameters.collect::<Vec<_>>(), |printer, (var, attributes)| {
            match program[var].class() {
                Some(StorageClass::UniformConstant) => printer.handle(var),
                Some(StorageClass::Input) => Metal::local(printer, var),
                _ => printer.reference(var),
            }
            printer.attributes(&attributes);
        });
        self.push(")\n");
        self.open();
        let globals = usage.globals.iter().copied().filter(|&var| program[var].class().is_some());
        let (aliases, others): (Vec<Var>, Vec<Var>) =
            globals.partition(|var| matches!(self.dialect.homes.get(var), Some(Home::Alias(_))));
        others.into_iter().chain(aliases).for_each(|var| self.global(var));
        function.body.iter().for_each(|stmt| self.stmt(stmt));
        self.close();
        self.push("\n");
    }

    /// The line in the entry point that declares a global, unless it is a parameter.
    fn global(&mut self, var: Var) {
        let program = self.program;
        let variable = &self.program[var];
        let name = |var: Var| &program.texts[program[var].name];
        let is_pointer = program.is_unsized(variable.ty) || Metal::is_table(program, var);
        let home = self.dialect.homes.get(&var).cloned();
        if let Some(Home::Parameter(_)) = home {
            return;
        }
        self.start();
        match home {
            Some(Home::Argument { buffer, .. }) => {
                self.local_reference(var);
                self.out.extend([
                    if is_pointer || self.is_handle(var) { " = " } else { " = *" },
                    name(buffer),
                    ".",
                    name(var),
                ]);
            }
            Some(Home::Alias(first)) => {
                self.local_reference(var);
                self.push(if is_pointer { " = (" } else { " = *(" });
                if self.is_handle(var) {
                    self.push(if self.is_in_argument_buffer(var) { "constant " } else { "thread const " });
                    self.qualified_type(variable.ty, &variable.decorations);
                } else {
                    self.pointee(var);
                }
                self.out.extend([if is_pointer { "* constant*)" } else { "*)&" }, name(first)]);
            }
            Some(Home::Table(elements)) => {
                self.pointer(var, "* ");
                self.push("[] = { ");
                self.list(elements, |printer, element| {
                    printer.push("(");
                    printer.pointee(var);
                    printer.out.extend(["*)&", name(element)]);
                });
                self.push(" }");
            }
            Some(_) => {
                self.reference(var);
                self.push(if is_pointer { " = &" } else { " = " });
                self.expr(variable.initializer.unwrap_or_default());
            }
            None => {
                let is_shared = variable.class() == Some(StorageClass::Workgroup);
                self.type_in(if is_shared { "threadgroup" } else { "" }, self.element_type(variable.ty));
                self.out.extend([" ", name(var)]);
                self.outer_dimensions(variable.ty);
                if let Some(value) = variable.initializer {
                    self.push(" = ");
                    Metal::initializer(self, value);
                }
            }
        }
        self.push(";\n");
    }
}
