//! Hands on the raw lines of a log once each, however it is rolled, compacted and renamed
//! meanwhile.

use anyhow::{Result, bail};

use super::freshness::{Freshness, FreshnessCheck};
use super::{Options, Problem, Progress, file_problems, read};
use crate::event::Lines;
use crate::layout::{Form, Log};

const COMPARED_BYTES: u64 = 4 << 20;
const END_EVENT: &[u8] = br#""SparkListenerApplicationEnd""#;

pub struct Tail {
    /// Its segments begin with those that `progress` covers.
    pub log: Log,
    pub progress: Progress,
    options: Options,
    /// What was wrong with the set of files at the start, which a later look may no longer show.
    first_faults: Vec<String>,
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
            first_faults: log.faults.clone(),
            log,
            progress: Progress::default(),
            options,
            is_behind: true,
            has_ended: false,
        }
    }

    /// Calls `take` with the whole lines that are new, until it returns false.
    pub fn read(&mut self, mut take: impl FnMut(&[u8]) -> bool + Send) -> Result<()> {
        if !self.is_behind {
            return Ok(());
        }
        self.is_behind = false;
        let looks_for_end = self.options.fingerprint && self.log.in_progress.is_none();
        #[expect(clippy::disallowed_methods, reason = "`cat` prints a log as it is")]
        let new_worker = || |lines: &mut Lines| lines.unmasked().to_vec();
        let take_lines = |lines: Vec<u8>, _: &Progress| {
            self.has_ended |= looks_for_end && memchr::memmem::find(&lines, END_EVENT).is_some();
            take(&lines)
        };
        read(
            &self.log,
            &mut self.progress,
            self.options,
            new_worker,
            take_lines,
        )
    }

    pub fn may_grow(&self) -> bool {
        self.log.root.is_live() && self.log.in_progress.unwrap_or(!self.has_ended)
    }

    /// Looks at the files again, and lets go of the segments that have been read to their end.
    /// Returns what was wrong with those: [`file_problems`] of `log` no longer covers them.
    pub fn refresh(&mut self) -> Result<Vec<Problem>> {
        let mut log = self.log.refreshed()?;
        for fault in &self.first_faults {
            if !log.faults.contains(fault) {
                log.faults.push(fault.clone());
            }
        }
        let problems = match self.current_segment() {
            Some(current) if log.form == Form::Rolling => self.leave_behind(current, &mut log),
            _ => Vec::new(),
        };
        let freshness = FreshnessCheck::new(COMPARED_BYTES).run(&log, &self.progress);
        if freshness == Freshness::Stale {
            bail!(
                "{} was truncated, rewritten or damaged while it was followed",
                log.show()
            );
        }
        self.is_behind = freshness == Freshness::Behind;
        self.log = log;
        Ok(problems)
    }

    /// The number of the segment that is being read.
    fn current_segment(&self) -> Option<u64> {
        let position = self.progress.files.len().checked_sub(1)?;
        self.log.segments.get(position)?.index
    }

    /// Drops all that precedes segment `current` from the progress and from `fresh`, the log as it
    /// is now. Returns the problems of what was dropped.
    fn leave_behind(&mut self, current: u64, fresh: &mut Log) -> Vec<Problem> {
        // A compact file only repeats lines that have been handed on.
        fresh
            .segments
            .retain(|segment| !segment.compact && segment.index >= Some(current));
        fresh.missing.retain(|missing| *missing.end() > current);
        let next = fresh.segments.first().and_then(|segment| segment.index);
        let current_is_gone = next != Some(current);

        let mut passed = Progress::default();
        if current_is_gone {
            passed = std::mem::take(&mut self.progress);
        } else {
            let earlier = ..self.progress.files.len() - 1;
            passed.files.extend(self.progress.files.drain(earlier));
        }
        let mut passed_log = self.log.clone();
        passed_log.faults.clear();
        passed_log
            .missing
            .retain(|missing| *missing.end() < current);
        let mut problems = file_problems(&passed_log, &passed);

        // A compact file is whole when it appears, so its loss costs nothing unless the segment
        // after it went too.
        let was_compact = self.log.segments.last().is_some_and(|last| last.compact);
        let goes_on_directly = next.is_none_or(|next| next - current <= 1);
        if current_is_gone && !(was_compact && goes_on_directly) {
            problems.push(Problem::CompactedWhileFollowed { segment: current });
        }
        problems
    }
}
