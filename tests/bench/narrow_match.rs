//! Matches on links that can't carry all that the game would send, measured once they have settled.

use std::cell::RefCell;
use std::rc::Rc;
use std::time::Duration;

use backswing_arena::{Arena, Scene};
use backswing_bots::{Bot, Pattern};
use backswing_guest::{Frame, Pilot};
use backswing_host::{Happening, HostOptions};
use backswing_netem::Link;
use backswing_shared::internal::test_switches::Technique;
use backswing_shared::{HostTime, Tuning};
use backswing_sim::{GuestRun, Sim, SimGuest};

/// Nothing before this is counted.
pub const SETTLED_MS: f64 = 5000.0;

#[derive(Clone)]
pub struct NarrowMatch {
    pub scene: Scene,
    pub tuning: Tuning,
    pub link: Link,
    pub host_link: Option<Link>,
    pub pattern: Pattern,
    pub guests: u64,
    pub seconds: u64,
    pub seed: u64,
    /// Switches rate control off, and sends this many snapshots a second.
    pub fixed_rate: Option<u32>,
}

/// What one guest went through.
pub struct Outcome {
    pub run: GuestRun<Arena>,
    pub frames: Vec<Shown>,
    /// When the host announced a snapshot rate for it, in milliseconds, and which.
    pub rates: Vec<(f64, u32)>,
}

pub struct Shown {
    pub at_ms: f64,
    pub age_ms: f64,
    pub is_frozen: bool,
    /// How far it is drawn past the newest snapshot.
    pub extrapolated_ms: f64,
}

impl NarrowMatch {
    /// One strafing bot, for a minute.
    pub fn new(scene: &str, tuning: Tuning, link: &str) -> anyhow::Result<Self> {
        Ok(Self {
            scene: scene.parse()?,
            tuning,
            link: link.parse()?,
            host_link: None,
            pattern: Pattern::Strafe,
            guests: 1,
            seconds: 60,
            seed: 1,
            fixed_rate: None,
        })
    }

    pub fn play(&self) -> anyhow::Result<Vec<Outcome>> {
        let mut host = HostOptions::default().tuning(self.tuning);
        let mut sim = Sim::new(Arena::new(self.scene, self.seed))
            .seed(self.seed)
            .duration(Duration::from_secs(self.seconds));
        if let Some(rate) = self.fixed_rate {
            host = host.snapshot_rate(rate);
            sim = sim.without(Technique::RateControl);
        }
        if let Some(link) = &self.host_link {
            sim = sim.host_link(link.clone());
        }
        let mut screens = Vec::new();
        for number in 0..self.guests {
            let screen = Rc::new(RefCell::new(Vec::<(HostTime, bool, HostTime)>::new()));
            screens.push(screen.clone());
            let mut bot = Bot::new(self.pattern.clone(), number);
            let pilot = move |frame: &Frame<Arena>| {
                let shown = (frame.view.time(), frame.is_frozen(), frame.newest);
                screen.borrow_mut().push(shown);
                bot.steer(frame)
            };
            sim = sim.guest(SimGuest::new(pilot).link(self.link.clone()));
        }
        let run = sim.host(host).run()?;

        let mut outcomes = Vec::new();
        for (guest, screen) in run.guests.into_iter().zip(screens) {
            let mut frames = Vec::new();
            for (step, (view, is_frozen, newest)) in guest.steps.iter().zip(screen.take()) {
                frames.push(Shown {
                    at_ms: step.made.as_ms(),
                    age_ms: (step.made - view).as_ms(),
                    is_frozen,
                    extrapolated_ms: (view - newest).as_ms().max(0.0),
                });
            }
            let mut rates = Vec::new();
            for notice in &run.notices {
                if let Happening::SnapshotRate { hz, .. } = notice.what
                    && notice.guest.as_ref() == Some(&guest.summary.guest.name)
                {
                    rates.push((notice.at.as_ms(), hz));
                }
            }
            outcomes.push(Outcome {
                run: guest,
                frames,
                rates,
            });
        }
        Ok(outcomes)
    }

    pub fn play_alone(&self) -> anyhow::Result<Outcome> {
        Ok(self.play()?.remove(0))
    }
}

impl Outcome {
    pub fn frozen_percent(&self) -> f64 {
        self.settled_mean(|frame| if frame.is_frozen { 100.0 } else { 0.0 })
    }

    pub fn view_age_ms(&self) -> f64 {
        self.settled_mean(|frame| frame.age_ms)
    }

    /// Whole snapshots that arrived in a second, between two times in milliseconds.
    pub fn snapshot_rate(&self, from_ms: f64, until_ms: f64) -> f64 {
        let times = self.run.arrivals.iter().map(|it| it.at.as_secs_f64() * 1e3);
        let count = times.filter(|at| (from_ms..until_ms).contains(at)).count();
        count as f64 * 1e3 / (until_ms - from_ms)
    }

    /// How long steps took to reach the host, from a time in milliseconds: the median and p99.
    pub fn input_delay_ms(&self, from_ms: f64) -> [f64; 2] {
        let mut delays = Vec::new();
        for step in &self.run.steps {
            if let Some((arrived, _)) = step.arrived
                && step.made.as_ms() >= from_ms
            {
                delays.push((arrived - step.made).as_ms());
            }
        }
        delays.sort_by(f64::total_cmp);
        [50, 99].map(|percent| {
            let rank = delays.len() * percent / 100;
            delays.get(rank).copied().unwrap_or(f64::INFINITY)
        })
    }

    /// The last time, between two in milliseconds, at which a frame was as `is_bad` says.
    pub fn last_ms(&self, from_ms: f64, until_ms: f64, is_bad: fn(&Shown) -> bool) -> f64 {
        let mut frames = self.frames.iter();
        let last = frames.rfind(|it| (from_ms..until_ms).contains(&it.at_ms) && is_bad(it));
        last.map_or(from_ms, |frame| frame.at_ms)
    }

    /// The furthest that a frame was extrapolated, between two times in milliseconds.
    pub fn most_extrapolated_ms(&self, from_ms: f64, until_ms: f64) -> f64 {
        let frames = self
            .frames
            .iter()
            .filter(|it| (from_ms..until_ms).contains(&it.at_ms));
        frames
            .map(|frame| frame.extrapolated_ms)
            .fold(0.0, f64::max)
    }

    fn settled_mean(&self, figure: impl Fn(&Shown) -> f64) -> f64 {
        let settled = self.frames.iter().filter(|it| it.at_ms >= SETTLED_MS);
        settled.clone().map(figure).sum::<f64>() / settled.count() as f64
    }
}
