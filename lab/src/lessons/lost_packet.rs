//! One input packet is lost on purpose. What does that cost under each input scheme?

use std::ops::Range;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use backswing_arena::draw::Area;
use backswing_arena::{Angle, Arena, Input, Scene, Walk};
use backswing_guest::Frame;
use backswing_netem::{Direction, DropCause, Fate, Intervention, PacketFate};
use backswing_shared::{Channel, HostTime, Span};
use backswing_sim::{SimGuest, StepTimes};

use super::stage::{Performance, Plan, SETTLED};
use crate::findings::{Findings, Place, Tone, counted};
use crate::picture::Camera;
use crate::setup::Setup;
use crate::story::Story;
use crate::take::{Tag, Take, drawn_at, place};

const LENGTH: Span = Span::ms(1500);
/// When your screen shows these moments of the replay, you run.
const RUN: Range<Span> = Span::ms(100)..Span::ms(1040);
const LOSS_AT: Span = Span::ms(500);
/// Packets leave on whole milliseconds, and steps are not made on them.
const ROUNDING: Span = Span::ms(2);
/// A shorter stop is lost between two snapshots.
const VISIBLE_STOP: Span = Span::ticks(2);
/// The floor that you run across.
const TRACK: Area = Area::new(24, 122, 400, 80);

pub fn tell(setup: &Setup) -> anyhow::Result<Story> {
    let start = HostTime::START + SETTLED;
    let doomed = Arc::new(AtomicBool::new(false));
    let (doom, mut loss_at) = (doomed.clone(), Some(start + LOSS_AT));
    let runner = move |frame: &Frame<Arena>| {
        // Every scheme sends a packet of new steps straight after an odd one.
        if loss_at
            .take_if(|at| frame.view.time() >= *at && frame.step.0 % 2 == 1)
            .is_some()
        {
            doom.store(true, Ordering::Relaxed);
        }
        let walk = Walk::new(-i32::from(RUN.contains(&(frame.view.time() - start))), 0);
        Input {
            walk,
            aim: Angle::LEFT,
            ..Input::default()
        }
    };
    let you = SimGuest::new(runner).intercept(move |packet| {
        let is_doomed = packet.direction == Direction::Up && doomed.swap(false, Ordering::Relaxed);
        if is_doomed {
            Intervention::Drop
        } else {
            Intervention::Pass
        }
    });
    let friend = SimGuest::new(|_: &Frame<Arena>| Input {
        aim: Angle::LEFT,
        ..Input::default()
    });
    let plan = Plan::new(setup, Scene::Post, start, LENGTH);
    let mut take = Performance::of(setup, plan, [you, friend])?.take(start, LENGTH)?;
    let your_places = take
        .shown(&take.you().frames)
        .iter()
        .filter_map(|frame| frame.me);
    let camera = Camera::on(your_places.map(|pos| take.scenery.point(pos))).amid(TRACK);
    let findings = explain(&mut take, setup.link.delay(Direction::Up).into());
    Ok(Story {
        take,
        camera,
        findings,
    })
}

fn explain(take: &mut Take, usual: Span) -> Findings {
    let mut findings = Findings::default();
    let lost = take
        .packets
        .iter()
        .find(|(_, packet)| packet.fate == Fate::Dropped(DropCause::Intercepted));
    let Some((lost_at, step)) =
        lost.and_then(|&(at, _)| Some((at, take.steps.iter().rfind(|step| step.made <= at)?)))
    else {
        findings.conclude(
            Tone::Plain,
            "You sent no packet to lose: the link was down.",
        );
        return findings;
    };
    findings.note(
        take.time(lost_at),
        Place::Link,
        "A packet with your newest step in it is lost.",
    );
    let Some((arrived, by)) = step.arrived else {
        findings.conclude(Tone::Bad, "The lost step never reached the host.");
        return findings;
    };
    let mut tags = Vec::new();
    let mut tag = |at, text, tone| {
        tags.push(Tag {
            place: Place::Host,
            at,
            text,
            tone,
        })
    };
    let due = lost_at + usual;
    // The link may delay the next copy too, and that is not the fault of the loss.
    let resent = sending_of(take, lost_at, arrived).unwrap_or(arrived - usual);
    let late = (resent - lost_at).max(Span::ZERO);
    if arrived > due && late > Span::ZERO {
        findings.note(
            take.time(due),
            Place::Host,
            "The packet is due. Until the step comes, the host has you stand still.",
        );
        tag(due, "waiting for you".to_owned(), Tone::Bad);
    }

    let carrier = if by == Channel::Reliable {
        "on the reliable stream"
    } else {
        "in a later datagram"
    };
    let text = format!("Another copy arrives {carrier}. It left {late} after the lost packet.");
    findings.stress(take.time(arrived), Place::Host, text);

    // A packet leaves at least every second step, so these had left before the copy did.
    let is_held_up =
        |later: &&StepTimes| later.made > lost_at && later.made + Span::TICK + ROUNDING < resent;
    let held_up = take.steps.iter().filter(is_held_up).count();
    let (tone, rest) = match held_up {
        0 => (Tone::Good, "and held up nothing else".to_owned()),
        _ => (
            Tone::Bad,
            format!("and held up {} behind it", counted(held_up, "more step")),
        ),
    };
    let is_lost = |packet: &&PacketFate| packet.fate.delay().is_none();
    let losses = take.flights(Direction::Up, lost_at, resent).filter(is_lost);
    let cause = match losses.count() {
        0 | 1 => "The lost packet".to_owned(),
        count => format!(
            "The lost packet, and {} more that the link lost after it,",
            count - 1
        ),
    };
    let mut headline = format!("{cause} made its step {late} late, {rest}.");
    let slowed = arrived - resent - usual;
    if slowed > Span::TICK {
        headline += &format!(" The link itself delayed it by {slowed} more.");
    }
    findings.conclude(tone, headline);
    tag(arrived, format!("{late} late"), tone);
    if let Some((from, until)) = stop_on_friends_screen(take, due..arrived + VISIBLE_STOP) {
        let text = format!("Your friend has seen you stop for {}.", until - from);
        findings.stress(take.time(until), Place::Other, text);
        tags.push(Tag {
            place: Place::Other,
            at: from,
            text: format!("you stop for {}", until - from),
            tone: Tone::Bad,
        });
    }
    take.tags = tags;
    findings
}

/// When the friend's screen had you stand still for longest, while it showed one of `moments`.
fn stop_on_friends_screen(take: &Take, moments: Range<HostTime>) -> Option<(HostTime, HostTime)> {
    let frames = take.screens[1].frames.iter();
    let frames: Vec<_> = frames.filter(|it| moments.contains(&it.view)).collect();
    let you = take.you().id;
    let stops = frames.chunk_by(|a, b| place(a, you) == place(b, you));
    let longest = stops.max_by_key(|stop| stop.len())?;
    let (from, until) = (drawn_at(longest.first()?), drawn_at(longest.last()?));
    (until - from > VISIBLE_STOP).then_some((from, until))
}

/// When the packet left that reached the host at `arrived`. Of several, as after a stall, the
/// first.
fn sending_of(take: &Take, since: HostTime, arrived: HostTime) -> Option<HostTime> {
    take.flights(Direction::Up, since, arrived + Span::TICK)
        .find_map(|packet| {
            let sent = HostTime::from(packet.packet.sent);
            let gap = arrived - (sent + Span::from(packet.fate.delay()?));
            // The simulation delivers on whole milliseconds.
            (Span::ZERO..=Span::ms(1)).contains(&gap).then_some(sent)
        })
}
