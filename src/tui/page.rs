//! What a view makes of a link: a heading and some panes, each built only when a worker gets to it.

use std::collections::BTreeSet;
use std::sync::Arc;

use anyhow::{Context, Result};
use ratatui::buffer::Buffer;
use ratatui::layout::Rect;
use ratatui::style::Style;
use ratatui::text::Line;

use super::message::Ticket;
use super::policy::Policy;
use super::theme;
use crate::cache::Cache;
use crate::catalog::Listing;
use crate::ingest::Snapshot;
use crate::source::Node;
use crate::table::{Link, Table};
use crate::text;
use crate::units::Zone;

/// Everything that views draw on.
#[derive(Clone)]
pub struct Scene {
    /// The source, where it holds several logs.
    pub directory: Option<Node>,
    pub listings: Vec<Option<Arc<Listing>>>,
    pub directory_problems: Vec<String>,
    /// The places of the listings that are marked for comparing.
    pub marked: Vec<usize>,
    pub snapshot: Option<Arc<Snapshot>>,
    pub zone: Zone,
    pub now: i64,
    pub cache: Option<Cache>,
    pub reveal: bool,
    pub policy: Policy,
    /// Of the work that is building a page from this scene.
    pub ticket: Ticket,
}

impl Scene {
    pub fn snapshot(&self) -> Result<&Arc<Snapshot>> {
        self.snapshot.as_ref().context("no log is open")
    }

    pub fn listed(&self) -> impl Iterator<Item = (usize, &Arc<Listing>)> {
        self.listings
            .iter()
            .enumerate()
            .filter_map(|(place, listing)| Some((place, listing.as_ref()?)))
    }
}

#[derive(Default)]
pub struct Page {
    /// Stands above the panes. Each line wraps.
    pub heading: Vec<Line<'static>>,
    pub panes: Vec<Pane>,
    /// Where the keys for "its job", "its stage" and so on lead.
    pub related: Vec<Link>,
}

impl Page {
    pub fn of(pane: Pane) -> Self {
        Self {
            panes: vec![pane],
            ..Self::default()
        }
    }
}

/// What the user has asked of a pane.
#[derive(Clone, Default, PartialEq)]
pub struct Query {
    pub filter: String,
    /// A column's name, and whether the largest come first. `None` leaves the pane's own order.
    pub sort: Option<(&'static str, bool)>,
    /// The identities of tree rows whose children are hidden.
    pub folded: BTreeSet<u64>,
    /// For a table too large to hold: the row to build a window around.
    pub anchor: Option<u64>,
}

type Source = Box<dyn Fn(&Query, &Ticket) -> Result<Content> + Send + Sync>;

pub struct Pane {
    pub title: &'static str,
    pub source: Source,
    /// The source itself answers the filter, folds and anchor, and so is asked again when they change.
    pub answers_query: bool,
    pub sort: Option<(&'static str, bool)>,
    /// Said where it has no rows: why, and what would fill it.
    pub empty: String,
    /// Shares a row with the pane before it, in a wide window.
    pub beside: bool,
    pub focused: bool,
}

impl Pane {
    pub fn new(
        title: &'static str,
        source: impl Fn(&Query, &Ticket) -> Result<Content> + Send + Sync + 'static,
    ) -> Self {
        let empty = "Nothing to show.".into();
        Self {
            title,
            source: Box::new(source),
            answers_query: false,
            sort: None,
            empty,
            beside: false,
            focused: false,
        }
    }

    /// A pane whose content comes from a snapshot and cannot fail.
    pub fn of<C: Into<Content>>(
        title: &'static str,
        snapshot: &Arc<Snapshot>,
        content: impl Fn(&Arc<Snapshot>) -> C + Send + Sync + 'static,
    ) -> Self {
        let snapshot = snapshot.clone();
        Self::new(title, move |_, _| Ok(content(&snapshot).into()))
    }

    /// A pane whose content is already there.
    pub fn ready(title: &'static str, content: impl Into<Content>) -> Self {
        let content = content.into();
        Self::new(title, move |_, _| Ok(content.clone()))
    }

    pub fn or_else(self, empty: impl Into<String>) -> Self {
        Self {
            empty: empty.into(),
            ..self
        }
    }

    pub fn largest_first(self, column: &'static str) -> Self {
        Self {
            sort: Some((column, true)),
            ..self
        }
    }

    pub fn beside(self) -> Self {
        Self {
            beside: true,
            ..self
        }
    }

    pub fn focused(self) -> Self {
        Self {
            focused: true,
            ..self
        }
    }

    pub fn answering_query(self) -> Self {
        Self {
            answers_query: true,
            ..self
        }
    }
}

#[derive(Clone)]
pub enum Content {
    Table(Rows),
    Text(Arc<Document>),
    Chart(Arc<dyn Chart>),
}

#[derive(Clone)]
pub struct Rows {
    pub table: Arc<Table>,
    /// Draws a stretch of time beside each row.
    pub lanes: Option<Arc<dyn Lanes>>,
    /// For a window on a larger table: the rows before it, and all rows.
    pub window: Option<(u64, u64)>,
    /// Its rows can be folded.
    pub is_tree: bool,
    /// Stands after the pane's title and its count of rows.
    pub note: String,
    /// For each row, a text that is shown under the table while the row is selected.
    pub details: Vec<Arc<Document>>,
}

impl From<Table> for Rows {
    fn from(table: Table) -> Self {
        Self {
            table: Arc::new(table),
            lanes: None,
            window: None,
            is_tree: false,
            note: String::new(),
            details: Vec::new(),
        }
    }
}

impl From<Table> for Content {
    fn from(table: Table) -> Self {
        Self::Table(table.into())
    }
}

impl From<Document> for Content {
    fn from(document: Document) -> Self {
        Self::Text(Arc::new(document))
    }
}

pub trait Chart: Send + Sync {
    /// The least and the best height.
    fn heights(&self) -> (u16, u16);
    fn draw(&self, area: Rect, buffer: &mut Buffer);
    /// Stands after the pane's title.
    fn note(&self) -> String;
}

pub trait Lanes: Send + Sync {
    fn period(&self) -> (i64, i64);
    /// One symbol for each of `width` equal parts of `period`.
    fn paint(&self, row: u32, period: (i64, i64), width: usize) -> Vec<(char, Style)>;
    fn legend(&self) -> Line<'static>;
}

/// Lines that are safe to draw.
#[derive(Default)]
pub struct Document {
    pub lines: Vec<(String, Style)>,
    /// Trees and plans lose their shape when wrapped.
    pub keeps_shape: bool,
}

impl Document {
    pub fn styled(text: &str, style: impl Fn(&str) -> Style) -> Self {
        Self {
            lines: text::block(text)
                .lines()
                .map(|line| (line.to_owned(), style(line)))
                .collect(),
            keeps_shape: false,
        }
    }

    pub fn plain(text: &str) -> Self {
        Self::styled(text, |_| theme::PLAIN)
    }

    pub fn add(&mut self, text: &str, style: Style) {
        self.lines.append(&mut Self::styled(text, |_| style).lines);
        self.lines.extend(text.is_empty().then(Default::default));
    }

    pub fn text(&self) -> String {
        self.lines
            .iter()
            .flat_map(|(line, _)| [line, "\n"])
            .collect()
    }
}
