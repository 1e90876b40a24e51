//! `emberlog SOURCE`: the terminal app, or without a terminal the summary.

use std::ffi::OsString;
use std::io::{IsTerminal, stdout};

use anyhow::{Context as _, Result};

use super::output::Output;
use super::{Context, ls};
use crate::catalog::{self, Opened};
use crate::spark_conf::Conf;
use crate::{table, tui};

fn is_set(variable: &str) -> bool {
    std::env::var_os(variable).is_some_and(|value| !value.is_empty())
}

pub fn run(context: &Context, source: Option<OsString>) -> Result<()> {
    let located = source
        .as_ref()
        .map(|source| context.locate(source))
        .transpose()?;
    if stdout().is_terminal() && std::env::var_os("TERM").is_none_or(|term| term != "dumb") {
        let settings = tui::Settings {
            look: tui::Look {
                colour: !is_set("NO_COLOR"),
                ascii: context.globals.ascii,
            },
            zone: context.zone.clone(),
            cache: context.cache.clone(),
            reveal: context.globals.reveal,
            policy: tui::Policy::new(Conf::of_history_server(None)),
            has_display: is_set("DISPLAY")
                || is_set("WAYLAND_DISPLAY")
                || (!cfg!(unix) && !is_set("SSH_CONNECTION")),
            clock: crate::units::now,
        };
        source
            .iter()
            .zip(&context.cache)
            .for_each(|(source, cache)| tui::remember(cache, source));
        context.report(&tui::run(settings, located)?);
        return Ok(());
    }
    let (root, choice) =
        located.context("name a log or a directory, or try --demo; --help says more")?;
    let log = match choice
        .is_empty()
        .then(|| context.while_fetching(&root, || catalog::open(&root)))
        .transpose()?
    {
        Some(Opened::Several) => {
            return ls::print(context, &[(root, choice)], &ls::Args::default());
        }
        Some(Opened::One(log)) => *log,
        None => context.pick(&root, &choice)?,
    };
    Output::default().print_record(
        context,
        &table::TableName::Summary.of(&context.load_log(log)?),
    )
}
