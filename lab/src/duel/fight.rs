//! Running a duel on the real stack, and reading its timeline off the run.

use std::time::Duration;

use anyhow::Context;
use backswing_arena::{Angle, Arena, Input, Level, Scene, Walk, px, targets};
use backswing_guest::Frame;
use backswing_host::HostOptions;
use backswing_shared::{HostTime, LateTarget, MaxRewind, Pos, Span, Verdict};
use backswing_sim::{GuestRun, Run, Sim, SimGuest};
use serde::Serialize;

use super::{Duel, TARGET_LAGS};

/// The scene leaves nothing to chance, so any will do.
const SEED: u64 = 1;
/// Seats go by order of arrival, so P2 comes well after P1.
const P2_JOINS: Duration = Duration::from_secs(1);
const P2_SEAT: u8 = 1;

/// The moment of the shot, once both links have settled.
const SHOT: Duration = Duration::from_secs(6);
/// Long enough for the verdict to reach both players.
const AFTERMATH: Duration = Duration::from_millis(1500);
/// Timelines are shifted so that the shot is at this world time, as the textbook ones have it.
const TEXTBOOK_SHOT_MS: f64 = 1003.0;

/// In duel 2, P2 backs off this far, and starts its run this long before the moment of the shot.
const RUN_UP: i32 = px(160);
const RUN_UP_TIME: Span = Span::ms(1250);

const METRE: i32 = px(80);
/// P2 stops this far past its start, well behind cover.
const RUN_LENGTH: i32 = 3 * METRE;

/// A duellist's play.
type Duellist = Box<dyn FnMut(&Frame<Arena>) -> Input>;

/// How a duel went.
#[derive(Clone, Debug, Serialize)]
pub struct Outcome {
    /// 1, 2 or 3.
    pub duel: u8,
    /// The host's rule.
    pub late_target: LateTarget,
    /// `auto`, or the fixed cap.
    pub max_rewind: String,
    /// What that came to for P1.
    pub max_rewind_ms: f64,
    /// The host's word.
    pub verdict: Verdict,
    /// Whether the shot was judged at the cap.
    pub clamped: bool,
    /// From P2's screen showing the moment of the shot, to the verdict reaching P2.
    pub told_after_ms: f64,
    /// How far P2 was by then, on its own screen, from where P1 had seen it.
    pub ran_m: f64,
    /// Whether that was hidden from P1.
    pub in_cover: bool,
    /// How far from where P1 had seen it the host judged P2 to be.
    pub judged_m: f64,
    /// When each thing happened.
    pub timeline: Timeline,
    /// The delays that the textbook timelines leave out.
    pub terms: Terms,
}

/// In milliseconds, for a shot at world time 1003.
#[derive(Clone, Copy, Debug, Serialize)]
#[allow(missing_docs, reason = "the fields' names say it all")]
pub struct Timeline {
    pub p1_sees_ms: f64,
    pub p2_sees_ms: f64,
    pub host_receives_ms: f64,
    pub host_judges_ms: f64,
    pub p1_told_ms: f64,
    pub p2_told_ms: f64,
}

/// In milliseconds.
#[derive(Clone, Copy, Debug, Serialize)]
pub struct Terms {
    /// P1's playout buffer.
    pub p1_buffer_ms: f64,
    /// P2's.
    pub p2_buffer_ms: f64,
    /// How long the shot's step waited for its packet.
    pub batching_ms: f64,
    /// How long it then waited for the host's tick.
    pub tick_wait_ms: f64,
    /// How long the verdict was held for P2's steps.
    pub held_ms: f64,
}

impl Outcome {
    /// How long after the moment of the shot a time in the timeline is.
    pub fn since_shot(&self, timeline_ms: f64) -> Span {
        Span::micros(((timeline_ms - TEXTBOOK_SHOT_MS) * 1e3).round() as i64)
    }
}

impl Duel {
    /// The match, with P1 as its first guest and P2 as its second. `adjust` can add to each, P1
    /// first.
    pub fn sim(
        &self,
        mut adjust: impl FnMut(SimGuest<Arena>) -> SimGuest<Arena>,
    ) -> anyhow::Result<Sim<Arena>> {
        let host = HostOptions::default()
            .max_rewind(self.max_rewind)
            .late_target(self.late_target);
        let mut sim = Sim::new(Arena::new(Scene::Duel, SEED))
            .host(host)
            .duration(SHOT + AFTERMATH)
            .frames(true);
        let sides = [
            ("P1", self.shooter(), Duration::ZERO),
            ("P2", self.runner(), P2_JOINS),
        ];
        for ((name, play, joins_at), ms) in sides.into_iter().zip(self.latency_ms) {
            let link = format!("delay={ms}ms").parse()?;
            let guest = SimGuest::new(play).name(name).link(link).joins_at(joins_at);
            sim = sim.guest(adjust(guest));
        }
        Ok(sim)
    }

