//! Goes back to the log for what the model keeps only the line number of.

use std::borrow::Cow;
use std::collections::BTreeMap;

use anyhow::{Context, Result, ensure};

use super::{Lines, Options, RawEvent, Snapshot, read};
use crate::event::{Accumulator, Parser, PlanDetails, task_accumulators};

impl Snapshot {
    /// Calls `take` with each line from `first` on, and its number, until it returns false.
    pub fn read_lines(
        &self,
        first: u64,
        mut take: impl FnMut(u64, &[u8]) -> bool + Send,
    ) -> Result<()> {
        let mut progress = self.progress.rewound_to(first);
        let (options, mut wanted) = (
            Options {
                threads: 1,
                ..Options::default()
            },
            true,
        );
        let copy = || |lines: &mut Lines| lines.rest().to_vec();
        read(&self.log, &mut progress, options, copy, |text, before| {
            let mut lines = Lines::new(&text).map(|(number, line)| (before.lines() + number, line));
            wanted = lines.all(|(number, line)| number < first || take(number, line));
            wanted
        })?;
        if wanted && !progress.open_line.is_empty() && progress.lines() >= first {
            take(progress.lines(), &progress.open_line);
        }
        Ok(())
    }

    /// The plans on the given lines, each reduced by `keep`.
    pub fn plans<T: Send>(
        &self,
        lines: impl IntoIterator<Item = u64>,
        keep: impl Fn(PlanDetails) -> T + Sync,
    ) -> Result<BTreeMap<u64, T>> {
        let parse = |line: &[u8]| {
            let mut details = PlanDetails::parse(line)?;
            for text in details.descriptions.iter_mut().chain([&mut details.text]) {
                if let Cow::Owned(masked) = self.app.strings.shown(text) {
                    *text = masked;
                }
            }
            details.plan = details
                .plan
                .map(0, |name| (*self.app.strings.shown(name)).into());
            anyhow::Ok(keep(details))
        };
        self.parse_lines(lines, parse)?
            .into_iter()
            .map(|(line, plan)| Ok((line, plan.context(self.changed())?)))
            .collect()
    }

    /// The accumulators on the given lines of tasks.
    pub fn accumulators(
        &self,
        lines: impl IntoIterator<Item = u64>,
        wanted: fn(&Accumulator) -> bool,
    ) -> Result<BTreeMap<u64, Vec<Accumulator>>> {
        self.parse_lines(lines, |line| {
            let mut all = task_accumulators(line).unwrap_or_default();
            all.retain(wanted);
            all.iter_mut()
                .flat_map(|one| one.update.iter_mut().chain(&mut one.value))
                .for_each(|text| self.app.strings.mask(text));
            all
        })
    }

    /// One line whole.
    pub fn event(&self, line: u64, reveal: bool) -> Result<RawEvent> {
        ensure!(line < self.lines(), "the log has {} lines", self.lines());
        let parse =
            |text: &[u8]| RawEvent::new(&mut Parser::default(), line, text, reveal, usize::MAX);
        self.parse_lines([line], parse)?
            .remove(&line)
            .context(self.changed())
    }

    fn changed(&self) -> String {
        format!("{} has changed since it was read", self.log.show())
    }

    /// Reads the given lines, each through `parse`, passing over what lies between them where the codec allows.
    pub fn parse_lines<T: Send>(
        &self,
        lines: impl IntoIterator<Item = u64>,
        parse: impl Fn(&[u8]) -> T + Sync,
    ) -> Result<BTreeMap<u64, T>> {
        let mut wanted: Vec<u64> = lines.into_iter().collect();
        wanted.sort_unstable_by(|a, b| b.cmp(a));
        wanted.dedup();
        let mut found = BTreeMap::new();
        while let Some(&first) = wanted.last() {
            self.read_lines(first, |number, line| {
                if wanted.pop_if(|next| *next == number).is_none() {
                    return wanted.last().is_some_and(|next| *next > number);
                }
                found.insert(number, parse(line));
                wanted
                    .last()
                    .is_some_and(|next| self.progress.block_before(*next) <= number)
            })?;
            ensure!(wanted.last() != Some(&first), self.changed());
        }
        Ok(found)
    }
}
