//! The duels of `backswing duel`, watched instead of printed.

use anyhow::Context;
use backswing_arena::draw::Area;
use backswing_arena::{Arena, Level, Scene, px};
use backswing_shared::{HitRecord, HostTime, Ruled, Span, Verdict};
use backswing_sim::SimGuest;

use super::stage::{Performance, as_in_a_browser, tap};
use crate::duel::{DUELS, Duel, Outcome};
use crate::findings::{Findings, Place, Tone, judging};
use crate::picture::Camera;
use crate::setup::Setup;
use crate::story::Story;
use crate::take::{Pointer, Tag, Take, drawn_at, place};

/// The replay starts this long before the moment that P1 fires at.
const LEAD: Span = Span::ms(300);
const LENGTH: Span = Span::ms(1300);
/// P2's screen has taken the host's correction within this time of the verdict.
const SETTLING: Span = Span::ms(200);
/// A smaller correction goes unnoticed.
const PULLED_BACK: i32 = px(40);
/// From P1 to P2 and its cover.
const RANGE: Area = Area::new(76, 120, 480, 60);

pub fn tell(setup: &Setup) -> anyhow::Result<Story> {
    let duel = DUELS
        .into_iter()
        .find(|duel| duel.number == setup.duel)
        .context("there is no such duel")?;
    let duel = Duel {
        late_target: setup.late_target,
        max_rewind: setup.rewind_cap(),
        ..duel
    };
    let (tap, packets) = tap();
    let mut tap = Some(tap);
    let tap_p1 = |guest: SimGuest<Arena>| match tap.take() {
        Some(tap) => guest.tap(tap),
        None => guest,
    };
    let run = as_in_a_browser(duel.sim(tap_p1)?).run()?;
    let outcome = duel.outcome(&run)?;
    let record = run.decisions.first().cloned();
    let record = record.context("the duel has no shot")?;

    let mut played = Performance {
        run,
        level: Level::new(Scene::Duel, setup.seed),
        packets,
    };
    let mut take = played.take(record.view - LEAD, LENGTH)?;
    for (screen, ms) in take.screens.iter_mut().zip(duel.latency_ms) {
        screen.title = format!("{}'s screen, {ms} ms away", take.names[&screen.id]);
    }
    let mut findings = explain(&take, &duel, &outcome, &record);
    let told = record.view + outcome.since_shot(outcome.timeline.p2_told_ms);
    show_p2_being_told(&mut take, &mut findings, told, outcome.verdict);

    // A phone can't show both ends of the shot, and P2's is where it is decided.
    let p2 = take.screens[1].id;
    let screens = take.screens.iter().map(|screen| &screen.frames);
    let frames = screens
        .chain([&take.host])
        .flat_map(|frames| take.shown(frames));
    let places = frames.filter_map(|frame| place(frame, p2));
    Ok(Story {
        camera: Camera::on(places.map(|pos| take.scenery.point(pos))).amid(RANGE),
        findings,
        take,
    })
}

/// A hit stops P2 where the host has it, which can be far behind where its own screen does.
fn show_p2_being_told(take: &mut Take, findings: &mut Findings, told: HostTime, verdict: Verdict) {
    take.tags.push(Tag {
        place: Place::Other,
        at: told,
        text: format!("told: {verdict}"),
        tone: Tone::of(verdict, true),
    });
    let frames = &take.screens[1].frames;
    let own_place = |moment| frames.iter().rfind(|frame| drawn_at(frame) < moment)?.me;
    let Some((before, after)) = own_place(told).zip(own_place(told + SETTLING)) else {
        return;
    };
    if before.y - after.y > PULLED_BACK {
        let text = "The host had yet to get P2's latest steps when P2 fell, \
                    so P2's screen pulls it back.";
        findings.note(take.time(told), Place::Other, text);
        take.pointer = Some(Pointer {
            place: Place::Other,
            at: told - Span::TICK,
            spot: before,
            text: "P2 had run to here",
        });
    }
}

