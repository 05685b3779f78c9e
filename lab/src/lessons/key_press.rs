//! What the door and the arrow share: one key is pressed, and each end shows its effect when it
//! can.

use std::cell::Cell;
use std::rc::Rc;

use anyhow::Context;
use backswing_arena::{Arena, Input, Look, Scene};
use backswing_guest::Frame;
use backswing_shared::{CorrectionRecord, FrameRecord, HostTime, Pos, Prediction, Span, Step};
use backswing_sim::{SimGuest, StepTimes};

use super::stage::{Performance, Plan, joining};
use crate::findings::{Findings, Place, Tone, counted, pixels};
use crate::setup::Setup;
use crate::take::{Tag, Take, drawn_at};

/// The time that both players have to walk to their places.
const WALKING_UP: Span = Span::ms(2500);
const LENGTH: Span = Span::ms(1500);
/// A frame that is drawn within this time of a step is the first to follow it.
const NEXT_FRAME: Span = Span::ms(20);

/// Each player's keys, by the number of the step. They don't depend on what the screen shows, so
/// that they are the same with prediction and without.
pub struct Script {
    /// From joining.
    pub your_approach: fn(u32) -> Input,
    pub friends_approach: fn(u32) -> Input,
    /// From the start of the replay on your screen.
    pub action: fn(u32) -> Input,
    /// The step of those that has the key.
    pub key_step: u32,
    /// The middle of the picture.
    pub centre: Pos,
}

/// A run of a script.
pub struct KeyPress {
    pub take: Take,
    pub findings: Findings,
    key: StepTimes,
    prediction: Prediction,
    /// When the guests leave. The dungeon is another place after that.
    end: HostTime,
    /// Those that changed your player, from the key on.
    corrections: Vec<CorrectionRecord>,
}

/// When each end first showed something.
#[derive(Clone, Copy)]
pub struct Showings {
    pub you: Option<HostTime>,
    pub friend: Option<HostTime>,
    pub host: Option<HostTime>,
}

impl KeyPress {
    pub fn play(setup: &Setup, script: Script) -> anyhow::Result<Self> {
        let start = HostTime::START + joining(&setup.link) + WALKING_UP;
        let cue = Rc::new(Cell::new(None::<Step>));
        let own_cue = cue.clone();
        let you = SimGuest::new(move |frame: &Frame<Arena>| {
            if own_cue.get().is_none() && frame.view.time() >= start {
                own_cue.set(Some(frame.step));
            }
            match own_cue.get() {
                Some(cue) => (script.action)(frame.step.since(cue)),
                None => (script.your_approach)(frame.step.0),
            }
        });
        let friend =
            SimGuest::new(move |frame: &Frame<Arena>| (script.friends_approach)(frame.step.0));
        let mut plan = Plan::new(setup, Scene::Dungeon(1), start, LENGTH);
        // The key is pressed a trip after the start, and its effect is shown a round trip after
        // that.
        plan.until = plan.until + (plan.until - start - LENGTH);
        let end = plan.until;
        let mut played = Performance::of(setup, plan, [you, friend])?;
        let mut take = played.take_around(script.centre, start, LENGTH)?;

        let step = cue.get().map(|cue| cue.plus(script.key_step));
        let key = step.and_then(|step| take.steps.get(step.0 as usize));
        let key = *key.context("this link is too poor to play on: you never pressed the key")?;
        if setup.prediction == Prediction::Off {
            // A guest logs what it would have predicted. This screen drew none of that.
            take.screens[0].attacks.clear();
        }
        let mut corrections = std::mem::take(&mut played.run.guests[0].corrections);
        corrections.retain(|it| Some(it.until_step) > step && it.moved != Pos::ZERO);
        Ok(Self {
            take,
            findings: Findings::default(),
            key,
            prediction: setup.prediction,
            end,
            corrections,
        })
    }

    /// Notes the press, and its way to the host.
    pub fn note_key(&mut self, words: &str) {
        let made = self.take.time(self.key.made);
        self.findings.note(made, Place::You, words);
        if let Some((at, _)) = self.key.arrived {
            let text = format!("Your key reaches the host, after {}.", at - self.key.made);
            self.findings.note(self.take.time(at), Place::Link, text);
        }
    }

    /// Notes the first frame of each end after the press in which `happened` is so.
    pub fn note_effect(
        &mut self,
        words: &str,
        happened: impl Fn(&FrameRecord) -> bool,
    ) -> Showings {
        let first = |frames: &[FrameRecord]| {
            let mut later = frames
                .iter()
                .filter(|frame| drawn_at(frame) > self.key.made && drawn_at(frame) < self.end);
            later.find(|frame| happened(frame)).map(drawn_at)
        };
        let shown = Showings {
            you: first(&self.take.screens[0].frames),
            friend: first(&self.take.screens[1].frames),
            host: first(&self.take.host),
        };
        for (place, at, pane) in [
            (Place::You, shown.you, "on your screen"),
            (Place::Other, shown.friend, "on your friend's screen"),
            (Place::Host, shown.host, "on the host"),
        ] {
            if let Some(at) = at {
                let text = format!("{words} {pane}, {} after your key.", at - self.key.made);
                self.findings.note(self.take.time(at), place, text);
            }
        }
        shown
    }

