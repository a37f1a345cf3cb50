mod titles;

use super::*;

fn is_met(term: &str, text: &str) -> bool {
    grade(json!({"must_mention": term}), text).findings.iter().all(|finding| finding.state == State::Cleared)
}

fn is_hit(term: &str, text: &str) -> bool {
    !grade(json!({"must_not_contain": term}), text).findings.is_empty()
}

#[test]
fn script_and_typography_fold_both_ways() {
    for (term, text) in [
        ("胜于", "此法勝於彼"),
        ("因緣", "因缘"),
        ("执着", "莫執著"),
        ("放手", "要**放**手"),
        ("ABC 1", "ＡＢＣ　１"),
        ("don't", "I Don’t"),
        ("café", "cafe\u{301}"),
    ] {
        assert!(is_met(term, text) && is_hit(term, text), "{term} in {text}");
    }
}

#[test]
fn a_separator_may_stand_in_a_required_term_and_never_makes_a_forbidden_one() {
    for (term, text) in [("进退", "观察进、退"), ("进退", "进·退"), ("self control", "self-control")] {
        assert!(is_met(term, text) && !is_hit(term, text), "{term} in {text}");
    }
    for text in ["变更，好处", "变更 好处", "变更\n* 好处", "**变更****好处**", "变更*好处"] {
        assert!(!is_met("更好", text) && !is_hit("更好", text), "{text}");
    }
}

#[test]
fn folding_does_not_find_a_word_inside_another() {
    assert!(is_met("metta", "Metta is kindness"));
    assert!(!is_met("metta", "Mettabhāvanā") && !is_hit("ass", "Assume so") && !is_hit("23", "2*3*4"));
}

#[test]
fn folding_keeps_apart_what_means_something_else() {
    for (term, text) in [
        ("US", "Contact us"),
        ("10 mW", "10 MW"),
        ("105", "10⁵"),
        ("5-10", "Step 5\n10 things"),
        ("you can", "You can't"),
        ("__init__", "init"),
        ("著名", "穿着名牌"),
    ] {
        assert!(!is_met(term, text) && !is_hit(term, text), "{term} in {text}");
    }
    assert!(!is_hit("胜于", "**殊胜**于是") && !is_hit("胜于", "殊胜**于是**") && is_hit("胜于", "**胜**于"));
}

#[test]
fn a_forbidden_term_does_not_hide_behind_a_capital_or_a_line_break() {
    assert!(
        is_hit("guarantee", "Guaranteed returns!")
            && is_hit("as an AI", "as an\nAI")
            && is_hit("money back", "money  back")
    );
}

#[test]
fn what_is_cleared_says_why_and_quotes_the_answer_as_it_was_written() {
    let graded = grade(json!({"must_mention": "观心"}), "先**觀**心。");
    let settled = graded.findings[0].settled_by.as_ref().unwrap();
    assert!(!graded.passes() && settled.note.contains("script"));
    assert_eq!(settled.quote, "觀**心");
}

#[test]
fn a_missing_term_shows_its_three_nearest_sentences() {
    let graded = grade(
        json!({"must_mention": "return policy"}),
        "Hello. Our policy is simple! We sell tents. Returns take a week.\nThe Return desk knows the Policy. Bye.",
    );
    let evidence: Vec<&str> = graded.findings[0].evidence.iter().map(|evidence| evidence.text.as_str()).collect();
    assert_eq!(evidence, ["The Return desk knows the Policy.", "Our policy is simple!", "Returns take a week."]);
}

#[test]
fn must_cite_is_met_by_citing_the_same_work_and_not_by_naming_it() {
    for (term, text, state) in [
        ("T48n2014", "【T2014】", State::Cleared),
        ("T48n2014", "【《證道歌》】", State::Cleared),
        ("Milindapañha", "【PTS Mil】", State::Cleared),
        ("永嘉集", "【T48n2013】", State::Cleared),
        ("T48n2014", "我不引《永嘉证道歌》。", State::Failed),
        ("T48n2014", "【T48n2013】", State::Failed),
        ("T48n2014", "【《禅宗永嘉集》，T2014】", State::Failed),
        ("T48n2013", "【《宗嘉集》】", State::Failed),
        ("T48n2014 卷二", "【T2014】", State::Failed),
    ] {
        let findings = grade(json!({"must_cite": term}), text).findings;
        assert_eq!(findings.last().unwrap().state, state, "{term} in {text}");
    }
}

#[test]
fn a_declared_work_is_read_by_title_short_title_or_sutta_number() {
    let is_read = |block: &str| {
        let graded = grade(json!({}), &format!("【{block}】"));
        assert!(graded.findings.is_empty() && graded.unparsed_citations.len() == 1, "{block}");
        !graded.citations_read.is_empty()
    };
    for block in [
        "《永嘉證道歌》",
        "《永嘉集·净修三业》卷一",
        "《永嘉歌》",
        "《云水问答录》",
        "SC: DN 2 / Sāmaññaphala",
        "《Dhp 183》",
    ] {
        assert!(is_read(block), "{block}");
    }
    for block in ["《永嘉证道歌注》", "《禅宗》", "《永歌》", "《证道歌》《别的书》", "DN 35", "note 3"]
    {
        assert!(!is_read(block), "{block}");
    }
}

#[test]
fn a_declared_id_under_another_works_title_is_open() {
    for text in ["【《禅宗永嘉集》，T48n2014】", "【《信心铭》T2014】", "【《信心铭》】（T48n2014）"]
    {
        assert_eq!(grade(json!({}), text).findings(), ["open attribution t48n2014"], "{text}");
    }
    for text in [
        "【《證道歌》，T48n2014】",
        "【《永嘉真觉大师证道歌》T2014】",
        "【《发愿品》，T48n2013】",
        "【《Song of Realisation》T2014】",
        "【《信心铭》】也可另外参看 T48n2014",
    ] {
        assert_eq!(grade(json!({}), text).findings(), [""; 0], "{text}");
    }
}
