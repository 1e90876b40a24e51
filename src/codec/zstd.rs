//! Finds where zstd frames end. Spark closes a frame at every flush, so they can be decoded
//! side by side.

use zstd::zstd_safe::{self, zstd_sys};

use super::{BlockError, expect_magic};

pub const MAGIC: &[u8] = b"\x28\xb5\x2f\xfd";

/// A skippable frame holds no text. pzstd starts its files with one.
pub fn is_skippable_frame(bytes: &[u8]) -> bool {
    matches!(bytes, [0x50..=0x5f, 0x2a, 0x4d, 0x18, ..])
}

pub fn measure(bytes: &[u8]) -> Result<usize, BlockError> {
    if !is_skippable_frame(bytes) {
        expect_magic(bytes, MAGIC)?;
    }
    zstd_safe::find_frame_compressed_size(bytes).map_err(block_error)
}

pub fn block_error(code: zstd_safe::ErrorCode) -> BlockError {
    use zstd_sys::ZSTD_ErrorCode::*;
    // zstd returns the negated error number.
    let is = |kind: zstd_sys::ZSTD_ErrorCode| code.wrapping_neg() == kind as usize;
    if is(ZSTD_error_srcSize_wrong) {
        BlockError::Cut
    } else if is(ZSTD_error_frameParameter_windowTooLarge) {
        BlockError::ImpossibleSize
    } else if is(ZSTD_error_checksum_wrong) {
        BlockError::Checksum
    } else {
        BlockError::corrupt(zstd_safe::get_error_name(code).to_lowercase())
    }
}
