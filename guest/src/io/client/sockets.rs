//! A guest's sockets: one for each kind of address that its host has.

use std::io;
use std::net::{IpAddr, SocketAddr};
use std::task::{Context, Poll};

use backswing_shared::Socket;
use backswing_shared::internal::io::{Port, local_ip_for};
use backswing_shared::internal::quic::{Packet, Transmit};

use super::resolve::canonical;
use crate::{ConnectionError, GuestOptions};

/// Makes a socket, given the local address to bind.
pub(crate) type Bind = Box<dyn FnMut(SocketAddr) -> io::Result<Socket> + Send>;

pub(super) struct Sockets {
    bind: Bind,
    /// What the game has said about new sockets for a new connection.
    wants_fresh: Option<bool>,
    /// Whether the game has had a hand in the sockets, and so may count on their staying.
    are_the_games: bool,
    open: Vec<Open>,
    /// After a rebind, the host sends here until it hears of the move.
    previous: Option<Port>,
    outgoing: Vec<u8>,
}

struct Open {
    /// The address that was asked for.
    kind: IpAddr,
    is_ipv6: bool,
    port: Port,
}

impl Sockets {
    /// Without `bind`, they are the system's own.
    pub fn new(bind: Option<Bind>, options: &GuestOptions) -> Self {
        Self {
            are_the_games: bind.is_some(),
            bind: bind.unwrap_or_else(|| Box::new(Socket::bind)),
            wants_fresh: options.fresh_sockets,
            open: Vec::new(),
            previous: None,
            outgoing: Vec::new(),
        }
    }

    /// Gets ready for a new connection, and gives those of `addresses` that it has a socket for.
    pub fn open_for(
        &mut self,
        mut addresses: Vec<SocketAddr>,
    ) -> Result<Vec<SocketAddr>, ConnectionError> {
        // A firewall or a NAT may have turned against the old port alone. The old sockets are held
        // meanwhile, so that the new ones get other ports.
        let is_fresh = self.wants_fresh.unwrap_or(!self.are_the_games);
        let _old = is_fresh.then(|| std::mem::take(&mut self.open));
        let mut failure = None;
        addresses.retain(|&address| match self.open_kind(local_ip_for(address)) {
            Ok(()) => true,
            Err(error) => {
                failure = Some(error);
                false
            }
        });
        match failure {
            Some(error) if addresses.is_empty() => Err(ConnectionError::Socket(error)),
            _ => Ok(addresses),
        }
    }

    /// Reaches `remote` through `socket` from now on.
    pub fn replace(&mut self, remote: SocketAddr, socket: Socket) -> io::Result<()> {
        let new = Open::new(local_ip_for(remote), socket)?;
        let old = self
            .open
            .extract_if(.., |open| open.kind == new.kind)
            .next();
        self.previous = old.map(|open| open.port);
        self.open.push(new);
        self.are_the_games = true;
        Ok(())
    }

    /// Adds a batch from each socket to `packets`. `Pending` means that none has more.
    pub fn poll_receive(&mut self, context: &mut Context, packets: &mut Vec<Packet>) -> Poll<()> {
        let mut has_read = false;
        if let Some(previous) = &mut self.previous {
            has_read |= read(previous, context, packets);
        }
        let from_previous = packets.len();
        for open in &mut self.open {
            has_read |= read(&mut open.port, context, packets);
        }
        if packets.len() > from_previous {
            self.previous = None;
        }
        for packet in packets {
            packet.from = canonical(packet.from);
        }
        if has_read {
            Poll::Ready(())
        } else {
            Poll::Pending
        }
    }

    /// Sends what `next` writes, until it has no more or a socket is full. `next` is told how many
    /// packets it may write at once.
    pub fn send_all(&mut self, mut next: impl FnMut(usize, &mut Vec<u8>) -> Option<Transmit>) {
        let limits = self.open.iter().map(|open| open.port.max_packets());
        let max_packets = limits.min().unwrap_or(1);
        while !self.is_full()
            && let Some(mut transmit) = next(max_packets, &mut self.outgoing)
        {
            let kind = local_ip_for(transmit.destination);
            let Some(open) = self.open.iter_mut().find(|open| open.kind == kind) else {
                continue;
            };
            if open.is_ipv6
                && let IpAddr::V4(ip) = transmit.destination.ip()
            {
                transmit.destination.set_ip(ip.to_ipv6_mapped().into());
            }
            open.port.send(transmit, &self.outgoing);
        }
    }

    pub fn is_full(&self) -> bool {
        self.open.iter().any(|open| open.port.is_full())
    }

    /// Ready once none is full.
    pub fn poll_room(&mut self, context: &mut Context) -> Poll<()> {
        for open in &mut self.open {
            std::task::ready!(open.port.poll_room(context));
        }
        Poll::Ready(())
    }

    fn open_kind(&mut self, kind: IpAddr) -> io::Result<()> {
        if !self.open.iter().any(|open| open.kind == kind) {
            let socket = (self.bind)(SocketAddr::new(kind, 0))?;
            self.open.push(Open::new(kind, socket)?);
        }
        Ok(())
    }
}

impl Open {
    fn new(kind: IpAddr, socket: Socket) -> io::Result<Self> {
        Ok(Self {
            kind,
            is_ipv6: socket.local_address()?.is_ipv6(),
            port: Port::new(socket),
        })
    }
}

/// Whether `port` had anything.
fn read(port: &mut Port, context: &mut Context, packets: &mut Vec<Packet>) -> bool {
    match port.poll_receive(context, packets) {
        Poll::Pending => false,
        Poll::Ready(Ok(())) => true,
        // The next timer tries again. If it lasts, the connection times out.
        Poll::Ready(Err(error)) => {
            tracing::debug!("can't read the guest's socket: {error}");
            false
        }
    }
}
