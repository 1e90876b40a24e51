//! What the History Server's cleaner and compactor will do. Nothing here writes to a log directory.
//!
//! [`scan`] or [`read_listing`] gives an [`Inventory`]. [`Plan::new`] is a pure function of that, the [`Settings`]
//! and a time, and is cheap enough to call at every change of a setting.

mod age;
pub mod compaction;
mod contents;
mod count;
mod entry;
mod fate;
mod health;
mod inventory;
mod kin;
mod listing;
mod naming;
mod notes;
mod place;
mod plan;
mod reading;
mod reason;
mod rolling;
mod scan;
mod server;
mod settings;
mod totals;
mod users;

pub use entry::{Application, Contents, Entry, Shape};
pub use fate::{Rule, Verdict};
pub use health::Health;
pub use inventory::Inventory;
pub use listing::read_listing;
pub use notes::Note;
pub use place::{Place, places};
pub use plan::Plan;
pub use reading::refine;
pub use rolling::Flaw;
pub use scan::{Watch, scan};
pub use server::{Mode, Servers, Version};
pub use settings::{InvalidSetting, Settings, Shown, keys};
pub use totals::{AgeBucket, Amount, Histogram, Totals};
