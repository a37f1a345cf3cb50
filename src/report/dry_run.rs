//! What would be asked.

use std::fmt;

use serde::Serialize;

use crate::exam::{Paper, Plan};
use crate::grade::{Checks, Key, Term};
use crate::support::{count, excerpt, inert};

/// The cases of an exam. It displays and serialises as `viva run --dry-run` prints them.
#[derive(Debug, Serialize)]
pub struct DryRun(Vec<DrySuite>);

#[derive(Debug, Serialize)]
struct DrySuite {
    schema_version: u32,
    master: String,
    provider: String,
    mode: &'static str,
    outcome: &'static str,
    total: usize,
    results: Vec<DryCase>,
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
pub fn dry_run(paper: &Paper, key: Option<&Key>, plan: &Plan, provider: &str) -> DryRun {
    let suite = |name: &String| DrySuite {
        schema_version: 1,
        master: name.clone(),
        provider: provider.to_owned(),
        mode: "dry_run",
        outcome: "completed",
        total: 0,
        results: Vec::new(),
    };
    let mut suites: Vec<DrySuite> = paper.suites.iter().map(|each| suite(&each.name)).collect();
    for (position, case) in
        paper.cases.iter().enumerate().filter(|(position, _)| plan.covers(*position, paper.cases.len()))
    {
        let rubric = key.map(|key| &key.rubrics[position]);
        let labels = |terms: fn(&Checks) -> &[Term]| {
            rubric.iter().flat_map(|rubric| &rubric.turns).flat_map(terms).map(Term::label).collect()
        };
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
    DryRun(suites)
}

impl fmt::Display for DryRun {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        for case in self.0.iter().flat_map(|suite| &suite.results) {
            writeln!(f, "{}", inert(&format!("{}  {}", case.case_id, excerpt(&case.question, 80))))?;
        }
        let cases = count(self.0.iter().map(|suite| suite.total).sum(), "case");
        writeln!(f, "Dry run: {cases} in {}. Nothing was asked.", count(self.0.len(), "suite"))
    }
}
