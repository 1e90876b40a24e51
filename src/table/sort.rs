//! Orders rows by a column.

use std::cmp::Ordering;

use anyhow::Result;
use rustc_hash::FxHashMap;

use super::{Cell, Table};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Sort {
    pub column: usize,
    pub descending: bool,
}

impl Sort {
    /// Reads `duration`, `-duration` or `duration:desc`.
    pub fn parse(table: &Table, text: &str) -> Result<Self> {
        let (name, descending) = match (text.strip_prefix('-'), text.strip_suffix(":desc")) {
            (Some(name), _) | (_, Some(name)) => (name, true),
            _ => (text.strip_suffix(":asc").unwrap_or(text), false),
        };
        Ok(Self {
            column: table.column(name)?,
            descending,
        })
    }

    /// Equal rows keep their order, and empty cells come last either way.
    pub fn apply(self, table: &Table, rows: Vec<u32>) -> Vec<u32> {
        let (mut keyed, mut empty) = (Vec::with_capacity(rows.len()), Vec::new());
        // Texts are numbered as they are met, and then renumbered in their order.
        let mut texts = FxHashMap::default();
        for (place, &row) in rows.iter().enumerate() {
            let mut number_of = |text| {
                let next = texts.len() as i64;
                *texts.entry(text).or_insert(next)
            };
            let key = match table.cell(row, self.column) {
                Cell::Number(number) | Cell::Amount(number, _) => number,
                Cell::Decimal(number) => number.abs().to_bits() as i64 * number.signum() as i64,
                Cell::Flag(flag) => flag.into(),
                Cell::Text(text) => number_of((None, text)),
                Cell::State(state) => number_of((Some(state.0 as u8), state.1.into())),
                Cell::Ids(ids) if !ids.is_empty() => ids[0],
                Cell::Ids(_) | Cell::Empty => {
                    empty.push(row);
                    continue;
                }
            };
            keyed.push((key, place as u32));
        }
        let mut texts: Vec<_> = texts.into_iter().collect();
        texts.sort_unstable_by(|(a, _), (b, _)| {
            a.0.cmp(&b.0).then_with(|| natural_order(&a.1, &b.1))
        });
        let mut ranks = vec![0; texts.len()];
        texts
            .iter()
            .enumerate()
            .for_each(|(rank, (_, number))| ranks[*number as usize] = rank as i64);
        for (key, _) in &mut keyed {
            let ascending = usize::try_from(*key)
                .ok()
                .and_then(|number| ranks.get(number))
                .map_or(*key, |rank| *rank);
            *key = if self.descending {
                !ascending
            } else {
                ascending
            };
        }
        keyed.sort_by_key(|(key, _)| *key);
        keyed
            .into_iter()
            .map(|(_, place)| rows[place as usize])
            .chain(empty)
            .collect()
    }
}

/// Ignores case, and compares runs of digits as numbers, so that executor 2 comes before executor 10.
pub fn natural_order(a: &str, b: &str) -> Ordering {
    fn parts(text: &str) -> impl Iterator<Item = (u8, usize, &[u8])> {
        text.as_bytes()
            .chunk_by(|a, b| a.is_ascii_digit() && b.is_ascii_digit())
            .map(|part| match part[0] {
                b'0'..=b'9' => {
                    let digits = &part[part.iter().take_while(|digit| **digit == b'0').count()..];
                    (b'0', digits.len(), digits)
                }
                other => (other.to_ascii_lowercase(), 0, &part[..0]),
            })
    }
    parts(a).cmp(parts(b)).then_with(|| a.cmp(b))
}
