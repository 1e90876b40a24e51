//! The lines at the top of a page.

use ratatui::style::Style;
use ratatui::text::Line;

use crate::event::{Metric, Metrics};
use crate::model::{Measure, TaskCounts};
use crate::table::{State, Tone};
use crate::tui::theme::{self, span};
use crate::units;

/// A line of short facts. It wraps between them.
#[derive(Default)]
pub struct Facts(Line<'static>);

impl Facts {
    /// Begins with a state and how long it took.
    pub fn of(state: impl Into<State>, duration: Option<i64>) -> Self {
        let (state, badge) = (state.into(), |state| theme::badge(state));
        let took = duration.map(|millis| {
            format!(
                " {} {}",
                if state.1 == "succeeded" {
                    "in"
                } else if state.0 == Tone::Busy {
                    "for"
                } else {
                    "after"
                },
                units::duration(millis)
            )
        });
        let badge = badge(state);
        Self::default().styled(
            format!("{}{}", badge.content, took.unwrap_or_default()),
            badge.style,
        )
    }

    pub fn styled(mut self, fact: impl AsRef<str>, style: Style) -> Self {
        self.0
            .push_span(span(format!("{}   ", fact.as_ref()), style));
        self
    }

    pub fn and(self, fact: impl AsRef<str>) -> Self {
        self.styled(fact, theme::PLAIN)
    }

    pub fn faint(self, fact: Option<impl AsRef<str>>) -> Self {
        fact.into_iter()
            .filter(|fact| !fact.as_ref().is_empty())
            .fold(self, |facts, fact| facts.styled(fact, theme::FAINT))
    }

    /// `12 tasks (3 failed, 1 killed)`, coloured if the first of the details is not zero.
    pub fn counted(self, count: impl TryInto<i64>, noun: &str, details: &[(i64, &str)]) -> Self {
        let said: Vec<_> = details
            .iter()
            .filter(|(count, _)| *count > 0)
            .map(|(count, what)| format!("{} {what}", units::count(*count)))
            .collect();
        let style = if details.first().is_some_and(|(count, _)| *count > 0) {
            theme::tone(Tone::Warning)
        } else {
            theme::PLAIN
        };
        let details = if said.is_empty() {
            String::new()
        } else {
            format!(" ({})", said.join(", "))
        };
        self.styled(units::plural(count, noun) + &details, style)
    }

    pub fn tasks(self, planned: i64, tasks: &TaskCounts) -> Self {
        let done = if tasks.succeeded == planned {
            0
        } else {
            tasks.succeeded
        };
        self.counted(
            planned,
            "task",
            &[
                (tasks.failed, "failed"),
                (tasks.killed, "killed"),
                (tasks.active, "running"),
                (done, "done"),
            ],
        )
    }

    /// The bytes that moved, where any did.
    pub fn data(self, totals: &Metrics) -> Self {
        let of = |metric| Measure::Metric(metric);
        let kinds = [
            ("read", of(Metric::InputBytes)),
            ("shuffle read", Measure::ShuffleRead),
            ("shuffle write", of(Metric::ShuffleWriteBytes)),
            ("spilled", of(Metric::DiskSpilled)),
            ("wrote", of(Metric::OutputBytes)),
        ];
        let moved = kinds.into_iter().filter_map(|(what, measure)| {
            Some((what, measure.total(totals).filter(|bytes| *bytes > 0)?))
        });
        moved.fold(self, |facts, (what, bytes)| {
            facts.and(format!("{what} {}", units::bytes(bytes)))
        })
    }
}

/// The lines of a heading that say something.
pub fn heading(lines: impl IntoIterator<Item = Facts>) -> Vec<Line<'static>> {
    lines
        .into_iter()
        .map(|facts| facts.0)
        .filter(|line| !line.spans.is_empty())
        .collect()
}

pub fn cause(cause: Option<&str>, tone: Tone) -> Facts {
    cause.into_iter().fold(Facts::default(), |facts, cause| {
        facts.styled(cause, theme::tone(tone).patch(theme::STRONG))
    })
}
