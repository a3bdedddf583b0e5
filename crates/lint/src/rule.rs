//! The rules, with their codes and explanations.

/// Declares each rule once. Its doc comment is its explanation, and the second string says how to mend a breach.
macro_rules! rules {
    ($($(#[doc = $doc:literal])+ $name:ident = $code:literal, $help:literal;)+) => {
        /// A kind of finding.
        #[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
        #[non_exhaustive]
        pub enum Rule {
            $($(#[doc = $doc])+ $name,)+
        }

        impl Rule {
            /// Every rule.
            pub const ALL: &[Self] = &[$(Self::$name),+];

            /// Its stable name, such as `unused-input`.
            pub fn code(self) -> &'static str {
                match self {
                    $(Self::$name => $code,)+
                }
            }

            /// What it finds, and why that matters.
            pub fn explanation(self) -> &'static str {
                match self {
                    $(Self::$name => concat!($($doc),+).trim_start(),)+
                }
            }

            /// What to do about a finding.
            pub fn help(self) -> &'static str {
                match self {
                    $(Self::$name => $help,)+
                }
            }
        }
    };
}

rules! {
    /// A derivative, or a sample with an implicit level of detail, runs in control flow that can differ between
    /// neighbouring fragments, or after some of them were discarded. Its result is then undefined.
    DivergentDerivative = "divergent-derivative",
        "move it before the branch, or sample with an explicit level of detail or gradient";
    /// A derivative runs in control flow that looks uniform only if values are followed through variables, calls and
    /// writable buffers, as in a loop whose counter is a variable. It is most likely sound, but SPIRV-Tools' linter
    /// warns of it. The first in each block is reported.
    UnprovenDerivative = "unproven-derivative",
        "lint the module after `spirv-opt -O`, or turn this off with `--allow unproven-derivative`";
    /// A barrier for a workgroup runs in control flow that can differ within the workgroup. If only some invocations
    /// reach it, the behaviour is undefined and the device may hang.
    DivergentBarrier = "divergent-barrier",
        "move the barrier out of the branch, and let every invocation reach it";
    /// An array of descriptors is indexed by a value that can differ between invocations, and the pointer or image that
    /// the access takes is not decorated `NonUniform`. Some devices then use one invocation's descriptor for all.
    MissingNonUniform = "missing-non-uniform",
        "use `nonuniformEXT` in GLSL, around the whole `sampler2D(...)` if there is one, or `NonUniformResourceIndex` in HLSL";
    /// A local, private or workgroup variable is read, but it has no initializer and nothing writes to any part of it.
    /// The value is undefined.
    NeverWritten = "never-written",
        "give the variable a value before it is read";
    /// No instruction uses an input, other than a built-in. It still takes up its location.
    UnusedInput = "unused-input",
        "remove it, here and from the stage or vertex layout that supplies it";
    /// No instruction uses a buffer, an image, a sampler, a uniform or a block of push constants.
    UnusedResource = "unused-resource",
        "remove it, unless it is declared to share a layout with other shaders";
}

impl Rule {
    /// The rule with this code.
    pub fn from_code(code: &str) -> Option<Self> {
        Self::ALL.iter().copied().find(|rule| rule.code() == code)
    }
}
