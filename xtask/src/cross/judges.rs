//! The compilers that judge a translation.

use std::path::PathBuf;
use std::process::Command;

use anyhow::{Context, Result};
use serde_json::{Value, json};
use spirv_kit_bench::paths;

use super::worker::{self, Compiled, Shader, Worker, with_worker};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Judge {
    /// glslang, by the rules `vulkan` or `gl`. It accepts much that drivers refuse. The first also writes a module.
    Glslang(&'static str),
    /// FXC below shader model 6.0, and DXC from there on. The model is as 51 for 5.1. Both also write their bytecode
    /// and its listing.
    Direct3d(u32),
    /// Mesa's compiler and linker for desktop OpenGL.
    Mesa,
    MesaEs,
    /// Chromium's WebGL of this version.
    WebGl(u32),
}

impl Judge {
    /// Whether it takes shaders of a stage, by glslang's name for that.
    pub(crate) fn takes(self, stage: &str) -> bool {
        match self {
            Self::Glslang(_) => true,
            Self::Direct3d(model) => d3d_stage(stage).is_some_and(|(_, first)| model >= first),
            Self::Mesa | Self::MesaEs => matches!(stage, "vert" | "tesc" | "tese" | "geom" | "frag" | "comp"),
            Self::WebGl(_) => matches!(stage, "vert" | "frag"),
        }
    }

    /// Whether a complaint says that the judge lacks an extension that the text asks for.
    pub(crate) fn lacks_extension(self, complaint: &str) -> bool {
        match self {
            Self::Mesa | Self::MesaEs => {
                complaint.contains("error: extension `") && complaint.contains("' unsupported")
            }
            Self::WebGl(_) => complaint.contains("extension is not supported"),
            Self::Glslang(_) | Self::Direct3d(_) => false,
        }
    }

    /// Compiles one shader. Mesa and WebGL also take several, and link them.
    pub(crate) fn compile(self, shaders: &[Shader<'_>]) -> Result<Compiled> {
        let mut compiled = worker::judge(&format!("{self:?}"), shaders, |files| match self {
            Self::Glslang(rules) => glslang(&format!("{rules} {} {}", shaders[0].stage, files[0].display())),
            Self::Direct3d(model) => direct3d(model, shaders[0].stage, &files[0].display().to_string()),
            Self::Mesa => mesa("gl", shaders, files),
            Self::MesaEs => mesa("es", shaders, files),
            Self::WebGl(version) => webgl(version, shaders),
        })?;
        if let (Self::Direct3d(_), Some(log)) = (self, &mut compiled.complaint) {
            // Warnings and the file's name come before the first error.
            let start = log.find("error X").or_else(|| log.find(": error: ")).unwrap_or(0);
            log.drain(..start);
        }
        Ok(compiled)
    }
}

fn glslang(request: &str) -> Result<String> {
    let start = || {
        let driver = worker::driver("glslbatch", |cc| {
            let judges = paths::judges()?;
            cc.arg("-isystem").arg(judges.join("include")).arg("-L").arg(judges.join("lib"));
            cc.args(["-Xlinker", "-rpath", "-Xlinker"]).arg(judges.join("lib"));
            cc.args(["-lglslang", "-lglslang-default-resource-limits"]);
            Ok(())
        })?;
        // On some shaders with `precise`, glslang allocates without end.
        Worker::start(Command::new("sh").args(["-c", "ulimit -d 1000000; exec \"$0\""]).arg(driver), b'\n')
    };
    with_worker("glslang", start, |worker| worker.ask(request))
}

/// The letters of a stage's profiles, and the first model that has it.
fn d3d_stage(stage: &str) -> Option<(&'static str, u32)> {
    Some(match stage {
        "vert" => ("vs", 30),
        "frag" => ("ps", 30),
        "geom" => ("gs", 40),
        "comp" => ("cs", 40),
        "tesc" => ("hs", 50),
        "tese" => ("ds", 50),
        "rgen" | "rint" | "rahit" | "rchit" | "rmiss" | "rcall" => ("lib", 63),
        "mesh" => ("ms", 65),
        "task" => ("as", 65),
        _ => return None,
    })
}

fn direct3d(model: u32, stage: &str, file: &str) -> Result<String> {
    let (letters, _) = d3d_stage(stage).with_context(|| format!("Direct3D has no profile for {stage}"))?;
    let start = || Worker::start(&mut Command::new(paths::judges()?.join("d3d/d3dcompile")), b'\n');
    with_worker("direct3d", start, |worker| worker.ask(&format!("{letters}_{}_{} {file} -S", model / 10, model % 10)))
}

fn mesa(api: &'static str, shaders: &[Shader<'_>], files: &[PathBuf]) -> Result<String> {
    let start = || {
        let driver = worker::driver("glcompile", |cc| {
            cc.args(["-lEGL", "-lOpenGL"]);
            Ok(())
        })?;
        let mut command = Command::new(driver);
        let mut worker = Worker::start(command.arg(api).env("MESA_SHADER_CACHE_DISABLE", "true"), b'\n')?;
        // An empty program gets an answer too, unless there is no driver.
        worker.ask("").context("Mesa gives no context: see what .ci/run installs")?;
        Ok(worker)
    };
    let stages = shaders.iter().zip(files).map(|(shader, file)| format!("{} {}", shader.stage, file.display()));
    with_worker(api, start, |worker| worker.ask(&Vec::from_iter(stages).join(" ")))
}

/// The page's side of the WebGL judge. It turns on every extension, as an application that needs one would.
const WEBGL_SCRIPT: &str = r#"(version, shaders) => {
    const gl = (globalThis.contexts ??= {})[version] ??= (() => {
        const context = new OffscreenCanvas(1, 1).getContext(version === 1 ? "webgl" : "webgl2");
        context.getSupportedExtensions().forEach((name) => context.getExtension(name));
        return context;
    })();
    const program = gl.createProgram();
    try {
        for (const [stage, text] of shaders) {
            const shader = gl.createShader(stage === "vert" ? gl.VERTEX_SHADER : gl.FRAGMENT_SHADER);
            gl.attachShader(program, shader);
            gl.deleteShader(shader);
            gl.shaderSource(shader, text);
            gl.compileShader(shader);
            if (!gl.getShaderParameter(shader, gl.COMPILE_STATUS)) return "compile: " + gl.getShaderInfoLog(shader);
        }
        if (shaders.length === 1) return "ok";
        gl.linkProgram(program);
        return gl.getProgramParameter(program, gl.LINK_STATUS) ? "ok" : "link: " + gl.getProgramInfoLog(program);
    } finally {
        gl.deleteProgram(program);
    }
}"#;

