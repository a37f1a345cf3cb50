//! A person's review in the served page: one ruling at a time, each on disk at once, and each open to undo.

use std::rc::Rc;

use serde::Serialize;

use super::Run;
use crate::exam::Ruling;
use crate::grade::{GradedCase, GradedRun};
use crate::report::{Served, case_html, headline, overview_html, served_html};
use crate::review::{self, Author, Bound, is_last_word, undoing};
use crate::support::{Error, Flaw};

const RELOAD: &str = "reload the page";

pub struct Review {
    run: Run,
    author: Author,
    /// Each ruling that stands, oldest first, with the one that undoes it.
    made: Vec<[Ruling; 2]>,
    latest: Option<Rc<Standing>>,
}

/// The run as it was graded at one length of its journal.
struct Standing {
    revision: u64,
    graded: GradedRun,
}

/// What the page needs in order to show the run as it now stands.
#[derive(Debug, Serialize)]
pub struct Update {
    /// The revision before the change. A page that had another has missed something.
    from: u64,
    revision: u64,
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
        Self { run, author, made: Vec::new(), latest: None }
    }

    /// How many rulings stand.
    pub fn made(&self) -> usize {
        self.made.len()
    }

    /// The run is graded again only if its journal has grown.
    fn standing(&mut self) -> Result<Rc<Standing>, Error> {
        let revision = self.run.folder.journal_length().unwrap_or_default();
        let standing = match self.latest.take().filter(|latest| latest.revision == revision) {
            Some(latest) => latest,
            None => Rc::new(Standing { revision, graded: self.run.graded()? }),
        };
        Ok(Rc::clone(self.latest.insert(standing)))
    }

    pub fn headline(&mut self) -> Result<String, Error> {
        Ok(headline(&self.standing()?.graded))
    }

    pub fn page(&mut self) -> Result<String, Error> {
        let Standing { revision, graded } = &*self.standing()?;
        Ok(served_html(graded, Served { revision: *revision, made: self.made() }))
    }

    /// Journals one line, as `viva rule` would.
    pub fn rule(&mut self, line: &str) -> Result<Update, Error> {
        let refused = |flaw: Flaw| Error::usage(flaw.problem, flaw.fix);
        let proposals = review::parse(line).map_err(refused)?;
        let is_personal = matches!(&proposals.list[..], [one] if one.answer_sha256.is_some() && !one.is_by_model);
        let not_one =
            || Error::usage("that is not one ruling of a person's, with its `answer_sha256`", "use `viva rule`");
        is_personal.then_some(()).ok_or_else(not_one)?;
        let before = self.standing()?;
        let Bound { rulings, skipped, .. } = self.run.bind(proposals, &before.graded, &self.author).map_err(refused)?;
        if let Some(why) = skipped.into_iter().next() {
            return Err(Error::usage(why, RELOAD));
        }
        // A check may raise the same finding twice.
        let ruling = rulings.first().filter(|first| rulings.iter().all(|other| other == *first)).ok_or_else(not_one)?;
        let undo = undoing(ruling, case_of(&before.graded, ruling)?);
        self.run.add_rulings(vec![ruling.clone()])?;
        self.made.push([ruling.clone(), undo]);
        self.update(before, ruling)
    }

    /// Takes the last ruling back.
    pub fn undo(&mut self) -> Result<Update, Error> {
        let nothing = || Error::usage("this review has made no ruling to undo", "rule on the finding anew");
        let [ruling, undo] = self.made.last().cloned().ok_or_else(nothing)?;
        let before = self.standing()?;
        if !is_last_word(&ruling, case_of(&before.graded, &ruling)?) {
            self.made.pop();
            let problem = format!("{} was ruled on again elsewhere, and that ruling stays", ruling.seat.case_id);
            return Err(Error::usage(problem, RELOAD));
        }
        self.run.add_rulings(vec![undo])?;
        self.made.pop();
        self.update(before, &ruling)
    }

    fn update(&mut self, before: Rc<Standing>, ruling: &Ruling) -> Result<Update, Error> {
        let from = before.revision;
        // A large run is then not in memory twice.
        drop(before);
        let journalled = |error: Error| {
            Error::usage(format!("that is in the journal, but {error}"), format!("{}; then {RELOAD}", error.hint()))
        };
        let Standing { revision, graded } = &*self.standing().map_err(journalled)?;
        Ok(Update {
            from,
            revision: *revision,
            made: self.made(),
            overview: overview_html(graded),
            case: case_html(graded, case_of(graded, ruling)?),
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
