//! Each end's recorded frames become pictures, with each verdict sketched over them.

use backswing_arena::draw::{Area, Color, DrawList, Effects};
use backswing_arena::{Event, Look, px};
use backswing_shared::{
    Body, Decision, Entity, FrameRecord, GameValue, HostTime, Id, SeenRecord, Span,
};
use serde::Serialize;

use super::geometry::{draw_difference, draw_verdict};
use super::sketch::{Pen, Sketch, Stroke};
use super::{Camera, Marks, Room, Scenery};
use crate::findings::{Place, Tone, outcome, pixels};
use crate::take::{Screen, Take, age, drawn_at, is_frozen, is_guessed};

/// How long a verdict stays in a picture that has others to show.
const VERDICT_STAYS: Span = Span::ms(700);
/// What a hit removes is gone from the picture within this time, if that is predicted.
const REMOVED_WITHIN: Span = Span::ticks(2);
/// The ring that marks where a creature or a player really was.
const TRUE_PLACE: i32 = px(14);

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
    /// Whether it is drawn past the newest snapshot, and so far past that it stands still.
    guessed: bool,
    frozen: bool,
    marks: Vec<usize>,
    sketch: Vec<Stroke>,
}

/// A verdict as one viewpoint had it.
#[derive(Serialize)]
struct Call {
    t: Span,
    text: String,
    tone: Tone,
}

/// A decision, when this viewpoint came to it, and whose it is.
struct Judged<'a> {
    at: HostTime,
    player: Id,
    threat: bool,
    decision: Decision,
    /// For the host's: the same as its guest saw it.
    seen: Option<&'a SeenRecord>,
}

/// What one pane is made from.
struct Viewpoint<'a> {
    take: &'a Take,
    camera: Camera,
    place: Place,
    title: &'a str,
    me: Option<Id>,
    frames: &'a [FrameRecord],
    judged: Vec<Judged<'a>>,
}

/// A pane for each screen, and the host's.
pub(crate) fn panes_of(take: &Take, camera: Camera, marks: &mut Marks) -> Vec<Pane> {
    let mut viewpoints = Vec::new();
    for (screen, place) in take.screens.iter().zip([Place::You, Place::Other]) {
        viewpoints.push(Viewpoint {
            take,
            camera,
            place,
            title: &screen.title,
            me: Some(screen.id),
            frames: &screen.frames,
            judged: seen_by(take, screen),
        });
    }
    if !take.host.is_empty() {
        let ruled = take.decisions.iter().map(|record| Judged {
            at: record.host_time + record.waited.unwrap_or_default(),
            player: record.player,
            threat: record.threat,
            decision: record.decision.clone(),
            seen: take.you().sighting(record),
        });
        viewpoints.push(Viewpoint {
            take,
            camera,
            place: Place::Host,
            title: "The host",
            me: None,
            frames: &take.host,
            judged: ruled.collect(),
        });
    }
    viewpoints.iter().map(|it| it.pane(marks)).collect()
}

impl Pane {
    /// For when its marks have been put after `first` others.
    pub fn renumber_from(&mut self, first: usize) {
        for number in self.frames.iter_mut().flat_map(|frame| &mut frame.marks) {
            *number += first;
        }
    }
}

impl Viewpoint<'_> {
    fn pane(&self, marks: &mut Marks) -> Pane {
        let take = self.take;
        let mut film = Film {
            effects: Effects::default(),
            last_drawn: take.start,
            last_entities: Vec::new(),
        };
        let mut frames = Vec::new();
        for frame in take.shown(self.frames) {
            let mut sketch = Sketch::new(take.scenery.projection());
            let mut art = DrawList::default();
            match &take.scenery {
                Scenery::Arena(room) => {
                    art = film.draw(self, room, frame);
                    self.sketch_wrong_guesses(&mut sketch, frame);
                }
                Scenery::Plain(plain) => {
                    art.fill(Area::CANVAS, Color::NIGHT);
                    plain.draw(&mut sketch, frame, &take.names);
                }
            }
            self.sketch_pointer(&mut sketch, drawn_at(frame));
            self.sketch_verdict(&mut sketch, drawn_at(frame));
            frames.push(Picture {
                t: take.time(drawn_at(frame)),
                age: age(frame),
                guessed: is_guessed(frame),
                frozen: is_frozen(frame),
                marks: marks.number(art.marks(), self.camera.drawn),
                sketch: sketch.strokes,
            });
        }
        Pane {
            title: self.title.to_owned(),
            name: self.me.map(|id| take.name(id).to_owned()),
            frames,
            calls: self.calls(),
        }
    }

    fn calls(&self) -> Vec<Call> {
        let take = self.take;
        let mut calls = Vec::new();
        let tags = take.tags.iter().filter(|tag| tag.place == self.place);
        // A pane with tags is about those, and a verdict would take their place.
        let has_tags = tags.clone().next().is_some();
        let is_called = |judged: &&Judged| !has_tags && take.holds(judged.at);
        for judged in self.judged.iter().filter(is_called) {
            let decision = &judged.decision;
            calls.push(Call {
                t: take.time(judged.at),
                text: outcome(decision.verdict, decision.margin, judged.threat),
                tone: Tone::of(decision.verdict, judged.threat),
            });
        }
        for tag in tags {
            calls.push(Call {
                t: take.time(tag.at),
                text: tag.text.clone(),
                tone: tag.tone,
            });
        }
        calls.sort_by_key(|call| call.t);
        calls
    }

    fn sketch_verdict(&self, sketch: &mut Sketch, now: HostTime) {
        let so_far = self.judged.iter().filter(|judged| judged.at <= now);
        let Some(judged) = so_far.max_by_key(|judged| judged.at) else {
            return;
        };
        if self.judged.len() > 1 && now - judged.at >= VERDICT_STAYS {
            return;
        }
        draw_verdict(sketch, &judged.decision, judged.threat);
        if let Some(seen) = judged.seen {
            let seer = self.take.name(judged.player);
            draw_difference(sketch, (&judged.decision, judged.threat), seen, seer);
        }
    }

    fn sketch_pointer(&self, sketch: &mut Sketch, now: HostTime) {
        if let Some(pointer) = &self.take.pointer
            && pointer.place == self.place
            && pointer.at <= now
        {
            sketch.ring(pointer.spot, TRUE_PLACE, Pen::dashed(Color::BONE));
            sketch.label(pointer.spot, TRUE_PLACE, pointer.text, Color::BONE);
        }
    }

    fn sketch_wrong_guesses(&self, sketch: &mut Sketch, frame: &FrameRecord) {
        let guesses = self.take.wrong_guesses(frame, self.camera);
        for guess in &guesses {
            sketch.path([guess.drawn, guess.truth], Pen::solid(Color::RED));
            sketch.ring(guess.truth, TRUE_PLACE, Pen::solid(Color::RED));
        }
        if let Some(worst) = guesses.iter().max_by_key(|guess| guess.error()) {
            let text = format!("really here, {} off", pixels(worst.error()));
            sketch.label(worst.truth, TRUE_PLACE, text, Color::PINK);
        }
    }
}

