//! The options of every command that prints a table.

use std::io::{BufWriter, IsTerminal, Write, stdout};

use anyhow::{Context as _, Result};

use super::Context;
use crate::report::{Format, Part, Report};
use crate::table::{Filter, Sort, Table};

/// Which rows and columns to print.
#[derive(Default, clap::Args)]
pub struct Selection {
    /// Sort by these columns, in descending order where a - comes first
    #[arg(
        long,
        value_name = "[-]COLUMN,...",
        value_delimiter = ',',
        allow_hyphen_values = true
    )]
    sort: Vec<String>,
    /// Keep the rows that match every word and condition, such as 'collect status=failed duration>30s'
    #[arg(long)]
    filter: Vec<String>,
    /// Print at most this many rows [default: all]
    #[arg(long, value_name = "ROWS")]
    limit: Option<usize>,
    /// Print these columns, or `all`
    #[arg(long, value_name = "COLUMN,...", value_delimiter = ',')]
    columns: Vec<String>,
}

impl Selection {
    /// Calls `write` with the selected part of the table, and standard output.
    pub fn print(
        &self,
        context: &Context,
        table: &Table,
        write: impl FnOnce(&Report, &mut dyn Write) -> std::io::Result<()>,
    ) -> Result<()> {
        self.print_from(context, table, None, write).map(drop)
    }

    pub fn can_print_in_parts(&self) -> bool {
        self.sort.is_empty()
    }

    pub fn has_enough(&self, rows: usize) -> bool {
        self.limit.is_some_and(|limit| rows >= limit)
    }

    pub fn names_columns(&self) -> bool {
        !self.columns.is_empty() || !self.filter.is_empty()
    }

    /// Returns the number of rows printed.
    fn print_from(
        &self,
        context: &Context,
        table: &Table,
        part: Option<Part>,
        write: impl FnOnce(&Report, &mut dyn Write) -> std::io::Result<()>,
    ) -> Result<usize> {
        let filter =
            Filter::parse(table, &self.filter.join(" "), &context.zone).context("--filter")?;
        let (filter, part) = match part {
            Some(part) => (filter.exact(), part),
            None => (
                filter,
                Part {
                    is_last: true,
                    ..Part::default()
                },
            ),
        };
        let sorts = self
            .sort
            .iter()
            .map(|sort| Sort::parse(table, sort))
            .collect::<Result<Vec<_>>>()
            .context("--sort")?;
        let columns = match self.columns.as_slice() {
            [] => None,
            [all] if all == "all" => Some((0..table.columns.len()).collect()),
            names => Some(
                names
                    .iter()
                    .map(|name| table.column(name))
                    .collect::<Result<_>>()
                    .context("--columns")?,
            ),
        };
        let mut rows = table.select(&filter, &sorts);
        rows.truncate(
            self.limit
                .map_or(usize::MAX, |limit| limit.saturating_sub(part.rows_before)),
        );
        let report = Report {
            columns,
            part,
            width: terminal_width(),
            ..Report::new(table, &rows, &context.zone)
        };
        with_stdout(|out| Ok(write(&report, out)?)).map(|()| rows.len())
    }
}

#[derive(Default, clap::Args)]
pub struct Output {
    /// JSON and CSV have every column, with raw numbers whose unit is in the name
    #[arg(long, value_enum, default_value_t)]
    pub format: Format,
    #[command(flatten)]
    pub selection: Selection,
}

impl Output {
    pub fn print(&self, context: &Context, table: &Table) -> Result<()> {
        self.selection
            .print(context, table, |report, out| report.write(self.format, out))
    }

    /// Prints one part of a long table, moves `part` on, and says whether more rows are wanted.
    pub fn print_part(&self, context: &Context, table: &Table, part: &mut Part) -> Result<bool> {
        part.rows_before +=
            self.selection
                .print_from(context, table, Some(*part), |report, out| {
                    report.write(self.format, out)
                })?;
        part.is_later = true;
        Ok(!self.selection.has_enough(part.rows_before))
    }

    /// For a table of one row.
    pub fn print_record(&self, context: &Context, table: &Table) -> Result<()> {
        self.selection.print(context, table, |report, out| {
            report.write_record(self.format, out)
        })
    }
}

/// `None` where standard output is not a terminal.
pub fn terminal_width() -> Option<usize> {
    let columns = stdout()
        .is_terminal()
        .then(crossterm::terminal::size)?
        .ok()?
        .0;
    Some(columns.into()).filter(|columns| *columns > 0)
}

pub fn with_stdout(write: impl FnOnce(&mut dyn Write) -> Result<()>) -> Result<()> {
    let mut out = BufWriter::with_capacity(256 << 10, stdout().lock());
    write(&mut out)?;
    out.flush().context("cannot write the output")
}
