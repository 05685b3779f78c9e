//! A whole game on Backswing: two skaters throw snowballs across a rink, in a terminal.
//!
//! `cargo run --example snowball` hosts and plays, and prints the command that joins it.
//! Afterwards, `backswing lab --open` replays any throw from the folder that it names.
//!
//! There are three parts: the rules, which the host and its guests share; a frame loop, which
//! reads keys and draws; and a test, which plays the rules over a bad link.

use std::error::Error;
use std::io::{self, Write};
use std::time::Duration;

use backswing_guest::{Frame, GuestEvent, GuestOptions, GuestThread};
use backswing_host::{HostOptions, HostThread};
use backswing_shared::{
    Decision, Entity, Game, Id, MaxRewind, Pos, Shape, Target, UNITS_PER_PX, View, World,
};
use crossterm::event::{self, KeyCode};
use crossterm::terminal;
use serde::{Deserialize, Serialize};

/// The rink's width, in pixels.
const WIDTH: f32 = 400.0;
/// The skaters face each other, each this many pixels from the middle line.
const LANE: f32 = 50.0;
/// How much speed a push adds in one step, and how much of its speed a skater keeps.
const PUSH: f32 = 0.2;
const FRICTION: f32 = 0.95;
/// A skater's size as a target. Hit shapes are in whole units, so every machine judges alike.
const RADIUS: i32 = 15 * UNITS_PER_PX;

/// How many characters the rink is drawn in.
const COLUMNS: usize = 51;
const FRAME_TIME: Duration = Duration::from_millis(16);

/// The game. Only the host has a value of it, so this is the place for state that guests don't see.
struct Rink;

/// What a player does in one step, of which there are sixty a second. A guest sends only this,
/// and never a position or a hit.
#[derive(Clone, Copy, Default, Serialize, Deserialize)]
struct Keys {
    /// -1 for left, 1 for right.
    push: i8,
    throw: bool,
}

/// All that a step reads or changes. A guest predicts its own, and the host corrects it.
#[derive(Clone, Default, PartialEq, Serialize, Deserialize)]
struct Skater {
    x: f32,
    y: f32,
    speed: f32,
    score: u32,
}

impl Game for Rink {
    /// A guest can join only a host with the same name. Change it when the rules change.
    const NAME: &str = "snowball/1";

    /// The rink has no walls to tell guests about.
    type Level = ();
    type Input = Keys;
    type Player = Skater;
    /// What others see of a skater, besides where it is: its score.
    type Look = u32;
    type Event = ();
    /// A taunt. Messages are reliable, and go either way.
    type Message = String;

    // Both ends run the next three functions: a guest to answer at once, and the host to decide.

    /// Moves one skater by one step. Running it on the guest is client-side prediction.
    fn step(_level: &(), skater: &mut Skater, keys: &Keys) {
        // A cheat could send any number, so only its sign counts.
        let push = f32::from(keys.push.signum());
        skater.speed = skater.speed * FRICTION + push * PUSH;
        skater.x = (skater.x + skater.speed).clamp(0.0, WIDTH);
    }

    /// How a skater appears in the picture. Other guests interpolate between these.
    fn show(id: Id, skater: &Skater) -> Entity<u32> {
        Entity::new(id, Pos::from_px(skater.x, skater.y), skater.score)
    }

    /// Says what this step's throw hits. On the host too, `view` is the picture that the thrower
    /// was looking at. That is lag compensation.
    fn judge(_level: &(), skater: &Skater, keys: &Keys, view: &View<u32>) -> Vec<Decision> {
        if !keys.throw {
            return Vec::new();
        }
        let from = Pos::from_px(skater.x, skater.y);
        let straight_across = Shape::Ray {
            to: Pos::from_px(skater.x, -skater.y),
        };
        let targets = view
            .entities()
            .map(|other| Target::new(other.id, other.pos, RADIUS));
        let walls = [];
        let throw = Decision::nearest("throw", from, straight_across, targets, &walls);
        vec![throw]
    }

    // Only the host runs the rest.

    fn level(&self) {}

    /// Puts a newcomer across from whoever is there already.
    fn join(&mut self, world: &mut World<Self>, _id: Id) -> Skater {
        let y = match world.players().next() {
            Some((_, other)) => -other.y,
            None => LANE,
        };
        Skater {
            y,
            ..Skater::default()
        }
    }

    /// Acts on what `judge` decided.
    fn apply(&mut self, world: &mut World<Self>, thrower: Id, decision: &Decision) {
        if decision.hit().is_some()
            && let Some(skater) = world.player_mut(thrower)
        {
            skater.score += 1;
        }
    }

    /// Passes one guest's taunt on to all of them.
    fn receive(&mut self, world: &mut World<Self>, from: Id, taunt: String) {
        world.broadcast(format!("{from}: {taunt}"));
    }
}

fn host_options() -> HostOptions {
    // The default cap of 150 ms would make a far player miss throws that hit on their own screen,
    // so `Auto` lets the host look back as far as each guest's link needs.
    HostOptions::default()
        .max_guests(2)
        .max_rewind(MaxRewind::Auto)
}

