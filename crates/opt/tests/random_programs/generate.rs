//! Seeded compute shaders in the style of a front end: everything in memory, and every kind of structured exit.

use std::fmt::Write;

const FUNCTIONS: usize = 3;

const PREAMBLE: &str = "OpCapability Shader OpMemoryModel Logical GLSL450
    OpEntryPoint GLCompute %main \"main\" OpExecutionMode %main LocalSize 1 1 1
    OpDecorate %cells ArrayStride 4 OpDecorate %block Block OpMemberDecorate %block 0 Offset 0
    OpDecorate %buffer DescriptorSet 0 OpDecorate %buffer Binding 0
    %void = OpTypeVoid %bool = OpTypeBool %uint = OpTypeInt 32 0 %vector = OpTypeVector %uint 4
    %true = OpConstantTrue %bool %false = OpConstantFalse %bool
    %c0 = OpConstant %uint 0 %c1 = OpConstant %uint 1 %c2 = OpConstant %uint 2 %c3 = OpConstant %uint 3
    %c4 = OpConstant %uint 4 %c5 = OpConstant %uint 5 %c6 = OpConstant %uint 6 %c7 = OpConstant %uint 7
    %c8 = OpConstant %uint 8
    %cells = OpTypeArray %uint %c8 %block = OpTypeStruct %cells %array = OpTypeArray %uint %c4
    %record = OpTypeStruct %uint %vector %array %empty = OpConstantNull %record
    %to_block = OpTypePointer StorageBuffer %block %to_cell = OpTypePointer StorageBuffer %uint
    %to_uint = OpTypePointer Function %uint %to_vector = OpTypePointer Function %vector
    %to_record = OpTypePointer Function %record %to_private = OpTypePointer Private %uint
    %action = OpTypeFunction %void %signature = OpTypeFunction %uint %uint %to_uint
    %buffer = OpVariable %to_block StorageBuffer %private = OpVariable %to_private Private %c1
";

/// Where a break and a continue go.
#[derive(Clone, Copy, Default)]
struct Exits {
    break_to: Option<usize>,
    continue_to: Option<usize>,
}

struct Writer {
    random: fastrand::Rng,
    variables: String,
    body: String,
    next: usize,
    function: usize,
}

macro_rules! emit {
    ($writer:ident, $($format:tt)*) => {{
        let line = format!($($format)*);
        writeln!($writer.body, "{line}").unwrap();
    }};
}

pub(crate) fn program(seed: u64) -> String {
    let mut text = PREAMBLE.to_owned();
    let mut writer = Writer {
        random: fastrand::Rng::with_seed(seed),
        variables: String::new(),
        body: String::new(),
        next: 0,
        function: 0,
    };
    for function in 0..FUNCTIONS {
        writer.function = function;
        writer.statements(3, Exits::default());
        writer.finish_function();
        let variables = std::mem::take(&mut writer.variables);
        let body = std::mem::take(&mut writer.body);
        let own = format!(
            "%f@ = OpFunction %uint None %signature %value@ = OpFunctionParameter %uint %out@ = OpFunctionParameter %to_uint
             %entry@ = OpLabel %a@ = OpVariable %to_uint Function %c2 %b@ = OpVariable %to_uint Function %c0
             %r@ = OpVariable %to_record Function %empty %s@ = OpVariable %to_record Function %empty
             {variables} {body} OpFunctionEnd\n"
        );
        text += &own.replace('@', &format!("_{function}"));
    }
    text + &format!(
        "%main = OpFunction %void None %action %start = OpLabel %local = OpVariable %to_uint Function %c3
         %first = OpAccessChain %to_cell %buffer %c0 %c0 %second = OpAccessChain %to_cell %buffer %c0 %c1
         %input = OpLoad %uint %first %result = OpFunctionCall %uint %f_{} %input %local
         %left = OpLoad %uint %local %kept = OpLoad %uint %private %sum = OpIAdd %uint %left %kept
         OpStore %first %result OpStore %second %sum OpReturn OpFunctionEnd",
        FUNCTIONS - 1
    )
}

