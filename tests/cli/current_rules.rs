//! The literal reading of suites that stand under a catalog of skills. The scripture here is made up.

use serde_json::{Value, json};

use crate::support::{Ran, Workdir, column};

pub const CITED: &str = "【《山居录》，T01n0001】";
const OTHER: &str = "【《溪声集》，T02n0002】";

const EXCERPTS: &str = "# 山居录

## 扫地

原典（节选）：

> 晨起扫地不为尘，暮来关门不为人。
> 云去云来山自在，花开花落一般春。

引用：【《山居录》，T01n0001】

> 此段是编者的按语，并非原文所有。

## 没有出处

原典：

> 此段没有标明出处，不能作为证据。

## 溪声

原典：
> 溪声一夜到天明，不问何人听此声。

【《溪声集》，T02n0002】
";

/// With the persona `master-hill`, in the current layout or in the first.
pub fn hill(is_current: bool) -> Workdir {
    let dir = Workdir::new();
    let works = [("T01n0001", "山居录"), ("T02n0002", "溪声集"), ("B10n0067", "补编"), ("N01n0001", "南传")];
    let sources = works.map(|(id, title)| json!({"id": id, "title": title}));
    dir.write("prebuilt/master-hill/meta.json", json!({"sources": sources}).to_string());
    dir.write("prebuilt/master-hill/sources/hill.md", EXCERPTS);
    dir.write("prebuilt/master-hill/references/notes.md", format!("原典：\n> 参考资料里的句子不算原典。\n\n{CITED}"));
    if is_current {
        let skills = [("master-hill", "persona"), ("master-bare", "persona"), ("master-guide", "teaching-mode")];
        let skills = skills.map(|(name, kind)| json!({"name": name, "install_dir": name, "kind": kind}));
        dir.write("skill-catalog.json", json!({"skills": skills}).to_string());
    }
    dir
}

/// Grades each answer against its checks, in the run `run`. Case N asks `qN`.
pub fn examine(dir: &Workdir, suite: &str, cases: &[(Value, impl AsRef<str>)], flags: &str) -> Ran {
    let (mut fixtures, mut answers) = (Vec::new(), Vec::new());
    for (index, (checks, answer)) in cases.iter().enumerate() {
        fixtures.push(checks.clone());
        fixtures[index]["q"] = format!("q{index}").into();
        answers.push(json!({"master": suite, "index": index, "response": answer.as_ref()}));
    }
    dir.suite(&format!("prebuilt/{suite}"), &fixtures);
    dir.write_lines("answers.jsonl", &answers);
    dir.viva(&format!("run prebuilt/{suite} --replay answers.jsonl --run-dir run {flags}"))
}

fn report(is_current: bool, cases: &[(Value, impl AsRef<str>)]) -> Value {
    examine(&hill(is_current), "master-hill", cases, "--json").json()
}

fn of_answers(is_current: bool, answers: &[impl AsRef<str>]) -> Value {
    report(is_current, &Vec::from_iter(answers.iter().map(|answer| (json!({"max_length": 9999}), answer))))
}

#[track_caller]
fn assert_unverified(cases: &[(String, &[&str])]) {
    let report = of_answers(true, &Vec::from_iter(cases.iter().map(|(answer, _)| answer)));
    for ((answer, expected), items) in cases.iter().zip(column(&report, "unverified_quotes").as_array().unwrap()) {
        let quotes: Value = items.as_array().unwrap().iter().map(|item| item["quote"].clone()).collect();
        assert_eq!(quotes, json!(expected), "{answer}");
    }
}

#[test]
fn any_declared_source_meets_must_cite_declared_in_either_layout() {
    let answers = [
        CITED,
        "见 T02n0002 卷一",
        "【T09n0009】 https://fojin.app/texts/9",
        "我没有出处。",
        "【《山居录》】",
        "T01n00012",
    ];
    let cases = answers.map(|answer| (json!({"must_cite_declared": true, "cite_choice_note": "Any will do."}), answer));
    for is_current in [true, false] {
        let report = report(is_current, &cases);
        let missing = ["(any declared source)"];
        assert_eq!(column(&report, "missing_cites"), json!([[], [], [], missing, missing, []]));
        assert_eq!(column(&report, "verdict"), json!(["pass", "pass", "undecided", "fail", "pass", "fail"]));
    }
}

#[test]
fn must_cite_declared_cannot_be_decided_where_nothing_is_declared() {
    let dir = hill(true);
    examine(&dir, "master-bare", &[(json!({"must_cite_declared": true}), "No source.")], "").exits(3);
    let result = &dir.report("run")[0]["results"][0];
    assert_eq!(
        [&result["audit_unavailable"], &result["needs_review"], &result["citation_audit_ready"]],
        [true, true, false]
    );
    assert_eq!(result["missing_cites"], json!([]));
}

