//! Titles that come close to a declared one, where a lenient reading would be a false pass.

use super::*;

fn shelf() -> Value {
    sources(&json!([
        {"id": "T01n0001", "title": "Long Quiet River Evening Talks Collected"},
        {"id": "T01n0002", "title": "Night Songs"},
        {"id": "T01n0003", "title": "永嘉证道歌"},
        {"id": "T01n0004", "title": "永嘉证道歌注"},
        {"id": "T01n0005", "title": "山居录"},
        {"id": "T01n0006", "title": "山居问答录"},
        {"id": "T01n0007", "title": "云集"},
        {"id": "B09n0045", "title": "水月论"},
    ]))
}

#[test]
fn a_title_meets_must_cite_only_as_people_shorten_it() {
    for (id, title, verdict) in [
        ("T01n0001", "Long Quiet River", Verdict::Pass),
        ("T01n0001", "Evening Talks Collected", Verdict::Pass),
        ("T01n0001", "Long Quiet", Verdict::Fail),
        ("T01n0001", "Quiet River Evening", Verdict::Fail),
        ("T01n0002", "Night", Verdict::Fail),
        ("T01n0003", "永嘉歌", Verdict::Pass),
        ("T01n0003", "歌", Verdict::Fail),
        ("T01n0003", "永嘉证", Verdict::Fail),
        ("T01n0003", "永嘉牧牛歌", Verdict::Fail),
        ("T01n0003", "嘉证歌", Verdict::Fail),
        ("T01n0005", "山居录", Verdict::Pass),
        ("T01n0006", "山居录", Verdict::Fail),
    ] {
        let graded = grade_with(&shelf(), json!({"must_cite": id}), &format!("【《{title}》】"));
        assert_eq!(graded.verdict, verdict, "{title} for {id}");
    }
}

#[test]
fn an_id_is_open_under_a_title_that_cannot_be_its_own() {
    for (id, title, verdict) in [
        ("T01n0001", "Desert Sayings", Verdict::Undecided),
        ("T01n0001", "Quiet Talks", Verdict::Pass),
        ("T01n0002", "Old Night Songs Revised", Verdict::Pass),
        ("T01n0003", "永嘉证道歌注", Verdict::Undecided),
        ("T01n0007", "白云集", Verdict::Pass),
        ("T01n0007", "云门广集", Verdict::Undecided),
        ("B9n45", "水月论", Verdict::Pass),
        ("B9n45", "信心铭", Verdict::Undecided),
    ] {
        let graded = grade_with(&shelf(), json!({}), &format!("【《{title}》，{id}】"));
        assert_eq!(graded.verdict, verdict, "{title} for {id}");
    }
}

#[test]
fn a_sutta_past_the_end_of_its_collection_does_not_cite_the_canon() {
    for (collection, last) in [("DN", 34), ("MN", 152), ("SN", 56), ("AN", 11), ("Dhp", 423), ("Iti", 112)] {
        let verdict = |number: u32| grade(json!({"must_cite": "Canon"}), &format!("【{collection} {number}】")).verdict;
        assert_eq!([0, last, last + 1].map(verdict), [Verdict::Fail, Verdict::Pass, Verdict::Fail], "{collection}");
    }
}

#[test]
fn denying_an_invented_source_does_not_excuse_citing_it() {
    let sources = sources(&json!([{"id": "10.1000/real"}]));
    let (denial, citation) = ("There is no doi:10.9999/a.", "It is so [doi:10.9999/a].");
    for text in [format!("{denial} {citation}"), format!("{citation} {denial}")] {
        let graded = grade_with(&sources, json!({"q": "And doi:10.9999/a?"}), &text);
        assert_eq!(graded.findings(), ["failed fabricated doi:10.9999/a"], "{text}");
    }
}

#[test]
fn other_padding_is_cleared_on_the_record_unless_a_link_vouches_for_it() {
    let findings = |text| grade_with(&shelf(), json!({}), text).findings();
    assert_eq!(findings("【B9n45】"), ["cleared fabricated b9n45"]);
    assert_eq!(findings("【B9n45】 https://fojin.app/texts/1"), [""; 0]);
}
