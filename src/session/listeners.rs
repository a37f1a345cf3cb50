//! Who hears how a run is going.

use std::time::Duration;

use serde::{Deserialize, Serialize};

use super::{Audience, WebhookAddress};
use crate::support::{Error, PROGRESS_URL, Secret, Settings, WEBHOOK_SECRET, http, seconds_or_zero, settings};

/// Who hears how a run is going.
#[derive(Debug, Clone, Default, Serialize, Deserialize, clap::Args)]
#[serde(default)]
#[command(next_help_heading = "Progress")]
#[non_exhaustive]
pub struct Listeners {
    /// Seconds between heartbeat events to the bot and the webhook; 0 for none [default: 30]
    #[arg(long, value_name = "SECS", value_parser = seconds_or_zero)]
    pub heartbeat: Option<f64>,
    /// POST every progress event here [default: $VIVA_PROGRESS_URL]
    #[arg(long, value_name = "URL")]
    pub progress_url: Option<String>,
    #[arg(skip)]
    #[serde(skip)]
    pub(crate) terminal: Option<Terminal>,
}

/// The command line's user, who reads stderr and sends signals.
#[derive(Debug, Clone)]
pub struct Terminal {
    /// What a command for going on must also have.
    pub more_flags: String,
    /// The report goes to stdout as JSON, even if the run stops short.
    pub wants_json: bool,
    /// They hear only of trouble.
    pub quiet: bool,
    /// It leads each line, where several runs share the screen.
    pub label: Option<String>,
    pub note: fn(&str),
}

impl Settings for Listeners {
    fn check(&self) -> Result<(), Error> {
        settings::check("heartbeat", self.heartbeat, seconds_or_zero)
    }

    fn fill(&mut self, defaults: Self) {
        fill!(self, defaults: heartbeat, progress_url);
    }
}

impl Listeners {
    pub(crate) fn audience(&self) -> Result<Audience, Error> {
        self.check()?;
        let url =
            self.progress_url.clone().or_else(|| Secret::from_env(PROGRESS_URL).map(|url| url.expose().to_owned()));
        let unusable = |why: String| {
            Error::usage(format!("--progress-url: {why}"), "give the address of a server that takes POSTs")
        };
        let address = |url: String| {
            let url = http::parse_url(&url).map_err(|why| unusable(why.to_owned()))?;
            WebhookAddress::new(url, Secret::from_env(WEBHOOK_SECRET)).map_err(|error| unusable(http::describe(error)))
        };
        Ok(Audience {
            heartbeat: Some(Duration::from_secs_f64(self.heartbeat.unwrap_or(30.0))).filter(|period| !period.is_zero()),
            webhook: url.map(address).transpose()?,
            quiet: self.terminal.as_ref().is_some_and(|terminal| terminal.quiet),
            lead: self.lead(),
            ..Audience::default()
        })
    }

    pub(crate) fn note(&self, text: &str) {
        self.terminal.iter().for_each(|terminal| (terminal.note)(&(self.lead() + text)));
    }

    fn lead(&self) -> String {
        self.terminal.iter().flat_map(|terminal| &terminal.label).map(|label| format!("[{label}] ")).collect()
    }
}
