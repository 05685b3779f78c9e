//! The simulated matches that the benchmarks measure, and that the suite guards.

use std::time::Duration;

use backswing_arena::{Arena, Scene};
use backswing_bots::{Bot, Pattern};
use backswing_guest::GuestOptions;
use backswing_host::HostOptions;
use backswing_netem::Link;
use backswing_shared::{Playout, Tuning};
use backswing_sim::{Run, Sim, SimError, SimGuest, SimSummary};

pub const PRESETS: [&str; 5] = ["clean", "jittery", "lossy", "stalls", "everything"];

/// Where the view's age is measured, and where the steps' delay is.
pub const ROUGH: &str = "delay=40ms,jitter=30ms,loss=3%";
pub const LOSING: &str = "delay=50ms,loss=8%";

/// Guests, creatures and link, for counting bytes.
pub const LOADS: [(u64, u16, &str); 4] = [
    (4, 32, "none"),
    (4, 256, "none"),
    (4, 256, "everything"),
    (64, 256, "none"),
];

/// A tuning, and a playout rule in place of its own.
#[derive(Clone, Copy)]
pub struct Setting(pub Tuning, pub Option<Playout>);

pub const CLASSIC: Setting = Setting(Tuning::Classic, None);
pub const LEAN: Setting = Setting(Tuning::Classic, Some(Playout::Lean));
pub const SHARP: Setting = Setting(Tuning::Sharp, None);

/// Strafing bots among a swarm.
#[derive(Clone, Copy)]
pub struct Match<'a> {
    pub setting: Setting,
    pub link: &'a Link,
    pub guests: u64,
    pub creatures: u16,
    pub seconds: u64,
    pub seed: u64,
}

impl<'a> Match<'a> {
    /// One guest among 32 creatures.
    pub fn new(setting: Setting, link: &'a Link, seconds: u64) -> Self {
        Self {
            setting,
            link,
            guests: 1,
            creatures: 32,
            seconds,
            seed: 1,
        }
    }

    pub fn game(&self) -> Arena {
        Arena::new(Scene::Swarm(self.creatures), self.seed)
    }

    pub fn play(&self) -> Result<Run<Arena>, SimError> {
        let Setting(tuning, playout) = self.setting;
        let options = playout
            .into_iter()
            .fold(GuestOptions::default(), GuestOptions::playout);
        let guest =
            |number| SimGuest::new(Bot::new(Pattern::Strafe, number)).link(self.link.clone());
        let sim = Sim::new(self.game())
            .host(HostOptions::default().tuning(tuning))
            .seed(self.seed);
        let sim = (0..self.guests).fold(sim, |sim, number| {
            sim.guest(guest(number).options(options.clone()))
        });
        sim.duration(Duration::from_secs(self.seconds)).run()
    }

    pub fn summaries(&self) -> Result<Vec<SimSummary>, SimError> {
        Ok(self
            .play()?
            .guests
            .into_iter()
            .map(|guest| guest.summary)
            .collect())
    }
}

/// The bytes a second that each of some strafing bots is sent, under `classic`.
pub fn field_bytes(
    scene: Scene,
    link: &Link,
    guests: u64,
    seconds: u64,
) -> Result<Vec<f64>, SimError> {
    let mut sim = Sim::new(Arena::new(scene, 1)).duration(Duration::from_secs(seconds));
    for number in 0..guests {
        sim = sim.guest(SimGuest::new(Bot::new(Pattern::Strafe, number)).link(link.clone()));
    }
    let guests = sim.run()?.guests.into_iter();
    Ok(guests
        .map(|guest| guest.summary.guest.down_bytes_per_s)
        .collect())
}

pub fn mean<T>(of: &[T], figure: impl Fn(&T) -> f64) -> f64 {
    of.iter().map(figure).sum::<f64>() / of.len() as f64
}
