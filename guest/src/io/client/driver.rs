//! The sockets, the timer and the task around a [`QuicClient`].
//!
//! The task keeps the connection alive while the game does something else, such as loading.

use std::future::poll_fn;
use std::io;
use std::net::SocketAddr;
use std::pin::{Pin, pin};
use std::sync::{Arc, Mutex};
use std::task::{Context, Poll, Waker};
use std::time::Duration;

use backswing_shared::internal::io::{Clock, lock};
use backswing_shared::internal::quic::{Packet, QuicSetup};
use backswing_shared::internal::rate_control::{Budget, Demand};
use backswing_shared::{Channel, Goodbye, Invite, Socket};
use bytes::Bytes;
use tokio::time::Sleep;

use super::resolve::resolve_all;
use super::sockets::{Bind, Sockets};
use crate::quic::QuicClient;
use crate::session::{Transport, TransportEvent, TransportStats};
use crate::{ConnectionError, GuestOptions, Way};

/// After this many batches of packets, the task lets others run.
const MAX_BATCHES: usize = 16;

type Lookup = Pin<Box<dyn Future<Output = Result<Vec<SocketAddr>, ConnectionError>> + Send>>;

/// QUIC on sockets. Dropping it closes the connection.
pub(super) struct QuicTransport(Arc<Mutex<Driver>>);

struct Driver {
    quic: QuicClient,
    sockets: Sockets,
    clock: Clock,
    invite: Invite,
    #[cfg(feature = "turn")]
    punch: bool,
    lookup: Option<Lookup>,
    arrived: Vec<Packet>,
    /// When the task's timer goes off.
    wakes_at: Option<Duration>,
    task: Waker,
    session: Waker,
    is_dropped: bool,
}

impl QuicTransport {
    /// Starts its task on the current runtime.
    pub fn spawn(
        invite: &Invite,
        bind: Option<Bind>,
        options: &GuestOptions,
        clock: Clock,
    ) -> io::Result<Self> {
        if invite.relay().is_some() && cfg!(not(feature = "turn")) {
            tracing::warn!(
                "this game was built without `turn`, so it can't use the invite's relay"
            );
        }
        let runtime = tokio::runtime::Handle::try_current().map_err(io::Error::other)?;
        let driver = Arc::new(Mutex::new(Driver {
            quic: QuicClient::new(invite, QuicSetup::default())?,
            sockets: Sockets::new(bind, options),
            clock,
            invite: invite.clone(),
            #[cfg(feature = "turn")]
            punch: options.punch,
            lookup: None,
            arrived: Vec::new(),
            wakes_at: None,
            task: Waker::noop().clone(),
            session: Waker::noop().clone(),
            is_dropped: false,
        }));
        let transport = Self(driver.clone());
        runtime.spawn(async move {
            let mut timer = pin!(clock.sleep_until(Duration::ZERO));
            poll_fn(|context| lock(&driver).poll(context, timer.as_mut())).await;
        });
        Ok(transport)
    }

    /// Has `context` woken when there may be news. A new connection is started here, so that the
    /// game's own `bind` runs in the game's own task.
    pub fn watch(&self, context: &mut Context) {
        let mut driver = lock(&self.0);
        driver.session.clone_from(context.waker());
        if driver.poll_dial(context).is_ready() {
            driver.task.wake_by_ref();
            context.waker().wake_by_ref();
        }
    }

    /// Sends what the session has flushed. It is a call of its own so that the guest, which a
    /// window may be waiting to draw, need not be locked meanwhile.
    pub fn send_packets(&self) {
        let mut driver = lock(&self.0);
        let (now, was_full) = (driver.clock.now(), driver.sockets.is_full());
        driver.send(now);
        // The task is woken only if this leaves it something to do sooner.
        let due = driver.quic.poll_timeout();
        let is_sooner = due.is_some_and(|due| driver.wakes_at.is_none_or(|planned| due < planned));
        if is_sooner || (driver.sockets.is_full() && !was_full) {
            driver.task.wake_by_ref();
        }
    }

    pub fn rebind(&self, socket: Socket) -> io::Result<()> {
        let mut driver = lock(&self.0);
        let remote = driver.quic.remote_address();
        driver
            .sockets
            .replace(remote.ok_or(io::ErrorKind::NotConnected)?, socket)?;
        driver.quic.handle_rebind();
        driver.task.wake_by_ref();
        Ok(())
    }
}

impl Transport for QuicTransport {
    fn connect(&mut self, now: Duration) {
        let mut driver = lock(&self.0);
        driver.quic.connect(now);
        driver.session.wake_by_ref();
    }

