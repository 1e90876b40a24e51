//! How an event log is told from other JSON.

/// How the names of events begin.
pub const EVENT_PREFIXES: [&[u8]; 4] = [
    b"SparkListener",
    b"org.apache.spark.",
    b"DBCEvent",
    b"com.databricks.",
];
