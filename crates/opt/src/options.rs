//! Settings that hold for every pass of a pipeline.

/// Settings that hold for every pass of a [`Pipeline`](crate::Pipeline).
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub struct Options {
    /// Variables with a descriptor set or a binding stay, used or not.
    pub preserve_bindings: bool,
    /// Variables in the interface of an entry point stay, used or not.
    pub preserve_interface: bool,
    /// Constants with a `SpecId` stay, used or not.
    pub preserve_spec_constants: bool,
    /// Float arithmetic may be regrouped, and may ignore NaN, infinities and the sign of zero, except where the
    /// module asks for `NoContraction`.
    pub fast_math: bool,
    /// The greatest id bound of the result. Ids are compacted if that is what it takes.
    pub max_id_bound: u32,
}

impl Default for Options {
    fn default() -> Self {
        Self {
            preserve_bindings: false,
            preserve_interface: false,
            preserve_spec_constants: false,
            fast_math: false,
            max_id_bound: 0x3F_FFFF,
        }
    }
}
