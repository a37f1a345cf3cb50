//! Folders and files in; an exam's paper and key out. All of it is validated here.

mod allowance;
mod attach;
mod contents;
mod find;
mod fixture;
mod folder;
pub mod formats;
mod left_out;
mod lint;
mod load;
mod meta;
mod prompt;
mod reachable;
mod reading;
mod selection;
mod skill_copy;
mod texts;

pub use allowance::{Allowance, Size};
pub use attach::Attachments;
pub use contents::{plain_files, stored_file, text_of, text_within};
pub use find::{CaseFiles, Found, find};
pub use fixture::{FIELDS, Fixture, Row, fixtures, json_schema, refuse_if_mistyped, resembled_field, shape_of};
pub use folder::{
    Folder, Notes, SKILL, entries, entry_called, has_skill, is_among, is_case_folder, is_set_aside, is_trigger_set,
    read_named, real_path,
};
pub use formats::{Format, NO_CASES};
pub use left_out::is_case_file;
pub use lint::{lint, unchecked_cases};
pub use load::{Loaded, Origin, has_fixtures, load, survey};
pub use meta::Meta;
pub use prompt::{MATERIAL, Prompt, Tally};
pub use reachable::reachable_files;
pub use reading::Reading;
pub use selection::{Offering, PromptChoice, Selection};
pub use skill_copy::{SkillCopier, catalog, tells_of_cases};
pub use texts::Librarian;
