//! Reaching a host, the first time and again: silent addresses, firewalls, outages and small MTUs.

use std::collections::BTreeSet;
use std::io::{self, IoSliceMut};
use std::net::SocketAddr;
use std::pin::Pin;
use std::sync::atomic::{AtomicU32, Ordering::Relaxed};
use std::sync::{Arc, Mutex};
use std::task::{Context, Poll, ready};
use std::time::Duration;

use backswing_guest::internal::{QuicClient, Transport, TransportEvent};
use backswing_guest::{Client, ConnectionError, Frame, GuestHandle, GuestOptions};
use backswing_host::internal::QuicServer;
use backswing_host::{Happening, Host, HostOptions, Server};
use backswing_netem::{Direction, Intervention, Luck, impair, impair_again};
use backswing_shared::internal::quic::{Packet, QuicSetup};
use backswing_shared::{Goodbye, Identity};
use backswing_sim::SimError;
use quinn::udp::{RecvMeta, Transmit};
use quinn::{AsyncUdpSocket, UdpPoller};
use tokio::task::spawn_local;
use tokio::time::sleep;

use crate::fight::*;
use crate::tag::*;
use crate::venue::{Net, Venue};

/// Dials `addresses`, each of which leads at once to the host of that identity, or to nobody. It
/// gives the millisecond at which that ended, and where it connected.
fn dial(
    invited: &Identity,
    addresses: &[(&str, Option<&Identity>)],
) -> (u64, Result<SocketAddr, ConnectionError>) {
    let setup = QuicSetup::default();
    let (guest_address, mut buffer) = ("192.0.2.9:9".parse().unwrap(), Vec::new());
    let mut hosts = Vec::from_iter(addresses.iter().map(|(address, identity)| {
        let server = identity.map(|identity| QuicServer::new(identity, setup).unwrap());
        (address.parse::<SocketAddr>().unwrap(), server)
    }));
    let packet = |from, bytes: &[u8]| Packet {
        from,
        to: None,
        ecn: None,
        bytes: bytes.into(),
    };
    let mut client = QuicClient::new(&invited.invite(hosts[0].0), setup).unwrap();
    client.connect(Duration::ZERO);
    client.dial(
        Duration::ZERO,
        Ok(hosts.iter().map(|host| host.0).collect()),
    );
    let mut now = Duration::ZERO;
    loop {
        client.handle_timeout(now);
        while let Some(transmit) = client.poll_transmit(now, 1, &mut buffer) {
            let to = transmit.destination;
            let Some((_, Some(server))) = hosts.iter_mut().find(|host| host.0 == to) else {
                continue;
            };
            server.handle_packet(now, packet(guest_address, &buffer));
            while server.poll_transmit(now, 1, &mut buffer).is_some() {
                client.handle_packet(now, packet(to, &buffer));
            }
        }
        let ms = now.as_millis() as u64;
        match client.poll_event() {
            Some(TransportEvent::Failed(error)) => return (ms, Err(error)),
            Some(_) => return (ms, Ok(client.remote_address().unwrap())),
            None => now = client.poll_timeout().unwrap(),
        }
    }
}

#[test]
fn a_second_address_is_tried_after_250_ms_if_the_first_is_silent_or_the_wrong_host() {
    let [right, wrong] = [(); 2].map(|()| Identity::generate().unwrap());
    let (first, second) = ("192.0.2.1:1", "192.0.2.2:1");
    for at_first in [None, Some(&wrong)] {
        let (ms, reached) = dial(&right, &[(first, at_first), (second, Some(&right))]);
        assert_eq!((ms, reached.unwrap().to_string()), (250, second.to_owned()));
    }

    let (ms, reached) = dial(&right, &[(first, Some(&wrong)), (second, None)]);
    assert!(ms == 1000 && matches!(reached, Err(ConnectionError::WrongFingerprint)));
    let (ms, reached) = dial(&right, &[(first, None), (second, None)]);
    let message = reached.unwrap_err().to_string();
    assert!(
        ms == 10_000 && message.contains("192.0.2.1:1 or 192.0.2.2:1"),
        "{message}"
    );
}

