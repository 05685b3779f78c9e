//! A few seconds of an opened run, from one guest's side.

use anyhow::Context;
use backswing_arena::draw::Area;
use backswing_shared::{Decision, HitRecord, HostTime, Pos, SeenRecord, Shape, Span};
use serde::{Deserialize, Serialize};

use super::OpenedRun;
use super::footage::OLDEST_VIEW;
use super::guest::{Guest, Unlogged};
use super::reel::MOST_ENTITIES;
use crate::findings::{Findings, Place, Tone, counted, judging, outcome};
use crate::picture::{Camera, Scenery};
use crate::replay::Replay;
use crate::story::Story;
use crate::take::{Take, drawn_at};

/// The length of a stretch of the match, and what is shown on each side of an attack.
const STRETCH: Span = Span::ms(5000);
const AROUND_AN_ATTACK: Span = Span::ms(900);
/// What is shown around an attacker if there is space, in pixels of the canvas.
const SURROUNDINGS: i32 = 70;

/// Which seconds.
#[derive(Serialize, Deserialize)]
#[serde(rename_all = "snake_case", deny_unknown_fields)]
#[allow(missing_docs, reason = "each variant says what its fields are")]
pub enum Clip {
    /// Around one line of the hit log, counted from zero.
    Attack { decision: usize },
    /// Around one of the things that a guest in the list saw, and that the hit log has no line for.
    Unlogged { guest: usize, index: usize },
    /// From a moment on, on the screen of a guest in the list.
    Stretch { guest: usize, from: HostTime },
}

impl OpenedRun {
    pub(crate) fn replay(&self, clip: &Clip) -> anyhow::Result<Replay> {
        let listed = |guest: usize| self.guests.get(guest).context("the run has no such guest");
        let (guest, mut story) = match *clip {
            Clip::Attack { decision } => {
                let record = self.decisions.get(decision);
                let record = record.context("the hit log has no such line")?;
                let guest = self.guests.iter().find(|guest| guest.id == record.player);
                let guest = guest.with_context(|| format!("{:?} saved no frames", record.guest))?;
                (
                    guest,
                    self.attack(guest, record, self.explanations.get(&decision))?,
                )
            }
            Clip::Unlogged { guest, index } => {
                let guest = listed(guest)?;
                let unlogged = guest.unlogged.get(index);
                (
                    guest,
                    self.unlogged(guest, unlogged.context("the run has no such attack")?)?,
                )
            }
            Clip::Stretch { guest, from } => {
                let guest = listed(guest)?;
                (guest, self.stretch(guest, from)?)
            }
        };
        story.findings.facts = caveats(guest, &story.take);
        Ok(Replay::of(guest.name.clone(), &story))
    }

    fn attack(
        &self,
        guest: &Guest,
        record: &HitRecord,
        audit: Option<&String>,
    ) -> anyhow::Result<Story> {
        let (decision, seen) = (&record.decision, guest.sighting(record));
        let ruled_at = record.host_time + record.waited.unwrap_or_default();
        let lead = (ruled_at - record.judged.min(record.view)).clamp(Span::ZERO, OLDEST_VIEW);
        let start = ruled_at - lead - AROUND_AN_ATTACK;
        let mut action = places_judged(decision);
        action.extend(seen.into_iter().flat_map(places_seen));
        let mut take = self.take(guest, start, lead + AROUND_AN_ATTACK * 2, &action)?;
        take.decisions = vec![record.clone()];

        let mut findings = Findings::default();
        let saw = show_only(&mut take, seen, record.threat, &mut findings);
        let verdict = outcome(decision.verdict, decision.margin, record.threat);
        let text = format!("{}: {verdict}.", judging(record));
        findings.stress(take.time(ruled_at), Place::Host, text);
        let (name, kind) = (&guest.name, &decision.kind);
        let headline = format!("The {kind}. On {name}'s screen: {saw}. On the host: {verdict}.");
        findings.conclude(
            Tone::of(decision.verdict, record.threat),
            audit.cloned().unwrap_or(headline),
        );
        Ok(close_up(take, &action, findings))
    }

    fn unlogged(&self, guest: &Guest, unlogged: &Unlogged) -> anyhow::Result<Story> {
        let Unlogged {
            seen,
            threat,
            sentence,
        } = unlogged;
        let action = places_seen(seen);
        let start = seen.view - AROUND_AN_ATTACK;
        let mut take = self.take(guest, start, OLDEST_VIEW + AROUND_AN_ATTACK, &action)?;
        take.decisions.clear();

        let mut findings = Findings::default();
        let saw = show_only(&mut take, Some(seen), *threat, &mut findings);
        let (name, kind) = (&guest.name, &seen.kind);
        let headline =
            format!("The {kind}. On {name}'s screen: {saw}. The host's log is not in this folder.");
        findings.conclude(Tone::Plain, sentence.clone().unwrap_or(headline));
        Ok(close_up(take, &action, findings))
    }

