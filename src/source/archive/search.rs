//! Looks for the first log in an archive, through any nesting, without writing anything.
//!
//! A wrong "may hold a log" costs some work, and a wrong "holds no log" loses one. So whatever
//! cannot be read counts as a possible log, and is left to the code that reports damage.

use std::io::{self, BufReader, Read};
use std::ops::ControlFlow;
use std::sync::Arc;

use memchr::memmem;

use super::readers::{Budget, Forward};
use super::zip::{Directory, LocalHeader};
use super::{Decompressor, Format, HEAD_BYTES, is_general_purpose, tar};
use crate::codec::{Codec, MAGIC_BYTES};
use crate::limits::{ARCHIVE_DEPTH, SEARCHED_BYTES};
use crate::source::EVENT_PREFIXES;
use crate::source::{Blob, BlobReader};

/// A file gets this far to show an event, as it does outside an archive.
const TEXT_BYTES: u64 = 1 << 20;
/// The bytes of a file that give [`TEXT_BYTES`] of text, however badly it compresses.
pub const FILE_HEAD_BYTES: u64 = 2 * TEXT_BYTES;
/// How far [`may_start_log`] unpacks a file's head.
const UNPACKED_HEAD_BYTES: u64 = 4 * FILE_HEAD_BYTES;
/// Each file counts as at least this large, so that a search through many tiny ones ends too.
const LEAST_FILE_BYTES: u64 = 1 << 10;
/// An archive and its compression count as one towards [`ARCHIVE_DEPTH`], but are two layers.
const MOST_LAYERS: u8 = 2 * ARCHIVE_DEPTH + 1;

pub enum Verdict {
    MayHoldLog,
    HoldsNoLog,
    /// No log showed within [`SEARCHED_BYTES`].
    GaveUp,
}

pub fn in_archive(blob: &Arc<dyn Blob>) -> io::Result<Verdict> {
    let format = Format::sniff(&blob.read(0, HEAD_BYTES)?);
    let search = Search::new(SEARCHED_BYTES);
    let found = search.in_blob(blob, format);
    Ok(match found {
        Ok(ControlFlow::Break(())) => Verdict::MayHoldLog,
        _ if search.budget.is_overdrawn() => Verdict::GaveUp,
        Ok(ControlFlow::Continue(())) => Verdict::HoldsNoLog,
        Err(_) => Verdict::MayHoldLog,
    })
}

/// Whether a file that starts with `head` may be a log, or an archive with one in it.
pub fn may_start_log(head: &[u8], is_whole_file: bool) -> bool {
    let search = Search::new(UNPACKED_HEAD_BYTES);
    let found = if is_whole_file {
        search.in_stream(&mut &*head, 0)
    } else {
        search.in_stream(&mut head.chain(Unknown), 0)
    };
    !matches!(found, Ok(ControlFlow::Continue(())))
}

/// Stands for the rest of a file of which only the head is at hand.
struct Unknown;

impl Read for Unknown {
    fn read(&mut self, _: &mut [u8]) -> io::Result<usize> {
        Err(io::Error::other("the rest is not at hand"))
    }
}

/// `Break` at the first file that may be a log.
type Found = io::Result<ControlFlow<()>>;

struct Search {
    budget: Budget,
}

impl Search {
    fn new(bytes: u64) -> Self {
        Self {
            budget: Budget::new(bytes),
        }
    }

    /// Jumps from file to file where the archive allows it, so that large files cost little.
    fn in_blob(&self, blob: &Arc<dyn Blob>, format: Format) -> Found {
        // A jump in a blob that is itself being unpacked would unpack all that lies between.
        let can_jump = blob.quota().is_none();
        let reader = BlobReader::new(blob.clone());
        if can_jump && format == Format::Tar {
            return tar::visit_files(self.budget.meter(reader), |_, file| self.in_stream(file, 1));
        }
        if can_jump
            && format == Format::Zip
            && let Ok(directory) = Directory::read(blob)
        {
            return directory.visit_files(|_, packing| {
                self.in_stream(&mut self.budget.meter(packing.stream(blob)?), 1)
            });
        }
        match format {
            // What comes out of the decoder is metered, and is never much less than what goes in.
            Format::Stream(_) => self.in_stream(&mut { reader }, 0),
            Format::Zip | Format::Tar => self.in_stream(&mut self.budget.meter(reader), 0),
        }
    }

    fn in_stream(&self, stream: &mut dyn Read, layers: u8) -> Found {
        if layers > MOST_LAYERS {
            return Err(io::Error::other("it is nested too deep"));
        }
        self.budget.spend(LEAST_FILE_BYTES)?;
        let mut head = Vec::new();
        stream.take(HEAD_BYTES as u64).read_to_end(&mut head)?;
        let mut stream = head.as_slice().chain(stream);
        match Format::sniff(&head) {
            Format::Tar => tar::visit_files(Forward::new(stream), |_, file| {
                self.in_stream(file, layers + 1)
            }),
            Format::Zip => self.in_zip_stream(&mut stream, layers),
            Format::Stream(_) if head.len() < MAGIC_BYTES => Ok(ControlFlow::Continue(())),
            Format::Stream(Codec::Plain) => in_text(&mut stream),
            Format::Stream(codec) if is_general_purpose(codec) => {
                let inner = Decompressor::new(codec, BufReader::new(stream))?;
                self.in_stream(&mut self.budget.meter(inner), layers + 1)
            }
            Format::Stream(_) => Ok(ControlFlow::Break(())),
        }
    }

    fn in_zip_stream(&self, stream: &mut dyn Read, layers: u8) -> Found {
        let mut zip = BufReader::new(stream);
        while let Some(header) = LocalHeader::read_next(&mut zip)? {
            if !header.tells_end() {
                return Err(io::Error::other("it cannot be read as a stream"));
            }
            let mut file = self.budget.meter(header.data(&mut zip));
            if self.in_stream(&mut file, layers + 1)?.is_break() {
                return Ok(ControlFlow::Break(()));
            }
            io::copy(&mut file, &mut io::sink())?;
        }
        Ok(ControlFlow::Continue(()))
    }
}

/// Reads on in ever larger steps, since a log nearly always shows an event in its first bytes.
fn in_text(stream: &mut dyn Read) -> Found {
    let mut text = Vec::new();
    for length in [HEAD_BYTES as u64, 32 << 10, TEXT_BYTES] {
        stream
            .take(length - text.len() as u64)
            .read_to_end(&mut text)?;
        if mentions_event(&text) {
            return Ok(ControlFlow::Break(()));
        }
    }
    Ok(ControlFlow::Continue(()))
}

/// Whether the text has an `"Event"` key whose value is named like one of Spark's events.
fn mentions_event(text: &[u8]) -> bool {
    const KEY: &[u8] = br#""Event""#;
    memmem::find_iter(text, KEY).any(|key| names_spark_event(&text[key + KEY.len()..]))
}

fn names_spark_event(after_key: &[u8]) -> bool {
    let Some(value) = after_key.trim_ascii_start().strip_prefix(b":") else {
        return false;
    };
    let Some(name) = value.trim_ascii_start().strip_prefix(b"\"") else {
        return false;
    };
    EVENT_PREFIXES.iter().any(|prefix| name.starts_with(prefix))
}
