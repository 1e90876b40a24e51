//! `emberlog cache`.

use anyhow::{Context as _, Result};

use super::Context;
use super::output::{Output, with_stdout};
use crate::cache::{Cache, Entry, Kind};
use crate::table::{Builder, Column, Rank::Always};
use crate::units::{self, Unit};

#[derive(clap::Subcommand)]
pub enum Action {
    /// Show where the cache is, and what it holds
    Info(Output),
    /// Remove everything that emberlog wrote there, and nothing else
    Clear,
}

fn size<'a>(entries: impl IntoIterator<Item = &'a Entry>) -> u64 {
    entries.into_iter().map(|entry| entry.size).sum()
}

pub fn run(context: &Context, action: Action) -> Result<()> {
    let cache =
        Cache::from_environment()?.context("there is no home directory; set EMBERLOG_CACHE_DIR")?;
    let directory = cache.directory.display().to_string();
    let Action::Info(output) = action else {
        let removed = cache
            .clear()
            .with_context(|| format!("cannot clear {directory}"))?;
        let (files, bytes) = (
            units::plural(removed.len(), "file"),
            units::bytes(size(&removed) as i64),
        );
        return with_stdout(|out| {
            Ok(writeln!(
                out,
                "removed {files} ({bytes}) from {}",
                crate::text::line(&directory)
            )?)
        });
    };
    let entries = cache
        .entries()
        .with_context(|| format!("cannot read {directory}"))?;
    let mut table = Builder::new(cache, vec![entries]);
    table.add(Column::text("directory", Always), move |_, _| {
        directory.clone().into()
    });
    table.add(
        Column::number("entries", Unit::Count, Always),
        |_, entries| entries.len().into(),
    );
    table.add(Column::number("size", Unit::Bytes, Always), |_, entries| {
        size(entries).into()
    });
    table.add(
        Column::number("capacity", Unit::Bytes, Always),
        |cache, _| cache.capacity.into(),
    );
    for kind in [Kind::Index, Kind::Listing, Kind::Fetched] {
        let column = Column::number(kind.name(), Unit::Bytes, Always);
        table.add(column, move |_, entries| {
            size(entries.iter().filter(|entry| entry.kind == kind)).into()
        });
    }
    output.print_record(context, &table.build())
}
