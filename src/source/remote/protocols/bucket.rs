//! An object store's keys as a tree, with slashes between the names.

use std::io;
use std::ops::Range;

use async_trait::async_trait;
use futures_util::{StreamExt, TryStreamExt};
use object_store::list::{PaginatedListOptions, PaginatedListResult, PaginatedListStore};
use object_store::path::Path;
use object_store::{GetOptions, ObjectMeta, ObjectStore};

use super::transport::fault;
use crate::source::Meta;
use crate::source::remote::protocol::{self, Body, Page, Protocol};

/// EMR marks a directory with an empty object of its name and this.
const FOLDER_MARK: &str = "_$folder$";

trait Objects: ObjectStore + PaginatedListStore {}

impl<T: ObjectStore + PaginatedListStore> Objects for T {}

pub struct Bucket {
    objects: Box<dyn Objects>,
    endpoint: Option<String>,
    how_to_log_in: &'static str,
}

fn meta(object: &ObjectMeta) -> Meta {
    // Azure quotes an ETag in a header, but not in a listing.
    let stamp = object.e_tag.as_deref().map(|tag| tag.trim_matches('"'));
    protocol::file(
        object.size,
        Some(object.last_modified.timestamp_millis()),
        stamp,
    )
}

fn key(path: &str) -> io::Result<Path> {
    Path::parse(path).map_err(io::Error::other)
}

impl Bucket {
    pub fn new(
        objects: impl ObjectStore + PaginatedListStore,
        endpoint: Option<String>,
        how_to_log_in: &'static str,
    ) -> Self {
        Self {
            objects: Box::new(objects),
            endpoint,
            how_to_log_in,
        }
    }

    async fn page(
        &self,
        key: &Path,
        from: Option<&str>,
        most: Option<usize>,
    ) -> io::Result<PaginatedListResult> {
        let prefix = (!key.as_ref().is_empty()).then(|| format!("{key}/"));
        let (delimiter, page_token) = (Some("/".into()), from.map(String::from));
        let options = PaginatedListOptions {
            delimiter,
            page_token,
            max_keys: most,
            ..Default::default()
        };
        let page = self
            .objects
            .list_paginated(prefix.as_deref(), options)
            .await;
        page.map_err(|error| fault(&error, self.how_to_log_in))
    }
}

#[async_trait]
impl Protocol for Bucket {
    async fn stat(&self, path: &str) -> io::Result<Meta> {
        let key = key(path)?;
        if key.as_ref().is_empty() {
            return self
                .page(&key, None, Some(1))
                .await
                .map(|_| protocol::directory());
        }
        let head = self
            .objects
            .get_opts(
                &key,
                GetOptions {
                    head: true,
                    ..GetOptions::default()
                },
            )
            .await;
        let head = head
            .map(|head| meta(&head.meta))
            .map_err(|error| fault(&error, self.how_to_log_in));
        // A directory is a prefix that keys have, and may be an empty object as well.
        if head
            .as_ref()
            .map_or_else(protocol::is_passing, |file| file.size > 0)
        {
            return head;
        }
        match self.page(&key, None, Some(1)).await {
            Ok(PaginatedListResult { result, page_token })
                if page_token.is_some()
                    || !result.objects.is_empty()
                    || !result.common_prefixes.is_empty() =>
            {
                Ok(protocol::directory())
            }
            // Unlike that of a HEAD, a listing's error has a body that names the cause.
            Err(error) if head.is_err() => Err(error),
            _ => head,
        }
    }

    async fn list(&self, path: &str, from: Option<&str>) -> io::Result<Page> {
        let key = key(path)?;
        let PaginatedListResult { result, page_token } = self.page(&key, from, None).await?;
        let folders = result
            .common_prefixes
            .iter()
            .map(|prefix| (prefix, protocol::directory()));
        let files = result
            .objects
            .iter()
            .map(|object| (&object.location, meta(object)));
        let entries = folders
            .chain(files)
            .filter(|(path, _)| **path != key && !path.as_ref().ends_with(FOLDER_MARK));
        let entries = entries.filter_map(|(path, meta)| Some((path.filename()?.to_owned(), meta)));
        Ok(Page {
            entries: entries.collect(),
            next: page_token.filter(|token| !token.is_empty()),
        })
    }

    async fn get(&self, path: &str, _: &Meta, range: Range<u64>) -> io::Result<Body> {
        let (options, advice) = (
            GetOptions {
                range: Some(range.into()),
                ..GetOptions::default()
            },
            self.how_to_log_in,
        );
        let got = self
            .objects
            .get_opts(&key(path)?, options)
            .await
            .map_err(|error| fault(&error, advice))?;
        let (start, now) = (got.range.start, Some(meta(&got.meta)));
        Ok(Body {
            start,
            now,
            chunks: got
                .into_stream()
                .map_err(move |error| fault(&error, advice))
                .boxed(),
        })
    }

    fn endpoint(&self) -> String {
        self.endpoint.clone().unwrap_or_default()
    }
}
