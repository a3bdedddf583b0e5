//! Compiles an arithmetic expression in `x` to a compute shader that maps it over a buffer, and runs the shader.
//!
//! An expression has numbers, `x`, `+ - * /`, parentheses, `sqrt`, and `^` with a whole exponent.

use std::error::Error;

use spirv_kit::grammar::{
    AddressingModel, BuiltIn, Capability, Decoration, ExecutionMode, ExecutionModel, MemoryModel, StorageClass, Version,
};
use spirv_kit::interp::{self, Binding, Resource};
use spirv_kit::ir::{Builder, Id, InstBuilder, Packing};
use spirv_kit::{Module, TargetEnv, val};

type Result<T> = std::result::Result<T, Box<dyn Error>>;

const INPUTS: [f32; 4] = [1.0, 4.0, 9.0, 16.0];

/// Parses by recursive descent, and emits the code of each operation as soon as it has read the operands.
struct Compiler<'a> {
    builder: &'a mut Builder,
    rest: &'a str,
    float: Id,
    x: Id,
}

impl Compiler<'_> {
    fn accept(&mut self, token: &str) -> bool {
        self.rest.trim_start().strip_prefix(token).map(|after| self.rest = after).is_some()
    }

    fn number<T: std::str::FromStr>(&mut self) -> Result<T> {
        let text = self.rest.trim_start();
        self.rest = text.trim_start_matches(|next: char| next.is_ascii_digit() || next == '.');
        text[..text.len() - self.rest.len()].parse().map_err(|_| format!("a number should start {text:?}").into())
    }

    fn sum(&mut self) -> Result<Id> {
        let mut left = self.product()?;
        while let Some(sign) = ["+", "-"].into_iter().find(|sign| self.accept(sign)) {
            let right = self.product()?;
            left = match sign {
                "+" => self.builder.f_add(self.float, left, right),
                _ => self.builder.f_sub(self.float, left, right),
            };
        }
        Ok(left)
    }

    fn product(&mut self) -> Result<Id> {
        let mut left = self.factor()?;
        while let Some(sign) = ["*", "/"].into_iter().find(|sign| self.accept(sign)) {
            let right = self.factor()?;
            left = match sign {
                "*" => self.builder.f_mul(self.float, left, right),
                _ => self.builder.f_div(self.float, left, right),
            };
        }
        Ok(left)
    }

    fn factor(&mut self) -> Result<Id> {
        if self.accept("-") {
            let operand = self.factor()?;
            return Ok(self.builder.f_negate(self.float, operand));
        }
        let base = self.primary()?;
        if self.accept("^") { self.number().map(|exponent| self.power(base, exponent)) } else { Ok(base) }
    }

    fn primary(&mut self) -> Result<Id> {
        if self.accept("x") {
            Ok(self.x)
        } else if self.accept("sqrt") {
            let operand = self.primary()?;
            Ok(self.builder.glsl().sqrt(self.float, operand))
        } else if self.accept("(") {
            let inner = self.sum()?;
            if self.accept(")") { Ok(inner) } else { Err(format!("a `)` should start {:?}", self.rest).into()) }
        } else {
            self.number::<f32>().map(|number| self.builder.constant_of(number))
        }
    }

    /// Multiplies in a loop, since `Pow` is undefined for a negative base.
    fn power(&mut self, base: Id, exponent: u32) -> Id {
        let builder = &mut *self.builder;
        let [zero, one, exponent] = [0, 1, exponent].map(|number| builder.constant_of(number));
        let empty_product = builder.constant_of(1.0_f32);
        let uint = builder.type_for::<u32>();
        let boolean = builder.bool_type();

        let [count, product] = builder.begin_loop(&[zero, empty_product])[..] else { unreachable!() };
        let goes_on = builder.u_less_than(boolean, count, exponent);
        builder.loop_while(goes_on, &[product]);
        let next = [builder.i_add(uint, count, one), builder.f_mul(self.float, product, base)];
        builder.end_loop(&next)[0]
    }
}

fn compile(expression: &str) -> Result<Module> {
    let mut builder = Builder::new(Version::V1_3);
    builder.add_capability(Capability::Shader);
    builder.memory_model(AddressingModel::Logical, MemoryModel::GLSL450);
    let float = builder.type_for::<f32>();
    let floats = builder.laid_out_array_type(float, None, Packing::Base);
    let block = builder.block_type(&[("values", floats)], Packing::Base);
    let buffer = builder.descriptor(StorageClass::StorageBuffer, block, 0, 0);
    let uint = builder.type_for::<u32>();
    let invocation = builder.variable(StorageClass::Input, uint, None);
    builder.decorate(invocation, Decoration::BuiltIn, BuiltIn::LocalInvocationIndex);

    let void = builder.void_type();
    let (main, _) = builder.begin_function(void, &[]);
    let indexes = [builder.constant_of(0_u32), builder.load(uint, invocation)];
    let float_pointer = builder.pointer_type(StorageClass::StorageBuffer, float);
    let element = builder.access_chain(float_pointer, buffer, &indexes);
    let x = builder.load(float, element);
    let mut compiler = Compiler { builder: &mut builder, rest: expression, float, x };
    let result = compiler.sum()?;
    if !compiler.rest.trim().is_empty() {
        return Err(format!("an operator should start {:?}", compiler.rest).into());
    }
    builder.store(element, result);
    builder.return_void();
    builder.entry_point(ExecutionModel::GLCompute, main, "main", &[invocation]);
    builder.execution_mode(main, ExecutionMode::LocalSize, [INPUTS.len() as u32, 1, 1]);
    Ok(builder.finish()?)
}

fn main() -> Result<()> {
    let expression = std::env::args().nth(1).unwrap_or_else(|| "(x - 5)^3 / 2 + sqrt(x)".into());
    let module = compile(&expression)?;
    val::validate(&module, TargetEnv::Vulkan1_1)?;

    let mut options = interp::Options::default();
    let buffer = Resource::Buffer(Binding { set: 0, binding: 0, element: 0 });
    options.buffers.insert(buffer, INPUTS.iter().flat_map(|input| input.to_le_bytes()).collect());
    for (x, (_, written)) in INPUTS.iter().zip(interp::run(&module, &options)?.writes()) {
        let result = f32::from_bits(written.component(0).ok_or("the result is undefined")? as u32);
        println!("{expression} at x = {x} is {result}");
    }
    Ok(())
}
