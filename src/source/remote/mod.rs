//! Sources on other machines.
//!
//! A [`Protocol`] only stats, lists and gets. The rest is done here, once for all of them:
//!
//! ```text
//! Remote, History   a server as a `Store`
//! Fetcher           decides whether a cached file can be used, extended, or must be fetched anew
//! Download          fills one `CachedFile` in the background
//! Connection        makes a protocol's requests blocking, and retries them
//! ```

mod address;
mod cached_file;
mod connection;
mod download;
mod fetcher;
mod glob;
mod history;
mod last_listings;
mod offline;
mod peek;
mod protocol;
mod protocols;
mod segments;
mod settings;
mod store;

use std::ffi::OsStr;
use std::sync::Arc;

use address::{Address, Scheme};
pub use address::{is_remote, shareable};
use anyhow::{Context, Result};
use connection::Connection;
pub use download::fetched_bytes;
use protocol::Protocol;
pub use protocols::rest::Attempt;
use protocols::{http, sftp, webhdfs};
pub use settings::{Settings, configure};
use store::Remote;

use super::Node;

/// How a server is spoken to.
enum Transport {
    /// The URL is a file or a History Server, and only the server can tell which.
    Web(Arc<http::Http>),
    /// The server has directories.
    Tree(Arc<dyn Protocol>),
}

/// `None` where the source is local.
pub fn locate(source: &OsStr) -> Option<Result<Node>> {
    let address = Address::parse(source)?;
    let transport = connect(&address).with_context(|| format!("cannot open {}", shareable(source)));
    Some(match transport {
        Ok(Transport::Web(http)) => history::locate(&address, http),
        Ok(Transport::Tree(protocol)) => locate_in_tree(&address, protocol),
        Err(error) => Err(error),
    })
}

fn connect(address: &Address) -> Result<Transport> {
    let protocol: Arc<dyn Protocol> = match address.scheme()? {
        Scheme::Http => return Ok(Transport::Web(Arc::new(http::Http::new(address)?))),
        Scheme::WebHdfs => Arc::new(webhdfs::WebHdfs::new(address)?),
        Scheme::Ssh => Arc::new(sftp::Sftp::new(address)?),

        #[cfg(feature = "cloud")]
        Scheme::S3 => Arc::new(protocols::cloud::s3(address)?),
        #[cfg(feature = "cloud")]
        Scheme::Gcs => Arc::new(protocols::cloud::gcs(address)?),
        #[cfg(feature = "cloud")]
        Scheme::Azure => Arc::new(protocols::cloud::azure(address)?),
        #[cfg(not(feature = "cloud"))]
        Scheme::S3 | Scheme::Gcs | Scheme::Azure => {
            return Err(crate::features::missing("cloud", "object stores"));
        }

        #[cfg(feature = "hdfs")]
        Scheme::Hdfs => Arc::new(protocols::hdfs::Hdfs::new(address)?),
        #[cfg(not(feature = "hdfs"))]
        Scheme::Hdfs => return Err(crate::features::missing("hdfs", "HDFS's own protocol")),
    };
    Ok(Transport::Tree(protocol))
}

fn locate_in_tree(address: &Address, protocol: Arc<dyn Protocol>) -> Result<Node> {
    let connection = Connection::new(protocol.clone(), address.secrets());
    let remote = Remote::new(connection, address.server()).with_pattern(&address.path);
    let node = Arc::new(remote).node(&address.path);
    protocol.stop_prompting();
    node
}
