//! How far a log has been read, in enough detail to go on from there or to come back to any line.

use serde::{Deserialize, Serialize};

use super::open_line::OpenLine;
use crate::codec::Codec;
use crate::source::Meta;

/// A run of a file's bytes that was read in one go. It begins where the one before it ends.
#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize)]
pub struct Span {
    pub end: u64,
    /// Of its bytes, if [`super::Options::fingerprint`] was set.
    pub hash: u64,
    /// Decoding can start afresh at its end.
    pub ends_block: bool,
    /// The file's decoded bytes and whole lines up to its end.
    pub text_bytes: u64,
    pub lines: u64,
}

/// Something that could not be read, between lines that could.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Gap {
    /// Whole lines of the file before it.
    pub after_line: u64,
    pub what: String,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct FileProgress {
    /// The file as it was listed before it was read.
    pub meta: Meta,
    pub codec: Codec,
    pub spans: Vec<Span>,
    /// Lines in the files before it.
    pub first_line: u64,
    pub lines: u64,
    pub text_bytes: u64,
    pub gaps: Vec<Gap>,
    /// It ends inside a block.
    pub cut: bool,
    /// Why it could not be opened.
    pub unreadable: Option<String>,
}

impl FileProgress {
    pub fn bytes_read(&self) -> u64 {
        self.spans.last().map_or(0, |span| span.end)
    }

    /// Drops the spans after the last block that `wanted` accepts, and returns where that block ends.
    pub(super) fn back_to_block(&mut self, wanted: impl Fn(&Span) -> bool) -> Span {
        let kept = self
            .spans
            .iter()
            .rposition(|span| span.ends_block && wanted(span))
            .map_or(0, |last| last + 1);
        self.spans.truncate(kept);
        self.spans.last().copied().unwrap_or_default()
    }
}

/// Lines are numbered from 0 through the whole log, blank and bad ones included.
#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Progress {
    /// One for each segment that has been begun.
    pub files: Vec<FileProgress>,
    pub open_line: OpenLine,
}

impl Progress {
    /// The number of the next line.
    pub fn lines(&self) -> u64 {
        self.files
            .last()
            .map_or(0, |file| file.first_line + file.lines)
    }

    pub fn bytes_read(&self) -> u64 {
        self.files.iter().map(FileProgress::bytes_read).sum()
    }

    pub fn text_bytes(&self) -> u64 {
        self.files.iter().map(|file| file.text_bytes).sum()
    }

    /// The position of the file that holds a line, and the line's number in it, from 1.
    pub fn locate(&self, line: u64) -> (usize, u64) {
        let file = self
            .files
            .partition_point(|file| file.first_line <= line)
            .saturating_sub(1);
        (
            file,
            line - self.files.get(file).map_or(0, |file| file.first_line) + 1,
        )
    }

    /// The line at which decoding would have to start in order to reach `line`.
    pub fn block_before(&self, line: u64) -> u64 {
        let (position, number) = self.locate(line);
        self.files.get(position).map_or(0, |file| {
            let before = &file.spans[..file.spans.partition_point(|span| span.lines + 1 < number)];
            file.first_line
                + before
                    .iter()
                    .rfind(|span| span.ends_block)
                    .map_or(0, |span| span.lines)
        })
    }

    /// The progress as it was shortly before `line` began. The first line read from there may lack its start.
    pub fn rewound_to(&self, line: u64) -> Self {
        let (position, number) = self.locate(line);
        let mut files = self
            .files
            .iter()
            .take(position + 1)
            .cloned()
            .collect::<Vec<_>>();
        if let Some(file) = files.last_mut() {
            let span = file.back_to_block(|span| span.lines + 1 < number);
            (file.text_bytes, file.lines) = (span.text_bytes, span.lines);
        }
        Self {
            files,
            ..Self::default()
        }
    }
}
