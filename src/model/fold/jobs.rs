//! The lives of jobs and stages.

use std::sync::Arc;

use rustc_hash::{FxHashMap, FxHashSet};
use serde::{Deserialize, Serialize};
use smallvec::SmallVec;

use super::{Fold, count};
use crate::event::{FailureKind, JobEnd, JobStart, StageEvent, StageInfo, StageKey};
use crate::model::{Job, JobCounts, Stage, Status};

/// The task indices that have succeeded, by stage id. Sparse, since an index can be any number.
#[derive(Clone, Default, Serialize, Deserialize)]
pub(super) struct Indices(FxHashMap<(i32, i32), u64>);

impl Indices {
    /// Whether it is new.
    pub fn insert(&mut self, stage_id: i32, index: i32) -> bool {
        let (word, bit) = (
            self.0.entry((stage_id, index >> 6)).or_default(),
            1 << (index & 63),
        );
        std::mem::replace(word, *word | bit) & bit == 0
    }
}

#[derive(Clone, Default, Serialize, Deserialize)]
pub(super) struct LiveJob {
    pub counts: JobCounts,
    pub indices: Indices,
    completed_stages: FxHashSet<i32>,
    skipped_stages: FxHashSet<i32>,
    /// One for each live stage that counts towards it, and one until it ends.
    holds: u32,
}

impl LiveJob {
    fn skip(&mut self, stage: &Stage) {
        self.skipped_stages.insert(stage.id);
        self.counts.skipped_tasks += stage.planned_tasks;
    }
}

#[derive(Clone, Serialize, Deserialize)]
pub(super) struct LiveStage {
    pub place: u32,
    pub stage: Stage,
    /// The places of the jobs that its tasks count towards.
    pub jobs: SmallVec<[u32; 2]>,
    pub indices: Indices,
}

impl Fold {
    pub(super) fn start_job(&mut self, start: JobStart) {
        if self.app.job_places.contains_key(&start.id) {
            return count(&mut self.app.unmatched.repeated_job_starts, self.line);
        }
        let (strings, properties) = (&mut self.app.strings, &start.properties);
        let mut stage_ids: SmallVec<_> = start.stages.iter().map(|stage| stage.id).collect();
        stage_ids.sort_unstable();
        stage_ids.dedup();
        let batch_id = properties.batch_id.as_ref().and_then(|id| id.parse().ok());
        let unfinished = start
            .stages
            .iter()
            .filter(|stage| stage.completed.is_none());
        let job = Job {
            id: start.id,
            status: Status::Running,
            name: strings.intern(
                start
                    .stages
                    .iter()
                    .max_by_key(|stage| stage.id)
                    .map_or("", |stage| &stage.name),
            ),
            description: strings.intern_some(properties.description.as_deref()),
            group: strings.intern_some(properties.group.as_deref()),
            tags: strings.intern(&properties.tags),
            sql_id: properties.sql_id.as_ref().and_then(|id| id.parse().ok()),
            batch: strings
                .intern_some(properties.stream_id.as_deref())
                .zip(batch_id),
            submitted: start.time.filter(|time| *time > 0),
            planned_tasks: unfinished.map(|stage| i64::from(stage.tasks)).sum(),
            stage_ids,
            line: self.line,
            ..Job::default()
        };
        if let Some(execution) = job.sql_id {
            self.add_job_to_execution(execution, job.id, &start.stages);
        }
        let place = self.app.jobs.len() as u32;
        job.stage_ids
            .iter()
            .for_each(|id| self.jobs_listing.entry(*id).or_default().push(place));
        self.app.job_places.insert(job.id, place);
        self.app.jobs.push(Arc::new(job));
        self.jobs.insert(
            place,
            LiveJob {
                holds: 1 + start.stages.len() as u32,
                ..LiveJob::default()
            },
        );
        for info in start.stages {
            let live = self.announce_stage(info);
            live.jobs.push(place);
            live.stage.jobs.push(start.id);
        }
    }

