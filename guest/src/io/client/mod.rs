//! A [`Session`] in a tokio runtime, on QUIC or on a game's own transport.

mod carrier;
mod driver;
mod handle;
mod resolve;
mod sockets;
mod way_log;

use std::future::poll_fn;
use std::io;
use std::net::SocketAddr;
use std::pin::{Pin, pin};
use std::task::{Context, Poll};
use std::time::Duration;

use backswing_shared::{Connect, Game, Goodbye, Invite, Socket};
use tokio::time::Sleep;

use self::carrier::Carrier;
use self::driver::QuicTransport;
pub use self::handle::GuestHandle;
pub(crate) use self::sockets::Bind;
use self::way_log::WayLog;
use super::log::GuestLog;
use crate::session::Session;
use crate::transport::TransportClient;
use crate::{ConnectionError, GuestOptions, Pilot};

/// A [`Guest`](crate::Guest) that has joined a host over QUIC. Use it inside a tokio runtime;
/// [`GuestThread`](crate::GuestThread) runs one for a program that isn't async.
///
/// ```
/// use std::time::Duration;
///
/// use backswing_guest::{Client, Frame, GuestOptions};
/// use backswing_host::HostThread;
///
/// #[tokio::main(flavor = "current_thread")]
/// async fn main() -> Result<(), Box<dyn std::error::Error>> {
///     let host = HostThread::builder(Tag::default()).spawn()?;
///     let options = GuestOptions::default().name("runner");
///     let client = Client::<Tag>::join(host.invite(), options).await?;
///
///     let mut pilot = |frame: &Frame<Tag>| Keys {
///         run: 1,
///         tag: frame.view.entities().count() > 0,
///     };
///     let stop = tokio::time::sleep(Duration::from_millis(100));
///     let reason = client.play(&mut pilot, None, stop).await?;
///     println!("Stopped: {reason}");
///     Ok(())
/// }
#[doc = backswing_shared::example_game!()]
/// ```
pub struct Client<G: Game> {
    handle: GuestHandle<G>,
    session: Session<Carrier>,
    way_log: WayLog,
}

impl<G: Game> Client<G> {
    /// Joins the host of `invite`, and waits for the first snapshot. That fails only if it is
    /// refused, or nothing has come of it for 10 s.
    pub async fn join(invite: &Invite, options: GuestOptions) -> Result<Self, ConnectionError> {
        Self::builder(invite, options)?.join().await
    }

    /// The same, on sockets that `bind` makes: the place to put a bad link. It is called once for
    /// each kind of address that the host has, so more than once only for a name, or if you ask
    /// for [`fresh_sockets`](GuestOptions::fresh_sockets).
    pub async fn join_through(
        invite: &Invite,
        options: GuestOptions,
        bind: impl FnMut(SocketAddr) -> io::Result<Socket> + Send + 'static,
    ) -> Result<Self, ConnectionError> {
        Self::builder(invite, options)?.through(bind).join().await
    }

    /// Gets ready to join, for a game that wants the [`handle`](ClientBuilder::handle) first, to
    /// draw a loading bar.
    pub fn builder(
        invite: &Invite,
        options: GuestOptions,
    ) -> Result<ClientBuilder<G>, ConnectionError> {
        Ok(ClientBuilder {
            handle: GuestHandle::unconnected(options).map_err(ConnectionError::Socket)?,
            invite: invite.clone(),
            bind: None,
        })
    }

    /// For drawing, figures and settings, from any thread.
    pub fn handle(&self) -> GuestHandle<G> {
        self.handle.clone()
    }

    /// Moves to another socket, as when the machine changes network. The connection carries on.
    pub fn rebind(&self, socket: Socket) -> io::Result<()> {
        self.session.transport().rebind(socket)
    }

    /// Plays until `stop` completes or the host ends the match, and says which it was.
    /// If the connection fails, it reconnects to the same player.
    pub async fn play(
        mut self,
        pilot: &mut (impl Pilot<G> + ?Sized),
        mut log: Option<&mut GuestLog>,
        stop: impl Future<Output = ()>,
    ) -> Result<Goodbye, ConnectionError> {
        let clock = self.handle.clock;
        let (mut stop, mut is_stopped) = (pin!(stop), false);
        let mut timer = pin!(clock.sleep_until(Duration::ZERO));
        poll_fn(|context| {
            if !is_stopped && stop.as_mut().poll(context).is_ready() {
                is_stopped = true;
                self.session
                    .leave(clock.now(), &mut self.handle.lock().guest);
            }
            // Messages first, so that a frame is drawn from all that has arrived.
            let now = self.receive(context);
            self.deliver_events(pilot, &mut log);
            // The lock is let go while the pilot thinks, so that it can't hold up a window.
            while let Some(frame) = { self.handle.lock().guest.poll_step(now) } {
                let input = pilot.steer(&frame);
                self.handle.lock().guest.step(now, input);
            }
            self.send(now);
            self.deliver_events(pilot, &mut log);
            self.poll_ending(context, timer.as_mut())
        })
        .await
    }

