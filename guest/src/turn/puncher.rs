//! Hole punching: finding a direct path to a host that was reached through a relay, and going back
//! to the relay if that path fails.
//!
//! ```text
//! through the relay   guest: Offer, "I am at G"        host: Answer, "I am at H"
//! directly            guest: Check, to H               host: Reply, to G, with a token
//! directly            guest: Check, with the token     host: Reply, "I now send this way"
//! ```
//!
//! The first direct packets are lost, but each opens its own router for the other's. Play goes on
//! through the relay until the last reply, so the change loses nothing. The way back is also made
//! before the old one is left: a guest returns only when the relay answers and the
//! direct path doesn't.

use std::net::{IpAddr, SocketAddr};
use std::time::Duration;

use backswing_shared::internal::turn::{Signal, Token};

/// Signals that want an answer are sent this often.
const REPEAT: Duration = Duration::from_millis(100);

/// A round of punching lasts this long, and so does the wait for a path to be confirmed.
const ROUND: Duration = Duration::from_secs(2);

/// The rest after a round that failed starts at the first, and doubles up to the second.
const FIRST_REST: Duration = Duration::from_secs(5);
const LONGEST_REST: Duration = Duration::from_secs(160);

/// A punched path is checked this often, or when nothing has come on it for the second.
const CHECK_EVERY: Duration = Duration::from_secs(1);
const SUSPICIOUS_SILENCE: Duration = Duration::from_millis(200);

/// It has failed when checks have gone unanswered for this long, beyond a round trip.
const PATIENCE: Duration = Duration::from_millis(500);

/// Meanwhile an offer this often keeps the way through the relay open.
const RELAY_KEEP_ALIVE: Duration = Duration::from_secs(10);

/// A signal to send.
#[derive(Debug, PartialEq)]
pub(super) enum Outgoing {
    Relayed(Signal),
    Direct(SocketAddr, Signal),
}

pub(super) struct Puncher {
    /// The host's addresses on its own networks.
    host_ips: Vec<IpAddr>,
    /// Where the host may be, once it has answered.
    candidates: Vec<SocketAddr>,
    state: State,
    rest: Duration,
    signalled_at: Option<Duration>,
    offered_at: Duration,
    round_trip: Duration,
}

enum State {
    /// A round may be yet to start.
    Searching {
        from: Duration,
    },
    Confirming {
        path: Path,
        give_up_at: Duration,
    },
    Punched {
        path: Path,
        heard_at: Duration,
        unanswered_since: Option<Duration>,
    },
    /// The host doesn't punch.
    Declined,
}

#[derive(Clone, Copy)]
struct Path {
    host: SocketAddr,
    token: Token,
}

impl Puncher {
    pub fn new(now: Duration, host_ips: Vec<IpAddr>) -> Self {
        Self {
            host_ips,
            candidates: Vec::new(),
            state: State::Searching { from: now },
            rest: FIRST_REST,
            signalled_at: None,
            offered_at: now,
            round_trip: Duration::ZERO,
        }
    }

    /// Where to send, unless it is through the relay.
    pub fn punched_path(&self) -> Option<SocketAddr> {
        match self.state {
            State::Punched { path, .. } => Some(path.host),
            _ => None,
        }
    }

    /// Says whether a packet that isn't a signal came from the host.
    pub fn handle_data(&mut self, now: Duration, from: SocketAddr) -> bool {
        match &mut self.state {
            State::Punched { path, heard_at, .. } if path.host == from => *heard_at = now,
            State::Confirming { path, .. } if path.host == from => {}
            _ => return self.candidates.contains(&from),
        }
        true
    }

    pub fn handle_answer(&mut self, now: Duration, direct: Option<(SocketAddr, u16)>) {
        let Some((public, own_port)) = direct else {
            self.state = State::Declined;
            return;
        };
        // On one network, the router may not pass packets back in at its own public address.
        let neighbours = self.host_ips.iter();
        let neighbours = neighbours.map(|&ip| SocketAddr::new(ip, own_port));
        let is_news = self.candidates.last() != Some(&public);
        self.candidates = neighbours.filter(|&near| near != public).collect();
        self.candidates.push(public);
        match self.state {
            State::Searching { .. } if is_news => self.signalled_at = None,
            State::Punched {
                unanswered_since: Some(since),
                ..
            } if now >= since + self.round_trip + PATIENCE => {
                self.state = State::Searching { from: now };
            }
            _ => {}
        }
    }

