//! `min_length` and `max_length`.

use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::{Binds, Check, Field, Fields, Shape, Turn, field, number_in};
use crate::exam::FindingKind;
use crate::grade::{Assessment, CheckRun, Finding, Matching, PreparedAnswer, forward, passage};
use crate::support::Flaw;

#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Length<const MAX: bool>(Option<usize>);

impl<const MAX: bool> Length<MAX> {
    const KEY: &str = if MAX { "max_length" } else { "min_length" };

    fn stricter(shared: Value, own: Value, _: &mut Fields) -> Result<Value, Flaw> {
        let is_own = number_in(&shared).is_some_and(|shared| number_in(&own).is_none_or(|own| (own < shared) == MAX));
        Ok(if is_own { own } else { shared })
    }
}

impl<const MAX: bool> Check for Length<MAX> {
    fn fields() -> Vec<Field> {
        let (binds, about) =
            if MAX { (Binds::Every, "The most characters.") } else { (Binds::Last, "The fewest characters.") };
        vec![field(Self::KEY, Shape::Count, binds, about).merging(Self::stricter)]
    }

    fn read(turn: &mut Turn<'_>) -> Result<Self, Flaw> {
        let own = turn.keys.count(Self::KEY)?;
        if own.zip(turn.keys.0.get("max_length").and_then(number_in)).is_some_and(|(least, most)| least as f64 > most) {
            return Err(Flaw::new("`min_length` is above `max_length`, so no answer can pass", "swap them"));
        }
        Ok(Self(own))
    }

    fn runs(&self, _: Matching) -> Vec<CheckRun> {
        // An answer without any text is unmeasured.
        CheckRun::flag(Self::KEY, self.0.is_some_and(|bound| MAX || bound > 1))
    }

    fn grade(&self, answer: &PreparedAnswer<'_>, assessment: &mut Assessment) {
        let (text, Some(bound)) = (answer.text, self.0) else { return };
        let length = text.trim().chars().count();
        let (rule, evidence) = match MAX {
            false if length < bound => ("needs at least", answer.opening()),
            true if length > bound => {
                let surplus = forward(text, text.len() - text.trim_start().len(), bound)..text.trim_end().len();
                ("may have at most", passage(text, &surplus))
            }
            _ => return,
        };
        let message = format!("has {length} characters, and {rule} {bound}");
        assessment.failures.push(Finding::failed(FindingKind::Length, Self::KEY, message).showing([evidence]));
    }
}
