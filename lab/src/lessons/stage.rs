//! What the lessons share: you and a friend on the same kind of link, and a take of the result.

use std::sync::mpsc::{self, Receiver};
use std::time::Duration;

use anyhow::{Context, ensure};
use backswing_arena::{Arena, Level, Scene};
use backswing_netem::{Direction, Link, PacketFate};
use backswing_shared::internal::test_switches::Technique;
use backswing_shared::{Floor, HitRecord, HostTime, Pos, SeenRecord, Span};
use backswing_sim::{GuestRun, Run, Sim, SimGuest};

use crate::dials::round_trip;
use crate::findings::{Findings, Place};
use crate::picture::{Room, Scenery};
use crate::setup::Setup;
use crate::story::Story;
use crate::take::{Screen, Take};

/// By now the buffer's 8 s of samples are all from steady play.
pub const SETTLED: Span = Span::ms(9500);
/// No lesson simulates more than this, whatever the link.
pub const LONGEST_RUN: Span = Span::ms(20_000);
/// The friend joins this long before a replay, though always after you.
const FRIEND_SETTLES: Span = Span::ms(5500);
const FRIEND_FOLLOWS: Span = Span::ms(100);
/// No screen in a replay shows a moment further back than this.
const LOOK_BACK: Span = Span::ms(1200);
/// A screen that has had no snapshot for so long has nothing to teach.
const LONGEST_SILENCE: Span = Span::ms(5000);
/// A replay goes on for this long after its last moment.
pub const LAST_LOOK: Span = Span::ms(300);

/// A match to play.
pub struct Plan {
    pub scene: Scene,
    /// The replay starts no earlier, and the guests leave no later.
    pub from: HostTime,
    pub until: HostTime,
    /// Asked once a second, to end it sooner.
    pub is_done: Box<dyn Fn(HostTime) -> bool>,
    /// When your link turns bad, if it is to be yours alone. By default both do, once they have
    /// joined.
    pub yours_turns_bad: Option<HostTime>,
}

impl Plan {
    /// For a replay of `length`, which a slow link may lengthen.
    pub fn new(setup: &Setup, scene: Scene, from: HostTime, length: Span) -> Self {
        Self {
            scene,
            from,
            until: from + length + LAST_LOOK + Span::from(round_trip(&setup.link)),
            is_done: Box::new(|_| false),
            yours_turns_bad: None,
        }
    }
}

/// A finished run, whose first guest is you.
pub struct Performance {
    pub run: Run<Arena>,
    pub level: Level,
    pub packets: Receiver<PacketFate>,
}

impl Performance {
    /// The guests join with nothing but the link's delay. So whatever else it does to them, they
    /// get in, and you take the first seat.
    pub fn of(
        setup: &Setup,
        plan: Plan,
        [you, friend]: [SimGuest<Arena>; 2],
    ) -> anyhow::Result<Self> {
        let (link, calm) = (&setup.link, delay_alone(&setup.link)?);
        let friend_joins = (plan.from - FRIEND_SETTLES).max(HostTime::START + FRIEND_FOLLOWS);
        let mut friend = friend
            .name("friend")
            .options(setup.watcher())
            .joins_at(on_clock(friend_joins))
            .link(calm.clone());
        if plan.yours_turns_bad.is_none() {
            friend = friend.change_link(on_clock(friend_joins + joining(link)), link.clone());
        }
        let turns_bad = plan
            .yours_turns_bad
            .unwrap_or(HostTime::START + joining(link));
        let (tap, packets) = tap();
        let you = you
            .name("you")
            .options(setup.player())
            .tap(tap)
            .link(calm)
            .change_link(on_clock(turns_bad), link.clone());

        let is_done = plan.is_done;
        let mut sim = as_in_a_browser(Sim::new(Arena::new(plan.scene, setup.seed)))
            .host(setup.host())
            .seed(setup.seed)
            .guest(you)
            .guest(friend)
            .frames_from(on_clock(plan.from - LOOK_BACK))
            .duration(on_clock(plan.until))
            .on_progress(move |now| !is_done(now.into()));
        if !setup.has_rate_control {
            sim = sim.without(Technique::RateControl);
        }
        Ok(Self {
            run: sim.run().context("this link is too poor to play on")?,
            level: Level::new(plan.scene, setup.seed),
            packets,
        })
    }

