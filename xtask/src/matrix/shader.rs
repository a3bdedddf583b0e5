//! A small shader around one instruction. Its operands come from an input and its result goes to an output, so that no
//! compiler can fold it away.

use std::fmt;

use spirv_kit::grammar::{
    AddressingModel, BuiltIn, Capability, Decoration, ExecutionMode, ExecutionModel, Extension, MemoryModel, Op,
    StorageClass, Version,
};
use spirv_kit::ir::{Builder, Id, InstBuilder, Packing, Type};
use spirv_kit::{Module, TargetEnv, val};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Scalar {
    Bool,
    Int(u32),
    Uint(u32),
    Float(u32),
}

/// A scalar, vector or matrix type.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct Shape {
    pub(super) scalar: Scalar,
    pub(super) rows: u32,
    pub(super) columns: u32,
}

impl Scalar {
    pub(super) const fn times(self, rows: u32) -> Shape {
        Shape { scalar: self, rows, columns: 1 }
    }
}

impl fmt::Display for Shape {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.scalar {
            Scalar::Bool => write!(formatter, "bool"),
            Scalar::Int(width) => write!(formatter, "i{width}"),
            Scalar::Uint(width) => write!(formatter, "u{width}"),
            Scalar::Float(width) => write!(formatter, "f{width}"),
        }?;
        [self.rows, self.columns].iter().filter(|&&count| count > 1).try_for_each(|count| write!(formatter, "x{count}"))
    }
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Stage {
    Fragment,
    Compute,
}

/// A valid module with one instruction under test.
pub(super) struct Case {
    /// The instruction and its types.
    pub(super) name: String,
    pub(super) stage: Stage,
    pub(super) module: Module,
}

/// Declared whether or not they are used: a translation goes by the instructions, and the validator needs these.
const CAPABILITIES: &[Capability] = &[
    Capability::Shader,
    Capability::DerivativeControl,
    Capability::ImageQuery,
    Capability::Sampled1D,
    Capability::Image1D,
    Capability::SampledBuffer,
    Capability::ImageBuffer,
    Capability::SampledCubeArray,
    Capability::ImageCubeArray,
    Capability::ImageGatherExtended,
    Capability::GroupNonUniformVote,
    Capability::GroupNonUniformArithmetic,
    Capability::GroupNonUniformBallot,
    Capability::GroupNonUniformShuffle,
    Capability::GroupNonUniformShuffleRelative,
    Capability::GroupNonUniformQuad,
    Capability::DotProduct,
    Capability::DotProductInputAll,
];

pub(super) struct Shader {
    pub(super) builder: Builder,
    stage: Stage,
    main: Id,
    /// A float that no compiler knows.
    seed: Id,
    values_made: u8,
}

impl Shader {
    pub(super) fn new(stage: Stage) -> Self {
        let mut builder = Builder::new(Version::V1_3);
        CAPABILITIES.iter().for_each(|&capability| builder.add_capability(capability));
        builder.add_extension(Extension::from_name(b"SPV_KHR_integer_dot_product").expect("the grammar has it"));
        builder.memory_model(AddressingModel::Logical, MemoryModel::GLSL450);
        let float = builder.type_for::<f32>();
        let void = builder.void_type();
        let (main, _) = builder.begin_function(void, &[]);
        let seed = if stage == Stage::Fragment {
            let input = builder.variable(StorageClass::Input, float, None);
            builder.decorate(input, Decoration::Location, 0);
            builder.load(float, input)
        } else {
            let uint = builder.type_for::<u32>();
            let input = builder.variable(StorageClass::Input, uint, None);
            builder.decorate(input, Decoration::BuiltIn, BuiltIn::LocalInvocationIndex);
            let index = builder.load(uint, input);
            builder.convert_u_to_f(float, index)
        };
        Self { builder, stage, main, seed, values_made: 0 }
    }

    pub(super) fn ty(&mut self, shape: Shape) -> Id {
        let capability = match shape.scalar {
            Scalar::Int(8) | Scalar::Uint(8) => Capability::Int8,
            Scalar::Int(16) | Scalar::Uint(16) => Capability::Int16,
            Scalar::Int(64) | Scalar::Uint(64) => Capability::Int64,
            Scalar::Float(16) => Capability::Float16,
            Scalar::Float(64) => Capability::Float64,
            _ => Capability::Shader,
        };
        self.builder.add_capability(capability);
        let scalar = match shape.scalar {
            Scalar::Bool => self.builder.bool_type(),
            Scalar::Int(width) => self.builder.int_type(width, true),
            Scalar::Uint(width) => self.builder.int_type(width, false),
            Scalar::Float(width) => self.builder.float_type(width),
        };
        let column = self.builder.vector_type(scalar, shape.rows);
        if shape.columns == 1 { column } else { self.builder.matrix_type(column, shape.columns) }
    }

