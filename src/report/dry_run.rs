//! What would be asked.

use std::fmt;

use serde::Serialize;

use super::money::price_in_words;
use crate::exam::{Case, Model, Paper, Plan, Price, Tokens};
use crate::grade::{Checks, Key, Term};
use crate::support::{count, dollars, excerpt, inert, json};

/// The cases of an exam. It displays and serialises as `viva run --dry-run` prints them.
#[derive(Debug, Serialize)]
#[serde(transparent)]
pub struct DryRun {
    suites: Vec<DrySuite>,
    /// What the estimate rests on, if a model is to be asked.
    #[serde(skip)]
    basis: Option<String>,
}

/// What a model's requests are charged by.
pub struct Pricing<'a> {
    pub model: &'a Model,
    pub price: Option<Price>,
    pub in_batches: bool,
}

/// What the candidate will take, with one request for each turn and four bytes to a token.
#[derive(Debug, Clone, Copy, Default, Serialize)]
struct Estimate {
    requests: u64,
    input_tokens: u64,
    /// If answers are empty, and if each takes its whole budget. Null if the price is unknown.
    cost_usd: Option<[f64; 2]>,
}

impl Estimate {
    fn of(paper: &Paper, case: &Case, Pricing { model, price, in_batches }: &Pricing<'_>) -> Self {
        let budget = u64::from(model.budget_of(&paper.suites[case.suite].name));
        let fixed = paper.prompt_of(case.suite).encoded_len() + json::compact(&case.tools).len();
        // A simulated user's messages are taken to be as long as the fixture's.
        let turns = case.turns.iter().cycle().take(case.most_turns()).filter(|_| case.skipped.is_none());
        let inputs = turns.scan(fixed, |bytes, turn| {
            *bytes += turn.len();
            Some(bytes.div_ceil(4) as u64)
        });
        let of_turn = |(earlier, input): (u64, u64)| Self {
            requests: 1,
            input_tokens: input,
            cost_usd: price.as_ref().map(|price| {
                let least = price.of_tokens(Tokens { input, ..Tokens::default() }, *in_batches);
                [least, price.at_most_for(input + earlier * budget, budget, *in_batches)]
            }),
        };
        (0..).zip(inputs).map(of_turn).fold(Self::default(), Self::plus)
    }

    fn plus(self, other: Self) -> Self {
        let costs = self.cost_usd.into_iter().chain(other.cost_usd).reduce(|a, b| [a[0] + b[0], a[1] + b[1]]);
        Self {
            requests: self.requests + other.requests,
            input_tokens: self.input_tokens + other.input_tokens,
            cost_usd: costs,
        }
    }

    fn times(self, samples: u32) -> Self {
        let cost_usd = self.cost_usd.map(|ends| ends.map(|end| end * f64::from(samples)));
        Self {
            requests: self.requests * u64::from(samples),
            input_tokens: self.input_tokens * u64::from(samples),
            cost_usd,
        }
    }
}

#[derive(Debug, Serialize)]
struct DrySuite {
    schema_version: u32,
    master: String,
    provider: String,
    mode: &'static str,
    outcome: &'static str,
    total: usize,
    results: Vec<DryCase>,
    #[serde(skip_serializing_if = "Option::is_none")]
    estimate: Option<Estimate>,
}

#[derive(Debug, Serialize)]
struct DryCase {
    index: usize,
    question: String,
    must_cite: Vec<String>,
    /// Only under the original's current rules. Otherwise it is a term of `must_cite`.
    #[serde(skip_serializing_if = "Option::is_none")]
    must_cite_any_of: Option<Vec<String>>,
    must_mention: Vec<String>,
    difficulty: String,
    status: &'static str,
    case_id: String,
}

/// Without a key, the cases show no checks.
pub fn dry_run(paper: &Paper, key: Option<&Key>, plan: &Plan, provider: &str, pricing: Option<&Pricing<'_>>) -> DryRun {
    let suite = |name: &String| DrySuite {
        schema_version: 1,
        master: name.clone(),
        provider: provider.to_owned(),
        mode: "dry_run",
        outcome: "completed",
        total: 0,
        results: Vec::new(),
        estimate: pricing.map(|_| Estimate::default()),
    };
    let mut suites: Vec<DrySuite> = paper.suites.iter().map(|each| suite(&each.name)).collect();
    for (position, case) in
        paper.cases.iter().enumerate().filter(|(position, _)| plan.covers(*position, paper.cases.len()))
    {
        let rubric = key.map(|key| key.rubrics[position].open());
        let rubric = rubric.as_ref();
        let labels = |terms: fn(&Checks) -> &[Term]| {
            rubric.iter().flat_map(|rubric| &rubric.turns).flat_map(terms).map(Term::label).collect()
        };
        if let Some((sum, pricing)) = suites[case.suite].estimate.as_mut().zip(pricing) {
            *sum = sum.plus(Estimate::of(paper, case, pricing).times(plan.samples.get()));
        }
        suites[case.suite].total += 1;
        suites[case.suite].results.push(DryCase {
            index: case.index,
            question: case.question().to_owned(),
            must_cite: labels(|Checks { must_cite, cite_choice, .. }| {
                &must_cite.0[..must_cite.0.len().saturating_sub(usize::from(!cite_choice.0.is_empty()))]
            }),
            must_cite_any_of: rubric
                .filter(|rubric| rubric.fixture_sha256.is_some())
                .map(|rubric| rubric.turns.iter().flat_map(|checks| checks.cite_choice.0.clone()).collect()),
            must_mention: labels(|checks| &checks.must_mention.0),
            difficulty: rubric.map_or("sealed", |rubric| &rubric.difficulty).to_owned(),
            status: "dry_run",
            case_id: case.id.clone(),
        });
    }
    suites.retain(|suite| suite.total > 0);
    let basis = pricing.map(|Pricing { model, price, .. }| {
        price
            .as_ref()
            .map_or_else(|| format!("viva has no price for {}, so give --price IN,OUT", model.name), price_in_words)
    });
    DryRun { suites, basis }
}

impl fmt::Display for DryRun {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        for case in self.suites.iter().flat_map(|suite| &suite.results) {
            writeln!(f, "{}", inert(&format!("{}  {}", case.case_id, excerpt(&case.question, 80))))?;
        }
        if let Some(basis) = &self.basis {
            let sum = self.suites.iter().filter_map(|suite| suite.estimate).fold(Estimate::default(), Estimate::plus);
            let cost = sum.cost_usd.map_or_else(
                || "The cost is unknown".to_owned(),
                |[least, most]| {
                    format!(
                        "They cost {} for the questions, and up to {} if every answer takes its whole budget",
                        dollars(least),
                        dollars(most)
                    )
                },
            );
            let requests = count(sum.requests as usize, "request");
            writeln!(
                f,
                "Estimate, for the candidate alone, without tool steps or --reuse: {requests} with about {} input tokens.",
                sum.input_tokens
            )?;
            writeln!(f, "{cost}: {}.", inert(basis))?;
        }
        let cases = count(self.suites.iter().map(|suite| suite.total).sum(), "case");
        writeln!(f, "Dry run: {cases} in {}. Nothing was asked.", count(self.suites.len(), "suite"))
    }
}
