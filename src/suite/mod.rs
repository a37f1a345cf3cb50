//! Folders and files in; an exam's paper and key out. All of it is validated here.

mod allowance;
mod attach;
mod find;
mod fixture;
mod folder;
pub mod formats;
mod left_out;
mod lint;
mod load;
mod meta;
mod prompt;
mod reading;
mod selection;

pub use allowance::Allowance;
pub use fixture::json_schema;
pub use folder::{Folder, SKILL, entries};
pub use lint::{lint, unchecked_cases};
pub use load::{Loaded, has_fixtures, has_skill, load, survey};
pub use meta::Meta;
pub use prompt::{MATERIAL, Prompt};
pub use selection::{PromptChoice, Selection};
