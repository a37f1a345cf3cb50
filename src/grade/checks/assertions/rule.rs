//! The assertions that need no judge.

use serde::de::IgnoredAny;
use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::{JsRegex, embedded, javascript};
use crate::support::{Schema, composed, count};

/// The most cells that one edit distance may take.
const CELLS: usize = 1 << 30;

#[derive(Debug, Clone, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case", deny_unknown_fields)]
pub enum Rule {
    Contains {
        terms: Vec<String>,
        all: bool,
        any_case: bool,
    },
    Equals(String),
    EqualsJson(Value),
    StartsWith(String),
    Regex(String),
    /// With a schema, which is `true` where any JSON will do.
    IsJson(Value),
    ContainsJson(Value),
    Levenshtein {
        text: String,
        most: f64,
    },
    Words {
        least: Option<f64>,
        most: Option<f64>,
    },
    Latency {
        most_ms: f64,
    },
}

/// Whether a rule is true of an answer, and what was seen where the answer does not show it.
pub struct Seen {
    pub is_true: bool,
    pub detail: String,
}

impl Rule {
    /// The error says why there is no telling.
    pub fn apply(&self, text: &str, took_ms: Option<u64>) -> Result<Seen, &'static str> {
        let plainly = |is_true| Seen { is_true, detail: String::new() };
        let is_json = || serde_json::from_str::<IgnoredAny>(text).is_ok();
        let parsed = || serde_json::from_str::<Value>(text).map_err(|_| "the answer is JSON that viva cannot hold");
        Ok(match self {
            Self::Contains { terms, all, any_case } => {
                let in_one_case =
                    |text: &str| if *any_case { composed(text).to_lowercase() } else { composed(text).into_owned() };
                let text = in_one_case(text);
                let (had, lacked): (Vec<_>, Vec<_>) = terms.iter().partition(|term| text.contains(&in_one_case(term)));
                let is_true = if *all { lacked.is_empty() } else { !had.is_empty() };
                let (verb, shown) = if is_true { ("has", had) } else { ("lacks", lacked) };
                let shown: Vec<String> = shown.iter().map(|term| format!("\"{term}\"")).collect();
                Seen {
                    is_true,
                    detail: if terms.len() > 1 { format!("it {verb} {}", shown.join(", ")) } else { String::new() },
                }
            }
            Self::Equals(wanted) if text != wanted && text.trim() == wanted.trim() => {
                Seen { is_true: false, detail: "only the space around them differs".to_owned() }
            }
            Self::Equals(wanted) => plainly(composed(text) == composed(wanted)),
            Self::EqualsJson(wanted) => plainly(is_json() && javascript::are_equal(wanted, &parsed()?)),
            Self::StartsWith(start) => plainly(composed(text).starts_with(&*composed(start))),
            Self::Regex(pattern) => {
                let fits = |pattern: &str, text: &str| {
                    JsRegex::new(pattern).is_match(text).ok_or("the pattern backtracks too much")
                };
                // As written first, since a pattern may seek the very marks that composing takes away.
                let (whole_pattern, whole_text) = (composed(pattern), composed(text));
                let differs = whole_pattern != *pattern || whole_text != text;
                plainly(fits(pattern, text)? || (differs && fits(&whole_pattern, &whole_text)?))
            }
            Self::IsJson(schema) if *schema == true || !is_json() => plainly(is_json()),
            Self::IsJson(schema) => fit(schema, &[parsed()?])?,
            Self::ContainsJson(schema) => {
                fit(schema, &embedded::objects(text).ok_or("what stands in its braces is not plain JSON")?)?
            }
            Self::Levenshtein { text: wanted, most } => {
                let [text, wanted] = [text, wanted].map(|text| composed(text).encode_utf16().collect::<Vec<_>>());
                if text.len().abs_diff(wanted.len()) as f64 > *most {
                    return Ok(plainly(false));
                }
                if text.len().saturating_mul(wanted.len()) > CELLS {
                    return Err("the texts are too long to compare");
                }
                let edits = strsim::generic_levenshtein(&text, &wanted);
                Seen { is_true: edits as f64 <= *most, detail: format!("it is {} away", count(edits, "edit")) }
            }
            Self::Words { least, most } => {
                let words = text.split(javascript::is_space).filter(|word| !word.is_empty()).count();
                let is_true =
                    least.is_none_or(|least| words as f64 >= least) && most.is_none_or(|most| words as f64 <= most);
                Seen { is_true, detail: format!("it has {}", count(words, "word")) }
            }
            Self::Latency { most_ms } => {
                let took_ms = took_ms.ok_or("this answer was not timed")?;
                Seen { is_true: took_ms as f64 <= *most_ms, detail: format!("it took {took_ms} ms") }
            }
        })
    }
}

/// Whether any of `values` fits.
fn fit(schema: &Value, values: &[Value]) -> Result<Seen, &'static str> {
    let schema = Schema::compile(schema).map_err(|_| "its schema cannot be used")?;
    let problems: Option<Vec<String>> = values.iter().map(|value| schema.problems(value, 1).pop()).collect();
    Ok(Seen { is_true: problems.is_none(), detail: problems.and_then(|mut all| all.pop()).unwrap_or_default() })
}
