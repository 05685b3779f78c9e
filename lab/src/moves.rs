//! The keys that a visitor held in the dodge, step by step.

use std::fmt;
use std::str::FromStr;

use backswing_arena::{DODGE_ROUND_TICKS, Walk};

const MAX_STEPS: usize = DODGE_ROUND_TICKS as usize;

/// Written as runs: `104s13d` stands still for 104 steps, and then goes down for 13. `u` is up.
#[derive(Clone, Debug, Default, PartialEq)]
pub(crate) struct Moves(Vec<char>);

impl Moves {
    /// After the last move, the player stands still.
    pub fn walk(&self, step: usize) -> Walk {
        match self.0.get(step) {
            Some('u') => Walk::new(0, -1),
            Some('d') => Walk::new(0, 1),
            _ => Walk::STILL,
        }
    }
}

impl FromStr for Moves {
    type Err = String;

    fn from_str(text: &str) -> Result<Self, String> {
        let mut keys = Vec::new();
        for run in text.split_inclusive(['s', 'u', 'd']) {
            let mut digits = run.chars();
            let (Some(key @ ('s' | 'u' | 'd')), Ok(steps)) =
                (digits.next_back(), digits.as_str().parse())
            else {
                return Err(
                    "expected runs of steps that are still, up or down, as in 104s13d".into(),
                );
            };
            if steps > MAX_STEPS - keys.len() {
                return Err(format!("the dodge lasts only {MAX_STEPS} steps"));
            }
            keys.extend(std::iter::repeat_n(key, steps));
        }
        Ok(Self(keys))
    }
}

impl fmt::Display for Moves {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        for run in self.0.chunk_by(char::eq) {
            write!(f, "{}{}", run.len(), run[0])?;
        }
        Ok(())
    }
}