    /// Joins on a game's own transport. Only [`play`](Self::play) polls it afterwards.
    pub(super) async fn join_over(
        handle: GuestHandle<G>,
        transport: Box<dyn Connect>,
    ) -> Result<Self, ConnectionError> {
        let transport = TransportClient::new(transport).map_err(ConnectionError::Socket)?;
        let carrier = Carrier::own(transport, handle.clock);
        Self::join_on(handle, carrier, WayLog::default()).await
    }

    async fn join_on(
        handle: GuestHandle<G>,
        carrier: Carrier,
        way_log: WayLog,
    ) -> Result<Self, ConnectionError> {
        let clock = handle.clock;
        let session = Session::new(clock.now(), carrier);
        let mut client = Client {
            handle,
            session,
            way_log,
        };
        let mut timer = pin!(clock.sleep_until(Duration::ZERO));
        poll_fn(|context| {
            let now = client.receive(context);
            if client.session.has_joined() {
                client.handle.lock().traffic = client.session.traffic();
                return Poll::Ready(Ok(()));
            }
            client.send(now);
            let ending = std::task::ready!(client.poll_ending(context, timer.as_mut()));
            Poll::Ready(match ending {
                Ok(reason) => Err(ConnectionError::Refused(reason)),
                Err(error) => Err(error),
            })
        })
        .await?;
        Ok(client)
    }

    /// Gives the guest what has arrived, and says at what time.
    fn receive(&mut self, context: &mut Context) -> Duration {
        self.session.transport().watch(context);
        let mut shared = self.handle.lock();
        let now = self.handle.clock.now();
        self.session.receive(now, &mut shared.guest);
        now
    }

    fn send(&mut self, now: Duration) {
        let mut shared = self.handle.lock();
        self.session.send(now, &mut shared.guest);
        shared.traffic = self.session.traffic();
        self.way_log.note(now, shared.guest.name(), &shared.traffic);
        drop(shared);
        self.session.transport().send_packets();
    }

    /// How the match ended, if it has. Until then, `context` is woken when there is more to do.
    fn poll_ending(
        &mut self,
        context: &mut Context,
        mut timer: Pin<&mut Sleep>,
    ) -> Poll<Result<Goodbye, ConnectionError>> {
        let clock = self.handle.clock;
        if let Some(ending) = self.session.poll_ending(clock.now()) {
            return Poll::Ready(ending);
        }
        if let Some(due) = self.session.poll_timeout(&self.handle.lock().guest) {
            if timer.deadline() != clock.instant_of(due) {
                timer.as_mut().reset(clock.instant_of(due));
            }
            if timer.poll(context).is_ready() {
                context.waker().wake_by_ref();
            }
        }
        Poll::Pending
    }

    fn deliver_events(
        &mut self,
        pilot: &mut (impl Pilot<G> + ?Sized),
        log: &mut Option<&mut GuestLog>,
    ) {
        while let Some(event) = { self.handle.lock().guest.poll_event() } {
            if let Some(log) = log {
                log.record(&event);
            }
            pilot.notice(event);
        }
    }
}

/// A [`Client`] that has yet to join.
#[must_use]
pub struct ClientBuilder<G: Game> {
    pub(super) handle: GuestHandle<G>,
    pub(super) invite: Invite,
    pub(super) bind: Option<Bind>,
}

impl<G: Game> ClientBuilder<G> {
    /// Joins on sockets that `bind` makes, as in [`Client::join_through`].
    pub fn through(
        self,
        bind: impl FnMut(SocketAddr) -> io::Result<Socket> + Send + 'static,
    ) -> Self {
        Self {
            bind: Some(Box::new(bind)),
            ..self
        }
    }

    /// The handle that the client will have.
    pub fn handle(&self) -> GuestHandle<G> {
        self.handle.clone()
    }

    /// Joins, as in [`Client::join`].
    pub async fn join(self) -> Result<Client<G>, ConnectionError> {
        let Self {
            handle,
            invite,
            bind,
        } = self;
        let clock = handle.clock;
        let options = handle.lock().guest.options.clone();
        let transport = QuicTransport::spawn(&invite, bind, &options, clock)
            .map_err(ConnectionError::Socket)?;
        let way_log = WayLog::new(&invite, clock.now());
        Client::join_on(handle, Carrier::Quic(transport), way_log).await
    }
}
