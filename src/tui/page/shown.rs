//! A pane's content with a query applied, which is all that drawing it needs.

use std::sync::Arc;

use super::content::{Content, Rows};
use super::document::Document;
use super::query::Query;
use crate::table::{Fit, RowIndex, Sort};

#[derive(Clone)]
pub struct Shown {
    pub content: Content,
    /// The query that this answers. The user may have changed the pane's own since.
    pub query: Query,
    /// The rows of the table that pass the filter, in order.
    pub rows: Arc<[RowIndex]>,
    pub sort: Option<Sort>,
    /// The widths that the table's columns need.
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

    pub fn document(&self) -> Option<&Arc<Document>> {
        match &self.content {
            Content::Text(document) => Some(document),
            _ => None,
        }
    }
}
