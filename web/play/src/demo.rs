//! The demo: a host and two bots in the page itself, on real QUIC over simulated links.
//!
//! To the player's guest it is a transport like any other.

use std::io;
use std::net::{Ipv4Addr, SocketAddr};
use std::time::Duration;

use backswing_arena::Arena;
use backswing_bots::{Bot, Pattern};
use backswing_guest::internal::{QuicClient, Session, Transport, TransportEvent, TransportStats};
use backswing_guest::{Guest, GuestOptions, Pilot};
use backswing_host::internal::QuicServer;
use backswing_host::{Host, HostOptions};
use backswing_netem::internal::VirtualLink;
use backswing_netem::{Direction, Link, LinkControl, Luck};
use backswing_shared::internal::quic::{Packet, QuicSetup};
use backswing_shared::internal::rate_control::{Budget, Demand};
use backswing_shared::{Channel, Goodbye, Identity};
use backswing_web::internal::Carrier;
use bytes::{Bytes, BytesMut};

const BOTS: u8 = 2;

/// The addresses exist only in memory. Each guest's port is its number.
const HOST_ADDRESS: SocketAddr = SocketAddr::new(std::net::IpAddr::V4(Ipv4Addr::LOCALHOST), 47600);

/// A whole match, and the player's connection to it.
pub struct Demo {
    host: Host<Arena>,
    server: QuicServer,
    player: QuicClient,
    player_wire: Wire,
    bots: Vec<BotGuest>,
    /// Where each packet is written on its way out.
    buffer: Vec<u8>,
}

struct BotGuest {
    guest: Guest<Arena>,
    session: Session<QuicClient>,
    pilot: Bot,
    wire: Wire,
}

/// One guest's link to the host.
struct Wire {
    address: SocketAddr,
    link: VirtualLink<BytesMut>,
}

impl Demo {
    /// The player is on `link`, and the bots on perfect ones. `seed` decides their luck.
    pub fn new(game: Arena, options: HostOptions, link: Link, seed: u64) -> io::Result<Self> {
        // Nothing outside the page can reach this host, so its keys needn't be secret.
        let identity = Identity::from_parts([1; 32], [2; 16]).map_err(io::Error::other)?;
        let client = || QuicClient::new(&identity.invite(HOST_ADDRESS), QuicSetup::default());
        let mut bots = Vec::new();
        for number in 1..=BOTS {
            let options = GuestOptions::default().name(&format!("bot-{number}"));
            bots.push(BotGuest {
                guest: Guest::new(options, [number; 16]),
                session: Session::new(Duration::ZERO, client()?),
                pilot: Bot::new(Pattern::Fighter, seed.wrapping_add(number.into())),
                wire: Wire::new(number, Link::default(), seed),
            });
        }
        Ok(Self {
            host: Host::new(game, options),
            server: QuicServer::new(&identity, QuicSetup::default())?,
            player: client()?,
            player_wire: Wire::new(BOTS + 1, link, seed),
            bots,
            buffer: Vec::new(),
        })
    }

    /// To change the player's link.
    pub fn link_control(&self) -> LinkControl {
        self.player_wire.link.control().clone()
    }

    fn run_host(&mut self, now: Duration) {
        let bot_wires = self.bots.iter_mut().map(|bot| &mut bot.wire);
        let mut wires: Vec<_> = bot_wires.chain([&mut self.player_wire]).collect();
        for wire in &mut wires {
            while let Some(packet) = wire.poll_packet(now, Direction::Up) {
                self.server.handle_packet(now, packet);
            }
        }
        if self.server.poll_timeout(&self.host) <= now {
            self.server.handle_timeout(now, &mut self.host);
        }
        while let Some(transmit) = self.server.poll_transmit(now, 1, &mut self.buffer) {
            let is_addressed = |wire: &&mut &mut Wire| wire.address == transmit.destination;
            if let Some(wire) = wires.iter_mut().find(is_addressed) {
                wire.send(now, Direction::Down, &self.buffer[..transmit.size]);
            }
        }
        while self.host.poll_event().is_some() {}
    }
}

impl BotGuest {
    fn run(&mut self, now: Duration, buffer: &mut Vec<u8>) {
        self.wire.serve(now, self.session.transport_mut(), buffer);
        self.session.receive(now, &mut self.guest);
        while let Some(event) = self.guest.poll_event() {
            self.pilot.notice(event);
        }
        while let Some(frame) = self.guest.poll_step(now) {
            self.guest.step(now, self.pilot.steer(&frame));
        }
        self.session.send(now, &mut self.guest);
        self.session.poll_ending(now);
        self.wire.serve(now, self.session.transport_mut(), buffer);
    }
}

impl Wire {
    fn new(number: u8, link: Link, seed: u64) -> Self {
        Self {
            address: (Ipv4Addr::LOCALHOST, u16::from(number)).into(),
            link: VirtualLink::new(link, Luck::new(seed, number.into())),
        }
    }

