//! `jobs`.

use std::collections::BTreeSet;

use super::{Object, date, killed_summary};
use crate::model::{Application, Job, Status};

pub fn status(job: &Job) -> &'static str {
    match job.status {
        Status::Succeeded => "SUCCEEDED",
        Status::Failed => "FAILED",
        _ => "RUNNING",
    }
}

pub fn fill(object: &mut Object, app: &Application, job: &Job) {
    let (counts, text) = (&job.counts, |symbol| app.text(symbol));
    object
        .field("jobId", job.id)
        .field("name", text(job.name))
        .some("description", job.description.map(text))
        .some("submissionTime", job.submitted.map(date))
        .some("completionTime", job.completed.map(date))
        .field("stageIds", &job.stage_ids)
        .some("jobGroup", job.group.map(text))
        .field(
            "jobTags",
            text(job.tags)
                .split(',')
                .filter(|tag| !tag.is_empty())
                .collect::<BTreeSet<_>>(),
        )
        .field("status", status(job))
        .field("numTasks", job.planned_tasks)
        .field("numActiveTasks", counts.tasks.active)
        .field("numCompletedTasks", counts.tasks.succeeded)
        .field("numSkippedTasks", counts.skipped_tasks)
        .field("numFailedTasks", counts.tasks.failed)
        .field("numKilledTasks", counts.tasks.killed)
        .field("numCompletedIndices", counts.tasks.indices)
        .field("numActiveStages", counts.active_stages)
        .field("numCompletedStages", counts.completed_stages)
        .field("numSkippedStages", counts.skipped_stages)
        .field("numFailedStages", counts.failed_stages);
    killed_summary(object, app, &counts.tasks);
}
