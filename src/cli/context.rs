//! What every command shares: the global options, and getting from a SOURCE to a loaded log.

use std::ffi::OsStr;
use std::io::IsTerminal;
use std::path::PathBuf;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex, mpsc};
use std::time::Duration;

use anyhow::{Context as _, Result, anyhow, ensure};

use super::console::{self, ProgressLine};
use crate::cache::Cache;
use crate::catalog::{self, Choice};
use crate::ingest::{Loader, Options, Problem, Snapshot};
use crate::layout::Log;
use crate::source::{self, Node};
use crate::threads::lock;
use crate::units::{self, Unit, Zone};
use crate::{demo, spark_conf};

#[derive(Clone, clap::Args)]
#[command(next_help_heading = "Options for every command")]
pub struct Globals {
    /// Pick one of several logs by its application's id, or by its name, which means the latest run
    #[arg(long, global = true, value_name = "ID|NAME")]
    app: Option<String>,
    /// Pick an attempt of the application [default: the latest]
    #[arg(long, global = true)]
    attempt: Option<String>,
    /// Exit with status 1 if the log is damaged
    #[arg(long, global = true)]
    strict: bool,
    /// Show passwords, tokens and other secrets instead of masking them
    #[arg(long, global = true)]
    pub reveal: bool,
    /// Neither read nor write the cache
    #[arg(long, global = true)]
    no_cache: bool,
    /// Trust the certificates in this PEM file, beside the system's
    #[arg(long, global = true, env = "EMBERLOG_CA_FILE", value_name = "FILE")]
    ca_file: Option<PathBuf>,
    /// Show and read times in the local zone instead of UTC
    #[arg(long, global = true)]
    local_time: bool,
    /// Draw the terminal app with ASCII characters only
    #[arg(long, global = true)]
    pub ascii: bool,
}

pub struct Context {
    pub globals: Globals,
    pub zone: Zone,
    pub cache: Option<Cache>,
    failed: AtomicBool,
    /// A notice has been printed.
    told: Mutex<bool>,
}

fn remote_settings(globals: &Globals, cache: Option<Cache>) -> Result<source::Settings> {
    let variable = |name| std::env::var(name).ok().filter(|value| !value.is_empty());
    let mut settings = source::Settings {
        cache,
        ca_file: globals.ca_file.clone(),
        ..source::Settings::default()
    };
    if let Some(text) = variable("EMBERLOG_TIMEOUT") {
        let millis = Unit::Millis
            .parse(&text, &Zone::UTC)
            .and_then(|millis| u32::try_from(millis).ok());
        let takes = || {
            format!(
                "EMBERLOG_TIMEOUT is {text:?}, but takes {}",
                Unit::Millis.examples()
            )
        };
        settings.timeout = Duration::from_millis(
            millis
                .filter(|millis| *millis > 0)
                .with_context(takes)?
                .into(),
        );
    }
    settings.credentials = variable("EMBERLOG_AUTH").unwrap_or_default();
    let is_pair = |pair: &str| {
        pair.split_once('=')
            .is_some_and(|(server, _)| server.contains("://"))
    };
    let form = "EMBERLOG_AUTH takes SERVER=TOKEN or SERVER=USER:PASSWORD, as in https://spark.example.com=TOKEN";
    ensure!(settings.credentials.split_whitespace().all(is_pair), form);
    Ok(settings)
}

impl Context {
    pub fn new(globals: Globals) -> Result<Self> {
        let zone = if globals.local_time {
            Zone::local()
        } else {
            Zone::UTC
        };
        let cache = if globals.no_cache {
            None
        } else {
            Cache::from_environment()?
        };
        source::configure(remote_settings(&globals, cache.clone())?);
        Ok(Self {
            globals,
            zone,
            cache,
            failed: AtomicBool::new(false),
            told: Mutex::new(false),
        })
    }

    /// Makes the exit status 1.
    pub fn fail(&self) {
        self.failed.store(true, Ordering::Relaxed);
    }

    pub fn has_failed(&self) -> bool {
        self.failed.load(Ordering::Relaxed)
    }

    pub fn choice(&self) -> Choice {
        Choice {
            app: self.globals.app.clone(),
            attempt: self.globals.attempt.clone(),
        }
    }

