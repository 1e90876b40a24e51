//! One file behind an `http(s)` URL.

use std::io::{self, ErrorKind};
use std::ops::Range;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

use anyhow::{Context, Result};
use async_trait::async_trait;
use jiff::fmt::rfc2822::DateTimeParser;
use reqwest::header::HeaderName;
use reqwest::{Method, Response, StatusCode, Url, header};

use super::web::{self, Login, Web, header_text};
use crate::source::Meta;
use crate::source::remote::address::{Address, decoded};
use crate::source::remote::protocol::{self, Body, Page, Protocol, TO_THE_END};

/// The parameters of a signed URL of S3, CloudFront, GCS or Azure, beside those with a prefix.
const SIGNING_PARAMETERS: &str = "awsaccesskeyid expires googleaccessid key-pair-id policy \
    signature se sig sip ske skoid sks skt sktid skv sp spr sr srt ss st sv";
const SIGNING_PREFIXES: [&str; 2] = ["x-amz-", "x-goog-"];

pub struct Http {
    pub web: Web,
    pub url: Url,
    /// That of `url`, decoded.
    path: String,
    /// True until the server has ignored a range.
    has_ranges: AtomicBool,
}

impl Http {
    pub fn new(address: &Address) -> Result<Self> {
        let without_query = address.server() + &address.path;
        let mut url = Url::parse(&without_query).context("it is not a valid URL")?;
        url.set_query(address.query.as_deref());
        Ok(Self {
            web: Web::new(Login::of(address))?,
            url,
            path: decoded(&address.path),
            has_ranges: AtomicBool::new(true),
        })
    }

    /// The source's own URL is sent as it was typed, since a signature covers its spelling.
    fn url_of(&self, path: &str) -> Url {
        let mut url = self.url.clone();
        let is_own_path = names_in(path).eq(names_in(&self.path));
        if !is_own_path && let Ok(mut segments) = url.path_segments_mut() {
            segments.clear().extend(path.split('/').skip(1));
        }
        url
    }

    async fn get_range(&self, path: &str, range: &Range<u64>) -> io::Result<Response> {
        let header = if range.end == TO_THE_END {
            format!("bytes={}-", range.start)
        } else {
            format!("bytes={}-{}", range.start, range.end - 1)
        };
        self.web
            .send(Method::GET, self.url_of(path), Some(&header))
            .await
    }

    /// The offset at which the answer to a request for `range` begins.
    fn start_of(&self, response: &Response, range: &Range<u64>, listed: &Meta) -> u64 {
        if response.status() == StatusCode::PARTIAL_CONTENT {
            // No caller accepts the offset that stands for a missing header.
            return ContentRange::of(response).map_or(u64::MAX, |sent| sent.start);
        }
        // All of the file is a fair answer to a range that covers it.
        let covers_file = range.start == 0 && range.end >= listed.size;
        if !covers_file {
            self.has_ranges.store(false, Relaxed);
        }
        0
    }
}

fn names_in(path: &str) -> impl Iterator<Item = &str> {
    path.split('/').filter(|name| !name.is_empty())
}

/// Whether a parameter belongs to a signature, and so differs between URLs of one file.
fn is_signing(name: &str) -> bool {
    let name = name.to_ascii_lowercase();
    SIGNING_PREFIXES
        .iter()
        .any(|prefix| name.starts_with(prefix))
        || SIGNING_PARAMETERS.split(' ').any(|known| known == name)
}

/// `Content-Range: bytes 0-9/100`
struct ContentRange {
    start: u64,
    /// 0 where the server does not give it.
    file_size: u64,
}

impl ContentRange {
    fn of(response: &Response) -> Option<Self> {
        let text = header_text(response, header::CONTENT_RANGE)?.strip_prefix("bytes ")?;
        let (range, file_size) = text.split_once('/')?;
        let (start, _last) = range.split_once('-')?;
        Some(Self {
            start: start.parse().ok()?,
            file_size: file_size.parse().unwrap_or(0),
        })
    }
}

fn header_time(response: &Response, name: HeaderName) -> Option<i64> {
    let time = DateTimeParser::new()
        .parse_timestamp(header_text(response, name)?)
        .ok()?;
    Some(time.as_millisecond())
}

