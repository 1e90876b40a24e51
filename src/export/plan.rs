//! Decides which logs have to be read.

use std::collections::BTreeMap;

use super::folder::Folder;
use super::part::{Entry, Key};
use crate::catalog::{self, Listing};
use crate::layout::Log;

/// An attempt that is new or has changed.
pub struct Work {
    pub key: Key,
    /// Every place where it was found, in the order of their paths.
    pub copies: Vec<Log>,
    pub signatures: Vec<String>,
    pub earlier: Option<Entry>,
    pub is_unfinished: bool,
    earlier_part: Option<u64>,
}

/// Returns the work, and how many attempts need none.
pub fn plan(listings: Vec<Listing>, folder: &Folder, reveal: bool) -> (Vec<Work>, usize) {
    let mut attempts = BTreeMap::<Key, Vec<Log>>::new();
    for Listing { log, head, .. } in listings {
        let key = Key {
            app_id: match (head.id, head.started) {
                (Some(id), _) => id.to_string(),
                (None, Some(started)) => {
                    format!("{}@{started}", head.name.as_deref().unwrap_or(""))
                }
                (None, None) => std::fs::canonicalize(log.show())
                    .map_or(log.show(), |path| path.display().to_string()),
            },
            app_attempt: head
                .attempt
                .map(|attempt| attempt.to_string())
                .unwrap_or_default(),
        };
        attempts.entry(key).or_default().push(log);
    }
    let count = attempts.len();
    // Another version may have other columns, and masking changes the rows.
    let signature = |log: &Log| {
        Some(format!(
            "{:x}-{}-{reveal}",
            catalog::signature(log)?,
            env!("CARGO_PKG_VERSION")
        ))
    };
    let needed = |(key, mut copies): (Key, Vec<Log>)| {
        copies.sort_by_cached_key(Log::show);
        copies.dedup_by_key(|log| log.show());
        let signatures: Vec<_> = copies.iter().filter_map(signature).collect();
        let (earlier_part, earlier) = folder.entry(&key).unzip();
        let is_known =
            |signature| earlier.is_some_and(|earlier| earlier.signatures.contains(signature));
        (signatures.len() < copies.len() || !signatures.iter().all(is_known)).then(|| Work {
            is_unfinished: copies.iter().all(|log| log.in_progress == Some(true)),
            earlier: earlier.cloned(),
            key,
            copies,
            signatures,
            earlier_part,
        })
    };
    let mut work: Vec<_> = attempts.into_iter().filter_map(needed).collect();
    // Logs that will change again get parts of their own, and each older part is rewritten about once.
    work.sort_by_key(|work| (work.is_unfinished, work.earlier_part));
    let unchanged = count - work.len();
    (work, unchanged)
}
