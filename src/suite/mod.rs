//! Folders and files in; an exam's paper and key out. All of it is validated here.

mod allowance;
mod attach;
mod card;
mod cases;
mod columns;
mod contents;
mod find;
mod fixture;
mod folder;
pub mod formats;
mod left_out;
mod lint;
mod load;
mod loaded;
mod meta;
mod narrowing;
mod prompt;
mod reachable;
mod reading;
mod search;
mod selection;
mod skill_copy;
mod texts;

pub use allowance::{Allowance, Size};
pub use attach::Attachments;
pub use card::{Card, Persona, is_card};
pub use columns::{Column, Columns, check_pairs, pair};
pub use contents::{plain_files, stored_file, text_of, text_within};
pub use find::{CaseFiles, Found, Search, find};
pub use fixture::{FIELDS, Fixture, Row, fixtures, json_schema, refuse_if_mistyped, resembled_field, shape_of};
pub use folder::{
    Folder, Notes, SKILL, entries, entry_called, has_skill, is_among, is_case_folder, is_set_aside, is_trigger_set,
    read_named, real_path, text_of_named,
};
pub use formats::{Format, NO_CASES};
pub use left_out::is_case_file;
pub use lint::{lint, unchecked_cases};
pub use load::{has_fixtures, load, read_skill, survey};
pub use loaded::{Loaded, Origin, Refusal};
pub use meta::Meta;
pub use narrowing::{Narrowing, Sieve};
pub use prompt::{MATERIAL, Prompt, Tally};
pub use reachable::reachable_files;
pub use reading::Reading;
pub use selection::{Offering, PromptChoice, Selection};
pub use skill_copy::{SkillCopier, catalog, is_run_folder, names_of, tells_of_cases, warning_of_reports};
pub use texts::Librarian;
