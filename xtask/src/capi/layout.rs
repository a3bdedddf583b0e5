//! Has a C compiler compare our headers with those that they stand in for: enum values, layouts and signatures.

use std::fmt::Write;
use std::path::Path;
use std::process::Command;

use anyhow::{Result, ensure};
use spirv_kit_bench::paths;

use super::{ensure_same, output};
use crate::skipped;

fn is_name(letter: char) -> bool {
    letter.is_ascii_alphanumeric() || letter == '_'
}

fn last_name(text: &str) -> Option<&str> {
    text.rsplit(|letter| !is_name(letter)).find(|word| !word.is_empty())
}

fn is_ours(name: &str) -> bool {
    name.starts_with("spv") || name.starts_with("shaderc_spvc")
}

/// Statements that print each enumerator, size and offset that preprocessed C declares, and each of SPIRV-Cross's
/// constants among the definitions of `macros`.
fn measurements(declarations: &str, macros: &str) -> String {
    let mut program = String::new();
    let mut print = |expression: &str| {
        _ = writeln!(program, "printf(\"%s = %lld\\n\", \"{expression}\", (long long)({expression}));")
    };
    let constants = macros.lines().filter_map(|line| line.strip_prefix("#define ")?.split_once(' '));
    for (name, value) in constants {
        if name.starts_with("SPVC_") && name.chars().all(is_name) && !value.trim().is_empty() {
            print(name);
        }
    }
    for definition in declarations.split("typedef ").skip(1) {
        let Some((head, (body, tail))) =
            definition.split_once('{').and_then(|(head, rest)| Some((head, rest.split_once('}')?)))
        else {
            continue;
        };
        let Some(name) = tail.split(';').next().and_then(last_name).filter(|name| is_ours(name) && !head.contains(';'))
        else {
            continue;
        };
        print(&format!("sizeof({name})"));
        if head.starts_with("enum") {
            body.split(',').filter_map(|member| last_name(member.split('=').next()?)).for_each(&mut print);
        } else {
            let declarators = body.split([';', ',']).filter_map(|declarator| declarator.split('[').next());
            for field in declarators.filter_map(last_name) {
                print(&format!("offsetof({name}, {field})"));
                print(&format!("sizeof((({name}*)0)->{field})"));
            }
        }
    }
    program
}

/// The prototypes of preprocessed C, each with its function's name.
fn prototypes(declarations: &str) -> Vec<(&str, &str)> {
    let statements = declarations.split(';').filter(|text| !text.contains("typedef") && !text.contains('}'));
    statements
        .filter_map(|text| Some((last_name(text.split_once('(')?.0).filter(|name| is_ours(name))?, text)))
        .collect()
}

/// Gives the count of values and of functions.
fn compare_header(theirs: &Path, ours: &str) -> Result<[usize; 2]> {
    let (folder, include) = (tempfile::tempdir()?, paths::root().join("crates/capi/include"));
    let compiler = || {
        let mut compiler = Command::new("cc");
        compiler.arg("-I").arg(&include).arg("-Werror=implicit-function-declaration");
        compiler
    };
    let declarations = output(compiler().args(["-E", "-P"]).arg(theirs))?;
    let functions = prototypes(&declarations);
    // Naming a function shows that it is declared, and declaring it again that the signatures agree.
    let names = String::from_iter(functions.iter().map(|(name, _)| format!("(void)sizeof(&{name});\n")));
    let again = String::from_iter(functions.iter().map(|(_, prototype)| format!("{prototype};")));
    let macros = output(compiler().args(["-E", "-dM"]).arg(theirs))?;
    let (source, program) = (folder.path().join("layout.c"), folder.path().join("layout"));
    std::fs::write(
        &source,
        format!("#include <stdio.h>\nint main(void) {{\n{names}{}}}\n{again}\n", measurements(&declarations, &macros)),
    )?;
    let [theirs, ours] = [theirs, &include.join(ours)].map(|header| {
        output(compiler().arg("-include").arg(header).arg(&source).arg("-o").arg(&program))
            .and_then(|_| output(&mut Command::new(&program)))
    });
    let theirs = theirs?;
    ensure_same("a header", &ours?, &theirs)?;
    ensure!(!functions.is_empty() && !theirs.is_empty(), "nothing was found to compare");
    Ok([theirs.lines().count(), functions.len()])
}

pub(crate) fn compare() -> Result<()> {
    let tools = (paths::judges()?.join("include/spirv-tools/libspirv.h"), "spirv-tools/libspirv.h");
    let shared = paths::shared().inspect_err(|absent| skipped::note("comparing spvc.h with shaderc's", absent));
    let spvc = shared.ok().map(|shared| (shared.join("interfaces/spvc.h"), "shaderc/spvc.h"));
    let cross = "spirv_cross/spirv_cross_c.h";
    let cross = (super::cross::peer_headers()?.join(cross), cross);
    for (theirs, ours) in [tools, cross].into_iter().chain(spvc) {
        let [values, functions] = compare_header(&theirs, ours)?;
        println!("{ours}: {values} values, sizes and offsets and {functions} signatures are the reference's.");
    }
    Ok(())
}
