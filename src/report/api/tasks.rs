//! `taskList` and `taskSummary`.

use std::cmp::Reverse;
use std::io::Write;

use anyhow::{Context, Result, bail, ensure};

use super::common::{accumulators, date};
use super::metrics::{self, Naming};
use super::request::Request;
use crate::analysis::quantiles;
use crate::event::Metric;
use crate::ingest::Snapshot;
use crate::model::{Accumulator, Application, Measure, Stage, Status, Task};
use crate::report::json::{Object, write_array, write_object};

const DEFAULT_PAGE_LENGTH: usize = 20;
const DEFAULT_QUANTILES: &str = "0.05,0.25,0.5,0.75,0.95";

/// The server knows no task whose start is missing from the log.
fn listed<'a>(app: &'a Application, stage: &Stage) -> impl Iterator<Item = Task<'a>> {
    app.tasks_of(stage.key()).filter(|task| !task.is_unlisted())
}

fn status(task: Task) -> &'static str {
    match task.status() {
        Status::Succeeded => "SUCCESS",
        Status::Failed => "FAILED",
        Status::Killed => "KILLED",
        _ => "RUNNING",
    }
}

pub fn write_list(
    snapshot: &Snapshot,
    stage: &Stage,
    request: &Request,
    out: &mut dyn Write,
) -> Result<()> {
    let app = &snapshot.app;
    let mut tasks: Vec<_> = listed(app, stage)
        .filter(|task| request.wants_status(status(*task)))
        .collect();
    sort(&mut tasks, request.text("sortBy").unwrap_or("id"))?;
    let page: Vec<_> = tasks
        .into_iter()
        .skip(request.parse_or("offset", 0)?)
        .take(request.parse_or("length", DEFAULT_PAGE_LENGTH)?)
        .collect();
    let lines = page.iter().map(|task| task.line());
    let updates = snapshot.accumulators(lines, |update| update.from_user)?;
    write_array(out, page, |object, task| {
        fill(object, app, task, &updates[&task.line()]);
    })?;
    Ok(())
}

fn sort(tasks: &mut [Task], order: &str) -> Result<()> {
    let by_run_time = |task: &Task| (stored_run_time(*task), task.id());
    match order.to_lowercase().as_str() {
        "id" => tasks.sort_by_cached_key(|task| task.id()),
        "runtime" | "increasing_runtime" => tasks.sort_by_cached_key(by_run_time),
        "-runtime" | "decreasing_runtime" => {
            tasks.sort_by_cached_key(|task| Reverse(by_run_time(task)));
        }
        other => bail!("sortBy cannot be {other:?}; it takes id, runtime or -runtime"),
    }
    Ok(())
}

/// The server stores a metric `v` of an unsuccessful task as `-v - 1`, and sorts by what it stores.
fn stored_run_time(task: Task) -> i64 {
    let time = task.metric(Metric::RunTime);
    if task.status() == Status::Succeeded {
        time
    } else {
        !time
    }
}

fn fill(object: &mut Object, app: &Application, task: Task, updates: &[Accumulator]) {
    object
        .field("taskId", task.id())
        .field("index", task.index())
        .field("attempt", task.attempt())
        .field("partitionId", task.partition().unwrap_or(-1))
        .field("launchTime", date(task.launched()))
        .optional("resultFetchStart", task.result_fetch_start().map(date))
        .field("duration", task.duration())
        .field("executorId", app.text(task.executor()))
        .field("host", app.text(task.host()))
        .field("status", status(task))
        .field("taskLocality", app.text(task.locality()))
        .field("speculative", task.is_speculative());
    accumulators(object, updates);
    let failure = task.failure().map(|failure| app.failure(failure).text);
    object.optional("errorMessage", failure.map(|text| app.text(text)));
    if task.is_finished() {
        object.object("taskMetrics", |object| {
            metrics::fill(object, Naming::Task, |measure| task.measure(measure));
        });
    }
    let executor = app.executor(task.executor());
    let logs = executor.map(|executor| executor.logs.clone());
    let getting_result = task.measure(Measure::GettingResultTime);
    object
        .field("executorLogs", logs.unwrap_or_default())
        .field("schedulerDelay", task.measure(Measure::SchedulerDelay))
        .field("gettingResultTime", getting_result);
}

pub fn write_summary(
    app: &Application,
    stage: &Stage,
    request: &Request,
    out: &mut dyn Write,
) -> Result<()> {
    let fractions = parse_quantiles(request.text("quantiles").unwrap_or(DEFAULT_QUANTILES))?;
    let succeeded: Vec<_> = listed(app, stage)
        .filter(|task| task.status() == Status::Succeeded)
        .collect();
    ensure!(
        !succeeded.is_empty(),
        "stage {} lists no successful task, so it has no summary",
        stage.label()
    );
    let distribution = |measure| -> Vec<f64> {
        let mut values: Vec<_> = succeeded.iter().map(|task| task.measure(measure)).collect();
        let found = quantiles(&mut values, &fractions);
        found.into_iter().map(|value| value as f64).collect()
    };
    write_object(out, |object| {
        object.field("quantiles", &fractions);
        metrics::fill(object, Naming::Summary, distribution);
    })?;
    Ok(())
}

fn parse_quantiles(list: &str) -> Result<Vec<f64>> {
    let parse = |text: &str| {
        let fraction = text.trim().parse().ok()?;
        (0.0..=1.0).contains(&fraction).then_some(fraction)
    };
    let fractions: Option<Vec<_>> = list.split(',').map(parse).collect();
    fractions.with_context(|| format!("quantiles cannot be {list:?}; it takes numbers from 0 to 1"))
}