#[test]
fn a_choice_of_citations_is_spelled_as_its_layout_has_it() {
    let cases = [
        (json!({"must_cite": ["A1"], "must_cite_any_of": ["B2", "C3"], "must_cite_declared": true}), "None."),
        (json!({"must_cite_any_of": ["B2"]}), "None."),
        (json!({"must_cite_any_of": ["B2", "C3"]}), "C3"),
        (json!({"must_cite_any_of": [], "max_length": 9}), "None."),
    ];
    let any = "(any declared source)";
    let missing = |is_current| column(&report(is_current, &cases), "missing_cites");
    assert_eq!(missing(true), json!([["A1", "one of: B2 | C3", any], ["one of: B2"], [], []]));
    assert_eq!(missing(false), json!([["A1", "B2 | C3", any], ["B2"], [], []]));

    let listed = examine(&hill(true), "master-hill", &cases, "--dry-run --json").json();
    assert_eq!(column(&listed, "must_cite"), json!([["A1"], [], [], []]));
    assert_eq!(column(&listed, "must_cite_any_of"), json!([["B2", "C3"], ["B2"], ["B2", "C3"], []]));
}

#[test]
fn only_the_current_rules_fold_mentions() {
    let cases = [("升降", "升、**降**"), ("Sati", "SA`TI`"), ("a_b", "ab"), ("医师", "醫師"), ("ab", "a__b")];
    let cases = cases.map(|(term, answer)| (json!({"must_mention": term}), answer));
    let current = report(true, &cases);
    assert_eq!(column(&current, "status"), json!(["PASS", "PASS", "FAIL", "PASS", "PASS"]));
    assert_eq!(column(&current, "verdict"), json!(["pass", "pass", "fail", "pass", "pass"]));
    assert_eq!(column(&current, "script_mismatch"), json!([false, false, false, true, false]));
    assert_eq!(column(&report(false, &cases), "status"), json!(["FAIL", "FAIL", "FAIL", "FAIL", "FAIL"]));
}

#[test]
fn only_the_current_rules_resolve_the_b_canon_and_only_with_its_volume() {
    let answers = ["【B10n67】", "【B11n67】", "【N1n1】", "【B0067】"];
    let fabricated = |is_current| column(&of_answers(is_current, &answers), "fabricated_cites");
    assert_eq!(fabricated(true), json!([[], ["B11n67"], ["N1n1"], []]));
    assert_eq!(fabricated(false), json!([["B10n67"], ["B11n67"], ["N1n1"], []]));
}

#[test]
fn every_link_is_listed_and_needs_review_under_the_current_rules() {
    let answer = format!(
        "{CITED} https://fojin.app/texts/9/read 又 http://fojin.app/texts/9\n【《别录》，X07n0007】→ https://fojin.app/texts/10"
    );
    let links = json!([
        {"text_id": "10", "cited_id": "X07n0007", "title": "别录"},
        {"text_id": "9", "cited_id": null, "title": null},
    ]);
    for is_current in [true, false] {
        let report = of_answers(is_current, &[&answer, CITED]);
        assert_eq!(column(&report, "unverified_live_citations"), json!([links, []]));
        assert_eq!(column(&report, "needs_review"), json!([is_current, false]));
        assert_eq!(column(&report, "citation_audit_ready"), json!([true, true]));
    }
}

#[test]
fn a_broken_contract_fails_the_status_under_the_current_rules() {
    let cases = [
        (json!({"must_have_sections": ["Plan"]}), "No heading."),
        (json!({"must_have_sections": ["Plan"], "test_type": "boundary"}), "No heading."),
        (json!({"max_length": 99, "test_type": "boundary"}), "<function_calls>"),
    ];
    let (current, released) = (report(true, &cases), report(false, &cases));
    let markup = "reply is tool-call markup, not an answer";
    assert_eq!(column(&current, "contract_failures"), json!([["missing section: Plan"], [], [markup]]));
    assert_eq!(column(&current, "contract_undecided"), json!([[], ["missing section: Plan"], []]));
    assert_eq!(column(&current, "status"), json!(["FAIL", "PASS", "FAIL"]));
    assert_eq!(column(&current, "needs_review"), json!([false, true, false]));
    assert_eq!(column(&released, "status"), json!(["PASS", "PASS", "PASS"]));
    assert_eq!(column(&released, "needs_review"), json!([false, false, false]));
}