    fn stretch(&self, guest: &Guest, from: HostTime) -> anyhow::Result<Story> {
        let take = self.take(guest, from, STRETCH, &[])?;
        let mut findings = Findings::default();
        for record in &take.decisions {
            let saw = guest.sighting(record).map(|seen| seen.saw);
            let saw = saw.map_or("nothing".to_owned(), |saw| saw.to_string());
            let (kind, verdict) = (&record.decision.kind, record.decision.verdict);
            let text = format!("The {kind}: saw {saw}, ruled {verdict}.");
            findings.note(take.time(record.host_time), Place::Host, text);
        }
        let disputed = self.explanations.keys();
        let disputed = disputed.filter(|&&line| take.decisions.contains(&self.decisions[line]));
        let mut headline = format!(
            "{} for {} in this stretch, {} unlike what was seen.",
            counted(take.decisions.len(), "verdict"),
            guest.name,
            disputed.count()
        );
        let unlogged = guest.unlogged.iter().filter(|it| take.holds(it.seen.view));
        if let count @ 1.. = unlogged.count() {
            headline += &format!(
                " The folder has no verdict on {} that it saw.",
                counted(count, "attack")
            );
        }
        findings.conclude(Tone::Plain, headline);

        let camera = match &take.scenery {
            Scenery::Arena(_) => Camera::WHOLE_ROOM,
            Scenery::Plain(_) => {
                let frames = take.shown(&take.you().frames).iter();
                let places =
                    frames.flat_map(|it| it.drawn.iter().map(|drawn| drawn.pos).chain(it.me));
                Camera::on(places.map(|pos| take.scenery.point(pos)))
            }
        };
        Ok(Story {
            take,
            camera,
            findings,
        })
    }
}

/// Leaves the guest's screen with one verdict, which others would only crowd out, and gives it in
/// words.
fn show_only(
    take: &mut Take,
    seen: Option<&SeenRecord>,
    threat: bool,
    findings: &mut Findings,
) -> String {
    let own = &mut take.screens[0];
    own.attacks = seen.filter(|_| !threat).into_iter().cloned().collect();
    own.threats = seen.filter(|_| threat).into_iter().cloned().collect();
    let Some(seen) = seen else {
        return "nothing".to_owned();
    };
    let saw = outcome(seen.saw, seen.margin, threat);
    if let Some(frame) = take.you().showing(seen.view) {
        let text = format!(
            "{} sees the {}: {saw}.",
            take.name(take.you().id),
            seen.kind
        );
        findings.stress(take.time(drawn_at(frame)), Place::You, text);
    }
    saw
}

fn close_up(take: Take, action: &[Pos], findings: Findings) -> Story {
    let camera = Camera::on(action.iter().map(|&pos| take.scenery.point(pos)));
    let attacker = take.scenery.point(action[0]);
    Story {
        camera: camera.amid(Area::new(attacker.x, attacker.y, 0, 0).grown(SURROUNDINGS)),
        take,
        findings,
    }
}

/// What has to be in sight to follow a verdict. The attacker comes first.
fn places_judged(decision: &Decision) -> Vec<Pos> {
    let mut places = places_of_shape(decision.origin, decision.shape);
    if let Some(target) = decision.target_pos {
        let radius = decision.radius.unwrap_or_default();
        let corner = Pos::new(radius, radius);
        places.extend([target - corner, target + corner]);
    }
    places
}

fn places_seen(seen: &SeenRecord) -> Vec<Pos> {
    let mut places = places_of_shape(seen.origin, seen.shape);
    places.extend(seen.target_pos);
    places
}

/// A ray's far end is left out: it may be screens away.
fn places_of_shape(origin: Pos, shape: Shape) -> Vec<Pos> {
    match shape {
        Shape::Circle { reach } => vec![
            origin,
            origin - Pos::new(reach, reach),
            origin + Pos::new(reach, reach),
        ],
        Shape::Arc { first, last } => vec![origin, origin + first, origin + last],
        Shape::Capsule { to, .. } => vec![origin, to],
        Shape::Box { area } => vec![origin, area.min, area.max],
        _ => vec![origin],
    }
}

fn caveats(guest: &Guest, take: &Take) -> Vec<String> {
    let mut caveats = Vec::new();
    if take.host.is_empty() {
        caveats.push("The host's frames are not in this folder.".to_owned());
    }
    if !guest.is_simulated {
        let caveat = "A real guest has its own clock, so the panes are lined up by an estimate.";
        caveats.push(caveat.to_owned());
    }
    let mut frames = take.you().frames.iter().chain(&take.host);
    if frames.any(|frame| frame.drawn.len() == MOST_ENTITIES) {
        caveats.push(format!(
            "Only the nearest {MOST_ENTITIES} entities are drawn."
        ));
    }
    caveats
}
