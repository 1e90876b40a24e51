//! HDFS over its own protocol. The library reads Hadoop's configuration, and loads GSSAPI only if Kerberos is on.

use std::io::{self, ErrorKind};
use std::ops::Range;

use anyhow::{Context, Result};
use async_trait::async_trait;
use futures_util::{StreamExt, TryStreamExt};
use hdfs_native::client::FileStatus;
use hdfs_native::{Client, ClientBuilder, HdfsError};

use crate::source::remote::address::Address;
use crate::source::remote::protocol::{self, Body, Page, Protocol, in_time};
use crate::source::remote::settings::{runtime, variable};
use crate::source::{Kind, Meta, Owner};

pub struct Hdfs(Client);

impl Hdfs {
    pub fn new(address: &Address) -> Result<Self> {
        let mut builder = ClientBuilder::new().with_io_runtime(runtime()?.handle().clone());
        if !address.host.is_empty() {
            builder = builder.with_url(format!("{}://{}", address.scheme, address.host));
        }
        if let Some(user) = &address.user {
            builder = builder.with_user(user);
        }
        let advice =
            "name the NameNode and its port, or set HADOOP_CONF_DIR to the cluster's configuration";
        builder.build().map(Self).map_err(fault).context(advice)
    }
}

fn fault(error: HdfsError) -> io::Error {
    let (kind, why) = match error {
        HdfsError::FileNotFound(_) => (ErrorKind::NotFound, "it does not exist".into()),
        HdfsError::PermissionDenied(why) => (ErrorKind::PermissionDenied, why),
        HdfsError::IOError(why) => (ErrorKind::NotConnected, format!("cannot reach HDFS: {why}")),
        HdfsError::DataTransferError(why) => return protocol::cut(why),
        HdfsError::RPCError(class, why) | HdfsError::FatalRPCError(class, why) => (
            ErrorKind::Other,
            format!("{class}: {}", why.lines().next().unwrap_or_default()),
        ),
        HdfsError::GSSAPIError(_, _, why) | HdfsError::SASLError(why) => (
            ErrorKind::PermissionDenied,
            format!("Kerberos failed ({why}); get a ticket with kinit"),
        ),
        HdfsError::NoSASLMechanism => (
            ErrorKind::PermissionDenied,
            "the cluster wants Kerberos; run kinit, and set HADOOP_CONF_DIR".into(),
        ),
        other => (ErrorKind::Other, format!("{other:?}")),
    };
    io::Error::new(kind, why)
}

fn meta(status: &FileStatus) -> Meta {
    let (kind, modified) = (
        if status.isdir {
            Kind::Directory
        } else {
            Kind::File
        },
        status.modification_time,
    );
    let file = protocol::file(
        status.length as u64,
        i64::try_from(modified).ok(),
        Some(&modified.to_string()),
    );
    Meta {
        kind,
        owner: Some(Owner::Named(status.owner.as_str().into())),
        ..file
    }
}

#[async_trait]
impl Protocol for Hdfs {
    async fn stat(&self, path: &str) -> io::Result<Meta> {
        Ok(meta(
            &in_time(self.0.get_file_info(path)).await?.map_err(fault)?,
        ))
    }

    /// The library turns the pages.
    async fn list(&self, path: &str, _: Option<&str>) -> io::Result<Page> {
        let (statuses, mut page) = (self.0.list_status_iter(path, false), Page::default());
        while let Some(status) = in_time(statuses.next()).await?.transpose().map_err(fault)? {
            // A file lists as itself.
            if status.path != path {
                page.entries.push((
                    status.path.rsplit('/').next().unwrap_or_default().into(),
                    meta(&status),
                ));
            }
        }
        Ok(page)
    }

    async fn get(&self, path: &str, _: &Meta, range: Range<u64>) -> io::Result<Body> {
        let reader = in_time(self.0.read(path)).await?.map_err(fault)?;
        // The library panics at a range past the end.
        if range.end > reader.file_length() as u64 {
            return Err(protocol::replaced());
        }
        let chunks =
            reader.read_range_stream(range.start as usize, (range.end - range.start) as usize);
        Ok(Body {
            start: range.start,
            now: None,
            chunks: chunks.map_err(fault).boxed(),
        })
    }

    /// The configuration decides which cluster a name means.
    fn endpoint(&self) -> String {
        variable("HADOOP_CONF_DIR")
            .or_else(|| variable("HADOOP_HOME"))
            .unwrap_or_default()
    }
}
