//! Other people's files: cards.
