//! Pages about the app itself, which are drawn over a view. Unlike views, they read the keys.

pub mod help;
pub mod palette;