    pub(super) fn end_job(&mut self, end: &JobEnd) {
        if self.app.job_place(end.id).is_none() {
            count(&mut self.app.unmatched.job_ends, self.line);
            // Its failure decides the run's outcome, so it must not go with its start.
            if end.failure().is_some() {
                let (name, tags) = (
                    self.app.strings.intern("(its start event is missing)"),
                    self.app.strings.intern(""),
                );
                self.app
                    .job_places
                    .insert(end.id, self.app.jobs.len() as u32);
                self.app.jobs.push(Arc::new(Job {
                    id: end.id,
                    status: Status::Running,
                    inferred: true,
                    name,
                    tags,
                    ..Job::default()
                }));
            }
        }
        let Some(place) = self.app.job_place(end.id) else {
            return;
        };
        if self.app.jobs[place as usize].status != Status::Running {
            // Spark can end a job a second time as it shuts down.
            return;
        }
        for stage_id in self.app.jobs[place as usize].stage_ids.clone() {
            if let Some(listing) = self.jobs_listing.get_mut(&stage_id) {
                listing.retain(|job| *job != place);
                if listing.is_empty() {
                    self.jobs_listing.remove(&stage_id);
                }
            }
            let attempts = self
                .app
                .stage_places
                .range((stage_id, 0)..=(stage_id, i32::MAX));
            for key in attempts.map(|(key, _)| *key).collect::<SmallVec<[_; 4]>>() {
                if let Some(live) = self
                    .stages
                    .get_mut(&key)
                    .filter(|live| live.stage.status == Status::Pending)
                {
                    live.stage.status = Status::Skipped;
                    self.jobs
                        .entry(place)
                        .and_modify(|job| job.skip(&live.stage));
                    self.retire_stage(key);
                }
            }
        }
        let failure = end
            .failure()
            .map(|text| self.failure(FailureKind::Exception, &text, None));
        let job = Arc::make_mut(&mut self.app.jobs[place as usize]);
        job.status = if failure.is_some() {
            Status::Failed
        } else {
            Status::Succeeded
        };
        (job.failure, job.completed, job.line) =
            (failure, end.time.filter(|time| *time > 0), self.line);
        self.publish_job(place);
        self.release_job(place);
    }

    pub(super) fn submit_stage(&mut self, StageEvent { info, properties }: StageEvent) {
        self.sample_attempt(&info);
        info.rdds
            .iter()
            .filter(|rdd| rdd.level.is_stored())
            .for_each(|rdd| self.announce_rdd(rdd));
        let description = self
            .app
            .strings
            .intern_some(properties.description.as_deref());
        let pool = self.app.strings.intern_some(properties.pool.as_deref());
        let jobs = self.jobs_listing.get(&info.id).cloned().unwrap_or_default();
        for place in &jobs {
            self.jobs.entry(*place).and_modify(|job| {
                job.completed_stages.remove(&info.id);
                job.counts.active_stages += 1;
                job.holds += 1;
            });
        }
        let job_ids = jobs
            .iter()
            .map(|place| self.app.jobs[*place as usize].id)
            .collect();
        let live = self.announce_stage(info);
        let stage = &mut live.stage;
        (stage.status, stage.description, stage.pool, stage.jobs) =
            (Status::Running, description, pool, job_ids);
        std::mem::replace(&mut live.jobs, jobs)
            .into_iter()
            .for_each(|place| self.release_job(place));
    }

    pub(super) fn complete_stage(&mut self, info: StageInfo) {
        let key = info.key();
        let submitted =
            |live: &LiveStage| live.stage.status != Status::Pending && !live.stage.inferred;
        if !self.stages.get(&key).is_some_and(|live| submitted(live)) && info.submitted.is_some() {
            if self.app.stage(key).is_some_and(Stage::has_run) && !self.stages.contains_key(&key) {
                // Spark ends a stage again when a job is aborted after a fetch failure has already ended it.
                return;
            }
            count(&mut self.app.unmatched.stage_ends, self.line);
        }
        if !self.stages.contains_key(&key) && self.app.stage_places.contains_key(&key) {
            return;
        }
        let status = match (&info.failure, info.submitted) {
            (Some(_), _) => Status::Failed,
            (None, Some(_)) => Status::Succeeded,
            (None, None) => Status::Skipped,
        };
        self.live_stage(key, true);
        self.describe_stage(info).stage.status = status;
        let Some(live) = self.stages.get(&key) else {
            return;
        };
        for place in &live.jobs {
            self.jobs.entry(*place).and_modify(|job| {
                job.counts.active_stages -= 1;
                match status {
                    Status::Succeeded => drop(job.completed_stages.insert(key.0)),
                    Status::Skipped => job.skip(&live.stage),
                    _ => job.counts.failed_stages += 1,
                }
            });
        }
        let idle = live.stage.tasks.active == 0;
        for id in live.stage.excluded_executors.clone() {
            self.live_executor(id)
                .map(|executor| executor.excluded_in_stages.remove(&key.0));
        }
        if idle {
            self.retire_stage(key);
        }
        self.forget_removed_executors();
    }

