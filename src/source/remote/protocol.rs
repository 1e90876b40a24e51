//! The three read requests that a protocol has to offer.
//!
//! An error's kind says what can be done about it: see [`is_passing`].

use std::io::{self, ErrorKind};
use std::ops::Range;

use async_trait::async_trait;
use bytes::Bytes;
use futures_util::stream::BoxStream;
use twox_hash::XxHash3_64;

use super::settings::settings;
use crate::source::{Kind, Meta};

/// As the end of a range: as far as the file goes.
pub const TO_THE_END: u64 = u64::MAX;

/// Paths start with a slash. No call may wait on a silent server for longer than the timeout.
#[async_trait]
pub trait Protocol: Send + Sync {
    async fn stat(&self, path: &str) -> io::Result<Meta>;

    /// `from` is the `next` of the page before.
    async fn list(&self, path: &str, from: Option<&str>) -> io::Result<Page>;

    /// `range` is not empty, and `listed` is what the file was last seen as.
    async fn get(&self, path: &str, listed: &Meta, range: Range<u64>) -> io::Result<Body>;

    /// Tells apart what one URL can mean under different settings.
    fn endpoint(&self) -> String {
        String::new()
    }

    fn has_ranges(&self) -> bool {
        true
    }

    /// If not, the file is read to wherever it ends.
    fn is_size_exact(&self, _listed: &Meta) -> bool {
        true
    }

    /// Corrects what only a whole listing can show.
    fn review(&self, _entries: &mut [(String, Meta)]) {}

    /// From now on the terminal is somebody else's.
    fn stop_prompting(&self) {}
}

#[derive(Default)]
pub struct Page {
    pub entries: Vec<(String, Meta)>,
    pub next: Option<String>,
}

pub struct Body {
    /// The offset of the first chunk, which may lie before the range. The chunks may also go on past it.
    pub start: u64,
    /// The file as it is now, if the answer says.
    pub now: Option<Meta>,
    pub chunks: BoxStream<'static, io::Result<Bytes>>,
}

/// Whether the same request may succeed later.
pub fn is_passing(error: &io::Error) -> bool {
    use ErrorKind::*;
    matches!(
        error.kind(),
        TimedOut | NotConnected | ConnectionReset | ResourceBusy
    )
}

pub fn cut(why: impl std::fmt::Display) -> io::Error {
    io::Error::new(
        ErrorKind::ConnectionReset,
        format!("the transfer was cut ({why})"),
    )
}

pub fn silent() -> io::Error {
    let timeout = crate::units::duration(settings().timeout.as_millis() as i64);
    io::Error::new(
        ErrorKind::TimedOut,
        format!("the server was silent for {timeout}; EMBERLOG_TIMEOUT allows more"),
    )
}

pub fn replaced() -> io::Error {
    io::Error::other("it was replaced on the server while it was being read; open it again")
}

pub async fn in_time<T>(future: impl Future<Output = T>) -> io::Result<T> {
    tokio::time::timeout(settings().timeout, future)
        .await
        .map_err(|_| silent())
}

pub fn directory() -> Meta {
    Meta {
        kind: Kind::Directory,
        ..Meta::default()
    }
}

/// A file whose `stamp` and size together change with every write.
pub fn file(size: u64, modified: Option<i64>, stamp: Option<&str>) -> Meta {
    let version = stamp.map(|stamp| XxHash3_64::oneshot_with_seed(size, stamp.as_bytes()));
    Meta {
        size,
        modified,
        version,
        ..Meta::default()
    }
}

/// Whether a time in whole seconds is old enough that another write would have to change it.
pub fn is_settled(modified: i64, now: i64) -> bool {
    now.abs_diff(modified) >= 2_000
}

pub fn identity(name: &[u8]) -> Option<(u64, u64)> {
    Some((
        XxHash3_64::oneshot_with_seed(1, name),
        XxHash3_64::oneshot_with_seed(2, name),
    ))
}

pub fn join(directory: &str, name: &str) -> String {
    format!("{}/{name}", directory.trim_end_matches('/'))
}
