//! A game that goes past a limit, or misuses its world, is told. Nothing is lost in silence.

use std::time::Duration;

use backswing_guest::{Frame, Guest, GuestEvent, GuestOptions};
use backswing_host::{Host, HostEvent, HostOptions, HostThread, Transmit};
use backswing_shared::{Entity, Game, Id, InputScheme, Pos, Tuning, World};

use crate::fight::*;
use crate::tag::*;

#[test]
fn an_entity_that_was_copied_over_another_and_removed_troubles_no_guest() {
    let sim = tag(2.0, |world| match world.tick().0 {
        20 => drop([1, 2].map(|x| world.spawn(Pos::px(x, 0), ()))),
        40 => {
            let [a, b] = Vec::from_iter(world.entities().copied())[..] else {
                panic!()
            };
            *world.entity_mut(a.id).unwrap() = b;
            world.remove(a.id);
        }
        _ => {}
    });
    let guest = alone(sim, still("clean"));
    assert!(guest.ending.is_ok(), "{guest:?}");
    assert_eq!(
        Vec::from_iter(guest.frames.last().unwrap().drawn.iter().map(|it| it.pos)),
        [Pos::px(2, 0)]
    );
}

#[test]
fn a_burst_of_events_all_arrives_or_the_host_is_told() {
    let burst = |count: u32| {
        let sim = tag(2.0, move |world| {
            if world.tick().0 == 30 {
                (0..count).for_each(|number| world.emit(number));
            }
        });
        sim.guest(still("clean")).run()
    };
    let run = burst(5000).unwrap();
    let events = run.guests[0].frames.iter().flat_map(|frame| &frame.events);
    assert!(events.map(|event| event.read::<u32>().unwrap()).eq(0..5000));
    let error = burst(100_000).unwrap_err().to_string();
    assert!(
        error.starts_with("10000 events or messages were not sent"),
        "{error}"
    );
}

#[test]
fn a_broadcast_over_the_limit_is_an_error_at_the_host() {
    let sim = tag(1.0, |world| {
        if world.tick().0 == 30 {
            world.broadcast("x".repeat(2_000_000));
        }
    });
    let error = sim.guest(still("clean")).run().unwrap_err().to_string();
    assert_eq!(
        error,
        "a message takes 2000004 bytes, and the limit is 1048704"
    );
}

/// A level of so many bytes, and inputs of any size. A player counts its steps.
struct Bulky(usize);

impl Game for Bulky {
    const NAME: &str = "bulky";
    type Level = String;
    type Input = Vec<u8>;
    type Player = u32;
    type Look = ();
    type Event = ();
    type Message = ();

    fn step(_: &String, steps: &mut u32, _: &Vec<u8>) {
        *steps += 1;
    }

    fn show(id: Id, _: &u32) -> Entity<()> {
        Entity::new(id, Pos::ZERO, ())
    }

    fn level(&self) -> String {
        "x".repeat(self.0)
    }

    fn join(&mut self, _: &mut World<Self>, _: Id) -> u32 {
        0
    }
}

/// Plays a second with no network, and gives the steps that the host played and each end's errors.
fn play_bulky(
    level: usize,
    input: usize,
    scheme: InputScheme,
    leaves_at_ms: u64,
) -> (Option<u32>, Vec<String>) {
    let mut host = Host::new(Bulky(level), HostOptions::default());
    let mut guest = Guest::<Bulky>::new(GuestOptions::default().inputs(scheme), [1; 16]);
    let peer = host.handle_connect(Duration::ZERO);
    guest.handle_connect();
    for ms in 0..1000 {
        let now = Duration::from_millis(ms);
        if ms == leaves_at_ms {
            guest.leave();
        }
        while let Some(Frame { step, .. }) = guest.poll_step(now) {
            guest.step(now, vec![step.0 as u8; input]);
        }
        while let Some((channel, bytes)) = guest.poll_transmit() {
            assert!(channel == backswing_shared::Channel::Reliable || bytes.len() <= 1162);
            host.handle_message(now, peer, channel, &bytes);
        }
        host.advance(now);
        while let Some(Transmit::Message(_, channel, bytes)) = host.poll_transmit() {
            guest.handle_message(now, channel, &bytes).unwrap();
        }
    }
    let mut errors = Vec::new();
    while let Some(event) = host.poll_event() {
        if let HostEvent::NotSent(error) = event {
            errors.push(format!("host: {error}"));
        }
    }
    while let Some(event) = guest.poll_event() {
        match event {
            GuestEvent::TooLarge(error) => errors.push(error.to_string()),
            GuestEvent::Dismissed { reason, .. } => errors.push(reason),
            _ => {}
        }
    }
    errors.extend(guest.has_left().then(|| "gone".to_owned()));
    (
        host.world().players().next().map(|(_, steps)| *steps),
        errors,
    )
}

#[test]
fn a_large_input_is_sent_if_it_can_be_and_names_its_size_if_not() {
    let play = |input, scheme| play_bulky(0, input, scheme, 9999);
    for scheme in [
        InputScheme::Dual,
        InputScheme::Datagram,
        InputScheme::Unacked,
    ] {
        let (steps, errors) = play(700, scheme);
        assert!(
            steps > Some(55) && errors.is_empty(),
            "{scheme}: {steps:?} {errors:?}"
        );
    }
    let names_both = |error: &str| error.contains("takes 12") && error.ends_with("limit is 1162");
    let (steps, errors) = play(1200, InputScheme::Dual);
    assert!(
        steps > Some(50) && errors.len() == 1 && names_both(&errors[0]),
        "{errors:?}"
    );
    let (_, errors) = play(1200, InputScheme::Unacked);
    assert!(names_both(&errors[0]) && errors[1] == "gone", "{errors:?}");
    let (_, errors) = play(9000, InputScheme::Reliable);
    assert!(
        errors[0].ends_with("limit is 16384") && errors[1] == "gone",
        "{errors:?}"
    );
}

#[test]
fn a_level_over_the_limit_is_an_error_at_the_host_and_its_guests_hear_why() {
    let cause = "the level takes 17000004 bytes, and the limit is 16777216";
    let (steps, errors) = play_bulky(17_000_000, 1, InputScheme::Dual, 9999);
    assert_eq!(
        (steps, errors),
        (
            None,
            vec![format!("host: {cause}"), cause.into(), "gone".into()]
        )
    );
    assert!(play_bulky(16_777_212, 1, InputScheme::Dual, 9999).0 > Some(50));
    assert_eq!(
        HostThread::builder(Bulky(17_000_000))
            .spawn()
            .unwrap_err()
            .to_string(),
        cause
    );
}

#[test]
fn a_guest_that_leaves_while_joining_is_gone_at_both_ends() {
    for ms in [0, 5] {
        assert_eq!(
            play_bulky(0, 1, InputScheme::Dual, ms),
            (None, vec!["gone".to_owned()])
        );
    }
}

#[test]
fn every_snapshot_lost_in_a_long_outage_is_counted() {
    let sim = tag(8.0, |_| {}).host(HostOptions::default().tuning(Tuning::Sharp));
    let guest = alone(sim, still("clean,down.outage=5s@1s"));
    let figures = &guest.summary.guest.figures;
    assert_eq!(figures.snapshots_sent - figures.snapshots_received, 300);
}
