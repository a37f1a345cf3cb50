//! Grading a whole run, from its history, its key and its rulings.

use std::cell::LazyCell;
use std::collections::{BTreeMap, HashMap};

use super::{
    Accounts, GradedCase, GradedRun, GradedSuite, Grader, IndexedLibrary, Key, Library, Money, RunInfo, Sheet, Sources,
    Submission, Usage, grade_case,
};
use crate::compat::provenance::Provenance;
use crate::exam::{Channel, History, Ledger, Model, Plan, Price, Reason, Ruling, Seat, Suite};
use crate::support::{count, listed};

/// All that a run is graded from.
pub struct RunRecord<'a> {
    /// What its folder says of it. Grading adds the rest.
    pub info: RunInfo,
    pub is_of_sealed_exam: bool,
    pub plan: &'a Plan,
    pub ledger: &'a Ledger,
    pub history: History,
    /// `None` while it is sealed.
    pub key: Option<&'a Key>,
    pub library: &'a Library,
    /// Every suite is graded as if it said `quotations: true`.
    pub quotations: bool,
    pub rulings: &'a [Ruling],
    pub price: Option<Price>,
}

pub fn grade_run(record: RunRecord<'_>) -> GradedRun {
    let info = run_info(&record);
    let RunRecord { plan, ledger, history, key, library, quotations, rulings, price, .. } = record;
    let accounts = Accounts::of(&history, price.as_ref());
    let (model, pace) = (plan.instrument.model().cloned(), ledger.last_session().and_then(|session| session.api));
    let mut graded = GradedRun { info, model, pace, interrupted: history.interrupted, ..GradedRun::default() };
    let mut rulings_by_seat: HashMap<&Seat, Vec<&Ruling>> = HashMap::new();
    rulings.iter().for_each(|ruling| rulings_by_seat.entry(&ruling.seat).or_default().push(ruling));

    let library = &IndexedLibrary::new(library);
    let mut seats = history.seats.into_iter().enumerate().peekable();
    while let Some(suite) = seats.peek().map(|(position, _)| ledger.case(*position).suite) {
        let sources = key
            .map(|key| Sources { quotations: quotations || key.suites[suite].quotations, ..key.suites[suite].clone() });
        let grader = sources.as_ref().map(|sources| LazyCell::new(move || Grader::new(sources, library, suite)));
        let grade =
            |submission: Submission<'_>| grader.as_ref().map(|grader| grader.grade(submission)).unwrap_or_default();
        let Suite { name, listed, .. } = &ledger.paper().suites[suite];
        let (mut cases, mut costs) = (Vec::new(), Vec::new());
        while let Some((position, answers)) = seats.next_if(|(position, _)| ledger.case(*position).suite == suite) {
            let seat = ledger.seat(position);
            let sheet = Sheet {
                tools: ledger.tools(position),
                rubric: key.map(|key| &key.rubrics[ledger.case_number(position)]),
                sources: key.map(|key| &key.suites[suite]),
                sample: (plan.samples.get() > 1).then_some(seat.sample),
                rulings: rulings_by_seat.get(&seat).map_or(&[], Vec::as_slice),
                max_output_tokens: graded.budget_of(name),
            };
            costs.extend_from_slice(&answers.costs);
            let (money, reused) = (accounts.of_seat(&seat, &answers), accounts.is_reused(&seat));
            cases.push(GradedCase { money, reused, ..grade_case(&sheet, answers, grade) });
        }
        let is_stable = !history.changed_suites.contains(name);
        let provenance = listed.as_ref().map(|listed| Provenance::of(listed, &plan.served_tools, is_stable));
        graded.suites.push(GradedSuite { name: name.clone(), cases, usage: Usage::of(costs.iter()), provenance });
    }
    graded.info.money = Money::sum(graded.cases().map(|case| case.money).chain([accounts.of_no_seat()]));
    GradedRun { price, ..graded }
}

fn served_models(history: &History) -> BTreeMap<String, usize> {
    let mut replies: BTreeMap<&str, usize> = BTreeMap::new();
    let costs = history.seats.iter().flat_map(|seat| &seat.costs);
    costs.filter_map(|cost| cost.served_model.as_deref()).for_each(|name| *replies.entry(name).or_default() += 1);
    replies.into_iter().map(|(name, replies)| (name.to_owned(), replies)).collect()
}

fn run_info(RunRecord { info, is_of_sealed_exam, plan, ledger, history, key, .. }: &RunRecord<'_>) -> RunInfo {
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
    let served_models = served_models(history);
    let changed = (served_models.len() > 1).then(|| {
        let served = served_models.iter().map(|(name, replies)| format!("{} from {name}", count(*replies, "reply")));
        format!("the served model changed within the run, so one figure may describe none of them: {}", listed(served))
    });
    let model = plan.instrument.model();
    let seeded = (plan.samples.get() > 1 && model.is_some_and(|model| model.seed.is_some()))
        .then(|| "every repeat had the same --seed, so the repeats may show less variation than there is".to_owned());
    let is_told_the_folder = |channel: &Channel| matches!(channel, Channel::Bot | Channel::Pipe | Channel::Sequential);
    let answers_sha256 = history.answers_sha256();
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
        instrument: ledger
            .replayed()
            .map_or_else(|| plan.instrument.to_string(), |model| format!("a transcript of {model}")),
        channels: history.channels.clone(),
        elapsed_s: (history.elapsed_s * 1000.0).round() / 1000.0,
        samples: plan.samples.get(),
        shard: plan.shard.map(|shard| shard.to_string()),
        skill_mode: ledger.paper().skill_mode,
        sealed: key.is_none(),
        usage: Usage::of(history.seats.iter().flat_map(|seat| &seat.costs)),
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
