//! Pure functions of a snapshot that return data. Rules, tables and views share them, so that each
//! figure is worked out in one place.

pub mod batches;
pub mod core_history;
pub mod cores;
pub mod durations;
pub mod executors;
pub mod failures;
pub mod hosts;
pub mod lookup;
pub mod matching;
mod occupancy;
pub mod outcome;
pub mod outliers;
mod pattern;
pub mod plan;
mod quantiles;
pub mod slots;
pub mod stage_graph;
pub mod stage_tasks;
pub mod streams;
pub mod timeline;
pub mod totals;

pub use occupancy::Occupancy;
pub use outcome::{Outcome, Verdict};
pub use pattern::pattern;
pub use quantiles::{lower_median, quantiles};
