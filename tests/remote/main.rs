//! Remote sources when things go wrong, against mocks. tests/live has the real servers.

#[cfg(feature = "cloud")]
mod buckets;
mod history;
#[cfg(not(all(feature = "cloud", feature = "hdfs")))]
mod left_out;
mod mock;
mod refusals;
mod transfers;
mod webhdfs;
