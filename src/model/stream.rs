//! Runs of Structured Streaming queries, and their batches.

use serde::{Deserialize, Serialize};

use super::{FailureId, Job, Status, Sym};

/// The phases of a batch, as Spark names them and as columns do.
pub const PHASES: [(&str, &str); 6] = [
    ("addBatch", "add_batch"),
    ("latestOffset", "latest_offset"),
    ("getBatch", "get_batch"),
    ("queryPlanning", "planning"),
    ("walCommit", "wal_commit"),
    ("commitOffsets", "commit_offsets"),
];

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Batch {
    pub id: i64,
    pub started: i64,
    pub duration: i64,
    pub phases: [i64; PHASES.len()],
    pub input_rows: i64,
    pub output_rows: Option<i64>,
    /// Rows a second.
    pub input_rate: f64,
    pub processing_rate: f64,
    pub state_rows: i64,
    pub state_bytes: i64,
    pub removed_rows: i64,
    pub late_rows: i64,
    pub watermark: Option<i64>,
    /// How many versions the most lagging state store's last snapshot is behind.
    pub snapshot_lag: Option<i64>,
    /// Offsets that a source such as Kafka reports it is behind by.
    pub backlog: Option<i64>,
    pub line: u64,
}

impl Batch {
    pub fn watermark_lag(&self) -> Option<i64> {
        self.watermark.map(|watermark| self.started - watermark)
    }
}

/// A stateful operator, as of the latest batch.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct StateStore {
    pub name: Sym,
    pub rows: i64,
    pub updated_rows: i64,
    pub bytes: i64,
    pub commit_time: i64,
    pub partitions: i64,
    pub custom: Vec<(Sym, f64)>,
    /// The most lagging few of its instances, each with its last snapshot's version, or -1 for none.
    pub lagging: Vec<(Sym, i64)>,
    pub reported_instances: i64,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Stream {
    pub id: Sym,
    pub run_id: Sym,
    pub name: Option<Sym>,
    pub started: Option<i64>,
    /// Spark logs no time with a query's end, so this is that of the event before it.
    pub ended: Option<i64>,
    pub failure: Option<FailureId>,
    pub sources: Vec<Sym>,
    pub sink: Option<Sym>,
    pub batches: Vec<Batch>,
    pub state: Vec<StateStore>,
    pub line: u64,
}

impl Stream {
    pub fn title(&self) -> Sym {
        self.name.unwrap_or(self.id)
    }

    pub fn status(&self) -> Status {
        match (self.ended, self.failure) {
            (None, _) => Status::Running,
            (_, Some(_)) => Status::Failed,
            (_, None) => Status::Succeeded,
        }
    }

    pub fn ran(&self, job: &Job) -> bool {
        let during = |time| {
            self.started.is_none_or(|start| start <= time)
                && self.ended.is_none_or(|end| time <= end)
        };
        job.batch.is_some_and(|(id, _)| id == self.id)
            && (job.group == Some(self.run_id) || job.submitted.is_some_and(during))
    }
}
