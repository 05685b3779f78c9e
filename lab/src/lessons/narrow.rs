//! Your link becomes too narrow for the snapshots. Either the host sends fewer, or they queue.

use backswing_arena::{Arena, Input, Scene};
use backswing_guest::Frame;
use backswing_host::{Happening, Notice};
use backswing_netem::{Direction, DropCause, Fate};
use backswing_shared::{HostTime, Span};
use backswing_sim::SimGuest;

use super::buffer::CLOSE_UP;
use super::stage::{LAST_LOOK, Performance, Plan, joining};
use crate::dials::downlink_kbit;
use crate::findings::{Findings, Place, Tone, counted};
use crate::setup::Setup;
use crate::story::Story;
use crate::take::{Take, age, between, drawn_at, is_frozen};

const CREATURES: u16 = 64;
/// Rate control has found that the link is wide within this time.
const WARM_UP: Span = Span::ms(2000);
const NARROWS_AT: Span = Span::ms(300);
const LENGTH: Span = Span::ms(4000);
/// The result is read from the end of the replay.
const LAST_STRETCH: Span = Span::ms(1000);
/// A wait shorter than this is not worth calling a queue.
const LONG_QUEUE: Span = Span::ms(120);
/// A snapshot of the crowd is larger than this, and a packet without one is smaller.
const SNAPSHOT_BYTES: usize = 80;

pub fn tell(setup: &Setup) -> anyhow::Result<Story> {
    let start = HostTime::START + joining(&setup.link) + WARM_UP;
    let guests = [(); 2].map(|()| SimGuest::new(|_: &Frame<Arena>| Input::default()));
    let plan = Plan {
        yours_turns_bad: Some(start + NARROWS_AT),
        until: start + LENGTH,
        ..Plan::new(setup, Scene::Swarm(CREATURES), start, LENGTH)
    };
    let mut played = Performance::of(setup, plan, guests)?;
    let mut take = played.take(start, LENGTH)?;
    take.screens[1].title = "Your friend's, on a wide link".to_owned();
    Ok(Story {
        findings: explain(setup, &take, &played.run.notices),
        take,
        camera: CLOSE_UP,
    })
}

fn explain(setup: &Setup, take: &Take, notices: &[Notice]) -> Findings {
    let mut findings = Findings::default();
    let (narrows, end) = (take.start + NARROWS_AT, take.start + LENGTH - LAST_LOOK);
    let (full_rate, width) = (setup.snapshots_per_second(), downlink_kbit(&setup.link));
    let needed = kbit_sent(take, narrows - LAST_STRETCH, narrows);
    let change = match width {
        Some(kbit) => format!("Your link narrows to {kbit} kbit/s."),
        None => "Your link has no limit.".to_owned(),
    };
    let text =
        format!("{change} The host's {full_rate} snapshots a second take {needed:.0} kbit/s.");
    findings.note(NARROWS_AT, Place::Link, text);

    let mut last_rate = full_rate;
    for (at, hz) in rates_between(notices, narrows, end) {
        let verb = if hz < last_rate { "slows to" } else { "tries" };
        let text = format!("The host {verb} {hz} snapshots a second.");
        findings.note(take.time(at), Place::Host, text);
        last_rate = hz;
    }
    let frames = between(&take.you().frames, narrows, end);
    if let Some(frame) = frames.iter().find(|frame| is_frozen(frame)) {
        let text = "No snapshot has come for so long that your picture freezes.";
        findings.note(take.time(drawn_at(frame)), Place::You, text);
    }
    let frozen = frames.iter().filter(|frame| is_frozen(frame)).count();
    let all = counted(frames.len(), "frame");
    findings
        .facts
        .push(format!("Your picture was frozen in {frozen} of {all}."));

    let since = end - LAST_STRETCH;
    let age = frames.last().map(age).unwrap_or_default();
    let sent = kbit_sent(take, since, end);
    let text = format!(
        "In the last second the host has sent {}, at {sent:.0} kbit/s. Your picture is {age} old.",
        counted(snapshots_sent(take, end), "snapshot")
    );
    findings.stress(take.time(end), Place::You, text);

    if sent > needed * 1.25 {
        let fact = "A snapshot holds what has changed since the last one that you confirmed. \
                    So the longer the queue, the larger each is.";
        findings.facts.push(fact.to_owned());
    }

    let (tone, result) = result(setup, take, needed, end);
    findings.conclude(tone, format!("{result} Your picture is {age} old."));
    findings
}

