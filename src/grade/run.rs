//! All that grading makes of a run. Reports, gates and the judge are views of it.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::{Arc, OnceLock};

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

use super::{CaseResult, GradedCase, Money, Sums, Usage, Verdict};
use crate::compat::provenance::Provenance;
use crate::exam::{ApiPace, Channel, Model, Price, SkillMode, Verdicts};
use crate::support::Spool;

/// It holds a small result for each case, and reads the whole of one when that is asked for. A clone shares both.
#[derive(Debug, Clone, Default)]
pub struct GradedRun {
    pub info: RunInfo,
    pub model: Option<Model>,
    pub price: Option<Price>,
    pub pace: Option<ApiPace>,
    /// What the provider's prompt cache costs is known.
    pub has_priced_cache: bool,
    /// A signal stopped the last session.
    pub interrupted: bool,
    pub suites: Vec<GradedSuite>,
    pub sums: Sums,
    spool: Arc<Spool>,
    all_cases: Arc<OnceLock<Vec<GradedCase>>>,
}

#[derive(Debug, Clone)]
pub struct GradedSuite {
    pub name: String,
    pub results: Arc<Vec<CaseResult>>,
    pub sums: Sums,
    pub usage: Option<Usage>,
    /// Only a suite under a catalog of skills has one.
    pub provenance: Option<Provenance>,
}

impl GradedSuite {
    pub fn inputs_changed(&self) -> bool {
        self.provenance.as_ref().is_some_and(|provenance| !provenance.inputs_stable)
    }
}

impl GradedRun {
    pub fn keeping_cases_in(spool: Arc<Spool>) -> Self {
        Self { spool, ..Self::default() }
    }

    /// The same run, with other suites and cases.
    pub fn without_suites(&self) -> Self {
        Self { suites: Vec::new(), sums: Sums::default(), all_cases: Arc::default(), ..self.clone() }
    }

    pub fn begin_suite(&mut self, name: String, usage: Option<Usage>, provenance: Option<Provenance>) {
        self.suites.push(GradedSuite { name, results: Arc::default(), sums: Sums::default(), usage, provenance });
    }

    /// Adds a case to the last suite.
    pub fn add(&mut self, case: &GradedCase) {
        self.add_result(case, CaseResult::of(case, &self.spool));
    }

    pub(super) fn add_result(&mut self, case: &GradedCase, result: CaseResult) {
        let Some(suite) = self.suites.last_mut() else { return };
        Arc::make_mut(&mut suite.results).push(result);
        suite.sums.add(case);
        self.sums.add(case);
    }

    /// In fixture order.
    pub fn results(&self) -> impl Iterator<Item = &CaseResult> + Clone {
        self.suites.iter().flat_map(|suite| suite.results.iter())
    }

    /// The whole case of one of its results.
    pub fn case(&self, result: &CaseResult) -> GradedCase {
        result.whole(&self.spool)
    }

    /// The whole cases, one at a time.
    pub fn each_case(&self) -> impl Iterator<Item = GradedCase> + Clone {
        self.results().map(|result| self.case(result))
    }

    /// The whole cases, for those who rule on them. From here on, all are in memory.
    pub fn cases(&self) -> std::slice::Iter<'_, GradedCase> {
        self.all_cases.get_or_init(|| self.each_case().collect()).iter()
    }

    pub fn verdicts(&self) -> Verdicts {
        verdicts(self.results())
    }

    /// `None` for a shard without cases, of which there is nothing to say.
    pub fn info(&self) -> Option<&RunInfo> {
        self.suites.first().map(|_| &self.info)
    }

    /// The answers are there, and the key to grade them is not.
    pub fn is_sealed(&self) -> bool {
        self.info().is_some_and(|info| info.sealed)
    }

    pub fn budget_of(&self, suite: &str) -> Option<u32> {
        self.model.as_ref().map(|model| model.budget_of(suite))
    }
}

pub fn verdicts<'a>(cases: impl IntoIterator<Item = &'a CaseResult>) -> Verdicts {
    let mut counts = Verdicts::default();
    for case in cases {
        *match case.verdict {
            Verdict::Pass => &mut counts.pass,
            Verdict::Fail => &mut counts.fail,
            Verdict::Undecided => &mut counts.undecided,
            Verdict::Unmeasured => &mut counts.unmeasured,
        } += 1;
    }
    counts
}

/// The run as a whole.
#[derive(Debug, Clone, Default, Serialize, Deserialize, JsonSchema)]
pub struct RunInfo {
    /// The run folder's name.
    pub name: String,
    /// The version that graded.
    pub viva_version: String,
    /// The same for all runs of the same questions, prompts and checks.
    pub exam_sha256: String,
    /// One hash over every answer, and the case and turn that it is credited to.
    pub answers_sha256: String,
    /// Who was examined.
    pub instrument: String,
    /// Those of `temperature`, `seed`, `effort`, `api_version`, `headers` (their names) and `extra_body` that were given.
    #[serde(default)]
    pub request_options: Map<String, Value>,
    /// The models that the server says it served, each with the number of replies that named it.
    #[serde(default)]
    pub served_models: BTreeMap<String, usize>,
    pub channels: Vec<Channel>,
    pub started_at: String,
    /// All sessions together, without the pauses between them.
    pub elapsed_s: f64,
    /// How many times each case is asked.
    pub samples: u32,
    /// `K/N`, if this is one shard.
    pub shard: Option<String>,
    /// It was asked with `--no-skill`.
    pub without_skill: bool,
    /// How the skill was given, unless `inline`.
    #[serde(default, skip_serializing_if = "crate::support::is_default")]
    pub skill_mode: SkillMode,
    /// The exam is sealed, and no passphrase was given.
    pub sealed: bool,
    pub usage: Option<Usage>,
    #[serde(flatten)]
    pub money: Money,
    /// The candidate's `name` in viva.toml.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub candidate: Option<String>,
    /// Who played the user in pressed conversations.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub user: Option<String>,
    /// The file that `--system` named.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub system: Option<String>,
    /// The run from which `--reuse` took answers.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub reused_from: Option<String>,
    pub warnings: Vec<String>,
    /// The command that does most to narrow `pass_bounds`, if any can.
    #[serde(default)]
    pub narrow_with: Option<String>,
    /// A bot answered while the key lay unsealed in the run folder.
    #[serde(default)]
    pub key_readable: bool,
    /// `viva review --sample` drew the judge's cases whose hash is at most this one.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub sampled_through: Option<String>,
    /// The hashes of the bot commands that answered.
    #[serde(skip)]
    pub bots: Vec<String>,
    /// The offline pages' rulings that were ever applied, whether or not they still stand.
    #[serde(skip)]
    pub ruling_ids: BTreeSet<String>,
    /// Its folder, as a command names it. Empty in a report that was read back.
    #[serde(skip)]
    pub shell_path: String,
}