impl Writer {
    fn fresh(&mut self) -> usize {
        self.next += 1;
        self.next
    }

    fn value(&mut self, instruction: String) -> String {
        let id = self.fresh();
        emit!(self, "%v{id} = {instruction}");
        format!("%v{id}")
    }

    fn pick<'a>(&mut self, choices: &[&'a str]) -> &'a str {
        choices[self.random.usize(..choices.len())]
    }

    fn index(&mut self) -> String {
        if self.random.u8(..4) > 0 {
            return format!("%c{}", self.random.u8(..4));
        }
        let number = self.number(0);
        self.value(format!("OpBitwiseAnd %uint {number} %c3"))
    }

    fn place(&mut self) -> String {
        let record = self.pick(&["%r@", "%s@"]);
        let chain = match self.random.u8(..9) {
            0 => format!("%to_cell %buffer %c0 %c{}", self.random.u8(2..8)),
            1 => format!("%to_cell %buffer %c0 {}", self.index()),
            2 => format!("%to_uint {record} %c0"),
            3 => format!("%to_uint {record} %c1 %c{}", self.random.u8(..4)),
            4 => format!("%to_uint {record} %c2 {}", self.index()),
            _ => return self.pick(&["%a@", "%b@", "%a@", "%out@", "%private"]).to_owned(),
        };
        self.value(format!("OpAccessChain {chain}"))
    }

    fn number(&mut self, depth: u32) -> String {
        let instruction = match self.random.u8(..if depth == 0 { 4 } else { 9 }) {
            0 => return format!("%c{}", self.random.u8(..9)),
            1 => return "%value@".to_owned(),
            2 | 3 => format!("OpLoad %uint {}", self.place()),
            4 if self.function > 0 => {
                let callee = self.random.usize(..self.function);
                let place = self.pick(&["%a@", "%b@", "%out@"]);
                format!("OpFunctionCall %uint %f_{callee} {} {place}", self.number(depth - 1))
            }
            5 => format!("OpSelect %uint {} {} {}", self.condition(), self.number(0), self.number(0)),
            _ => {
                let op = self.pick(&["OpIAdd", "OpISub", "OpIMul", "OpBitwiseXor", "OpBitwiseOr"]);
                format!("{op} %uint {} {}", self.number(depth - 1), self.number(depth - 1))
            }
        };
        self.value(instruction)
    }

    fn condition(&mut self) -> String {
        let first = self.number(0);
        let second = self.number(0);
        let instruction = match self.random.u8(..8) {
            0 => return self.pick(&["%true", "%false"]).to_owned(),
            1..4 => format!("OpULessThan %bool {first} {second}"),
            _ => format!("OpIEqual %bool {} %c0", self.value(format!("OpBitwiseAnd %uint {first} %c1"))),
        };
        self.value(instruction)
    }

    fn finish_function(&mut self) {
        let result = self.number(2);
        emit!(self, "OpReturnValue {result}");
    }

    fn statements(&mut self, depth: u32, exits: Exits) {
        (0..self.random.u8(1..4)).for_each(|_| self.statement(depth, exits));
    }

    /// A block of statements that goes on to `next`, or leaves early.
    fn arm(&mut self, label: usize, depth: u32, exits: Exits, next: usize) {
        emit!(self, "%l{label} = OpLabel");
        if self.random.u8(..5) > 0 {
            self.statements(depth, exits);
        }
        match self.random.u8(..9) {
            0 => self.finish_function(),
            1 => emit!(self, "OpBranch %l{}", exits.break_to.unwrap_or(next)),
            2 => emit!(self, "OpBranch %l{}", exits.continue_to.unwrap_or(next)),
            _ => emit!(self, "OpBranch %l{next}"),
        }
    }

    fn statement(&mut self, depth: u32, exits: Exits) {
        let [first, second, third, merge] = [(); 4].map(|()| self.fresh());
        match self.random.u8(..if depth == 0 { 7 } else { 14 }) {
            0..4 => {
                let value = self.number(2);
                let place = self.place();
                emit!(self, "OpStore {place} {value}");
            }
            4 => {
                let [from, to] = if self.random.bool() { ["%r@", "%s@"] } else { ["%s@", "%r@"] };
                let whole = self.value(format!("OpLoad %record {from}"));
                emit!(self, "OpStore {to} {whole}");
            }
            5 => {
                let pointers =
                    ["%r@", "%s@"].map(|record| self.value(format!("OpAccessChain %to_vector {record} %c1")));
                let [one, other] = pointers.clone().map(|pointer| self.value(format!("OpLoad %vector {pointer}")));
                let components = [(); 4].map(|()| self.random.u8(..8).to_string()).join(" ");
                let mixed = self.value(format!("OpVectorShuffle %vector {one} {other} {components}"));
                let sum = self.value(format!("OpIAdd %vector {mixed} {other}"));
                emit!(self, "OpStore {} {}", pointers[0], if self.random.bool() { sum } else { mixed });
            }
            6 => {
                let condition = self.condition();
                let exit = if self.random.bool() { exits.break_to } else { exits.continue_to };
                if let Some(exit) = exit {
                    emit!(self, "OpBranchConditional {condition} %l{exit} %l{merge} %l{merge} = OpLabel");
                }
            }
            7..10 => {
                let condition = self.condition();
                let other = if self.random.bool() { second } else { merge };
                emit!(self, "OpSelectionMerge %l{merge} None OpBranchConditional {condition} %l{first} %l{other}");
                for label in [first, other].into_iter().filter(|&label| label != merge) {
                    self.arm(label, depth - 1, exits, merge);
                }
                emit!(self, "%l{merge} = OpLabel");
            }
            10 => {
                let selector = self.index();
                let inner = Exits { break_to: Some(merge), ..exits };
                emit!(self, "OpSelectionMerge %l{merge} None OpSwitch {selector} %l{third} 0 %l{first} 1 %l{second}");
                let falls_to = if self.random.bool() { second } else { merge };
                for (label, next) in [(first, falls_to), (second, merge), (third, merge)] {
                    self.arm(label, depth - 1, inner, next);
                }
                emit!(self, "%l{merge} = OpLabel");
            }
            _ => self.counted_loop(depth - 1, [first, second, third, merge]),
        }
    }

    fn counted_loop(&mut self, depth: u32, [header, body, step, merge]: [usize; 4]) {
        let control = self.pick(&["None", "Unroll"]);
        let limit = self.index();
        let tests_first = self.random.bool();
        writeln!(self.variables, "%i{header} = OpVariable %to_uint Function").unwrap();
        let test = |writer: &mut Self| {
            let counter = writer.value(format!("OpLoad %uint %i{header}"));
            emit!(writer, "OpStore %b@ {counter}");
            writer.value(format!("OpULessThan %bool {counter} {limit}"))
        };
        emit!(self, "OpStore %i{header} %c0 OpBranch %l{header} %l{header} = OpLabel");
        let entry =
            if tests_first { format!("Conditional {} %l{body} %l{merge}", test(self)) } else { format!(" %l{body}") };
        emit!(self, "OpLoopMerge %l{merge} %l{step} {control} OpBranch{entry}");
        self.arm(body, depth, Exits { break_to: Some(merge), continue_to: Some(step) }, step);
        emit!(self, "%l{step} = OpLabel");
        let counter = self.value(format!("OpLoad %uint %i{header}"));
        let next = self.value(format!("OpIAdd %uint {counter} %c1"));
        emit!(self, "OpStore %i{header} {next}");
        let back = if tests_first {
            format!(" %l{header}")
        } else {
            format!("Conditional {} %l{header} %l{merge}", test(self))
        };
        emit!(self, "OpBranch{back} %l{merge} = OpLabel");
    }
}
