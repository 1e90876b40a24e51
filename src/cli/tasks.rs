//! `emberlog tasks`.

use anyhow::Result;

use super::Context;
use super::one_log::OneLog;
use super::scope::TaskScope;
use crate::table::TableName;

#[derive(clap::Args)]
pub struct Args {
    #[command(flatten)]
    log: OneLog,
    #[command(flatten)]
    scope: TaskScope,
}

impl Args {
    /// Prints a table of the tasks that the options leave.
    pub fn print(&self, context: &Context, table: TableName) -> Result<()> {
        let snapshot = self.log.load(context)?;
        let scope = self.scope.resolve(&snapshot.app)?;
        let table = table.within(&snapshot, &scope);
        self.log.output.print(context, &table)
    }
}

pub fn run(context: &Context, args: Args) -> Result<()> {
    args.print(context, TableName::Tasks)
}
