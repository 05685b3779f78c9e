//! Saying in the log which way a guest goes, when its invite gives it a choice.

use std::time::Duration;

use backswing_shared::Invite;

use crate::{Traffic, Way};

#[derive(Default)]
pub(super) struct WayLog {
    has_choice: bool,
    started: Duration,
    told: Option<Way>,
}

impl WayLog {
    pub fn new(invite: &Invite, now: Duration) -> Self {
        Self {
            has_choice: invite.relay().is_some(),
            started: now,
            told: None,
        }
    }

    pub fn note(&mut self, now: Duration, name: &str, traffic: &Traffic) {
        let (way, is_playing) = (traffic.way, !traffic.elapsed.is_zero());
        if self.has_choice && is_playing && self.told != Some(way) {
            self.told = Some(way);
            let seconds = (now - self.started).as_secs_f64();
            // A target of its own lets a quiet program show just this.
            tracing::info!(
                target: "backswing_guest::way",
                "the connection of {name} is {way}, after {seconds:.2} s"
            );
        }
    }
}
