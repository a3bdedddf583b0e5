//! Reads and writes storage buffers and expanded constant buffers by address.

use spirv_kit_grammar::{Effects, StorageClass};

use super::ShaderModel;
use super::dialect::Hlsl;
use super::{HlslRegisterClass, types};
use crate::ErrorKind;
use crate::error::Result;
use crate::transform::interface;
use crate::tree::{Address, Args, Base, BinaryOp, Expr, Kind, Node, Number, Program, Stmt, Ty, Type, UnaryOp, Var};

/// The accesses that one load or store becomes.
struct Access<'a, 'm> {
    program: &'a mut Program<'m>,
    hlsl: &'a Hlsl<'a>,
    /// A byte-address buffer, or an array of registers.
    memory: Expr,
    has_registers: bool,
    effects: Effects,
}

pub(super) fn lower_accesses(program: &mut Program<'_>, hlsl: &Hlsl<'_>) -> Result<()> {
    let is_buffer = |program: &Program<'_>, var: Var| hlsl.is_addressed(program, var);
    if hlsl.expanded.is_empty() && !program.globals.iter().any(|&var| is_buffer(program, var)) {
        return Ok(());
    }
    copy_long_arrays_in_place(program)?;
    let is_load = |_: &Program<'_>, node: &Node| matches!(node.kind, Kind::Load);
    program.rewrite_where(is_load, |program, expr| {
        let place = program.arg(expr, 0);
        let var = program.root(place);
        let Some(var) = var.filter(|&var| is_buffer(program, var) || hlsl.expanded.contains_key(&var)) else {
            return Ok(expr);
        };
        let (buffer, address) = locate(program, hlsl, place)?;
        let memory = match hlsl.expanded.get(&var) {
            None => buffer,
            Some(None) => program.part(buffer, 0),
            Some(&Some(registers)) => program.place(registers),
        };
        let effects = program[expr].effects | Effects::READS;
        Access { program, hlsl, memory, has_registers: hlsl.expanded.contains_key(&var), effects }.read(&address)
    })?;
    let is_in_buffer = |program: &Program<'_>, place| program.root(place).is_some_and(|var| is_buffer(program, var));
    program.rewrite_stores(is_in_buffer, |program, place, value| {
        let (memory, address) = locate(program, hlsl, place)?;
        let is_writable =
            |var| hlsl.resources.get(&var).is_some_and(|it| it.class == HlslRegisterClass::UnorderedAccess);
        if !program.root(memory).is_some_and(is_writable) {
            return Err(program.error(ErrorKind::Invalid, "the buffer is written although it is `NonWritable`"));
        }
        program.anchor(value);
        Access { program, hlsl, memory, has_registers: false, effects: Effects::WRITES }.write(&address, value)
    })
}

/// Copies part by part what is loaded only to be stored at once. FXC has no room for a long array in between.
fn copy_long_arrays_in_place(program: &mut Program<'_>) -> Result<()> {
    let copies_aggregate = |program: &Program<'_>, stmt: &Stmt| {
        let Stmt::Store { value, .. } = *stmt else { return false };
        let is_in_buffer = |var: Var| program[var].class() == Some(StorageClass::StorageBuffer);
        matches!(program[value].kind, Kind::Load)
            && program.is_aggregate(program[value].ty)
            && program.root(value).is_some_and(is_in_buffer)
    };
    if !program.has_statement(|stmt| copies_aggregate(program, stmt)) {
        return Ok(());
    }
    let mut uses = vec![0_u32; program.expr_count()];
    (0..program.expr_count()).flat_map(|index| program.args(Expr::new(index))).for_each(|arg| uses[arg.index()] += 1);
    program
        .walk(|stmt| stmt.exprs().filter(|_| !matches!(stmt, Stmt::Value(_))).for_each(|expr| uses[expr.index()] += 1));
    program.rewrite_statements(|program, stmt| {
        if let Stmt::Store { place, value } = stmt
            && copies_aggregate(program, &stmt)
            && uses[value.index()] == 1
            && holds_long_array(program, program[value].ty)?
            && let Some(position) = load_just_before(program, value)
        {
            program.emitted.remove(position);
            // Two places of one type are the same or apart, so the order of the parts does not matter.
            return copy_parts(program, place, program.arg(value, 0));
        }
        program.emit(stmt);
        Ok(())
    })
}

/// Where a load was emitted, if only the target's place has been computed since.
fn load_just_before(program: &Program<'_>, load: Expr) -> Option<usize> {
    let mut values = program.emitted.iter().enumerate().rev().map_while(|(position, stmt)| match *stmt {
        Stmt::Value(expr) if !program[expr].effects.writes() => Some((position, expr)),
        _ => None,
    });
    values.find(|&(_, expr)| expr == load).map(|(position, _)| position)
}

fn holds_long_array(program: &mut Program<'_>, ty: Ty) -> Result<bool> {
    let mut pending = vec![ty];
    while let Some(ty) = pending.pop() {
        program.spend(1)?;
        if program.is_copied_by_loop(ty) {
            return Ok(true);
        }
        match program[ty] {
            Type::Array { element, .. } => pending.push(element),
            _ => pending.extend(program.members(ty).iter().map(|member| member.ty)),
        }
    }
    Ok(false)
}

