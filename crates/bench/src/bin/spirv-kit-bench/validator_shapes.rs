//! Families of modules that strain only the validator: many entry points, and many errors.

/// A family of modules for Vulkan 1.3.
pub(crate) struct ValidatorShape {
    pub(crate) name: &'static str,
    /// The errors that each repeat has.
    pub(crate) errors: usize,
    /// The version of SPIR-V, which decides what an entry point lists.
    version: &'static str,
    /// For each section from the entry points on, the text that comes once and then the text for each repeat. `{n}`
    /// stands for the repeat's number, from 1, and `{p}` for the one before.
    sections: &'static [(&'static str, &'static str)],
}

const MODES: (&str, &str) = ("", "OpExecutionMode %kernel{n} LocalSize 1 1 1\n");
const TYPES: &str = "%void = OpTypeVoid
    %uint = OpTypeInt 32 0
    %one = OpConstant %uint 1
    %pointer = OpTypePointer Private %uint
    %shared = OpVariable %pointer Private
    %nullary = OpTypeFunction %void\n";
const HELPER_START: &str = "%helper0 = OpFunction %void None %nullary\n%start0 = OpLabel\n";
const END: &str = "OpReturn\nOpFunctionEnd\n";

/// Every entry point calls one function that uses every variable.
const SHARED_GLOBALS: &[(&str, &str)] = &[
    ("", "OpEntryPoint GLCompute %kernel{n} \"kernel{n}\"\n"),
    MODES,
    (TYPES, "%global{n} = OpVariable %pointer Private\n"),
    (HELPER_START, "OpStore %global{n} %one\n"),
    (
        END,
        "%kernel{n} = OpFunction %void None %nullary
                 %entry{n} = OpLabel
                 %call{n} = OpFunctionCall %void %helper0
                 OpReturn
                 OpFunctionEnd\n",
    ),
];

pub(crate) const VALIDATOR_SHAPES: &[ValidatorShape] = &[
    ValidatorShape { name: "globals", errors: 0, version: "1.3", sections: SHARED_GLOBALS },
    // From SPIR-V 1.4, each of those entry points should list each variable.
    ValidatorShape { name: "unlisted", errors: 1, version: "1.6", sections: SHARED_GLOBALS },
    // Every entry point enters one chain of functions, which all use one variable.
    ValidatorShape {
        name: "entries",
        errors: 0,
        version: "1.6",
        sections: &[
            ("", "OpEntryPoint GLCompute %kernel{n} \"kernel{n}\" %shared\n"),
            MODES,
            (TYPES, ""),
            (HELPER_START, ""),
            (
                END,
                "%helper{n} = OpFunction %void None %nullary
                 %start{n} = OpLabel
                 OpStore %shared %one
                 %deeper{n} = OpFunctionCall %void %helper{p}
                 OpReturn
                 OpFunctionEnd
                 %kernel{n} = OpFunction %void None %nullary
                 %entry{n} = OpLabel
                 %call{n} = OpFunctionCall %void %helper{n}
                 OpReturn
                 OpFunctionEnd\n",
            ),
        ],
    },
    // One block of mistakes, all under one `OpLine` into a long embedded source.
    ValidatorShape {
        name: "errors",
        errors: 1,
        version: "1.6",
        sections: &[
            (
                "OpEntryPoint GLCompute %helper0 \"main\"
                 OpExecutionMode %helper0 LocalSize 1 1 1
                 %file = OpString \"long.comp\"
                 OpSource GLSL 450 %file \"\"\n",
                "OpSourceContinued \"sum += 1;\n\"\n",
            ),
            (TYPES, ""),
            (HELPER_START, ""),
            ("OpLine %file 1 1\n", "%sum{n} = OpFAdd %uint %one %one\n"),
            (END, ""),
        ],
    },
];

impl ValidatorShape {
    /// Assembly text with `count` repeats.
    pub(crate) fn text(&self, count: usize) -> String {
        let mut text = format!("; Version: {}\nOpCapability Shader\nOpMemoryModel Logical GLSL450\n", self.version);
        for (once, each) in self.sections {
            text += once;
            let repeat =
                |number: usize| each.replace("{n}", &number.to_string()).replace("{p}", &(number - 1).to_string());
            text.extend((1..=count).map(repeat));
        }
        text
    }
}
