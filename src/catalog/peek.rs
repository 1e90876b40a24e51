//! Reads the two ends of a log.

use std::io;
use std::sync::Arc;

use serde::{Deserialize, Serialize};

use super::sniff;
use crate::codec::{Codec, Decoder, MAGIC_BYTES};
use crate::event::{Event, Parser, Text, event_name};
use crate::ingest::{Lines, read_text};
use crate::source::Blob;

/// The start event follows the environment, which is never near this large.
const HEAD_TEXT_BYTES: usize = 16 << 20;
/// A file whose first line is no event gets this far to show one.
const SNIFF_TEXT_BYTES: usize = 1 << 20;
/// Ever larger ends of the file are tried. Like the History Server, the last looks a megabyte back.
const TAIL_BYTES: [u64; 3] = [2 << 10, 128 << 10, 1 << 20];
/// A gzip file or a single zstd frame has no tail of its own. Up to this size it is decoded whole to reach one.
const WHOLE_FILE_BYTES: u64 = 16 << 20;
const TAIL_TEXT_BYTES: usize = 1 << 20;

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Head {
    pub id: Option<Text>,
    pub attempt: Option<Text>,
    pub name: Option<Text>,
    pub user: Option<Text>,
    pub started: Option<i64>,
    pub spark_version: Option<Text>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Tail {
    pub ended: Option<i64>,
    pub last_event: Option<i64>,
}

/// Keeps its buffers from one log to the next.
#[derive(Default)]
pub struct Peeker {
    decoder: Decoder,
    parser: Parser,
    text: Vec<u8>,
}

impl Peeker {
    /// The inner error says why the file is no event log. `may_be_empty` is for one that Spark has just opened.
    pub fn head(
        &mut self,
        blob: &Arc<dyn Blob>,
        may_be_empty: bool,
    ) -> io::Result<Result<Head, String>> {
        let Self {
            decoder,
            parser,
            text,
        } = self;
        text.clear();
        let (mut head, mut is_log, mut scanned) = (Head::default(), false, 0);
        // Says whether the start event may still come.
        let mut look_at = |line: &[u8], is_log: &mut bool| {
            *is_log = *is_log || sniff::is_event(line);
            match event_name(line).as_deref() {
                Ok("SparkListenerJobStart" | "SparkListenerTaskStart" | "SparkListenerTaskEnd") => {
                    return false;
                }
                Ok(
                    "SparkListenerLogStart"
                    | "SparkListenerApplicationStart"
                    | "DBCEventLoggingListenerMetadata",
                ) => {}
                _ => return true,
            }
            match parser.parse(line) {
                Ok(Some(Event::LogStart(start))) => head.spark_version = Some(start.spark_version),
                Ok(Some(Event::Rollover(start))) => head.spark_version = start.spark_version,
                Ok(Some(Event::AppStart(start))) => {
                    (head.id, head.attempt, head.user) = (start.id, start.attempt, start.user);
                    (head.name, head.started) = (
                        Some((*crate::secrets::mask_urls(&start.name)).into()),
                        Some(start.time),
                    );
                    return false;
                }
                _ => {}
            }
            true
        };
        let mut wanted = true;
        let intact = read_text(blob, 0, decoder, &mut |piece| {
            text.extend_from_slice(piece);
            if let Some(last) = memchr::memrchr(b'\n', piece) {
                let whole = text.len() - piece.len() + last + 1;
                wanted =
                    Lines::new(&text[scanned..whole]).all(|(_, line)| look_at(line, &mut is_log));
                scanned = whole;
            }
            wanted
                && text.len()
                    < if is_log {
                        HEAD_TEXT_BYTES
                    } else {
                        SNIFF_TEXT_BYTES
                    }
        })?;
        if wanted {
            look_at(&text[scanned..], &mut is_log);
        }
        // With nothing decoded there is only the codec to go by, and the damage is the thing to report.
        let intact = intact
            && (!text.is_empty() || Codec::sniff(&blob.read(0, MAGIC_BYTES)?) != Codec::Snappy);
        let too_little =
            sniff::is_cut_first_event(text) || (text.is_empty() && (may_be_empty || !intact));
        Ok(if is_log || too_little {
            Ok(head)
        } else {
            Err(sniff::explain(text))
        })
    }

    /// `None` where the tail is out of reach. `finished` says that an end event is expected, so worth a longer search.
    pub fn tail(&mut self, blob: &Arc<dyn Blob>, finished: bool) -> io::Result<Option<Tail>> {
        let (size, codec) = (blob.size()?, Codec::sniff(&blob.read(0, MAGIC_BYTES)?));
        let mut tail = None;
        for length in TAIL_BYTES {
            let from = size.saturating_sub(length);
            let block = if from == 0 {
                Some(0)
            } else {
                codec.find_block(&blob.read(from, length as usize)?)
            };
            if let Some(block) = block {
                let found = *tail.insert(self.tail_from(blob, from + block as u64)?);
                if from == 0 || found.ended.is_some() || (!finished && found.last_event.is_some()) {
                    return Ok(tail);
                }
            }
        }
        match tail.filter(|tail| tail.last_event.is_some()) {
            None if size <= WHOLE_FILE_BYTES => self.tail_from(blob, 0).map(Some),
            tail => Ok(tail),
        }
    }

    fn tail_from(&mut self, blob: &Arc<dyn Blob>, at: u64) -> io::Result<Tail> {
        let Self {
            decoder,
            parser,
            text,
        } = self;
        text.clear();
        read_text(blob, at, decoder, &mut |piece| {
            if text.len() > 4 * TAIL_TEXT_BYTES {
                text.drain(..text.len() - TAIL_TEXT_BYTES);
            }
            text.extend_from_slice(piece);
            true
        })?;
        let mut time_of = |line| parser.parse(line).ok()??.time();
        let mut ends =
            memchr::memmem::rfind_iter(text, b"\"SparkListenerApplicationEnd\"").map(|name| {
                let start = memchr::memrchr(b'\n', &text[..name]).map_or(0, |end| end + 1);
                Lines::new(&text[start..])
                    .next()
                    .map_or(&[][..], |(_, line)| line)
            });
        let ended = ends.find_map(|line| {
            event_name(line)
                .ok()
                .filter(|name| name.ends_with("ApplicationEnd"))
                .and_then(|_| time_of(line))
        });
        Ok(Tail {
            ended,
            last_event: ended.or_else(|| text.rsplit(|byte| *byte == b'\n').find_map(time_of)),
        })
    }
}