fn copy_parts(program: &mut Program<'_>, target: Expr, source: Expr) -> Result<()> {
    if !program.is_aggregate(program[source].ty) {
        let value = program.load(source);
        program.store(target, value);
        return Ok(());
    }
    program.for_each_part(program[source].ty, |program, index| {
        let target = program.element(target, index);
        let source = program.element(source, index);
        copy_parts(program, target, source)
    })
}

/// The buffer that a place is in, and where.
pub(super) fn locate(program: &mut Program<'_>, hlsl: &Hlsl<'_>, place: Expr) -> Result<(Expr, Address)> {
    let mut block = None;
    let mut part = place;
    while program.is_place(part) {
        block = program.as_struct(program[part].ty).map(|_| part).or(block);
        part = program.arg(part, 0);
    }
    let (block, var) = block
        .zip(program.root(place))
        .ok_or_else(|| program.unsupported("an array of buffers cannot be read or written as a whole"))?;
    let mut address = Address::of(program, place);
    let whole = program.place(*hlsl.aliases.get(&var).unwrap_or(&var));
    address.steps.retain(|step| step.1 != 0);
    Ok((interface::with_indices(program, whole, block), address))
}

/// An address in units of some bytes. What is left of its fixed part is dropped.
pub(super) fn distance(program: &mut Program<'_>, address: &Address, unit: u32) -> Expr {
    let mut terms = Args::new();
    for &(index, stride) in &address.steps {
        let index = program.convert(index, Number::UINT);
        let factor = program.uint(stride / unit);
        terms.push(if stride == unit { index } else { program.binary(BinaryOp::Mul, index, factor) });
    }
    if terms.is_empty() || address.offset >= unit {
        terms.push(program.uint(address.offset / unit));
    }
    terms.into_iter().reduce(|sum, term| program.binary(BinaryOp::Add, sum, term)).unwrap_or_default()
}

fn steps_by(address: &Address, unit: u32) -> bool {
    address.steps.iter().all(|step| step.1 % unit == 0)
}

