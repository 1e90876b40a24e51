//! Recognises gzip members. Spark does not write them, but Databricks and people do.

use super::{BlockError, expect_magic};

pub const MAGIC: &[u8] = b"\x1f\x8b\x08";

/// A member's end can be found only by decoding it, so a member always counts as cut.
pub fn measure(bytes: &[u8]) -> Result<usize, BlockError> {
    expect_magic(bytes, MAGIC)?;
    Err(BlockError::Cut)
}
