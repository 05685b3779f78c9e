//! Scripts: timed actions in a text file. `docs/bots.md` describes the format.

mod button;
mod parse;
mod playback;
mod writer;

use std::time::Duration;

use backswing_arena::{Angle, Deed, Scene, Walk};
use backswing_shared::Pos;

pub use parse::ScriptError;
pub(crate) use playback::Playback;
pub use writer::ScriptWriter;

use button::Button;

/// The newest version of the format.
const VERSION: u32 = 1;

/// Each direction's word, and its signs.
const DIRECTIONS: [(&str, Walk); 8] = [
    ("right", Walk::new(1, 0)),
    ("down-right", Walk::new(1, 1)),
    ("down", Walk::new(0, 1)),
    ("down-left", Walk::new(-1, 1)),
    ("left", Walk::new(-1, 0)),
    ("up-left", Walk::new(-1, -1)),
    ("up", Walk::new(0, -1)),
    ("up-right", Walk::new(1, -1)),
];

/// Actions, each at a time counted from the bot's spawn.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Script {
    /// The scene that it was written for.
    pub scene: Option<Scene>,
    /// The seed of the match that it was recorded in.
    pub seed: Option<u64>,
    /// When it joined that match, on the host's clock.
    pub joined: Option<Duration>,
    /// In order of step.
    actions: Vec<(u32, Action)>,
    /// The step at which it starts again.
    repeat: Option<u32>,
}

#[derive(Clone, Copy, Debug, PartialEq)]
enum Action {
    Move(Walk),
    Aim(Aim),
    /// Down for one step.
    Tap(Button),
    /// For one step, in place of any key.
    Do(Deed),
    /// Down or up until further notice.
    Hold(Button, bool),
}

#[derive(Clone, Copy, Debug, PartialEq)]
enum Aim {
    Fixed(Angle),
    At(Pos),
    Nearest,
}
