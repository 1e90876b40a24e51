//! The compactor's two filters: what is still live at the end of its input, and so which lines
//! stay.

use rustc_hash::{FxHashMap, FxHashSet};

use super::subject::{Job, Subject};
use crate::event::Raw;

/// The jobs and stages that one filter holds live.
#[derive(Default)]
struct LiveWork {
    /// The ids of each job's stages.
    jobs: FxHashMap<i32, Vec<i32>>,
    /// Only those that have been submitted.
    stages: FxHashMap<i32, Stage>,
}

#[derive(Default)]
struct Stage {
    tasks: Vec<i64>,
    rdds: Box<[i32]>,
}

impl LiveWork {
    fn submit_stage(&mut self, stage: i32, rdds: &[i32]) {
        self.stages.entry(stage).or_default().rdds = rdds.into();
    }

    fn start_task(&mut self, stage: i32, task: i64) {
        if let Some(stage) = self.stages.get_mut(&stage) {
            stage.tasks.push(task);
        }
    }

    /// Returns the job's stages. They go with it, even if another job that lists them still runs.
    fn end_job(&mut self, job: i32) -> Vec<i32> {
        let stages = self.jobs.remove(&job).unwrap_or_default();
        for stage in &stages {
            self.stages.remove(stage);
        }
        stages
    }

    fn tasks(&self) -> impl Iterator<Item = i64> {
        self.stages.values().flat_map(|stage| &stage.tasks).copied()
    }
}

/// Follows the events of the input.
#[derive(Default)]
pub struct Replay {
    /// The basic filter holds work live until its job ends.
    basic: LiveWork,
    /// The SQL filter holds it live until its SQL execution ends.
    sql: LiveWork,
    /// The stages that the jobs in `sql` list, submitted or not.
    sql_stages: FxHashSet<i32>,
    /// The jobs of each live SQL execution.
    executions: FxHashMap<i64, Vec<i32>>,
    executors: FxHashSet<Raw>,
    /// How many tasks have started.
    pub tasks: u64,
}

impl Replay {
    pub fn apply(&mut self, subject: &Subject) {
        match subject {
            Subject::JobStart(job) => self.start_job(job),
            Subject::JobEnd(job) => {
                self.basic.end_job(*job);
            }
            Subject::StageSubmitted { stage, rdds } => {
                self.basic.submit_stage(*stage, rdds);
                if self.sql_stages.contains(stage) {
                    self.sql.submit_stage(*stage, rdds);
                }
            }
            Subject::TaskStart { stage, task } => {
                self.tasks += 1;
                self.basic.start_task(*stage, *task);
                self.sql.start_task(*stage, *task);
            }
            Subject::ExecutorAdded(executor) => {
                self.executors.insert(executor.clone());
            }
            Subject::ExecutorRemoved(executor) => {
                self.executors.remove(executor);
            }
            // A start forgets any job that named the execution before it.
            Subject::SqlStart { execution, .. } => {
                self.executions.insert(*execution, Vec::new());
            }
            Subject::SqlEnd(execution) => self.end_execution(*execution),
            _ => {}
        }
    }

    fn start_job(&mut self, job: &Job) {
        self.basic.jobs.insert(job.id, job.stages.clone());
        if let Some(execution) = job.execution {
            self.executions.entry(execution).or_default().push(job.id);
            self.sql.jobs.insert(job.id, job.stages.clone());
            self.sql_stages.extend(&job.stages);
        }
    }

    fn end_execution(&mut self, execution: i64) {
        for job in self.executions.remove(&execution).unwrap_or_default() {
            for stage in self.sql.end_job(job) {
                self.sql_stages.remove(&stage);
            }
        }
    }

    /// Those of jobs that have not ended. SQL does not count towards the score.
    pub fn live_tasks(&self) -> u64 {
        self.basic.tasks().collect::<FxHashSet<_>>().len() as u64
    }

    pub fn into_filter(self) -> Filter {
        let mut filter = Filter::default();
        filter.jobs.extend(self.basic.jobs.keys());
        filter.jobs.extend(self.executions.values().flatten());
        for (id, stage) in self.basic.stages.iter().chain(&self.sql.stages) {
            filter.stages.insert(*id);
            filter.tasks.extend(&stage.tasks);
            filter.rdds.extend(&stage.rdds);
        }
        filter.executions.extend(self.executions.keys());
        filter.executors = self.executors;
        filter
    }
}

/// What either filter holds live.
#[derive(Default)]
pub struct Filter {
    jobs: FxHashSet<i32>,
    stages: FxHashSet<i32>,
    tasks: FxHashSet<i64>,
    rdds: FxHashSet<i32>,
    executions: FxHashSet<i64>,
    executors: FxHashSet<Raw>,
}

impl Filter {
    pub fn keeps(&self, subject: &Subject) -> bool {
        match subject {
            Subject::JobStart(job) => self.jobs.contains(&job.id),
            Subject::JobEnd(job) => self.jobs.contains(job),
            Subject::StageSubmitted { stage, .. } | Subject::Stage(stage) => {
                self.stages.contains(stage)
            }
            Subject::TaskStart { task, .. } | Subject::Task(task) => self.tasks.contains(task),
            Subject::Updates(updates) => updates.iter().any(|update| {
                self.tasks.contains(&update.task) || self.stages.contains(&update.stage)
            }),
            Subject::Rdd(rdd) => self.rdds.contains(rdd),
            Subject::ExecutorAdded(id) | Subject::ExecutorRemoved(id) | Subject::Executor(id) => {
                self.executors.contains(id)
            }
            Subject::SqlStart { execution, .. }
            | Subject::SqlEnd(execution)
            | Subject::Sql(execution) => self.executions.contains(execution),
            Subject::Progress(_) => false,
            Subject::Other | Subject::NotEvent | Subject::NotJson => true,
        }
    }
}
