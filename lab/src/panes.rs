//! Recorded frames become the game's own draw lists, with each verdict's geometry drawn over them.

use std::collections::HashMap;

use backswing_arena::draw::{
    Camera, Color, DrawList, Effects, Frame, Mark, Point, dots, outline_swing,
};
use backswing_arena::{Event, Level, Look};
use backswing_shared::{
    Decision, Entity, FrameRecord, GameValue, HostTime, Id, SeenRecord, Shape, Span, Target,
    Verdict,
};
use serde::Serialize;

use crate::findings::{Tone, outcome};
use crate::take::{Screen, Take, drawn_at, entities, is_guessed};

/// How long a verdict's geometry stays in the picture.
const GEOMETRY_STAYS: Span = Span::ms(700);
/// In pixels of the canvas. No radius is larger, whatever a log says.
const LARGEST_BODY: i32 = 32;

/// Every distinct mark of a replay. Most repeat from frame to frame, so frames hold only numbers.
#[derive(Default, Serialize)]
#[serde(transparent)]
pub(crate) struct Marks {
    all: Vec<Mark>,
    #[serde(skip)]
    numbers: HashMap<Mark, usize>,
}

/// One viewpoint, frame by frame.
#[derive(Serialize)]
pub(crate) struct Pane {
    title: String,
    /// Whose screen it is. The host has no name.
    name: Option<String>,
    frames: Vec<Picture>,
    calls: Vec<Call>,
}

#[derive(Serialize)]
struct Picture {
    t: Span,
    /// How far in the past its world is.
    age: Span,
    /// Whether it is drawn past the newest snapshot.
    guessed: bool,
    marks: Vec<usize>,
}

/// A verdict as one viewpoint had it.
#[derive(Serialize)]
struct Call {
    t: Span,
    text: String,
    tone: Tone,
}

/// A decision, when this viewpoint came to it, and whose it is.
struct Judged {
    at: HostTime,
    player: Id,
    threat: bool,
    decision: Decision,
}

/// A pane for each screen, and the host's.
pub(crate) fn of(take: &Take, marks: &mut Marks) -> Vec<Pane> {
    let mut panes: Vec<_> = (take.screens.iter())
        .map(|screen| {
            pane(
                take,
                &screen.title,
                &screen.frames,
                Some(screen.id),
                &seen_by(take, screen),
                marks,
            )
        })
        .collect();
    let ruled = take.decisions.iter().map(|record| Judged {
        at: record.host_time,
        player: record.player,
        threat: record.threat,
        decision: record.decision.clone(),
    });
    if !take.host.is_empty() {
        panes.push(pane(
            take,
            "The host",
            &take.host,
            None,
            &ruled.collect::<Vec<_>>(),
            marks,
        ));
    }
    panes
}

/// The room with `entities` in it, as the game draws it.
pub(crate) fn draw(take: &Take, entities: &[Entity<Look>], effects: &Effects) -> DrawList {
    let mut list = DrawList::default();
    draw_through(
        &mut list,
        take,
        &take.level,
        Camera::default(),
        entities,
        effects,
    );
    list
}

/// Adds the same for any floor and camera, in the world's pixels.
fn draw_through(
    list: &mut DrawList,
    take: &Take,
    level: &Level,
    camera: Camera,
    entities: &[Entity<Look>],
    effects: &Effects,
) {
    Frame {
        level,
        entities,
        me: None,
        names: &take.names,
        status: None,
        effects,
    }
    .draw_world(list, camera);
}

impl Marks {
    pub fn number(&mut self, marks: &[Mark]) -> Vec<usize> {
        let number = |&mark| {
            *self.numbers.entry(mark).or_insert_with(|| {
                self.all.push(mark);
                self.all.len() - 1
            })
        };
        marks.iter().map(number).collect()
    }
}

