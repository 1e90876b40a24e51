//! `emberlog diff`.

use std::ffi::OsString;

use anyhow::Result;

use super::output::Output;
use super::{Context, console};
use crate::analysis::Verdict;
use crate::catalog;
use crate::diagnose::compare::compare;
use crate::ingest::Snapshot;
use crate::report::{Format, json};
use crate::table::changes;
use crate::{text, units};

#[derive(clap::Args)]
pub struct Args {
    /// The earlier run; or, on its own, the run to compare with the last good one of its name in its directory
    first: OsString,
    /// The later run
    second: Option<OsString>,
    #[command(flatten)]
    output: Output,
}

fn describe(object: &mut json::Object, snapshot: &Snapshot) {
    let app = &snapshot.app;
    object
        .field("app_id", app.id())
        .field("name", app.name())
        .field("path", snapshot.log.show());
    object
        .field("outcome", Verdict::of(app).name())
        .field("duration_ms", app.duration());
}

pub fn run(context: &Context, args: Args) -> Result<()> {
    let first = context.load(&args.first)?;
    let (before, after) = match &args.second {
        Some(second) => (first, context.load(second)?),
        None => {
            let good = catalog::last_good_run(&first, context.cache.as_ref())?;
            console::say("note", &format!("the last good run is {}", good.show()));
            (context.load_log(good)?, first)
        }
    };
    let comparison = compare(&before, &after, units::now());
    args.output.selection.print(
        context,
        &changes::table(&comparison, &context.zone),
        |report, out| match args.output.format {
            Format::Csv => report.write(Format::Csv, out),
            Format::Json => json::write_object(out, |object| {
                object
                    .object("before", |object| describe(object, &before))
                    .object("after", |object| describe(object, &after));
                object.field("duration_change_ms", comparison.time).objects(
                    "changes",
                    report.rows.iter().copied(),
                    report.json_fields(),
                );
            }),
            Format::Table => {
                for (when, snapshot) in [("Before", &before), ("After ", &after)] {
                    let (app, path) = (&snapshot.app, snapshot.log.show());
                    writeln!(
                        out,
                        "{when}  {}  {}",
                        text::line(app.id().unwrap_or(&path)),
                        units::duration(app.duration().unwrap_or(0))
                    )?;
                }
                writeln!(out, "{}", text::line(&changes::headline(&comparison)))?;
                if report.rows.is_empty() {
                    Ok(())
                } else {
                    writeln!(out).and_then(|()| report.write(Format::Table, out))
                }
            }
        },
    )
}
