//! Finding the case that a transcript or an adjudication file speaks of.

use serde::{Deserialize, Serialize};
use unicode_normalization::UnicodeNormalization;

use super::{LeadIn, Paper};
use crate::compat::names::goes_by;
use crate::support::{ByText, excerpt};

/// What some other file says of a case.
#[derive(Debug, Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct CaseHint {
    pub suite: Option<String>,
    pub index: Option<usize>,
    pub case_id: Option<String>,
    pub question: Option<String>,
    /// What came before the question, where that is known. It tells apart cases that end in the same words.
    pub lead_in: Option<LeadIn>,
}

impl CaseHint {
    pub fn suite(&self) -> Option<&str> {
        // An id holds the folder's name, where a report may hold what its user typed.
        self.case_id.as_ref().and_then(|id| Some(id.rsplit_once('/')?.0)).or(self.suite.as_deref())
    }

    fn place(&self) -> Option<usize> {
        self.case_id.as_ref().map_or(self.index, |id| id.rsplit_once('/')?.1.parse().ok())
    }

    /// Whether the hint's number is that of the case with this id.
    pub fn numbers(&self, case_id: &str) -> bool {
        self.place().is_some_and(|place| case_id.rsplit_once('/').is_some_and(|(_, own)| own == place.to_string()))
    }
}

impl std::fmt::Display for CaseHint {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        match (&self.case_id, self.place()) {
            (Some(id), _) => f.write_str(id)?,
            (None, Some(place)) => write!(f, "{}/{place}", self.suite().unwrap_or_default())?,
            (None, None) => f.write_str(self.suite().unwrap_or("the question"))?,
        }
        self.question.iter().try_for_each(|question| write!(f, " \"{}\"", excerpt(question, 60)))
    }
}

/// Several cases fit, and nothing tells them apart.
#[derive(Debug, thiserror::Error)]
#[error("{hint} is ambiguous: it fits {}", cases.join(" and "))]
pub struct Ambiguous {
    hint: String,
    cases: Vec<String>,
}

/// A question without what editors change unasked: outer space, composed accents, curly quotes, hard spaces.
pub fn question_wording(question: &str) -> String {
    let plain = |c| match c {
        '‘' | '’' => '\'',
        '“' | '”' => '"',
        '\u{a0}' => ' ',
        other => other,
    };
    question.trim().nfc().map(plain).collect()
}

#[derive(Debug)]
pub struct CaseFinder<'a> {
    paper: &'a Paper,
    by_question: ByText,
    by_id: ByText,
}

impl<'a> CaseFinder<'a> {
    pub fn new(paper: &'a Paper) -> Self {
        let by_question = ByText::new(paper.cases.iter().map(|case| question_wording(case.question())).zip(0..));
        Self { paper, by_question, by_id: ByText::new(paper.cases.iter().map(|case| &case.id).zip(0..)) }
    }

    /// The position of the suite that goes by `name`.
    pub fn suite(&self, name: &str) -> Option<usize> {
        let suites = self.paper.suites.iter().enumerate().filter(|(_, suite)| goes_by(&suite.name, name));
        suites.min_by_key(|(_, suite)| suite.name.len()).map(|(position, _)| position)
    }

    /// The case's position in the paper.
    ///
    /// Where there is question text, the number only breaks ties: cases move when a file is edited.
    pub fn find(&self, hint: &CaseHint) -> Result<Option<usize>, Ambiguous> {
        let suite = match hint.suite() {
            Some(name) => match self.suite(name) {
                None => return Ok(None),
                found => found,
            },
            None => (self.paper.suites.len() == 1).then_some(0),
        };
        let numbered = suite.zip(hint.place()).and_then(|(suite, place)| {
            let id = format!("{}/{place}", self.paper.suites[suite].name);
            self.by_id.all(&id, |position| &self.paper.cases[position].id).next()
        });
        let begins_alike = |position: &usize| {
            let case = &self.paper.cases[*position];
            hint.lead_in.as_ref().is_none_or(|given| given.system == case.system() && given.history == case.history())
        };
        let numbered = numbered.filter(begins_alike);
        let Some(question) = &hint.question else { return Ok(numbered) };
        if numbered.is_some_and(|position| self.paper.cases[position].question() == question) {
            return Ok(numbered);
        }
        let (wording, wording_at) =
            (question_wording(question), |position: usize| question_wording(self.paper.cases[position].question()));
        let same_text = self.by_question.all(&wording, wording_at).filter(begins_alike);
        let mut fitting: Vec<usize> =
            same_text.filter(|&position| suite.is_none_or(|suite| self.paper.cases[position].suite == suite)).collect();
        let is_exact = |position: &usize| self.paper.cases[*position].question() == question;
        if fitting.iter().any(is_exact) {
            fitting.retain(is_exact);
        } else if numbered.is_some_and(|position| fitting.contains(&position)) {
            return Ok(numbered);
        }
        match fitting.as_slice() {
            [] | [_] => Ok(fitting.first().copied()),
            several => Err(Ambiguous {
                hint: hint.to_string(),
                cases: several.iter().take(5).map(|&position| self.paper.cases[position].id.clone()).collect(),
            }),
        }
    }
}