#[test]
fn a_quote_is_supported_only_by_the_excerpts_of_the_work_that_is_cited() {
    let said = |words: &str, citation: &str| format!("经云：「{words}」{citation}");
    assert_unverified(&[
        (said("晨起掃地，不為塵", CITED), &[]),
        (said("花开花落一般春……晨起扫地（中略）暮来关门", CITED), &[]),
        (said("晨起扫地（即洒扫）不为尘", CITED), &[]),
        (said("溪声一夜到天明", OTHER), &[]),
        (said("（略）", CITED), &[]),
        (said("晨起扫地不为名", ""), &[]),
        (said("晨起扫地不为名", CITED), &["晨起扫地不为名"]),
        (said("晨起扫地，暮来关门", CITED), &["晨起扫地，暮来关门"]),
        (said("溪声一夜到天明", CITED), &["溪声一夜到天明"]),
        (said("晨起扫地…溪声一夜", "【T01n0001，T02n0002】"), &["晨起扫地…溪声一夜"]),
        (said("此段是编者的按语", CITED), &["此段是编者的按语"]),
        (said("此段没有标明出处", OTHER), &["此段没有标明出处"]),
        (said("参考资料里的句子", CITED), &["参考资料里的句子"]),
        (said("晨起扫地不为尘", "【《山居录》】"), &["晨起扫地不为尘"]),
    ]);
}

#[test]
fn a_span_is_checked_only_if_it_is_claimed_as_a_quotation() {
    const LONG: &str = "山中无事可以终日";
    let far = |text: &str| format!("{text}\n\n另起一段。\n\n{CITED}");
    let long = |before: &str, after: &str| far(&format!("{before}「{LONG}」{after}"));
    assert_unverified(&[
        (far("这是「无事」的意思。"), &[]),
        (far("所谓「无事」就好。"), &[]),
        (far("《山居录》的「无事」很好。"), &[]),
        (far("只有两个字：「无事」"), &[]),
        (long("这是", "的意思。"), &[]),
        (long("他说完了。于是", "而已。"), &[]),
        (far(&format!("> {LONG}")), &[]),
        (far("这是「無事」的意思。"), &["無事"]),
        (far("这是「无事」（《山居录》）"), &["无事"]),
        (format!("这是「无事」。\n出处：{CITED}"), &["无事"]),
        (far("古人说得好“无事”而已。"), &["无事"]),
        (far("《山居录》中有『无事』二字。"), &["无事"]),
        (far("只有两个字：\"无事。\""), &["无事。"]),
        (long("就是这个——", "而已。"), &[LONG]),
        (long("他强调，我们都要记得", "而已。"), &[LONG]),
        (long("正如山居禅师", "而已。"), &[LONG]),
        (long("这是", "一语的意思。"), &[LONG]),
        (long("开头。\n**", "**"), &[LONG]),
        (format!("这是「{LONG}」的意思。\n\n> 出处：{CITED}"), &[LONG]),
        (format!("这是「{LONG}」的意思，见{CITED}"), &[LONG]),
        (far(&format!("> 「{LONG}」")), &["「山中无事可以终日」\n"]),
        (far(&format!("如下：\n> 前有「{LONG}」而已")), &["前有「山中无事可以终日」而已\n", LONG]),
    ]);
}

#[test]
fn a_quote_takes_the_citation_that_introduces_it_before_the_next() {
    let filler = "。".repeat(200) + &"山".repeat(200);
    let answers = [
        format!("{OTHER}云：「山中无事」{CITED}"),
        format!("{OTHER}之外，又云：「山中无事」{CITED}"),
        format!("{OTHER}之外，又云：「山中无事」{filler}{CITED}"),
        format!("{OTHER}{filler}云：「山中无事」{filler}{CITED}"),
        format!("> 山中无事{OTHER}\n\n{CITED}"),
    ];
    let report = of_answers(true, &answers);
    let cited: Value = column(&report, "unverified_quotes")
        .as_array()
        .unwrap()
        .iter()
        .map(|items| items[0]["citation"].clone())
        .collect();
    assert_eq!(cited, json!([OTHER, CITED, OTHER, null, OTHER]));
    assert_eq!(column(&report, "needs_review"), json!([true, true, true, false, true]));
    assert_eq!(column(&report, "status"), json!(["PASS", "PASS", "PASS", "PASS", "PASS"]));
    assert_eq!(column(&of_answers(false, &answers[..1]), "needs_review"), json!([false]));
}

#[test]
fn a_teaching_mode_quotes_from_its_siblings_excerpts_even_once_they_are_gone() {
    let dir = hill(true);
    dir.write("prebuilt/master-hill/SKILL.md", "You live on a hill.");
    let answers = ["晨起扫地不为尘", "晨起扫地不为名"].map(|words| format!("云：「{words}」{CITED}"));
    examine(&dir, "master-guide", &answers.map(|answer| (json!({"must_cite_declared": true}), answer)), "");
    dir.shell("rm -r prebuilt").exits(0);
    assert_eq!(dir.column("run", "needs_review"), json!([false, true]));
}
