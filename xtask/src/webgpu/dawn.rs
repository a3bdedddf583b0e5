//! Dawn and its compiler Tint, behind `xtask/drivers/dawn.mjs`.

use std::path::PathBuf;
use std::process::Command;
use std::sync::{Arc, LazyLock};

use anyhow::{Context, Result, anyhow, bail, ensure};
use base64::prelude::{BASE64_STANDARD, Engine};
use serde::Deserialize;
use serde_json::{Value, json};
use spirv_kit::cross::front::Output;
use spirv_kit::cross::{WgslBinding, WgslPart};
use spirv_kit::interp::{Binding, Buffers, Resource};
use spirv_kit_bench::paths;

use crate::cross::worker::{self, NO_ANSWER, Shader, Worker, with_worker};
use crate::lavapipe::dispatch::{self, BUFFER_BYTES, Dispatch};
use crate::triage;

/// The packages of npm that the driver needs, and those that check it.
const PACKAGES: [&str; 4] = ["webgpu@0.6.2", "typescript@5.9.3", "@types/node@20.19.0", "oxlint@1.14.0"];

fn folder() -> Result<PathBuf> {
    Ok(paths::judges()?.join("dawn"))
}

pub(crate) fn install() -> Result<()> {
    let record = folder()?.join("installed");
    if std::fs::read_to_string(&record).is_ok_and(|installed| installed == PACKAGES.join(" ")) {
        return Ok(());
    }
    std::fs::create_dir_all(folder()?)?;
    let mut npm = Command::new("npm");
    npm.args(["install", "--silent", "--ignore-scripts", "--prefix"]).arg(folder()?).args(PACKAGES);
    ensure!(npm.status().context("cannot start npm")?.success(), "npm could not install Dawn");
    Ok(std::fs::write(record, PACKAGES.join(" "))?)
}

/// The driver, copied to where Node finds the packages.
fn script() -> Result<PathBuf> {
    static COPY: LazyLock<Result<PathBuf>> = LazyLock::new(|| {
        let copy = folder()?.join("dawn.mjs");
        std::fs::copy(paths::root().join("xtask/drivers/dawn.mjs"), &copy)?;
        Ok(copy)
    });
    COPY.as_ref().cloned().map_err(|error| anyhow!("Dawn is not installed: run `cargo xtask setup` ({error})"))
}

/// Runs the type checker and the linter on the driver.
pub(super) fn lint() -> Result<()> {
    let types =
        "--noEmit --checkJs --strict --skipLibCheck --module nodenext --target es2022 --types node,@webgpu/types";
    for (tool, flags) in [("tsc", types), ("oxlint", "--deny-warnings")] {
        let mut command = Command::new(folder()?.join("node_modules/.bin").join(tool));
        command.current_dir(folder()?).args(flags.split(' ')).arg(script()?);
        ensure!(
            command.status().with_context(|| format!("cannot start {tool}"))?.success(),
            "{tool} rejects the driver"
        );
    }
    Ok(())
}

#[derive(Deserialize)]
struct Answer {
    #[serde(default)]
    buffers: Vec<String>,
    error: Option<String>,
}

/// The backend `null` only validates, and `vulkan` is lavapipe.
fn ask(backend: &'static str, request: &Value) -> Result<Answer> {
    let start = || {
        let mut command = Command::new("sh");
        command.args(["-c", "exec node \"$@\" 3>&1 >/dev/null", "node"]).arg(script()?).arg(backend);
        dispatch::choose_lavapipe(&mut command)?;
        Worker::start(command.env("LD_LIBRARY_PATH", paths::judges()?.join("lib")), b'\n')
    };
    let line = with_worker(backend, start, |worker| worker.ask(&request.to_string()))?;
    ensure!(line != NO_ANSWER, "Dawn crashed or took too long");
    Ok(serde_json::from_str(&line)?)
}

/// Why Tint rejects a text, if it does. The text is kept in a file, which the complaint names.
pub(super) fn complaint(text: &str) -> Result<Option<String>> {
    let check = |_: &[PathBuf]| {
        let answer = ask("null", &json!({ "kind": "check", "source": text }))?;
        Ok(answer.error.map_or("ok".into(), |error| triage::first_line(&error).into()))
    };
    let compiled = worker::judge(PACKAGES[0], &[Shader { stage: "wgsl", text }], check)?;
    Ok(compiled.complaint.map(|complaint| format!("{complaint} ({})", compiled.path.display())))
}

fn stage(output: &Output) -> Result<Value> {
    Ok(json!({ "source": output.text(), "interface": serde_json::from_str::<Value>(&output.interface_json())? }))
}

/// Why two stages make no render pipeline with the layout that they report, if they do not.
pub(super) fn pipeline_complaint(vertex: &Output, fragment: &Output) -> Result<Option<String>> {
    let answer = ask("vulkan", &json!({ "kind": "render", "vertex": stage(vertex)?, "fragment": stage(fragment)? }))?;
    Ok(answer.error.map(|error| triage::first_line(&error).into()))
}

/// The storage buffers after one workgroup has run.
pub(crate) fn run(dispatch: &Dispatch, output: &Output) -> Result<Buffers> {
    let Output::Wgsl(translation) = output else { bail!("the output is not WGSL") };
    let mut contents = dispatch.inputs();
    let resource = |binding: &WgslBinding| match (binding.part, binding.source.unwrap_or_default()) {
        (WgslPart::PushConstants, _) => Resource::PushConstants,
        (_, source) => Resource::Buffer(Binding {
            set: source.group,
            binding: source.binding,
            element: binding.element.unwrap_or(0),
        }),
    };
    let mut used = Vec::new();
    let mut bound = Vec::new();
    for resource in translation.bindings.iter().map(resource) {
        bound.push(used.iter().position(|&earlier| earlier == resource).unwrap_or(used.len()));
        used.extend((!used.contains(&resource)).then_some(resource));
    }
    let encode = |resource| {
        let mut bytes = contents.get(resource).with_context(|| format!("nothing is bound to {resource:?}"))?.to_vec();
        bytes.resize(BUFFER_BYTES, 0);
        Ok(BASE64_STANDARD.encode(bytes))
    };
    let buffers = used.iter().map(encode).collect::<Result<Vec<_>>>()?;
    let answer = ask("vulkan", &json!({ "kind": "run", "stage": stage(output)?, "buffers": buffers, "bound": bound }))?;
    if let Some(error) = answer.error {
        bail!("Dawn: {}", triage::first_line(&error));
    }
    for (resource, text) in used.into_iter().zip(answer.buffers) {
        contents.insert(resource, Arc::from(BASE64_STANDARD.decode(text)?));
    }
    Ok(dispatch.storage_buffers().map(|buffer| (buffer, contents[&buffer].clone())).collect())
}
