//! The settings for remote sources that come from the environment.

use std::path::PathBuf;
use std::time::Duration;

use anyhow::{Context, Result, ensure};

use crate::cache::Cache;
use crate::source::Settings;
use crate::units::{Unit, Zone};

pub fn read(cache: Option<Cache>, ca_file: Option<PathBuf>) -> Result<Settings> {
    let mut settings = Settings {
        cache,
        ca_file,
        ..Settings::default()
    };
    if let Some(text) = variable("EMBERLOG_TIMEOUT") {
        settings.timeout = parse_timeout(&text).with_context(|| {
            let examples = Unit::Millis.examples();
            format!("EMBERLOG_TIMEOUT is {text:?}, but takes {examples}")
        })?;
    }
    if let Some(text) = variable("EMBERLOG_AUTH") {
        ensure!(
            text.split_whitespace().all(names_server),
            "EMBERLOG_AUTH takes SERVER=TOKEN or SERVER=USER:PASSWORD, as in \
             https://spark.example.com=TOKEN"
        );
        settings.credentials = text;
    }
    Ok(settings)
}

/// An empty variable counts as unset.
fn variable(name: &str) -> Option<String> {
    std::env::var(name).ok().filter(|value| !value.is_empty())
}

fn parse_timeout(text: &str) -> Option<Duration> {
    let millis = u32::try_from(Unit::Millis.parse(text, &Zone::UTC)?).ok()?;
    (millis > 0).then(|| Duration::from_millis(millis.into()))
}

fn names_server(credential: &str) -> bool {
    let pair = credential.split_once('=');
    pair.is_some_and(|(server, _)| server.contains("://"))
}
