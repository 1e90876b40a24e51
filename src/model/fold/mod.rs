//! Applies events to an [`Application`], in the order of the log.
//!
//! As in Spark's own listener, jobs and stages are changed while they are live and published when they retire. What
//! arrives for one that has retired is not counted, and that is part of why the numbers match the History Server's.

mod executors;
mod jobs;
mod sql;
mod storage;
mod streams;
mod tasks;

use std::sync::Arc;

use rustc_hash::{FxHashMap, FxHashSet};
use serde::{Deserialize, Serialize};

use super::{Application, Failure, FailureId, Strings, Sym, root_cause};
use crate::event::{AppStart, DRIVER, Environment, Event, FailureKind, Pairs, StageKey};

/// Signs that events are missing: how many of each kind, and the line of the first.
#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Unmatched {
    pub task_ends: Option<(u64, u64)>,
    pub stage_ends: Option<(u64, u64)>,
    pub job_ends: Option<(u64, u64)>,
    pub repeated_job_starts: Option<(u64, u64)>,
    /// The line at which a second application begins. Nothing from there on is applied.
    pub second_application: Option<u64>,
}

fn count(unmatched: &mut Option<(u64, u64)>, line: u64) {
    unmatched.get_or_insert((0, line)).0 += 1;
}

#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Fold {
    app: Application,
    /// By place. A job stays after its end while a live stage still counts towards it.
    jobs: FxHashMap<u32, jobs::LiveJob>,
    /// The places of the running jobs that list a stage id.
    jobs_listing: FxHashMap<i32, smallvec::SmallVec<[u32; 2]>>,
    stages: FxHashMap<StageKey, Box<jobs::LiveStage>>,
    tasks: FxHashMap<i64, tasks::RunningTask>,
    /// Removed executors whose samples may still be logged with a stage's end.
    lingering_executors: FxHashSet<u32>,
    failure_ids: FxHashMap<(FailureKind, Sym), FailureId>,
    sql: sql::LiveSql,
    /// By run id.
    stream_places: FxHashMap<Sym, usize>,
    /// The line being applied.
    line: u64,
}

impl Fold {
    /// With `reveal`, secrets are not masked.
    pub fn new(reveal: bool) -> Self {
        Self {
            app: Application {
                strings: Strings::new(reveal),
                ..Application::default()
            },
            ..Self::default()
        }
    }

    pub fn apply(&mut self, event: Event, line: u64) {
        if self.app.start.is_some() && matches!(event, Event::LogStart(_) | Event::AppStart(_)) {
            self.app.unmatched.second_application.get_or_insert(line);
        }
        if self.app.unmatched.second_application.is_some() {
            return;
        }
        self.line = line;
        if let Some(time) = event.time() {
            let (first, last) = self.app.span.get_or_insert((time, time));
            (*first, *last) = (time.min(*first), time.max(*last));
        }
        match event {
            Event::TaskStart(task) => self.start_task(task),
            Event::TaskEnd(task) => self.end_task(&task),
            Event::JobStart(job) => self.start_job(*job),
            Event::JobEnd(job) => self.end_job(&job),
            Event::StageSubmitted(stage) => self.submit_stage(*stage),
            Event::StageCompleted(stage) => self.complete_stage(stage.info),
            Event::ExecutorAdded(executor) => self.add_executor(*executor),
            Event::ExecutorRemoved(executor) => self.remove_executor(&executor),
            Event::BlockManagerAdded(manager) => self.add_block_manager(&manager),
            Event::Exclusion { excluded, of } => self.exclude(&of, excluded),
            Event::Heartbeat(beat) => beat
                .samples
                .iter()
                .for_each(|sample| self.sample(&beat.executor, sample)),
            Event::StagePeaks(sample) => self.sample(&sample.executor, &sample),
            Event::BlockUpdated(update) => self.update_block(&update.block),
            Event::Unpersist(rdd) => self.unpersist(rdd.rdd),
            Event::LogStart(start) => self.app.spark_version = Some(start.spark_version),
            Event::Rollover(start) => {
                self.app.spark_version = start.spark_version.or(self.app.spark_version.take())
            }
            Event::AppStart(start) => self.start_application(*start),
            Event::AppEnd(end) => self.app.end = Some(end),
            Event::Environment(environment) => self.set_environment(*environment),
            Event::SqlStart(start) => self.start_execution(*start),
            Event::SqlUpdate(update) => self.update_execution(*update),
            Event::SqlEnd(end) => self.end_execution(&end),
            Event::DriverUpdates(updates) => self.update_from_driver(updates),
            Event::StreamStarted(start) => self.start_stream(&start),
            Event::StreamProgress(event) => self.add_batch(&event.progress),
            Event::StreamEnded(end) => self.end_stream(&end),
            Event::ResourceProfile(profile) => {
                drop(self.app.resource_profiles.insert(profile.id, *profile))
            }
            Event::Ignored | Event::Unknown(_) => {}
        }
    }

    /// The application as it stands, with whatever is still running.
    pub fn finish(mut self) -> Application {
        self.publish_running_tasks();
        self.publish_running_executions();
        self.publish_live_jobs_and_stages();
        self.app
    }

    fn start_application(&mut self, mut start: AppStart) {
        let logs = start.driver_logs.take().map(|logs| self.masked(logs));
        let attributes = self.masked(start.driver_attributes.take().unwrap_or_default());
        self.app.strings.mask(&mut start.name);
        let id = self.app.strings.intern(DRIVER);
        if let (Some(logs), Some(driver)) = (logs, self.live_executor(id)) {
            (driver.logs, driver.attributes) = (logs, attributes);
        }
        self.app.start = Some(start);
    }

    fn set_environment(&mut self, mut environment: Environment) {
        let Environment {
            spark,
            hadoop,
            system,
            metrics,
            classpath,
            ..
        } = &mut environment;
        for (key, value) in [spark, hadoop, system, metrics]
            .into_iter()
            .flat_map(|settings| &mut settings.0)
        {
            *value = (*self.app.strings.setting(key, value)).into();
        }
        classpath
            .0
            .iter_mut()
            .for_each(|(entry, _)| self.app.strings.mask(entry));
        self.app.environment = Arc::new(environment);
    }

    /// Log URLs and attributes, as they may be shown.
    fn masked(&self, mut pairs: Pairs) -> Arc<Pairs> {
        pairs
            .0
            .iter_mut()
            .for_each(|(_, value)| self.app.strings.mask(value));
        Arc::new(pairs)
    }

    fn failure(&mut self, kind: FailureKind, text: &str, blamed: Option<&str>) -> FailureId {
        let Application {
            strings, failures, ..
        } = &mut self.app;
        let interned = strings.intern(text);
        *self.failure_ids.entry((kind, interned)).or_insert_with(|| {
            let (cause, blamed) = (
                strings.intern(&root_cause(&strings.shown(text))),
                strings.intern_some(blamed),
            );
            failures.push(Failure {
                kind,
                text: interned,
                cause,
                blamed,
            });
            FailureId(failures.len() as u32 - 1)
        })
    }
}
