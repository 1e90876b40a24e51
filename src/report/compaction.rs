//! Previews of the compactor, as text and as JSON.

use std::io::{self, Write};

use super::Report;
use super::json::Object;
use super::retention::{write_sentence, write_settings};
use crate::retention::compaction::{LossKind, Preview, Settings};
use crate::table::RowIndex;
use crate::text;

/// The rows of `report` are indexes into `previews`.
pub fn write_text(
    previews: &[Preview],
    settings: &Settings,
    report: &Report,
    out: &mut dyn Write,
) -> io::Result<()> {
    writeln!(out, "Spark {}\n", settings.version)?;
    write_settings(&settings.shown, report.zone, out)?;
    if previews.is_empty() {
        writeln!(out)?;
        let nothing = "There is no rolling log here, and the server compacts no other kind.";
        writeln!(out, "{nothing}")?;
    }
    for &row in report.rows {
        let preview = &previews[row as usize];
        writeln!(out, "\n{}", text::line(&preview.path))?;
        for sentence in preview.sentences() {
            write_sentence(&sentence, report.width, out)?;
        }
    }
    Ok(())
}

/// A function that writes a row as JSON: its cells and, unless columns were chosen, the lists that
/// no cell can hold.
pub fn json_fields(previews: &[Preview], report: &Report) -> impl Fn(&mut Object, RowIndex) {
    let add_cells = report.json_fields();
    move |object, row| {
        add_cells(object, row);
        if report.columns.is_none() {
            add_lists(object, &previews[row as usize]);
        }
    }
}

fn add_lists(object: &mut Object, preview: &Preview) {
    let lost = |kind| match &preview.outcome {
        Ok(compaction) => compaction.lost(kind).collect(),
        Err(_) => Vec::new(),
    };
    let lost_ids = |kind| -> Vec<_> { lost(kind).iter().map(|loss| *loss.ids.start()).collect() };
    let inputs = match preview.outcome {
        Ok(_) => preview.candidates.as_slice(),
        Err(_) => &[],
    };
    object
        .field("inputs", inputs)
        .field("candidates", &preview.candidates)
        .field("lost_job_ids", lost_ids(LossKind::Job))
        .field("lost_sql_execution_ids", lost_ids(LossKind::SqlExecution));
    let lost_progress = lost(LossKind::StreamingProgress);
    object.objects("lost_progress", lost_progress, |object, loss| {
        object
            .field("query", &loss.title)
            .field("events", loss.count)
            .field("first_batch", loss.ids.start())
            .field("last_batch", loss.ids.end());
    });
}
