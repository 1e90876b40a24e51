//! `job-failed`: a failure that no other rule explains, traced to its root exception.

use std::collections::BTreeMap;

use crate::diagnose::case::Case;
use crate::diagnose::errors::Class;
use crate::diagnose::{Finding, Severity, Subject};
use crate::model::{FailureId, Job, Status, Task, pattern};
use crate::units::plural;

const RULE: &str = "job-failed";
/// Further causes are counted in the last finding, so that a server with a thousand bad queries stays readable.
const MOST_CAUSES: usize = 10;

pub fn check(case: &Case) -> Vec<Finding> {
    let (app, unexplained) = (case.app, case.errors.by(Class::Other));
    let like = |failure: Option<FailureId>| pattern(app.cause(failure).unwrap_or(""));
    let mut causes = BTreeMap::<String, (Vec<&Job>, Vec<Task>)>::new();
    unexplained
        .jobs
        .iter()
        .for_each(|job| causes.entry(like(job.failure)).or_default().0.push(job));
    for group in app.failure_groups(unexplained.tasks.iter().copied()) {
        causes
            .entry(like(Some(group.failure)))
            .and_modify(|(_, tasks)| tasks.extend(group.rows.iter().map(|row| app.task(*row))));
    }
    let mut findings: Vec<_> = causes
        .values()
        .map(|(jobs, tasks)| of_jobs(case, jobs, tasks))
        .collect();
    findings.sort_by_key(|finding| (!finding.is_decisive, std::cmp::Reverse(finding.count)));
    if findings.len() > MOST_CAUSES {
        let rest = findings.split_off(MOST_CAUSES - 1);
        let (jobs, causes) = (
            plural(
                rest.iter().map(|finding| finding.count).sum::<usize>(),
                "more job",
            ),
            rest.len(),
        );
        findings.push(
            Finding::new(
                RULE,
                Subject::View("jobs"),
                format!("{jobs} failed of {causes} other causes"),
            )
            .severity(Severity::Critical)
            .advising("Filter the jobs by status=failed."),
        );
    }
    let is_new = |failure: FailureId| {
        case.errors.class(failure) == Class::Other && !causes.contains_key(&like(Some(failure)))
    };
    findings.extend(of_streams(case, &is_new));
    findings.extend(of_queries(case, &is_new));
    let code = app
        .end
        .and_then(|end| end.exit_code)
        .filter(|code| *code != 0 && !app.jobs.iter().any(|job| job.status == Status::Failed));
    findings.extend(code.map(|code| {
        Finding::new(RULE, Subject::View("events"), format!("The driver exited with code {code}, though no job failed"))
            .severity(Severity::Critical)
            .because(format!("The application's end event has ExitCode {code}"))
            .advising(
                "The error is in the driver's own code, which the event log does not see: read the driver's output.",
            )
    }));
    findings
}

fn of_jobs(case: &Case, jobs: &[&Job], tasks: &[Task]) -> Finding {
    let (app, job) = (case.app, jobs[jobs.len() - 1]);
    let finding = Finding::new(
        RULE,
        Subject::Job(job.id),
        format!(
            "Job {} failed: {}",
            job.id,
            app.cause(job.failure).unwrap_or("")
        ),
    );
    let finding = Finding {
        count: jobs.len(),
        ..case.errors.failing(finding, jobs)
    };
    let Some(last) = tasks
        .iter()
        .rfind(|task| job.inferred || job.stage_ids.contains(&task.stage().id))
    else {
        return finding
            .advising("No task failed of this, so it arose on the driver or in the scheduler: read the whole error.");
    };
    let attempts: Vec<_> = tasks
        .iter()
        .filter(|task| (task.stage().key(), task.index()) == (last.stage().key(), last.index()))
        .collect();
    let said = format!(
        "Partition {} of stage {} failed {} with it; {} in all",
        last.partition().unwrap_or(last.index()),
        last.stage().label(),
        plural(attempts.len(), "time"),
        plural(tasks.len(), "task")
    );
    let advice = match attempts.len() {
        1 => format!("Read the task's stack trace. It was not tried again: see {}, or local[N,F] in local mode.", case.setting(None, "spark.task.maxFailures", "4")),
        _ => "The same partition failed on each attempt, so retrying will not help: look at its input and at the code in the stack trace.".into(),
    };
    finding.at_task(app, *last).because(said).advising(advice)
}

fn of_streams(case: &Case, is_new: &dyn Fn(FailureId) -> bool) -> Option<Finding> {
    let app = case.app;
    let failed = app
        .streams
        .iter()
        .enumerate()
        .filter_map(|(place, stream)| Some((place, stream, stream.failure?)));
    let without_job = failed.filter(|(_, stream, failure)| {
        is_new(*failure)
            || !app
                .jobs
                .iter()
                .any(|job| job.failure.is_some() && stream.ran(job))
    });
    case.merged(without_job.map(|(place, stream, failure)| {
        Finding::new(
            RULE,
            Subject::Stream(place),
            format!(
                "Stream {} failed: {}",
                app.text(stream.title()),
                app.cause(Some(failure)).unwrap_or("")
            ),
        )
        .severity(Severity::Critical)
        .because(format!(
            "It ended with this error after {} batches",
            stream.batches.len()
        ))
        .advising(
            "Read the whole error; a restart from the checkpoint will run the same batch again.",
        )
    }))
}

/// Queries that failed on the driver. Applications often catch these, so they are only warnings.
fn of_queries(case: &Case, is_new: &dyn Fn(FailureId) -> bool) -> Option<Finding> {
    let app = case.app;
    let is_interruption = |failure| {
        ["Interrupt", "cancelled", "CANCELLED"]
            .iter()
            .any(|word| app.text(app.failure(failure).text).contains(word))
    };
    let failed = app
        .executions
        .values()
        .filter_map(|query| Some((query, query.failure?)))
        .filter(|(query, failure)| {
            let is_of_stream = app.streams.iter().any(|stream| {
                query
                    .description
                    .is_some_and(|text| app.text(text).contains(app.text(stream.run_id)))
            });
            !is_interruption(*failure)
                && !is_of_stream
                && app.jobs_of(query).all(|job| job.failure.is_none())
                && (is_new(*failure) || case.errors.by(case.errors.class(*failure)).jobs.is_empty())
        });
    let last = app
        .executions
        .values()
        .max_by_key(|query| query.end_line)
        .map(|query| query.id);
    case.merged(
        failed
            .filter(|(_, failure)| case.errors.class(*failure) != Class::Broadcast)
            .map(|(query, failure)| {
                let finding = Finding::new(
                    RULE,
                    Subject::Query(query.id),
                    format!(
                        "Query {} failed: {}",
                        query.id,
                        app.cause(Some(failure)).unwrap_or("")
                    ),
                );
                Finding {
                    sql: Some(query.id),
                    ..finding
                }
                .severity(if Some(query.id) == last {
                    Severity::Critical
                } else {
                    Severity::Warning
                })
                .costing(app.elapsed(query.submitted, query.completed).unwrap_or(0) as f64)
                .because("None of its jobs failed, so the error arose on the driver".to_owned())
                .advising("Read the query's whole error.")
            }),
    )
}
