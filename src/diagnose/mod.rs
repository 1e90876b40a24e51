//! Says what went wrong with a run and what it cost, and what changed since another run.

mod case;
pub mod compare;
mod errors;
mod finding;
mod rules;

use std::cmp::Reverse;

pub use finding::{Finding, Severity, Subject};

use crate::ingest::Snapshot;

/// The most important first: failures by severity, then the rest by their estimated cost.
pub fn diagnose(snapshot: &Snapshot, now: i64) -> Vec<Finding> {
    let case = case::Case::new(snapshot, now);
    let mut findings = Vec::new();
    for (order, rule) in rules::FAILURES.iter().enumerate() {
        findings.extend(rule(&case).into_iter().map(|finding| (order, finding)));
    }
    findings.extend(
        rules::PERFORMANCE
            .iter()
            .flat_map(|rule| rule(&case))
            .map(|finding| (usize::MAX, finding)),
    );
    findings.sort_by_key(|(order, finding)| {
        (
            finding.severity,
            !finding.is_decisive,
            *order,
            Reverse(finding.cost),
        )
    });
    findings.into_iter().map(|(_, finding)| finding).collect()
}
