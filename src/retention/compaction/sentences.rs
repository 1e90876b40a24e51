//! A compaction preview in plain words.

use super::{Fold, Loss, LossKind, Preview, Skip};
use crate::codec::Codec;
use crate::retention::naming::named_codec;
use crate::units::{bytes, count, plural};

impl LossKind {
    pub fn name(self) -> &'static str {
        match self {
            Self::Job => "job",
            Self::SqlExecution => "SQL execution",
            Self::StreamingProgress => "streaming progress",
        }
    }
}

impl Fold {
    pub fn lost(&self, kind: LossKind) -> impl Iterator<Item = &Loss> {
        self.losses.iter().filter(move |loss| loss.kind == kind)
    }
}

impl Preview {
    /// Why it is compacted or not, as a clause.
    pub fn reason(&self) -> String {
        let against = |word: &str| match self.score() {
            Some(score) => format!(
                "its score is {score:.3} ({} of {} belong to finished jobs), {word} the threshold of {}",
                count((self.tasks - self.live_tasks) as i64),
                plural(self.tasks, "task"),
                self.threshold
            ),
            None => {
                "the files hold no tasks, and so have no score to fall below the threshold".into()
            }
        };
        match &self.outcome {
            Ok(_) => against("not below"),
            Err(Skip::LowScore) => against("below"),
            Err(Skip::NotRolling) => "it is not a rolling log".into(),
            Err(Skip::Broken(flaw)) => format!("the server cannot see it, because {flaw}"),
            Err(Skip::TooFewFiles(files)) => {
                format!(
                    "it has {}, no more than maxFilesToRetain",
                    plural(*files, "uncompacted file")
                )
            }
            Err(Skip::Unreadable(file, why)) => {
                format!("the server cannot replay {file}, because {why}")
            }
        }
    }

    /// They hold text from the log, so they are not yet safe to print.
    pub fn sentences(&self) -> Vec<String> {
        let Ok(fold) = &self.outcome else {
            return vec![format!("It would not be compacted: {}.", self.reason())];
        };
        let about = if fold.codec == Codec::Plain {
            ""
        } else {
            "about "
        };
        let files = match self.candidates.as_slice() {
            [first, .., last] => format!(
                "{} ({first} to {last})",
                plural(self.candidates.len(), "file")
            ),
            only => only.concat(),
        };
        let change = if self.bytes_saved() < 0 {
            "costs"
        } else {
            "saves"
        };
        let mut sentences = vec![
            format!("It would be compacted: {}.", self.reason()),
            format!("{files} would be folded into {}.", fold.output),
            format!(
                "{} would become {about}{}, which {change} {about}{}. Events kept: {}; dropped: {}.",
                bytes(self.candidate_bytes as i64),
                bytes(fold.output_bytes as i64),
                bytes(self.bytes_saved().abs()),
                count(fold.events_kept as i64),
                count(fold.events_dropped as i64)
            ),
        ];
        for kind in [LossKind::Job, LossKind::SqlExecution] {
            let ids: Vec<_> = fold.lost(kind).map(|loss| *loss.ids.start()).collect();
            let which = match ids.as_slice() {
                [] => continue,
                [only] => format!("id {only}"),
                [first, .., last] => format!("ids from {first} to {last}"),
            };
            sentences.push(format!(
                "Lost for good: {} ({which}).",
                plural(ids.len(), kind.name())
            ));
        }
        sentences.extend(fold.lost(LossKind::StreamingProgress).map(
            |Loss {
                 ids, count, title, ..
             }| {
                let events = plural(*count, "progress event");
                format!(
                    "Lost for good: {events} of the streaming query {title} (batches {} to {}).",
                    ids.start(),
                    ids.end()
                )
            },
        ));
        if named_codec(&fold.output) != Some(fold.codec) {
            sentences.push(format!(
                "The output would be {}, which its name does not say, so the server could not read it back. Give the \
                 server the spark.eventLog.compress settings that the application had.",
                fold.codec.name()
            ));
        }
        sentences
    }
}
