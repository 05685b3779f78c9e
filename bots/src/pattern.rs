//! The ways in which a bot can play.

use std::path::Path;
use std::str::FromStr;
use std::sync::Arc;

use crate::{Script, ScriptError};

/// A built-in way to play, or a script.
#[derive(Clone, Debug, PartialEq)]
pub enum Pattern {
    /// Does nothing.
    Idle,
    /// Runs from wall to wall.
    Strafe,
    /// Sidesteps bullets at the last moment.
    Dodge,
    /// Hunts and swings.
    Attack,
    /// Shoots.
    Snipe,
    /// Makes attacks that barely hit or barely miss.
    Edge,
    /// Dodges, rolls, swings, shoots and revives its friends. It can play the dungeon through.
    Fighter,
    /// Replays timed actions.
    Script(Arc<Script>),
}

const BUILT_IN: [(&str, Pattern); 7] = [
    ("idle", Pattern::Idle),
    ("strafe", Pattern::Strafe),
    ("dodge", Pattern::Dodge),
    ("attack", Pattern::Attack),
    ("snipe", Pattern::Snipe),
    ("edge", Pattern::Edge),
    ("fighter", Pattern::Fighter),
];

/// Text that names no pattern.
#[derive(Debug, thiserror::Error)]
pub enum PatternError {
    /// Neither a built-in nor a file.
    #[error(
        "{0:?} is neither a script file nor one of {names}",
        names = BUILT_IN.map(|(name, _)| name).join(", ")
    )]
    Unknown(String),
    /// A file that is not a usable script.
    #[error("{0:?}, {1}")]
    Script(String, ScriptError),
}

impl FromStr for Pattern {
    type Err = PatternError;

    /// A built-in's name, or else the path of a script.
    fn from_str(text: &str) -> Result<Self, PatternError> {
        if let Some((_, pattern)) = BUILT_IN.into_iter().find(|(name, _)| *name == text) {
            return Ok(pattern);
        }
        if !Path::new(text).exists() {
            return Err(PatternError::Unknown(text.to_owned()));
        }
        Script::load(text)
            .map(Self::from)
            .map_err(|error| PatternError::Script(text.to_owned(), error))
    }
}

impl From<Script> for Pattern {
    fn from(script: Script) -> Self {
        Self::Script(Arc::new(script))
    }
}
