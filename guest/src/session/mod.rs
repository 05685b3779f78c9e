//! A guest's stay in a match, over any transport: joining, playing, reconnecting and leaving.

mod error;
mod loading;
mod transport;

use std::time::Duration;

use backswing_shared::{Channel, Game, Goodbye};

pub use self::error::ConnectionError;
use self::loading::Loading;
pub use self::transport::{Transport, TransportEvent, TransportStats};
use crate::{Guest, Summary, Traffic};

/// How long a guest that is leaving waits for its last verdicts.
const FAREWELL_WITHIN: Duration = Duration::from_secs(3);
/// How long it then stays, so that the host hears it go.
const CLOSING_TIME: Duration = Duration::from_millis(300);
/// The pause between attempts to reconnect.
const RETRY_AFTER: Duration = Duration::from_millis(500);

/// Joins a [`Guest`] to a [`Transport`], with no I/O and no clock.
///
/// Whenever the transport has news, and at [`poll_timeout`](Self::poll_timeout): call
/// [`receive`](Self::receive), make the guest's steps, and call [`send`](Self::send). Go on until
/// [`poll_ending`](Self::poll_ending) gives something.
pub struct Session<T> {
    transport: T,
    phase: Phase,
    joined_at: Option<Duration>,
    /// From the loss of a connection until the first snapshot of the next.
    outage: Option<Outage>,
    is_step_due: bool,
    traffic: Traffic,
    /// The connection's counts, when they were last added to the traffic.
    counted: TransportStats,
}

enum Phase {
    Connecting,
    Loading(Loading),
    Playing,
    WaitingToRetry {
        until: Duration,
    },
    Leaving {
        give_up_at: Duration,
    },
    Closing {
        give_up_at: Duration,
        ending: Result<Goodbye, ConnectionError>,
    },
    Ended,
}

struct Outage {
    /// What to say if it doesn't end.
    cause: ConnectionError,
    give_up_at: Duration,
}

impl<T: Transport> Session<T> {
    /// Starts to join.
    pub fn new(now: Duration, mut transport: T) -> Self {
        transport.connect(now);
        Self {
            transport,
            phase: Phase::Connecting,
            joined_at: None,
            outage: None,
            is_step_due: false,
            traffic: Traffic::default(),
            counted: TransportStats::default(),
        }
    }

    /// What it runs on.
    pub fn transport(&self) -> &T {
        &self.transport
    }

    /// The same, to drive it.
    pub fn transport_mut(&mut self) -> &mut T {
        &mut self.transport
    }

    /// Whether the guest has ever had a snapshot.
    pub fn has_joined(&self) -> bool {
        self.joined_at.is_some()
    }

    /// How the connection stands.
    pub fn traffic(&self) -> Traffic {
        self.traffic
    }

    /// When there is next something to do, if the transport has no news before then.
    pub fn poll_timeout<G: Game>(&self, guest: &Guest<G>) -> Option<Duration> {
        let out_of_patience = self.outage.as_ref().map(|outage| outage.give_up_at);
        let times = match &self.phase {
            Phase::Connecting => [out_of_patience, None],
            Phase::Loading(loading) => [Some(loading.give_up_at()), None],
            Phase::Playing => [guest.next_step(), None],
            Phase::WaitingToRetry { until } => [Some(*until), out_of_patience],
            Phase::Leaving { give_up_at } => [Some(*give_up_at), guest.next_step()],
            Phase::Closing { give_up_at, .. } => [Some(*give_up_at), None],
            Phase::Ended => [None, None],
        };
        times.into_iter().flatten().min()
    }

    /// Gives the guest all that has arrived, and acts on any time that has run out.
    pub fn receive<G: Game>(&mut self, now: Duration, guest: &mut Guest<G>) {
        while self.is_listening()
            && let Some(event) = self.transport.poll_event()
        {
            match self.handle_event(now, guest, event) {
                Ok(()) => self.follow_guest(now, guest),
                Err(error) => self.handle_failure(now, guest, error),
            }
        }
        self.handle_timeout(now, guest);
        self.is_step_due = guest.next_step().is_some_and(|due| due <= now);
    }

    /// Sends what the guest has queued. In play that waits for a step, to share its packet.
    pub fn send<G: Game>(&mut self, now: Duration, guest: &mut Guest<G>) {
        self.send_losing(now, guest, || false);
    }

