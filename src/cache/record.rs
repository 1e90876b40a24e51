//! A value as a cache entry: the version, the value in postcard's encoding, and a checksum of that.

use std::io::{self, Write};

use serde::Serialize;
use serde::de::DeserializeOwned;
use twox_hash::XxHash3_64;

use super::{Cache, Kind};

const HEADER: &str = concat!(
    "emberlog ",
    env!("CARGO_PKG_VERSION"),
    " ",
    env!("EMBERLOG_INDEX_VERSION"),
    "\n"
);
const BUFFER_BYTES: usize = 256 << 10;

/// Hashes and writes what postcard gives it, a cache-sized buffer at a time.
struct Sink<'a, W> {
    buffer: Vec<u8>,
    hasher: XxHash3_64,
    out: &'a mut W,
}

impl<W: Write> Sink<'_, W> {
    fn drain(&mut self) -> postcard::Result<()> {
        std::hash::Hasher::write(&mut self.hasher, &self.buffer);
        self.out
            .write_all(&self.buffer)
            .map_err(|_| postcard::Error::SerializeBufferFull)?;
        self.buffer.clear();
        Ok(())
    }
}

impl<W: Write> postcard::ser_flavors::Flavor for Sink<'_, W> {
    type Output = u64;

    fn try_push(&mut self, byte: u8) -> postcard::Result<()> {
        self.buffer.push(byte);
        Ok(())
    }

    fn try_extend(&mut self, bytes: &[u8]) -> postcard::Result<()> {
        self.buffer.extend_from_slice(bytes);
        if self.buffer.len() >= BUFFER_BYTES {
            self.drain()
        } else {
            Ok(())
        }
    }

    fn finalize(mut self) -> postcard::Result<u64> {
        self.drain()
            .map(|()| std::hash::Hasher::finish(&self.hasher))
    }
}

impl Cache {
    /// The value and its size, if there is an intact one of this version.
    pub fn load<T: DeserializeOwned>(&self, kind: Kind, key: &[u8]) -> Option<(T, u64)> {
        let file = self.open(kind, key).ok()?;
        // SAFETY: entries are private to the user, and only ever replaced or removed by name, never written in place.
        let bytes = unsafe { memmap2::MmapOptions::new().populate().map(&file) }.ok()?;
        let (body, checksum) = bytes.strip_prefix(HEADER.as_bytes())?.split_last_chunk()?;
        let intact = XxHash3_64::oneshot(body) == u64::from_le_bytes(*checksum);
        let (stored_key, value): (u64, T) = intact.then(|| postcard::from_bytes(body).ok())??;
        (stored_key == XxHash3_64::oneshot(key)).then_some((value, bytes.len() as u64))
    }

    /// Returns the size, or `None` where it could not be stored.
    pub fn store(&self, kind: Kind, key: &[u8], value: &impl Serialize) -> Option<u64> {
        let write = || {
            let mut file = self.begin()?;
            file.write_all(HEADER.as_bytes())?;
            let sink = Sink {
                buffer: Vec::new(),
                hasher: XxHash3_64::new(),
                out: &mut file,
            };
            let checksum =
                postcard::serialize_with_flavor(&(XxHash3_64::oneshot(key), value), sink);
            file.write_all(&checksum.map_err(io::Error::other)?.to_le_bytes())?;
            let size = file.as_file().metadata()?.len();
            self.keep(file, kind, key).map(|()| size)
        };
        write().ok()
    }
}
