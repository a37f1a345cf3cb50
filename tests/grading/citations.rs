use super::*;

/// How many ids were checked, those that are fabricated, and how many blocks are unparsed.
fn audit(sources: &Value, text: &str) -> (usize, String, usize) {
    let literal = grade_with(sources, json!({}), text);
    (literal.citations_checked, literal.fabricated_cites.join(" "), literal.unparsed_citations.len())
}

#[track_caller]
fn check(sources: &Value, rows: &[(&str, usize, &str, usize)]) {
    for &(text, checked, fabricated, unparsed) in rows {
        assert_eq!(audit(sources, text), (checked, fabricated.to_owned(), unparsed), "{text}");
    }
}

#[test]
fn ids_are_known_by_shape_and_resolve_in_any_padding() {
    check(
        &library(),
        &[
            ("【卷上T48n2014】【T2014】【X5n77】【JB034】【T２０１４】", 5, "", 0),
            ("【T 48, no. 2014】【T048 No.2013】【J12 No.B034】", 3, "", 0),
            ("【Toh 9001】【BDRC: W9XY12】【W9XY12】【PTS Mil】", 4, "", 0),
            ("【T49n2014】【T48n2014b】【X2014】【T000002014】", 4, "T49n2014 T48n2014b X2014 T000002014", 0),
            ("【PTS Other；X3 No.9；T5555】 Toh:1", 4, "T5555 X03n0009 PTS:Other Toh:1", 0),
            ("【aT48n2014】【T48n2014xy】【T20】【PTS edition】【Toh9001】", 0, "", 5),
        ],
    );
}

#[test]
fn only_blocks_and_their_regions_are_read() {
    let far = |gap: usize, id: &str| format!("【《书》】{}{id}", "远".repeat(gap));
    check(
        &library(),
        &[
            ("T5555 in prose. 【要点】【】【T5555 never closed", 1, "T5555", 0),
            ("T5555 in prose. 【要点】", 0, "", 0),
            ("【a\n【T5555】", 1, "T5555", 0),
            ("【《书》】【T48n2014】", 1, "", 1),
            (&far(119, "T48n2014"), 1, "", 0),
            (&far(120, "T5555"), 0, "", 1),
        ],
    );
}

#[test]
fn a_link_vouches_for_one_unknown_id() {
    check(
        &library(),
        &[
            ("【T5555】见https://fojin.app/texts/12/read", 1, "", 0),
            ("【T5555，T48n2014】（T5555） http://fojin.app/texts/1", 3, "", 0),
            ("【T5555，T5556】 https://fojin.app/texts/1", 2, "T5555 T5556", 0),
            ("【T5555】 x/https://fojin.app/texts/1 https://fojin.app/texts/12345678901", 1, "T5555", 0),
            ("https://fojin.app/texts/1 【T5555】", 1, "T5555", 0),
        ],
    );
}

#[test]
fn works_without_a_number_are_known_by_title_member_or_id() {
    check(
        &library(),
        &[
            ("【《The rivér (2nd ed.) talks, abridged》】【《Notes on the Long Night》】", 2, "", 0),
            ("【《River》】【《Long Night Notes》】", 2, "《River》 《Long Night Notes》", 0),
            ("【《Milindapañha》】【山法第二】【《山居要诀》】", 3, "", 0),
            ("【Hill-songs】（Hill-songs）【Hill-songs-2】", 2, "", 1),
            ("【《永嘉证道歌》】【《dn 2》】【《Lake 集》】", 0, "", 3),
        ],
    );
}

#[test]
fn with_nothing_declared_an_id_cannot_be_checked_and_says_so() {
    let graded = grade_with(&json!({}), json!({}), "【T5555】【《Any Book》】");
    assert!(graded.passes() && graded.audit_unavailable);
    assert_eq!((graded.findings(), graded.citations_checked), (vec!["open audit sources".into()], 0));
}

fn with_scheme(works: &Value, scheme: Value) -> Value {
    json!({"sources": works, "citations": scheme})
}

