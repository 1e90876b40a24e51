//! Writes cells to a Parquet file, and copies rows from one that was written here.

use std::fs::File;
use std::sync::Arc;

use anyhow::{Context, Result, bail};
use bytes::Bytes;
use parquet::basic::{Compression, Type as Physical};
use parquet::data_type::{BoolType, ByteArray, ByteArrayType, DoubleType, Int64Type};
use parquet::file::metadata::KeyValue;
use parquet::file::properties::{EnabledStatistics, WriterProperties};
use parquet::file::reader::{FileReader, SerializedFileReader};
use parquet::file::writer::{SerializedColumnWriter, SerializedFileWriter};
use parquet::record::Field;
use parquet::schema::parser::parse_message_type;
use parquet::schema::types::{ColumnDescPtr, TypePtr};

use crate::table::{Cell, Kind, State};

/// A row group ends at either of these, which bounds the memory of a writer.
const GROUP_ROWS: usize = 32_768;
const GROUP_TEXT_BYTES: usize = 16 << 20;

const NOTE_KEY: &str = "emberlog.logs";

pub fn schema(columns: impl Iterator<Item = (String, Kind)>) -> Result<TypePtr> {
    let field = |(name, kind)| match kind {
        Kind::Number(_) | Kind::Mixed => format!("optional int64 {name};"),
        Kind::Decimal => format!("optional double {name};"),
        Kind::Text | Kind::State => format!("optional binary {name} (STRING);"),
        Kind::Flag | Kind::Mark => format!("optional boolean {name};"),
        Kind::Ids => format!(
            "optional group {name} (LIST) {{ repeated group list {{ required int64 element; }} }}"
        ),
    };
    Ok(Arc::new(parse_message_type(&format!(
        "message emberlog {{ {} }}",
        columns.map(field).collect::<String>()
    ))?))
}

/// One column of the open row group. Only the values of its own type are used.
#[derive(Default)]
struct Values {
    numbers: Vec<i64>,
    decimals: Vec<f64>,
    flags: Vec<bool>,
    texts: Vec<ByteArray>,
    /// Parquet's definition and repetition levels.
    defined: Vec<i16>,
    repeated: Vec<i16>,
}

impl Values {
    /// Returns the bytes of text that it added.
    #[inline]
    fn push(&mut self, cell: Cell) -> usize {
        let mut text = |text: &str| {
            // Runs of one text, such as the application's id, share their bytes.
            let last = self
                .texts
                .last()
                .filter(|last| last.data() == text.as_bytes())
                .cloned();
            self.texts
                .push(last.unwrap_or_else(|| Bytes::copy_from_slice(text.as_bytes()).into()));
            text.len()
        };
        let mut bytes = 0;
        match &cell {
            Cell::Empty => {}
            Cell::Number(number) | Cell::Amount(number, _) => self.numbers.push(*number),
            Cell::Decimal(number) => self.decimals.push(*number),
            Cell::Flag(flag) => self.flags.push(*flag),
            Cell::Text(value) => bytes = text(value),
            Cell::State(State(_, word)) => bytes = text(word),
            Cell::Ids(ids) if ids.is_empty() => {}
            Cell::Ids(ids) => {
                self.repeated.resize(self.defined.len() + 1, 0);
                self.repeated.resize(self.defined.len() + ids.len(), 1);
                self.defined.resize(self.repeated.len(), 2);
                self.numbers.extend(ids);
                return 0;
            }
        }
        self.defined.push((!matches!(cell, Cell::Empty)).into());
        bytes
    }

    fn write(mut self, column: &ColumnDescPtr, writer: &mut SerializedColumnWriter) -> Result<()> {
        let repeated = (column.max_rep_level() > 0).then(|| {
            self.repeated.resize(self.defined.len(), 0);
            &self.repeated[..]
        });
        let defined = Some(&self.defined[..]);
        match column.physical_type() {
            Physical::INT64 => {
                writer
                    .typed::<Int64Type>()
                    .write_batch(&self.numbers, defined, repeated)
            }
            Physical::DOUBLE => {
                writer
                    .typed::<DoubleType>()
                    .write_batch(&self.decimals, defined, repeated)
            }
            Physical::BOOLEAN => {
                writer
                    .typed::<BoolType>()
                    .write_batch(&self.flags, defined, repeated)
            }
            Physical::BYTE_ARRAY => {
                writer
                    .typed::<ByteArrayType>()
                    .write_batch(&self.texts, defined, repeated)
            }
            other => bail!(
                "column {} has the type {other}, which emberlog never writes",
                column.name()
            ),
        }?;
        Ok(())
    }
}

