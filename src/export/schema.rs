//! The columns of an exported table, and how they grow from one release to the next.

use std::sync::Arc;

use anyhow::{Result, bail, ensure};
use parquet::basic::Type as PhysicalType;
use parquet::schema::parser::parse_message_type;
use parquet::schema::types::{SchemaDescriptor, TypePtr};

use crate::table::{self, Kind};

/// Every row of every table begins with these.
pub const KEY_COLUMNS: [&str; 3] = ["app_id", "app_attempt", "run_id"];

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum ColumnType {
    Integer,
    Decimal,
    Text,
    Flag,
    IntegerList,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Column {
    pub name: String,
    column_type: ColumnType,
}

impl Column {
    pub fn of_table(column: &table::Column) -> Self {
        let column_type = match column.kind {
            Kind::Number(_) | Kind::Mixed => ColumnType::Integer,
            Kind::Decimal => ColumnType::Decimal,
            Kind::Text | Kind::State => ColumnType::Text,
            Kind::Flag | Kind::Mark => ColumnType::Flag,
            Kind::Ids => ColumnType::IntegerList,
        };
        Self {
            name: column.key(),
            column_type,
        }
    }

    pub fn is_key(&self) -> bool {
        KEY_COLUMNS.contains(&self.name.as_str())
    }

    /// In the syntax of Parquet's message types.
    fn declaration(&self) -> String {
        let name = &self.name;
        match self.column_type {
            ColumnType::Integer => format!("optional int64 {name};"),
            ColumnType::Decimal => format!("optional double {name};"),
            ColumnType::Text => format!("optional binary {name} (STRING);"),
            ColumnType::Flag => format!("optional boolean {name};"),
            ColumnType::IntegerList => {
                let list = "repeated group list { required int64 element; }";
                format!("optional group {name} (LIST) {{ {list} }}")
            }
        }
    }
}

/// The columns that follow the key.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Schema {
    pub columns: Vec<Column>,
}

impl Schema {
    pub fn of_file(descriptor: &SchemaDescriptor) -> Result<Self> {
        let mut columns = Vec::new();
        for (index, leaf) in descriptor.columns().iter().enumerate() {
            let name = descriptor.get_column_root(index).name().to_owned();
            let column_type = match leaf.physical_type() {
                PhysicalType::INT64 if leaf.max_rep_level() > 0 => ColumnType::IntegerList,
                PhysicalType::INT64 => ColumnType::Integer,
                PhysicalType::DOUBLE => ColumnType::Decimal,
                PhysicalType::BYTE_ARRAY => ColumnType::Text,
                PhysicalType::BOOLEAN => ColumnType::Flag,
                other => bail!("column {name} has the type {other}"),
            };
            columns.push(Column { name, column_type });
        }
        columns.retain(|column| !column.is_key());
        Ok(Self { columns })
    }

    pub fn to_parquet(&self) -> Result<TypePtr> {
        let key = KEY_COLUMNS.map(|name| Column {
            name: name.into(),
            column_type: ColumnType::Text,
        });
        let columns = key.iter().chain(&self.columns);
        let declarations: String = columns.map(Column::declaration).collect();
        let message = format!("message emberlog {{ {declarations} }}");
        Ok(Arc::new(parse_message_type(&message)?))
    }

    /// Takes in the columns of a newer file. No column is ever dropped, since old rows have it.
    pub fn widen(&mut self, newer: &Self) -> Result<()> {
        if self == newer {
            return Ok(());
        }
        let mut columns = newer.columns.clone();
        for old in &self.columns {
            match newer.columns.iter().find(|new| new.name == old.name) {
                None => columns.push(old.clone()),
                Some(new) => ensure!(new == old, "column {} has changed its type", old.name),
            }
        }
        // Without a new column the order stays, so that no old file has to be rewritten for it.
        if columns.len() > self.columns.len() {
            self.columns = columns;
        }
        Ok(())
    }
}
