//! GET and HEAD, with the redirects, credentials and errors that everything on HTTP shares.

use std::error::Error;
use std::io::{self, ErrorKind};
use std::path::Path;

use anyhow::{Context, Result, ensure};
use bytes::Bytes;
use futures_util::stream::BoxStream;
use futures_util::{StreamExt, TryStreamExt};
use reqwest::header::{self, HeaderName};
use reqwest::{Certificate, Client, Method, Response, StatusCode, Url};
use serde::de::DeserializeOwned;

use crate::source::remote::address::{Address, decoded};
use crate::source::remote::protocol::{cut, silent};
use crate::source::remote::settings::{runtime, settings};

const MOST_REDIRECTS: usize = 10;
/// A listing of a million applications fits.
const JSON_BYTES: usize = 1 << 30;
const ERROR_BYTES: usize = 64 << 10;
const HOW_TO_LOG_IN: &str = "give a token or a password in EMBERLOG_AUTH";

/// A client that follows no redirect by itself, and takes its proxies from the environment.
pub fn client(ca_file: Option<&Path>) -> Result<Client> {
    let _context = runtime()?.enter();
    let timeout = settings().timeout;
    let mut builder = Client::builder()
        .user_agent(concat!("emberlog/", env!("CARGO_PKG_VERSION")))
        .redirect(reqwest::redirect::Policy::none())
        .http1_only()
        .connect_timeout(timeout)
        .read_timeout(timeout);
    if let Some(file) = settings().ca_file.as_deref().or(ca_file) {
        let cannot_read = || format!("cannot read the certificates in {}", file.display());
        let pem = std::fs::read(file).with_context(cannot_read)?;
        let certificates = Certificate::from_pem_bundle(&pem).with_context(cannot_read)?;
        ensure!(
            !certificates.is_empty(),
            "{} holds no PEM certificate",
            file.display()
        );
        builder = builder.tls_certs_merge(certificates);
    }
    builder.build().context("cannot set up TLS")
}

#[derive(Clone)]
pub enum Login {
    Bearer(String),
    Basic(String, Option<String>),
}

impl Login {
    pub fn of(address: &Address) -> Option<Self> {
        let in_url =
            |user: &String| Self::Basic(decoded(user), address.password.as_deref().map(decoded));
        // A bearer token cannot hold a colon (RFC 6750).
        let configured = |secret: &str| match secret.split_once(':') {
            Some((user, password)) => Self::Basic(user.into(), Some(password.into())),
            None => Self::Bearer(secret.into()),
        };
        let with_password = address
            .user
            .as_ref()
            .filter(|_| address.password.is_some())
            .map(in_url);
        with_password
            .or(address.credential().map(configured))
            .or(address.user.as_ref().map(in_url))
    }
}

#[derive(Clone)]
pub struct Web {
    client: Client,
    login: Option<Login>,
}

impl Web {
    pub fn new(login: Option<Login>) -> Result<Self> {
        Ok(Self {
            client: client(None)?,
            login,
        })
    }

    /// The answer at the end of all redirects, whatever its status. Only the origin of `url` sees the login.
    pub async fn send(
        &self,
        method: Method,
        mut url: Url,
        range: Option<&str>,
    ) -> io::Result<Response> {
        let origin = url.origin();
        for _ in 0..=MOST_REDIRECTS {
            let mut request = self.client.request(method.clone(), url.clone());
            request = match self.login.as_ref().filter(|_| url.origin() == origin) {
                Some(Login::Bearer(token)) => request.bearer_auth(token),
                Some(Login::Basic(user, password)) => request.basic_auth(user, password.as_ref()),
                None => request,
            };
            if let Some(range) = range {
                request = request.header(header::RANGE, range);
            }
            let request = request.header(header::ACCEPT_ENCODING, "identity");
            let response = request
                .send()
                .await
                .map_err(|error| transport_error(&error))?;
            let Some(location) =
                text(&response, header::LOCATION).filter(|_| response.status().is_redirection())
            else {
                return Ok(response);
            };
            let next = url
                .join(location)
                .map_err(|_| io::Error::other("the server redirects to a malformed URL"))?;
            if next.scheme() != "https" && next.scheme() != url.scheme() {
                return Err(io::Error::other(
                    "the server redirects to a URL that is not https",
                ));
            }
            url = next;
        }
        Err(io::Error::other(
            "the server redirects without end, as a login page may",
        ))
    }

    pub async fn get(&self, url: Url) -> io::Result<Response> {
        accepted(self.send(Method::GET, url, None).await?).await
    }

    pub async fn json<T: DeserializeOwned>(&self, url: Url, what: &str) -> io::Result<T> {
        let response = self.get(url).await?;
        if is_page(&response) {
            return Err(web_page());
        }
        let body = bounded(response, JSON_BYTES).await?;
        serde_json::from_slice(&body).map_err(|error| {
            if error.is_eof() {
                cut(error)
            } else {
                io::Error::other(format!("the answer is not {what} ({error})"))
            }
        })
    }
}

pub fn text(response: &Response, name: HeaderName) -> Option<&str> {
    response.headers().get(name)?.to_str().ok()
}

pub fn is_page(response: &Response) -> bool {
    text(response, header::CONTENT_TYPE)
        .is_some_and(|kind| kind.to_ascii_lowercase().starts_with("text/html"))
}

pub fn web_page() -> io::Error {
    let what = "the answer is a web page, not a log or a History Server";
    io::Error::other(format!("{what}; if it is a login page, {HOW_TO_LOG_IN}"))
}

