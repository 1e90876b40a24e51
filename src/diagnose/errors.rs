//! Sorts every error by its known cause, so that each is explained by exactly one rule.

use rustc_hash::FxHashMap;

use crate::analysis::executors::Ending;
use crate::analysis::{failures, outcome};
use crate::event::FailureKind;
use crate::model::{Application, Failure, FailureId, Job, Task};
use crate::units::{MINUTE, SECOND};

/// What errors of each class say, somewhere in their text.
const BROADCAST: &[&str] = &[
    "Cannot broadcast the table",
    "to build and broadcast the table",
    "Could not execute broadcast in",
];
const OUT_OF_MEMORY: &[&str] = &["OutOfMemoryError", "UNABLE_TO_ACQUIRE_MEMORY"];
const IN_SHUFFLE: &[&str] = &[
    "FetchFailed",
    "STREAMING_SHUFFLE_",
    "ShuffleBlockFetcher",
    "BlockStoreShuffleReader",
];
/// These count only in an error that arose in a shuffle.
const CORRUPTION: &[&str] = &[
    "STREAMING_SHUFFLE_",
    "Stream is corrupted",
    "FAILED_TO_UNCOMPRESS",
    "orruption detected",
    "is corrupted",
    "PARSING_ERROR",
    "Unknown frame descriptor",
    "CORRUPT_SHUFFLE",
];

/// The driver may take this long to find that an executor has died.
const NOTICING_DEATH: i64 = 15 * MINUTE;
/// The driver knows almost at once of an executor that it removes itself.
const NOTICING_RELEASE: i64 = 5 * SECOND;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Class {
    OutOfMemory,
    ExecutorLost,
    Corruption,
    ResultSize,
    Broadcast,
    Cancelled,
    Other,
}

impl Class {
    /// The class of the errors that an executor's end causes, or `None` if it causes none.
    pub fn of_ending(ending: Ending) -> Option<Self> {
        match ending {
            Ending::OutOfHeap | Ending::OverMemoryLimit => Some(Self::OutOfMemory),
            Ending::Exited(0) => None,
            _ => Some(Self::ExecutorLost),
        }
    }
}

/// What failed of one class of errors.
#[derive(Default)]
pub struct Affected<'a> {
    pub jobs: Vec<&'a Job>,
    /// In the order in which they ended. Killed tasks are not among them.
    pub tasks: Vec<Task<'a>>,
}

impl Affected<'_> {
    pub fn first_task_failure(&self) -> Option<FailureId> {
        self.tasks.first()?.failure()
    }

    pub fn last_job_failure(&self) -> Option<FailureId> {
        self.jobs.last()?.failure
    }
}

pub struct Errors<'a> {
    /// For each of [`Application::failures`].
    classes: Vec<Class>,
    affected: FxHashMap<Class, Affected<'a>>,
    /// Stands for a class that affected nothing.
    nothing: Affected<'a>,
}

impl<'a> Errors<'a> {
    pub fn of(app: &'a Application) -> Self {
        let losses = Losses::of(app);
        let failures = app.failures.iter().zip(last_times_seen(app));
        let classes = failures.map(|(failure, seen)| classify(app, failure, seen, &losses));
        let mut errors = Self {
            classes: classes.collect(),
            affected: FxHashMap::default(),
            nothing: Affected::default(),
        };
        errors.add_jobs(app);
        errors.add_tasks(app);
        errors
    }

    fn add_jobs(&mut self, app: &'a Application) {
        for job in &app.jobs {
            let class = match job.failure {
                None => continue,
                Some(_) if outcome::is_cancelled(app, job) => Class::Cancelled,
                Some(failure) => self.class(failure),
            };
            self.affected.entry(class).or_default().jobs.push(job);
        }
    }

    fn add_tasks(&mut self, app: &'a Application) {
        for task in failures::tasks_of_troubled_stages(app) {
            if let Some(failure) = task.failure()
                && !app.failure(failure).is_kill()
            {
                let class = self.class(failure);
                self.affected.entry(class).or_default().tasks.push(task);
            }
        }
        for affected in self.affected.values_mut() {
            affected.tasks.sort_by_key(|task| task.row);
        }
    }

    pub fn class(&self, failure: FailureId) -> Class {
        self.classes[failure.position()]
    }

    pub fn affected_by(&self, class: Class) -> &Affected<'a> {
        self.affected.get(&class).unwrap_or(&self.nothing)
    }
}

