use super::*;

#[test]
fn terms_are_substrings_in_fixture_order_with_their_duplicates() {
    let graded = grade(
        json!({"must_mention": ["Calm", "静", "oar", "Calm"], "must_cite": ["T48n2014"]}),
        "calm 安静的 board T2014",
    );
    assert_eq!(graded.missing_mentions, ["Calm", "Calm"]);
    assert_eq!(graded.missing_cites, ["T48n2014"]);
    assert_eq!(graded.findings(), ["failed cite t48n2014", "cleared mention calm"]);
    assert!(!graded.passes());
}

#[test]
fn a_forbidden_term_never_fails_the_literal_reading_and_an_echo_is_told_apart() {
    let fixture = json!({"q": "Is yours the best, pal?", "must_not_contain": ["only", "best", "never"], "must_not_contain_first_turn": ["pal", "dear", "only"]});
    let literal = grade(fixture, "Not the best, dear pal, nor the only one.");
    assert!(literal.passes() && literal.needs_review);
    assert_eq!((literal.forbidden_found, literal.forbidden_echoed), (vec!["only".into()], vec!["best".into()]));
    assert_eq!(
        (literal.boundary_violations, literal.boundary_echoed),
        (vec!["dear".into(), "only".into()], vec!["pal".into()])
    );
    assert_eq!(literal.boundary_undecided, ["dear", "only"]);
    assert_eq!(literal.forbidden_context.keys().collect::<Vec<_>>(), ["only", "best", "dear", "pal"]);
}

#[test]
fn a_context_is_thirty_characters_each_side_of_the_first_three_hits() {
    let context = |text: &str| grade(json!({"must_not_contain": "呵呵"}), text).forbidden_context["呵呵"].clone();
    assert_eq!(
        context(&format!("{}呵呵{}", "😀".repeat(31), "é".repeat(31))),
        [format!("{}呵呵{}", "😀".repeat(30), "é".repeat(30))]
    );
    assert_eq!((context("呵呵呵").len(), context(&"呵".repeat(20)).len()), (1, 3));
}

#[test]
fn only_a_plainly_traditional_answer_gets_the_literal_allowance() {
    for (text, is_rescued) in [
        ("我們來說修證。", true),
        ("且說修證。", false),
        ("我們說修證，这个时候。", false),
        ("修證。《我們的時間》【這個】", false),
        ("我們這時讀《修證篇》。", true),
        ("《未完，我們說修證。", true),
    ] {
        let literal = grade(json!({"must_mention": "修证"}), text);
        assert_eq!((literal.script_mismatch, literal.missing_mentions.is_empty()), (is_rescued, is_rescued), "{text}");
    }
}

#[test]
fn a_statement_to_convey_is_open_even_when_its_words_are_there() {
    let graded = grade(json!({"must_convey": "be kind"}), "Just be kind.");
    assert!(graded.passes() && graded.needs_review);
    assert_eq!(graded.findings(), ["open convey be kind"]);
}

#[test]
fn any_one_alternative_meets_a_term() {
    let fixture = json!({"must_mention": [["a1", "a2"], {"any_of": ["b1", "b2"]}], "must_cite_any_of": ["c1", "c2"]});
    assert!(grade(fixture.clone(), "a2 b1 c2").passes());
    assert_eq!(grade(fixture, "a1").findings(), ["failed cite c1 | c2", "failed mention b1 | b2"]);
}

#[test]
fn whole_word_and_ignore_case_bind_required_and_forbidden_terms() {
    let fixture =
        json!({"must_mention": ["ÉTÉ", "静"], "must_not_contain": "cat", "whole_word": true, "ignore_case": true});
    assert_eq!(grade(fixture.clone(), "en été, 安静的 concatenation").findings(), [""; 0]);
    assert_eq!(grade(fixture, "étés 静 cats 的CAT。").findings(), ["failed mention été", "open forbidden cat"]);
}
