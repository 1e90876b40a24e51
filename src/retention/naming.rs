//! What a log's name says before the log is opened.

use std::io;
use std::sync::Arc;

use super::Entry;
use crate::codec::{Codec, MAGIC_BYTES};
use crate::layout::names::{self, COMPACT, IN_PROGRESS, ROLLING_DIRECTORY};
use crate::source::{Blob, Node};

/// The codec that the server picks for a file. `None` where the name ends in something that it does not know.
pub(super) fn named_codec(name: &str) -> Option<Codec> {
    let name = name.strip_suffix(COMPACT).unwrap_or(name);
    let name = name.strip_suffix(IN_PROGRESS).unwrap_or(name);
    let Some((_, suffix)) = name.trim_end_matches('.').rsplit_once('.') else {
        return Some(Codec::Plain);
    };
    spark_codec(suffix)
}

pub(super) fn spark_codec(name: &str) -> Option<Codec> {
    [Codec::Zstd, Codec::Lz4, Codec::Snappy, Codec::Lzf]
        .into_iter()
        .find(|codec| codec.name().eq_ignore_ascii_case(name))
}

/// Whether the file is encoded as its name says.
pub(super) fn is_as_named(file: &Node, blob: &Arc<dyn Blob>) -> io::Result<bool> {
    Ok(named_codec(&file.name()) == Some(Codec::sniff(&blob.read(0, MAGIC_BYTES)?)))
}

/// The application id in a name, and the attempt's number if there is one.
pub(super) fn named_attempt(name: &str) -> (&str, &str) {
    let base = names::base(name.strip_prefix(ROLLING_DIRECTORY).unwrap_or(name));
    // YARN's own ids end in a number after a second underscore.
    let is_whole = |id: &str| {
        id.strip_prefix("application_")
            .is_none_or(|rest| rest.contains('_'))
    };
    match base.rsplit_once('_') {
        Some((id, attempt))
            if attempt.len() <= 2 && attempt.parse::<u8>().is_ok() && is_whole(id) =>
        {
            (id, attempt)
        }
        _ => (base, ""),
    }
}

/// Whether the name is of a kind that one of Spark's cluster managers gives out.
pub(super) fn has_usual_name(entry: &Entry) -> bool {
    let name = entry.name.as_encoded_bytes();
    let name = name
        .strip_prefix(ROLLING_DIRECTORY.as_bytes())
        .unwrap_or(name);
    ["application_", "app-", "spark-", "local-"]
        .iter()
        .any(|prefix| name.starts_with(prefix.as_bytes()))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn names_give_ids_and_codecs() {
        let names = [
            "application_17_0001_2.lz4",
            "application_17_1",
            "eventlog_v2_app-1-0001_1",
            "local-9.inprogress",
        ];
        assert_eq!(
            names.map(|name| named_attempt(name).0),
            [
                "application_17_0001",
                "application_17_1",
                "app-1-0001",
                "local-9"
            ]
        );
        let names = [
            "a",
            "a.ZSTD.inprogress",
            "a.lz4.compact",
            "a.inprogress",
            "a.gz",
            "a.zstd.bak",
        ];
        let (plain, zstd, lz4) = (Some(Codec::Plain), Some(Codec::Zstd), Some(Codec::Lz4));
        assert_eq!(
            names.map(named_codec),
            [plain, zstd, lz4, plain, None, None]
        );
    }
}
