//! Sets up S3, Google Cloud Storage and Azure from what their own tools read.

use std::path::PathBuf;
use std::sync::Arc;

use anyhow::{Context, Result};
use object_store::aws::{AmazonS3Builder, AmazonS3ConfigKey, resolve_bucket_region};
use object_store::azure::{AzureConfigKey, MicrosoftAzureBuilder};
use object_store::gcp::{GoogleCloudStorageBuilder, GoogleConfigKey};
use object_store::{ClientOptions, RetryConfig};

use super::aws::{self, Aws};
use super::bucket::Bucket;
use super::transport::Transport;
use crate::source::remote::address::Address;
use crate::source::remote::settings::{runtime, settings, variable};

/// Requests are repeated further up, in the same way for every protocol.
fn no_retries() -> RetryConfig {
    RetryConfig {
        max_retries: 0,
        ..RetryConfig::default()
    }
}

pub fn s3(address: &Address) -> Result<Bucket> {
    let ca_file = settings()
        .ca_file
        .clone()
        .or_else(|| variable("AWS_CA_BUNDLE").map(PathBuf::from));
    let connector = Transport::new(ca_file.as_deref())?;
    let aws = Aws::new(ca_file.as_deref())?;
    let configuration = runtime()?.block_on(aws.configuration());
    let mut builder = AmazonS3Builder::from_env();
    let endpoint = aws::endpoint(&configuration)
        .or_else(|| builder.get_config_value(&AmazonS3ConfigKey::Endpoint));
    let mut region = configuration
        .region()
        .map(ToString::to_string)
        .unwrap_or_default();
    match &endpoint {
        Some(endpoint) => builder = builder.with_endpoint(endpoint),
        // A bucket answers only in its own region, which need not be the user's. Other partitions cannot be asked.
        None if !region.starts_with("cn-") && !region.starts_with("us-gov-") => {
            region = runtime()?
                .block_on(resolve_bucket_region(&address.host, &ClientOptions::new()))
                .unwrap_or(region);
        }
        None => {}
    }
    let builder = builder
        .with_bucket_name(&address.host)
        .with_region(region)
        .with_credentials(Arc::new(aws));
    let store = builder
        .with_http_connector(connector)
        .with_retry(no_retries())
        .build()?;
    Ok(Bucket::new(
        store,
        endpoint,
        "check AWS_PROFILE or AWS_ACCESS_KEY_ID, or run `aws sso login`",
    ))
}

pub fn gcs(address: &Address) -> Result<Bucket> {
    let mut builder = GoogleCloudStorageBuilder::from_env().with_bucket_name(&address.host);
    if let Some(host) = variable("STORAGE_EMULATOR_HOST") {
        let url = if host.contains("://") {
            host
        } else {
            format!("http://{host}")
        };
        builder = builder
            .with_base_url(url.trim_end_matches('/'))
            .with_skip_signature(true);
    }
    let endpoint = builder.get_config_value(&GoogleConfigKey::BaseUrl);
    let store = builder
        .with_http_connector(Transport::new(None)?)
        .with_retry(no_retries())
        .build()?;
    let advice =
        "set GOOGLE_APPLICATION_CREDENTIALS, or run `gcloud auth application-default login`";
    Ok(Bucket::new(store, endpoint, advice))
}

pub fn azure(address: &Address) -> Result<Bucket> {
    let form = "its form is abfss://CONTAINER@ACCOUNT.dfs.core.windows.net/PATH";
    let container = address.user.as_ref().context(form)?;
    let account = address.host.split('.').next().unwrap_or_default();
    let connection = variable("AZURE_STORAGE_CONNECTION_STRING").unwrap_or_default();
    let part = |name: &str| {
        connection
            .split(';')
            .find_map(|part| part.strip_prefix(name)?.strip_prefix('='))
    };
    let is_for_account = part("AccountName").is_none_or(|name| name == account);
    let part = |name| part(name).filter(|_| is_for_account).map(String::from);
    let given = [
        (AzureConfigKey::Endpoint, part("BlobEndpoint")),
        (
            AzureConfigKey::AccessKey,
            part("AccountKey").or_else(|| variable("AZURE_STORAGE_KEY")),
        ),
        (
            AzureConfigKey::SasKey,
            address
                .query
                .clone()
                .or_else(|| part("SharedAccessSignature")),
        ),
    ];
    let mut builder = MicrosoftAzureBuilder::from_env();
    for (key, value) in given {
        builder = value
            .into_iter()
            .fold(builder, |builder, value| builder.with_config(key, value));
    }
    if address.query.is_some() {
        builder = builder.with_credential_type("sas_token");
    }
    // The library tries this after keys and secrets, and before a managed identity.
    let cli = variable("AZURE_CONFIG_DIR")
        .map(PathBuf::from)
        .or_else(|| Some(dirs::home_dir()?.join(".azure")));
    if cli.is_some_and(|directory| directory.join("azureProfile.json").is_file()) {
        builder = builder.with_use_azure_cli(true);
    }
    let endpoint = builder.get_config_value(&AzureConfigKey::Endpoint);
    builder = match endpoint {
        Some(_) => builder.with_account(account).with_container_name(container),
        // This accepts only Azure's own hosts, so no URL can draw a token elsewhere.
        None => builder.with_url(format!("abfss://{container}@{}", address.host)),
    };
    let store = builder
        .with_http_connector(Transport::new(None)?)
        .with_retry(no_retries())
        .build()?;
    Ok(Bucket::new(
        store,
        endpoint,
        "set AZURE_STORAGE_KEY or AZURE_STORAGE_SAS_TOKEN, or run `az login`",
    ))
}
