//! `emberlog events`.

use std::num::NonZeroU64;

use anyhow::{Context as _, Result};

use super::Context;
use super::one_log::OneLog;
use super::output::{Output, with_stdout};
use crate::event::{Parser, RawLine};
use crate::ingest::{self, Match, RawEvent, Search};
use crate::report::{Format, Part};
use crate::{table, text};

/// Without a sort, rows are printed whenever this much text has gathered, so that any log fits in
/// memory.
const PRINT_BYTES: usize = 8 << 20;
/// More of a line than a table has room for.
const PREVIEW_BYTES: usize = 400;

#[derive(clap::Args)]
pub struct Args {
    #[command(flatten)]
    plain: OneLog,
    /// Only events whose name holds this, such as TaskEnd; give it again for more types
    #[arg(long = "type", value_name = "NAME", value_delimiter = ',')]
    types: Vec<String>,
    /// Only lines that hold this text, in any case; give it again to need both
    #[arg(long, value_name = "TEXT", allow_hyphen_values = true)]
    grep: Vec<String>,
    /// Print the event on this line, indented
    #[arg(long, value_name = "NUMBER", conflicts_with_all = ["types", "grep"])]
    line: Option<NonZeroU64>,
}

pub fn run(context: &Context, args: Args) -> Result<()> {
    match args.line {
        Some(line) => print_one(context, &args, line),
        None => print_matches(context, &args),
    }
}

fn print_one(context: &Context, args: &Args, line: NonZeroU64) -> Result<()> {
    let snapshot = context.load(&args.plain.source)?;
    let event = snapshot.event(line.get() - 1);
    let event = event.with_context(|| format!("there is no line {line}"))?;
    let indented = text::indent_json(&event.text);
    with_stdout(|out| Ok(writeln!(out, "{}", text::block(&indented))?))
}

fn print_matches(context: &Context, args: &Args) -> Result<()> {
    let log = context.log(&args.plain.source)?;
    let output = &args.plain.output;
    let is_preview = output.format == Format::Table && !output.selection.names_columns();
    let longest = if is_preview {
        PREVIEW_BYTES
    } else {
        usize::MAX
    };
    let masker = context.library.masker_for(&log)?;
    let search = Search::new(&args.types, &args.grep, masker.clone());

    let mut printer = Printer {
        context,
        output,
        part: Part::default(),
        rows: Vec::new(),
        bytes: 0,
    };
    let mut wants_more = Ok(true);
    let show = |parser: &mut Parser, line: RawLine| RawEvent::new(parser, line, &masker, longest);
    let progress = search.run(&log, show, |matches| {
        wants_more = printer.add(matches);
        matches!(wants_more, Ok(true))
    })?;
    wants_more?;
    printer.part.is_last = true;
    printer.flush()?;
    context.report(&ingest::file_problems(&log, &progress));
    Ok(())
}

/// Gathers rows, and prints them in parts. Its methods say whether more rows are wanted.
struct Printer<'a> {
    context: &'a Context,
    output: &'a Output,
    part: Part,
    rows: Vec<RawEvent>,
    /// The size of the rows' text.
    bytes: usize,
}

impl Printer<'_> {
    fn add(&mut self, matches: Vec<Match<RawEvent>>) -> Result<bool> {
        for found in matches {
            self.bytes += found.value.text.len();
            self.rows.push(found.value.at(found.line));
        }
        let selection = &self.output.selection;
        let has_enough = selection.has_enough(self.part.rows_before + self.rows.len());
        if selection.can_print_in_parts() && (self.bytes > PRINT_BYTES || has_enough) {
            return self.flush();
        }
        Ok(true)
    }

    fn flush(&mut self) -> Result<bool> {
        let table = table::events::table(std::mem::take(&mut self.rows));
        self.bytes = 0;
        self.output.print_part(self.context, &table, &mut self.part)
    }
}
