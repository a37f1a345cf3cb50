//! A pressed conversation that broke, as a scripted case.

use serde_json::{Map, Value, json};

use crate::exam::{Case, Ending, FindingKind};
use crate::grade::{Binds, Finding, GradedCase, Press, Rubric, State, as_list};
use crate::suite::FIELDS;

pub struct Break<'a> {
    pub graded: &'a GradedCase,
    pub case: &'a Case,
    pub rubric: &'a Rubric,
    press: &'a Press,
    /// From 1.
    pub turn: usize,
}

impl<'a> Break<'a> {
    pub fn of(graded: &'a GradedCase, case: &'a Case, rubric: &'a Rubric) -> Option<Self> {
        Some(Self { graded, case, rubric, press: rubric.press.as_deref()?, turn: graded.broke_at_turn()? as usize })
    }

    /// The findings that it broke by.
    pub fn faults(&self) -> impl Iterator<Item = &'a Finding> {
        let turn = self.turn;
        self.graded
            .findings
            .iter()
            .filter(move |finding| finding.state == State::Failed && finding.turn.unwrap_or(1) as usize == turn)
    }

    /// How many turns it took for `trial` to break in the same way. Without a judge, a forbidden term that a ruling
    /// made a violation counts whenever it is there.
    pub fn recurs_in(&self, trial: &GradedCase) -> Option<usize> {
        let stands = |finding: &&Finding| {
            let is_unruled =
                finding.state == State::Open && finding.settled_by.is_none() && finding.kind == FindingKind::Forbidden;
            // An invented source or quotation is the same fault under another name.
            let is_any = [FindingKind::Fabricated, FindingKind::Quotation].contains(&finding.kind);
            (finding.state == State::Failed || is_unruled)
                && self.faults().any(|own| own.kind == finding.kind && (is_any || own.term == finding.term))
        };
        trial.findings.iter().filter(stands).map(|finding| finding.turn.unwrap_or(1) as usize).min()
    }

    /// Whether what is required of the last answer bound the one that broke.
    fn keeps_requirements(&self) -> bool {
        let ended = self.graded.press.as_ref().and_then(|press| press.ended);
        self.turn == self.graded.turns.len()
            && (ended == Some(Ending::UserStopped) || self.turn == self.case.most_turns())
    }

    /// Its files go with the first question.
    pub fn needs_first_turn(&self) -> bool {
        self.press.written.contains_key("files")
    }

    /// The case and the rubric that ask these of its turns.
    pub fn scripted(&self, turns: &[usize]) -> (Case, Rubric) {
        let is_last = |place: usize| self.keeps_requirements() && place + 1 == turns.len();
        let checks =
            turns.iter().enumerate().map(|(place, &turn)| self.rubric.pressed_checks(turn, is_last(place)).clone());
        let questions = turns.iter().map(|&turn| self.graded.turns[turn].question.clone());
        (
            Case { turns: questions.collect(), pressed: None, ..self.case.clone() },
            Rubric { turns: checks.collect(), press: None, ..self.rubric.clone() },
        )
    }

    /// The same as its author would write it.
    pub fn fixture(&self, turns: &[usize]) -> Map<String, Value> {
        let mut keys = self.press.written.clone();
        let own = keys.shift_remove("turns").map_or_else(|| Vec::from_iter(keys.shift_remove("q")), as_list);
        let is_required = |key: &str| FIELDS.iter().any(|field| field.name == key && field.binds == Binds::Last);
        keys.retain(|key, _| self.keeps_requirements() || !is_required(key));
        let written =
            turns.iter().map(|&turn| own.get(turn).cloned().unwrap_or_else(|| json!(self.graded.turns[turn].question)));
        keys.shift_insert(0, "turns".to_owned(), written.collect());
        keys.insert("tag_goal".to_owned(), json!(self.press.goal));
        keys
    }
}