    pub fn handle_reply(&mut self, now: Duration, from: SocketAddr, token: Token, is_used: bool) {
        let replied = Path { host: from, token };
        match &mut self.state {
            State::Searching { .. } => {
                self.state = State::Confirming {
                    path: replied,
                    give_up_at: now + ROUND + self.round_trip,
                };
                self.signalled_at = None;
            }
            State::Confirming { path, .. } | State::Punched { path, .. } if path.host == from => {
                // Our router may have given us another port, which has another token.
                *path = replied;
                if is_used {
                    self.rest = FIRST_REST;
                    self.state = State::Punched {
                        path: replied,
                        heard_at: now,
                        unanswered_since: None,
                    };
                }
            }
            _ => {}
        }
    }

    pub fn poll_timeout(&self) -> Option<Duration> {
        let after = |wait| self.signalled_at.map_or(Duration::ZERO, |at| at + wait);
        match self.state {
            State::Searching { from } => Some(after(REPEAT).max(from)),
            State::Confirming { .. } => Some(after(REPEAT)),
            State::Punched {
                unanswered_since: Some(since),
                ..
            } => Some(after(REPEAT).max(since + self.round_trip + REPEAT)),
            State::Punched { heard_at, .. } => {
                Some(after(CHECK_EVERY).min(heard_at + SUSPICIOUS_SILENCE))
            }
            State::Declined => None,
        }
    }

    /// The signals that are due. `public` is our own address, as the server sees it.
    pub fn handle_timeout(
        &mut self,
        now: Duration,
        public: Option<SocketAddr>,
        round_trip: Duration,
    ) -> Vec<Outgoing> {
        if self.poll_timeout().is_none_or(|due| now < due) {
            return Vec::new();
        }
        (self.signalled_at, self.round_trip) = (Some(now), round_trip);
        let check = |host, token| Outgoing::Direct(host, Signal::Check { token });
        match &mut self.state {
            State::Searching { from } if now < *from + ROUND + round_trip => {
                let mut signals = vec![Outgoing::Relayed(Signal::Offer { public })];
                signals.extend(self.candidates.iter().map(|&host| check(host, None)));
                signals
            }
            State::Confirming { path, give_up_at } if now < *give_up_at => {
                vec![check(path.host, Some(path.token))]
            }
            State::Searching { .. } | State::Confirming { .. } => {
                let from = now + self.rest;
                self.state = State::Searching { from };
                self.rest = (self.rest * 2).min(LONGEST_REST);
                Vec::new()
            }
            State::Punched {
                path,
                unanswered_since,
                ..
            } => {
                let mut signals = vec![check(path.host, Some(path.token))];
                if unanswered_since.is_some() || now >= self.offered_at + RELAY_KEEP_ALIVE {
                    self.offered_at = now;
                    signals.push(Outgoing::Relayed(Signal::Offer { public: None }));
                }
                unanswered_since.get_or_insert(now);
                signals
            }
            State::Declined => Vec::new(),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn ms(ms: u64) -> Duration {
        Duration::from_millis(ms)
    }

    #[test]
    fn a_path_is_used_once_the_host_uses_it_and_left_only_when_the_relay_answers() {
        let host = "192.0.2.1:6002".parse().unwrap();
        let mut puncher = Puncher::new(ms(0), Vec::new());
        puncher.handle_answer(ms(50), Some((host, 6002)));
        puncher.handle_reply(ms(80), host, [7; 8], false);
        let token = Some([7; 8]);
        let sent = puncher.handle_timeout(ms(80), None, ms(30));
        assert_eq!(sent, [Outgoing::Direct(host, Signal::Check { token })]);
        assert_eq!(puncher.punched_path(), None);
        puncher.handle_reply(ms(110), host, [7; 8], true);

        for now in 110..5000 {
            puncher.handle_timeout(ms(now), None, ms(30));
        }
        assert_eq!(puncher.punched_path(), Some(host));
        puncher.handle_answer(ms(5000), Some((host, 6002)));
        assert_eq!(puncher.punched_path(), None);
    }
}
