//! What a [`Client`](super::Client)'s session runs on: QUIC, or the game's own transport.

use std::io;
use std::pin::Pin;
use std::sync::Mutex;
use std::task::Context;
use std::time::Duration;

use backswing_shared::internal::io::{Clock, lock};
use backswing_shared::internal::rate_control::{Budget, Demand};
use backswing_shared::internal::transport::POLL_EVERY;
use backswing_shared::{Channel, Goodbye, Socket};
use bytes::Bytes;
use tokio::time::Sleep;

use super::driver::QuicTransport;
use crate::Way;
use crate::session::{Transport, TransportEvent, TransportStats};
use crate::transport::TransportClient;

pub(super) enum Carrier {
    Quic(QuicTransport),
    // In a mutex only so that a client stays `Sync` and `UnwindSafe`.
    Own(Box<Mutex<Polled>>),
}

/// A game's transport, and the timer by which it is polled.
pub(super) struct Polled {
    client: TransportClient,
    clock: Clock,
    timer: Pin<Box<Sleep>>,
}

impl Carrier {
    pub fn own(client: TransportClient, clock: Clock) -> Self {
        let timer = Box::pin(clock.sleep_until(Duration::ZERO));
        let polled = Polled {
            client,
            clock,
            timer,
        };
        Self::Own(Box::new(polled.into()))
    }

    /// Has `context` woken when there may be news.
    pub fn watch(&self, context: &mut Context) {
        match self {
            Self::Quic(quic) => quic.watch(context),
            Self::Own(polled) => lock(polled).poll(context),
        }
    }

    /// Sends what the session has flushed.
    pub fn send_packets(&self) {
        match self {
            Self::Quic(quic) => quic.send_packets(),
            Self::Own(polled) => {
                let Polled { client, clock, .. } = &mut *lock(polled);
                client.transmit(clock.now());
            }
        }
    }

    pub fn rebind(&self, socket: Socket) -> io::Result<()> {
        match self {
            Self::Quic(quic) => quic.rebind(socket),
            Self::Own(_) => Err(io::ErrorKind::Unsupported.into()),
        }
    }

    fn read<T>(&self, read: impl FnOnce(&dyn Transport) -> T) -> T {
        match self {
            Self::Quic(quic) => read(quic),
            Self::Own(polled) => read(&lock(polled).client),
        }
    }

    fn change<T>(&mut self, change: impl FnOnce(&mut dyn Transport) -> T) -> T {
        match self {
            Self::Quic(quic) => change(quic),
            Self::Own(polled) => change(&mut lock(polled).client),
        }
    }
}

impl Polled {
    fn poll(&mut self, context: &mut Context) {
        let now = self.clock.now();
        self.client.poll(now);
        let next = self.clock.instant_of(now + POLL_EVERY);
        self.timer.as_mut().reset(next);
        if self.timer.as_mut().poll(context).is_ready() {
            context.waker().wake_by_ref();
        }
    }
}

impl Transport for Carrier {
    fn connect(&mut self, now: Duration) {
        self.change(|transport| transport.connect(now));
    }

    fn poll_event(&mut self) -> Option<TransportEvent> {
        self.change(|transport| transport.poll_event())
    }

    fn max_datagram(&self) -> usize {
        self.read(|transport| transport.max_datagram())
    }

    fn send(&mut self, channel: Channel, bytes: Bytes) {
        self.change(|transport| transport.send(channel, bytes));
    }

    fn flush(&mut self, now: Duration) {
        self.change(|transport| transport.flush(now));
    }

    fn budget(&mut self, now: Duration, demand: Demand) -> Budget {
        self.change(|transport| transport.budget(now, demand))
    }

    fn close(&mut self, now: Duration, reason: Goodbye) {
        self.change(|transport| transport.close(now, reason));
    }

    fn is_closed(&self) -> bool {
        self.read(|transport| transport.is_closed())
    }

    fn stats(&self) -> TransportStats {
        self.read(|transport| transport.stats())
    }

    fn way(&self) -> Way {
        self.read(|transport| transport.way())
    }
}
