//! Opens zip and tar bundles as trees, and peels off compression that is wrapped around another format.

use std::io::{self, Read};
use std::path::Path;
use std::sync::Arc;

use anyhow::{Context, Result, ensure};
use flate2::bufread::{DeflateDecoder, MultiGzDecoder};
use zip::CompressionMethod;

use super::blob::Part;
use super::memory::Tree;
use super::spool::Spool;
use super::{Access, Blob, BlobReader, Meta, Node};
use crate::codec::{Codec, MAGIC_BYTES};
use crate::limits::ARCHIVE_DEPTH;

/// What a file turns out to hold.
pub enum Contents {
    /// Bytes in at most one codec.
    File(Arc<dyn Blob>),
    /// The root of an archive, and what is wrong with the archive if it could be read only in part.
    Bundle(Node, Option<String>),
}

const TAR_HEADER_BYTES: usize = 512;

fn is_zip(head: &[u8]) -> bool {
    head.starts_with(b"PK\x03\x04") || head.starts_with(b"PK\x05\x06")
}

fn is_tar(head: &[u8]) -> bool {
    matches!(head.get(257..263), Some(b"ustar\0" | b"ustar ")) && head[0] != b'{'
}

/// A reader of what the general-purpose compressor `codec` was given.
fn decompressor(codec: Codec, blob: &Arc<dyn Blob>) -> io::Result<Option<Box<dyn Read + Send>>> {
    let reader = BlobReader::new(blob.clone());
    Ok(match codec {
        Codec::Gzip => Some(Box::new(MultiGzDecoder::new(reader))),
        Codec::Zstd => Some(Box::new(zstd::Decoder::with_buffer(reader)?)),
        _ => None,
    })
}

pub fn unwrap(file: &Node, access: Access) -> Result<Contents> {
    let cannot_read = || file.cannot("read");
    let mut blob = file.open(access)?;
    let mut depth = file.store.depth();
    let deeper = |depth: u8| {
        let allowed = depth < ARCHIVE_DEPTH;
        ensure!(
            allowed,
            "{}: archives are nested over {ARCHIVE_DEPTH} deep; unpack the outer ones",
            file.show()
        );
        Ok(depth + 1)
    };
    // An archive is fetched whole before it is unpacked, so that a failed transfer cannot pass for damage.
    let mut is_on_server = file.is_remote() && !file.is_history_server();
    let mut fetch = |blob: &mut Arc<dyn Blob>| {
        if std::mem::take(&mut is_on_server) {
            *blob = file.open(Access::Finished)?;
            blob.size().with_context(cannot_read)?;
        }
        anyhow::Ok(())
    };
    loop {
        let head = blob.read(0, TAR_HEADER_BYTES).with_context(cannot_read)?;
        if is_zip(&head) || is_tar(&head) {
            fetch(&mut blob)?;
            let mut bundle = Bundle {
                tree: Tree::new(format!("{}!/", file.show()), file.address(), deeper(depth)?),
                blob,
                meta: file.meta.clone(),
            };
            bundle.tree.outer = Some(file.clone());
            let whole = if is_zip(&head) {
                bundle.add_zip_entries()
            } else {
                bundle.add_tar_entries()
            };
            let damage = whole
                .err()
                .map(|error| format!("{} is cut short or damaged ({error})", file.show()));
            return Ok(Contents::Bundle(bundle.tree.root(), damage));
        }
        let codec = Codec::sniff(&head);
        let mut inner = Vec::new();
        if let Some(reader) = decompressor(codec, &blob).with_context(cannot_read)? {
            // Damage is for the reader of the log to report.
            let _ = reader.take(TAR_HEADER_BYTES as u64).read_to_end(&mut inner);
        }
        let twice_compressed = inner.len() >= MAGIC_BYTES && Codec::sniff(&inner) != Codec::Plain;
        if !(twice_compressed || is_zip(&inner) || is_tar(&inner)) {
            return Ok(Contents::File(blob));
        }
        fetch(&mut blob)?;
        // The gzip around a tar is part of one archive.
        if twice_compressed {
            depth = deeper(depth)?;
        }
        if let Some(reader) = decompressor(codec, &blob).with_context(cannot_read)? {
            blob = Arc::new(Spool::new(reader).with_context(cannot_read)?);
        }
    }
}

struct Bundle {
    tree: Tree,
    blob: Arc<dyn Blob>,
    meta: Meta,
}

/// How a zip entry is kept.
#[derive(Clone, Copy)]
struct Packing {
    method: CompressionMethod,
    encrypted: bool,
    crc: Option<u32>,
}

impl Bundle {
    /// An entry changes whenever its archive does.
    fn entry_meta(&self, size: u64, modified: Option<i64>) -> Meta {
        Meta {
            size,
            modified,
            ..self.meta.clone()
        }
    }