#[test]
fn presets_know_an_id_in_any_spelling_and_catch_an_invented_one() {
    let works = json!([{"id": "10.1000/A(1)b"}, {"id": "2101.00001"}, {"id": "RFC 793"}, {"id": "guide", "url": "https://www.example.org/guide/"}, {"id": "https://docs.example.org/v2/*"}]);
    check(
        &with_scheme(&works, json!({"presets": ["doi", "arxiv", "rfc", "url"]})),
        &[
            ("[doi:10.1000/a(1)B.] [a paper](https://doi.org/10.1000/A(1)b)", 2, "", 0),
            (
                "[arXiv:2101.00001v3] [pdf](https://arxiv.org/pdf/2101.00001) [RFC793](https://www.rfc-editor.org/rfc/rfc0793.txt)",
                3,
                "",
                0,
            ),
            ("[here](http://example.org/guide#top) [there](https://docs.example.org/v2/a?b) [guide]", 3, "", 0),
            (
                "[10.1000/other] [arXiv 2101.00002] [RFC 793; RFC 7930]",
                4,
                "doi:10.1000/other arXiv:2101.00002 RFC 7930",
                0,
            ),
            (
                "RFC‑1, _RFC 2_, RFC **3** and RFC #4; not to_rfc5, nor RFCs 6 years old",
                4,
                "RFC 1 RFC 2 RFC 3 RFC 4",
                0,
            ),
            ("See RFCs 793, 9998 and 9999, 2022 editions.", 3, "RFC 9998 RFC 9999", 0),
            (
                "**arXiv:** 2101.00002, arXiv ID: 2101.00003, arXiv preprint 2101.00001",
                3,
                "arXiv:2101.00002 arXiv:2101.00003",
                0,
            ),
            ("|Guide|https://example.org/guide|www.invented.example/a|", 2, "www.invented.example/a", 0),
            ("Edit pool.d/www.conf for www.your.example. **An RFC**\n1. has RFCs 209 times", 0, "", 0),
            ("[RFC 793](https://datatracker.ietf.org/doc/rfc794)", 2, "RFC 794", 0),
            (
                "[a](https://invented.example/rfc793) [b](https://docs.example.org/v2/rfc1-notes)",
                2,
                "https://invented.example/rfc793",
                0,
            ),
            (
                "See [1].\n\n[1]: https://x.example/a\n[^2]: RFC 2\n- [3] Smith, doi:10.1000/c",
                3,
                "https://x.example/a RFC 2 doi:10.1000/c",
                0,
            ),
            (
                "<https://x.example/a> [b [1] c](https://x.example/b 'title')",
                2,
                "https://x.example/a https://x.example/b",
                0,
            ),
            (
                "[a](https://doi.org/10.1000%2Fa(1)b/full) [b](https://doi.org/10.48550/arXiv.2101.00001) [见 https://example.org/guide?utm_source=x”]",
                3,
                "",
                0,
            ),
            ("![logo](https://x.example/l.png)\n```json\n[\"https://x.example\"]\n```", 0, "", 0),
            (
                "[a](https://example.org/guide/more) [b](https://docs.example.org/v22)",
                2,
                "https://example.org/guide/more https://docs.example.org/v22",
                0,
            ),
            ("RFC 1 in prose, [1], [x], table[key], 【T5555】 and [Smith 2020]", 1, "RFC 1", 1),
        ],
    );
}

#[test]
fn a_scheme_sets_its_own_blocks_ids_links_and_reach() {
    let works = json!([{"id": "KB-1"}, {"id": "T48n2014"}]);
    let scheme = json!({"presets": ["default"], "blocks": [["{{", "}}"]], "ids": ["KB-[0-9]+"], "links": ["https://kb\\.example/[0-9]+"], "region": 10});
    check(
        &with_scheme(&works, scheme),
        &[("{{see KB-1}} {{KB-2}} 【T2014】 [KB-3]", 3, "KB-2", 0), ("{{KB-2}} https://kb.example/2", 1, "", 0)],
    );
    check(
        &with_scheme(&works, json!({"ids": ["KB-[0-9]+"], "anywhere": true})),
        &[("KB-1, [KB-2] and KB-3", 3, "KB-2 KB-3", 0)],
    );
}

#[test]
fn a_scheme_without_ids_adjusts_the_default_rules() {
    let scheme = json!({"blocks": [["[", "]"]], "links": ["https://texts\\.example/[0-9]+"]});
    check(
        &with_scheme(&json!([{"id": "T48n2014"}]), scheme),
        &[("[T2014] [T5555] [T5556] https://texts.example/1", 3, "T5555", 0)],
    );
}

