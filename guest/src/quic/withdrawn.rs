//! Handshakes that we have given up, because another got further.
//!
//! The host is told, so that it neither waits for them nor logs them as failures. That packet can
//! be lost too, so each is kept for as long as the host would wait, to say it again.

use std::collections::VecDeque;
use std::time::Duration;

use backswing_shared::Goodbye;
use backswing_shared::internal::quic::{IDLE_TIMEOUT, Packet, is_handshake};

use super::link::Link;
use crate::outbox::push_bounded;

const MAX_KEPT: usize = 16;

/// Each with the time at which to forget it, the oldest first.
#[derive(Default)]
pub(super) struct Withdrawn(VecDeque<(Duration, Link)>);

impl Withdrawn {
    pub fn add(&mut self, now: Duration, links: impl IntoIterator<Item = Link>) {
        for mut link in links {
            link.connection.close(now, Goodbye::Left);
            push_bounded(&mut self.0, (now + IDLE_TIMEOUT, link), MAX_KEPT);
        }
    }

    pub fn handle_packet(&mut self, now: Duration, packet: &Packet) {
        if is_handshake(&packet.bytes) {
            for link in self.links() {
                link.handle_packet(now, packet.clone());
            }
        }
    }

    pub fn forget_old(&mut self, now: Duration) {
        self.0.retain(|(until, _)| now < *until);
    }

    pub fn links(&mut self) -> impl Iterator<Item = &mut Link> {
        self.0.iter_mut().map(|(_, link)| link)
    }
}
