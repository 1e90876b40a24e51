//! `emberlog export`.

use std::ffi::OsString;

use std::path::PathBuf;
use std::sync::Mutex;

use anyhow::Result;

use super::console::ProgressLine;
use super::output::with_stdout;
use super::{Context, ls};
use crate::catalog::{Known, Listing};
use crate::export::{Tally, export};
use crate::threads::lock;
use crate::units::plural;

#[derive(clap::Args)]
pub struct Args {
    /// Directories, bundles or logs
    #[arg(required = true)]
    sources: Vec<OsString>,
    /// The directory of tables to make or to bring up to date
    #[arg(long, value_name = "DIR")]
    to: PathBuf,
}

pub fn run(context: &Context, args: Args) -> Result<()> {
    let (mut listings, mut failed_sources) = (Vec::new(), 0);
    for source in &args.sources {
        let located = context.locate(source);
        let found = located.and_then(|(root, choice)| {
            let known = Known::of(
                &root,
                context.cache.as_ref().filter(|_| root.is_directory()),
            );
            let found = ls::list(context, &root, &known, false)?;
            known.store();
            Ok(found
                .into_iter()
                .filter(move |listing| choice.admits(listing)))
        });
        match found {
            Ok(found) => listings.extend(found),
            Err(error) if failed_sources + 1 == args.sources.len() => return Err(error),
            Err(error) => {
                failed_sources += 1;
                context.warn(&format!("{error:#}"));
            }
        }
    }
    // It has no id yet, and would be taken for another application once it has.
    listings.retain(|Listing { log, head, .. }| {
        head.started.is_some() || log.in_progress != Some(true)
    });

    let line = Mutex::new(ProgressLine::new());
    let tally = export(
        listings,
        &args.to,
        context.globals.reveal,
        |tally, problems| {
            let mut line = lock(&line);
            if !problems.is_empty() {
                *line = ProgressLine::new();
            }
            problems.iter().for_each(|problem| context.warn(problem));
            line.update(|| format!("exported {} of {} logs", tally.done(), tally.total));
        },
    );
    drop(line);
    let Tally {
        total,
        added,
        replaced,
        unchanged,
        unreadable,
    } = tally?;
    let counts = format!(
        "{added} added, {replaced} replaced, {unchanged} unchanged, {unreadable} unreadable"
    );
    with_stdout(|out| Ok(writeln!(out, "{}: {counts}", plural(total, "log"))?))
}
