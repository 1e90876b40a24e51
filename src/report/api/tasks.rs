//! `taskList` and `taskSummary`.

use std::io::Write;

use anyhow::{Context, Result, bail, ensure};

use super::metrics::{self, Names};
use super::{Object, Request, accumulators, date, write_array, write_object};
use crate::analysis::quantiles;
use crate::event::Metric;
use crate::ingest::Snapshot;
use crate::model::Accumulator;
use crate::model::{Application, Measure, Stage, Status, Task};

fn listed<'a>(app: &'a Application, stage: &Stage) -> impl Iterator<Item = Task<'a>> {
    app.tasks_of(stage.key())
        .filter(|task| !task.is_start_missing())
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
    // The server stores the metrics of an unsuccessful task as -v-1, and sorts by what it stores.
    let by_run_time = |task: &Task| {
        let time = task.metric(Metric::RunTime);
        (
            if task.status() == Status::Succeeded {
                time
            } else {
                !time
            },
            task.id(),
        )
    };
    match request
        .text("sortBy")
        .unwrap_or("id")
        .to_lowercase()
        .as_str()
    {
        "id" => tasks.sort_by_cached_key(|task| task.id()),
        "runtime" | "increasing_runtime" => tasks.sort_by_cached_key(by_run_time),
        "-runtime" | "decreasing_runtime" => {
            tasks.sort_by_cached_key(|task| std::cmp::Reverse(by_run_time(task)))
        }
        other => bail!("sortBy cannot be {other:?}; it takes id, runtime or -runtime"),
    }
    let page: Vec<_> = tasks
        .into_iter()
        .skip(request.number("offset", 0)?)
        .take(request.number("length", 20)?)
        .collect();
    let accumulators =
        snapshot.accumulators(page.iter().map(|task| task.line()), |one| one.from_user)?;
    Ok(write_array(out, page, |object, task| {
        fill(object, app, task, &accumulators[&task.line()])
    })?)
}

fn fill(object: &mut Object, app: &Application, task: Task, updates: &[Accumulator]) {
    object
        .field("taskId", task.id())
        .field("index", task.index())
        .field("attempt", task.attempt())
        .field("partitionId", task.partition().unwrap_or(-1))
        .field("launchTime", date(task.launched()))
        .some("resultFetchStart", task.result_fetch_start().map(date))
        .field("duration", task.duration())
        .field("executorId", app.text(task.executor()))
        .field("host", app.text(task.host()))
        .field("status", status(task))
        .field("taskLocality", app.text(task.locality()))
        .field("speculative", task.is_speculative());
    accumulators(object, updates);
    object.some(
        "errorMessage",
        task.failure()
            .map(|failure| app.text(app.failure(failure).text)),
    );
    if task.is_finished() {
        object.object("taskMetrics", |object| {
            metrics::fill(object, Names::Task, |measure| task.measure(measure))
        });
    }
    object
        .field(
            "executorLogs",
            app.executor(task.executor())
                .map(|executor| executor.logs.clone())
                .unwrap_or_default(),
        )
        .field("schedulerDelay", task.measure(Measure::SchedulerDelay))
        .field(
            "gettingResultTime",
            task.measure(Measure::GettingResultTime),
        );
}

pub fn write_summary(
    app: &Application,
    stage: &Stage,
    request: &Request,
    out: &mut dyn Write,
) -> Result<()> {
    let asked = request
        .text("quantiles")
        .unwrap_or("0.05,0.25,0.5,0.75,0.95");
    let quantile = |text: &str| {
        text.trim()
            .parse()
            .ok()
            .filter(|at| (0.0..=1.0).contains(at))
    };
    let at: Vec<f64> = asked
        .split(',')
        .map(quantile)
        .collect::<Option<_>>()
        .with_context(|| format!("quantiles cannot be {asked:?}; it takes numbers from 0 to 1"))?;
    let succeeded: Vec<_> = listed(app, stage)
        .filter(|task| task.status() == Status::Succeeded)
        .collect();
    ensure!(
        !succeeded.is_empty(),
        "no task of stage {} has succeeded, so it has no summary",
        stage.label()
    );
    let spread = |measure| {
        let mut values: Vec<_> = succeeded.iter().map(|task| task.measure(measure)).collect();
        quantiles(&mut values, &at)
            .into_iter()
            .map(|value| value as f64)
            .collect::<Vec<_>>()
    };
    Ok(write_object(out, |object| {
        metrics::fill(object.field("quantiles", &at), Names::Summary, spread)
    })?)
}
