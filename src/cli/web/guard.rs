//! Who may be answered. Any program on this computer can reach the port, and so can any page that the browser has open.

use hyper::Method;
use hyper::header::{HOST, ORIGIN};
use hyper::http::request::Parts;
use hyper::http::uri::Authority;

use crate::support::{Error, sha256};

pub struct Guard {
    port: u16,
    token: String,
}

impl Guard {
    pub fn new(port: u16) -> Result<Self, Error> {
        let mut random = [0; 16];
        getrandom::fill(&mut random).map_err(|error| Error::system("make a token")(std::io::Error::other(error)))?;
        Ok(Self { port, token: hex::encode(random) })
    }

    /// The page's address. A cookie would go to every port of the host, so the token is in the path.
    pub fn address(&self) -> String {
        format!("http://127.0.0.1:{}/{}/", self.port, self.token)
    }

    /// The request's path below the token, or why it is refused.
    pub fn admit<'a>(&self, request: &'a Parts) -> Result<&'a str, &'static str> {
        let mut hosts = request.headers.get_all(HOST).iter();
        let host = hosts.next().filter(|_| hosts.next().is_none()).and_then(|host| host.to_str().ok());
        // A name that was made to resolve to this computer still stands in `Host`.
        let host = host.filter(|host| self.is_own(host)).ok_or("the request is for another host")?;
        let mut origins = request.headers.get_all(ORIGIN).iter().peekable();
        let is_unsigned = origins.peek().is_none() && request.method != Method::GET;
        if is_unsigned || origins.any(|origin| *origin != *format!("http://{host}")) {
            return Err("the request does not come from the review's own page");
        }
        let (token, rest) = request.uri.path().trim_start_matches('/').split_once('/').unwrap_or_default();
        // How long it takes to compare hashes says nothing of the token.
        if sha256(token) == sha256(&self.token) {
            Ok(rest)
        } else {
            Err("the address does not have this review's token")
        }
    }

    fn is_own(&self, host: &str) -> bool {
        host.parse::<Authority>().is_ok_and(|own| {
            ["127.0.0.1", "localhost"].contains(&own.host()) && own.port_u16().unwrap_or(80) == self.port
        })
    }
}
