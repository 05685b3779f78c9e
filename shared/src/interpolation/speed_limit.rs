//! How fast a view may move on, which keeps a guest from choosing its moments.

use crate::{HostTime, Span};

/// Holds the views of a guest's steps to the speed of an interpolation clock.
///
/// The host runs one to check stamps. The guest runs one with less slack, to know when it has
/// to declare a jump, so an honest guest always passes.
#[derive(Clone, Debug)]
pub struct SpeedLimit {
    slack: Span,
    /// The latest view that the next step may claim.
    furthest: Option<HostTime>,
}

impl SpeedLimit {
    /// The fastest interpolation clock, 1.05, over the slowest step clock, with a little to spare.
    const PER_STEP: Span = Span::micros(Span::TICK.as_micros() * 110 / 100);

    /// The guest's limit. Its slack covers one slow frame that several steps share.
    pub fn for_guest() -> Self {
        Self {
            slack: Span::ms(300),
            furthest: None,
        }
    }

    /// The host's limit.
    pub fn for_host() -> Self {
        Self {
            slack: Span::ms(400),
            furthest: None,
        }
    }

    /// Takes the view of the next step, and says whether a clock could have reached it.
    pub fn allows(&mut self, view: HostTime) -> bool {
        let furthest = self.furthest.unwrap_or(view + self.slack);
        self.furthest = Some(furthest.min(view + self.slack) + Self::PER_STEP);
        view <= furthest
    }

    /// Forgets the earlier steps, as after a declared jump.
    pub fn restart(&mut self) {
        self.furthest = None;
    }
}