    /// Does for `client` what its socket and timer would.
    fn serve(&mut self, now: Duration, client: &mut QuicClient, buffer: &mut Vec<u8>) {
        if client.needs_addresses() {
            client.dial(now, Ok(vec![HOST_ADDRESS]));
        }
        while let Some(packet) = self.poll_packet(now, Direction::Down) {
            client.handle_packet(now, packet);
        }
        client.handle_timeout(now);
        while let Some(transmit) = client.poll_transmit(now, 1, buffer) {
            self.send(now, Direction::Up, &buffer[..transmit.size]);
        }
    }

    fn send(&mut self, now: Duration, direction: Direction, bytes: &[u8]) {
        self.link
            .send(now, direction, bytes.len(), false, |_| bytes.into());
    }

    fn poll_packet(&mut self, now: Duration, direction: Direction) -> Option<Packet> {
        Some(Packet {
            bytes: self.link.poll_arrival(now, direction)?,
            from: match direction {
                Direction::Up => self.address,
                Direction::Down => HOST_ADDRESS,
            },
            to: None,
            ecn: None,
        })
    }

    fn next_arrival(&self) -> Option<Duration> {
        let arrivals = [Direction::Up, Direction::Down].map(|way| self.link.next_arrival(way));
        arrivals.into_iter().flatten().min()
    }
}

impl Carrier for Demo {
    fn run(&mut self, now: Duration) {
        // Before the host and after it, so that a perfect link takes no time either way.
        self.player_wire
            .serve(now, &mut self.player, &mut self.buffer);
        self.run_host(now);
        self.player_wire
            .serve(now, &mut self.player, &mut self.buffer);
        for bot in &mut self.bots {
            bot.run(now, &mut self.buffer);
        }
    }

    fn poll_timeout(&mut self) -> Option<Duration> {
        // The bots make do with these turns, of which there are at least 60 a second.
        let times = [
            Some(self.server.poll_timeout(&self.host)),
            self.player.poll_timeout(),
            self.player_wire.next_arrival(),
        ];
        times.into_iter().flatten().min()
    }
}

impl Transport for Demo {
    fn connect(&mut self, now: Duration) {
        self.player.connect(now);
    }

    fn poll_event(&mut self) -> Option<TransportEvent> {
        self.player.poll_event()
    }

    fn send(&mut self, channel: Channel, bytes: Bytes) {
        self.player.send(channel, bytes);
    }

    fn flush(&mut self, now: Duration) {
        self.player.flush(now);
    }

    fn budget(&mut self, now: Duration, demand: Demand) -> Budget {
        self.player.budget(now, demand)
    }

    fn close(&mut self, now: Duration, reason: Goodbye) {
        self.player.close(now, reason);
    }

    fn is_closed(&self) -> bool {
        self.player.is_closed()
    }

    fn stats(&self) -> TransportStats {
        self.player.stats()
    }
}

#[cfg(test)]
pub(crate) mod tests {
    use backswing_arena::Scene;
    use backswing_shared::MaxRewind;
    use backswing_web::internal::Driver;

    use super::*;

    pub fn demo(link: &str, max_rewind: MaxRewind) -> Demo {
        let options = HostOptions::default().max_rewind(max_rewind);
        let game = Arena::new(Scene::Dummy, 1);
        Demo::new(game, options, link.parse().unwrap(), 1).unwrap()
    }

    /// Eight seconds of grazing the dummy, woken only when the driver asks to be.
    pub fn play(carrier: impl Carrier + 'static) -> Driver<Arena> {
        let guest = Guest::new(GuestOptions::default(), [9; 16]);
        let mut driver = Driver::new(Duration::ZERO, guest, Box::new(carrier));
        driver.pilot = Some(Box::new(Bot::new(Pattern::Snipe, 1)));
        let mut now = Duration::ZERO;
        while let Some(due) = driver.run(now) {
            now = due.max(now + Duration::from_millis(1));
            if now > Duration::from_secs(8) {
                driver.leave(now);
            }
        }
        assert!(matches!(driver.ending, Some(Ok(Goodbye::Left))));
        driver
    }

    #[test]
    fn the_player_meets_two_bots_over_its_link_and_needs_lag_compensation() {
        let mut with = play(demo("far", MaxRewind::Auto));
        let round_trip = with.traffic().round_trip.as_millis();
        assert!((300..320).contains(&round_trip), "{round_trip}");
        let frame = with.guest.frame(Duration::from_secs(9)).unwrap();
        assert!(
            ["bot-1", "bot-2"]
                .iter()
                .all(|bot| frame.names.values().any(|name| name == bot))
        );
        let figures = with.guest.figures();
        assert!(figures.seen_hits > 5 && figures.seen_hits_counted == figures.seen_hits);

        let without = play(demo("far", MaxRewind::Fixed(Duration::ZERO)));
        let figures = without.guest.figures();
        assert!(
            figures.seen_hits_counted < figures.seen_hits / 2,
            "{figures:?}"
        );
    }
}
