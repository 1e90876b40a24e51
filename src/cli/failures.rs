//! `emberlog failures`.

use anyhow::Result;

use super::Context;
use super::tasks::Args;
use crate::table::TableName;

pub fn run(context: &Context, args: Args) -> Result<()> {
    args.print(context, TableName::Failures)
}
