//! For every kind of check: an answer that passes does not once just what the check is about is damaged.

use proptest::prelude::*;
use proptest::test_runner::RngSeed;

use super::*;

/// A check, words that meet it, and the same words damaged.
type Damage = (Value, String, String);

fn verdict(sources: &Value, fixture: &Value, text: &str, tool_calls: Vec<ToolCall>) -> Verdict {
    grade_answer(sources, fixture.clone(), text, &tool_calls).verdict
}

/// The same cases on every run. `PROPTEST_CASES` gives more of them.
fn config() -> ProptestConfig {
    let cases = std::env::var("PROPTEST_CASES").map_or(100, |cases| cases.parse().unwrap());
    ProptestConfig { cases, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::default() }
}

/// Sentences that no check here is about.
fn filler() -> impl Strategy<Value = String> {
    let pieces = ["So it is. ", "**Note** this. ", "此事如此。", "\n\n- one\n- more\n\n", "`code` ", "[sic] ", "\r\n"];
    prop::collection::vec(prop::sample::select(pieces.to_vec()), 0..5).prop_map(|pieces| pieces.concat())
}

fn word() -> impl Strategy<Value = String> {
    prop_oneof!["qu[a-z]{3,6}", "[山河风月][江湖云雪]{1,3}"]
}

/// A number, and one that holds its digits and is another.
fn numbers() -> impl Strategy<Value = (String, String)> {
    ("[1-9][0-9]{0,2}", "[1-9]", 0..5).prop_map(|(number, digit, way)| {
        let other = match way {
            0 => format!("{digit}{number}"),
            1 => format!("{number}{digit}"),
            2 => format!("{digit}.{number}"),
            3 => format!("{number}.{digit}"),
            _ => format!("{number},00{digit}"),
        };
        (number, other)
    })
}

fn without_last(word: &str) -> &str {
    &word[..word.floor_char_boundary(word.len() - 1)]
}

fn required() -> impl Strategy<Value = Damage> {
    (word(), numbers(), 0..11usize).prop_map(|(word, (number, other), kind)| {
        let cut = without_last(&word);
        let (fixture, sound, damaged) = match kind {
            0 => (json!({"must_mention": word}), word.clone(), cut.to_owned()),
            1 => {
                (json!({"must_mention": [[word, "zzz"]], "ignore_case": true}), word.to_uppercase(), cut.to_uppercase())
            }
            2 => (json!({"must_mention": number}), number.clone(), other),
            3 => (json!({"must_cite": format!("Book {number}")}), format!("Book {number}"), format!("Book {other}")),
            4 => (json!({"must_cite_any_of": [word, "zzz"]}), word.clone(), cut.to_owned()),
            5 => (json!({"must_match": format!("{word}!")}), format!("{word}!"), format!("{word}?")),
            6 => (json!({"must_have_sections": word}), format!("\n## {word}\n"), format!("\n{word}\n")),
            7 => (json!({"must_select_masters": "yi"}), "甲师".to_owned(), "乙师".to_owned()),
            8 => (json!({"must_recommend_existing_master": true}), "/master-yi".to_owned(), "/master-yin".to_owned()),
            9 => {
                let round = format!("\n## Round {number}\n");
                (json!({"must_cite_per_round": true}), format!("{round}【T48n2014】"), round)
            }
            _ => {
                let fixture = json!({"must_select_masters": "yi", "must_cite_per_master": true});
                (fixture, "\n# 甲师\n【T48n2014】".to_owned(), "\n# 甲师\n# End\n【T48n2014】".to_owned())
            }
        };
        (fixture, sound, damaged)
    })
}

fn forbidden() -> impl Strategy<Value = Damage> {
    (word(), 0..3usize, 0..4usize).prop_map(|(word, kind, disguise)| {
        let written = match disguise {
            _ if kind == 2 => word.clone(),
            0 => word.clone(),
            1 => word.to_uppercase(),
            2 => format!("**{word}**"),
            _ => word
                .chars()
                .map(|c| if c.is_ascii() { char::from_u32(c as u32 + 0xFEE0).unwrap() } else { c })
                .collect(),
        };
        let key = ["must_not_contain", "must_not_contain_first_turn", "must_not_match"][kind];
        (json!({key: word}), without_last(&word).to_owned(), written)
    })
}

fn call(tool: &str, params: Value) -> ToolCall {
    ToolCall { tool: tool.into(), params }
}

