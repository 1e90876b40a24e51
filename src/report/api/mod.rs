//! The model as the History Server's REST API renders it.

mod environment;
mod executors;
mod jobs;
mod metrics;
mod request;
mod sql;
mod stages;
mod storage;
mod tasks;

use std::io::Write;

use anyhow::{Context, Result};
use request::Endpoint;
pub use request::Request;

use super::json::{Object, write_array, write_object};
use crate::event::{PEAK_NAMES, Peaks};
use crate::ingest::Snapshot;
use crate::model::Accumulator;
use crate::model::{Application, TaskCounts};
use crate::units::Zone;

pub fn answer(snapshot: &Snapshot, request: &Request, out: &mut dyn Write) -> Result<()> {
    let app = &snapshot.app;
    let stage = |key: (i32, i32)| {
        app.stage(key)
            .filter(|stage| !stage.inferred)
            .with_context(|| format!("there is no stage {} with attempt {}", key.0, key.1))
    };
    match request.endpoint {
        Endpoint::Jobs => {
            let mut jobs: Vec<_> = app
                .jobs
                .iter()
                .filter(|job| !job.inferred && request.wants_status(jobs::status(job)))
                .collect();
            jobs.sort_by_key(|job| std::cmp::Reverse(job.id));
            write_array(out, jobs, |object, job| jobs::fill(object, app, job))?
        }
        Endpoint::Job(id) => {
            let job = app
                .job(id)
                .filter(|job| !job.inferred)
                .with_context(|| format!("there is no job {id}"))?;
            write_object(out, |object| jobs::fill(object, app, job))?
        }
        Endpoint::Stages => {
            let stages = app
                .stages_in_order()
                .rev()
                .map(|place| &app.stages[place as usize]);
            let wanted = stages
                .filter(|stage| !stage.inferred && request.wants_status(stages::status(stage)));
            write_array(out, wanted, |object, stage| {
                stages::fill(object, app, stage)
            })?
        }
        Endpoint::TaskList(key) => tasks::write_list(snapshot, stage(key)?, request, out)?,
        Endpoint::TaskSummary(key) => tasks::write_summary(app, stage(key)?, request, out)?,
        Endpoint::Sql(id) => sql::write(snapshot, id, request, out)?,
        Endpoint::Environment => write_object(out, |object| environment::fill(object, app))?,
        Endpoint::Rdds => write_array(out, storage::listed(app), |object, rdd| {
            storage::fill(object, app, rdd)
        })?,
        Endpoint::Executors { all } => {
            write_array(out, executors::listed(app, all), |object, executor| {
                executors::fill(object, app, executor)
            })?
        }
    }
    Ok(())
}

fn date(millis: i64) -> String {
    Zone::UTC.format(millis, "%Y-%m-%dT%H:%M:%S.%3fGMT")
}

fn killed_summary(object: &mut Object, app: &Application, tasks: &TaskCounts) {
    object.object("killedTasksSummary", |summary| {
        for (reason, count) in &tasks.killed_by {
            summary.field(app.text(*reason), count);
        }
    });
}

fn peaks(object: &mut Object, key: &str, peaks: Option<&Peaks>) {
    if let Some(peaks) = peaks {
        object.object(key, |object| {
            for (name, peak) in PEAK_NAMES.into_iter().zip(peaks.0) {
                object.field(name, peak);
            }
        });
    }
}

fn accumulators(object: &mut Object, accumulators: &[Accumulator]) {
    object.objects(
        "accumulatorUpdates",
        accumulators.iter().filter(|one| one.from_user),
        |object, one| {
            object
                .field("id", one.id)
                .some("name", one.name.as_ref())
                .some("update", one.update.as_ref())
                .some("value", one.value.as_ref());
        },
    );
}
