//! The command line: its arguments, and one file for each command.

mod api;
mod browse;
mod cache;
mod cat;
mod compaction;
mod console;
mod context;
mod diagnose;
mod diff;
mod events;
mod export;
mod fetch;
mod listing;
mod ls;
mod man;
mod output;
mod retention;
mod sql;
mod streams;

use std::ffi::OsString;
use std::io;
use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::Result;
use clap::{CommandFactory, Parser, Subcommand};
use context::{Context, Globals};

#[derive(Parser)]
#[command(version, about, max_term_width = 100, after_help = AFTER_HELP)]
pub struct Cli {
    #[command(subcommand)]
    command: Option<Command>,
    /// A log, a directory or bundle of logs, an application id, or - for standard input
    source: Option<OsString>,
    /// Open the logs that are built in (as a SOURCE they are `demo:`)
    #[arg(long, conflicts_with = "source")]
    demo: bool,
    #[command(flatten)]
    globals: Globals,
}

const AFTER_HELP: &str = "With no command, SOURCE opens in the terminal app; without a terminal its summary is printed.

Exit status: 0 for success, also for a damaged log that was read in part; 1 when --strict or --fail-on is met; \
2 for an error.";

#[derive(Subcommand)]
enum Command {
    /// List the applications in a directory or bundle
    Ls(ls::Args),
    /// Show how an application ended, and its totals
    Summary(listing::Plain),
    /// Say what went wrong, what it cost, and what to try
    Diagnose(diagnose::Args),
    /// Say what changed between two runs, or since the last good one
    Diff(diff::Args),
    /// List jobs
    Jobs(listing::Plain),
    /// List stages, one row for each attempt
    Stages(listing::Stages),
    /// List tasks, one row for each attempt
    Tasks(listing::Tasks),
    /// List failed and killed tasks, grouped by cause
    Failures(listing::Tasks),
    /// List executors
    Executors(listing::Plain),
    /// List SQL executions, or show one's plan
    Sql(sql::Args),
    /// List jobs, stages and executors in time; a job's graph of stages; or a stage's time by core and phase
    Timeline(listing::OfStage),
    /// List streaming queries, their batches, or their state
    Streams(streams::Args),
    /// List cached RDDs and tables
    Storage(listing::Plain),
    /// List settings, properties and the classpath
    Env(listing::Plain),
    /// List or search the raw events
    Events(events::Args),
    /// List the files of a log, and the state of each
    Segments(listing::Plain),
    /// Print the decoded lines, byte for byte
    Cat(cat::Args),
    /// Answer as the History Server's REST API would
    Api(api::Args),
    /// Save a copy of a log or a directory of logs
    Fetch(fetch::Args),
    /// Write Parquet tables of many logs, or bring them up to date
    Export(export::Args),
    /// Preview what the History Server's cleaner will delete
    Retention(retention::Args),
    /// Preview what the History Server's compactor will fold, and what is lost by it
    Compaction(compaction::Args),
    /// Show or empty the cache
    #[command(subcommand)]
    Cache(cache::Action),
    /// Print a script that completes emberlog's arguments in a shell
    Completions { shell: clap_complete::Shell },
    /// Write the man pages into a directory
    #[command(hide = true)]
    Man { directory: PathBuf },
}

impl Cli {
    fn run(self, context: &Context) -> Result<()> {
        let Some(command) = self.command else {
            return browse::run(
                context,
                if self.demo {
                    Some(crate::demo::SOURCE.into())
                } else {
                    self.source
                },
            );
        };
        anyhow::ensure!(
            self.source.is_none() && !self.demo,
            "SOURCE goes after the command, as in `emberlog jobs demo: --app NAME`"
        );
        match command {
            Command::Ls(args) => ls::run(context, args),
            Command::Summary(args) => listing::summary(context, args),
            Command::Diagnose(args) => diagnose::run(context, args),
            Command::Diff(args) => diff::run(context, args),
            Command::Jobs(args) => listing::jobs(context, args),
            Command::Stages(args) => listing::stages(context, args),
            Command::Tasks(args) => listing::tasks(context, args, crate::table::tasks::table),
            Command::Failures(args) => listing::tasks(context, args, crate::table::failures::table),
            Command::Executors(args) => listing::executors(context, args),
            Command::Sql(args) => sql::run(context, args),
            Command::Timeline(args) => listing::timeline(context, args),
            Command::Streams(args) => streams::run(context, args),
            Command::Storage(args) => listing::storage(context, args),
            Command::Env(args) => args.print(context, |snapshot| {
                Ok(crate::table::environment::table(snapshot))
            }),
            Command::Events(args) => events::run(context, args),
            Command::Segments(args) => args.print(context, |snapshot| {
                Ok(crate::table::segments::table(snapshot))
            }),
            Command::Cat(args) => cat::run(context, args),
            Command::Api(args) => api::run(context, args),
            Command::Fetch(args) => fetch::run(context, args),
            Command::Export(args) => export::run(context, args),
            Command::Retention(args) => retention::run(context, args),
            Command::Compaction(args) => compaction::run(context, args),
            Command::Cache(action) => cache::run(context, action),
            Command::Completions { shell } => {
                let mut script = Vec::new();
                clap_complete::generate(shell, &mut Self::command(), "emberlog", &mut script);
                output::with_stdout(|out| Ok(out.write_all(&script)?))
            }
            Command::Man { directory } => man::run(Self::command(), &directory),
        }
    }
}

/// A mistyped command reads as a SOURCE, and what follows it would get the blame.
fn refuse(error: clap::Error) -> Cli {
    let is_path = std::env::args_os()
        .nth(1)
        .is_some_and(|first| std::path::Path::new(&first).exists());
    let as_command = Cli::command()
        .mut_arg("source", |source| source.long("source"))
        .try_get_matches()
        .err();
    let is_slip = |other: &clap::Error| {
        !is_path
            && other
                .get(clap::error::ContextKind::SuggestedSubcommand)
                .is_some()
    };
    as_command.filter(is_slip).unwrap_or(error).exit()
}

pub fn main() -> ExitCode {
    let cli = Cli::try_parse().unwrap_or_else(refuse);
    // A broken configuration is reported by the commands that need it.
    for directory in crate::spark_conf::log_directories().unwrap_or_default() {
        crate::source::protect_log_directory(&directory);
    }
    let context = Context::new(cli.globals.clone());
    let run = |context: Context| {
        let is_closed_pipe = |error: &io::Error| error.kind() == io::ErrorKind::BrokenPipe;
        match cli.run(&context) {
            Err(error) if !error.downcast_ref().is_some_and(is_closed_pipe) => Err(error),
            _ => Ok(ExitCode::from(u8::from(context.has_failed()))),
        }
    };
    context.and_then(run).unwrap_or_else(|error| {
        console::say("error", &format!("{error:#}"));
        ExitCode::from(2)
    })
}
