//! Derives the cache's version from the sources that decide what is stored, so that nobody has to remember to raise it.

use std::hash::{DefaultHasher, Hasher};
use std::path::Path;

const STORED_BY: &[&str] = &[
    "analysis",
    "cache",
    "catalog",
    "codec",
    "event",
    "ingest",
    "layout",
    "limits.rs",
    "model",
    "secrets.rs",
    "source/mod.rs",
    "text.rs",
    "units.rs",
    "../Cargo.lock",
];

fn hash(path: &Path, hasher: &mut DefaultHasher) -> std::io::Result<()> {
    if !path.is_dir() {
        hasher.write(&std::fs::read(path)?);
        return Ok(());
    }
    let mut entries = path
        .read_dir()?
        .map(|entry| entry.map(|entry| entry.path()))
        .collect::<Result<Vec<_>, _>>()?;
    entries.sort();
    entries.iter().try_for_each(|entry| hash(entry, hasher))
}

fn main() -> std::io::Result<()> {
    let mut hasher = DefaultHasher::new();
    for name in STORED_BY {
        println!("cargo::rerun-if-changed=src/{name}");
        hash(&Path::new("src").join(name), &mut hasher)?;
    }
    println!(
        "cargo::rustc-env=EMBERLOG_INDEX_VERSION={:016x}",
        hasher.finish()
    );
    Ok(())
}
