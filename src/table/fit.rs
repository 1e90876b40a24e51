//! Chooses the columns that fit a screen, and their widths.

use super::{Kind, Rank, Table};
use crate::text;
use crate::units::Zone;

/// A text column may be squeezed to this before another column is dropped.
const NARROWEST_TEXT: usize = 18;
/// A text is measured only this far; one cell should not take a whole wide screen.
const WIDEST_TEXT: usize = 160;

/// What each column of a table would need.
#[derive(Clone, Default)]
pub struct Fit {
    pub widths: Vec<usize>,
    /// Columns that say nothing in any row.
    pub blank: Vec<bool>,
}

impl Fit {
    pub fn new(table: &Table, zone: &Zone) -> Self {
        let is_blank = |(index, rank)| match rank {
            Rank::Always => false,
            // A large table has dozens of these, which are not worth a scan each.
            Rank::OnRequest if table.len() > 20_000 => false,
            _ => table.is_blank(index),
        };
        Self {
            widths: table
                .columns
                .iter()
                .map(|column| text::width(&column.heading(zone)))
                .collect(),
            blank: table
                .columns
                .iter()
                .map(|column| column.rank)
                .enumerate()
                .map(is_blank)
                .collect(),
        }
    }

    /// Widens the given columns to hold the given rows.
    pub fn measure(
        &mut self,
        table: &Table,
        rows: impl Iterator<Item = u32>,
        columns: &[usize],
        zone: &Zone,
    ) {
        for row in rows {
            for &column in columns {
                let shown = table
                    .cell(row, column)
                    .show(table.columns[column].kind, zone);
                self.widths[column] =
                    self.widths[column].max(text::width(&text::fit(&shown, WIDEST_TEXT)));
            }
        }
    }

    /// The columns that say something and have at least the given rank.
    pub fn columns(&self, table: &Table, least: Rank) -> Vec<usize> {
        (0..table.columns.len())
            .filter(|column| table.columns[*column].rank <= least && !self.blank[*column])
            .collect()
    }

    /// Columns and their widths for `room` terminal columns with `gap` between them. `pinned` is always among them.
    pub fn within(
        &self,
        table: &Table,
        room: usize,
        gap: usize,
        pinned: Option<usize>,
    ) -> Vec<(usize, usize)> {
        let rank = |column: usize| {
            if Some(column) == pinned {
                Rank::Always
            } else {
                table.columns[column].rank
            }
        };
        let is_elastic =
            |column: usize| matches!(table.columns[column].kind, Kind::Text | Kind::Ids);
        // The text that a row is known by keeps a third of the room.
        let least = |column: usize| match (is_elastic(column), table.columns[column].rank) {
            (true, Rank::Always) => self.widths[column].min(NARROWEST_TEXT.max(room / 3)),
            (true, _) => self.widths[column].min(NARROWEST_TEXT.max(room / 8)),
            (false, _) => self.widths[column],
        };
        let mut candidates = self.columns(table, Rank::Low);
        candidates.extend(pinned.filter(|pinned| !candidates.contains(pinned)));
        candidates.sort_by_key(|column| (rank(*column), *column));
        let (mut chosen, mut left) = (Vec::new(), (room + gap) as isize);
        for column in candidates {
            let needed = (least(column) + gap) as isize;
            if needed <= left || rank(column) == Rank::Always {
                chosen.push((column, least(column)));
                left -= needed;
            }
        }
        // Spare room goes to the narrowest text that is still cut; a shortfall comes from the widest.
        while left != 0 {
            let elastic = chosen.iter_mut().filter(|(column, _)| is_elastic(*column));
            let next = match left > 0 {
                true => elastic
                    .filter(|(column, width)| *width < self.widths[*column])
                    .min_by_key(|(_, width)| *width),
                false => elastic
                    .filter(|(_, width)| *width > 4)
                    .max_by_key(|(_, width)| *width),
            };
            let Some((_, width)) = next else { break };
            *width = width.saturating_add_signed(left.signum());
            left -= left.signum();
        }
        chosen.sort_unstable();
        chosen
    }
}
