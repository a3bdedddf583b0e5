//! Generates the files of `crates/ir/src/generated`: a view and a builder method for each instruction.
//!
//! Each is one row for a macro of the IR, and both come from the same list of [`Field`]s.

use super::names::{field_name, method_name, snake_case, type_name};
use super::sources::{Set, Sources};
use super::writer::RustFile;
use crate::{Category, Entry, Grammar, Operand, OperandKind, Quantifier};

/// The extended sets that get views, and the module of each.
const SETS_WITH_VIEWS: &[(&str, &str)] = &[
    ("Glsl", "glsl"),
    ("OpenCl", "opencl"),
    ("DebugInfo", "debug_info"),
    ("OpenClDebugInfo", "opencl_debug"),
    ("ShaderDebugInfo", "shader_debug"),
    ("GraphDebugInfo", "graph_debug"),
    ("ClspvReflection", "clspv"),
    ("DebugPrintf", "debug_printf"),
    ("AmdGcnShader", "amd_gcn"),
    ("AmdShaderBallot", "amd_ballot"),
    ("AmdExplicitVertexParameter", "amd_vertex_parameter"),
    ("AmdTrinaryMinMax", "amd_min_max"),
];

/// The extended sets that get builder methods.
const SETS_WITH_METHODS: &[&str] = &["Glsl", "OpenCl"];

/// Instructions that need more than appending, or whose operands depend on each other. The IR has methods for them.
const WITHOUT_METHOD: &[&str] = &[
    "Capability",
    "Constant",
    "Decorate",
    "DecorateId",
    "DecorateString",
    "DecorationGroup",
    "EntryPoint",
    "ExecutionMode",
    "ExecutionModeId",
    "ExtInst",
    "ExtInstImport",
    "ExtInstWithForwardRefsKHR",
    "Extension",
    "Function",
    "FunctionEnd",
    "FunctionParameter",
    "GroupDecorate",
    "GroupMemberDecorate",
    "Label",
    "MemberDecorate",
    "MemberDecorateIdEXT",
    "MemberDecorateString",
    "MemberName",
    "MemoryModel",
    "Name",
    "SpecConstant",
    "Switch",
    "Undef",
    "Variable",
];

/// An extended instruction's own operands follow its set and its number.
const FIRST_EXT_ARGUMENT: usize = 2;

/// How the words of an operand are read and written.
#[derive(Clone, PartialEq, Eq)]
enum Form {
    Id,
    Number,
    String,
    /// All the remaining words, whose meaning depends on something else.
    Words,
    IdPair,
    Opcode,
    Enum(String),
    /// A mask, some of whose flags have parameters.
    Mask(String),
}

struct Field {
    name: String,
    form: Form,
    quantifier: Quantifier,
}

impl Field {
    fn remaining_words(name: &str) -> Self {
        Self { name: name.to_owned(), form: Form::Words, quantifier: Quantifier::One }
    }

    /// The type of the view's field, and the method of `Reader` that gives it.
    fn reading(&self, is_last: bool) -> (String, &'static str) {
        use Quantifier::{Many, One, Optional};
        match (&self.form, self.quantifier) {
            (Form::Id, One) => ("Id".into(), "id"),
            (Form::Id, Optional) => ("Option<Id>".into(), "optional_id"),
            (Form::Id, Many) => ("&'m [Id]".into(), "ids"),
            (Form::IdPair, _) => ("&'m [[Id; 2]]".into(), "id_pairs"),
            (Form::Words, _) | (_, Many) => ("&'m [u32]".into(), "words"),
            (Form::Number, One) => ("u32".into(), "word"),
            (Form::Number, Optional) => ("Option<u32>".into(), "optional_word"),
            (Form::String, One) => ("&'m [u8]".into(), "string"),
            (Form::String, Optional) => ("Option<&'m [u8]>".into(), "optional_string"),
            (Form::Opcode, _) => ("grammar::Op".into(), "opcode"),
            (Form::Enum(kind), One) => (format!("grammar::{kind}"), "enumerant"),
            (Form::Enum(kind), Optional) => (format!("Option<grammar::{kind}>"), "optional_enumerant"),
            (Form::Mask(kind), _) => (format!("Mask<'m, grammar::{kind}>"), if is_last { "last_mask" } else { "mask" }),
        }
    }

