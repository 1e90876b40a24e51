//! One step on the way that the user has come: a page, and where they are in each of its panes.

use std::ops::Range;
use std::sync::Arc;

use ratatui::layout::Rect;

use super::message::Claim;
use super::page::{Content, Page, Query, Rows};
use crate::table::{Fit, Link, Sort};

/// A pane's content, with a query applied.
#[derive(Clone)]
pub struct Shown {
    pub content: Content,
    pub query: Query,
    pub rows: Arc<[u32]>,
    pub sort: Option<Sort>,
    pub fit: Fit,
    /// The largest value of the column that has a bar.
    pub longest_bar: i64,
    /// Why the filter was not applied.
    pub filter_error: Option<String>,
}

impl Shown {
    pub fn table(&self) -> Option<&Rows> {
        match &self.content {
            Content::Table(rows) => Some(rows),
            _ => None,
        }
    }
}

#[derive(Default)]
pub struct PaneState {
    pub title: &'static str,
    pub query: Query,
    pub shown: Option<Shown>,
    pub cursor: usize,
    /// The user has picked the row, so the cursor stays on it when rows come and go.
    pub is_placed: bool,
    pub top: usize,
    pub left: usize,
    pub toggled_wrap: bool,
    /// The part of the lanes' period that is shown, if not all.
    pub zoom: Option<(i64, i64)>,
    /// What was last drawn: the pane, and the part of it that scrolls.
    pub area: Rect,
    pub body: Rect,
    /// A text's rows on the screen, as lines and ranges of them, and the width that they were made for.
    pub text_rows: (Vec<(usize, Range<usize>)>, Option<usize>),
    /// The screen columns of each table column.
    pub column_edges: Vec<(Range<u16>, usize)>,
}

impl PaneState {
    pub fn rows(&self) -> &[u32] {
        self.shown.as_ref().map_or(&[], |shown| &shown.rows)
    }

    pub fn table(&self) -> Option<&Rows> {
        self.shown.as_ref()?.table()
    }

    pub fn selected(&self) -> Option<(&Rows, u32)> {
        Some((self.table()?, *self.rows().get(self.cursor)?))
    }

    pub fn is_text(&self) -> bool {
        self.shown
            .as_ref()
            .is_some_and(|shown| matches!(shown.content, Content::Text(_)))
    }

    /// Takes new content, keeping the selected row selected and at its height on the screen.
    pub fn show(&mut self, shown: Shown) {
        let requeried = self.shown.as_ref().is_some_and(|old| {
            old.query.sort != shown.query.sort || old.query.filter != shown.query.filter
        });
        let kept = self
            .selected()
            .filter(|_| self.is_placed)
            .and_then(|(old, row)| {
                let (new, identity) = (&shown.table()?.table, old.table.identity(row));
                let mut candidates = [row]
                    .into_iter()
                    .chain(0..new.len() as u32)
                    .filter(|row| (*row as usize) < new.len());
                let same = candidates.find(|row| new.identity(*row) == identity)?;
                shown.rows.iter().position(|row| *row == same)
            });
        if let Some(rows) = shown.table() {
            let jumped = self
                .shown
                .as_ref()
                .is_none_or(|old| old.query.anchor != shown.query.anchor);
            let anchored = rows
                .window
                .zip(shown.query.anchor)
                .filter(|_| jumped)
                .map(|((before, _), anchor)| anchor.saturating_sub(before) as usize);
            let cursor = kept
                .or(anchored)
                .unwrap_or(if requeried { 0 } else { self.cursor })
                .min(shown.rows.len().saturating_sub(1));
            (self.top, self.cursor) = (
                cursor.saturating_sub(self.cursor.saturating_sub(self.top)),
                cursor,
            );
        }
        (self.shown, self.text_rows.1) = (Some(shown), None);
    }

    /// Moves the cursor, or scrolls a text. Says whether it could.
    pub fn step(&mut self, by: isize) -> bool {
        if self.is_text() {
            let last = self
                .text_rows
                .0
                .len()
                .saturating_sub(self.body.height.into());
            let top = self.top.saturating_add_signed(by).min(last);
            return std::mem::replace(&mut self.top, top) != top;
        }
        let (before, total) = self
            .table()
            .and_then(|rows| rows.window)
            .unwrap_or((0, self.rows().len() as u64));
        let wanted = (before + self.cursor as u64)
            .saturating_add_signed(by as i64)
            .min(total.saturating_sub(1));
        let (held, moved) = (
            before..before + self.rows().len() as u64,
            wanted != before + self.cursor as u64,
        );
        self.is_placed = held.contains(&wanted);
        if self.is_placed {
            self.cursor = (wanted - before) as usize;
        }
        let margin = (held.end - held.start) / 8;
        if (wanted < held.start + margin && held.start > 0)
            || (wanted + margin >= held.end && held.end < total)
        {
            self.query.anchor = Some(wanted);
        }
        moved
    }
}

