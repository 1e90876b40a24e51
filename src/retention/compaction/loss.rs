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

/// A job, a SQL execution, or the progress of one streaming query.
#[derive(Clone, Debug, PartialEq)]
pub struct Loss {
    pub kind: LossKind,
    /// Its id, or the query's batches.
    pub ids: RangeInclusive<i64>,
    /// The progress events of a query; otherwise 1.
    pub count: u64,
    pub title: String,
}

pub fn losses<'a>(dropped: impl Iterator<Item = &'a Subject>, masker: &Masker) -> Vec<Loss> {
    let (mut losses, mut queries) = (Vec::new(), BTreeMap::new());
    let loss = |kind, id: i64, count, title: &Raw| Loss {
        kind,
        ids: id..=id,
        count,
        title: masker.text(title).into(),
    };
    for subject in dropped {
        match subject {
            Subject::JobStart(job) => {
                losses.push(loss(LossKind::Job, job.id.into(), 1, &job.title))
            }
            Subject::SqlStart(id, title) => {
                losses.push(loss(LossKind::SqlExecution, *id, 1, title))
            }
            Subject::Progress(progress) => {
                let (batch, title) = (
                    progress.batch,
                    progress.name.as_ref().unwrap_or(&progress.id),
                );
                let query = queries.entry(&progress.id);
                let query =
                    query.or_insert_with(|| loss(LossKind::StreamingProgress, batch, 0, title));
                query.ids = batch.min(*query.ids.start())..=batch.max(*query.ids.end());
                query.count += 1;
            }
            _ => {}
        }
    }
    losses.extend(queries.into_values());
    losses.sort_by_key(|loss| (loss.kind, *loss.ids.start()));
    losses
}
