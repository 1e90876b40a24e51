//! The compactor's two filters: what is still live at the end of its input, and so which lines stay.

use rustc_hash::{FxHashMap, FxHashSet};

use super::subject::Subject;
use crate::event::Raw;

/// Jobs with their stages, and submitted stages with their tasks and RDDs.
#[derive(Default)]
struct Work {
    jobs: FxHashMap<i32, Vec<i32>>,
    stages: FxHashMap<i32, Stage>,
}

#[derive(Default)]
struct Stage {
    tasks: Vec<i64>,
    rdds: Box<[i32]>,
}

impl Work {
    /// A stage goes with any job that lists it, even if another that lists it is still running.
    fn end_job(&mut self, job: i32) -> Vec<i32> {
        let stages = self.jobs.remove(&job).unwrap_or_default();
        self.stages.retain(|stage, _| !stages.contains(stage));
        stages
    }

    fn tasks(&self) -> impl Iterator<Item = i64> {
        self.stages.values().flat_map(|stage| &stage.tasks).copied()
    }
}

/// Follows the events of the input.
#[derive(Default)]
pub struct Replay {
    /// Work is live here until its job ends,
    basic: Work,
    /// and here until its SQL execution does.
    sql: Work,
    sql_stages: FxHashSet<i32>,
    executions: FxHashMap<i64, Vec<i32>>,
    executors: FxHashSet<Raw>,
    pub tasks: u64,
}

impl Replay {
    pub fn apply(&mut self, subject: &Subject) {
        match subject {
            Subject::JobStart(job) => {
                self.basic.jobs.insert(job.id, job.stages.clone());
                if let Some(execution) = job.execution {
                    self.executions.entry(execution).or_default().push(job.id);
                    self.sql.jobs.insert(job.id, job.stages.clone());
                    self.sql_stages.extend(&job.stages);
                }
            }
            Subject::JobEnd(job) => drop(self.basic.end_job(*job)),
            Subject::StageSubmitted(stage, rdds) => {
                self.basic.stages.entry(*stage).or_default().rdds = rdds.clone();
                if self.sql_stages.contains(stage) {
                    self.sql.stages.entry(*stage).or_default().rdds = rdds.clone();
                }
            }
            Subject::TaskStart { stage, task } => {
                self.tasks += 1;
                let works = [&mut self.basic, &mut self.sql].into_iter();
                works
                    .filter_map(|work| work.stages.get_mut(stage))
                    .for_each(|stage| stage.tasks.push(*task));
            }
            Subject::ExecutorAdded(executor) => drop(self.executors.insert(executor.clone())),
            Subject::ExecutorRemoved(executor) => drop(self.executors.remove(executor)),
            // A start forgets any job that named the execution before it.
            Subject::SqlStart(execution, _) => drop(self.executions.insert(*execution, Vec::new())),
            Subject::SqlEnd(execution) => {
                for job in self.executions.remove(execution).unwrap_or_default() {
                    self.sql
                        .end_job(job)
                        .iter()
                        .for_each(|stage| _ = self.sql_stages.remove(stage));
                }
            }
            _ => {}
        }
    }

    /// Those of jobs that have not ended. SQL does not count towards the score.
    pub fn live_tasks(&self) -> u64 {
        self.basic.tasks().collect::<FxHashSet<_>>().len() as u64
    }

    pub fn into_filter(self) -> Filter {
        let stages = || self.basic.stages.iter().chain(&self.sql.stages);
        Filter {
            jobs: self
                .basic
                .jobs
                .keys()
                .chain(self.executions.values().flatten())
                .copied()
                .collect(),
            stages: stages().map(|(id, _)| *id).collect(),
            tasks: self.basic.tasks().chain(self.sql.tasks()).collect(),
            rdds: stages()
                .flat_map(|(_, stage)| &stage.rdds)
                .copied()
                .collect(),
            executions: self.executions.into_keys().collect(),
            executors: self.executors,
        }
    }
}

/// What either filter holds live.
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
            Subject::StageSubmitted(stage, _) | Subject::Stage(stage) => {
                self.stages.contains(stage)
            }
            Subject::TaskStart { task, .. } | Subject::Task(task) => self.tasks.contains(task),
            Subject::Updates(updates) => updates
                .iter()
                .any(|(task, stage)| self.tasks.contains(task) || self.stages.contains(stage)),
            Subject::Rdd(rdd) => self.rdds.contains(rdd),
            Subject::ExecutorAdded(id) | Subject::ExecutorRemoved(id) | Subject::Executor(id) => {
                self.executors.contains(id)
            }
            Subject::SqlStart(id, _) | Subject::SqlEnd(id) | Subject::Sql(id) => {
                self.executions.contains(id)
            }
            Subject::Progress(_) => false,
            Subject::Other | Subject::NotEvent | Subject::NotJson => true,
        }
    }
}
