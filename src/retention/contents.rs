//! Reads a log as the History Server does for its list, which forgives far less than the rest of emberlog.

use std::io;
use std::sync::Arc;

use anyhow::Result;

use super::naming::{is_as_named, named_codec};
use super::rolling::Files;
use super::{Application, Contents, Entry, Shape};
use crate::catalog::Peeker;
use crate::codec::{Codec, Decoder};
use crate::event::{AppStart, BadLine, Event, Lines, Masker, Parser, RawLine};
use crate::ingest::read_text;
use crate::layout::names::COMPACT;
use crate::source::{self, Access, Blob, Kind, Meta, Node};

/// The server matches these byte for byte, so JSON that has been reformatted has no id for it.
const START: &[u8] = br#"{"Event":"SparkListenerApplicationStart""#;
const END: &[u8] = br#"{"Event":"SparkListenerApplicationEnd""#;
/// The server reads on to the last byte. No log that Spark wrote has its start event further in than this.
const SEARCH_TEXT_BYTES: usize = 64 << 20;

/// Keeps its buffers from one log to the next.
#[derive(Default)]
pub(super) struct Reader {
    decoder: Decoder,
    parser: Parser,
    peeker: Peeker,
    text: Vec<u8>,
}

#[derive(Default)]
struct Seen {
    start: Option<Box<AppStart>>,
    ended: Option<i64>,
    /// Whether the file broke off, or was damaged, before the search ended.
    damaged: bool,
    /// Whether a start or end event was not whole.
    garbled: bool,
}

impl Reader {
    /// `optimized` says that the server leaves the end of an `.inprogress` log unread.
    pub fn read(&mut self, directory: &Node, entry: &Entry, optimized: bool) -> Contents {
        let node = directory.child(
            &entry.name,
            Meta {
                size: entry.size,
                ..Meta::default()
            },
        );
        let read = match entry.shape {
            Shape::Log { rolling: true, .. } => self.read_rolling(&node, optimized),
            _ => self.read_files(&[node], entry.is_in_progress(), optimized, false),
        };
        match read {
            Ok(contents) => contents,
            // A segment may have gone in a compaction while its directory stays.
            Err(error) if source::is_not_found(&error) => {
                match directory.child(&entry.name, Meta::default()).refreshed() {
                    Ok(_) => Contents::Unreadable,
                    Err(_) => Contents::Vanished,
                }
            }
            Err(_) => Contents::Unreadable,
        }
    }

    fn read_rolling(&mut self, directory: &Node, optimized: bool) -> Result<Contents> {
        let sequence = Files::of(directory, "")?.sequence()?;
        // A running server read the log before its last file was begun, but a new one passes over it.
        let in_doubt = sequence.ambiguous || sequence.last().meta.size == 0;
        let files = sequence.parts.into_iter().map(|part| part.file);
        let files: Vec<_> = files
            .filter(|file| file.meta.size > 0 && file.meta.kind == Kind::File)
            .collect();
        self.read_files(&files, sequence.in_progress, optimized, in_doubt)
    }

    fn read_files(
        &mut self,
        files: &[Node],
        in_progress: bool,
        optimized: bool,
        mut in_doubt: bool,
    ) -> Result<Contents> {
        let (Some(first), Some(last)) = (files.first(), files.last()) else {
            return Ok(Contents::NoId("it is empty"));
        };
        let head = first.open(Access::Peek)?;
        if !is_as_named(first, &head)? {
            // The server that wrote a compact file under the wrong name still knows the log.
            in_doubt = true;
            if !first.name().ends_with(COMPACT) {
                return Ok(Contents::NoId("it is not encoded as its name says"));
            }
        }
        let mut seen = self.search(&head, |seen| seen.start.is_some())?;
        for file in &files[1..] {
            if seen.start.is_none() && !seen.damaged {
                seen = self.search(&file.open(Access::Peek)?, |seen| seen.start.is_some())?;
            }
        }
        let Some(AppStart {
            id: Some(id),
            attempt,
            name,
            ..
        }) = seen.start.map(|start| *start)
        else {
            return Ok(Contents::NoId("it has no start event that gives one"));
        };
        let mut ended = None;
        if !(in_progress && optimized) {
            let tail = if files.len() == 1 {
                head
            } else {
                last.open(Access::Peek)?
            };
            ended = seen
                .ended
                .or(self.peeker.tail(&tail, true)?.and_then(|tail| tail.ended));
            if ended.is_none() {
                let whole = self.search(&tail, |seen| seen.ended.is_some())?;
                // Spark's zstd reader alone stops quietly at a cut.
                let throws = whole.garbled
                    || (whole.damaged && named_codec(&last.name()) != Some(Codec::Zstd));
                if throws && !in_progress {
                    return Ok(Contents::NoId("the server fails to read it to its end"));
                }
                ended = whole.ended;
            }
        }
        let masker = Masker::default();
        Ok(Contents::Application(Box::new(Application {
            id: masker.text(&id),
            attempt: masker.optional(&attempt),
            name: masker.text(&name),
            ended,
            in_doubt,
        })))
    }

    /// Reads the start and end events from the beginning of a file, until it has seen `enough`.
    fn search(&mut self, blob: &Arc<dyn Blob>, enough: impl Fn(&Seen) -> bool) -> io::Result<Seen> {
        let Self {
            decoder,
            parser,
            text,
            ..
        } = self;
        text.clear();
        let (mut seen, mut total) = (Seen::default(), 0);
        let mut look_at = |line: RawLine, seen: &mut Seen| {
            if line.starts_with(START) || line.starts_with(END) {
                match parser.parse(line) {
                    Ok(Some(Event::AppStart(start))) => seen.start = Some(start),
                    Ok(Some(Event::AppEnd(end))) => seen.ended = Some(end.time),
                    Err(BadLine::Cut) => seen.garbled = true,
                    _ => {}
                }
            }
        };
        #[expect(
            clippy::disallowed_methods,
            reason = "the text is only read as raw lines"
        )]
        let intact = read_text(blob, 0, decoder, &mut |piece| {
            total += piece.len();
            text.extend_from_slice(piece);
            if let Some(last) = memchr::memrchr(b'\n', piece) {
                let whole = text.len() - piece.len() + last + 1;
                for numbered in Lines::new(&text[..whole]) {
                    look_at(numbered.line, &mut seen);
                }
                text.drain(..whole);
            }
            !enough(&seen) && total < SEARCH_TEXT_BYTES
        })?;
        look_at(RawLine::new(text), &mut seen);
        Ok(Seen {
            damaged: !intact,
            ..seen
        })
    }
}
