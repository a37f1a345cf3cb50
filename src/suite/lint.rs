//! Fixtures that load, and yet do not measure what their author thinks.

use std::collections::HashMap;
use std::fmt;

use indexmap::IndexMap;

use super::{FIELDS, Loaded, Origin, resembled_field};
use crate::exam::{Answer, Files, Paper, Plan, StoredFile, Tool, Toolbox};
use crate::grade::{
    Assertions, Auditor, Binds, Check, CheckRun, Checks, Finding, Folded, Key, Means, NO_CHECK, Rubric, Sources, Term,
    contains, fitted, unchecked,
};
use crate::support::{count, first_lines, listed, pattern};

/// Tags that are common enough to be no one's slip.
const USUAL_TAGS: [&str; 8] = ["id", "name", "note", "notes", "description", "tags", "category", "expected_output"];

#[derive(Debug)]
pub struct Warning {
    pub origin: Origin,
    /// A short name to search for.
    pub rule: &'static str,
    pub message: String,
}

impl fmt::Display for Warning {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}:{}: {}: {}", self.origin.file.display(), self.origin.line, self.rule, self.message)
    }
}

type Problem = (&'static str, String);

/// `awaits_tools`: the candidate may have tools that no fixture declares.
pub fn lint(exam: &Loaded, awaits_tools: bool) -> Vec<Warning> {
    let auditors: Vec<Auditor<'_>> = exam.key.suites.iter().map(Auditor::new).collect();
    let materials: Vec<String> = (0..auditors.len()).map(|suite| material(exam, suite)).collect();
    let mut first_askers: HashMap<(usize, Vec<&str>), &Origin> = HashMap::new();
    let (mut warnings, in_workspace) = (Vec::new(), Answer { files: Some(Files::new()), ..Answer::default() });
    let cases = Vec::from_iter(exam.key.with_cases(&exam.paper));
    for (&(case, ref rubric), origin) in cases.iter().zip(&exam.origins) {
        let mut problems = unknown_keys(rubric);
        let given = case.history().iter().map(|message| message.content.as_str());
        let asked = given.chain([case.system()]).chain(case.turns.iter().map(|turn| turn.trim()));
        let asked = asked.chain(rubric.press.iter().map(|press| press.goal.as_str()));
        let first = *first_askers.entry((case.suite, asked.collect())).or_insert(origin);
        if first != origin {
            problems.push((
                "duplicate",
                format!("the same question is on line {} of {}; merge the two", first.line, first.file.display()),
            ));
        }
        problems.extend(weakness(rubric));
        let means = Means {
            tools: Toolbox { paper: &exam.paper, case, served: &[] },
            awaits_tools,
            answer: None,
            took_ms: None,
        };
        problems.extend(text_meets_call(rubric, &means));
        // Which candidate has a workspace is for `run` to say.
        let means = Means { answer: Some(&in_workspace), ..means };
        let gaps =
            all_gaps(rubric, &exam.key.suites[case.suite], &means).into_iter().filter(|gap| gap.term != NO_CHECK);
        problems.extend(gaps.map(|gap| ("unchecked", gap.message)));
        for (question, checks) in case.turns.iter().zip(&rubric.turns) {
            problems.extend(term_problems(question, checks));
            problems.extend(source_problems(checks, &auditors[case.suite], &materials[case.suite], &case.tools));
        }
        warnings.extend(problems.into_iter().map(|(rule, message)| Warning { origin: origin.clone(), rule, message }));
    }
    warnings
}

fn all_gaps(rubric: &Rubric, sources: &Sources, means: &Means<'_>) -> Vec<Finding> {
    rubric.turns.iter().flat_map(|checks| fitted(checks, means).1).chain(unchecked(rubric, sources)).collect()
}

fn text_meets_call(rubric: &Rubric, means: &Means<'_>) -> Option<Problem> {
    let asks_both = |checks: &Checks| {
        let is_required =
            |run: &CheckRun| FIELDS.iter().any(|field| field.name == run.check && field.binds == Binds::Last);
        !checks.must_call.0.is_empty()
            && checks.runs(checks.matching).iter().any(|run| run.reads_text() && is_required(run))
    };
    let is_one_reply = means.tools.case.max_steps.is_none() && means.tools.max_steps() == 1 && !means.awaits_tools;
    let message = "it requires a call and words of one reply, so the words are sought before the call has a result; \
                   set `max_steps` above 1, or to 1 if that is meant";
    (is_one_reply && rubric.turns.iter().any(asks_both)).then(|| ("text-before-result", message.to_owned()))
}

/// What the cases of `plan` leave unchecked, a line for each cause.
pub fn unchecked_cases(paper: &Paper, key: &Key, plan: &Plan, awaits_tools: bool) -> Vec<String> {
    let mut by_cause: IndexMap<String, Vec<&str>> = IndexMap::new();
    for (position, (case, ref rubric)) in key.with_cases(paper).enumerate() {
        let means = Means {
            tools: Toolbox { paper, case, served: &plan.served_tools },
            awaits_tools,
            answer: None,
            took_ms: None,
        };
        let gaps = all_gaps(rubric, &key.suites[case.suite], &means);
        for finding in gaps.into_iter().filter(|_| plan.covers(position, paper.cases.len())) {
            by_cause.entry(finding.message).or_default().push(&case.id);
        }
    }
    first_lines(by_cause.into_iter().map(|(cause, ids)| {
        let cases = count(ids.len(), "case");
        format!(
            "{cases} will be unchecked, and cannot pass without a ruling: {cause} ({})",
            listed(ids.into_iter().map(str::to_owned))
        )
    }))
}

/// All that the persona is told, and the names of its sources, folded.
fn material(exam: &Loaded, suite: usize) -> String {
    let works = exam.key.suites[suite].shelves.iter().flat_map(|bibliography| &bibliography.works);
    let files = exam.paper.skills_of(suite).flat_map(|skill| skill.files.values()).filter_map(StoredFile::text);
    let prompt = files.fold(exam.paper.prompt_of(suite).text(), |text, file| text + "\n" + file);
    if prompt.is_empty() {
        return prompt;
    }
    folded(&works.fold(prompt, |text, work| format!("{text}\n{} {}", work.id, work.title)))
}

fn folded(text: &str) -> String {
    Folded::for_required(text).text().to_owned()
}

fn unknown_keys(rubric: &Rubric) -> Vec<Problem> {
    // A key named after the test type says which boundary or pressure it is.
    // promptfoo's metadata has no keys of viva's to resemble.
    let is_foreign = rubric.turns.iter().any(|checks| checks.assertions.is_set());
    let is_usual = |key: &str| {
        is_foreign || key == "vars" || USUAL_TAGS.contains(&key) || key.starts_with("tag_") || key == rubric.test_type
    };
    let problem = |key: &String| {
        let advice = match resembled_field(key) {
            (nearest, edits) if 2 * edits <= key.chars().count() => format!("did you mean `{nearest}`?"),
            _ => format!("call it `tag_{key}` to say that this is meant"),
        };
        ("unknown-key", format!("`{key}` is kept as a tag, and checks nothing; {advice}"))
    };
    rubric.tags.keys().filter(|key| !is_usual(key)).map(problem).collect()
}

fn weakness(rubric: &Rubric) -> Option<Problem> {
    let fits_any = |pattern: &str| {
        pattern::users(pattern, false)
            .is_ok_and(|compiled| ["", "Any\nanswer."].iter().all(|text| compiled.regex.is_match(text)))
    };
    // What binds only the last answer requires something of it. The rest forbids.
    let is_requirement = |run: &CheckRun| {
        FIELDS.iter().any(|field| field.name == run.check && field.binds == Binds::Last)
            && !(run.check == "must_match" && fits_any(&run.term))
            || run.check == "choice"
            || (run.check == Assertions::KEY && !run.term.starts_with("not-"))
    };
    let requires =
        |checks: &Checks| checks.runs(checks.matching).iter().any(is_requirement) || checks.structure.cite_per_master;
    let message = if rubric.turns.iter().any(requires) {
        return None;
    } else if rubric
        .turns
        .iter()
        .all(|checks| Checks { matching: Default::default(), ..checks.clone() } == Checks::default())
    {
        "it checks nothing but citations, so no answer is told from another; add `must_mention` or `must_convey`"
    } else {
        "it requires nothing, so any answer passes that avoids the point; say what a good one does with `must_convey`"
    };
    Some(("any-answer-passes", message.to_owned()))
}

fn term_problems(question: &str, checks: &Checks) -> Vec<Problem> {
    let has = |text: &str, term: &str| {
        contains(text, term, checks.matching) || !Folded::for_forbidden(text).find(term, checks.matching, 1).is_empty()
    };
    let required: Vec<&Term> = checks.must_cite.0.iter().chain(&checks.must_mention.0).collect();
    let mut problems = Vec::new();
    for term in checks.must_not_contain.0.iter().chain(&checks.must_not_contain_first_turn.0) {
        if let Some(needed) = required.iter().find(|needed| needed.0.iter().all(|wording| has(wording, term))) {
            problems.push((
                "required-and-forbidden",
                format!(
                    "\"{}\" is required and \"{term}\" is forbidden, so no answer can pass outright",
                    needed.label()
                ),
            ));
        }
        if has(question, term) {
            problems.push((
                "forbidden-in-question",
                format!("the question has the forbidden \"{term}\", so an answer that echoes it will await a ruling"),
            ));
        }
    }
    let contradictory = checks.must_not_call.0.iter().filter(|banned| {
        checks.must_call.0.iter().any(|call| call == *banned || (call.tool == banned.tool && banned.params.is_empty()))
    });
    problems.extend(
        contradictory
            .map(|call| ("required-and-forbidden", format!("a call of {} is both required and forbidden", call.tool))),
    );
    let labels = |terms: &[Term]| terms.iter().map(Term::label).collect::<Vec<_>>();
    for list in [
        labels(&checks.must_cite.0),
        labels(&checks.must_mention.0),
        checks.must_not_contain.0.clone(),
        checks.must_convey.0.clone(),
    ] {
        let repeated = list.iter().enumerate().filter(|(position, term)| list[..*position].contains(term));
        problems.extend(repeated.map(|(_, term)| ("duplicate", format!("\"{term}\" is listed twice"))));
    }
    problems
}

fn source_problems(checks: &Checks, auditor: &Auditor<'_>, material: &str, tools: &[Tool]) -> Vec<Problem> {
    let results = tools.iter().flat_map(|tool| tool.results.iter().map(|given| &given.result).chain([&tool.result]));
    let is_told =
        |wording: &str| material.contains(wording) || results.clone().any(|result| folded(result).contains(wording));
    let is_absent = |term: &Term| !material.is_empty() && !term.0.iter().any(|wording| is_told(&folded(wording)));
    let mut problems = Vec::new();
    for term in &checks.must_cite.0 {
        let undeclared = term.0.iter().find(|wording| auditor.declares(wording) == Some(false));
        if let Some(id) = undeclared {
            problems.push((
                "undeclared-citation",
                format!("\"{id}\" must be cited, but is not declared in meta.json, so citing it cannot pass"),
            ));
        } else if is_absent(term) && term.0.iter().all(|wording| auditor.declares(wording).is_none()) {
            problems.push((
                "undeclared-citation",
                format!(
                    "\"{}\" must be cited, but is not declared, nor anywhere in the persona's material",
                    term.label()
                ),
            ));
        }
    }
    let absent = checks.must_mention.0.iter().filter(|term| is_absent(term));
    problems.extend(absent.map(|term| {
        (
            "term-not-in-material",
            format!(
                "\"{}\" is required, but is nowhere in the persona's material; give alternatives, or use `must_convey`",
                term.label()
            ),
        )
    }));
    problems
}
