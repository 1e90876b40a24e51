//! What every table is made of, and how it is filtered, sorted and fitted to a screen. Nothing
//! here knows any particular table.

mod cell;
mod column;
mod filter;
mod fit;
mod scope;
mod sort;
mod state;
mod table;
mod target;
pub(super) mod tree;
mod view;

pub use cell::Cell;
pub use column::{Column, Kind, Rank};
pub use filter::Filter;
pub use fit::{Fit, FittedColumn};
pub use scope::Scope;
pub use sort::Sort;
pub use state::{State, Tone};
pub use table::{Builder, RowIndex, Table};
pub use target::Target;
pub use view::{Needs, View};
