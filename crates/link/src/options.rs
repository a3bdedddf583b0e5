//! What kind of module to make, and for which devices.

use spirv_kit_ir::grammar::TargetEnv;

/// What kind of module to make.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub struct Options {
    /// Exported symbols stay exported.
    pub create_library: bool,
    /// An import that nothing exports stays an import.
    pub allow_partial_linkage: bool,
    /// A function's pointer parameters may point to other types than its import says. Calls then cast.
    pub allow_pointer_mismatch: bool,
    /// The inputs may have different versions, and the result has the highest. What that version no longer allows
    /// is rewritten.
    pub use_highest_version: bool,
    /// Checks that each id of the result has exactly one definition.
    pub verify_ids: bool,
    /// Leaves out what no entry point reaches. A library also keeps the exports of its first input.
    pub only_needed: bool,
    /// The first input is a base module, and the others are variants of it for some devices.
    pub function_variants: bool,
    /// If all inputs are valid for this environment, the result must be too.
    pub target_env: TargetEnv,
    /// Does not check that valid inputs gave a valid result.
    pub skip_validation: bool,
}

/// The devices that a module is for (SPV_INTEL_function_variants). Every part that is given must hold.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub struct Variant {
    /// The device is one of these.
    pub targets: Vec<Target>,
    /// For some category and family, all of these that have it hold.
    pub architectures: Vec<Architecture>,
    /// The device has all the capabilities that the module declares.
    pub needs_capabilities: bool,
}

/// The operands of `OpSpecConstantTargetINTEL`.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash)]
pub struct Target {
    /// The instruction set.
    pub target: u32,
    /// The features that it must have.
    pub features: Vec<u32>,
}

/// The operands of `OpSpecConstantArchitectureINTEL`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Architecture {
    /// The kind of device.
    pub category: u32,
    /// Its family.
    pub family: u32,
    /// The opcode that compares the device's architecture with this one.
    pub op: u32,
    /// The architecture.
    pub architecture: u32,
}