/// What the host sent in the second before `end`, and what became of it. `needed` is in kbit/s.
fn result(setup: &Setup, take: &Take, needed: f64, end: HostTime) -> (Tone, String) {
    let rate = snapshots_sent(take, end);
    let full_rate = setup.snapshots_per_second() as usize;
    let has_slowed = rate + 1 < full_rate;
    let sending = if rate == 0 {
        "The host has paused its snapshots".to_owned()
    } else if has_slowed {
        format!("The host slows from {full_rate} snapshots a second to {rate}")
    } else {
        format!("The host sends all {full_rate} snapshots a second")
    };

    let is_too_narrow = downlink_kbit(&setup.link).is_some_and(|width| needed > width);
    let has_queue = latest_wait(take, setup, end) > LONG_QUEUE;
    let mut lately = take.flights(Direction::Down, end - LAST_STRETCH, end);
    let overflows = lately.any(|it| it.fate == Fate::Dropped(DropCause::QueueFull));
    let (tone, sequel) = match (is_too_narrow, has_slowed) {
        (true, false) if overflows => (
            Tone::Bad,
            ", which is more than the link carries, so its queue overflows",
        ),
        (true, false) if has_queue => (
            Tone::Bad,
            ", which is more than the link carries, so they wait in a growing queue",
        ),
        (true, false) => (Tone::Plain, ", and no long queue has built up yet"),
        (true, true) if has_queue => (Tone::Plain, ", but the link's queue has yet to drain"),
        (true, true) => (Tone::Good, ", so that no long queue builds up"),
        (false, _) if has_queue => (Tone::Plain, ", but the link holds them up all the same"),
        (false, true) => (Tone::Plain, ", though the way to you has room for more"),
        (false, false) => (Tone::Good, ", and the link has room for them"),
    };
    (tone, format!("{sending}{sequel}."))
}

/// In the second before `end`. They are counted, since the host announces only large changes.
fn snapshots_sent(take: &Take, end: HostTime) -> usize {
    let lately = take.flights(Direction::Down, end - LAST_STRETCH, end);
    lately.filter(|it| it.packet.len > SNAPSHOT_BYTES).count()
}

/// Each change of your snapshot rate that the host announced.
fn rates_between(notices: &[Notice], from: HostTime, until: HostTime) -> Vec<(HostTime, u32)> {
    let mut rates = Vec::new();
    for notice in notices {
        if let Happening::SnapshotRate { hz, .. } = notice.what
            && notice.guest.as_deref() == Some("you")
            && (from..until).contains(&notice.at)
        {
            rates.push((notice.at, hz));
        }
    }
    rates
}

/// As a link counts it, with each packet's IP and UDP headers.
fn kbit_sent(take: &Take, from: HostTime, until: HostTime) -> f64 {
    const HEADER_BYTES: usize = 28;
    let packets = take.flights(Direction::Down, from, until);
    let bytes: usize = packets.map(|it| it.packet.len + HEADER_BYTES).sum();
    bytes as f64 * 8.0 / (until - from).as_ms()
}

/// How long the last packet to reach you by `moment` had waited, beyond what the link's delay and
/// jitter explain.
fn latest_wait(take: &Take, setup: &Setup, moment: HostTime) -> Span {
    let unhindered = setup.link.delay(Direction::Down) + setup.link.jitter(Direction::Down);
    let mut wait = Span::ZERO;
    for packet in take.flights(Direction::Down, HostTime::START, moment) {
        if let Some(delay) = packet.fate.delay()
            && HostTime::from(packet.packet.sent + delay) <= moment
        {
            wait = delay.saturating_sub(unhindered).into();
        }
    }
    wait
}
