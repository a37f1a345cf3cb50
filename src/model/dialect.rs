//! All that differs between wire formats.

use std::fmt;

use serde_json::Value;

use super::{Assembly, Completion, Object, Request};
use crate::exam::Model;
use crate::pool::Failure;

pub trait Dialect: fmt::Debug + Sync {
    /// Below the base URL.
    fn path(&self) -> &'static [&'static str];

    /// `--seed` and `--effort` as members of a body, or the one that it has no place for.
    fn options(&self, model: &Model) -> Result<Object, String>;

    /// Members of every body, unless `--extra-body` has them.
    fn usual_settings(&self) -> Object {
        Object::new()
    }

    /// The members that hold a reply to a JSON Schema or, without one, to being a JSON object.
    fn json_reply(&self, schema: Option<&Value>) -> Option<Object>;

    /// No sampling parameter is sent unasked: newer models refuse them, and the original sent none.
    fn write_body(&self, request: Request<'_>, out: &mut Vec<u8>);

    /// Whether the server refused the name under which the budget was sent, and knows a newer one.
    fn wants_new_budget_name(&self, _: &Failure) -> bool {
        false
    }

    /// `earlier` holds the blocks of the turn before it paused.
    fn read(&self, reply: Value, earlier: &[Value]) -> Completion;

    /// Whether a stream's data, which is not JSON, is the mark of its end.
    fn ends_stream(&self, _data: &str, _: &Assembly) -> Result<bool, Failure> {
        Ok(false)
    }

    /// Adds a stream's event, and says whether it was the last.
    fn add_event(&self, stream: &mut Assembly, event: Object) -> bool;

    /// The reply that a stream would have been unstreamed, whether or not it reached its end.
    fn assemble(&self, stream: &mut Assembly) -> Object;
}