    /// The same, for a test that loses datagrams of inputs. `is_lost` is asked about each.
    pub fn send_losing<G: Game>(
        &mut self,
        now: Duration,
        guest: &mut Guest<G>,
        mut is_lost: impl FnMut() -> bool,
    ) {
        let is_in_play = match self.phase {
            Phase::Loading(_) => false,
            Phase::Playing | Phase::Leaving { .. } if self.is_step_due => true,
            _ => return,
        };
        if is_in_play {
            self.count_traffic(now);
        }
        while let Some((channel, bytes)) = guest.poll_transmit() {
            if !(is_in_play && channel == Channel::Datagram && is_lost()) {
                self.transport.send(channel, bytes);
            }
        }
        guest.update_budget(now, |demand| self.transport.budget(now, demand));
        self.transport.flush(now);
        self.follow_guest(now, guest);
    }

    /// Starts to leave. A guest that is playing waits for its last verdicts.
    pub fn leave<G: Game>(&mut self, now: Duration, guest: &mut Guest<G>) {
        match self.phase {
            Phase::Playing => {
                guest.leave();
                self.phase = Phase::Leaving {
                    give_up_at: now + FAREWELL_WITHIN,
                };
            }
            Phase::Connecting | Phase::Loading(_) | Phase::WaitingToRetry { .. } => {
                self.give_up(now, guest);
            }
            Phase::Leaving { .. } | Phase::Closing { .. } | Phase::Ended => {}
        }
    }

    /// How the stay ended, once it has. It is given once.
    pub fn poll_ending(&mut self, now: Duration) -> Option<Result<Goodbye, ConnectionError>> {
        let Phase::Closing { give_up_at, .. } = self.phase else {
            return None;
        };
        if now < give_up_at && !self.transport.is_closed() {
            return None;
        }
        match std::mem::replace(&mut self.phase, Phase::Ended) {
            Phase::Closing { ending, .. } => Some(ending),
            _ => None,
        }
    }

    fn is_listening(&self) -> bool {
        !matches!(
            self.phase,
            Phase::WaitingToRetry { .. } | Phase::Closing { .. } | Phase::Ended
        )
    }

    fn handle_event<G: Game>(
        &mut self,
        now: Duration,
        guest: &mut Guest<G>,
        event: TransportEvent,
    ) -> Result<(), ConnectionError> {
        match event {
            TransportEvent::Connected => {
                guest.options.max_datagram = self.transport.max_datagram();
                guest.handle_connect();
                self.phase = Phase::Loading(Loading::new(now));
            }
            TransportEvent::Message(channel, bytes) => {
                if let Phase::Loading(loading) = &mut self.phase {
                    loading.count_message(channel, bytes.len())?;
                }
                guest.handle_message(now, channel, &bytes)?;
            }
            TransportEvent::Failed(error) => {
                return Err(match (&self.phase, error) {
                    // The transport's own patience runs out at about the same time as ours.
                    (Phase::Loading(loading), ConnectionError::Lost(_))
                        if now >= loading.give_up_at() =>
                    {
                        ConnectionError::Lost(loading.cause_of_stall())
                    }
                    (_, error) => error,
                });
            }
        }
        Ok(())
    }

    /// Moves on if the guest has: to play, or to its end.
    fn follow_guest<G: Game>(&mut self, now: Duration, guest: &mut Guest<G>) {
        if let Some(failure) = guest.failure.clone() {
            self.handle_failure(now, guest, failure.into());
        } else if guest.has_left() {
            self.end(now, guest, Ok(Goodbye::Left));
        } else if matches!(self.phase, Phase::Loading(_)) && guest.next_step().is_some() {
            self.phase = Phase::Playing;
            self.joined_at.get_or_insert(now);
            self.counted = self.transport.stats();
            self.traffic.way = self.transport.way();
            self.traffic.reconnecting = false;
            if self.outage.take().is_some() {
                tracing::info!("{} is back", guest.name());
            }
        }
    }

    fn handle_timeout<G: Game>(&mut self, now: Duration, guest: &mut Guest<G>) {
        let is_out_of_patience = self
            .outage
            .as_ref()
            .is_some_and(|outage| now >= outage.give_up_at);
        match &mut self.phase {
            Phase::Connecting | Phase::WaitingToRetry { .. } if is_out_of_patience => {
                self.give_up(now, guest);
            }
            Phase::WaitingToRetry { until } if now >= *until => self.connect(now),
            Phase::Loading(loading) => {
                loading.note(now, guest, self.transport.stats().reliable_bytes);
                if now >= loading.give_up_at() {
                    let error = ConnectionError::Lost(loading.cause_of_stall());
                    self.handle_failure(now, guest, error);
                }
            }
            Phase::Leaving { give_up_at } if now >= *give_up_at => {
                self.end(now, guest, Ok(Goodbye::Left));
            }
            _ => {}
        }
    }