    /// P1 fires once its screen shows the moment, and P2 in the open.
    fn shooter(&self) -> Duellist {
        let (mut has_fired, running) = (false, self.starts_running());
        Box::new(move |frame| {
            let Some(target) = targets(&frame.level, &frame.view).next() else {
                return Input::default();
            };
            // A running P2 may pass its start a little before the moment, and is shot as it does.
            let earliest =
                HostTime::from(SHOT) - if running { RUN_UP_TIME / 4 } else { Span::ZERO };
            let shoot = !has_fired
                && frame.view.time() >= earliest
                && target.pos.y >= Scene::Duel.spawn(P2_SEAT).y;
            has_fired |= shoot;
            Input {
                aim: Angle::of(target.pos - frame.player.pos),
                shoot,
                ..Input::default()
            }
        })
    }

    /// P2 runs for cover once its own screen shows the moment, unless it is already running.
    fn runner(&self) -> Duellist {
        let (head_start, run_up) = if self.starts_running() {
            (RUN_UP_TIME, RUN_UP)
        } else {
            (Span::ZERO, 0)
        };
        Box::new(move |frame| {
            let gone = frame.player.pos.y - Scene::Duel.spawn(P2_SEAT).y;
            let is_time_to_run = frame.view.time() >= HostTime::from(SHOT) - head_start;
            let down = if is_time_to_run {
                i32::from(gone < RUN_LENGTH)
            } else {
                -i32::from(gone > -run_up)
            };
            Input {
                walk: Walk::new(0, down),
                aim: Angle::LEFT,
                ..Input::default()
            }
        })
    }

    /// Whether P2 is already running at the moment of the shot.
    pub fn starts_running(&self) -> bool {
        self.number == TARGET_LAGS.number
    }

    /// Reads the outcome off a run of [`sim`](Self::sim).
    pub fn outcome(&self, run: &Run<Arena>) -> anyhow::Result<Outcome> {
        self.read(run).with_context(|| {
            format!(
                "duel {} didn't end in one shot that both players were told of",
                self.number
            )
        })
    }

    fn read(&self, run: &Run<Arena>) -> Option<Outcome> {
        let ([p1, p2], [record]) = (&run.guests[..], &run.decisions[..]) else {
            return None;
        };
        let step = p1.steps.get(record.step.0 as usize)?;
        let (received, _) = step.arrived?;
        let [p1_told, p2_told] = [p1.rulings.first()?.0, p2.rulings.first()?.0];
        let [(p1_sees, p1_buffer), (p2_sees, p2_buffer)] =
            [shows(p1, record.view)?, shows(p2, record.view)?];
        let held = record.waited.unwrap_or_default();

        let seen_at = p1.attacks.first()?.target_pos?;
        let p2_at = p2
            .frames
            .iter()
            .rfind(|frame| frame.at < p2_told.since_start())?
            .me?;
        let metres = |pos: Pos| f64::from(seen_at.distance(pos)) / f64::from(METRE);
        let at = |time: HostTime| TEXTBOOK_SHOT_MS + (time - record.view).as_ms();
        Some(Outcome {
            duel: self.number,
            late_target: self.late_target,
            max_rewind: self.max_rewind.to_string(),
            max_rewind_ms: record.cap.as_ms(),
            verdict: record.decision.verdict,
            clamped: record.clamped,
            told_after_ms: (p2_told - p2_sees).as_ms(),
            ran_m: metres(p2_at),
            in_cover: Level::new(Scene::Duel, SEED)
                .stop(record.decision.origin, p2_at)
                .is_some(),
            judged_m: metres(record.decision.target_pos?),
            timeline: Timeline {
                p1_sees_ms: at(p1_sees),
                p2_sees_ms: at(p2_sees),
                host_receives_ms: at(received),
                host_judges_ms: at(record.host_time + held),
                p1_told_ms: at(p1_told),
                p2_told_ms: at(p2_told),
            },
            terms: Terms {
                p1_buffer_ms: p1_buffer.as_ms(),
                p2_buffer_ms: p2_buffer.as_ms(),
                batching_ms: (received - step.made).as_ms() - f64::from(self.latency_ms[0]),
                tick_wait_ms: (record.host_time - received).as_ms().max(0.0),
                held_ms: held.as_ms(),
            },
        })
    }

    /// Whether the host has a fixed rewind cap.
    pub fn is_capped(&self) -> bool {
        self.max_rewind != MaxRewind::Auto
    }
}

/// When a guest's screen passed through `moment`, and its buffer then.
fn shows(guest: &GuestRun<Arena>, moment: HostTime) -> Option<(HostTime, Span)> {
    let frame = guest.frames.iter().find(|frame| frame.view >= moment)?;
    Some((
        HostTime::START + frame.at - (frame.view - moment),
        frame.buffer,
    ))
}
