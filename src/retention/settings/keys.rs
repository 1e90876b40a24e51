//! The names of the History Server's settings.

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

const OLD_MAX_AGE: &str = "spark.history.fs.cleaner.maxAge.seconds";
const OLD_INTERVAL: &str = "spark.history.fs.cleaner.interval.seconds";

/// The name that Spark still reads when the key itself is not set.
pub(super) fn old_name(key: &str) -> Option<&'static str> {
    match key {
        MAX_AGE => Some(OLD_MAX_AGE),
        INTERVAL => Some(OLD_INTERVAL),
        _ => None,
    }
}

/// Whether the key looks like one of the cleaner's, but is none.
pub(super) fn is_misspelt(key: &str) -> bool {
    const KNOWN: [&str; 6] = [
        ENABLED,
        INTERVAL,
        MAX_AGE,
        MAX_NUM,
        OLD_MAX_AGE,
        OLD_INTERVAL,
    ];
    const PREFIXES: [&str; 2] = ["spark.history.fs.cleaner.", "spark.history.cleaner."];
    let lower = key.to_ascii_lowercase();
    PREFIXES.iter().any(|prefix| lower.starts_with(prefix)) && !KNOWN.contains(&key)
}
