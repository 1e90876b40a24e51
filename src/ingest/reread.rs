//! Goes back to the log for what the model keeps only the line number of.

use std::collections::BTreeMap;

use anyhow::{Context, Result, ensure};

use super::{Options, Progress, RawEvent, Snapshot, read};
use crate::event::{Lines, Parser, PlanDetails, RawLine, task_accumulators};
use crate::layout::Log;
use crate::model::Accumulator;

/// Calls `take` with each line from `first` on, and its number, until it returns false. `progress`
/// is that of an earlier read, which knows where the lines are.
pub(super) fn read_lines(
    log: &Log,
    progress: &Progress,
    first: u64,
    mut take: impl FnMut(u64, RawLine) -> bool + Send,
) -> Result<()> {
    let mut progress = progress.rewound_to(first);
    let options = Options {
        threads: 1,
        ..Options::default()
    };
    #[expect(clippy::disallowed_methods, reason = "the copy is read as raw lines")]
    let new_worker = || |lines: &mut Lines| lines.unmasked().to_vec();
    let mut is_wanted = true;
    read(log, &mut progress, options, new_worker, |text, before| {
        is_wanted = Lines::new(&text).all(|numbered| {
            let number = before.lines() + numbered.number;
            number < first || take(number, numbered.line)
        });
        is_wanted
    })?;
    if is_wanted && !progress.open_line.is_empty() && progress.lines() >= first {
        take(progress.lines(), progress.open_line.line());
    }
    Ok(())
}

impl Snapshot {
    /// The plans on the given lines, each reduced by `keep`.
    pub fn plans<T: Send>(
        &self,
        lines: impl IntoIterator<Item = u64>,
        keep: impl Fn(PlanDetails) -> T + Sync,
    ) -> Result<BTreeMap<u64, T>> {
        let parse = |line: RawLine| PlanDetails::parse(line, self.masker()).map(&keep);
        let mut plans = BTreeMap::new();
        for (line, plan) in self.parse_lines(lines, parse)? {
            plans.insert(line, plan.with_context(|| self.has_changed())?);
        }
        Ok(plans)
    }

    /// The accumulators on the given lines of tasks.
    pub fn accumulators(
        &self,
        lines: impl IntoIterator<Item = u64>,
        is_wanted: fn(&Accumulator) -> bool,
    ) -> Result<BTreeMap<u64, Vec<Accumulator>>> {
        self.parse_lines(lines, |line| {
            let logged = task_accumulators(line).unwrap_or_default();
            let all = logged
                .iter()
                .map(|one| Accumulator::new(one, self.masker()));
            all.filter(is_wanted).collect()
        })
    }

    /// One line whole.
    pub fn event(&self, number: u64) -> Result<RawEvent> {
        ensure!(number < self.lines(), "the log has {} lines", self.lines());
        let show = |line: RawLine| {
            RawEvent::new(&mut Parser::default(), line, self.masker(), usize::MAX).at(number)
        };
        let mut events = self.parse_lines([number], show)?;
        events.remove(&number).with_context(|| self.has_changed())
    }

    fn has_changed(&self) -> String {
        format!("{} has changed since it was read", self.log.show())
    }

    /// Reads the given lines, each through `parse`. What lies between them is passed over where the
    /// codec allows.
    pub fn parse_lines<T: Send>(
        &self,
        lines: impl IntoIterator<Item = u64>,
        parse: impl Fn(RawLine) -> T + Sync,
    ) -> Result<BTreeMap<u64, T>> {
        // The next line to read is the last.
        let mut wanted: Vec<u64> = lines.into_iter().collect();
        wanted.sort_unstable_by(|a, b| b.cmp(a));
        wanted.dedup();
        let mut found = BTreeMap::new();
        while let Some(&first) = wanted.last() {
            read_lines(&self.log, &self.progress, first, |number, line| {
                if wanted.last() != Some(&number) {
                    return wanted.last() > Some(&number);
                }
                wanted.pop();
                found.insert(number, parse(line));
                // Going on is quicker than starting again only if no block can be skipped.
                let is_near = |next: &u64| self.progress.block_before(*next) <= number;
                wanted.last().is_some_and(is_near)
            })?;
            ensure!(wanted.last() != Some(&first), self.has_changed());
        }
        Ok(found)
    }
}