    /// The type of the method's parameter, if the operand is given.
    fn parameter_type(&self) -> String {
        let single = match &self.form {
            Form::Id => "Id".into(),
            Form::Number => "u32".into(),
            Form::String => "&str".into(),
            Form::Words => return "&[u32]".into(),
            Form::IdPair => "(Id, Id)".into(),
            Form::Opcode => "grammar::Op".into(),
            Form::Enum(kind) => format!("grammar::{kind}"),
            Form::Mask(kind) => format!("MaskOperand<grammar::{kind}>"),
        };
        if self.quantifier == Quantifier::Many { format!("&[{single}]") } else { single }
    }

    fn is_one_word(&self) -> bool {
        self.quantifier != Quantifier::Many
            && matches!(self.form, Form::Id | Form::Number | Form::Opcode | Form::Enum(_))
    }

    /// Branch weights are a list in the grammar, but are two numbers or none.
    fn may_be_left_out(&self) -> bool {
        self.quantifier == Quantifier::Optional || self.name == "branch_weights"
    }
}

fn has_parameters(kind: &OperandKind) -> bool {
    kind.enumerants.iter().any(|enumerant| !enumerant.operands.is_empty())
}

fn form(core: &Grammar, operand: &Operand) -> Form {
    // An extended set's own enums have no types in the grammar crate.
    let Some(kind) = core.operand_kind(&operand.kind) else { return Form::Number };
    match (kind.category, kind.name.as_str()) {
        (Category::Id, _) => Form::Id,
        (Category::Literal, "LiteralString") => Form::String,
        (Category::Literal, "LiteralContextDependentNumber") => Form::Words,
        (Category::Literal, "LiteralSpecConstantOpInteger") => Form::Opcode,
        (Category::Literal, _) => Form::Number,
        (Category::Pair, "PairIdRefIdRef") => Form::IdPair,
        (Category::Pair, _) => Form::Words,
        (Category::BitEnum, name) if has_parameters(kind) => Form::Mask(name.to_owned()),
        (Category::BitEnum | Category::ValueEnum, name) => Form::Enum(name.to_owned()),
    }
}

/// The operands after the result type and the result.
fn fields(core: &Grammar, instruction: &Entry) -> Vec<Field> {
    let mut fields: Vec<Field> = Vec::new();
    for operand in &instruction.operands {
        if matches!(operand.kind.as_str(), "IdResultType" | "IdResult") {
            continue;
        }
        let mut name = field_name(operand);
        if fields.iter().any(|earlier| earlier.name == name) {
            name += "_2";
        }
        let form = form(core, operand);
        let following = match &form {
            Form::Opcode => Some("operands"),
            Form::Enum(kind) if core.operand_kind(kind).is_some_and(has_parameters) => Some("parameters"),
            _ => None,
        };
        fields.push(Field { name, form, quantifier: operand.quantifier });
        fields.extend(following.map(Field::remaining_words));
    }
    fields
}

/// A row for `views!`. An operand has a position for as long as all before it take one word each.
fn view_row(view: &str, opcode: &str, fields: &[Field], first_position: usize) -> String {
    let mut position = Some(first_position);
    let mut columns = Vec::new();
    for (index, field) in fields.iter().enumerate() {
        let (ty, reader) = field.reading(index + 1 == fields.len());
        let constant = position.map(|position| format!(" @ {} {position}", field.name.to_uppercase()));
        columns.push(format!("{}: {ty} = {reader}{}", field.name, constant.unwrap_or_default()));
        position = position.filter(|_| field.is_one_word()).map(|position| position + 1);
    }
    format!("    {view} = {opcode} {{ {} }}", columns.join(", "))
}

/// The rows for `methods!`: one with the required operands, and one named `_with` if there are optional ones.
fn method_rows(opcode: &str, result: &str, fields: &[Field]) -> Vec<String> {
    let method = method_name(opcode);
    let parameter = |field: &Field| format!("{}: {}", field.name, field.parameter_type());
    let row = |suffix: &str, parameters: &[String]| {
        format!("    {result} {method}{suffix}({}) = {opcode};", parameters.join(", "))
    };

    let required = fields.iter().take_while(|field| !field.may_be_left_out()).count();
    let mut parameters: Vec<String> = fields.iter().map(parameter).collect();
    let mut rows = vec![row("", &parameters[..required])];
    // Only the last operand may be absent here: a gap would make later operands take the place of earlier ones.
    if let [_, .., last] = &fields[required..]
        && last.quantifier == Quantifier::Optional
    {
        parameters[fields.len() - 1] = format!("{}: Option<{}>", last.name, last.parameter_type());
    }
    if required < fields.len() {
        rows.push(row("_with", &parameters));
    }
    rows
}

