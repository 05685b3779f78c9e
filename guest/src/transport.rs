//! A guest's session on a game's own transport.

use std::collections::VecDeque;
use std::io;
use std::time::Duration;

use backswing_shared::internal::quic::IDLE_TIMEOUT;
use backswing_shared::internal::rate_control::{Budget, Demand};
use backswing_shared::internal::text::clean_reason;
use backswing_shared::internal::transport::{
    End, Link, MAX_EVENTS_AT_ONCE, Side, message_bytes_of,
};
use backswing_shared::internal::wire::{MAX_DATAGRAM, Malformed};
use backswing_shared::{Channel, Connect, ConnectionId, Goodbye, TransportEvent as GamesEvent};
use bytes::Bytes;

use crate::session::{Transport, TransportEvent, TransportStats};
use crate::{ConnectionError, ProtocolError};

/// Makes a session's [`Transport`] of a game's, with no clock. Call [`poll`](Self::poll) every
/// millisecond, and then let the session receive.
pub struct TransportClient {
    transport: Box<dyn Connect>,
    message_bytes: usize,
    state: State,
    news: VecDeque<TransportEvent>,
    /// Those of the last connection, which the session may read after it has ended.
    stats: TransportStats,
}

enum State {
    Idle,
    Connecting {
        id: ConnectionId,
        give_up_at: Duration,
    },
    Open(ConnectionId, Box<Link>),
    /// The session has done with it, and its goodbye is on the way.
    Closing(ConnectionId, Box<Link>),
}

impl State {
    fn id(&self) -> Option<ConnectionId> {
        match self {
            Self::Idle => None,
            Self::Connecting { id, .. } | Self::Open(id, _) | Self::Closing(id, _) => Some(*id),
        }
    }
}

impl TransportClient {
    /// It fails if the transport's messages are too small.
    pub fn new(transport: Box<dyn Connect>) -> io::Result<Self> {
        Ok(Self {
            message_bytes: message_bytes_of(&*transport)?,
            transport,
            state: State::Idle,
            news: VecDeque::new(),
            stats: TransportStats::default(),
        })
    }

    /// Takes what has come.
    pub fn poll(&mut self, now: Duration) {
        for _ in 0..MAX_EVENTS_AT_ONCE {
            let Some(event) = self.transport.poll_event() else {
                break;
            };
            if let Err(end) = self.handle_event(now, event) {
                self.end(now, end);
            }
        }
        if matches!(self.state, State::Connecting { give_up_at, .. } if now >= give_up_at) {
            self.end(now, End::Lost("nobody answered".to_owned()));
        }
        if let State::Open(_, link) = &self.state {
            let (up_bytes, down_bytes) = link.bytes_each_way();
            let (round_trip, fastest_round_trip) = link.round_trips();
            self.stats = TransportStats {
                up_bytes,
                down_bytes,
                reliable_bytes: link.stream_bytes_read(),
                round_trip,
                fastest_round_trip,
            };
        }
    }

    /// Sends what is due. Call it after the session has had its turn.
    pub fn transmit(&mut self, now: Duration) {
        if let State::Open(_, link) | State::Closing(_, link) = &mut self.state
            && let Err(end) = link.transmit(now, &mut *self.transport)
        {
            self.end(now, end);
        }
        self.transport.flush();
    }

    fn handle_event(&mut self, now: Duration, event: GamesEvent) -> Result<(), End> {
        let ours = self.state.id();
        match (event, &mut self.state) {
            (GamesEvent::Connected(id), State::Connecting { .. }) if Some(id) == ours => {
                let link = Link::new(now, id, Side::Guest, self.message_bytes);
                self.state = State::Open(id, Box::new(link));
                self.news.push_back(TransportEvent::Connected);
            }
            (GamesEvent::Message(id, channel, bytes), State::Open(_, link)) if Some(id) == ours => {
                link.handle_message(now, channel, &bytes)?;
                while let Some((channel, bytes)) = link.poll_message()? {
                    self.news.push_back(TransportEvent::Message(channel, bytes));
                }
            }
            (GamesEvent::Message(id, channel, bytes), State::Closing(_, link))
                if Some(id) == ours =>
            {
                link.handle_message(now, channel, &bytes)?;
            }
            (GamesEvent::Disconnected(id, cause), _) if Some(id) == ours => {
                return Err(End::Lost(clean_reason(&cause)));
            }
            _ => {}
        }
        Ok(())
    }

    fn end(&mut self, now: Duration, end: End) {
        let error = match (&self.state, end) {
            (State::Idle | State::Closing(..), _) => return self.drop_connection(),
            (State::Connecting { .. }, End::Lost(cause)) => ConnectionError::Unreachable { cause },
            (_, End::Lost(cause)) => ConnectionError::Lost(cause),
            (_, End::Goodbye(reason)) => ConnectionError::Refused(reason),
            (_, End::OtherVersion) => ConnectionError::Refused(Goodbye::OtherVersion),
            (_, End::Fault(Malformed(what))) => ProtocolError(what).into(),
        };
        match error {
            ConnectionError::Protocol(_) => self.close(now, Goodbye::Misbehaved),
            _ => self.drop_connection(),
        }
        self.news.push_back(TransportEvent::Failed(error));
    }

    /// With no goodbye, so that the host keeps our player.
    fn drop_connection(&mut self) {
        if let Some(id) = self.state.id() {
            self.transport.close(id);
        }
        self.state = State::Idle;
    }
}

impl Transport for TransportClient {
    fn connect(&mut self, now: Duration) {
        self.drop_connection();
        self.news.clear();
        self.stats = TransportStats::default();
        match self.transport.connect() {
            Ok(id) => {
                let give_up_at = now + IDLE_TIMEOUT;
                self.state = State::Connecting { id, give_up_at };
            }
            Err(error) => {
                let cause = clean_reason(&error.to_string());
                let error = ConnectionError::Unreachable { cause };
                self.news.push_back(TransportEvent::Failed(error));
            }
        }
    }

    fn poll_event(&mut self) -> Option<TransportEvent> {
        self.news.pop_front()
    }

    fn max_datagram(&self) -> usize {
        match &self.state {
            State::Open(_, link) => link.max_datagram(),
            _ => MAX_DATAGRAM,
        }
    }

    fn send(&mut self, channel: Channel, bytes: Bytes) {
        if let State::Open(_, link) = &mut self.state {
            link.send(channel, bytes);
        }
    }

    fn flush(&mut self, _: Duration) {
        if let State::Open(_, link) = &mut self.state {
            link.flush();
        }
    }

    fn budget(&mut self, now: Duration, demand: Demand) -> Budget {
        match &mut self.state {
            State::Open(_, link) => link.budget(now, demand),
            _ => Budget::UNLIMITED,
        }
    }

    fn close(&mut self, now: Duration, reason: Goodbye) {
        match std::mem::replace(&mut self.state, State::Idle) {
            State::Idle => {}
            State::Connecting { id, .. } => self.transport.close(id),
            State::Open(id, mut link) | State::Closing(id, mut link) => {
                link.close(now, reason);
                self.state = State::Closing(id, link);
            }
        }
    }

    fn is_closed(&self) -> bool {
        matches!(self.state, State::Idle)
    }

    fn stats(&self) -> TransportStats {
        self.stats
    }
}

impl Drop for TransportClient {
    fn drop(&mut self) {
        self.drop_connection();
    }
}
