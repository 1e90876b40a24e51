//! Counts each task towards its stage, its jobs and its executor, and gives it a row.

use serde::{Deserialize, Serialize};

use super::{Fold, count};
use crate::event::{EndReason, StageKey, TaskEnd, TaskInfo};
use crate::model::task::Placed;
use crate::model::{Status, Sym, TaskCounts};

#[derive(Clone, Serialize, Deserialize)]
pub(super) struct RunningTask {
    info: TaskInfo,
    executor: Sym,
    line: u64,
}

#[derive(Clone, Copy, PartialEq)]
enum Ending {
    Succeeded,
    Failed,
    /// With the reason.
    Killed(Sym),
    Resubmitted,
}

impl TaskCounts {
    fn end(&mut self, ending: Ending) {
        self.active -= i64::from(ending != Ending::Resubmitted);
        match ending {
            Ending::Succeeded => self.succeeded += 1,
            Ending::Failed | Ending::Resubmitted => self.failed += 1,
            Ending::Killed(reason) => {
                self.killed += 1;
                *self.killed_by.entry(reason).or_default() += 1;
            }
        }
    }
}

impl Fold {
    /// The place of a task's stage. One that nothing has announced is inferred, so that its tasks can be shown.
    fn place_of(&mut self, stage: StageKey) -> u32 {
        let known = self
            .stages
            .get(&stage)
            .map(|live| live.place)
            .or_else(|| self.app.stage_place(stage));
        known.unwrap_or_else(|| self.live_stage(stage, true).place)
    }

    pub(super) fn start_task(&mut self, info: TaskInfo) {
        self.place_of(info.stage);
        if let Some(live) = self.stages.get_mut(&info.stage) {
            live.stage.tasks.active += 1;
            live.stage.first_launch = Some(
                live.stage
                    .first_launch
                    .map_or(info.launched, |first| first.min(info.launched)),
            );
            for place in &live.jobs {
                self.jobs
                    .entry(*place)
                    .and_modify(|job| job.counts.tasks.active += 1);
            }
        }
        let executor = self.app.strings.intern(&info.executor);
        if let Some(executor) = self.live_executor(executor) {
            executor.tasks.active += 1;
            executor.started_tasks += 1;
        }
        self.tasks.insert(
            info.id,
            RunningTask {
                info,
                executor,
                line: self.line,
            },
        );
    }

    pub(super) fn end_task(&mut self, end: &TaskEnd) {
        let info = &end.info;
        let (ending, failure) = match &end.reason {
            EndReason::Success => (Ending::Succeeded, None),
            EndReason::Resubmitted => (Ending::Resubmitted, None),
            EndReason::Failure { kind, text, blamed } => {
                let id = self.failure(*kind, text, blamed.as_deref());
                let failure = self.app.failure(id);
                (
                    if failure.is_kill() {
                        Ending::Killed(failure.text)
                    } else {
                        Ending::Failed
                    },
                    Some(id),
                )
            }
        };
        let started = self.tasks.remove(&info.id).is_some();
        let (stage, executor) = (
            self.place_of(info.stage),
            self.app.strings.intern(&info.executor),
        );
        if started || ending != Ending::Resubmitted {
            if !started {
                count(&mut self.app.unmatched.task_ends, self.line);
            }
            let placed = Placed {
                stage,
                executor,
                failure,
                line: self.line,
                start_missing: !started,
            };
            self.app
                .tasks
                .push(&mut self.app.strings, info, Some(end), placed);
        }
        self.count_in_stage(end, ending, executor, started);
        if let Some(executor) = self.live_executor(executor) {
            executor.tasks.end(ending);
            end.peaks.raise(&mut executor.peaks);
            if ending != Ending::Resubmitted {
                executor.task_time = executor.task_time.saturating_add(if info.finished == 0 {
                    0
                } else {
                    info.finished - info.launched
                });
                executor.totals.add(&end.metrics);
            }
        }
    }

    fn count_in_stage(&mut self, end: &TaskEnd, ending: Ending, executor: Sym, started: bool) {
        let (key, index) = (end.info.stage, end.info.index);
        let Some(live) = self.stages.get_mut(&key) else {
            return;
        };
        let stage = &mut live.stage;
        let only_witness = stage.inferred && !started && ending != Ending::Resubmitted;
        if started || only_witness {
            stage.totals.add(&end.metrics);
        }
        if ending == Ending::Resubmitted {
            stage.lost_outputs.push(executor);
        }
        stage.tasks.active += i64::from(only_witness);
        stage.tasks.end(ending);
        stage.tasks.indices +=
            i64::from(ending == Ending::Succeeded && live.indices.insert(key.0, index));
        end.peaks.raise(&mut stage.peaks);
        for place in &live.jobs {
            self.jobs.entry(*place).and_modify(|job| {
                job.counts.tasks.end(ending);
                job.counts.tasks.indices +=
                    i64::from(ending == Ending::Succeeded && job.indices.insert(key.0, index));
            });
        }
        if stage.tasks.active == 0 && matches!(stage.status, Status::Succeeded | Status::Failed) {
            live.jobs
                .clone()
                .into_iter()
                .for_each(|place| self.publish_job(place));
            self.retire_stage(key);
        }
    }

    pub(super) fn publish_running_tasks(&mut self) {
        let mut running: Vec<_> = std::mem::take(&mut self.tasks).into_values().collect();
        running.sort_unstable_by_key(|task| task.line);
        for RunningTask {
            info,
            executor,
            line,
        } in running
        {
            let placed = Placed {
                stage: self.place_of(info.stage),
                executor,
                failure: None,
                line,
                start_missing: false,
            };
            self.app
                .tasks
                .push(&mut self.app.strings, &info, None, placed);
        }
    }
}
