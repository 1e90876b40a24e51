//! The History Server's REST API: its list of attempts, and the zip of each one's log as a file.

use std::io::{self, ErrorKind};
use std::ops::Range;

use async_trait::async_trait;
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};
use reqwest::Url;
use serde::{Deserialize, Serialize};

use super::http::Http;
use super::web::{self, Web};
use crate::source::Meta;
use crate::source::remote::address::decoded;
use crate::source::remote::protocol::{self, Body, Page, Protocol};

const ESCAPED: &AsciiSet = &NON_ALPHANUMERIC.remove(b'-').remove(b'_').remove(b'.');

/// What a History Server says of one attempt of one application.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(default)]
pub struct Attempt {
    pub id: String,
    pub name: String,
    #[serde(rename = "attemptId")]
    pub attempt: Option<String>,
    #[serde(rename = "sparkUser")]
    pub user: Option<String>,
    #[serde(rename = "appSparkVersion")]
    pub spark_version: Option<String>,
    #[serde(rename = "startTimeEpoch")]
    pub started: Option<i64>,
    /// Means nothing unless it is completed.
    #[serde(rename = "endTimeEpoch")]
    pub ended: Option<i64>,
    #[serde(rename = "lastUpdatedEpoch")]
    pub updated: Option<i64>,
    pub completed: bool,
}

impl Attempt {
    /// `APP` or `APP@ATTEMPT`, escaped so that it is one name in a path.
    pub(in crate::source) fn name_of(app: &str, attempt: Option<&str>) -> String {
        let parts = [Some(app), attempt].into_iter().flatten();
        parts
            .map(|part| utf8_percent_encode(part, ESCAPED).to_string())
            .collect::<Vec<_>>()
            .join("@")
    }
}

#[derive(Deserialize)]
struct Application {
    id: String,
    name: String,
    attempts: Vec<Attempt>,
}

/// Where a server's root is, and which of its attempts a URL means.
#[derive(Debug, Default, PartialEq)]
pub struct Scope {
    /// What a proxy puts before the server's own paths.
    pub prefix: String,
    pub app: Option<String>,
    pub attempt: Option<String>,
    /// The URL can be nothing but a History Server's.
    pub is_api: bool,
}

impl Scope {
    pub fn root(path: &str) -> Self {
        Self {
            prefix: path.trim_end_matches('/').into(),
            ..Self::default()
        }
    }

    /// From `…/api/v1/applications[/APP[/ATTEMPT]]/…` or `…/history/APP[/ATTEMPT]/…`.
    pub fn named_by(path: &str) -> Option<Self> {
        let path = path.trim_end_matches('/');
        let api = path
            .split_once("/api/v1/applications")
            .filter(|(_, rest)| rest.is_empty() || rest.starts_with('/'));
        let api = api.or(path.strip_suffix("/api/v1").map(|prefix| (prefix, "")));
        let (prefix, rest) = api.or(path.rsplit_once("/history/"))?;
        let mut parts = rest.split('/').filter(|part| !part.is_empty()).map(decoded);
        let (app, attempt) = (
            parts.next(),
            parts.next().filter(|part| part.parse::<u64>().is_ok()),
        );
        Some(Self {
            prefix: prefix.into(),
            app,
            attempt,
            is_api: api.is_some(),
        })
    }

    pub fn holds(&self, attempt: &Attempt) -> bool {
        self.app.as_ref().is_none_or(|app| *app == attempt.id)
            && (self.attempt.is_none() || self.attempt == attempt.attempt)
    }
}

pub struct Rest {
    web: Web,
    url: Url,
    pub scope: Scope,
}

impl Rest {
    pub fn new(http: &Http, scope: Scope) -> Self {
        Self {
            web: http.web.clone(),
            url: http.url.clone(),
            scope,
        }
    }

    fn url(&self, rest: &str) -> Url {
        let mut url = self.url.clone();
        url.set_path(&format!("{}/api/v1/applications{rest}", self.scope.prefix));
        url
    }

    /// Of one application, or of all. The API has no pages.
    pub async fn attempts(&self, app: Option<&str>) -> io::Result<Vec<Attempt>> {
        let what = "a History Server's";
        let applications: Vec<Application> = match app {
            Some(app) => vec![
                self.web
                    .json(self.url(&format!("/{}", Attempt::name_of(app, None))), what)
                    .await?,
            ],
            None => self.web.json(self.url(""), what).await?,
        };
        let attempts = applications
            .into_iter()
            .flat_map(|Application { id, name, attempts }| {
                attempts.into_iter().map(move |attempt| Attempt {
                    id: id.clone(),
                    name: name.clone(),
                    ..attempt
                })
            });
        let is_dots = |name: &str| matches!(name, "" | "." | "..");
        Ok(attempts
            .filter(|one| !is_dots(&one.id) && !one.attempt.as_deref().is_some_and(is_dots))
            .collect())
    }
}

#[async_trait]
impl Protocol for Rest {
    async fn stat(&self, path: &str) -> io::Result<Meta> {
        let name = path.trim_start_matches('/');
        let attempts = self
            .attempts(name.split('@').next().map(decoded).as_deref())
            .await?;
        let found = attempts
            .into_iter()
            .find(|one| Attempt::name_of(&one.id, one.attempt.as_deref()) == name);
        let Attempt {
            started,
            ended,
            updated,
            completed,
            ..
        } = found.ok_or(ErrorKind::NotFound)?;
        // The list lags behind a log that is being written.
        let stamp =
            (completed && updated.is_some()).then(|| format!("{started:?} {ended:?} {updated:?}"));
        Ok(protocol::file(0, updated, stamp.as_deref()))
    }

    async fn list(&self, _: &str, _: Option<&str>) -> io::Result<Page> {
        Err(ErrorKind::NotADirectory.into())
    }

    async fn get(&self, path: &str, _: &Meta, _: Range<u64>) -> io::Result<Body> {
        let response = self
            .web
            .get(self.url(&format!("{}/logs", path.replace('@', "/"))))
            .await?;
        if web::is_page(&response) {
            return Err(web::web_page());
        }
        Ok(Body {
            start: 0,
            now: None,
            chunks: web::chunks(response),
        })
    }

    fn has_ranges(&self) -> bool {
        false
    }

    fn is_size_exact(&self, _: &Meta) -> bool {
        false
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn pages_and_endpoints_name_their_application() {
        for (path, prefix, app, attempt) in [
            ("/history/app-1/jobs/", "", Some("app-1"), None),
            (
                "/gateway/history/history/app-1/2/stages/stage/",
                "/gateway/history",
                Some("app-1"),
                Some("2"),
            ),
            (
                "/history/api/v1/applications/app-1/3/logs",
                "/history",
                Some("app-1"),
                Some("3"),
            ),
            ("/api/v1/applications/a%20b/stages/3", "", Some("a b"), None),
            ("/spark/api/v1/applications/", "/spark", None, None),
        ] {
            let scope = Scope::named_by(path).unwrap();
            assert_eq!(
                (
                    &*scope.prefix,
                    scope.app.as_deref(),
                    scope.attempt.as_deref()
                ),
                (prefix, app, attempt)
            );
        }
        assert_eq!(Scope::named_by("/history/"), None);
    }
}
