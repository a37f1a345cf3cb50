//! What would be asked.

use std::fmt::Write;

use serde::Serialize;

use crate::exam::Plan;
use crate::suite::{Checks, Key, Paper, Term};
use crate::wording::{count, excerpt, inert};

#[derive(Debug, Serialize)]
pub struct DrySuite {
    schema_version: u32,
    pub master: String,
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
    must_mention: Vec<String>,
    difficulty: String,
    status: &'static str,
    case_id: String,
}

/// Without a key, the cases show no checks.
pub fn dry_run(paper: &Paper, key: Option<&Key>, plan: &Plan, provider: &str) -> Vec<DrySuite> {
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
        let labels = |terms: fn(&Checks) -> &Vec<Term>| {
            rubric.iter().flat_map(|rubric| &rubric.turns).flat_map(terms).map(Term::label).collect()
        };
        suites[case.suite].total += 1;
        suites[case.suite].results.push(DryCase {
            index: case.index,
            question: case.question().to_owned(),
            must_cite: labels(|checks| &checks.must_cite),
            must_mention: labels(|checks| &checks.must_mention),
            difficulty: rubric.map_or("sealed", |rubric| &rubric.difficulty).to_owned(),
            status: "dry_run",
            case_id: case.id.clone(),
        });
    }
    suites.retain(|suite| suite.total > 0);
    suites
}

pub fn dry_run_text(suites: &[DrySuite]) -> String {
    let mut text = String::new();
    for case in suites.iter().flat_map(|suite| &suite.results) {
        let _ = writeln!(text, "{}  {}", case.case_id, excerpt(&case.question, 80));
    }
    let cases = count(suites.iter().map(|suite| suite.total).sum(), "case");
    let _ = writeln!(text, "Dry run: {cases} in {}. Nothing was asked.", count(suites.len(), "suite"));
    inert(&text).into_owned()
}
