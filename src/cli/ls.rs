//! `emberlog ls`.

use std::ffi::OsString;
use std::sync::{Arc, Mutex, PoisonError};

use anyhow::{Result, ensure};

use super::Context;
use super::console::{self, ProgressLine};
use super::output::Output;
use crate::catalog::{self, Choice, Found, Known, Listing, Walk};
use crate::event::Masker;
use crate::source::Node;
use crate::threads::lock;
use crate::units::plural;
use crate::{spark_conf, table};

#[derive(Default, clap::Args)]
pub struct Args {
    /// Directories, bundles or logs [default: EMBERLOG_DIR, else the local Spark configuration's log directory]
    sources: Vec<OsString>,
    /// Read each log whole, to say whether it failed and why
    #[arg(long)]
    outcome: bool,
    #[command(flatten)]
    output: Output,
}

pub fn run(context: &Context, mut args: Args) -> Result<()> {
    if args.sources.is_empty() {
        args.sources = spark_conf::log_directories()?;
        ensure!(
            !args.sources.is_empty(),
            "name a directory, or set EMBERLOG_DIR or SPARK_CONF_DIR"
        );
    }
    let roots = args
        .sources
        .iter()
        .map(|source| context.locate(source))
        .collect::<Result<Vec<_>>>()?;
    print(context, &roots, &args)
}

pub fn print(context: &Context, roots: &[(Node, Choice)], args: &Args) -> Result<()> {
    let mut listings = Vec::new();
    for (root, choice) in roots {
        let known = Known::of(
            root,
            context.cache.as_ref().filter(|_| !context.globals.reveal),
        );
        let mut found = list(context, root, &known, true)?;
        found.retain(|listing| choice.admits(listing));
        if args.outcome {
            fill_outcomes(context, &mut found, &known);
        }
        known.store();
        listings.extend(found.into_iter().map(Arc::new));
    }
    args.output.print(
        context,
        &table::apps::table(listings.into_iter().enumerate().collect(), args.outcome),
    )
}

fn fill_outcomes(context: &Context, listings: &mut [Listing], known: &Known) {
    let (line, total) = (Mutex::new((ProgressLine::new(), 0)), listings.len());
    let problems = catalog::fill_outcomes(listings, known, || {
        let (line, done) = &mut *lock(&line);
        *done += 1;
        line.update(|| format!("read {done} of {total} logs"));
    });
    drop(line);
    problems.iter().for_each(|problem| context.warn(problem));
}

pub fn list(context: &Context, root: &Node, known: &Known, tails: bool) -> Result<Vec<Listing>> {
    let found = Mutex::new((ProgressLine::new(), catalog::Survey::default()));
    Walk {
        tails,
        known: (!context.globals.reveal).then_some(known),
        masker: Masker::new(context.globals.reveal),
        ..Walk::default()
    }
    .run(root, |one: Found| {
        let (line, survey) = &mut *lock(&found);
        survey.add(one);
        line.update(|| format!("found {}", plural(survey.logs.len(), "log")));
        true
    })?;
    let (_, mut survey) = found.into_inner().unwrap_or_else(PoisonError::into_inner);
    // An empty directory is an empty list, but a file that was named has to be a log.
    if survey.logs.is_empty() && !root.is_directory() {
        return Err(survey.nothing_found(root));
    }
    let faults = survey.logs.iter().flat_map(|listing| {
        let problems = crate::ingest::file_problems(&listing.log, &Default::default());
        problems
            .into_iter()
            .map(|problem| format!("{}: {}", listing.log.show(), problem.message))
    });
    survey.problems.extend(faults);
    survey.problems.sort();
    survey
        .problems
        .iter()
        .for_each(|problem| context.warn(problem));
    if let Some(first) = survey.others.iter().min() {
        console::say(
            "note",
            &format!(
                "passed over {}, such as: {first}",
                plural(survey.others.len(), "other file")
            ),
        );
    }
    Ok(survey.logs)
}