fn pane(
    take: &Take,
    title: &str,
    frames: &[FrameRecord],
    me: Option<Id>,
    judged: &[Judged],
    marks: &mut Marks,
) -> Pane {
    let (mut effects, mut last) = (Effects::default(), take.start);
    let (floor, level, camera) = take.setting();
    let picture = |frame: &FrameRecord| {
        let (now, entities) = (drawn_at(frame), entities(frame, floor));
        effects.advance(take.time(now).to_duration(), &entities);
        for event in frame.events.iter().filter_map(GameValue::read::<Event>) {
            effects.add_event(&event, me);
        }
        for attack in judged
            .iter()
            .filter(|judged| !judged.threat && last < judged.at && judged.at <= now)
        {
            effects.add_own(&take.level, attack.player, &attack.decision);
        }
        last = now;

        let mut list = DrawList::default();
        list.in_world(camera, |list| {
            draw_through(list, take, &level, camera, &entities, &effects);
            for (drawn, truth) in take.wrong_guesses(frame) {
                list.line(Point::of(drawn), Point::of(truth), Color::RED);
                list.ring(Point::of(truth), 3, 1, Color::RED);
            }
            let latest = judged
                .iter()
                .filter(|judged| judged.at <= now)
                .max_by_key(|judged| judged.at);
            if let Some(judged) = latest.filter(|judged| now - judged.at < GEOMETRY_STAYS) {
                draw_geometry(list, judged);
            }
        });
        let (age, guessed) = (now - frame.view, is_guessed(frame));
        Picture {
            t: take.time(now),
            age,
            guessed,
            marks: marks.number(list.marks()),
        }
    };
    let call = |Judged {
                    at,
                    threat,
                    decision,
                    ..
                }: &Judged| Call {
        t: take.time(*at),
        text: outcome(decision.verdict, decision.margin, *threat),
        tone: Tone::of(decision.verdict, *threat),
    };
    let mut calls: Vec<_> = judged
        .iter()
        .filter(|judged| take.holds(judged.at))
        .map(call)
        .collect();
    calls.sort_by_key(|call| call.t);
    let frames = take.shown(frames).iter().map(picture).collect();
    Pane {
        title: title.to_owned(),
        name: me.map(|id| take.names.get(&id).cloned().unwrap_or_default()),
        frames,
        calls,
    }
}

fn seen_by(take: &Take, screen: &Screen) -> Vec<Judged> {
    let attacks = screen.attacks.iter().map(|seen| (seen, false));
    let judged = |(seen, threat): (&SeenRecord, bool)| {
        let at = drawn_at(screen.showing(seen.view)?);
        Some(Judged {
            at,
            player: screen.id,
            threat,
            decision: decision_of(seen, &take.level),
        })
    };
    attacks
        .chain(screen.threats.iter().map(|seen| (seen, true)))
        .filter_map(judged)
        .collect()
}

/// A guest logs less than the host does, but the target's radius follows from the margin.
fn decision_of(seen: &SeenRecord, level: &Level) -> Decision {
    let target = seen
        .target
        .zip(seen.target_pos)
        .zip(seen.margin)
        .map(|((id, pos), margin)| {
            Target::new(
                id,
                pos,
                margin.saturating_add(seen.shape.distance(seen.origin, pos)),
            )
        });
    let mut decision = Decision::nearest(
        seen.kind.clone(),
        seen.origin,
        seen.shape,
        target,
        &level.pillars,
    );
    decision.verdict = seen.saw;
    decision
}

/// What was tested: the attack's shape or the player's centre, and the circle that it had to touch.
fn draw_geometry(
    list: &mut DrawList,
    Judged {
        threat, decision, ..
    }: &Judged,
) {
    let color = if Tone::of(decision.verdict, *threat) == Tone::Good {
        Color::LIME
    } else {
        Color::RED
    };
    let origin = Point::of(decision.origin);
    match decision.shape {
        Shape::Arc { first, last } => outline_swing(list, decision.origin, first, last, color),
        Shape::Ray { to } if decision.verdict != Verdict::Hit => {
            list.line(origin, Point::of(to), color)
        }
        Shape::Ray3 { to, .. } => {
            let end = decision.impact().unwrap_or(to);
            list.line(origin, Point::of(end.ground()), color)
        }
        Shape::Ray { .. } => {
            list.line(origin, decision.target_pos.map_or(origin, Point::of), color)
        }
        _ => {
            list.line(origin.moved(-3, 0), origin.moved(3, 0), color);
            list.line(origin.moved(0, -3), origin.moved(0, 3), color);
        }
    }
    if let Some((pos, radius)) = decision.target_pos.zip(decision.radius) {
        let radius = dots(radius).min(LARGEST_BODY);
        list.ring(Point::of(pos), radius, radius, color.with_alpha(50));
        list.ring(Point::of(pos), radius, 1, color);
    }
}
