//! Telling the bot, its owner, a webhook and a person how a run is going.
//!
//! Nothing here waits for a listener. Lines go to an outlet's thread, and heartbeats and posts
//! come from tasks of their own.

use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::time::Duration;

use indicatif::{ProgressBar, ProgressStyle};
use tokio::sync::broadcast;
use tokio::task::JoinHandle;
use tokio::time::{Instant, MissedTickBehavior};

use super::{Webhook, WebhookAddress};
use crate::exam::Notice;
use crate::protocol::{Event, Line, Owner, Stamped, VERSION, Wire, milestone};
use crate::support::{clock, count, excerpt, inert};

/// A person is told of this many mishaps as they happen. The report counts them all.
const MISHAPS_TOLD: usize = 20;

/// Who listens.
#[derive(Debug, Default)]
pub struct Audience {
    pub bot: Wire,
    /// stderr.
    pub person: Wire,
    pub bar: bool,
    /// The person hears only of trouble.
    pub quiet: bool,
    /// What stands before each line for the person.
    pub lead: String,
    pub heartbeat: Option<Duration>,
    pub webhook: Option<WebhookAddress>,
}

#[derive(Debug, Clone)]
struct Announcer {
    bot: Wire,
    posts: Option<broadcast::Sender<Stamped>>,
    completed: Arc<AtomicUsize>,
    total: usize,
}

impl Announcer {
    fn announce(&self, event: Event) {
        let stamped = stamp(event);
        if let Some(posts) = &self.posts {
            let _ = posts.send(stamped.clone());
        }
        self.bot.send(Line::Progress(stamped));
    }

    async fn beat(self, period: Duration) {
        let mut beats = tokio::time::interval_at(Instant::now() + period, period);
        beats.set_missed_tick_behavior(MissedTickBehavior::Delay);
        loop {
            beats.tick().await;
            // Heartbeats must not pile up in front of a bot that has stopped reading.
            let bot = if self.bot.is_backed_up() { Wire::default() } else { self.bot.clone() };
            let beat =
                Event::Heartbeat { cases_completed: self.completed.load(Ordering::Relaxed), cases_total: self.total };
            Self { bot, ..self.clone() }.announce(beat);
        }
    }
}

fn stamp(event: Event) -> Stamped {
    Stamped { event, timestamp: clock::now() }
}

#[derive(Debug)]
pub struct Progress {
    announcer: Announcer,
    person: Wire,
    bar: Option<ProgressBar>,
    heart: Option<JoinHandle<()>>,
    webhook: Option<Webhook>,
    quiet: bool,
    lead: String,
    mishaps: usize,
}

impl Progress {
    pub fn start(audience: Audience, run_dir: String, completed: usize, total: usize) -> Self {
        let webhook = audience.webhook.map(Webhook::start);
        let posts = webhook.as_ref().map(Webhook::queue);
        let announcer = Announcer { bot: audience.bot, posts, completed: Arc::new(completed.into()), total };
        announcer.announce(Event::Loading {
            protocol: VERSION,
            run_dir,
            cases_completed: completed,
            cases_total: total,
        });
        let progress = Self {
            heart: audience.heartbeat.map(|period| tokio::spawn(announcer.clone().beat(period))),
            bar: audience.bar.then(|| bar(completed, total)),
            announcer,
            person: audience.person,
            webhook,
            quiet: audience.quiet,
            lead: audience.lead,
            mishaps: 0,
        };
        progress.tell_owner(match completed {
            0 => format!("Starting: {}.", count(total, "case")),
            _ => format!("Resuming: {completed} of {} done.", count(total, "case")),
        });
        progress
    }

    /// How many cases have been acknowledged.
    pub fn completed(&self) -> usize {
        self.announcer.completed.load(Ordering::Relaxed)
    }

    pub fn tell(&mut self, notice: Notice) {
        let total = self.announcer.total;
        match notice {
            Notice::Progress { completed } => {
                let before = self.announcer.completed.swap(completed, Ordering::Relaxed);
                let pct = (completed as f64 / total as f64 * 1000.0).round() / 10.0;
                self.announcer.announce(Event::Progress { cases_completed: completed, cases_total: total, pct });
                self.bar.iter().for_each(|bar| bar.set_position(completed as u64));
                if let Some(percent) = milestone(before, completed, total).filter(|_| completed < total) {
                    self.tell_owner(format!("{percent}% done: {completed} of {total} cases."));
                }
            }
            Notice::TimedOut { ask_id, case_id } => {
                self.tell_mishap(&format!("{case_id} timed out"));
                self.announcer.announce(Event::Timeout { ask_id, case_id });
            }
            Notice::Ignored { reason, ask_id, case_id, detail } => {
                let about = case_id
                    .as_ref()
                    .or(ask_id.as_ref())
                    .map(|id| format!(" to {}", excerpt(id, 100)))
                    .unwrap_or_default();
                let detail = detail.map(|detail| format!(": {}", excerpt(&detail, 300))).unwrap_or_default();
                let message = format!("a reply{about} was ignored as {reason}{detail}");
                self.tell_mishap(&message);
                self.announcer.announce(Event::ReplyIgnored {
                    reason,
                    ask_id,
                    case_id,
                    message,
                    hint: reason.advice().to_owned(),
                });
            }
        }
    }

    fn tell_owner(&self, text: String) {
        if self.bar.is_none() && !self.quiet {
            self.say(&text);
        }
        self.announcer.bot.send(Line::Owner(Owner { text }));
    }

    pub fn tell_mishap(&mut self, mishap: &str) {
        self.mishaps += 1;
        if self.mishaps <= MISHAPS_TOLD {
            self.say(&format!("warning: {mishap}"));
        }
    }

    /// A line for the person who runs viva.
    pub fn say(&self, text: &str) {
        let text = inert(&format!("{}{text}", self.lead)).into_owned();
        match &self.bar {
            Some(bar) => bar.println(text),
            None => self.person.send(Line::Prose(text)),
        }
    }

    /// Sends the last two lines, and gives the webhook a bounded time to take its own.
    pub async fn end(mut self, owner_text: String, for_person: Option<&str>, event: Event) {
        if let Some(heart) = self.heart.take() {
            heart.abort();
            let _ = heart.await;
        }
        self.bar.take().iter().for_each(ProgressBar::finish_and_clear);
        for_person.inspect(|text| self.say(text));
        let last = stamp(event);
        self.announcer.bot.send(Line::Owner(Owner { text: owner_text }));
        self.announcer.bot.send(Line::Progress(last.clone()));
        self.announcer.posts = None;
        if let Some(webhook) = self.webhook.take()
            && let Some(failure) = webhook.close(&last).await
        {
            self.say(&format!("warning: some events did not reach --progress-url: {failure}"));
        }
    }
}

fn bar(completed: usize, total: usize) -> ProgressBar {
    let style = ProgressStyle::with_template("{bar:30} {pos}/{len} cases, {elapsed} gone, {eta} left");
    let bar = ProgressBar::new(total as u64)
        .with_style(style.unwrap_or_else(|_| ProgressStyle::default_bar()))
        .with_position(completed as u64);
    bar.reset_eta();
    bar.enable_steady_tick(Duration::from_millis(200));
    bar
}
