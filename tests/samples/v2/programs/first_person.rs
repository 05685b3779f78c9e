//! A first-person duel, with no window: two bots turn, jump, use cover, and shoot at each other's
//! heads.
//!
//! `cargo run --example first_person` plays it on a bad link, tells each shot, and audits the
//! match. Add another link, such as `far`, to play on that.
//!
//! Read `snowball.rs` first. What is new here is that a player has a heading and a height, which
//! are blended and rewound like its position, and that a shot is a ray in space.

use std::error::Error;
use std::time::Duration;

use backswing_guest::Frame;
use backswing_host::HostOptions;
use backswing_shared::{
    Decision, Entity, Game, Heading, Id, Judged, MaxRewind, Pos, Pos3, Rect, Solid, Target3,
    UNITS_PER_PX, Verdict, View, World,
};
use backswing_sim::{Sim, SimGuest};
use serde::{Deserialize, Serialize};

/// This game has no pixels, so it takes each as a centimetre.
const CM: i32 = UNITS_PER_PX;

/// Speeds are for one step, of which there are sixty a second.
const RUN_SPEED: i32 = 5 * CM;
const JUMP_SPEED: i32 = 6 * CM;
const GRAVITY: i32 = CM / 4;
const RELOAD_STEPS: u8 = 20;

const EYE_HEIGHT: i32 = 165 * CM;
const RANGE: i32 = 5000 * CM;
/// How near a fighter can come to a wall.
const GIRTH: i32 = 30 * CM;

/// The hitboxes of a fighter who stands at the origin and faces along x. The chest is wider than it
/// is deep, so a fighter who turns sideways is harder to hit.
const HITBOXES: [Solid; 3] = [
    Solid::capsule(Pos3::px(0, 0, 45), Pos3::px(0, 0, 30), 15 * CM),
    Solid::boxed(Pos3::px(0, 0, 120), Pos3::px(12, 25, 32)),
    Solid::sphere(Pos3::px(4, 0, 165), 13 * CM),
];
/// Their numbers in that list.
const LEGS: u8 = 0;
const CHEST: u8 = 1;
const HEAD: u8 = 2;

struct Duel;

#[derive(Clone, Serialize, Deserialize)]
struct Wall {
    area: Rect,
    height: i32,
}

/// What a player does in one step. The mouse gives the angles themselves, and not changes to them.
#[derive(Clone, Copy, Default, Serialize, Deserialize)]
struct Controls {
    heading: Heading,
    /// Up from the level.
    pitch: Heading,
    /// -1, 0 or 1.
    forward: i8,
    right: i8,
    jump: bool,
    fire: bool,
}

#[derive(Clone, Default, PartialEq, Serialize, Deserialize)]
struct Fighter {
    pos: Pos,
    heading: Heading,
    height: i32,
    upward_speed: i32,
    /// The steps until it can fire again.
    reloading: u8,
    score: u32,
}

impl Game for Duel {
    const NAME: &str = "first-person/1";

    type Level = Vec<Wall>;
    type Input = Controls;
    type Player = Fighter;
    type Look = ();
    type Event = ();
    type Message = ();

    fn step(walls: &Vec<Wall>, fighter: &mut Fighter, controls: &Controls) {
        fighter.heading = controls.heading;
        fighter.reloading = fighter.reloading.saturating_sub(1);

        // A cheat could send any numbers, so only their signs count.
        let (forward, right) = (controls.forward.signum(), controls.right.signum());
        let stride = Pos3::px(forward.into(), right.into(), 0).turned(fighter.heading);
        fighter.pos += stride.ground().with_length(RUN_SPEED);
        for wall in walls {
            fighter.pos = wall.area.grown(GIRTH).push_out(fighter.pos);
        }

        if fighter.height > 0 {
            fighter.upward_speed -= GRAVITY;
        } else {
            fighter.upward_speed = if controls.jump { JUMP_SPEED } else { 0 };
        }
        fighter.height = (fighter.height + fighter.upward_speed).max(0);
    }

    /// Heading and height go in the entity. In its look, they would change only with each snapshot.
    fn show(id: Id, fighter: &Fighter) -> Entity<()> {
        Entity::new(id, fighter.pos, ())
            .with_heading(fighter.heading)
            .with_height(fighter.height)
    }

