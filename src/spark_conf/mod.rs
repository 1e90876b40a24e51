//! The local Spark configuration: where its values come from, and how Spark reads them.

mod layers;
mod options;
mod properties;
mod time;

use std::ffi::OsString;

use anyhow::Result;
pub use layers::{Conf, Origin, Value};
pub use properties::{default_file, read_properties};
pub use time::{TIME_FORMS, seconds};

/// Where logs are kept: `EMBERLOG_DIR`, else what the local Spark configuration says.
pub fn log_directories() -> Result<Vec<OsString>> {
    if let Some(directory) =
        std::env::var_os("EMBERLOG_DIR").filter(|directory| !directory.is_empty())
    {
        return Ok(vec![directory]);
    }
    Ok(Conf::of_history_server(None)?
        .log_directories()
        .into_iter()
        .map(Into::into)
        .collect())
}