fn file_size(response: &Response) -> Option<u64> {
    if response.status() == StatusCode::PARTIAL_CONTENT {
        return Some(ContentRange::of(response)?.file_size);
    }
    header_text(response, header::CONTENT_LENGTH)?.parse().ok()
}

/// What changes at each write of the file, if the headers have such a thing.
fn stamp(response: &Response) -> Option<&str> {
    // Web servers make their ETags of the time in seconds, so a fresh file's can be misleading too.
    let now = header_time(response, header::DATE).unwrap_or_else(crate::units::now);
    if let Some(modified) = header_time(response, header::LAST_MODIFIED)
        && !protocol::is_settled(modified, now)
    {
        return None;
    }
    match header_text(response, header::ETAG) {
        // A weak ETag promises nothing about the bytes.
        Some(tag) if !tag.starts_with("W/") => Some(tag),
        _ => header_text(response, header::LAST_MODIFIED),
    }
}

/// The file as the headers describe it. Its size is 0 where they do not give it.
fn meta_of(response: &Response) -> io::Result<Meta> {
    web::refuse_page(response)?;
    let size = file_size(response).unwrap_or(0);
    let modified = header_time(response, header::LAST_MODIFIED);
    Ok(protocol::file_meta(size, modified, stamp(response)))
}

/// Whether the end of the body can be told from a broken connection.
fn is_framed(response: &Response) -> bool {
    header_text(response, header::CONTENT_LENGTH).is_some()
        || header_text(response, header::TRANSFER_ENCODING).is_some()
}

#[async_trait]
impl Protocol for Http {
    async fn stat(&self, path: &str) -> io::Result<Meta> {
        let head = self.web.send(Method::HEAD, self.url_of(path), None).await?;
        if head.status().is_success() && head.headers().contains_key(header::CONTENT_LENGTH) {
            return meta_of(&head);
        }
        // A signature holds for GET only, and only a GET's error has a body that names the cause.
        let response = self.get_range(path, &(0..1)).await?;
        let is_empty_file = response.status() == StatusCode::RANGE_NOT_SATISFIABLE;
        if is_empty_file {
            return Ok(Meta::default());
        }
        let response = web::require_success(response).await?;
        let has_ranges = ContentRange::of(&response).is_some_and(|sent| sent.file_size > 0);
        self.has_ranges.store(has_ranges, Relaxed);
        meta_of(&response)
    }

    async fn list(&self, _: &str, _: Option<&str>) -> io::Result<Page> {
        Err(io::Error::new(
            ErrorKind::NotADirectory,
            "a web server cannot be listed",
        ))
    }

    async fn get(&self, path: &str, listed: &Meta, range: Range<u64>) -> io::Result<Body> {
        let response = self.get_range(path, &range).await?;
        if response.status() == StatusCode::RANGE_NOT_SATISFIABLE {
            if listed.size > 0 {
                return Err(protocol::replaced_error());
            }
            let chunks = Box::pin(futures_util::stream::empty());
            return Ok(Body {
                start: 0,
                now: None,
                chunks,
            });
        }
        let response = web::require_success(response).await?;
        let now = meta_of(&response)?;
        let start = self.start_of(&response, &range, listed);
        if listed.size == 0 && !is_framed(&response) {
            return Err(io::Error::other(
                "the server gives no length, so a cut transfer would look whole; \
                 save the file and open that",
            ));
        }
        // An answer without a length cannot be compared with one that had it.
        let is_comparable = (now.size == 0) == (listed.size == 0);
        Ok(Body {
            start,
            now: is_comparable.then_some(now),
            chunks: web::chunks(response),
        })
    }

    /// The query, apart from its signature, may choose the file. It is hashed, as it may be secret.
    fn endpoint(&self) -> String {
        let mut parameters: Vec<_> = self.url.query_pairs().collect();
        if parameters
            .iter()
            .any(|(name, _)| name == "sig" || name.ends_with("Signature"))
        {
            parameters.retain(|(name, _)| !is_signing(name));
        }
        let hash = protocol::id_of(format!("{parameters:?}").as_bytes());
        format!("{hash:x?}")
    }

    fn has_ranges(&self) -> bool {
        self.has_ranges.load(Relaxed)
    }

    fn is_size_exact(&self, listed: &Meta) -> bool {
        listed.size > 0
    }
}
