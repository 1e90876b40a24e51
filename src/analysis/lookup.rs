//! Finds things in an application that it keeps no index of.

use crate::model::{Application, Job, Status, Task};

pub fn task(app: &Application, id: i64) -> Option<Task<'_>> {
    app.all_tasks().find(|task| task.id() == id)
}

/// The index of the life of an executor in which it ran the task. An id can come back after its
/// executor was removed.
pub fn executor_that_ran(app: &Application, task: Task) -> Option<u32> {
    let mut lives = app.executors.iter();
    let index = lives.rposition(|life| life.id == task.executor() && life.added <= task.ended())?;
    Some(index as u32)
}

pub fn running_jobs(app: &Application) -> impl Iterator<Item = &Job> {
    let jobs = app.jobs.iter().map(|job| &**job);
    jobs.filter(|job| job.status == Status::Running)
}

/// The indexes of the stage attempts that have run, by id and attempt.
pub fn stages_that_ran(app: &Application) -> impl Iterator<Item = u32> {
    let has_run = |index: &u32| app.stages[*index as usize].has_run();
    app.stages_in_order().filter(has_run)
}
