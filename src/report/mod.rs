//! Writes tables and the model out as text, JSON and CSV.

pub mod api;
pub(crate) mod compaction;
pub mod findings;
pub(crate) mod json;
pub(crate) mod retention;
mod tables;

pub use tables::{Format, Part, Report};
