//! One file behind an `http(s)` URL.

use std::io::{self, ErrorKind};
use std::ops::Range;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

use anyhow::{Context, Result};
use async_trait::async_trait;
use jiff::fmt::rfc2822::DateTimeParser;
use reqwest::{Method, Response, StatusCode, Url, header};

use super::web::{self, Login, Web, text};
use crate::source::Meta;
use crate::source::remote::address::{Address, decoded};
use crate::source::remote::protocol::{self, Body, Page, Protocol, TO_THE_END};

pub struct Http {
    pub web: Web,
    pub url: Url,
    path: String,
    has_ranges: AtomicBool,
}

/// Whether a parameter belongs to a signature of S3, CloudFront, GCS or Azure, and so differs between URLs of one file.
fn is_signing(name: &str) -> bool {
    const NAMES: &str = "awsaccesskeyid expires googleaccessid key-pair-id policy signature \
        se sig sip ske skoid sks skt sktid skv sp spr sr srt ss st sv";
    let name = name.to_ascii_lowercase();
    name.starts_with("x-amz-")
        || name.starts_with("x-goog-")
        || NAMES.split(' ').any(|known| known == name)
}

impl Http {
    pub fn new(address: &Address) -> Result<Self> {
        let mut url =
            Url::parse(&(address.server() + &address.path)).context("it is not a valid URL")?;
        url.set_query(address.query.as_deref());
        let (web, path) = (Web::new(Login::of(address))?, decoded(&address.path));
        Ok(Self {
            web,
            url,
            path,
            has_ranges: AtomicBool::new(true),
        })
    }

    /// The URL is sent as it was typed, since a signature covers its spelling. Another path is a file beside it.
    fn url_of(&self, path: &str) -> Url {
        let mut url = self.url.clone();
        if !path
            .split('/')
            .filter(|name| !name.is_empty())
            .eq(self.path.split('/').filter(|name| !name.is_empty()))
            && let Ok(mut segments) = url.path_segments_mut()
        {
            segments.clear().extend(path.split('/').skip(1));
        }
        url
    }

    async fn ranged(&self, path: &str, range: &Range<u64>) -> io::Result<Response> {
        let last = if range.end == TO_THE_END {
            String::new()
        } else {
            (range.end - 1).to_string()
        };
        let bytes = format!("bytes={}-{last}", range.start);
        self.web
            .send(Method::GET, self.url_of(path), Some(&bytes))
            .await
    }
}

/// The first offset and the size, from `Content-Range: bytes 0-9/100`.
fn content_range(response: &Response) -> Option<(u64, u64)> {
    let (range, size) = text(response, header::CONTENT_RANGE)?
        .strip_prefix("bytes ")?
        .split_once('/')?;
    Some((
        range.split_once('-')?.0.parse().ok()?,
        size.parse().unwrap_or(0),
    ))
}

/// The size is 0 where the server does not give it.
fn described(response: &Response) -> io::Result<Meta> {
    if web::is_page(response) {
        return Err(web::web_page());
    }
    let time = |name| {
        Some(
            DateTimeParser::new()
                .parse_timestamp(text(response, name)?)
                .ok()?
                .as_millisecond(),
        )
    };
    let size = match response.status() {
        StatusCode::PARTIAL_CONTENT => content_range(response).map(|(_, size)| size),
        _ => text(response, header::CONTENT_LENGTH).and_then(|length| length.parse().ok()),
    };
    let (modified, now) = (
        time(header::LAST_MODIFIED),
        time(header::DATE).unwrap_or_else(crate::units::now),
    );
    // Web servers make their ETags of the time in seconds, and a weak one promises nothing about bytes.
    let strong = text(response, header::ETAG).filter(|tag| !tag.starts_with("W/"));
    let stamp = strong.or(text(response, header::LAST_MODIFIED));
    let is_settled = modified.is_none_or(|modified| protocol::is_settled(modified, now));
    Ok(protocol::file(
        size.unwrap_or(0),
        modified,
        stamp.filter(|_| is_settled),
    ))
}

#[async_trait]
impl Protocol for Http {
    async fn stat(&self, path: &str) -> io::Result<Meta> {
        let head = self.web.send(Method::HEAD, self.url_of(path), None).await?;
        if head.status().is_success() && head.headers().contains_key(header::CONTENT_LENGTH) {
            return described(&head);
        }
        // A signature holds for GET only, and only a GET's error has a body that names the cause.
        match self.ranged(path, &(0..1)).await? {
            empty if empty.status() == StatusCode::RANGE_NOT_SATISFIABLE => Ok(Meta::default()),
            response => {
                let response = web::accepted(response).await?;
                self.has_ranges.store(
                    content_range(&response).is_some_and(|(_, size)| size > 0),
                    Relaxed,
                );
                described(&response)
            }
        }
    }

    async fn list(&self, _: &str, _: Option<&str>) -> io::Result<Page> {
        Err(io::Error::new(
            ErrorKind::NotADirectory,
            "a web server cannot be listed",
        ))
    }

    async fn get(&self, path: &str, listed: &Meta, range: Range<u64>) -> io::Result<Body> {
        let response = self.ranged(path, &range).await?;
        if response.status() == StatusCode::RANGE_NOT_SATISFIABLE {
            let nothing = Body {
                start: 0,
                now: None,
                chunks: Box::pin(futures_util::stream::empty()),
            };
            return if listed.size == 0 {
                Ok(nothing)
            } else {
                Err(protocol::replaced())
            };
        }
        let response = web::accepted(response).await?;
        let now = described(&response)?;
        let start = match response.status() {
            StatusCode::PARTIAL_CONTENT => {
                content_range(&response).map_or(u64::MAX, |(start, _)| start)
            }
            // All of the file is a fair answer to a range that covers it.
            _ if range.start == 0 && range.end >= listed.size => 0,
            _ => {
                self.has_ranges.store(false, Relaxed);
                0
            }
        };
        let is_framed = [header::CONTENT_LENGTH, header::TRANSFER_ENCODING]
            .map(|name| text(&response, name).is_some());
        if listed.size == 0 && is_framed == [false; 2] {
            let why = "the server gives no length, so a cut transfer would look whole; save the file and open that";
            return Err(io::Error::other(why));
        }
        // An answer without a length cannot be held against one that had it.
        let now = Some(now).filter(|now| (now.size == 0) == (listed.size == 0));
        Ok(Body {
            start,
            now,
            chunks: web::chunks(response),
        })
    }

    /// The rest of the query may choose the file, and may be a secret.
    fn endpoint(&self) -> String {
        let is_signed = self
            .url
            .query_pairs()
            .any(|(name, _)| name == "sig" || name.ends_with("Signature"));
        let choosing: Vec<_> = self
            .url
            .query_pairs()
            .filter(|(name, _)| !(is_signed && is_signing(name)))
            .collect();
        format!(
            "{:x?}",
            protocol::identity(format!("{choosing:?}").as_bytes())
        )
    }

    fn has_ranges(&self) -> bool {
        self.has_ranges.load(Relaxed)
    }

    fn is_size_exact(&self, listed: &Meta) -> bool {
        listed.size > 0
    }
}
