//! The game that shows Backswing off (internal).
