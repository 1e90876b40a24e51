//! Everything that is kept of the lines read so far: the fold, and a tally of what went by.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use super::Progress;
use crate::event::{BadLine, Event, Lines, Masked, Masker, Parser, Raw};
use crate::model::{Fold, Period};

/// Bad lines are described up to this many a file, and only counted after that.
const DESCRIBED_BAD_LINES: usize = 3;
/// Unknown event names are told apart up to this many.
const NAMED_UNKNOWN_EVENTS: usize = 256;

/// The events of some consecutive lines.
pub struct ParsedLines {
    lines: Vec<ParsedLine>,
    unknown_fields: u64,
}

struct ParsedLine {
    /// Among these lines, from 0.
    number: u64,
    event: Result<Event, BadLine>,
}

impl ParsedLines {
    pub fn parse(parser: &mut Parser, lines: &mut Lines) -> Self {
        const USUAL_LINE_BYTES: usize = 2048;
        let mut parsed = Vec::with_capacity((lines.size() / USUAL_LINE_BYTES).clamp(1, 1024));
        for numbered in lines {
            if let Some(event) = parser.parse(numbered.line).transpose() {
                let number = numbered.number;
                parsed.push(ParsedLine { number, event });
            }
        }
        Self {
            lines: parsed,
            unknown_fields: std::mem::take(&mut parser.unknown_fields),
        }
    }

    /// Why the first line could not be read.
    pub fn first_error(&self) -> Option<&BadLine> {
        self.lines.first()?.event.as_ref().err()
    }
}

/// A line that could not be read.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct SkippedLine {
    /// In its file, from 1.
    pub number: u64,
    pub reason: BadLine,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct FileTally {
    pub events: u64,
    /// From its earliest event to its latest.
    pub span: Option<Period>,
    pub bad_lines: u64,
    pub first_bad_lines: Vec<SkippedLine>,
    /// Databricks' number for the segment.
    pub rollover: Option<u32>,
}

impl FileTally {
    fn count_event(&mut self, event: &Event) {
        self.events += 1;
        if let Some(time) = event.time() {
            self.span = Some(Period::covering(self.span, time));
        }
        if let Event::Rollover(rollover) = event {
            self.rollover = self.rollover.or(rollover.number);
        }
    }

    fn count_bad_line(&mut self, number: u64, reason: BadLine) {
        self.bad_lines += 1;
        if self.first_bad_lines.len() < DESCRIBED_BAD_LINES {
            self.first_bad_lines.push(SkippedLine { number, reason });
        }
    }
}

#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Tally {
    pub files: Vec<FileTally>,
    pub unknown_events: BTreeMap<Masked, u64>,
    pub unknown_fields: u64,
}

impl Tally {
    fn count_unknown_event(&mut self, name: &Raw, masker: &Masker) {
        let mut name = masker.text(name);
        let is_full = self.unknown_events.len() >= NAMED_UNKNOWN_EVENTS;
        if is_full && !self.unknown_events.contains_key(&name) {
            name = masker.text(&"others".into());
        }
        *self.unknown_events.entry(name).or_default() += 1;
    }
}

#[derive(Clone, Default, Serialize, Deserialize)]
pub struct FoldState {
    pub fold: Fold,
    pub tally: Tally,
}

impl FoldState {
    pub fn new(masker: Masker) -> Self {
        Self {
            fold: Fold::new(masker),
            tally: Tally::default(),
        }
    }

    /// Applies lines of which the first is the next one of `progress`.
    pub fn apply(&mut self, parsed: ParsedLines, progress: &Progress) {
        let Some(file) = progress.files.last() else {
            return;
        };
        let file_index = progress.files.len() - 1;
        self.tally
            .files
            .resize_with(file_index + 1, FileTally::default);
        self.tally.unknown_fields += parsed.unknown_fields;
        for ParsedLine { number, event } in parsed.lines {
            let file_tally = &mut self.tally.files[file_index];
            match event {
                Ok(event) => {
                    file_tally.count_event(&event);
                    if let Event::Unknown(name) = &event {
                        self.tally.count_unknown_event(name, self.fold.masker());
                    }
                    self.fold.apply(event, progress.lines() + number);
                }
                Err(reason) => file_tally.count_bad_line(file.lines + number + 1, reason),
            }
        }
    }
}
