//! The passes that make a module safe to run, or fit for a driver.

use super::{ModeChange, amd, exits, half, memory_model, place_interlocks, robust_access, stages, untyped, volatile};

passes! {
    title: "Safety and portability",
    with_unknown: Refuses,

    /// Replace AMD's ballot, cube, time and trinary instructions.
    fn amd_ext_to_khr() {
        flag: "--amd-ext-to-khr",
        traits: CHANGES_RESULTS,
        run: amd::replace,
    }

    /// Do RelaxedPrecision arithmetic in 16 bits, and remove the decoration.
    fn convert_relaxed_to_half() {
        flag: "--convert-relaxed-to-half",
        traits: CHANGES_RESULTS,
        run: half::convert_relaxed,
    }

    /// Use untyped pointers for buffers, push constants and shared blocks.
    fn convert_to_untyped() {
        flag: "--convert-to-untyped",
        run: untyped::convert_to_untyped,
    }

    /// Begin and end a fragment shader's critical section exactly once.
    fn dedupe_interlock_invocation() {
        flag: "--dedupe-interlock-invocation",
        run: place_interlocks,
    }

    /// Clamp every index to its array, matrix or vector, and texel pointers to their image.
    fn graphics_robust_access() {
        flag: "--graphics-robust-access",
        traits: CHANGES_RESULTS,
        run: robust_access::clamp_indices,
    }

    /// Add MaximallyReconvergesKHR to every entry point, or remove it.
    fn modify_maximal_reconvergence(change: ModeChange) {
        flag: "--modify-maximal-reconvergence",
        argument: "add|remove" => ModeChange::parse,
        with_unknown: Runs,
        run: move |cx| match change {
            ModeChange::Add => stages::add_reconvergence(cx),
            ModeChange::Remove => stages::remove_reconvergence(cx),
        },
    }

    /// Mark all 32-bit float operations RelaxedPrecision.
    fn relax_float_ops() {
        flag: "--relax-float-ops",
        traits: CHANGES_RESULTS,
        run: half::relax,
    }

    /// Replace derivatives by zero, and remove barriers, in stages that have none.
    fn replace_invalid_opcode() {
        flag: "--replace-invalid-opcode",
        traits: CHANGES_RESULTS,
        run: stages::replace_invalid,
    }

    /// Make volatile the built-ins that can change while a shader runs.
    fn spread_volatile_semantics() {
        flag: "--spread-volatile-semantics",
        run: volatile::spread,
    }

    /// Go from the GLSL450 memory model to Vulkan's.
    fn upgrade_memory_model() {
        flag: "--upgrade-memory-model",
        run: memory_model::upgrade,
    }

    /// Leave a loop where it has an OpUnreachable.
    fn workaround_1209() {
        flag: "--workaround-1209",
        run: |cx| cx.each_function(exits::break_at_unreachable),
    }

    /// Move each OpKill that a continue construct reaches into a function of its own.
    fn wrap_opkill() {
        flag: "--wrap-opkill",
        run: exits::wrap_kills,
    }
}