/// Sends a command of the DevTools protocol, and gives its result. Events that come first are skipped.
fn devtools(browser: &mut Worker, mut command: Value) -> Option<Value> {
    command["id"] = 1.into();
    let mut message: Value = serde_json::from_str(&browser.ask(&command.to_string())?).ok()?;
    while message.get("id").is_none() {
        message = serde_json::from_str(&browser.next_answer()?).ok()?;
    }
    Some(message["result"].take())
}

fn webgl(version: u32, shaders: &[Shader<'_>]) -> Result<String> {
    thread_local!(static SESSION: std::cell::RefCell<Value> = const { std::cell::RefCell::new(Value::Null) });
    let start = || {
        let profile = worker::folder().join(format!("chromium-{}", rayon::current_thread_index().unwrap_or(0)));
        let mut command = Command::new("sh");
        // The protocol's pipe is on the descriptors 3 and 4. The page is blank, so nothing needs the sandbox.
        command.args(["-c", "exec chromium \"$@\" 3<&0 4>&1 >/dev/null", "chromium"]);
        command.args(["--headless", "--no-sandbox", "--remote-debugging-pipe", "--disable-background-networking"]);
        command.args(["--use-angle=swiftshader", "--enable-unsafe-swiftshader"]);
        let mut browser = Worker::start(command.arg(format!("--user-data-dir={}", profile.display())), 0)?;
        let mut attach = || {
            let page =
                devtools(&mut browser, json!({ "method": "Target.createTarget", "params": { "url": "about:blank" } }))?;
            let params = json!({ "targetId": page["targetId"], "flatten": true });
            devtools(&mut browser, json!({ "method": "Target.attachToTarget", "params": params }))
        };
        SESSION.set(attach().context("Chromium does not start: see what .ci/run installs")?["sessionId"].take());
        Ok(browser)
    };
    let texts = Vec::from_iter(shaders.iter().map(|shader| [shader.stage, shader.text]));
    let params = json!({ "expression": format!("({WEBGL_SCRIPT})({version}, {})", json!(texts)) });
    with_worker("webgl", start, |browser| {
        let session = SESSION.with_borrow(Value::clone);
        let answer =
            devtools(browser, json!({ "method": "Runtime.evaluate", "sessionId": session, "params": params }))?;
        Some(answer["result"]["value"].as_str()?.replace(['\n', '\0'], " "))
    })
}
