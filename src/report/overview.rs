//! The sentences and tables that every form of report for people shares.

use super::{Outlook, Repeats, Score, Tally, Triggers, Trust, grouped, holding, unverified_quotations};
use crate::compat::summaries::{Audit, Cache};
use crate::exam::SkillMode;
use crate::grade::{CaseResult, GradedCase, GradedRun, Quotations, State, Status, Verdict};
use crate::support::{count, listed};

/// The cases of one suite, or of one test type.
pub struct Group<'a> {
    pub name: &'a str,
    pub tally: Tally,
    pub score: Score,
}

/// Verdicts by suite, and by test type. A table with one row would only repeat the headline.
pub fn tables(graded: &GradedRun) -> Vec<(&'static str, Vec<Group<'_>>)> {
    let by = |key| {
        grouped(graded.results(), key)
            .into_iter()
            .map(|(name, cases)| Group { name, tally: Tally::of(cases.iter().copied()), score: Score::of(cases) })
            .collect::<Vec<_>>()
    };
    let mut tables = vec![("Suite", by(CaseResult::suite)), ("Test type", by(|case| &case.test_type))];
    tables.retain(|(_, rows)| rows.len() > 1 && !graded.is_sealed());
    tables
}

/// Why a case has its verdict, a reason to a line.
pub fn reasons(case: &GradedCase) -> Vec<String> {
    let in_state = |state| case.findings.iter().filter(move |finding| finding.state == state);
    let mut reasons: Vec<String> = match case.verdict {
        Verdict::Pass => in_state(State::Cleared).map(|finding| finding.explained()).collect(),
        _ => {
            let open = in_state(State::Open).map(|finding| format!("awaits a ruling: {}", finding.explained()));
            in_state(State::Failed).map(|finding| finding.explained()).chain(open).collect()
        }
    };
    if !matches!(case.status, Status::Pass | Status::Fail) {
        let why = case.error.as_ref().map(|error| format!(": {error}")).unwrap_or_default();
        reasons.insert(0, format!("{}{why}", case.status));
    }
    reasons
}

/// What else a reader needs in order to weigh the result, as labelled lines.
pub fn facts(graded: &GradedRun) -> Vec<(&'static str, String)> {
    let Some(run) = graded.info() else { return Vec::new() };
    let mut facts = Vec::new();
    if let score @ Score { score: Some(_), .. } = Score::of(graded.results()) {
        facts.push(("Score", format!("{score}, the mean share of a case's checks that hold")));
    }
    let outlook = Outlook::of(graded.results());
    if outlook.wording_failures > 0 {
        let failures = count(graded.verdicts().fail, "failure");
        facts.push((
            "Wording",
            format!(
                "the only fault in {} of {failures} is a missing term; a ruling can clear a paraphrase",
                outlook.wording_failures
            ),
        ));
    }
    if let unchecked @ 1.. = graded.sums.unchecked {
        facts.push((
            "Unchecked",
            format!(
                "in {}, nothing is checked or not all that is expected; `viva lint` gives the lines",
                count(unchecked, "case")
            ),
        ));
    }
    if let cut_off @ 1.. = graded.sums.cut_off_by_reasoning {
        let suites = graded.suites.iter().filter(|suite| suite.sums.cut_off_by_reasoning > 0);
        let advice = suites
            .filter_map(|suite| graded.budget_of(&suite.name))
            .max()
            .map(|tokens| format!("; start a run with --max-output-tokens well above {tokens}"));
        facts.push((
            "Budget",
            format!("reasoning used up the output budget in {}{}", count(cut_off, "case"), advice.unwrap_or_default()),
        ));
    }
    if !outlook.passed_by_judge.is_empty() {
        facts.push((
            "Judge",
            format!("pass only by model-labelled rulings: {}", listed(outlook.passed_by_judge.into_iter())),
        ));
    }
    if let points @ [_, ..] = &holding::curve(graded.results())[..] {
        facts.push(("Holding", format!("of the conversations, after each turn: {}", holding::in_words(points))));
    }
    facts.extend(run.user.as_ref().map(|user| ("Simulated user", user.clone())));
    facts.extend(Trust::of(graded).iter().flat_map(Trust::facts));
    facts.extend(
        Repeats::of(graded.results())
            .filter(|_| !run.sealed)
            .into_iter()
            .flat_map(|repeats| repeat_facts(&repeats, run.samples)),
    );
    let audit = Audit::of(&graded.sums);
    if audit.citations_checked + audit.citations_unparsed > 0 {
        let Audit {
            citations_checked: checked, citations_unparsed: unparsed, citations_fabricated: fabricated, ..
        } = audit;
        let coverage =
            format!("coverage {} literal, {} after the second look", audit.audit_coverage, audit.second_look_coverage);
        facts.push((
            "Citations",
            format!("{checked} checked, {fabricated} fabricated, {unparsed} unparsed; {coverage}"),
        ));
    }
    facts.extend(quotation_fact(graded).map(|fact| ("Quotations", fact)));
    facts.extend(tool_facts(graded));
    facts.extend(usage_facts(graded));
    facts.extend(super::money::facts(graded));
    facts.extend(run.reused_from.as_ref().map(|from| {
        let reused = count(graded.sums.reused, "case");
        ("Reused", format!("{reused} not asked again, but taken from the run {from}"))
    }));
    let by_order = graded.sums.paired_by_order;
    if by_order > 0 {
        facts.push(("Pairing", format!("{} paired by order, since the replies had no id", count(by_order, "case"))));
    }
    let channels = run.channels.iter().map(ToString::to_string).collect::<Vec<_>>().join(", ");
    let via = if channels.is_empty() { channels } else { format!(", via {channels}") };
    let shard = run.shard.as_ref().map(|shard| format!(", shard {shard}")).unwrap_or_default();
    facts.push((
        "Instrument",
        format!("{}{via}{shard}; {:.1} s; graded by viva {}", run.instrument, run.elapsed_s, run.viva_version),
    ));
    facts.extend((!run.served_models.is_empty()).then(|| ("Served model", listed(run.served_models.keys().cloned()))));
    let exposed = "not sealed, so the bot could have read key.json in the run folder; `viva seal` hides it";
    facts.extend(run.key_readable.then(|| ("Answer key", exposed.to_owned())));
    facts.extend(run.without_skill.then(|| ("Prompt", "none: this run is without the skill".to_owned())));
    facts.extend(run.warnings.iter().map(|warning| ("Warning", warning.clone())));
    facts
}

