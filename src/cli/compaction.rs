//! `emberlog compaction`.

use std::ffi::OsString;
use std::io::{self, Write};

use anyhow::{Context as _, Result};

use super::Context;
use super::console::{self, ProgressLine};
use super::output::Output;
use super::retention::ServerArgs;
use super::retention::print::{write_sentence, write_settings};
use crate::layout::names::ROLLING_DIRECTORY;
use crate::layout::{self, Form, Log};
use crate::report::json::{self, Object};
use crate::report::{Format, Report};
use crate::retention::compaction::{self, LossKind, Preview, Settings};
use crate::retention::keys;
use crate::source::{self, Contents, Node};
use crate::{table, text, units};

#[derive(clap::Args)]
pub struct Args {
    /// A rolling log, a directory or bundle of logs, or an application id
    source: OsString,
    #[command(flatten)]
    settings: ServerArgs,
    /// Overrides spark.history.fs.eventLog.rolling.maxFilesToRetain
    #[arg(long, value_name = "FILES", allow_negative_numbers = true)]
    max_files_to_retain: Option<String>,
    /// List each job, SQL execution and streaming query that one log would lose
    #[arg(long)]
    lost: bool,
    #[command(flatten)]
    output: Output,
}

pub fn run(context: &Context, args: Args) -> Result<()> {
    let conf = args.settings.conf(&[(
        "--max-files-to-retain",
        keys::MAX_FILES,
        &args.max_files_to_retain,
    )])?;
    let mut settings = Settings::resolve(&conf, args.settings.spark_version)?;
    settings.reveal = context.globals.reveal;
    settings
        .notes
        .iter()
        .for_each(|note| console::say("warning", note));
    let (root, choice) = context.locate(&args.source)?;
    let mut logs = Vec::new();
    let is_many = choice.is_empty() && !args.lost && find_rolling(context, &root, &mut logs)?;
    let previews = match is_many {
        true => logs
            .iter()
            .filter_map(|log| or_warn(context, preview(log, &settings)))
            .collect(),
        false => vec![preview(
            &logs
                .pop()
                .map_or_else(|| context.pick(&root, &choice), Ok)?,
            &settings,
        )?],
    };
    if args.lost {
        return args
            .output
            .print(context, &table::compaction::losses(&previews[0]));
    }
    args.output.selection.print(
        context,
        &table::compaction::table(&previews),
        |report, out| {
            let columns = report.json_fields();
            let fields = |object: &mut Object, row: u32| {
                columns(object, row);
                if report.columns.is_none() {
                    list_fields(&previews[row as usize], object);
                }
            };
            match (args.output.format, report.rows) {
                (Format::Json, [row]) if !is_many => {
                    json::write_object(out, |object| fields(object, *row))
                }
                (Format::Json, rows) => json::write_array(out, rows.iter().copied(), fields),
                (Format::Table, _) if report.columns.is_none() => {
                    write_text(&previews, &settings, report, out)
                }
                (format, _) => report.write(format, out),
            }
        },
    )
}

/// Says whether `root` is a directory or bundle of logs, rather than one log. No log is opened to find out.
fn find_rolling(context: &Context, root: &Node, logs: &mut Vec<Log>) -> Result<bool> {
    let rolling = |folder: layout::Folder| {
        folder
            .logs
            .into_iter()
            .filter(|log| log.form == Form::Rolling)
    };
    if !root.is_directory() {
        let Contents::Bundle(inside, _) = source::open_container(root, source::Access::Peek)?
        else {
            return Ok(false);
        };
        return Ok(find_rolling(context, &inside, logs)? && logs.len() > 1);
    }
    let mut top = layout::scan(root)?;
    let mut folders = std::mem::take(&mut top.folders);
    top.problems
        .iter()
        .for_each(|problem| context.warn(problem));
    logs.extend(rolling(top));
    if root.name().starts_with(ROLLING_DIRECTORY) || (logs.len() == 1 && folders.is_empty()) {
        return Ok(false);
    }
    folders.retain(|folder| folder.name().starts_with(ROLLING_DIRECTORY));
    folders.sort_by(|a, b| a.file_name().cmp(b.file_name()));
    for folder in folders
        .iter()
        .filter_map(|folder| or_warn(context, layout::scan(folder)))
    {
        folder
            .problems
            .iter()
            .for_each(|problem| context.warn(problem));
        logs.extend(rolling(folder));
    }
    Ok(true)
}

/// One log's trouble does not stop the others, and one that has vanished is no trouble.
fn or_warn<T>(context: &Context, result: Result<T>) -> Option<T> {
    result
        .map_err(|error| {
            (!source::is_not_found(&error)).then(|| context.warn(&format!("{error:#}")))
        })
        .ok()
}

fn preview(log: &Log, settings: &Settings) -> Result<Preview> {
    let mut line = ProgressLine::new();
    let preview = compaction::preview(log, settings, &mut |read| {
        line.update(|| format!("reading {}: {}", log.root.name(), units::bytes(read as i64)));
        true
    });
    preview?.context("the read was cancelled")
}

fn list_fields(preview: &Preview, object: &mut Object) {
    let fold = preview.outcome.as_ref().ok();
    let lost = |kind| fold.into_iter().flat_map(move |fold| fold.lost(kind));
    let ids = |kind| lost(kind).map(|loss| *loss.ids.start()).collect::<Vec<_>>();
    object
        .field("inputs", fold.map_or(&[][..], |_| &preview.candidates))
        .field("candidates", &preview.candidates)
        .field("lost_job_ids", ids(LossKind::Job))
        .field("lost_sql_execution_ids", ids(LossKind::SqlExecution))
        .objects(
            "lost_progress",
            lost(LossKind::StreamingProgress),
            |object, loss| {
                object
                    .field("query", &loss.title)
                    .field("events", loss.count);
                object
                    .field("first_batch", loss.ids.start())
                    .field("last_batch", loss.ids.end());
            },
        );
}

fn write_text(
    previews: &[Preview],
    settings: &Settings,
    report: &Report,
    out: &mut dyn Write,
) -> io::Result<()> {
    writeln!(out, "Spark {}\n", settings.version)?;
    write_settings(&settings.shown, report, out)?;
    if previews.is_empty() {
        writeln!(
            out,
            "\nThere is no rolling log here, and the server compacts no other kind."
        )?;
    }
    report
        .rows
        .iter()
        .map(|row| &previews[*row as usize])
        .try_for_each(|preview| {
            writeln!(out, "\n{}", text::line(&preview.path))?;
            preview
                .sentences()
                .iter()
                .try_for_each(|sentence| write_sentence(sentence, report, out))
        })
}
