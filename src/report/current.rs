//! Whether a run is of the suites as they now are.

use std::collections::{HashMap, HashSet};

use indexmap::{IndexMap, IndexSet};

use crate::exam::{Paper, Plan};
use crate::grade::Key;
use crate::support::{digest, listed};

/// The hashes of all that one case's verdict rests on.
#[derive(Debug)]
pub struct Fingerprint {
    case_id: String,
    suite: String,
    case: String,
    prompt: String,
    sources: String,
}

/// The cases that `plan` covers.
pub fn fingerprints(paper: &Paper, key: &Key, plan: &Plan) -> Vec<Fingerprint> {
    let of_suites: Vec<[String; 2]> = key
        .suites
        .iter()
        .enumerate()
        .map(|(suite, sources)| {
            [
                digest::of_json(&(
                    paper.prompt_of(suite),
                    paper.skills_of(suite).collect::<Vec<_>>(),
                    paper.suites[suite].listed.as_ref().map(|listed| &listed.skill_sha256),
                )),
                digest::of_json(sources),
            ]
        })
        .collect();
    let covered = key.with_cases(paper).enumerate().filter(|(position, _)| plan.covers(*position, paper.cases.len()));
    covered
        .map(|(_, (case, rubric))| {
            let [prompt, sources] = of_suites[case.suite].clone();
            Fingerprint {
                case_id: case.id.clone(),
                suite: paper.suites[case.suite].name.clone(),
                case: case.with_extras(digest::of_json(&(&case.turns, &case.tools, &case.skipped, rubric))),
                prompt,
                sources,
            }
        })
        .collect()
}

/// A line for each way in which what was examined is not what there is now. Each group has both, in that order.
pub fn differences(groups: &[[Vec<Fingerprint>; 2]]) -> Vec<String> {
    let mut ways: IndexMap<&str, IndexSet<&str>> = IndexMap::new();
    let mut note = |way, name| ways.entry(way).or_default().extend([name]);
    for [examined, now] in groups {
        let current: HashMap<&str, &Fingerprint> = now.iter().map(|case| (case.case_id.as_str(), case)).collect();
        for then in examined {
            let Some(now) = current.get(then.case_id.as_str()) else {
                note("cases that are gone", &*then.case_id);
                continue;
            };
            let parts = [
                (then.case != now.case, "cases that have changed", &then.case_id),
                (then.prompt != now.prompt, "suites whose system prompt has changed", &then.suite),
                (then.sources != now.sources, "suites whose declared sources have changed", &then.suite),
            ];
            parts.into_iter().filter(|(differs, ..)| *differs).for_each(|(_, way, name)| note(way, name));
        }
    }
    let asked: HashSet<&str> = groups.iter().flat_map(|[examined, _]| examined).map(|case| &*case.case_id).collect();
    let unasked = groups.iter().flat_map(|[_, now]| now).filter(|case| !asked.contains(&*case.case_id));
    unasked.for_each(|case| note("cases that were not examined", &case.case_id));
    let line =
        |(way, names): (&str, IndexSet<&str>)| format!("{way}: {}", listed(names.into_iter().map(str::to_owned)));
    ways.into_iter().map(line).collect()
}
