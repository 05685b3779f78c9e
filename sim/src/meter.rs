//! Holding what a guest drew against what really happened.

use std::collections::VecDeque;
use std::sync::Arc;

use backswing_guest::Frame;
use backswing_shared::internal::interpolation::{MAX_EXTRAPOLATION, Snapshot, view_between};
use backswing_shared::{Entity, Game, HostTime, Span, UNITS_PER_PX, View};

/// A drawn position further than this from the truth is off.
const TOLERANCE: i32 = 2 * UNITS_PER_PX;

/// A move of over this many times an entity's top speed is a jump.
const JUMP_SPEED: f64 = 3.0;
/// The return from a longer freeze than this is expected to jump.
const LONG_FREEZE: Span = Span::ms(1000);

/// Longer than any view lags.
const TRUTH_TICKS: usize = 10 * 60;

/// The host's snapshot of each recent tick.
pub struct Truth<Look>(VecDeque<Arc<Snapshot<Look>>>);

impl<Look> Truth<Look> {
    /// Starts from the first tick.
    pub fn new(first: Arc<Snapshot<Look>>) -> Self {
        Self([first].into())
    }

    /// Takes the next tick.
    pub fn push(&mut self, snapshot: Arc<Snapshot<Look>>) {
        if self.0.len() == TRUTH_TICKS {
            self.0.pop_front();
        }
        self.0.push_back(snapshot);
    }

    fn at(&self, time: HostTime) -> View<Look> {
        let after = self
            .0
            .partition_point(|snapshot| snapshot.tick.time() < time)
            .min(self.0.len() - 1);
        view_between(
            None,
            time,
            self.0[after.saturating_sub(1)].clone(),
            self.0[after].clone(),
        )
    }
}

/// One guest's figures, frame by frame.
#[derive(Default)]
pub struct Meter {
    frames: u64,
    view_age: Span,
    positions: u64,
    off: u64,
    /// Frames in which something jumped.
    pub jumps: u64,
    last: Option<LastFrame>,
}

struct LastFrame {
    at: HostTime,
    newest: HostTime,
    /// Each with its top speed in place of its look.
    drawn: Vec<Entity<Option<f64>>>,
}

impl Meter {
    /// Takes the frame that was drawn at `now`.
    pub fn measure<G: Game>(&mut self, now: HostTime, frame: &Frame<G>, truth: &Truth<G::Look>) {
        self.measure_view::<G>(now, &frame.view, frame.newest, truth);
    }

    /// The same, for a view that no guest drew.
    pub fn measure_view<G: Game>(
        &mut self,
        now: HostTime,
        view: &View<G::Look>,
        newest: HostTime,
        truth: &Truth<G::Look>,
    ) {
        self.frames += 1;
        self.view_age += now - view.time();

        let truth = truth.at(view.time());
        let mut real = truth.entities().peekable();
        let mut drawn = Vec::with_capacity(self.last.as_ref().map_or(0, |last| last.drawn.len()));
        for entity in view.entities() {
            while real.next_if(|real| real.id < entity.id).is_some() {}
            let real = real.next_if(|real| real.id == entity.id);
            self.positions += 1;
            self.off += u64::from(real.is_none_or(|real| is_off(&entity, &real)));
            // A drawn look lags by up to a snapshot, so a roll may have begun that it
            // doesn't show yet.
            let top_speed = faster(
                G::top_speed(entity.look),
                real.and_then(|real| G::top_speed(real.look)),
            );
            drawn.push(
                Entity::new(entity.id, entity.pos, top_speed)
                    .with_teleports(entity.teleports)
                    .on_floor(entity.floor),
            );
        }

        let last = self
            .last
            .take()
            .filter(|last| view.time() - last.newest <= MAX_EXTRAPOLATION + LONG_FREEZE);
        self.jumps += u64::from(last.is_some_and(|last| last.jumps_to(&drawn, now)));
        self.last = Some(LastFrame {
            at: now,
            newest,
            drawn,
        });
    }

    /// The mean over all frames.
    pub fn view_age_ms(&self) -> f64 {
        self.view_age.as_ms() / self.frames.max(1) as f64
    }

    /// The share of all drawn positions that were off.
    pub fn off_share(&self) -> f64 {
        self.off as f64 / self.positions.max(1) as f64
    }
}

impl LastFrame {
    fn jumps_to(&self, drawn: &[Entity<Option<f64>>], now: HostTime) -> bool {
        let seconds = (now - self.at).as_secs();
        let mut earlier = self.drawn.iter().peekable();
        drawn.iter().any(|entity| {
            while earlier.next_if(|before| before.id < entity.id).is_some() {}
            earlier
                .next_if(|before| before.id == entity.id)
                .is_some_and(|before| {
                    let [x, y] = (entity.pos - before.pos).to_px();
                    let too_far =
                        |top_speed: f64| x * x + y * y > (JUMP_SPEED * top_speed * seconds).powi(2);
                    (before.teleports, before.floor) == (entity.teleports, entity.floor)
                        && faster(before.look, entity.look).is_some_and(too_far)
                })
        })
    }
}

fn is_off<Look>(drawn: &Entity<Look>, real: &Entity<Look>) -> bool {
    let across = real.pos - drawn.pos;
    let up = real.height.saturating_sub(drawn.height);
    across.dot(across).saturating_add(i64::from(up).pow(2)) > i64::from(TOLERANCE).pow(2)
}

fn faster(one: Option<f64>, other: Option<f64>) -> Option<f64> {
    one.into_iter().chain(other).reduce(f64::max)
}
