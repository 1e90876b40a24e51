//! The settings that the compactor goes by, checked and with their origins.

use anyhow::Result;

use crate::codec::Codec;
use crate::retention::inventory::names::spark_codec;
use crate::retention::settings::{Fallback, NO_LIMIT, SettingsReader, Shown, keys};
use crate::retention::version::Version;
use crate::spark_conf::Conf;

#[derive(Clone, Debug)]
pub struct Settings {
    pub version: Version,
    /// How many of the newest files are left as they are.
    pub max_files: usize,
    /// The least score at which a log is compacted.
    pub threshold: f64,
    /// The server writes compact files in the codec of its own settings, whatever their names say.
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
        let version = version.unwrap_or(Version::NEWEST);
        let mut reader = SettingsReader::new(conf);
        let mut settings = Self {
            version,
            max_files: read_max_files(&mut reader)?,
            threshold: read_threshold(&mut reader)?,
            codec: read_codec(&mut reader, version)?,
            reveal: false,
            shown: reader.shown,
            notes: reader.notes,
        };
        if !settings.is_on() {
            let key = keys::MAX_FILES;
            let note = format!("Compaction is off in these settings; set {key} to preview it.");
            settings.notes.push(note);
        }
        Ok(settings)
    }

    /// By default the server retains every file, and so never compacts.
    pub fn is_on(&self) -> bool {
        self.max_files < i32::MAX as usize
    }
}

fn read_max_files(reader: &mut SettingsReader) -> Result<usize> {
    let forms = "a whole number from 1 to 2147483647";
    let parse = |text: &str| match text.parse::<i32>() {
        Ok(files @ 1..) => Some(files as usize),
        _ => None,
    };
    Ok(reader.read(keys::MAX_FILES, NO_LIMIT, forms, parse)?)
}

fn read_threshold(reader: &mut SettingsReader) -> Result<f64> {
    let forms = "a number such as 0.7";
    let parse = |text: &str| text.parse::<f64>().ok().filter(|number| number.is_finite());
    Ok(reader.read(keys::THRESHOLD, Fallback::Value("0.7"), forms, parse)?)
}

fn read_codec(reader: &mut SettingsReader, version: Version) -> Result<Codec> {
    let by_default = if version.compresses_by_default() {
        "true"
    } else {
        "false"
    };
    if !reader.flag(keys::COMPRESS, Fallback::Value(by_default))? {
        return Ok(Codec::Plain);
    }
    let forms = "zstd, lz4, snappy, lzf or none";
    Ok(reader.read(keys::CODEC, Fallback::Value("zstd"), forms, parse_codec)?)
}

/// By its short name or its class.
fn parse_codec(name: &str) -> Option<Codec> {
    if name.eq_ignore_ascii_case("none") {
        return Some(Codec::Plain);
    }
    let class = name.strip_prefix("org.apache.spark.io.");
    let in_class = class.and_then(|class| class.strip_suffix("CompressionCodec"));
    spark_codec(in_class.unwrap_or(name))
}
