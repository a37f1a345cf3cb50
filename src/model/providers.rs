//! The providers, and all that viva knows of each.

use super::{Chat, Dialect, Messages, Responses};
use crate::exam::Ledger;
use crate::support::{Error, Secret};

pub const DEFAULT_PROVIDER: &str = PROVIDERS[0].name;
pub const MODEL_HELP: &str = "The model's id [default for anthropic: claude-sonnet-4-6]";
pub const BATCH_HELP: &str = "Use Anthropic's Message Batches: half the price, and up to a day's wait";
pub const API_VERSION_HELP: &str = "Azure's dated API version [default: $OPENAI_API_VERSION, or else its v1 API]";

#[derive(Debug)]
pub struct Provider {
    pub name: &'static str,
    pub dialect: &'static dyn Dialect,
    /// `None`: each customer has an address.
    pub base_url: Option<&'static str>,
    /// The first that is set holds the key.
    pub key_variables: &'static [&'static str],
    /// The variable whose key goes in a header of its own, with that header. Any other is a bearer token.
    pub plain_key: Option<(&'static str, &'static str)>,
    pub url_variable: Option<&'static str>,
    /// Only where the API has versions to choose from.
    pub version_variable: Option<&'static str>,
    /// In a dated version.
    pub has_model_in_path: bool,
    pub headers: &'static [(&'static str, &'static str)],
    /// A default, or else the page that lists the choices.
    model: Result<&'static str, &'static str>,
    tool_names: NameRule,
    /// Local servers go by its name too. They need no key, and may not know its newer name for the budget.
    pub is_also_local: bool,
    has_batches: bool,
    /// Reports know what its prompt cache costs.
    pub has_priced_cache: bool,
}

const OPENAI: Provider = Provider {
    name: "openai",
    dialect: &Chat,
    base_url: Some("https://api.openai.com/v1"),
    key_variables: &["OPENAI_API_KEY"],
    plain_key: None,
    url_variable: Some("OPENAI_BASE_URL"),
    version_variable: None,
    has_model_in_path: false,
    headers: &[],
    model: Err("https://platform.openai.com/docs/models"),
    tool_names: NameRule { longest: 64, marks: "_-", begins_as_a_word: false },
    is_also_local: true,
    has_batches: false,
    has_priced_cache: false,
};

const AZURE: Provider = Provider {
    name: "azure",
    base_url: None,
    key_variables: &["AZURE_OPENAI_AD_TOKEN", "AZURE_OPENAI_API_KEY"],
    plain_key: Some(("AZURE_OPENAI_API_KEY", "api-key")),
    url_variable: Some("AZURE_OPENAI_ENDPOINT"),
    version_variable: Some("OPENAI_API_VERSION"),
    has_model_in_path: true,
    model: Err("the names of your deployments"),
    is_also_local: false,
    ..OPENAI
};

pub const PROVIDERS: &[Provider] = &[
    Provider {
        name: "anthropic",
        dialect: &Messages,
        base_url: Some("https://api.anthropic.com"),
        key_variables: &["ANTHROPIC_API_KEY", "ANTHROPIC_AUTH_TOKEN"],
        url_variable: Some("ANTHROPIC_BASE_URL"),
        headers: &[("anthropic-version", "2026-10-21")],
        model: Ok("claude-sonnet-4-6"),
        tool_names: NameRule { longest: 128, ..OPENAI.tool_names },
        is_also_local: false,
        has_batches: true,
        has_priced_cache: true,
        ..OPENAI
    },
    Provider {
        name: "deepseek",
        base_url: Some("https://api.deepseek.com/v1"),
        key_variables: &["DEEPSEEK_API_KEY"],
        url_variable: None,
        model: Err("https://api-docs.deepseek.com/quick_start/pricing"),
        is_also_local: false,
        ..OPENAI
    },
    Provider {
        name: "gemini",
        base_url: Some("https://generativelanguage.googleapis.com/v1beta/openai"),
        key_variables: &["GEMINI_API_KEY"],
        url_variable: None,
        model: Err("https://ai.google.dev/gemini-api/docs/models"),
        tool_names: NameRule { longest: 128, marks: "_-.:", begins_as_a_word: true },
        is_also_local: false,
        ..OPENAI
    },
    OPENAI,
    Provider { name: "openai-responses", dialect: &Responses, ..OPENAI },
    AZURE,
    Provider { name: "azure-responses", dialect: &Responses, has_model_in_path: false, ..AZURE },
];

pub fn provider_names() -> Vec<&'static str> {
    PROVIDERS.iter().map(|provider| provider.name).collect()
}

impl Provider {
    pub fn named(name: &str) -> Result<&'static Self, Error> {
        let unknown = || {
            Error::usage(format!("`{name}` is no provider"), format!("choose from: {}", provider_names().join(", ")))
        };
        PROVIDERS.iter().find(|provider| provider.name == name).ok_or_else(unknown)
    }

    /// The model that was asked for, or the default. The message is the original script's, which its users may read.
    pub fn model_name(&self, asked: Option<&str>) -> Result<String, Error> {
        asked.filter(|name| !name.is_empty()).map_or(self.model, Ok).map(str::to_owned).map_err(|page| {
            let problem = format!(
                "provider '{}' has no default model — pass --model explicitly. Current model ids: {page}",
                self.name
            );
            Error::usage(problem, "name one with --model")
        })
    }

    /// The API version that was asked for, or the environment's.
    pub fn api_version(&self, asked: Option<&str>) -> Result<Option<String>, Error> {
        match (self.version_variable, asked) {
            (None, Some(_)) => {
                Err(Error::usage(format!("the {} API has no --api-version", self.name), "use it with --provider azure"))
            }
            (Some(variable), None) => Ok(Secret::from_env(variable).map(|version| version.expose().trim().to_owned())),
            _ => Ok(asked.map(str::to_owned)),
        }
    }

    /// Refuses a run that the provider would.
    pub fn admit(&self, ledger: &Ledger, in_batches: bool) -> Result<(), Error> {
        if in_batches && !self.has_batches {
            return Err(Error::usage("--batch is Anthropic's Message Batches", "use it with --provider anthropic"));
        }
        // A run that has begun cannot have its tools renamed, and must be able to end.
        let cases =
            ledger.open_seats().map(|(position, _)| ledger.case(position)).filter(|_| ledger.last_session().is_none());
        let mut tools = cases.flat_map(|case| case.tools.iter().map(move |tool| (&case.id, &tool.offer.name)));
        tools.find(|(_, name)| !self.allows_tool(name)).map_or(Ok(()), |(case_id, name)| {
            let NameRule { longest, marks, begins_as_a_word } = self.tool_names;
            let start = if begins_as_a_word { ", beginning with a letter or `_`" } else { "" };
            Err(Error::usage(
                format!("case {case_id:?} offers the tool {name:?}, and the {} API refuses such a name", self.name),
                format!("rename it with at most {longest} ASCII letters, digits and marks out of `{marks}`{start}"),
            ))
        })
    }

    pub fn allows_tool(&self, name: &str) -> bool {
        let NameRule { longest, marks, begins_as_a_word } = self.tool_names;
        (1..=longest).contains(&name.len())
            && name.chars().all(|c| c.is_ascii_alphanumeric() || marks.contains(c))
            && (!begins_as_a_word || name.starts_with(|c: char| c.is_ascii_alphabetic() || c == '_'))
    }
}

#[derive(Debug, Clone, Copy)]
struct NameRule {
    longest: usize,
    marks: &'static str,
    begins_as_a_word: bool,
}
