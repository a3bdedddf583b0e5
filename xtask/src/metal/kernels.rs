//! Compares the buffers that our kernels leave with lavapipe's.

use std::fs;
use std::sync::Arc;

use anyhow::{Context, Result};
use spirv_kit::interp::{Binding, Buffers, Resource};
use spirv_kit::reflect::Reflection;
use spirv_kit::{Module, binary};

use super::host::{self, Kernel, Launch};
use super::{Case, Outcome};
use crate::cross::worker::hash;
use crate::lavapipe::dispatch::{Dispatch, Fill};
use crate::lavapipe::{Verdict, ask_interpreter};

pub(super) fn judge(kernel: Kernel<'_>, case: &Case) -> Result<Outcome> {
    let mut worst = Outcome::Identical;
    for &fill in &case.fills {
        worst = worst.max(judge_with(kernel, case, fill)?);
    }
    Ok(worst)
}

fn judge_with(kernel: Kernel<'_>, case: &Case, fill: Fill) -> Result<Outcome> {
    let mut dispatch = Dispatch::of(&case.module, fill)?;
    if let Some(binding) = case.addressed_binding {
        dispatch = dispatch.with_address_of(binding);
    }
    // Lavapipe takes longest, so a digest of its buffers is kept.
    let name = hash((binary::write(&case.module), matches!(fill, Fill::Floats)));
    let record = kernel.program.with_file_name(format!("../lavapipe-{name}"));
    let expected = fs::read_to_string(&record).or_else(|_| {
        let digest = dispatch.run(&case.module).map(|buffers| hash(&buffers)).unwrap_or_default();
        fs::write(&record, &digest).map(|()| digest)
    })?;
    if expected.is_empty() {
        return Ok(Outcome::NoVerdict("lavapipe gave no result".into()));
    }
    let (results, trouble) = match execute(kernel, case, &dispatch) {
        Ok(Err(reason)) => return Ok(Outcome::NoVerdict(reason.into())),
        Ok(Ok(results)) if hash(&results) == expected => return Ok(Outcome::Identical),
        // A generated program has only one right result, and the interpreter cannot be given an address.
        Ok(Ok(_)) if case.addressed_binding.is_some() => return Ok(Outcome::Different("its buffers differ".into())),
        Err(error) if case.addressed_binding.is_some() => return Ok(Outcome::Different(format!("{error:#}"))),
        Ok(Ok(results)) => (results, String::new()),
        // After a crash the inputs stand for the results, to learn whether the module is itself undefined.
        Err(error) => (storage_buffers(&dispatch, dispatch.inputs()), format!("{error:#}; ")),
    };
    Ok(match ask_interpreter(&case.module, &dispatch, &results) {
        Verdict::Same if trouble.is_empty() => Outcome::Allowed,
        Verdict::Same => Outcome::NoVerdict(trouble + "it writes nothing that is defined"),
        Verdict::CannotTell(reason) => Outcome::NoVerdict(trouble + &reason),
        Verdict::Different(what) => Outcome::Different(trouble + &what),
    })
}

fn storage_buffers(dispatch: &Dispatch, mut all: Buffers) -> Buffers {
    let storage: Vec<Resource> = dispatch.storage_buffers().collect();
    all.retain(|name, _| storage.contains(name));
    all
}

fn workgroup_size(module: &Module) -> Result<[u32; 3]> {
    let size = Reflection::new(module)?.entry_points().next().and_then(|entry| entry.workgroup_size?.value());
    size.context("the kernel has no size")
}

/// The storage buffers after the kernel has run, or why it is known that it cannot.
fn execute(kernel: Kernel<'_>, case: &Case, dispatch: &Dispatch) -> Result<Result<Buffers, &'static str>> {
    let inputs = dispatch.inputs();
    let number_of = |name: Resource| inputs.keys().position(|&own| own == name);
    let addressed = case.addressed_binding.map(|binding| Resource::Buffer(Binding { set: 0, binding, element: 0 }));
    let launch = Launch {
        size: workgroup_size(&case.module)?,
        buffers: inputs.values().map(|bytes| &bytes[..]).collect(),
        address: addressed.and_then(number_of).zip(number_of(Resource::PushConstants)),
    };
    let results =
        kernel.run(&launch, &case.translation.slots, |slot, element| number_of(host::resource(slot, element)?))?;
    let named = |results: Vec<Vec<u8>>| inputs.keys().copied().zip(results.into_iter().map(Arc::from)).collect();
    Ok(results.map(|results| storage_buffers(dispatch, named(results))))
}
