//! Chooses the column that a table is sorted by. A worker does the sorting.

use super::movement::Direction;
use crate::table::{Kind, Sort};
use crate::tui::page::SortOrder;
use crate::tui::state::PaneState;
use crate::units::Unit;

/// The sort that the pane has been asked for, which it may not show yet. A table that is in its
/// own order counts as sorted by its first column.
fn current(pane: &PaneState) -> Sort {
    let asked = || pane.query.sort?.in_table(&pane.table()?.table);
    let shown = || pane.shown.as_ref()?.sort;
    asked().or_else(shown).unwrap_or(Sort {
        column: 0,
        descending: false,
    })
}

/// Sorts by the nearest column to one side that is not blank.
pub fn by_neighbour(pane: &mut PaneState, direction: Direction) {
    let Some(shown) = &pane.shown else {
        return;
    };
    let is_blank = &shown.fit.blank;
    let current = current(pane).column;
    let mut columns = direction.round_from(current, is_blank.len());
    let neighbour = columns.find(|column| !is_blank[*column]);
    by_column(pane, neighbour.unwrap_or(current));
}

pub fn reverse(pane: &mut PaneState) {
    by_column(pane, current(pane).column);
}

/// Sorts by the column, or reverses the sort if it is by that column already.
pub fn by_column(pane: &mut PaneState, index: usize) {
    let Some(rows) = pane.table() else {
        return;
    };
    // To sort a window would be to sort only the rows that happen to be in it.
    if rows.window.is_some() {
        return;
    }
    let Some(column) = rows.table.columns.get(index) else {
        return;
    };
    let current = current(pane);
    let descending = if current.column == index {
        !current.descending
    } else {
        starts_descending(column.kind)
    };
    pane.query.sort = Some(SortOrder {
        column: column.name,
        descending,
    });
}

/// Amounts start with the largest; names and ids with the first.
fn starts_descending(kind: Kind) -> bool {
    !matches!(
        kind,
        Kind::Number(Unit::Id) | Kind::Text | Kind::State | Kind::Ids
    )
}
