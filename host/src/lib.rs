//! The authoritative side of Backswing.
