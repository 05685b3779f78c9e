//! "I dodged that. Why was I hit?"

use std::cell::Cell;
use std::collections::BTreeMap;
use std::rc::Rc;

use anyhow::Context;
use backswing_arena::draw::Area;
use backswing_arena::{
    Arena, BulletKind, DODGE_LAUNCH_TICKS, DODGE_MUZZLE, DODGE_ROUND_TICKS, Input, Look,
    PLAYER_RADIUS, Scene, Walk,
};
use backswing_guest::{Frame, Pilot};
use backswing_shared::{
    Decision, HitRecord, HostTime, Id, Pos, Prediction, Ruled, SeenRecord, Shape, Span, Step,
    Target, Tick, Verdict,
};
use backswing_sim::SimGuest;

use super::stage::Performance;
use crate::camera::Camera;
use crate::findings::{Findings, Place, Tone, judging, outcome, pixels, steps_on_their_way};
use crate::moves::Moves;
use crate::setup::Setup;
use crate::story::Story;
use crate::take::{Screen, Take, drawn_at, entities, place};

/// The rounds that pass while the link settles: 8.4 s.
const WARM_UP_ROUNDS: u32 = 3;
const ROUND: Span = Span::ticks(DODGE_ROUND_TICKS);
/// On the slowest link, the verdict reaches you this long after the round.
const LATE_NEWS: Span = Span::ms(1000);
/// The friend first walks out of the bolt's way.
const FRIEND_STEPS_ASIDE: Step = Step(11);
/// The bolt's row, from the players to the muzzle.
const LANE: Area = Area::new(88, 146, 460, 80);

pub fn tell(setup: &Setup) -> anyhow::Result<Story> {
    let cue = Rc::new(Cell::new(None));
    let you = Dodger {
        moves: setup.moves.clone(),
        launches: BTreeMap::new(),
        cue: cue.clone(),
    };
    let friend = |frame: &Frame<Arena>| Input {
        walk: Walk::new(0, (frame.step < FRIEND_STEPS_ASIDE).into()),
        ..Input::default()
    };
    let watched_cue = cue.clone();
    let is_done = move |now| {
        watched_cue
            .get()
            .is_some_and(|cue| now > cue.round_starts + ROUND + LATE_NEWS)
    };
    let mut played = Performance::of(
        setup,
        Scene::Dodge,
        [SimGuest::new(you), SimGuest::new(friend)],
        is_done,
    )?;

    let cue = cue
        .get()
        .context("this link is too poor to play on: your screen never showed the bolt")?;
    let mut take = played.take(cue.round_starts, ROUND)?;
    let id = take.you().id;
    take.decisions.retain(|record| record.player == id);
    // What a guest logs is about its own predicted player. These two screens drew something else.
    take.screens[1].threats = as_drawn(&take, &take.screens[1], id).into_iter().collect();
    if setup.prediction == Prediction::Off {
        take.screens[0].threats = as_drawn(&take, take.you(), id).into_iter().collect();
    }

    let mut findings = explain(
        &take,
        setup.moves.first().map(|first| cue.step.0 as usize + first),
    );
    for record in &take.decisions {
        played.note_told(&mut findings, take.start, record);
    }
    let camera = Camera::on(
        take.shown(&take.you().frames)
            .iter()
            .filter_map(|frame| frame.me),
        LANE,
    );
    Ok(Story {
        take,
        camera,
        findings,
    })
}

/// Plays the moves from the step on which its own screen reaches the start of the round, as
/// a person would who reacts to what they see.
struct Dodger {
    moves: Moves,
    /// For the first bolt, how many frames point to each tick as its launch. Guessed frames differ.
    launches: BTreeMap<Tick, u32>,
    cue: Rc<Cell<Option<Cue>>>,
}

/// The first step of the moves.
#[derive(Clone, Copy)]
struct Cue {
    round_starts: HostTime,
    step: Step,
}

impl Pilot<Arena> for Dodger {
    fn steer(&mut self, frame: &Frame<Arena>) -> Input {
        if let Some(round_starts) = self.round_start(frame)
            && self.cue.get().is_none()
            && frame.view.time() >= round_starts
        {
            self.cue.set(Some(Cue {
                round_starts,
                step: frame.step,
            }));
        }
        let walk = self
            .cue
            .get()
            .map(|cue| self.moves.walk(frame.step.since(cue.step) as usize));
        Input {
            walk: walk.unwrap_or_default(),
            ..Input::default()
        }
    }
}

impl Dodger {
    /// Rounds count from a moment that only the host knows, but a bolt's place tells its age.
    fn round_start(&mut self, frame: &Frame<Arena>) -> Option<HostTime> {
        if let Some(bolt) = frame.view.entities_where(Look::is_bullet).next() {
            let flown = Span::TICK * i64::from(DODGE_MUZZLE.x - bolt.pos.x)
                / BulletKind::Bolt.speed().into();
            let launch = Tick::at(frame.view.time() - flown + Span::TICK / 2);
            if self
                .launches
                .keys()
                .next()
                .is_none_or(|&first| launch.since(first) < DODGE_ROUND_TICKS / 2)
            {
                *self.launches.entry(launch).or_default() += 1;
            }
        }
        let (launch, _) = self.launches.iter().max_by_key(|&(_, frames)| frames)?;
        Some(
            launch
                .plus(WARM_UP_ROUNDS * DODGE_ROUND_TICKS - DODGE_LAUNCH_TICKS)
                .time(),
        )
    }
}

