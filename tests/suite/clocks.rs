//! When the distance between the two clocks changes: a machine sleeps, or a route gets longer.
//!
//! The host and the guest are driven directly, each by a clock of its own.

use std::collections::VecDeque;
use std::ops::Range;
use std::time::Duration;

use backswing_guest::{Guest, GuestEvent, GuestOptions};
use backswing_host::{Happening, Host, HostEvent, HostOptions, Transmit};
use backswing_shared::internal::test_switches::{Technique, Techniques};
use backswing_shared::{Channel, Denial, MaxRewind, Pos, Tuning};

use crate::tag::{Keys, Tag};

/// Messages, each with the time at which it is due.
type InFlight = VecDeque<(u64, Channel, Vec<u8>)>;

/// What the guest drew at one moment. Times are milliseconds.
#[derive(Debug)]
struct Shown {
    at: u64,
    view: f64,
    /// How far the view is behind the host's clock.
    age: f64,
    /// How far it is past the newest snapshot.
    overrun: f64,
}

#[derive(Default)]
struct Played {
    frames: Vec<Shown>,
    /// When each attack was made, and why it didn't count.
    attacks: Vec<(u64, Option<Denial>)>,
    drops_at: Vec<u64>,
}

struct Trial {
    host: HostOptions,
    until: u64,
    host_sleeps: Range<u64>,
    guest_sleeps: Range<u64>,
    /// The one-way delay of what is sent at a time. Nothing overtakes.
    delay: fn(u64) -> u64,
}

impl Trial {
    fn new(host: HostOptions, until: u64) -> Self {
        Self {
            host,
            until,
            host_sleeps: 0..0,
            guest_sleeps: 0..0,
            delay: |_| 20,
        }
    }

    /// The guest tags a post five times a second.
    fn play(self) -> Played {
        let post = Tag::new(|world| {
            if world.tick().0 == 1 {
                world.spawn(Pos::ZERO, ());
            }
        });
        let mut host = Host::new(post, self.host);
        let mut guest = Guest::<Tag>::new(GuestOptions::default(), [7; 16]);
        let peer = host.handle_connect(Duration::ZERO);
        guest.handle_connect();
        let (mut up, mut down) = (InFlight::new(), InFlight::new());
        let (mut played, mut made_at) = (Played::default(), Vec::new());

        for at in 0..self.until {
            let due = at + (self.delay)(at);
            let (host_now, now) = (clock(at, &self.host_sleeps), clock(at, &self.guest_sleeps));
            if !self.host_sleeps.contains(&at) {
                while let Some((_, channel, bytes)) = up.pop_front_if(|(due, ..)| *due <= at) {
                    host.handle_message(host_now, peer, channel, &bytes);
                }
                host.advance(host_now);
                while let Some(Transmit::Message(_, channel, bytes)) = host.poll_transmit() {
                    down.push_back((due, channel, bytes.to_vec()));
                }
                while let Some(event) = host.poll_event() {
                    if let HostEvent::Noticed(notice) = event
                        && let Happening::StepsDropped { .. } = notice.what
                    {
                        played.drops_at.push(at);
                    }
                }
            }
            if self.guest_sleeps.contains(&at) {
                continue;
            }
            // A backlog takes some frames to read.
            for _ in 0..2 {
                if let Some((_, channel, bytes)) = down.pop_front_if(|(due, ..)| *due <= at) {
                    guest.handle_message(now, channel, &bytes).unwrap();
                }
            }
            if at % 16 == 0
                && let Some(frame) = guest.frame(now)
            {
                let view = frame.view.time().as_ms();
                played.frames.push(Shown {
                    at,
                    view,
                    age: host_now.as_secs_f64() * 1e3 - view,
                    overrun: view - frame.newest.as_ms(),
                });
            }
            while let Some(frame) = guest.poll_step(now) {
                made_at.push(at);
                let tag = frame.step.0 % 12 == 11;
                guest.step(now, Keys { run: 0, tag });
            }
            while let Some((channel, bytes)) = guest.poll_transmit() {
                up.push_back((due, channel, bytes.to_vec()));
            }
            while let Some(event) = guest.poll_event() {
                if let GuestEvent::Ruled(ruling) = event {
                    let at = made_at[ruling.step.0 as usize];
                    played.attacks.push((at, ruling.denial));
                }
            }
        }
        assert!(played.frames.is_sorted_by_key(|frame| frame.view));
        played
    }
}

/// A monotonic clock, which stops while its machine sleeps.
fn clock(at: u64, sleep: &Range<u64>) -> Duration {
    Duration::from_millis(at - (at.clamp(sleep.start, sleep.end) - sleep.start))
}

impl Played {
    fn frames(&self, during: Range<u64>) -> impl Iterator<Item = &Shown> {
        assert!(self.frames.iter().any(|frame| during.contains(&frame.at)));
        self.frames
            .iter()
            .filter(move |frame| during.contains(&frame.at))
    }

    fn age_at(&self, at: u64) -> f64 {
        self.frames(at..at + 16).next().unwrap().age
    }

