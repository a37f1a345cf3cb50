//! `must_write`: a file that the candidate left in its workspace, and checks on its text.

use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

use super::{Binds, Check, Field, Fields, Shape, Turn, field, mistyped};
use crate::exam::{Answer, FindingKind, is_confined};
use crate::grade::{Assessment, CheckRun, Finding, Matching, Means, PreparedAnswer, State, assess};
use crate::support::{Flaw, listed};

const KEY: &str = "must_write";

/// `C` is the list of all checks, which holds this one.
#[derive(Debug, Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct MustWrite<C>(Vec<WantedFile<C>>);

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
struct WantedFile<C> {
    path: String,
    matching: Matching,
    checks: C,
}

impl<C: Check> Check for MustWrite<C> {
    fn fields() -> Vec<Field> {
        vec![field(
            KEY,
            Shape::Files,
            Binds::Last,
            "Files that must be left in the workspace, with checks on their text.",
        )]
    }

    fn read(turn: &mut Turn<'_>) -> Result<Self, Flaw> {
        turn.keys.list(KEY).into_iter().map(|value| WantedFile::read(value, turn)).collect::<Result<_, _>>().map(Self)
    }

    fn runs(&self, _: Matching) -> Vec<CheckRun> {
        let terms = self.0.iter().flat_map(|WantedFile { path, matching, checks }| {
            let own = checks.runs(*matching).into_iter().map(move |run| format!("{path}: {} {}", run.check, run.term));
            std::iter::once(path.clone()).chain(own)
        });
        CheckRun::each(KEY, terms)
    }

    fn gaps(&self, _: Matching) -> Vec<(String, String)> {
        self.0.iter().flat_map(|file| file.checks.gaps(file.matching)).collect()
    }

    fn needs_means(&self) -> bool {
        !self.0.is_empty()
    }

    fn fit(&mut self, means: &Means<'_>) -> Vec<(String, String)> {
        let why = "`must_write` needs a candidate with a workspace: --command or --agent";
        self.0.extract_if(.., |_| !means.shows_files()).map(|file| (file.path, why.to_owned())).collect()
    }

    fn grade(&self, answer: &PreparedAnswer<'_>, assessment: &mut Assessment) {
        for finding in self.0.iter().flat_map(|file| file.findings(answer)) {
            if finding.state == State::Failed { &mut assessment.failures } else { &mut assessment.findings }
                .push(finding);
        }
    }
}

impl<C: Check> WantedFile<C> {
    fn read(value: Value, turn: &mut Turn<'_>) -> Result<Self, Flaw> {
        let fix = r#"write a path in the workspace, or {"path": "report.md", "must_mention": "…"}"#;
        let mut keys =
            Fields(value.as_object().cloned().unwrap_or_else(|| Map::from_iter([("path".to_owned(), value.clone())])));
        let path = keys.text("path")?.map(|path| path.trim().trim_start_matches("./").to_owned());
        let path =
            path.filter(|path| is_confined(path)).ok_or_else(|| mistyped(KEY, &value, "a relative path", fix))?;
        let matching = Matching {
            whole_word: keys.flag("whole_word")? || turn.matching.whole_word,
            ignore_case: keys.flag("ignore_case")? || turn.matching.ignore_case,
        };
        let mut inner = Turn { keys, tools: &[], has_other_tools: true, matching, doubts: turn.doubts };
        let checks = C::read(&mut inner)?;
        let misplaced = checks.runs(matching).into_iter().find(|run| !run.reads_text()).map(|run| run.check);
        match misplaced.or_else(|| inner.keys.0.keys().next().cloned()) {
            Some(key) => Err(Flaw::new(format!("in `{KEY}`, `{key}` is no check on a file's text"), fix)),
            None => Ok(Self { path, matching, checks }),
        }
    }

    fn findings(&self, answer: &PreparedAnswer<'_>) -> Vec<Finding> {
        let (Self { path, matching, checks }, written) = (self, answer.whole.files.iter().flatten());
        let Some((_, file)) = written.clone().find(|(name, _)| *name == path) else {
            let others = Some(listed(written.map(|(name, _)| name.clone()))).filter(|names| !names.is_empty());
            let message = format!("must write {path}, and wrote {}", others.as_deref().unwrap_or("nothing"));
            return vec![Finding::failed(FindingKind::File, path, message)];
        };
        match file.text() {
            _ if checks.runs(*matching).is_empty() => Vec::new(),
            Some(text) => {
                let content = Answer { text: text.trim_start_matches('\u{feff}').to_owned(), ..Answer::default() };
                let asked = (answer.question, answer.test_type);
                let content = PreparedAnswer::new(asked, &content, *matching, answer.auditor, answer.catalogue);
                let in_file = |finding: Finding| Finding {
                    term: format!("{path}: {}", finding.term),
                    message: format!("{path}: {}", finding.message),
                    ..finding
                };
                assess(&content, checks).findings.into_iter().map(in_file).collect()
            }
            None => {
                let why = format!("{path} is not UTF-8 text, or was too large to keep, so its checks did not run");
                vec![Finding::open(FindingKind::Unchecked, path, why)]
            }
        }
    }
}
