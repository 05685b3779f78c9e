//! The socket and the clocks around a host's [`Tunnels`], and the invite that leads through them.

use std::future::poll_fn;
use std::net::{Ipv4Addr, SocketAddr, UdpSocket};
use std::sync::{Arc, Mutex};
use std::task::{Context, Poll};
use std::thread;
use std::time::Duration;

use backswing_shared::internal::io::{Clock, Port, date, local_ip_for, lock, random_bytes};
use backswing_shared::internal::quic::Packet;
use backswing_shared::internal::turn::{RelayTicket, TurnClient};
use backswing_shared::{Address, Identity, Invite, Socket, TurnCredentials, TurnError};
use tokio::runtime::Runtime;

use crate::StartError;
use crate::quic::QuicServer;
use crate::turn::{Access, Issued, Tunnels, TurnOptions};

/// After this many batches of packets, other work gets its turn.
const MAX_BATCHES: usize = 16;

/// How often the timers are looked at, and the handle is brought up to date.
const REPORT_EVERY: Duration = Duration::from_millis(100);

/// Every single request fails sooner. This is for a server that answers, and gets nowhere.
const ALLOCATION_TIME: Duration = Duration::from_secs(15);

/// A host's place on a TURN server, for [`Server::use_turn`](crate::Server::use_turn).
/// [`HostBuilder::turn`](crate::HostBuilder::turn) gets one for a program that isn't async.
/// Dropping it gives the place back.
pub struct TurnAllocation {
    tunnels: Tunnels,
    port: Port,
    clock: Clock,
    arrived: Vec<Packet>,
    name: u32,
    access: Access,
    issued: Issued,
    /// The server has taken credentials that had expired by this machine's clock.
    is_clock_overruled: bool,
    /// Without the relay.
    invite: Invite,
    report_at: Duration,
    handle: TurnHandle,
}

/// How a host stands with its TURN server, for any thread to see.
#[derive(Clone)]
pub struct TurnHandle(Arc<Mutex<Report>>);

struct Report {
    invite: Result<Invite, TurnError>,
    new_credentials: Option<TurnCredentials>,
}

impl TurnHandle {
    /// The invite that works from anywhere, or why there is none just now. The host keeps trying.
    ///
    /// Ask from time to time. There is a new one when the server has restarted, which ends the old
    /// one's way through it, and when there are new credentials. It has one direct address, on the
    /// network that leads to the server; [`Invite::also_at`] adds others.
    pub fn invite(&self) -> Result<Invite, TurnError> {
        lock(&self.0).invite.clone()
    }

    /// Takes newer ready-made credentials, for the invite and for any later allocation. Nobody's
    /// play is interrupted, and an older invite works until its own expire.
    pub fn set_credentials(&self, credentials: TurnCredentials) {
        lock(&self.0).new_credentials = Some(credentials);
    }
}

impl TurnAllocation {
    /// Asks the server, on behalf of the host that has `identity` and is bound to `listening`. That
    /// takes three round trips, or 5 s to fail if the server is silent.
    pub async fn request(
        options: TurnOptions,
        identity: &Identity,
        listening: SocketAddr,
    ) -> Result<Self, TurnError> {
        let server = resolve(&options.server).await?;
        let invite = identity.invite(direct_address(listening, server));
        let mut allocation = Self::open(options, server, invite)
            .map_err(|error| TurnError::Socket(error.to_string()))?;
        allocation.wait_for_server().await?;
        let is_accepted = allocation.tunnels.client().error().is_none();
        allocation.is_clock_overruled = is_accepted && allocation.issued.own.have_expired(date());
        allocation.report();
        allocation.handle.invite()?;
        Ok(allocation)
    }

    /// The same, on `runtime`, for a caller that may be inside another.
    pub(super) fn request_on(
        runtime: &Runtime,
        options: TurnOptions,
        identity: &Identity,
        listening: SocketAddr,
    ) -> Result<Self, StartError> {
        let request = || runtime.block_on(Self::request(options, identity, listening));
        thread::scope(|scope| {
            let asking = thread::Builder::new().spawn_scoped(scope, request);
            let answer = asking.map_err(StartError::Thread)?.join();
            Ok(answer.unwrap_or_else(|panic| std::panic::resume_unwind(panic))?)
        })
    }

    /// For the invite.
    pub fn handle(&self) -> TurnHandle {
        self.handle.clone()
    }

    fn open(options: TurnOptions, server: SocketAddr, invite: Invite) -> std::io::Result<Self> {
        let port = Port::new(Socket::bind((local_ip_for(server), 0).into())?);
        let name = u32::from_be_bytes(random_bytes()?);
        let issued = options.access.issue(name, date());
        let client = TurnClient::new(Duration::ZERO, server, issued.own.clone(), random_bytes()?);
        let punching_port = options.punch.then_some(port.address()?.port());
        Ok(Self {
            tunnels: Tunnels::new(client, punching_port, random_bytes()?),
            port,
            clock: Clock::start(),
            arrived: Vec::new(),
            name,
            access: options.access,
            issued,
            is_clock_overruled: false,
            invite,
            report_at: Duration::ZERO,
            handle: TurnHandle(Arc::new(Mutex::new(Report {
                invite: Err(TurnError::Unreachable(server)),
                new_credentials: None,
            }))),
        })
    }

