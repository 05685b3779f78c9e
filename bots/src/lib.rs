//! Patterns and scripts that play the arena: a picture in, an input out.
//!
//! A bot is a real guest. It knows only what its own screen would show, lag and all.
//!
//! This crate is internal: anything here can change in any release. The script format is not.

mod bot;
mod delver;
mod moves;
mod pattern;
mod script;

pub use bot::Bot;
pub use pattern::{Pattern, PatternError};
pub use script::{Script, ScriptError, ScriptWriter};