fn opcode_name(instruction: &Entry) -> &str {
    instruction.name.strip_prefix("Op").unwrap_or(&instruction.name)
}

fn core_views(core: &Grammar) -> RustFile {
    let mut file = RustFile::new("views.rs", "A view of each core instruction.");
    file.line("use crate::view::{Mask, Reader, View};\nuse crate::{Id, InstRef, grammar};\n\nviews! { core:");
    for instruction in core.instructions.distinct() {
        let name = opcode_name(instruction);
        file.line(view_row(name, name, &fields(core, instruction), 0));
    }
    file.line("}");
    file
}

fn extended_views(sources: &Sources) -> RustFile {
    let mut file = RustFile::new("extended_views.rs", "A module of views for each extended instruction set.");
    for set in &sources.sets {
        let Some((_, module)) = SETS_WITH_VIEWS.iter().find(|(name, _)| *name == set.name) else { continue };
        file.line(format!("/// Views of the instructions of `{}`.\npub mod {module} {{", set.import_name));
        file.line("use crate::view::{Reader, View};\nuse crate::{Id, InstRef, grammar};\n");
        file.line(format!("views! {{ ({} {}):", set.name, set.opcode_type));
        for instruction in set.grammar.instructions.distinct() {
            let fields = fields(&sources.core, instruction);
            file.line(view_row(&type_name(&instruction.name), &instruction.name, &fields, FIRST_EXT_ARGUMENT));
        }
        file.line("}\n}\n");
    }
    file
}

fn core_methods(file: &mut RustFile, core: &Grammar) {
    file.line("core_methods! {");
    for instruction in core.instructions.distinct() {
        let name = opcode_name(instruction);
        if WITHOUT_METHOD.contains(&name) {
            continue;
        }
        let result = match (instruction.has_operand("IdResultType"), instruction.has_operand("IdResult")) {
            (true, _) => "value",
            (false, true) => "declaration",
            (false, false) => "statement",
        };
        file.lines(method_rows(name, result, &fields(core, instruction)));
    }
    file.line("}");
}

fn extended_methods(file: &mut RustFile, core: &Grammar, set: &Set) {
    file.line(format!("\nextended_methods! {{ {0}Builder for {0} {1}:", set.name, set.opcode_type));
    for instruction in set.grammar.instructions.distinct() {
        file.lines(method_rows(&instruction.name, "value", &fields(core, instruction)));
    }
    file.line("}");
}

/// A method of `MaskOperand` for each flag that has parameters.
fn flag_methods(file: &mut RustFile, core: &Grammar, mask: &OperandKind) {
    file.line(format!("\nflag_methods! {{ {}:", mask.name));
    for flag in mask.enumerants.distinct().filter(|flag| !flag.operands.is_empty()) {
        let parameter = |(index, operand): (usize, &Operand)| {
            let number = if flag.operands.len() > 1 { format!("_{}", index + 1) } else { String::new() };
            let ty = if form(core, operand) == Form::Id { "Id" } else { "u32" };
            format!("operand{number}: {ty}")
        };
        let parameters: Vec<String> = flag.operands.iter().enumerate().map(parameter).collect();
        file.line(format!("    {}({}) = {};", snake_case(&flag.name), parameters.join(", "), flag.name));
    }
    file.line("}");
}

fn methods(sources: &Sources) -> RustFile {
    let core = &sources.core;
    let mut file = RustFile::new("methods.rs", "A typed method that adds each instruction.");
    file.line("use crate::builder::{InstSink, MaskOperand};");
    file.line("use crate::{Id, Inst, Operands, Words, grammar};\n");
    core_methods(&mut file, core);
    for set in sources.sets.iter().filter(|set| SETS_WITH_METHODS.contains(&set.name)) {
        extended_methods(&mut file, core, set);
    }
    for mask in core.operand_kinds().filter(|kind| kind.category == Category::BitEnum && has_parameters(kind)) {
        flag_methods(&mut file, core, mask);
    }
    file
}

pub(super) fn generate(sources: &Sources) -> [RustFile; 4] {
    let mut root = RustFile::new("mod.rs", "Views and builder methods, as rows for the macros that define them.");
    root.line("pub(crate) mod extended_views;\npub(crate) mod methods;\npub(crate) mod views;");
    [root, core_views(&sources.core), extended_views(sources), methods(sources)]
}
