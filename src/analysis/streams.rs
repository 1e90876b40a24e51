//! How a streaming query runs.

use crate::model::{Application, Job, Stream};

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Mode {
    /// Its tasks run for a whole batch by design.
    pub real_time: bool,
    /// The stages on both sides of a shuffle run together.
    pub streaming_shuffle: bool,
}

impl Application {
    pub fn mode_of(&self, job: &Job) -> Mode {
        let plan = job
            .sql_id
            .filter(|_| job.batch.is_some())
            .and_then(|id| self.plan(self.execution(id)?));
        plan.map_or(Mode::default(), |plan| Mode {
            real_time: plan
                .operators
                .iter()
                .any(|operator| self.text(operator.name).contains("RealTimeStreamScan")),
            streaming_shuffle: plan.is_pipelined,
        })
    }

    pub fn stream_mode(&self, stream: &Stream) -> Mode {
        let modes = self
            .jobs
            .iter()
            .filter(|job| stream.ran(job))
            .take(8)
            .map(|job| self.mode_of(job));
        modes.fold(Mode::default(), |all, one| Mode {
            real_time: all.real_time || one.real_time,
            streaming_shuffle: all.streaming_shuffle || one.streaming_shuffle,
        })
    }

    /// The mode in words, with the checksum setting where it applies.
    pub fn describe_mode(&self, mode: Mode) -> String {
        const CHECKSUM: &str = "spark.shuffle.streaming.checksum.enabled";
        let kind = if mode.real_time {
            "Real-Time Mode"
        } else {
            "micro-batch"
        };
        match mode.streaming_shuffle {
            true => format!(
                "{kind}, streaming shuffle ({CHECKSUM}={})",
                self.setting(CHECKSUM).unwrap_or("default")
            ),
            false => kind.into(),
        }
    }
}