/// What the arena's picture carries from one frame to the next.
struct Film {
    effects: Effects,
    last_drawn: HostTime,
    last_entities: Vec<Entity<Look>>,
}

impl Film {
    fn draw(&mut self, viewpoint: &Viewpoint, room: &Room, frame: &FrameRecord) -> DrawList {
        let (take, now) = (viewpoint.take, drawn_at(frame));
        let clock = take.time(now).to_duration();
        let entities = room.entities(frame, viewpoint.camera.drawn);
        let attacks = viewpoint.judged.iter();
        let attacks = attacks.filter(|judged| !judged.threat && judged.at <= now);
        for attack in attacks.clone() {
            let is_target = |entity: &Entity<Look>| Some(entity.id) == attack.decision.hit();
            let has_gone =
                self.last_entities.iter().any(is_target) && !entities.iter().any(is_target);
            if has_gone && now - attack.at <= REMOVED_WITHIN {
                self.effects.add_own_removal(clock, &attack.decision);
            }
        }
        self.effects.advance(clock, &entities);
        for event in frame.events.iter().filter_map(GameValue::read::<Event>) {
            self.effects.add_event(&event, viewpoint.me);
        }
        for attack in attacks.filter(|attack| attack.at > self.last_drawn) {
            self.effects
                .add_own(&room.level, attack.player, &attack.decision);
        }
        let list = room.draw(&entities, &take.names, &self.effects);
        (self.last_drawn, self.last_entities) = (now, entities);
        list
    }
}

fn seen_by<'a>(take: &Take, screen: &Screen) -> Vec<Judged<'a>> {
    let attacks = screen.attacks.iter().map(|seen| (seen, false));
    let threats = screen.threats.iter().map(|seen| (seen, true));
    let judged = |(seen, threat): (&SeenRecord, bool)| {
        Some(Judged {
            at: drawn_at(screen.showing(seen.view)?),
            player: screen.id,
            threat,
            decision: decision_of(seen, take),
            seen: None,
        })
    };
    attacks.chain(threats).filter_map(judged).collect()
}

/// A guest logs no radius and no cover. The host's line on the same hitbox has them, and without
/// one a circle's radius follows from the margin.
fn decision_of(seen: &SeenRecord, take: &Take) -> Decision {
    let mut ruled = take.decisions.iter().map(|record| &record.decision);
    let ruled = ruled.find(|ruled| (ruled.target, ruled.part) == (seen.target, seen.part));
    let circle = seen.target_pos.zip(seen.margin);
    let circle = circle.filter(|_| seen.body == Body::Circle);
    let radius =
        circle.map(|(pos, margin)| margin.saturating_add(seen.shape.distance(seen.origin, pos)));

    let mut decision = Decision::nearest(seen.kind.clone(), seen.origin, seen.shape, [], &[]);
    decision.verdict = seen.saw;
    decision.shape = seen.shape;
    decision.target = seen.target;
    decision.target_pos = seen.target_pos;
    decision.margin = seen.margin;
    decision.distance = seen.target_pos.map(|pos| pos.distance(seen.origin));
    decision.body = seen.body;
    decision.radius = ruled.and_then(|ruled| ruled.radius).or(radius);
    if let Some((room, target)) = take.scenery.room().zip(seen.target_pos) {
        let pillars = room.level.pillars.iter().copied();
        let in_the_way = pillars.filter(|pillar| pillar.entry(seen.origin, target).is_some());
        decision.cover = in_the_way.collect();
    }
    decision
}
