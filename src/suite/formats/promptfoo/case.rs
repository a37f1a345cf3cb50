//! One test under one prompt, as viva's cases.

use std::collections::HashMap;

use serde_json::{Map, Value};

use super::assertion;
use super::files::{FILE, Files, is_pattern};
use super::prompts::Prompt;
use super::question::Question;
use super::test_list::{READ, Test};
use super::variables::Variables;
use crate::grade::{Assertion, Assertions, Checks, Demand, Group, Rubric, as_list, names_an_expectation};
use crate::suite::fixture::template::{names_in, root};
use crate::suite::fixture::vars::{as_tag, combinations, count_of};
use crate::suite::{Fixture, Size};
use crate::support::{InputError, Packed, excerpt};

const CONVERSATION: &str = "_conversation";

/// What a whole config says of each of its cases.
#[derive(Debug, Default)]
pub struct Setting {
    /// The config's own `env`.
    pub env: Map<String, Value>,
    /// Every provider has a `transform`.
    pub is_transformed: bool,
    /// The keys that bear on every verdict and are not run, each with why.
    pub unrun: Vec<(&'static str, &'static str)>,
    /// The variables that hold other tests' answers.
    pub stored: Vec<String>,
}

/// Makes the cases of one prompt.
pub struct Maker<'a> {
    pub setting: &'a Setting,
    /// `None` in a config without prompts.
    pub prompt: Option<&'a Prompt>,
    /// What reports call the prompt, where there are several: its number, and its group.
    pub name: Option<(usize, String)>,
    pub conversations: HashMap<String, Vec<Value>>,
}

