//! `spirv-kit-bindgen MODULE.wasm FOLDER` writes the module's JavaScript, its types and the module to load.

use std::path::Path;

use anyhow::{Result, bail};
use wasm_bindgen_cli_support::Bindgen;

/// What the names of the standard library's functions that start a panic have in them.
const PANICS: [&str; 5] =
    ["::panicking::", "::unwrap_failed", "::expect_failed", "::slice_index_fail", "::slice_error_fail"];

/// A panic ends in a trap, and nobody is shown its message. If it traps at once, the code that prepares it is dead.
fn trap_on_panic(file: &Path) -> Result<()> {
    let mut module = walrus::Module::from_file(file)?;
    for function in module.funcs.iter_mut() {
        let starts_panic = function.name.as_ref().is_some_and(|name| PANICS.iter().any(|part| name.contains(part)));
        if let (true, walrus::FunctionKind::Local(local)) = (starts_panic, &mut function.kind) {
            let mut body = local.builder_mut().func_body();
            body.instrs_mut().clear();
            body.unreachable();
        }
    }
    module.emit_wasm_file(file)
}

fn main() -> Result<()> {
    let [_, module, folder] = &Vec::from_iter(std::env::args())[..] else { bail!("name a module and a folder") };
    Bindgen::new()
        .input_path(module)
        .out_name("bindings")
        .web(true)?
        .typescript(true)
        // The package says where the module is, so that a bundler that is given its bytes finds no second copy.
        .omit_default_module_path(true)
        // After a trap, the package starts over with fresh memory.
        .reset_state_function(true)
        .generate(folder)?;
    trap_on_panic(&Path::new(folder).join("bindings_bg.wasm"))
}
