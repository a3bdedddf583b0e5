//! The public names in C and C++ headers: macros, types, enum values, fields, functions and methods.
//!
//! A function is known by its name and its number of parameters, so that a new overload shows. `cargo xtask capi`
//! compares the values, layouts and C signatures.

use std::collections::BTreeSet;
use std::path::Path;
use std::process::Command;

use anyhow::{Result, ensure};

use super::Comparison;
use crate::capi::output;

const FOLDER: &str = "spirv-tools";

pub(super) fn compare(theirs: &Path, ours: &Path, comparison: &mut Comparison) -> Result<()> {
    for entry in theirs.join(FOLDER).read_dir()? {
        let header = Path::new(FOLDER).join(entry?.file_name());
        let is_present = ours.join(&header).exists();
        comparison.expect(format!("header {}", header.display()), is_present);
        if is_present {
            let wanted = declared(&preprocess(theirs, &header)?);
            ensure!(!wanted.is_empty(), "no declaration was found in {}", header.display());
            let offered = declared(&preprocess(ours, &header)?);
            for name in wanted {
                let is_offered = offered.contains(&name);
                comparison.expect(name, is_offered);
            }
        }
    }
    Ok(())
}

/// A header and those of its folder that it includes, with macros expanded and their definitions kept.
fn preprocess(include: &Path, header: &Path) -> Result<String> {
    let mut compiler = Command::new("c++");
    compiler.args(["-std=c++17", "-E", "-dD", "-x", "c++", "-I"]).arg(include).arg(include.join(header));
    let mut text = String::new();
    let mut is_in_folder = false;
    for line in output(&mut compiler)?.lines() {
        if line.starts_with("# ") {
            let file = line.split('"').nth(1).unwrap_or_default();
            is_in_folder = Path::new(file).starts_with(include.join(FOLDER));
        } else if is_in_folder {
            text.extend([line, "\n"]);
        }
    }
    Ok(text)
}

fn is_in_name(letter: char) -> bool {
    letter.is_ascii_alphanumeric() || letter == '_'
}

fn declared(text: &str) -> BTreeSet<String> {
    let mut names = BTreeSet::new();
    let mut tokens = Vec::new();
    for line in text.lines() {
        if let Some(definition) = line.strip_prefix("#define ") {
            let name = definition.split(|letter| !is_in_name(letter)).next().unwrap_or_default();
            let is_include_guard = name.ends_with("_H_") || name.ends_with("_HPP_");
            names.extend((!is_include_guard).then(|| format!("macro {name}")));
        } else if !line.starts_with('#') {
            split_tokens(line, &mut tokens);
        }
    }
    scope(&tokens, "", true, &mut names);
    names
}

/// Names, `::` and single signs. What stands in double quotes is left out.
fn split_tokens<'t>(line: &'t str, tokens: &mut Vec<&'t str>) {
    for mut rest in line.split('"').step_by(2).map(str::trim) {
        while let Some(first) = rest.chars().next() {
            let name_length = rest.find(|letter| !is_in_name(letter)).unwrap_or(rest.len());
            let length = if rest.starts_with("::") { 2 } else { name_length.max(first.len_utf8()) };
            tokens.push(&rest[..length]);
            rest = rest[length..].trim_start();
        }
    }
}

/// The position of the first of `wanted` that no bracket encloses. Angle brackets count, as in declarations.
fn find_outside_brackets(tokens: &[&str], wanted: &[&str]) -> Option<usize> {
    let mut closers = Vec::new();
    tokens.iter().position(|&token| {
        if closers.is_empty() && wanted.contains(&token) {
            return true;
        }
        match token {
            "(" => closers.push(")"),
            "<" if closers.is_empty() => closers.push(">"),
            "<" if closers.last() == Some(&">") => closers.push(">"),
            _ if closers.last() == Some(&token) => _ = closers.pop(),
            _ => {}
        }
        false
    })
}

fn split_at_commas<'a, 't>(mut tokens: &'a [&'t str]) -> Vec<&'a [&'t str]> {
    let mut items = Vec::new();
    while !tokens.is_empty() {
        let end = find_outside_brackets(tokens, &[","]).unwrap_or(tokens.len());
        items.push(&tokens[..end]);
        tokens = tokens.get(end + 1..).unwrap_or_default();
    }
    items
}

