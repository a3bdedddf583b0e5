//! Prints the declarations of globals: as members of argument buffers, as parameters, and within the entry point.

use std::collections::BTreeMap;

use spirv_kit_grammar::StorageClass;

use super::MslTable;
use super::dialect::MetalPrinter;
use super::metal::{Argument, Home, Metal, Placeholder, space};
use crate::print::Dialect;
use crate::tree::{Program, Type, Usage, Var};

/// What stands for a global in a function.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Form {
    /// A texture or sampler, or an `array` of them.
    Handle,
    /// A pointer to descriptors.
    Heap,
    /// A pointer to the addresses of buffers.
    Table,
    /// A pointer to elements.
    Pointer,
    /// A reference.
    Object,
}

fn form(program: &Program<'_>, var: Var) -> Form {
    match () {
        () if Metal::is_heap(program, var) => Form::Heap,
        () if program[var].class() == Some(StorageClass::UniformConstant) => Form::Handle,
        () if Metal::is_table(program, var) => Form::Table,
        () if program.is_unsized(program[var].ty) => Form::Pointer,
        () => Form::Object,
    }
}

/// A member of an argument buffer.
enum Member {
    Used(Var, Argument),
    /// With its count of elements.
    Unused(MslTable, u32),
}

impl MetalPrinter<'_, '_> {
    fn name(&mut self, var: Var) {
        self.text(self.program[var].name);
    }

    pub(super) fn argument_buffers(&mut self) {
        let mut buffers = BTreeMap::<Var, BTreeMap<u32, Member>>::new();
        for &var in &self.dialect.received {
            if let Some(Home::Argument(argument)) = self.dialect.homes.get(&var) {
                buffers.entry(argument.buffer).or_default().insert(argument.id, Member::Used(var, argument.clone()));
            }
        }
        for &Placeholder { buffer, id, count, table } in &self.dialect.placeholders {
            buffers.entry(buffer).or_default().insert(id, Member::Unused(table, count));
        }
        for (buffer, members) in buffers {
            self.push("struct ");
            Metal::ty(self, self.program[buffer].ty);
            self.push("\n");
            self.open();
            for (id, member) in members {
                self.start();
                match member {
                    Member::Used(var, argument) => self.member(var, &argument),
                    Member::Unused(table, count) => self.placeholder(id, table, count),
                }
                self.push(";\n");
            }
            self.close();
            self.push(";\n\n");
        }
    }

    fn member(&mut self, var: Var, argument: &Argument) {
        if argument.is_inline {
            Metal::ty(self, self.program[var].ty)
        } else {
            self.descriptor(var, "")
        }
        self.push(" ");
        self.name(var);
        self.attributes(&argument.attributes);
        if matches!(form(self.program, var), Form::Table | Form::Heap) {
            self.push("[");
            self.integer(self.program.part_count(self.program[var].ty).unwrap_or(1));
            self.push("]");
        }
    }

    fn placeholder(&mut self, id: u32, table: MslTable, count: u32) {
        let member = format_args!("spvUnused{id} [[id({id})]]");
        match table {
            MslTable::Buffer => self.display(format_args!("constant void* {member}[{count}]")),
            MslTable::Sampler => self.display(format_args!("array<sampler, {count}> {member}")),
            _ => self.display(format_args!("array<texture2d<float>, {count}> {member}")),
        }
    }

    /// `texture2d<float> name`; an array is by value only where the entry point receives it.
    pub(super) fn handle(&mut self, var: Var) {
        self.descriptor(var, "");
        self.push(" ");
        self.name(var);
    }

    /// The type of a resource's descriptor, or of each in a table or heap, in an address space that may be none.
    fn descriptor(&mut self, var: Var, holder: &str) {
        let program = self.program;
        let variable = &program[var];
        let form = form(program, var);
        let gap = if holder.is_empty() { "" } else { " " };
        if !matches!(form, Form::Handle | Form::Heap) {
            self.pointee(var);
            return self.out.extend(["*", gap, holder]);
        }
        self.out.extend([holder, gap]);
        if form == Form::Handle {
            return self.qualified_type(variable.ty, &variable.decorations);
        }
        let is_sized = self.dialect.has_sized_descriptors(program, var);
        self.push(if is_sized { "spvBufferDescriptor<" } else { "spvDescriptor<" });
        if program.is_opaque(variable.ty) {
            self.qualified_type(program.innermost(variable.ty), &variable.decorations);
        } else {
            self.pointee(var);
            self.push("*");
        }
        self.push(">");
    }

