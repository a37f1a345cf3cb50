//! Its way of citing the Buddhist canons, which is viva's default.

pub mod aliases;
pub mod compiled;
pub mod links;
pub mod numbers;
pub mod rules;
pub mod shapes;
