//! The header, and the order of a module's instructions.

use crate::prelude::*;

rules! {
    /// Each target environment accepts SPIR-V up to some version. Compile for an older version, or validate for a
    /// newer environment.
    VERSION_TOO_NEW;
}

pub(crate) fn check(cx: &Context) -> Check {
    let (version, env) = (cx.version, cx.options.target_env);
    let newest = env.version();
    ensure!(cx, WholeModule, version <= newest, VERSION_TOO_NEW, "the module is SPIR-V {version}, but {env} stops at {newest}");
    Ok(())
}