fn main() -> Result<(), Box<dyn Error>> {
    let folder = match std::env::args().nth(2) {
        Some(folder) => folder,
        None => format!("runs/snowball-{}", std::process::id()),
    };
    let (invite, host) = match std::env::args().nth(1) {
        Some(invite) => (invite.parse()?, None),
        None => {
            let host = start_host(&folder)?;
            (host.invite().clone(), Some(host))
        }
    };

    // Whoever hosts plays as one more guest, with a very short link.
    let guest = GuestThread::builder(&invite)
        .options(GuestOptions::default().record_frames(true))
        .log_to(&folder)
        .spawn()?;
    println!("Arrows skate, Space throws, T taunts, and any other key leaves.");
    terminal::enable_raw_mode()?;
    let played = play(&guest);
    terminal::disable_raw_mode()?;

    let reason = guest.leave()?;
    println!("\nStopped: {reason}. To replay it: backswing lab --open {folder}");
    if let Some(host) = host {
        host.stop()?;
    }
    played
}

/// Starts a host on a thread of its own. Only this machine can reach it, unless you add `listen`.
fn start_host(folder: &str) -> Result<HostThread<Rink>, Box<dyn Error>> {
    let host = HostThread::builder(Rink)
        .options(host_options())
        .log_to(folder)
        .record_frames(true)
        .spawn()?;
    let invite = host.invite();
    println!("Hit log: {folder}/hits.jsonl");
    println!("To join: cargo run --example snowball {invite} {folder}");
    Ok(host)
}

/// The frame loop. The guest steps on its own thread, so this may run at any rate.
fn play(guest: &GuestThread<Rink>) -> Result<(), Box<dyn Error>> {
    let mut keys = Keys::default();
    while !guest.has_ended() {
        match next_key()? {
            Some(KeyCode::Left) => keys.push = -1,
            Some(KeyCode::Right) => keys.push = 1,
            // A tap is the input of exactly one step, so one press is one throw.
            Some(KeyCode::Char(' ')) => guest.tap(Keys {
                throw: true,
                ..keys
            }),
            Some(KeyCode::Char('t')) => guest.send("Missed me!".to_owned())?,
            Some(_) => break,
            None => {}
        }
        // What is held is the input of every other step.
        guest.hold(keys);

        while let Some(event) = guest.poll_event() {
            if let GuestEvent::Message(taunt) = event {
                // Escaped, so that another player's text can't command the terminal.
                let taunt = taunt.escape_debug().to_string();
                print!("\r{taunt:78}\r\n");
            }
        }

        let line = match guest.frame() {
            Some(frame) => picture(&frame),
            None => "Joining...".to_owned(),
        };
        print!("\r{line:78}");
        io::stdout().flush()?;
    }
    Ok(())
}

/// Waits up to one frame for a key press.
fn next_key() -> io::Result<Option<KeyCode>> {
    if !event::poll(FRAME_TIME)? {
        return Ok(None);
    }
    let press = event::read()?.as_key_press_event();
    Ok(press.map(|key| key.code))
}

/// The rink as one line. `frame.me` is predicted, and `frame.view` has everyone else, interpolated.
fn picture(frame: &Frame<Rink>) -> String {
    let mut rink = ['.'; COLUMNS];
    let mut their_score = 0;
    for other in frame.view.entities() {
        rink[column(other.pos)] = 'O';
        their_score = *other.look;
    }
    rink[column(frame.me.pos)] = '@';

    let rink: String = rink.iter().collect();
    format!("{rink}  you {}, them {their_score}", frame.me.look)
}

fn column(pos: Pos) -> usize {
    const PIXELS_PER_COLUMN: usize = WIDTH as usize / (COLUMNS - 1);
    let [x, _] = pos.to_px();
    (x as usize / PIXELS_PER_COLUMN).min(COLUMNS - 1)
}

#[cfg(test)]
mod tests {
    use backswing_sim::{Sim, SimGuest};

    use super::*;

    /// Turns round every 40 steps.
    fn dodge(frame: &Frame<Rink>) -> Keys {
        let turns = frame.step.0 / 40;
        let push = if turns.is_multiple_of(2) { 1 } else { -1 };
        Keys { push, throw: false }
    }

    /// Skates towards the other, and never stops throwing.
    fn chase(frame: &Frame<Rink>) -> Keys {
        let gap = match frame.view.entities().next() {
            Some(other) => other.pos.x - frame.me.pos.x,
            None => 0,
        };
        Keys {
            push: gap.signum() as i8,
            throw: true,
        }
    }

    /// The real host and guests play in virtual time, so this is quick, and the same on every run.
    #[test]
    fn throws_count_as_the_thrower_saw_them_on_a_bad_link() -> Result<(), Box<dyn Error>> {
        // This link has delay, jitter, loss and stalls.
        let thrower = SimGuest::new(chase)
            .link("everything".parse()?)
            .leaves_at(Duration::from_secs(9));
        let dodger = SimGuest::new(dodge).send_at(Duration::from_secs(5), "Boo".to_owned());
        let run = Sim::new(Rink)
            .host(host_options())
            .guest(thrower)
            .guest(dodger)
            .run()?;

        // Every throw that hit on the thrower's screen was counted by the host.
        let thrower = &run.guests[0];
        let figures = &thrower.summary.guest.figures;
        assert!(figures.seen_hits > 10, "{figures:?}");
        assert_eq!(figures.seen_hits_counted, figures.seen_hits);

        // Judged in the host's own present, some throws would have gone the other way.
        let rewind_mattered = run
            .decisions
            .iter()
            .any(|throw| throw.verdict_now != throw.decision.verdict);
        assert!(rewind_mattered);

        let (_, taunt) = &thrower.messages[0];
        assert!(taunt.ends_with("Boo"));
        Ok(())
    }
}
