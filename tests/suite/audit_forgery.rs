//! No edit to a match's records passes the audit.

use backswing_arena::Dice;
use backswing_shared::{Game, HitRecord, Id, LateTarget, Ruled, SeenRecord, Step, Verdict};
use backswing_sim::{Reason, Run, Sim, audit};
use rand::{RngExt, SeedableRng};
use serde::Serialize;
use serde::de::DeserializeOwned;
use serde_json::{Value, json};

use crate::audit::{HITS, balanced, fails_after, fight, folders, passes};
use crate::crypt::*;
use crate::fight::*;
use crate::process::*;

const VERDICTS: [&str; 7] = [
    "hit", "miss", "blocked", "gone", "void", "refused", "unjudged",
];

/// Arrows, cleaves, blasts and pick-ups, with boxes and capsules, in a game that reports only hits.
fn raid(cap: &str) -> Sim<Crypt> {
    let sim = crypt(12.0, one_of_everything()).host(capped(cap));
    sim.guest(hero("clean", rummage))
        .guest(hero("far", rummage))
}

/// Changes one list of records at random, in one of four ways.
pub struct Forger {
    dice: Dice,
    /// Where a record has its verdict and its other fields.
    verdict: &'static str,
    fields: &'static [&'static str],
}

impl Forger {
    pub fn new(verdict: &'static str, fields: &'static [&'static str]) -> Self {
        let dice = Dice::seed_from_u64(1);
        Self {
            dice,
            verdict,
            fields,
        }
    }

    /// Makes `count` forgeries of those `records` that are `fair`. Each must fail the audit.
    pub fn try_on<G: Game, T: Clone + Serialize + DeserializeOwned>(
        &mut self,
        run: &mut Run<G>,
        records: impl Fn(&mut Run<G>) -> &mut Vec<T>,
        fair: impl Fn(&T) -> bool,
        count: usize,
    ) {
        let honest = records(run).clone();
        let places: Vec<usize> = (0..honest.len()).filter(|&n| fair(&honest[n])).collect();
        assert!(places.len() >= 3, "too few records to forge");
        for _ in 0..count {
            let place = places[self.dice.random_range(0..places.len())];
            let forgery = self.forge(records(run), place);
            let audit = run.audit();
            let original = json!(honest[place]);
            assert!(!audit.passed, "{forgery} passed: {original}");
            *records(run) = honest.clone();
        }
    }

    fn forge<T: Clone + Serialize + DeserializeOwned>(
        &mut self,
        records: &mut Vec<T>,
        place: usize,
    ) -> String {
        match self.dice.random_range(0..6) {
            0 => {
                records.insert(place, records[place].clone());
                "a duplicate".to_owned()
            }
            1 => {
                records.remove(place);
                "a deletion".to_owned()
            }
            2 => {
                let (invented, change) = self.altered(&records[place]);
                records.insert(place + 1, invented);
                format!("an invention with {change}")
            }
            _ => {
                let (altered, change) = self.altered(&records[place]);
                records[place] = altered;
                change
            }
        }
    }

    fn altered<T: Serialize + DeserializeOwned>(&mut self, record: &T) -> (T, String) {
        loop {
            let mut line = json!(record);
            let choice = self.dice.random_range(0..self.fields.len() + 2);
            let field = *self.fields.get(choice).unwrap_or(&self.verdict);
            let Some(value) = line.pointer_mut(field) else {
                continue;
            };
            let other = match &*value {
                _ if field == self.verdict => json!(VERDICTS[self.dice.random_range(0..7)]),
                Value::Bool(flag) => json!(!flag),
                Value::String(word) if word == "bot-1" => json!("bot-2"),
                Value::String(_) => json!("bot-1"),
                Value::Number(number) if number.is_f64() => json!(number.as_f64().unwrap() + 0.125),
                Value::Number(number) => {
                    json!(number.as_u64().unwrap() ^ self.dice.random_range(1..4))
                }
                _ => json!(7),
            };
            if *value != other {
                let change = format!("{field} = {other}");
                *value = other;
                if let Ok(altered) = serde_json::from_value(line) {
                    return (altered, change);
                }
            }
        }
    }
}

fn forge_the_log_and_the_rulings<G: Game>(run: &mut Run<G>) {
    let fields = &[
        "/guest",
        "/player",
        "/step",
        "/threat",
        "/clamped",
        "/kind",
        "/target",
        "/origin/0",
        "/target_pos/1",
        "/radius_px",
        "/part",
        "/data",
        "/host_ms",
        "/judged_ms",
        "/rewind_ms",
        "/body/box/half/0",
    ];
    Forger::new("/verdict", fields).try_on(run, |run| &mut run.decisions, |_| true, 400);

    let fields = &[
        "/1/player",
        "/1/step",
        "/1/decision/target",
        "/1/decision/data",
        "/1/answers",
    ];
    let mut forger = Forger::new("/1/decision/verdict", fields);
    for guest in 0..run.guests.len() {
        forger.try_on(run, |run| &mut run.guests[guest].rulings, |_| true, 100);
    }
}

#[test]
fn no_forgery_of_the_hit_log_or_of_a_ruling_passes_with_the_cap_or_without() {
    for cap in ["150ms", "auto"] {
        let (mut run, audit) = balanced(fight(cap));
        assert_eq!(audit.count(Reason::Clamped) > 0, cap == "150ms", "{audit}");
        forge_the_log_and_the_rulings(&mut run);

        let (mut run, audit) = balanced(raid(cap));
        assert_eq!(audit.count(Reason::Clamped) > 0, cap == "150ms", "{audit}");
        forge_the_log_and_the_rulings(&mut run);
    }
}

#[test]
fn a_ruling_is_held_against_its_targets_files_too() {
    let sim = arena("duel", 20.0).host(capped("auto").late_target(LateTarget::Wait));
    let (mut run, _) = balanced(sim.guest(bot("snipe", "clean")).guest(bot("snipe", "far")));
    forge_the_log_and_the_rulings(&mut run);

    let shooter = run.guests.remove(0).id;
    let is_on_target = |hit: &&mut HitRecord| hit.player == shooter && hit.decision.hit().is_some();
    let shot = run.decisions.iter_mut().find(is_on_target).unwrap();
    shot.decision.verdict = Verdict::Gone;
    let audit = run.audit();
    assert_eq!(audit.guests_without_files, ["bot-1"]);
    assert!(audit.to_string().contains("bot-2 was told hit"), "{audit}");
}

#[test]
fn no_forgery_of_what_a_guest_saw_in_a_sure_picture_passes() {
    let (mut run, audit) = balanced(fight("auto"));
    let guest = &run.guests[1];
    let mut unsure: Vec<_> = guest
        .corrections
        .iter()
        .map(|it| it.from_step..it.until_step)
        .collect();
    // A corrected hit stays in its player's picture for a while.
    unsure
        .iter_mut()
        .for_each(|steps| steps.end = steps.end.plus(120));
    unsure.extend(audit.findings.iter().map(|it| it.step..it.step.plus(120)));
    unsure.push(Step(guest.summary.guest.figures.steps_confirmed as u32)..Step(u32::MAX));
    let is_sure = |seen: &SeenRecord| !unsure.iter().any(|steps| steps.contains(&seen.step));

    let fields = &[
        "/target",
        "/kind",
        "/origin/0",
        "/target_pos/1",
        "/view_ms",
        "/part",
        "/data",
    ];
    let mut forger = Forger::new("/saw", fields);
    forger.try_on(&mut run, |run| &mut run.guests[1].attacks, is_sure, 150);
    forger.try_on(&mut run, |run| &mut run.guests[1].threats, is_sure, 150);
}

#[test]
fn a_hit_that_is_doubled_invented_voided_or_cut_away_fails_in_old_folders_and_new() {
    for here in folders(fight("150ms")) {
        passes(&here);
        let hits: Vec<HitRecord> = here.records(HITS);
        let last_hit = |wanted: fn(&HitRecord) -> bool| {
            let is_it = |hit: &HitRecord| hit.decision.hit().is_some() && wanted(hit);
            hits.iter().rposition(is_it).unwrap()
        };
        let clamped = last_hit(|hit| !hit.threat && hit.ruled == Ruled::Cap);
        for place in [clamped, last_hit(|hit| hit.threat), hits.len() - 1] {
            fails_after(&here, "logged twice", |lines| {
                lines.insert(place, lines[place].clone())
            });
        }

        let mut invented = hits[clamped].clone();
        invented.step = invented.step.plus(1);
        let line = |record: &HitRecord| {
            let mut line = json!(record);
            line["v"] = json!(1);
            line
        };
        fails_after(&here, "never told", |lines| {
            lines.insert(clamped + 1, line(&invented))
        });
        invented = HitRecord::new(
            invented.guest,
            invented.player,
            invented.step,
            invented.host_time,
            invented.decision,
        );
        fails_after(&here, "host's present", |lines| {
            lines.insert(clamped + 1, line(&invented))
        });
        invented.threat = true;
        fails_after(&here, "never told", |lines| {
            lines.insert(clamped + 1, line(&invented))
        });

        let mut voided = hits[clamped].clone();
        (voided.player, voided.decision.verdict) = (Id(999), Verdict::Void);
        fails_after(&here, "was told hit", |lines| {
            lines[clamped] = line(&voided)
        });
        fails_after(&here, "was told hit", |lines| {
            lines[clamped] = line(&voided);
            lines.pop();
        });

        for kept in [0, hits.len() / 2, hits.len() - 1] {
            fails_after(&here, "clean finish", |lines| lines.truncate(kept));
        }
    }
}

#[test]
fn changing_any_one_verdict_or_position_fails_the_audit() {
    let here = Sandbox::new();
    here.run(
        BACKSWING,
        "sim --duration 14s --out run --bot fighter@clean --bot edge@far",
    )
    .ok();
    assert!(
        here.run(BACKSWING, "audit run")
            .ok()
            .contains("judged at the 150 ms cap")
    );
    let log = here.read("run/hits.jsonl");
    let lines: Vec<Value> = log
        .lines()
        .map(|line| serde_json::from_str(line).unwrap())
        .collect();
    assert!(lines.len() > 30);

    for (index, line) in lines.iter().enumerate() {
        let verdicts = ["hit", "miss", "blocked", "gone", "void", "refused"]
            .map(|verdict| ("/verdict", Value::from(verdict)));
        let nudged = ["/origin/0", "/target_pos/1"]
            .into_iter()
            .filter_map(|at| Some((at, (line.pointer(at)?.as_f64()? + 0.125).into())));
        for (at, value) in verdicts
            .into_iter()
            .chain(nudged)
            .filter(|(at, value)| line.pointer(at) != Some(value))
        {
            let mut changed = lines.clone();
            *changed[index].pointer_mut(at).unwrap() = value;
            here.write(
                "run/hits.jsonl",
                changed
                    .iter()
                    .map(|line| format!("{line}\n"))
                    .collect::<String>(),
            );
            let audit = audit(here.path("run")).unwrap();
            let named = audit
                .findings
                .iter()
                .any(|finding| (finding.reason, finding.line) == (Reason::Fault, Some(index + 1)));
            assert!(named && !audit.passed, "{} passed", changed[index]);
        }
    }
    here.run(BACKSWING, "audit run").fails(1, "FAULT");

    for left_out in [
        "\"kind\":\"shot\"",
        "\"kind\":\"bullet\"",
        "\"guest\":\"bot-1\"",
    ] {
        let kept = log
            .lines()
            .filter(|line| !line.contains(left_out))
            .map(|line| format!("{line}\n"));
        here.write("run/hits.jsonl", kept.collect::<String>());
        here.run(BACKSWING, "audit run --json").fails(1, "FAULT");
    }
}
