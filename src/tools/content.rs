//! What a tool gave back, as the text that a candidate is given.

use rmcp::model::{CallToolResult, ContentBlock, ErrorData, ResourceContents};

use crate::exam::ToolResult;
use crate::support::ProgramKeys;

/// The text of one result. It goes into every later request of its conversation.
const RESULT: usize = 256 * 1024;

#[derive(Debug)]
pub struct Output {
    text: String,
    is_error: bool,
}

impl Output {
    pub fn error(text: impl Into<String>) -> Self {
        Self { text: text.into(), is_error: true }
    }

    pub fn without(self, keys: &ProgramKeys) -> Self {
        Self { text: keys.hidden_in(self.text), ..self }
    }

    pub fn into_result(self, tool: String) -> ToolResult {
        let Self { mut text, is_error } = self;
        if text.len() > RESULT {
            let kept = text.floor_char_boundary(RESULT);
            text = format!("{}\n[cut: these are the first {kept} of {} bytes]", &text[..kept], text.len());
        }
        ToolResult { tool, result: text, is_error }
    }
}

impl From<CallToolResult> for Output {
    fn from(result: CallToolResult) -> Self {
        // A server that gives both is to repeat the structured content in its text.
        let has_text = result.content.iter().any(|block| matches!(block, ContentBlock::Text(_)));
        let structured = result.structured_content.filter(|_| !has_text).map(|value| value.to_string());
        let parts: Vec<String> = result.content.into_iter().map(text_of).chain(structured).collect();
        Self { text: parts.join("\n"), is_error: result.is_error == Some(true) }
    }
}

impl From<ErrorData> for Output {
    fn from(error: ErrorData) -> Self {
        let details = error.data.map(|data| format!(" {data}")).unwrap_or_default();
        Self::error(format!("{}{details}", error.message))
    }
}

fn text_of(block: ContentBlock) -> String {
    let not_shown = |what: &str| format!("[not shown: {what}]");
    match block {
        ContentBlock::Text(text) => text.text,
        ContentBlock::Image(image) => not_shown(&format!("an image, {}", image.mime_type)),
        ContentBlock::Audio(audio) => not_shown(&format!("audio, {}", audio.mime_type)),
        ContentBlock::ResourceLink(link) => format!("[a link to {}: {}]", link.name, link.uri),
        ContentBlock::Resource(embedded) => match embedded.resource {
            ResourceContents::TextResourceContents { uri, text, .. } => format!("[{uri}]\n{text}"),
            ResourceContents::BlobResourceContents { uri, .. } => not_shown(&format!("binary data, {uri}")),
            _ => not_shown("a resource of an unknown kind"),
        },
        _ => not_shown("content of an unknown kind"),
    }
}
