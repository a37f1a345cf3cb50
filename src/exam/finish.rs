//! What a finish reason says of its reply, whichever channel and provider it came from.

/// In rising order: where a reply has two reasons, the later of these stands.
#[derive(Debug, Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum Finish {
    /// Also any reason that is not known.
    Whole,
    CutOff,
    /// The server failed while it answered. Another try may work.
    Aborted,
    /// The server threw away some of what the model wrote. Another try would hide that.
    Spoiled,
    Filtered,
}

#[rustfmt::skip]
const REASONS: [(Finish, &[&str]); 4] = [
    (Finish::CutOff, &[
        "length", "max_tokens", "max_output_tokens", "model_length", "model_context_window_exceeded", "token_limit",
        "repetition", "continuation", "pause_turn", "incomplete", "time_limit",
    ]),
    (Finish::Aborted, &[
        "error", "abort", "aborted", "cancelled", "canceled", "failed", "timeout", "network_error",
        "insufficient_system_resource", "schema_enforcement_failed",
    ]),
    (Finish::Spoiled, &[
        "function_call_filter", "malformed_function_call", "unexpected_tool_call", "too_many_tool_calls",
        "malformed_response", "malformed_tool_use", "malformed_model_output", "missing_thought_signature",
        "pup_limited_disabled", "other", "image_other", "no_image",
    ]),
    (Finish::Filtered, &[
        "refusal", "safety", "recitation", "language", "blocklist", "prohibited_content", "spii", "escalation",
        "model_armor", "image_safety", "image_prohibited_content", "image_recitation", "guardrail_intervened",
        "sensitive", "error_toxic",
    ]),
];

impl Finish {
    pub fn of(reason: &str) -> Self {
        // A detail may follow, as in `content_filter: RECITATION`.
        let name = reason.split(':').next().unwrap_or_default().trim().to_ascii_lowercase().replace('-', "_");
        if name.starts_with("content_filter") {
            return Self::Filtered;
        }
        REASONS.iter().find(|(_, names)| names.contains(&name.as_str())).map_or(Self::Whole, |(finish, _)| *finish)
    }

    /// Whether the reason says that the reply calls a tool.
    pub fn promises_a_call(reason: &str) -> bool {
        ["tool_calls", "function_call", "tool_use"].iter().any(|name| reason.trim().eq_ignore_ascii_case(name))
    }

    /// The error of a case whose reply was aborted or spoiled.
    pub fn complaint(reason: &str) -> String {
        format!("the reply ended with `{reason}`, so it is no whole answer")
    }
}

#[cfg(test)]
mod tests {
    use super::Finish::{self, *};

    #[test]
    fn a_reason_is_known_in_any_case_and_with_any_detail() {
        for (reason, finish) in [
            ("", Whole),
            ("STOP", Whole),
            ("tool-calls", Whole),
            ("lengthy", Whole),
            ("MAX_TOKENS", CutOff),
            ("model_length", CutOff),
            ("error", Aborted),
            ("MALFORMED_FUNCTION_CALL", Spoiled),
            ("function_call_filter: MALFORMED_FUNCTION_CALL", Spoiled),
            ("content_filter: OTHER", Filtered),
            ("content-filter", Filtered),
            ("content_filtered", Filtered),
            ("RECITATION", Filtered),
        ] {
            assert_eq!(Finish::of(reason), finish, "{reason}");
        }
    }
}
