//! Finds credentials, region and endpoint as the AWS command line does.

use std::path::Path;
use std::sync::Arc;
use std::time::{Duration, SystemTime};

use anyhow::Result;
use async_trait::async_trait;
use aws_config::environment::EnvironmentVariableRegionProvider;
use aws_config::meta::region::RegionProviderChain;
use aws_config::profile::ProfileFileRegionProvider;
use aws_config::{BehaviorVersion, SdkConfig};
use aws_credential_types::provider::ProvideCredentials;
use aws_smithy_http_client::proxy::ProxyConfig;
use aws_smithy_http_client::tls::rustls_provider::CryptoMode;
use aws_smithy_http_client::tls::{Provider, TlsContext, TrustStore};
use aws_smithy_http_client::{Builder, Connector};
use aws_types::service_config::ServiceConfigKey;
use object_store::CredentialProvider;
use object_store::aws::AwsCredential;

use crate::source::remote::protocol::in_time;

/// Credentials are looked up again this long before they expire. Those that give no time are looked up this often,
/// so that renewing them in their file reaches a log that is being followed.
const MARGIN: Duration = Duration::from_secs(60);

#[derive(Debug)]
pub struct Aws {
    tls: TlsContext,
    held: tokio::sync::Mutex<Option<(SystemTime, Arc<AwsCredential>)>>,
}

impl Aws {
    pub fn new(ca_file: Option<&Path>) -> Result<Self> {
        let pem = ca_file.map(std::fs::read).transpose()?;
        let trusted = pem
            .into_iter()
            .fold(TrustStore::default(), TrustStore::with_pem_certificate);
        Ok(Self {
            tls: TlsContext::builder().with_trust_store(trusted).build()?,
            held: Default::default(),
        })
    }

    pub async fn configuration(&self) -> SdkConfig {
        let tls = self.tls.clone();
        let client = Builder::new().build_with_connector_fn(move |settings, components| {
            let mut builder = Connector::builder().proxy_config(ProxyConfig::from_env());
            builder.set_connector_settings(settings.cloned());
            builder.set_sleep_impl(components.and_then(|components| components.sleep_impl()));
            builder
                .tls_provider(Provider::Rustls(CryptoMode::Ring))
                .tls_context(tls.clone())
                .build()
        });
        // The usual chain would end by asking the instance's metadata service, which a laptop waits for in vain.
        let region = RegionProviderChain::first_try(EnvironmentVariableRegionProvider::new())
            .or_else(ProfileFileRegionProvider::new())
            .or_else("us-east-1");
        aws_config::defaults(BehaviorVersion::latest())
            .http_client(client)
            .region(region)
            .load()
            .await
    }
}

/// S3's own endpoint, or else the one for all services.
pub fn endpoint(configuration: &SdkConfig) -> Option<String> {
    let key = ServiceConfigKey::builder()
        .service_id("S3")
        .env("AWS_ENDPOINT_URL")
        .profile("endpoint_url")
        .build();
    let own = key
        .ok()
        .and_then(|key| configuration.service_config()?.load_config(key));
    own.or(configuration.endpoint_url().map(String::from))
}

#[async_trait]
impl CredentialProvider for Aws {
    type Credential = AwsCredential;

    async fn get_credential(&self) -> object_store::Result<Arc<AwsCredential>> {
        let (mut held, now) = (self.held.lock().await, SystemTime::now());
        if let Some((_, credential)) = held.as_ref().filter(|(until, _)| now < *until) {
            return Ok(credential.clone());
        }
        let missing = |source| object_store::Error::Unauthenticated {
            path: String::new(),
            source,
        };
        let provider = self.configuration().await.credentials_provider();
        let provider = provider.ok_or_else(|| missing("no provider is set".into()))?;
        let found = in_time(provider.provide_credentials())
            .await
            .map_err(|error| missing(error.into()))?;
        let found = found.map_err(|error| missing(error.into()))?;
        let credential = AwsCredential {
            key_id: found.access_key_id().into(),
            secret_key: found.secret_access_key().into(),
            token: found.session_token().map(String::from),
        };
        let until = found
            .expiry()
            .and_then(|expiry| expiry.checked_sub(MARGIN))
            .unwrap_or(now + MARGIN);
        Ok(held.insert((until, Arc::new(credential))).1.clone())
    }
}
