//! The host's own driver of QUIC: what it sends, and what it does when the socket is full.

use std::io::{self, IoSliceMut};
use std::net::SocketAddr;
use std::pin::Pin;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::sync::{Arc, Mutex};
use std::task::{Context, Poll};
use std::time::Duration;

use backswing_guest::{Client, Frame, Guest, GuestEvent, GuestOptions, Pilot};
use backswing_host::internal::QuicServer;
use backswing_host::{Host, HostOptions, Server};
use backswing_netem::{Luck, impair};
use backswing_shared::internal::quic::{Packet, QuicSetup};
use backswing_shared::internal::test_switches::{Technique, Techniques};
use backswing_shared::{Goodbye, Identity, Socket, World};
use quinn::udp::{RecvMeta, Transmit};
use quinn::{AsyncUdpSocket, UdpPoller};
use tokio::task::spawn_local;
use tokio::time::{Instant, Sleep, sleep, sleep_until};

use crate::fight::link;
use crate::tag::{Keys, Tag};
use crate::venue::{Net, Venue};

/// A socket with room for one packet in each `gap`.
#[derive(Debug)]
struct Narrow {
    socket: Arc<dyn AsyncUdpSocket>,
    gap: Duration,
    free_at: Mutex<Instant>,
    sent: AtomicU64,
    refused: AtomicU64,
    /// How many packets of junk are waiting. Reading each takes a millisecond of virtual time.
    junk: AtomicU64,
}

#[derive(Debug)]
struct Room(Arc<Narrow>, Pin<Box<Sleep>>);

impl UdpPoller for Room {
    fn poll_writable(mut self: Pin<&mut Self>, context: &mut Context) -> Poll<io::Result<()>> {
        let free_at = *self.0.free_at.lock().unwrap();
        self.1.as_mut().reset(free_at);
        self.1.as_mut().poll(context).map(Ok)
    }
}

impl AsyncUdpSocket for Narrow {
    fn create_io_poller(self: Arc<Self>) -> Pin<Box<dyn UdpPoller>> {
        Box::pin(Room(self, Box::pin(sleep_until(Instant::now()))))
    }

    fn try_send(&self, transmit: &Transmit) -> io::Result<()> {
        let mut free_at = self.free_at.lock().unwrap();
        if Instant::now() < *free_at {
            self.refused.fetch_add(1, Relaxed);
            return Err(io::ErrorKind::WouldBlock.into());
        }
        *free_at = Instant::now() + self.gap;
        self.sent.fetch_add(1, Relaxed);
        self.socket.try_send(transmit)
    }

    fn poll_recv(
        &self,
        context: &mut Context,
        into: &mut [IoSliceMut],
        meta: &mut [RecvMeta],
    ) -> Poll<io::Result<usize>> {
        if self.junk.load(Relaxed) == 0 {
            return self.socket.poll_recv(context, into, meta);
        }
        self.junk.fetch_sub(1, Relaxed);
        let _yields = std::pin::pin!(tokio::time::advance(Duration::from_millis(1))).poll(context);
        meta[0] = RecvMeta {
            len: 1,
            stride: 1,
            ..RecvMeta::default()
        };
        Poll::Ready(Ok(1))
    }

    fn local_addr(&self) -> io::Result<SocketAddr> {
        self.socket.local_addr()
    }
}

fn venue(net: &Net, gap: Duration) -> (Venue, Arc<Narrow>) {
    venue_with(net, gap, HostOptions::default(), 0)
}

fn venue_with(
    net: &Net,
    gap: Duration,
    options: HostOptions,
    ballast: usize,
) -> (Venue, Arc<Narrow>) {
    let weigh_down = move |world: &mut World<Tag>| {
        world
            .players_mut()
            .for_each(|(_, runner)| runner.ballast.resize(ballast, 7))
    };
    let (socket, free_at) = (net.bind(0).into_quinn(), Mutex::new(Instant::now()));
    let narrow = Arc::new(Narrow {
        socket,
        gap,
        free_at,
        sent: 0.into(),
        refused: 0.into(),
        junk: 0.into(),
    });
    let socket: Arc<dyn AsyncUdpSocket> = narrow.clone();
    (
        Venue::open_on(net, socket.into(), options, weigh_down),
        narrow,
    )
}

#[test]
fn acknowledgements_ride_on_snapshots_even_with_no_delay() {
    Net::in_virtual_time().run(async |net| {
        let (venue, socket) = venue(&net, Duration::ZERO);
        let guest = venue.bystander().await;
        sleep(Duration::from_secs(1)).await;
        let (packets, snapshots) = (
            socket.sent.load(Relaxed),
            guest.figures().snapshots_received,
        );
        sleep(Duration::from_secs(10)).await;
        assert_eq!(guest.figures().snapshots_received - snapshots, 300);
        assert_eq!(socket.sent.load(Relaxed) - packets, 300);
    });
}

#[test]
fn a_flood_of_packets_cannot_delay_a_tick() {
    Net::in_virtual_time().run(async |net| {
        let (venue, socket) = venue(&net, Duration::ZERO);
        socket.junk.store(2000, Relaxed);
        venue.until(|| socket.junk.load(Relaxed) == 0).await;
        let ticks = venue.ticks.borrow();
        let longest = ticks.windows(2).map(|two| two[1] - two[0]).max().unwrap();
        assert!(
            ticks.len() >= 115 && longest < Duration::from_millis(25),
            "{longest:?}"
        );
    });
}

