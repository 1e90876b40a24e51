//! Time cut into the equal parts that a timeline shows, and what a core was doing in each.

use super::slots::{self, Slot};
use crate::event::StageKey;
use crate::model::{Application, Period, Status, Task, TaskRow};

/// A part may cover thousands of tasks; this many are looked at for a failure.
const TASKS_PER_PART: usize = 32;

/// A part of a period, in milliseconds since the epoch. It may be far shorter than one of them.
#[derive(Clone, Copy)]
pub struct Part {
    pub start: f64,
    pub end: f64,
}

pub fn parts(period: Period, count: usize) -> impl Iterator<Item = Part> {
    let length = period.millis().max(1) as f64 / count as f64;
    let edge = move |index: usize| period.start as f64 + length * index as f64;
    (0..count).map(move |index| Part {
        start: edge(index),
        end: edge(index + 1),
    })
}

/// From the earliest start to the latest end. With no periods, one millisecond at the epoch.
pub fn extent(periods: impl IntoIterator<Item = Period>) -> Period {
    let cover = |a: Period, b: Period| Period::new(a.start.min(b.start), a.end.max(b.end));
    let extent = periods.into_iter().reduce(cover);
    extent.unwrap_or(Period::new(0, 1))
}

/// The extent of a stage's tasks, which is at least a millisecond.
pub fn extent_of_tasks(app: &Application, stage: StageKey) -> Period {
    let life = |task: Task| Period::new(task.launched(), task.ended());
    let Period { start, end } = extent(app.tasks_of(stage).map(life));
    Period::new(start, end.max(start + 1))
}

pub enum Activity {
    Idle,
    /// It ran a task that failed.
    Failed,
    /// An index of [`slots::PHASES`].
    Phase(usize),
}

/// A failure anywhere in the part, else the phase at its middle. Taking the middle makes many
/// short tasks show each phase in proportion.
pub fn activity(app: &Application, slot: &Slot, part: Part) -> Activity {
    let launched_by = |time: f64| {
        let is_launched = |row: &TaskRow| app.task(*row).launched() as f64 <= time;
        &slot.rows[..slot.rows.partition_point(is_launched)]
    };
    let lasts_until = |task: &Task, time: f64| task.ended() as f64 >= time;

    // The last task to be launched before the part may reach into it.
    let first = launched_by(part.start).len().saturating_sub(1);
    let near = launched_by(part.end)[first..].iter().take(TASKS_PER_PART);
    let near = near.map(|row| app.task(*row));
    let mut within = near.filter(|task| lasts_until(task, part.start));
    if within.clone().any(|task| task.status() == Status::Failed) {
        return Activity::Failed;
    }
    let middle = (part.start + part.end) / 2.0;
    let latest = launched_by(middle).last().map(|row| app.task(*row));
    let at_middle = latest.filter(|task| lasts_until(task, middle));
    match at_middle.or_else(|| within.next()) {
        Some(task) => Activity::Phase(phase_at(task, middle)),
        None => Activity::Idle,
    }
}

/// The phase that the task was in at the moment of its life that is nearest to `time`.
fn phase_at(task: Task, time: f64) -> usize {
    let launched = task.launched() as f64;
    let last_moment = task.ended() as f64 - 0.5;
    let millis_in = (time.max(launched).min(last_moment) - launched) as i64;
    let mut phase_end = 0;
    for (phase, millis) in slots::phases(task).into_iter().enumerate() {
        phase_end += millis;
        if millis_in < phase_end {
            return phase;
        }
    }
    0
}
