//! What a Backswing host and its guests agree on.
