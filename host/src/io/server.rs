//! The socket and the timer around a [`QuicServer`].

use std::future::poll_fn;
use std::io;
use std::net::SocketAddr;
use std::pin::pin;
use std::task::{Context, Poll};
use std::time::Duration;

use backswing_shared::internal::io::{Clock, Port, date};
use backswing_shared::internal::quic::{Packet, QuicSetup};
use backswing_shared::{Game, Goodbye, Identity, Socket};

use crate::Host;
use crate::quic::{Part, QuicServer};
use crate::transport::TransportServer;

/// After this many batches, or after delaying a tick this long, reading gives way even if more
/// packets are waiting. A stranger's handshakes cost far more than a guest's packets.
const MAX_BATCHES: usize = 64;
const MAX_OVERTIME: Duration = Duration::from_millis(2);

/// Waking costs more than reading a packet. So with this many guests, a server that has its thread
/// to itself lets packets gather for this long, as a network card does. Their times of arrival are
/// then that much less exact.
const CROWD: usize = 24;
const GATHER_FOR: Duration = Duration::from_millis(2);

/// A [`Host`] that guests can reach over QUIC.
///
/// Call [`tick`](Self::tick) in a loop, inside a tokio runtime, and drain the host's events
/// after each. The socket is served only during that call, so do slow work elsewhere.
/// [`HostThread`](crate::HostThread) runs one for a program that isn't async.
///
/// ```
/// use backswing_host::{Host, HostOptions, Server};
/// use backswing_shared::{Goodbye, Identity, Socket};
///
/// #[tokio::main(flavor = "current_thread")]
/// async fn main() -> Result<(), Box<dyn std::error::Error>> {
///     let host = Host::new(Tag::default(), HostOptions::default());
///     let identity = Identity::generate()?;
///     let socket = Socket::bind("127.0.0.1:0".parse()?)?;
///     let mut server = Server::new(host, socket, &identity)?;
///     println!("Join with {}", identity.invite(server.local_address()?));
///
///     for _ in 0..6 {
///         server.tick().await;
///         while let Some(event) = server.host().poll_event() {
///             println!("{event:?}");
///         }
///     }
///     server.close(Goodbye::MatchOver).await;
///     Ok(())
/// }
#[doc = backswing_shared::example_game!()]
/// ```
pub struct Server<G: Game> {
    host: Host<G>,
    driver: Driver,
}

impl<G: Game> Server<G> {
    /// Starts listening. Only a guest with one of `identity`'s invites can join.
    ///
    /// A host that has run before goes on from its last tick, and keeps its players for their
    /// guests to come back to.
    pub fn new(mut host: Host<G>, socket: Socket, identity: &Identity) -> io::Result<Self> {
        let present = host.tick().time().since_start().to_duration();
        host.lose_connections(present);
        let driver = Driver {
            quic: QuicServer::new(identity, QuicSetup::default())?,
            port: Port::new(socket),
            clock: Clock::start_from(present),
            arrived: Vec::new(),
            owns_thread: false,
            #[cfg(feature = "turn")]
            turn: None,
        };
        Ok(Self { host, driver })
    }

    pub(super) fn add_transport(&mut self, transport: TransportServer) {
        self.driver.quic.add_transport(transport);
    }

    /// Admits browsers too, over WebTransport on the same socket. They need an invite from
    /// [`Identity::web_invite`].
    pub fn admit_browsers(&mut self) -> io::Result<()> {
        self.driver.quic.admit_browsers(date())
    }

    /// Also lets guests in through a TURN server. Take the allocation's
    /// [`handle`](crate::TurnAllocation::handle) first, for the invite.
    #[cfg(feature = "turn")]
    pub fn use_turn(&mut self, allocation: crate::TurnAllocation) {
        self.driver.turn = Some(Box::new(allocation));
    }

    /// Nothing else runs on its thread, so it may block that.
    pub(super) fn take_the_thread(&mut self) {
        self.driver.owns_thread = true;
    }

    /// The address that it listens on.
    pub fn local_address(&self) -> io::Result<SocketAddr> {
        self.driver.port.address()
    }

    /// The host, to poll for events.
    pub fn host(&mut self) -> &mut Host<G> {
        &mut self.host
    }

    /// Waits for the next tick and runs it. Nothing is lost if the wait is cancelled.
    pub async fn tick(&mut self) {
        self.tick_in_parts(|_| {}).await;
    }

