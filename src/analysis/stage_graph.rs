//! A job's stages as a graph, and the chain of them that decided how long the job took.

use rustc_hash::FxHashSet;

use crate::model::{Application, Job, Stage, StageIndex};

/// The indexes of every attempt of a job's stages. Empty for a job that is not in the log.
pub fn attempts_of_job(app: &Application, job_id: i32) -> Vec<StageIndex> {
    let Some(job) = app.job(job_id) else {
        return Vec::new();
    };
    let attempts = job.stage_ids.iter().flat_map(|id| app.attempts(*id));
    attempts.collect()
}

/// A stage's attempts, the earliest first.
fn attempts(app: &Application, stage_id: i32) -> impl DoubleEndedIterator<Item = &Stage> {
    app.attempts(stage_id).map(|index| &*app.stages[index])
}

/// Whether the stage counts towards this job. A stage that several list ran for the first.
pub fn belongs_to(stage: &Stage, job: &Job) -> bool {
    stage.jobs.first() == Some(&job.id)
}

/// The ids of the stage that ended last, of its parent that ended last, and so on.
pub fn critical_path(app: &Application, job: &Job) -> FxHashSet<i32> {
    let last_to_end = |stage_ids: &[i32]| {
        stage_ids
            .iter()
            .flat_map(|id| attempts(app, *id))
            .filter(|stage| stage.has_run() && stage.jobs.contains(&job.id))
            .max_by_key(|stage| (stage.completed.unwrap_or(i64::MAX), stage.id))
    };
    let mut path = FxHashSet::default();
    let mut next = last_to_end(&job.stage_ids);
    while let Some(stage) = next {
        // Only a damaged log has a stage among its own ancestors.
        if !path.insert(stage.id) {
            break;
        }
        next = last_to_end(&stage.parents);
    }
    path
}

/// One attempt of a stage in a job's [`tree`].
pub struct Node<'a> {
    pub stage: &'a Stage,
    /// The position of the node that this one stands under: the stage's next attempt, or else the
    /// stage that reads from it.
    pub above: Option<u32>,
}

/// A job's stages in depth-first order, from its final stage down to those that it reads from.
/// A stage that several read from is listed once.
pub fn tree<'a>(app: &'a Application, job: &Job) -> Vec<Node<'a>> {
    let mut nodes = Vec::new();
    let mut seen = FxHashSet::default();
    let mut pending: Vec<_> = job.stage_ids.iter().map(|id| (*id, None)).collect();
    while let Some((id, mut above)) = pending.pop() {
        let is_in_job = job.stage_ids.binary_search(&id).is_ok();
        if !is_in_job || !seen.insert(id) {
            continue;
        }
        for stage in attempts(app, id).rev() {
            let position = nodes.len() as u32;
            nodes.push(Node { stage, above });
            above = Some(position);
        }
        if let Some(latest) = attempts(app, id).next_back() {
            let parents = latest.parents.iter().rev();
            pending.extend(parents.map(|parent| (*parent, above)));
        }
    }
    nodes
}