    /// The live stage of that key, made if there is none.
    pub(super) fn live_stage(&mut self, key: StageKey, inferred: bool) -> &mut LiveStage {
        let app = &mut self.app;
        self.stages.entry(key).or_insert_with(|| {
            let status = if inferred {
                Status::Running
            } else {
                Status::Pending
            };
            let stage = Stage {
                id: key.0,
                attempt: key.1,
                status,
                inferred,
                line: self.line,
                ..Stage::default()
            };
            let place = *app.stage_places.entry(key).or_insert_with(|| {
                app.stages.push(Arc::new(Stage {
                    status: Status::Pending,
                    ..stage.clone()
                }));
                app.stages.len() as u32 - 1
            });
            Box::new(LiveStage {
                place,
                stage,
                jobs: SmallVec::new(),
                indices: Indices::default(),
            })
        })
    }

    fn announce_stage(&mut self, info: StageInfo) -> &mut LiveStage {
        if self
            .stages
            .get(&info.key())
            .is_some_and(|live| live.stage.inferred)
        {
            self.retire_stage(info.key());
        }
        self.describe_stage(info)
    }

    /// Each event that describes a stage replaces what earlier ones said.
    fn describe_stage(&mut self, mut info: StageInfo) -> &mut LiveStage {
        info.accumulators
            .iter_mut()
            .flat_map(|one| &mut one.value)
            .for_each(|value| self.app.strings.mask(value));
        let (name, details) = (
            self.app.strings.intern(&info.name),
            self.app.strings.intern(&info.details),
        );
        let failure = info
            .failure
            .as_ref()
            .map(|text| self.failure(FailureKind::Exception, text, None));
        let line = self.line;
        let live = self.live_stage(info.key(), false);
        live.stage = Stage {
            name,
            details,
            failure,
            line,
            planned_tasks: info.tasks.into(),
            submitted: info.submitted,
            completed: info.completed,
            parents: info.parents.into_iter().collect(),
            rdds: info.rdds.iter().map(|rdd| rdd.id).collect(),
            accumulators: info.accumulators,
            resource_profile: info.resource_profile,
            push_enabled: info.push_enabled,
            push_mergers: info.push_mergers,
            ..std::mem::take(&mut live.stage)
        };
        live
    }

    pub(super) fn retire_stage(&mut self, key: StageKey) {
        let Some(live) = self.stages.remove(&key) else {
            return;
        };
        // A job that starts later may list a stage that has already run. The History Server then replaces the stage's
        // numbers with those of a skipped one; here they stay.
        let published = &mut self.app.stages[live.place as usize];
        if live.stage.has_run() || !published.has_run() {
            *Arc::make_mut(published) = live.stage;
        }
        live.jobs
            .into_iter()
            .for_each(|place| self.release_job(place));
    }

    pub(super) fn publish_job(&mut self, place: u32) {
        if let Some(live) = self.jobs.get(&place) {
            Arc::make_mut(&mut self.app.jobs[place as usize]).counts = JobCounts {
                completed_stages: live.completed_stages.len() as i64,
                skipped_stages: live.skipped_stages.len() as i64,
                ..live.counts.clone()
            };
        }
    }

    fn release_job(&mut self, place: u32) {
        if let std::collections::hash_map::Entry::Occupied(mut job) = self.jobs.entry(place) {
            job.get_mut().holds -= 1;
            if job.get().holds == 0 {
                job.remove();
            }
        }
    }

    pub(super) fn publish_live_jobs_and_stages(&mut self) {
        let running = |place: &u32| self.app.jobs[*place as usize].status == Status::Running;
        for place in self
            .jobs
            .keys()
            .copied()
            .filter(running)
            .collect::<Vec<_>>()
        {
            self.publish_job(place);
        }
        for key in self.stages.keys().copied().collect::<Vec<_>>() {
            self.retire_stage(key);
        }
    }
}
