//! A few seconds of an opened run, from one guest's side.

use anyhow::{Context, ensure};
use backswing_arena::draw::{Area, Point};
use backswing_shared::{FrameRecord, HitRecord, HostTime, Pos, SeenRecord, Span};
use serde::Deserialize;

use super::{Guest, OpenedRun};
use crate::camera::Camera;
use crate::findings::{Findings, Place, Tone, counted, judging, outcome};
use crate::replay::Replay;
use crate::story::Story;
use crate::take::{Screen, Take, drawn_at};

/// The length of a stretch of the match, and what is shown on each side of an attack.
const STRETCH: Span = Span::ms(5000);
const AROUND_AN_ATTACK: Span = Span::ms(900);
/// Frames are found by the moment that they show, and a guest draws up to this long after it.
const OLDEST_VIEW: Span = Span::ms(1500);

/// Which seconds.
#[derive(Deserialize)]
#[serde(rename_all = "snake_case", deny_unknown_fields)]
#[allow(missing_docs, reason = "each variant says what its fields are")]
pub enum Clip {
    /// Around one line of the hit log, counted from zero.
    Attack { decision: usize },
    /// From a moment on, on the screen of a guest in the list.
    Stretch { guest: usize, from: HostTime },
}

impl OpenedRun {
    pub(crate) fn replay(&self, clip: &Clip) -> anyhow::Result<Replay> {
        let (guest, story) = match *clip {
            Clip::Attack { decision } => {
                let record = self
                    .decisions
                    .get(decision)
                    .context("the hit log has no such line")?;
                let guest = self.guests.iter().find(|guest| guest.id == record.player);
                let guest = guest.with_context(|| format!("{:?} saved no frames", record.guest))?;
                (
                    guest,
                    self.attack(guest, record, self.explanations.get(&decision))?,
                )
            }
            Clip::Stretch { guest, from } => {
                let guest = self
                    .guests
                    .get(guest)
                    .context("the run has no such guest")?;
                (guest, self.stretch(guest, from)?)
            }
        };
        Ok(Replay::of(&mut [(guest.name.clone(), story)]))
    }

    fn attack(
        &self,
        guest: &Guest,
        record: &HitRecord,
        audit: Option<&String>,
    ) -> anyhow::Result<Story> {
        let lead =
            (record.host_time - record.judged.min(record.view)).clamp(Span::ZERO, OLDEST_VIEW);
        let start = record.host_time - lead - AROUND_AN_ATTACK;
        let mut take = self.take(guest, start, lead + AROUND_AN_ATTACK * 2)?;

        // Other verdicts would only crowd this one out.
        let seen = guest.sighting(record);
        take.decisions = vec![record.clone()];
        for screen in &mut take.screens {
            screen.attacks.retain(|other| Some(other) == seen);
            screen.threats.retain(|other| Some(other) == seen);
        }

        let mut findings = self.caveats(guest);
        let (name, kind) = (&guest.name, &record.decision.kind);
        let saw = seen.map(|seen| outcome(seen.saw, seen.margin, record.threat));
        let verdict = outcome(
            record.decision.verdict,
            record.decision.margin,
            record.threat,
        );
        if let Some(seen) = seen
            && let Some(saw) = &saw
            && let Some(frame) = take.you().showing(seen.view)
        {
            findings.stress(
                take.time(drawn_at(frame)),
                Place::You,
                format!("{name} sees the {kind}: {saw}."),
            );
        }
        findings.stress(
            take.time(record.host_time),
            Place::Host,
            format!("{}: {verdict}.", judging(record)),
        );
        let saw = saw.unwrap_or_else(|| "nothing".to_owned());
        let headline = format!("The {kind}. On {name}'s screen: {saw}. On the host: {verdict}.");
        findings.conclude(
            Tone::of(record.decision.verdict, record.threat),
            audit.cloned().unwrap_or(headline),
        );

        let action = [
            Some(record.decision.origin),
            record.decision.target_pos,
            seen.and_then(|seen| seen.target_pos),
        ];
        let (.., window) = take.setting();
        let on_canvas = |pos| pos - window.to_world(Pos::ZERO);
        let Point { x, y } = Point::of(on_canvas(record.decision.origin));
        let camera = Camera::on(
            action.into_iter().flatten().map(on_canvas),
            Area::new(x, y, 0, 0).grown(70),
        );
        Ok(Story {
            take,
            camera,
            findings,
        })
    }

