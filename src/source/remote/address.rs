//! Takes a remote SOURCE apart, and keeps its secrets out of what is shown.

use std::ffi::OsStr;
use std::path::Path;

use anyhow::{Result, bail};
use percent_encoding::percent_decode_str;

use super::settings::settings;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Scheme {
    Http,
    S3,
    Gcs,
    Azure,
    WebHdfs,
    Hdfs,
    Ssh,
}

/// The parts as they were typed: like Hadoop, nothing here decodes a path.
#[derive(Clone, Default)]
pub struct Address {
    pub scheme: String,
    pub user: Option<String>,
    pub password: Option<String>,
    /// With its port.
    pub host: String,
    /// Starts with a slash.
    pub path: String,
    pub query: Option<String>,
}

pub fn is_remote(source: &OsStr) -> bool {
    Address::parse(source).is_some()
}

/// The source without passwords, tokens and signatures. Any query may hold one, so none is kept.
pub fn shareable(source: &OsStr) -> String {
    Address::parse(source).map_or_else(
        || source.to_string_lossy().into(),
        |address| address.server() + &address.path,
    )
}

pub fn decoded(text: &str) -> String {
    percent_decode_str(text).decode_utf8_lossy().into()
}

impl Address {
    pub fn parse(source: &OsStr) -> Option<Self> {
        let text = source.to_str()?.trim_start();
        let (scheme, rest) = text.split_once(':')?;
        let is_scheme = !scheme.is_empty()
            && scheme
                .chars()
                .all(|c| c.is_ascii_alphanumeric() || "+-.".contains(c));
        match (
            scheme.to_ascii_lowercase().as_str(),
            rest.strip_prefix("//"),
        ) {
            ("file" | "demo", _) => None,
            (scheme, Some(rest)) if is_scheme => Some(Self::from_url(scheme, rest)),
            (scheme @ ("hdfs" | "viewfs" | "dbfs"), None) if rest.starts_with('/') => {
                Some(Self::from_url(scheme, rest))
            }
            _ => Self::from_scp(text).filter(|_| Path::new(source).symlink_metadata().is_err()),
        }
    }

    fn from_url(scheme: &str, rest: &str) -> Self {
        let is_http = matches!(scheme, "http" | "https");
        let authority = rest.split(['/', '?', '#']).next().unwrap_or(rest);
        // What follows a colon and is no port is a password, even one that holds an unescaped slash.
        let port = authority.rsplit_once(':').map(|(_, port)| port);
        let runs_on = port.is_some_and(|port| {
            !port.ends_with(']') && !port.bytes().all(|byte| byte.is_ascii_digit())
        });
        let (login, rest) = match authority
            .rfind('@')
            .or_else(|| rest.find('@').filter(|_| runs_on))
        {
            Some(at) => (Some(&rest[..at]), &rest[at + 1..]),
            None => (None, rest),
        };
        let rest = if is_http {
            rest.split('#').next().unwrap_or(rest)
        } else {
            rest
        };
        // Elsewhere a question mark alone is a wildcard.
        let (rest, query) = match rest.split_once('?') {
            Some((rest, query)) if is_http || (scheme != "ssh" && query.contains('=')) => {
                (rest, Some(query.into()))
            }
            _ => (rest, None),
        };
        let (host, path) = rest.split_once('/').unwrap_or((rest, ""));
        let (user, password) = match login.and_then(|login| login.split_once(':')) {
            Some((user, password)) => (Some(user.into()), Some(password.into())),
            None => (login.map(String::from), None),
        };
        Self {
            scheme: scheme.into(),
            user,
            password,
            host: host.into(),
            path: format!("/{path}"),
            query,
        }
    }

    /// `[user@]host:path`. One letter before the colon is a Windows drive.
    fn from_scp(text: &str) -> Option<Self> {
        let colon = text
            .find("]:")
            .filter(|_| text.contains('['))
            .map(|end| end + 1)
            .or(text.find(':'))?;
        let (login, path) = (&text[..colon], &text[colon + 1..]);
        let (user, host) = login
            .rsplit_once('@')
            .map_or((None, login), |(user, host)| (Some(user.into()), host));
        let path = match path
            .strip_prefix('~')
            .filter(|rest| rest.is_empty() || rest.starts_with('/'))
        {
            Some(rest) => format!("/~{rest}"),
            None if path.starts_with('/') => path.into(),
            None => format!("/~/{path}"),
        };
        let is_host = host.len() > 1 && !login.contains(['/', '\\', ' ']);
        is_host.then(|| Self {
            scheme: "ssh".into(),
            user,
            host: host.into(),
            path,
            ..Self::default()
        })
    }

