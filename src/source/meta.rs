//! What a listing says of a file.

use std::sync::Arc;

use serde::{Deserialize, Serialize};

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Meta {
    pub kind: Kind,
    pub size: u64,
    /// Milliseconds since the epoch.
    pub modified: Option<i64>,
    pub owner: Option<Owner>,
    pub identity: Option<FileId>,
    /// Differs after any write, even one that keeps the size and the time. `None` when a write
    /// might go unnoticed.
    pub version: Option<u64>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub enum Kind {
    #[default]
    File,
    Directory,
    /// A pipe, socket or device. Opening one may block, so listings pass over them.
    Special,
}

/// Who owns a file: a user's id, or a name from a remote listing.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub enum Owner {
    User(u32),
    Named(Arc<str>),
}

/// The same under each name of a file. On a server, its halves are hashes of the file's path.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct FileId {
    pub(super) device: u64,
    pub(super) inode: u64,
}
