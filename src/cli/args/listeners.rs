//! Who hears how a run is going.

use std::time::Duration;

use crate::Error;
use crate::cli::print::Spelled;
use crate::progress::{Audience, Endpoint};
use crate::secret::{PROGRESS_URL, Secret, WEBHOOK_SECRET};

#[derive(Debug, Default, clap::Args)]
#[command(next_help_heading = "Progress")]
pub struct ListenerArgs {
    /// Seconds between heartbeat events to the bot and the webhook; 0 for none [default: 30]
    #[arg(long, value_name = "SECS", value_parser = super::seconds_or_zero)]
    heartbeat: Option<f64>,
    /// POST every progress event here [default: $VIVA_PROGRESS_URL]
    #[arg(long, value_name = "URL")]
    progress_url: Option<String>,
}

impl ListenerArgs {
    pub fn audience(&self) -> Result<Audience, Error> {
        let url =
            self.progress_url.clone().or_else(|| Secret::from_env(PROGRESS_URL).map(|url| url.expose().to_owned()));
        let unusable = |why: String| {
            Error::usage(format!("--progress-url: {why}"), "give the address of a server that takes POSTs")
        };
        let endpoint = |url: String| {
            let url = crate::http::parse_url(&url).map_err(|why| unusable(why.to_owned()))?;
            Endpoint::new(url, Secret::from_env(WEBHOOK_SECRET)).map_err(|error| unusable(crate::http::describe(error)))
        };
        let heartbeat =
            Some(Duration::from_secs_f64(self.heartbeat.unwrap_or(30.0))).filter(|period| !period.is_zero());
        Ok(Audience { heartbeat, webhook: url.map(endpoint).transpose()?, ..Audience::default() })
    }

    pub fn spell(&self, command: Spelled) -> Spelled {
        command.option("heartbeat", self.heartbeat).option("progress-url", self.progress_url.as_ref())
    }
}
