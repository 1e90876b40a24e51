//! The arguments of every command that prints one table of one log.

use std::ffi::OsString;
use std::sync::Arc;

use anyhow::Result;

use super::Context;
use super::output::Output;
use crate::ingest::Snapshot;

#[derive(clap::Args)]
pub struct OneLog {
    /// A log, a directory or bundle of logs, an application id, or - for standard input
    pub source: OsString,
    #[command(flatten)]
    pub output: Output,
}

impl OneLog {
    pub fn load(&self, context: &Context) -> Result<Arc<Snapshot>> {
        context.load(&self.source)
    }
}
