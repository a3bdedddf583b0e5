//! Valid compute shaders of any size, each made of many of one thing.

/// A family of modules.
pub struct Shape {
    /// What there are many of.
    pub name: &'static str,
    /// Text for one repeat among the types, in `main`, and after `main`. A line that starts with `OpDecorate` goes
    /// where it belongs.
    /// `{n}` stands for the repeat's number, from 1, and `{p}` for the one before. `%value0` is a `%uint`.
    parts: [&'static str; 3],
}

/// The families on which time must grow no faster than the input.
pub const SHAPES: &[Shape] = &[
    Shape {
        name: "ifs",
        parts: [
            "",
            "%test{n} = OpULessThan %bool %value{p} %limit
             OpSelectionMerge %merge{n} None
             OpBranchConditional %test{n} %then{n} %merge{n}
             %then{n} = OpLabel
             %sum{n} = OpIAdd %uint %value{p} %value0
             OpStore %variable %sum{n}
             OpBranch %merge{n}
             %merge{n} = OpLabel
             %value{n} = OpLoad %uint %variable\n",
            "",
        ],
    },
    Shape {
        name: "loops",
        parts: [
            "",
            "OpBranch %header{n}
             %header{n} = OpLabel
             %value{n} = OpLoad %uint %variable
             %test{n} = OpULessThan %bool %value{n} %value{p}
             OpLoopMerge %merge{n} %continue{n} None
             OpBranchConditional %test{n} %body{n} %merge{n}
             %body{n} = OpLabel
             %sum{n} = OpIAdd %uint %value{n} %value0
             OpStore %variable %sum{n}
             OpBranch %continue{n}
             %continue{n} = OpLabel
             OpBranch %header{n}
             %merge{n} = OpLabel\n",
            "",
        ],
    },
    Shape {
        name: "steps",
        parts: [
            "",
            "%old{n} = OpLoad %uint %variable
             %value{n} = OpIMul %uint %old{n} %value{p}
             OpStore %variable %value{n}\n",
            "",
        ],
    },
    Shape {
        name: "types",
        parts: [
            "%length{n} = OpConstant %uint {n}
             %array{n} = OpTypeArray %uint %length{n}
             %struct{n} = OpTypeStruct %uint %array{n}
             %pointer{n} = OpTypePointer Function %struct{n}
             %null{n} = OpConstantNull %struct{n}\n",
            "",
            "",
        ],
    },
    Shape {
        name: "functions",
        parts: [
            "",
            "%value{n} = OpFunctionCall %uint %function{n} %value{p}\n",
            "%function{n} = OpFunction %uint None %unary
             %argument{n} = OpFunctionParameter %uint
             %start{n} = OpLabel
             %result{n} = OpIAdd %uint %argument{n} %limit
             OpReturnValue %result{n}
             OpFunctionEnd\n",
        ],
    },
];

/// Branches on specialization constants, each with a constant of its own.
pub const SPECIALIZED: Shape = Shape {
    name: "switches",
    parts: [
        "OpDecorate %wanted{n} SpecId {n}
         %wanted{n} = OpSpecConstantFalse %bool\n",
        "OpSelectionMerge %merge{n} None
         OpBranchConditional %wanted{n} %then{n} %else{n}
         %then{n} = OpLabel
         %product{n} = OpIMul %uint %value{p} %value{p}
         OpStore %cell %product{n}
         OpBranch %merge{n}
         %else{n} = OpLabel
         %sum{n} = OpIAdd %uint %value{p} %value0
         OpBranch %merge{n}
         %merge{n} = OpLabel
         %value{n} = OpPhi %uint %product{n} %then{n} %sum{n} %else{n}\n",
        "",
    ],
};

impl Shape {
    /// Assembly text with `count` repeats.
    pub fn text(&self, count: usize) -> String {
        let [globals, body, functions] = self.parts.map(|part| {
            let repeat =
                |number: usize| part.replace("{n}", &number.to_string()).replace("{p}", &(number - 1).to_string());
            (1..=count).map(repeat).collect::<String>()
        });
        // The result goes to a buffer, or an optimizer would have nothing to keep.
        let last = if body.is_empty() { 0 } else { count };
        compute_shader(&globals, "", &format!("{body} OpStore %cell %value{last}"), &functions)
    }
}

/// A module with these declarations, these variables and this code in `main`, and these other functions.
/// The code can use `%cell`, a pointer into a buffer, and `%value0`, what that held.
pub fn compute_shader(globals: &str, variables: &str, body: &str, functions: &str) -> String {
    let (decorations, globals): (Vec<_>, Vec<_>) =
        globals.lines().partition(|line| line.trim_start().starts_with("OpDecorate"));
    let [decorations, globals] = [decorations, globals].map(|lines| lines.join("\n"));
    format!(
        "OpCapability Shader
         OpMemoryModel Logical GLSL450
         OpEntryPoint GLCompute %main \"main\" %buffer
         OpExecutionMode %main LocalSize 1 1 1
         OpDecorate %block Block
         OpMemberDecorate %block 0 Offset 0
         OpDecorate %buffer DescriptorSet 0
         OpDecorate %buffer Binding 0
         {decorations}
         %void = OpTypeVoid
         %bool = OpTypeBool
         %uint = OpTypeInt 32 0
         %limit = OpConstant %uint 100
         %pointer = OpTypePointer Function %uint
         %zero = OpConstant %uint 0
         %device = OpConstant %uint 1
         %block = OpTypeStruct %uint
         %block_pointer = OpTypePointer StorageBuffer %block
         %cell_pointer = OpTypePointer StorageBuffer %uint
         %buffer = OpVariable %block_pointer StorageBuffer
         %nullary = OpTypeFunction %void
         %unary = OpTypeFunction %uint %uint
         {globals}
         %main = OpFunction %void None %nullary
         %entry = OpLabel
         %variable = OpVariable %pointer Function %limit
         {variables}
         %cell = OpAccessChain %cell_pointer %buffer %zero
         %value0 = OpLoad %uint %cell
         {body}
         OpReturn
         OpFunctionEnd
         {functions}"
    )
}
