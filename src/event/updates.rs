//! One task's share of each SQL metric.

use serde::{Deserialize, Serialize};

/// What a task or the driver adds to a metric. Spark logs the driver's as `[id, value]`.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct MetricUpdate {
    /// That of the metric's accumulator.
    pub id: i64,
    pub value: i64,
}

/// Packed as postcard packs pairs of `i64`: the step from the last accumulator id, then the value,
/// each as a zigzag varint. Ids mostly count up by one, so a pair takes two or three bytes.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Updates {
    packed: Vec<u8>,
    last_id: i64,
}

impl Updates {
    pub(super) fn clear(&mut self) {
        self.packed.clear();
        self.last_id = 0;
    }

    #[inline]
    pub(super) fn push(&mut self, id: i64, value: i64) {
        self.push_varint(id.wrapping_sub(self.last_id));
        self.push_varint(value);
        self.last_id = id;
    }

    #[inline]
    fn push_varint(&mut self, number: i64) {
        let mut zigzag = ((number << 1) ^ (number >> 63)) as u64;
        while zigzag >= 0x80 {
            self.packed.push(zigzag as u8 | 0x80);
            zigzag >>= 7;
        }
        self.packed.push(zigzag as u8);
    }

    pub fn packed(&self) -> &[u8] {
        &self.packed
    }

    /// The updates in bytes that came from [`Updates::packed`].
    pub fn unpack(mut packed: &[u8]) -> impl Iterator<Item = MetricUpdate> {
        let mut id = 0i64;
        std::iter::from_fn(move || {
            let ((step, value), rest) = postcard::take_from_bytes::<(i64, i64)>(packed).ok()?;
            id = id.wrapping_add(step);
            packed = rest;
            Some(MetricUpdate { id, value })
        })
    }
}
