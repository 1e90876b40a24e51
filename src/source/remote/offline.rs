//! What a server last said, for when it cannot be asked.

use serde::Serialize;
use serde::de::DeserializeOwned;

use super::settings::settings;
use crate::cache::Kind;
use crate::units::{self, Zone};

fn key(address: &[u8]) -> Vec<u8> {
    [b"listing\0", address].concat()
}

pub fn remember(address: &[u8], listing: &impl Serialize) {
    if let Some(cache) = &settings().cache {
        cache.store(Kind::Remote, &key(address), &(units::now(), listing));
    }
}

/// The listing, and when it was made.
pub fn recall<T: DeserializeOwned>(address: &[u8]) -> Option<(i64, T)> {
    settings()
        .cache
        .as_ref()?
        .load(Kind::Remote, &key(address))
        .map(|(listing, _)| listing)
}

pub fn notice(why: &std::io::Error, fetched_at: i64) -> String {
    format!(
        "the server is unreachable; this is the copy fetched at {} ({why})",
        Zone::UTC.labelled(fetched_at)
    )
}
