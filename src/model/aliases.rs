//! Other names for tools whose own a provider refuses. A fixture's tool can be renamed, and an MCP server's cannot.

use std::borrow::Cow;
use std::collections::HashMap;
use std::sync::{Mutex, MutexGuard, PoisonError};

use super::Provider;
use crate::exam::{Ask, Outcome};
use crate::support::digest;

#[derive(Debug)]
pub struct Aliases {
    provider: &'static Provider,
    /// Each tool's own name, by its alias.
    own: Mutex<HashMap<String, String>>,
}

/// It fits every provider's rule, is the same in every session, and is not another tool's.
fn alias_of(name: &str) -> String {
    let plain: String = name.chars().take(48).map(|c| if c.is_ascii_alphanumeric() { c } else { '_' }).collect();
    let start = if plain.starts_with(|c: char| c.is_ascii_digit()) { "_" } else { "" };
    format!("{start}{plain}_{}", &digest::sha256(name)[..8])
}

impl Aliases {
    pub fn new(provider: &'static Provider) -> Self {
        Self { provider, own: Mutex::default() }
    }

    fn own(&self) -> MutexGuard<'_, HashMap<String, String>> {
        self.own.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// `ask` as the provider is to see it.
    pub fn apply<'a>(&self, mut ask: Cow<'a, Ask>) -> Cow<'a, Ask> {
        while let Some(refused) = ask.tools.iter().position(|tool| !self.provider.allows_tool(&tool.name)) {
            let name = &mut ask.to_mut().tools[refused].name;
            let alias = alias_of(name);
            self.own().insert(alias.clone(), std::mem::replace(name, alias));
        }
        ask
    }

    /// Gives the calls their tools' own names. The echo keeps the aliases, since it goes back to the provider.
    pub fn undo(&self, mut outcome: Outcome) -> Outcome {
        if let Outcome::Answered(answer) = &mut outcome {
            for call in &mut answer.tool_calls {
                self.own().get(&call.tool).inspect(|name| call.tool.clone_from(name));
            }
        }
        outcome
    }
}
