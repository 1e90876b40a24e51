//! `stages`.

use std::io::Write;

use anyhow::{Context, Result};

use super::common::{accumulators, date, killed_summary, peaks};
use super::metrics::{self, Naming};
use super::request::Request;
use crate::event::StageKey;
use crate::model::{Application, Stage, Status};
use crate::report::json::{Object, write_array};

/// The server knows no stage whose start is missing from the log.
pub fn find(app: &Application, key: StageKey) -> Result<&Stage> {
    let StageKey { id, attempt } = key;
    let stage = app.stage(key).filter(|stage| !stage.inferred);
    stage.with_context(|| format!("there is no stage {id} with attempt {attempt}"))
}

pub fn write_list(app: &Application, request: &Request, out: &mut dyn Write) -> Result<()> {
    let stages = app
        .stages_in_order()
        .rev()
        .map(|index| &app.stages[index])
        .filter(|stage| !stage.inferred && request.wants_status(status(stage)));
    write_array(out, stages, |object, stage| fill(object, app, stage))?;
    Ok(())
}

fn status(stage: &Stage) -> &'static str {
    match stage.status {
        Status::Succeeded => "COMPLETE",
        Status::Failed | Status::Killed => "FAILED",
        Status::Running => "ACTIVE",
        Status::Pending => "PENDING",
        Status::Skipped => "SKIPPED",
    }
}

fn fill(object: &mut Object, app: &Application, stage: &Stage) {
    let text = |symbol| app.text(symbol);
    let failure = stage.failure.map(|failure| text(app.failure(failure).text));
    object
        .field("status", status(stage))
        .field("stageId", stage.id)
        .field("attemptId", stage.attempt)
        .field("numTasks", stage.planned_tasks)
        .field("numActiveTasks", stage.tasks.active)
        .field("numCompleteTasks", stage.tasks.succeeded)
        .field("numFailedTasks", stage.tasks.failed)
        .field("numKilledTasks", stage.tasks.killed)
        .field("numCompletedIndices", stage.tasks.indices)
        .optional("submissionTime", stage.submitted.map(date))
        .optional("firstTaskLaunchedTime", stage.first_launch.map(date))
        .optional("completionTime", stage.completed.map(date))
        .optional("failureReason", failure);
    metrics::fill(object, Naming::Stage, |measure| {
        measure.total(&stage.totals)
    });
    object
        .field("name", text(stage.name))
        .optional("description", stage.description.map(text))
        .field("details", text(stage.details))
        .field("schedulingPool", stage.pool.map_or("default", text))
        .field("rddIds", &stage.rdds);
    accumulators(object, &stage.accumulators);
    killed_summary(object, app, &stage.tasks);
    object.field("resourceProfileId", stage.resource_profile);
    peaks(object, "peakExecutorMetrics", stage.peaks.as_deref());
    object
        .field("isShufflePushEnabled", stage.push_enabled)
        .field("shuffleMergersCount", stage.push_mergers);
}