    fn stretch(&self, guest: &Guest, from: HostTime) -> anyhow::Result<Story> {
        let take = self.take(guest, from, STRETCH)?;
        let mut findings = self.caveats(guest);
        for record in &take.decisions {
            let saw = guest.sighting(record).map(|seen| seen.saw);
            let saw = saw.map_or("nothing".to_owned(), |saw| saw.to_string());
            let (kind, verdict) = (&record.decision.kind, record.decision.verdict);
            findings.note(
                take.time(record.host_time),
                Place::Host,
                format!("The {kind}: saw {saw}, ruled {verdict}."),
            );
        }
        let disputed = (0..self.decisions.len())
            .filter(|&decision| {
                self.is_disputed(decision) && take.decisions.contains(&self.decisions[decision])
            })
            .count();
        let verdicts = counted(take.decisions.len(), "verdict");
        let headline = format!(
            "{verdicts} for {} in this stretch, {disputed} unlike what was seen.",
            guest.name
        );
        findings.conclude(Tone::Plain, headline);
        Ok(Story {
            take,
            camera: Camera::WHOLE_ROOM,
            findings,
        })
    }

    fn caveats(&self, guest: &Guest) -> Findings {
        let mut findings = Findings::default();
        if self.host.is_none() {
            let caveat = "The host's frames are not in this folder.";
            findings.facts.push(caveat.to_owned());
        }
        if !guest.is_simulated {
            let caveat =
                "A real guest has its own clock, so the panes are lined up by an estimate.";
            findings.facts.push(caveat.to_owned());
        }
        findings
    }

    fn take(&self, guest: &Guest, start: HostTime, length: Span) -> anyhow::Result<Take> {
        let views = start - OLDEST_VIEW..start + length + Span::TICK;
        let screen = |guest: &Guest| {
            let mut frames = guest.reel.frames(views.clone())?;
            if !guest.is_simulated {
                self.set_to_host_clock(guest, &mut frames);
            }
            let within = |all: &[SeenRecord]| {
                all.iter()
                    .filter(|seen| views.contains(&seen.view))
                    .cloned()
                    .collect()
            };
            let (attacks, threats) = (within(&guest.attacks), within(&guest.threats));
            anyhow::Ok(Screen {
                title: format!("{}'s screen", guest.name),
                id: guest.id,
                frames,
                attacks,
                threats,
            })
        };
        let mut screens = vec![screen(guest)?];
        ensure!(
            !screens[0].frames.is_empty(),
            "{:?} drew no frames at that time",
            guest.name
        );
        let was_there =
            |other: &&Guest| other.reel.first.view < views.end && other.reel.last_view > start;
        let witness = self
            .guests
            .iter()
            .filter(was_there)
            .find(|other| other.id != guest.id);
        if let Some(witness) = witness {
            screens.push(Screen {
                attacks: Vec::new(),
                threats: Vec::new(),
                ..screen(witness)?
            });
        }
        let is_ours = |record: &&HitRecord| {
            record.player == guest.id && (start..views.end).contains(&record.host_time)
        };
        Ok(Take {
            level: self.level.clone(),
            names: self.names.clone(),
            start,
            length,
            screens,
            host: self
                .host
                .as_ref()
                .map(|reel| reel.frames(views.clone()))
                .transpose()?
                .unwrap_or_default(),
            decisions: self.decisions.iter().filter(is_ours).cloned().collect(),
            packets: Vec::new(),
            steps: Vec::new(),
        })
    }

    /// A frame is drawn one buffer and one trip after the moment that it shows. The trip is taken
    /// as half of what the buffer leaves unexplained in the guest's freshest verdict.
    fn set_to_host_clock(&self, guest: &Guest, frames: &mut [FrameRecord]) {
        let Some(middle) = frames.get(frames.len() / 2) else {
            return;
        };
        let own = self
            .decisions
            .iter()
            .filter(|record| record.player == guest.id);
        let freshest = own
            .map(|record| record.host_time - record.view)
            .min()
            .unwrap_or_default();
        let trip = (freshest - middle.buffer).clamp(Span::ZERO, OLDEST_VIEW) / 2;
        let shift = middle.view + middle.buffer + trip - drawn_at(middle);
        for frame in frames {
            frame.at += shift;
        }
    }
}
