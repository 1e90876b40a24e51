//! `stages`.

use super::metrics::{self, Names};
use super::{Object, accumulators, date, killed_summary, peaks};
use crate::model::{Application, Stage, Status};

pub fn status(stage: &Stage) -> &'static str {
    match stage.status {
        Status::Succeeded => "COMPLETE",
        Status::Failed | Status::Killed => "FAILED",
        Status::Running => "ACTIVE",
        Status::Pending => "PENDING",
        Status::Skipped => "SKIPPED",
    }
}

pub fn fill(object: &mut Object, app: &Application, stage: &Stage) {
    let text = |symbol| app.text(symbol);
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
        .some("submissionTime", stage.submitted.map(date))
        .some("firstTaskLaunchedTime", stage.first_launch.map(date))
        .some("completionTime", stage.completed.map(date))
        .some(
            "failureReason",
            stage.failure.map(|failure| text(app.failure(failure).text)),
        );
    metrics::fill(object, Names::Stage, |measure| measure.total(&stage.totals));
    object
        .field("name", text(stage.name))
        .some("description", stage.description.map(text))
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
