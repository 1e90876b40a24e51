//! Cached RDDs and tables. Their sizes are logged only with
//! `spark.eventLog.logBlockUpdates.enabled`.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};
use smallvec::SmallVec;

use super::{Memory, Sym};
use crate::event::StorageLevel;

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Rdd {
    pub id: i32,
    pub name: Sym,
    pub level: StorageLevel,
    pub planned_partitions: i64,
    pub memory: i64,
    pub disk: i64,
    pub partitions: BTreeMap<i32, Partition>,
    /// By executor id.
    pub holders: BTreeMap<Sym, Holding>,
    /// The sizes are then those that it had when it was dropped.
    pub unpersisted: bool,
}

/// What an RDD takes on one executor.
#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize)]
pub struct Holding {
    pub memory: Memory,
    pub disk: i64,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Partition {
    pub executors: SmallVec<[Sym; 2]>,
    pub memory: i64,
    pub disk: i64,
}

impl Partition {
    /// How it is in fact stored, which may be less than its RDD asked for.
    pub fn level(&self, asked: StorageLevel) -> StorageLevel {
        StorageLevel {
            disk: self.disk > 0,
            memory: self.memory > 0,
            off_heap: asked.off_heap,
            deserialized: asked.deserialized && self.memory > 0,
            replication: self.executors.len() as i32,
        }
    }
}
