//! Reaching a host: trying all its addresses, again and again, until a handshake succeeds.
//!
//! QUIC doubles its wait after each unanswered try: 0.3, 0.6, 1.2, 2.4, 4.8 s. A link that came
//! back after 5 s would lie idle for 4 more. So each address also gets a fresh handshake every
//! second, with fresh timers. The one that has got furthest goes on beside it,
//! for a host that is merely far.

use std::net::SocketAddr;
use std::time::Duration;

use backswing_shared::internal::quic::{self, IDLE_TIMEOUT, Packet};

use super::link::{Link, Settings, explain};
use super::withdrawn::Withdrawn;
use crate::ConnectionError;

/// Each further address of a name is tried this much later,
/// unless an earlier one has answered (RFC 8305).
pub(super) const STAGGER: Duration = Duration::from_millis(250);
/// An invite's own are in no order, and most lead nowhere.
pub(super) const INVITE_STAGGER: Duration = Duration::from_millis(15);
const FRESH_TRY_EVERY: Duration = Duration::from_secs(1);
/// Once the wrong host has answered at one address, the others get this long.
const SECOND_OPINION: Duration = Duration::from_secs(1);

pub(super) struct Dialler {
    settings: Settings,
    tried: Vec<SocketAddr>,
    /// The addresses that may yet be the host's.
    candidates: Vec<Candidate>,
    /// The one of them that leads through a TURN server.
    relay: Option<SocketAddr>,
    is_answered: bool,
    refusal: Option<ConnectionError>,
    give_up_at: Duration,
}

struct Candidate {
    address: SocketAddr,
    next_try: Duration,
    /// At most two, the older first.
    tries: Vec<Link>,
}

impl Dialler {
    pub fn new(
        now: Duration,
        settings: Settings,
        addresses: Vec<SocketAddr>,
        stagger: Duration,
    ) -> Self {
        let candidate = |(place, &address)| Candidate {
            address,
            next_try: now + stagger * place,
            tries: Vec::new(),
        };
        Self {
            settings,
            candidates: (0..).zip(&addresses).map(candidate).collect(),
            tried: addresses,
            relay: None,
            is_answered: false,
            refusal: None,
            give_up_at: now + IDLE_TIMEOUT,
        }
    }

    /// Adds an address that can't be tried until [`start_relay`](Self::start_relay).
    #[cfg(feature = "turn")]
    pub fn expect_relay(&mut self, address: SocketAddr) {
        self.relay = Some(address);
        self.candidates.push(Candidate {
            address,
            next_try: Duration::MAX,
            tries: Vec::new(),
        });
    }

    #[cfg(feature = "turn")]
    pub fn start_relay(&mut self, now: Duration) {
        for candidate in &mut self.candidates {
            if candidate.next_try == Duration::MAX {
                candidate.next_try = now;
            }
        }
    }

    /// Unless somebody has answered.
    #[cfg(feature = "turn")]
    pub fn give_up_by(&mut self, time: Duration) {
        if !self.is_answered {
            self.give_up_at = self.give_up_at.min(time);
        }
    }

    pub fn links(&mut self) -> impl Iterator<Item = &mut Link> {
        self.candidates
            .iter_mut()
            .flat_map(|candidate| &mut candidate.tries)
    }

    pub fn handle_packet(&mut self, now: Duration, packet: &Packet) {
        let is_sender = |candidate: &&mut Candidate| candidate.address == packet.from;
        let Some(candidate) = self.candidates.iter_mut().find(is_sender) else {
            return;
        };
        for link in &mut candidate.tries {
            link.handle_packet(now, packet.clone());
            if link.is_answered() && !self.is_answered && self.refusal.is_none() {
                self.is_answered = true;
                self.give_up_at = now + IDLE_TIMEOUT;
            }
        }
    }

    pub fn poll_timeout(&mut self) -> Duration {
        let next_tries = self.candidates.iter().map(|candidate| candidate.next_try);
        let own = next_tries.fold(self.give_up_at, Duration::min);
        self.links()
            .filter_map(|link| link.connection.poll_timeout())
            .fold(own, Duration::min)
    }

    /// Handshakes that it is done with go to `withdrawn`.
    pub fn handle_timeout(&mut self, now: Duration, withdrawn: &mut Withdrawn) {
        for link in self.links() {
            link.handle_timeout(now);
        }
        for candidate in &mut self.candidates {
            if now >= candidate.next_try && now < self.give_up_at {
                candidate.try_afresh(now, &self.settings, withdrawn);
            }
        }
    }

    /// The link whose handshake succeeded, or why none will. Then [`withdraw`](Self::withdraw).
    pub fn poll_outcome(
        &mut self,
        now: Duration,
        withdrawn: &mut Withdrawn,
    ) -> Option<Result<Link, ConnectionError>> {
        for candidate in &mut self.candidates {
            let has_succeeded = |link: &mut Link| link.connection.has_shaken_hands();
            if let Some(link) = candidate.tries.extract_if(.., has_succeeded).next() {
                return Some(Ok(link));
            }
        }
        self.candidates.retain_mut(|candidate| {
            let Some(refusal) = candidate.refusal() else {
                return true;
            };
            // Far from the host, its private addresses may be anybody's.
            let is_stranger = matches!(refusal, ConnectionError::WrongFingerprint)
                && self.relay.is_some_and(|relay| relay != candidate.address);
            if is_stranger {
                self.is_answered = false;
            } else {
                self.refusal = Some(refusal);
                self.give_up_at = self.give_up_at.min(now + SECOND_OPINION);
            }
            withdrawn.add(now, candidate.tries.drain(..));
            false
        });
        (self.candidates.is_empty() || now >= self.give_up_at).then(|| Err(self.failure()))
    }

    /// Ends every handshake that is still going on.
    pub fn withdraw(self, now: Duration, withdrawn: &mut Withdrawn) {
        for candidate in self.candidates {
            withdrawn.add(now, candidate.tries);
        }
    }

    fn failure(&mut self) -> ConnectionError {
        match self.refusal.take() {
            Some(refusal) => refusal,
            None if self.is_answered => {
                ConnectionError::Lost("the handshake was answered, but never finished".to_owned())
            }
            None => ConnectionError::NobodyListening {
                tried: self.tried.clone(),
            },
        }
    }
}

impl Candidate {
    fn try_afresh(&mut self, now: Duration, settings: &Settings, withdrawn: &mut Withdrawn) {
        self.next_try = now + FRESH_TRY_EVERY;
        self.tries.retain(|link| !link.connection.is_drained());
        if let [older, newer] = &self.tries[..] {
            let behind = if newer.is_answered() && !older.is_answered() {
                0
            } else {
                1
            };
            withdrawn.add(now, [self.tries.remove(behind)]);
        }
        self.tries.extend(Link::open(now, settings, self.address));
    }

    /// Why a handshake here failed, if it was not for silence.
    fn refusal(&self) -> Option<ConnectionError> {
        self.tries
            .iter()
            .filter_map(|link| link.connection.loss())
            .find(|loss| **loss != quic::ConnectionError::TimedOut)
            .map(explain)
    }
}
