//! The tables of an export.

use std::sync::Arc;

use crate::diagnose::diagnose;
use crate::ingest::Snapshot;
use crate::table::{self, Scope, Table};
use crate::units;

pub struct ExportedTable {
    /// Also the name of its folder.
    pub name: &'static str,
    pub build: fn(&Arc<Snapshot>) -> Table,
    /// Whether its files list the logs of their part. Two tables do, so that either can be lost.
    pub lists_logs: bool,
}

pub const TABLES: [ExportedTable; 7] = [
    ExportedTable {
        name: "apps",
        build: table::summary::table,
        lists_logs: true,
    },
    ExportedTable {
        name: "jobs",
        build: |snapshot| table::jobs::table(snapshot, |_| true),
        lists_logs: true,
    },
    ExportedTable {
        name: "stages",
        build: table::stages::all,
        lists_logs: false,
    },
    ExportedTable {
        name: "tasks",
        build: |snapshot| table::tasks::table(snapshot, &Scope::default()),
        lists_logs: false,
    },
    ExportedTable {
        name: "executors",
        build: table::executors::table,
        lists_logs: false,
    },
    ExportedTable {
        name: "sql",
        build: table::sql::table,
        lists_logs: false,
    },
    ExportedTable {
        name: "findings",
        build: |snapshot| table::findings::table(diagnose(snapshot, units::now())),
        lists_logs: false,
    },
];

/// The tables of one log, in the order of [`TABLES`].
pub fn build_all(snapshot: &Arc<Snapshot>) -> Vec<Table> {
    TABLES.iter().map(|table| (table.build)(snapshot)).collect()
}
