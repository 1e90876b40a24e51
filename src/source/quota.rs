//! Keeps one archive or pipe from filling the disk or the memory.

use std::io;
use std::sync::Arc;
use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::Relaxed;

use crate::limits::{
    ARCHIVE_LISTING_BYTES, UNPACKED_BYTES, UNPACKED_BYTES_AT_ANY_RATIO, UNPACKED_RATIO,
};
use crate::units;

/// What all quotas together keep in temporary files.
static ALL_TEMPORARY_BYTES: AtomicU64 = AtomicU64::new(0);

/// What one archive or pipe may use. The archives inside it share its quota, so that nesting
/// multiplies nothing.
pub struct Quota {
    most_unpacked_bytes: u64,
    temporary_bytes: AtomicU64,
    listing_bytes: AtomicU64,
}

/// An error that says that input is past a limit. Unlike damage, it ends the read.
pub fn refusal(why: String) -> io::Error {
    io::Error::new(io::ErrorKind::QuotaExceeded, why)
}

pub fn is_refusal(error: &io::Error) -> bool {
    error.kind() == io::ErrorKind::QuotaExceeded
}

/// The refusal for a temporary file that cannot be made or written.
pub fn no_temporary_copy(why: impl std::fmt::Display) -> io::Error {
    let directory = std::env::temp_dir();
    let directory = directory.display();
    refusal(format!(
        "no temporary copy can be kept in {directory} ({why}); set TMPDIR"
    ))
}

impl Quota {
    pub fn for_pipe() -> Arc<Self> {
        Self::up_to(UNPACKED_BYTES)
    }

    pub fn for_archive(packed_bytes: u64) -> Arc<Self> {
        let by_ratio = packed_bytes.saturating_mul(UNPACKED_RATIO);
        Self::up_to(by_ratio.clamp(UNPACKED_BYTES_AT_ANY_RATIO, UNPACKED_BYTES))
    }

    pub fn up_to(most_unpacked_bytes: u64) -> Arc<Self> {
        Arc::new(Self {
            most_unpacked_bytes,
            temporary_bytes: AtomicU64::new(0),
            listing_bytes: AtomicU64::new(0),
        })
    }

    pub fn most_unpacked_bytes(&self) -> u64 {
        self.most_unpacked_bytes
    }

    /// Refuses a size that an archive declares, before any work is spent on reaching it.
    pub fn check_size(&self, unpacked_bytes: u64) -> io::Result<()> {
        if unpacked_bytes > self.most_unpacked_bytes {
            return Err(self.too_large());
        }
        Ok(())
    }

    pub fn too_large(&self) -> io::Error {
        let limit = units::bytes(self.most_unpacked_bytes as i64);
        let whose = if self.most_unpacked_bytes < UNPACKED_BYTES {
            "an archive of its size"
        } else {
            "one archive or pipe"
        };
        refusal(format!(
            "it holds over {limit}, the limit for {whose}; put its logs in a directory first"
        ))
    }

    /// Claims room for bytes that are about to be written to a temporary file.
    pub fn claim_disk(&self, bytes: u64) -> io::Result<()> {
        self.check_size(self.temporary_bytes.load(Relaxed) + bytes)?;
        // The temporary directory may be small, or be held in memory.
        let free = fs4::available_space(std::env::temp_dir()).map_err(no_temporary_copy)?;
        if ALL_TEMPORARY_BYTES.load(Relaxed) + 2 * bytes > free {
            return Err(no_temporary_copy(
                "it would take over half of the free space",
            ));
        }
        self.temporary_bytes.fetch_add(bytes, Relaxed);
        ALL_TEMPORARY_BYTES.fetch_add(bytes, Relaxed);
        Ok(())
    }

    /// Gives back what [`Quota::claim_disk`] granted.
    pub fn release_disk(&self, bytes: u64) {
        self.temporary_bytes.fetch_sub(bytes, Relaxed);
        ALL_TEMPORARY_BYTES.fetch_sub(bytes, Relaxed);
    }

    /// Claims memory for entries of an archive's list of files.
    pub fn claim_listing(&self, bytes: u64) -> io::Result<()> {
        if self.listing_bytes.fetch_add(bytes, Relaxed) + bytes > ARCHIVE_LISTING_BYTES {
            let limit = units::bytes(ARCHIVE_LISTING_BYTES as i64);
            return Err(refusal(format!(
                "its list of files takes over {limit}, the limit for one archive; \
                 put its logs in a directory first"
            )));
        }
        Ok(())
    }
}
