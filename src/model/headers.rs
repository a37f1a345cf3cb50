//! The user's own headers. Their values reach the server, and nothing else.

use std::collections::BTreeSet;
use std::fmt;
use std::sync::LazyLock;

use regex::Regex;
use reqwest::header::{HeaderMap, HeaderName, HeaderValue};
use serde::{Deserialize, Serialize, Serializer};

use crate::pool::Redactor;
use crate::support::{Error, Secret, pattern, secret};

/// The HTTP client's own: another value would break the exchange.
const FRAMING: [&str; 5] = ["content-length", "transfer-encoding", "connection", "upgrade", "accept-encoding"];

/// Their values are no secret, and may well be in an answer.
const PUBLIC: [&str; 5] = ["content-type", "accept", "accept-language", "user-agent", "host"];

/// One `--header`, as `Name: value`. `${NAME}` in the value is read from the environment.
///
/// It serialises and debug-prints with a variable in place of a value that was written out.
#[derive(Clone, PartialEq, Deserialize)]
#[serde(transparent)]
pub struct Header(String);

impl From<String> for Header {
    fn from(text: String) -> Self {
        Self(text)
    }
}

impl From<&str> for Header {
    fn from(text: &str) -> Self {
        Self(text.to_owned())
    }
}

impl Serialize for Header {
    fn serialize<S: Serializer>(&self, to: S) -> Result<S::Ok, S::Error> {
        to.serialize_str(&self.shown())
    }
}

impl fmt::Debug for Header {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.shown().fmt(f)
    }
}

/// The variable that a printed command has in place of a header's value.
fn stand_in(name: &str) -> String {
    format!("${{VIVA_HEADER_{}}}", name.to_uppercase().replace(|c: char| !c.is_ascii_alphanumeric(), "_"))
}

impl Header {
    /// No error repeats the text, since any part of a mistyped one may be the secret.
    fn parts(&self) -> Result<(HeaderName, &str), Error> {
        let parts = self.0.split_once(':').and_then(|(name, value)| Some((name.trim().parse().ok()?, value.trim())));
        let (name, value): (HeaderName, _) = parts.ok_or_else(|| {
            Error::usage(
                "a --header is not a name, a colon and a value",
                "write it as 'Authorization: Bearer ${TOKEN}'",
            )
        })?;
        if FRAMING.contains(&name.as_str()) {
            return Err(Error::usage(format!("--header cannot set `{name}`"), "drop it; viva sets that itself"));
        }
        if value.is_empty() {
            let fix = "give one; in double quotes, the shell replaces a variable that is not set by nothing";
            return Err(Error::usage(format!("--header `{name}` has no value"), fix));
        }
        Ok((name, value))
    }

    fn shown(&self) -> String {
        static ONLY_A_VARIABLE: LazyLock<Regex> =
            LazyLock::new(|| pattern::fixed(r"^(?:[A-Za-z-]{1,12} )?\$\{[A-Za-z_][A-Za-z0-9_]*\}$"));
        match self.parts() {
            Ok((name, value)) if ONLY_A_VARIABLE.is_match(value) => format!("{name}: {value}"),
            Ok((name, _)) => format!("{name}: {}", stand_in(name.as_str())),
            Err(_) => String::new(),
        }
    }

    /// In lower case, as they are part of the instrument.
    pub(crate) fn names(headers: &[Self]) -> Result<BTreeSet<String>, Error> {
        headers.iter().map(|header| Ok(header.parts()?.0.to_string())).collect()
    }
}

/// Headers with their values read.
#[derive(Debug, Default)]
pub struct Headers {
    pub map: HeaderMap,
    keys: Vec<Secret>,
    labels: Vec<Secret>,
}

/// A header of the user's with such a name stands in for the provider's key.
pub const KEY_HEADERS: [&str; 4] = ["authorization", "api-key", "x-api-key", "x-goog-api-key"];

impl Headers {
    /// A hash of all but the keys, since a gateway may choose the model by any other.
    pub fn routing_sha256(&self) -> String {
        let routing = self.map.iter().filter(|(name, _)| !KEY_HEADERS.contains(&name.as_str()));
        crate::support::digest::of_json(&Vec::from_iter(routing.map(|(name, value)| (name.as_str(), value.as_bytes()))))
    }
    pub fn read(given: &[Header]) -> Result<Self, Error> {
        let mut parts = given.iter().map(Header::parts).collect::<Result<Vec<_>, _>>()?;
        // A printed command may be run with the header added again, in place of setting its variable.
        parts.sort_by_key(|(name, value)| *value == stand_in(name.as_str()));
        let mut headers = Self::default();
        for (name, written) in parts {
            if written == stand_in(name.as_str()) && headers.map.contains_key(&name) {
                continue;
            }
            let (text, variables) = secret::expand(written, &format!("--header `{name}`"))?;
            let mut value = HeaderValue::from_str(&text).map_err(|_| {
                Error::usage(format!("--header `{name}` has a control character"), "give a value of one line")
            })?;
            value.set_sensitive(true);
            headers.note_secrets(name.as_str(), text, variables);
            headers.map.append(name, value);
        }
        Ok(headers)
    }

    fn note_secrets(&mut self, name: &str, value: String, variables: Vec<Secret>) {
        if secret::is_name_of_key(name) || name.contains("auth") || name == "cookie" {
            // A server may repeat a token without its scheme, or one cookie of several.
            let tokens = value.split(';').filter_map(|piece| piece.trim().split_once([' ', '=']));
            self.keys.extend(
                tokens
                    .map(|(_, token)| token)
                    .filter(|token| token.len() >= 8)
                    .filter_map(|token| Secret::new(token.to_owned())),
            );
            self.keys.extend(variables.into_iter().chain(Secret::new(value)));
        } else if !PUBLIC.contains(&name) {
            self.labels.extend(variables.into_iter().chain(Secret::new(value)));
        }
    }

    /// Refuses to go on without a header that the run had.
    pub fn require<'a>(&self, had: impl IntoIterator<Item = &'a str>) -> Result<(), Error> {
        had.into_iter().find(|name| !self.map.contains_key(*name)).map_or(Ok(()), |name| {
            Err(Error::usage(
                format!("this run sent the header `{name}`, and a run folder never holds a header's value"),
                format!("give --header '{name}: …' again"),
            ))
        })
    }

    /// Takes these values, and `keys`, out of what a server sends back.
    pub fn redactor(&self, keys: impl Iterator<Item = Secret>) -> Redactor {
        Redactor::new(keys.chain(self.keys.iter().cloned())).with_labels(&self.labels)
    }
}
