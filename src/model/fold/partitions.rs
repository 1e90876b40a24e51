//! The set of partitions that have succeeded.

use rustc_hash::FxHashMap;
use serde::{Deserialize, Serialize};

/// A bit for each partition of each stage. Sparse, since a log can hold any number as an index.
#[derive(Clone, Default, Serialize, Deserialize)]
pub struct SucceededPartitions {
    /// By stage id and the index of the word.
    words: FxHashMap<(i32, i32), u64>,
}

impl SucceededPartitions {
    /// Records that a partition has succeeded. Returns false if it already had, as after a retry.
    pub fn insert(&mut self, stage_id: i32, partition: i32) -> bool {
        let word = self.words.entry((stage_id, partition >> 6)).or_default();
        let bit = 1 << (partition & 63);
        let is_new = *word & bit == 0;
        *word |= bit;
        is_new
    }
}
