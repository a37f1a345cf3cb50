//! `must_equal` and `must_start_with`. An answer cannot be two texts, so every list is one of alternatives.

use serde::{Deserialize, Serialize};

use super::{Binds, Check, Field, Shape, Turn, field};
use crate::exam::FindingKind;
use crate::grade::{Assessment, CheckRun, Finding, Matching, PreparedAnswer, cuts_a_number, is_whole_word};
use crate::support::{Flaw, composed};

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Target<const WHOLE: bool>(Box<[String]>);

impl<const WHOLE: bool> Target<WHOLE> {
    const KEY: &str = if WHOLE { "must_equal" } else { "must_start_with" };

    fn label(&self) -> String {
        self.0.join(" | ")
    }

    fn is_met_by(&self, answer: &str, matching: Matching) -> bool {
        let in_one_case =
            |text: &str| if matching.ignore_case { composed(text).to_lowercase() } else { composed(text).into_owned() };
        let answer = in_one_case(answer.trim());
        self.0.iter().map(|target| in_one_case(target)).any(|target| {
            let span = 0..target.len();
            let stands_alone = || {
                !cuts_a_number(&answer, &span)
                    && !is_a_part(&target, &answer[span.end..])
                    && (!matching.whole_word || is_whole_word(&answer, &span))
            };
            answer == target || (!WHOLE && answer.starts_with(&target) && stands_alone())
        })
    }
}

impl<const WHOLE: bool> Check for Target<WHOLE> {
    fn fields() -> Vec<Field> {
        let about =
            if WHOLE { "The answer is one of these texts." } else { "The answer begins with one of these texts." };
        // Joined, two lists would be alternatives, and so ask for less than either.
        let refuse = |_, _, _: &mut _| {
            Err(Flaw::new(
                format!("`{}` stands both beside `turns` and in the last turn", Self::KEY),
                "keep one of them",
            ))
        };
        vec![field(Self::KEY, Shape::Statements, Binds::Last, about).merging(refuse)]
    }

    fn read(turn: &mut Turn<'_>) -> Result<Self, Flaw> {
        Ok(Self(turn.keys.texts(Self::KEY)?.iter().map(|target| target.trim().to_owned()).collect()))
    }

    fn runs(&self, _: Matching) -> Vec<CheckRun> {
        CheckRun::each(Self::KEY, (!self.0.is_empty()).then(|| self.label()))
    }

    fn grade(&self, answer: &PreparedAnswer<'_>, assessment: &mut Assessment) {
        if self.0.is_empty() || self.is_met_by(answer.text, answer.matching) {
            return;
        }
        let quoted: Vec<String> = self.0.iter().map(|target| format!("\"{target}\"")).collect();
        let message = format!("{} {}", if WHOLE { "is not" } else { "does not start with" }, quoted.join(" or "));
        assessment
            .failures
            .push(Finding::failed(FindingKind::Target, self.label(), message).showing([answer.opening()]));
    }
}

/// `3` is not what `3/4`, `3:30` or `3-5` begins with. A year is what its date does.
fn is_a_part(target: &str, rest: &str) -> bool {
    let is_digit = |c: char| c.is_ascii_digit();
    target.len() < 4
        && target.chars().all(is_digit)
        && rest.strip_prefix(['/', ':', '-', '–']).is_some_and(|next| next.starts_with(is_digit))
}