impl Maker<'_> {
    pub fn add(&mut self, test: &Test, cases: &mut Vec<Fixture>, files: &mut Files<'_, '_>) -> Result<(), InputError> {
        files.line = test.line;
        let choices = choices(test, files);
        files.reading.allowance.cases(count_of(&choices)).map_err(|flaw| files.blame(flaw))?;
        for vars in combinations(&choices) {
            let mut case = Fixture { line: test.line, needs_no_persona: true, ..Fixture::default() };
            let mut rubric = self.rubric(test, &vars);
            files.pay(Size::of(&vars.clone().into()))?;
            match self.ask(test, vars, files) {
                Ok((Question { lead_in, turns, .. }, group)) => {
                    files.reading.allowance.turns(turns.len() - 1).map_err(|flaw| files.blame(flaw))?;
                    rubric.turns.resize(turns.len() - 1, Checks::default());
                    rubric.turns.push(Checks { assertions: Assertions::of(group), ..Checks::default() });
                    (case.lead_in, case.turns) = (lead_in.kept(), turns);
                }
                Err(error) => {
                    let cause = files.cause(error)?;
                    case.turns.push(test.get("description").as_str().unwrap_or(&cause).to_owned());
                    rubric.turns.push(Checks { assertions: Assertions::of(Group::default()), ..Checks::default() });
                    case.skipped = Some(cause);
                }
            }
            cases.push(Fixture { rubric: Packed::new(&rubric), ..case });
        }
        Ok(())
    }

    fn ask(
        &mut self,
        test: &Test,
        mut vars: Map<String, Value>,
        files: &mut Files<'_, '_>,
    ) -> Result<(Question, Group), InputError> {
        let template = self.template(test, &vars, files).map_err(|cause| files.obstacle(cause))?;
        let misplaced: Vec<String> = vars
            .keys()
            .filter(|name| *name == "assert" || name.starts_with("_expected") || name.starts_with("__expected"))
            .cloned()
            .collect();
        let is_chained = template.contains(CONVERSATION) && test.get("options")["disableConversationVar"] != true;
        let conversation = is_chained
            .then(|| self.conversations.entry(test.get("metadata")["conversationId"].to_string()).or_default());
        if let Some(earlier) = &conversation {
            let earlier = Value::from(earlier.as_slice());
            files.pay(Size::of(&earlier))?;
            vars.insert(CONVERSATION.to_owned(), earlier);
        }
        let variables = Variables::new(vars, &self.setting.env, files)?;
        let mut question = Question::of(variables.prompt(&template, files)?).map_err(|cause| files.obstacle(cause))?;
        conversation.into_iter().for_each(|earlier| earlier.push(question.exchange.take()));

        let mut group = assertion::read(test, &variables, self.setting.is_transformed, files)?;
        let misplaced =
            misplaced.iter().map(|name| (name.as_str(), "is a variable, so it checks nothing; it may be misplaced"));
        let unrun: Vec<_> = misplaced
            .chain(self.setting.unrun.iter().copied())
            .map(|(term, why)| assertion::unchecked(term, why))
            .collect();
        if !unrun.is_empty() {
            // They stand outside the threshold, since they have no score.
            let own = Assertion { term: "assert".to_owned(), weight: 1.0, demand: Demand::Set(group) };
            group = Group { threshold: None, members: [own].into_iter().chain(unrun).collect() };
        }
        Ok((question, group))
    }

    /// The whole template of a test, or why it cannot be asked.
    fn template(&self, test: &Test, vars: &Map<String, Value>, files: &mut Files<'_, '_>) -> Result<String, String> {
        let (options, provider) = (test.get("options"), test.get("provider"));
        let obstacles = [
            (
                !options["transformVars"].is_null(),
                "its variables go through `transformVars`, which is code that viva does not run",
            ),
            (
                test.keys.contains_key("providerOutput"),
                "it gives its own answer as `providerOutput`, so it examines no candidate",
            ),
            (provider.to_string().contains("simulated-user"), "it needs promptfoo's simulated user"),
        ];
        if let Some(cause) =
            test.missing.as_deref().or(obstacles.iter().find(|(holds, _)| *holds).map(|(_, cause)| *cause))
        {
            return Err(cause.to_owned());
        }
        if !provider.is_null() || test.keys.contains_key("providers") {
            files.warn("a test names its own providers, and is put to this run's candidate all the same".to_owned());
        }
        let template = match self.prompt {
            Some(prompt) => prompt.template.clone()?,
            None => {
                let name = question_among(vars)
                    .ok_or("the config has no `prompts`, and no variable is plainly the question")?;
                if name != "prompt" {
                    files
                        .warn(format!("the config has no `prompts`, so the variable `{name}` is sent as the question"));
                }
                format!("{{{{{name}}}}}")
            }
        };
        let [prefix, suffix] = ["prefix", "suffix"].map(|key| options[key].as_str().unwrap_or_default());
        let whole = format!("{prefix}{template}{suffix}");
        let texts = vars.values().filter_map(Value::as_str).chain(Some(whole.as_str()));
        let mut names = texts.filter(|_| !self.setting.stored.is_empty()).flat_map(names_in);
        if let Some(name) = names.find(|name| self.setting.stored.iter().any(|stored| stored == root(name))) {
            return Err(format!("its `{name}` is another test's answer, from `storeOutputAs`"));
        }
        Ok(whole)
    }

    fn rubric(&self, test: &Test, vars: &Map<String, Value>) -> Rubric {
        let mut tags = Map::new();
        for (key, value) in test.get("metadata").as_object().into_iter().flatten() {
            let is_taken = names_an_expectation(key)
                || value.is_object()
                || ["vars", "prompt", "description"].contains(&key.as_str());
            tags.insert(if is_taken { format!("tag_{key}") } else { key.clone() }, value.clone());
        }
        tags.extend(
            test.keys
                .iter()
                .filter(|(key, _)| !READ.contains(&key.as_str()))
                .map(|(key, value)| (key.clone(), value.clone())),
        );
        tags.extend(self.name.as_ref().map(|(number, _)| ("prompt".to_owned(), number.to_string().into())));
        tags.extend((!vars.is_empty()).then(|| ("vars".to_owned(), as_tag(vars))));
        let test_type = self.name.as_ref().map_or_else(|| "fidelity".to_owned(), |(_, group)| excerpt(group, 60));
        Rubric { difficulty: "unknown".to_owned(), test_type, tags, ..Rubric::default() }
    }
}

/// Without prompts, a provider takes its question straight from the variables.
fn question_among(vars: &Map<String, Value>) -> Option<&str> {
    let usual = ["prompt", "question", "query", "message", "input"].into_iter().find(|name| vars.contains_key(*name));
    usual.or(vars.keys().next().filter(|_| vars.len() == 1).map(String::as_str))
}

/// Each variable's values. A list of texts gives several, and so does a glob.
fn choices(test: &Test, files: &Files<'_, '_>) -> Vec<(String, Vec<Value>)> {
    let values = |value: &Value| match value {
        _ if test.get("options")["disableVarExpansion"] == true => vec![value.clone()],
        Value::Array(_) if value[0].is_string() => as_list(value.clone()),
        Value::String(name)
            if name.starts_with(FILE)
                && is_pattern(name)
                && let Ok(paths) = files.matching(name) =>
        {
            let own = |path: &std::path::PathBuf| {
                format!("{FILE}{}", path.strip_prefix(files.path("")).unwrap_or(path).display()).into()
            };
            paths.iter().map(own).collect()
        }
        _ => vec![value.clone()],
    };
    test.get("vars").as_object().into_iter().flatten().map(|(name, value)| (name.clone(), values(value))).collect()
}
