//! Levels and large messages get through by degrees, and hold up nothing that is urgent.

use std::collections::VecDeque;
use std::sync::{Arc, Mutex};
use std::time::Duration;

use backswing_guest::{Frame, Guest, GuestEvent, GuestOptions, Pilot};
use backswing_host::{Host, HostOptions, Server, Transmit};
use backswing_netem::Direction;
use backswing_shared::{Channel, Goodbye, Identity};
use backswing_sim::{GuestRun, Sim, SimGuest};

use crate::fight::*;
use crate::loading::Atlas;
use crate::tag::*;
use crate::venue::Net;

/// Joins, and gives when that was in seconds, and the bytes that the host sent.
fn load(bytes: usize, on: &str, seconds: f64) -> (f64, f64) {
    let pilot = move |frame: &Frame<Atlas>| assert_eq!(frame.level.len(), bytes);
    let sim = Sim::new(Atlas(bytes)).duration(secs(seconds));
    let run = sim
        .guest(SimGuest::new(pilot).link(link(on)))
        .run()
        .unwrap();
    let guest = &run.guests[0];
    assert_eq!(guest.summary.guest.figures.frozen_frames, 0, "{on}");
    let joined = guest.steps[0].made.as_ms() / 1e3;
    let sent = guest.link.counts(Direction::Down).offered.bytes as f64;
    println!("{bytes} bytes on {on}: joined at {joined:.1} s, after {sent} were sent");
    (joined, sent)
}

#[test]
fn a_level_that_takes_over_ten_seconds_is_waited_for() {
    let (joined, _) = load(1_000_000, "rate=768kbit", 16.0);
    assert!((10.4..13.0).contains(&joined), "{joined}");
}

#[test]
fn jitter_is_not_taken_for_loss_so_a_level_is_sent_once() {
    let (joined, sent) = load(1_000_000, "jittery", 8.0);
    assert!(sent < 1.3e6 && joined < 6.0, "{sent} bytes, {joined} s");
}

#[test]
fn the_largest_level_arrives() {
    let (joined, sent) = load(16_777_212, "clean", 12.0);
    assert!(sent < 1.1 * 16_777_212.0 && joined < 10.0);
}

#[test]
fn a_level_is_paced_through_a_short_queue() {
    let (joined, sent) = load(1_000_000, "delay=20ms,rate=4Mbit,queue=8kB", 8.0);
    assert!(sent < 1.3e6 && joined < 5.0, "{sent} bytes, {joined} s");
}

/// A guest that tags ten times a second, while the host sends it 200 kB and then a word.
fn with_large_message(on: &str, seconds: f64) -> GuestRun<Tag> {
    let sim = tag(seconds, |world| {
        if world.tick().0 == 120 {
            world.broadcast("x".repeat(200_000));
            world.broadcast("after".to_owned());
        }
    });
    let keys = |step| Keys {
        run: 1,
        tag: step % 6 == 0,
    };
    alone(sim, runner(on, keys))
}

#[test]
fn a_large_message_freezes_nothing_and_holds_up_no_verdict_but_keeps_its_place() {
    for (on, seconds) in [
        ("delay=20ms,rate=1Mbit", 6.0),
        ("delay=20ms,rate=256kbit", 12.0),
    ] {
        let guest = with_large_message(on, seconds);
        let lengths = Vec::from_iter(guest.messages.iter().map(|(_, text)| text.len()));
        assert_eq!(lengths, [200_000, 5], "{on}");
        assert_eq!(guest.summary.guest.figures.frozen_frames, 0, "{on}");
        let waits = guest
            .rulings
            .iter()
            .map(|(at, ruling)| (*at - guest.steps[ruling.step.0 as usize].made).as_ms());
        let longest = percentile(waits, 100);
        assert!(
            guest.rulings.len() > 50 && longest < 300.0,
            "{on}: {longest}"
        );
    }
}

#[test]
fn no_more_than_a_few_packets_leave_together() {
    let times = Arc::new(Mutex::new(Vec::new()));
    let seen = times.clone();
    let guest = still("clean").tap(move |fate| {
        if fate.packet.direction == Direction::Down && fate.packet.len > 1000 {
            seen.lock().unwrap().push(fate.packet.sent);
        }
    });
    let figures = alone(with_snapshots_of(12_000, 4.0), guest)
        .summary
        .guest
        .figures;
    let times = times.lock().unwrap();
    let longest_burst = times
        .chunk_by(|one, next| one == next)
        .map(<[_]>::len)
        .max();
    assert!(
        figures.snapshots_received > 90 && longest_burst <= Some(5),
        "{longest_burst:?}"
    );
}

