//! `emberlog api`.

use std::ffi::OsString;

use anyhow::Result;

use super::Context;
use super::output::with_stdout;
use crate::report::api;

#[derive(clap::Args)]
pub struct Args {
    /// A log, a directory or bundle of logs, an application id, or - for standard input
    source: OsString,
    /// What follows the application in the History Server's URL, such as
    /// 'stages/3/0/taskList?length=100'
    endpoint: String,
}

pub fn run(context: &Context, args: Args) -> Result<()> {
    let request = args.endpoint.parse()?;
    let snapshot = context.load(&args.source)?;
    with_stdout(|out| api::answer(&snapshot, &request, out))
}