    /// A tick, for a benchmark that times its parts. `note` is called as each begins.
    #[doc(hidden)]
    pub async fn tick_in_parts(&mut self, mut note: impl FnMut(Part)) {
        if let Some(web) = self.driver.quic.web_identity()
            && let Err(error) = web.set_date(date())
        {
            tracing::debug!("can't renew the browsers' certificate: {error}");
        }
        while !self.serve(&mut note).await {}
    }

    /// Ends the match, tells every guest why, and gives the host back. Reliable messages that the
    /// game has sent get up to 3 s to arrive first.
    pub async fn close(mut self, reason: Goodbye) -> Host<G> {
        let now = self.driver.clock.now();
        self.driver.quic.close(now, &mut self.host, reason);
        self.driver.send();
        while !self.driver.quic.is_closed() {
            self.serve(|_| {}).await;
        }
        self.host
    }

    /// Listens until something is due, does it, and says whether it was a tick.
    async fn serve(&mut self, note: impl FnMut(Part)) -> bool {
        let Self { host, driver } = self;
        let clock = driver.clock;
        let mut due = driver.quic.poll_timeout(host);
        let mut timer = pin!(clock.sleep_until(due));
        let may_gather = driver.owns_thread && host.guests().count() >= CROWD;
        // Borrowed mutably, because a game need not be `Sync`.
        let (waiting_host, listening) = (&mut *host, &mut *driver);
        poll_fn(move |context| {
            // The timer first: a flood of packets would use up the turn that tokio gives a task.
            // And the clock too, because tokio looks at its timers only now and then
            // while it is busy.
            let mut is_time = timer.as_mut().poll(context).is_ready() || clock.now() >= due;
            let has_read = listening.poll(context, due);
            let next = listening.quic.poll_timeout(waiting_host);
            if next < due && !is_time {
                due = next;
                timer.as_mut().reset(clock.instant_of(due));
                is_time = timer.as_mut().poll(context).is_ready();
            }
            if is_time {
                return Poll::Ready(());
            }
            if may_gather && has_read {
                std::thread::sleep(due.saturating_sub(clock.now()).min(GATHER_FOR));
            }
            Poll::Pending
        })
        .await;
        let began = clock.now();
        let has_ticked = driver.quic.handle_timeout_in_parts(began, host, note);
        driver.send();
        if has_ticked {
            let took = clock.now().saturating_sub(began);
            host.metrics_mut().tick_time.add(took);
        }
        has_ticked
    }
}

/// Moves packets between the socket and QUIC. Dropping it closes every connection.
struct Driver {
    quic: QuicServer,
    port: Port,
    clock: Clock,
    arrived: Vec<Packet>,
    owns_thread: bool,
    #[cfg(feature = "turn")]
    turn: Option<Box<crate::TurnAllocation>>,
}

impl Driver {
    /// Reads what has arrived, and has `context` woken when there is more to do. Says whether there
    /// was something, and all of it has been read.
    fn poll(&mut self, context: &mut Context, due: Duration) -> bool {
        let mut has_read_all = false;
        #[cfg(feature = "turn")]
        if let Some(turn) = &mut self.turn
            && turn.poll(context, self.clock, &mut self.quic)
        {
            self.send();
        }
        let give_way_at = due.max(self.clock.now()) + MAX_OVERTIME;
        for batch in 1..=MAX_BATCHES {
            match self.port.poll_receive(context, &mut self.arrived) {
                Poll::Pending => {
                    has_read_all = batch > 1;
                    break;
                }
                // The next tick tries again. If it lasts, the guests are lost, and that is logged.
                Poll::Ready(Err(error)) => {
                    tracing::debug!("can't read the host's socket: {error}");
                    break;
                }
                Poll::Ready(Ok(())) => {}
            }
            let now = self.clock.now();
            for packet in self.arrived.drain(..) {
                self.quic.handle_packet(now, packet);
            }
            self.send_at(now);
            if batch == MAX_BATCHES || now > give_way_at {
                context.waker().wake_by_ref();
                break;
            }
        }
        while self.port.is_full() && self.port.poll_room(context).is_ready() {
            self.send();
        }
        has_read_all
    }

    fn send(&mut self) {
        self.send_at(self.clock.now());
    }

    fn send_at(&mut self, now: Duration) {
        #[cfg(feature = "turn")]
        if let Some(turn) = &mut self.turn {
            return turn.send_all(now, &mut self.quic, &mut self.port);
        }
        self.port
            .send_all(|most, buffer| self.quic.poll_transmit(now, most, buffer));
    }
}

impl Drop for Driver {
    fn drop(&mut self) {
        self.quic.abort(self.clock.now());
        self.send();
    }
}
