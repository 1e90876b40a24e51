//! Any table in any format.

use std::io::{self, Write};

use super::json::{self, Object};
use crate::table::{Cell, Fit, Rank, Table};
use crate::text;
use crate::units::Zone;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, clap::ValueEnum)]
pub enum Format {
    #[default]
    Table,
    Json,
    Csv,
}

const GAP: usize = 2;

pub struct Report<'a> {
    pub table: &'a Table,
    pub rows: &'a [u32],
    /// `None` for all of them in JSON and CSV, and for those worth their room in text.
    pub columns: Option<Vec<usize>>,
    pub zone: &'a Zone,
    /// That of the terminal, if the text goes to one.
    pub width: Option<usize>,
    pub part: Part,
}

/// Where some rows stand in a table that is printed a part at a time.
#[derive(Clone, Copy, Default)]
pub struct Part {
    pub is_later: bool,
    pub is_last: bool,
    pub rows_before: usize,
}

impl<'a> Report<'a> {
    pub fn new(table: &'a Table, rows: &'a [u32], zone: &'a Zone) -> Self {
        Self {
            table,
            rows,
            columns: None,
            zone,
            width: None,
            part: Part {
                is_last: true,
                ..Part::default()
            },
        }
    }

    pub fn write(&self, format: Format, out: &mut dyn Write) -> io::Result<()> {
        match format {
            Format::Table => self.write_text(out),
            Format::Csv => self.write_csv(out),
            Format::Json => json::write_items(
                out,
                self.part.rows_before > 0,
                self.part.is_last,
                self.rows.iter().copied(),
                self.json_fields(),
            ),
        }
    }

    /// For a table of one row: an object in JSON, and a line for each column in text.
    pub fn write_record(&self, format: Format, out: &mut dyn Write) -> io::Result<()> {
        match (format, self.rows.first()) {
            (Format::Csv, _) => self.write_csv(out),
            (Format::Json, None) => writeln!(out, "null"),
            (Format::Json, Some(&row)) => {
                json::write_object(out, |object| self.json_fields()(object, row))
            }
            (Format::Table, None) => Ok(()),
            (Format::Table, Some(&row)) => {
                let columns = self.columns.clone().unwrap_or_else(|| {
                    Fit::new(self.table, self.zone).columns(self.table, Rank::Low)
                });
                let heading = |column: usize| self.table.columns[column].heading(self.zone);
                let width = columns
                    .iter()
                    .map(|column| heading(*column).len())
                    .max()
                    .unwrap_or(0);
                columns.into_iter().try_for_each(|column| {
                    let value = text::block(self.shown(row, column).trim_end())
                        .replace('\n', &format!("\n{:width$}  ", ""));
                    let line = format!("{:width$}  {value}", heading(column));
                    writeln!(out, "{}", line.trim_end())
                })
            }
        }
    }

    fn keyed_columns(&self) -> Vec<(usize, String)> {
        let columns = self
            .columns
            .clone()
            .unwrap_or_else(|| (0..self.table.columns.len()).collect());
        columns
            .into_iter()
            .map(|column| (column, self.table.columns[column].key()))
            .collect()
    }

    /// Writes a row's cells into a JSON object.
    pub fn json_fields(&self) -> impl Fn(&mut Object, u32) {
        let columns = self.keyed_columns();
        move |object, row| {
            for (column, key) in &columns {
                match self.table.cell(row, *column) {
                    Cell::Empty => object.field(key, ()),
                    Cell::Number(number) | Cell::Amount(number, _) => object.field(key, number),
                    Cell::Decimal(number) => object.field(key, number),
                    Cell::Text(text) => object.field(key, text),
                    Cell::Flag(flag) => object.field(key, flag),
                    Cell::State(state) => object.field(key, state.1),
                    Cell::Ids(ids) => object.field(key, ids),
                };
            }
        }
    }

    fn write_csv(&self, out: &mut dyn Write) -> io::Result<()> {
        // The conversion that the library offers would hide that a pipe was closed.
        let unwrapped = |error: csv::Error| match error.into_kind() {
            csv::ErrorKind::Io(error) => error,
            other => io::Error::other(format!("{other:?}")),
        };
        let (mut csv, columns, mut digits) = (
            csv::Writer::from_writer(out),
            self.keyed_columns(),
            itoa::Buffer::new(),
        );
        if !self.part.is_later {
            csv.write_record(columns.iter().map(|(_, key)| key))
                .map_err(unwrapped)?;
        }
        for &row in self.rows {
            for (column, _) in &columns {
                match self.table.cell(row, *column) {
                    Cell::Empty => csv.write_field(""),
                    Cell::Number(number) | Cell::Amount(number, _) => {
                        csv.write_field(digits.format(number))
                    }
                    Cell::Decimal(number) => csv.write_field(number.to_string()),
                    Cell::Text(text) => csv.write_field(&*text::spreadsheet_cell(&text)),
                    Cell::Flag(flag) => csv.write_field(if flag { "true" } else { "false" }),
                    Cell::State(state) => csv.write_field(state.1),
                    Cell::Ids(ids) => csv.write_field(&*text::spreadsheet_cell(
                        &ids.iter().map(i64::to_string).collect::<Vec<_>>().join(" "),
                    )),
                }
                .map_err(unwrapped)?;
            }
            csv.write_record(None::<&str>).map_err(unwrapped)?;
        }
        csv.flush()
    }

    fn shown(&self, row: u32, column: usize) -> std::borrow::Cow<'a, str> {
        self.table
            .cell(row, column)
            .show(self.table.columns[column].kind, self.zone)
    }

    fn write_text(&self, out: &mut dyn Write) -> io::Result<()> {
        let (table, mut fit) = (self.table, Fit::new(self.table, self.zone));
        let columns = self
            .columns
            .clone()
            .unwrap_or_else(|| fit.columns(table, Rank::Low));
        fit.measure(table, self.rows.iter().copied(), &columns, self.zone);
        let room = self.width.filter(|_| self.columns.is_none());
        let layout = match room {
            Some(room) => fit.within(table, room, GAP, None),
            None => columns
                .into_iter()
                .map(|column| (column, fit.widths[column]))
                .collect(),
        };
        let mut line = String::new();
        for row in (!self.part.is_later)
            .then_some(None)
            .into_iter()
            .chain(self.rows.iter().map(Some))
        {
            line.clear();
            for &(column, width) in &layout {
                let content = row.map_or_else(
                    || table.columns[column].heading(self.zone).into(),
                    |row| self.shown(*row, column),
                );
                // Only a terminal has an edge. In a pipe a long text is whole, and pushes the rest of its row along.
                let content = if room.is_some() {
                    table.columns[column].fit(&content, width)
                } else {
                    text::line(&content)
                };
                let spare = width.saturating_sub(text::width(&content));
                let before = if table.columns[column].is_right_aligned() {
                    spare
                } else {
                    0
                };
                line.extend(std::iter::repeat_n(' ', before));
                line.push_str(&content);
                line.extend(std::iter::repeat_n(' ', spare - before + GAP));
            }
            writeln!(out, "{}", line.trim_end())?;
        }
        Ok(())
    }
}
