//! Each table's columns, defined once for the terminal app, the command line and exports.

pub mod apps;
mod cell;
pub mod compaction;
pub mod environment;
pub mod events;
pub mod executors;
pub mod failures;
mod filter;
pub mod findings;
mod fit;
pub mod jobs;
mod link;
pub mod plan;
pub mod retention;
pub mod segments;
pub mod slots;
mod sort;
pub mod sql;
pub mod stage_detail;
pub mod stages;
pub mod storage;
pub mod streams;
pub mod summary;
pub mod task_detail;
pub mod tasks;
pub mod timeline;
mod tree;

use std::hash::BuildHasher;
use std::sync::Arc;

use anyhow::{Result, anyhow};
pub use cell::{Cell, Column, Kind, Rank, State, Tone};
pub use filter::Filter;
pub use fit::Fit;
pub use link::{Link, TaskScope};
pub use sort::{Sort, natural_order};

use crate::ingest::Snapshot;
use crate::model::Application;

/// Cells are worked out when they are asked for, so a table costs four bytes a task.
pub struct Table {
    pub columns: Vec<Column>,
    rows: Box<dyn Rows>,
}

trait Rows: Send + Sync {
    fn len(&self) -> usize;
    fn cell(&self, row: usize, column: usize) -> Cell<'_>;
    fn link(&self, row: usize) -> Option<Link>;
}

impl Table {
    pub fn len(&self) -> usize {
        self.rows.len()
    }

    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    pub fn all_rows(&self) -> Vec<u32> {
        (0..self.len() as u32).collect()
    }

    #[inline]
    pub fn cell(&self, row: u32, column: usize) -> Cell<'_> {
        self.rows.cell(row as usize, column)
    }

    /// Where the row leads.
    pub fn link(&self, row: u32) -> Option<Link> {
        self.rows.link(row as usize)
    }

    /// The same for a row from one snapshot to the next.
    pub fn identity(&self, row: u32) -> u64 {
        let first = match self.cell(row, 0) {
            Cell::Text(text) => rustc_hash::FxBuildHasher.hash_one(text),
            _ => 0,
        };
        match self.link(row) {
            Some(link) => link.identity(),
            None if first == 0 => row.into(),
            None => first,
        }
    }

    /// The column with this name, JSON key or title.
    pub fn column(&self, name: &str) -> Result<usize> {
        let name = name.to_lowercase().replace(['-', ' '], "_");
        let find = |is: &dyn Fn(&Column) -> bool| self.columns.iter().position(is);
        find(&|column| column.name == name || column.key() == name)
            .or_else(|| find(&|column| column.title().to_lowercase().replace(' ', "_") == name))
            .or_else(|| find(&|column| name == "id" && column.name.ends_with("_id")))
            .ok_or_else(|| {
                let names: Vec<_> = self.columns.iter().map(|column| column.name).collect();
                anyhow!(
                    "there is no column {name:?}; the columns are {}",
                    names.join(", ")
                )
            })
    }

    /// Whether the column says nothing in any row.
    pub fn is_blank(&self, column: usize) -> bool {
        (0..self.len() as u32).all(|row| self.cell(row, column).is_blank())
    }

    /// The rows that pass the filter, in the given order or else the table's own.
    pub fn select(&self, filter: &Filter, sorts: &[Sort]) -> Vec<u32> {
        sorts
            .iter()
            .rev()
            .fold(filter.apply(self), |rows, sort| sort.apply(self, rows))
    }
}

type Getter<C, R> = Box<dyn for<'a> Fn(&'a C, &'a R) -> Cell<'a> + Send + Sync>;
type Linker<C, R> = Box<dyn Fn(&C, &R) -> Option<Link> + Send + Sync>;

/// Builds a table from rows of type `R` and a context `C` that they refer to.
pub struct Builder<C, R> {
    columns: Vec<Column>,
    context: C,
    rows: Vec<R>,
    getters: Vec<Getter<C, R>>,
    link: Linker<C, R>,
}

impl<C: Send + Sync + 'static, R: Send + Sync + 'static> Builder<C, R> {
    pub fn new(context: C, rows: Vec<R>) -> Self {
        Self {
            columns: Vec::new(),
            context,
            rows,
            getters: Vec::new(),
            link: Box::new(|_, _| None),
        }
    }

    pub fn add(
        &mut self,
        column: Column,
        get: impl for<'a> Fn(&'a C, &'a R) -> Cell<'a> + Send + Sync + 'static,
    ) {
        self.columns.push(column);
        self.getters.push(Box::new(get));
    }

    pub fn linked(
        mut self,
        link: impl Fn(&C, &R) -> Option<Link> + Send + Sync + 'static,
    ) -> Table {
        self.link = Box::new(link);
        self.build()
    }

    pub fn build(mut self) -> Table {
        Table {
            columns: std::mem::take(&mut self.columns),
            rows: Box::new(self),
        }
    }
}

impl<C: Send + Sync, R: Send + Sync> Rows for Builder<C, R> {
    fn len(&self) -> usize {
        self.rows.len()
    }

    fn cell(&self, row: usize, column: usize) -> Cell<'_> {
        self.getters[column](&self.context, &self.rows[row])
    }

    fn link(&self, row: usize) -> Option<Link> {
        (self.link)(&self.context, &self.rows[row])
    }
}

/// A snapshot as a table's context, where it stands for its application.
pub struct Of(pub Arc<Snapshot>);

impl std::ops::Deref for Of {
    type Target = Application;

    fn deref(&self) -> &Application {
        &self.0.app
    }
}

impl Of {
    pub fn rows<R: Send + Sync + 'static>(
        snapshot: &Arc<Snapshot>,
        rows: Vec<R>,
    ) -> Builder<Of, R> {
        Builder::new(Of(snapshot.clone()), rows)
    }

    pub fn some_text(&self, symbol: Option<crate::model::Sym>) -> Cell<'_> {
        symbol.map(|symbol| self.text(symbol)).into()
    }
}
