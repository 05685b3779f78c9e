//! "I dodged that. Why was I hit?"

mod explain;
mod pilot;

use std::cell::Cell;
use std::rc::Rc;

use anyhow::Context;
use backswing_arena::draw::Area;
use backswing_arena::{
    Arena, DODGE_LAUNCH_TICKS, DODGE_ROUND_TICKS, Input, PLAYER_RADIUS, Scene, Walk,
};
use backswing_guest::Frame;
use backswing_shared::{
    Decision, HostTime, Id, Pos, Prediction, SeenRecord, Shape, Span, Step, Target,
};
use backswing_sim::SimGuest;

use self::explain::Dodge;
use self::pilot::{Cue, Dodger, WARM_UP_ROUNDS};
use super::stage::{LONGEST_RUN, Performance, Plan};
use crate::picture::Camera;
use crate::setup::Setup;
use crate::story::Story;
use crate::take::{Screen, Take, place};

const ROUND: Span = Span::ticks(DODGE_ROUND_TICKS);
/// On the slowest link, the verdict reaches you this long after the round.
const LATE_NEWS: Span = Span::ms(1000);
/// The friend first walks out of the bolt's way.
const FRIEND_STEPS_ASIDE: Step = Step(11);
/// The bolt's row, from the players to the muzzle.
const LANE: Area = Area::new(88, 150, 460, 60);

pub fn tell(setup: &Setup) -> anyhow::Result<Story> {
    let cue = Rc::new(Cell::new(None::<Cue>));
    let you = SimGuest::new(Dodger::new(setup.moves.clone(), cue.clone()));
    let friend = SimGuest::new(|frame: &Frame<Arena>| Input {
        walk: Walk::new(0, (frame.step < FRIEND_STEPS_ASIDE).into()),
        ..Input::default()
    });
    let watched_cue = cue.clone();
    let is_done = move |now| {
        let cue = watched_cue.get();
        cue.is_some_and(|cue| now > cue.round_starts + ROUND + LATE_NEWS)
    };
    let earliest = HostTime::START + ROUND * i64::from(WARM_UP_ROUNDS);
    let plan = Plan {
        until: HostTime::START + LONGEST_RUN,
        is_done: Box::new(is_done),
        ..Plan::new(setup, Scene::Dodge, earliest, ROUND)
    };
    let mut played = Performance::of(setup, plan, [you, friend])?;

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

    let dodge = Dodge {
        take: &take,
        setup,
        first_step: cue.step,
        notices: &played.run.notices,
    };
    let mut findings = dodge.explain();
    for record in &take.decisions {
        played.note_told(&mut findings, take.start, record);
    }
    let your_places = take
        .shown(&take.you().frames)
        .iter()
        .filter_map(|frame| frame.me);
    let camera = Camera::on(your_places.map(|pos| take.scenery.point(pos))).amid(LANE);
    Ok(Story {
        take,
        camera,
        findings,
    })
}

/// The bolt against `player`, in the first frame of a screen in which it has reached their column.
fn as_drawn(take: &Take, screen: &Screen, player: Id) -> Option<SeenRecord> {
    let launch = take.start + Span::ticks(DODGE_LAUNCH_TICKS);
    let room = take.scenery.room()?;
    screen
        .frames
        .iter()
        .filter(|frame| (launch..take.start + ROUND).contains(&frame.view))
        .find_map(|frame| {
            let (origin, all) = (place(frame, player)?, room.entities(frame, Area::CANVAS));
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
