//! Sources on other machines. Each protocol only stats, lists and gets; the rest is done here, once for all of them.

mod address;
mod copies;
mod copy;
mod download;
mod glob;
mod history;
mod link;
mod listings;
mod offline;
mod peek;
mod protocol;
mod protocols;
mod segments;
mod settings;
mod store;

use crate::threads::lock;
use std::ffi::OsStr;
use std::sync::Arc;

use address::{Address, Scheme};
pub use address::{is_remote, shareable};
use anyhow::{Context, Result};
pub use download::fetched_bytes;
pub use history::Attempt;
use link::Link;
use protocol::Protocol;
use protocols::{cloud, hdfs, http, ssh, webhdfs};
pub use settings::{Settings, configure};
use store::Remote;

use super::Node;

/// `None` where the source is local.
pub fn locate(source: &OsStr) -> Option<Result<Node>> {
    let address = Address::parse(source)?;
    Some(
        connect(&address)
            .with_context(|| format!("cannot open {}", shareable(source)))
            .and_then(|way| match way {
                Way::Web(http) => history::locate(&address, http),
                Way::Tree(protocol) => {
                    let link = Link::new(protocol.clone(), address.secrets());
                    let node =
                        Arc::new(Remote::new(link, address.server()).with_pattern(&address.path))
                            .node(&address.path);
                    protocol.stop_prompting();
                    node
                }
            }),
    )
}

enum Way {
    /// A file or a History Server, as only the server can tell.
    Web(Arc<http::Http>),
    Tree(Arc<dyn Protocol>),
}

fn connect(address: &Address) -> Result<Way> {
    Ok(Way::Tree(match address.scheme()? {
        Scheme::Http => return Ok(Way::Web(Arc::new(http::Http::new(address)?))),
        Scheme::S3 => Arc::new(cloud::s3(address)?),
        Scheme::Gcs => Arc::new(cloud::gcs(address)?),
        Scheme::Azure => Arc::new(cloud::azure(address)?),
        Scheme::WebHdfs => Arc::new(webhdfs::WebHdfs::new(address)?),
        Scheme::Hdfs => Arc::new(hdfs::Hdfs::new(address)?),
        Scheme::Ssh => Arc::new(ssh::Ssh::new(address)?),
    }))
}
