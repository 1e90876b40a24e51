//! What the History Server's compactor would do to a rolling log.

mod filter;
mod loss;
mod output;
mod preview;
mod sentences;
mod subject;

use anyhow::Result;
pub use loss::{Loss, LossKind};
pub use preview::{Fold, Preview, Skip, preview};

use super::naming::spark_codec;
use super::settings::{NO_LIMIT, Reader};
use super::{Shown, Version, keys};
use crate::codec::Codec;
use crate::spark_conf::Conf;

/// What the compactor goes by.
#[derive(Clone, Debug)]
pub struct Settings {
    pub version: Version,
    pub max_files: usize,
    pub threshold: f64,
    /// That of the server's own settings, which it writes compact files in whatever their names say.
    pub codec: Codec,
    /// Whether the titles of what is lost keep their secrets.
    pub reveal: bool,
    /// Each value with its origin.
    pub shown: Vec<Shown>,
    /// What a person should know about the settings, as sentences.
    pub notes: Vec<String>,
}

impl Settings {
    /// Without a version, for the newest that is modelled.
    pub fn resolve(conf: &Conf, version: Option<Version>) -> Result<Self> {
        let (mut reader, version) = (Reader::new(conf), version.unwrap_or(Version::NEWEST));
        let positive = |text: &str| text.parse::<i32>().ok().filter(|files| *files > 0);
        let max_files = reader.read(
            keys::MAX_FILES,
            NO_LIMIT,
            "a whole number from 1 to 2147483647",
            positive,
        )?;
        let number = |text: &str| text.parse::<f64>().ok().filter(|number| number.is_finite());
        let threshold = reader.read(keys::THRESHOLD, "0.7", "a number such as 0.7", number)?;
        let named = |text: &str| {
            if text.eq_ignore_ascii_case("none") {
                Some(Codec::Plain)
            } else {
                codec(text)
            }
        };
        let codec = match reader.flag(
            keys::COMPRESS,
            if version.compresses_by_default() {
                "true"
            } else {
                "false"
            },
        )? {
            true => reader.read(keys::CODEC, "zstd", "zstd, lz4, snappy, lzf or none", named)?,
            false => Codec::Plain,
        };
        let Reader {
            shown, mut notes, ..
        } = reader;
        if max_files == i32::MAX {
            notes.push(format!(
                "Compaction is off in these settings; set {} to preview it.",
                keys::MAX_FILES
            ));
        }
        Ok(Self {
            version,
            max_files: max_files as usize,
            threshold,
            codec,
            reveal: false,
            shown,
            notes,
        })
    }
}

/// By its short name or its class.
fn codec(name: &str) -> Option<Codec> {
    let class = name
        .strip_prefix("org.apache.spark.io.")
        .and_then(|class| class.strip_suffix("CompressionCodec"));
    spark_codec(class.unwrap_or(name))
}
