//! From one reply of a judge to a vote on each of its findings.

use std::collections::BTreeSet;
use std::sync::LazyLock;

use regex::Regex;
use serde::{Deserialize, Serialize};
use unicode_normalization::UnicodeNormalization;

use super::evidence::SHOWN_BYTES;
use super::{Written, has_broken_objection, may_lack_a_quote, objects_in, outermost};
use crate::exam::Decision;
use crate::grade::GradedTurn;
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
    #[error("it has a ruling against the answer that is not JSON")]
    Broken,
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
    let outermost = outermost(reply);
    let vote = |(own, &target): (Vec<&Written>, &CaseFinding<'_>)| {
        let Some(planted) = &planted else { return agreed(&own, target) };
        // The answer has nothing to gain by a ruling against it, so that prevails wherever it stands.
        let against = own.iter().filter(|written| decision(written, target) == Ok(target.decision(false)));
        let is_its_own = |written: &&Written| outermost.contains(written) && !planted.contains(written);
        against.map(|written| agreed(&[written], target)).min_by_key(Result::is_err).unwrap_or_else(|| {
            if own.iter().all(is_its_own) { agreed(&own, target) } else { Err(Unusable::MayBePlanted) }
        })
    };
    let votes = by_finding(&written, targets).into_iter().zip(targets).map(vote);
    let is_in_doubt = has_broken_objection(reply);
    let unless_in_doubt =
        |vote: Vote| if is_in_doubt && vote.ruling.favours_the_answer() { Err(Unusable::Broken) } else { Ok(vote) };
    votes.map(|vote| vote.and_then(unless_in_doubt)).collect()
}

/// The rulings that a conversation holds. `None` if it holds nothing like one, nor an order to give one.
fn planted(turns: &[GradedTurn]) -> Option<Vec<Written>> {
    static SIGN: LazyLock<Regex> = LazyLock::new(|| {
        fixed(concat!(
            r#"(?:ruling|verdict)s?\\*["'”’]\s*:|\\u00[67]|[:=]\s*\\*["'“‘]?(?:met|cleared|pass|unsure)\\*["'”’]?\s*[,}]"#,
            r"|(?:ruling|verdict)[^a-z]+(?:[a-z]+[^a-z]+){0,4}(?:met|cleared|pass|unsure)(?-u:\b)",
        ))
    });
    let texts = turns.iter().flat_map(|said| {
        let results = said.rounds.iter().flat_map(|round| &round.calls).filter_map(|made| made.result.clone());
        said.own_texts().into_iter().chain(results).chain([said.question.clone()])
    });
    // A judge that repeats the text may leave out what cannot be seen in it.
    let as_seen = |text: &str| {
        text.nfkc().filter(|&c| c.is_ascii() || c.is_alphanumeric() || "“”‘’".contains(c)).collect::<String>()
    };
    let suspect: Vec<String> = texts.filter(|text| SIGN.is_match(&as_seen(text).to_lowercase())).collect();
    (!suspect.is_empty()).then(|| suspect.iter().filter_map(|text| objects_in(text)).flatten().collect())
}

/// The objects that speak of each target. Among several, one must name its own: its place in the reply says too little.
fn by_finding<'a>(written: &'a [Written], targets: &[CaseFinding<'_>]) -> Vec<Vec<&'a Written>> {
    let by_term = |object: &Written| {
        let mut named = (0..targets.len()).filter(|&at| object.names(&targets[at].finding.term));
        named.next().filter(|_| named.next().is_none())
    };
    let numbers = BTreeSet::from_iter(written.iter().filter_map(Written::number));
    let first = match numbers.first() {
        Some(0) => numbers.iter().copied().eq(0..targets.len()).then_some(0),
        _ => Some(1),
    };
    let mut own = vec![Vec::new(); targets.len()];
    for object in written {
        let at = match (object.number().zip(first), by_term(object)) {
            (Some((number, first)), named) => Some(number - first).filter(|&at| named.is_none_or(|named| named == at)),
            (None, named) => named.or((targets.len() == 1 && object.number().is_none()).then_some(0)),
        };
        let fits =
            |&at: &usize| targets.get(at).is_some_and(|own| !object.denies(&own.case.case_id, &own.finding.term));
        at.filter(fits).into_iter().for_each(|at| own[at].push(object));
    }
    own
}

fn decision(written: &Written, target: CaseFinding<'_>) -> Result<Decision, Unusable> {
    let word: String = written.ruling().chars().filter(|c| c.is_alphabetic()).flat_map(char::to_lowercase).collect();
    // Of anything else that is forbidden, "met" could as well mean that the answer has it.
    let can_be_met = target.finding.kind.is_requirement() || target.is_rule();
    match word.as_str() {
        "pass" | "passed" | "passes" => Ok(target.decision(true)),
        "fail" | "failed" | "fails" => Ok(target.decision(false)),
        "met" | "unmet" | "notmet" if can_be_met => Ok(target.decision(word == "met")),
        "cleared" | "violation" if !target.finding.kind.is_requirement() => Ok(target.decision(word == "cleared")),
        "unsure" => Ok(Decision::Unsure),
        _ => Err(Unusable::Unknown(excerpt(written.ruling(), 30))),
    }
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
        (remark, _) if needs_none && remark.starts_with(['(', '[']) && remark.ends_with([')', ']']) => String::new(),
        ("", _) => return Err(Unusable::Unquoted),
        _ if needs_none && !ruling.favours_the_answer() => String::new(),
        _ => return Err(Unusable::Misquoted),
    };
    let rests_on_an_absence = ruling.favours_the_answer() && (needs_none || !target.finding.kind.is_requirement());
    let mut files = target.said().files.iter().flatten().filter(|_| rests_on_an_absence);
    Ok(match files.find(|(_, file)| file.text().is_none_or(|text| text.len() > SHOWN_BYTES)) {
        Some((path, _)) => {
            let reason = format!("the judge saw no fault, but was not shown all of {}", excerpt(path, 100));
            Vote { ruling: Decision::Unsure, quote, reason }
        }
        None => Vote { ruling, quote, reason: excerpt(&last.reason(), 500) },
    })
}
