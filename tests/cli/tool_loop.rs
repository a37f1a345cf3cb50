//! A call's result goes back to the candidate.
