//! The chain of stages that decided how long a job took.

use rustc_hash::FxHashSet;

use crate::model::{Application, Job, Stage};

impl Application {
    /// The attempts of a stage that ran while the job did.
    fn attempts_in<'a>(&'a self, job: &'a Job, stage_id: i32) -> impl Iterator<Item = &'a Stage> {
        self.attempts(stage_id)
            .map(|place| &*self.stages[place as usize])
            .filter(|stage| stage.has_run() && stage.jobs.contains(&job.id))
    }

    /// The ids of the stage that ended last, of its parent that ended last, and so on.
    pub fn critical_path(&self, job: &Job) -> FxHashSet<i32> {
        let latest = |ids: &[i32]| {
            ids.iter()
                .flat_map(|id| self.attempts_in(job, *id))
                .max_by_key(|stage| (stage.completed.unwrap_or(i64::MAX), stage.id))
        };
        let (mut path, mut next) = (FxHashSet::default(), latest(&job.stage_ids));
        while let Some(stage) = next.filter(|stage| path.insert(stage.id)) {
            next = latest(&stage.parents);
        }
        path
    }
}
