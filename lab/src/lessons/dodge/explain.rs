//! Why the host and your screen differ over a dodge.
//!
//! Each end tests the bolt once, against where it has you then. So they can differ only over the
//! steps that moved you, and this follows each of those: was it yet to be made when the host
//! judged, on its way, lost, or too late to be played?

use backswing_arena::{DODGE_LAUNCH_TICKS, Walk};
use backswing_host::{Happening, Notice};
use backswing_netem::Direction;
use backswing_shared::{HitRecord, HostTime, Prediction, Ruled, SeenRecord, Span, Step, Verdict};
use backswing_sim::StepTimes;

use crate::findings::{Findings, Place, Tone, counted, judging, outcome, pixels, rewind_limit};
use crate::setup::Setup;
use crate::take::{Screen, Take, drawn_at};

/// A step may wait this long for its packet, and then for the host's tick.
const BATCHING: Span = Span::ticks(3);

pub struct Dodge<'a> {
    pub take: &'a Take,
    pub setup: &'a Setup,
    /// The step that the moves start on.
    pub first_step: Step,
    pub notices: &'a [Notice],
}

/// How one screen showed the bolt arriving.
struct Sighting<'a> {
    seen: &'a SeenRecord,
    /// Its verdict, in words.
    outcome: String,
    /// When it was drawn.
    at: HostTime,
}

impl<'a> Sighting<'a> {
    fn on(screen: &'a Screen) -> Option<Self> {
        let seen = screen.threats.first()?;
        Some(Self {
            seen,
            outcome: outcome(seen.saw, seen.margin, true),
            at: drawn_at(screen.showing(seen.view)?),
        })
    }
}

