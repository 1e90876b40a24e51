//! Hands on the raw lines of a log once each, however it is rolled, compacted and renamed meanwhile.

use anyhow::{Result, bail};

use super::{Lines, Options, Progress, Standing, read, standing};
use crate::layout::{Form, Log};

const COMPARED_BYTES: u64 = 4 << 20;
const END_EVENT: &[u8] = br#""SparkListenerApplicationEnd""#;

pub struct Tail {
    /// Its segments begin with those that `progress` covers.
    pub log: Log,
    pub progress: Progress,
    options: Options,
    is_behind: bool,
    has_ended: bool,
}

impl Tail {
    pub fn new(log: Log, will_follow: bool) -> Self {
        let options = Options {
            backlog: 16,
            fingerprint: will_follow,
            ..Options::default()
        };
        Self {
            log,
            progress: Progress::default(),
            options,
            is_behind: true,
            has_ended: false,
        }
    }

    /// Calls `take` with the whole lines that are new, until it returns false.
    pub fn read(&mut self, mut take: impl FnMut(&[u8]) -> bool + Send) -> Result<()> {
        let looks_for_end = self.options.fingerprint && self.log.in_progress.is_none();
        let (copy, has_ended) = (
            || |lines: &mut Lines| lines.rest().to_vec(),
            &mut self.has_ended,
        );
        if std::mem::take(&mut self.is_behind) {
            read(
                &self.log,
                &mut self.progress,
                self.options,
                copy,
                |lines, _| {
                    *has_ended |=
                        looks_for_end && memchr::memmem::find(&lines, END_EVENT).is_some();
                    take(&lines)
                },
            )?;
        }
        Ok(())
    }

    pub fn may_grow(&self) -> bool {
        self.log.root.is_live() && self.log.in_progress.unwrap_or(!self.has_ended)
    }

    /// Looks at the files again. Says so if lines were compacted away before they could be read.
    pub fn refresh(&mut self) -> Result<Option<String>> {
        let (mut log, mut lost) = (self.log.refreshed()?, None);
        let current = self
            .progress
            .files
            .len()
            .checked_sub(1)
            .and_then(|last| self.log.segments.get(last)?.index);
        if let (Form::Rolling, Some(current)) = (log.form, current) {
            // Only the segment being read and later ones matter. A compact file repeats what has been handed on.
            log.segments
                .retain(|segment| !segment.compact && segment.index >= Some(current));
            self.progress.files.drain(..self.progress.files.len() - 1);
            if log
                .segments
                .first()
                .is_none_or(|first| first.index != Some(current))
            {
                let was_whole = self.log.segments.last().is_some_and(|last| last.compact);
                lost = (!was_whole).then(|| {
                    format!("segment {current} was compacted away while it was followed; its last lines may be missing")
                });
                self.progress = Progress::default();
            }
        }
        self.is_behind = match standing(&log, &self.progress, COMPARED_BYTES, &mut 0) {
            Standing::Stale => bail!(
                "{} was truncated, rewritten or damaged while it was followed",
                log.show()
            ),
            standing => standing == Standing::Behind,
        };
        self.log = log;
        Ok(lost)
    }
}
