//! Stands in for `emberlog export` in a build without the `parquet` feature.

use std::ffi::OsString;

use anyhow::Result;

use super::Context;

#[derive(clap::Args)]
#[command(after_help = "This build lacks the command: it needs the Cargo feature `parquet`.")]
pub struct Args {
    /// Takes whatever the real command would, so that the error is about the feature.
    #[arg(hide = true, allow_hyphen_values = true, trailing_var_arg = true)]
    _arguments: Vec<OsString>,
}

pub fn run(_: &Context, _: Args) -> Result<()> {
    Err(crate::features::missing("parquet", "the Parquet export"))
}
