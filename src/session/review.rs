//! A person's review in the served page: one ruling at a time, each on disk at once, and each open to undo.

use serde::Serialize;

use super::Run;
use crate::exam::Ruling;
use crate::grade::{GradedCase, GradedRun};
use crate::report::{Served, case_html, overview_html, served_html};
use crate::review::{self, Author, Bound, is_last_word, undoing};
use crate::support::{Error, Flaw, digest};

const RELOAD: &str = "reload the page";

pub struct Review {
    run: Run,
    author: Author,
    /// Each ruling that stands, oldest first, with the one that undoes it.
    made: Vec<[Ruling; 2]>,
}

/// What the page needs in order to show the run as it now stands.
#[derive(Debug, Serialize)]
pub struct Update {
    /// The revision before the change. A page that had another has missed something.
    from: String,
    revision: String,
    made: usize,
    overview: String,
    case: String,
    /// The finding that was ruled on.
    kind: String,
    term: String,
    turn: u32,
}

impl Review {
    pub fn new(run: Run, author: Author) -> Self {
        Self { run, author, made: Vec::new() }
    }

    /// How many rulings stand.
    pub fn made(&self) -> usize {
        self.made.len()
    }

    pub fn page(&self) -> Result<String, Error> {
        let graded = self.run.graded()?;
        Ok(served_html(&graded, Served { revision: revision(&graded), made: self.made() }))
    }

    /// Journals one line, as `viva rule` would.
    pub fn rule(&mut self, line: &str) -> Result<Update, Error> {
        let refused = |flaw: Flaw| Error::usage(flaw.problem, flaw.fix);
        let proposals = review::parse(line).map_err(refused)?;
        let is_personal = matches!(&proposals.list[..], [one] if one.answer_sha256.is_some() && !one.is_by_model);
        let not_one =
            || Error::usage("that is not one ruling of a person's, with its `answer_sha256`", "use `viva rule`");
        is_personal.then_some(()).ok_or_else(not_one)?;
        let before = self.run.graded()?;
        let Bound { rulings, skipped, .. } = self.run.bind(proposals, &before, &self.author).map_err(refused)?;
        if let Some(why) = skipped.into_iter().next() {
            return Err(Error::usage(why, RELOAD));
        }
        // A check may raise the same finding twice.
        let ruling = rulings.first().filter(|first| rulings.iter().all(|other| other == *first)).ok_or_else(not_one)?;
        let undo = undoing(ruling, case_of(&before, ruling)?);
        self.run.add_rulings(vec![ruling.clone()])?;
        self.made.push([ruling.clone(), undo]);
        self.update(before, ruling)
    }

    /// Takes the last ruling back.
    pub fn undo(&mut self) -> Result<Update, Error> {
        let nothing = || Error::usage("this review has made no ruling to undo", "rule on the finding anew");
        let [ruling, undo] = self.made.last().cloned().ok_or_else(nothing)?;
        let before = self.run.graded()?;
        if !is_last_word(&ruling, case_of(&before, &ruling)?) {
            self.made.pop();
            let problem = format!("{} was ruled on again elsewhere, and that ruling stays", ruling.seat.case_id);
            return Err(Error::usage(problem, RELOAD));
        }
        self.run.add_rulings(vec![undo])?;
        self.made.pop();
        self.update(before, &ruling)
    }

    fn update(&self, before: GradedRun, ruling: &Ruling) -> Result<Update, Error> {
        let from = revision(&before);
        drop(before);
        let journalled = |error: Error| {
            Error::usage(format!("that is in the journal, but {error}"), format!("{}; then {RELOAD}", error.hint()))
        };
        let graded = self.run.refresh().map_err(journalled)?.graded;
        Ok(Update {
            from,
            revision: revision(&graded),
            made: self.made(),
            overview: overview_html(&graded),
            case: case_html(&graded, case_of(&graded, ruling)?),
            kind: ruling.kind.to_string(),
            term: ruling.term.clone(),
            turn: ruling.turn + 1,
        })
    }
}

fn case_of<'a>(graded: &'a GradedRun, ruling: &Ruling) -> Result<&'a GradedCase, Error> {
    let case = graded.cases().find(|case| case.seat() == ruling.seat);
    case.ok_or_else(|| Error::usage(format!("the run no longer has {}", ruling.seat.case_id), RELOAD))
}

fn revision(graded: &GradedRun) -> String {
    let findings = graded.cases().flat_map(|case| &case.findings);
    let states = Vec::from_iter(findings.map(|finding| (finding.state, &finding.settled_by)));
    digest::of_json(&(&graded.info.answers_sha256, states))
}
