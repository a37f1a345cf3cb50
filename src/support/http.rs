//! The HTTP client that providers and the webhook share.

use std::net::IpAddr;
use std::path::Path;
use std::time::Duration;

use percent_encoding::{AsciiSet, NON_ALPHANUMERIC};
use reqwest::{Certificate, Client, Url};

use super::{Error, Flaw, InputError, input, limits};

/// Those of the variables that reqwest reads which name the proxy for an `http://` URL.
const PLAIN_PROXIES: [&str; 4] = ["HTTP_PROXY", "http_proxy", "ALL_PROXY", "all_proxy"];

/// What is escaped in a part of a URL.
pub const IN_URLS: &AsciiSet = &NON_ALPHANUMERIC.remove(b'-').remove(b'_').remove(b'.').remove(b'~');

/// Reads a URL from the command line or the environment. The error never repeats it.
pub fn parse_url(text: &str) -> Result<Url, &'static str> {
    let url = Url::parse(text.trim()).ok().filter(|url| ["http", "https"].contains(&url.scheme()) && url.has_host());
    match url {
        None => Err("expected a URL that begins with http:// or https://"),
        Some(url) if !url.username().is_empty() || url.password().is_some() => {
            Err("a URL cannot hold a user name or password, since viva prints it in `next_command`")
        }
        Some(url) => Ok(url),
    }
}

pub fn is_loopback(url: &Url) -> bool {
    let host = url.host_str().unwrap_or_default().trim_matches(['[', ']']);
    host == "localhost" || host.parse::<IpAddr>().is_ok_and(|address| address.is_loopback())
}

/// Reads the certificates of private authorities from a PEM file.
pub fn read_authorities(path: &Path) -> Result<Vec<Certificate>, InputError> {
    let found = Certificate::from_pem_bundle(&input::read_bytes(path, limits::FILE)?).unwrap_or_default();
    if found.is_empty() {
        let fix = "give a PEM file, with -----BEGIN CERTIFICATE-----; `openssl x509 -inform der` converts a DER file";
        return Err(Flaw::new("holds no certificate that can be read", fix).in_file(path));
    }
    Ok(found)
}

/// A client for one server. It follows no redirect, so that a key goes nowhere else.
pub fn client_for(url: &Url) -> reqwest::Result<Client> {
    client_trusting(url, Vec::new())
}

/// [`client_for`], which trusts `authorities` besides the system's.
pub fn client_with(url: &Url, authorities: Vec<Certificate>) -> Result<Client, Error> {
    client_trusting(url, authorities).map_err(|error| {
        let fix = "check --ca-cert, the system's certificates and the proxy settings";
        Error::usage(format!("cannot set up HTTP: {}", describe(error)), fix)
    })
}

fn client_trusting(url: &Url, authorities: Vec<Certificate>) -> reqwest::Result<Client> {
    // ring builds in a fraction of the default provider's time. A program that has chosen another keeps it.
    #[expect(deprecated, reason = "it has no post-quantum key exchange")]
    let _ = rustls::crypto::ring::default_provider().install_default();
    let mut builder = Client::builder()
        .user_agent(concat!("viva/", env!("CARGO_PKG_VERSION")))
        .redirect(reqwest::redirect::Policy::none())
        .connect_timeout(Duration::from_secs(10));
    if is_loopback(url) {
        builder = builder.no_proxy();
    }
    let speaks_tls = |variable: &&str| std::env::var(variable).is_ok_and(|proxy| proxy.starts_with("https://"));
    let needs_tls = url.scheme() == "https" || (!is_loopback(url) && PLAIN_PROXIES.iter().any(speaks_tls));
    // Loading the system's certificates costs more than a small run.
    if needs_tls { builder.tls_certs_merge(authorities) } else { builder.tls_certs_only([]) }.build()
}

/// A request's failure with its causes, and without its URL, which may hold a secret.
pub fn describe(error: reqwest::Error) -> String {
    let error = error.without_url();
    let causes = std::iter::successors(Some(&error as &dyn std::error::Error), |error| error.source());
    causes.map(ToString::to_string).collect::<Vec<_>>().join(": ")
}