#[test]
fn a_full_socket_loses_nobodys_snapshots() {
    Net::in_virtual_time().run(async |net| {
        // A tick's packets take longer to leave than a tick lasts.
        let (venue, socket) = venue(&net, Duration::from_millis(2));
        let mut guests = Vec::new();
        for _ in 0..10 {
            guests.push(venue.bystander().await);
        }
        sleep(Duration::from_secs(5)).await;
        assert!(socket.refused.load(Relaxed) > 1000);
        for figures in guests.iter().map(|guest| guest.figures()) {
            assert!(figures.snapshots_sent >= 150, "{figures:?}");
            assert_eq!(figures.snapshots_received, figures.snapshots_sent);
        }
    });
}

#[test]
fn snapshots_that_could_only_arrive_stale_are_skipped() {
    Net::in_virtual_time().run(async |net| {
        // The socket takes two thirds of the snapshots, and no rate control slows them.
        let options =
            HostOptions::default().simulated(Techniques::default().without(Technique::RateControl));
        let started = Instant::now();
        let (venue, _) = venue_with(&net, Duration::from_millis(50), options, 1000);
        let guest = venue.bystander().await;
        sleep(Duration::from_secs(10)).await;
        let age = started.elapsed() - guest.frame().unwrap().newest.since_start().to_duration();
        assert!(age < Duration::from_millis(400), "{age:?}");
    });
}

#[test]
fn a_server_that_is_dropped_tells_its_guests() {
    Net::in_virtual_time().run(async |net| {
        let (venue, _) = venue(&net, Duration::ZERO);
        let client = net.join::<Tag>(&venue.invite).await.unwrap();
        let playing = spawn_local(async {
            client
                .play(
                    &mut |_: &Frame<Tag>| Keys::default(),
                    None,
                    std::future::pending(),
                )
                .await
        });
        venue.server.abort();
        assert_eq!(playing.await.unwrap().unwrap(), Goodbye::HostStopped);
    });
}

#[derive(Default)]
struct Listening(Vec<String>);

impl Pilot<Tag> for Listening {
    fn steer(&mut self, _: &Frame<Tag>) -> Keys {
        Keys::default()
    }

    fn notice(&mut self, event: GuestEvent<String>) {
        if let GuestEvent::Message(said) = event {
            self.0.push(said);
        }
    }
}

#[test]
fn the_games_last_messages_arrive_before_the_match_ends() {
    for (on, bytes) in [
        ("delay=30ms,jitter=10ms", 10),
        ("delay=30ms,loss=10%", 10_000),
        ("far", 300_000),
    ] {
        Net::in_virtual_time().run(async |net| {
            let (host, identity) = (
                Host::new(Tag::new(|_| {}), HostOptions::default()),
                Identity::generate().unwrap(),
            );
            let mut server = Server::new(host, net.bind(0), &identity).unwrap();
            let invite = identity.invite(server.local_address().unwrap());
            let guests = Vec::from_iter((0..12).map(|number| {
                let socket = Socket::from(
                    impair(net.bind(0).into_quinn(), link(on), Luck::new(1, number)).0,
                );
                let invite = invite.clone();
                spawn_local(async move {
                    let joining =
                        Client::join_through(&invite, GuestOptions::default(), move |_| {
                            Ok(socket.clone())
                        });
                    let mut heard = Listening::default();
                    let ending = joining
                        .await
                        .unwrap()
                        .play(&mut heard, None, std::future::pending())
                        .await;
                    (heard.0, ending.unwrap())
                })
            }));
            while server.host().tick().0 < 300 {
                server.tick().await;
            }

            server.host().game_mut().1.broadcast("x".repeat(bytes));
            server.close(Goodbye::MatchOver).await;
            for guest in guests {
                let (heard, ending) = guest.await.unwrap();
                assert!(
                    heard == ["x".repeat(bytes)] && ending == Goodbye::MatchOver,
                    "{on}: {ending}"
                );
            }
        });
    }
}

#[test]
fn a_host_that_has_run_before_goes_on_from_its_last_tick_with_free_seats() {
    Net::in_virtual_time().run(async |net| {
        let mut host = Host::new(Tag::new(|_| {}), HostOptions::default());
        let (peer, mut guest) = (
            host.handle_connect(Duration::ZERO),
            Guest::<Tag>::new(GuestOptions::default(), [7; 16]),
        );
        guest.handle_connect();
        let (channel, hello) = guest.poll_transmit().unwrap();
        host.handle_message(Duration::ZERO, peer, channel, &hello);
        host.advance(Duration::from_secs(3600));
        assert_eq!(host.guests().count(), 1);

        let (tick, started) = (host.tick(), Instant::now());
        let mut server = Server::new(host, net.bind(0), &Identity::generate().unwrap()).unwrap();
        server.tick().await;
        assert_eq!(
            (server.host().tick(), started.elapsed().as_millis()),
            (tick.plus(1), 17)
        );
        assert_eq!(server.host().guests().count(), 0);
    });
}

#[test]
fn a_restarted_host_resets_all_of_its_old_guests_at_once_and_amplifies_nothing() {
    let identity = Identity::generate().unwrap();
    let mut server = QuicServer::new(&identity, QuicSetup::default()).unwrap();
    let now = Duration::from_secs(1);
    for guest in 0..64 {
        let packet = Packet {
            from: SocketAddr::from(([127, 0, 0, 1], 1000 + u16::from(guest))),
            to: None,
            ecn: None,
            bytes: [&[0x40][..], &[guest; 49]].concat()[..].into(),
        };
        server.handle_packet(now, packet);
    }
    let mut host = Host::new(Tag::new(|_| {}), HostOptions::default());
    server.handle_timeout(now, &mut host);
    let resets = std::iter::from_fn(|| server.poll_transmit(now, 1, &mut Vec::new()));
    let sizes = Vec::from_iter(resets.map(|reset| reset.size));
    assert!(
        sizes.len() == 64 && sizes.iter().all(|&size| size < 50),
        "{sizes:?}"
    );
}