    fn poll_event(&mut self) -> Option<TransportEvent> {
        lock(&self.0).quic.poll_event()
    }

    fn send(&mut self, channel: Channel, bytes: Bytes) {
        lock(&self.0).quic.send(channel, bytes);
    }

    fn flush(&mut self, _: Duration) {
        let mut driver = lock(&self.0);
        // The task may have read the clock since the session did.
        let now = driver.clock.now();
        driver.quic.flush(now);
    }

    fn budget(&mut self, _: Duration, demand: Demand) -> Budget {
        let mut driver = lock(&self.0);
        let now = driver.clock.now();
        driver.quic.budget(now, demand)
    }

    fn close(&mut self, _: Duration, reason: Goodbye) {
        let mut driver = lock(&self.0);
        let now = driver.clock.now();
        driver.quic.close(now, reason);
    }

    fn is_closed(&self) -> bool {
        lock(&self.0).quic.is_closed()
    }

    fn stats(&self) -> TransportStats {
        lock(&self.0).quic.stats()
    }

    fn way(&self) -> Way {
        lock(&self.0).quic.way()
    }
}

impl Drop for QuicTransport {
    fn drop(&mut self) {
        self.close(Duration::ZERO, Goodbye::Left);
        self.send_packets();
        lock(&self.0).quic.release_relay();
        self.send_packets();
        let mut driver = lock(&self.0);
        driver.is_dropped = true;
        driver.task.wake_by_ref();
    }
}

impl Driver {
    /// The task's turn. It is ready when there is nothing left to drive.
    fn poll(&mut self, context: &mut Context, mut timer: Pin<&mut Sleep>) -> Poll<()> {
        self.task.clone_from(context.waker());
        self.receive(context);
        let now = self.clock.now();
        self.quic.handle_timeout(now);
        self.send(now);
        while self.sockets.is_full() && self.sockets.poll_room(context).is_ready() {
            self.send(now);
        }
        self.session.wake_by_ref();
        if self.is_dropped && self.quic.is_closed() {
            return Poll::Ready(());
        }
        self.wakes_at = self.quic.poll_timeout();
        if let Some(due) = self.wakes_at {
            timer.as_mut().reset(self.clock.instant_of(due));
            if timer.poll(context).is_ready() {
                context.waker().wake_by_ref();
            }
        }
        Poll::Pending
    }

    fn receive(&mut self, context: &mut Context) {
        for _ in 0..MAX_BATCHES {
            if self
                .sockets
                .poll_receive(context, &mut self.arrived)
                .is_pending()
            {
                return;
            }
            let now = self.clock.now();
            for packet in self.arrived.drain(..) {
                self.quic.handle_packet(now, packet);
            }
        }
        context.waker().wake_by_ref();
    }

    /// Ready when it has just given QUIC the addresses that it needed.
    fn poll_dial(&mut self, context: &mut Context) -> Poll<()> {
        if !self.quic.needs_addresses() {
            self.lookup = None;
            return Poll::Pending;
        }
        let lookup = self
            .lookup
            .get_or_insert_with(|| Box::pin(resolve_all(self.invite.clone())));
        let found = std::task::ready!(lookup.as_mut().poll(context));
        self.lookup = None;
        #[cfg(feature = "turn")]
        if let Some(server) = self.invite.relay().map(|relay| relay.server) {
            if let Err(error) = self.dial_with_relay(found.unwrap_or_default(), server) {
                self.quic.dial(self.clock.now(), Err(error));
            }
            return Poll::Ready(());
        }
        let addresses = found.and_then(|addresses| self.sockets.open_for(addresses));
        self.quic.dial(self.clock.now(), addresses);
        Poll::Ready(())
    }

    #[cfg(feature = "turn")]
    fn dial_with_relay(
        &mut self,
        mut addresses: Vec<SocketAddr>,
        server: SocketAddr,
    ) -> Result<(), ConnectionError> {
        use backswing_shared::internal::io::{date, random_bytes};

        let setup = crate::turn::RelaySetup {
            seed: random_bytes().map_err(ConnectionError::Socket)?,
            unix_time: date(),
            punch: self.punch,
        };
        addresses.push(server);
        let mut direct = self.sockets.open_for(addresses)?;
        direct.retain(|&address| address != server);
        self.quic.dial_with_relay(self.clock.now(), direct, setup);
        Ok(())
    }

    fn send(&mut self, now: Duration) {
        self.sockets
            .send_all(|most, buffer| self.quic.poll_transmit(now, most, buffer));
    }
}