#[test]
fn a_guest_can_tell_how_much_of_the_level_has_come() {
    let mut host = Host::new(Atlas(100_000), HostOptions::default());
    let mut guest = Guest::<Atlas>::new(GuestOptions::default(), [1; 16]);
    let (peer, now) = (host.handle_connect(Duration::ZERO), secs(0.02));
    guest.handle_connect();
    let (channel, hello) = guest.poll_transmit().unwrap();
    host.handle_message(Duration::ZERO, peer, channel, &hello);
    host.advance(now);
    let mut shares = Vec::new();
    while let Some(Transmit::Message(_, channel, bytes)) = host.poll_transmit() {
        guest.handle_message(now, channel, &bytes).unwrap();
        shares.extend(guest.join_progress().map(|it| it.received * 100 / it.total));
    }
    assert_eq!(shares, [16, 32, 49, 65, 81, 98]);
}

#[test]
fn a_host_on_a_transport_of_the_games_own_slows_down_too() {
    let game = Tag::new(|world| {
        for (_, runner) in world.players_mut() {
            runner.ballast.resize(1000, 7);
        }
    });
    let mut host = Host::new(game, HostOptions::default());
    let mut guest = Guest::<Tag>::new(GuestOptions::default(), [1; 16]);
    let peer = host.handle_connect(Duration::ZERO);
    guest.handle_connect();
    // 10 bytes a millisecond come down, behind a queue with no end.
    let (mut queue, mut free_at) = (VecDeque::new(), 0);
    let mut waits = Vec::new();
    for ms in 0..20_000 {
        let now = Duration::from_millis(ms);
        while guest.poll_step(now).is_some() {
            guest.step(now, Keys::default());
        }
        while let Some((channel, bytes)) = guest.poll_transmit() {
            host.handle_message(now, peer, channel, &bytes);
        }
        host.advance(now);
        while let Some(Transmit::Message(_, channel, bytes)) = host.poll_transmit() {
            if ms > 5000 && channel == Channel::Datagram {
                waits.push(free_at.max(ms) - ms);
            }
            free_at = free_at.max(ms) + bytes.len() as u64 / 10;
            queue.push_back((free_at + 30, channel, bytes));
        }
        while let Some((_, channel, bytes)) = queue.pop_front_if(|(due, ..)| *due <= ms) {
            guest.handle_message(now, channel, &bytes).unwrap();
        }
    }
    assert!(waits.len() > 15 * 7, "{}", waits.len());
    assert!(waits.iter().all(|&wait| wait < 300), "{waits:?}");
}

/// Counts the bytes of the game's messages.
struct Listener(usize);

impl Pilot<Tag> for Listener {
    fn steer(&mut self, _: &Frame<Tag>) -> Keys {
        Keys::default()
    }

    fn notice(&mut self, event: GuestEvent<String>) {
        if let GuestEvent::Message(text) = event {
            self.0 += text.len();
        }
    }
}

#[test]
fn a_large_message_at_the_very_end_still_arrives() {
    Net::in_virtual_time().run(async |net| {
        let identity = Identity::generate().unwrap();
        let host = Host::new(Tag::new(|_| {}), HostOptions::default());
        let mut server = Server::new(host, net.bind(0), &identity).unwrap();
        let invite = identity.invite(server.local_address().unwrap());
        let hosting = async {
            for _ in 0..120 {
                server.tick().await;
            }
            server.host().game_mut().1.broadcast("x".repeat(1_000_000));
            server.close(Goodbye::MatchOver).await;
        };
        let mut listener = Listener(0);
        let playing = async {
            let client = net.join::<Tag>(&invite).await.unwrap();
            client
                .play(&mut listener, None, std::future::pending())
                .await
        };
        assert_eq!(
            tokio::join!(hosting, playing).1.unwrap(),
            Goodbye::MatchOver
        );
        assert_eq!(listener.0, 1_000_000);
    });
}

#[test]
fn large_snapshots_come_again_after_an_outage_of_the_downlink_alone() {
    let guest = alone(
        with_snapshots_of(5000, 9.0),
        still("delay=10ms,down.outage=5s@2s"),
    );
    let times = guest.arrivals.iter().map(|it| it.at.as_secs_f64());
    let after = times.filter(|at| (7.5..8.5).contains(at)).count();
    assert!(after >= 28, "{after}");
}

#[test]
fn a_talkative_game_still_gets_snapshots_when_every_packet_is_marked() {
    let sim = tag(20.0, |world| world.broadcast("x".repeat(40)));
    let guest = alone(sim, still("clean,down.mark=100%"));
    let times = guest.arrivals.iter().map(|it| it.at.as_secs_f64());
    let late = times.filter(|at| (15.0..20.0).contains(at)).count();
    assert!(late >= 20, "{late}");
    assert!(guest.messages.len() > 19 * 60, "{}", guest.messages.len());
}
