//! Target environments: a client API and the newest SPIR-V version that it takes.

use std::fmt;
use std::str::FromStr;

use spirv_kit_diagnostic::{Diagnose, Diagnostic};

use crate::Version;

/// The client API of a target environment.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[non_exhaustive]
pub enum Family {
    /// No client: only the rules of SPIR-V itself.
    Universal,
    /// Vulkan.
    Vulkan,
    /// OpenCL, in its full or embedded profile.
    OpenCl,
    /// OpenGL.
    OpenGl,
}

macro_rules! target_envs {
    ($($(#[$attr:meta])? $env:ident = $name:literal, $version:ident, $family:ident $api:expr, $about:literal;)*) => {
        /// An environment in which a module runs, as `--target-env` names it.
        #[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
        #[non_exhaustive]
        pub enum TargetEnv {
            $(#[doc = $about] $(#[$attr])? $env,)*
        }

        impl TargetEnv {
            /// Every environment.
            pub const ALL: &'static [Self] = &[$(Self::$env),*];

            /// Its name on a command line, such as `vulkan1.3`.
            pub const fn name(self) -> &'static str {
                match self { $(Self::$env => $name,)* }
            }

            /// Its name in a sentence, such as "Vulkan 1.3 with SPIR-V 1.6".
            pub const fn description(self) -> &'static str {
                match self { $(Self::$env => $about,)* }
            }

            /// The newest SPIR-V version that it takes.
            #[inline]
            pub const fn version(self) -> Version {
                match self { $(Self::$env => Version::$version,)* }
            }

            /// Its client API.
            #[inline]
            pub const fn family(self) -> Family {
                match self { $(Self::$env => Family::$family,)* }
            }

            /// The major and minor version of its client API; for a universal environment, of SPIR-V.
            #[inline]
            pub const fn api_version(self) -> (u8, u8) {
                match self { $(Self::$env => $api,)* }
            }
        }
    };
}

target_envs! {
    Universal1_0 = "spv1.0", V1_0, Universal (1, 0), "SPIR-V 1.0";
    Universal1_1 = "spv1.1", V1_1, Universal (1, 1), "SPIR-V 1.1";
    Universal1_2 = "spv1.2", V1_2, Universal (1, 2), "SPIR-V 1.2";
    Universal1_3 = "spv1.3", V1_3, Universal (1, 3), "SPIR-V 1.3";
    Universal1_4 = "spv1.4", V1_4, Universal (1, 4), "SPIR-V 1.4";
    Universal1_5 = "spv1.5", V1_5, Universal (1, 5), "SPIR-V 1.5";
    #[default]
    Universal1_6 = "spv1.6", V1_6, Universal (1, 6), "SPIR-V 1.6";
    Vulkan1_0 = "vulkan1.0", V1_0, Vulkan (1, 0), "Vulkan 1.0 with SPIR-V 1.0";
    Vulkan1_1 = "vulkan1.1", V1_3, Vulkan (1, 1), "Vulkan 1.1 with SPIR-V 1.3";
    Vulkan1_1Spirv1_4 = "vulkan1.1spv1.4", V1_4, Vulkan (1, 1), "Vulkan 1.1 with SPIR-V 1.4";
    Vulkan1_2 = "vulkan1.2", V1_5, Vulkan (1, 2), "Vulkan 1.2 with SPIR-V 1.5";
    Vulkan1_3 = "vulkan1.3", V1_6, Vulkan (1, 3), "Vulkan 1.3 with SPIR-V 1.6";
    Vulkan1_4 = "vulkan1.4", V1_6, Vulkan (1, 4), "Vulkan 1.4 with SPIR-V 1.6";
    OpenCl1_2 = "opencl1.2", V1_0, OpenCl (1, 2), "OpenCL 1.2 Full Profile with SPIR-V 1.0";
    OpenCl1_2Embedded = "opencl1.2embedded", V1_0, OpenCl (1, 2), "OpenCL 1.2 Embedded Profile with SPIR-V 1.0";
    OpenCl2_0 = "opencl2.0", V1_0, OpenCl (2, 0), "OpenCL 2.0 Full Profile with SPIR-V 1.0";
    OpenCl2_0Embedded = "opencl2.0embedded", V1_0, OpenCl (2, 0), "OpenCL 2.0 Embedded Profile with SPIR-V 1.0";
    OpenCl2_1 = "opencl2.1", V1_0, OpenCl (2, 1), "OpenCL 2.1 Full Profile with SPIR-V 1.0";
    OpenCl2_1Embedded = "opencl2.1embedded", V1_0, OpenCl (2, 1), "OpenCL 2.1 Embedded Profile with SPIR-V 1.0";
    OpenCl2_2 = "opencl2.2", V1_2, OpenCl (2, 2), "OpenCL 2.2 Full Profile with SPIR-V 1.2";
    OpenCl2_2Embedded = "opencl2.2embedded", V1_2, OpenCl (2, 2), "OpenCL 2.2 Embedded Profile with SPIR-V 1.2";
    OpenGl4_0 = "opengl4.0", V1_0, OpenGl (4, 0), "OpenGL 4.0 with SPIR-V 1.0";
    OpenGl4_1 = "opengl4.1", V1_0, OpenGl (4, 1), "OpenGL 4.1 with SPIR-V 1.0";
    OpenGl4_2 = "opengl4.2", V1_0, OpenGl (4, 2), "OpenGL 4.2 with SPIR-V 1.0";
    OpenGl4_3 = "opengl4.3", V1_0, OpenGl (4, 3), "OpenGL 4.3 with SPIR-V 1.0";
    OpenGl4_5 = "opengl4.5", V1_0, OpenGl (4, 5), "OpenGL 4.5 with SPIR-V 1.0";
}

impl TargetEnv {
    /// Whether it is an embedded profile of OpenCL.
    pub fn is_embedded(self) -> bool {
        self.name().ends_with("embedded")
    }
}

impl fmt::Display for TargetEnv {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.name())
    }
}

impl FromStr for TargetEnv {
    type Err = UnknownTargetEnv;

    fn from_str(name: &str) -> Result<Self, Self::Err> {
        Self::ALL.iter().copied().find(|env| env.name() == name).ok_or_else(|| UnknownTargetEnv(name.to_owned()))
    }
}

/// A name that no [`TargetEnv`] has.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct UnknownTargetEnv(String);

impl fmt::Display for UnknownTargetEnv {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let names = Vec::from_iter(TargetEnv::ALL.iter().map(|env| env.name())).join(", ");
        write!(formatter, "unknown target environment `{}`; choose one of {names}", self.0)
    }
}

impl std::error::Error for UnknownTargetEnv {}

impl From<UnknownTargetEnv> for Diagnostic {
    fn from(error: UnknownTargetEnv) -> Self {
        Self::error("unknown-target-env", error.to_string())
    }
}

impl Diagnose for UnknownTargetEnv {}
