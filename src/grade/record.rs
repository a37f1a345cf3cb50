//! What a run's record says of the run as a whole.

use std::collections::BTreeMap;

use super::{Key, Library, Requests, RunInfo};
use crate::exam::{ApiPace, Channel, Cost, History, Model, Plan, Price, Reason, Ruling, Seat, Seating};
use crate::support::{count, digest, listed};

/// All that a run is graded from, but for its seats' histories.
pub struct RunRecord<'a> {
    /// What its folder says of it. Grading adds the rest.
    pub info: RunInfo,
    pub is_of_sealed_exam: bool,
    pub plan: &'a Plan,
    pub seating: &'a Seating,
    pub pace: Option<ApiPace>,
    /// The model whose answers were replayed, if any were.
    pub replayed: Option<String>,
    pub history: &'a History,
    /// `None` while it is sealed.
    pub key: Option<&'a Key>,
    pub library: &'a Library,
    /// Every suite is graded as if it said `quotations: true`.
    pub quotations: bool,
    /// No answer will be shown, so the graded cases need not keep their texts.
    pub without_texts: bool,
    pub rulings: &'a [Ruling],
    pub price: Option<Price>,
}

/// The replies of all seats, added in their order.
#[derive(Debug, Default)]
pub struct Replies {
    credits: digest::OfList,
    served_models: BTreeMap<String, usize>,
    requests: Requests,
}

impl Replies {
    pub fn add(&mut self, credits: &[(Seat, u32, String)], costs: &[Cost]) {
        credits.iter().for_each(|credit| self.credits.push(credit));
        let names = costs.iter().filter_map(|cost| cost.served_model.clone());
        names.for_each(|name| *self.served_models.entry(name).or_default() += 1);
        self.requests.add(costs);
    }
}

pub fn run_info(record: &RunRecord<'_>, replies: Replies) -> RunInfo {
    let (
        RunRecord { info, is_of_sealed_exam, plan, seating, history, key, .. },
        Replies { credits, served_models, mut requests },
    ) = (record, replies);
    let ignored = history.ignored.iter().map(|(reason, number)| match reason {
        Reason::Leftover => format!(
            "{} left over at the end, so the pairing by order may have slipped: check the answers against their questions",
            count(*number, "reply")
        ),
        _ => format!("{} ignored as {reason}, and kept in the journal", count(*number, "reply")),
    });
    let dropped = history
        .dropped
        .iter()
        .map(|(reason, number)| format!("{} ignored as {reason}, and only counted", count(*number, "more reply")));
    let mixed = (history.sources.len() > 1).then(|| {
        let sources = history.sources.iter().map(|((channel, identity), answers)| format!("{} from {channel} {identity}", count(*answers, "answer")));
        format!("the answers came from different bot commands, transcripts or servers, so one figure may describe none of them: {}", listed(sources))
    });
    let changed = (served_models.len() > 1).then(|| {
        let served = served_models.iter().map(|(name, replies)| format!("{} from {name}", count(*replies, "reply")));
        format!("the served model changed within the run, so one figure may describe none of them: {}", listed(served))
    });
    let model = plan.instrument.model();
    let seeded = (plan.samples.get() > 1 && model.is_some_and(|model| model.seed.is_some()))
        .then(|| "every repeat had the same --seed, so the repeats may show less variation than there is".to_owned());
    let is_told_the_folder = |channel: &Channel| matches!(channel, Channel::Bot | Channel::Pipe | Channel::Sequential);
    let answers_sha256 = credits.finish();
    let draw = history.draw.as_ref().filter(|draw| draw.answers_sha256 == answers_sha256);
    RunInfo {
        sampled_through: draw.map(|draw| draw.through.clone()),
        bots: history
            .sources
            .keys()
            .filter(|(channel, _)| *channel == Channel::Bot)
            .map(|(_, bot)| bot.clone())
            .collect(),
        key_readable: !is_of_sealed_exam && history.channels.iter().any(is_told_the_folder),
        viva_version: env!("CARGO_PKG_VERSION").to_owned(),
        answers_sha256,
        instrument: record
            .replayed
            .as_ref()
            .map_or_else(|| plan.instrument.to_string(), |model| format!("a transcript of {model}")),
        channels: history.channels.clone(),
        elapsed_s: (history.elapsed_s * 1000.0).round() / 1000.0,
        samples: plan.samples.get(),
        shard: plan.shard.map(|shard| shard.to_string()),
        skill_mode: seating.paper().skill_mode,
        sealed: key.is_none(),
        usage: requests.usage(),
        warnings: history
            .warnings
            .iter()
            .cloned()
            .chain(ignored)
            .chain(dropped)
            .chain(mixed)
            .chain(changed)
            .chain(seeded)
            .collect(),
        request_options: model.map(Model::options).unwrap_or_default(),
        served_models,
        candidate: plan.name.clone(),
        user: plan.user.as_ref().map(|user| user.instrument.to_string()),
        reused_from: Some(listed(history.reuses.iter().map(|reuse| reuse.from.clone())))
            .filter(|names| !names.is_empty()),
        ..info.clone()
    }
}
