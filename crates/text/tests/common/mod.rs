//! What the tests of this crate share.

use proptest::test_runner::{Config, RngSeed};
use spirv_kit_text::{AssembleError, DisassembleOptions, assemble, disassemble};

pub(crate) fn config() -> Config {
    Config { cases: 512, rng_seed: RngSeed::Fixed(0x0723_0203), failure_persistence: None, ..Config::default() }
}

/// The words after the header.
pub(crate) fn body(source: &str) -> Result<Vec<u32>, AssembleError> {
    Ok(assemble(source, &Default::default())?.split_off(5))
}

/// `source` assembled, and then printed with nothing but its instructions.
pub(crate) fn plain_text(source: &str) -> String {
    let mut options = DisassembleOptions::default();
    (options.header, options.indent, options.friendly_names) = (false, false, false);
    String::from_utf8(disassemble(&assemble(source, &Default::default()).unwrap(), &options).unwrap()).unwrap()
}
