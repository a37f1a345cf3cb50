//! The JSON Schemas of a judge's reply.

use std::collections::BTreeSet;

use serde_json::{Value, json};

use super::may_lack_a_quote;
use crate::exam::{Decision, ReplyForm};
use crate::grade::{forward, sentences};
use crate::review::CaseFinding;

/// An answer with more sentences is not listed in a schema.
const MOST_QUOTES: usize = 200;
/// In characters. A small model would otherwise go on until its budget is spent.
const LONGEST: usize = 300;

fn ruling(finding: Value, text: &Value, quote: Value, rulings: &[&str]) -> Value {
    let ruling = json!({"type": "string", "enum": rulings});
    ReplyForm::object(json!({"finding": finding, "against": text, "quote": quote, "reason": text, "ruling": ruling}))
}

/// `targets` are the findings on one answer.
pub fn reply_form(targets: &[CaseFinding<'_>]) -> ReplyForm {
    let text = json!({"type": "string"});
    let any = ruling(json!({"type": "integer"}), &text, text.clone(), &["pass", "fail", "unsure"]);
    ReplyForm { general: ReplyForm::object(json!({"rulings": {"type": "array", "items": any}})), exact: exact(targets) }
}

/// One ruling for each finding in turn, and where it needs a quote, one of the answer's sentences.
fn exact(targets: &[CaseFinding<'_>]) -> Value {
    let texts: Vec<String> = targets.first().map(|target| target.said().own_texts()).unwrap_or_default();
    let pieces = texts.iter().flat_map(|text| sentences(text).map(|span| text[span].trim()));
    let quotes: BTreeSet<&str> =
        pieces.map(|piece| &piece[..forward(piece, 0, LONGEST)]).take(MOST_QUOTES + 1).collect();
    let text = json!({"type": "string", "maxLength": LONGEST});
    let quote = if (1..=MOST_QUOTES).contains(&quotes.len()) { json!({"enum": quotes}) } else { text.clone() };
    let item = |(number, target): (usize, &CaseFinding<'_>)| {
        let all = [("pass", target.decision(true)), ("fail", target.decision(false)), ("unsure", Decision::Unsure)];
        let needs_none =
            |(_, decision): &(&str, Decision)| may_lack_a_quote(target.finding.kind, &target.finding.term, *decision);
        let unquoted: Vec<&str> = all.into_iter().filter(needs_none).map(|(word, _)| word).collect();
        let with = |quote: Value, rulings: &[&str]| ruling(json!({"const": number}), &text, quote, rulings);
        json!({"anyOf": [with(json!({"$ref": "#/$defs/quote"}), &all.map(|(word, _)| word)), with(json!({"const": ""}), &unquoted)]})
    };
    let (items, length): (Vec<Value>, _) = ((1..).zip(targets).map(item).collect(), targets.len());
    let mut schema = ReplyForm::object(
        json!({"rulings": {"type": "array", "prefixItems": items, "minItems": length, "maxItems": length}}),
    );
    schema["$defs"] = json!({"quote": quote});
    schema
}
