//! What a request to a model may carry.
