//! Shots in three dimensions: in the audit, under the `wait` rule, and in the lab.

use backswing_guest::Frame;
use backswing_shared::{
    Body, CorrectionRecord, Decision, Entity, Game, Heading, HitRecord, Id, LateTarget, Pos, Pos3,
    Ruled, SeenRecord, Shape, Solid, Target3, Verdict, View, World,
};
use backswing_sim::{Reason, Sim, SimGuest, audit};
use serde_json::{Value, json};

use crate::audit::balanced;
use crate::audit_forgery::Forger;
use crate::fight::*;
use crate::lab_rig::{Lab, save_a_match};
use crate::process::Sandbox;

/// Two players who bob and spin on the spot, 100 px apart, and fire level at each other.
struct Gallery<const REPORTS_MISSES: bool>;

const HITBOXES: [Solid; 3] = [
    Solid::capsule(Pos3::px(0, 0, 10), Pos3::px(0, 6, 4), 24),
    Solid::boxed(Pos3::px(0, 0, 25), Pos3::px(3, 8, 8)),
    Solid::sphere(Pos3::px(2, 0, 40), 40),
];
const BAR: Solid = Solid::boxed(Pos3::px(0, 0, 45), Pos3::px(2, 50, 3));

impl<const REPORTS_MISSES: bool> Game for Gallery<REPORTS_MISSES> {
    const NAME: &str = "gallery/1";
    type Level = ();
    /// The height to fire at.
    type Input = Option<i32>;
    /// Its place on the x axis, and how many steps it has made.
    type Player = (i32, u32);
    type Look = ();
    type Event = ();
    type Message = ();

    fn step(_: &(), (_, steps): &mut (i32, u32), _: &Option<i32>) {
        *steps += 1;
    }

    fn show(id: Id, &(x, steps): &(i32, u32)) -> Entity<()> {
        Entity::new(id, Pos::px(x, 0), ())
            .with_heading(Heading((steps * 500) as u16))
            .with_height((steps % 80).abs_diff(40) as i32 * 8)
    }

    fn judge(_: &(), &(x, _): &(i32, u32), fire: &Option<i32>, view: &View<()>) -> Vec<Decision> {
        let Some(height) = *fire else {
            return Vec::new();
        };
        let mut targets = Vec::new();
        for other in view.entities() {
            for (part, hitbox) in (0..).zip(HITBOXES) {
                targets.push(Target3::new(other.id, hitbox.on(&other)).part(part));
            }
        }
        let (from, to) = (Pos3::px(x, 0, height), Pos3::px(-2 * x, 0, height));
        let mut shots = Decision::all_3d("shot", from, to, targets, &[BAR]);
        shots.retain(|shot| REPORTS_MISSES || shot.hit().is_some());
        shots
    }

    fn level(&self) {}

    fn join(&mut self, world: &mut World<Self>, _: Id) -> (i32, u32) {
        (50 - 100 * world.players().count() as i32, 0)
    }
}

fn gallery<const REPORTS_MISSES: bool>(
    cap: &str,
    rule: LateTarget,
) -> Sim<Gallery<REPORTS_MISSES>> {
    let sweep = |frame: &Frame<Gallery<REPORTS_MISSES>>| {
        let step = frame.step.0 as i32;
        (step % 7 == 0 && step < 540).then_some(10 + step % 61)
    };
    Sim::new(Gallery)
        .host(capped(cap).late_target(rule))
        .guest(SimGuest::new(sweep).link(link("clean")))
        .guest(SimGuest::new(sweep).link(link("far")))
        .duration(secs(10.0))
}

const GEOMETRY: &[&str] = &[
    "/part",
    "/target_pos/0",
    "/margin_px",
    "/shape/ray3/height_px",
    "/shape/ray3/to/2",
    "/shape/ray3/cover/box/centre/2",
    "/shape/ray3/cover/box/heading",
    "/body/sphere/height_px",
    "/body/capsule3/half/1",
    "/body/box3/height_px",
    "/body/box3/heading",
];

#[test]
fn no_forgery_of_a_shot_in_space_passes() {
    for cap in ["150ms", "auto"] {
        let (mut run, audit) = balanced(gallery::<true>(cap, LateTarget::Estimate));
        assert_eq!(audit.count(Reason::Clamped) > 0, cap == "150ms", "{audit}");
        let lines = Vec::from_iter(run.decisions.iter().map(|line| json!(line)));
        for field in GEOMETRY {
            let is_used = lines.iter().any(|line| line.pointer(field).is_some());
            assert!(is_used, "{field}");
        }

        let mut forger = Forger::new("/verdict", GEOMETRY);
        forger.try_on(&mut run, |run| &mut run.decisions, |_| true, 400);
        let has_target = |seen: &SeenRecord| seen.target.is_some();
        let mut forger = Forger::new("/saw", GEOMETRY);
        forger.try_on(&mut run, |run| &mut run.guests[0].attacks, has_target, 300);
    }
}