    /// Has each pane say how long after the key it showed something.
    pub fn tag(&mut self, words: &str, shown: Showings) {
        for (place, at) in [
            (Place::You, shown.you),
            (Place::Other, shown.friend),
            (Place::Host, shown.host),
        ] {
            let Some(at) = at else { continue };
            let tone = match place {
                Place::You if at - self.key.made <= NEXT_FRAME => Tone::Good,
                Place::You => Tone::Bad,
                _ => Tone::Plain,
            };
            let text = format!("{words} after {}", at - self.key.made);
            self.take.tags.push(Tag {
                place,
                at,
                text,
                tone,
            });
        }
    }

    /// Says how soon your screen answered the key, and why. `effect` is that answer, as the start
    /// of a sentence, and `counted_at` is when the host made the whole deed count.
    pub fn conclude(&mut self, effect: &str, shown: Showings, counted_at: Option<HostTime>) {
        let made = self.key.made;
        if let Some(at) = counted_at.or(shown.you) {
            self.findings.stress_noted(self.take.time(at));
        }
        let Some((arrived, _)) = self.key.arrived else {
            let headline = match shown.you {
                Some(_) => format!(
                    "{effect} on your screen, but your key never reaches the host, \
                     so it doesn't count."
                ),
                None => "Nothing happens: your key never reaches the host.".to_owned(),
            };
            return self.findings.conclude(Tone::Bad, headline);
        };
        let (tone, answer) = self.answer(effect, shown.you, arrived);
        let largest = self.corrections.iter().map(|it| it.moved.length()).max();
        let (tone, sequel) = match (counted_at, largest) {
            (None, _) => {
                let loss = self.loss_before(made);
                (Tone::Bad, format!(" On the host it doesn't count.{loss}"))
            }
            // Such a screen never compares its prediction with the host's word.
            _ if self.prediction == Prediction::Only => {
                (tone, self.loss_before(self.take.start + LENGTH))
            }
            _ if self.prediction == Prediction::Off => (tone, String::new()),
            (_, None) => {
                let sequel = " The host agrees, so nothing is corrected.";
                (tone, sequel.to_owned())
            }
            (_, Some(largest)) => {
                let loss = self.loss_before(self.take.start + LENGTH);
                let by = pixels(largest);
                let sequel = format!("{loss} Your screen has to move you by {by} to match.");
                (Tone::Plain, sequel)
            }
        };
        self.findings.conclude(tone, answer + &sequel);
    }

    /// A sentence on how soon your screen showed the effect of a key that reached the host.
    fn answer(&self, effect: &str, shown: Option<HostTime>, arrived: HostTime) -> (Tone, String) {
        let Some(shown) = shown else {
            let why = self.take.why_unshown();
            return (
                Tone::Bad,
                format!("Your screen shows no answer to your key{why}."),
            );
        };
        let (trip, delay) = (arrived - self.key.made, shown - self.key.made);
        if self.prediction != Prediction::Off && delay <= NEXT_FRAME {
            let mut answer = format!("{effect} in the very next frame");
            if trip > NEXT_FRAME {
                answer += &format!(", though your key takes {trip} to reach the host");
            }
            (Tone::Good, answer + ".")
        } else if shown > arrived {
            let answer = format!(
                "{effect} {delay} after your key: {trip} for that to reach the host, \
                 and {} for the result to come back and be drawn.",
                shown - arrived
            );
            (Tone::Bad, answer)
        } else {
            (Tone::Plain, format!("{effect} {delay} after your key."))
        }
    }

    /// A sentence, if the host never played some of the steps that were made before `moment`.
    fn loss_before(&self, moment: HostTime) -> String {
        let made = self.take.steps.iter().filter(|step| step.made < moment);
        match made.filter(|step| step.applied == 0).count() {
            0 => String::new(),
            lost => format!(
                " The link lost {}, so the host has you elsewhere.",
                counted(lost, "step")
            ),
        }
    }
}

/// The looks of everything in a frame that is of one `kind`.
pub fn looks_of(frame: &FrameRecord, kind: &str) -> impl Iterator<Item = (Pos, Look)> {
    let of_kind = frame.drawn.iter().filter(move |drawn| drawn.kind == kind);
    of_kind.filter_map(|drawn| Some((drawn.pos, drawn.look.as_ref()?.read()?)))
}