pub struct Writer {
    file: SerializedFileWriter<File>,
    columns: Vec<Values>,
    rows: usize,
    text_bytes: usize,
}

impl Writer {
    pub fn new(file: File, schema: TypePtr) -> Result<Self> {
        let properties = WriterProperties::builder()
            .set_compression(Compression::ZSTD(Default::default()))
            .set_statistics_enabled(EnabledStatistics::Chunk);
        let file = SerializedFileWriter::new(file, schema, Arc::new(properties.build()))?;
        let columns = file
            .schema_descr()
            .columns()
            .iter()
            .map(|_| Values::default())
            .collect();
        Ok(Self {
            file,
            columns,
            rows: 0,
            text_bytes: 0,
        })
    }

    /// Takes a cell for each column.
    pub fn push<'a>(&mut self, row: impl Iterator<Item = Cell<'a>>) -> Result<()> {
        self.text_bytes += self
            .columns
            .iter_mut()
            .zip(row)
            .map(|(column, cell)| column.push(cell))
            .sum::<usize>();
        self.rows += 1;
        if self.rows >= GROUP_ROWS || self.text_bytes >= GROUP_TEXT_BYTES {
            self.end_group()
        } else {
            Ok(())
        }
    }

    fn end_group(&mut self) -> Result<()> {
        let columns = self.file.schema_descr().columns().to_vec();
        let mut group = self.file.next_row_group()?;
        for (values, column) in self.columns.iter_mut().zip(&columns) {
            let mut writer = group
                .next_column()?
                .context("the schema has too few columns")?;
            std::mem::take(values).write(column, &mut writer)?;
            writer.close()?;
        }
        group.close()?;
        (self.rows, self.text_bytes) = (0, 0);
        Ok(())
    }

    pub fn bytes_written(&self) -> usize {
        self.file.bytes_written()
    }

    /// `note` goes into the footer, where query engines pass over it.
    pub fn finish(mut self, note: Option<String>) -> Result<File> {
        if self.rows > 0 {
            self.end_group()?;
        }
        if note.is_some() {
            self.file
                .append_key_value_metadata(KeyValue::new(NOTE_KEY.into(), note));
        }
        Ok(self.file.into_inner()?)
    }
}

pub fn note(file: File) -> Result<Option<String>> {
    let reader = SerializedFileReader::new(file)?;
    let pairs = reader
        .metadata()
        .file_metadata()
        .key_value_metadata()
        .into_iter()
        .flatten();
    Ok(pairs
        .filter(|pair| pair.key == NOTE_KEY)
        .find_map(|pair| pair.value.clone()))
}

/// Copies the rows for which `keep` has true, with the columns that they were written with.
pub fn copy(from: File, to: File, keep: impl Iterator<Item = bool>) -> Result<Writer> {
    fn cell(field: &Field) -> Cell<'_> {
        match field {
            Field::Long(number) => Cell::Number(*number),
            Field::Double(number) => Cell::Decimal(*number),
            Field::Bool(flag) => Cell::Flag(*flag),
            Field::Str(text) => text.as_str().into(),
            Field::ListInternal(list) => {
                Cell::ids(list.elements().iter().filter_map(|id| cell(id).number()))
            }
            _ => Cell::Empty,
        }
    }
    let reader = SerializedFileReader::new(from)?;
    let mut writer = Writer::new(
        to,
        reader
            .metadata()
            .file_metadata()
            .schema_descr()
            .root_schema_ptr(),
    )?;
    for (row, _) in reader
        .get_row_iter(None)?
        .zip(keep)
        .filter(|(_, keep)| *keep)
    {
        writer.push(row?.get_column_iter().map(|(_, field)| cell(field)))?;
    }
    Ok(writer)
}