    fn handle_failure<G: Game>(
        &mut self,
        now: Duration,
        guest: &mut Guest<G>,
        error: ConnectionError,
    ) {
        match (&self.phase, error) {
            // We are going anyway, so a failure now costs only the last verdicts.
            (Phase::Leaving { .. }, _) => self.end(now, guest, Ok(Goodbye::Left)),
            (Phase::Playing, ConnectionError::Lost(cause)) => self.reconnect(now, guest, cause),
            (Phase::Playing, ConnectionError::Refused(Goodbye::Restarting)) => {
                self.reconnect(now, guest, "the host stopped, to restart".to_owned());
            }
            (
                Phase::Playing,
                ConnectionError::Refused(reason @ (Goodbye::MatchOver | Goodbye::HostStopped)),
            ) => self.end(now, guest, Ok(reason)),
            (_, error) if self.outage.is_some() && error.may_pass() => {
                // Unlike silence, this may be something that only the player can mend.
                #[cfg(feature = "turn")]
                if let (ConnectionError::Turn(_), Some(outage)) = (&error, &mut self.outage) {
                    tracing::warn!("{} is still trying: {error}", guest.name());
                    outage.cause = error;
                }
                guest.handle_disconnect();
                self.phase = Phase::WaitingToRetry {
                    until: now + RETRY_AFTER,
                };
            }
            (_, error) => self.end(now, guest, Err(error)),
        }
    }

    fn reconnect<G: Game>(&mut self, now: Duration, guest: &mut Guest<G>, cause: String) {
        tracing::warn!(
            "{} lost its connection ({cause}); reconnecting",
            guest.name()
        );
        guest.handle_disconnect();
        self.traffic.reconnecting = true;
        self.outage = Some(Outage {
            cause: ConnectionError::Lost(cause),
            give_up_at: now.saturating_add(guest.options.reconnect_for),
        });
        self.connect(now);
    }

    fn connect(&mut self, now: Duration) {
        self.phase = Phase::Connecting;
        self.transport.connect(now);
    }

    /// Stops trying to join, or to come back.
    fn give_up<G: Game>(&mut self, now: Duration, guest: &mut Guest<G>) {
        let ending = match self.outage.take() {
            Some(outage) => Err(outage.cause),
            None => Ok(Goodbye::Left),
        };
        self.end(now, guest, ending);
    }

    fn end<G: Game>(
        &mut self,
        now: Duration,
        guest: &mut Guest<G>,
        ending: Result<Goodbye, ConnectionError>,
    ) {
        guest.handle_end();
        let reason = match ending {
            Err(ConnectionError::Protocol(_)) => Goodbye::Misbehaved,
            _ => Goodbye::Left,
        };
        self.transport.close(now, reason);
        // Whoever couldn't join wants to hear why at once.
        let give_up_at = if self.has_joined() {
            now + CLOSING_TIME
        } else {
            now
        };
        self.phase = Phase::Closing { give_up_at, ending };
    }

    fn count_traffic(&mut self, now: Duration) {
        let stats = self.transport.stats();
        self.traffic.up_bytes += stats.up_bytes - self.counted.up_bytes;
        self.traffic.down_bytes += stats.down_bytes - self.counted.down_bytes;
        self.traffic.elapsed = now - self.joined_at.unwrap_or(now);
        self.traffic.round_trip = stats.round_trip;
        self.traffic.fastest_round_trip = stats.fastest_round_trip;
        self.traffic.way = self.transport.way();
        self.counted = stats;
    }
}

/// A guest's run so far, on the bad link named `link`.
pub fn summary<G: Game>(guest: &Guest<G>, traffic: Traffic, link: String) -> Summary {
    let rate = |bytes: u64| {
        if traffic.elapsed.is_zero() {
            0.0
        } else {
            (bytes as f64 / traffic.elapsed.as_secs_f64()).round()
        }
    };
    Summary {
        name: guest.name().to_owned(),
        link,
        way: traffic.way,
        figures: guest.figures().clone(),
        up_bytes_per_s: rate(traffic.up_bytes),
        down_bytes_per_s: rate(traffic.down_bytes),
    }
}
