//! Picks a source: from those opened lately, from the file system, or as typed.

use std::ffi::{OsStr, OsString};
use std::path::{Path, PathBuf};

use anyhow::Result;

use super::heading::{Facts, heading};
use crate::cache::{Cache, Kind};
use crate::layout::names;
use crate::source::{self, Meta, Node};
use crate::table::{Builder, Column, Link, Rank, natural_order};
use crate::tui::page::{Page, Pane, Scene};
use crate::tui::theme;
use crate::units::Unit;

const MOST_RECENT: usize = 12;

fn recent(cache: &Cache) -> Vec<String> {
    cache
        .load(Kind::Recent, b"")
        .map(|(sources, _)| sources)
        .unwrap_or_default()
}

pub fn remember(cache: &Cache, source: &OsStr) {
    let local = Path::new(source)
        .canonicalize()
        .ok()
        .filter(|path| path.is_file() || path.is_dir());
    let remote = || source::is_remote(source).then(|| source::shareable(source));
    if let Some(source) = local
        .and_then(|path| path.into_os_string().into_string().ok())
        .or_else(remote)
    {
        let others = recent(cache).into_iter().filter(|other| *other != source);
        cache.store(
            Kind::Recent,
            b"",
            &[source.clone()]
                .into_iter()
                .chain(others)
                .take(MOST_RECENT)
                .collect::<Vec<_>>(),
        );
    }
}

/// A typed path, with `~/` as in a shell.
pub fn expand(typed: &str) -> PathBuf {
    typed
        .strip_prefix("~/")
        .and_then(|rest| Some(dirs::home_dir()?.join(rest)))
        .unwrap_or(typed.into())
}

struct Row {
    name: String,
    meta: Option<Meta>,
    link: Link,
}

fn row(name: impl Into<String>, link: Link) -> Row {
    Row {
        name: name.into(),
        meta: None,
        link,
    }
}

fn entries(folder: &Path, wanted: &str) -> Result<Vec<Row>> {
    let mut rows = Vec::new();
    Node::local(folder)?.list(|name: OsString, meta| {
        let (shown, path) = (name.to_string_lossy().into_owned(), folder.join(&name));
        if let (Ok(meta), true) = (
            meta,
            !names::is_hidden(&shown) && shown.to_lowercase().contains(wanted),
        ) {
            let is_folder = meta.kind == crate::source::Kind::Directory;
            let enters = is_folder && !shown.starts_with(names::ROLLING_DIRECTORY);
            let link = if enters {
                Link::Folder(path)
            } else {
                Link::Source(path.into())
            };
            rows.push(Row {
                name: shown + if is_folder { "/" } else { "" },
                meta: Some(meta),
                link,
            });
        }
        true
    })?;
    rows.sort_by(|a, b| {
        b.name
            .ends_with('/')
            .cmp(&a.name.ends_with('/'))
            .then_with(|| natural_order(&a.name, &b.name))
    });
    Ok(rows)
}

fn table(rows: Vec<Row>) -> crate::table::Table {
    let mut table = Builder::new((), rows);
    table.add(Column::text("name", Rank::Always), |_, row| {
        row.name.as_str().into()
    });
    table.add(Column::number("size", Unit::Bytes, Rank::High), |_, row| {
        row.meta
            .as_ref()
            .filter(|_| !row.name.ends_with('/'))
            .map(|meta| meta.size)
            .into()
    });
    table.add(
        Column::number("modified", Unit::Time, Rank::High),
        |_, row| row.meta.as_ref().and_then(|meta| meta.modified).into(),
    );
    table.linked(|_, row| Some(row.link.clone()))
}

pub fn page(scene: &Scene, folder: &Path) -> Result<Page> {
    let facts = Facts::default()
        .styled(folder.display().to_string(), theme::STRONG)
        .faint(Some("/ filters, or takes a path or URL"));
    let mut sources = scene.cache.as_ref().map(recent).unwrap_or_default();
    let mut recents: Vec<_> = sources
        .drain(..)
        .map(|source| row(&source, Link::Source(source.clone().into())))
        .collect();
    recents.push(row(
        "The built-in demo logs",
        Link::Source(crate::demo::SOURCE.into()),
    ));
    let folder = folder.to_owned();
    let files = Pane::new("Files", move |query, _| {
        let typed = query.filter.trim();
        let mut rows = match (typed, folder.parent()) {
            ("", parent) => {
                let here = row(
                    "./ (open every log in this directory)",
                    Link::Source(folder.clone().into()),
                );
                [here]
                    .into_iter()
                    .chain(parent.map(|parent| row("../", Link::Folder(parent.into()))))
                    .collect()
            }
            _ if typed.contains(':') => vec![row("Open what is typed", Link::Source(typed.into()))],
            _ if typed.contains('/') => {
                vec![row(
                    "Open what is typed",
                    Link::Source(folder.join(expand(typed)).into()),
                )]
            }
            _ => Vec::new(),
        };
        match entries(&folder, &typed.to_lowercase()) {
            Ok(entries) => rows.extend(entries),
            Err(error) => rows.push(row(format!("{error:#}"), Link::Folder(folder.clone()))),
        }
        Ok(table(rows).into())
    });
    let panes = vec![
        Pane::ready("Recent", table(recents)),
        files.answering_query().focused(),
    ];
    Ok(Page {
        heading: heading([facts]),
        panes,
        related: Vec::new(),
    })
}
