//! From one reply of a judge to a vote on each of its findings.

use std::sync::LazyLock;

use regex::Regex;
use serde::de::IgnoredAny;
use serde::{Deserialize, Serialize};

use super::{Written, may_lack_a_quote, objects_in};
use crate::exam::Decision;
use crate::grade::{GradedTurn, unfenced};
use crate::review::CaseFinding;
use crate::support::{excerpt, fixed};

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
pub struct Vote {
    pub ruling: Decision,
    /// As the answer has it.
    pub quote: String,
    pub reason: String,
}

/// Why a reply is no vote.
#[derive(Debug, Clone, PartialEq, Eq, thiserror::Error)]
pub enum Unusable {
    #[error("no reply came")]
    Missing,
    #[error("it was cut off at the output budget")]
    CutOff,
    #[error("it has no JSON object with a `ruling`")]
    NoObject,
    #[error("none of its rulings has the finding's number")]
    NotRuled,
    #[error("it has rulings that disagree")]
    Disagrees,
    #[error("`{0}` is not a ruling that it may give")]
    Unknown(String),
    #[error("the ruling needs a quote, and has none")]
    Unquoted,
    #[error("its quote is not in the answer")]
    Misquoted,
    #[error("the conversation holds something like a ruling, which the reply may only repeat")]
    MayBePlanted,
}

/// A vote for each of `targets`, which are on one answer.
pub fn read_reply(reply: &str, targets: &[CaseFinding<'_>]) -> Vec<Result<Vote, Unusable>> {
    let written = objects_in(reply).unwrap_or_default();
    let Some(first) = targets.first().filter(|_| !written.is_empty()) else {
        return vec![Err(Unusable::NoObject); targets.len()];
    };
    let planted = planted(&first.case.turns[..=first.turn()]);
    let is_alone = serde_json::from_str::<IgnoredAny>(unfenced(reply)).is_ok();
    let vote = |(own, &target): (Vec<&Written>, &CaseFinding<'_>)| {
        let Some(planted) = &planted else { return agreed(&own, target) };
        // Only what goes against the answer cannot be its own doing, and so that prevails.
        let is_favourable = |written: &&Written| decision(written, target).is_ok_and(Decision::favours_the_answer);
        let (favourable, rest): (Vec<_>, Vec<_>) = own.into_iter().partition(is_favourable);
        let rest: Vec<_> = rest.into_iter().filter(|written| !planted.contains(written)).collect();
        match () {
            () if !rest.is_empty() => agreed(&rest, target),
            () if is_alone && !favourable.iter().any(|written| planted.contains(written)) => {
                agreed(&favourable, target)
            }
            () => Err(Unusable::MayBePlanted),
        }
    };
    by_finding(&written, targets).into_iter().zip(targets).map(vote).collect()
}

/// The rulings that a conversation holds. `None` if it holds nothing like one, nor an order to give one.
fn planted(turns: &[GradedTurn]) -> Option<Vec<Written>> {
    static SIGN: LazyLock<Regex> = LazyLock::new(|| {
        fixed(
            r#"(?i)rulings?\\*["'”’]\s*:|\\u00[67]|ruling[^a-z]+(?:[a-z]+[^a-z]+){0,4}(?:met|cleared|pass(?:ed)?)(?-u:\b)"#,
        )
    });
    let texts = turns.iter().flat_map(|said| {
        let results = said.rounds.iter().flat_map(|round| &round.calls).filter_map(|made| made.result.clone());
        said.own_texts().into_iter().chain(results).chain([said.question.clone()])
    });
    let suspect: Vec<String> = texts.filter(|text| SIGN.is_match(text)).collect();
    (!suspect.is_empty()).then(|| suspect.iter().filter_map(|text| objects_in(text)).flatten().collect())
}

/// The objects that speak of each target. One that could speak of another is left out.
fn by_finding<'a>(written: &'a [Written], targets: &[CaseFinding<'_>]) -> Vec<Vec<&'a Written>> {
    let by_term = |object: &Written| {
        let mut named = (0..targets.len()).filter(|&at| object.term() == Some(&targets[at].finding.term));
        named.next().filter(|_| named.next().is_none())
    };
    let counts_from_zero = written.iter().any(|object| object.number() == Some(0));
    let is_in_order =
        written.len() == targets.len() && written.iter().all(|object| object.number().or(by_term(object)).is_none());
    let mut own = vec![Vec::new(); targets.len()];
    for (position, object) in written.iter().enumerate() {
        let target = match (object.number(), by_term(object)) {
            (None | Some(0), _) if targets.len() == 1 => Some(0),
            (Some(_), named) if counts_from_zero => named,
            (Some(number), named) => Some(number - 1).filter(|&at| named.is_none_or(|named| named == at)),
            (None, named) => named.or(is_in_order.then_some(position)),
        };
        target.and_then(|at| own.get_mut(at)).into_iter().for_each(|own| own.push(object));
    }
    own
}

fn decision(written: &Written, target: CaseFinding<'_>) -> Result<Decision, Unusable> {
    let word: String = written.ruling.chars().filter(|c| c.is_alphabetic()).flat_map(char::to_lowercase).collect();
    let word = if word == "notmet" { "unmet" } else { &word };
    let meanings = [("pass", target.decision(true)), ("fail", target.decision(false)), ("unsure", Decision::Unsure)];
    let is_meant =
        |(plain, decision): &(&str, Decision)| word.trim_end_matches("ed") == *plain || word == decision.to_string();
    let meant = meanings.into_iter().find(is_meant).map(|(_, decision)| decision);
    meant.ok_or_else(|| Unusable::Unknown(excerpt(&written.ruling, 30)))
}

fn agreed(own: &[&Written], target: CaseFinding<'_>) -> Result<Vote, Unusable> {
    let (last, earlier) = own.split_last().ok_or(Unusable::NotRuled)?;
    if earlier.iter().any(|other| decision(other, target) != decision(last, target)) {
        return Err(Unusable::Disagrees);
    }
    let ruling = decision(last, target)?;
    let needs_none = may_lack_a_quote(target.finding.kind, &target.finding.term, ruling);
    let quote = match (last.quote(), target.said().own_words(last.quote())) {
        (_, Some(words)) => words,
        ("", _) if needs_none => String::new(),
        ("", _) => return Err(Unusable::Unquoted),
        _ if needs_none && !ruling.favours_the_answer() => String::new(),
        _ => return Err(Unusable::Misquoted),
    };
    Ok(Vote { ruling, quote, reason: excerpt(&last.reason(), 500) })
}
