//! The settings that the cleaner and the compactor go by, checked and with their origins.

use anyhow::Result;

use super::Servers;
use crate::spark_conf::{self, Conf, Origin, Value};
use crate::units::{self, DAY, SECOND};

pub mod keys {
    pub const LOG_DIRECTORY: &str = "spark.history.fs.logDirectory";
    pub const ENABLED: &str = "spark.history.fs.cleaner.enabled";
    pub const INTERVAL: &str = "spark.history.fs.cleaner.interval";
    pub const MAX_AGE: &str = "spark.history.fs.cleaner.maxAge";
    pub const MAX_NUM: &str = "spark.history.fs.cleaner.maxNum";
    pub const STORE: &str = "spark.history.store.path";
    pub const OPTIMIZED: &str = "spark.history.fs.inProgressOptimization.enabled";
    pub const UNSCANNED: &str = "spark.history.fs.update.scanDisabledPathPatterns";
    pub const DRIVER_DIRECTORY: &str = "spark.driver.log.dfsDir";
    pub const DRIVER_ENABLED: &str = "spark.history.fs.driverlog.cleaner.enabled";
    pub const DRIVER_INTERVAL: &str = "spark.history.fs.driverlog.cleaner.interval";
    pub const DRIVER_MAX_AGE: &str = "spark.history.fs.driverlog.cleaner.maxAge";
    pub const MAX_FILES: &str = "spark.history.fs.eventLog.rolling.maxFilesToRetain";
    pub const THRESHOLD: &str = "spark.history.fs.eventLog.rolling.compaction.score.threshold";
    pub const COMPRESS: &str = "spark.eventLog.compress";
    pub const CODEC: &str = "spark.eventLog.compression.codec";
}

/// The default of HDFS's `dfs.namenode.fs-limits.max-directory-items`.
const HDFS_ITEMS: u64 = 1 << 20;
/// Keys that Spark still reads when the one before them is not set.
const OLD_NAMES: [(&str, &str); 2] = [
    (keys::MAX_AGE, "spark.history.fs.cleaner.maxAge.seconds"),
    (keys::INTERVAL, "spark.history.fs.cleaner.interval.seconds"),
];
pub(super) const NO_LIMIT: &str = "2147483647";

/// A setting as it was written.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Shown {
    pub key: &'static str,
    pub value: String,
    pub origin: Origin,
}

/// A value that Spark would refuse.
#[derive(Debug, thiserror::Error)]
#[error("{what}; it takes {forms}")]
pub struct InvalidSetting {
    /// The setting, its value and its origin.
    what: String,
    /// The values that it takes, in words.
    pub forms: &'static str,
}

/// Reads typed values, and keeps what it read.
pub(super) struct Reader<'a> {
    conf: &'a Conf,
    pub shown: Vec<Shown>,
    pub notes: Vec<String>,
}

impl<'a> Reader<'a> {
    pub fn new(conf: &'a Conf) -> Self {
        Self {
            conf,
            shown: Vec::new(),
            notes: conf.caveats.clone(),
        }
    }

    /// `default` is a value, or a key that was read earlier and that this one follows.
    pub fn read<T>(
        &mut self,
        key: &'static str,
        default: &'static str,
        forms: &'static str,
        parse: impl Fn(&str) -> Option<T>,
    ) -> Result<T> {
        let old_name = || {
            OLD_NAMES
                .iter()
                .find(|(new, _)| *new == key)
                .and_then(|(_, old)| self.conf.get(old))
        };
        let Value { text, origin } = self.conf.get(key).or_else(old_name).unwrap_or_else(|| {
            match self.shown.iter().find(|shown| shown.key == default) {
                Some(leader) => Value {
                    text: leader.value.clone(),
                    origin: Origin::Inherited(default),
                },
                None => Value {
                    text: default.into(),
                    origin: Origin::Default,
                },
            }
        });
        let hint = if text.contains('#') {
            " (a comment needs a line of its own)"
        } else {
            ""
        };
        let parsed = parse(&text).ok_or_else(|| InvalidSetting {
            what: format!("{key} is {text:?} (from {origin}){hint}"),
            forms,
        });
        self.shown.push(Shown {
            key,
            value: text,
            origin,
        });
        Ok(parsed?)
    }

    pub fn flag(&mut self, key: &'static str, default: &'static str) -> Result<bool> {
        self.read(key, default, "true or false", |text| {
            text.to_ascii_lowercase().parse().ok()
        })
    }

    /// In milliseconds.
    fn time(&mut self, key: &'static str, default: &'static str) -> Result<i64> {
        // Spark's own arithmetic overflows not far beyond this.
        const LONGEST: i64 = 100_000_000 * DAY;
        let millis = self.read(key, default, spark_conf::TIME_FORMS, |text| {
            spark_conf::seconds(text)?
                .checked_mul(SECOND)
                .filter(|millis| (-LONGEST..=LONGEST).contains(millis))
        })?;
        if let Some(Shown { value, origin, .. }) = self.shown.last()
            && !matches!(origin, Origin::Inherited(_))
        {
            let seconds = units::plural(millis / SECOND, "second");
            if value.parse::<i64>().is_ok_and(|bare| bare > 0) {
                self.notes.push(format!(
                    "{key}={value} means {seconds}, not days; for days write {value}d."
                ));
            } else if value.ends_with(['m', 'M']) {
                self.notes
                    .push(format!("{key}={value} is in minutes, not months."));
            }
        }
        Ok(millis)
    }

