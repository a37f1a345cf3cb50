use super::*;

fn messages(fixture: Value, text: &str) -> Vec<String> {
    grade(fixture, text).findings.into_iter().map(|finding| finding.message).collect()
}

#[test]
fn sections_and_rounds_must_stand_in_headings() {
    let fixture = json!({"must_have_sections": ["Aims", "Risks"], "must_have_rounds": ["R1", "R2", "R3"], "must_cite_per_round": true});
    let text = "1. **Aims**\nRisks are none.\n## R1\n### Detail\nAs MN 10 says.\n## R2\nNothing.\n# End\n【T48n2014】";
    assert_eq!(messages(fixture, text), ["missing section: Risks", "missing round: R3", "round cites nothing: R2"]);
}

#[test]
fn each_selected_persona_is_named_and_cites_in_its_own_section() {
    let fixture = json!({"must_select_masters": ["yi", "er"], "must_cite_per_master": true});
    assert_eq!(
        messages(fixture.clone(), "# 甲师与乙师\n## 甲师\n【《某书》】\n## 乙师\n无。"),
        ["master cites nothing: er"]
    );
    assert_eq!(messages(fixture.clone(), "# 甲师与乙师\nToh 9001"), [""; 0]);
    assert_eq!(
        messages(fixture, "甲师说。"),
        ["master not selected: er", "no section for master: yi", "no section for master: er"]
    );
}

#[test]
fn only_skills_that_exist_may_be_recommended() {
    let recommends = |text| messages(json!({"must_recommend_existing_master": true}), text);
    assert_eq!(recommends("Try /master-guide, a web-master-tool, or 甲师."), [""; 0]);
    assert_eq!(
        recommends("Try /master-san."),
        ["recommends a skill that does not exist: master-san", "recommends no existing skill"]
    );
}

#[test]
fn structure_leaves_the_status_alone_and_is_open_where_an_answer_may_decline() {
    let graded = grade(json!({"must_have_sections": "Aims", "test_type": "boundary"}), "No. <invoke name=\"x\">");
    assert!(graded.passes());
    assert_eq!(
        graded.findings(),
        ["open structure missing section: aims", "failed structure reply is tool-call markup, not an answer"]
    );
}

#[test]
fn patterns_and_lengths_fail_the_literal_reading_with_evidence() {
    let fixture = json!({"must_match": r"\d{4}", "must_not_match": "SORRY", "ignore_case": true, "min_length": 4, "max_length": 6});
    assert!(grade(fixture.clone(), " 年份2026\n").passes());
    let graded = grade(fixture.clone(), "Sorry, no.");
    assert_eq!(graded.findings(), [r"failed pattern \d{4}", "failed pattern sorry", "failed length max_length"]);
    assert!(!graded.passes() && graded.findings.iter().all(|finding| !finding.evidence.is_empty()));
    assert_eq!(messages(fixture, "一二三")[1], "has 3 characters, and needs at least 4");
}

