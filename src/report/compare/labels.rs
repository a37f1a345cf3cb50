//! Naming runs by what differs between them.

use std::collections::BTreeSet;

use crate::exam::SkillMode;
use crate::grade::GradedRun;
use crate::support::{excerpt, listed};

/// All that can tell a run from another, in the same order for each. `options` are the names of any run's.
fn traits(graded: &GradedRun, options: &BTreeSet<&String>) -> Vec<String> {
    let (info, model) = (&graded.info, graded.model.as_ref());
    let skill = match info.skill_mode {
        _ if info.without_skill => "without the skill",
        SkillMode::Inline => "with the skill",
        SkillMode::Files => "with the skill as files",
        SkillMode::Catalog => "with the skill in a catalog",
    };
    let prompt = info.system.clone().unwrap_or_else(|| skill.to_owned());
    if let Some(name) = &info.candidate {
        return [vec![name.clone()], vec![String::new(); 2 + options.len()], vec![prompt]].concat();
    }
    let option = |name: &&String| {
        info.request_options.get(*name).map(|value| format!("{name} {}", excerpt(&value.to_string(), 40)))
    };
    let own = [
        model.map_or_else(|| info.instrument.clone(), |model| model.name.clone()),
        model.map(|model| format!("at {}", model.provider)).unwrap_or_default(),
        model.map(|model| format!("{} tokens", model.max_output_tokens)).unwrap_or_default(),
    ];
    own.into_iter().chain(options.iter().map(|name| option(name).unwrap_or_default())).chain([prompt]).collect()
}

/// A run that nothing tells from another goes by its name.
pub fn labels(runs: &[(&str, &GradedRun)]) -> Vec<String> {
    let options = runs.iter().flat_map(|(_, graded)| graded.info.request_options.keys()).collect();
    let all: Vec<_> = runs.iter().map(|(_, graded)| traits(graded, &options)).collect();
    let differs = |which: usize| all.iter().any(|own| own[which] != all[0][which]);
    // A model's name says whose it is, unless two providers serve it.
    let shows_provider = all.iter().any(|one| all.iter().any(|other| one[0] == other[0] && one[1] != other[1]));
    let is_shown = |which: usize| if which == 1 { shows_provider } else { differs(which) };
    let label = |own: &Vec<String>| {
        let shown = own.iter().enumerate().filter(|(which, text)| is_shown(*which) && !text.is_empty());
        shown.map(|(_, text)| text.as_str()).collect::<Vec<_>>().join(", ")
    };
    let labels: Vec<String> = all.iter().map(label).collect();
    let named = |(label, (name, _)): (&String, &(&str, _))| match labels.iter().filter(|other| *other == label).count()
    {
        _ if label.is_empty() => (*name).to_owned(),
        1 => label.clone(),
        _ => format!("{label}, {name}"),
    };
    labels.iter().zip(runs).map(named).collect()
}

/// A warning, unless all the runs that were judged had the same judges.
pub fn different_judges<'a>(runs: impl Iterator<Item = &'a GradedRun>) -> Option<String> {
    let all = BTreeSet::from_iter(runs.map(|graded| &graded.sums.judges).filter(|names| !names.is_empty()));
    let names = BTreeSet::from_iter(all.iter().copied().flatten().map(|name| excerpt(name, 60)));
    (all.len() > 1).then(|| {
        format!("the runs had different judges ({}), which can account for a difference", listed(names.into_iter()))
    })
}
