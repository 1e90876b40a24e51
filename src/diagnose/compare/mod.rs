//! What changed from one run to another, and how much of the difference in time each change accounts for.

mod settings;
mod work;

use std::cmp::Reverse;

use super::{Finding, Severity, diagnose};
use crate::ingest::Snapshot;

/// In the order in which they are shown.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Kind {
    Outcome,
    /// Queries, jobs outside any query, and the time in neither. Their changes add up to that of the run.
    Time,
    Plan,
    Finding,
    Version,
    Setting,
    Resources,
    /// Part of some query's or job's time.
    Stage,
    Data,
    Spill,
}

impl Kind {
    pub fn name(self) -> &'static str {
        [
            "outcome",
            "time",
            "plan",
            "finding",
            "version",
            "setting",
            "resources",
            "stage",
            "data",
            "spill",
        ][self as usize]
    }
}

#[derive(Clone, Debug, PartialEq)]
pub struct Change {
    pub kind: Kind,
    pub subject: String,
    pub before: Option<String>,
    pub after: Option<String>,
    /// How much longer it made the later run, in milliseconds.
    pub time: Option<i64>,
}

impl Change {
    fn of<T: PartialEq + ToString>(
        kind: Kind,
        subject: &str,
        before: Option<T>,
        after: Option<T>,
    ) -> Option<Self> {
        let show = |value: Option<T>| value.map(|value| value.to_string());
        (before != after).then(|| Self {
            kind,
            subject: subject.into(),
            before: show(before),
            after: show(after),
            time: None,
        })
    }
}

pub struct Comparison {
    /// How much longer the later run took.
    pub time: i64,
    pub changes: Vec<Change>,
}

pub fn compare(before: &Snapshot, after: &Snapshot, now: i64) -> Comparison {
    let verdict = |snapshot: &Snapshot| snapshot.app.outcome().verdict.name();
    let mut changes = Vec::from_iter(Change::of(
        Kind::Outcome,
        "outcome",
        Some(verdict(before)),
        Some(verdict(after)),
    ));
    changes.extend(settings::changes(&before.app, &after.app));
    changes.extend(work::changes(
        &before.app,
        &after.app,
        [before, after]
            .iter()
            .all(|it| !it.log.is_compacted() && !it.is_damaged()),
    ));
    let [earlier, later] = [before, after].map(|snapshot| {
        Vec::from_iter(
            diagnose(snapshot, now)
                .into_iter()
                .filter(|finding| finding.severity != Severity::Info),
        )
    });
    let kind_of = |finding: &Finding| {
        (
            finding.rule,
            (finding.rule == "job-failed").then(|| crate::model::pattern(&finding.summary)),
        )
    };
    for (findings, others, is_new) in [(&later, &earlier, true), (&earlier, &later, false)] {
        changes.extend(
            findings
                .iter()
                .filter(|finding| {
                    !others
                        .iter()
                        .any(|other| kind_of(other) == kind_of(finding))
                })
                .map(|finding| {
                    let (summary, cost) = (
                        Some(finding.summary.clone()),
                        if is_new { finding.cost } else { -finding.cost },
                    );
                    let (before, after) = if is_new {
                        (None, summary)
                    } else {
                        (summary, None)
                    };
                    Change {
                        kind: Kind::Finding,
                        subject: finding.rule.into(),
                        before,
                        after,
                        time: Some(cost).filter(|cost| *cost != 0),
                    }
                }),
        );
    }
    changes.sort_by_key(|change| (change.kind, Reverse(change.time.map(i64::unsigned_abs))));
    Comparison {
        time: after.app.duration().unwrap_or(0) - before.app.duration().unwrap_or(0),
        changes,
    }
}