    /// A new value, each of whose components differs from all others.
    pub(super) fn value(&mut self, shape: Shape) -> Id {
        let ty = self.ty(shape);
        let (part, count) = match shape {
            Shape { rows: 1, columns: 1, scalar } => return self.scalar(scalar, ty),
            Shape { columns: 1, .. } => (shape.scalar.times(1), shape.rows),
            _ => (shape.scalar.times(shape.rows), shape.columns),
        };
        let parts = Vec::from_iter((0..count).map(|_| self.value(part)));
        self.builder.composite_construct(ty, &parts)
    }

    fn scalar(&mut self, scalar: Scalar, ty: Id) -> Id {
        self.values_made += 1;
        let builder = &mut self.builder;
        let float = builder.type_for::<f32>();
        let offset = builder.constant_of(f32::from(self.values_made));
        let sum = builder.f_add(float, self.seed, offset);
        match scalar {
            Scalar::Bool => builder.f_ord_less_than(ty, self.seed, offset),
            Scalar::Int(_) => builder.convert_f_to_s(ty, sum),
            Scalar::Uint(_) => builder.convert_f_to_u(ty, sum),
            Scalar::Float(32) => sum,
            Scalar::Float(_) => builder.f_convert(ty, sum),
        }
    }

    /// A pointer to this invocation's element of a new storage buffer.
    pub(super) fn own_element(&mut self, ty: Id, binding: u32) -> Id {
        let builder = &mut self.builder;
        let array = builder.laid_out_array_type(ty, None, Packing::Base);
        let block = builder.block_type(&[("values", array)], Packing::Base);
        let buffer = builder.descriptor(StorageClass::StorageBuffer, block, 0, binding);
        let pointer = builder.pointer_type(StorageClass::StorageBuffer, ty);
        let uint = builder.type_for::<u32>();
        let indexes = [builder.constant_of(0), builder.convert_f_to_u(uint, self.seed)];
        builder.access_chain(pointer, buffer, &indexes)
    }

    /// The sum of all the scalars in a value, as a float.
    fn summed(&mut self, value: Id) -> Id {
        let builder = &mut self.builder;
        let float = builder.type_for::<f32>();
        let ty = builder.type_of(value);
        match builder.ty(ty) {
            Type::Float { width: 32, .. } => return value,
            Type::Float { .. } => return builder.f_convert(float, value),
            Type::Int { signed: true, .. } => return builder.convert_s_to_f(float, value),
            Type::Int { signed: false, .. } => return builder.convert_u_to_f(float, value),
            Type::Bool => {
                let [one, zero] = [1.0_f32, 0.0].map(|number| builder.constant_of(number));
                return builder.select(float, value, one, zero);
            }
            _ => {}
        }
        let mut sum = self.seed;
        for index in 0..self.builder.element_count(ty).unwrap_or(0) {
            let part_type = self.builder.element_type(ty, index).unwrap_or_default();
            let part = self.builder.composite_extract(part_type, value, &[index]);
            let part = self.summed(part);
            sum = self.builder.f_add(float, sum, part);
        }
        sum
    }

    /// Adds the instruction under test, and ends the shader. `None` if the module is not valid.
    pub(super) fn finish(mut self, name: String, op: Op, result_type: Option<Id>, operands: &[u32]) -> Option<Case> {
        let total = match result_type {
            Some(ty) => {
                let result = self.builder.value(op, ty, operands);
                self.summed(result)
            }
            None => {
                self.builder.emit(op, operands);
                self.seed
            }
        };
        let (model, mode, parameters): (_, _, &[u32]) = if self.stage == Stage::Fragment {
            let vec4 = self.builder.type_for::<[f32; 4]>();
            let output = self.builder.variable(StorageClass::Output, vec4, None);
            self.builder.decorate(output, Decoration::Location, 0);
            let color = self.builder.composite_construct(vec4, &[total; 4]);
            self.builder.store(output, color);
            (ExecutionModel::Fragment, ExecutionMode::OriginUpperLeft, &[])
        } else {
            let float = self.builder.type_for::<f32>();
            let output = self.own_element(float, 0);
            self.builder.store(output, total);
            (ExecutionModel::GLCompute, ExecutionMode::LocalSize, &[4, 1, 1])
        };
        self.builder.return_void();
        let interface = self.builder.required_interface(self.main);
        self.builder.entry_point(model, self.main, "main", &interface);
        self.builder.execution_mode(self.main, mode, parameters);

        let module = self.builder.finish().ok()?;
        let mut rules = val::Options::from(TargetEnv::Vulkan1_1);
        rules.allow_vulkan_32_bit_bitwise = true;
        val::validate(&module, &rules).ok()?;
        Some(Case { name, stage: self.stage, module })
    }
}
