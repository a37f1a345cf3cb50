//! What is said of a JSON endpoint, and the candidate that it describes.

use serde::{Deserialize, Serialize};

use super::{Address, Place, Reader, Service, Template, TemplateError};
use crate::candidate::ApiSpec;
use crate::exam::{Candidate, Channel, Ledger, Session};
use crate::model::{Header, Headers};
use crate::pool::Pool;
use crate::support::{Error, http, json};

const USUAL_BODY: &str =
    r#"{"prompt": {{prompt}}, "history": {{history}}, "session": {{session}}, "system": {{system}}}"#;

/// In a session's identity, it stands between the hash and the names of the headers.
const WITH_HEADERS: &str = " with headers ";

/// The part of a [`Spec`](crate::Spec) that is for a JSON endpoint.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize, clap::Args)]
#[serde(default)]
#[command(next_help_heading = "A bot behind a JSON endpoint")]
#[non_exhaustive]
pub struct HttpSpec {
    /// POST each question here; --header, --concurrency and the retries of a model's API apply
    #[arg(long, value_name = "URL", group = "candidate")]
    pub http: Option<String>,
    /// The JSON to send, with {{prompt}}, {{history}}, {{session}}, {{system}} or {{messages}} as values [default: an object of the first four]
    #[arg(long, value_name = "TEMPLATE")]
    pub http_body: Option<String>,
    /// Where the reply has the answer, such as '$.reply' [default: the reply is the answer's text]
    #[arg(long, value_name = "JSONPATH")]
    pub http_answer: Option<String>,
    /// Where the reply has the next {{session}}, if the server makes its own ids
    #[arg(long, value_name = "JSONPATH")]
    pub http_session: Option<String>,
}

impl HttpSpec {
    pub(crate) fn kinds(&self) -> usize {
        usize::from(self.http.is_some())
    }

    /// `is_unnamed`: no flag has chosen a candidate.
    pub(crate) fn fill(&mut self, usual: Self, is_unnamed: bool) {
        if is_unnamed {
            fill!(self, usual: http);
        }
        if self.http.is_some() {
            fill!(self, usual: http_body, http_answer, http_session);
        }
    }

    fn template(&self) -> Result<Template, Error> {
        Template::parse(self.http_body.as_deref().unwrap_or(USUAL_BODY))
            .map_err(|why| Error::new(TemplateError::FIX, why))
    }

    pub(crate) fn takes_system_prompt(&self) -> bool {
        self.template().is_ok_and(|template| template.has(&[Place::System, Place::Messages]))
    }

    pub(crate) fn candidate(
        &self,
        timeout: Option<f64>,
        api: &ApiSpec,
        ledger: &Ledger,
    ) -> Result<Option<Box<dyn Candidate>>, Error> {
        let Some(url) = &self.http else {
            let problem = "options for a JSON endpoint were given, and no --http";
            return if *self == Self::default() {
                Ok(None)
            } else {
                Err(Error::usage(problem, "add --http URL, or drop them"))
            };
        };
        let (address, template, headers) = (Address::parse(url)?, self.template()?, Headers::read(&api.header)?);
        if self.http_session.is_some() && !template.has(&[Place::Session]) && !address.has_session() {
            return Err(Error::usage("--http-session is read, and never sent", "put {{session}} in --http-body"));
        }
        let mut session = self.session(api, &headers, ledger)?;
        let mut pace = api.pace(ledger);
        pace.request_timeout_s = api.request_timeout.or(timeout).unwrap_or(pace.request_timeout_s);
        session.api = Some(pace);
        let redactor = headers.redactor(address.keys.iter().cloned());
        let service = Service {
            reader: Reader::new(self.http_answer.as_deref(), self.http_session.as_deref())?,
            client: http::client_with(&address.url, api.authorities()?)?,
            headers: headers.map,
            address,
            template,
        };
        Ok(Some(Box::new(Pool::new(service, session, redactor, ledger))))
    }

    /// An endpoint is known by all that is said of it but its headers' values. It is not asked with fewer than before.
    fn session(&self, api: &ApiSpec, headers: &Headers, ledger: &Ledger) -> Result<Session, Error> {
        let mut session = Session::over(Channel::Http).identified_by(json::compact(self));
        let hash = session.identity.take().unwrap_or_default();
        let before = ledger.last_session().and_then(|last| last.identity.as_ref()?.strip_prefix(&hash));
        let had = before.and_then(|rest| rest.strip_prefix(WITH_HEADERS));
        headers.require(had.into_iter().flat_map(|names| names.split(' ')))?;
        let names = Vec::from_iter(Header::names(&api.header)?).join(" ");
        Ok(Session { identity: Some(if names.is_empty() { hash } else { hash + WITH_HEADERS + &names }), ..session })
    }
}