fn explain(take: &Take, duel: &Duel, outcome: &Outcome, record: &HitRecord) -> Findings {
    let Outcome {
        verdict,
        ran_m,
        timeline,
        terms,
        ..
    } = *outcome;
    let at = |ms| LEAD + outcome.since_shot(ms);
    let (fired, told) = (at(timeline.p1_sees_ms), at(timeline.p2_told_ms));
    let place = if outcome.in_cover {
        "behind cover"
    } else {
        "still in the open"
    };

    let mut findings = Findings::default();
    let text = format!(
        "P1 sees P2 in the open, and fires. That is old news: \
         P2's steps take {} ms to reach the host, and P1's screen is {} behind the host.",
        duel.latency_ms[1],
        fired - LEAD
    );
    findings.note(fired, Place::You, text);
    let left = left_the_spot(take).unwrap_or(fired);
    if left >= Span::ZERO {
        let text = "On its own screen, P2 leaves the spot where P1 will shoot it.";
        findings.note(left, Place::Other, text);
    }
    findings.note(
        at(timeline.host_receives_ms),
        Place::Link,
        "The shot reaches the host.",
    );
    let text = format!("{}: {verdict}.", judging(record));
    findings.stress(at(timeline.host_judges_ms), Place::Host, text);
    findings.note(at(timeline.p1_told_ms), Place::You, "P1 is told.");
    let text = format!("P2 is told, {ran_m:.2} m from where P1 saw it, and {place}.");
    findings.stress(told, Place::Other, text);
    findings.facts.push(format!(
        "P1's buffer was {:.0} ms and P2's {:.0} ms, and the shot waited {:.0} ms for its packet.",
        terms.p1_buffer_ms, terms.p2_buffer_ms, terms.batching_ms
    ));

    let headline = if verdict != Verdict::Hit {
        why_not_hit(outcome, record)
    } else if left < fired {
        format!(
            "Hit. P1 fired at where P2 had been {} before, and P2 heard of it {} later. \
             In those {} P2 had run {ran_m:.1} m, and was {place}.",
            fired - left,
            told - fired,
            told - left
        )
    } else {
        format!(
            "Hit. P2 had yet to move when P1 fired, and heard of it {} later. \
             By then P2 had run {ran_m:.1} m, and was {place}.",
            told - fired
        )
    };
    findings.conclude(Tone::Plain, headline);
    findings
}

/// When P2's own screen last had it no further on than where P1 saw it.
fn left_the_spot(take: &Take) -> Option<Span> {
    let spot = take.you().attacks.first()?.target_pos?;
    let frames = &take.screens[1].frames;
    let is_past = |index: &usize| frames[*index].me.is_some_and(|me| me.y > spot.y);
    let first_past = (1..frames.len()).find(is_past)?;
    Some(take.time(drawn_at(&frames[first_past - 1])))
}

fn why_not_hit(outcome: &Outcome, record: &HitRecord) -> String {
    let (age, waited) = (
        record.host_time - record.view,
        record.waited.unwrap_or_default(),
    );
    let picture = match record.ruled {
        Ruled::Wait if waited > Span::ZERO => {
            format!(
                "The host waited {waited} for P2's steps. \
                 They show that when P1 fired, P2 was really"
            )
        }
        Ruled::Wait => {
            "The host already had P2's steps. They show that when P1 fired, P2 was really"
                .to_owned()
        }
        _ if record.cap == Span::ZERO => {
            format!("P1's picture was {age} old, and the host may not rewind. By now P2 was")
        }
        _ => format!(
            "P1's picture was {age} old, and the host may rewind only {}. \
             Even that far back, P2 was",
            record.cap
        ),
    };
    let cover = match outcome.verdict {
        Verdict::Blocked => "behind cover",
        _ => "out of the shot's way",
    };
    format!(
        "No hit ({}). {picture} {:.1} m further on, {cover}.",
        outcome.verdict, outcome.judged_m
    )
}
