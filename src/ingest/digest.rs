//! Everything that is kept of the lines read so far: the fold, and a tally of what went by.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use super::{Lines, Progress};
use crate::event::{BadLine, Event, Parser};
use crate::model::Fold;

/// Bad lines are described up to this many a file, and only counted after that.
const DESCRIBED_BAD_LINES: usize = 3;
/// Unknown event names are told apart up to this many.
const NAMED_UNKNOWN_EVENTS: usize = 256;

/// The events of some consecutive lines, each with its line's number among them.
pub struct Batch {
    events: Vec<(u64, Result<Event, BadLine>)>,
    unknown_fields: u64,
}

impl Batch {
    pub fn parse(parser: &mut Parser, lines: &mut Lines) -> Self {
        let mut events = Vec::with_capacity((lines.rest().len() / 2048).clamp(1, 1024));
        events.extend(
            lines.filter_map(|(number, line)| Some((number, parser.parse(line).transpose()?))),
        );
        Self {
            events,
            unknown_fields: std::mem::take(&mut parser.unknown_fields),
        }
    }

    /// Why its only line could not be read.
    pub fn fault(&self) -> Option<&BadLine> {
        self.events
            .first()
            .and_then(|(_, event)| event.as_ref().err())
    }
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct FileTally {
    pub events: u64,
    /// The times of its earliest and latest event.
    pub span: Option<(i64, i64)>,
    pub bad_lines: u64,
    /// The first few, by their number in the file.
    pub described_bad_lines: Vec<(u64, String)>,
    /// Databricks' number for the segment.
    pub rollover: Option<u32>,
}

#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Tally {
    pub files: Vec<FileTally>,
    pub unknown_events: BTreeMap<String, u64>,
    pub unknown_fields: u64,
}

#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Digest {
    pub fold: Fold,
    pub tally: Tally,
}

impl Digest {
    /// Applies a batch whose first line is the next one of `progress`.
    pub fn absorb(&mut self, batch: Batch, progress: &Progress) {
        let Some(file) = progress.files.last() else {
            return;
        };
        let Tally {
            files,
            unknown_events,
            unknown_fields,
        } = &mut self.tally;
        files.resize_with(progress.files.len(), FileTally::default);
        let tally = &mut files[progress.files.len() - 1];
        *unknown_fields += batch.unknown_fields;
        for (number, event) in batch.events {
            let event = match event {
                Ok(event) => event,
                Err(bad) => {
                    tally.bad_lines += 1;
                    if tally.described_bad_lines.len() < DESCRIBED_BAD_LINES {
                        tally
                            .described_bad_lines
                            .push((file.lines + number + 1, bad.to_string()));
                    }
                    continue;
                }
            };
            tally.events += 1;
            if let Some(time) = event.time() {
                tally.span = Some(tally.span.map_or((time, time), |(first, last)| {
                    (first.min(time), last.max(time))
                }));
            }
            match &event {
                Event::Rollover(rollover) => tally.rollover = tally.rollover.or(rollover.number),
                Event::Unknown(name) => {
                    let named = unknown_events.len() < NAMED_UNKNOWN_EVENTS
                        || unknown_events.contains_key(&**name);
                    *unknown_events
                        .entry(if named {
                            name.to_string()
                        } else {
                            "others".into()
                        })
                        .or_default() += 1;
                }
                _ => {}
            }
            self.fold.apply(event, progress.lines() + number);
        }
    }
}