pub fn chunks(response: Response) -> BoxStream<'static, io::Result<Bytes>> {
    response
        .bytes_stream()
        .map_err(|error| transport_error(&error))
        .boxed()
}

async fn bounded(response: Response, limit: usize) -> io::Result<Vec<u8>> {
    let (mut chunks, mut body) = (chunks(response), Vec::new());
    while let Some(chunk) = chunks.try_next().await? {
        body.extend_from_slice(&chunk);
        if body.len() > limit {
            return Err(io::Error::other(format!(
                "the answer is over {}",
                crate::units::bytes(limit as i64)
            )));
        }
    }
    Ok(body)
}

/// Turns any status but success into an error.
pub async fn accepted(response: Response) -> io::Result<Response> {
    let status = response.status();
    if status.is_success() {
        return Ok(response);
    }
    let challenges = Vec::from_iter(response.headers().get_all(header::WWW_AUTHENTICATE));
    if matches!(challenges[..], [only] if only.as_bytes().to_ascii_lowercase().starts_with(b"negotiate"))
    {
        let why = "the server wants Kerberos (SPNEGO), which emberlog speaks only on hdfs://";
        return Err(io::Error::new(
            ErrorKind::PermissionDenied,
            format!("{why}; use that, or a delegation token"),
        ));
    }
    let body = bounded(response, ERROR_BYTES).await.unwrap_or_default();
    Err(status_error(
        status,
        &String::from_utf8_lossy(&body),
        HOW_TO_LOG_IN,
    ))
}

/// Of an XML body only the code is shown, since the rest may repeat the request's signature.
pub fn status_error(status: StatusCode, body: &str, how_to_log_in: &str) -> io::Error {
    let code = body
        .split_once("<Code>")
        .and_then(|(_, rest)| rest.split_once('<'))
        .map(|(code, _)| code);
    let code = code
        .filter(|code| code.len() < 64 && code.bytes().all(|byte| byte.is_ascii_alphanumeric()));
    let json = serde_json::from_str::<serde_json::Value>(body).unwrap_or_default();
    let (exception, message) = (
        &json["RemoteException"]["exception"],
        &json["RemoteException"]["message"],
    );
    let code = code.or(exception.as_str());
    let message = message
        .as_str()
        .and_then(|message| message.lines().next())
        .map(|line| crate::text::fit(line, 200));
    let status_text = status.to_string();
    let said = [Some(status_text.as_str()), code, message.as_deref()]
        .into_iter()
        .flatten()
        .collect::<Vec<_>>();
    let (kind, why) = match (status.as_u16(), code.unwrap_or_default()) {
        (_, "InvalidObjectState" | "BlobArchived" | "BlobBeingRehydrated") => (
            ErrorKind::Other,
            "it is archived, and has to be restored before it can be read".into(),
        ),
        (_, "StandbyException") => (
            ErrorKind::Other,
            "this NameNode is on standby; name the active one".into(),
        ),
        (400 | 401 | 403, code)
            if code == "TokenRefreshRequired" || body.to_lowercase().contains("expired") =>
        {
            (
                ErrorKind::PermissionDenied,
                "the credentials or the signature have expired; renew them".into(),
            )
        }
        (401, _) => (
            ErrorKind::PermissionDenied,
            format!("credentials are missing, wrong or expired; {how_to_log_in}"),
        ),
        (403, _) => (
            ErrorKind::PermissionDenied,
            format!("access is denied; {how_to_log_in}"),
        ),
        (407, _) => (
            ErrorKind::PermissionDenied,
            "the proxy wants a user and a password in its URL".into(),
        ),
        (404 | 410, _) => (ErrorKind::NotFound, "it does not exist".into()),
        (408 | 429 | 500 | 502..=504, _) => (
            ErrorKind::ResourceBusy,
            "the server is failing or overloaded".into(),
        ),
        (400, _) => (
            ErrorKind::InvalidInput,
            "the server rejects the request".into(),
        ),
        _ => (ErrorKind::Other, String::from("the server refuses")),
    };
    io::Error::new(kind, format!("{why} ({})", said.join(": ")))
}

pub fn causes<'a>(
    error: &'a (dyn Error + 'static),
) -> impl Iterator<Item = &'a (dyn Error + 'static)> {
    // An `io::Error` passes over the error that it wraps.
    std::iter::successors(Some(error), |&error| {
        match error.downcast_ref::<io::Error>() {
            Some(error) => error.get_ref().map(|inner| inner as &dyn Error),
            None => error.source(),
        }
    })
}

/// Gives the innermost cause only: the outer ones hold the URL, with its signature.
pub fn transport_error(error: &reqwest::Error) -> io::Error {
    let cause = causes(error)
        .skip(1)
        .last()
        .map_or_else(|| "no cause is given".into(), ToString::to_string);
    match causes(error).find_map(|cause| cause.downcast_ref::<rustls::Error>()) {
        Some(rustls::Error::InvalidCertificate(_)) => io::Error::other(format!(
            "the server's certificate is not trusted ({cause}); if it is from your own CA, name that with --ca-file"
        )),
        Some(_) => io::Error::other(format!(
            "TLS failed ({cause}); does the server speak https?"
        )),
        None if error.is_timeout() => silent(),
        None if error.is_connect() => {
            io::Error::new(ErrorKind::NotConnected, format!("cannot connect: {cause}"))
        }
        None if error.is_builder() => {
            io::Error::other(format!("no request can be made of it: {cause}"))
        }
        None => cut(cause),
    }
}