    /// Notes when the host's verdict reached you.
    pub fn note_told(&self, findings: &mut Findings, start: HostTime, record: &HitRecord) {
        let mut rulings = self.run.guests[0].rulings.iter();
        if let Some((at, _)) = rulings
            .find(|(_, ruling)| ruling.step == record.step && ruling.decision == record.decision)
        {
            findings.note(*at - start, Place::You, "The host's verdict reaches you.");
        }
    }

    /// Takes out the frames from `start`, and all that was decided about the world of that stretch.
    pub fn take(&mut self, start: HostTime, length: Span) -> anyhow::Result<Take> {
        self.take_around(Pos::ZERO, start, length)
    }

    /// The same, in a scene that is larger than the screen, of the part around `centre`.
    pub fn take_around(
        &mut self,
        centre: Pos,
        start: HostTime,
        length: Span,
    ) -> anyhow::Result<Take> {
        let is_in_it = |moment: HostTime| (start..start + length).contains(&moment);
        let seen_in_it = |all: &[SeenRecord]| {
            let within = all.iter().filter(|seen| is_in_it(seen.view));
            within.cloned().collect()
        };
        let screen = |(guest, title): (&mut GuestRun<Arena>, &str)| Screen {
            title: title.to_owned(),
            id: guest.id,
            frames: std::mem::take(&mut guest.frames),
            attacks: seen_in_it(&guest.attacks),
            threats: seen_in_it(&guest.threats),
        };
        let titles = ["Your screen", "Your friend's screen"];
        let run = &mut self.run;
        // The host judges an attack later than it was seen, if it may not rewind that far.
        let is_about_it = |record: &&HitRecord| match record.threat {
            true => is_in_it(record.judged),
            false => is_in_it(record.view),
        };
        let named = |guest: &GuestRun<Arena>| (guest.id, guest.summary.guest.name.clone());
        // You join at the host's time zero, so your link's clock is the host's.
        let packets = self.packets.try_iter();
        let take = Take {
            scenery: Scenery::Arena(Room::new(&self.level, Floor::FIRST, centre)),
            screens: run.guests.iter_mut().zip(titles).map(screen).collect(),
            names: run.guests.iter().map(named).collect(),
            start,
            length,
            host: std::mem::take(&mut run.frames),
            decisions: run.decisions.iter().filter(is_about_it).cloned().collect(),
            tags: Vec::new(),
            pointer: None,
            packets: packets
                .map(|fate| (fate.packet.sent.into(), fate))
                .collect(),
            steps: run.guests[0].steps.clone(),
        };
        let first = take.you().showing(start);
        ensure!(
            first.is_some_and(|frame| start - frame.newest < LONGEST_SILENCE),
            "this link is too poor to play on: your screen never showed the lesson"
        );
        Ok(take)
    }
}

/// A link must give the same packets in a process as in WebAssembly, which has 32 bits.
pub fn as_in_a_browser(sim: Sim<Arena>) -> Sim<Arena> {
    sim.without(Technique::LongConnectionIds)
}

/// A guest has joined within this time, on a link that only delays.
pub fn joining(link: &Link) -> Span {
    Span::ms(300) + Span::from(round_trip(link)) * 5
}

fn delay_alone(link: &Link) -> anyhow::Result<Link> {
    let [up, down] = [Direction::Up, Direction::Down].map(|way| link.delay(way).as_micros());
    Ok(Link::parse_without_files(&format!(
        "up.delay={up}us,down.delay={down}us"
    ))?)
}

fn on_clock(moment: HostTime) -> Duration {
    moment.since_start().to_duration()
}

/// A tap for a guest's link, and where the packets that it sees end up.
pub fn tap() -> (impl FnMut(&PacketFate) + Send, Receiver<PacketFate>) {
    let (tap, packets) = mpsc::channel();
    (
        move |&packet: &PacketFate| tap.send(packet).unwrap_or(()),
        packets,
    )
}

/// Lengthens a story whose last moment a slow link has pushed past its end.
pub fn fit_length(Story { take, findings, .. }: &mut Story) {
    let last = findings
        .moments
        .last()
        .map_or(Span::ZERO, |moment| moment.t);
    take.length = take.length.max(last + LAST_LOOK);
}