fn method_name(names: [&'static str; 4], words: u8) -> &'static str {
    names[usize::from(words) - 1]
}

impl Access<'_, '_> {
    /// The type at an address, if one access can move it.
    fn whole(&self, address: &Address) -> Option<Number> {
        let number = self.program.as_number(address.ty)?;
        let is_together = !self.has_registers
            || steps_by(address, 16) && address.offset % 16 + u32::from(number.components) * 4 <= 16;
        let is_plain = number.bits == 32 || self.is_typed(number);
        (number.is_scalar() || !number.is_matrix() && !address.row_major && is_plain && is_together).then_some(number)
    }

    /// Whether a number is moved as its own type, and not as words.
    fn is_typed(&self, number: Number) -> bool {
        !self.has_registers && number.bits == 16 && self.hlsl.target.native_16_bits
    }

    fn with_constant(&mut self, op: BinaryOp, value: Expr, constant: u32) -> Expr {
        let constant = self.program.uint(constant);
        self.program.binary(op, value, constant)
    }

    fn cast(&mut self, value: Expr, to: Number) -> Expr {
        // Direct3D 9's registers hold each number as a float.
        let is_float =
            self.has_registers && self.hlsl.target.is_legacy() && self.program.number_of(value).bits == to.bits;
        if is_float { self.program.convert(value, to) } else { self.program.bit_cast(value, to) }
    }

    fn read(&mut self, address: &Address) -> Result<Expr> {
        if self.program.is_copied_by_loop(address.ty) {
            let copy = self.program.temporary(address.ty);
            self.for_each_element(address, |access, element, index| {
                let value = access.read(element)?;
                let target = access.program.element(copy, index);
                access.program.store(target, value);
                Ok(())
            })?;
            return Ok(self.program.load(copy));
        }
        let Some(number) = self.whole(address) else {
            let mut parts = Args::new();
            for index in 0..self.part_count(address.ty)? {
                let part = address.part(self.program, index);
                parts.push(self.read(&part)?);
            }
            return Ok(self.program.construct(address.ty, &parts));
        };
        if self.is_typed(number) {
            let name = format!("Load<{}>", types::number_name(&self.hlsl.target, number));
            let args = [self.memory, distance(self.program, address, 1)];
            return Ok(self.program.method(&name, address.ty, &args, self.effects));
        }
        if number.bits != 32 && self.has_registers {
            self.hlsl.target.need(self.program, ShaderModel::V4_0, "constants of this width")?;
        }
        let mut bits = self.read_words(address, (number.bits / 32 * number.components).max(1));
        if number.bits < 32 {
            let shift = self.bit_in_word(address);
            bits = self.shifted(BinaryOp::ShiftRight, bits, shift);
            bits = self.program.convert(bits, number.with_base(Base::Uint));
        }
        Ok(self.cast(bits, number))
    }

    /// Emits a loop, with what `visit` emits for an element's address and index.
    fn for_each_element(
        &mut self,
        array: &Address,
        mut visit: impl FnMut(&mut Access<'_, '_>, &Address, Expr) -> Result<()>,
    ) -> Result<()> {
        let Self { hlsl, memory, has_registers, effects, .. } = *self;
        self.program.for_each_part(array.ty, |program, index| {
            let mut element = array.part(program, 0);
            element.steps.push((index, array.stride(program)));
            visit(&mut Access { program, hlsl, memory, has_registers, effects }, &element, index)
        })
    }

    fn part_count(&self, ty: Ty) -> Result<u32> {
        match self.program[ty] {
            Type::Pointer(_) => Err(self.program.unsupported("HLSL has no pointers")),
            _ => self.program.parts_to_spell(ty),
        }
    }

    fn shifted(&mut self, op: BinaryOp, value: Expr, bits: Expr) -> Expr {
        if self.program.as_literal(bits) == Some(0) { value } else { self.program.binary(op, value, bits) }
    }

    /// How many bits of its word lie below an address.
    fn bit_in_word(&mut self, address: &Address) -> Expr {
        if steps_by(address, 4) {
            return self.program.uint(address.offset % 4 * 8);
        }
        let bytes = distance(self.program, address, 1);
        let byte = self.with_constant(BinaryOp::Rem, bytes, 4);
        self.with_constant(BinaryOp::Mul, byte, 8)
    }

    /// The address of the word that holds an address.
    fn word_address(&mut self, address: &Address) -> Expr {
        if steps_by(address, 4) {
            return distance(self.program, &Address { offset: address.offset & !3, ..address.clone() }, 1);
        }
        let bytes = distance(self.program, address, 1);
        self.with_constant(BinaryOp::BitAnd, bytes, !3)
    }

    fn read_words(&mut self, address: &Address, count: u8) -> Expr {
        if !self.has_registers {
            let ty = self.program.intern(Number::UINT.with_components(count));
            let at = self.word_address(address);
            let name = method_name(["Load", "Load2", "Load3", "Load4"], count);
            return self.program.method(name, ty, &[self.memory, at], self.effects);
        }
        let first = (address.offset % 16 / 4) as u8;
        if steps_by(address, 16) && first + count <= 4 {
            let index = distance(self.program, address, 16);
            let register = self.program.element(self.memory, index);
            let words = self.program.swizzle(register, first..first + count);
            return self.program.load(words);
        }
        let mut words = Args::new();
        for word in 0..count {
            let address = Address { offset: address.offset.wrapping_add(4 * u32::from(word)), ..address.clone() };
            let unit = if steps_by(&address, 4) { 4 } else { 1 };
            let at = distance(self.program, &address, unit);
            let at = if unit == 4 { at } else { self.with_constant(BinaryOp::Div, at, 4) };
            let [index, component] = [BinaryOp::Div, BinaryOp::Rem].map(|op| self.with_constant(op, at, 4));
            let register = self.program.element(self.memory, index);
            let word = self.program.element(register, component);
            words.push(self.program.load(word));
        }
        self.program.vector(self.program.number_of(words[0]).with_components(count), &words)
    }

    fn call(&mut self, name: &str, at: Expr, value: Expr) {
        let call = self.program.method(name, Ty::default(), &[self.memory, at, value], self.effects);
        self.program.anchor(call);
    }

    fn write(&mut self, address: &Address, value: Expr) -> Result<()> {
        if self.program.is_copied_by_loop(address.ty) {
            return self.for_each_element(address, |access, element, index| {
                let part = access.program.element(value, index);
                access.write(element, part)
            });
        }
        let Some(number) = self.whole(address) else {
            for index in 0..self.part_count(address.ty)? {
                let address = address.part(self.program, index);
                let part = self.program.part(value, index);
                self.write(&address, part)?;
            }
            return Ok(());
        };
        if self.is_typed(number) {
            let at = distance(self.program, address, 1);
            self.call(&format!("Store<{}>", types::number_name(&self.hlsl.target, number)), at, value);
            return Ok(());
        }
        let at = self.word_address(address);
        if number.bits >= 32 {
            let count = number.bits / 32 * number.components;
            let words = self.cast(value, Number::UINT.with_components(count));
            self.call(method_name(["Store", "Store2", "Store3", "Store4"], count), at, words);
            return Ok(());
        }
        // Another invocation may own the rest of the word.
        self.hlsl.target.need(self.program, ShaderModel::V5_0, "stores of less than 32 bits")?;
        let bits = self.cast(value, number.with_base(Base::Uint));
        let shift = self.bit_in_word(address);
        let bits = self.program.convert(bits, Number::UINT);
        let mask = self.program.uint((1 << number.bits) - 1);
        let [bits, mask] = [bits, mask].map(|each| self.shifted(BinaryOp::ShiftLeft, each, shift));
        let others = self.program.unary(UnaryOp::Complement, mask);
        self.program.anchor(bits);
        self.call("InterlockedAnd", at, others);
        self.call("InterlockedOr", at, bits);
        Ok(())
    }
}