/// The bolt against `player`, in the first frame of a screen in which it has reached their column.
fn as_drawn(take: &Take, screen: &Screen, player: Id) -> Option<SeenRecord> {
    let launch = take.start + Span::ticks(DODGE_LAUNCH_TICKS);
    screen
        .frames
        .iter()
        .filter(|frame| (launch..take.start + ROUND).contains(&frame.view))
        .find_map(|frame| {
            let (origin, all) = (place(frame, player)?, entities(frame, frame.floor));
            let bolt = all
                .iter()
                .find(|entity| entity.look.is_bullet() && entity.pos.x <= origin.x)?;
            let level_with_player = Pos::new(origin.x, bolt.pos.y);
            let target = Target::new(
                bolt.id,
                level_with_player,
                PLAYER_RADIUS + bolt.look.radius(),
            );
            let decision =
                Decision::nearest("bullet", origin, Shape::Circle { reach: 0 }, [target], &[]);
            Some(SeenRecord::new(Step::default(), frame.view, &decision))
        })
}

/// How one screen showed the bolt arriving.
struct Sighting {
    saw: Verdict,
    /// The same, in words.
    outcome: String,
    /// When it was drawn, and the moment that it showed.
    at: HostTime,
    view: HostTime,
}

impl Sighting {
    fn on(screen: &Screen) -> Option<Self> {
        let seen = screen.threats.first()?;
        let at = drawn_at(screen.showing(seen.view)?);
        Some(Self {
            saw: seen.saw,
            outcome: outcome(seen.saw, seen.margin, true),
            at,
            view: seen.view,
        })
    }
}

fn explain(take: &Take, first_move: Option<usize>) -> Findings {
    let mut findings = Findings::default();
    findings.note(
        Span::ticks(DODGE_LAUNCH_TICKS),
        Place::Host,
        "The host launches the bolt.",
    );
    if let Some(step) = first_move.and_then(|step| take.steps.get(step)) {
        let journey = step
            .arrived
            .map_or("never reaches the host".to_owned(), |(at, _)| {
                format!("takes {} to reach the host", at - step.made)
            });
        findings.note(
            take.time(step.made),
            Place::You,
            format!("You start to move. That step {journey}."),
        );
    }

    let yours = Sighting::on(take.you());
    if let Some(Sighting {
        outcome, at, view, ..
    }) = &yours
    {
        let text = format!(
            "You are {outcome} on your screen, which draws the bolt {} in the past.",
            *at - *view
        );
        findings.stress(take.time(*at), Place::You, text);
    }
    if let Some(Sighting { outcome, at, .. }) = Sighting::on(&take.screens[1]) {
        findings.stress(
            take.time(at),
            Place::Other,
            format!("On your friend's screen you look {outcome}."),
        );
    }
    let Some(record) = take.decisions.first() else {
        findings.conclude(
            Tone::Plain,
            "The host never judged this bolt: you were out of the match.",
        );
        return findings;
    };
    let verdict = outcome(record.decision.verdict, record.decision.margin, true);
    let missing = missing_steps(take, record);
    let text = format!("{}: you are {verdict}.{missing}", judging(record));
    findings.stress(take.time(record.host_time), Place::Host, text);

    let headline = match (
        yours.map(|seen| (seen.saw, seen.outcome)),
        record.decision.verdict,
    ) {
        (Some((Verdict::Miss, seen)), Verdict::Hit) if record.clamped => format!(
            "You were {seen} on your screen, but the host says hit. It may rewind only {}.",
            record.cap
        ),
        (Some((Verdict::Miss, seen)), Verdict::Hit) => {
            format!("You were {seen} on your screen, but the host says hit.{missing}")
        }
        (Some((Verdict::Miss, seen)), _) => {
            format!("You were {seen} on your screen, and the dodge counts.")
        }
        (Some(_), Verdict::Hit) => "You were hit on your screen, and the host agrees.".to_owned(),
        (Some(_), _) => format!("You were hit on your screen, but on the host you were {verdict}."),
        (None, _) => {
            format!("Your screen never showed the bolt arrive. On the host you were {verdict}.")
        }
    };
    findings.conclude(Tone::of(record.decision.verdict, true), headline);
    if let Some(seen) = take.you().threats.first() {
        let apart = seen.origin.distance(record.decision.origin);
        if apart > 0 {
            let fact = format!(
                "The host had you {} from where your screen did.",
                pixels(apart)
            );
            findings.facts.push(fact);
        }
    }
    findings
}

/// A sentence, if the host judged you without the steps that your screen had.
fn missing_steps(take: &Take, record: &HitRecord) -> String {
    match steps_on_their_way(take, record.host_time) {
        steps if steps == 0 || record.ruled != Ruled::Host => String::new(),
        1 => " It had not yet received your last step.".to_owned(),
        steps => format!(" It had not yet received your last {steps} steps."),
    }
}
