//! The right letters of a multiple choice. A dataset gives them, and no fixture key does.

use serde::{Deserialize, Serialize};

use super::{Check, Field, Turn};
use crate::exam::FindingKind;
use crate::grade::{Assessment, CheckRun, Finding, Matching, PreparedAnswer, passage};
use crate::support::{Flaw, composed, pattern};

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct MustChoose(Option<Box<Right>>);

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
struct Right {
    letters: Vec<String>,
    /// What an answer may repeat after its letter.
    text: Option<String>,
}

impl MustChoose {
    pub fn of(letters: Vec<String>, text: Option<String>) -> Self {
        Self(Some(Box::new(Right { letters, text })))
    }
}

impl Right {
    fn term(&self) -> String {
        format!("ANSWER: {}", self.letters.join(", "))
    }

    /// What the last line of a right answer is. A letter anywhere else may be a word, or one that was weighed.
    fn pattern(&self) -> String {
        let letters = Vec::from_iter(self.letters.iter().map(|letter| regex::escape(letter))).join("(?:[, ]|and)*");
        let text =
            self.text.as_ref().map(|text| format!("(?:(?:[).:*] *|[* ]*[(–—-] *){})?", regex::escape(&composed(text))));
        let text = text.unwrap_or_default();
        format!(
            r"(?:\A|(?:\A|\n|[.!] )[*#> ]*(?:(?:so|therefore|thus|hence),? [*]*)?(?:the |final |correct )*answer(?: is|[*]*[:：]))[\s:*(]*{letters}{text}[\s*).]*\z"
        )
    }
}

impl Check for MustChoose {
    fn fields() -> Vec<Field> {
        Vec::new()
    }

    fn read(_: &mut Turn<'_>) -> Result<Self, Flaw> {
        Ok(Self::default())
    }

    fn runs(&self, _: Matching) -> Vec<CheckRun> {
        CheckRun::each("choice", self.0.iter().map(|right| right.term()))
    }

    fn grade(&self, answer: &PreparedAnswer<'_>, assessment: &mut Assessment) {
        let Some(right) = &self.0 else { return };
        if pattern::users(&right.pattern(), true).is_ok_and(|compiled| compiled.regex.is_match(&*composed(answer.text)))
        {
            return;
        }
        let (term, text) = (right.term(), answer.text.trim_end());
        let last = text.char_indices().next_back().map_or(0, |(at, _)| at)..text.len();
        let finding = Finding::failed(FindingKind::Target, &term, format!("does not end with \"{term}\""));
        assessment.failures.push(finding.showing([passage(answer.text, &last)]));
    }
}