    /// Until it has said yes or no.
    async fn wait_for_server(&mut self) -> Result<(), TurnError> {
        loop {
            let (now, client) = (self.clock.now(), self.tunnels.client());
            let server = client.server();
            for packet in self
                .arrived
                .drain(..)
                .filter(|packet| packet.from == server)
            {
                client.handle_packet(now, &packet.bytes);
            }
            client.handle_timeout(now);
            let is_granted = client.allocation().is_some_and(|given| given.is_permitted);
            if is_granted || client.error().is_some() {
                return Ok(());
            }
            if now >= ALLOCATION_TIME {
                return Err(TurnError::Garbled(server));
            }
            let due = client.poll_timeout().unwrap_or(ALLOCATION_TIME);
            let due = self.clock.instant_of(due);
            self.send();
            let arrival = poll_fn(|context| {
                // A new socket counts as full until the runtime has looked at it.
                self.send_when_there_is_room(context);
                self.port.poll_receive(context, &mut self.arrived)
            });
            // A failed read is a lost packet.
            let _ = tokio::time::timeout_at(due, arrival).await;
        }
    }

    /// Gives QUIC what has arrived, and has `context` woken when there is more to do. It says
    /// whether anything had.
    pub(super) fn poll(
        &mut self,
        context: &mut Context,
        host_clock: Clock,
        quic: &mut QuicServer,
    ) -> bool {
        self.send_when_there_is_room(context);
        for batch in 0..MAX_BATCHES {
            let Poll::Ready(Ok(())) = self.port.poll_receive(context, &mut self.arrived) else {
                return batch > 0;
            };
            let (now, host_now) = (self.clock.now(), host_clock.now());
            for packet in self.arrived.drain(..) {
                if let Some(packet) = self.tunnels.handle_packet(now, packet, quic) {
                    quic.handle_packet(host_now, packet);
                }
            }
        }
        context.waker().wake_by_ref();
        true
    }

    /// Sends all that QUIC has: for the tunnels on our socket, and the rest on `main_port`.
    pub(super) fn send_all(
        &mut self,
        host_now: Duration,
        quic: &mut QuicServer,
        main_port: &mut Port,
    ) {
        let now = self.clock.now();
        main_port.send_all(|most, buffer| {
            loop {
                let transmit = quic.poll_transmit(host_now, most, buffer)?;
                if !self.tunnels.take(now, &transmit, buffer) {
                    return Some(transmit);
                }
            }
        });
        if now >= self.report_at {
            self.report_at = now + REPORT_EVERY;
            self.tunnels.handle_timeout(now);
            self.report();
        }
        self.send();
    }

    fn send(&mut self) {
        self.port
            .send_all(|_, buffer| self.tunnels.poll_transmit(buffer));
    }

    fn send_when_there_is_room(&mut self, context: &mut Context) {
        while self.port.is_full() && self.port.poll_room(context).is_ready() {
            self.send();
        }
    }

    fn report(&mut self) {
        let unix_time = date();
        if let Some(credentials) = lock(&self.handle.0).new_credentials.take() {
            self.access = Access::ReadyMade(credentials);
            self.issued.renew_at = Duration::ZERO;
        }
        let client = self.tunnels.client();
        if unix_time >= self.issued.renew_at {
            self.issued = self.access.issue(self.name, unix_time);
            client.set_credentials(self.issued.own.clone());
        }
        let (server, guests) = (client.server(), &self.issued.guests);
        let have_expired = guests.have_expired(unix_time) && !self.is_clock_overruled;
        let invite = match (client.error(), client.allocation()) {
            _ if have_expired => Err(TurnError::CredentialsExpired),
            (Some(error), _) => Err(error.clone()),
            (None, Some(given)) if given.is_permitted => {
                let ticket = RelayTicket::new(server, given.relayed, guests);
                Ok(self.invite.with_relay(ticket))
            }
            (None, _) => Err(TurnError::AllocationLost(server)),
        };
        lock(&self.handle.0).invite = invite;
    }
}

impl Drop for TurnAllocation {
    fn drop(&mut self) {
        self.tunnels.client().release(self.clock.now());
        self.send();
    }
}

/// Every guest must use the same address as the host, and nearly all have IPv4.
async fn resolve(server: &Address) -> Result<SocketAddr, TurnError> {
    let name = server.host();
    let found = tokio::net::lookup_host((name, server.port())).await;
    found
        .map_err(|error| TurnError::unresolved(name, error))?
        .map(|address| SocketAddr::new(address.ip().to_canonical(), address.port()))
        .min_by_key(SocketAddr::is_ipv6)
        .ok_or_else(|| TurnError::unresolved(name, "it has no address"))
}

/// Where a neighbour would find a host that is bound to `listening`.
fn direct_address(listening: SocketAddr, server: SocketAddr) -> SocketAddr {
    if !listening.ip().is_unspecified() {
        return listening;
    }
    // Connecting a UDP socket sends nothing. It only has the system choose a route.
    let routed = UdpSocket::bind((local_ip_for(server), 0)).and_then(|socket| {
        socket.connect(server)?;
        socket.local_addr()
    });
    let ip = routed.map_or(Ipv4Addr::LOCALHOST.into(), |address| address.ip());
    SocketAddr::new(ip, listening.port())
}

backswing_shared::opaque_debug!(TurnAllocation, TurnHandle);
