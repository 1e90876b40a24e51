//! Carries the object stores' requests. The library's own client would follow a redirect with the session token still
//! in the headers, and its errors hold the request's URL and the whole answer.

use std::io::{self, ErrorKind};
use std::path::Path;

use async_trait::async_trait;
use object_store::client::{
    HttpClient, HttpConnector, HttpError, HttpErrorKind, HttpRequest, HttpResponse, HttpService,
};
use object_store::{ClientOptions, Error};
use reqwest::StatusCode;

use super::web;

/// Where the library asks for a token when it has found no credentials for GCS or Azure.
const METADATA_PATHS: [&str; 2] = ["/computeMetadata/", "/metadata/identity/"];

#[derive(Clone, Debug)]
pub struct Transport(reqwest::Client);

#[derive(Debug, thiserror::Error)]
enum Refusal {
    #[error("{0}")]
    Status(StatusCode, String),
    #[error("the machine has no identity of its own")]
    NoIdentity,
}

impl Transport {
    pub fn new(ca_file: Option<&Path>) -> anyhow::Result<Self> {
        web::client(ca_file).map(Self)
    }
}

impl HttpConnector for Transport {
    fn connect(&self, _: &ClientOptions) -> object_store::Result<HttpClient> {
        Ok(HttpClient::new(self.clone()))
    }
}

#[async_trait]
impl HttpService for Transport {
    async fn call(&self, request: HttpRequest) -> Result<HttpResponse, HttpError> {
        let asks_machine = METADATA_PATHS
            .iter()
            .any(|path| request.uri().path().starts_with(path));
        let refusal = match self.0.call(request).await {
            Ok(response) if response.status().is_success() => return Ok(response),
            _ if asks_machine => Refusal::NoIdentity,
            response => {
                let (head, body) = response?.into_parts();
                Refusal::Status(
                    head.status,
                    String::from_utf8_lossy(&body.bytes().await?).into(),
                )
            }
        };
        Err(HttpError::new(HttpErrorKind::Unknown, refusal))
    }
}

pub fn fault(error: &Error, how_to_log_in: &str) -> io::Error {
    let cause = web::causes(error)
        .last()
        .map(ToString::to_string)
        .unwrap_or_default();
    let cause = cause.lines().next().unwrap_or_default();
    let refusal = web::causes(error).find_map(|cause| cause.downcast_ref::<Refusal>());
    match (
        error,
        refusal,
        web::causes(error).find_map(|cause| cause.downcast_ref::<reqwest::Error>()),
    ) {
        (_, Some(Refusal::Status(status, _)), _) if status.is_redirection() => io::Error::other(
            format!("the server redirects ({status}), as for a bucket in another region"),
        ),
        (_, Some(Refusal::Status(status, body)), _) => {
            web::status_error(*status, body, how_to_log_in)
        }
        (_, Some(Refusal::NoIdentity), _) | (Error::Unauthenticated { .. }, ..) => io::Error::new(
            ErrorKind::PermissionDenied,
            format!("no credentials were found ({cause}); {how_to_log_in}"),
        ),
        (.., Some(transport)) => web::transport_error(transport),
        _ => io::Error::other(cause.to_owned()),
    }
}