pub struct Frame {
    pub link: Link,
    pub page: Option<Arc<Page>>,
    pub panes: Vec<PaneState>,
    pub focus: usize,
    /// The focus was moved on, from the first to the second, because the first had no rows.
    moved_focus: Option<(usize, usize)>,
    /// Only the focused pane is drawn.
    pub maximised: bool,
    /// The scene has changed since the page was asked for.
    pub is_stale: bool,
    pub building: Option<Claim>,
    /// The filters that the panes are being built for, and whether the page itself is.
    pub building_for: Vec<String>,
    pub is_rebuilding: bool,
    pub error: Option<String>,
}

impl Frame {
    pub fn new(link: Link) -> Self {
        Self {
            link,
            page: None,
            panes: Vec::new(),
            focus: 0,
            moved_focus: None,
            maximised: false,
            is_stale: true,
            building: None,
            building_for: Vec::new(),
            is_rebuilding: false,
            error: None,
        }
    }

    pub fn pane(&mut self) -> Option<&mut PaneState> {
        self.panes.get_mut(self.focus)
    }

    /// Takes a new page. Panes that the old one had keep their state, and their content until the new arrives.
    pub fn set_page(&mut self, page: Arc<Page>) {
        let touched = self
            .panes
            .get(self.focus)
            .filter(|pane| pane.is_placed || pane.query != Query::default() || pane.top > 0);
        let was_default = self.page.as_ref().is_none_or(|old| {
            old.panes.iter().position(|pane| pane.focused).unwrap_or(0) == self.focus
        });
        let focused = self
            .panes
            .get(self.focus)
            .filter(|_| touched.is_some() || !was_default)
            .map(|pane| pane.title);
        let mut old = std::mem::take(&mut self.panes);
        for pane in &page.panes {
            let kept = old
                .iter()
                .position(|old| old.title == pane.title)
                .map(|place| old.swap_remove(place));
            self.panes.push(kept.unwrap_or_else(|| {
                let filter = if let Link::Filtered(_, filter) = &self.link {
                    filter.clone()
                } else {
                    String::new()
                };
                PaneState {
                    title: pane.title,
                    query: Query {
                        filter,
                        ..Query::default()
                    },
                    ..PaneState::default()
                }
            }));
        }
        let same = page
            .panes
            .iter()
            .position(|pane| Some(pane.title) == focused);
        self.focus = same
            .or(page.panes.iter().position(|pane| pane.focused))
            .unwrap_or(0);
        (self.page, self.error) = (Some(page), None);
    }

    /// Takes a pane's content. The focus moves on from a first pane that turns out to have no rows, and back
    /// if it gets some before the user has done anything.
    pub fn show(&mut self, title: &str, shown: Shown) {
        let Some(place) = self.panes.iter().position(|pane| pane.title == title) else {
            return;
        };
        let is_first_sight = self.panes[place].shown.is_none();
        self.panes[place].show(shown);
        let has_rows = |pane: &PaneState| pane.table().map(|rows| !rows.table.is_empty());
        if is_first_sight
            && has_rows(&self.panes[self.focus]) == Some(false)
            && has_rows(&self.panes[place]) == Some(true)
        {
            (self.moved_focus, self.focus) = (Some((self.focus, place)), place);
        } else if self.moved_focus == Some((place, self.focus))
            && has_rows(&self.panes[place]) == Some(true)
            && !self.panes[self.focus].is_placed
        {
            (self.moved_focus, self.focus) = (None, place);
        }
    }

    pub fn needs_building(&self) -> bool {
        let unanswered = |pane: &PaneState| {
            pane.shown
                .as_ref()
                .is_none_or(|shown| shown.query != pane.query)
        };
        self.building.is_none()
            && (self.is_stale || (self.error.is_none() && self.panes.iter().any(unanswered)))
    }
}
