//! The values of the options by which a host places resources and names attributes.

use spirv_kit_grammar::ExecutionModel;

use super::HlslRegisterClass;
use crate::error::Result;
use crate::options::values::{FromOperands, Operands, OptionValue};

/// A register, of whichever class the resource needs.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct HlslRegister {
    /// Its number.
    pub register: u32,
    /// Its space, which is dropped below model 5.1.
    pub space: u32,
}

impl FromOperands for HlslRegister {
    fn from_operands(operands: &mut Operands<'_>) -> Result<Self> {
        Ok(Self { register: operands.read()?, space: operands.read()? })
    }
}

/// The place of a resource in the module.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct HlslDescriptor {
    /// The descriptor set.
    pub set: u32,
    /// The binding.
    pub binding: u32,
}

impl HlslDescriptor {
    /// Stands for the push constants, which have neither a set nor a binding.
    pub const PUSH_CONSTANTS: Self = Self { set: u32::MAX, binding: 0 };
}

impl FromOperands for HlslDescriptor {
    fn from_operands(operands: &mut Operands<'_>) -> Result<Self> {
        Ok(Self { set: operands.read()?, binding: operands.read()? })
    }
}

/// The registers for a descriptor. Each is used only if the resource needs one of its class.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct HlslBinding {
    /// The stage for which this holds; `None` is any.
    pub stage: Option<ExecutionModel>,
    /// The resource.
    pub descriptor: HlslDescriptor,
    /// The `b` register.
    pub constant_buffer: HlslRegister,
    /// The `t` register.
    pub shader_resource: HlslRegister,
    /// The `u` register.
    pub unordered_access: HlslRegister,
    /// The `s` register.
    pub sampler: HlslRegister,
}

impl HlslBinding {
    /// For any stage, with one number and space for all classes.
    pub const fn new(descriptor: HlslDescriptor, register: HlslRegister) -> Self {
        Self {
            stage: None,
            descriptor,
            constant_buffer: register,
            shader_resource: register,
            unordered_access: register,
            sampler: register,
        }
    }

    pub(super) fn register(&self, class: HlslRegisterClass) -> HlslRegister {
        match class {
            HlslRegisterClass::ConstantBuffer => self.constant_buffer,
            HlslRegisterClass::ShaderResource => self.shader_resource,
            HlslRegisterClass::UnorderedAccess => self.unordered_access,
            HlslRegisterClass::Sampler => self.sampler,
        }
    }
}

impl FromOperands for HlslBinding {
    fn from_operands(operands: &mut Operands<'_>) -> Result<Self> {
        Ok(Self::new(operands.read()?, operands.read()?))
    }
}

bitflags::bitflags! {
    /// Kinds of resource whose registers the HLSL compiler chooses. The bits are those of `spvc_hlsl_binding_flags`.
    #[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
    pub struct HlslAutoBindings: u32 {
        /// Push constants, and the root constants that are made of them.
        const PUSH_CONSTANTS = 1;
        /// The other `b` registers.
        const CONSTANT_BUFFERS = 1 << 1;
        /// The `t` registers.
        const SHADER_RESOURCES = 1 << 2;
        /// The `u` registers.
        const UNORDERED_ACCESS = 1 << 3;
        /// The `s` registers.
        const SAMPLERS = 1 << 4;
    }
}

/// Each use of the flag adds a kind.
impl OptionValue for HlslAutoBindings {
    fn update(&mut self, operands: &mut Operands<'_>) -> Result<()> {
        *self |= operands.choice(&[
            ("push", Self::PUSH_CONSTANTS),
            ("cbv", Self::CONSTANT_BUFFERS),
            ("srv", Self::SHADER_RESOURCES),
            ("uav", Self::UNORDERED_ACCESS),
            ("sampler", Self::SAMPLERS),
            ("all", Self::all()),
        ])?;
        Ok(())
    }
}

/// A range of the push constants that becomes a constant buffer of its own.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct HlslRootConstants {
    /// The offset of its first byte, which is a multiple of 4.
    pub start: u32,
    /// The offset after its last byte, which is a multiple of 4.
    pub end: u32,
    /// Its `b` register.
    pub register: HlslRegister,
}

impl FromOperands for HlslRootConstants {
    fn from_operands(operands: &mut Operands<'_>) -> Result<Self> {
        Ok(Self { start: operands.read()?, end: operands.read()?, register: operands.read()? })
    }
}

/// The semantic of the vertex attribute at a location.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct HlslVertexSemantic {
    /// The location.
    pub location: u32,
    /// The semantic, such as `NORMAL` or `COLOR1`.
    pub semantic: String,
}

impl FromOperands for HlslVertexSemantic {
    fn from_operands(operands: &mut Operands<'_>) -> Result<Self> {
        Ok(Self { location: operands.read()?, semantic: operands.read()? })
    }
}

/// The semantic of the vertex attribute that has a name.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct HlslNamedVertexSemantic {
    /// The variable's name in the module.
    pub name: String,
    /// The semantic.
    pub semantic: String,
}

impl FromOperands for HlslNamedVertexSemantic {
    fn from_operands(operands: &mut Operands<'_>) -> Result<Self> {
        Ok(Self { name: operands.read()?, semantic: operands.read()? })
    }
}

impl HlslRegister {
    /// A library's registers are not the compiler's to choose, so these two get a space that no descriptor set has.
    pub(super) const SHADER_RECORD: Self = Self { register: 0, space: 1000 };
    pub(super) const RAY_PUSH_CONSTANTS: Self = Self { register: 1, space: 1000 };
}
