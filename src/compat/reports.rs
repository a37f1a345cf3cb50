//! The original script's JSON reports: a list of suites or, as they are committed, `{meta, suites}`.

use std::collections::BTreeSet;

use serde::Deserialize;
use serde::de::{DeserializeOwned, IgnoredAny};

use crate::exam::{FindingKind, describe_model};
use crate::grade::{Finding, GradedCase, GradedRun, GradedTurn, RunInfo, Status, Verdict};
use crate::support::json::{self, whole_number};
use crate::support::{Flaw, excerpt};

/// What such a report tells beyond its cases.
#[derive(Debug, Clone, Default)]
pub struct Original {
    /// The suites whose results are not all there, each with why.
    pub unfinished: Vec<(String, String)>,
    /// The suites whose files changed while they were asked.
    pub unstable: Vec<String>,
}

#[derive(Deserialize)]
struct Suite {
    master: String,
    provider: Option<String>,
    model: Option<String>,
    #[serde(default, deserialize_with = "whole_number")]
    max_output_tokens: Option<u32>,
    #[serde(default, deserialize_with = "whole_number")]
    total: Option<usize>,
    error: Option<String>,
    inputs_stable: Option<bool>,
    results: Vec<Entry>,
}

#[derive(Deserialize)]
struct Entry {
    #[serde(default, deserialize_with = "whole_number")]
    index: Option<usize>,
    question: String,
    status: Status,
    fixture_sha256: Option<String>,
    difficulty: Option<String>,
    test_type: Option<String>,
    error: Option<String>,
    response: Option<String>,
    missing_cites: Option<Vec<String>>,
    missing_mentions: Option<Vec<String>>,
    fabricated_cites: Option<Vec<String>>,
    contract_failures: Option<Vec<String>>,
    needs_review: Option<bool>,
}

/// The list of suites, wherever it stands.
pub fn suites_in<T: DeserializeOwned>(text: &str) -> serde_json::Result<T> {
    #[derive(Deserialize)]
    struct Committed<T> {
        suites: T,
    }
    match text.trim_start().starts_with('{') {
        true => json::parse_stored(text.as_bytes()).map(|Committed { suites }| suites),
        false => json::parse_stored(text.as_bytes()),
    }
}

/// `None` if the report is not the script's. No ruling can be bound to the run that this gives.
pub fn read(text: &str) -> Result<Option<(GradedRun, Original)>, Flaw> {
    #[derive(Deserialize)]
    struct Head {
        master: Option<IgnoredAny>,
        mode: Option<String>,
        /// Only viva writes it.
        run: Option<IgnoredAny>,
    }
    let heads: Vec<Head> = suites_in(text).unwrap_or_default();
    if heads.is_empty() || heads.iter().any(|head| head.master.is_none()) {
        return Ok(None);
    }
    let is_graded = |mode: &Option<String>| mode.as_ref().is_none_or(|mode| mode == "graded");
    if !heads.iter().all(|head| is_graded(&head.mode)) {
        return Err(Flaw::new("is of a dry run or a plan, and has no results", "give the report of a graded run"));
    }
    if heads.iter().all(|head| head.run.is_some()) {
        return Ok(None);
    }
    let suites: Vec<Suite> = suites_in(text).map_err(|error| Flaw::json(&error, "mend the report"))?;
    let instruments = BTreeSet::from_iter(suites.iter().filter_map(Suite::instrument));
    let instrument = Some(Vec::from_iter(instruments).join(" and ")).filter(|names| !names.is_empty());
    let instrument = instrument.unwrap_or_else(|| "a model that the report does not name".to_owned());
    let mut graded = GradedRun::default();
    graded.info = RunInfo { instrument, samples: 1, ..RunInfo::default() };
    let mut original = Original::default();
    for suite in suites {
        suite.add_to(&mut graded, &mut original);
    }
    Ok(Some((graded, original)))
}

impl Suite {
    fn instrument(&self) -> Option<String> {
        let name = self.model.as_ref()?;
        let described = self.provider.as_ref().zip(self.max_output_tokens);
        Some(described.map_or_else(|| name.clone(), |(provider, budget)| describe_model(name, provider, budget)))
    }

    fn add_to(self, graded: &mut GradedRun, original: &mut Original) {
        let (name, present) = (self.master.trim_end_matches('/').to_owned(), self.results.len());
        let lacking =
            self.total.filter(|&total| total > present).map(|total| format!("it has {present} of {total} results"));
        let why = self.error.map(|error| excerpt(&error, 200)).or(lacking);
        original.unfinished.extend(why.map(|why| (name.clone(), why)));
        original.unstable.extend((self.inputs_stable == Some(false)).then(|| name.clone()));
        graded.begin_suite(name.clone(), None, None);
        self.results.into_iter().enumerate().for_each(|(place, entry)| graded.add(&entry.graded(&name, place)));
    }
}

impl Entry {
    fn graded(self, suite: &str, place: usize) -> GradedCase {
        let faults = [
            (FindingKind::Cite, "missing citation", self.missing_cites),
            (FindingKind::Mention, "missing term", self.missing_mentions),
            (FindingKind::Fabricated, "fabricated citation", self.fabricated_cites),
            (FindingKind::Structure, "broken rule", self.contract_failures),
        ];
        let findings = faults.into_iter().flat_map(|(kind, what, terms)| {
            terms.into_iter().flatten().map(move |term| Finding::failed(kind, &term, format!("{what} \"{term}\"")))
        });
        let index = self.index.unwrap_or(place);
        // The script passes an answer that has no text.
        let is_empty = self.status == Status::Pass && self.response.as_ref().is_some_and(|text| text.trim().is_empty());
        let status = if is_empty { Status::Empty } else { self.status };
        GradedCase {
            money: Default::default(),
            reused: false,
            press: None,
            quotations: Vec::new(),
            lead_in: None,
            case_id: format!("{suite}/{index}"),
            sample: None,
            index,
            difficulty: self.difficulty.unwrap_or_else(|| "unknown".to_owned()),
            test_type: self.test_type.unwrap_or_else(|| "fidelity".to_owned()),
            tags: Default::default(),
            case_sha256: String::new(),
            fixture_sha256: self.fixture_sha256,
            turns: vec![GradedTurn { question: self.question, response: self.response, ..GradedTurn::default() }],
            is_conversation: false,
            status,
            error: self.error,
            cut_off_by_reasoning: false,
            literal: None,
            verdict: match status {
                Status::Pass if self.needs_review == Some(true) => Verdict::Undecided,
                Status::Pass => Verdict::Pass,
                Status::Fail => Verdict::Fail,
                _ => Verdict::Unmeasured,
            },
            findings: findings.collect(),
            checks: Vec::new(),
            trigger: None,
            citations_read: Vec::new(),
            paired_by_order: false,
            usage: None,
        }
    }
}
