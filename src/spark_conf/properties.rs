//! Properties files.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use encoding_rs::{Encoding, UTF_8};

/// The properties file that a History Server on this machine would read.
pub fn default_file() -> Option<PathBuf> {
    let directory = conf_directory()?;
    ["spark-history-server.conf", "spark-defaults.conf"]
        .into_iter()
        .map(|name| directory.join(name))
        .find(|file| file.is_file())
}

pub fn conf_directory() -> Option<PathBuf> {
    let path_in = |variable| {
        let value = std::env::var_os(variable)?;
        (!value.is_empty()).then(|| PathBuf::from(value))
    };
    path_in("SPARK_CONF_DIR").or_else(|| Some(path_in("SPARK_HOME")?.join("conf")))
}

pub struct Properties {
    /// Trimmed, as Spark trims them.
    pub values: BTreeMap<String, String>,
    /// The encoding that a mark at the start of the file named. Spark knows no such mark.
    pub byte_order_mark: Option<&'static Encoding>,
}

pub fn read_properties(file: &Path) -> Result<Properties> {
    let cannot_read = || format!("cannot read {}", file.display());
    let bytes = std::fs::read(file).with_context(cannot_read)?;
    // A byte-order mark overrides UTF-8 here.
    let (text, ..) = UTF_8.decode(&bytes);
    ensure!(
        !text.contains('\0'),
        "{} holds zero bytes, so it is not a properties file in UTF-8",
        file.display()
    );
    let mut values = BTreeMap::new();
    java_properties::PropertiesIter::new_with_encoding(text.as_bytes(), UTF_8)
        .read_into(|key, value| {
            values.insert(key, value.trim().to_owned());
        })
        .with_context(cannot_read)?;
    Ok(Properties {
        values,
        byte_order_mark: Encoding::for_bom(&bytes).map(|(encoding, _)| encoding),
    })
}
