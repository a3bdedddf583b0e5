//! Each file of `variants/` is a valid module, and stops being one with each change that its comments list.
//!
//! A line that starts with `;-` takes the place of the instruction above it. The line after it has the code and the
//! message of the first error that this must give:
//!
//! ```text
//! %swapped = OpVectorShuffle %v2float %uv %uv 1 0
//! ;- %swapped = OpVectorShuffle %v2float %uv %uv 1
//! ;  shuffle-index: %v2float has 2 components, but the shuffle selects 1
//! ```

use spirv_kit_grammar::TargetEnv;
use spirv_kit_text::{AssembleOptions, assemble};

/// The first error of a module, as the files write it.
fn first_error(lines: &[&str], env: TargetEnv) -> Option<String> {
    let words = assemble(with_names(lines), &AssembleOptions::from(env)).unwrap();
    let error = spirv_kit_val::validate(&spirv_kit_binary::read(&words).unwrap(), env).err()?;
    let first = &error.problems()[0];
    Some(format!(";  {}: {}", first.code, first.message))
}

/// The text with an `OpName` for each id, so that messages call the ids what the text calls them.
fn with_names(lines: &[&str]) -> String {
    let instructions: Vec<&str> = lines.iter().copied().filter(|line| !line.starts_with(';')).collect();
    let ids = instructions.iter().filter_map(|line| line.strip_prefix('%')?.split(' ').next());
    let names: String = ids.map(|id| format!("OpName %{id} \"{id}\"\n")).collect();
    let follows_names = |line: &&str| line.starts_with("OpDecorate") || line.contains(" = OpType");
    let (before, after) = instructions.split_at(instructions.iter().position(follows_names).unwrap());
    format!("{}\n{names}{}\n", before.join("\n"), after.join("\n"))
}

fn check(text: &str, env: TargetEnv) {
    let lines: Vec<&str> = text.lines().collect();
    assert_eq!(first_error(&lines, env), None);
    let mut variants = 0;
    for (index, line) in lines.iter().enumerate() {
        let Some(replacement) = line.strip_prefix(";- ") else { continue };
        let replaced = lines[..index].iter().rposition(|line| !line.starts_with(';')).unwrap();
        let mut variant = lines.clone();
        variant[replaced] = replacement;
        assert_eq!(first_error(&variant, env).as_deref(), Some(lines[index + 1]), "with {replacement}");
        variants += 1;
    }
    assert_ne!(variants, 0);
}

#[test]
fn arithmetic() {
    check(include_str!("variants/arithmetic.spvasm"), TargetEnv::Vulkan1_3);
}

#[test]
fn control_flow() {
    check(include_str!("variants/control-flow.spvasm"), TargetEnv::Vulkan1_3);
}

#[test]
fn cooperative_matrices() {
    check(include_str!("variants/cooperative-matrices.spvasm"), TargetEnv::Vulkan1_3);
}

#[test]
fn cooperative_vectors() {
    check(include_str!("variants/cooperative-vectors.spvasm"), TargetEnv::Universal1_6);
}

#[test]
fn debug_info() {
    check(include_str!("variants/debug-info.spvasm"), TargetEnv::Universal1_6);
}

#[test]
fn graphs() {
    check(include_str!("variants/graphs.spvasm"), TargetEnv::Universal1_6);
}

#[test]
fn kernel() {
    check(include_str!("variants/kernel.spvasm"), TargetEnv::Universal1_3);
}