    fn add_tar_entries(&mut self) -> Result<()> {
        let mut archive = tar::Archive::new(BlobReader::new(self.blob.clone()));
        for entry in archive.entries_with_seek()? {
            let entry = entry?;
            if !entry.header().entry_type().is_file() {
                continue;
            }
            let (whole, start, size) = (self.blob.clone(), entry.raw_file_position(), entry.size());
            let modified = entry
                .header()
                .mtime()
                .ok()
                .and_then(|seconds| i64::try_from(seconds).ok()?.checked_mul(1000));
            let open = move || {
                Ok(Arc::new(Part {
                    whole: whole.clone(),
                    start,
                    size,
                }) as Arc<dyn Blob>)
            };
            self.tree.add(
                &entry.path()?,
                self.entry_meta(size, modified),
                Box::new(open),
            );
            let last = start.saturating_add(size) - 1;
            ensure!(
                !self.blob.read(last, 1)?.is_empty(),
                "it ends inside {}",
                entry.path()?.display()
            );
        }
        Ok(self.blob.verify()?)
    }

    fn add_zip_entries(&mut self) -> Result<()> {
        let mut archive = match zip::ZipArchive::new(BlobReader::new(self.blob.clone())) {
            Ok(archive) => archive,
            Err(error) => return self.salvage_zip_entries().and(Err(error.into())),
        };
        for index in 0..archive.len() {
            let entry = archive.by_index_raw(index)?;
            if let (true, Some(start)) = (entry.is_file(), entry.data_start()) {
                let packing = Packing {
                    method: entry.compression(),
                    encrypted: entry.encrypted(),
                    crc: Some(entry.crc32()),
                };
                self.add_zip_entry(
                    entry.name_raw(),
                    start,
                    entry.compressed_size(),
                    entry.size(),
                    packing,
                );
            }
        }
        Ok(())
    }

    fn add_zip_entry(&mut self, name: &[u8], start: u64, packed: u64, size: u64, packing: Packing) {
        let whole = self.blob.clone();
        let open = move || {
            open_zip_entry(
                Part {
                    whole: whole.clone(),
                    start,
                    size: packed,
                },
                packing,
            )
        };
        // Windows tools have written backslashes.
        let name = String::from_utf8_lossy(name).replace('\\', "/");
        self.tree.add(
            Path::new(&name),
            self.entry_meta(size, self.meta.modified),
            Box::new(open),
        );
    }

    /// Finds entries by their own headers, for a download that was cut before the directory at its end.
    /// The History Server writes sizes after the data, where the zip library cannot use them.
    fn salvage_zip_entries(&mut self) -> Result<()> {
        const HEADER_BYTES: usize = 30;
        let (mut at, end) = (0, self.blob.size()?);
        loop {
            let header = self.blob.read(at, HEADER_BYTES)?;
            if header.len() < HEADER_BYTES || !header.starts_with(b"PK\x03\x04") {
                return Ok(());
            }
            let half = |at: usize| u64::from(u16::from_le_bytes([header[at], header[at + 1]]));
            let name = self
                .blob
                .read(at + HEADER_BYTES as u64, half(26) as usize)?;
            let start = at + HEADER_BYTES as u64 + half(26) + half(28);
            let (method, packed, size) = match half(8) {
                0 => (
                    CompressionMethod::Stored,
                    half(18) | half(20) << 16,
                    half(22) | half(24) << 16,
                ),
                8 => {
                    let rest = Part {
                        whole: self.blob.clone(),
                        start,
                        size: end.saturating_sub(start),
                    };
                    let mut inflater = DeflateDecoder::new(BlobReader::new(Arc::new(rest)));
                    // The last entry is expected to break off.
                    let _ = io::copy(&mut inflater, &mut io::sink());
                    (
                        CompressionMethod::Deflated,
                        inflater.total_in(),
                        inflater.total_out(),
                    )
                }
                _ => return Ok(()),
            };
            if !name.ends_with(b"/") {
                self.add_zip_entry(
                    &name,
                    start,
                    packed,
                    size,
                    Packing {
                        method,
                        encrypted: half(6) & 1 != 0,
                        crc: None,
                    },
                );
            }
            let descriptor = self.blob.read(start + packed, 32)?;
            let Some(skip) = memchr::memmem::find(&descriptor, b"PK\x03\x04") else {
                return Ok(());
            };
            at = start + packed + skip as u64;
        }
    }
}

fn open_zip_entry(packed: Part, packing: Packing) -> io::Result<Arc<dyn Blob>> {
    match packing.method {
        _ if packing.encrypted => Err(io::Error::other("it is encrypted; unzip it first")),
        CompressionMethod::Stored => Ok(Arc::new(packed)),
        CompressionMethod::Deflated => {
            let inflated =
                flate2::CrcReader::new(DeflateDecoder::new(BlobReader::new(Arc::new(packed))));
            Ok(Arc::new(Spool::new(Checked {
                inflated,
                crc: packing.crc,
            })?))
        }
        method => Err(io::Error::other(format!(
            "its zip method ({method}) is not supported; unzip it first"
        ))),
    }
}

/// Fails at the end of an entry whose checksum is not the archive's.
struct Checked<R> {
    inflated: flate2::CrcReader<R>,
    crc: Option<u32>,
}

impl<R: Read> Read for Checked<R> {
    fn read(&mut self, out: &mut [u8]) -> io::Result<usize> {
        match self.inflated.read(out)? {
            0 if self.crc.is_some_and(|crc| crc != self.inflated.crc().sum()) => {
                Err(io::Error::other("its checksum in the zip does not match"))
            }
            read => Ok(read),
        }
    }
}