#[test]
fn the_advice_covers_a_small_mtu_and_a_missing_zone() {
    // An MTU of 1,220 leaves this much for UDP's payload.
    let narrow = still("clean").intercept(|packet| match packet.len {
        ..=1192 => Intervention::Pass,
        _ => Intervention::Drop,
    });
    let Err(SimError::Join { cause, .. }) = tag(1.0, |_| {}).guest(narrow).run() else {
        panic!("it joined");
    };
    assert!(cause.to_string().contains("MTU of 1,280"), "{cause}");

    let identity = Identity::generate().unwrap();
    for (address, is_advised) in [("[fe80::1]:1", true), ("[fe80::1%2]:1", false)] {
        let message = dial(&identity, &[(address, None)])
            .1
            .unwrap_err()
            .to_string();
        assert_eq!(message.contains("as its zone"), is_advised, "{message}");
    }
}

#[test]
fn a_guest_is_back_within_a_second_and_a_half_of_its_link() {
    let mut slowest = 0.0f64;
    for way in ["", "up.", "down."] {
        for length in [10.2, 11.0, 13.35, 15.0, 19.95, 20.45, 31.7] {
            let (on, back) = (format!("clean,{way}outage={length}s@5s"), 5.0 + length);
            let guest = alone(tag(back + 3.0, |_| {}).frames(false), running(&on));
            let applied = guest.steps.iter().filter(|step| step.applied > 0);
            let mut times = applied.map(|step| step.made.as_ms() / 1e3);
            let took = times.find(|&made| made >= back).expect(&on) - back;
            assert!(took <= 1.5, "{on}: {took} s");
            slowest = slowest.max(took);
        }
    }
    println!("back after at most {slowest:.2} s");
}

#[test]
fn spare_handshakes_neither_hinder_a_very_far_guest_nor_show_in_the_hosts_log() {
    for on in ["delay=700ms", "delay=2s", "clean,down.outage=4s@0s"] {
        let run = tag(30.0, |_| {})
            .frames(false)
            .guest(still(on))
            .run()
            .unwrap();
        let is_refusal = |what: &Happening| matches!(what, Happening::Refused { .. });
        assert!(
            !run.notices.iter().any(|notice| is_refusal(&notice.what)),
            "{on}: {:?}",
            run.notices
        );
        assert!(run.guests[0].steps.len() > 1000, "{on}");
    }
}

/// A host's socket, which notes who sends to it and can be told to ignore them.
#[derive(Debug)]
struct Firewall {
    socket: Arc<dyn AsyncUdpSocket>,
    seen: Mutex<BTreeSet<SocketAddr>>,
    blocked: Mutex<BTreeSet<SocketAddr>>,
}

impl Firewall {
    fn around_a_venue(net: &Net) -> (Arc<Self>, Venue) {
        let firewall = Arc::new(Self {
            socket: net.bind(0).into_quinn(),
            seen: Mutex::default(),
            blocked: Mutex::default(),
        });
        let socket: Arc<dyn AsyncUdpSocket> = firewall.clone();
        let venue = Venue::open_on(net, socket.into(), HostOptions::default(), |_| {});
        (firewall, venue)
    }

    fn block_every_port_so_far(&self) {
        *self.blocked.lock().unwrap() = self.seen.lock().unwrap().clone();
    }
}

impl AsyncUdpSocket for Firewall {
    fn create_io_poller(self: Arc<Self>) -> Pin<Box<dyn UdpPoller>> {
        self.socket.clone().create_io_poller()
    }

    fn try_send(&self, transmit: &Transmit) -> io::Result<()> {
        if self.blocked.lock().unwrap().contains(&transmit.destination) {
            return Ok(());
        }
        self.socket.try_send(transmit)
    }

    fn poll_recv(
        &self,
        context: &mut Context,
        into: &mut [IoSliceMut],
        meta: &mut [RecvMeta],
    ) -> Poll<io::Result<usize>> {
        loop {
            ready!(
                self.socket
                    .poll_recv(context, &mut into[..1], &mut meta[..1])
            )?;
            self.seen.lock().unwrap().insert(meta[0].addr);
            if !self.blocked.lock().unwrap().contains(&meta[0].addr) {
                return Poll::Ready(Ok(1));
            }
        }
    }

    fn local_addr(&self) -> io::Result<SocketAddr> {
        self.socket.local_addr()
    }
}

