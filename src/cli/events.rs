//! `emberlog events`.

use anyhow::{Context as _, Result};

use super::Context;
use super::listing::Plain;
use super::output::with_stdout;
use crate::ingest::{self, RawEvent, Search};
use crate::report::{Format, Part};
use crate::{table, text};

/// Without a sort, rows are printed whenever this much text has gathered, so that any log fits in memory.
const PRINT_BYTES: usize = 8 << 20;

#[derive(clap::Args)]
pub struct Args {
    #[command(flatten)]
    plain: Plain,
    /// Only events whose name holds this, such as TaskEnd; give it again for more types
    #[arg(long = "type", value_name = "NAME", value_delimiter = ',')]
    types: Vec<String>,
    /// Only lines that hold this text, in any case; give it again to need both
    #[arg(long, value_name = "TEXT", allow_hyphen_values = true)]
    grep: Vec<String>,
    /// Print the event on this line, indented
    #[arg(long, value_name = "NUMBER", conflicts_with_all = ["types", "grep"])]
    line: Option<std::num::NonZeroU64>,
}

pub fn run(
    context: &Context,
    Args {
        plain,
        types,
        grep,
        line,
    }: Args,
) -> Result<()> {
    let reveal = context.globals.reveal;
    if let Some(line) = line {
        let event = context
            .load(&plain.source)?
            .event(line.get() - 1, reveal)
            .with_context(|| format!("there is no line {line}"))?;
        return with_stdout(|out| {
            Ok(writeln!(
                out,
                "{}",
                text::block(&text::indent_json(&event.text))
            )?)
        });
    }
    let (log, output) = (context.log(&plain.source)?, &plain.output);
    let longest = if output.format == Format::Table && !output.selection.names_columns() {
        400
    } else {
        usize::MAX
    };
    let (mut part, mut rows, mut bytes, mut printed) = (Part::default(), Vec::new(), 0, Ok(true));
    let make = |parser: &mut _, line: &[u8]| RawEvent::new(parser, 0, line, reveal, longest);
    let progress = Search::new(&types, &grep, reveal).run(&log, make, |found| {
        bytes += found
            .iter()
            .map(|(_, event)| event.text.len())
            .sum::<usize>();
        rows.extend(
            found
                .into_iter()
                .map(|(line, event)| RawEvent { line, ..event }),
        );
        if output.selection.can_print_in_parts()
            && (bytes > PRINT_BYTES || output.selection.has_enough(part.rows_before + rows.len()))
        {
            (printed, bytes) = (
                output.print_part(
                    context,
                    &table::events::table(std::mem::take(&mut rows)),
                    &mut part,
                ),
                0,
            );
        }
        matches!(printed, Ok(true))
    })?;
    printed?;
    part.is_last = true;
    output.print_part(context, &table::events::table(rows), &mut part)?;
    context.report(&ingest::file_problems(&log, &progress));
    Ok(())
}
