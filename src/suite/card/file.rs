//! A card of version 1, 2 or 3, from JSON or from a PNG.

use std::path::Path;

use base64::alphabet;
use base64::engine::{DecodePaddingMode, Engine, GeneralPurpose, GeneralPurposeConfig};
use serde::Deserialize;
use serde::de::IgnoredAny;
use serde_json::Value;
use serde_with::{DefaultOnNull, serde_as};

use super::lore::Book;
use crate::suite::{Allowance, Size, is_among};
use crate::support::json::{as_pasted, without_comments};
use crate::support::{Flaw, InputError, input, limits};

const PNG: &[u8] = b"\x89PNG\r\n\x1a\n";
const EXPORT: &str = "export the card again, as PNG or as JSON";

/// The fields that reach a model. Any may be missing or null.
#[serde_as]
#[derive(Debug, Default, Deserialize)]
#[serde(default)]
pub struct Card {
    #[serde_as(as = "DefaultOnNull")]
    pub name: String,
    pub nickname: Option<String>,
    pub description: Option<String>,
    pub personality: Option<String>,
    pub scenario: Option<String>,
    pub first_mes: Option<String>,
    pub mes_example: Option<String>,
    pub system_prompt: Option<String>,
    pub post_history_instructions: Option<String>,
    #[serde_as(as = "DefaultOnNull")]
    pub alternate_greetings: Vec<IgnoredAny>,
    pub character_book: Option<Book>,
    /// Each application's own.
    pub extensions: Value,
}

/// What tools before version 1 called the fields.
const OLD_NAMES: [(&str, &str); 5] = [
    ("char_name", "name"),
    ("char_persona", "description"),
    ("world_scenario", "scenario"),
    ("char_greeting", "first_mes"),
    ("example_dialogue", "mes_example"),
];

/// Whether a file is a card, or is meant as one.
pub fn is_card(path: &Path) -> bool {
    is_among(path.extension(), &["png", "apng", "charx", "json"])
        && input::read_bytes(path, limits::FILE).is_ok_and(|bytes| !matches!(Card::of(path, &bytes), Ok(None)))
}

impl Card {
    pub fn read(path: &Path) -> Result<Option<Self>, InputError> {
        Self::of(path, &input::read_bytes(path, limits::FILE)?)
    }

    /// `None`: the file is something else, such as a prompt in plain text.
    pub fn of(path: &Path, bytes: &[u8]) -> Result<Option<Self>, InputError> {
        let card = match bytes.strip_prefix(PNG) {
            Some(chunks) => embedded(chunks)
                .and_then(|json| Self::parse(&json))
                .map(Some)
                .map_err(|flaw| Flaw { line: None, ..flaw }),
            None if is_among(path.extension(), &["charx"]) => {
                Err(Flaw::new("is an archive", "unzip it, and name the card.json in it"))
            }
            None if is_among(path.extension(), &["png", "apng", "jpg", "jpeg", "webp"]) => {
                Err(Flaw::new("is not a PNG, and a picture that was converted has lost its card", EXPORT))
            }
            None => match input::decode(bytes.to_vec()) {
                Ok(decoded) if looks_like_one(path, &decoded.text) => Self::parse(&as_pasted(&decoded.text)).map(Some),
                _ => Ok(None),
            },
        };
        card.map_err(|flaw| flaw.read_as("a character card").in_file(path))
    }

    fn parse(json: &str) -> Result<Self, Flaw> {
        Allowance::default().file(Size::of_json(json))?;
        let mut whole: Value = serde_json::from_str(json).map_err(|error| {
            Flaw::json(&error, "mend the JSON, which has no NaN or Infinity and only double quotes, or export it again")
        })?;
        // Exports repeat the old fields at the top, where they may be stale.
        let mut fields = whole.get_mut("data").filter(|data| data.is_object()).map(Value::take).unwrap_or(whole);
        for (old, new) in OLD_NAMES {
            if fields[new].as_str().is_none_or(str::is_empty) && fields[old].is_string() {
                fields[new] = fields[old].take();
            }
        }
        let card = Self::deserialize(&fields)
            .map_err(|error| Flaw::new(format!("has a field of the wrong kind: {error}"), EXPORT))?;
        if card.name.trim().is_empty() { Err(Flaw::new("has no `name`", "give the character one")) } else { Ok(card) }
    }
}

/// Of a text that is not valid JSON, only its words can tell.
fn looks_like_one(path: &Path, text: &str) -> bool {
    #[derive(Deserialize)]
    struct Marks {
        spec: Option<Value>,
        #[serde(alias = "char_greeting")]
        first_mes: Option<IgnoredAny>,
        #[serde(alias = "example_dialogue")]
        mes_example: Option<IgnoredAny>,
        char_persona: Option<IgnoredAny>,
    }
    let has_marks = || {
        ["\"chara_card_v", "\"first_mes\"", "\"mes_example\"", "\"char_persona\"", "\"char_greeting\""]
            .iter()
            .any(|mark| text.contains(mark))
    };
    let start = text.trim_start();
    (start.starts_with('{') || (is_among(path.extension(), &["json"]) && start.starts_with(['`', '/'])))
        && has_marks()
        && serde_json::from_str(&without_comments(text)).map_or(
            true,
            |Marks { spec, first_mes, mes_example, char_persona }| {
                spec.is_some_and(|spec| spec.as_str().is_some_and(|spec| spec.starts_with("chara_card")))
                    || first_mes.or(mes_example).or(char_persona).is_some()
            },
        )
}

/// The JSON in a PNG's text chunks. `ccv3` wins over `chara`.
fn embedded(mut chunks: &[u8]) -> Result<String, Flaw> {
    let mut texts = Vec::new();
    while let Some((&[a, b, c, d, ref kind @ ..], rest)) = chunks.split_first_chunk::<8>() {
        let cut_short = || Flaw::new("is a PNG that is cut short", EXPORT);
        let (data, rest) = rest.split_at_checked(u32::from_be_bytes([a, b, c, d]) as usize).ok_or_else(cut_short)?;
        chunks = rest.get(4..).ok_or_else(cut_short)?;
        match (kind, memchr::memchr(0, data)) {
            (b"IEND", _) => break,
            (b"tEXt", Some(end)) => texts.push((&data[..end], &data[end + 1..])),
            _ => {}
        }
    }
    let named = |name: &str| texts.iter().find(|(keyword, _)| keyword.eq_ignore_ascii_case(name.as_bytes()));
    let Some((_, encoded)) = named("ccv3").or_else(|| named("chara")) else {
        let fix = "sites and editors strip it from a picture: download the original, or export the card as JSON";
        return Err(Flaw::new("is a PNG without a `chara` or `ccv3` text chunk", fix));
    };
    let base64 = GeneralPurposeConfig::new().with_decode_padding_mode(DecodePaddingMode::Indifferent);
    let encoded: Vec<u8> = encoded.iter().copied().filter(|byte| !byte.is_ascii_whitespace()).collect();
    let json = GeneralPurpose::new(&alphabet::STANDARD, base64).decode(encoded);
    Ok(input::decode(json.map_err(|_| Flaw::new("has a text chunk that is not Base64", EXPORT))?)?.text)
}
