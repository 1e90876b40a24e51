//! `emberlog cache`.

use anyhow::{Context as _, Result};

use super::Context;
use super::output::{Output, with_stdout};
use crate::cache::{Cache, Entry, Kind};
use crate::table::{Builder, Column, Rank, Table};
use crate::text;
use crate::units::{self, Unit};

#[derive(clap::Subcommand)]
pub enum Action {
    /// Show where the cache is, and what it holds
    Info(Output),
    /// Remove everything that emberlog wrote there, and nothing else
    Clear,
}

pub fn run(context: &Context, action: Action) -> Result<()> {
    let cache = Cache::from_environment()?;
    let cache = cache.context("there is no home directory; set EMBERLOG_CACHE_DIR")?;
    match action {
        Action::Info(output) => output.print_record(context, &info(cache)?),
        Action::Clear => clear(&cache),
    }
}

fn info(cache: Cache) -> Result<Table> {
    let entries = cache
        .entries()
        .with_context(|| format!("cannot read {}", cache.directory.display()))?;
    let bytes = |name| Column::number(name, Unit::Bytes, Rank::Always);

    let mut table = Builder::new(cache, vec![entries]);
    table.add(Column::text("directory", Rank::Always), |cache, _| {
        cache.directory.display().to_string().into()
    });
    let count = Column::number("entries", Unit::Count, Rank::Always);
    table.add(count, |_, entries| entries.len().into());
    table.add(bytes("size"), |_, entries| total_size(entries).into());
    table.add(bytes("capacity"), |cache, _| cache.capacity.into());
    for kind in [Kind::Index, Kind::Listing, Kind::Fetched] {
        table.add(bytes(kind.name()), move |_, entries| {
            total_size(entries.iter().filter(|entry| entry.kind == kind)).into()
        });
    }
    Ok(table.build())
}

fn clear(cache: &Cache) -> Result<()> {
    let directory = cache.directory.display().to_string();
    let removed = cache
        .clear()
        .with_context(|| format!("cannot clear {directory}"))?;
    let files = units::plural(removed.len(), "file");
    let bytes = units::bytes(total_size(&removed) as i64);
    let message = format!("removed {files} ({bytes}) from {directory}");
    with_stdout(|out| Ok(writeln!(out, "{}", text::line(&message))?))
}

fn total_size<'a>(entries: impl IntoIterator<Item = &'a Entry>) -> u64 {
    entries.into_iter().map(|entry| entry.size).sum()
}
