//! Testing a persona with a second model: a user who presses it, the shortest conversation that breaks it, and new cases.

pub mod draft;
pub mod frozen;
pub mod shrink;
pub mod user;
