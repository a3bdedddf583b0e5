//! Tests that the workspace's manifests are fit for publishing.

use std::path::Path;
use std::process::Command;

use serde_json::{Value, json};
use spirv_kit_bench::paths;

use crate::capi::output;
use crate::package::DEVELOPMENT;

/// The workspace's packages, as `cargo metadata` describes them.
fn packages() -> Vec<Value> {
    let mut cargo = Command::new(env!("CARGO"));
    cargo.current_dir(paths::root()).args(["metadata", "--no-deps", "--format-version=1"]);
    let metadata: Value = serde_json::from_str(&output(&mut cargo).unwrap()).unwrap();
    metadata["packages"].as_array().unwrap().clone()
}

fn is_published(package: &Value) -> bool {
    package["publish"] != json!([])
}

#[test]
fn the_development_packages_alone_cannot_be_published() {
    let packages = packages();
    let unpublished = packages.iter().filter(|package| !is_published(package));
    let mut names: Vec<&str> = unpublished.map(|package| package["name"].as_str().unwrap()).collect();
    names.sort_unstable();
    assert_eq!(names, DEVELOPMENT);
}

#[test]
fn published_packages_pin_their_siblings_exactly() {
    for package in packages().into_iter().filter(is_published) {
        let dependencies = package["dependencies"].as_array().unwrap();
        for sibling in dependencies.iter().filter(|dependency| dependency["path"].is_string()) {
            let exact = concat!("=", env!("CARGO_PKG_VERSION"));
            assert_eq!(sibling["req"], exact, "{} depends on {}", package["name"], sibling["name"]);
        }
    }
}

#[test]
fn published_packages_have_what_a_registry_asks_for() {
    for package in packages().into_iter().filter(is_published) {
        let name = &package["name"];
        assert_eq!(package["version"], env!("CARGO_PKG_VERSION"), "{name}");
        for field in ["description", "license", "readme", "rust_version"] {
            assert!(package[field].as_str().is_some_and(|text| !text.is_empty()), "{name} has no {field}");
        }
        for field in ["keywords", "categories"] {
            let count = package[field].as_array().unwrap().len();
            assert!((1..=5).contains(&count), "{name} has {count} {field}");
        }
        let folder = Path::new(package["manifest_path"].as_str().unwrap()).parent().unwrap();
        for file in [package["readme"].as_str().unwrap(), "LICENSE-APACHE", "LICENSE-MIT"] {
            assert!(folder.join(file).is_file(), "{name} lacks {file}");
        }
    }
}
