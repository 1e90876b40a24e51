//! What a log's name says before the log is opened.

use crate::codec::Codec;
use crate::layout::names::{self, COMPACT, IN_PROGRESS, ROLLING_DIRECTORY};

/// The codec that the server picks for a file. `None` if the name ends in something that it does
/// not know.
pub fn named_codec(name: &str) -> Option<Codec> {
    let name = name.strip_suffix(COMPACT).unwrap_or(name);
    let name = name.strip_suffix(IN_PROGRESS).unwrap_or(name);
    match name.trim_end_matches('.').rsplit_once('.') {
        Some((_, suffix)) => spark_codec(suffix),
        None => Some(Codec::Plain),
    }
}

/// One of the codecs that Spark has, by its short name.
pub fn spark_codec(name: &str) -> Option<Codec> {
    [Codec::Zstd, Codec::Lz4, Codec::Snappy, Codec::Lzf]
        .into_iter()
        .find(|codec| codec.name().eq_ignore_ascii_case(name))
}

#[derive(Clone, Copy, PartialEq)]
pub struct AttemptName<'a> {
    pub id: &'a str,
    /// Empty if the application has no attempts.
    pub attempt: &'a str,
}

/// The application id in a name, and the attempt's number that may follow it after an underscore.
pub fn named_attempt(name: &str) -> AttemptName<'_> {
    let base = names::base(name.strip_prefix(ROLLING_DIRECTORY).unwrap_or(name));
    if let Some((id, attempt)) = base.rsplit_once('_')
        && attempt.len() <= 2
        && attempt.parse::<u8>().is_ok()
        && is_whole_id(id)
    {
        return AttemptName { id, attempt };
    }
    AttemptName {
        id: base,
        attempt: "",
    }
}

/// YARN's own ids end in a number after a second underscore, which is no attempt.
fn is_whole_id(id: &str) -> bool {
    match id.strip_prefix("application_") {
        Some(rest) => rest.contains('_'),
        None => true,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn names_give_ids() {
        for (name, id) in [
            ("application_17_0001_2.lz4", "application_17_0001"),
            ("application_17_1", "application_17_1"),
            ("eventlog_v2_app-1-0001_1", "app-1-0001"),
            ("local-9.inprogress", "local-9"),
        ] {
            assert_eq!(named_attempt(name).id, id);
        }
    }

    #[test]
    fn names_give_codecs() {
        for (name, codec) in [
            ("a", Some(Codec::Plain)),
            ("a.ZSTD.inprogress", Some(Codec::Zstd)),
            ("a.lz4.compact", Some(Codec::Lz4)),
            ("a.inprogress", Some(Codec::Plain)),
            ("a.gz", None),
            ("a.zstd.bak", None),
        ] {
            assert_eq!(named_codec(name), codec, "{name}");
        }
    }
}
