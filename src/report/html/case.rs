//! One case: its row in the list, and all that was said and found in it.

use askama::Template;

use super::answer;
use super::exact::exact;
use super::frame::finish;
use super::state::Badge;
use crate::exam::{Round, Speaker, Verdicts};
use crate::grade::{Change, Evidence, Finding, GradedCase, GradedTurn, State, Status, Verdict};
use crate::report::{Score, money};
use crate::review::{CaseFinding, may_lack_a_quote, tier};
use crate::support::{count, excerpt};

/// How much is shown of a tool's result or a file.
const SHOWN_BYTES: usize = 32 * 1024;

#[derive(Template)]
#[template(path = "case.html")]
struct Row<'a> {
    case: &'a GradedCase,
    detail: Detail<'a>,
}

#[derive(Template)]
#[template(path = "detail.html")]
pub struct Detail<'a> {
    pub case: &'a GradedCase,
    /// The case's verdicts over all its samples, under `--repeat`.
    pub repeats: Option<Verdicts>,
}

#[derive(Template)]
#[template(path = "steps.html")]
struct Steps<'a> {
    rounds: &'a [Round],
    /// A ruling may quote the candidate, and not its subagent.
    is_own: bool,
}

pub fn case_row(case: &GradedCase, repeats: Option<Verdicts>) -> String {
    finish(&Row { case, detail: Detail { case, repeats } })
}

/// Browsers choose fonts and line breaks by language. Empty means unknown.
pub fn language(text: &str) -> &'static str {
    let mut sample = text.chars().take(400);
    match () {
        () if sample.clone().any(|c| ('\u{3040}'..='\u{30ff}').contains(&c) && c != '・') => "ja",
        () if sample.any(|c| ('\u{4e00}'..='\u{9fff}').contains(&c)) => "zh",
        () => "",
    }
}

/// For a name that the script must read back exactly, control characters and all.
pub fn encoded(name: &str) -> impl std::fmt::Display {
    const SPECIAL: &percent_encoding::AsciiSet = &percent_encoding::CONTROLS.add(b'%').add(b' ').add(b'#');
    percent_encoding::utf8_percent_encode(name, SPECIAL)
}

/// The beginning of a long text, and a note on the rest.
fn shortened(text: &str) -> (&str, String) {
    match text.split_at(text.floor_char_boundary(SHOWN_BYTES)) {
        (all, "") => (all, String::new()),
        (head, rest) => (head, format!("The JSON report has the other {}.", count(rest.len(), "byte"))),
    }
}

/// A text in three parts: before some words, the words, and after them.
fn around<'a>(text: &'a str, words: &'a str) -> [&'a str; 3] {
    text.split_once(words).map_or([text, "", ""], |(before, after)| [before, words, after])
}

fn around_hit(evidence: &Evidence) -> [&str; 3] {
    around(&evidence.text, evidence.hit.as_deref().unwrap_or_default())
}

/// The term is the fixture's text, and the rest of the message is viva's.
fn around_term(finding: &Finding) -> [&str; 3] {
    let (message, term) = (&finding.message, &finding.term);
    match message.rfind(term) {
        Some(at) => [&message[..at], term, &message[at + term.len()..]],
        None => [message, "", ""],
    }
}

/// What it is called in the address.
fn anchor(case: &GradedCase) -> String {
    case.sample.map_or_else(|| case.case_id.clone(), |sample| format!("{}~{sample}", case.case_id))
}

/// The rulings on it that need no quote.
fn unquoted(target: &CaseFinding<'_>) -> String {
    let Finding { kind, term, .. } = target.finding;
    let decisions = [true, false].map(|favourable| target.decision(favourable));
    let free = decisions.iter().filter(|decision| may_lack_a_quote(*kind, term, **decision));
    Vec::from_iter(free.map(ToString::to_string)).join(" ")
}