#[test]
fn with_no_guests_files_a_shot_must_still_follow_from_its_own_geometry() {
    let here = Sandbox::new();
    let sim = gallery::<true>("auto", LateTarget::Estimate).out(here.path("run"));
    let (run, in_memory) = balanced(sim);
    assert_eq!(audit(here.path("run")).unwrap(), in_memory);
    assert_eq!(here.records::<HitRecord>("run/hits.jsonl"), run.decisions);
    std::fs::remove_dir_all(here.path("run/guests")).unwrap();
    assert!(audit(here.path("run")).unwrap().passed);

    let honest: Vec<Value> = here.records("run/hits.jsonl");
    let wall = json!({ "box": { "centre": [0, 0, 0], "half": [1, 99, 99], "heading": 0 } });
    let far_off = json!({ "sphere": { "centre": [0, 900, 0], "radius_px": 1 } });
    for (verdict, field, value, words) in [
        ("blocked", "/verdict", json!("hit"), "gives blocked"),
        ("blocked", "/shape/ray3/cover", Value::Null, "gives hit"),
        ("hit", "/shape/ray3/cover", wall, "gives blocked"),
        ("hit", "/shape/ray3/cover", far_off, "doesn't enter"),
        ("hit", "/shape/ray3/height_px", json!(500), "margin"),
        ("hit", "/body/sphere/height_px", json!(500), "margin"),
        ("hit", "/body/box3/height_px", json!(1e300), "margin"),
        ("hit", "/body", json!("circle"), "margin"),
    ] {
        let mut lines = honest.clone();
        let is_it = |line: &&mut Value| line["verdict"] == verdict && line.pointer(field).is_some();
        let line = lines.iter_mut().find(is_it).unwrap();
        *line.pointer_mut(field).unwrap() = value;
        let text = String::from_iter(lines.iter().map(|line| format!("{line}\n")));
        here.write("run/hits.jsonl", text);
        let audit = audit(here.path("run")).unwrap();
        let is_named = audit.faults().any(|fault| fault.sentence.contains(words));
        assert!(is_named, "{field}: {audit}");
    }
}

#[test]
fn a_correction_excuses_no_target_at_another_height_or_angle() {
    for (field, words) in [("height_px", "0.125 px from"), ("heading", "turned")] {
        let (mut run, _) = balanced(gallery::<true>("auto", LateTarget::Estimate));
        let guest = &mut run.guests[0];
        let is_on_a_box = |seen: &&mut SeenRecord| matches!(seen.body, Body::Box3 { .. });
        let seen = guest.attacks.iter_mut().find(is_on_a_box).unwrap();
        let mut body = json!(seen.body);
        body["box3"][field] = json!(body["box3"][field].as_f64().unwrap() + 0.125);
        seen.body = serde_json::from_value(body).unwrap();
        let excuse = CorrectionRecord::new(seen.step, seen.step.plus(1), Pos::ZERO);
        guest.corrections.push(excuse);

        let audit = run.audit();
        let is_named = audit.faults().any(|fault| fault.sentence.contains(words));
        assert!(is_named, "{audit}");
    }
}

#[test]
fn a_waited_shot_misses_a_target_that_has_bobbed_away_though_the_game_reports_only_hits() {
    fn waited<const REPORTS_MISSES: bool>() -> Vec<(u32, Verdict)> {
        let (run, _) = balanced(gallery::<REPORTS_MISSES>("auto", LateTarget::Wait));
        let near = &run.guests[0];
        let saw_a_hit = |line: &&HitRecord| {
            let is_it = |seen: &SeenRecord| seen.step == line.step && seen.saw == Verdict::Hit;
            line.player == near.id && line.ruled == Ruled::Wait && near.attacks.iter().any(is_it)
        };
        let lines = run.decisions.iter().filter(saw_a_hit);
        Vec::from_iter(lines.map(|line| (line.step.0, line.decision.verdict)))
    }
    let verdicts = waited::<false>();
    assert!(verdicts.iter().any(|&(_, it)| it == Verdict::Miss));
    assert_eq!(verdicts, waited::<true>());
}

#[test]
fn the_lab_shows_a_shot_in_space_from_above() {
    let sandbox = Sandbox::new();
    let run = save_a_match(&sandbox.path("run"));
    let is_shot = |line: &HitRecord| matches!(line.decision.shape, Shape::Ray { .. });
    let place = run.decisions.iter().position(is_shot).unwrap();
    let flat = &run.decisions[place].decision;
    let [from, at] = [flat.origin, flat.target_pos.unwrap()].map(|pos| Pos3::above(pos, 80));
    let target = Target3::new(flat.target.unwrap(), Solid::boxed(at, Pos3::px(4, 4, 4)));
    let Value::Object(in_space) = json!(Decision::nearest_3d("shot", from, at, [target], &[]))
    else {
        panic!()
    };
    let mut lines: Vec<Value> = sandbox.records("run/hits.jsonl");
    lines[place].as_object_mut().unwrap().extend(in_space);
    let text = String::from_iter(lines.iter().map(|line| format!("{line}\n")));
    sandbox.write("run/hits.jsonl", text);

    let lab = Lab::start(sandbox, "--open run");
    let wanted = json!({ "clip": { "attack": { "decision": place } } });
    let replay = lab.post("replay", wanted).unwrap();
    assert!(replay.contains("The audit calls this a fault"));
}
