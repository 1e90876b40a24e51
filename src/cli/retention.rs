//! `emberlog retention`.

pub mod print;

use std::ffi::OsString;
use std::io::{self, Read};
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex};

use anyhow::{Context as _, Result};
use print::{level, write_json, write_text};

use super::Context;
use super::console::{self, ProgressLine};
use super::output::Selection;
use crate::report::Format;
use crate::retention::{self, Mode, Plan, Servers, Settings, Verdict, Version, keys};
use crate::spark_conf::{Conf, Origin};
use crate::table;
use crate::threads::lock;
use crate::units::{self, Unit, count};

/// The History Server whose settings are meant.
#[derive(clap::Args)]
pub struct ServerArgs {
    /// The server's settings [default: spark-history-server.conf, else spark-defaults.conf, under SPARK_CONF_DIR or
    /// SPARK_HOME]
    #[arg(long, value_name = "FILE")]
    properties_file: Option<PathBuf>,
    /// A setting, which overrides the file and SPARK_HISTORY_OPTS
    #[arg(long, value_name = "KEY=VALUE")]
    conf: Vec<String>,
    /// The server's release, from 3.3 to 4.3
    #[arg(long, value_name = "VERSION")]
    pub spark_version: Option<Version>,
}

impl ServerArgs {
    /// `flags` are options that stand for a key: the option, the key, and the value if it was given.
    pub fn conf(&self, flags: &[(&'static str, &str, &Option<String>)]) -> Result<Conf> {
        let mut conf = Conf::of_history_server(self.properties_file.as_deref())?;
        self.conf
            .iter()
            .try_for_each(|assignment| conf.assign(assignment, Origin::Typed("--conf")))?;
        for (flag, key, value) in flags {
            value
                .iter()
                .for_each(|value| conf.set(key, value, Origin::Typed(flag)));
        }
        Ok(conf)
    }
}

#[derive(Clone, Copy, Default, PartialEq, clap::ValueEnum)]
enum PlanFormat {
    #[default]
    Table,
    Json,
    Csv,
    /// The paths to be deleted, each ended by a NUL
    Paths0,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum Server {
    /// It has watched the directory all along
    Running,
    /// It starts now, with no record of any log
    Restarted,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum Trouble {
    /// Logs should have been deleted more than one cleaner interval ago
    Backlog,
    /// Under a tenth of --max-items is free, or under a week's arrivals
    Headroom,
}

#[derive(clap::Args)]
pub struct Args {
    /// Log directories [default: spark.history.fs.logDirectory]
    #[arg(value_name = "DIR")]
    directories: Vec<OsString>,
    #[command(flatten)]
    settings: ServerArgs,
    /// Overrides spark.history.fs.cleaner.maxAge, such as 7d; a bare number is seconds
    #[arg(long, value_name = "TIME", allow_hyphen_values = true)]
    max_age: Option<String>,
    /// Overrides spark.history.fs.cleaner.maxNum
    #[arg(long, value_name = "LOGS", allow_negative_numbers = true)]
    max_num: Option<String>,
    /// Preview only a server in this state [default: both]
    #[arg(long, value_enum)]
    server: Option<Server>,
    /// Preview another moment, such as 2027-01-02T10:30
    #[arg(long, value_name = "TIME")]
    now: Option<String>,
    /// Plan from the saved output of `hdfs dfs -ls -R`, or from standard input for -
    #[arg(long, value_name = "FILE")]
    listing: Option<PathBuf>,
    /// The most entries that a directory may hold [default: 1048576, as in HDFS]
    #[arg(long, value_name = "ITEMS", value_parser = clap::value_parser!(u64).range(1..))]
    max_items: Option<u64>,
    /// Exit with status 1 on this trouble
    #[arg(long, value_enum, value_name = "TROUBLE", value_delimiter = ',')]
    fail_on: Vec<Trouble>,
    /// JSON and CSV have every entry and column, with raw numbers whose unit is in the name
    #[arg(long, value_enum, default_value_t)]
    format: PlanFormat,
    /// Print every row of a table, not only the first 100
    #[arg(long)]
    all: bool,
    #[command(flatten)]
    selection: Selection,
}

pub fn run(context: &Context, args: Args) -> Result<()> {
    let plan = Arc::new(plan(context, &args)?);
    // The process is about to end, which frees a million names faster than taking them apart would.
    std::mem::forget(plan.clone());
    plan.inventory
        .problems
        .iter()
        .for_each(|problem| context.warn(problem));
    let health = plan.health();
    let notes = plan.notes(&health);
    let is_met = |trouble: &Trouble| match trouble {
        Trouble::Backlog => health.has_backlog(),
        Trouble::Headroom => health.is_short_of_room(),
    };
    if args.fail_on.iter().any(is_met) {
        context.fail();
    }
    if args.format != PlanFormat::Table {
        notes
            .iter()
            .for_each(|note| console::say(level(note), &note.text));
    }
    args.selection.print(
        context,
        &table::retention::table(&plan),
        |report, out| match args.format {
            PlanFormat::Table => write_text(&plan, &health, &notes, report, args.all, out),
            PlanFormat::Json => write_json(&plan, &health, &notes, report, out),
            PlanFormat::Csv => report.write(Format::Csv, out),
            PlanFormat::Paths0 => {
                let mut doomed = report
                    .rows
                    .iter()
                    .filter(|row| plan.verdict(**row) == Verdict::Delete);
                doomed.try_for_each(|row| {
                    out.write_all(&[&*plan.inventory.raw_path(plan.entry(*row)), b"\0"].concat())
                })
            }
        },
    )
}

fn plan(context: &Context, args: &Args) -> Result<Plan> {
    let conf = args.settings.conf(&[
        ("--max-age", keys::MAX_AGE, &args.max_age),
        ("--max-num", keys::MAX_NUM, &args.max_num),
    ])?;
    let mode = args.server.map(|server| match server {
        Server::Running => Mode::Running,
        Server::Restarted => Mode::Restarted,
    });
    let mut settings = Settings::resolve(
        conf,
        Servers {
            version: args.settings.spark_version,
            mode,
        },
    )?;
    settings.max_items = args.max_items.unwrap_or(settings.max_items);
    let now = args
        .now
        .as_deref()
        .map_or(Ok(units::now()), |now| moment(now, context))?;
    if let Some(file) = &args.listing {
        let inventory = read(file)
            .map_err(Into::into)
            .and_then(|bytes| {
                retention::read_listing(&bytes, &args.directories, &settings, &context.zone)
            })
            .with_context(|| format!("cannot read the listing {}", file.display()))?;
        return Ok(Plan::new(&Arc::new(inventory), &settings, now));
    }
    let line = Mutex::new(ProgressLine::new());
    let plan = retention::scan(
        &retention::places(&args.directories, &settings)?,
        &settings,
        now,
        &|watch| {
            let mut line = lock(&line);
            line.update(|| {
                format!(
                    "listed {}, read {}",
                    count(watch.listed as i64),
                    count(watch.read as i64)
                )
            });
            true
        },
    );
    plan?.context("the scan was cancelled")
}

fn moment(text: &str, context: &Context) -> Result<i64> {
    // A smaller number is more likely seconds, a year or a date without dashes than a moment before 1974.
    let is_plausible =
        |millis: &i64| text.parse::<i64>().is_err() || (1 << 37..1 << 47).contains(millis);
    Unit::Time
        .parse(text, &context.zone)
        .filter(is_plausible)
        .with_context(|| {
            format!(
                "--now is {text:?}; it takes {}, or milliseconds since 1970",
                Unit::Time.examples()
            )
        })
}

fn read(file: &Path) -> io::Result<Vec<u8>> {
    if file != "-" {
        return std::fs::read(file);
    }
    let mut bytes = Vec::new();
    io::stdin().read_to_end(&mut bytes).map(|_| bytes)
}
