//! Derives the cache's version from all that the program is built from.
//!
//! No list says which files hold stored types, so none can be forgotten, and nobody has to
//! remember to raise a number. The price is that each build has a cache of its own.

use std::hash::{DefaultHasher, Hash, Hasher};
use std::io;
use std::path::Path;

/// The program's own code, and the versions of the libraries whose types it stores.
const INPUTS: [&str; 3] = ["src", "Cargo.toml", "Cargo.lock"];

/// Hashes a file's contents, or the names and contents of all that a directory holds.
fn hash_tree(path: &Path, hasher: &mut DefaultHasher) -> io::Result<()> {
    if !path.is_dir() {
        std::fs::read(path)?.hash(hasher);
        return Ok(());
    }
    let mut names = Vec::new();
    for entry in path.read_dir()? {
        names.push(entry?.file_name());
    }
    // Editors keep lock and swap files beside the sources.
    names.retain(|name| !name.as_encoded_bytes().starts_with(b"."));
    names.sort();
    names.hash(hasher);
    for name in names {
        hash_tree(&path.join(name), hasher)?;
    }
    Ok(())
}

/// The version for the package at `root`, built with the given Cargo features.
pub fn cache_version(root: &Path, features: &str) -> io::Result<u64> {
    let mut hasher = DefaultHasher::new();
    features.hash(&mut hasher);
    for input in INPUTS {
        hash_tree(&root.join(input), &mut hasher)?;
    }
    Ok(hasher.finish())
}

fn main() -> io::Result<()> {
    for input in INPUTS {
        println!("cargo::rerun-if-changed={input}");
    }
    let features = std::env::var("CARGO_CFG_FEATURE").unwrap_or_default();
    let version = cache_version(Path::new("."), &features)?;
    println!("cargo::rustc-env=EMBERLOG_INDEX_VERSION={version:016x}");
    Ok(())
}