    /// The first frame from `from` on that is further past its snapshots than `lean` allows, or too old.
    fn odd_frame(&self, from: u64, oldest: f64) -> Option<&Shown> {
        self.frames(from..u64::MAX)
            .find(|frame| frame.overrun > 12.0 || frame.age > oldest)
    }

    #[track_caller]
    fn assert_normal(&self, from: u64, oldest: f64, case: &str) {
        let odd = self.odd_frame(from, oldest);
        assert!(odd.is_none(), "{case}: {odd:?}");
        let attacks = Vec::from_iter(self.attacks.iter().filter(|(at, _)| *at >= from));
        assert!(
            attacks.len() > 10 && attacks.iter().all(|(_, denial)| denial.is_none()),
            "{case}: {attacks:?}"
        );
        assert!(
            self.drops_at.iter().all(|&at| at < from + 100),
            "{case}: {:?}",
            self.drops_at
        );
    }
}

/// Each tuning, and the slowest snapshots, with the view's usual age on a 20 ms link.
fn hosts() -> [(&'static str, HostOptions, f64); 3] {
    // At a fixed rate, so that every gap between snapshots is the test's own.
    let techniques = Techniques::default().without(Technique::RateControl);
    let classic = HostOptions::default().simulated(techniques);
    let slow = classic.clone().snapshot_rate(5).max_rewind(MaxRewind::Auto);
    [
        ("classic", classic.clone(), 70.0),
        ("sharp", classic.tuning(Tuning::Sharp), 32.0),
        ("slow", slow, 220.0),
    ]
}

#[test]
fn a_second_after_the_hosts_machine_wakes_all_is_normal() {
    for (name, host, usual_age) in hosts() {
        for length in [500, 900, 2000, 8000] {
            let woke = 10_000 + length;
            let mut trial = Trial::new(host.clone(), woke + 12_000);
            trial.host_sleeps = 10_000..woke;
            // It takes three snapshots to tell a sleep from a stall.
            let wait = if name == "slow" { 1300 } else { 1000 };
            let case = format!("{name}, {length} ms");
            trial
                .play()
                .assert_normal(woke + wait, usual_age + 10.0, &case);
        }
    }
}

#[test]
fn a_second_after_the_guests_machine_wakes_all_is_normal_and_stays_so() {
    for (name, host, usual_age) in hosts() {
        for length in [1200, 2000, 2700, 8000] {
            let woke = 10_000 + length;
            // Long enough to run out of step budget, if it tried to make up the lost steps.
            let after = if length == 2700 { 130_000 } else { 10_000 };
            let mut trial = Trial::new(host.clone(), woke + after);
            trial.guest_sleeps = 10_000..woke;
            let case = format!("{name}, {length} ms");
            trial
                .play()
                .assert_normal(woke + 1000, usual_age + 10.0, &case);
        }
    }
}

#[test]
fn three_seconds_after_the_route_gets_much_longer_the_picture_is_smooth_and_fresh() {
    let routes: [fn(u64) -> u64; 3] = [
        |at| if at < 10_000 { 20 } else { 200 },
        |at| if at < 10_000 { 20 } else { 300 },
        |at| if at < 10_000 { 20 } else { 900 },
    ];
    for (name, host, usual_age) in hosts() {
        for delay in routes {
            let mut trial = Trial::new(host.clone(), 25_000);
            trial.delay = delay;
            let longer_by = (delay(10_000) - 20) as f64;
            let played = trial.play();
            let odd = played.odd_frame(13_000, usual_age + longer_by + 30.0);
            assert!(odd.is_none(), "{name}, by {longer_by} ms: {odd:?}");
        }
    }
}

#[test]
fn a_queue_that_builds_is_followed_and_when_it_goes_the_clock_hurries_all_the_way() {
    for (name, host, usual_age) in hosts() {
        let mut trial = Trial::new(host, 35_000);
        trial.delay = |at| match at {
            10_000..20_000 => 20 + (at - 10_000) * 430 / 10_000,
            _ => 20,
        };
        let played = trial.play();
        let worst = played
            .frames(10_000..35_000)
            .map(|frame| frame.overrun)
            .fold(0.0, f64::max);
        // The slowest snapshots use up the longest buffer, but nothing may freeze.
        let allowed = if name == "slow" { 150.0 } else { 30.0 };
        assert!(worst < allowed, "{name}: {worst}");

        // The last of the queue is through at 20.45 s, and the clock gains 5 % at most.
        let behind = played.age_at(20_600) - usual_age;
        let caught_up = 20_600 + (behind / 0.048) as u64;
        let odd = played.odd_frame(caught_up, usual_age + 10.0);
        assert!(behind < 450.0 && odd.is_none(), "{name}: {behind}, {odd:?}");
    }
}

#[test]
fn a_queue_at_the_start_leaves_no_delay_once_it_has_drained() {
    for (name, host, usual_age) in hosts() {
        let mut trial = Trial::new(host, 12_000);
        trial.delay = |at| 20 + 1600u64.saturating_sub(at) / 2;
        let played = trial.play();
        let odd = played.odd_frame(4000, usual_age + 10.0);
        assert!(odd.is_none(), "{name}: {odd:?}");
    }
}
