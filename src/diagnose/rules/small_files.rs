//! `small-files`, read or written.

use crate::diagnose::case::Case;
use crate::diagnose::{Finding, Subject};
use crate::units::{self, MIB, plural};

const FEWEST_FILES: i64 = 100;
const SMALL_BYTES: i64 = 3 * MIB;
/// To list, open and close one, on a core.
const MILLIS_PER_FILE: f64 = 20.0;

/// The verb, the metrics of the count and of the bytes, and what to try.
const KINDS: [(&str, [&str; 2], &str); 2] = [
    (
        "read",
        ["number of files read", "size of files read"],
        "Compact the table into larger files, or fix the job that writes it.",
    ),
    (
        "wrote",
        ["number of written files", "written output"],
        "Coalesce or rebalance before writing, by the table's partition columns if it has any, and check maxRecordsPerFile.",
    ),
];

pub fn check(case: &Case) -> Vec<Finding> {
    let app = case.app;
    let of_kind = |(verb, names, advice): (&str, [&str; 2], &str)| {
        let mut findings = Vec::new();
        // The driver reports both numbers, so no task has to be looked at.
        for query in app.executions.values().filter(|query| {
            query
                .driver_updates
                .iter()
                .any(|(_, value)| *value >= FEWEST_FILES)
        }) {
            let (Some(plan), Some((_, base))) = (app.plan(query), query.plan) else {
                continue;
            };
            for (operator, id) in plan.operators.iter().zip(0..) {
                let total = |name| {
                    let id = operator
                        .metrics
                        .iter()
                        .find(|metric| app.text(metric.name) == name)?
                        .accumulator
                        .wrapping_add(base);
                    query
                        .driver_updates
                        .iter()
                        .rfind(|(updated, _)| *updated == id)
                        .map(|(_, value)| *value)
                };
                let [Some(files @ FEWEST_FILES..), Some(bytes)] = names.map(total) else {
                    continue;
                };
                if bytes / files < SMALL_BYTES {
                    let period = (
                        query.submitted.unwrap_or(0),
                        query.completed.unwrap_or(app.last_time()),
                    );
                    let summary = format!(
                        "Query {} {verb} {} averaging {}",
                        query.id,
                        plural(files, "file"),
                        units::bytes(bytes / files)
                    );
                    let finding =
                        Finding::new("small-files", Subject::Operator(query.id, id), summary)
                            .costing(
                                (files as f64 * MILLIS_PER_FILE
                                    / case.held().means(period, 1)[0].max(1.0))
                                .min((period.1 - period.0) as f64 / 2.0),
                            )
                            .because(format!(
                                "{} in all, in {}",
                                units::bytes(bytes),
                                app.text(operator.name).trim()
                            ));
                    findings.push(Finding {
                        sql: Some(query.id),
                        ..finding.advising(advice)
                    });
                }
            }
        }
        case.merged(findings)
    };
    KINDS.into_iter().filter_map(of_kind).collect()
}
