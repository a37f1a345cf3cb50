//! `viva draft`: cases for the rules of a skill that have none.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::{Budget, Ended, Job, JudgeRun, Listeners, NextCommand, Suites, prepare};
use crate::candidate::Spec;
use crate::exam::{Answer, Ask, Case, Instrument, Ledger, Outcome, Paper, Plan, SystemPrompt};
use crate::report::GateOutcome;
use crate::review::press::draft::{self, Rule};
use crate::store::write_cases;
use crate::suite::{Loaded, has_fixtures, load, read_skill};
use crate::support::{Error, count, excerpt};

/// A list of rules, each with its cases, is long.
const TOKENS: usize = 8192;

/// Who drafts cases, and where they go.
#[derive(Debug, Clone, Default, clap::Args)]
#[non_exhaustive]
pub struct Drafting {
    /// The new file [default: tests/_drafted.jsonl in the skill, which is left out until you rename it]
    #[arg(short, long, value_name = "FILE")]
    pub output: Option<PathBuf>,
    /// The model that drafts them.
    #[command(flatten)]
    pub candidate: Spec,
    /// What it may cost.
    #[command(flatten)]
    pub budget: Budget,
    /// Who hears how it is going.
    #[command(flatten)]
    pub listeners: Listeners,
}

impl Drafting {
    /// Has a model list the rules of the skill in this folder, and writes its cases for those that have none into a new file.
    pub fn draft(&self, skill: impl AsRef<Path>) -> Result<Ended, Error> {
        let (folder, spec) = (skill.as_ref(), &self.candidate);
        let text = read_skill(folder)?;
        let Loaded { paper, key, .. } =
            if has_fixtures(folder)? { load(&Suites::at(folder).selection())? } else { Loaded::default() };
        let numbered = (2..).map(|number| format!("_drafted-{number}.jsonl"));
        let mut usual =
            ["_drafted.jsonl".to_owned()].into_iter().chain(numbered).map(|name| folder.join("tests").join(name));
        let file =
            self.output.clone().or_else(|| usual.find(|path| path.symlink_metadata().is_err())).unwrap_or_default();
        write_cases(&file, None)?;
        if spec.kinds() == 0 {
            return Err(Error::usage(
                "nobody is named to draft the cases",
                "give --provider, --agent or another candidate",
            ));
        }

        let mut plan = Plan { instrument: spec.instrument()?, ..Plan::default() };
        if let Instrument::Model(model) = &mut plan.instrument {
            spec.api.make_room(model, TOKENS);
        }
        let lead = if spec.takes_system_prompt() { String::new() } else { format!("{}\n\n", draft::INSTRUCTIONS) };
        let (mut own, prompt) = (Paper::default(), lead + &draft::prompt(&text, key.with_cases(&paper)));
        let suite = own.add_suite("draft".to_owned(), SystemPrompt::new(draft::INSTRUCTIONS));
        own.cases.push(Case { id: "draft/0".to_owned(), suite, turns: vec![prompt], ..Case::default() });
        let (store, ledger): (_, Ledger) = JudgeRun::in_memory(&Arc::new(own), &plan);
        let budget = self.budget.opened()?;
        budget.blind_spot([&plan.instrument].into_iter())?;
        let (runner, candidate) = prepare(spec, (&self.listeners, &budget), &mut plan.instrument, &ledger, false)?;
        let prompts = Box::new(|ask: &mut Ask| ask.reply_form = Some(draft::reply_form().into()));
        let next_command = NextCommand::on("draft", folder).with(spec);
        let job = Job {
            user: None,
            store,
            ledger,
            prompts: Some(prompts),
            run_dir: folder.to_owned(),
            next_command,
            sequential_command: None,
            is_judge: false,
        };
        let (sender, replies) = crossbeam_channel::bounded(1);
        let ended = runner.run(candidate, job, move |mut store, _| {
            store.history().map(|history| drop(sender.send(history))).map(|()| None)
        });
        let reply = replies.try_recv().ok().and_then(|mut history| history.seats.pop()?.turns.pop());
        let Some(reply) = reply.filter(|_| ended.halt.is_none()) else { return Ok(ended) };

        let author = plan.instrument.model().map_or("a model", |model| &model.name);
        let (outcome, lines) = match rules_in(&reply.outcome) {
            Ok(rules) => (GateOutcome::Passed, write(rules, &text, &paper.cases, author, &file)?),
            Err(why) => (GateOutcome::Failed, vec![format!("Nothing was written: {why}.")]),
        };
        Ok(Ended { was_pipe: ended.was_pipe, ..Ended::with(folder, outcome, lines) })
    }
}

fn rules_in(reply: &Outcome) -> Result<Vec<Rule>, String> {
    match reply {
        Outcome::Answered(Answer { cut_off: true, .. }) => {
            Err("the reply was cut off; raise --max-output-tokens".to_owned())
        }
        Outcome::Answered(Answer { text, .. }) => {
            draft::read_reply(text).ok_or_else(|| format!("the reply has no list of `rules`: {}", excerpt(text, 300)))
        }
        Outcome::ApiError { message } | Outcome::BotError { message } | Outcome::BotDied { message } => {
            Err(message.clone())
        }
        _ => Err("no reply came that could be read".to_owned()),
    }
}

fn write(rules: Vec<Rule>, skill: &str, cases: &[Case], author: &str, file: &Path) -> Result<Vec<String>, Error> {
    let (verified, others) = draft::verify(rules, skill, cases);
    let mut lines = Vec::new();
    for (line, Rule { rule, quote, covered_by, .. }) in &verified {
        let standing =
            if covered_by.is_empty() { "no case".to_owned() } else { format!("covered by {}", covered_by.join(", ")) };
        lines.extend([
            format!("{}: {standing}", excerpt(rule, 200)),
            format!("    line {line}: \"{}\"", excerpt(quote, 200)),
        ]);
    }
    lines.extend(others.iter().map(|Rule { rule, quote, .. }| {
        format!(
            "Left out, since SKILL.md does not have its quote: {} (\"{}\")",
            excerpt(rule, 200),
            excerpt(quote, 200)
        )
    }));
    let uncovered = Vec::from_iter(verified.iter().map(|(_, rule)| rule).filter(|rule| rule.covered_by.is_empty()));
    lines.push(format!(
        "{} with a verified quote, {} of them without a case. Which rules there are, and which cases cover them, is model-labelled.",
        count(verified.len(), "rule"),
        uncovered.len()
    ));
    let fixtures = indexmap::IndexSet::<_>::from_iter(uncovered.iter().flat_map(|rule| rule.fixtures(author)));
    let fixtures = Vec::from_iter(fixtures);
    if !fixtures.is_empty() {
        write_cases(file, Some(&fixtures))?;
        lines.push(format!(
            "Wrote {} to {}. Read them before you rely on them.",
            count(fixtures.len(), "model-written case"),
            file.display()
        ));
    }
    Ok(lines)
}
