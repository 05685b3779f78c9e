//! How a host is set up.

use std::time::Duration;

use backswing_shared::internal::settings::{LONGEST_SETTING, exhaustive};
use backswing_shared::internal::test_switches::Techniques;
use backswing_shared::{DodgeRule, LateTarget, MaxRewind, TICKS_PER_SECOND, Tuning};

/// How many guests a host takes unless it is told otherwise.
pub const DEFAULT_GUESTS: usize = 64;

/// The most guests that any host takes. A later release may raise it.
pub const MAX_GUESTS: usize = 1024;

/// A host's settings. Start from the default, and set what you need.
///
/// ```
/// use backswing_host::HostOptions;
/// use backswing_shared::MaxRewind;
///
/// let options = HostOptions::default().max_rewind(MaxRewind::Auto).max_guests(4);
/// ```
#[derive(Clone, Debug)]
#[must_use]
pub struct HostOptions {
    pub(crate) tuning: Tuning,
    snapshot_rate: Option<u32>,
    max_rewind: Option<MaxRewind>,
    pub(crate) max_movement_rewind: Duration,
    pub(crate) dodge_rule: DodgeRule,
    pub(crate) late_target: LateTarget,
    pub(crate) max_guests: usize,
    pub(crate) techniques: Techniques,
    pub(crate) probed: bool,
}

impl Default for HostOptions {
    fn default() -> Self {
        Self {
            tuning: Tuning::default(),
            snapshot_rate: None,
            max_rewind: None,
            max_movement_rewind: LONGEST_SETTING,
            dodge_rule: DodgeRule::default(),
            late_target: LateTarget::default(),
            max_guests: DEFAULT_GUESTS,
            techniques: Techniques::default(),
            probed: false,
        }
    }
}

impl HostOptions {
    /// The defaults for this host and its guests. Other settings override it, in any order.
    pub fn tuning(self, tuning: Tuning) -> Self {
        Self { tuning, ..self }
    }

    /// Snapshots a second, held within 1 to 60.
    pub fn snapshot_rate(self, rate: u32) -> Self {
        Self {
            snapshot_rate: Some(rate.clamp(1, TICKS_PER_SECOND)),
            ..self
        }
    }

    /// How far back to look when judging, held within a second.
    pub fn max_rewind(self, cap: MaxRewind) -> Self {
        Self {
            max_rewind: Some(cap),
            ..self
        }
    }

    /// How old a picture a step may move in. By default that is as old as [`MaxRewind::Auto`] or
    /// the cap allows, so that a far player can ride a platform, and could pass a door that shut
    /// that long ago. Looks, such as a door's, can be up to 200 ms older than the picture.
    pub fn max_movement_rewind(self, max_movement_rewind: Duration) -> Self {
        Self {
            max_movement_rewind,
            ..self
        }
    }

    /// Whose picture decides whether a threat struck.
    pub fn dodge_rule(self, dodge_rule: DodgeRule) -> Self {
        Self { dodge_rule, ..self }
    }

    /// What to do when an attack's target is a player whose steps are late.
    pub fn late_target(self, late_target: LateTarget) -> Self {
        Self {
            late_target,
            ..self
        }
    }

    /// How many guests may play at once: 64 by default, and at most [`MAX_GUESTS`].
    pub fn max_guests(self, max_guests: usize) -> Self {
        Self {
            max_guests: max_guests.min(MAX_GUESTS),
            ..self
        }
    }

    /// The cap that is the same for every guest, or nothing if it is automatic.
    pub fn fixed_cap(&self) -> Option<Duration> {
        let max_rewind = self.max_rewind.unwrap_or(self.tuning.max_rewind());
        match max_rewind.into() {
            exhaustive::MaxRewind::Fixed(cap) => Some(cap.min(LONGEST_SETTING)),
            exhaustive::MaxRewind::Auto => None,
        }
    }

    pub(crate) fn snapshots_per_second(&self) -> u32 {
        self.snapshot_rate.unwrap_or(self.tuning.snapshot_rate())
    }

    #[doc(hidden)]
    pub fn simulated(self, techniques: Techniques) -> Self {
        Self {
            techniques,
            probed: true,
            ..self
        }
    }
}
