//! Reads a log on all cores, and folds it into a [`Snapshot`].

mod fold_state;
mod freshness;
mod index;
mod join;
mod load;
mod open_line;
mod order;
mod pipeline;
mod problems;
mod progress;
mod reread;
mod search;
mod snapshot;
mod split;
mod tail;

pub use fold_state::FileTally;
pub use load::{Loader, Share, Watch};
pub use pipeline::{Options, read};
pub use problems::{Problem, file_problems};
pub use progress::{FileProgress, Progress};
pub use search::{Match, RawEvent, Search, masker_for};
pub use snapshot::Snapshot;
pub use split::{open_segment, read_text};
pub use tail::Tail;