    /// For a key that is shown only where it is set.
    fn optional(&mut self, key: &'static str) -> Option<String> {
        let Value { text, origin } = self.conf.get(key).filter(|value| !value.text.is_empty())?;
        self.shown.push(Shown {
            key,
            value: text.clone(),
            origin,
        });
        Some(text)
    }
}

#[derive(Clone, Debug)]
pub(super) struct DriverLogs {
    pub directory: String,
    pub cleaned: bool,
    pub interval: i64,
    pub max_age: i64,
}

/// What the cleaner goes by. Times are in milliseconds.
#[derive(Clone, Debug)]
pub struct Settings {
    pub servers: Servers,
    /// The most entries that one directory may hold.
    pub max_items: u64,
    pub enabled: bool,
    pub interval: i64,
    pub max_age: i64,
    pub max_num: i64,
    /// Each value with its origin.
    pub shown: Vec<Shown>,
    pub(super) conf: Conf,
    pub(super) notes: Vec<String>,
    pub(super) has_store: bool,
    /// Whether the server leaves the end of an `.inprogress` log unread.
    pub(super) optimized: bool,
    pub(super) unscanned: Vec<fancy_regex::Regex>,
    pub(super) driver_logs: Option<DriverLogs>,
}

impl Settings {
    pub fn resolve(conf: Conf, servers: Servers) -> Result<Self> {
        let mut reader = Reader::new(&conf);
        reader.optional(keys::LOG_DIRECTORY);
        let enabled = reader.flag(keys::ENABLED, "false")?;
        let interval = reader.time(keys::INTERVAL, "1d")?;
        let max_age = reader.time(keys::MAX_AGE, "7d")?;
        let whole = "a whole number up to 2147483647, in digits alone";
        let max_num = reader
            .read(keys::MAX_NUM, NO_LIMIT, whole, |text| {
                text.parse::<i32>().ok()
            })?
            .into();
        let has_store = reader.optional(keys::STORE).is_some();
        let optimized =
            conf.get(keys::OPTIMIZED).is_none() || reader.flag(keys::OPTIMIZED, "true")?;
        let unscanned = match conf.get(keys::UNSCANNED) {
            Some(_) => reader.read(
                keys::UNSCANNED,
                "",
                "regular expressions, separated by commas",
                patterns,
            )?,
            None => Vec::new(),
        };
        let driver_logs = match reader.optional(keys::DRIVER_DIRECTORY) {
            Some(directory) => Some(DriverLogs {
                directory,
                // Where it follows a cleaner that is off, it is previewed as on along with it.
                cleaned: reader.flag(keys::DRIVER_ENABLED, keys::ENABLED)?
                    || conf.get(keys::DRIVER_ENABLED).is_none(),
                interval: reader.time(keys::DRIVER_INTERVAL, keys::INTERVAL)?,
                max_age: reader.time(keys::DRIVER_MAX_AGE, keys::MAX_AGE)?,
            }),
            None => None,
        };
        let Reader {
            shown, mut notes, ..
        } = reader;
        notes.extend(
            conf.keys()
                .filter(|key| is_misspelt(key))
                .map(|key| format!("Spark has no setting {key}.")),
        );
        Ok(Self {
            servers,
            max_items: HDFS_ITEMS,
            enabled,
            interval,
            max_age,
            max_num,
            shown,
            conf,
            notes,
            has_store,
            optimized,
            unscanned,
            driver_logs,
        })
    }

    /// The same with one value changed. `how` is shown as its origin.
    pub fn with(&self, key: &str, value: &str, how: &'static str) -> Result<Self> {
        let mut conf = self.conf.clone();
        conf.set(key, value, Origin::Typed(how));
        Ok(Self {
            max_items: self.max_items,
            ..Self::resolve(conf, self.servers)?
        })
    }
}

fn patterns(list: &str) -> Option<Vec<fancy_regex::Regex>> {
    let listed = list
        .split(',')
        .map(str::trim)
        .filter(|pattern| !pattern.is_empty());
    listed
        .map(|pattern| fancy_regex::Regex::new(&format!("^(?:{pattern})$")).ok())
        .collect()
}

fn is_misspelt(key: &str) -> bool {
    let known = [
        keys::ENABLED,
        keys::INTERVAL,
        keys::MAX_AGE,
        keys::MAX_NUM,
        OLD_NAMES[0].1,
        OLD_NAMES[1].1,
    ];
    let lower = key.to_ascii_lowercase();
    (lower.starts_with("spark.history.fs.cleaner.") || lower.starts_with("spark.history.cleaner."))
        && !known.contains(&key)
}
