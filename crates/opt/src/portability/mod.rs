//! Makes a module safe to run, or fit for drivers that lack something.

mod amd;
mod exits;
mod half;
mod interlock;
mod memory_model;
mod robust_access;
mod stages;
mod untyped;
mod volatile;

pub(crate) use self::interlock::place_interlocks;
use crate::prelude::*;
use crate::registry::bind;

pub(crate) static PASSES: PassGroup = PassGroup {
    title: "Safety and portability",
    with_unknown: WithUnknown::Refuses,
    passes: &[
        PassInfo::new("--amd-ext-to-khr", "Replace AMD's ballot, cube, time and trinary instructions", amd::replace)
            .changing_results(),
        PassInfo::new(
            "--convert-relaxed-to-half",
            "Do RelaxedPrecision arithmetic in 16 bits, and remove the decoration",
            half::convert_relaxed,
        )
        .changing_results(),
        PassInfo::new(
            "--convert-to-untyped",
            "Use untyped pointers for buffers, push constants and shared blocks",
            untyped::convert_to_untyped,
        ),
        PassInfo::new(
            "--dedupe-interlock-invocation",
            "Begin and end a fragment shader's critical section exactly once",
            place_interlocks,
        ),
        PassInfo::new(
            "--graphics-robust-access",
            "Clamp every index to its array, matrix or vector, and texel pointers to their image",
            robust_access::clamp_indices,
        )
        .changing_results(),
        PassInfo::with_argument(
            "--modify-maximal-reconvergence",
            "add|remove",
            None,
            "Add MaximallyReconvergesKHR to every entry point, or remove it",
            |text| match text {
                "add" => Ok(bind(stages::add_reconvergence)),
                "remove" => Ok(bind(stages::remove_reconvergence)),
                _ => Err(format!("`{text}` is neither `add` nor `remove`")),
            },
        )
        .with_unknown(WithUnknown::Runs),
        PassInfo::new("--relax-float-ops", "Mark all 32-bit float operations RelaxedPrecision", half::relax)
            .changing_results(),
        PassInfo::new(
            "--replace-invalid-opcode",
            "Replace derivatives by zero, and remove barriers, in stages that have none",
            stages::replace_invalid,
        )
        .changing_results(),
        PassInfo::new(
            "--spread-volatile-semantics",
            "Make volatile the built-ins that can change while a shader runs",
            volatile::spread,
        ),
        PassInfo::new("--upgrade-memory-model", "Go from the GLSL450 memory model to Vulkan's", memory_model::upgrade),
        PassInfo::new("--workaround-1209", "Leave a loop where it has an OpUnreachable", |cx| {
            cx.each_function(exits::break_at_unreachable)
        }),
        PassInfo::new(
            "--wrap-opkill",
            "Move each OpKill that a continue construct reaches into a function of its own",
            exits::wrap_kills,
        ),
    ],
};

/// The functions with these ids and all that they call, each once.
fn reached_from(module: &Module, roots: impl IntoIterator<Item = Id>) -> Vec<Function> {
    let (mut pending, mut seen, mut reached) = (Vec::from_iter(roots), Set::default(), Vec::new());
    while let Some(id) = pending.pop() {
        if let Some(function) = module.function_named(id).filter(|_| seen.insert(id)) {
            pending.extend(module.function_insts(function).filter_map(callee));
            reached.push(function);
        }
    }
    reached
}

fn callee(inst: InstRef<'_>) -> Option<Id> {
    inst.view::<view::FunctionCall<'_>>().map(|call| call.function)
}

/// The functions of the entry points whose stage `is_chosen` accepts.
fn entries(module: &Module, is_chosen: impl Fn(ExecutionModel) -> bool) -> Vec<Id> {
    module.entry_points().filter(|entry| is_chosen(entry.execution_model)).map(|entry| entry.entry_point).collect()
}

/// Removes these decorations from all ids and members.
fn remove_decorations(editor: &mut Editor, unwanted: &[Decoration]) {
    editor.remove_if(Section::Annotations, |inst| {
        inst.view::<view::AnyDecorate<'_>>().is_some_and(|found| unwanted.contains(&found.decoration))
    });
}
