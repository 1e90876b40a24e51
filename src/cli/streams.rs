//! `emberlog streams`.

use anyhow::{Result, ensure};

use super::Context;
use super::one_log::OneLog;
use crate::model::Application;
use crate::table::{TableName, streams};

#[derive(clap::Args)]
pub struct Args {
    #[command(flatten)]
    log: OneLog,
    /// Show the batches of this query, given by its number in the list, its name, its id or
    /// its run id
    #[arg(long, value_name = "QUERY")]
    id: Option<String>,
    /// Show the batches of every query
    #[arg(long, conflicts_with = "state")]
    batches: bool,
    /// Show the state operators' metrics as of the latest batch
    #[arg(long)]
    state: bool,
}

pub fn run(context: &Context, args: Args) -> Result<()> {
    let snapshot = args.log.load(context)?;
    let app = &snapshot.app;
    let mut indexes: Vec<_> = (0..app.streams.len()).collect();
    if let Some(query) = &args.id {
        indexes.retain(|index| is_named(app, *index, query));
        ensure!(!indexes.is_empty(), "there is no streaming query {query}");
    }
    let table = if args.state {
        streams::state_metrics(&snapshot, &indexes)
    } else if args.batches || args.id.is_some() {
        streams::batches(&snapshot, &indexes)
    } else {
        TableName::Streams.of(&snapshot)
    };
    args.log.output.print(context, &table)
}

/// Whether `query` is the number, name, id or run id of the stream at `index`.
fn is_named(app: &Application, index: usize, query: &str) -> bool {
    let stream = &app.streams[index];
    let names = [stream.title(), stream.id, stream.run_id];
    query == index.to_string() || names.iter().any(|name| app.text(*name) == query)
}