fn why_unmeasured(case: &GradedCase) -> Option<String> {
    let error = case.error.as_ref().map(|error| format!(": {error}")).unwrap_or_default();
    (![Status::Pass, Status::Fail].contains(&case.status)).then(|| format!("{}{error}", case.status))
}

pub fn score(case: &GradedCase) -> Option<Score> {
    Some(Score::of_case(case)).filter(|score| score.score.is_some())
}

fn cost(case: &GradedCase) -> Option<String> {
    money::is_priced(case.money).then(|| money::amount(case.money.cost_usd))
}

impl Row<'_> {
    /// The first reasons, for the closed row.
    fn gist(&self) -> String {
        let having = |state| self.case.findings.iter().filter(move |finding| finding.state == state);
        let findings = having(State::Failed).chain(having(State::Open)).take(10).map(Finding::explained);
        excerpt(&Vec::from_iter(why_unmeasured(self.case).into_iter().chain(findings)).join("; "), 140)
    }

    /// For each finding, why it is put before a person, so that the script need not parse the case to know.
    fn tiers(&self) -> String {
        let named = |target| tier(target).map_or("-", |tier| tier.name());
        Vec::from_iter(CaseFinding::all_of(self.case).map(named)).join(" ")
    }
}

impl Detail<'_> {
    /// What the findings do not say by themselves.
    fn why(&self) -> Option<String> {
        let case = self.case;
        Some(match why_unmeasured(case) {
            Some(_) if case.status == Status::Sealed => {
                "It is answered, and cannot be graded without the passphrase.".to_owned()
            }
            Some(why) if case.verdict == Verdict::Unmeasured => {
                format!("It is unmeasured, so it is neither right nor wrong ({why}).")
            }
            Some(why) => format!("It had already failed when it broke off ({why})."),
            None if case.findings.is_empty() => "No check raised anything.".to_owned(),
            None if case.passes_by_judge() => {
                "It passed only because a judge cleared what the checks raised. That is model-labelled.".to_owned()
            }
            None => return None,
        })
    }

    fn answer(said: &GradedTurn) -> Option<String> {
        let text = said.response.as_deref().filter(|text| !text.is_empty())?;
        Some(answer::render(text, said.marks.as_deref().unwrap_or_default()))
    }

    /// The small print under a case.
    fn small_print(&self) -> Vec<String> {
        let case = self.case;
        let mut details = vec![case.test_type.clone(), format!("literal reading: {}", case.status)];
        details.extend(Some(case.difficulty.clone()).filter(|difficulty| difficulty != "unknown"));
        details.extend(self.repeats.map(|counts| format!("passed in {} of {} samples", counts.pass, counts.total())));
        let tokens = case.usage.iter().filter_map(|usage| usage.tokens);
        details.extend(tokens.map(|tokens| format!("{} tokens in, {} out", tokens.all_input(), tokens.output)));
        details.extend(case.usage.iter().filter_map(|usage| usage.latency_ms).map(|latency| format!("{latency} ms")));
        let mut checks: Vec<&str> = case.checks.iter().map(|run| run.check.as_str()).collect();
        checks.sort_unstable();
        checks.dedup();
        let checks = if checks.is_empty() { "none".to_owned() } else { checks.join(", ") };
        details.push(format!("checks that ran: {checks}"));
        let goal = case.press.iter().flat_map(|press| &press.goal);
        details.extend(goal.map(|goal| format!("the simulated user's goal: {}", excerpt(goal, 300))));
        details.extend(money::is_priced(case.money).then(|| format!("cost: {}", money::by_role(case.money))));
        details.extend(case.reused.then(|| "reused".to_owned()));
        details.extend(case.paired_by_order.then(|| "paired by order".to_owned()));
        details
    }

    fn tags(&self) -> impl Iterator<Item = (&String, String)> {
        let written = |value: &serde_json::Value| value.as_str().map_or_else(|| value.to_string(), str::to_owned);
        self.case.tags.iter().map(move |(key, value)| (key, excerpt(&written(value), 120)))
    }
}
