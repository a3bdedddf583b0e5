//! What happens to a module before it is reflected on and emitted.

use std::fmt;
use std::str::FromStr;

use spirv_kit_grammar::{TargetEnv, UnknownTargetEnv};

/// The options of the driver. Those of a language are in its [`Target`](crate::Target).
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub struct Options {
    /// The environment that the module is for. By default any Vulkan version will do.
    pub source_env: Option<Environment>,
    /// The environment to transform it for. By default it is the source's.
    pub target_env: Option<Environment>,
    /// Whether the module is validated, and again after a transform. On by default.
    pub validate: bool,
    /// The validator's limits and relaxations. The environment in them is not used.
    pub validator: spirv_kit_val::Options,
    /// How far the module is optimized.
    pub optimization: Optimization,
    /// Clamps every index into an array, a matrix or a vector.
    pub robust_buffer_access: bool,
}

impl Default for Options {
    fn default() -> Self {
        Self {
            source_env: None,
            target_env: None,
            validate: true,
            validator: Default::default(),
            optimization: Optimization::default(),
            robust_buffer_access: false,
        }
    }
}

impl Options {
    /// Takes the module as it is, as SPIRV-Cross does: it is neither validated nor cleaned up.
    pub fn like_spirv_cross() -> Self {
        Self { validate: false, optimization: Optimization::None, ..Self::default() }
    }

    /// The rules by which a module is validated for an environment.
    ///
    /// Without a [`source_env`](Self::source_env) they allow what some Vulkan device takes, such as the scalar block
    /// layout. A module cannot say that its host has turned such a feature on.
    pub fn rules_for(&self, env: TargetEnv) -> spirv_kit_val::Options {
        let mut rules = self.validator.clone();
        rules.target_env = env;
        if self.source_env.is_none() {
            rules.scalar_block_layout = true;
            rules.workgroup_scalar_block_layout = true;
            rules.uniform_buffer_standard_layout = true;
            rules.allow_local_size_id = true;
            rules.allow_offset_texture_operand = true;
            rules.allow_vulkan_32_bit_bitwise = true;
        }
        rules
    }
}

/// How far a module is optimized. Resources, inputs, outputs and specialization constants always stay.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Optimization {
    /// Not at all.
    None,
    /// Branches that are never taken and values that nothing uses go. Functions, names and ids stay.
    #[default]
    Light,
    /// The pipeline of `spirv-opt -O`.
    Performance,
    /// The pipeline of `spirv-opt -Os`.
    Size,
}

/// Where a module is meant to run.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Environment {
    /// An environment that the validator knows.
    Known(TargetEnv),
    /// WebGPU's former SPIR-V environment, `webgpu0`. It is validated by the rules of Vulkan 1.1.
    WebGpu,
}

impl Environment {
    /// Every environment.
    pub fn all() -> impl Iterator<Item = Self> {
        TargetEnv::ALL.iter().copied().map(Self::Known).chain([Self::WebGpu])
    }

    /// Its name on a command line.
    pub fn name(self) -> &'static str {
        match self {
            Self::Known(env) => env.name(),
            Self::WebGpu => "webgpu0",
        }
    }

    /// The environment by whose rules it is validated.
    pub fn rules(self) -> TargetEnv {
        match self {
            Self::Known(env) => env,
            Self::WebGpu => TargetEnv::Vulkan1_1,
        }
    }
}

impl From<TargetEnv> for Environment {
    fn from(env: TargetEnv) -> Self {
        Self::Known(env)
    }
}

impl fmt::Display for Environment {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.pad(self.name())
    }
}

impl FromStr for Environment {
    type Err = UnknownTargetEnv;

    fn from_str(name: &str) -> Result<Self, Self::Err> {
        if name == Self::WebGpu.name() { Ok(Self::WebGpu) } else { name.parse().map(Self::Known) }
    }
}
