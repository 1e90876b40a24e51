//! `job-failed`: a failure that no other rule explains, traced to its root exception.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use crate::analysis::failures;
use crate::analysis::outcome::{self, Cause};
use crate::diagnose::context::RuleContext;
use crate::diagnose::errors::{Affected, Class};
use crate::diagnose::finding::{Finding, Severity, Subject};
use crate::diagnose::prose::{plural, prose};
use crate::diagnose::rule::Rule;
use crate::model::{Application, Execution, FailureId, Job, Status, Stream, Task};

/// Further causes are counted in the last finding, so that a server with a thousand bad queries
/// stays readable.
const MOST_CAUSES: usize = 10;

/// The jobs and tasks that failed of each cause, by the cause's pattern. Each has a job.
type ByCause<'a> = BTreeMap<String, Affected<'a>>;

pub fn check(context: &RuleContext) -> Vec<Finding> {
    let by_cause = find_failed_jobs(context);
    let mut findings = describe_causes(context, &by_cause);
    findings.extend(check_streams(context, &by_cause));
    findings.extend(check_queries(context, &by_cause));
    findings.extend(check_exit_code(context.app));
    findings
}

fn find_failed_jobs<'a>(context: &RuleContext<'a>) -> ByCause<'a> {
    let app = context.app;
    let unexplained = context.errors.affected_by(Class::Other);
    let mut by_cause = ByCause::new();
    for job in &unexplained.jobs {
        if let Some(failure) = job.failure {
            let cause = failures::cause_pattern(app, failure);
            by_cause.entry(cause).or_default().jobs.push(job);
        }
    }
    for group in failures::group(app, unexplained.tasks.iter().copied()) {
        if let Some(failed) = by_cause.get_mut(&failures::cause_pattern(app, group.failure)) {
            let tasks = group.rows.iter().map(|row| app.task(*row));
            failed.tasks.extend(tasks);
        }
    }
    by_cause
}

fn describe_causes(context: &RuleContext, by_cause: &ByCause) -> Vec<Finding> {
    let mut findings: Vec<_> = by_cause
        .values()
        .filter_map(|failed| describe_cause(context, failed))
        .collect();
    findings.sort_by_key(|finding| (!finding.is_decisive, Reverse(finding.count)));
    if findings.len() > MOST_CAUSES {
        let rest = findings.split_off(MOST_CAUSES - 1);
        findings.push(describe_rest(&rest));
    }
    findings
}

fn describe_rest(rest: &[Finding]) -> Finding {
    let jobs: usize = rest.iter().map(|finding| finding.count).sum();
    let jobs = plural(jobs, "more job");
    let summary = prose!("{} failed of {} other causes", jobs, rest.len());
    Finding::new(Rule::JobFailed, Subject::AllJobs, summary)
        .severity(Severity::Critical)
        .advising("Filter the jobs by status=failed.")
}

fn describe_cause(context: &RuleContext, failed: &Affected) -> Option<Finding> {
    let job = failed.jobs.last()?;
    let failure = job.failure?;
    let cause = failures::cause(context.app, failure);
    let summary = prose!("Job {} failed: {}", job.id, cause);
    let finding = Finding::new(Rule::JobFailed, Subject::Job(job.id), summary)
        .caused_by(failure)
        .times(failed.jobs.len());
    let finding = context.with_failed_jobs(finding, &failed.jobs);
    Some(with_failed_tasks(context, finding, job, &failed.tasks))
}

/// Points the finding at the job's last task among `tasks`, and advises by how often that failed.
fn with_failed_tasks(
    context: &RuleContext,
    finding: Finding,
    job: &Job,
    tasks: &[Task],
) -> Finding {
    // A job whose start is not in the log does not know its stages.
    let is_of_job = |task: &Task| job.inferred || job.stage_ids.contains(&task.stage().id);
    let Some(last) = tasks.iter().copied().rfind(is_of_job) else {
        return finding.advising(
            "No task failed of this, so it arose on the driver or in the scheduler: read the whole \
             error.",
        );
    };
    let attempts = tasks
        .iter()
        .filter(|task| task.stage().key() == last.stage().key() && task.index() == last.index())
        .count();
    finding
        .at_task(context.app, last)
        .because(prose!(
            "Partition {} of stage {} failed {} with it; {} in all",
            last.partition().unwrap_or(last.index()),
            last.stage().label(),
            plural(attempts, "time"),
            plural(tasks.len(), "task")
        ))
        .advising(advice_on_task(context, attempts))
}

