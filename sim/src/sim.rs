//! Setting a simulation up.

use std::time::Duration;

use backswing_host::HostOptions;
use backswing_netem::Link;
use backswing_shared::Game;
use backswing_shared::internal::test_switches::{Technique, Techniques};

use crate::pause::Pauses;
use crate::runner::{self, Plan};
use crate::{Run, SimError, SimGuest};

/// A match to run in virtual time.
#[must_use]
pub struct Sim<G: Game> {
    pub(crate) game: G,
    pub(crate) guests: Vec<SimGuest<G>>,
    pub(crate) plan: Plan,
}

impl<G: Game> Sim<G> {
    /// Ten seconds of `game`, with seed 1 and no guests yet.
    pub fn new(game: G) -> Self {
        let plan = Plan {
            host: HostOptions::default(),
            host_link: None,
            allow_failed_joins: false,
            seed: 1,
            duration: Duration::from_secs(10),
            #[cfg(not(target_family = "wasm"))]
            out: None,
            frames: false,
            frames_from: Duration::ZERO,
            keep_records: true,
            host_pauses: Pauses::default(),
            techniques: Techniques::default(),
            progress: None,
        };
        Self {
            game,
            guests: Vec::new(),
            plan,
        }
    }

    /// Adds a guest. Unless it has a name, it is `bot-1`, `bot-2` and so on.
    pub fn guest(mut self, guest: SimGuest<G>) -> Self {
        self.guests.push(guest);
        self
    }

    /// The host's settings.
    pub fn host(mut self, options: HostOptions) -> Self {
        self.plan.host = options;
        self
    }

    /// One link that all guests share, on top of their own: the host's line at home, with one
    /// rate and one queue each way. `down.` is towards the guests. Its time starts at the first
    /// packet of any guest.
    pub fn host_link(mut self, link: Link) -> Self {
        self.plan.host_link = Some(link);
        self
    }

    /// Whether the rest play on when a guest can't join. That guest is then in
    /// [`Run::failed_joins`], and not in [`Run::guests`]. By default the run ends with
    /// [`SimError::Join`].
    pub fn allow_failed_joins(mut self, allow: bool) -> Self {
        self.plan.allow_failed_joins = allow;
        self
    }

    /// Decides the luck of every link.
    pub fn seed(mut self, seed: u64) -> Self {
        self.plan.seed = seed;
        self
    }

    /// When, on the host's clock, the guests stop.
    /// The run goes on until they have their last verdicts.
    pub fn duration(mut self, duration: Duration) -> Self {
        self.plan.duration = duration;
        self
    }

    /// Also writes the run's files to a folder, as a real run would.
    #[cfg(not(target_family = "wasm"))]
    pub fn out(mut self, folder: impl Into<std::path::PathBuf>) -> Self {
        self.plan.out = Some(folder.into());
        self
    }

    /// Whether to record every frame.
    pub fn frames(mut self, frames: bool) -> Self {
        self.plan.frames = frames;
        self
    }

    /// Spares the cost of the frames before `start`, and leaves them out of the figures.
    #[doc(hidden)]
    pub fn frames_from(mut self, start: Duration) -> Self {
        self.plan.frames_from = start;
        self.frames(true)
    }

    /// Whether the [`Run`] holds records as well as summaries. Without them, memory stays flat.
    pub fn keep_records(mut self, keep_records: bool) -> Self {
        self.plan.keep_records = keep_records;
        self
    }

    /// Freezes the host's process for `length`, from `at`. Packets wait in its socket meanwhile.
    pub fn pause_host(mut self, at: Duration, length: Duration) -> Self {
        self.plan.host_pauses.add(at, length);
        self
    }

    /// Calls `progress` with the host's time, once in each simulated second.
    /// If it gives false, the guests leave early.
    pub fn on_progress(mut self, progress: impl FnMut(Duration) -> bool + 'static) -> Self {
        self.plan.progress = Some(Box::new(progress));
        self
    }

    #[doc(hidden)]
    pub fn without(mut self, technique: Technique) -> Self {
        self.plan.techniques = self.plan.techniques.without(technique);
        self
    }

    /// Runs the match to its end.
    pub fn run(self) -> Result<Run<G>, SimError> {
        runner::run(self.game, self.guests, self.plan)
    }
}
