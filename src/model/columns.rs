//! An append-only table of integers, packed by column.
//!
//! Rows are sealed in groups. Within a group each column stores the distance from its least value,
//! in as few bytes as the largest distance needs. So 1000, 1002 and 1200 take a byte each, and a
//! column that is constant takes none. Clones share the sealed groups.

use std::sync::Arc;

use serde::{Deserialize, Serialize};

const GROUP_ROWS: usize = 512;
/// A value is read and written as eight bytes, so the last one needs room after it.
const PADDING: usize = 8;

/// How one column of a group is packed.
#[derive(Clone, Copy, Serialize, Deserialize)]
struct Packing {
    least: i64,
    /// Where its values begin in [`Group::packed`].
    offset: u32,
    /// Bytes for each value.
    width: u8,
}

impl Packing {
    fn position_of(self, row_in_group: usize) -> usize {
        self.offset as usize + row_in_group * usize::from(self.width)
    }
}

#[derive(Serialize, Deserialize)]
struct Group {
    columns: Vec<Packing>,
    #[serde(with = "serde_bytes")]
    packed: Vec<u8>,
    #[serde(with = "serde_bytes")]
    blobs: Vec<u8>,
}

/// `N` integers and a blob of a few bytes for each row. The last integer is the table's own: it
/// says where the row's blob ends.
#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Columns<const N: usize> {
    sealed: Vec<Arc<Group>>,
    /// The rows since the last sealed group, one after another.
    open: Vec<i64>,
    #[serde(with = "serde_bytes")]
    open_blobs: Vec<u8>,
}

impl<const N: usize> Columns<N> {
    const BLOB_END: usize = N - 1;

    pub fn len(&self) -> usize {
        self.sealed.len() * GROUP_ROWS + self.open.len() / N
    }

    pub fn push(&mut self, mut row: [i64; N], blob: &[u8]) {
        self.open_blobs.extend_from_slice(blob);
        row[Self::BLOB_END] = self.open_blobs.len() as i64;
        self.open.extend_from_slice(&row);
        if self.open.len() == GROUP_ROWS * N {
            self.seal();
        }
    }

    fn seal(&mut self) {
        let (rows, _) = self.open.as_chunks::<N>();
        let columns = choose_packings(rows);
        let size = columns[N - 1].position_of(GROUP_ROWS);
        let mut packed = vec![0; size + PADDING];
        for (column, packing) in columns.iter().enumerate() {
            if packing.width == 0 {
                continue;
            }
            // Each write spills zeros over the next value, before that is written.
            for (index, row) in rows.iter().enumerate() {
                let at = packing.position_of(index);
                let distance = row[column].wrapping_sub(packing.least);
                packed[at..at + 8].copy_from_slice(&distance.to_le_bytes());
            }
        }
        self.sealed.push(Arc::new(Group {
            columns,
            packed,
            blobs: self.open_blobs.clone(),
        }));
        self.open.clear();
        self.open_blobs.clear();
    }

    #[inline]
    pub fn get(&self, row: usize, column: usize) -> i64 {
        let row_in_group = row % GROUP_ROWS;
        let Some(group) = self.sealed.get(row / GROUP_ROWS) else {
            return self.open[row_in_group * N + column];
        };
        let packing = group.columns[column];
        let bytes = group.packed[packing.position_of(row_in_group)..].first_chunk();
        let word = bytes.map_or(0, |bytes| u64::from_le_bytes(*bytes));
        let mask = u64::MAX.unbounded_shr(64 - 8 * u32::from(packing.width));
        packing.least.wrapping_add((word & mask) as i64)
    }

    pub fn blob(&self, row: usize) -> &[u8] {
        let blobs = match self.sealed.get(row / GROUP_ROWS) {
            Some(group) => &group.blobs,
            None => &self.open_blobs,
        };
        let start = if row.is_multiple_of(GROUP_ROWS) {
            0
        } else {
            self.get(row - 1, Self::BLOB_END)
        };
        let end = self.get(row, Self::BLOB_END);
        &blobs[start as usize..end as usize]
    }
}

fn choose_packings<const N: usize>(rows: &[[i64; N]]) -> Vec<Packing> {
    // Most columns are constant. One pass in the order of memory finds them.
    let first = &rows[0];
    let mut changed_bits = [0; N];
    for row in rows {
        for column in 0..N {
            changed_bits[column] |= row[column] ^ first[column];
        }
    }
    let mut packings = Vec::with_capacity(N);
    let mut offset = 0;
    for column in 0..N {
        let mut least = first[column];
        let mut most = first[column];
        if changed_bits[column] != 0 {
            for row in rows {
                least = least.min(row[column]);
                most = most.max(row[column]);
            }
        }
        let bits = u64::BITS - most.abs_diff(least).leading_zeros();
        let packing = Packing {
            least,
            offset,
            width: bits.div_ceil(8) as u8,
        };
        offset = packing.position_of(rows.len()) as u32;
        packings.push(packing);
    }
    packings
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn values_of_every_width_come_back() {
        let extreme = |n: i64| if n % 2 == 0 { i64::MIN } else { i64::MAX };
        let row = |n: i64| [7, n, -n << 20, extreme(n), n << 50, 0];
        let blob = |n: i64| vec![n as u8; n as usize % 3];
        let mut columns = Columns::default();
        for n in 0..1300 {
            columns.push(row(n), &blob(n));
        }
        assert_eq!(columns.len(), 1300);
        for n in 0..1300 {
            let values = [0, 1, 2, 3, 4].map(|column| columns.get(n as usize, column));
            assert_eq!(values, row(n)[..5]);
            assert_eq!(columns.blob(n as usize), blob(n));
        }
    }
}