    pub fn warn(&self, message: &str) {
        console::say("warning", message);
        if self.globals.strict {
            self.fail();
        }
    }

    pub fn report(&self, problems: &[Problem]) {
        for Problem { is_damage, message } in problems {
            if *is_damage {
                self.warn(message)
            } else {
                console::say("note", message)
            }
        }
    }

    /// See [`Node::notice`].
    pub fn tell_notice(&self, node: &Node) {
        let mut told = lock(&self.told);
        if !*told && let Some(notice) = node.notice() {
            console::say("note", &format!("{}: {notice}", node.show()));
            *told = true;
        }
    }

    /// Does `work`, and meanwhile shows how much it has had to fetch from `root`.
    pub fn while_fetching<T>(&self, root: &Node, work: impl FnOnce() -> T) -> T {
        if !root.is_remote() {
            return work();
        }
        std::thread::scope(|scope| {
            let (_working, ended) = mpsc::channel::<()>();
            scope.spawn(move || {
                let (mut line, before) = (ProgressLine::new(), source::fetched_bytes());
                while ended.recv_timeout(Duration::from_millis(100))
                    == Err(mpsc::RecvTimeoutError::Timeout)
                {
                    line.update(|| {
                        format!(
                            "fetching: {}",
                            units::bytes((source::fetched_bytes() - before) as i64)
                        )
                    });
                }
            });
            work()
        })
    }

    /// The place that SOURCE names, and which of its logs is meant. A word that is no path is an application's id.
    pub fn locate(&self, source: &OsStr) -> Result<(Node, Choice)> {
        ensure!(
            source != "-" || !std::io::stdin().is_terminal(),
            "- reads a log from standard input, but that is a terminal"
        );
        let not_found = match demo::locate(source) {
            Err(error) if source::is_not_found(&error) && !source::is_remote(source) => error,
            located => {
                return Ok((
                    located.inspect(|root| self.tell_notice(root))?,
                    self.choice(),
                ));
            }
        };
        let Some(id) = source
            .to_str()
            .filter(|id| !id.is_empty() && !id.contains(['/', '\\']))
        else {
            return Err(not_found);
        };
        let choice = Choice {
            app: Some(id.into()),
            ..self.choice()
        };
        let mut directories = spark_conf::log_directories()?.into_iter().peekable();
        while let Some(directory) = directories.next() {
            let root = Node::locate(&directory).with_context(|| {
                format!("{id} is not a file, and cannot be looked up as an application")
            });
            if directories.peek().is_none()
                || root
                    .as_ref()
                    .is_ok_and(|root| catalog::pick(root, &choice, self.cache.as_ref()).is_ok())
            {
                return Ok((root?, choice));
            }
        }
        Err(anyhow!(
            "{not_found:#}; to look up an application's id, set EMBERLOG_DIR to the directory of logs"
        ))
    }

    pub fn log(&self, source: &OsStr) -> Result<Log> {
        let (root, choice) = self.locate(source)?;
        self.pick(&root, &choice)
    }

    pub fn pick(&self, root: &Node, choice: &Choice) -> Result<Log> {
        let (log, note) =
            self.while_fetching(root, || catalog::pick(root, choice, self.cache.as_ref()))?;
        note.inspect(|note| console::say("note", note));
        self.tell_notice(&log.root);
        Ok(log)
    }

    pub fn load(&self, source: &OsStr) -> Result<Arc<Snapshot>> {
        self.load_log(self.log(source)?)
    }

    /// Loads the log, and says on standard error what is missing from it.
    pub fn load_log(&self, log: Log) -> Result<Arc<Snapshot>> {
        let root = log.root.clone();
        let log = self.while_fetching(&root, || log.downloaded())?;
        let mut line = ProgressLine::new();
        let loaded = Loader::new(
            log,
            Options {
                reveal: self.globals.reveal,
                ..Options::default()
            },
            self.cache.clone(),
        )
        .load(|watch| {
            line.update(|| format!("reading: {}", watch.share()));
            true
        });
        drop(line);
        let snapshot = Arc::new(loaded?.context("the read was cancelled")?);
        self.tell_notice(&snapshot.log.root);
        self.report(&snapshot.problems);
        // The process is about to end, which frees a large model faster than taking it apart would.
        std::mem::forget(snapshot.clone());
        Ok(snapshot)
    }
}
