//! Prints the file: constants, structures and functions.

use spirv_kit_grammar::StorageClass;

use super::constants::{self, Specialization};
use super::dialect::MetalPrinter;
use super::metal::{Home, Metal};
use super::{fast_math, features};
use crate::print::{CONSTANT_MACRO, Dialect};
use crate::tree::{Func, Storage, Struct, Type, Usage, Var};

const ARRAY: &str = "// An array that can be copied.
template<typename T, size_t N>
struct spvArray
{
    T at[N];
};

";

pub(super) fn print(printer: &mut MetalPrinter<'_, '_>, usage: &Usage) {
    let program = printer.program;
    printer.push("#include <metal_stdlib>\n#include <simd/simd.h>\n");
    if usage.types.iter().any(|&ty| matches!(program[ty], Type::AccelerationStructure | Type::RayQuery)) {
        printer.push("#include <metal_raytracing>\n");
    }
    if usage.types.iter().any(|&ty| matches!(program[ty], Type::CooperativeMatrix { .. })) {
        printer.push("#include <metal_simdgroup_matrix>\n");
    }
    if printer.dialect.logs {
        printer.push("#include <metal_logging>\n");
    }
    printer.header_lines(&printer.dialect.options.common.header_lines);
    printer.push("\nusing namespace metal;\n\n");
    if printer.dialect.options.fast_math_pragmas && printer.dialect.has(&features::MATH_PRAGMAS) {
        printer.push(&fast_math::pragmas(printer.dialect.interface.fast_math));
    }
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
    printer.length_limits();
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
    pub(super) fn attributes(&mut self, attributes: &str) {
        if !attributes.is_empty() {
            self.push(" [[");
            self.push(attributes);
            self.push("]]");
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
                    self.out.extend(["is_function_constant_defined(", source, "_tmp) ? "]);
                    if constants::is_float(program, owner) == constants::is_float(program, var) {
                        self.out.extend([source, "_tmp : "]);
                    } else {
                        self.push("as_type<");
                        Metal::ty(self, program[var].ty);
                        self.out.extend([">(", source, "_tmp) : "]);
                    }
                    self.expr(value);
                }
                None => Metal::initializer(self, value),
            }
            self.push(";\n");
        }
        self.gap();
    }

    /// An array of resources has its indices before it is specialized, and so cannot grow.
    fn length_limits(&mut self) {
        for (constant, count) in std::mem::take(&mut self.dialect.length_limits) {
            let name = &self.program.texts[self.program[constant].name];
            self.display(format_args!("static_assert({name} <= {count}, \"an array has {count} descriptors\");\n"));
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
                Some(StorageClass::UniformConstant) if !Metal::is_heap(program, var) => printer.handle(var),
                Some(StorageClass::Input) => Metal::local(printer, var),
                _ => printer.reference(var),
            }
            printer.attributes(&attributes);
        });
        self.push(")\n");
        self.open();
        self.globals(usage);
        function.body.iter().for_each(|stmt| self.stmt(stmt));
        self.close();
        self.push("\n");
    }
}