/// For each of [`Application::failures`], the last time that it ended a task or a job.
fn last_times_seen(app: &Application) -> Vec<Option<i64>> {
    let mut times = vec![None; app.failures.len()];
    let mut see = |failure: Option<FailureId>, time: Option<i64>| {
        if let Some(failure) = failure {
            let last = &mut times[failure.position()];
            *last = time.max(*last);
        }
    };
    for task in failures::tasks_of_troubled_stages(app) {
        see(task.failure(), Some(task.ended()));
    }
    for job in &app.jobs {
        see(job.failure, job.completed);
    }
    times
}

/// `last_seen` is the last time that the error ended a task or a job.
fn classify(
    app: &Application,
    failure: &Failure,
    last_seen: Option<i64>,
    losses: &Losses,
) -> Class {
    let text = app.text(failure.text);
    let says = |fragments: &[&str]| fragments.iter().any(|fragment| text.contains(fragment));
    let is_in_shuffle = failure.kind == FailureKind::FetchFailed || says(IN_SHUFFLE);
    if text.contains("maxResultSize") {
        Class::ResultSize
    } else if says(BROADCAST) {
        Class::Broadcast
    } else if is_in_shuffle && says(CORRUPTION) {
        Class::Corruption
    } else if let Some(loss) = losses.blamed_by(app, failure, last_seen) {
        loss.class
    } else if says(OUT_OF_MEMORY) {
        Class::OutOfMemory
    } else if let Some((_, reason)) = text.split_once("ExecutorLostFailure (") {
        Class::of_ending(Ending::from_reason(reason)).unwrap_or(Class::ExecutorLost)
    } else if failure.blamed.is_none() && text.contains("FetchFailed") {
        // The fetch names no executor: its output is simply gone, with whichever was lost.
        let loss = losses.likeliest(last_seen);
        loss.map_or(Class::Other, |loss| loss.class)
    } else {
        Class::Other
    }
}

/// The end of an executor, as a possible cause of errors.
#[derive(Clone, Copy)]
struct Loss {
    class: Class,
    is_abnormal: bool,
    /// The earliest time at which it can have caused an error.
    since: i64,
}

impl Loss {
    fn can_explain(self, last_seen: Option<i64>) -> bool {
        last_seen.is_none_or(|seen| self.since <= seen)
    }
}

struct Losses<'a> {
    by_executor_id: FxHashMap<&'a str, Loss>,
    first_abnormal: Option<Loss>,
    first: Option<Loss>,
}

impl<'a> Losses<'a> {
    fn of(app: &'a Application) -> Self {
        let mut all = Vec::new();
        let mut by_executor_id = FxHashMap::default();
        for executor in &app.executors {
            if let Some(removed) = executor.removed
                && let Some(ending) = Ending::of(app, executor)
                && let Some(class) = Class::of_ending(ending)
            {
                let noticing = match ending {
                    Ending::Released | Ending::Decommissioned => NOTICING_RELEASE,
                    _ => NOTICING_DEATH,
                };
                let loss = Loss {
                    class,
                    is_abnormal: ending.is_abnormal(),
                    since: removed.saturating_sub(noticing),
                };
                by_executor_id.insert(app.text(executor.id), loss);
                all.push(loss);
            }
        }
        all.sort_by_key(|loss| loss.since);
        Self {
            by_executor_id,
            first_abnormal: all.iter().copied().find(|loss| loss.is_abnormal),
            first: all.first().copied(),
        }
    }

    /// The loss of the executor that the error blames, or that its text names.
    fn blamed_by(
        &self,
        app: &Application,
        failure: &Failure,
        last_seen: Option<i64>,
    ) -> Option<Loss> {
        if let Some(id) = failure.blamed
            && let Some(&loss) = self.by_executor_id.get(app.text(id))
            && loss.can_explain(last_seen)
        {
            return Some(loss);
        }
        let text = app.text(failure.text);
        let (_, rest) = text.split_once("ExecutorLostFailure (executor ")?;
        let id = rest.split(' ').next()?;
        self.by_executor_id.get(id).copied()
    }

    /// For an error that names no executor: the first abnormal loss, or else the first of all.
    fn likeliest(&self, last_seen: Option<i64>) -> Option<Loss> {
        let mut candidates = [self.first_abnormal, self.first].into_iter().flatten();
        candidates.find(|loss| loss.can_explain(last_seen))
    }
}
