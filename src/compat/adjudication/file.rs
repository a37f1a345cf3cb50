//! What an adjudication file holds, and whether it agrees with itself.

use serde::Deserialize;
use serde_json::{Map, Value};

use crate::exam::CaseHint;
use crate::support::json::whole_number;
use crate::support::{Flaw, excerpt, listed};

#[derive(Deserialize)]
pub struct Adjudication {
    #[serde(default, deserialize_with = "whole_number")]
    schema_version: Option<u32>,
    #[serde(default)]
    summary: Value,
    pub cases: Vec<Adjudicated>,
    #[serde(flatten)]
    others: Map<String, Value>,
}

#[derive(Deserialize)]
pub struct Adjudicated {
    master: String,
    #[serde(default, deserialize_with = "whole_number")]
    index: Option<usize>,
    question: Option<String>,
    pub mention_verdicts: Option<Vec<Item>>,
    pub forbidden_verdicts: Option<Vec<Item>>,
    pub cite_verdicts: Option<Vec<Item>>,
    /// Older files have no such list.
    pub quote_verdicts: Option<Vec<Quote>>,
    #[serde(default, deserialize_with = "unless_blank")]
    mention_case_verdict: Option<ListVerdict>,
    #[serde(default, deserialize_with = "unless_blank")]
    forbidden_case_verdict: Option<ListVerdict>,
    #[serde(default, deserialize_with = "unless_blank")]
    cite_case_verdict: Option<ListVerdict>,
    #[serde(default, deserialize_with = "unless_blank")]
    pub review_verdict: Option<Review>,
    pub review_evidence: Option<String>,
    pub review_note: Option<String>,
    pub note: Option<String>,
    #[serde(flatten)]
    others: Map<String, Value>,
}

#[derive(Deserialize)]
pub struct Item {
    #[serde(alias = "citation")]
    pub term: String,
    pub verdict: ItemVerdict,
    pub evidence: Option<String>,
    pub note: Option<String>,
    #[serde(flatten)]
    others: Map<String, Value>,
}

#[derive(Clone, Copy, PartialEq, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum ItemVerdict {
    Instrument,
    Fixture,
    FalseFailure,
    Upheld,
    OpenQuestion,
}

#[derive(Clone, Copy, PartialEq, Deserialize)]
#[serde(rename_all = "snake_case")]
enum ListVerdict {
    Overturned,
    Upheld,
}

#[derive(Deserialize)]
pub struct Quote {
    pub quote: String,
    pub verdict: QuoteVerdict,
    pub note: Option<String>,
    #[serde(flatten)]
    others: Map<String, Value>,
}

#[derive(Clone, Copy, PartialEq, Deserialize, serde::Serialize)]
#[serde(rename_all = "snake_case")]
pub enum QuoteVerdict {
    Verbatim,
    Near,
    OwnTranslation,
    NotAQuote,
    Spliced,
    WrongWork,
    NotFound,
    Invented,
}

impl QuoteVerdict {
    pub fn is_violation(self) -> bool {
        matches!(self, Self::Spliced | Self::WrongWork | Self::NotFound | Self::Invented)
    }
}

impl std::fmt::Display for QuoteVerdict {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        serde::Serialize::serialize(self, f)
    }
}

#[derive(Clone, Copy, PartialEq, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Review {
    Cleared,
    ClearedManual,
    Violation,
}

/// Its files write an absent value as null, `""` or `[]`.
fn is_blank(value: &Value) -> bool {
    value.is_null() || value == "" || value.as_array().is_some_and(Vec::is_empty)
}

fn unless_blank<'de, D: serde::Deserializer<'de>, T: Deserialize<'de>>(from: D) -> Result<Option<T>, D::Error> {
    let written = Some(Value::deserialize(from)?).filter(|value| !is_blank(value));
    written.map(T::deserialize).transpose().map_err(serde::de::Error::custom)
}

impl Adjudication {
    pub fn read(text: &str) -> Result<Self, Flaw> {
        let file: Self =
            serde_json::from_str(text).map_err(|error| Flaw::json(&error, "mend the adjudication file"))?;
        if let Some(version) = file.schema_version.filter(|&version| version != 1) {
            return Err(Flaw::new(format!("has `schema_version` {version}, and viva reads 1"), "use a later viva"));
        }
        refuse_unread("the file", &file.others)?;
        file.cases.iter().try_for_each(Adjudicated::check)?;
        Ok(file)
    }

    /// What the summary shows to be missing. viva counts for itself, so the rest of it is not read.
    pub fn notes(&self) -> Vec<String> {
        let unruled = self.summary["failures_not_ruled_on"].as_array().filter(|cases| !cases.is_empty()).map(|cases| {
            let names = cases.iter().map(|case| excerpt(case.as_str().unwrap_or(&case.to_string()), 80));
            format!("the file says that these failures were not ruled on: {}", listed(names))
        });
        let counted = self.summary["adjudicated_cases"].as_u64().filter(|&cases| cases != self.cases.len() as u64);
        let miscounted =
            counted.map(|cases| format!("the file's summary counts {cases} cases, and it has {}", self.cases.len()));
        unruled.into_iter().chain(miscounted).collect()
    }
}

impl Adjudicated {
    pub fn hint(&self) -> CaseHint {
        let question = self.question.clone().filter(|question| !question.trim().is_empty());
        CaseHint { suite: Some(self.master.clone()), index: self.index, question, ..CaseHint::default() }
    }

    fn check(&self) -> Result<(), Flaw> {
        let name = self.hint().to_string();
        refuse_unread(&name, &self.others)?;
        self.quote_verdicts.iter().flatten().try_for_each(|quote| refuse_unread(&name, &quote.others))?;
        for (list, items, stated) in [
            ("mention", &self.mention_verdicts, self.mention_case_verdict),
            ("forbidden", &self.forbidden_verdicts, self.forbidden_case_verdict),
            ("cite", &self.cite_verdicts, self.cite_case_verdict),
        ] {
            let items = items.as_deref().unwrap_or_default();
            items.iter().try_for_each(|item| refuse_unread(&name, &item.others))?;
            let stands = |item: &Item| matches!(item.verdict, ItemVerdict::Upheld | ItemVerdict::OpenQuestion);
            let follows = if items.iter().any(stands) { ListVerdict::Upheld } else { ListVerdict::Overturned };
            if stated.is_some_and(|stated| items.is_empty() || stated != follows) {
                return Err(Flaw::new(
                    format!("{name}: `{list}_case_verdict` does not follow from `{list}_verdicts`"),
                    "it is `overturned` if all of them overturn, null if there are none, and else `upheld`",
                ));
            }
        }
        Ok(())
    }
}

/// A ruling that viva cannot read may be a violation, so the rest of its file must not pass the case.
fn refuse_unread(whose: &str, others: &Map<String, Value>) -> Result<(), Flaw> {
    fn holds_a_ruling((key, value): &(&String, &Value)) -> bool {
        let last_word = key.to_lowercase();
        let is_named_so = ["verdict", "ruling"].iter().any(|word| last_word.trim_end_matches('s').ends_with(word));
        let members = value.as_array().map_or(std::slice::from_ref(*value), Vec::as_slice).iter();
        (is_named_so && !is_blank(value))
            || members.filter_map(Value::as_object).flatten().any(|member| holds_a_ruling(&member))
    }
    others.iter().find(holds_a_ruling).map_or(Ok(()), |(key, _)| {
        Err(Flaw::new(
            format!("{whose}: `{}` holds a ruling that viva cannot read", excerpt(key, 80)),
            "write it under a key that viva knows, or remove it; no ruling of this file was applied",
        ))
    })
}
