//! `shuffle-corruption`: corrupt blocks, and the errors of a streaming shuffle.

use std::collections::BTreeSet;

use crate::diagnose::case::Case;
use crate::diagnose::errors::Class;
use crate::diagnose::{Finding, Subject};
use crate::event::Metric;
use crate::units::plural;

const RULE: &str = "shuffle-corruption";

pub fn check(case: &Case) -> Vec<Finding> {
    let (app, affected) = (case.app, case.errors.by(Class::Corruption));
    let Some(failure) = affected
        .tasks
        .first()
        .and_then(|task| task.failure())
        .or(affected.jobs.last().and_then(|job| job.failure))
    else {
        return case
            .merged(
                case.stages
                    .iter()
                    .filter(|stage| stage.totals[Metric::CorruptMergedChunks] > 0)
                    .map(|stage| {
                        Finding::of_stage(
                            RULE,
                            app,
                            stage,
                            format!(
                                "{} corrupt",
                                plural(
                                    stage.totals[Metric::CorruptMergedChunks],
                                    "pushed shuffle chunk"
                                )
                            ),
                        )
                        .because("Spark fell back to the original blocks".to_owned())
                        .advising("Check the disks and the shuffle services of the merger nodes.")
                    }),
            )
            .into_iter()
            .collect();
    };
    let text = app.text(app.failure(failure).text);
    let (summary, advice) = match text
        .lines()
        .find(|line| line.contains("STREAMING_SHUFFLE_"))
    {
        Some(line) => (
            format!(
                "A streaming shuffle failed: {}",
                line[line.find("STREAMING_SHUFFLE_").unwrap_or(0)..].replacen(']', ":", 1)
            ),
            format!(
                "Check the network between the writer and the reader, and keep {} on.",
                case.setting(None, "spark.shuffle.streaming.checksum.enabled", "on")
            ),
        ),
        None => (
            format!(
                "Shuffle data was corrupt: {}",
                app.cause(Some(failure)).unwrap_or("")
            ),
            format!(
                "Check the disk and network of the executor that served it; {} tells which.",
                case.setting(None, "spark.shuffle.checksum.enabled", "true")
            ),
        ),
    };
    let servers: BTreeSet<_> = affected
        .tasks
        .iter()
        .filter_map(|task| app.executor(app.failure(task.failure()?).blamed?))
        .map(|executor| app.text(executor.host))
        .collect();
    let finding = Finding {
        count: affected.tasks.len().max(1),
        ..Finding::new(RULE, Subject::Failure(failure), summary)
    }
    .costing(super::task_retries::cost(case, &affected.tasks))
    .because(format!(
        "{} failed because of it",
        plural(affected.tasks.len(), "task")
    ))
    .because((!servers.is_empty()).then(|| {
        format!(
            "The blocks came from {}",
            Vec::from_iter(servers).join(", ")
        )
    }))
    .advising(advice);
    vec![
        case.errors.failing(
            affected
                .tasks
                .first()
                .into_iter()
                .fold(finding, |finding, task| finding.at_task(app, *task)),
            &affected.jobs,
        ),
    ]
}
