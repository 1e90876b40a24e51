//! Pure functions of a snapshot that return data. Rules, tables and views share them, so that each
//! figure is worked out in one place.

mod busy;
mod critical_path;
mod ending;
mod failures;
mod operators;
mod outcome;
mod quantiles;
mod streams;
mod totals;

pub use busy::Busy;
pub use ending::Ending;
pub use failures::FailureGroup;
pub use operators::{OperatorFigures, census};
pub use outcome::{Outcome, Verdict};
pub use quantiles::quantiles;
pub use streams::Mode;