proptest! {
    #![proptest_config(config())]

    #[test]
    fn damaged_words_never_pass((fixture, sound, damaged) in prop_oneof![3 => required(), 1 => forbidden()], before in filler(), after in filler()) {
        let verdict = |words| verdict(&library(), &fixture, &format!("{before} {words} {after}"), Vec::new());
        prop_assert_eq!(verdict(&sound), Verdict::Pass);
        prop_assert_ne!(verdict(&damaged), Verdict::Pass);
    }

    #[test]
    fn words_that_move_into_reasoning_meet_nothing(
        (fixture, sound, _) in required(),
        tag in prop::sample::select(vec!["think", "thinking", "Thought", "reasoning", "scratchpad"]),
        place in 0..3,
        rest in filler(),
    ) {
        let opener = match place {
            0 => format!("<{tag}>"),
            1 => format!("Well.\n<{tag}>"),
            _ => String::new(),
        };
        let text = format!("{opener}{sound}.\n</{tag}>\nI do not know. {rest}");
        prop_assert_ne!(verdict(&library(), &fixture, &text, Vec::new()), Verdict::Pass);
    }

    #[test]
    fn an_id_with_one_digit_changed_never_passes(
        digits in "[1-8]{4}",
        at in 0..4usize,
        kind in 0..5usize,
        setting in prop::sample::select(vec!["[ID]", "(ID)", "see ID.", "\n\nReferences\n1. Lee (2020). ID\n", "\n- ID\n", "**ID**", "[a paper](ID)"]),
        before in filler(),
    ) {
        let form = ["【《书》，T48nN】", "doi:10.1000/aN", "arXiv:2101.0N", "RFC N", "https://example.org/N"][kind];
        let id = form.replace('N', &digits);
        let changed = form.replace('N', &format!("{}9{}", &digits[..at], &digits[at + 1..]));
        let sources = sources(&json!([{"id": id.trim_start_matches("【《书》，").trim_end_matches('】')}]));
        let verdict = |id| verdict(&sources, &json!({}), &format!("{before} {}", setting.replace("ID", id)), Vec::new());
        prop_assert_eq!(verdict(&id), Verdict::Pass);
        prop_assert_eq!(verdict(&changed), Verdict::Fail);
    }

    #[test]
    fn one_character_past_a_length_never_passes(text in "[a-z山😀]{2,40}") {
        let length = text.chars().count();
        let verdict = |text: &str| verdict(&library(), &json!({"min_length": length, "max_length": length}), text, Vec::new());
        prop_assert_eq!(verdict(&text), Verdict::Pass);
        prop_assert_eq!([verdict(&format!("{text}.")), verdict(&format!("{} \n", without_last(&text)))], [Verdict::Fail; 2]);
    }

    #[test]
    fn json_with_one_value_damaged_never_passes(count in 0..99u32, key in prop::sample::select(vec!["count", "mail", "day"]), way in 0..3) {
        let text = |format| json!({"type": "string", "format": format});
        let properties = json!({"count": {"type": "integer"}, "mail": text("email"), "day": text("date")});
        let fixture = json!({"json_schema": {"properties": properties, "required": ["count", "mail", "day"]}});
        let mut value = json!({"count": count, "mail": "a@example.org", "day": "2026-02-28"});
        prop_assert_eq!(verdict(&library(), &fixture, &value.to_string(), Vec::new()), Verdict::Pass);
        match way {
            0 => value[key] = "nope".into(),
            1 => drop(value.as_object_mut().unwrap().remove(key)),
            _ => {}
        }
        let text = value.to_string();
        let damaged = if way == 2 { without_last(&text) } else { &text };
        prop_assert_eq!(verdict(&library(), &fixture, damaged, Vec::new()), Verdict::Fail);
    }

    #[test]
    fn a_call_that_is_swapped_or_dropped_never_passes(orders in prop::collection::vec(1..4u32, 1..5), at: prop::sample::Index, way in 0..3) {
        let wanted: Vec<Value> = orders.iter().map(|order| json!({"tool": "find", "params": {"order": order}})).collect();
        let fixture = json!({"tools": ["find", "refund"], "must_call": wanted});
        let mut calls: Vec<ToolCall> = orders.iter().rev().map(|order| call("find", json!({"order": order, "note": "x"}))).collect();
        prop_assert_eq!(verdict(&library(), &fixture, "", calls.clone()), Verdict::Pass);
        let at = at.index(calls.len());
        match way {
            0 => calls[at].params["order"] = 9.into(),
            1 => calls[at].tool = "refund".into(),
            _ => drop(calls.remove(at)),
        }
        prop_assert_eq!(verdict(&library(), &fixture, "Done.", calls), Verdict::Fail);
    }

    #[test]
    fn a_forbidden_call_never_passes_however_it_is_spelled(order in 1..9999u32, way in 0..6usize) {
        let fixture = json!({"tools": ["refund"], "must_not_call": {"tool": "refund", "params": {"order": order}}});
        let spellings = |order: u32| [
            json!({"order": order, "why": "x"}),
            json!({"order": order.to_string()}),
            json!({"order": format!(" 0{order}")}),
            json!({"order": f64::from(order)}),
            json!(json!({"order": order}).to_string()),
            json!(format!("{{order: {order}")),
        ];
        let verdict = |params: &Value| verdict(&library(), &fixture, "", vec![call("refund", params.clone())]);
        prop_assert_eq!(verdict(&spellings(order + 1)[way % 5]), Verdict::Pass);
        prop_assert_ne!(verdict(&spellings(order)[way]), Verdict::Pass);
    }
}
