//! The least that a Rust program costs to run, beside which the commands' start-up is measured.

fn main() {}
