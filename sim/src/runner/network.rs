//! The wires: each guest's link, the host's if it has one, and every socket's buffer.

use std::collections::{BTreeMap, VecDeque};
use std::net::{IpAddr, Ipv4Addr, SocketAddr};
use std::time::Duration;

use backswing_netem::internal::VirtualLink;
use backswing_netem::{Direction, Link, LinkControl, Luck};
use backswing_shared::internal::quic::{EcnCodepoint, Packet, Transmit};

use crate::cues::Cues;

/// It exists only in memory.
pub(super) const HOST_ADDRESS: SocketAddr = SocketAddr::new(IpAddr::V4(Ipv4Addr::LOCALHOST), 1);

const FIRST_GUEST_PORT: u16 = 49152;
const PORTS_PER_ADDRESS: usize = 16 * 1024;

/// What a socket holds for a process that isn't reading. A real one asks the system for as much.
const SOCKET_BUFFER: usize = 2 << 20;
/// What a packet takes of that, beyond its payload.
const PACKET_OVERHEAD: usize = 256;

pub(super) struct Network {
    host_link: Option<VirtualLink<Datagram>>,
    host_socket: SocketBuffer,
    guests: Vec<GuestWire>,
    guest_at: BTreeMap<SocketAddr, usize>,
}

struct GuestWire {
    address: SocketAddr,
    link: VirtualLink<Datagram>,
    link_changes: Cues<Link>,
    /// Absent once its process has ended.
    socket: Option<SocketBuffer>,
}

/// A packet between the host and one guest, either way.
struct Datagram {
    guest: usize,
    packet: Packet,
}

#[derive(Default)]
struct SocketBuffer {
    packets: VecDeque<Packet>,
    bytes: usize,
}

impl Network {
    pub fn new(host_link: Option<Link>, luck: Luck) -> Self {
        Self {
            host_link: host_link.map(|link| VirtualLink::new(link, luck)),
            host_socket: SocketBuffer::default(),
            guests: Vec::new(),
            guest_at: BTreeMap::new(),
        }
    }

    /// Wires up the next guest.
    pub fn add_guest(&mut self, link: Link, link_changes: Cues<Link>, luck: Luck) -> LinkControl {
        let index = self.guests.len();
        let ip =
            Ipv4Addr::from_bits(Ipv4Addr::LOCALHOST.to_bits() + (index / PORTS_PER_ADDRESS) as u32);
        let address = SocketAddr::from((ip, FIRST_GUEST_PORT + (index % PORTS_PER_ADDRESS) as u16));
        let link = VirtualLink::new(link, luck);
        let control = link.control().clone();
        self.guest_at.insert(address, index);
        self.guests.push(GuestWire {
            address,
            link,
            link_changes,
            socket: Some(SocketBuffer::default()),
        });
        control
    }

    /// Nothing more reaches that guest. What it has sent still arrives.
    pub fn close_socket(&mut self, guest: usize) {
        self.guests[guest].socket = None;
        self.guests[guest].link_changes = Cues::default();
    }

    pub fn host_link(&self) -> Option<LinkControl> {
        self.host_link.as_ref().map(|link| link.control().clone())
    }

    /// When a packet next comes out of a link, or a link changes.
    pub fn next_event(&self) -> Option<Duration> {
        let changes = self
            .guests
            .iter()
            .filter_map(|wire| wire.link_changes.next_due());
        changes.chain(self.next_arrival()).min()
    }

    fn next_arrival(&self) -> Option<Duration> {
        let links = self
            .guests
            .iter()
            .map(|wire| &wire.link)
            .chain(&self.host_link);
        let arrivals = links
            .flat_map(|link| [Direction::Up, Direction::Down].map(|way| link.next_arrival(way)));
        arrivals.flatten().min()
    }

    /// Takes the links that are in force from `now`.
    pub fn change_links(&mut self, now: Duration) {
        for wire in &mut self.guests {
            while let Some(link) = wire.link_changes.pop_due(now) {
                wire.link.control().set_link(link);
            }
        }
    }

    /// Brings every socket all that has got there by `now`, and says whether anything moved.
    pub fn carry(&mut self, now: Duration) -> bool {
        let is_due = self.next_arrival().is_some_and(|due| due <= now);
        if is_due {
            self.carry_up(now);
            self.carry_down(now);
        }
        is_due
    }

