//! `emberlog streams`.

use anyhow::{Result, ensure};

use super::Context;
use super::listing::Plain;
use crate::table::{TableName, streams};

#[derive(clap::Args)]
pub struct Args {
    #[command(flatten)]
    plain: Plain,
    /// Show the batches of this query, given by its number in the list, its name, its id or its run id
    #[arg(long, value_name = "QUERY")]
    id: Option<String>,
    /// Show the batches of every query
    #[arg(long, conflicts_with = "state")]
    batches: bool,
    /// Show the state operators' metrics as of the latest batch
    #[arg(long)]
    state: bool,
}

pub fn run(
    context: &Context,
    Args {
        plain,
        id,
        batches,
        state,
    }: Args,
) -> Result<()> {
    plain.print(context, |snapshot| {
        let app = &snapshot.app;
        let is_wanted = |place: &usize| {
            let stream = &app.streams[*place];
            id.as_ref().is_none_or(|id| {
                *id == place.to_string()
                    || [stream.title(), stream.id, stream.run_id]
                        .iter()
                        .any(|name| app.text(*name) == id)
            })
        };
        let places: Vec<_> = (0..app.streams.len()).filter(is_wanted).collect();
        ensure!(
            id.is_none() || !places.is_empty(),
            "there is no streaming query {}",
            id.unwrap_or_default()
        );
        Ok(match (state, batches || id.is_some()) {
            (true, _) => streams::state_metrics(snapshot, &places),
            (_, true) => streams::batches(snapshot, &places),
            _ => TableName::Streams.of(snapshot),
        })
    })
}