fn quotation_fact(graded: &GradedRun) -> Option<String> {
    let Quotations { found, nearly_found, other_source, not_found, without_finding } =
        Some(graded.sums.quotations).filter(|sums| *sums != Quotations::default())?;
    let sums = format!(
        "{found} found, {nearly_found} nearly found, {other_source} under another source, {not_found} not found"
    );
    Some(if without_finding == 0 { sums } else { format!("{sums}; {}", unverified_quotations(without_finding)) })
}

fn repeat_facts(repeats: &Repeats, samples: u32) -> Vec<(&'static str, String)> {
    let [low, high] = repeats.interval.map(|bound| bound * 100.0);
    let counted = |id: &String| format!("{id} ({} of {samples})", repeats.cases[id].pass);
    let never: Vec<String> =
        repeats.cases.iter().filter(|(_, counts)| counts.pass == 0).map(|(id, _)| counted(id)).collect();
    let always = repeats.cases.values().filter(|counts| counts.pass == counts.total()).count();
    let cases = count(repeats.cases.len(), "case");
    let mut facts = vec![(
        "Repeats",
        format!(
            "{samples} of each; {always} of {cases} always passed; 95% interval for the pass rate {low:.0}–{high:.0}%"
        ),
    )];
    facts.extend((!repeats.unstable.is_empty()).then(|| ("Unstable", listed(repeats.unstable.iter().map(counted)))));
    facts.extend((!never.is_empty()).then(|| ("Never passed", listed(never.into_iter()))));
    facts
}

fn tool_facts(graded: &GradedRun) -> Vec<(&'static str, String)> {
    let mode = match graded.info.skill_mode {
        SkillMode::Inline => None,
        SkillMode::Files => Some("given as files, for the candidate to open"),
        SkillMode::Catalog => Some("given by its name and description, for the candidate to load"),
    };
    let mut facts = Vec::from_iter(mode.map(|mode| ("Skill", mode.to_owned())));
    for suite in &graded.suites {
        let Some(triggers) = Triggers::of(&suite.sums) else { continue };
        let Triggers { precision, recall, true_positives: right, false_positives, false_negatives, .. } = triggers;
        let percent = |share: Option<f64>| share.map_or("unknown".to_owned(), |share| format!("{:.0}%", share * 100.0));
        let precision = format!("precision {} ({right} of {})", percent(precision), right + false_positives);
        let recall = format!("recall {} ({right} of {})", percent(recall), right + false_negatives);
        facts.push(("Triggers", format!("{}: {precision}, {recall}", suite.name)));
    }
    let readers = &graded.sums.files_read;
    let read = readers.iter().map(|(path, cases)| format!("{path} ({})", count(*cases, "case")));
    facts.extend((!readers.is_empty()).then(|| ("Files read", listed(read))));
    facts
}

fn usage_facts(graded: &GradedRun) -> Vec<(&'static str, String)> {
    let Some(usage) = graded.info().and_then(|run| run.usage.as_ref()) else { return Vec::new() };
    let tokens = usage.tokens.map_or_else(
        || "the provider gave no counts".to_owned(),
        |tokens| {
            let saved = (graded.has_priced_cache && tokens.all_input() > 0)
                .then(|| format!("; the cache saved {} of the input's cost", Cache::of(tokens).input_tokens_saved));
            format!(
                "{} in ({} read from the cache), {} out{}",
                tokens.all_input(),
                tokens.cache_read,
                tokens.output,
                saved.unwrap_or_default()
            )
        },
    );
    let latency = usage.latency_ms.zip(usage.max_latency_ms).map(|(median, most)| {
        ("Latency", format!("median {median} ms, longest {most} ms; {}", count(usage.requests as usize, "request")))
    });
    graded.model.is_some().then_some(("Tokens", tokens)).into_iter().chain(latency).collect()
}
