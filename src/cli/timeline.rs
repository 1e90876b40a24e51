//! `emberlog timeline`.

use anyhow::Result;

use super::Context;
use super::one_log::OneLog;
use super::scope::StageScope;
use crate::table::TableName;

#[derive(clap::Args)]
pub struct Args {
    #[command(flatten)]
    log: OneLog,
    #[command(flatten)]
    scope: StageScope,
}

pub fn run(context: &Context, args: Args) -> Result<()> {
    let snapshot = args.log.load(context)?;
    let scope = args.scope.resolve(&snapshot.app)?;
    let table = TableName::Timeline.within(&snapshot, &scope);
    args.log.output.print(context, &table)
}
