//! `vars` in viva's own fixtures.

use serde_json::json;

use crate::support::Workdir;

#[test]
fn lists_make_a_case_of_each_combination_and_fill_the_checks() {
    let dir = Workdir::new();
    let rows = json!([{"city": "Oslo", "never": ["x", "Oslo"]}, {"city": "C++", "never": "x"}]);
    dir.suite(
        "s",
        &[
            json!({"vars": {"n": [1, 2], "tone": ["kindly", "fast"]}, "q": "{{n}} {{ tone | upper }}", "must_start_with": "{{n}}"}),
            json!({"vars": {"row": rows}, "turns": ["{{row.city}}"], "must_match": "^{{row.city | escape_regex}}$", "must_not_contain": "{{row.never}}"}),
            json!({"q": "Explain {{name}} and {% if %}", "must_mention": "{{name}}"}),
            json!({"vars": {"x": "{{7 * 7}}", "expected": "49"}, "q": "{{x}}", "must_mention": "7"}),
        ],
    );
    dir.viva("run s --command cat --run-dir run").exits(3);
    let asked = json!([
        "1 KINDLY",
        "1 FAST",
        "2 KINDLY",
        "2 FAST",
        "Oslo",
        "C++",
        "Explain {{name}} and {% if %}",
        "{{7 * 7}}"
    ]);
    assert_eq!(dir.column("run", "question"), asked);
    assert_eq!(
        dir.column("run", "verdict"),
        json!(["pass", "pass", "pass", "pass", "undecided", "pass", "pass", "undecided"])
    );
    assert_eq!(dir.column("run", "tags")[1], json!({"vars": {"n": 1, "tone": "fast"}}));
}

#[test]
fn a_template_that_is_wrong_reads_a_file_or_runs_away_is_refused() {
    let many: Vec<usize> = (0..2000).collect();
    for (vars, q, complaint) in [
        (json!({"name": "a"}), "{{nmae}}", "`nmae` is not among the case's `vars`"),
        (json!({"x": []}), "{{x}}", "empty list"),
        (json!({"x": null}), "a {{x}}", "`x` has no value"),
        (json!({"x": {"y": 1}}), "a {{x}}", "only a text or a number"),
        (json!({}), "{{ env.HOME }}", "`env.HOME` is not among"),
        (json!({}), "{% include 'SKILL.md' %}", "cannot be filled in"),
        (json!({}), "{{ 'ab' * 40000000 * 9 }}", "template"),
        (json!({}), "{% for a in range(9999) %}{% for b in range(9999) %}{% endfor %}{% endfor %}", "more work than"),
        (json!({}), &format!("{{{{ '}}}}'{} }}}}", " ~ 1".repeat(100_000)), "more in its tags"),
        (json!({"a": many, "b": many, "c": many}), "{{a}}", "past the limit"),
    ] {
        let dir = Workdir::new();
        dir.suite("s", &[json!({"q": "first"}), json!({"vars": vars, "q": q})]);
        dir.viva("run s --dry-run").exits(2).says("line 2").says(complaint);
    }
}

#[test]
fn the_new_names_are_still_tags_where_they_cannot_be_meant() {
    let dir = Workdir::new();
    let tags = json!({"history": "added in May", "system": 3, "vars": "none", "systems": "billing"});
    let mut case = json!({"q": "{{a}}", "must_mention": "b"});
    case.as_object_mut().unwrap().extend(tags.as_object().unwrap().clone());
    dir.graded(&[(case, "b")]).exits(0);
    assert_eq!(dir.column("run", "tags"), json!([tags]));
}
