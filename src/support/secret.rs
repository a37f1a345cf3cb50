//! Text that must reach no output.

use std::fmt;
use std::sync::LazyLock;

use hmac::{Hmac, KeyInit, Mac};
use regex::Regex;
use sha2::Sha256;

use super::{Error, pattern};

pub const PASSPHRASE: &str = "VIVA_PASSPHRASE";
pub const SIGNING_KEY: &str = "VIVA_SIGNING_KEY";
pub const WEBHOOK_SECRET: &str = "VIVA_WEBHOOK_SECRET";
pub const PROGRESS_URL: &str = "VIVA_PROGRESS_URL";

/// The examiner's secrets, which a bot never inherits.
pub const WITHHELD: [&str; 4] = [PASSPHRASE, SIGNING_KEY, WEBHOOK_SECRET, PROGRESS_URL];

pub const REDACTED: &str = "[REDACTED]";

#[derive(Clone)]
pub struct Secret(String);

impl Secret {
    /// `None` if `text` is blank.
    pub fn new(text: String) -> Option<Self> {
        (!text.trim().is_empty()).then_some(Self(text))
    }

    pub fn required(text: &str) -> Result<Self, Error> {
        Self::new(text.to_owned()).ok_or_else(|| Error::usage("the passphrase or key is empty", "give its words"))
    }

    pub fn from_env(variable: &str) -> Option<Self> {
        Self::new(std::env::var_os(variable)?.to_string_lossy().into_owned())
    }

    pub fn expose(&self) -> &str {
        &self.0
    }
}

impl fmt::Debug for Secret {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(REDACTED)
    }
}

/// Whether a header or a URL's parameter of this name holds a credential.
pub fn is_name_of_key(name: &str) -> bool {
    ["key", "token", "secret"].iter().any(|word| name.to_lowercase().contains(word))
}

/// `text` with each `${NAME}` read from the environment, and the values that were read. `flag` is where it stands.
pub fn expand(text: &str, flag: &str) -> Result<(String, Vec<Secret>), Error> {
    static VARIABLE: LazyLock<Regex> = LazyLock::new(|| pattern::fixed(r"\$\{([A-Za-z_][A-Za-z0-9_]*)\}"));
    let (mut whole, mut values, mut done) = (String::new(), Vec::new(), 0);
    for found in VARIABLE.captures_iter(text) {
        let (place, name) = (found.get_match(), &found[1]);
        if WITHHELD.contains(&name) {
            return Err(Error::usage(
                format!("{flag} would send {name}, which is the examiner's"),
                "use another variable",
            ));
        }
        let unset =
            || Error::usage(format!("{flag} needs {name}, which is not set"), format!("export {name} with the value"));
        let value = Secret::from_env(name).ok_or_else(unset)?;
        whole.extend([&text[done..place.start()], value.expose().trim()]);
        values.push(value);
        done = place.end();
    }
    Ok((whole + &text[done..], values))
}

/// HMAC-SHA256 of `message`, ready to be finalised or verified.
pub fn mac(key: &[u8], message: &[u8]) -> Hmac<Sha256> {
    Hmac::new_from_slice(key)
        .map(|mac: Hmac<Sha256>| mac.chain_update(message))
        .expect("HMAC takes a key of any length")
}