fn play_on(client: Client<Tag>) -> GuestHandle<Tag> {
    let handle = client.handle();
    spawn_local(async {
        let mut pilot = |_: &Frame<Tag>| Keys::default();
        client.play(&mut pilot, None, std::future::pending()).await
    });
    handle
}

fn has_rejoined(venue: &Venue) -> bool {
    let is_rejoin = |what: &Happening| matches!(what, Happening::Rejoined { .. });
    venue.happenings().iter().any(is_rejoin)
}

#[test]
fn a_guest_whose_port_is_blocked_reconnects_from_another() {
    Net::Loopback.run(async |net| {
        let (firewall, venue) = Firewall::around_a_venue(&net);
        play_on(
            Client::join(&venue.invite, GuestOptions::default())
                .await
                .unwrap(),
        );
        firewall.block_every_port_so_far();
        // Skips the wait for the connection to time out.
        tokio::time::pause();
        sleep(Duration::from_secs(9)).await;
        tokio::time::resume();
        venue.until(|| has_rejoined(&venue)).await;
        assert_eq!(firewall.seen.lock().unwrap().len(), 2);
    });
}

#[test]
fn a_games_own_bind_is_called_again_only_if_it_asks_for_that() {
    let asking = GuestOptions::default().fresh_sockets(true);
    for (options, expected) in [(GuestOptions::default(), (1, false)), (asking, (2, true))] {
        Net::in_virtual_time().run(async |net| {
            let (firewall, venue) = Firewall::around_a_venue(&net);
            let calls = Arc::new(AtomicU32::new(0));
            let (_, control) = impair(net.bind(0).into_quinn(), link("clean"), Luck::new(1, 1));
            let (counted, shared_link) = (calls.clone(), control.clone());
            let bind = move |_| {
                counted.fetch_add(1, Relaxed);
                Ok(impair_again(net.bind(0).into_quinn(), &shared_link).into())
            };
            play_on(
                Client::join_through(&venue.invite, options, bind)
                    .await
                    .unwrap(),
            );
            firewall.block_every_port_so_far();
            sleep(Duration::from_secs(25)).await;
            assert_eq!((calls.load(Relaxed), has_rejoined(&venue)), expected);
            let carried = control.counts(Direction::Down).delivered.packets;
            assert_eq!(carried > 400, has_rejoined(&venue), "{carried}");
        });
    }
}

#[test]
fn a_client_keeps_its_connection_while_the_game_loads_and_gives_it_up_when_dropped() {
    Net::in_virtual_time().run(async |net| {
        let venue = Venue::open(&net, HostOptions::default(), |_| {});
        let client = net.join::<Tag>(&venue.invite).await.unwrap();
        sleep(Duration::from_secs(30)).await;
        let handle = client.handle();
        let stop = venue.until(|| handle.figures().steps_applied > 60);
        let ending = client
            .play(&mut |_: &Frame<Tag>| Keys::default(), None, stop)
            .await;
        assert!(ending.unwrap() == Goodbye::Left && !has_rejoined(&venue));

        drop(net.join::<Tag>(&venue.invite).await.unwrap());
        sleep(Duration::from_millis(100)).await;
        let has_left = |what: &&Happening| **what == Happening::Left;
        assert_eq!(venue.happenings().iter().filter(has_left).count(), 2);
    });
}

#[test]
fn both_ends_can_run_as_tasks_of_any_runtime() {
    Net::in_virtual_time().run(async |net| {
        let identity = Identity::generate().unwrap();
        let host = Host::new(Tag::new(|_| {}), HostOptions::default());
        let mut server = Server::new(host, net.bind(0), &identity).unwrap();
        let invite = identity.invite(server.local_address().unwrap());
        // Unlike `spawn_local`, this takes only futures that are `Send`.
        let guest = tokio::spawn(async move {
            let client = net.join::<Tag>(&invite).await?;
            let mut pilot = |_: &Frame<Tag>| Keys::default();
            client.play(&mut pilot, None, std::future::pending()).await
        });
        tokio::spawn(async move {
            while server.host().tick().0 < 30 {
                server.tick().await;
            }
            server.close(Goodbye::MatchOver).await;
        });
        assert_eq!(guest.await.unwrap().unwrap(), Goodbye::MatchOver);
    });
}
