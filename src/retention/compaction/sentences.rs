//! A compaction preview in plain words.

use super::loss::LossKind;
use super::preview::{Fold, Preview, Skip};
use crate::codec::Codec;
use crate::retention::inventory::names::named_codec;
use crate::units::{bytes, count, plural};

impl Preview {
    /// Why it is compacted or not, as a clause.
    pub fn reason(&self) -> String {
        match &self.outcome {
            Ok(_) => self.score_clause("not below"),
            Err(Skip::LowScore) => self.score_clause("below"),
            Err(Skip::NotRolling) => "it is not a rolling log".into(),
            Err(Skip::Broken(flaw)) => format!("the server cannot see it, because {flaw}"),
            Err(Skip::TooFewFiles(files)) => {
                let files = plural(*files, "uncompacted file");
                format!("it has {files}, no more than maxFilesToRetain")
            }
            Err(Skip::Unreadable(file, why)) => {
                format!("the server cannot replay {file}, because {why}")
            }
        }
    }

    /// `relation` is how the score stands to the threshold.
    fn score_clause(&self, relation: &str) -> String {
        let Some(score) = self.score() else {
            return "the files hold no tasks, and so have no score to fall below the threshold"
                .into();
        };
        let finished = count(self.finished_tasks() as i64);
        let tasks = plural(self.tasks, "task");
        let threshold = self.threshold;
        format!(
            "its score is {score:.3} ({finished} of {tasks} belong to finished jobs), {relation} \
             the threshold of {threshold}"
        )
    }

    /// They hold text from the log, so they are not yet safe to print.
    pub fn sentences(&self) -> Vec<String> {
        let Ok(fold) = &self.outcome else {
            return vec![format!("It would not be compacted: {}.", self.reason())];
        };
        let mut sentences = vec![
            format!("It would be compacted: {}.", self.reason()),
            format!("{} would be folded into {}.", self.files(), fold.output),
            self.sizes(fold),
        ];
        sentences.extend(lost_ids(fold, LossKind::Job));
        sentences.extend(lost_ids(fold, LossKind::SqlExecution));
        sentences.extend(lost_progress(fold));
        sentences.extend(misnamed_output(fold));
        sentences
    }

    fn files(&self) -> String {
        match self.candidates.as_slice() {
            [first, .., last] => {
                let files = plural(self.candidates.len(), "file");
                format!("{files} ({first} to {last})")
            }
            only => only.concat(),
        }
    }

    fn sizes(&self, fold: &Fold) -> String {
        let about = if fold.codec == Codec::Plain {
            ""
        } else {
            "about "
        };
        let verb = if self.bytes_saved() < 0 {
            "costs"
        } else {
            "saves"
        };
        let before = bytes(self.candidate_bytes as i64);
        let after = bytes(fold.output_bytes as i64);
        let difference = bytes(self.bytes_saved().abs());
        let kept = count(fold.events_kept as i64);
        let dropped = count(fold.events_dropped as i64);
        format!(
            "{before} would become {about}{after}, which {verb} {about}{difference}. \
             Events kept: {kept}; dropped: {dropped}."
        )
    }
}

fn lost_ids(fold: &Fold, kind: LossKind) -> Option<String> {
    let ids: Vec<i64> = fold.lost(kind).map(|loss| *loss.ids.start()).collect();
    let which = match ids.as_slice() {
        [] => return None,
        [only] => format!("id {only}"),
        [first, .., last] => format!("ids from {first} to {last}"),
    };
    let lost = plural(ids.len(), kind.name());
    Some(format!("Lost for good: {lost} ({which})."))
}

/// A sentence for each streaming query.
fn lost_progress(fold: &Fold) -> impl Iterator<Item = String> {
    fold.lost(LossKind::StreamingProgress).map(|loss| {
        let events = plural(loss.count, "progress event");
        let title = &loss.title;
        let batches = format!("batches {} to {}", loss.ids.start(), loss.ids.end());
        format!("Lost for good: {events} of the streaming query {title} ({batches}).")
    })
}

fn misnamed_output(fold: &Fold) -> Option<String> {
    if named_codec(&fold.output) == Some(fold.codec) {
        return None;
    }
    let codec = fold.codec.name();
    Some(format!(
        "The output would be {codec}, which its name does not say, so the server could not read it \
         back. Give the server the spark.eventLog.compress settings that the application had."
    ))
}
