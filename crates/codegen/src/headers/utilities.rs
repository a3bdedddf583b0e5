//! The functions in the headers for C and C++.

use std::fmt::Write;

use super::core::Naming;
use super::enums::{Enum, Form};
use crate::Grammar;

pub(super) fn functions(grammar: &Grammar, naming: Naming) -> String {
    let (mut text, prefix) = (String::new(), naming.prefix());
    let case = |of: &Enum<'_>, name: &str| match naming {
        Naming::Flat(_) => naming.member(of, name),
        _ => format!("{}::{}", of.kind, naming.member(of, name)),
    };
    text += "\n#ifdef SPV_ENABLE_UTILITY_CODE\n#ifndef __cplusplus\n#include <stdbool.h>\n#endif\n";
    for each in Enum::all(grammar).filter(|each| each.form == Form::Value) {
        let kind = each.kind;
        if kind == "Op" {
            let _ = writeln!(
                text,
                "\ninline void {prefix}HasResultAndType({prefix}Op opcode, bool *hasResult, bool *hasResultType) {{"
            );
            text += "    *hasResult = *hasResultType = false;\n    switch (opcode) {\n";
            for entry in each.entries.distinct() {
                let [result, ty] = ["IdResult", "IdResultType"].map(|kind| entry.has_operand(kind));
                let _ = writeln!(
                    text,
                    "    case {}: *hasResult = {result}; *hasResultType = {ty}; break;",
                    case(&each, &entry.name)
                );
            }
            text += "    default: break;\n    }\n}\n";
        }
        let _ = writeln!(
            text,
            "\ninline const char* {prefix}{kind}ToString({prefix}{kind} value) {{\n    switch (value) {{"
        );
        for entry in each.entries.distinct() {
            // Of a value's names, SPIRV-Headers gives the first in the alphabet.
            let name = each.entries.names_of(entry.value).min().unwrap_or(&entry.name);
            let _ = writeln!(text, "    case {}: return \"{name}\";", case(&each, name));
        }
        text += "    default: return \"Unknown\";\n    }\n}\n";
    }
    text += "\n#endif\n";
    if prefix.is_empty() {
        let specifier = if naming == Naming::Scoped { "constexpr" } else { "inline" };
        for mask in Enum::all(grammar).filter(|each| each.form == Form::Mask).map(|each| each.name()) {
            text += "\n";
            for sign in ["|", "&", "^"] {
                let _ = writeln!(
                    text,
                    "{specifier} {mask} operator{sign}({mask} a, {mask} b) {{ return {mask}(unsigned(a) {sign} unsigned(b)); }}"
                );
            }
            let _ = writeln!(text, "{specifier} {mask} operator~({mask} a) {{ return {mask}(~unsigned(a)); }}");
        }
    }
    text
}