    pub fn scheme(&self) -> Result<Scheme> {
        let scheme = match self.scheme.as_str() {
            "http" | "https" => Scheme::Http,
            "s3" | "s3a" | "s3n" => Scheme::S3,
            "gs" => Scheme::Gcs,
            "abfs" | "abfss" | "wasb" | "wasbs" => Scheme::Azure,
            "webhdfs" | "swebhdfs" => Scheme::WebHdfs,
            "hdfs" | "viewfs" => return Ok(Scheme::Hdfs),
            "ssh" | "sftp" => Scheme::Ssh,
            "dbfs" => {
                bail!("DBFS cannot be read from outside; copy the logs with `databricks fs cp -r`")
            }
            other => bail!(
                "{other} is none of file, http(s), s3(a), gs, abfs(s), wasb(s), (s)webhdfs, hdfs and ssh"
            ),
        };
        if self.host.is_empty() {
            bail!("it names no host or bucket");
        } else if self.password.is_some() && !matches!(scheme, Scheme::Http | Scheme::WebHdfs) {
            bail!("a password or key in this kind of URL is not used; take it out");
        }
        Ok(scheme)
    }

    /// All that stands before the path and is no secret. A lone user name on the web or on S3 may be one.
    pub fn server(&self) -> String {
        let names_user = matches!(
            self.scheme(),
            Ok(Scheme::Azure | Scheme::WebHdfs | Scheme::Hdfs | Scheme::Ssh)
        );
        match self.user.as_ref().filter(|_| names_user) {
            Some(user) => format!("{}://{user}@{}", self.scheme, self.host),
            None => format!("{}://{}", self.scheme, self.host),
        }
    }

    pub fn parameters(&self) -> impl Iterator<Item = (String, String)> {
        form_urlencoded::parse(self.query.as_deref().unwrap_or_default().as_bytes()).into_owned()
    }

    /// The token, or the `USER:PASSWORD`, that has been set for this server.
    pub fn credential(&self) -> Option<&'static str> {
        let server = format!("{}://{}", self.scheme, self.host);
        let mut pairs = settings()
            .credentials
            .split_whitespace()
            .filter_map(|pair| pair.split_once('='));
        pairs
            .find(|(name, _)| name.trim_end_matches('/').eq_ignore_ascii_case(&server))
            .map(|(_, secret)| secret)
    }

    /// What has to be struck from a message that a server or a library wrote.
    pub fn secrets(&self) -> Vec<String> {
        const SHORTEST_TOKEN: usize = 8;
        let pairs = self.query.iter().flat_map(|query| query.split('&'));
        let tokens = pairs
            .filter_map(|pair| Some(pair.split_once('=')?.1))
            .filter(|v| v.len() >= SHORTEST_TOKEN);
        let secrets = tokens
            .chain(self.password.as_deref())
            .chain(self.credential());
        secrets
            .filter(|secret| !secret.is_empty())
            .flat_map(|secret| [secret.into(), decoded(secret)])
            .collect()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_shareable_source_has_no_secret_and_still_names_the_place() {
        for (source, shown) in [
            (
                "https://ann:pw@host:8443/a/b.zip?X-Amz-Signature=f00#top",
                "https://host:8443/a/b.zip",
            ),
            ("https://token@host?key=1", "https://host/"),
            ("https://ann:p/w#1@host/log", "https://host/log"),
            ("https://host:80/a@b", "https://host:80/a@b"),
            ("s3a://KEY:se/cr+et@bucket/logs", "s3a://bucket/logs"),
            ("gs://bucket/job-?/*/history", "gs://bucket/job-?/*/history"),
            (
                "abfss://box@acct.dfs.core.windows.net/l?sv=1&sig=x",
                "abfss://box@acct.dfs.core.windows.net/l",
            ),
            (
                "webhdfs://spark@nn:9870/logs?delegation=abc",
                "webhdfs://spark@nn:9870/logs",
            ),
            ("ann@edge:logs/app", "ssh://ann@edge/~/logs/app"),
            ("[::1]:/var/log", "ssh://[::1]/var/log"),
            ("hdfs:/logs", "hdfs:///logs"),
        ] {
            assert_eq!(shareable(source.as_ref()), shown);
        }
    }

    #[test]
    fn local_forms_are_not_remote() {
        for source in [
            "-",
            "logs/a:b",
            "./host:path",
            "file:///tmp",
            "file:/tmp",
            "demo:",
            r"C:\logs",
            "app-1",
        ] {
            assert!(!is_remote(source.as_ref()), "{source}");
        }
    }
}