fn advice_on_task(context: &RuleContext, attempts: usize) -> String {
    if attempts > 1 {
        return "The same partition failed on each attempt, so retrying will not help: look at its \
                input and at the code in the stack trace."
            .into();
    }
    format!(
        "Read the task's stack trace. It was not tried again: see {}, or local[N,F] in local mode.",
        context.settings.mention("spark.task.maxFailures", "4")
    )
}

/// Whether neither another rule nor a failed job accounts for the error.
fn is_new(context: &RuleContext, by_cause: &ByCause, failure: FailureId) -> bool {
    context.errors.class(failure) == Class::Other
        && !by_cause.contains_key(&failures::cause_pattern(context.app, failure))
}

/// Streams that failed, unless the failure of one of their jobs says the same.
fn check_streams(context: &RuleContext, by_cause: &ByCause) -> Vec<Finding> {
    let app = context.app;
    let has_failed_job = |stream: &Stream| {
        let mut jobs = app.jobs.iter();
        jobs.any(|job| job.failure.is_some() && stream.ran(job))
    };
    let mut findings = Vec::new();
    for (index, stream) in app.streams.iter().enumerate() {
        if let Some(failure) = stream.failure
            && (is_new(context, by_cause, failure) || !has_failed_job(stream))
        {
            findings.push(describe_stream(app, index, failure));
        }
    }
    context.merge(findings)
}

fn describe_stream(app: &Application, index: usize, failure: FailureId) -> Finding {
    let stream = &app.streams[index];
    let cause = failures::cause(app, failure);
    let summary = prose!("Stream {} failed: {}", app.text(stream.title()), cause);
    let batches = stream.batches.len();
    Finding::new(Rule::JobFailed, Subject::Stream(index), summary)
        .caused_by(failure)
        .severity(Severity::Critical)
        .because(prose!("It ended with this error after {} batches", batches))
        .advising(
            "Read the whole error; a restart from the checkpoint will run the same batch again.",
        )
}

/// Queries that failed on the driver. Applications often catch these, so only the failure of the
/// last query is critical.
fn check_queries(context: &RuleContext, by_cause: &ByCause) -> Vec<Finding> {
    let app = context.app;
    let last = app.executions.values().max_by_key(|query| query.end_line);
    let mut findings = Vec::new();
    for query in app.executions.values() {
        if let Some(failure) = query.failure
            && failed_on_its_own(app, query, failure)
            && !is_explained(context, by_cause, failure)
        {
            let mut finding = describe_query(app, query, failure);
            if last.is_some_and(|last| last.id == query.id) {
                finding = finding.severity(Severity::Critical);
            }
            findings.push(finding);
        }
    }
    context.merge(findings)
}

/// Whether the query failed without being interrupted, and without a job or a stream failing too.
fn failed_on_its_own(app: &Application, query: &Execution, failure: FailureId) -> bool {
    let error = app.text(app.failure(failure).text);
    let interruptions = ["Interrupt", "cancelled", "CANCELLED"];
    let was_interrupted = interruptions.iter().any(|word| error.contains(word));
    let is_batch = query.description.is_some_and(|description| {
        let mut run_ids = app.streams.iter().map(|stream| app.text(stream.run_id));
        run_ids.any(|run_id| app.text(description).contains(run_id))
    });
    !was_interrupted && !is_batch && app.jobs_of(query).all(|job| job.failure.is_none())
}

/// Whether another finding tells of a query's error.
fn is_explained(context: &RuleContext, by_cause: &ByCause, failure: FailureId) -> bool {
    let class = context.errors.class(failure);
    let failed_a_job = !context.errors.affected_by(class).jobs.is_empty();
    class == Class::Broadcast || (failed_a_job && !is_new(context, by_cause, failure))
}

fn describe_query(app: &Application, query: &Execution, failure: FailureId) -> Finding {
    let cause = failures::cause(app, failure);
    let summary = prose!("Query {} failed: {}", query.id, cause);
    Finding::new(Rule::JobFailed, Subject::Query(query.id), summary)
        .caused_by(failure)
        .in_query(query.id)
        .costing(app.elapsed(query.submitted, query.completed).unwrap_or(0) as f64)
        .because("None of its jobs failed, so the error arose on the driver")
        .advising("Read the query's whole error.")
}

fn check_exit_code(app: &Application) -> Option<Finding> {
    let code = outcome::failing_exit_code(app)?;
    if app.jobs.iter().any(|job| job.status == Status::Failed) {
        return None;
    }
    let summary = Cause::ExitCode(code).to_string();
    let finding = Finding::new(Rule::JobFailed, Subject::Events, summary)
        .severity(Severity::Critical)
        .because(prose!("The application's end event has ExitCode {}", code))
        .advising(
            "The error is in the driver's own code, which the event log does not see: read the \
             driver's output.",
        );
    Some(finding)
}
