//! Carries the object stores' requests.
//!
//! The library's own client would follow a redirect with the session token still in the headers,
//! and its errors hold the request's URL and the whole answer.

use std::io::{self, ErrorKind};
use std::path::Path;

use async_trait::async_trait;
use object_store::client::{
    HttpClient, HttpConnector, HttpError, HttpErrorKind, HttpRequest, HttpResponse, HttpService,
};
use object_store::{ClientOptions, Error};
use reqwest::StatusCode;

use crate::source::remote::protocols::web;
use crate::source::remote::protocols::web_errors::{
    causes, find_cause, status_error, transport_error,
};

/// Where the library asks for a token when it has found no credentials for GCS or Azure.
const METADATA_PATHS: [&str; 2] = ["/computeMetadata/", "/metadata/identity/"];

#[derive(Clone, Debug)]
pub struct StoreClient {
    client: reqwest::Client,
}

/// Passes through the library as the cause of its error.
#[derive(Debug, thiserror::Error)]
enum Refusal {
    #[error("{status}")]
    Status { status: StatusCode, body: String },
    #[error("the machine has no identity of its own")]
    NoIdentity,
}

impl StoreClient {
    pub fn new(ca_file: Option<&Path>) -> anyhow::Result<Self> {
        Ok(Self {
            client: web::client(ca_file)?,
        })
    }
}

impl HttpConnector for StoreClient {
    fn connect(&self, _: &ClientOptions) -> object_store::Result<HttpClient> {
        Ok(HttpClient::new(self.clone()))
    }
}

#[async_trait]
impl HttpService for StoreClient {
    async fn call(&self, request: HttpRequest) -> Result<HttpResponse, HttpError> {
        let path = request.uri().path();
        let asks_for_identity = METADATA_PATHS.iter().any(|prefix| path.starts_with(prefix));
        let refusal = match self.client.call(request).await {
            Ok(response) if response.status().is_success() => return Ok(response),
            _ if asks_for_identity => Refusal::NoIdentity,
            Ok(response) => {
                let status = response.status();
                let body = response.into_body().bytes().await?;
                Refusal::Status {
                    status,
                    body: String::from_utf8_lossy(&body).into(),
                }
            }
            Err(error) => return Err(error),
        };
        Err(HttpError::new(HttpErrorKind::Unknown, refusal))
    }
}

/// Says why the library's request failed, without the URL that its own message has.
pub fn io_error(error: &Error, how_to_log_in: &str) -> io::Error {
    let refusal = find_cause::<Refusal>(error);
    if let Some(Refusal::Status { status, body }) = refusal {
        if status.is_redirection() {
            let why = format!("the server redirects ({status}), as for a bucket in another region");
            return io::Error::other(why);
        }
        return status_error(*status, body, how_to_log_in);
    }
    let innermost = causes(error)
        .last()
        .map(ToString::to_string)
        .unwrap_or_default();
    let cause = innermost.lines().next().unwrap_or_default();
    let has_no_identity = matches!(refusal, Some(Refusal::NoIdentity));
    if has_no_identity || matches!(error, Error::Unauthenticated { .. }) {
        let why = format!("no credentials were found ({cause}); {how_to_log_in}");
        return io::Error::new(ErrorKind::PermissionDenied, why);
    }
    match find_cause::<reqwest::Error>(error) {
        Some(transport) => transport_error(transport),
        None => io::Error::other(cause.to_owned()),
    }
}
