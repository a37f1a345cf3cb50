//! A judge's exam: which findings go together, and all that is sent with them.

use std::collections::HashMap;
use std::sync::Arc;

use indexmap::IndexMap;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value, json};

use super::evidence::shown_part;
use super::passages::Context;
use super::{Passages, Place, each_answer, each_finding, form};
use crate::exam::{Ask, Case, Files, FindingKind, Paper, StoredFile, SystemPrompt};
use crate::grade::{GradedRun, Library, forward};
use crate::review::CaseFinding;
use crate::support::{count, digest, json, limits};

/// What one request to a judge is about.
#[derive(Debug, Clone, Copy, PartialEq, Eq, Serialize, Deserialize, clap::ValueEnum)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Briefing {
    /// An answer with all its findings, the fixture's notes and the persona's passages
    Answer,
    /// One finding, with the conversation alone
    Finding,
}

#[derive(Debug, Clone, Copy)]
pub struct Style<'a> {
    pub briefing: Briefing,
    /// The team's own.
    pub guidance: &'a str,
    /// Otherwise the instructions lead each brief.
    pub takes_system_prompt: bool,
}

/// One question of a judge's exam.
#[derive(Debug, Clone)]
pub struct Request {
    /// Findings on one answer.
    pub places: Vec<Place>,
    /// Why the judge's last reply on them could not be used.
    pub complaint: Option<String>,
}

pub struct Briefs {
    pub graded: GradedRun,
    briefing: Briefing,
    takes_system_prompt: bool,
    /// By suite, each with its hash.
    instructions: HashMap<usize, (SystemPrompt, String)>,
    contexts: HashMap<Place, Context>,
    paper: Arc<Paper>,
    /// The positions of its cases that have files, by their ids.
    with_files: HashMap<String, usize>,
}

/// A brief repeats its whole conversation, so all of them together can be far larger than the run.
/// The judge's paper keeps so many bytes of them, and only names the rest.
const KEPT: usize = 4 * limits::MIB;

/// How many characters of the persona's instructions a judge always sees.
const OPENING: usize = 2000;

impl Briefs {
    /// `places` are in order.
    pub fn new(
        graded: GradedRun,
        places: &[Place],
        (paper, library): (&Arc<Paper>, &Library),
        style: Style<'_>,
    ) -> Self {
        let (mut instructions, mut contexts) = (HashMap::new(), HashMap::new());
        for places in places.chunk_by(|a, b| a.suite == b.suite) {
            // A shard's graded suites are not all of the paper's.
            let name = &graded.suites[places[0].suite].name;
            let suite = paper.suites.iter().position(|suite| suite.name == *name).unwrap_or(usize::MAX);
            let (mut text, persona) = match style.briefing {
                Briefing::Finding => (each_finding::INSTRUCTIONS.to_owned(), None),
                Briefing::Answer => {
                    let persona = library.persona_of(suite, name);
                    let passages = Passages::of(library.of_suite(suite), persona);
                    contexts.extend(places.iter().map(|&place| (place, context(&passages, place.of(&graded)))));
                    (
                        each_answer::INSTRUCTIONS.to_owned(),
                        persona.map(|persona| &persona.text[..forward(&persona.text, 0, OPENING)]),
                    )
                }
            };
            if !style.guidance.is_empty() {
                text += &format!("\n\nThe team that wrote the tests adds this guidance:\n\n{}", style.guidance);
            }
            if let Some(opening) = persona {
                text += "\n\nThe persona's instructions begin as follows. They are for the persona, and not for you:\n";
                text += &json::compact(&opening);
            }
            instructions.insert(places[0].suite, (SystemPrompt::new(&text), digest::sha256(&text)));
        }
        let with_files = paper.cases.iter().zip(0..).filter(|(case, _)| !case.files.is_empty());
        Self {
            with_files: with_files.map(|(case, position)| (case.id.clone(), position)).collect(),
            paper: Arc::clone(paper),
            graded,
            briefing: style.briefing,
            takes_system_prompt: style.takes_system_prompt,
            instructions,
            contexts,
        }
    }

