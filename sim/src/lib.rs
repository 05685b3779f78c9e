//! Runs a Backswing host and its guests in virtual time.
