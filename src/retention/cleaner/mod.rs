//! The History Server's cleaner, run for each kind of server over an inventory.
//!
//! A cleaner makes two passes: `age` takes what is older than maxAge, and `count` then takes the
//! oldest applications while there are more logs than maxNum. `plan` joins what the servers do
//! into a verdict on each entry, and `refine` reads the logs on which a plan depends.

mod age;
mod count;
mod one_server;
mod outcome;
mod plan;
mod refine;

pub(super) use outcome::{Doubt, Outcome};
pub use outcome::{Rule, Verdict};
pub use plan::Plan;
pub use refine::{refine, scan};