    pub fn targets(&self, request: &Request) -> Vec<CaseFinding<'_>> {
        request.places.iter().map(|place| place.of(&self.graded)).collect()
    }

    /// The requests that ask about each of `places` once.
    pub fn requests(&self, places: impl Iterator<Item = Place>) -> Vec<Request> {
        let mut together = IndexMap::<_, Vec<Place>>::new();
        for place in places {
            let own = (self.briefing == Briefing::Finding).then_some(place.finding);
            together.entry((place.suite, place.case, place.of(&self.graded).turn(), own)).or_default().push(place);
        }
        together.into_values().map(|places| Request { places, complaint: None }).collect()
    }

    /// A hash of all that bears on a finding's ruling, but for the judge. It is the same in any run.
    pub fn sha256(&self, place: Place) -> String {
        let target = place.of(&self.graded);
        let mut brief = self.on_answer(&[place]);
        brief.shift_remove("case_id");
        let files = self.files_given(target).map(|files| Vec::from_iter(files.values().map(digest::of_json)));
        digest::of_json(&(&self.instructions[&place.suite].1, brief, files))
    }

    /// The case's own files, unless their text is in its question.
    fn files_given(&self, target: CaseFinding<'_>) -> Option<&Files> {
        self.with_files.get(&target.case.case_id).map(|&position| &self.paper.cases[position].files)
    }

    fn on_answer(&self, places: &[Place]) -> Map<String, Value> {
        let first = places[0].of(&self.graded);
        let mut brief = each_answer::brief(first, places.iter().map(|&place| self.finding(place)));
        if let Some(files) = self.files_given(first) {
            let text = |file: &StoredFile| {
                file.text().map_or_else(|| "[This is no text, and you are not shown it]".to_owned(), shown_part)
            };
            let shown = files.iter().map(|(path, file)| json!({"path": path, "text": text(file)}));
            brief.shift_insert(2, "files_given".into(), shown.collect());
        }
        brief
    }

    fn finding(&self, place: Place) -> Map<String, Value> {
        each_answer::finding(place.of(&self.graded), self.contexts.get(&place))
    }

    fn prompt(&self, Request { places, complaint }: &Request) -> String {
        let first = places[0].of(&self.graded);
        let mut brief = match self.briefing {
            Briefing::Finding => each_finding::brief(first),
            Briefing::Answer => self.on_answer(places),
        };
        if !self.takes_system_prompt {
            brief.shift_insert(0, "instructions".into(), self.instructions[&places[0].suite].0.text().into());
        }
        if let Some(cause) = complaint {
            let plea = format!(
                "Your last reply could not be used: {cause}. Reply again, briefly, with the JSON object alone."
            );
            brief.insert("second_try".into(), json!(plea));
        }
        json::pretty(&brief)
    }

    /// One case for each request, in order. Unless it is `whole`, its questions need [`Self::complete`].
    pub fn paper(&self, requests: &[Request], whole: bool) -> Paper {
        let (mut paper, mut suites, mut bytes) = (Paper::default(), HashMap::new(), 0);
        for (index, request) in requests.iter().enumerate() {
            let (instructions, sha256) = &self.instructions[&request.places[0].suite];
            let name = if suites.is_empty() { "judge".to_owned() } else { format!("judge-{}", suites.len()) };
            let suite = *suites.entry(sha256).or_insert_with(|| paper.add_suite(name, instructions.clone()));
            let target @ CaseFinding { case, finding } = request.places[0].of(&self.graded);
            let turn = match self.briefing {
                _ if whole || bytes < KEPT => self.prompt(request),
                Briefing::Finding => {
                    json::compact(&(case.label(), finding.turn, finding.kind, &finding.term, target.answer_sha256()))
                }
                Briefing::Answer => format!("{} {}", case.label(), digest::sha256(self.prompt(request))),
            };
            bytes += turn.len();
            paper.cases.push(Case { id: format!("judge/{index}"), suite, index, turns: vec![turn], ..Case::default() });
        }
        paper
    }

    /// Gives a question of the paper its brief, and the form of its reply.
    pub fn complete(&self, request: &Request, ask: &mut Ask) {
        ask.prompt = self.prompt(request);
        ask.reply_form = (self.briefing == Briefing::Answer).then(|| form::reply_form(&self.targets(request)).into());
    }

    /// What judging will take, said before any of it is spent.
    pub fn estimate(&self, requests: &[Request], votes: usize) -> String {
        let instructions = |request: &Request| self.instructions[&request.places[0].suite].0.encoded_len();
        let size = |request: &Request| {
            usize::from(self.takes_system_prompt) * instructions(request) + self.prompt(request).len()
        };
        format!(
            "Judging {} takes {}, and an estimated {} input tokens (at four bytes each).",
            count(requests.iter().map(|request| request.places.len()).sum(), "finding"),
            count(requests.len() * votes, "request"),
            (votes * requests.iter().map(size).sum::<usize>()).div_ceil(400) * 100
        )
    }
}

fn context(passages: &Passages<'_>, target: CaseFinding<'_>) -> Context {
    let term = target.finding.term.as_str();
    match target.finding.kind {
        FindingKind::Mention | FindingKind::Cite | FindingKind::Forbidden => {
            let terms: Vec<&str> = term.split(" | ").collect();
            let question = &target.said().question;
            let mut found = passages.holding(&terms, question);
            // A rule need not name the words by which a test knows its breach.
            if found.persona.is_empty() {
                found.persona = passages.nearest(&format!("{term} {question}")).persona;
            }
            found
        }
        _ => passages.nearest(term),
    }
}
