//! Other tools' names for vendors.

/// Each with viva's provider.
const VENDORS: [(&str, &str); 6] = [
    ("openai", "openai"),
    ("anthropic", "anthropic"),
    ("google", "gemini"),
    ("deepseek", "deepseek"),
    ("azure", "azure"),
    ("azureopenai", "azure"),
];

/// Vendors whose servers speak OpenAI's dialect.
const COMPATIBLE: &str =
    "ollama openrouter groq mistral togetherai xai litellm localai fireworks cerebras perplexity llama github";

/// The provider that reaches a vendor, and whether it must be given the vendor's address.
pub fn provider_for(vendor: &str, wants_responses: bool) -> Option<(&'static str, bool)> {
    match VENDORS.iter().find(|(name, _)| *name == vendor).map(|(_, own)| *own) {
        Some("openai") if wants_responses => Some(("openai-responses", false)),
        Some("azure") if wants_responses => Some(("azure-responses", false)),
        Some(own) => Some((own, false)),
        None => COMPATIBLE.split(' ').any(|name| name == vendor).then_some(("openai", true)),
    }
}
