//! Grading: a pure function of checks, answers, sources and rulings. `docs/grading.md` has the rules.
//!
//! Three passes build on each other. The literal reading gives `status`, and never changes. The
//! second look turns it into findings, and clears or adds what needs no model. Rulings settle the rest.

mod assess;
mod assessment;
mod case;
mod characters;
mod checklist;
mod checks;
mod citations;
mod ending;
mod evidence;
mod finding;
mod fold;
mod grade_case;
mod grade_run;
mod grader;
mod key;
mod library;
mod literal;
mod markup;
mod means;
mod money;
mod numbers;
mod prepared;
mod press;
mod quotations;
mod record;
mod removed_key;
mod result;
mod rewrite;
mod run;
pub mod scan;
mod seek;
mod sources;
mod sums;
mod term;
mod unchecked;
mod usage;
mod verdict;

pub use assess::assess;
#[cfg(any(test, feature = "internals"))]
pub use assess::read_literally;
pub use assessment::{Assessment, CheckRun, Mark, Trigger};
pub use case::{GradedCase, GradedTurn, Pressure, Status, label, suite_of};
pub use characters::{
    SPACE, around, back, enclosed, find, forward, has_ascii_capital, is_han, is_space, is_whole_word, trim,
};
pub use checklist::{Checklist, Item, Standing, checklist, share_holding};
pub use checks::{
    Assertion, Assertions, Binds, Check, Checks, CiteChoice, Demand, Field, Fields, Group, JsRegex, MustChoose, Rule,
    Rules, Shape, Turn, as_flag, as_list, check_escapes, field, flag_in, javascript, mistyped, named,
};
pub use citations::{Auditor, Block, Bracket, Cited, Declared, Scheme, assess_citations, delimited, region};
pub use ending::{reasoning_took_the_budget, stopped_short};
pub use evidence::{CONTEXT, SHOWN, Sentences, passage, sentences};
pub use finding::{Evidence, Finding, Settlement, State};
pub use fold::{Folded, first_to_simplify};
pub use grade_case::{Sheet, grade_case};
pub use grade_run::grade_run;
pub use grader::{Grader, Submission};
pub use key::{Key, PRESSED_CHECKS, Press, Rubric};
pub use library::{Document, Library, SYSTEM_PROMPT};
pub use literal::{LaterKeys, Literal, LiveCitation, ONE_OF, UnverifiedQuote};
pub use markup::{Code, leaked_call, unparsed_call, without_doubtful_reasoning};
pub use means::Means;
pub use money::{Accounts, Money};
pub use numbers::cuts_a_number;
pub use prepared::{MARKED, PreparedAnswer};
pub use press::as_scripted;
pub use quotations::{Change, Given, IndexedLibrary, Quotation, QuotationCheck, QuotationOutcome};
pub use record::{Replies, RunRecord, run_info};
pub use removed_key::removed_key;
pub use result::{CaseResult, Course, Scores};
pub use rewrite::{Edits, Rewriter, rewrite};
pub use run::{GradedRun, GradedSuite, RunInfo, verdicts};
pub(crate) use scan::among;
pub use scan::uncommon;
pub use seek::{Searchable, contains};
pub use sources::{Bibliography, Edition, Sibling, Sources, Work, null_as_default};
pub use sums::{LiteralSums, Quotations, Sums};
pub use term::{Matching, Term};
pub use unchecked::{ASSERTION, NO_CHECK, audit_as_check, fitted, names_an_expectation, unchecked};
pub use usage::{Requests, Usage};
pub use verdict::{Verdict, WHOLE_ANSWER, apply_rulings};
