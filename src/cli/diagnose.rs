//! `emberlog diagnose`.

use std::ffi::OsString;

use anyhow::Result;

use super::Context;
use super::output::Selection;
use crate::analysis::Verdict;
use crate::diagnose::{Severity, diagnose};
use crate::report::{self, json};
use crate::{table, units};

#[derive(Clone, Copy, Default, clap::ValueEnum)]
enum Format {
    #[default]
    Table,
    Json,
    Csv,
    Markdown,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum Threshold {
    Critical,
    Warning,
}

#[derive(clap::Args)]
pub struct Args {
    /// A log, a directory or bundle of logs, an application id, or - for standard input
    source: OsString,
    /// Markdown gives a report to paste into a ticket
    #[arg(long, value_enum, default_value_t)]
    format: Format,
    /// Exit with status 1 if any finding is at least this severe
    #[arg(long, value_enum, value_name = "SEVERITY")]
    fail_on: Option<Threshold>,
    #[command(flatten)]
    selection: Selection,
}

pub fn run(context: &Context, args: Args) -> Result<()> {
    let snapshot = context.load(&args.source)?;
    let findings = diagnose(&snapshot, units::now());
    let threshold = args.fail_on.map(|threshold| match threshold {
        Threshold::Critical => Severity::Critical,
        Threshold::Warning => Severity::Warning,
    });
    if findings
        .iter()
        .any(|finding| Some(finding.severity) <= threshold)
    {
        context.fail();
    }
    args.selection.print(
        context,
        &table::findings::in_zone(findings.clone(), &context.zone),
        |report, out| {
            let selected: Vec<_> = report
                .rows
                .iter()
                .map(|row| &findings[*row as usize])
                .collect();
            match args.format {
                Format::Table if report.columns.is_some() => {
                    report.write(report::Format::Table, out)
                }
                Format::Table => report::findings::write_text(
                    &snapshot,
                    &selected,
                    &context.zone,
                    report.width,
                    out,
                ),
                Format::Markdown => {
                    report::findings::write_markdown(&snapshot, &selected, &context.zone, out)
                }
                Format::Csv => report.write(report::Format::Csv, out),
                Format::Json => json::write_object(out, |object| {
                    let app = &snapshot.app;
                    object
                        .field("app_id", app.id())
                        .field("name", app.name())
                        .field("outcome", Verdict::of(app).name())
                        .field("duration_ms", app.duration());
                    object.objects(
                        "findings",
                        report.rows.iter().copied(),
                        report.json_fields(),
                    );
                }),
            }
        },
    )
}
