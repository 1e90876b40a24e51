//! A terminal explorer for Apache Spark event logs. `docs/architecture.md` describes the modules and their order.

// Every file is written through `guard`. `clippy.toml` lists the calls that would bypass it.
#![cfg_attr(not(test), deny(clippy::disallowed_methods, clippy::disallowed_types))]

pub mod analysis;
pub mod cache;
pub mod catalog;
pub mod cli;
pub mod codec;
pub mod demo;
pub mod diagnose;
pub mod event;
#[cfg(feature = "parquet")]
mod export;
#[cfg(not(all(feature = "cloud", feature = "hdfs", feature = "parquet")))]
mod features;
mod fetch;
mod guard;
pub mod ingest;
pub mod layout;
pub mod library;
pub mod limits;
pub mod model;
pub mod report;
pub mod retention;
pub mod secrets;
pub mod source;
pub mod spark_conf;
pub mod table;
pub mod text;
pub mod threads;
pub mod tui;
pub mod units;
