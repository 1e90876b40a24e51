//! Keeps a server's listings in the cache, for when it cannot be asked.

use std::io;

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use super::settings::settings;
use crate::cache::Kind;
use crate::units::{self, Zone};

/// What a server listed, and when.
#[derive(Default, Serialize, Deserialize)]
pub struct Listed<T> {
    pub at: i64,
    pub items: Vec<T>,
}

impl<T> Listed<T> {
    pub fn now(items: Vec<T>) -> Self {
        Self {
            at: units::now(),
            items,
        }
    }
}

fn key(address: &[u8]) -> Vec<u8> {
    [b"listing\0", address].concat()
}

pub fn remember<T: Serialize>(address: &[u8], listed: &Listed<T>) {
    if let Some(cache) = &settings().cache {
        cache.store(Kind::Remote, &key(address), listed);
    }
}

pub fn recall<T: DeserializeOwned>(address: &[u8]) -> Option<Listed<T>> {
    let cache = settings().cache.as_ref()?;
    let (listed, _size) = cache.load(Kind::Remote, &key(address))?;
    Some(listed)
}

/// Tells a person that what they see may be out of date.
pub fn notice(why: &io::Error, fetched_at: i64) -> String {
    let time = Zone::UTC.labelled(fetched_at);
    format!("the server is unreachable; this is the copy fetched at {time} ({why})")
}