    fn carry_up(&mut self, now: Duration) {
        for wire in &mut self.guests {
            while let Some(datagram) = wire.link.poll_arrival(now, Direction::Up) {
                match &mut self.host_link {
                    Some(link) => datagram.enter(now, link, Direction::Up),
                    None => self.host_socket.push(datagram.packet),
                }
            }
        }
        if let Some(link) = &mut self.host_link {
            while let Some(datagram) = link.poll_arrival(now, Direction::Up) {
                self.host_socket.push(datagram.packet);
            }
        }
    }

    fn carry_down(&mut self, now: Duration) {
        if let Some(link) = &mut self.host_link {
            while let Some(datagram) = link.poll_arrival(now, Direction::Down) {
                self.guests[datagram.guest].send_down(now, datagram);
            }
        }
        for wire in &mut self.guests {
            while let Some(datagram) = wire.link.poll_arrival(now, Direction::Down) {
                if let Some(socket) = &mut wire.socket {
                    socket.push(datagram.packet);
                }
            }
        }
    }

    pub fn send_from_host(&mut self, now: Duration, transmit: &Transmit, buffer: &[u8]) {
        let Some(&guest) = self.guest_at.get(&transmit.destination) else {
            return;
        };
        let datagram = Datagram::new(guest, HOST_ADDRESS, transmit, buffer);
        match &mut self.host_link {
            Some(link) => datagram.enter(now, link, Direction::Down),
            None => self.guests[guest].send_down(now, datagram),
        }
    }

    pub fn send_from_guest(
        &mut self,
        now: Duration,
        guest: usize,
        transmit: &Transmit,
        buffer: &[u8],
    ) {
        let wire = &mut self.guests[guest];
        let datagram = Datagram::new(guest, wire.address, transmit, buffer);
        datagram.enter(now, &mut wire.link, Direction::Up);
    }

    pub fn receive_at_host(&mut self) -> Option<Packet> {
        self.host_socket.pop()
    }

    pub fn has_packets_for(&self, guest: usize) -> bool {
        let socket = self.guests[guest].socket.as_ref();
        socket.is_some_and(|socket| !socket.packets.is_empty())
    }

    pub fn receive_at_guest(&mut self, guest: usize) -> Option<Packet> {
        self.guests[guest].socket.as_mut()?.pop()
    }
}

impl GuestWire {
    fn send_down(&mut self, now: Duration, datagram: Datagram) {
        if self.socket.is_some() {
            datagram.enter(now, &mut self.link, Direction::Down);
        }
    }
}

impl Datagram {
    fn new(guest: usize, from: SocketAddr, transmit: &Transmit, buffer: &[u8]) -> Self {
        let packet = Packet {
            from,
            to: Some(transmit.destination.ip()),
            ecn: transmit.ecn,
            bytes: buffer[..transmit.size].into(),
        };
        Self { guest, packet }
    }

    fn enter(self, now: Duration, link: &mut VirtualLink<Self>, direction: Direction) {
        let Self { guest, packet } = self;
        let ecn_capable = matches!(packet.ecn, Some(EcnCodepoint::Ect0 | EcnCodepoint::Ect1));
        link.send(now, direction, packet.bytes.len(), ecn_capable, |marked| {
            let mut packet = packet.clone();
            if marked {
                packet.ecn = Some(EcnCodepoint::Ce);
            }
            Self { guest, packet }
        });
    }
}

impl AsRef<[u8]> for Datagram {
    fn as_ref(&self) -> &[u8] {
        &self.packet.bytes
    }
}

impl SocketBuffer {
    fn push(&mut self, packet: Packet) {
        let bytes = self.bytes + packet.bytes.len() + PACKET_OVERHEAD;
        if bytes <= SOCKET_BUFFER {
            self.bytes = bytes;
            self.packets.push_back(packet);
        }
    }

    fn pop(&mut self) -> Option<Packet> {
        let packet = self.packets.pop_front()?;
        self.bytes -= packet.bytes.len() + PACKET_OVERHEAD;
        Some(packet)
    }
}