/// What the bracket at the start of `tokens` encloses, and what follows its partner.
fn enclosed<'a, 't>(tokens: &'a [&'t str], closer: &str) -> (&'a [&'t str], &'a [&'t str]) {
    let mut depth = 0;
    let end = tokens.iter().position(|&token| {
        depth += i32::from(token == tokens[0]) - i32::from(token == closer);
        depth == 0
    });
    end.map_or((&tokens[1..], &[]), |end| (&tokens[1..end], &tokens[end + 1..]))
}

/// Adds the public declarations of a file, a namespace or a class.
fn scope(mut tokens: &[&str], prefix: &str, mut is_public: bool, names: &mut BTreeSet<String>) {
    while let Some(end) = tokens.iter().position(|&token| token == ";" || token == "{") {
        if let [access @ ("public" | "protected" | "private"), ":", rest @ ..] = tokens {
            is_public = *access == "public";
            tokens = rest;
            continue;
        }
        let head = &tokens[..end];
        let (body, rest) =
            if tokens[end] == "{" { enclosed(&tokens[end..], "}") } else { (&[][..], &tokens[end + 1..]) };
        tokens = rest;
        if !is_public {
            continue;
        }
        match head.strip_prefix(&["typedef"]).unwrap_or(head) {
            ["extern"] => scope(body, prefix, true, names),
            ["namespace", name] => scope(body, &format!("{prefix}{name}::"), true, names),
            ["enum", ..] if !body.is_empty() => {
                // A shift in a value would look like a bracket, and no value has a comma.
                let values = body.split(|&token| token == ",").filter_map(|value| value.first());
                names.extend(values.map(|value| format!("value {prefix}{value}")));
            }
            [kind @ ("class" | "struct"), name, ..] if !body.is_empty() => {
                names.insert(format!("name {prefix}{name}"));
                scope(body, &format!("{prefix}{name}::"), *kind == "struct", names);
            }
            // A program can do nothing with a class that is only announced.
            ["class" | "struct", _] => {}
            _ => names.extend(member(head, prefix)),
        }
    }
}

/// What a statement declares that opens no scope.
fn member(head: &[&str], prefix: &str) -> Option<String> {
    if head.ends_with(&["=", "delete"]) || head.contains(&"~") {
        return None;
    }
    let operator = head.iter().position(|&token| token == "operator");
    let after_operator = |start: usize| Some(start + head[start..].iter().position(|&token| token == "(")?);
    let end =
        operator.map_or_else(|| find_outside_brackets(head, &["(", "=", "["]), after_operator).unwrap_or(head.len());
    match &head[end..] {
        ["(", "*", name, ..] => Some(format!("name {prefix}{name}")),
        from_parameters @ ["(", ..] => {
            let name = head[operator.unwrap_or(end.checked_sub(1)?)..end].concat();
            let (parameters, _) = enclosed(from_parameters, ")");
            let count = if parameters == ["void"] { 0 } else { split_at_commas(parameters).len() };
            Some(format!("function {prefix}{name}/{count}"))
        }
        _ => Some(format!("name {prefix}{}", head[..end].last()?)),
    }
}

#[test]
fn each_kind_of_public_declaration_is_found() {
    let header = r#"
#define GUARD_H_
#define BIT(n) (1 << n)
extern "C" { typedef enum kind_t { ONE = (1 << 0), TWO, } kind_t; typedef void (*callback)(int); int run(void); }
namespace tools {
using Consumer = std::function<void(int, int)>;
class Tool {
  int hidden_(int);
 public:
  struct Token { int id = 0; };
  Tool(const Tool&) = delete;
  bool Run(std::map<int, int> values, bool flag = false) const { return helper(1 < 2); }
  bool Run();
  Tool& operator=(Tool&&);
 private:
  int secret_;
};
}"#;
    let expected = [
        "function run/0",
        "function tools::Tool::Run/0",
        "function tools::Tool::Run/2",
        "function tools::Tool::operator=/1",
        "macro BIT",
        "name callback",
        "name kind_t",
        "name tools::Consumer",
        "name tools::Tool",
        "name tools::Tool::Token",
        "name tools::Tool::Token::id",
        "value ONE",
        "value TWO",
    ];
    assert_eq!(Vec::from_iter(declared(header)), expected);
}
