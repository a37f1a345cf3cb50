//! What every page has around its list of cases.

use std::io::{self, Write};

use askama::Template;

use super::assets;
use crate::support::without_controls;

#[derive(Default)]
pub struct Frame {
    pub title: String,
    /// HTML.
    pub overview: String,
    pub menus: Vec<Menu>,
    /// HTML that heads the list's columns.
    pub columns: String,
    /// `None` where one cannot rule.
    pub desk: Option<Desk>,
}

/// A filter on the rows' `data-` attribute of that name.
pub struct Menu {
    pub name: &'static str,
    pub all: &'static str,
    /// Each value, with its label.
    pub choices: Vec<(String, String)>,
}

/// Where the page's rulings go.
pub enum Desk {
    /// To the browser's storage under `key`, and from there to a file for `command`. The run has those in `applied`.
    Draft { key: String, command: String, applied: String },
    /// To `viva review --web`.
    Journal { revision: u64, made: usize },
}

#[derive(Template)]
#[template(path = "head.html")]
struct Head<'a> {
    frame: &'a Frame,
}

#[derive(Template)]
#[template(path = "foot.html")]
struct Foot<'a> {
    frame: &'a Frame,
}

impl Frame {
    /// Writes the page, each row as it is made.
    pub fn around(self, rows: impl Iterator<Item = String>, out: &mut dyn Write) -> io::Result<()> {
        let mut parts =
            [finish(&Head { frame: &self })].into_iter().chain(rows).chain([finish(&Foot { frame: &self })]);
        parts.try_for_each(|part| out.write_all(part.as_bytes()))
    }

    fn content_policy(&self) -> String {
        assets::content_policy(matches!(self.desk, Some(Desk::Journal { .. })))
    }
}

/// Direction overrides in anyone's text would reorder the page around it.
pub fn finish(part: &impl Template) -> String {
    let html = part.render().expect("the templates only format viva's own types");
    match without_controls(&html) {
        std::borrow::Cow::Borrowed(_) => html,
        shown => shown.into_owned(),
    }
}