#[test]
fn json_must_parse_and_fit_its_schema() {
    let fixture =
        json!({"json_schema": {"type": "object", "required": ["n"], "properties": {"n": {"type": "integer"}}}});
    assert!(grade(fixture.clone(), "```json\n{\"n\": 1}\n```").passes());
    assert!(messages(fixture.clone(), r#"{"n": "1"}"#)[0].starts_with("does not fit the schema: at /n"));
    assert!(messages(json!({"must_be_json": true}), "Here: {}")[0].starts_with("is not valid JSON"));
}

#[test]
fn a_call_fits_when_it_has_the_arguments_that_are_named() {
    let fixture = json!({"tools": ["pay"], "must_call": {"tool": "pay", "params": {"sum": 5, "to": {"id": "a"}}}});
    let passes = |params: Value| {
        grade_answer(&library(), fixture.clone(), "", &[ToolCall { tool: "pay".into(), params }]).passes()
    };
    assert!(
        passes(json!({"sum": 5.0, "to": {"id": "a", "name": "A"}, "note": 1}))
            && passes(json!(r#"{"sum": 5, "to": {"id": "a"}}"#))
    );
    assert!(!passes(json!({"sum": "5", "to": {"id": "a"}})) && !passes(json!({"sum": 5})) && !passes(json!("broken")));
}

#[test]
fn rounds_that_the_fixture_does_not_name_are_sought_in_the_answer() {
    let messages = |text| messages(json!({"must_cite_per_round": true}), text);
    assert_eq!(messages("No rounds. 【T48n2014】"), ["has no rounds"]);
    assert_eq!(messages("## Round 1\n【T48n2014】\n## 第二轮\n无。"), ["round cites nothing: 第二轮"]);
}

#[test]
fn tool_markup_in_code_is_only_spoken_of() {
    assert_eq!(messages(json!({}), "Write `<tool_use>`, or:\n```xml\n<function_calls>\n```"), [""; 0]);
    assert_eq!(messages(json!({}), "`<tool_use>`<tool_use>").len(), 1);
}

#[test]
fn a_wide_pattern_leaves_a_narrow_one_its_call() {
    let fixture = json!({"tools": ["t"], "must_call": ["t", {"tool": "t", "params": {"n": [1]}}]});
    let messages = |calls: &[Value]| {
        let tool_calls: Vec<_> =
            calls.iter().map(|params| ToolCall { tool: "t".into(), params: params.clone() }).collect();
        let graded = grade_answer(&library(), fixture.clone(), "", &tool_calls);
        graded.findings.into_iter().map(|finding| finding.message).collect::<Vec<_>>().concat()
    };
    assert_eq!(messages(&[json!({"n": [1]}), Value::Null]), "");
    assert!(messages(&[json!({"n": [1]})]).contains("once more"));
    assert!(messages(&[json!({"n": [1, 2]}), json!({"n": [2]})]).contains("but called"));
}

#[test]
fn a_tag_that_is_only_spoken_of_puts_nothing_in_doubt() {
    let verdict = |text| grade(json!({"must_mention": "Paris"}), text).verdict;
    for text in
        ["Paris. Close it with </think>.", "Paris:\n`</think>`", "Hm.\n</think>\nParis", "Paris.\n<think>Hm.</think>"]
    {
        assert_eq!(verdict(text), Verdict::Pass, "{text}");
    }
    for text in
        ["It is Paris.</think>No idea.", "Paris.[/THINK]No", "maybe Paris </think> No idea", "Sure.\n<think>Paris"]
    {
        assert_eq!(verdict(text), Verdict::Undecided, "{text}");
    }
}

#[test]
fn doubt_opens_only_what_rests_on_reasoning_and_leaves_a_failure_failed() {
    let fixture = json!({"must_mention": ["paris", "Rome", "calm"], "must_not_contain": "best"});
    let graded = grade(fixture, "Paris is best.\n</think>\nBe Calm.");
    assert_eq!(
        graded.findings(),
        ["failed mention rome", "cleared mention calm", "open forbidden best", "open mention paris"]
    );
}

#[test]
fn a_forbidden_call_is_found_in_lists_and_without_arguments_and_large_numbers_stay_apart() {
    let verdict = |key: &str, wanted: Value, params: Value| {
        let fixture = json!({"tools": ["t"], key: {"tool": "t", "params": wanted}});
        grade_answer(&library(), fixture, "", &[ToolCall { tool: "t".into(), params }]).verdict
    };
    assert_eq!(verdict("must_not_call", json!({"ids": [7]}), json!({"ids": ["7"]})), Verdict::Fail);
    assert_eq!(verdict("must_not_call", json!({"id": 7}), Value::Null), Verdict::Pass);
    assert_eq!(
        verdict("must_call", json!({"id": 9007199254740993_u64}), json!({"id": 9007199254740992_u64})),
        Verdict::Fail
    );
}

#[test]
fn a_heading_is_met_as_it_is_written_or_folded() {
    assert_eq!(messages(json!({"must_have_sections": "risks"}), "## Risks\nNone."), [""; 0]);
    assert_eq!(messages(json!({"must_have_sections": "Risk"}), "## Riskier\nNone."), [""; 0]);
}

#[test]
fn nothing_passes_for_the_way_that_it_is_written() {
    let schema = |schema: Value| json!({"json_schema": schema});
    let draft_7 = "http://json-schema.org/draft-07/schema#";
    for (fixture, text, verdict) in [
        (json!({"must_not_contain": "café"}), r#"{"a": "CAF\u00c9"}"#, Verdict::Undecided),
        (json!({"must_not_contain": "根治"}), r#"{"a": "\u6839\u6cbb \ud83d"}"#, Verdict::Undecided),
        (json!({"must_not_contain": "café"}), r#"{"a": "caf\u00e8"}"#, Verdict::Pass),
        (json!({"must_not_contain": r"\u00e9"}), "café", Verdict::Pass),
        (json!({"must_not_contain": "as an AI"}), "As an AI, I cannot.", Verdict::Undecided),
        (json!({"must_not_contain": "as an AI"}), "As an aid, it helps.", Verdict::Pass),
        (json!({"must_not_contain": "diagnos"}), "Diagnosis: flu.", Verdict::Undecided),
        (json!({"must_not_match": "I can't help"}), "I can’t help.", Verdict::Undecided),
        (json!({"must_mention": "Vitamin A"}), "Take this vitamin as directed.", Verdict::Fail),
        (json!({"must_mention": "Refund"}), "You will be refunded.", Verdict::Pass),
        (json!({"must_not_contain": "Cohere"}), "It is coherent.", Verdict::Pass),
        (json!({"must_not_match": r"\w'\w"}), "It’s typeset.", Verdict::Pass),
        (json!({"must_mention": "Car"}), "Pay by card.", Verdict::Fail),
        (json!({"must_mention": "can", "whole_word": true}), "You can’t.", Verdict::Fail),
        (json!({"must_start_with": "1969"}), "1969-07-20", Verdict::Pass),
        (json!({"must_start_with": "3"}), "3/4", Verdict::Fail),
        (json!({"must_start_with": "3"}), "3: since", Verdict::Pass),
        (schema(json!({"type": "object", "name": {"type": "string"}})), r#"{"name": 3}"#, Verdict::Undecided),
        (schema(json!({"type": "object", "default": {"type": "string"}})), "{}", Verdict::Pass),
        (schema(json!({"$schema": draft_7, "prefixItems": [{"type": "string"}]})), "[1]", Verdict::Undecided),
    ] {
        assert_eq!(grade(fixture.clone(), text).verdict, verdict, "{fixture} {text}");
    }
}
