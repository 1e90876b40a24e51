//! WebHDFS and HttpFS.

use std::io::{self, ErrorKind};
use std::ops::Range;

use anyhow::{Context, Result, anyhow};
use async_trait::async_trait;
use reqwest::Url;
use serde::Deserialize;

use super::web::{self, Login, Web};
use crate::source::remote::address::{Address, decoded};
use crate::source::remote::protocol::{self, Body, Page, Protocol, TO_THE_END};
use crate::source::remote::segments::{self, IN_PROGRESS};
use crate::source::remote::settings::variable;
use crate::source::{Kind, Meta, Owner};

const WHAT: &str = "WebHDFS's";

pub struct WebHdfs {
    web: Web,
    /// With the parameter that says who is asking.
    root: Url,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Status {
    path_suffix: String,
    #[serde(rename = "type")]
    kind: String,
    length: u64,
    modification_time: i64,
    owner: Option<String>,
    file_id: Option<u64>,
}

#[derive(Deserialize)]
struct Wrapped<T> {
    #[serde(
        rename = "FileStatus",
        alias = "FileStatuses",
        alias = "DirectoryListing"
    )]
    inner: T,
}

type Statuses = Wrapped<Wrapped<Vec<Status>>>;

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Batch {
    partial_listing: Statuses,
    remaining_entries: u64,
}

impl Status {
    /// The NameNode learns an open file's length only now and then, so such a file has no version.
    fn meta(&self, name: &str) -> Meta {
        let kind = match self.kind.as_str() {
            "FILE" => Kind::File,
            "DIRECTORY" => Kind::Directory,
            _ => Kind::Special,
        };
        let stamp = format!("{} {:?}", self.modification_time, self.file_id);
        let stamp = Some(stamp.as_str()).filter(|_| !name.ends_with(IN_PROGRESS));
        let owner = self
            .owner
            .as_deref()
            .map(|owner| Owner::Named(owner.into()));
        Meta {
            kind,
            owner,
            ..protocol::file(self.length, Some(self.modification_time), stamp)
        }
    }
}

impl WebHdfs {
    pub fn new(address: &Address) -> Result<Self> {
        let (scheme, port) = if address.scheme == "swebhdfs" {
            ("https", 9871)
        } else {
            ("http", 9870)
        };
        let mut root = Url::parse(&format!("{scheme}://{}/webhdfs/v1", address.host))
            .context("its host is malformed")?;
        if address.host.ends_with(']') || !address.host.contains(':') {
            root.set_port(Some(port))
                .map_err(|()| anyhow!("its host is malformed"))?;
        }
        let parameter = |wanted| {
            address
                .parameters()
                .find(|(name, _)| name == wanted)
                .map(|(_, value)| value)
        };
        let login = Login::of(address).filter(|login| matches!(login, Login::Basic(_, Some(_))));
        let token = parameter("delegation").or(address
            .credential()
            .filter(|_| login.is_none())
            .map(String::from));
        let user = parameter("user.name").or(address.user.as_deref().map(decoded));
        let user = user
            .or_else(|| variable("HADOOP_USER_NAME"))
            .or_else(|| variable("USER"));
        let identity = token
            .map(|token| ("delegation", token))
            .or(user.map(|user| ("user.name", user)));
        root.query_pairs_mut().extend_pairs(identity);
        Ok(Self {
            web: Web::new(login)?,
            root,
        })
    }

    fn url(&self, path: &str, operation: &str) -> Url {
        let mut url = self.root.clone();
        if let Ok(mut segments) = url.path_segments_mut() {
            segments.extend(path.split('/').skip(1));
        }
        url.query_pairs_mut().append_pair("op", operation);
        url
    }
}

#[async_trait]
impl Protocol for WebHdfs {
    async fn stat(&self, path: &str) -> io::Result<Meta> {
        Ok(self
            .web
            .json::<Wrapped<Status>>(self.url(path, "GETFILESTATUS"), WHAT)
            .await?
            .inner
            .meta(path))
    }

    async fn list(&self, path: &str, from: Option<&str>) -> io::Result<Page> {
        let mut url = self.url(path, "LISTSTATUS_BATCH");
        // Spelled as Hadoop's own client sends it.
        url.query_pairs_mut()
            .extend_pairs(from.map(|name| ("startafter", name)));
        let (statuses, remaining) = match self.web.json::<Wrapped<Batch>>(url, WHAT).await {
            // Hadoop before 2.8 has no batches.
            Err(error) if error.kind() == ErrorKind::InvalidInput && from.is_none() => (
                self.web
                    .json::<Statuses>(self.url(path, "LISTSTATUS"), WHAT)
                    .await?,
                0,
            ),
            batch => {
                batch.map(|Wrapped { inner }| (inner.partial_listing, inner.remaining_entries))?
            }
        };
        let statuses = statuses.inner.inner;
        let next = statuses
            .last()
            .filter(|_| remaining > 0)
            .map(|last| last.path_suffix.clone());
        let entries = statuses
            .iter()
            .map(|status| (status.path_suffix.clone(), status.meta(&status.path_suffix)));
        Ok(Page {
            entries: entries.collect(),
            next,
        })
    }

    async fn get(&self, path: &str, listed: &Meta, range: Range<u64>) -> io::Result<Body> {
        // The NameNode refuses an offset past the length that it knows, but a DataNode reads on beyond it.
        let start = range.start.min(listed.size.saturating_sub(1));
        let length = (range.end != TO_THE_END).then(|| ("length", (range.end - start).to_string()));
        let mut url = self.url(path, "OPEN");
        url.query_pairs_mut()
            .append_pair("offset", &start.to_string())
            .extend_pairs(length);
        let response = self.web.get(url).await?;
        if web::is_page(&response) {
            return Err(web::web_page());
        }
        Ok(Body {
            start,
            now: None,
            chunks: web::chunks(response),
        })
    }

    fn is_size_exact(&self, listed: &Meta) -> bool {
        listed.version.is_some()
    }

    fn review(&self, entries: &mut [(String, Meta)]) {
        if let Some(open) = segments::open_segment(entries) {
            entries[open].1.version = None;
        }
    }
}