    /// The address space in which a resource's descriptors lie.
    fn holder(&self, var: Var) -> &'static str {
        match (self.dialect.homes.get(&var), form(self.program, var)) {
            (Some(Home::Argument(argument)), _) if argument.offset.is_none() => space(self.program, argument.buffer),
            (_, Form::Heap) => "const device",
            (_, Form::Handle) => "thread const",
            _ => "thread",
        }
    }

    /// The type that a buffer, or each of an array of them, points to.
    fn pointee(&mut self, var: Var) {
        let program = self.program;
        let ty = program[var].ty;
        let pointee = match program[ty] {
            Type::Array { element, .. } if form(program, var) != Form::Object => element,
            _ => ty,
        };
        self.type_in(space(program, var), pointee);
    }

    /// A parameter that names a global which lives elsewhere.
    pub(super) fn reference(&mut self, var: Var) {
        let is_single_handle =
            form(self.program, var) == Form::Handle && !self.program.is_aggregate(self.program[var].ty);
        if is_single_handle { self.handle(var) } else { self.local_reference(var) }
    }

    /// The same within the entry point, where no variable may be a texture that is written (MSL 4.1, 2.9).
    fn local_reference(&mut self, var: Var) {
        let variable = &self.program[var];
        match form(self.program, var) {
            Form::Object => return self.declare(variable.ty, space(self.program, var), variable.name),
            Form::Pointer => self.descriptor(var, ""),
            Form::Handle => {
                self.descriptor(var, self.holder(var));
                self.push("&");
            }
            Form::Table | Form::Heap => {
                self.descriptor(var, self.holder(var));
                self.push("*");
            }
        }
        self.push(" ");
        self.name(var);
    }

    /// Declares the globals that are not parameters, each after those that it names.
    pub(super) fn globals(&mut self, usage: &Usage) {
        let program = self.program;
        let rank = |home: Option<&Home>| match home {
            Some(Home::Parameter(_)) => None,
            Some(&Home::Cast(pointer)) if program[pointer].id.present().is_none() => Some(0),
            Some(Home::Alias(_) | Home::Cast(_)) => Some(2),
            _ => Some(1),
        };
        let globals = usage.globals.iter().copied().filter(|&var| program[var].class().is_some());
        let mut ranked = Vec::from_iter(globals.filter_map(|var| Some((rank(self.dialect.homes.get(&var))?, var))));
        ranked.sort_by_key(|&(rank, _)| rank);
        for (_, var) in ranked {
            self.start();
            self.global(var);
            self.push(";\n");
        }
    }

    fn global(&mut self, var: Var) {
        let program = self.program;
        let form = form(program, var);
        match self.dialect.homes.get(&var).cloned() {
            Some(Home::Argument(argument)) => self.argument(var, &argument),
            Some(Home::Alias(first)) => self.cast(var, "&", first),
            Some(Home::Cast(pointer)) => self.cast(var, "", pointer),
            Some(Home::Table(elements)) => self.table(var, elements, |printer, element| {
                printer.push("(");
                printer.descriptor(var, "");
                printer.push(")&");
                printer.name(element);
            }),
            Some(Home::Constexpr(arguments)) => {
                self.push("constexpr ");
                self.handle(var);
                if !arguments.is_empty() {
                    self.out.extend(["(", &arguments, ")"]);
                }
            }
            Some(Home::Reference | Home::Parameter(_)) => {
                self.local_reference(var);
                self.push(if form == Form::Pointer { " = &" } else { " = " });
                self.expr(program[var].initializer.unwrap_or_default());
            }
            None => {
                let variable = &program[var];
                let is_shared = variable.class() == Some(StorageClass::Workgroup);
                self.type_in(if is_shared { "threadgroup" } else { "" }, self.element_type(variable.ty));
                self.push(" ");
                self.name(var);
                self.outer_dimensions(variable.ty);
                if let Some(value) = variable.initializer {
                    self.push(" = ");
                    Metal::initializer(self, value);
                }
            }
        }
    }

    /// Declares a variable as what is at an address, which is `source` after a `prefix`.
    fn cast(&mut self, var: Var, prefix: &str, source: Var) {
        let form = form(self.program, var);
        self.local_reference(var);
        self.push(if form == Form::Heap { " = (" } else { " = *(" });
        if form == Form::Object {
            self.pointee(var)
        } else {
            self.descriptor(var, self.holder(var))
        }
        self.out.extend(["*)", prefix]);
        self.name(source);
    }

    /// Declares a table of its own, with the address that `address` prints for each element.
    fn table<T>(&mut self, var: Var, elements: impl IntoIterator<Item = T>, address: impl FnMut(&mut Self, T)) {
        self.descriptor(var, "");
        self.push(" ");
        self.name(var);
        self.push("[] = { ");
        self.list(elements, address);
        self.push(" }");
    }

    fn argument(&mut self, var: Var, argument: &Argument) {
        let form = form(self.program, var);
        if form == Form::Table && argument.offset.is_some() {
            let count = self.program.part_count(self.program[var].ty).unwrap_or(1);
            return self.table(var, 0..count, |printer, element| printer.moved_address(var, argument, Some(element)));
        }
        self.local_reference(var);
        self.push(if form == Form::Object && !argument.is_inline { " = *" } else { " = " });
        self.moved_address(var, argument, None);
    }

    /// A member, or an element of it, with its dynamic offset if it has one.
    fn moved_address(&mut self, var: Var, argument: &Argument, element: Option<u32>) {
        let Some((offsets, first)) = argument.offset else { return self.member_as(var, argument) };
        self.push("(");
        self.descriptor(var, "");
        self.out.extend([")((", space(self.program, var), " char*)"]);
        self.member_as(var, argument);
        if let Some(element) = element {
            self.display(format_args!("[{element}]"));
        }
        self.push(" + ");
        self.name(offsets);
        self.display(format_args!("[{}])", first.saturating_add(element.unwrap_or(0))));
    }

    /// The member that holds a variable's descriptors, as the variable's own type.
    fn member_as(&mut self, var: Var, argument: &Argument) {
        let is_alias = argument.member != var;
        if is_alias {
            let is_array = matches!(form(self.program, var), Form::Table | Form::Heap);
            self.push(if is_array { "((" } else { "(*(" });
            if argument.is_inline {
                self.pointee(var)
            } else {
                self.descriptor(var, space(self.program, argument.buffer))
            }
            self.push("*)&");
        }
        self.name(argument.buffer);
        self.push(".");
        self.name(argument.member);
        self.push(if is_alias { ")" } else { "" });
    }
}