    /// On the host too, `view` has the other fighter as the shooter saw it: as high, and as turned.
    fn judge(
        walls: &Vec<Wall>,
        fighter: &Fighter,
        controls: &Controls,
        view: &View<()>,
    ) -> Vec<Decision> {
        if !controls.fire || fighter.reloading > 0 {
            return Vec::new();
        }
        let eye = eye_of(fighter);
        let end = eye + Pos3::direction(controls.heading, controls.pitch, RANGE);

        let mut targets = Vec::new();
        for other in view.entities() {
            for (part, hitbox) in (0..).zip(HITBOXES) {
                targets.push(Target3::new(other.id, hitbox.on(&other)).part(part));
            }
        }
        let cover: Vec<Solid> = walls
            .iter()
            .map(|wall| Solid::wall(wall.area, wall.height))
            .collect();
        vec![Decision::nearest_3d("shot", eye, end, targets, &cover)]
    }

    /// Both ends run this, so a shooter's score goes up in the frame of the shot.
    fn react(judged: &Judged<Self>, shooter: &mut Fighter) {
        shooter.reloading = RELOAD_STEPS;
        if judged.decision.hit().is_some() {
            shooter.score += if judged.decision.part == HEAD { 3 } else { 1 };
        }
    }

    /// A wall to shoot over, and a pillar that no jump clears.
    fn level(&self) -> Vec<Wall> {
        let low_wall = Wall {
            area: Rect::new(Pos::px(-20, -150), Pos::px(20, 150)),
            height: 150 * CM,
        };
        let pillar = Wall {
            area: Rect::new(Pos::px(150, -60), Pos::px(250, 60)),
            height: 400 * CM,
        };
        vec![low_wall, pillar]
    }

    fn join(&mut self, world: &mut World<Self>, _id: Id) -> Fighter {
        let pos = match world.players().next() {
            Some((_, other)) => -other.pos,
            None => Pos::px(-500, 0),
        };
        Fighter {
            pos,
            ..Fighter::default()
        }
    }
}

fn eye_of(fighter: &Fighter) -> Pos3 {
    Pos3::above(fighter.pos, fighter.height + EYE_HEIGHT)
}

/// A bot. It circles the foe on its own screen, jumps now and then, and aims at each part in turn.
fn fight(frame: &Frame<Duel>) -> Controls {
    const DISTANCE: i32 = 1000 * CM;
    let Some(foe) = frame.view.entities().next() else {
        return Controls::default();
    };
    let step = frame.step.0;
    let part = [HEAD, CHEST, LEGS][step as usize / 50 % 3];
    let aim = HITBOXES[usize::from(part)].on(&foe).centre() - eye_of(&frame.player);
    let distance = aim.ground().length();
    // The two bots keep different rhythms.
    let rhythm = 70 + 25 * frame.me.id.0;
    Controls {
        heading: Heading::of(aim.ground()),
        pitch: Heading::of(Pos::new(distance, aim.z)),
        forward: ((distance - DISTANCE) / (100 * CM)).signum() as i8,
        right: if step % (4 * rhythm) < rhythm { -1 } else { 1 },
        jump: step.is_multiple_of(rhythm),
        fire: true,
    }
}

/// Half a minute between a bot on `link` and one on a good link.
fn duel(link: &str, max_rewind: MaxRewind) -> Result<Sim<Duel>, Box<dyn Error>> {
    Ok(Sim::new(Duel)
        .host(HostOptions::default().max_guests(2).max_rewind(max_rewind))
        .guest(SimGuest::new(fight).name("away").link(link.parse()?))
        .guest(SimGuest::new(fight).name("home").link("clean".parse()?))
        .duration(Duration::from_secs(30)))
}

fn main() -> Result<(), Box<dyn Error>> {
    let link = std::env::args().nth(1).unwrap_or("everything".to_owned());
    let run = duel(&link, MaxRewind::Auto)?.run()?;

    for shot in &run.decisions {
        let what = match (shot.decision.verdict, shot.decision.part) {
            (Verdict::Hit, HEAD) => "hits the head",
            (Verdict::Hit, CHEST) => "hits the chest",
            (Verdict::Hit, _) => "hits the legs",
            (Verdict::Blocked, _) => "hits cover",
            _ => "misses",
        };
        let seconds = shot.host_time.as_ms() / 1000.0;
        let (who, rewind) = (&shot.guest, shot.rewind);
        println!("{seconds:5.2} s  {who} {what:14}  rewound {rewind}");
    }
    for guest in &run.guests {
        if let Some(fighter) = &guest.player {
            println!("{} scored {}.", guest.summary.guest.name, fighter.score);
        }
    }

    let audit = run.audit();
    println!("{audit}");
    if !audit.passed {
        return Err("the audit failed".into());
    }
    Ok(())
}
