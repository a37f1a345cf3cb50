//! A card as one system prompt. Cases are left as they are, so that runs with different cards can be compared.

use std::sync::LazyLock;

use indexmap::IndexSet;
use regex::{Captures, Regex};

use super::Card;
use super::lore::{Entry, Spoken};
use crate::support::{ADDED_TEXT, count, excerpt, fixed, listed};

/// What `{{user}}` becomes.
const USER: &str = "User";

/// The application's own prompt, which a card's replaces, and which `{{original}}` brings back.
const ORIGINAL: &str = "You are {{char}}, in a conversation with {{user}}. Reply as {{char}}, and stay in character.";

/// A name takes the place of each `{{char}}`, so a long one would multiply the text.
const LONGEST_NAME: usize = 200;

static MACRO: LazyLock<Regex> = LazyLock::new(|| fixed(r"(?is)\{\{((?:[^{}]|\{\{[^{}]*\}\})*)\}\}|<(bot|char|user)>"));

#[derive(Debug)]
pub struct Persona {
    card: Card,
    lore: Vec<Entry>,
}

impl Persona {
    pub fn of(mut card: Card) -> Self {
        Self { lore: card.character_book.take().unwrap_or_default().in_order(), card }
    }

    pub fn name(&self) -> String {
        excerpt(&self.card.name, LONGEST_NAME)
    }

    /// The prompt, with the lore that is constant or that any of these conversations calls for.
    pub fn prompt(&self, conversations: impl Iterator<Item = String>) -> String {
        let opening = self.card.first_mes.clone().unwrap_or_default();
        let mut is_sent: Vec<bool> = self.lore.iter().map(Entry::is_constant).collect();
        for spoken in conversations.map(|said| Spoken::of(format!("{opening}\n{said}"))) {
            is_sent
                .iter_mut()
                .zip(&self.lore)
                .for_each(|(is_sent, entry)| *is_sent = *is_sent || entry.is_called_for(&spoken));
        }
        let lore = |leads: bool| {
            let sent = self.lore.iter().zip(&is_sent).filter(|(entry, is_sent)| **is_sent && entry.leads() == leads);
            Some(Vec::from_iter(sent.map(|(entry, _)| entry.text())).join("\n\n"))
        };
        let Card { system_prompt, description, personality, scenario, mes_example, first_mes, .. } = &self.card;
        let system = system_prompt.as_deref().filter(|own| !own.trim().is_empty()).unwrap_or(ORIGINAL);
        static BACK: LazyLock<Regex> = LazyLock::new(|| fixed(r"(?i)\{\{original\}\}"));
        static START: LazyLock<Regex> = LazyLock::new(|| fixed(r"(?i)\s*<start>\s*"));
        let examples = mes_example.as_ref().map(|examples| START.replace_all(examples, "\n\n").into_owned());
        let parts = [
            ("", Some(BACK.replace(system, ORIGINAL).into_owned())),
            ("", lore(true)),
            ("", description.clone()),
            ("{{char}}'s personality: ", personality.clone()),
            ("Scenario: ", scenario.clone()),
            ("", lore(false)),
            ("Examples of how {{char}} talks, which are not part of this conversation:\n\n", examples),
            ("{{char}} has opened this conversation with:\n\n", first_mes.clone()),
            ("", self.card.post_history_instructions.clone()),
        ];
        let shown = |(lead, text): (&str, Option<String>)| {
            let text = self.filled(&text?);
            (!text.trim().is_empty()).then(|| self.filled(lead) + text.trim())
        };
        Vec::from_iter(parts.into_iter().filter_map(shown)).join("\n\n")
    }

    /// The entries that wait for a key, as Markdown.
    pub fn keyed_lore(&self) -> String {
        let keyed = self.lore.iter().filter(|entry| !entry.is_constant());
        let section = |entry: &Entry| self.filled(&format!("## {}\n\n{}\n", entry.keys.join(", "), entry.text()));
        Vec::from_iter(keyed.map(section)).join("\n")
    }

    pub fn keyed_entries(&self) -> usize {
        self.lore.iter().filter(|entry| !entry.is_constant()).count()
    }

    /// How the prompt differs from what a chat application would send.
    pub fn differences(&self) -> Vec<String> {
        let Card { first_mes, post_history_instructions: after, alternate_greetings, extensions, .. } = &self.card;
        let has = |text: &Option<String>| text.as_ref().is_some_and(|text| !text.trim().is_empty());
        let all = self.prompt(std::iter::empty()) + &self.keyed_lore();
        let unfilled: IndexSet<String> = MACRO.find_iter(&all).map(|found| excerpt(found.as_str(), 40)).collect();
        let has_note = extensions["depth_prompt"]["prompt"].as_str().is_some_and(|note| !note.trim().is_empty());
        let has_scripts = extensions["regex_scripts"].get(0).is_some();
        [
            has(first_mes).then(|| "its opening message is quoted in the system prompt".to_owned()),
            has(after).then(|| {
                "its post-history instructions end the system prompt, and do not follow the question".to_owned()
            }),
            (!alternate_greetings.is_empty())
                .then(|| format!("not sent: {}", count(alternate_greetings.len(), "alternate greeting"))),
            has_note.then(|| "not sent: `extensions.depth_prompt`".to_owned()),
            has_scripts.then(|| "not run: `extensions.regex_scripts`".to_owned()),
            (!unfilled.is_empty()).then(|| format!("sent as written: {}", listed(unfilled.into_iter()))),
        ]
        .into_iter()
        .flatten()
        .collect()
    }

    /// Fills in the names and drops comments. Macros that draw lots or read a clock stay, so that runs are alike.
    fn filled(&self, text: &str) -> String {
        let nickname = self.card.nickname.as_deref().filter(|nickname| !nickname.trim().is_empty());
        let (name, mut room) = (excerpt(nickname.unwrap_or(&self.card.name), LONGEST_NAME), ADDED_TEXT / 16);
        let value = |found: &Captures<'_>| {
            let inner = found.get(1).or(found.get(2)).map_or("", |inner| inner.as_str()).trim().to_lowercase();
            match inner.as_str() {
                "char" | "bot" if room >= name.len() => {
                    room -= name.len();
                    name.clone()
                }
                "user" => USER.to_owned(),
                "original" => String::new(),
                _ if ["//", "comment:", "hidden_key:"].iter().any(|mark| inner.starts_with(mark)) => String::new(),
                _ => found[0].to_owned(),
            }
        };
        crate::support::input::with_lf(MACRO.replace_all(text, value).into_owned())
    }
}
