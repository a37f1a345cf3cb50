//! An Agent Skill's evals, as fixtures.

use serde_json::Value;

use crate::grade::as_list;
use crate::suite::Row;
use crate::support::Flaw;

/// Keys that name or file an assertion, and add nothing to what it asks.
const LABELS: &str = "text description id name label title type kind category dimension tags severity priority weight \
    points critical required note notes comment rationale reason why passed evidence";

/// Statements become `must_convey`. Where there are no assertions at all, the expected output is the statement.
pub fn as_fixture(mut row: Row) -> Result<Row, Flaw> {
    let fields = &mut row.fields;
    fields.retain(|_, value| !value.is_null());
    if let Some(prompt) = fields.shift_remove("prompt")
        && fields.insert("q".into(), prompt.clone()).is_some_and(|question| question != prompt)
    {
        return Err(Flaw::new("has both `q` and `prompt`", "keep one of them").on_line(row.line));
    }
    let written = ["must_convey", "assertions", "expectations"].into_iter().filter_map(|key| fields.shift_remove(key));
    let (mut statements, mut unread) = (Vec::new(), Vec::new());
    for assertion in written.flat_map(as_list) {
        match statement(&assertion) {
            Some(statement) => statements.push(statement.clone()),
            None => unread.push(assertion),
        }
    }
    if !unread.is_empty() {
        row.unread.push(("assertions".to_owned(), unread.into()));
    } else if statements.is_empty() {
        let is_text = |value: &&Value| value.as_str().is_some_and(|text| !text.trim().is_empty());
        statements.extend(fields.get("expected_output").filter(is_text).cloned());
    }
    fields.insert("must_convey".into(), statements.into());
    Ok(row)
}

/// What an assertion says, if words are all that it has. Beside a `pattern`, or a `type` such as `not_contains`, its
/// text is only a label or an operand.
fn statement(assertion: &Value) -> Option<&Value> {
    let Some(keys) = assertion.as_object().filter(|keys| !keys.contains_key("any_of")) else { return Some(assertion) };
    let kinds = ["type", "kind"].into_iter().filter_map(|key| assertion[key].as_str()).map(str::to_lowercase);
    let operators = ["not", "negat", "absen", "exclu", "forbid", "contain", "regex", "match", "equal"];
    let is_operator = kinds.into_iter().any(|kind| operators.iter().any(|word| kind.contains(word)));
    let is_prose = keys.iter().all(|(key, value)| value.is_null() || LABELS.split(' ').any(|label| label == key));
    let text = ["text", "description"].into_iter().find_map(|key| keys.get(key).filter(|text| text.is_string()));
    text.filter(|_| is_prose && !is_operator)
}
