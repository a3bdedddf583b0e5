//! Compiles and runs the C and C++ programs of this folder, each of which stops at its first `CHECK` that fails.
//!
//! Run these with `cargo test -p spirv-kit-capi`: with `--test programs`, Cargo does not bring the library up to date.
//! `cargo xtask capi` also runs them under AddressSanitizer, and against SPIRV-Tools.
#![cfg(unix)]

use std::env::consts::{DLL_PREFIX, DLL_SUFFIX};
use std::path::{Path, PathBuf};
use std::process::Command;

/// A compiler and its flags.
type Language = (&'static str, &'static [&'static str]);

const C: Language = ("cc", &["-std=c11", "-pthread"]);
const CPP: Language = ("c++", &["-std=c++17", "-fno-exceptions", "-fno-rtti", "-pthread"]);
const CPP_WITH_EXCEPTIONS: Language = ("c++", &["-std=c++17", "-pthread"]);
const CPP_11: Language = ("c++", &["-std=c++11", "-fno-exceptions", "-fno-rtti", "-Wall", "-Wextra", "-Werror"]);

/// Cargo puts tests in `deps/`, and examples in the folder beside it.
fn library() -> PathBuf {
    let test = std::env::current_exe().unwrap();
    let examples = test.parent().unwrap().with_file_name("examples");
    examples.join(format!("{DLL_PREFIX}library_under_test{DLL_SUFFIX}"))
}

fn assert_succeeds(command: &mut Command) {
    let output = command.output().unwrap_or_else(|error| panic!("cannot start {command:?}: {error}"));
    assert!(output.status.success(), "{command:?}: {}\n{}", output.status, String::from_utf8_lossy(&output.stderr));
}

fn assert_checks_pass(source: &str, (compiler, flags): Language) {
    let package = Path::new(env!("CARGO_MANIFEST_DIR"));
    let program = Path::new(env!("CARGO_TARGET_TMPDIR")).join(source.replace('.', "-"));
    let mut build = Command::new(compiler);
    build.args(flags).arg("-I").arg(package.join("include")).arg("-I").arg(package.join("include/spirv_cross"));
    build.arg(package.join("tests").join(source)).arg(library()).arg("-o").arg(&program);
    assert_succeeds(&mut build);
    assert_succeeds(&mut Command::new(program));
}

#[test]
fn the_c_interface_of_spirv_tools() {
    assert_checks_pass("tools.c", C);
}

#[test]
fn the_cpp_interface_of_spirv_tools() {
    assert_checks_pass("tools.cpp", CPP);
}

#[test]
fn our_additions_to_those_interfaces() {
    assert_checks_pass("kit.cpp", CPP);
}

#[test]
fn the_c_interface_of_spirv_cross() {
    assert_checks_pass("cross.c", C);
}

#[test]
fn the_c_interface_of_spvc() {
    assert_checks_pass("spvc.c", C);
}

#[test]
fn the_cpp_interface_of_spirv_cross() {
    assert_checks_pass("cross.cpp", CPP_WITH_EXCEPTIONS);
}

#[test]
fn the_macros_of_that_interface() {
    assert_checks_pass("cross_macros.cpp", CPP_11);
}