impl Dodge<'_> {
    pub fn explain(&self) -> Findings {
        let take = self.take;
        let mut findings = Findings::default();
        let launch = Span::ticks(DODGE_LAUNCH_TICKS);
        findings.note(launch, Place::Host, "The host launches the bolt.");
        if let Some((_, step)) = self.moving_steps().next() {
            let journey = match step.arrived {
                Some((at, _)) => format!("takes {} to reach the host", at - step.made),
                None => "never reaches the host".to_owned(),
            };
            let text = format!("You start to move. That step {journey}.");
            findings.note(take.time(step.made), Place::You, text);
        }
        let yours = Sighting::on(take.you());
        if let Some(Sighting { seen, outcome, at }) = &yours {
            let age = *at - seen.view;
            let text = format!(
                "You are {outcome} on your screen, which draws the bolt {age} in the past."
            );
            findings.stress(take.time(*at), Place::You, text);
        }
        if let Some(Sighting { outcome, at, .. }) = Sighting::on(&take.screens[1]) {
            let text = format!("On your friend's screen you look {outcome}.");
            findings.stress(take.time(at), Place::Other, text);
        }

        let Some(record) = take.decisions.first() else {
            findings.conclude(Tone::Plain, self.why_unjudged());
            return findings;
        };
        let verdict = outcome(record.decision.verdict, record.decision.margin, true);
        let text = format!("{}: you are {verdict}.", judging(record));
        findings.stress(take.time(record.host_time), Place::Host, text);
        let headline = match &yours {
            Some(yours) => self.headline(yours, record, &verdict),
            None => format!(
                "Your screen never showed the bolt arrive{}. On the host you were {verdict}.",
                take.why_unshown()
            ),
        };
        findings.conclude(Tone::of(record.decision.verdict, true), headline);
        let apart = yours.map_or(0, |it| it.seen.origin.distance(record.decision.origin));
        if apart > 0 {
            let fact = format!(
                "The host had you {} from where your screen did.",
                pixels(apart)
            );
            findings.facts.push(fact);
        }
        findings
    }

    fn headline(&self, yours: &Sighting, record: &HitRecord, verdict: &str) -> String {
        let seen = &yours.outcome;
        let difference = match (yours.seen.saw, record.decision.verdict) {
            (Verdict::Hit, Verdict::Hit) if self.setup.prediction == Prediction::Off => {
                "You were hit on your screen, and the host agrees.".to_owned()
            }
            (Verdict::Hit, Verdict::Hit) => {
                let losses = self.losses(record).unwrap_or_default();
                return format!("You were hit on your screen, and the host agrees.{losses}");
            }
            (Verdict::Hit, _) => {
                format!("You were hit on your screen, but on the host you were {verdict}.")
            }
            (_, Verdict::Hit) => format!("You were {seen} on your screen, but the host says hit."),
            _ if record.ruled == Ruled::Host || record.clamped => {
                return format!(
                    "You were {seen} on your screen, and the dodge counts. \
                     Enough of your steps had reached the host for it to have you {verdict}."
                );
            }
            _ => {
                return format!(
                    "You were {seen} on your screen, and the dodge counts. \
                     The host waited for your steps, and rewound {} to the picture that you saw.",
                    record.rewind
                );
            }
        };
        format!("{difference} {}", self.cause(yours, record))
    }

    /// A sentence, if some of the move never counted.
    fn losses(&self, record: &HitRecord) -> Option<String> {
        let before = || self.moving_steps().filter(|(step, _)| *step < record.step);
        let lost = before().filter(|(_, times)| times.applied == 0).count();
        let steps = counted(before().count(), "step");
        (lost > 0).then(|| {
            format!(" Of your {steps} aside, the link lost {lost}, so the host put you back.")
        })
    }

    fn cause(&self, yours: &Sighting, record: &HitRecord) -> String {
        if self.setup.prediction == Prediction::Off {
            return "With prediction off, your screen draws you where the host last said, \
                    not where your keys have put you."
                .to_owned();
        }
        let (mut unmade, mut under_way, mut lost, mut stale, mut all) = (0, 0, 0, 0, 0);
        let mut slowest = Span::ZERO;
        // A verdict that the host reached with no new step names the one that it was waiting for.
        let was_played = |step: Step, arrived| step <= record.step && arrived <= record.host_time;
        for (step, times) in self
            .moving_steps()
            .filter(|(step, _)| *step <= yours.seen.step)
        {
            all += 1;
            match times.arrived {
                _ if times.made > record.host_time => unmade += 1,
                None => lost += 1,
                Some((at, _)) if was_played(step, at) && times.applied > 0 => {}
                Some((at, _)) if times.applied == 0 && at <= record.host_time => stale += 1,
                Some((at, _)) => {
                    under_way += 1;
                    slowest = slowest.max(at - times.made);
                }
            }
        }

        let when = when_judged(yours, record);
        if all > 0 && unmade == all {
            return format!("{when}, when you had yet to move.");
        }
        let mut missing = Vec::new();
        for (count, of_one, of_many) in [
            (unmade, "was yet to be made", "were yet to be made"),
            (
                under_way,
                "was on its way to the host",
                "were on their way to the host",
            ),
            (lost, "was lost", "were lost"),
            (stale, "came too late to count", "came too late to count"),
        ] {
            match count {
                0 => {}
                1 => missing.push(format!("1 {of_one}")),
                _ => missing.push(format!("{count} {of_many}")),
            }
        }
        if missing.is_empty() {
            let apart = pixels(yours.seen.origin.distance(record.decision.origin));
            return format!("{when}, and had you {apart} from where your screen did.");
        }
        let steps = counted(all, "step");
        let fates = format!("Of your {steps} aside, {}.", missing.join(" and "));
        // No wait would have brought these steps, so the moment of judging is not to blame.
        if unmade + under_way == 0 {
            return fates;
        }
        let link = &self.setup.link;
        let usual = Span::from(link.delay(Direction::Up));
        if slowest > usual + Span::from(link.jitter(Direction::Up)) + BATCHING {
            return format!(
                "{when}. {fates} The link held them up: one took {slowest}, not the usual {usual}."
            );
        }
        format!("{when}. {fates}")
    }

    /// The steps in which a key was held.
    fn moving_steps(&self) -> impl Iterator<Item = (Step, &StepTimes)> {
        let steps = self.take.steps.iter().skip(self.first_step.0 as usize);
        let moves = &self.setup.moves;
        let moving = (0..)
            .zip(steps)
            .filter(|&(index, _)| moves.walk(index as usize) != Walk::STILL);
        moving.map(|(index, times)| (self.first_step.plus(index), times))
    }

    fn why_unjudged(&self) -> &'static str {
        let end = self.take.start + self.take.length;
        let is_yours =
            |notice: &&Notice| notice.guest.as_deref() == Some("you") && notice.at <= end;
        let mut yours = self.notices.iter().filter(is_yours);
        if yours.any(|notice| matches!(notice.what, Happening::Lost)) {
            "The host never judged this bolt: your connection had failed."
        } else {
            "The host gave no verdict on this bolt."
        }
    }
}

/// The start of a sentence.
fn when_judged(yours: &Sighting, record: &HitRecord) -> String {
    let early = yours.at - record.host_time;
    let too_soon = format!("judged {early} before your screen showed the bolt arrive");
    let limit = rewind_limit(record);
    match (record.ruled, record.clamped) {
        (Ruled::Host, _) if early >= Span::TICK => format!("It {too_soon}"),
        (Ruled::Host, _) => "It judged as the bolt arrived in its own world".to_owned(),
        (_, true) if early >= Span::TICK => format!("{limit}, so it {too_soon}"),
        (_, true) => format!("{limit}, so it couldn't wait for you"),
        _ => "It judged the picture that you saw".to_owned(),
    }
}
