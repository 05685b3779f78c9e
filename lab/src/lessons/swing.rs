//! A swing at a moving creature, which has moved on by the time that the host hears of it.

use backswing_arena::draw::Area;
use backswing_arena::{Angle, Arena, Attack, Input, Scene, Walk, px, try_attack};
use backswing_guest::{Frame, Pilot};
use backswing_shared::{HitRecord, HostTime, SeenRecord, Span, Step, Verdict};
use backswing_sim::SimGuest;

use super::stage::{Performance, Plan, SETTLED};
use crate::findings::{Findings, Place, Tone, judging, outcome, pixels, rewind_limit};
use crate::picture::Camera;
use crate::setup::Setup;
use crate::story::Story;
use crate::take::{Take, drawn_at};

const LENGTH: Span = Span::ms(2600);
/// The steps that bring you beside the dummy's path.
const APPROACH: Step = Step(29);
const FRIEND_APPROACH: Step = Step(12);
/// You swing when the dummy is this near to leaving your reach.
const LAST_CHANCE: i32 = px(10);
/// You, and the stretch of the patrol that passes you.
const CORNER: Area = Area::new(240, 104, 150, 170);

pub fn tell(setup: &Setup) -> anyhow::Result<Story> {
    let start = HostTime::START + SETTLED;
    let you = SimGuest::new(Swinger {
        ready_at: Some(start),
        last_margin: 0,
    });
    let friend = SimGuest::new(|frame: &Frame<Arena>| Input {
        walk: Walk::new((frame.step < FRIEND_APPROACH).into(), 0),
        ..Input::default()
    });
    let plan = Plan::new(setup, Scene::Dummy, start, LENGTH);
    let mut played = Performance::of(setup, plan, [you, friend])?;
    let take = played.take(start, LENGTH)?;
    let mut findings = explain(&take);
    for record in &take.decisions {
        played.note_told(&mut findings, start, record);
    }
    let seen = take
        .you()
        .attacks
        .iter()
        .flat_map(|seen| [Some(seen.origin), seen.target_pos]);
    let judged = take
        .decisions
        .iter()
        .map(|record| record.decision.target_pos);
    let places = seen.chain(judged).flatten();
    Ok(Story {
        camera: Camera::on(places.map(|pos| take.scenery.point(pos))).amid(CORNER),
        take,
        findings,
    })
}

/// Swings once, at the last moment that its own screen shows a sure hit.
struct Swinger {
    ready_at: Option<HostTime>,
    last_margin: i32,
}

impl Pilot<Arena> for Swinger {
    fn steer(&mut self, frame: &Frame<Arena>) -> Input {
        let trial = try_attack(
            &frame.level,
            Attack::Swing,
            frame.player.pos,
            Angle::RIGHT,
            &frame.view,
        );
        let margin = trial.margin.unwrap_or_default();
        let is_leaving = margin < self.last_margin;
        self.last_margin = margin;
        let is_time = |ready_at: &mut HostTime| {
            frame.view.time() >= *ready_at && is_leaving && (1..LAST_CHANCE).contains(&margin)
        };
        let swing = self.ready_at.take_if(is_time).is_some();
        Input {
            walk: Walk::new((frame.step < APPROACH).into(), 0),
            swing,
            ..Input::default()
        }
    }
}

fn explain(take: &Take) -> Findings {
    let mut findings = Findings::default();
    let Some((seen, frame)) = take
        .you()
        .attacks
        .first()
        .and_then(|seen| Some((seen, take.you().showing(seen.view)?)))
    else {
        findings.conclude(
            Tone::Plain,
            "Your screen never showed the dummy leave your reach, so you never swung.",
        );
        return findings;
    };
    let (saw, age) = (
        outcome(seen.saw, seen.margin, false),
        drawn_at(frame) - seen.view,
    );
    let text = format!("You swing: {saw}, on a screen that draws the dummy {age} in the past.");
    findings.stress(take.time(drawn_at(frame)), Place::You, text);

    let Some(record) = take.decisions.first() else {
        let step = take.steps.get(seen.step.0 as usize);
        let headline = match step.and_then(|step| Some(step.arrived?.0 - step.made)) {
            Some(took) => format!(
                "Your swing took {took} to reach the host, which was too late to be played."
            ),
            None => "Your swing never reached the host.".to_owned(),
        };
        findings.conclude(Tone::Bad, headline);
        return findings;
    };
    let decision = &record.decision;
    let verdict = outcome(decision.verdict, decision.margin, false);
    findings.stress(
        take.time(record.host_time),
        Place::Host,
        format!("{}: {verdict}.", judging(record)),
    );

    findings.conclude(
        Tone::of(decision.verdict, false),
        headline(take, seen, record),
    );
    findings
}

fn headline(take: &Take, seen: &SeenRecord, record: &HitRecord) -> String {
    let decision = &record.decision;
    let moved_to = |later| {
        seen.target_pos
            .zip(later)
            .map_or(0, |(seen, later)| seen.distance(later))
    };
    let (moved, strayed) = (
        moved_to(decision.target_pos),
        seen.origin.distance(decision.origin),
    );
    let limit = rewind_limit(record);
    let verdict = outcome(decision.verdict, decision.margin, false);
    match decision.verdict {
        Verdict::Hit if moved > 0 => format!(
            "Your hit counts, but only by luck: the host judged the dummy {} further on, \
             and still in reach. {limit}.",
            pixels(moved)
        ),
        Verdict::Hit => {
            let by_now = seen
                .target
                .and_then(|dummy| take.truth(dummy, record.host_time));
            format!(
                "Your hit counts. The dummy had moved {} on, \
                 but the host rewound {} to where you saw it.",
                pixels(moved_to(by_now)),
                record.rewind
            )
        }
        Verdict::Refused => format!("{}, so your swing doesn't count.", judging(record)),
        _ if seen.saw != Verdict::Hit => {
            "You missed on your screen, and the host agrees.".to_owned()
        }
        _ if moved > 0 => format!(
            "You hit on your screen, but the host says {verdict}. \
             {limit}, and the dummy had moved {} on.",
            pixels(moved)
        ),
        _ => format!(
            "You hit on your screen, but the host says {verdict}. \
             It had you {} from where your screen did.",
            pixels(strayed)
        ),
    }
}
