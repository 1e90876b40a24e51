//! An append-only table of integers, packed by column.
//!
//! Rows are sealed in groups. Within a group each column stores its distance from its least value, in as few bytes as
//! the largest needs, so a column that is constant takes none. Sealed groups are shared between clones.

use std::sync::Arc;

use serde::{Deserialize, Serialize};

const GROUP_ROWS: usize = 512;
/// A value is read as eight bytes and masked, so the last one needs room after it.
const PADDING: usize = 8;

#[derive(Clone, Copy, Serialize, Deserialize)]
struct Column {
    least: i64,
    offset: u32,
    width: u8,
}

#[derive(Serialize, Deserialize)]
struct Group {
    columns: Vec<Column>,
    #[serde(with = "serde_bytes")]
    packed: Vec<u8>,
    #[serde(with = "serde_bytes")]
    blobs: Vec<u8>,
}

/// `N` integers and a few bytes for each row. The last column is the table's own.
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
        let mut differs = [0; N];
        for row in rows {
            for column in 0..N {
                differs[column] |= row[column] ^ rows[0][column];
            }
        }
        let mut size = 0;
        let describe = |column: usize| {
            let (least, most) = match differs[column] {
                0 => (rows[0][column], rows[0][column]),
                _ => rows
                    .iter()
                    .fold((i64::MAX, i64::MIN), |(least, most), row| {
                        (least.min(row[column]), most.max(row[column]))
                    }),
            };
            let width = (u64::BITS - most.abs_diff(least).leading_zeros()).div_ceil(8) as usize;
            size += width * GROUP_ROWS;
            Column {
                least,
                offset: (size - width * GROUP_ROWS) as u32,
                width: width as u8,
            }
        };
        let columns: Vec<Column> = (0..N).map(describe).collect();
        let mut packed = vec![0; size + PADDING];
        for (index, column) in columns
            .iter()
            .enumerate()
            .filter(|(_, column)| column.width > 0)
        {
            // Each write spills zeros over the next value's place, before that is written.
            for (row, at) in rows
                .iter()
                .zip((column.offset as usize..).step_by(column.width.into()))
            {
                packed[at..at + 8]
                    .copy_from_slice(&row[index].wrapping_sub(column.least).to_le_bytes());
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
        let Some(group) = self.sealed.get(row / GROUP_ROWS) else {
            return self.open[row % GROUP_ROWS * N + column];
        };
        let Column {
            least,
            offset,
            width,
        } = group.columns[column];
        let at = offset as usize + row % GROUP_ROWS * usize::from(width);
        let word = group.packed[at..]
            .first_chunk()
            .map_or(0, |word| u64::from_le_bytes(*word));
        least.wrapping_add((word & u64::MAX.unbounded_shr(64 - 8 * u32::from(width))) as i64)
    }

    pub fn blob(&self, row: usize) -> &[u8] {
        let blobs = self
            .sealed
            .get(row / GROUP_ROWS)
            .map_or(&self.open_blobs, |group| &group.blobs);
        let start = if row.is_multiple_of(GROUP_ROWS) {
            0
        } else {
            self.get(row - 1, Self::BLOB_END)
        };
        &blobs[start as usize..self.get(row, Self::BLOB_END) as usize]
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn values_of_every_width_come_back() {
        let row = |n: i64| {
            [
                7,
                n,
                -n << 20,
                if n % 2 == 0 { i64::MIN } else { i64::MAX },
                n << 50,
                0,
            ]
        };
        let blob = |n: i64| vec![n as u8; n as usize % 3];
        let mut columns = Columns::default();
        (0..1300).for_each(|n| columns.push(row(n), &blob(n)));
        assert_eq!(columns.len(), 1300);
        for n in 0..1300 {
            assert_eq!(
                [0, 1, 2, 3, 4].map(|column| columns.get(n as usize, column)),
                row(n)[..5]
            );
            assert_eq!(columns.blob(n as usize), blob(n));
        }
    }
}
