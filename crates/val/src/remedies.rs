//! Names the flags that would make an error go away.
//!
//! The module is validated again with each flag that bears on one of its errors. So a valid module pays nothing, and
//! no flag is named on a guess.

use hashbrown::HashSet;
use spirv_kit_diagnostic::Diagnostic;
use spirv_kit_grammar::TargetEnv;

use crate::Options;
use crate::report::one_of;

/// A flag that relaxes some rules.
struct Remedy {
    /// Completes "this is accepted with".
    advice: &'static str,
    /// The codes of the rules that it relaxes. No run is spent on other errors.
    codes: &'static [&'static [&'static str]],
    apply: fn(&mut Options),
}

const LAYOUT: &[&str] = &["block-layout"];
const POINTERS: &[&str] = &[
    "logical-pointer-use",
    "logical-pointer-result",
    "pointer-argument",
    "pointer-in-variable",
    "return-type",
    "variable-pointer-target",
    "variable-pointer-length",
    "variable-pointer-sources",
];
const HLSL: &[&str] = &[
    "call-signature",
    "load-type",
    "opaque-member",
    "opaque-store",
    "operand-type",
    "phi-type",
    "resource-binding",
    "sampled-image-use",
    "undefined-descriptor",
    "varying-image-offset",
];
/// The rules that later environments relax.
const ENVIRONMENT: &[&str] =
    &["block-layout", "local-size-id", "subgroup-memory-scope", "unsupported-capability", "version-too-new"];

macro_rules! switch {
    ($flag:literal, $option:ident, $($codes:expr),+) => {
        Remedy { advice: concat!("`", $flag, "`"), codes: &[$($codes),+], apply: |options| options.$option = true }
    };
}

macro_rules! limit {
    ($flag:literal, $limit:ident, $code:literal) => {
        Remedy {
            advice: concat!("a higher `", $flag, "`"),
            codes: &[&[$code]],
            apply: |options| options.limits.$limit = u32::MAX,
        }
    };
}

/// The narrower flag comes first. `--skip-block-layout` is left out, since it stands for no feature of a device.
const REMEDIES: &[Remedy] = &[
    switch!("--relax-block-layout", relax_block_layout, LAYOUT),
    switch!("--uniform-buffer-standard-layout", uniform_buffer_standard_layout, LAYOUT),
    switch!("--scalar-block-layout", scalar_block_layout, LAYOUT),
    switch!("--workgroup-scalar-block-layout", workgroup_scalar_block_layout, LAYOUT),
    switch!("--allow-localsizeid", allow_local_size_id, &["local-size-id"]),
    switch!("--allow-offset-texture-operand", allow_offset_texture_operand, &["varying-image-offset"]),
    switch!("--allow-vulkan-32-bit-bitwise", allow_vulkan_32_bit_bitwise, &["bit-base-width"]),
    switch!("--relax-struct-store", relax_struct_store, &["store-type"]),
    switch!("--relax-logical-pointer", relax_logical_pointer, POINTERS),
    switch!("--before-hlsl-legalization", before_hlsl_legalization, POINTERS, HLSL),
    limit!("--max-struct-members", struct_members, "type-limit"),
    limit!("--max-struct-depth", struct_depth, "type-limit"),
    limit!("--max-function-args", function_args, "type-limit"),
    limit!("--max-local-variables", local_variables, "variable-limit"),
    limit!("--max-global-variables", global_variables, "variable-limit"),
    limit!("--max-switch-branches", switch_branches, "switch"),
    limit!("--max-control-flow-nesting-depth", control_flow_nesting_depth, "nesting-depth"),
    limit!("--max-access-chain-indexes", access_chain_indexes, "access-chain-limit"),
    limit!("--max-id-bound", id_bound, "id-bound"),
];

/// What tells one error from another across runs. The message may change with the flags.
fn identity(error: &Diagnostic) -> (Option<usize>, &'static str) {
    (error.instruction(), error.code)
}

/// Gives each error a help text with the flags that cure it. `validate` finds the errors under other options.
#[cold]
pub(crate) fn suggest(errors: &mut [Diagnostic], options: &Options, validate: impl Fn(&Options) -> Vec<Diagnostic>) {
    let broken: HashSet<&str> = errors.iter().map(|error| error.code).collect();
    let bears_on = |codes: &[&str]| codes.iter().any(|code| broken.contains(code));
    let mut advice = vec![Vec::new(); errors.len()];
    // Validates again under other options, and tells whether that cured anything.
    let mut attempt = |other: Options, text: String| {
        if other == *options {
            return false;
        }
        let cured = cured(errors, &validate(&other), options.max_errors);
        for &index in &cured {
            advice[index].push(text.clone());
        }
        !cured.is_empty()
    };

    for remedy in REMEDIES.iter().filter(|remedy| remedy.codes.iter().any(|codes| bears_on(codes))) {
        let mut relaxed = options.clone();
        (remedy.apply)(&mut relaxed);
        attempt(relaxed, remedy.advice.to_owned());
    }
    if bears_on(ENVIRONMENT) {
        // Only the oldest environment that helps is named.
        for target_env in later_environments(options.target_env) {
            if attempt(Options { target_env, ..options.clone() }, format!("`--target-env {}`", target_env.name())) {
                break;
            }
        }
    }

    for (error, advice) in errors.iter_mut().zip(advice).filter(|(_, advice)| !advice.is_empty()) {
        error.help = Some(format!("this is accepted with {}", one_of(&advice)));
    }
}

/// The indexes of the errors that are gone. A flag that trades an error for a new one cures nothing.
fn cured(before: &[Diagnostic], after: &[Diagnostic], max_errors: usize) -> Vec<usize> {
    let known: HashSet<_> = before.iter().map(identity).collect();
    let left: HashSet<_> = after.iter().map(identity).collect();
    // A full list says nothing of the instructions after its last.
    let horizon = before.last().filter(|_| before.len() >= max_errors).map(Diagnostic::instruction);
    let is_new = |error| !known.contains(&identity(error)) && horizon.is_none_or(|last| error.instruction() <= last);
    if after.iter().any(is_new) {
        return Vec::new();
    }
    (0..before.len()).filter(|&index| !left.contains(&identity(&before[index]))).collect()
}

/// The later versions of the same API and profile, oldest first.
fn later_environments(env: TargetEnv) -> Vec<TargetEnv> {
    let age = |env: TargetEnv| (env.api_version(), env.version());
    let is_later = |other: &TargetEnv| {
        other.family() == env.family() && other.is_embedded() == env.is_embedded() && age(*other) > age(env)
    };
    let mut later: Vec<_> = TargetEnv::ALL.iter().copied().filter(is_later).collect();
    later.sort_by_key(|&env| age(env));
    later
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_code_names_a_rule() {
        let lists = REMEDIES.iter().flat_map(|remedy| remedy.codes).chain([&ENVIRONMENT]);
        for code in lists.copied().flatten() {
            assert!(crate::rule_named(code).is_some(), "{code}");
        }
    }
}
