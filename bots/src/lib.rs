//! Patterns and scripts that play Backswing's arena (internal).
