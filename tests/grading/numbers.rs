use super::*;

fn verdict(term: &str, text: &str) -> Verdict {
    grade(json!({"must_mention": term}), text).verdict
}

#[test]
fn a_number_inside_another_does_not_meet_a_term_and_the_status_stays_literal() {
    for (term, text) in [
        ("30", "It takes 300 days"),
        ("30", "It takes 130 days"),
        ("30", "It costs 30.5"),
        ("30", "It costs 30,000"),
        ("30", "It costs 30.000"),
        ("30", "It costs 1,030"),
        ("30", "It is -30 outside"),
        ("30", "(−30)"),
        ("5", "3.5"),
        ("5", "3,5 euros"),
        ("5", "about .5"),
        ("5", "3.05"),
        ("3", "3,5 euros"),
        ("3.5", "3.55"),
        ("３０", "３００天"),
        ("30 days", "within 130 days"),
        ("000", "[1,000,2]"),
        ("six", "sixteen"),
        ("six", "sixty"),
        ("two", "two hundred"),
        ("5", "It is **-5**"),
        ("eight", "eighty"),
        ("one", "twenty-one"),
        ("twenty", "twenty one"),
        ("forty", "forty thousand"),
        ("三", "十三"),
        ("三", "三十"),
    ] {
        let graded = grade(json!({"must_mention": term}), text);
        assert!(graded.passes() && graded.verdict == Verdict::Fail, "{term} in {text}");
        assert!(graded.findings[0].message.ends_with("only inside another number"));
    }
}

#[test]
fn a_number_that_stands_whole_meets_it() {
    for (term, text) in [
        ("30", "300, or 30."),
        ("30", "It costs $30.00"),
        ("30", "20-30 days"),
        ("30", "Wait.30 days"),
        ("30", "30, 40"),
        ("5", "on 05 May"),
        ("2", "[1,2,3]"),
        ("1", "[1,2]"),
        ("1", "1,2,3"),
        ("3.5", "3.50"),
        ("six", "six years"),
        ("twenty", "twenty, one"),
        ("twenty", "twenty onerous days"),
        ("三", "三宝"),
        ("Form A", "Form A1"),
    ] {
        assert_eq!(verdict(term, text), Verdict::Pass, "{term} in {text}");
    }
}

#[test]
fn a_citation_of_another_chapter_fails_and_one_of_a_section_is_open() {
    let verdict = |text| grade(json!({"must_cite": "Enchiridion 1"}), text).verdict;
    assert_eq!(
        ["Enchiridion 12", "Enchiridion 1.2", "Enchiridion 1."].map(verdict),
        [Verdict::Fail, Verdict::Undecided, Verdict::Pass]
    );
    assert_eq!(grade(json!({"must_have_rounds": "Round 1"}), "# Round 12\nNo.").verdict, Verdict::Fail);
}

#[test]
fn a_thousands_mark_makes_no_other_number() {
    for (term, text) in [("1000", "1,000"), ("1,000", "1000"), ("1000000", "1'000'000"), ("1000", "1\u{202f}000")] {
        assert_eq!(verdict(term, text), Verdict::Pass, "{term} in {text}");
    }
    for (term, text) in
        [("1000", "11,000"), ("125", "0,125"), ("1234567", "1234,567"), ("100", "1,00"), ("10000", "1,0000")]
    {
        assert_eq!(verdict(term, text), Verdict::Fail, "{term} in {text}");
    }
    assert_eq!(grade(json!({"must_not_contain": "1000"}), "1,000").verdict, Verdict::Undecided);
}
