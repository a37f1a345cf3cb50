//! Character cards: a persona, and no cases.

mod file;
mod lore;
mod persona;

pub use file::{Card, is_card};
pub use persona::Persona;