#[test]
fn presets_follow_from_the_declared_ids_and_are_read_wherever_they_stand() {
    let works = json!([{"id": "10.1000/real"}, {"id": "2101.00001"}]);
    check(
        &sources(&works),
        &[
            ("[doi:10.9999/made.up] [doi:10.1000/real] [an aside]", 2, "doi:10.9999/made.up", 0),
            (
                "References\n1. Lee (2020). doi:10.9999/a\n\nSources\n- arXiv:2101.00002",
                2,
                "doi:10.9999/a arXiv:2101.00002",
                0,
            ),
            ("It is so (doi:10.9999/a), as RFC 1 says.", 1, "doi:10.9999/a", 0),
            ("Write `doi:10.9999/a`:\n```python\nget('10.9999/a')\n```", 0, "", 0),
            ("```text\ndoi:10.9999/a\n```", 1, "doi:10.9999/a", 0),
        ],
    );
    let by_url = sources(&json!([{"id": "lee", "url": "https://doi.org/10.1000/real"}]));
    check(&by_url, &[("[doi:10.9999/a] [doi:10.1000/real] https://example.org", 2, "doi:10.9999/a", 0)]);
    let denial = grade_with(&sources(&works), json!({"q": "And doi:10.9999/a?"}), "There is no doi:10.9999/a.");
    assert_eq!(denial.findings(), ["open fabricated doi:10.9999/a"]);
}

#[test]
fn a_doi_with_angle_brackets_is_read_to_its_end() {
    let id = "10.1002/(SICI)1097-4636(199823)43:3<281::AID-JBM8>3.0.CO;2-Q";
    let sources = with_scheme(&json!([{"id": id}]), json!({"presets": ["doi"]}));
    let link = |id: &str| format!("[Lee](https://doi.org/{})", id.replace('<', "%3C").replace('>', "%3E"));
    let other = id.replace("281", "999");
    for (text, verdict) in [
        (link(id), Verdict::Pass),
        (format!("[doi:{id}]"), Verdict::Pass),
        (link(&other), Verdict::Fail),
        (format!("[doi:{other}]"), Verdict::Fail),
    ] {
        let graded = grade_with(&sources, json!({}), &text);
        assert_eq!((graded.verdict, graded.citations_checked), (verdict, 1), "{text}");
    }
}

#[test]
fn the_second_look_resolves_other_padding_in_any_canon() {
    let sources = sources(&json!([{"id": "B09n0045"}, {"id": "G052n1222"}]));
    let graded = grade_with(&sources, json!({"must_cite": "B09n0045"}), "【B9n45】【G52n1222】");
    assert!(!graded.passes() && graded.verdict == Verdict::Pass);
    assert_eq!(grade_with(&sources, json!({}), "【B9n46】").verdict, Verdict::Fail);
}

#[test]
fn an_undeclared_id_beside_a_link_keeps_its_status_and_is_open() {
    let graded = grade(json!({}), "【T5555】https://fojin.app/texts/12");
    assert!(graded.passes());
    assert_eq!(graded.findings(), ["open audit t5555"]);
}

#[test]
fn an_id_inside_the_default_brackets_is_read_by_whichever_rules_know_it() {
    let works = json!([{"id": "10.1000/real"}, {"id": "T48n2014"}]);
    check(
        &sources(&works),
        &[
            ("【DOI:10.1000/REAL】【《书》】【T2014】 doi:10.1000/made.up", 3, "doi:10.1000/made.up", 1),
            ("【T5555，doi:10.1000/real】", 2, "T5555", 0),
            ("(see doi:10.1000/real) [doi:10.1000/real/full] [doi:10.1000/real(2)]", 3, "doi:10.1000/real(2)", 0),
            ("[doi:10.1000/real](https://doi.org/10.1000/other)", 2, "doi:10.1000/other", 0),
            ("[doi:10.1000/a](https://doi.org/10.1000/b)", 2, "doi:10.1000/a doi:10.1000/b", 0),
            ("~~~python\nget('10.9999/a')\n~~~", 0, "", 0),
        ],
    );
    let asked = json!({"q": "And doi:10.9999/a?"});
    assert_eq!(grade_with(&sources(&works), asked, "Yes [doi:10.9999/a].").verdict, Verdict::Fail);
}

#[test]
fn must_cite_is_met_by_another_spelling_of_a_presets_id_and_by_no_other_work() {
    let sources = sources(&json!([{"id": "RFC 1"}, {"id": "RFC 2"}, {"id": "RFC 793"}]));
    let verdict = |term, text| grade_with(&sources, json!({"must_cite": term}), text).verdict;
    assert_eq!(verdict("RFC-793", "[rfc0793]"), Verdict::Pass);
    for (term, text) in [("RFC-793", "[RFC 1] [RFC 2]"), ("RFC 793 section 3", "[rfc0793]")] {
        assert_eq!(verdict(term, text), Verdict::Fail, "{term} in {text}");
    }
}
