//! What the History Server's compactor would do to a rolling log.
//!
//! The compactor takes all but the newest files (`input`), replays them to learn what is still
//! live at their end (`filter`), and writes only the lines about that to one compact file.

mod compactor;
mod filter;
mod input;
mod loss;
mod output_size;
mod preview;
mod sentences;
mod settings;
mod subject;

pub use compactor::preview;
pub use loss::LossKind;
pub use preview::{Fold, Preview};
pub use settings::Settings;
