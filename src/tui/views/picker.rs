//! Picks a source: from those opened lately, from the file system, or as typed.

use std::ffi::OsString;
use std::path::Path;

use anyhow::Result;

use super::heading::{Facts, heading};
use crate::demo;
use crate::layout::names;
use crate::source::{Kind, Meta, Node};
use crate::table::{Builder, Column, Rank, Table, Target};
use crate::text::natural_order;
use crate::tui::page::{Page, Pane, Scene};
use crate::tui::{hints, recent, typed_path};
use crate::units::Unit;

struct Row {
    name: String,
    /// Set for an entry of the folder.
    meta: Option<Meta>,
    target: Target,
}

impl Row {
    fn new(name: impl Into<String>, target: Target) -> Self {
        Self {
            name: name.into(),
            meta: None,
            target,
        }
    }

    fn opening(name: impl Into<String>, source: impl Into<OsString>) -> Self {
        Self::new(name, Target::Source(source.into()))
    }

    fn is_folder(&self) -> bool {
        self.meta
            .as_ref()
            .is_some_and(|meta| meta.kind == Kind::Directory)
    }

    fn size(&self) -> Option<u64> {
        let meta = self.meta.as_ref()?;
        (!self.is_folder()).then_some(meta.size)
    }

    fn modified(&self) -> Option<i64> {
        self.meta.as_ref()?.modified
    }
}

pub fn page(scene: &Scene, folder: &Path) -> Page {
    let facts = Facts::default()
        .strong(folder.display().to_string())
        .faint(Some(hints::filter_or_type_a_path()));
    let folder = folder.to_owned();
    let files = Pane::new("Files", move |query, _| {
        Ok(table(file_rows(&folder, query.filter.trim())).into())
    });
    Page {
        heading: heading([facts]),
        panes: vec![
            Pane::ready("Recent", table(recent_rows(scene))),
            files.answering_query().focused(),
        ],
        related: Vec::new(),
    }
}

fn recent_rows(scene: &Scene) -> Vec<Row> {
    let mut rows = Vec::new();
    if let Some(cache) = &scene.cache {
        for source in recent::sources(cache) {
            rows.push(Row::opening(&source, &source));
        }
    }
    rows.push(Row::opening("The built-in demo logs", demo::SOURCE));
    rows
}

/// What is typed filters the folder's entries. If it looks like a URL or a path, it can be opened.
fn file_rows(folder: &Path, typed: &str) -> Vec<Row> {
    const AS_TYPED: &str = "Open what is typed";
    let mut rows = Vec::new();
    if typed.is_empty() {
        rows.push(Row::opening(
            "./ (open every log in this directory)",
            folder,
        ));
        if let Some(parent) = folder.parent() {
            rows.push(Row::new("../", Target::Folder(parent.into())));
        }
    } else if typed.contains(':') {
        rows.push(Row::opening(AS_TYPED, typed));
    } else if typed.contains('/') {
        let path = folder.join(typed_path::expand(typed));
        rows.push(Row::opening(AS_TYPED, path));
    }
    match entries(folder, &typed.to_lowercase()) {
        Ok(entries) => rows.extend(entries),
        Err(error) => rows.push(Row::new(
            format!("{error:#}"),
            Target::Folder(folder.into()),
        )),
    }
    rows
}

/// The entries whose names contain `wanted`, which is in lower case. Folders come first.
fn entries(folder: &Path, wanted: &str) -> Result<Vec<Row>> {
    let mut rows = Vec::new();
    Node::local(folder)?.list(|name: OsString, meta| {
        let shown = name.to_string_lossy();
        let is_wanted = !names::is_hidden(&shown) && shown.to_lowercase().contains(wanted);
        if is_wanted && let Ok(meta) = meta {
            rows.push(entry(&folder.join(&name), &shown, meta));
        }
        true
    })?;
    rows.sort_by(|a, b| {
        let folders_first = b.is_folder().cmp(&a.is_folder());
        folders_first.then_with(|| natural_order(&a.name, &b.name))
    });
    Ok(rows)
}

fn entry(path: &Path, name: &str, meta: Meta) -> Row {
    let is_folder = meta.kind == Kind::Directory;
    // The folder of a rolling log is opened as that log.
    let target = if is_folder && !name.starts_with(names::ROLLING_DIRECTORY) {
        Target::Folder(path.into())
    } else {
        Target::Source(path.into())
    };
    let slash = if is_folder { "/" } else { "" };
    Row {
        name: format!("{name}{slash}"),
        meta: Some(meta),
        target,
    }
}

fn table(rows: Vec<Row>) -> Table {
    let name = Column::text("name", Rank::Always);
    let size = Column::number("size", Unit::Bytes, Rank::High);
    let modified = Column::number("modified", Unit::Time, Rank::High);
    let mut table = Builder::new((), rows);
    table.add(name, |_, row| row.name.as_str().into());
    table.add(size, |_, row| row.size().into());
    table.add(modified, |_, row| row.modified().into());
    table.leading_to(|_, row| Some(row.target.clone()))
}
