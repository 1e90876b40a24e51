//! A value as a cache entry: the version, the value in postcard's encoding, and a checksum of that.

use std::hash::Hasher;
use std::io::{self, Write};

use serde::Serialize;
use serde::de::DeserializeOwned;
use twox_hash::XxHash3_64;

use super::{Cache, Kind};
use crate::guard::Readers;

const HEADER: &str = concat!(
    "emberlog ",
    env!("CARGO_PKG_VERSION"),
    " ",
    env!("EMBERLOG_INDEX_VERSION"),
    "\n"
);
/// Small enough to be still in the processor's cache when it is hashed and written.
const BUFFER_BYTES: usize = 256 << 10;

/// Writes what postcard gives it, a buffer at a time, and ends with the checksum of it all.
struct ChecksumWriter<'a, W> {
    buffer: Vec<u8>,
    hasher: XxHash3_64,
    out: &'a mut W,
}

impl<W: Write> ChecksumWriter<'_, W> {
    fn flush(&mut self) -> postcard::Result<()> {
        self.hasher.write(&self.buffer);
        self.out
            .write_all(&self.buffer)
            .map_err(|_| postcard::Error::SerializeBufferFull)?;
        self.buffer.clear();
        Ok(())
    }
}

impl<W: Write> postcard::ser_flavors::Flavor for ChecksumWriter<'_, W> {
    type Output = u64;

    fn try_push(&mut self, byte: u8) -> postcard::Result<()> {
        self.buffer.push(byte);
        Ok(())
    }

    fn try_extend(&mut self, bytes: &[u8]) -> postcard::Result<()> {
        self.buffer.extend_from_slice(bytes);
        if self.buffer.len() >= BUFFER_BYTES {
            self.flush()?;
        }
        Ok(())
    }

    fn finalize(mut self) -> postcard::Result<u64> {
        self.flush()?;
        Ok(self.hasher.finish())
    }
}

impl Cache {
    /// The value and the size of its entry, if there is an intact one of this version.
    pub fn load<T: DeserializeOwned>(&self, kind: Kind, key: &[u8]) -> Option<(T, u64)> {
        let file = self.open(kind, key).ok()?;
        // SAFETY: these entries are private to the user, and are never written in place: they are
        // only replaced or removed by name.
        let bytes = unsafe { memmap2::MmapOptions::new().populate().map(&file) }.ok()?;
        let (body, checksum) = bytes.strip_prefix(HEADER.as_bytes())?.split_last_chunk()?;
        if XxHash3_64::oneshot(body) != u64::from_le_bytes(*checksum) {
            return None;
        }
        let (key_hash, value): (u64, T) = postcard::from_bytes(body).ok()?;
        (key_hash == XxHash3_64::oneshot(key)).then_some((value, bytes.len() as u64))
    }

    /// Returns the size of the entry, or `None` if it could not be stored.
    pub fn store(&self, kind: Kind, key: &[u8], value: &impl Serialize) -> Option<u64> {
        self.try_store(kind, key, value).ok()
    }

    fn try_store(&self, kind: Kind, key: &[u8], value: &impl Serialize) -> io::Result<u64> {
        let (folder, mut file) = self.begin()?;
        file.write_all(HEADER.as_bytes())?;
        let writer = ChecksumWriter {
            buffer: Vec::new(),
            hasher: XxHash3_64::new(),
            out: &mut file,
        };
        let body = (XxHash3_64::oneshot(key), value);
        let checksum = postcard::serialize_with_flavor(&body, writer).map_err(io::Error::other)?;
        file.write_all(&checksum.to_le_bytes())?;

        let size = file.size()?;
        if size > self.capacity {
            return Err(io::Error::other("it is larger than the cache"));
        }
        // ext4 writes a file out at once when it is renamed over another. A cache need not wait.
        let name = kind.file_name(key);
        folder.remove_file(&name)?;
        file.keep(&folder, name, Readers::Private)?;
        self.evict(&folder)?;
        Ok(size)
    }
}
