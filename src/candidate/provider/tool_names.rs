//! The names that each API allows a tool.

use super::SetupError;
use crate::exam::Provider;
use crate::suite::Case;

struct Rule {
    longest: usize,
    marks: &'static str,
    begins_as_a_word: bool,
}

impl Rule {
    fn of(provider: Provider) -> Self {
        match provider {
            Provider::Anthropic => Self { longest: 128, marks: "_-", begins_as_a_word: false },
            Provider::Gemini => Self { longest: 128, marks: "_-.:", begins_as_a_word: true },
            Provider::Openai | Provider::Deepseek => Self { longest: 64, marks: "_-", begins_as_a_word: false },
        }
    }

    fn allows(&self, name: &str) -> bool {
        (1..=self.longest).contains(&name.len())
            && name.chars().all(|c| c.is_ascii_alphanumeric() || self.marks.contains(c))
            && (!self.begins_as_a_word || name.starts_with(|c: char| c.is_ascii_alphabetic() || c == '_'))
    }

    fn in_words(&self) -> String {
        let start = if self.begins_as_a_word { ", beginning with a letter or `_`" } else { "" };
        format!("at most {} ASCII letters, digits and marks out of `{}`{start}", self.longest, self.marks)
    }
}

/// Refuses the first tool that `provider` would refuse.
pub fn check_tool_names<'a>(provider: Provider, cases: impl Iterator<Item = &'a Case>) -> Result<(), SetupError> {
    let rule = Rule::of(provider);
    let mut tools = cases.flat_map(|case| case.tools.iter().map(move |tool| (case, &tool.offer.name)));
    tools.find(|(_, name)| !rule.allows(name)).map_or(Ok(()), |(case, name)| {
        Err(SetupError::ToolName { case_id: case.id.clone(), name: name.clone(), provider, allowed: rule.in_words() })
    })
}
