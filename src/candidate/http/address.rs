//! The endpoint's URL, which may have the session in its path or query, and variables in its query.

use reqwest::Url;

use crate::support::{Error, Secret, http, secret};

const SESSION: &str = "{{session}}";

/// Stands for the session while the URL is parsed, which would escape the braces.
const MARK: &str = "viva0session0mark";

#[derive(Debug)]
pub struct Address {
    pub url: Url,
    /// What was read from the environment.
    pub keys: Vec<Secret>,
}

impl Address {
    pub fn parse(text: &str) -> Result<Self, Error> {
        let unusable =
            |why: &str| Error::usage(format!("--http: {why}"), "give one such as http://localhost:8080/chat");
        let mut url = http::parse_url(&text.replace(SESSION, MARK)).map_err(unusable)?;
        let (host, path) = (url.host_str().unwrap_or_default(), url.path());
        if host.contains(MARK) || text.replace(SESSION, "").contains("{{") || path.contains("$%7B") {
            return Err(unusable(
                "only {{session}} can be put in its path or query, and a ${VARIABLE} only in its query",
            ));
        }
        let (mut query, mut keys) = (Vec::new(), Vec::new());
        for (name, written) in url.query_pairs() {
            let (value, variables) = secret::expand(&written, "--http")?;
            if variables.is_empty() && secret::is_name_of_key(&name) && written != MARK {
                let problem = format!("--http has a value for `{name}`, and viva prints the URL in `next_command`");
                return Err(Error::usage(problem, format!("write '…?{name}=${{VARIABLE}}', or send it with --header")));
            }
            keys.extend(variables);
            query.push((name.into_owned(), value));
        }
        if !keys.is_empty() {
            url.query_pairs_mut().clear().extend_pairs(query);
        }
        Ok(Self { url, keys })
    }

    pub fn has_session(&self) -> bool {
        self.url.as_str().contains(MARK)
    }

    /// `session` may come from the server, so it is escaped and cannot lead to another host.
    pub fn with(&self, session: &str) -> Url {
        let mut url = self.url.clone();
        if self.has_session() {
            let escaped = percent_encoding::utf8_percent_encode(session, http::IN_URLS).to_string();
            url.set_path(&self.url.path().replace(MARK, &escaped));
            url.set_query(self.url.query().map(|query| query.replace(MARK, &escaped)).as_deref());
        }
        url
    }
}
