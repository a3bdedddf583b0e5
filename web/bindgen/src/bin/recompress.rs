//! `recompress FILE.tgz` compresses the file again with Zopfli, whose gzip is a twentieth smaller than npm's.

use std::fs;
use std::num::NonZeroU64;

use anyhow::{Context, Result};

fn main() -> Result<()> {
    let path = std::env::args_os().nth(1).context("name a file")?;
    let archive = flate2::read::GzDecoder::new(fs::File::open(&path)?);
    // Further iterations gain next to nothing.
    let options = zopfli::Options { iteration_count: NonZeroU64::MIN, ..Default::default() };
    let mut compressed = Vec::new();
    zopfli::compress(options, zopfli::Format::Gzip, archive, &mut compressed)?;
    Ok(fs::write(path, compressed)?)
}
