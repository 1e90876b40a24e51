//! What the dropped lines amount to.

use std::collections::BTreeMap;
use std::ops::RangeInclusive;

use super::subject::Subject;
use crate::event::{Masker, Raw};

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum LossKind {
    Job,
    SqlExecution,
    StreamingProgress,
}

impl LossKind {
    pub fn name(self) -> &'static str {
        match self {
            Self::Job => "job",
            Self::SqlExecution => "SQL execution",
            Self::StreamingProgress => "streaming progress",
        }
    }
}

/// A job, a SQL execution, or the progress of one streaming query.
#[derive(Clone, Debug, PartialEq)]
pub struct Loss {
    pub kind: LossKind,
    /// Its id, or the streaming query's batches.
    pub ids: RangeInclusive<i64>,
    /// The progress events of a streaming query; otherwise 1.
    pub count: u64,
    pub title: String,
}

impl Loss {
    fn add_batch(&mut self, batch: i64) {
        let first = batch.min(*self.ids.start());
        let last = batch.max(*self.ids.end());
        self.ids = first..=last;
        self.count += 1;
    }
}

/// By kind, and then by id.
pub fn losses<'a>(dropped: impl Iterator<Item = &'a Subject>, masker: &Masker) -> Vec<Loss> {
    let loss = |kind, id: i64, title: &Raw| Loss {
        kind,
        ids: id..=id,
        count: 1,
        title: masker.text(title).into(),
    };
    let mut losses = Vec::new();
    let mut streams = BTreeMap::<&Raw, Loss>::new();
    for subject in dropped {
        match subject {
            Subject::JobStart(job) => losses.push(loss(LossKind::Job, job.id.into(), &job.title)),
            Subject::SqlStart { execution, title } => {
                losses.push(loss(LossKind::SqlExecution, *execution, title));
            }
            Subject::Progress(progress) => {
                let title = progress.name.as_ref().unwrap_or(&progress.id);
                streams
                    .entry(&progress.id)
                    .and_modify(|stream| stream.add_batch(progress.batch))
                    .or_insert_with(|| loss(LossKind::StreamingProgress, progress.batch, title));
            }
            _ => {}
        }
    }
    losses.extend(streams.into_values());
    losses.sort_by_key(|loss| (loss.kind, *loss.ids.start()));
    losses
}
